//! Float arithmetic. [`Mode`]'s methods are the meanings, and [`host`] has the fast paths.

use gcnsim_isa::{Op, Op::*};

use super::Meaning;
use crate::host::lanes::Lane;
use crate::semantics::float::approximate::{cosine, reciprocal, reciprocal_root, sine, two_over_pi_segment};
use crate::semantics::float::{Float, Half, Mode, host};

pub(super) fn meaning(op: Op) -> Option<Meaning> {
    [single, double, half, rounding, approximations, legacy, cube].into_iter().find_map(|group| group(op))
}

fn single(op: Op) -> Option<Meaning> {
    Some(match op {
        VAddF32 | VPkAddF32 => float!(m, |a: f32, b: f32| m.add(a, b), a + b),
        VSubF32 => float!(m, |a: f32, b: f32| m.sub(a, b), a - b),
        VMulF32 | VPkMulF32 => float!(m, |a: f32, b: f32| m.mul(a, b), a * b),
        VFmaF32 | VFmacF32 | VFmamkF32 | VFmaakF32 | VPkFmaF32 | VFmaMixF32 | VFmaMixloF16 | VFmaMixhiF16 => {
            float!(m, |a: f32, b: f32, c: f32| m.fma(a, b, c), a.mul_add(b, c))
        }
        VMadF32 | VMacF32 | VMadmkF32 | VMadakF32 | VMadMixF32 | VMadMixloF16 | VMadMixhiF16 => {
            float!(m under flushing, |a: f32, b: f32, c: f32| m.mad(a, b, c), (a * b).flushed() + c)
        }
        VMinF32 => float!(m, |a: f32, b: f32| m.min(a, b), host::min(a, b)),
        VMaxF32 => float!(m, |a: f32, b: f32| m.max(a, b), host::max(a, b)),
        VMin3F32 => float!(m, |a: f32, b: f32, c: f32| m.min3(a, b, c), host::min(host::min(a, b), c)),
        VMax3F32 => float!(m, |a: f32, b: f32, c: f32| m.max3(a, b, c), host::max(host::max(a, b), c)),
        VMinimum3F32 => per_lane!(m, |a: f32, b: f32, c: f32| m.unless_nan([a, b, c], Mode::min3)),
        VMaximum3F32 => per_lane!(m, |a: f32, b: f32, c: f32| m.unless_nan([a, b, c], Mode::max3)),
        VMed3F32 => float!(m, |a: f32, b: f32, c: f32| m.med3(a, b, c), host::med3(a, b, c)),
        VLdexpF32 => float!(m, |a: f32, b: i32| m.ldexp(a, b), host::ldexp(a, b)),
        VFrexpMantF32 => float!(m, |a: f32| m.frexp(a).0, host::significand(a)),
        VFrexpExpI32F32 => float!(m, |a: f32| m.frexp(a).1, host::exponent(a)),
        VDivScaleF32 => float!(m, |a: f32, b: f32, c: f32| m.div_scale(a, b, c), host::div_scale(a, b, c)),
        VDivFmasF32 => float!(
            m under keeping_input_denormals,
            |a: f32, b: f32, c: f32, scaled: bool| m.div_fmas(a, b, c, scaled),
            host::nan_if(scaled, a.mul_add(b, c))
        ),
        VDivFixupF32 => float!(m, |a: f32, b: f32, c: f32| m.div_fixup(a, b, c), host::div_fixup(a, b, c)),
        _ => return None,
    })
}

fn double(op: Op) -> Option<Meaning> {
    Some(match op {
        VAddF64 => float!(m, |a: f64, b: f64| m.add(a, b), a + b),
        VMulF64 => float!(m, |a: f64, b: f64| m.mul(a, b), a * b),
        VFmaF64 | VFmacF64 => float!(m, |a: f64, b: f64, c: f64| m.fma(a, b, c), a.mul_add(b, c)),
        VMinF64 => float!(m, |a: f64, b: f64| m.min(a, b), host::min(a, b)),
        VMaxF64 => float!(m, |a: f64, b: f64| m.max(a, b), host::max(a, b)),
        VLdexpF64 => float!(m, |a: f64, b: i32| m.ldexp(a, b), host::ldexp(a, b)),
        VFrexpMantF64 => per_lane!(m, |a: f64| m.frexp(a).0),
        VFrexpExpI32F64 => per_lane!(m, |a: f64| m.frexp(a).1),
        VTrigPreopF64 => per_lane!(|a: f64, b: u32| two_over_pi_segment(a, b)),
        VDivScaleF64 => float!(m, |a: f64, b: f64, c: f64| m.div_scale(a, b, c), host::div_scale(a, b, c)),
        VDivFmasF64 => float!(
            m,
            |a: f64, b: f64, c: f64, scaled: bool| m.div_fmas(a, b, c, scaled),
            host::nan_if(scaled, a.mul_add(b, c))
        ),
        VDivFixupF64 => float!(m, |a: f64, b: f64, c: f64| m.div_fixup(a, b, c), host::div_fixup(a, b, c)),
        _ => return None,
    })
}

