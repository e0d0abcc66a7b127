use gcnsim_isa::{self as isa, Minifloat, Rounding, power_of_two};
use proptest::prelude::*;
use proptest::test_runner::TestRng;

use super::*;

/// Numbers whose exponents are within `spread` of `centre`, as far as the format reaches, and some zeros.
fn numbers(rng: &mut TestRng, count: usize, format: Minifloat, (centre, spread): (i32, i32)) -> Codes {
    let zeros = [0.0, 0.2, 0.9][rng.random_range(0..3)];
    let mut number = |_| {
        let size = power_of_two((centre + rng.random_range(-spread..=spread)).clamp(-46, 45));
        let value = if rng.random_bool(zeros) { 0.0 } else { rng.random_range(1.0..2.0) * size };
        let code = format.encode(if rng.random() { value } else { -value }, Rounding::NearestEven, true);
        if code > 0xffff { code & !0x1fff } else { code }
    };
    (0..count).map(|_| Lanes::from_fn(&mut number)).collect()
}

fn agree<const N: usize>(rng: &mut TestRng, line: &str) {
    let cpu: Processor = "gfx942".parse().unwrap();
    let product = isa::parse(cpu, line).unwrap().product(cpu).unwrap();
    let matrix = product.matrix;
    let rule = rule(matrix, cpu, Mode(0));
    let centre = rng.random_range(-46..=46) / [1, 4][rng.random_range(0..2)];
    let spread = [0, 2, 8, 40][rng.random_range(0..4)];
    let codes =
        [0, 1].map(|operand| numbers(rng, matrix.per_lane()[operand], matrix.a.format(cpu).unwrap(), (centre, spread)));
    let mut both = [Elements::new(), Elements::new()];
    (0..2).for_each(|operand| elements::unpack(&codes[operand], (product, operand), (cpu, rule), &mut both[operand]));
    let mut c = |_| match rng.random_range(0..8) {
        0 => {
            [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, -f32::NAN, f32::MAX, -1e-44][rng.random_range(0..7)].to_bits()
        }
        1 => rng.random(),
        _ => rng.random::<u32>() & 0x807f_ffff | (((2 * centre + 127 + rng.random_range(-30..30)) as u32) << 23),
    };
    let mut wide: Vec<_> = (0..matrix.dwords()[2]).map(|_| Lanes::from_fn(&mut c)).collect();
    let mut narrow = wide.clone();
    assert!(singles::multiply::<N>(product, (cpu, rule), &codes, &mut narrow));
    (0..matrix.blocks).for_each(|block| multiply_block::<N>(product, block, rule, &both, None, &mut wide));
    for (narrow, wide) in narrow.iter().zip(&wide) {
        assert_eq!(narrow.0, wide.0, "{line}");
    }
}

proptest! {
    #[test]
    fn singles_give_the_bits_of_doubles(mut rng in Just(()).prop_perturb(|(), rng| rng)) {
        agree::<32>(&mut rng, "v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], v[0:15]");
        agree::<16>(&mut rng, "v_mfma_f32_16x16x16_bf16 v[0:3], v[16:17], v[18:19], v[0:3]");
        agree::<16>(&mut rng, "v_mfma_f32_16x16x8_xf32 v[0:3], v[16:17], v[18:19], v[0:3]");
        agree::<16>(&mut rng, "v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[16:17], v[18:19], v[0:3]");
        agree::<4>(&mut rng, "v_mfma_f32_4x4x4_16b_f16 v[0:3], v[16:17], v[18:19], v[0:3]");
    }
}
