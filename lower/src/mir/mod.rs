//! Machine code with virtual registers: what selection makes, and every later pass rewrites.
//!
//! A function has two graphs over the same blocks. The wavefront follows `branch` and `next`, and so do scalar
//! values. A lane follows `lane_successors`, and so do vector values: every write to a VGPR is masked by EXEC, so a
//! block cannot disturb lanes that are elsewhere. SCC never lives from one block to another.

pub mod cluster;
pub mod constants;
pub mod convention;
pub mod dead_code;
pub mod form_ds2;
pub mod print;
pub mod verify;

use std::ops::Range;

use cranelift_entity::entity_impl;
use gcnsim_ir::{ConstId, EntityRef, GlobalId, Origin, PrimaryMap, SecondaryMap};
use gcnsim_isa::{Counters, Format, Implicit, Instruction, Op, Operand, Processor, Register};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Scalar,
    Vector,
}

/// The number that stands for VCC among SGPRs.
pub const VCC: u16 = 106;

impl Bank {
    /// What the number of a tuple's first register must be a multiple of.
    pub fn alignment(self, dwords: u8, cpu: Processor) -> u16 {
        let most = if self == Bank::Scalar { 4 } else { cpu.vgpr_alignment() };
        u16::from(dwords).next_power_of_two().min(most)
    }

    pub fn mov(self) -> Op {
        if self == Bank::Scalar { Op::SMovB32 } else { Op::VMovB32 }
    }

    pub fn register(self, first: u16, dwords: u8) -> Register {
        match self {
            Bank::Vector => Register::vgprs(first, dwords),
            Bank::Scalar if first >= VCC => Register { first: first - VCC, count: dwords, ..Register::VCC },
            Bank::Scalar => Register::sgprs(first, dwords),
        }
    }
}

/// One dword of a virtual register. Each has a lifetime of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell(u32);
entity_impl!(Cell, "cell");

/// Consecutive cells of one virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    pub first: Cell,
    pub dwords: u8,
    pub bank: Bank,
}

impl Slice {
    /// The indices of its cells.
    pub fn range(self) -> Range<usize> {
        self.first.index()..self.first.index() + usize::from(self.dwords)
    }

    pub fn cells(self) -> impl Iterator<Item = Cell> {
        self.range().map(Cell::new)
    }

    pub fn contains(self, other: Slice) -> bool {
        self.first <= other.first && other.range().end <= self.range().end
    }

    pub fn has_cell(self, cell: Cell) -> bool {
        self.range().contains(&cell.index())
    }

    /// How many dwords of `whole` come before it.
    pub fn offset_in(self, whole: Slice) -> u16 {
        (self.first.0 - whole.first.0) as u16
    }

    pub fn part(self, offset: u8, dwords: u8) -> Slice {
        Slice { first: Cell(self.first.0 + u32::from(offset)), dwords, ..self }
    }