fn half(op: Op) -> Option<Meaning> {
    Some(match op {
        VAddF16 => float!(m, |a: Half, b: Half| m.add(a, b), a + b),
        VSubF16 => float!(m, |a: Half, b: Half| m.sub(a, b), a - b),
        VMulF16 => float!(m, |a: Half, b: Half| m.mul(a, b), a * b),
        VFmaF16 | VFmaLegacyF16 => float!(m, |a: Half, b: Half, c: Half| m.fma(a, b, c), a.fused(b, c)),
        VMadF16 | VMadLegacyF16 | VMacF16 | VMadmkF16 | VMadakF16 => {
            per_lane!(m, |a: Half, b: Half, c: Half| m.flushing().mad(a, b, c))
        }
        VMinF16 => per_lane!(m, |a: Half, b: Half| m.min(a, b)),
        VMaxF16 => per_lane!(m, |a: Half, b: Half| m.max(a, b)),
        VMin3F16 => per_lane!(m, |a: Half, b: Half, c: Half| m.min3(a, b, c)),
        VMax3F16 => per_lane!(m, |a: Half, b: Half, c: Half| m.max3(a, b, c)),
        VMed3F16 => per_lane!(m, |a: Half, b: Half, c: Half| m.med3(a, b, c)),
        VLdexpF16 => per_lane!(m, |a: Half, b: i16| m.ldexp(a, b.into())),
        VFrexpMantF16 => per_lane!(m, |a: Half| m.frexp(a).0),
        VFrexpExpI16F16 => per_lane!(m, |a: Half| m.frexp(a).1 as i16),
        VDivFixupF16 | VDivFixupLegacyF16 => per_lane!(m, |a: Half, b: Half, c: Half| m.div_fixup(a, b, c)),
        _ => return None,
    })
}

fn rounding(op: Op) -> Option<Meaning> {
    Some(match op {
        VTruncF32 => float!(m, |a: f32| m.through_f64(a, f64::trunc), a.trunc()),
        VCeilF32 => float!(m, |a: f32| m.through_f64(a, f64::ceil), a.ceil()),
        VFloorF32 => float!(m, |a: f32| m.through_f64(a, f64::floor), a.floor()),
        VRndneF32 => float!(m, |a: f32| m.through_f64(a, f64::round_ties_even), a.round_ties_even()),
        VFractF32 => float!(m, |a: f32| m.fract(a), host::nan_if(a - a.floor() == 1.0, a - a.floor())),
        VTruncF64 => float!(m, |a: f64| m.through_f64(a, f64::trunc), a.trunc()),
        VCeilF64 => per_lane!(m, |a: f64| m.through_f64(a, f64::ceil)),
        VFloorF64 => float!(m, |a: f64| m.through_f64(a, f64::floor), a.floor()),
        VRndneF64 => float!(m, |a: f64| m.through_f64(a, f64::round_ties_even), a.round_ties_even()),
        VFractF64 => per_lane!(m, |a: f64| m.fract(a)),
        VTruncF16 => per_lane!(m, |a: Half| m.through_f64(a, f64::trunc)),
        VCeilF16 => per_lane!(m, |a: Half| m.through_f64(a, f64::ceil)),
        VFloorF16 => per_lane!(m, |a: Half| m.through_f64(a, f64::floor)),
        VRndneF16 => per_lane!(m, |a: Half| m.through_f64(a, f64::round_ties_even)),
        VFractF16 => per_lane!(m, |a: Half| m.fract(a)),
        _ => return None,
    })
}

