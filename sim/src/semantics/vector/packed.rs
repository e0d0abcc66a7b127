//! Two 16-bit operations at once, and dot products. `op_sel` has already put each half in its place.

use gcnsim_isa::{Op, Op::*};

use super::Meaning;
use super::integer::{saturated, saturating_mad_i16, saturating_mad_u16};
use crate::semantics::float::{Float, Half, Mode, from_bfloat};
use crate::semantics::{field, signed_field};

/// One expression for the low halves of some pairs, and again for the high ones.
macro_rules! both {
    ($($name:ident),* => $body:expr) => {
        [{ $(let $name = $name[0];)* $body }, { $(let $name = $name[1];)* $body }]
    };
}

/// Of the unsigned parts of `bits` bits.
fn dot(a: u32, b: u32, c: u32, bits: u32) -> i64 {
    let part = |word, index: u32| i64::from(field(word, index * bits, bits));
    (0..32 / bits).map(|index| part(a, index) * part(b, index)).sum::<i64>() + i64::from(c)
}

fn signed_dot(a: i32, b: i32, c: i32, bits: u32) -> i64 {
    let part = |word, index: u32| i64::from(signed_field(word, index * bits, bits));
    (0..32 / bits).map(|index| part(a, index) * part(b, index)).sum::<i64>() + i64::from(c)
}

/// Two fused steps, which is what LLVM forms it from.
fn float_dot(mode: Mode, a: [f32; 2], b: [f32; 2], c: f32) -> f32 {
    let step = |half: usize, sum| mode.flushing().fma(a[half], b[half], sum);
    step(0, step(1, c))
}

pub(super) fn meaning(op: Op) -> Option<Meaning> {
    Some(match op {
        VPkAddU16 | VPkAddI16 => simd!(|a: [u16; 2], b: [u16; 2]| both!(a, b => a.wrapping_add(b))),
        VPkSubU16 | VPkSubI16 => simd!(|a: [u16; 2], b: [u16; 2]| both!(a, b => a.wrapping_sub(b))),
        VPkMulLoU16 => simd!(|a: [u16; 2], b: [u16; 2]| both!(a, b => a.wrapping_mul(b))),
        VPkMadU16 | VPkMadI16 => {
            simd!(|a: [u16; 2], b: [u16; 2], c: [u16; 2]| both!(a, b, c => a.wrapping_mul(b).wrapping_add(c)))
        }
        VPkLshlrevB16 => per_lane!(|a: [u16; 2], b: [u16; 2]| both!(a, b => b.wrapping_shl(a.into()))),
        VPkLshrrevB16 => per_lane!(|a: [u16; 2], b: [u16; 2]| both!(a, b => b.wrapping_shr(a.into()))),
        VPkAshrrevI16 => per_lane!(|a: [u16; 2], b: [i16; 2]| both!(a, b => b.wrapping_shr(a.into()))),
        VPkMinU16 => per_lane!(|a: [u16; 2], b: [u16; 2]| both!(a, b => a.min(b))),
        VPkMinI16 => per_lane!(|a: [i16; 2], b: [i16; 2]| both!(a, b => a.min(b))),
        VPkMaxU16 => per_lane!(|a: [u16; 2], b: [u16; 2]| both!(a, b => a.max(b))),
        VPkMaxI16 => per_lane!(|a: [i16; 2], b: [i16; 2]| both!(a, b => a.max(b))),
        VPkAddF16 => float!(m, |a: [Half; 2], b: [Half; 2]| both!(a, b => m.add(a, b)), both!(a, b => a + b)),
        VPkMulF16 => float!(m, |a: [Half; 2], b: [Half; 2]| both!(a, b => m.mul(a, b)), both!(a, b => a * b)),
        VPkFmaF16 | VPkFmacF16 => float!(
            m,
            |a: [Half; 2], b: [Half; 2], c: [Half; 2]| both!(a, b, c => m.fma(a, b, c)),
            both!(a, b, c => a.fused(b, c))
        ),
        VPkMinF16 => per_lane!(m, |a: [Half; 2], b: [Half; 2]| both!(a, b => m.min(a, b))),
        VPkMaxF16 => per_lane!(m, |a: [Half; 2], b: [Half; 2]| both!(a, b => m.max(a, b))),
        VPkMinimum3F16 => {
            per_lane!(
                m,
                |a: [Half; 2], b: [Half; 2], c: [Half; 2]| both!(a, b, c => m.unless_nan([a, b, c], Mode::min3))
            )
        }
        VPkMaximum3F16 => {
            per_lane!(
                m,
                |a: [Half; 2], b: [Half; 2], c: [Half; 2]| both!(a, b, c => m.unless_nan([a, b, c], Mode::max3))
            )
        }
        VDot2F32F16 | VDot2cF32F16 => {
            per_lane!(m, |a: [Half; 2], b: [Half; 2], c: f32| float_dot(
                m,
                both!(a => m.convert(a)),
                both!(b => m.convert(b)),
                c
            ))
        }
        VDot2F32Bf16 | VDot2cF32Bf16 => {
            per_lane!(m, |a: [u16; 2], b: [u16; 2], c: f32| float_dot(m, a.map(from_bfloat), b.map(from_bfloat), c))
        }
        VDot2U32U16 => per_lane!(|a: u32, b: u32, c: u32| dot(a, b, c, 16) as u32),
        VDot4U32U8 => per_lane!(|a: u32, b: u32, c: u32| dot(a, b, c, 8) as u32),
        VDot8U32U4 => per_lane!(|a: u32, b: u32, c: u32| dot(a, b, c, 4) as u32),
        VDot2I32I16 | VDot2cI32I16 => per_lane!(|a: i32, b: i32, c: i32| signed_dot(a, b, c, 16) as i32),
        VDot4I32I8 | VDot4cI32I8 => per_lane!(|a: i32, b: i32, c: i32| signed_dot(a, b, c, 8) as i32),
        VDot8I32I4 | VDot8cI32I4 => per_lane!(|a: i32, b: i32, c: i32| signed_dot(a, b, c, 4) as i32),
        _ => return None,
    })
}

