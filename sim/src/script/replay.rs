//! A script's steps, and following them.

use std::sync::atomic::AtomicU64;

use super::facts::Slope;
use super::region::Shift;
use crate::exec::direct::{self, Place, QUARTER_LANES};
use crate::lanes::Lanes;
use crate::micro::{Context, Flow, MicroOp};
use crate::simd::Simd;
use crate::wave::{Wave, WaveState};

/// The lead's value, and how other workgroups' differ.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moving {
    pub value: u32,
    pub slope: Slope,
}

impl Moving {
    #[inline(always)]
    fn at(self, shift: [u32; 3]) -> u32 {
        (0..3).fold(self.value, |value, axis| value.wrapping_add(self.slope[axis].wrapping_mul(shift[axis])))
    }
}

/// A `pattern` is an index in the script's patterns, to each lane of which `offset` is added.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Scc(bool),
    Scalar {
        slot: u8,
        value: Moving,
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
        offset: Moving,
    },
    /// A direct access whose lanes follow one another.
    Run {
        op: &'a MicroOp,
        words: &'a [AtomicU64],
        first: Moving,
    },
    /// One that suits [`direct::transfer_quarters`].
    Quarters {
        op: &'a MicroOp,
        words: &'a [AtomicU64],
        pattern: u32,
        offset: Moving,
    },
    /// Any other direct access.
    Scattered {
        op: &'a MicroOp,
        words: &'a [AtomicU64],
        pattern: u32,
        offset: Moving,
    },
    /// So many instructions come `before` it.
    Execute {
        op: &'a MicroOp,
        before: u32,
    },
}

/// One wavefront's steps, and where they leave it.
pub(super) struct Part<'a> {
    pub steps: Vec<Step<'a>>,
    pub instructions: u64,
    pub position: u32,
    pub pc: u64,
    pub state: WaveState,
}

impl Part<'_> {
    #[inline(always)]
    pub fn replay<S: Simd>(&self, patterns: &[Lanes], shift: Shift, wave: &mut Wave, context: &mut Context) -> Flow {
        let shift = shift.map(|shift| shift as u32);
        for step in &self.steps {
            match *step {
                Step::Scc(value) => wave.scc = value,
                Step::Scalar { slot, value } => wave.set_scalar(slot, value.at(shift)),
                Step::Pair { slot, value } => wave.set_pair(slot, value),
                Step::Scalars { first, mask, pattern } => {
                    let slots = &mut wave.scalars.0.as_chunks_mut().0[usize::from(first) / 64];
                    S::blend(slots, &patterns[pattern as usize], mask);
                }
                Step::Row { row, lanes, pattern, offset } => {
                    wave.write_row::<S>(row, &moved(&patterns[pattern as usize], offset.at(shift)), lanes);
                }
                Step::Run { op, words, first } => {
                    direct::transfer::<S>(wave, op, words, Place::Run(first.at(shift) as usize));
                }
                Step::Quarters { op, words, pattern, offset } => {
                    let (pattern, offset) = (&patterns[pattern as usize], offset.at(shift));
                    let firsts = std::array::from_fn(|quarter| pattern[quarter * QUARTER_LANES].wrapping_add(offset));
                    direct::transfer_quarters::<S>(wave, op, words, firsts);
                }
                Step::Scattered { op, words, pattern, offset } => {
                    let indices = moved(&patterns[pattern as usize], offset.at(shift));
                    direct::transfer::<S>(wave, op, words, Place::Scattered(&indices));
                }
                Step::Execute { op, before } => {
                    if (op.handler)(wave, op, context) == Flow::Stop {
                        (wave.steps, wave.position, wave.pc) = (before.into(), op.decoded.index, op.decoded.pc);
                        return Flow::Stop;
                    }
                }
            }
        }
        (wave.steps, wave.position, wave.pc, wave.state) = (self.instructions, self.position, self.pc, self.state);
        Flow::Next
    }
}

#[inline(always)]
fn moved(pattern: &Lanes, offset: u32) -> Lanes {
    pattern.apply(|value| value.wrapping_add(offset))
}
