//! Conversions to and from floats of 8, 6 and 4 bits, scaled and stochastic: all that the table has a [`Conversion`] for.

use gcnsim_isa::{Conversion, Rounding, power_of_two};

use crate::host::lanes::{join, lanes_of};
use crate::semantics::field;
use crate::semantics::float::FP16_OVERFLOW_CLAMP;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::wave::Wave;

/// `v_prng_b32`, which also gives each value of a stochastic conversion its seed.
#[inline(always)]
pub(super) fn next_random(seed: u32) -> u32 {
    (seed << 1) ^ ((seed >> 31) * 197)
}

/// The bits of `op_sel` that mean something: the part of the source from bit 0, and that of the result up to bit 3.
pub(in crate::semantics) fn selectors(conversion: Conversion) -> [u8; 2] {
    let parts = |bits: usize| (32 / bits).max(1) as u8;
    [parts(conversion.input_bits()) - 1, 16 - 16 / parts(conversion.result_bits())]
}

pub(super) fn convert(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let cpu = context.environment.processor;
    let instruction = op.instruction();
    let Some(conversion) = instruction.info().conversion else { return Flow::Next };
    let (Some(from), Some(to)) = (conversion.from.format(cpu), conversion.to.format(cpu)) else { return Flow::Next };
    let Conversion { count, inputs, is_stochastic, is_scaled, .. } = conversion;
    let [from_bits, to_bits] = [conversion.from.bits(), conversion.to.bits()];
    let [source_part, result_part] = selectors(conversion).map(|mask| usize::from(instruction.modifiers.op_sel & mask));
    let first_read = source_part * conversion.input_bits();
    let first_written = result_part / 4 * 8;
    let clamps = wave.mode & FP16_OVERFLOW_CLAMP != 0;
    for lane in lanes_of(wave.exec()) {
        let mut seed = op.src[inputs].lane(wave, 0, lane);
        let scale = match field(op.src[inputs + usize::from(is_stochastic)].lane(wave, 0, lane), 23, 8) as i32 {
            _ if !is_scaled => 1.0,
            255 => f64::NAN,
            biased => power_of_two(if to_bits > from_bits { biased - 127 } else { 127 - biased }),
        };
        let mut result = [0; 33];
        for index in 0..count {
            let at = first_read + index / inputs * from_bits;
            let [low, high] = [0, 1].map(|next| op.src[index % inputs].lane(wave, (at / 32 + next) as u8, lane));
            let value = from.decode((join(low, high) >> (at % 32)) as u32);
            let value = if scale.is_nan() || value.is_nan() { f64::NAN.copysign(value) } else { value * scale };
            let rounding = if is_stochastic { Rounding::Stochastic(seed) } else { Rounding::NearestEven };
            // As in its own arithmetic, a half keeps a true infinity.
            let saturates = clamps && (to_bits == 8 || conversion.to == gcnsim_isa::Element::F16 && value.is_finite());
            let at = first_written + index * to_bits;
            let code = u64::from(to.encode(value, rounding, saturates)) << (at % 32);
            result[at / 32] |= code as u32;
            result[at / 32 + 1] |= (code >> 32) as u32;
            seed = next_random(seed);
        }
        let written = field(u32::MAX, 0, conversion.result_bits() as u32) << first_written;
        let rows = wave.rows.iter_mut().skip(op.dst.into()).take(conversion.result_bits().div_ceil(32));
        rows.zip(result).for_each(|(row, dword)| row[lane] = row[lane] & !written | dword);
    }
    Flow::Next
}
