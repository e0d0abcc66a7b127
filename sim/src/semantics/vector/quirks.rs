//! The opcodes that some processors compute in a way of their own.

use gcnsim_isa::{Features, Op, Op::*, Processor};

use super::Meaning;
use crate::semantics::float::approximate::{cosine, limited_angle, sine};
use crate::semantics::float::{Float, Half, Mode, host};

pub(super) fn meaning(op: Op, processor: Processor) -> Option<Meaning> {
    let has_reduced_range = processor.has(Features::TRIG_REDUCED_RANGE);
    let has_fract_bug = processor.has(Features::FRACT_BUG);
    let truncates_fract = processor.has(Features::FRACT_ROUNDS_TOWARD_ZERO);
    Some(match op {
        VSinF32 if has_reduced_range => float!(m, |a: f32| m.through_f64(a, limited_sine), host::sine(a)),
        VCosF32 if has_reduced_range => float!(m, |a: f32| m.through_f64(a, limited_cosine), host::cosine(a)),
        VSinF16 if has_reduced_range => per_lane!(m, |a: Half| m.through_f64(a, limited_sine)),
        VCosF16 if has_reduced_range => per_lane!(m, |a: Half| m.through_f64(a, limited_cosine)),
        VFrexpMantF32 if has_fract_bug => per_lane!(m, |a: f32| finite_significand(m, a)),
        VFrexpMantF64 if has_fract_bug => per_lane!(m, |a: f64| finite_significand(m, a)),
        VFrexpExpI32F32 if has_fract_bug => per_lane!(m, |a: f32| finite_exponent(m, a)),
        VFrexpExpI32F64 if has_fract_bug => per_lane!(m, |a: f64| finite_exponent(m, a)),
        VFractF32 if has_fract_bug => float!(m, |a: f32| fract_up_to_one(m, a), host::truncated_fract(a)),
        VFractF64 if has_fract_bug => per_lane!(m, |a: f64| fract_up_to_one(m, a)),
        VFractF32 if truncates_fract => float!(m, |a: f32| m.toward_zero().fract(a), host::truncated_fract(a)),
        VFractF64 if truncates_fract => per_lane!(m, |a: f64| m.toward_zero().fract(a)),
        VCvtF16F32 if !processor.has(Features::INSTS_16_BIT) => {
            float!(m, |a: f32| m.rounding_all_as_f32().convert::<_, Half>(a), Half::from_f32(a))
        }
        _ => return None,
    })
}

fn limited_sine(turns: f64) -> f64 {
    sine(limited_angle(turns))
}

fn limited_cosine(turns: f64) -> f64 {
    cosine(limited_angle(turns))
}

fn finite_significand<F: Float>(mode: Mode, value: F) -> F {
    if value.is_infinite() { F::invalid() } else { mode.frexp(value).0 }
}

fn finite_exponent<F: Float>(mode: Mode, value: F) -> i32 {
    if value.is_finite() { mode.frexp(value).1 } else { -1 }
}

/// Rounded toward zero, but 1.0 for a negative number so small that the nearest result is that.
fn fract_up_to_one<F: Float>(mode: Mode, value: F) -> F {
    let nearest = mode.to_nearest().sub(value, mode.through_f64(value, f64::floor));
    if nearest == F::power_of_two(0) { nearest } else { mode.toward_zero().fract(value) }
}
