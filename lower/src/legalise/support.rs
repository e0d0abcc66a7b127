//! Refuses, by name, what no later pass can express.

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

/// The most scalars in one value.
const MOST_SCALARS: u64 = 4096;
/// In all of a function's vectors and aggregates, which are about to be taken apart.
const MOST_SCALARS_IN_FUNCTION: u64 = 1 << 20;

pub fn check(module: &Module, func: FuncId) -> Result<()> {
    let func = &module[func];
    let mut scalars = 0;
    for id in func.inst_ids() {
        let inst = &func[id];
        let mut types = inst.op.operands().into_iter().map(|operand| module.type_of(func, operand)).chain([inst.ty]);
        let fault = unsupported_operation(module, func, inst)
            .or_else(|| types.find_map(|ty| unsupported_type(module, ty, &mut scalars)));
        if let Some(what) = fault {
            return Err(Diagnostic::at(inst.origin.span, format!("unsupported in `{}`: {what}", func.name)));
        }
    }
    Ok(())
}

fn unsupported_operation(module: &Module, func: &Function, inst: &Inst) -> Option<String> {
    use Intrinsic::*;
    let atomic = |ty: Type, align: u32| {
        let size = module.types.store_size(ty);
        (size > align.min(8).into() || !size.is_power_of_two())
            .then(|| format!("an atomic access to `{}` with alignment {align}", module.types.display(ty)))
    };
    match inst.op {
        Op::Call { ref site, .. } if site.fixed_args.is_some() => Some("a call with variable arguments".into()),
        Op::Call { callee, .. } => {
            let callee = &module[module.as_function(callee)?];
            let kind =
                if callee.name.starts_with("llvm.") { "the intrinsic" } else { "a call to the undefined function" };
            (!callee.has_body()).then(|| format!("{kind} `{}`", callee.name))
        }
        Op::Intrinsic { intrinsic: name @ (Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow), .. } => {
            (module.types.scalar(inst.ty) == Type::DOUBLE).then(|| format!("`llvm.{}` on `double`", name.name()))
        }
        Op::Intrinsic { intrinsic: name @ (FpToSiSat | FpToUiSat | SShlSat | Ldexp | Powi), ref args }
            if args
                .iter()
                .map(|&arg| module.type_of(func, arg))
                .chain([inst.ty])
                .any(|ty| module.types.is_wide(module.types.scalar(ty))) =>
        {
            Some(format!("`llvm.{}` on an integer of more than 128 bits", name.name()))
        }
        Op::Load { align, atomic: Some(_), .. } => atomic(inst.ty, align),
        Op::Store { value, align, atomic: Some(_), .. }
        | Op::AtomicRmw { value, align, .. }
        | Op::CmpXchg { new: value, align, .. } => atomic(module.type_of(func, value), align),
        _ => {
            let pointer = if let Op::Gep { base, .. } = inst.op { base } else { inst.op.pointer()? };
            (module.types.scalar(module.type_of(func, pointer)) == Type::PTR_BUFFER_RESOURCE)
                .then(|| "a buffer descriptor used as an address".into())
        }
    }
}

fn unsupported_type(module: &Module, ty: Type, scalars: &mut u64) -> Option<String> {
    let mut left = MOST_SCALARS;
    let culprit = first_unsupported(&module.types, ty, &mut left);
    *scalars += MOST_SCALARS - left;
    match culprit {
        Some(_) if left == 0 => Some(format!("a value of more than {MOST_SCALARS} members")),
        Some(culprit) => Some(format!("a value of type `{}`", module.types.display(culprit))),
        None => (*scalars > MOST_SCALARS_IN_FUNCTION)
            .then(|| format!("values of more than {MOST_SCALARS_IN_FUNCTION} members in all")),
    }
}

fn first_unsupported(types: &Types, ty: Type, left: &mut u64) -> Option<Type> {
    match types[ty] {
        TypeKind::Int(bits) if bits > MAX_INT_BITS => Some(ty),
        TypeKind::Other { bits: 1.., .. } | TypeKind::Ptr(Space(9..)) => Some(ty),
        _ => (0..types.member_count(ty)).find_map(|index| {
            let Some(fewer) = left.checked_sub(1) else { return Some(ty) };
            *left = fewer;
            first_unsupported(types, types.member(ty, index)?.0, left)
        }),
    }
}
