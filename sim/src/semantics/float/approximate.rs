//! The functions whose exact bits on hardware are unpublished. Each is computed in `f64` with operations that every
//! host does alike, then rounded once, which keeps it inside the hardware's error bound.

use std::f64::consts::TAU;

#[inline(always)]
pub(crate) fn reciprocal(x: f64) -> f64 {
    1.0 / x
}

#[inline(always)]
pub(crate) fn reciprocal_root(x: f64) -> f64 {
    1.0 / x.sqrt()
}

/// An angle of at most a quarter turn that has the same sine. Folding makes the zeros and peaks exact.
#[inline(always)]
pub(super) fn folded_for_sine(turns: f64) -> f64 {
    let angle = if turns == 0.0 { turns } else { turns - turns.round_ties_even() };
    if angle.abs() > 0.25 { (0.5 - angle.abs()).copysign(angle) } else { angle }
}

/// An angle of at most a quarter turn whose sine is this one's cosine.
#[inline(always)]
pub(super) fn folded_for_cosine(turns: f64) -> f64 {
    0.25 - (turns - turns.round_ties_even()).abs()
}

pub(crate) fn sine(turns: f64) -> f64 {
    libm::sin(TAU * folded_for_sine(turns))
}

pub(crate) fn cosine(turns: f64) -> f64 {
    libm::sin(TAU * folded_for_cosine(turns))
}

/// Before gfx9 an angle beyond 256 turns counts as none.
pub(crate) fn limited_angle(turns: f64) -> f64 {
    if turns.is_finite() && turns.abs() > 256.0 { 0.0 } else { turns }
}

/// The fraction bits of 2/pi, highest first. The hardware holds the first 1201.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
];

/// `v_trig_preop_f64`: the `segment`th run of 53 bits of 2/pi that matters for reducing `angle`. This one is exact.
pub(crate) fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    let exponent = ((angle.to_bits() >> 52) & 0x7ff) as usize;
    let skipped = (segment % 32) as usize * 53 + exponent.saturating_sub(1077);
    let bit = |index: usize| if index < 1201 { (TWO_OVER_PI[index / 64] >> (63 - index % 64)) & 1 } else { 0 };
    let digits = (skipped..skipped + 53).fold(0, |digits, index| (digits << 1) | bit(index));
    let scale = -53 - skipped as i32 + if exponent >= 1968 { 128 } else { 0 };
    // Digits below the smallest denormal are dropped, since the result is rounded toward zero.
    let lost = (-1074 - scale).max(0);
    libm::scalbn(digits.unbounded_shr(lost as u32) as f64, scale + lost)
}