    pub fn singles(self) -> impl Iterator<Item = Slice> {
        (0..self.dwords).map(move |offset| self.part(offset, 1))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Virtual {
    pub whole: Slice,
    /// The register that it must have. A pinned value is copied in or out at once, so two never collide.
    pub pin: Option<u16>,
    /// It is written in lanes that are elsewhere in the program.
    pub is_whole_wave: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Dst,
    Sdst,
    Src(u8),
    /// Read or written without being named.
    Reads,
    Writes,
}

impl Role {
    pub fn is_named(self) -> bool {
        !matches!(self, Role::Reads | Role::Writes)
    }

    pub fn writes(self) -> bool {
        matches!(self, Role::Dst | Role::Sdst | Role::Writes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// One dword, within a bank.
    Copy,
    /// Emits nothing; it only reads or writes registers.
    Marker,
    /// `dst` gets the address of a global or a function.
    Address(ConstId),
    /// Waits until these counters are zero, unless they are known to be.
    Drain(Counters),
    /// `dst` gets the stack pointer that a callee will have.
    FrameEnd,
    /// The function's block with this number. Its own instruction is a `s_nop` that goes first, unless the count is 0.
    InlineAssembly(usize),
    /// An instruction of such a block, which no pass may change or wait for.
    Verbatim,
    /// A move whose one wide operand is a run of registers, of which `src[1]` numbers the one that is meant. The run stays
    /// whole until waits and hazards have been settled. It overwrites M0.
    Indexed,
    Call,
    Return,
    /// Keeps `src[0]` in a slot: for an SGPR a lane of a VGPR, for a VGPR the dword at this offset in the frame.
    Spill(Bank, u32),
    Reload(Bank, u32),
}

/// What an instruction names besides machine operands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notes {
    pub origin: Origin,
    /// The LDS variables that it accesses, where known; a paired access can have two.
    pub variables: [Option<GlobalId>; 2],
    /// Volatile or atomic: it is never removed, merged or passed by another access.
    pub ordered: bool,
    /// A load of memory that no store changes.
    pub unchanging: bool,
    /// An access to global memory, even if it is a flat instruction.
    pub global: bool,
    /// For each bank, an index in [`Function::held`].
    pub held: [Option<u32>; 2],
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub kind: Kind,
    /// Lacks the operands that are still virtual.
    pub asm: Instruction,
    pub virtuals: SmallVec<[(Role, Slice); 4]>,
    pub notes: Notes,
}

/// Either kind of operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    Virtual(Slice),
    Fixed(Operand),
}

impl From<Slice> for Arg {
    fn from(slice: Slice) -> Arg {
        Arg::Virtual(slice)
    }
}

impl From<Operand> for Arg {
    fn from(operand: Operand) -> Arg {
        Arg::Fixed(operand)
    }
}

impl From<Register> for Arg {
    fn from(register: Register) -> Arg {
        Arg::Fixed(register.into())
    }
}

impl From<Instruction> for Inst {
    fn from(asm: Instruction) -> Inst {
        Inst { kind: Kind::Plain, asm, virtuals: SmallVec::new(), notes: Notes::default() }
    }
}

impl Inst {
    pub fn new(op: Op) -> Inst {
        Instruction::new(op).into()
    }

    pub fn pseudo(kind: Kind) -> Inst {
        let op = match kind {
            Kind::Address(_) | Kind::FrameEnd => Op::SAddU32,
            Kind::Call => Op::SSwappcB64,
            Kind::Return => Op::SSetpcB64,
            _ => Op::SNop,
        };
        Inst { kind, ..Inst::new(op) }
    }

    pub fn copy(to: Slice, from: Slice) -> Inst {
        Inst::pseudo(Kind::Copy).dst(to).src(0, from)
    }

    pub fn with(mut self, role: Role, arg: impl Into<Arg>) -> Inst {
        match arg.into() {
            Arg::Virtual(slice) => self.virtuals.push((role, slice)),
            Arg::Fixed(operand) => self.fix(role, operand),
        }
        self
    }

    pub fn fix(&mut self, role: Role, operand: Operand) {
        match role {
            Role::Dst => self.asm.dst = operand,
            Role::Sdst => self.asm.sdst = operand,
            Role::Src(index) => self.asm.src[usize::from(index)] = operand,
            Role::Reads | Role::Writes => {}
        }
    }

    /// The machine operand in this role.
    pub fn fixed(&self, role: Role) -> Operand {
        match role {
            Role::Dst => self.asm.dst,
            Role::Sdst => self.asm.sdst,
            Role::Src(index) => self.asm.src[usize::from(index)],
            Role::Reads | Role::Writes => Operand::None,
        }
    }

    pub fn dst(self, arg: impl Into<Arg>) -> Inst {
        self.with(Role::Dst, arg)
    }

    pub fn src(self, index: usize, arg: impl Into<Arg>) -> Inst {
        self.with(Role::Src(index as u8), arg)
    }

    pub fn imm(mut self, imm: i32) -> Inst {
        self.asm.imm = imm;
        self
    }

    pub fn flags(mut self, flags: gcnsim_isa::Flags) -> Inst {
        self.asm.modifiers.flags |= flags;
        self
    }

    pub fn noted(self, notes: Notes) -> Inst {
        Inst { notes, ..self }
    }

    pub fn at(self, origin: Origin) -> Inst {
        self.noted(Notes { origin, ..Notes::default() })
    }

    pub fn get(&self, wanted: Role) -> Option<Slice> {
        self.virtuals.iter().find(|(role, _)| *role == wanted).map(|&(_, slice)| slice)
    }

    pub fn written(&self) -> impl Iterator<Item = Slice> {
        self.virtuals.iter().filter(|(role, _)| role.writes()).map(|&(_, slice)| slice)
    }

    pub fn read(&self) -> impl Iterator<Item = Slice> {
        self.virtuals.iter().filter(|(role, _)| !role.writes()).map(|&(_, slice)| slice)
    }

    /// The destination and the source of a copy whose registers are still virtual.
    pub fn as_copy(&self) -> Option<(Slice, Slice)> {
        match self.virtuals[..] {
            [(Role::Dst, to), (Role::Src(0), from)] if self.kind == Kind::Copy => Some((to, from)),
            _ => None,
        }
    }

    pub fn ordered(mut self) -> Inst {
        self.notes.ordered = true;
        self
    }

    pub fn may_access_lds(&self) -> bool {
        let row = self.asm.info();
        row.access.is_some() && matches!(row.format(), Format::Ds | Format::Flat) && !self.notes.global
    }

    pub fn writes_exec(&self) -> bool {
        self.asm.dst == Register::EXEC.into() || self.asm.info().writes.contains(Implicit::EXEC)
    }
}

/// Blocks are numbered in the order of the code.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "bb");

impl BlockId {
    /// The block that the wavefront reaches from this one without a jump.
    pub fn following(self) -> BlockId {
        BlockId(self.0 + 1)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<Inst>,
    /// An `s_cbranch_*` after the instructions.
    pub branch: Option<(Op, BlockId)>,
    /// Where the wavefront goes otherwise; none at the end of the function.
    pub next: Option<BlockId>,
    pub lane_successors: SmallVec<[BlockId; 2]>,
    /// How many cycles hold it.
    pub depth: u32,
    /// Of its branches, as in [`Notes`].
    pub origin: Origin,
    pub held: [Option<u32>; 2],
}

impl Block {
    /// A guess at how often it runs.
    pub fn frequency(&self) -> u64 {
        8u64.pow(self.depth.min(6))
    }

    pub fn wave_successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        self.branch.map(|(_, target)| target).into_iter().chain(self.next)
    }

    pub fn successors(&self, bank: Bank) -> SmallVec<[BlockId; 2]> {
        if bank == Bank::Scalar { self.wave_successors().collect() } else { self.lane_successors.clone() }
    }

    pub fn map_wave_successors(&mut self, mut map: impl FnMut(BlockId) -> BlockId) {
        let targets = self.branch.iter_mut().map(|(_, target)| target).chain(&mut self.next);
        targets.for_each(|target| *target = map(*target));
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// In the order of the code. A cell's first write comes before all its reads, and its value never returns to a
    /// block before that write.
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The register that each cell is part of.
    pub cells: PrimaryMap<Cell, Virtual>,
    /// One lane's private memory.
    pub frame_bytes: u32,
    /// Whether it takes more at run time.
    pub grows: bool,
    pub inline_assembly: Vec<Vec<Instruction>>,
    /// What has become of each tracked value of the IR.
    pub tracked: Vec<Tracked>,
    /// Sets of their cells, each with the register that holds it.
    pub held: Vec<Vec<(Cell, Register)>>,
}

#[derive(Clone, Debug)]
pub enum Tracked {
    /// Each is a cell, or else a constant. There are none if the value has gone.
    Dwords(Vec<Result<Cell, u32>>),
    /// An alloca, at this offset in the frame.
    Slot(u32),
}

/// What a register allocation has taken. Counts are one more than the highest register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Used {
    pub sgprs: u16,
    pub vgprs: u16,
    /// The slots of spilled SGPRs.
    pub lanes: u32,
}

impl Function {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn register(&mut self, bank: Bank, dwords: u8, pin: Option<u16>) -> Slice {
        let whole = Slice { first: self.cells.next_key(), dwords, bank };
        for _ in 0..dwords {
            self.cells.push(Virtual { whole, pin, is_whole_wave: false });
        }
        whole
    }

    /// The registers that a slice must have, if it is pinned.
    pub fn pin_of(&self, slice: Slice) -> Option<Register> {
        let Virtual { whole, pin, .. } = *self.cells.get(slice.first)?;
        Some(slice.bank.register(pin? + slice.offset_in(whole), slice.dwords))
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    /// The instructions that end a block.
    pub fn branches(&self, id: BlockId) -> impl Iterator<Item = (Op, BlockId)> + use<> {
        let block = &self.blocks[id];
        block
            .branch
            .into_iter()
            .chain(block.next.filter(|&next| next != id.following()).map(|next| (Op::SBranch, next)))
    }

    pub fn predecessors(&self, bank: Bank) -> SecondaryMap<BlockId, SmallVec<[BlockId; 2]>> {
        let mut predecessors = SecondaryMap::<_, SmallVec<_>>::with_capacity(self.blocks.len());
        for (id, block) in &self.blocks {
            block.successors(bank).into_iter().for_each(|target| predecessors[target].push(id));
        }
        predecessors
    }

    /// Adds to the frame, and gives the offset. Sizes saturate; the frame's limit is checked once it is complete.
    pub fn reserve(&mut self, bytes: u64, align: u32) -> u32 {
        let offset = self.frame_bytes.checked_next_multiple_of(align).unwrap_or(u32::MAX);
        self.frame_bytes = offset.saturating_add(bytes.try_into().unwrap_or(u32::MAX));
        offset
    }
}
