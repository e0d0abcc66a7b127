//! The division helpers, in the sequences that compilers emit, give the correctly rounded quotient.

use gcnsim_isa::Processor;
use gcnsim_sim::{Lanes, SimdLevel, Workgroup};

use crate::harness::{self, mix};

/// `v[0:1]` over `v[2:3]`, or their low registers, into the first.
const SINGLE: &str = "v_div_scale_f32 v4, s[4:5], v2, v2, v0; v_div_scale_f32 v5, vcc, v0, v2, v0; v_rcp_f32 v6, v4; \
    v_fma_f32 v7, -v4, v6, 1.0; v_fma_f32 v6, v7, v6, v6; v_mul_f32 v7, v5, v6; v_fma_f32 v8, -v4, v7, v5; \
    v_fma_f32 v7, v8, v6, v7; v_fma_f32 v4, -v4, v7, v5; v_div_fmas_f32 v4, v4, v6, v7; v_div_fixup_f32 v0, v4, v2, v0";
const DOUBLE: &str = "v_div_scale_f64 v[4:5], s[4:5], v[2:3], v[2:3], v[0:1]; v_rcp_f64 v[6:7], v[4:5]; \
    v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0; v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]; \
    v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0; v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]; \
    v_div_scale_f64 v[8:9], vcc, v[0:1], v[2:3], v[0:1]; v_mul_f64 v[10:11], v[8:9], v[6:7]; \
    v_fma_f64 v[4:5], -v[4:5], v[10:11], v[8:9]; v_div_fmas_f64 v[4:5], v[4:5], v[6:7], v[10:11]; \
    v_div_fixup_f64 v[0:1], v[4:5], v[2:3], v[0:1]";

/// Each lane's numerator, denominator and quotient. Half of the operands lie near an end of the range.
fn quotients(sequence: &str) -> Vec<[u64; 3]> {
    let device = harness::device(Processor::GFX900, SimdLevel::best(), &harness::parse(Processor::GFX900, sequence));
    let word = |seed, index| match mix(seed, index) {
        random if random % 4 == 0 => random & 0x803f_ffff,
        random if random % 4 == 1 => random | 0x7e00_0000,
        random => random,
    };
    let pair = |rows: &[Lanes], lane: usize| u64::from(rows[1][lane]) << 32 | u64::from(rows[0][lane]);
    let round = |seed: u64| {
        let operands = [0, 1, 2, 3].map(|row| Lanes::from_fn(|lane| word(seed << 8, 64 * row + lane)));
        let prepare = |group: &mut Workgroup| group.waves[0].vgprs_mut()[..4].copy_from_slice(&operands);
        let wave = harness::run(&device, prepare, None).group.waves.remove(0);
        (0..64).map(move |lane| [&operands[..2], &operands[2..], wave.vgprs()].map(|rows| pair(rows, lane)))
    };
    (0..150).flat_map(round).collect()
}

#[test]
fn single_precision_is_exact() {
    for [a, b, quotient] in quotients(SINGLE).into_iter().map(|case| case.map(|bits| f32::from_bits(bits as u32))) {
        assert!(quotient.to_bits() == (a / b).to_bits() || quotient.is_nan() && (a / b).is_nan(), "{a:e} / {b:e}");
    }
}

#[test]
fn double_precision_is_exact() {
    for [a, b, quotient] in quotients(DOUBLE).into_iter().map(|case| case.map(f64::from_bits)) {
        assert!(quotient.to_bits() == (a / b).to_bits() || quotient.is_nan() && (a / b).is_nan(), "{a:e} / {b:e}");
    }
}
