//! A trace's steps, and their replay.

use std::sync::atomic::AtomicU64;

use super::facts::Slope;
use super::region::Shift;
use crate::engine::fast_path::global::{self, AddressShape, QUARTER_LANES};
use crate::host::lanes::Lanes;
use crate::host::simd::Simd;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::wave::{Wave, WaveState};

/// The lead's value, and how other workgroups' differ.
#[derive(Clone, Copy, Debug)]
pub(super) struct AffineValue {
    pub value: u32,
    pub slope: Slope,
}

impl AffineValue {
    #[inline(always)]
    fn at(self, shift: [u32; 3]) -> u32 {
        (0..3).fold(self.value, |value, axis| value.wrapping_add(self.slope[axis].wrapping_mul(shift[axis])))
    }
}

/// A `pattern` is an index in the trace's patterns, to each lane of which `offset` is added.
#[derive(Clone, Copy)]
pub(super) enum TraceStep<'a> {
    Scc(bool),
    Scalar {
        slot: u8,
        value: AffineValue,
    },
    /// One store, so that the host can forward it to an instruction that reads the pair.
    Pair {
        slot: u8,
        value: u64,
    },
    /// The slots of `mask`, among the 64 from `first`.
    Scalars {
        first: u8,
        mask: u64,
        pattern: u32,
    },
    Row {
        row: u16,
        lanes: u64,
        pattern: u32,
        offset: AffineValue,
    },
    /// A global access whose lanes follow one another.
    Run {
        op: &'a MicroOp,
        words: &'a [AtomicU64],
        first: AffineValue,
    },
    /// One that suits [`global::transfer_quarters`].
    Quarters {
        op: &'a MicroOp,
        words: &'a [AtomicU64],
        pattern: u32,
        offset: AffineValue,
    },
    /// Any other access on the global fast path.
    Scattered {
        op: &'a MicroOp,
        words: &'a [AtomicU64],
        pattern: u32,
        offset: AffineValue,
    },
    /// So many instructions come `before` it.
    Execute {
        op: &'a MicroOp,
        before: u32,
    },
}

/// One wavefront's steps, and where they leave it.
pub(super) struct WaveTrace<'a> {
    pub steps: Vec<TraceStep<'a>>,
    pub instructions: u64,
    pub position: u32,
    pub pc: u64,
    pub state: WaveState,
}

impl WaveTrace<'_> {
    #[inline(always)]
    pub fn replay<S: Simd>(&self, patterns: &[Lanes], shift: Shift, wave: &mut Wave, context: &mut Context) -> Flow {
        let shift = shift.map(|shift| shift as u32);
        for step in &self.steps {
            match *step {
                TraceStep::Scc(value) => wave.scc = value,
                TraceStep::Scalar { slot, value } => wave.set_scalar(slot, value.at(shift)),
                TraceStep::Pair { slot, value } => wave.set_pair(slot, value),
                TraceStep::Scalars { first, mask, pattern } => {
                    let slots = &mut wave.scalars.0.as_chunks_mut().0[usize::from(first) / 64];
                    S::blend(slots, &patterns[pattern as usize], mask);
                }
                TraceStep::Row { row, lanes, pattern, offset } => {
                    wave.write_row::<S>(row, &moved(&patterns[pattern as usize], offset.at(shift)), lanes);
                }
                TraceStep::Run { op, words, first } => {
                    global::transfer::<S>(wave, op, words, AddressShape::Run(first.at(shift) as usize));
                }
                TraceStep::Quarters { op, words, pattern, offset } => {
                    let pattern = &patterns[pattern as usize];
                    let offset = offset.at(shift);
                    let firsts = std::array::from_fn(|quarter| pattern[quarter * QUARTER_LANES].wrapping_add(offset));
                    global::transfer_quarters::<S>(wave, op, words, firsts);
                }
                TraceStep::Scattered { op, words, pattern, offset } => {
                    let indices = moved(&patterns[pattern as usize], offset.at(shift));
                    global::transfer::<S>(wave, op, words, AddressShape::Scattered(&indices));
                }
                TraceStep::Execute { op, before } => {
                    if (op.handler)(wave, op, context) == Flow::Stop {
                        wave.steps = before.into();
                        wave.position = op.decoded.index;
                        wave.pc = op.decoded.pc;
                        return Flow::Stop;
                    }
                }
            }
        }
        wave.steps = self.instructions;
        wave.position = self.position;
        wave.pc = self.pc;
        wave.state = self.state;
        Flow::Next
    }
}

#[inline(always)]
fn moved(pattern: &Lanes, offset: u32) -> Lanes {
    pattern.apply(|value| value.wrapping_add(offset))
}
