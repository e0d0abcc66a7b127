//! A function as the interpreter runs it: a flat list of steps on scalar slots.

use std::ops::Range;

use gcnsim_ir::{Atomic, Convention, Flags, ImageAccess, Intrinsic, ParamAttrs, RmwOp, Space, Type};
use gcnsim_isa::{AddressField, Conversion, Diagnostic, Instruction, Matrix, Register};
use smallvec::SmallVec;

use super::arithmetic::{Compute, WideCompute};
use super::contract::{Contract, Input, Roots};
use super::slot::Slot;
use super::value::{Place, Shape};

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
    pub roots: Roots,
}

/// One of the pointers of a memory intrinsic.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub space: Space,
    pub align: u32,
    pub roots: Roots,
}

/// The bytes of a copy that are not padding, as far as types tell.
#[derive(Clone, Debug, Default)]
pub struct Members {
    /// Of one of the things that are copied. Empty where nothing is known: the whole copy is then one member.
    pub ranges: Vec<Range<usize>>,
    pub stride: usize,
}

impl Members {
    pub fn holds(&self, offset: usize) -> bool {
        self.ranges.is_empty() || self.ranges.iter().any(|range| range.contains(&(offset % self.stride)))
    }

    /// Those in a copy of so many bytes.
    pub fn within(&self, size: usize) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..size).step_by(self.stride.max(1)).filter(|_| !self.ranges.is_empty());
        let members =
            starts.flat_map(|start| self.ranges.iter().map(move |range| start + range.start..start + range.end));
        members.filter(move |member| member.end <= size).chain(self.ranges.is_empty().then_some(0..size))
    }
}

/// The promises of a `getelementptr`.
#[derive(Clone, Debug)]
pub struct Confinement {
    pub space: Space,
    pub flags: Flags,
    /// The width and the stride of each index. A field's offset is an index with a stride of 1.
    pub terms: Vec<(u32, u64)>,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// The result's type, then the arguments'.
    pub signature: Vec<Type>,
    pub convention: Convention,
    pub is_direct: bool,
    pub attrs: Vec<ParamAttrs>,
    pub contract: Contract,
    /// Of each argument.
    pub roots: Vec<Roots>,
    /// Of what the callee reaches in any other way.
    pub escaped: Roots,
}

impl Call {
    pub fn roots_in_caller(&self, in_callee: Roots) -> Roots {
        let other = if in_callee.meets(Roots::OTHER) { self.escaped } else { Roots::NONE };
        in_callee.parameters().filter_map(|index| self.roots.get(index).copied()).fold(other, Roots::union)
    }
}

/// One of OpenCL's asynchronous copies. The operands are the target, the source, the count, the stride and the event.
#[derive(Clone, Copy, Debug)]
pub struct AsyncCopy {
    pub to: Space,
    pub from: Space,
    pub element: u64,
}

/// What an edge gives a phi.
#[derive(Clone, Copy, Debug)]
pub struct Incoming {
    pub block: usize,
    pub width: u32,
    pub is_float: bool,
}

/// Which kind of instruction reads a buffer descriptor, for each counts its records in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferForm {
    Raw,
    Indexed,
    Scalar,
}

/// The data of an access that converts it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Channels {
    pub count: usize,
    pub is_narrow: bool,
}

/// The operands are those of [`Action::BufferAddress`], and then the data of a store.
#[derive(Clone, Copy, Debug)]
pub struct TypedBuffer {
    pub form: BufferForm,
    /// None takes the descriptor's.
    pub format: Option<u32>,
    pub channels: Channels,
    pub roots: Roots,
}

/// The operands are the dwords of the descriptor and of any sampler, the address, and the data of a store.
#[derive(Clone, Debug)]
pub struct ImageStep {
    pub access: ImageAccess,
    pub fields: Vec<AddressField>,
    pub dmask: u8,
    pub is_unnormalized: bool,
    pub channels: Channels,
    pub atomic_bytes: u32,
    pub roots: Roots,
}

/// Instructions that touch no memory, with the registers of the step's operands and results.
#[derive(Clone, Debug, Default)]
pub struct MachineCode {
    pub instructions: Vec<Instruction>,
    pub inputs: Vec<Register>,
    /// The others that they use.
    pub unset: Vec<Register>,
    pub outputs: Vec<Register>,
}

