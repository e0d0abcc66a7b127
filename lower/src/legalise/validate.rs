//! Legal IR: the contract between these passes and the code generator, and its check.
//!
//! - **Register types** are `i1`, `i32`, `i64`, the floats, and pointers of spaces 0 to 6.
//!   Only they are computed with, selected or merged by phis. On `i1` there is only logic; on `bfloat` nothing,
//!   nor on `half` before gfx8.
//! - **Other types** only pass through: they are arguments, results, loaded or stored values and operands of
//!   intrinsics, built and taken apart by casts and by inserts and extracts at constant indices. No signature changes.
//!   A vector of `i32` may be indexed at run time, and from gfx9 a pair of `half` or `i16` has the packed operations.
//! - There is no integer division, `frem`, `switch`, shuffle or constant expression.
//! - Conversions are between `half` and `float`, `float` and `double`, and `i32` and those two. A pointer converts to
//!   the integer of its own width.
//! - `getelementptr` adds one byte offset of the pointer's index type. A constant offset comes last where it can.
//! - A load or store has 1, 2, 4, 8, 12 or 16 bytes (a load also 32 or 64), and is aligned to its size or to 4.
//! - Atomics are those that the chip has, and none is private.
//! - Of LLVM's general intrinsics, only those that are one or two instructions remain.

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Features, Result};

use crate::utils::indexing::MOST_INDEXED;

pub(super) fn is_register_type(ty: Type) -> bool {
    let is_address = (Type::PTR_FLAT..=Type::PTR_CONSTANT_32).contains(&ty);
    is_address
        || matches!(ty, Type::I1 | Type::I32 | Type::I64 | Type::HALF | Type::BFLOAT | Type::FLOAT | Type::DOUBLE)
}

pub fn run(module: &Module, func: FuncId, target: &Target) -> Result<()> {
    let func = &module[func];
    let Some(id) = func.inst_ids().find(|&id| !is_legal(module, func, &func[id], target)) else { return Ok(()) };
    let Inst { op, ty, origin, .. } = &func[id];
    let message =
        format!("an instruction is not legal: {op:?} of type `{}`, in `{}`", module.types.display(*ty), func.name);
    Err(Diagnostic::at(origin.span, message))
}

fn is_legal(module: &Module, func: &Function, inst: &Inst, target: &Target) -> bool {
    let types = &module.types;
    let ty = |value| module.type_of(func, value);
    let is_word = |ty| matches!(ty, Type::I32 | Type::I64);
    let is_float = |ty| types.is_float(ty) && (ty != Type::HALF || target.processor.has(Features::INSTS_16_BIT));
    let is_access = |ty: Type, align: u32, widest: u64| {
        let is_dwords = types.scalar(ty) == Type::I32 && matches!(types.member_count(ty), 2..=4 | 8 | 16);
        let is_scalar = matches!(ty, Type::I8 | Type::I16) || ty != Type::I1 && is_register_type(ty);
        (is_dwords || is_scalar) && types.store_size(ty) <= widest && u64::from(align) >= types.store_size(ty).min(4)
    };
    if inst.op.operands().into_iter().any(|operand| matches!(module.as_constant(operand), Some(Constant::Expr(..)))) {
        return false;
    }
    if let Some(op) = super::packed_instruction(types, inst) {
        return op.exists_on(target.processor);
    }
    match inst.op {
        Op::Binary { op, .. } => match op {
            BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem | BinOp::FRem => false,
            BinOp::And | BinOp::Or | BinOp::Xor => is_word(inst.ty) || inst.ty == Type::I1,
            BinOp::FDiv => matches!(inst.ty, Type::FLOAT | Type::DOUBLE),
            _ => is_word(inst.ty) || is_float(inst.ty),
        },
        Op::FNeg(value) | Op::FCmp { lhs: value, .. } => is_float(ty(value)),
        Op::ICmp { lhs, .. } => ty(lhs) != Type::I1 && is_register_type(ty(lhs)),
        Op::Select { .. } | Op::Phi(_) | Op::Freeze(_) => is_register_type(inst.ty) || types.bits(inst.ty) == 0,
        Op::Cast { op, value } => match op {
            CastOp::FpExt | CastOp::FpTrunc => ty(value) == Type::FLOAT || inst.ty == Type::FLOAT,
            CastOp::FpToSi | CastOp::FpToUi => inst.ty == Type::I32 && ty(value) != Type::HALF,
            CastOp::SiToFp | CastOp::UiToFp => ty(value) == Type::I32 && inst.ty != Type::HALF,
            CastOp::PtrToInt | CastOp::IntToPtr => types.bits(inst.ty) == types.bits(ty(value)),
            _ => op == CastOp::Bitcast || types.vector_len(inst.ty).is_none(),
        },
        Op::ExtractElement { vector, index } | Op::InsertElement { vector, index, .. } => {
            let is_run = types.scalar(inst.ty) == Type::I32 && types.member_count(ty(vector)) <= MOST_INDEXED as u64;
            module.as_int(index).is_some() || is_run && ty(index) == Type::I32
        }
        Op::Gep { source, ref indices, .. } => {
            source == Type::I8
                && matches!(indices[..], [index] if types.space(inst.ty).map(Space::index_type) == Some(ty(index)))
        }
        Op::Load { align, .. } => is_access(inst.ty, align, 64),
        Op::Store { value, align, .. } => is_access(ty(value), align, 16),
        Op::AtomicRmw { pointer, .. } | Op::CmpXchg { pointer, .. } if ty(pointer) == Type::PTR_PRIVATE => false,
        Op::AtomicRmw { op, pointer, .. } => super::atomics::is_native(op, inst.ty, ty(pointer), target),
        Op::CmpXchg { new, .. } => is_word(ty(new)),
        Op::Intrinsic { intrinsic, .. } => {
            use Intrinsic::*;
            match intrinsic {
                Abs | SMax | SMin | UMax | UMin | Ctpop | Ctlz | Cttz | Bitreverse | Fshr => inst.ty == Type::I32,
                Fabs | Copysign | Canonicalize | Fma | FMulAdd | MinNum | MaxNum | Ldexp => is_float(inst.ty),
                Floor | Ceil | Trunc | Rint => {
                    is_float(inst.ty) && (inst.ty != Type::DOUBLE || target.processor.has(Features::CI_INSTS))
                }
                Trap | DebugTrap | ReadCycleCounter => true,
                GroupStaticSize | MakeBufferRsrc | FDivFast | WavefrontSize | AmdICmp | AmdFCmp => false,
                _ => intrinsic.name().starts_with("amdgcn."),
            }
        }
        Op::Switch { .. } | Op::ShuffleVector { .. } => false,
        _ => true,
    }
}
