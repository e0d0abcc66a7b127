//! A function as the interpreter runs it: a flat list of steps on scalar slots.

use std::ops::Range;

use gcnsim_ir::{Atomic, Flags, Intrinsic, RmwOp, Space, Type};
use gcnsim_isa::Diagnostic;
use smallvec::SmallVec;

use super::arithmetic::Compute;
use super::memory::Shape;
use super::value::{Place, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Counted from the frame's first slot.
    Slot(u32),
    Constant(u32),
}

/// What tells one work-item from another.
#[derive(Clone, Copy, Debug)]
pub enum Identity {
    Item(usize),
    Group(usize),
    Lane,
    /// In the workgroup.
    Index,
    /// False in a pixel shader's helper lanes.
    Live,
}

/// How one scalar in memory is reached through the step's first operand.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub space: Space,
    pub shape: Shape,
    pub offset: u64,
    /// Of the pointer, before the offset.
    pub align: u32,
    pub volatile: bool,
    pub atomic: Option<Atomic>,
}

/// Which kind of instruction reads a buffer descriptor, for each counts its records in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferForm {
    Raw,
    Indexed,
    Scalar,
}

/// A use of a value that has no meaning unless the value is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    Condition,
    Assumption,
    NoUndef,
}

#[derive(Clone, Debug)]
pub enum Action {
    Compute(Compute),
    Identify(Identity),
    /// Operands as in the IR, but for a comparison, which arrives as a ballot. The number is the result's width.
    CrossLane(Intrinsic, u32),
    Demand(Demand),

    /// The operand is the count.
    Alloca {
        size: u64,
        align: u32,
    },
    /// Makes the content of an alloca undefined.
    Forget(Space),
    /// Gives the second pointer, or poison if the way to it from the first breaks the promise of the flags.
    Confine(Space, Flags),
    Load(Access),
    Store(Access),
    Modify {
        access: Access,
        op: RmwOp,
        is_used: bool,
    },
    CompareExchange(Access),
    Copy {
        to: Space,
        from: Space,
        may_overlap: bool,
    },
    Fill(Space),
    /// From four dwords of a descriptor, an index, an offset and a scalar offset, to a pointer to `size` bytes.
    BufferAddress {
        form: BufferForm,
        size: u32,
    },
    Fence(Atomic),
    WaveBarrier,
    Barrier,

    /// Target, channel mask, four values.
    Export,
    /// Ends the lanes whose operand is false.
    Kill,
    /// The callee, then the arguments. The types are the result's and the arguments'.
    Call(Box<[Type]>),
    Return,
    /// Picks the lanes that take an edge: those still in the block whose operand has this value, or all of them. The
    /// next `length` steps are the edge, and end in `Goto`.
    Edge {
        value: Option<u128>,
        length: u32,
    },
    Goto(usize),
    Trap,
    Unreachable,
    Unsupported(Box<Diagnostic>),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    pub operands: SmallVec<[Operand; 3]>,
    pub results: SmallVec<[u32; 2]>,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub steps: Range<usize>,
    /// In the IR, which is what the step limit counts.
    pub instructions: u64,
    /// The headers of the cycles whose last block this is, innermost first.
    pub closes: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Routine {
    pub steps: Vec<Step>,
    /// In an order that keeps each cycle together.
    pub blocks: Vec<Block>,
    pub constants: Vec<Slot>,
    /// The arguments arrive in the first ones.
    pub slots: usize,
}

impl Routine {
    /// Lets values that live within one block share slots, so that a wavefront's slots stay in the host's cache.
    pub fn share_slots(&mut self, arguments: usize) {
        let slots_of = |step: &Step| {
            let read = step.operands.iter().filter_map(|operand| match *operand {
                Operand::Slot(slot) => Some(slot),
                Operand::Constant(_) => None,
            });
            read.chain(step.results.iter().copied()).map(|slot| slot as usize).collect::<SmallVec<[usize; 8]>>()
        };
        // A phi's slot is also written in a block before its own, so it is never taken for a local one.
        let mut spans = vec![(usize::MAX, 0); self.slots];
        for (index, step) in self.steps.iter().enumerate() {
            slots_of(step).into_iter().for_each(|slot| spans[slot] = (spans[slot].0.min(index), index));
        }
        let mut renamed: Vec<_> = (0..self.slots).map(|slot| (slot < arguments).then_some(slot as u32)).collect();
        let (mut count, mut free) = (arguments as u32, Vec::new());
        for block in &self.blocks {
            let is_local = |slot: usize| {
                slot >= arguments && block.steps.contains(&spans[slot].0) && block.steps.contains(&spans[slot].1)
            };
            for index in block.steps.clone() {
                let step = &mut self.steps[index];
                let used = slots_of(step);
                let mut rename = |slot: &mut u32| {
                    *slot = *renamed[*slot as usize].get_or_insert_with(|| {
                        free.pop_if(|_| is_local(*slot as usize)).unwrap_or_else(|| {
                            count += 1;
                            count - 1
                        })
                    });
                };
                for operand in &mut step.operands {
                    if let Operand::Slot(slot) = operand {
                        rename(slot);
                    }
                }
                step.results.iter_mut().for_each(rename);
                let ended = used.into_iter().filter(|&slot| is_local(slot) && spans[slot].1 == index);
                free.extend(ended.filter_map(|slot| renamed[slot].take()));
            }
        }
        self.slots = count as usize;
    }
}
