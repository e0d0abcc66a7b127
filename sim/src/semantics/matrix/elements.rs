//! The elements of A and B as `f64`s, with their broadcasts, signs and scales applied.

use gcnsim_isa::{Element, Processor, Product, Type, WAVE_LANES, power_of_two};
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

/// Each element of a lane in the low bits of a dword, or for `f64` in two.
pub(super) type Codes = SmallVec<[Lanes; 32]>;

/// `operand` is 0 for A and 1 for B.
#[inline(always)]
pub(super) fn read<S: Simd>(wave: &Wave, op: &MicroOp, (product, operand): (Product, usize), into: &mut Codes) {
    let matrix = product.matrix;
    let element = [matrix.a, matrix.b][operand];
    let sources = product.broadcasts().then(|| Lanes::from_fn(|lane| product.source_lane(operand, lane) as u32));
    let mut dwords: SmallVec<[Lanes; 9]> = SmallVec::new();
    for dword in 0..matrix.dwords()[operand] {
        let row = wave.row(op.src[operand].row + u16::from(dword));
        dwords.push(sources.as_ref().map_or(*row, |sources| S::permute(row, sources)));
    }
    let end = 32 * dwords.len();
    dwords.push(Lanes::ZERO);
    let kept = if element == Element::Xf32 { !0x1fff } else { u32::MAX };
    for first in (0..end).step_by(element.bits().min(32)) {
        let [low, high] = [&dwords[first / 32], &dwords[first / 32 + 1]];
        let shift = first as u32 % 32;
        into.push(Lanes::from_fn(|lane| ((low[lane] >> shift) | (high[lane] << 1 << (31 - shift))) & kept));
    }
}

#[inline(always)]
pub(super) fn unpack(
    codes: &Codes,
    (product, operand): (Product, usize),
    (cpu, rule): (Processor, Rule),
    into: &mut Elements,
) {
    let element = [product.matrix.a, product.matrix.b][operand];
    let flushes = match rule {
        Rule::Pairwise { .. } => true,
        Rule::FusedSingles(mode) => mode.flushes_input::<f32>(),
        _ => false,
    };
    for dwords in codes.chunks(element.bits().div_ceil(32)) {
        let codes = &dwords[0];
        let mut unpacked = Unpacked { values: [0.0; _], exponents: [0; _] };
        let Unpacked { values, exponents } = &mut unpacked;
        if let Some(format) = element.format(cpu) {
            let least = if flushes { power_of_two(format.exponent(0)) } else { 0.0 };
            for lane in 0..WAVE_LANES {
                values[lane] = format.decode(codes[lane]);
            }
            for value in values.iter_mut() {
                *value = f64::from_bits(value.to_bits() & if value.abs() < least { 1 << 63 } else { u64::MAX });
            }
            for lane in 0..WAVE_LANES {
                let exponent = format.exponent(codes[lane]);
                exponents[lane] = if values[lane].to_bits() << 1 == 0 { ZERO_EXPONENT } else { exponent };
            }
        } else if element == Element::I8 {
            (0..WAVE_LANES).for_each(|lane| values[lane] = (codes[lane] as i8).into());
        } else {
            let sign = u64::from((product.negated >> operand) & 1) << 63;
            (0..WAVE_LANES).for_each(|lane| values[lane] = f64::from_bits(join(codes[lane], dwords[1][lane]) ^ sign));
        }
        into.push(unpacked);
    }
}

pub(super) fn scale(
    wave: &Wave,
    op: &MicroOp,
    (product, operand): (Product, usize),
    cpu: Processor,
    elements: &mut Elements,
) {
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
