//! Brings entry points into today's form: each has a calling convention, nothing calls it, and it has no `byval`.

use crate::*;

pub fn settle(module: &mut Module) {
    let unmarked = !module.functions.values().any(|func| func.convention.is_entry());
    let mut called = EntitySet::new();
    for func in module.functions.values() {
        for inst in func.insts.values() {
            if let Op::Call { callee, .. } = inst.op {
                called.extend(module.as_function(callee));
            }
        }
    }
    for mut id in module.definitions() {
        let convention = implied_convention(&module[id], unmarked);
        if !convention.is_entry() {
            continue;
        }
        if called.contains(id) {
            id = split_callee(module, id);
        }
        module[id].convention = convention;
        if convention.is_kernel() {
            pass_by_reference(module, id);
        }
    }
}

/// The rules of 2016, when a kernel was any external function and a shader had a `"ShaderType"`.
fn implied_convention(func: &Function, unmarked: bool) -> Convention {
    let could_be_kernel = func.result == Type::VOID && !func.variadic;
    match func.attributes.get("ShaderType") {
        _ if func.convention != Convention::C => func.convention,
        Some("0") => Convention::Ps,
        Some("1") => Convention::Vs,
        Some("2") => Convention::Gs,
        Some("3") if could_be_kernel => Convention::Kernel,
        _ if unmarked && could_be_kernel && !func.linkage.is_local() => Convention::Kernel,
        _ => func.convention,
    }
}

/// Leaves the function to its callers under another name, and gives a copy that is to be the entry point.
fn split_callee(module: &mut Module, id: FuncId) -> FuncId {
    let entry = module.functions.push(module[id].clone());
    let mut name = module[id].name.clone();
    while module.find_function(&name).is_some() {
        name += ".callee";
    }
    let callee = &mut module[id];
    (callee.name, callee.convention, callee.linkage) = (name, Convention::C, Linkage::Internal);
    callee.attributes.remove("ShaderType");
    entry
}

/// A `byval` struct lies in the argument segment, and the kernel works on a private copy.
fn pass_by_reference(module: &mut Module, id: FuncId) {
    for index in 0..module[id].params.len() {
        let param = &mut module.functions[id].params[index];
        let Some(ty) = param.attrs.byval.take() else { continue };
        param.attrs.byref = Some(ty);
        let align = *param.attrs.align.get_or_insert(module.types.align(ty) as u32);
        let argument = Value::Arg(index as u32);
        let pointer_type = std::mem::replace(&mut param.ty, Type::PTR_CONSTANT);
        let entry = module[id].entry_block();
        let mut b = Builder::new(module, id, entry);
        let rest = b.function()[entry].insts.len();
        let copy = b.alloca(ty, align);
        let pointer = b.cast(CastOp::AddrSpaceCast, copy, pointer_type);
        b.function_mut().map_operands(|operand| if operand == argument { pointer } else { operand });
        let size = b.types.size(ty);
        let args = [copy, argument, b.i64(size), b.bool(false), b.i32(align), b.i32(align)];
        b.intrinsic(Intrinsic::Memcpy, Type::VOID, &args);
        b.function_mut()[entry].insts.rotate_left(rest);
    }
}
