//! The `amdgcn` intrinsics that each stand for one machine instruction, as the ISA manuals describe them.

use std::f64::consts::TAU;

use gcnsim_ir::{BinOp, Flags, Intrinsic, Intrinsic::*};
use gcnsim_isa::Features;
use gcnsim_object::address_map::{PRIVATE_APERTURE, SHARED_APERTURE};

use super::float::{Format, round_to_half};
use super::{Answer, Compute, Flaw, division};
use crate::value::{ones, signed};

pub(super) fn intrinsic(intrinsic: Intrinsic, compute: &Compute, operands: [u128; 3]) -> Answer {
    let bits = on_floats(intrinsic, compute, operands).or_else(|| packing(intrinsic, compute, operands));
    let bits = bits.or_else(|| on_integers(intrinsic, compute, operands));
    Answer::from(bits.unwrap_or(0) & ones(compute.width)).with(Flaw::Unspecified, bits.is_none())
}

/// The angle is in turns. Where the range is reduced, one beyond 256 counts as none.
fn sine_or_cosine(is_sine: bool, turns: f64, features: Features) -> f64 {
    let turns = if features.contains(Features::TRIG_REDUCED_RANGE) && turns.is_finite() && turns.abs() > 256.0 {
        0.0
    } else {
        turns
    };
    let near = if turns == 0.0 { turns } else { turns - turns.round_ties_even() };
    let folded = match near.abs() {
        size if !is_sine => 0.25 - size,
        size if size > 0.25 => (0.5 - size).copysign(near),
        _ => near,
    };
    libm::sin(folded * TAU)
}

fn on_floats(intrinsic: Intrinsic, compute: &Compute, [a, b, c]: [u128; 3]) -> Option<u128> {
    let format = compute.mode.format(compute.from);
    let mode = compute.mode;
    // On floats these take no denormals, whatever the mode.
    let approximate =
        |f: fn(f64) -> f64| if format.width == 32 { format.flushing(true) } else { format }.operate([a], |[x]| f(x));
    let extreme = |is_max, a, b| format.extreme(is_max, mode.ieee, a, b);
    Some(match intrinsic {
        Rcp => approximate(f64::recip),
        Rsq => approximate(|x| x.sqrt().recip()),
        RsqClamp => {
            let root = approximate(|x| x.sqrt().recip());
            root - u128::from(root & !format.sign() == format.infinity())
        }
        AmdSqrt => approximate(f64::sqrt),
        AmdExp2 => approximate(libm::exp2),
        AmdLog => approximate(libm::log2),
        AmdSin | AmdCos => format.operate([a], |[x]| sine_or_cosine(intrinsic == AmdSin, x, mode.features)),
        Fract => format.operate([a], |[x]| {
            let below_one = format.value(format.round(1.0) - 1);
            if x - x.floor() > below_one { below_one } else { x - x.floor() }
        }),
        FrexpExp if mode.features.contains(Features::FRACT_BUG) && !format.value(a).is_finite() => u128::MAX,
        FrexpExp => format.frexp(a).1 as u128,
        FMed3 if [a, b, c].into_iter().any(|bits| format.is_nan(bits)) => extreme(false, extreme(false, a, b), c),
        FMed3 => extreme(true, extreme(false, a, b), extreme(false, extreme(true, a, b), c)),
        FMulLegacy if format.value(a) == 0.0 || format.value(b) == 0.0 => 0,
        FMulLegacy => format.binary(BinOp::FMul, a, b),
        FMadFtz if [a, b, c].into_iter().any(|bits| format.is_nan(bits)) => format.nan(&[a, b, c]),
        FMadFtz => format.flushing(true).binary(BinOp::FAdd, format.flushing(true).binary(BinOp::FMul, a, b), c),
        DivScale => division::scale(format, a, b, c != 0).0,
        DivFmas => format.operate([format.flushing(false).fma(a, b, c)], |[x]| x),
        DivFixup => division::fix_up(format, a, b, c),
        TrigPreop => division::two_over_pi(format, a, b as u32),
        CubeId | CubeMa | CubeSc | CubeTc => cube(intrinsic, format, [a, b, c].map(|bits| format.input(bits))),
        _ => return None,
    })
}

/// Where a direction meets a cube map. Of axes that tie, the last is the major one.
fn cube(intrinsic: Intrinsic, format: Format, direction @ [x, y, z]: [u128; 3]) -> u128 {
    let size = |bits| format.value(bits).abs();
    let axis = if size(z) >= size(x) && size(z) >= size(y) { 2 } else { usize::from(size(y) >= size(x)) };
    let is_negative = format.value(direction[axis]) < 0.0;
    let flipped = |bits: u128, flips: bool| if flips { bits ^ format.sign() } else { bits };
    match (intrinsic, axis) {
        (CubeId, _) => format.round((2 * axis + usize::from(is_negative)) as f64),
        (CubeMa, _) => format.operate([direction[axis]], |[major]| 2.0 * major),
        (CubeSc, 0) => flipped(z, !is_negative),
        (CubeSc, _) => flipped(x, axis == 2 && is_negative),
        (_, 1) => flipped(z, is_negative),
        _ => flipped(y, true),
    }
}

