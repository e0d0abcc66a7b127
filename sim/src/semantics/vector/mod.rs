//! The vector ALU. An opcode is a function on one lane's values; see [`lanewise`] for the ways to write one.

#[macro_use]
mod lanewise;

mod compare;
mod convert;
mod dpp;
mod float;
mod integer;
mod interpolate;
mod media;
mod modifiers;
mod moves;
mod narrow;
mod packed;
mod pairs;
mod quirks;

use gcnsim_isa::{Features, Flags, Implicit, Op, Op::*, Processor, Traits};

pub(super) use self::dpp::Shuffle;
pub(super) use self::modifiers::OperandModifiers;
pub(crate) use self::moves::swapped_lanes;
pub(super) use self::narrow::selectors;
use crate::host::simd::SimdLevel;
use crate::semantics::float::Mode;
use crate::semantics::micro_op::{Handler, MicroOp, Source};
use crate::state::wave::slot;

/// An opcode's handler at each level.
type Meaning = fn(SimdLevel) -> Handler;

pub(super) fn translate(processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Option<Handler> {
    let instruction = *op.instruction();
    let row = instruction.info();
    if row.is(Traits::READS_DST) && row.source_count() < 3 && row.conversion.is_none() {
        op.src[2] = Source::row(op.dst);
    }
    if row.reads.contains(Implicit::VCC) {
        op.src[3] = Source::scalar(slot::VCC);
    }
    if row.is(Traits::TRUTH_TABLE) {
        op.src[3] = Source::constant(instruction.imm as u64);
    }
    let opcode = reversed(instruction.op).unwrap_or(instruction.op);
    op.swapped = opcode != instruction.op;
    if keeps_denormals(opcode, processor) {
        op.forced_mode = Mode(0).keeping_denormals().0 as u8;
    }
    let meaning = match row.compare {
        Some(compare) => compare::translate(compare, op),
        None if row.conversion.is_some() => |_| narrow::convert as Handler,
        None => meaning(opcode, processor, instruction.has(Flags::CLAMP))?,
    };
    Some(modifiers::wrap(processor, simd, op, meaning(simd)))
}

/// The operation that does the same with its first two sources the other way round.
pub(crate) fn reversed(op: Op) -> Option<Op> {
    Some(match op {
        VSubrevU16 => VSubU16,
        VSubrevU32 => VSubU32,
        VSubrevCoU32 => VSubCoU32,
        VSubbrevCoU32 => VSubbCoU32,
        VSubrevF16 => VSubF16,
        VSubrevF32 => VSubF32,
        VLshlB32 => VLshlrevB32,
        VLshrB32 => VLshrrevB32,
        VAshrI32 => VAshrrevI32,
        VLshlB64 => VLshlrevB64,
        VLshrB64 => VLshrrevB64,
        VAshrI64 => VAshrrevI64,
        _ => return None,
    })
}

/// Whether it passes denormals on whatever MODE says.
fn keeps_denormals(op: Op, processor: Processor) -> bool {
    match op {
        VMinF16 | VMaxF16 | VMinF32 | VMaxF32 | VMin3F32 | VMax3F32 | VMed3F32 | VMinF64 | VMaxF64 => {
            !processor.has(Features::MIN_MAX_DENORM_MODES)
        }
        VCvtF16F32 | VCvtF32F16 | VCvtPkrtzF16F32 => !processor.has(Features::INSTS_16_BIT),
        _ => false,
    }
}

fn meaning(op: Op, processor: Processor, clamps: bool) -> Option<Meaning> {
    let saturating = [integer::saturating, packed::saturating, media::saturating];
    if clamps
        && processor.has(Features::INT_CLAMP)
        && let Some(meaning) = saturating.into_iter().find_map(|family| family(op))
    {
        return Some(meaning);
    }
    let families = [
        moves::meaning,
        integer::meaning,
        convert::meaning,
        packed::meaning,
        media::meaning,
        interpolate::meaning,
        float::meaning,
    ];
    quirks::meaning(op, processor).or_else(|| families.into_iter().find_map(|family| family(op)))
}
