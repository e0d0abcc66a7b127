//! What an atomic leaves in memory.

use gcnsim_isa::Atomic::{self, *};

use crate::semantics::float::{Float, Half, Mode, from_bfloat, to_bfloat};

/// Values of 4 bytes are zero-extended, and what the result has above them is to be dropped.
#[inline(always)]
pub(super) fn combine(atomic: Atomic, bytes: u32, mode: Mode, old: u64, [a, b]: [u64; 2]) -> u64 {
    let signed = |value: u64| (value << (64 - 8 * bytes)) as i64;
    let choose = |condition: bool, value: u64| if condition { value } else { old };
    match atomic {
        Swap => a,
        CompareSwap => choose(old == a, b),
        Add => old.wrapping_add(a),
        Sub => old.wrapping_sub(a),
        ReverseSub => a.wrapping_sub(old),
        SignedMin => choose(signed(a) < signed(old), a),
        SignedMax => choose(signed(a) > signed(old), a),
        UnsignedMin => old.min(a),
        UnsignedMax => old.max(a),
        And => old & a,
        Or => old | a,
        Xor => old ^ a,
        Inc if old >= a => 0,
        Inc => old + 1,
        Dec if old == 0 || old > a => a,
        Dec => old - 1,
        MaskOr => old & !a | b,
        Wrap => old.checked_sub(a).unwrap_or(old.wrapping_add(b)),
        ConditionalSwap => {
            let chosen = ((a >> 31) & 0x1_0000_0001) * 0xffff_ffff;
            old & !chosen | a & chosen & 0x7fff_ffff_7fff_ffff
        }
        HalfPairAdd | BfloatPairAdd => on_pairs(atomic, mode, old, a),
        FloatAdd if bytes == 8 => on_floats::<f64>(atomic, mode.keeping_denormals(), [old, a, b]),
        FloatCompareSwap | FloatMin | FloatMax | FloatAdd if bytes == 4 => on_floats::<f32>(atomic, mode, [old, a, b]),
        FloatCompareSwap | FloatMin | FloatMax | FloatAdd => on_floats::<f64>(atomic, mode, [old, a, b]),
    }
}

/// These keep their denormals.
fn on_pairs(atomic: Atomic, mode: Mode, old: u64, data: u64) -> u64 {
    let mode = mode.to_nearest().keeping_denormals();
    let sum = |shift: u32| {
        let [old, data] = [old, data].map(|pair| (pair >> shift) as u16);
        let sum = match atomic {
            HalfPairAdd => mode.add(Half::from_bits(old), Half::from_bits(data)).to_bits(),
            _ => to_bfloat(mode.add(from_bfloat(old), from_bfloat(data))),
        };
        u64::from(sum) << shift
    };
    sum(0) | sum(16)
}

/// Memory units always round to nearest.
fn on_floats<F: Float>(atomic: Atomic, mode: Mode, values: [u64; 3]) -> u64 {
    let [old, a, b] = values.map(F::from_raw);
    let new = match atomic {
        FloatAdd => mode.to_nearest().add(old, a),
        FloatMin => mode.min(old, a),
        FloatMax => mode.max(old, a),
        _ if mode.input(old) == mode.input(a) => b,
        _ => old,
    };
    new.raw()
}