/// Rounding a quotient or a root to `f64` first does not change its nearest `f32`, so those two need no `f64`.
fn approximations(op: Op) -> Option<Meaning> {
    Some(match op {
        VRcpF32 | VRcpIflagF32 => float!(m under flushing, |a: f32| m.through_f64(a, reciprocal), 1.0 / a),
        VSqrtF32 => float!(m under flushing, |a: f32| m.through_f64(a, f64::sqrt), a.sqrt()),
        VRsqF32 => float!(m under flushing, |a: f32| m.through_f64(a, reciprocal_root), host::reciprocal_root(a)),
        VExpF32 | VExpLegacyF32 => float!(m under flushing, |a: f32| m.through_f64(a, libm::exp2), host::exp2(a)),
        VLogF32 | VLogLegacyF32 => float!(m under flushing, |a: f32| m.through_f64(a, libm::log2), host::log2(a)),
        VSinF32 => float!(m, |a: f32| m.through_f64(a, sine), host::sine(a)),
        VCosF32 => float!(m, |a: f32| m.through_f64(a, cosine), host::cosine(a)),
        VRcpF64 => float!(m, |a: f64| m.through_f64(a, reciprocal), reciprocal(a)),
        VSqrtF64 => per_lane!(m, |a: f64| m.through_f64(a, f64::sqrt)),
        VRsqF64 => float!(m, |a: f64| m.through_f64(a, reciprocal_root), reciprocal_root(a)),
        VRcpF16 => per_lane!(m, |a: Half| m.through_f64(a, reciprocal)),
        VSqrtF16 => per_lane!(m, |a: Half| m.through_f64(a, f64::sqrt)),
        VRsqF16 => per_lane!(m, |a: Half| m.through_f64(a, reciprocal_root)),
        VExpF16 => per_lane!(m, |a: Half| m.through_f64(a, libm::exp2)),
        VLogF16 => per_lane!(m, |a: Half| m.through_f64(a, libm::log2)),
        VSinF16 => per_lane!(m, |a: Half| m.through_f64(a, sine)),
        VCosF16 => per_lane!(m, |a: Half| m.through_f64(a, cosine)),
        _ => return None,
    })
}

/// The largest finite number in place of an infinity.
fn finite<F: Float>(value: F) -> F {
    F::from_raw(value.raw() - u64::from(value.is_infinite()))
}

/// A zero in place of an infinity.
fn vanishing(value: f32) -> f32 {
    if value.is_infinite() { 0f32.copysign(value) } else { value }
}

/// Direct3D 9's rules.
fn legacy(op: Op) -> Option<Meaning> {
    Some(match op {
        VMulLegacyF32 => per_lane!(m, |a: f32, b: f32| m.mul_legacy(a, b)),
        VMadLegacyF32 | VMacLegacyF32 => {
            per_lane!(m, |a: f32, b: f32, c: f32| m.flushing().add(m.flushing().mul_legacy(a, b), c))
        }
        VMullitF32 => {
            per_lane!(m, |a: f32, b: f32, c: f32| if m.input(c) > 0.0 { m.mul_legacy(a, b) } else { f32::MIN })
        }
        VMinLegacyF32 => per_lane!(m, |a: f32, b: f32| if m.input(a) < m.input(b) { a } else { b }),
        VMaxLegacyF32 => per_lane!(m, |a: f32, b: f32| if m.input(a) >= m.input(b) { a } else { b }),
        VRcpLegacyF32 => per_lane!(m, |a: f32| vanishing(m.flushing().through_f64(a, reciprocal))),
        VRsqLegacyF32 => per_lane!(m, |a: f32| vanishing(m.flushing().through_f64(a, reciprocal_root))),
        VRcpClampF32 => per_lane!(m, |a: f32| finite(m.flushing().through_f64(a, reciprocal))),
        VRsqClampF32 => per_lane!(m, |a: f32| finite(m.flushing().through_f64(a, reciprocal_root))),
        VLogClampF32 => per_lane!(m, |a: f32| finite(m.flushing().through_f64(a, libm::log2))),
        VRcpClampF64 => per_lane!(m, |a: f64| finite(m.through_f64(a, reciprocal))),
        VRsqClampF64 => per_lane!(m, |a: f64| finite(m.through_f64(a, reciprocal_root))),
        _ => return None,
    })
}

/// Where a direction meets a cube map: the face's number, the two coordinates on it, and the major axis.
fn cube_face(mode: Mode, direction: [f32; 3]) -> [f32; 4] {
    let [x, y, z] = direction.map(|value| mode.input(value));
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, z] } else { [4.0, x, -y, z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, y] } else { [2.0, x, z, y] }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}

fn cube(op: Op) -> Option<Meaning> {
    Some(match op {
        VCubeidF32 => per_lane!(m, |x: f32, y: f32, z: f32| cube_face(m, [x, y, z])[0]),
        VCubescF32 => per_lane!(m, |x: f32, y: f32, z: f32| cube_face(m, [x, y, z])[1]),
        VCubetcF32 => per_lane!(m, |x: f32, y: f32, z: f32| cube_face(m, [x, y, z])[2]),
        VCubemaF32 => per_lane!(m, |x: f32, y: f32, z: f32| m.mul(2.0, cube_face(m, [x, y, z])[3])),
        _ => return None,
    })
}
