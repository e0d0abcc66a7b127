//! Which of a program's entry points are meant.

use std::borrow::Cow;

use gcnsim_isa::Processor;
use gcnsim_isa::{Diagnostic, Hint, Result};
use gcnsim_object::CodeObject;
use gcnsim_object::{Kernel, find_kernel};

use super::constructors;

#[derive(Clone, Debug, Default)]
pub enum EntryPoints {
    #[default]
    All,
    /// What these cannot reach is dropped from IR, so that it cannot stop a command. `None` is the only one.
    Only(Vec<Option<String>>),
}

pub(super) fn choose<'a>(kernels: &'a [Kernel], name: Option<&str>) -> Result<&'a Kernel> {
    let own: Vec<&Kernel> = kernels.iter().filter(|kernel| !constructors::is_for_the_runtime(&kernel.name)).collect();
    match (name, &own[..]) {
        (Some(name), _) if !kernels.is_empty() => find_kernel(kernels, name),
        (_, []) => Err(Diagnostic::new("it has no kernel or shader")),
        (_, [only]) => Ok(only),
        _ => {
            let names: Vec<String> = own.iter().take(20).map(|kernel| kernel.display_name()).collect();
            let several = Diagnostic::new(format!("it has several entry points: {}", names.join(", ")));
            Err(several.hint(Hint::NameKernel))
        }
    }
}

/// A program has a code object for each source file. This is the one with the entry points that are wanted.
pub(super) fn code_object<'a>(bytes: &'a [u8], cpu: Option<Processor>, wanted: &EntryPoints) -> Result<Cow<'a, [u8]>> {
    let mut objects = gcnsim_object::code_objects(bytes, cpu)?;
    if objects.len() == 1 {
        return Ok(objects.remove(0));
    }
    let kernels = objects.iter().map(|bytes| Ok(CodeObject::parse(bytes, cpu)?.kernels)).collect::<Result<Vec<_>>>()?;
    let name = if let EntryPoints::Only(names) = wanted { names.first().and_then(Option::as_deref) } else { None };
    let mut all = kernels.concat();
    // A template that several files use is in each of them.
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all.dedup_by(|a, b| a.name == b.name);
    let chosen = &choose(&all, name)?.name;
    let holder = kernels.iter().position(|own| own.iter().any(|kernel| kernel.name == *chosen));
    Ok(objects.swap_remove(holder.unwrap_or(0)))
}
