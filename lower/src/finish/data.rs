//! The bytes of global variables and constants.

use gcnsim_ir::{BinOp, CastOp, ConstId, Constant, GlobalId, Module, Op, Space, Value};
use gcnsim_isa::{Diagnostic, Result};
use gcnsim_object::{Pointer, Variable};

const MAX_VARIABLE_BYTES: u64 = 1 << 30;

/// A scalar constant: a number, added to a symbol's address if it has one.
type Scalar<'a> = (Option<&'a str>, u128);

pub fn variables(module: &Module) -> Result<Vec<Variable>> {
    let in_memory = module.live_globals().filter(|(_, global)| !matches!(global.space, Space::LDS | Space::REGION));
    in_memory.filter_map(|(id, global)| Some(variable(module, id, global.initializer?))).collect()
}

fn variable(module: &Module, id: GlobalId, initializer: ConstId) -> Result<Variable> {
    let global = &module[id];
    let refuse = |why: &str| Err(Diagnostic::at(global.origin.span, format!("`{}` {why}", global.name)));
    let mut variable = Variable {
        name: global.name.clone(),
        align: module.global_align(id).max(4) as u32,
        writable: !global.is_constant,
        size: module.types.size(global.ty),
        ..Variable::default()
    };
    if !matches!(global.space, Space::FLAT | Space::GLOBAL | Space::CONSTANT) {
        return refuse(&format!("is a variable in address space {}, which is not supported", global.space.0));
    }
    if variable.size > MAX_VARIABLE_BYTES {
        return refuse(&format!("exceeds limit {MAX_VARIABLE_BYTES} bytes"));
    }
    match write(module, &mut variable, 0, initializer) {
        Some(()) => Ok(variable),
        None => refuse("has an initializer that no relocation can express"),
    }
}

fn write(module: &Module, variable: &mut Variable, bit: u64, id: ConstId) -> Option<()> {
    let types = &module.types;
    let ty = module.constants.type_of(id);
    match &module.constants[id] {
        Constant::Zero | Constant::Undef | Constant::Poison => {}
        Constant::Bytes(bytes) => room(variable, bit, 8 * bytes.len() as u64).copy_from_slice(bytes),
        Constant::Wide(words) => {
            bit.is_multiple_of(8).then_some(())?;
            let bytes = words.iter().flat_map(|word| word.to_le_bytes());
            room(variable, bit, types.bits(ty)).iter_mut().zip(bytes).for_each(|(byte, value)| *byte = value);
        }
        Constant::Aggregate(members) => {
            for (index, &member) in (0..).zip(members) {
                let (element, bytes) = types.member(ty, index)?;
                let offset = if types.is_aggregate(ty) { 8 * bytes } else { index * types.bits(element) };
                write(module, variable, bit + offset, member)?;
            }
        }
        _ => match scalar(module, id.into())? {
            (Some(symbol), addend) => {
                (types.bits(ty) == 64).then_some(())?;
                variable.pointers.push(Pointer { offset: bit / 8, symbol: symbol.into(), addend: addend as i64 });
            }
            (None, value) => {
                let bytes = room(variable, bit, types.bits(ty));
                let first = bit % 8;
                for index in (0..types.bits(ty).min(128)).filter(|index| (value >> index) & 1 == 1) {
                    bytes[(first + index) as usize / 8] |= 1 << ((first + index) % 8);
                }
            }
        },
    }
    Some(())
}

fn room(variable: &mut Variable, bit: u64, bits: u64) -> &mut [u8] {
    let start = (bit / 8) as usize;
    let end = (bit + bits).div_ceil(8) as usize;
    variable.bytes.resize(end.max(variable.bytes.len()), 0);
    &mut variable.bytes[start..end]
}

fn scalar(module: &Module, value: Value) -> Option<Scalar<'_>> {
    let Value::Const(id) = value else { return None };
    let bits = module.types.bits(module.constants.type_of(id));
    let (symbol, number) = match &module.constants[id] {
        Constant::Zero | Constant::Undef | Constant::Poison => (None, 0),
        &Constant::Int(number) => (None, number),
        &Constant::Float(number) => (None, number.into()),
        &Constant::Global(global) => match module[global].absolute_address {
            Some(address) => (None, address.into()),
            None => (Some(module[global].initializer.map(|_| module[global].name.as_str())?), 0),
        },
        &Constant::Function(func) => (Some(module[func].has_body().then_some(module[func].name.as_str())?), 0),
        Constant::Expr(op, _) if module.types.vector_len(module.constants.type_of(id)).is_none() => {
            expression(module, op, bits)?
        }
        _ => return None,
    };
    (symbol.is_none() || bits == 64).then(|| (symbol, number & u128::MAX.unbounded_shr(128 - bits.min(128) as u32)))
}

fn expression<'a>(module: &'a Module, op: &Op, bits: u64) -> Option<Scalar<'a>> {
    match *op {
        Op::Gep { source, base, ref indices } => {
            let offset = module.gep_offset(source, indices).filter(|offset| offset.scaled.is_empty())?;
            scalar(module, base).map(|(symbol, number)| (symbol, number.wrapping_add(offset.constant as u128)))
        }
        Op::Cast { op: CastOp::AddrSpaceCast, value: value @ Value::Const(from) } => {
            match (module.types.bits(module.constants.type_of(from)), bits, scalar(module, value)?) {
                (64, 64, same) => Some(same),
                (64, 32, (None, 0)) => Some((None, u32::MAX.into())),
                (32, 64, (None, 0xffff_ffff)) => Some((None, 0)),
                _ => None,
            }
        }
        Op::Cast {
            op: CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast,
            value,
        } => scalar(module, value),
        Op::Binary { op, lhs, rhs } => match (op, scalar(module, lhs)?, scalar(module, rhs)?) {
            (BinOp::Add, (symbol, a), (None, b)) | (BinOp::Add, (None, a), (symbol, b)) => {
                Some((symbol, a.wrapping_add(b)))
            }
            (BinOp::Sub, (symbol, a), (None, b)) => Some((symbol, a.wrapping_sub(b))),
            (BinOp::Sub, (first, a), (second, b)) if first == second => Some((None, a.wrapping_sub(b))),
            (BinOp::Xor, (None, a), (None, b)) => Some((None, a ^ b)),
            _ => None,
        },
        _ => None,
    }
}
