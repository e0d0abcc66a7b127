//! The operand that a number in the text becomes, which depends on the type that reads it. The rules are LLVM's.

use half::{bf16, f16};

use super::either_sign;
use crate::{Diagnostic, InlineFloat, Operand, Processor, Result, Type};

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    /// The number as the bits that `ty` would read, from which it can be made an operand.
    pub fn bits(self, ty: Type) -> Result<i64> {
        let fits = |value: f64, rounded: f64| rounded.is_finite() && (rounded != 0.0 || value == 0.0);
        match (self, ty) {
            (Number::Integer(value), Type::F64) if !(-16..=64).contains(&value) && either_sign(32).contains(&value) => {
                Ok(value << 32)
            }
            (Number::Integer(value), _) if either_sign(width(ty)).contains(&value) => Ok(value),
            (Number::Float(value), _) if ty.has_wide_constants() => Ok(value.to_bits() as i64),
            // LLVM takes the one inline constant that is no power of two as it prints it, cut short.
            (Number::Float(value), _) if ty.is_bfloat() && value as f32 == InlineFloat::InverseTau.value() as f32 => {
                Ok(((value as f32).to_bits() >> 16).into())
            }
            (Number::Float(value), _) if ty.is_bfloat() => {
                let bfloat = bf16::from_f64(value);
                fits(value, bfloat.into()).then_some(bfloat.to_bits().into()).ok_or_else(|| self.misfit(16))
            }
            (Number::Float(value), Type::F16 | Type::F16x2 | Type::Mix) => {
                let half = f16::from_f64(value);
                fits(value, half.into()).then_some(half.to_bits().into()).ok_or_else(|| self.misfit(16))
            }
            (Number::Float(value), _) if fits(value, (value as f32).into()) => Ok((value as f32).to_bits().into()),
            (Number::Float(_), _) => Err(self.misfit(32)),
            (Number::Integer(_), _) => Err(self.misfit(width(ty))),
        }
    }

    /// An inline constant if one has its value, else a literal.
    pub fn operand(self, cpu: Processor, ty: Type) -> Result<Operand> {
        operand_of_bits(cpu, ty, self.bits(ty)?)
    }

    /// As in `lit(1)`: an integer is the word itself.
    pub fn literal(self, ty: Type) -> Result<Operand> {
        match self {
            Number::Integer(value @ -0x8000..0) if matches!(ty, Type::F16 | Type::Bf16) => {
                Ok(Operand::Literal((value as u16).into()))
            }
            Number::Integer(value) if either_sign(32).contains(&value) => Ok(Operand::Literal(value as u32)),
            _ => literal_of_bits(ty, self.bits(ty)?),
        }
    }

    fn misfit(self, bits: u32) -> Diagnostic {
        Diagnostic::new(match self {
            Number::Integer(value) => format!("{value} does not fit an operand of {bits} bits"),
            Number::Float(value) => format!("{value:e} is outside the range of a float of {bits} bits"),
        })
    }
}

/// The bits of a constant that matter. A mixed source's constants are halves.
pub(super) fn width(ty: Type) -> u32 {
    match ty {
        Type::Mix => 16,
        _ if ty.has_wide_constants() => 64,
        _ => ty.bits().min(32),
    }
}

pub(super) fn operand_of_bits(cpu: Processor, ty: Type, bits: i64) -> Result<Operand> {
    let ty = if ty == Type::Mix { Type::F16 } else { ty };
    let (signed, unsigned) = match ty {
        Type::F16 | Type::Bf16 => ((bits as i16).into(), (bits as u16).into()),
        _ if !ty.has_wide_constants() => ((bits as i32).into(), (bits as u32).into()),
        _ => (bits, bits as u64),
    };
    if (-16..=64).contains(&signed) {
        return Ok(Operand::Integer(signed as i8));
    }
    let mut floats = InlineFloat::ALL.into_iter().filter(|float| float.exists_on(cpu)).map(Operand::Float);
    floats.find(|float| float.bits(ty) == Some(unsigned)).map_or_else(|| literal_of_bits(ty, unsigned as i64), Ok)
}

fn literal_of_bits(ty: Type, bits: i64) -> Result<Operand> {
    match ty {
        Type::F64 if bits as u32 == 0 => Ok(Operand::Literal((bits >> 32) as u32)),
        Type::F64 => {
            let value = f64::from_bits(bits as u64);
            let high = bits as u64 >> 32;
            let error =
                Diagnostic::new(format!("a literal holds only the high dword of an f64, and {value:e} has more"));
            Err(error.help(format!("put it in two registers, or write {high:#x} to drop the low dword")))
        }
        _ if either_sign(32).contains(&bits) => Ok(Operand::Literal(bits as u32)),
        _ => Err(Diagnostic::new(format!("{bits:#x} is no inline constant, and does not fit a literal's 32 bits"))),
    }
}