/// What `clamp` makes of an integer operation.
pub(super) fn saturating(op: Op) -> Option<Meaning> {
    Some(match op {
        VPkAddU16 => per_lane!(|a: [u16; 2], b: [u16; 2]| both!(a, b => a.saturating_add(b))),
        VPkAddI16 => per_lane!(|a: [i16; 2], b: [i16; 2]| both!(a, b => a.saturating_add(b))),
        VPkSubU16 => per_lane!(|a: [u16; 2], b: [u16; 2]| both!(a, b => a.saturating_sub(b))),
        VPkSubI16 => per_lane!(|a: [i16; 2], b: [i16; 2]| both!(a, b => a.saturating_sub(b))),
        VPkMulLoU16 => per_lane!(|a: [u16; 2], b: [u16; 2]| both!(a, b => a.saturating_mul(b))),
        VPkMadU16 => per_lane!(|a: [u16; 2], b: [u16; 2], c: [u16; 2]| both!(a, b, c => saturating_mad_u16(a, b, c))),
        VPkMadI16 => per_lane!(|a: [i16; 2], b: [i16; 2], c: [i16; 2]| both!(a, b, c => saturating_mad_i16(a, b, c))),
        VDot2U32U16 => per_lane!(|a: u32, b: u32, c: u32| saturated!(u32, dot(a, b, c, 16))),
        VDot4U32U8 => per_lane!(|a: u32, b: u32, c: u32| saturated!(u32, dot(a, b, c, 8))),
        VDot8U32U4 => per_lane!(|a: u32, b: u32, c: u32| saturated!(u32, dot(a, b, c, 4))),
        VDot2I32I16 | VDot2cI32I16 => per_lane!(|a: i32, b: i32, c: i32| saturated!(i32, signed_dot(a, b, c, 16))),
        VDot4I32I8 | VDot4cI32I8 => per_lane!(|a: i32, b: i32, c: i32| saturated!(i32, signed_dot(a, b, c, 8))),
        VDot8I32I4 | VDot8cI32I4 => per_lane!(|a: i32, b: i32, c: i32| saturated!(i32, signed_dot(a, b, c, 4))),
        _ => return None,
    })
}
