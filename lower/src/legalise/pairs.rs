//! For the packed instructions of gfx9: holds vectors of `half` and `i16` as dwords, and computes on one pair at a time.

use gcnsim_ir::*;
use gcnsim_isa::Op as MachineOp;
use smallvec::smallvec;

use super::split::{self, Scheme};
use crate::utils::bits::Parts;
use crate::utils::emit::{Emit, contains};

const SIGNS: u32 = 0x8000_8000;

struct Pairs;

/// A function with no packed arithmetic would only gain the cost of packing.
pub fn run(module: &mut Module, func: FuncId) {
    if contains(&module[func], |inst| Pairs::splits(&module.types, inst.ty) && instruction(&inst.op).is_some()) {
        split::run::<Pairs>(module, func);
    }
}

fn instruction(op: &Op) -> Option<MachineOp> {
    use MachineOp::*;
    Some(match *op {
        Op::Binary { op, .. } => match op {
            BinOp::FAdd => VPkAddF16,
            BinOp::FSub => VPkFmaF16,
            BinOp::FMul => VPkMulF16,
            BinOp::Add => VPkAddU16,
            BinOp::Sub => VPkSubU16,
            BinOp::Mul => VPkMulLoU16,
            BinOp::Shl => VPkLshlrevB16,
            BinOp::LShr => VPkLshrrevB16,
            BinOp::AShr => VPkAshrrevI16,
            _ => return None,
        },
        Op::Intrinsic { intrinsic, .. } => match intrinsic {
            Intrinsic::Fma | Intrinsic::FMulAdd => VPkFmaF16,
            Intrinsic::MinNum => VPkMinF16,
            Intrinsic::MaxNum => VPkMaxF16,
            Intrinsic::SMin => VPkMinI16,
            Intrinsic::SMax => VPkMaxI16,
            Intrinsic::UMin => VPkMinU16,
            Intrinsic::UMax => VPkMaxU16,
            _ => return None,
        },
        _ => return None,
    })
}

/// The packed instruction that does this to a pair. A difference adds a product with -1.
pub fn packed_instruction(types: &Types, inst: &Inst) -> Option<MachineOp> {
    instruction(&inst.op).filter(|_| types.vector_len(inst.ty) == Some(2) && Pairs::splits(types, inst.ty))
}

fn constant_dwords(e: &Emit, id: ConstId, len: u32) -> Parts {
    let bits = |index: u32| {
        let Module { constants, types, .. } = &mut *e.raw().module;
        match constants.member(types, id, index.into()).map(|member| &constants[member]) {
            Some(&Constant::Int(bits)) => bits as u32,
            Some(&Constant::Float(bits)) => bits as u32,
            _ => 0,
        }
    };
    (0..len).step_by(2).map(|first| e.i32(bits(first) | bits(first + 1) << 16)).collect()
}

impl Scheme for Pairs {
    fn splits(types: &Types, ty: Type) -> bool {
        types.vector_len(ty).is_some_and(|len| len % 2 == 0) && matches!(types.scalar(ty), Type::HALF | Type::I16)
    }

    fn take_apart(e: &Emit, value: Value) -> Parts {
        match (value, e.bits(value) / 32) {
            (Value::Const(id), count) => constant_dwords(e, id, 2 * count),
            (_, 1) => smallvec![e.cast(CastOp::Bitcast, value, Type::I32)],
            (_, count) => {
                let ty = e.raw().types.vector(Type::I32, count);
                let dwords = e.cast(CastOp::Bitcast, value, ty);
                (0..count).map(|index| e.element(dwords, index)).collect()
            }
        }
    }

    fn put_together(e: &Emit, ty: Type, parts: &[Value]) -> Value {
        e.cast(CastOp::Bitcast, if let [only] = *parts { only } else { e.vector(parts) }, ty)
    }

    fn lower(e: &Emit, values: &split::Values<Self>, inst: &Inst) -> Option<Parts> {
        if !values.splits(e, inst.ty) {
            return None;
        }
        let each = |compute: &dyn Fn(&[Value]) -> Value| {
            let operands: Vec<_> = inst.op.operands().into_iter().map(|operand| values.parts(e, operand)).collect();
            let dwords = |index: usize| Parts::from_iter(operands.iter().map(|parts| parts[index]));
            Some((0..operands[0].len()).map(|index| compute(&dwords(index))).collect())
        };
        match inst.op {
            Op::Binary { op: op @ (BinOp::And | BinOp::Or | BinOp::Xor), .. } => each(&|x| e.binary(op, x[0], x[1])),
            Op::FNeg(_) => each(&|x| e.xor(x[0], SIGNS)),
            Op::Intrinsic { intrinsic: Intrinsic::Fabs, .. } => each(&|x| e.and(x[0], !SIGNS)),
            _ if instruction(&inst.op).is_some() => each(&|dwords| {
                let element = e.raw().types.scalar(inst.ty);
                let ty = e.raw().types.vector(element, 2);
                let mut pairs = dwords.iter().map(|&dword| e.cast(CastOp::Bitcast, dword, ty));
                let mut op = inst.op.clone();
                op.map_operands(|whole| pairs.next().unwrap_or(whole));
                e.cast(CastOp::Bitcast, e.op(op, ty), Type::I32)
            }),
            _ => None,
        }
    }
}
