//! Makes a job run the code of another compiler than ours.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use gcnsim_ir::Space;
use gcnsim_launch::{AddressSpace, Buffer, BufferId, Dispatch, Grid};
use gcnsim_object::{CodeObject, Kernel, LdsVariable};
use gcnsim_sim::{Device, RunOptions};

use super::{Compiler, ir_text, text_for_llc};
use crate::error::{Error, Result};
use crate::launch::{Job, Maker};
use crate::program::{Language, LoadOptions, Loaded};
use crate::toolchain::{Llc, LlcResult};

/// LLVM's code comes from clang for source, and from llc for IR. It must be chosen before the job has run.
pub fn choose_maker(job: &mut Job, maker: Maker) -> Result<()> {
    let program = job.program.clone();
    program.ir("a choice of compiler")?;
    match (maker, program.translation_unit()) {
        (Maker::Gcnsim, _) => Ok(()),
        (Maker::Llvm, None) => run_code_of(job, &Compiler::Llc(Llc::find(None, &[])?)),
        (Maker::Llvm, Some(unit)) => {
            let names: Vec<&str> = program.kernels().iter().map(|kernel| kernel.name.as_str()).collect();
            let alone = || ir_text::without_neighbours(&program.source.text, &names);
            let (text, bytes) = match unit.generate(&program.source.text) {
                Ok(bytes) => (program.source.text.to_string(), bytes),
                Err(_) => {
                    (alone(), unit.generate(&alone()).map_err(|error| error.help("`--compiler gcnsim` runs ours"))?)
                }
            };
            let code =
                Loaded::new(Path::new(&*program.source.name), Language::CodeObject, &bytes, &LoadOptions::default())?;
            let mut object = described(job, &Compiler::Unknown(code))?;
            name_lds(&program, &text, &mut object, |probe| unit.generate(probe).ok());
            job.run_code(Arc::new(object), Some(Maker::Llvm));
            Ok(())
        }
    }
}

/// The code that `verify` would judge.
pub fn run_code_of(job: &mut Job, compiler: &Compiler) -> Result<()> {
    let program = job.program.clone();
    match compiler {
        Compiler::Ours => {}
        Compiler::Optimiser(_) => {
            return Err(Error::new("optimised IR is no machine code").help("debug that file itself"));
        }
        Compiler::Llc(llc) => {
            let mut object = described(job, compiler)?;
            name_lds(&program, &text_for_llc(&program)?, &mut object, |probe| {
                let Ok(LlcResult::Object(bytes)) = llc.compile(probe, program.processor().name, program.os().triple())
                else {
                    return None;
                };
                Some(bytes)
            });
            job.run_code(Arc::new(object), Some(Maker::Llvm));
        }
        _ => job.run_code(Arc::new(described(job, compiler)?), None),
    }
    Ok(())
}

fn described(job: &Job, compiler: &Compiler) -> Result<CodeObject> {
    Ok(CodeObject::clone(compiler.compile(job)?.map_err(Error::new)?.program().object()))
}

/// LLVM merges LDS variables, and records no address. So it compiles a second copy, in which each kernel first stores
/// the addresses of its variables and ends. The copy uses the same variables, and so has the same layout.
fn name_lds(
    program: &Loaded,
    text: &str,
    object: &mut CodeObject,
    compile: impl Fn(&str) -> Option<Vec<u8>>,
) -> Option<()> {
    let mut probe = text.to_owned();
    let mut wanted = Vec::new();
    for kernel in program.kernels() {
        let part = program.part(&[&kernel.name]).ok()?;
        let module = &part.as_ir()?.module;
        let in_lds = module.live_globals().filter(|(_, global)| global.space == Space::LDS);
        let variables: Vec<_> = in_lds
            .map(|(_, it)| LdsVariable { name: it.name.clone(), offset: 0, size: module.types.size(it.ty) as u32 })
            .collect();
        if !variables.is_empty() {
            wanted.push((kernel, variables));
        }
    }
    for (kernel, variables) in &wanted {
        let mut stores = String::new();
        for (variable, slot) in variables.iter().zip((BufferId(0).address()..).step_by(4)) {
            let name = variable.name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>();
            writeln!(stores, "store volatile ptr addrspace(3) @\"{name}\", ptr addrspace(1) inttoptr (i64 {slot} to ptr addrspace(1))").ok()?;
        }
        probe.insert_str(
            body_start(&probe, &kernel.name)?,
            &(stores + "call void asm sideeffect \"s_endpgm\", \"\"()\n"),
        );
    }
    let probed = CodeObject::parse(&compile(Some(&probe).filter(|_| !wanted.is_empty())?)?, None).ok()?;
    for (kernel, mut variables) in wanted {
        let real = object.kernels.iter_mut().find(|real| real.name == kernel.name)?;
        let copy =
            probed.kernel(&kernel.name).ok().filter(|copy| copy.descriptor.lds_bytes == real.descriptor.lds_bytes)?;
        let grid = copy.required_group_size.unwrap_or([1; 3]);
        let mut bare = probed.clone();
        bare.redescribe(Kernel { parameters: Some(Vec::new()), ..copy.clone() });
        let mut memory = AddressSpace::from([Buffer::zeroed("addresses", 4 * variables.len() as u64).ok()?]);
        let dispatch = Dispatch::new(&kernel.name, Grid::new(&grid, &grid, &[]).ok()?, Vec::new());
        Device::new(bare)
            .run(&dispatch, &mut memory, &RunOptions::default())
            .ok()
            .filter(|it| it.findings.is_empty())?;
        variables
            .iter_mut()
            .zip(memory[0].bytes().as_chunks().0)
            .for_each(|(it, &word)| it.offset = u32::from_le_bytes(word));
        variables.sort_by_key(|variable| variable.offset);
        real.lds_variables = variables;
    }
    Some(())
}

/// Where the first instruction of a function is, in IR as LLVM prints it.
fn body_start(text: &str, function: &str) -> Option<usize> {
    let names = [format!("@{function}("), format!("@\"{function}\"(")];
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end, line.split(';').next().unwrap_or_default().trim()))
    });
    let header = lines.find(|(_, line)| line.starts_with("define ") && names.iter().any(|name| line.contains(name)))?;
    let (end, _) = [header].into_iter().chain(lines.by_ref()).find(|(_, line)| line.ends_with('{'))?;
    Some(lines.find(|(_, line)| !line.is_empty()).filter(|(_, line)| line.ends_with(':')).map_or(end, |label| label.0))
}
