//! Global constructors. As in LLVM they become one kernel, which the runtime launches once, with one work-item.

use gcnsim_ir::{Builder, ConstId, Constant, Convention, FuncId, Function, Linkage, Module, Type};
use gcnsim_isa::{Diagnostic, Result};

pub(super) const KERNEL: &str = "amdgcn.device.init";
const DESTRUCTORS_KERNEL: &str = "amdgcn.device.fini";

pub fn is_for_the_runtime(kernel: &str) -> bool {
    kernel == KERNEL || kernel == DESTRUCTORS_KERNEL
}

/// Replaces `llvm.global_ctors` with [`KERNEL`]. Destructors would run after the results are read, so they are dropped.
pub(super) fn gather(module: &mut Module) -> Result<()> {
    take_list(module, "llvm.global_dtors")?;
    let constructors = take_list(module, "llvm.global_ctors")?;
    let Some(&first) = constructors.first() else { return Ok(()) };
    let mut kernel = Function::new(KERNEL, &[], Type::VOID);
    kernel.convention = Convention::Kernel;
    kernel.origin = module[first].origin;
    for key in ["target-cpu", "denormal-fp-math", "denormal-fp-math-f32"] {
        if let Some(value) = module[first].attributes.get(key) {
            kernel.attributes.set(key, value);
        }
    }
    // A module that has been through LLVM's pass has a kernel that walks the linker's list instead.
    let id = match module.find_function(KERNEL) {
        Some(id) => {
            module[id] = kernel;
            id
        }
        None => module.functions.push(kernel),
    };
    let block = module[id].add_block();
    let mut builder = Builder::new(module, id, block);
    for constructor in constructors {
        builder.call(constructor, &[]);
    }
    builder.ret(None);
    Ok(())
}

/// Removes such a list from the module, and gives its functions by rising priority.
fn take_list(module: &mut Module, name: &str) -> Result<Vec<FuncId>> {
    let Some((id, _)) = module.live_globals().find(|(_, global)| global.name == name) else { return Ok(Vec::new()) };
    let span = module[id].origin.span;
    module[id].removed = true;
    let members = match module[id].initializer.take().map(|list| &module.constants[list]) {
        Some(Constant::Aggregate(members)) => members.clone(),
        _ => Vec::new(),
    };
    let mut entries = Vec::new();
    for member in members {
        let malformed =
            || Diagnostic::at(span, format!("`@{name}` lists other than priorities and `void()` functions"));
        let (priority, function) = fields(module, member).ok_or_else(malformed)?;
        // LLVM takes a null function for the end of the list.
        if module.constants[function] == Constant::Zero {
            break;
        }
        let is_callable = |&id: &FuncId| module[id].params.is_empty() && module[id].name != KERNEL;
        let function = module.as_function(function.into()).filter(is_callable).ok_or_else(malformed)?;
        // C++ for OpenCL makes its constructors kernels.
        if module[function].convention.is_entry() {
            module[function].convention = Convention::C;
            module[function].linkage = Linkage::Internal;
        }
        entries.push((priority, function));
    }
    entries.sort_by_key(|&(priority, _)| priority);
    Ok(entries.into_iter().map(|(_, function)| function).collect())
}

fn fields(module: &mut Module, entry: ConstId) -> Option<(u128, ConstId)> {
    let priority = module.constants.member(&module.types, entry, 0)?;
    let function = module.constants.member(&module.types, entry, 1)?;
    Some((module.as_int(priority.into())?, function))
}