/// The operands are a lane's elements of A, B and C, and then its indices or its two scales.
#[derive(Clone, Debug)]
pub struct Multiply {
    pub matrix: Matrix,
    /// As far as they broadcast.
    pub cbsz: usize,
    pub abid: usize,
    pub blgp: usize,
    /// A bit each for A, B and C.
    pub negated: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActiveLanes {
    All,
    WholeQuads,
    /// Those that were active before.
    Own,
}

/// A use of a value that has no meaning unless the value is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// The condition of a branch.
    Branch,
    Condition,
    Assumption,
    NoUndef,
    Printed,
    /// That a `returned` parameter is the result.
    Returned,
    /// That all lanes agree.
    Uniform,
}

#[derive(Clone, Debug)]
pub enum Action {
    Compute(Compute),
    /// The operands are an index, and the elements that it picks from. The number is their width.
    Extract(u32),
    /// The operands are an index, the new element, and the old ones.
    Insert(u32),
    Wide(Box<WideCompute>),
    MachineCode(Box<MachineCode>),
    Multiply(Box<Multiply>),
    /// The operands are the values, the seed and the scale.
    Convert(Conversion),
    /// Sets whether conversions saturate.
    ClampOverflow,
    Identify(Identity),
    Activate(ActiveLanes),
    /// The first operand in the lanes that were active before, and the second in those that have been activated.
    SetInactive,
    /// Operands as in the IR, but for a comparison, which arrives as a ballot. The number is the result's width.
    CrossLane(Intrinsic, u32),
    Demand(Demand),
    /// The operands are a pointer and a size. The flag excuses null.
    Dereferenceable(Space, bool),
    /// That two pointers are into different variables.
    Separate([Space; 2]),
    /// That a function has written these bytes of a pointer before it read them.
    Initialized(Space, Range<i64>),
    Use(Input),
    /// From here on a difference proves nothing, for this reason.
    GiveUp(String),
    Undefined(String),

    /// The operand is the count.
    Alloca {
        size: u64,
        align: u32,
        /// False if a marker starts its lifetime.
        is_live: bool,
    },
    Lifetime {
        space: Space,
        starts: bool,
    },
    /// Gives the first pointer, or poison if the way to it from the second, by the indices, breaks a promise.
    Confine(Box<Confinement>),
    /// Gives the pointer, if the index after it is one of an array with so many elements.
    Subscript {
        space: Space,
        width: u32,
        length: u64,
    },
    /// Reads an alloca that is kept in a slot.
    ReadVariable(Place),
    Load(Access),
    Store(Access),
    Modify {
        access: Access,
        op: RmwOp,
        is_used: bool,
        is_bfloat: bool,
    },
    CompareExchange(Access),
    Copy {
        to: Span,
        from: Span,
        may_overlap: bool,
        members: Box<Members>,
    },
    Fill(Span),
    /// From four dwords of a descriptor, an index, an offset and a scalar offset, to a pointer to `size` bytes.
    BufferAddress {
        form: BufferForm,
        size: u32,
        is_atomic: bool,
    },
    TypedBuffer(TypedBuffer),
    Image(Box<ImageStep>),
    /// The operand is OpenCL's flags: 1 for LDS, 2 for global memory.
    Fence(Atomic),
    WaveBarrier,
    /// Answers the hostcalls that wait.
    Sleep,
    Barrier,
    /// OpenCL's, which every work-item must reach. The operand is its flags.
    GroupBarrier,
    AsyncCopy(AsyncCopy),
    /// The operands are a count, and a pointer to so many events.
    WaitForEvents {
        space: Space,
        event_bits: u32,
    },

    /// Target, channel mask, four values.
    Export,
    /// Ends the lanes whose operand is false.
    Kill,
    /// The callee, then the arguments.
    Call(Box<Call>),
    Return,
    /// Picks the lanes that take an edge: those still in the block whose operand has this value, or all of them. The
    /// next `length` steps are the edge, and end in `Goto`.
    Edge {
        value: Option<u128>,
        length: u32,
    },
    Phi(Incoming),
    /// Comes before a use, outside a cycle, of a value of this width that is made in it.
    Escape(u32),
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
    pub is_in_cycle: bool,
    /// It is in a cycle with several ways in or round, where no rule says which lanes are in the same round.
    pub may_stay_apart: bool,
}

#[derive(Debug, Default)]
pub struct Routine {
    pub steps: Vec<Step>,
    /// In an order that keeps each cycle together.
    pub blocks: Vec<Block>,
    pub constants: Vec<Slot>,
    /// The arguments arrive in the first ones.
    pub slots: usize,
    pub results: Vec<Shape>,
    pub contract: Contract,
    /// It has no source lines, so what it does is laid at the line that calls it.
    pub is_library: bool,
    /// A shader or an `amdgpu_gfx` function, which LLVM hands none of a kernel's inputs.
    pub is_graphics: bool,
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
        let mut count = arguments as u32;
        let mut free = Vec::new();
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
