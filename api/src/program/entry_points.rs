//! Which of a program's entry points are meant.

use gcnsim_isa::{Diagnostic, Hint, Result};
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
            let names: Vec<&str> = own.iter().take(20).map(|kernel| kernel.name.as_str()).collect();
            let several = Diagnostic::new(format!("it has several entry points: {}", names.join(", ")));
            Err(several.hint(Hint::NameKernel))
        }
    }
}
