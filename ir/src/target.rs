//! What a module is compiled for: a processor, and the operating system whose launch convention applies.

use gcnsim_isa::{Diagnostic, Features, Processor, Result};
use gcnsim_object::{Os, Triple};

use crate::Module;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub processor: Processor,
    pub os: Os,
}

impl Target {
    /// Takes each choice from the caller, else from the module, else the default: gfx900, and HSA where that can work.
    pub fn resolve(module: &Module, processor: Option<Processor>, triple: Option<&str>) -> Result<Target> {
        let given = triple.map(|text| Triple::parse(text, processor)).transpose()?;
        let chosen = match processor.or(given.and_then(|triple| triple.processor)) {
            None => named_processor(module)?,
            chosen => chosen,
        };
        let own = match module.triple.as_deref().filter(|text| !text.is_empty()).map(|text| Triple::parse(text, chosen))
        {
            Some(Err(error)) if given.is_none() => return Err(error),
            parsed => parsed.and_then(Result::ok),
        };
        let processor = chosen.or(own.and_then(|triple| triple.processor)).unwrap_or_default();
        let shader = module.functions.values().find(|func| func.is_entry() && func.convention.is_shader());
        let default = if shader.is_some() || !processor.has(Features::FLAT_ADDRESS_SPACE) { Os::Bare } else { Os::Hsa };
        let os = given.or(own).map_or(default, |triple| triple.os);
        if let Some(shader) = shader
            && os == Os::Hsa
        {
            let message = format!("unsupported non-compute shaders with HSA: `{}` is a shader", shader.name);
            return Err(Diagnostic::at(shader.origin.span, message).help("use `--mtriple amdgcn--`"));
        }
        Ok(Target { processor, os })
    }

    /// Where a kernel's explicit arguments start in its argument segment.
    pub fn explicit_arguments_offset(&self) -> u32 {
        self.os.first_argument_offset()
    }
}

/// The `target-cpu` of the entry points, which must agree.
fn named_processor(module: &Module) -> Result<Option<Processor>> {
    let mut found = None;
    for func in module.functions.values().filter(|func| func.is_entry()) {
        let name = func.attributes.get("target-cpu");
        let Some(name) = name.filter(|name| !matches!(*name, "" | "generic" | "generic-hsa")) else { continue };
        let processor = Processor::from_name(name).map_err(|error| error.or_at(func.origin.span))?;
        if let Some(other) = found.replace(processor).filter(|&other| other != processor) {
            let message = format!("`{}` is for {processor}, and an earlier entry point for {other}", func.name);
            return Err(Diagnostic::at(func.origin.span, message).help("choose one with `--mcpu`"));
        }
    }
    Ok(found)
}
