//! The vector ALU. An opcode is a function on one lane's values; see [`lanewise`] for the ways to write one.

#[macro_use]
mod lanewise;

mod adapt;
mod compare;
mod convert;
mod dpp;
mod float;
mod integer;
mod interpolate;
mod media;
mod moves;
mod packed;

use gcnsim_isa::{Flags, Generation, Implicit, Op, Processor, Traits};

pub(crate) use self::adapt::Adaptation;
use crate::SimdLevel;
use crate::micro::{Handler, MicroOp, Source};
use crate::wave::slot;

/// An opcode's handler at each level.
type Meaning = fn(SimdLevel) -> Handler;

pub(super) fn translate(processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Option<Handler> {
    let instruction = *op.instruction();
    let row = instruction.info();
    if row.is(Traits::READS_DST) && row.source_count() < 3 {
        op.src[2] = Source::row(op.dst);
    }
    if row.reads.contains(Implicit::VCC) {
        op.src[3] = Source::scalar(slot::VCC);
    }
    let meaning = match row.compare {
        Some(compare) => compare::translate(compare, op),
        None => meaning(instruction.op, processor.generation, instruction.has(Flags::CLAMP))?,
    };
    Some(adapt::wrap(processor, simd, op, meaning(simd)))
}

fn meaning(op: Op, generation: Generation, clamps: bool) -> Option<Meaning> {
    let saturates = clamps && generation >= Generation::Gfx8;
    let saturating = [integer::saturating, packed::saturating, media::saturating].into_iter().filter(|_| saturates);
    let families =
        [moves::meaning, integer::meaning, convert::meaning, packed::meaning, media::meaning, interpolate::meaning];
    saturating.chain(families).find_map(|family| family(op)).or_else(|| float::meaning(op, generation))
}
