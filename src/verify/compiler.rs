//! The compiler under test, and its code.

use std::path::Path;
use std::sync::Arc;

use gcnsim_isa::CodeObject;

use crate::error::{Error, Result};
use crate::launch::{Job, Plan};
use crate::program::Loaded;
use crate::toolchain::{Llc, LlcResult};

#[derive(Clone)]
pub(crate) enum Compiler {
    Ours,
    Llc(Llc),
    /// Whatever made this code.
    Unknown(Loaded),
}

impl Compiler {
    /// The one that the plan names. Given code, the plan takes over its processor.
    pub fn of(plan: &mut Plan) -> Result<Self> {
        let has_llc_options = plan.verify.llc.is_some() || !plan.verify.llc_args.is_empty();
        match plan.verify.against.as_deref().or(has_llc_options.then_some(Path::new("llc"))) {
            None => Ok(Compiler::Ours),
            Some(name) if name == "llc" => {
                Llc::find(plan.verify.llc.as_deref(), &plan.verify.llc_args).map(Compiler::Llc)
            }
            Some(path) => {
                let code = Loaded::open_file(path, plan)?;
                plan.mcpu = Some(code.processor().name.into());
                Ok(Compiler::Unknown(code))
            }
        }
    }

    /// The inner error is the compiler's own failure.
    pub(super) fn compile(&self, job: &Job) -> Result<Result<Arc<CodeObject>, String>> {
        let program = &job.program;
        let llc = match self {
            Compiler::Ours => return program.code().map(Ok),
            Compiler::Unknown(code) => return code.code().map(Ok),
            Compiler::Llc(llc) => llc,
        };
        let target = program.ir("llc")?.target;
        Ok(match llc.compile(&program.source.text, target.processor.name, target.os.triple())? {
            LlcResult::Failed(cause) => Err(cause),
            LlcResult::Object(bytes) => {
                let unusable =
                    |error| Error::new(format!("cannot load what {} wrote: {error}", llc.tool.path.display()));
                Ok(Arc::new(CodeObject::parse(&bytes, None).map_err(unusable)?))
            }
        })
    }
}
