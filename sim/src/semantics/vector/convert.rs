//! Conversions, and packing of two or four results into a register. To an integer, a NaN gives 0 and the rest saturate.

use gcnsim_isa::{Op, Op::*};

use super::Meaning;
use super::integer::saturated;
use crate::semantics::float::{Float, Half, Mode, host, to_bfloat};

pub(super) fn meaning(op: Op) -> Option<Meaning> {
    conversion(op).or_else(|| packing(op))
}

fn conversion(op: Op) -> Option<Meaning> {
    Some(match op {
        VCvtF32I32 => float!(m, |a: i32| m.round::<f32>(a.into()), a as f32),
        VCvtF32U32 => float!(m, |a: u32| m.round::<f32>(a.into()), a as f32),
        VCvtF64I32 => simd!(|a: i32| f64::from(a)),
        VCvtF64U32 => simd!(|a: u32| f64::from(a)),
        VCvtF16I16 => per_lane!(m, |a: i16| m.round::<Half>(a.into())),
        VCvtF16U16 => per_lane!(m, |a: u16| m.round::<Half>(a.into())),
        VCvtF32Ubyte0 => simd!(|a: u32| f32::from(a as u8)),
        VCvtF32Ubyte1 => simd!(|a: u32| f32::from((a >> 8) as u8)),
        VCvtF32Ubyte2 => simd!(|a: u32| f32::from((a >> 16) as u8)),
        VCvtF32Ubyte3 => simd!(|a: u32| f32::from((a >> 24) as u8)),
        VCvtOffF32I4 => per_lane!(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        VCvtI32F32 => simd!(|a: f32| host::to_i32(a)),
        VCvtU32F32 => simd!(|a: f32| host::to_u32(a)),
        VCvtI32F64 => simd!(|a: f64| a as i32),
        VCvtU32F64 => simd!(|a: f64| a as u32),
        VCvtI16F16 => per_lane!(|a: Half| a.to_f32() as i16),
        VCvtU16F16 => per_lane!(|a: Half| a.to_f32() as u16),
        VCvtFlrI32F32 => per_lane!(m, |a: f32| floor_to_i32(a, m.input(a).widen())),
        VCvtRpiI32F32 => per_lane!(|a: f32| floor_to_i32(a, a.widen() + 0.5)),
        VCvtF32F64 => float!(m, |a: f64| m.convert::<_, f32>(a), a as f32),
        VCvtF64F32 => float!(m, |a: f32| m.convert::<_, f64>(a), a.widen()),
        VCvtF16F32 => float!(m, |a: f32| m.convert::<_, Half>(a), Half::from_f32(a)),
        VCvtF32F16 => float!(m, |a: Half| m.convert::<_, f32>(a), a.to_f32()),
        VCvtF32Bf16 => simd!(|a: u16| u32::from(a) << 16),
        VCvtNormI16F16 => per_lane!(m, |a: Half| signed_norm(m, a)),
        VCvtNormU16F16 => per_lane!(m, |a: Half| unsigned_norm(m, a)),
        _ => return None,
    })
}

/// Unlike the conversions that truncate, these send a NaN to the end of the range that its sign points at.
fn floor_to_i32(source: f32, value: f64) -> i32 {
    match (source.is_nan(), source.is_sign_negative()) {
        (false, _) => value.floor() as i32,
        (true, false) => i32::MAX,
        (true, true) => i32::MIN,
    }
}

fn signed_norm<F: Float>(mode: Mode, value: F) -> i16 {
    (mode.input(value).widen().clamp(-1.0, 1.0) * f64::from(i16::MAX)).round_ties_even() as i16
}

fn unsigned_norm<F: Float>(mode: Mode, value: F) -> u16 {
    (mode.input(value).widen() * f64::from(u16::MAX)).round_ties_even() as u16
}

fn with_byte(mode: Mode, word: u32, place: u32, value: f32) -> u32 {
    let mut bytes = word.to_le_bytes();
    bytes[place as usize % 4] = mode.round_to_integer(value) as u8;
    u32::from_le_bytes(bytes)
}

fn packing(op: Op) -> Option<Meaning> {
    Some(match op {
        VCvtPkU8F32 | VCvtPkaccumU8F32 => per_lane!(m, |a: f32, b: u32, c: u32| with_byte(m, c, b, a)),
        VCvtPknormI16F32 => per_lane!(m, |a: f32, b: f32| [signed_norm(m, a), signed_norm(m, b)]),
        VCvtPknormU16F32 => per_lane!(m, |a: f32, b: f32| [unsigned_norm(m, a), unsigned_norm(m, b)]),
        VCvtPknormI16F16 => per_lane!(m, |a: Half, b: Half| [signed_norm(m, a), signed_norm(m, b)]),
        VCvtPknormU16F16 => per_lane!(m, |a: Half, b: Half| [unsigned_norm(m, a), unsigned_norm(m, b)]),
        VCvtPkrtzF16F32 => per_lane!(m, |a: f32, b: f32| [a, b].map(|value| m.toward_zero().convert::<_, Half>(value))),
        VCvtPkF16F32 => float!(
            m,
            |a: f32, b: f32| [a, b].map(|value| m.to_nearest().convert::<_, Half>(value)),
            [Half::from_f32(a), Half::from_f32(b)]
        ),
        VCvtPkBf16F32 => simd!(|a: f32, b: f32| [to_bfloat(a), to_bfloat(b)]),
        VAshrPkI8I32 => per_lane!(|a: i32, b: i32, c: u32| {
            u16::from_le_bytes([a, b].map(|value| saturated!(i8, value.wrapping_shr(c)) as u8))
        }),
        VAshrPkU8I32 => per_lane!(|a: i32, b: i32, c: u32| {
            u16::from_le_bytes([a, b].map(|value| saturated!(u8, value.wrapping_shr(c))))
        }),
        VCvtPkU16U32 => per_lane!(|a: u32, b: u32| [saturated!(u16, a), saturated!(u16, b)]),
        VCvtPkI16I32 => per_lane!(|a: i32, b: i32| [saturated!(i16, a), saturated!(i16, b)]),
        VPackB32F16 => float!(m, |a: Half, b: Half| [m.output(m.input(a)), m.output(m.input(b))], [a, b]),
        VSatPkU8I16 => per_lane!(|a: [i16; 2]| u16::from_le_bytes(a.map(|half| saturated!(u8, half)))),
        _ => return None,
    })
}