/// Those with two results give one at a time.
fn packing(intrinsic: Intrinsic, compute: &Compute, [a, b, c]: [u128; 3]) -> Option<u128> {
    let single = compute.mode.format(32);
    let half = compute.mode.format(16);
    let value = single.value(a);
    Some(match intrinsic {
        CvtPkRtz if !value.is_finite() => single.convert(half, a),
        CvtPkRtz => half.round(round_to_half(value, f64::trunc).clamp(-65504.0, 65504.0)),
        CvtPkNormI16 => (value.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i128 as u128,
        CvtPkNormU16 => (value.clamp(0.0, 1.0) * 65535.0).round_ties_even() as u128,
        CvtPkI16 => signed(a, 32).clamp(i16::MIN.into(), i16::MAX.into()) as u128,
        CvtPkU16 => a.min(u16::MAX.into()),
        CvtPkU8F32 => c & !(0xff << (b % 4 * 8)) | u128::from(value.round_ties_even() as u8) << (b % 4 * 8),
        _ => return None,
    })
}

/// The pairs of fields of two dwords, from the lowest.
fn fields(a: u128, b: u128, width: u32) -> impl Iterator<Item = (u128, u128)> {
    (0..32).step_by(width as usize).map(move |shift| (a >> shift & ones(width), b >> shift & ones(width)))
}

fn on_integers(intrinsic: Intrinsic, compute: &Compute, [a, b, c]: [u128; 3]) -> Option<u128> {
    let width = compute.from;
    let distance = |width| fields(a, b, width).map(|(x, y)| x.abs_diff(y)).sum::<u128>();
    let signed_product = signed(a & ones(24), 24) * signed(b & ones(24), 24);
    let product = (a & ones(24)) * (b & ones(24));
    // The clamp operand arrives as a flag.
    let dot = |width, is_signed| {
        let number = |bits, width| if is_signed { signed(bits, width) } else { bits as i128 };
        let sum = number(c, 32) + fields(a, b, width).map(|(x, y)| number(x, width) * number(y, width)).sum::<i128>();
        let (least, most) = if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
        (if compute.flags.has(Flags::NSW) { sum.clamp(least, most) } else { sum }) as u128
    };
    Some(match intrinsic {
        IsShared => (a as u64 >> 32 == SHARED_APERTURE >> 32).into(),
        IsPrivate => (a as u64 >> 32 == PRIVATE_APERTURE >> 32).into(),
        MbcntLo => b + u128::from((a & ones(c as u32)).count_ones()),
        MbcntHi => b + u128::from((a << 32 & ones(c as u32)).count_ones()),
        MulI24 => signed_product as u128,
        MulU24 => product,
        MulHiI24 => (signed_product >> 32) as u128,
        MulHiU24 => product >> 32,
        Ubfe => a >> (b as u32 % width) & ones(c as u32 % width),
        Sbfe if (c as u32).is_multiple_of(width) => 0,
        Sbfe => signed((signed(a, width) >> (b as u32 % width)) as u128, c as u32 % width) as u128,
        Sffbh => match if signed(a, width) < 0 { !a & ones(width) } else { a } {
            0 => u128::MAX,
            magnitude => (magnitude.leading_zeros() - (128 - width)).into(),
        },
        Perm => (0..4).map(|index| permuted_byte(a << 32 | b, c >> (8 * index) & 0xff) << (8 * index)).sum(),
        AlignByte => (a << 32 | b) >> (c % 4 * 8),
        Lerp => {
            fields(a, b, 8).zip(0..).map(|((x, y), index)| (x + y + (c >> (8 * index) & 1)) >> 1 << (8 * index)).sum()
        }
        SadU8 => c + distance(8),
        SadHiU8 => c + (distance(8) << 16),
        SadU16 => c + distance(16),
        MsadU8 => c + fields(a, b, 8).filter(|&(_, y)| y != 0).map(|(x, y)| x.abs_diff(y)).sum::<u128>(),
        SDot2 | UDot2 => dot(16, intrinsic == SDot2),
        SDot4 | UDot4 => dot(8, intrinsic == SDot4),
        SDot8 | UDot8 => dot(4, intrinsic == SDot8),
        _ => return None,
    })
}

fn permuted_byte(bytes: u128, selector: u128) -> u128 {
    match selector {
        0..8 => bytes >> (8 * selector) & 0xff,
        8..12 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}
