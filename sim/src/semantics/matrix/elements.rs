//! The elements of A and B as `f64`s, with their broadcasts, signs and scales applied.

use gcnsim_isa::{Element, MatrixKind, Processor, Product, Type, WAVE_LANES, power_of_two};
use smallvec::SmallVec;

use super::sums::{Rule, ZERO_EXPONENT};
use crate::host::lanes::{Lanes, join};
use crate::host::simd::Simd;
use crate::semantics::micro_op::{MicroOp, Source};
use crate::state::wave::Wave;

/// One element of each lane.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Unpacked {
    pub values: [f64; WAVE_LANES],
    /// As their format has them, so a denormal's is that of the least normal number.
    pub exponents: [i32; WAVE_LANES],
}

pub(super) type Elements = SmallVec<[Unpacked; 32]>;

/// `operand` is 0 for A and 1 for B.
#[inline(always)]
pub(super) fn unpack<S: Simd>(
    wave: &Wave,
    op: &MicroOp,
    (product, operand): (Product, usize),
    (cpu, rule): (Processor, Rule),
    into: &mut Elements,
) {
    let matrix = product.matrix;
    let element = [matrix.a, matrix.b][operand];
    let sources = product.broadcasts().then(|| Lanes::from_fn(|lane| product.source_lane(operand, lane) as u32));
    let mut dwords: SmallVec<[Lanes; 9]> = SmallVec::new();
    for dword in 0..matrix.dwords()[operand] {
        let row = wave.row(op.src[operand].row + u16::from(dword));
        dwords.push(sources.as_ref().map_or(*row, |sources| S::permute(row, sources)));
    }
    dwords.push(Lanes::ZERO);
    let flushes = match rule {
        Rule::Pairwise { .. } => true,
        Rule::FusedSingles(mode) => mode.flushes_input::<f32>(),
        _ => false,
    };
    for first in (0..matrix.per_lane()[operand]).map(|index| index * element.bits()) {
        let [low, high] = [&dwords[first / 32], &dwords[first / 32 + 1]];
        let shift = first as u32 % 32;
        let kept = if element == Element::Xf32 { !0x1fff } else { u32::MAX };
        let codes = Lanes::from_fn(|lane| ((low[lane] >> shift) | (high[lane] << 1 << (31 - shift))) & kept);
        let mut unpacked = Unpacked { values: [0.0; _], exponents: [0; _] };
        let Unpacked { values, exponents } = &mut unpacked;
        if let Some(format) = element.format(cpu) {
            let least = if flushes { power_of_two(format.exponent(0)) } else { 0.0 };
            for lane in 0..WAVE_LANES {
                let value = format.decode(codes[lane]);
                values[lane] = if value.abs() < least { 0f64.copysign(value) } else { value };
                exponents[lane] = if value == 0.0 { ZERO_EXPONENT } else { format.exponent(codes[lane]) };
            }
        } else if element == Element::I8 {
            (0..WAVE_LANES).for_each(|lane| values[lane] = (codes[lane] as i8).into());
        } else {
            let sign = u64::from((product.negated >> operand) & 1) << 63;
            (0..WAVE_LANES).for_each(|lane| values[lane] = f64::from_bits(join(low[lane], high[lane]) ^ sign));
        }
        into.push(unpacked);
    }
    if matrix.kind == MatrixKind::Scaled {
        scale(wave, op, (product, operand), cpu, into);
    }
}

fn scale(wave: &Wave, op: &MicroOp, (product, operand): (Product, usize), cpu: Processor, elements: &mut Elements) {
    let instruction = op.instruction();
    let place = 3 + operand;
    let source = Source::of(cpu, instruction.src[place], Type::B32);
    let byte = (instruction.modifiers.op_sel >> place) & 1 | (((instruction.modifiers.op_sel_hi >> place) & 1) << 1);
    // A float constant is a scale by its exponent.
    let shift = if matches!(instruction.src[place], gcnsim_isa::Operand::Float(_)) { 23 } else { 8 * byte };
    for k in 0..product.matrix.depth {
        let first = product.unmoved(operand, 0, 0, k);
        let Unpacked { values, exponents } = &mut elements[first.element];
        for line in 0..product.matrix.size {
            let biased = (source.lane(wave, 0, product.scale_lane(line, k)) >> shift) as u8;
            let exponent = i32::from(biased) - 127;
            values[first.lane + line] *= if biased == u8::MAX { f64::NAN } else { power_of_two(exponent) };
            exponents[first.lane + line] += exponent;
        }
    }
}
