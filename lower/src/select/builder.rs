//! Appends machine instructions, and moves operands to wherever the encoding needs them.
//!
//! A value is a list of dwords, each a constant or a cell. Splitting and joining values therefore costs nothing; a
//! tuple of adjacent registers is built only where an instruction needs one.

use gcnsim_ir::{Origin, PrimaryMap, SecondaryMap};
use gcnsim_isa::{Compare, Features, Format, Implicit, Instruction, Op, Operand, Predicate, Processor, Traits, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::mir::{Arg, Bank, Block, BlockId, Cell, Function, Inst, Role, Slice, VCC};

/// A result is used again only within this many instructions, so that reuse does not fill the registers.
const REUSE_DISTANCE: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Const(u32),
    Cell(Slice),
}

pub type Parts = SmallVec<[Part; 4]>;
pub type Pair = [Part; 2];

pub const ZERO: Part = Part::Const(0);
pub const ONES: Part = Part::Const(u32::MAX);

impl Part {
    pub fn is_vector(self) -> bool {
        matches!(self, Part::Cell(Slice { bank: Bank::Vector, .. }))
    }

    pub fn constant(self) -> Option<u32> {
        if let Part::Const(bits) = self { Some(bits) } else { None }
    }
}

pub fn parts_of(slice: Slice) -> Parts {
    slice.singles().map(Part::Cell).collect()
}

pub fn pair(parts: &[Part]) -> Pair {
    [parts[0], parts[1]]
}

pub fn wide(bits: u64) -> Pair {
    [Part::Const(bits as u32), Part::Const((bits >> 32) as u32)]
}

pub fn any_vector(parts: &[Part]) -> bool {
    parts.iter().any(|part| part.is_vector())
}

/// The value of one or two constant parts.
pub fn constant(parts: &[Part]) -> Option<u64> {
    parts.iter().rev().try_fold(0, |bits, part| Some(bits << 32 | u64::from(part.constant()?)))
}

/// A vector instruction's source, with its modifiers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub parts: Parts,
    pub neg: bool,
    pub abs: bool,
}

impl From<&[Part]> for Source {
    fn from(parts: &[Part]) -> Source {
        Source { parts: parts.into(), neg: false, abs: false }
    }
}

impl From<Part> for Source {
    fn from(part: Part) -> Source {
        [part][..].into()
    }
}

impl From<Pair> for Source {
    fn from(pair: Pair) -> Source {
        pair[..].into()
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Computed {
    Tuple(Bank, Parts),
    Vector(Op, SmallVec<[Source; 3]>),
}

/// A 64-bit value that is known to be `factor` times a 32-bit one.
#[derive(Clone, Copy)]
pub struct Product {
    pub value: Part,
    pub factor: u32,
    pub signed: bool,
}

pub struct Builder {
    pub cpu: Processor,
    pub code: Function,
    pub origin: Origin,
    /// An operation that was asked for, and that the processor lacks.
    pub lacking: Option<Op>,
    /// By label, the block's place once it has one.
    places: PrimaryMap<BlockId, Option<BlockId>>,
    /// By cell, the largest unsigned value that it can hold.
    bounds: SecondaryMap<Cell, u32>,
    /// Results in the current block, with where each was last used.
    computed: FxHashMap<Computed, (Parts, usize)>,
    /// The two-source vector operations that made some results in the current block.
    pub makers: FxHashMap<Part, (Op, [Part; 2])>,
    /// The cells that hold a signed number of at most 24 bits.
    pub short_signed: FxHashSet<Part>,
    /// The dword that each of these is the high half of.
    pub high_halves: FxHashMap<Part, Part>,
    pub products: FxHashMap<Pair, Product>,
    /// The scalar compare behind a lane mask.
    pub scalar_compares: FxHashMap<Pair, Inst>,
}

/// The operation that gives the same result with its first two sources exchanged.
fn swapped(op: Op) -> Option<Op> {
    use Op::*;
    if let Some(compare) = op.info().compare {
        let predicate = match compare.predicate {
            Predicate::Class => return None,
            Predicate::Lt => Predicate::Gt,
            Predicate::Le => Predicate::Ge,
            Predicate::Gt => Predicate::Lt,
            Predicate::Ge => Predicate::Le,
            Predicate::Nge => Predicate::Nle,
            Predicate::Ngt => Predicate::Nlt,
            Predicate::Nle => Predicate::Nge,
            Predicate::Nlt => Predicate::Ngt,
            _ => return Some(op),
        };
        return Op::from_compare(Format::Vopc, Compare { predicate, ..compare });
    }
    Some(match op {
        VSubF32 => VSubrevF32,
        VSubF16 => VSubrevF16,
        VSubU32 => VSubrevU32,
        VSubCoU32 => VSubrevCoU32,
        VSubbCoU32 => VSubbrevCoU32,
        VAddF32 | VMulF32 | VMinF32 | VMaxF32 | VAddF16 | VMulF16 | VMinF16 | VMaxF16 | VAndB32 | VOrB32 | VXorB32 => {
            op
        }
        VAddU32 | VAddCoU32 | VAddcCoU32 | VMulU32U24 | VMulI32I24 | VMinI32 | VMaxI32 | VMinU32 | VMaxU32 => op,
        _ => return None,
    })
}

impl Builder {
    pub fn new(cpu: Processor) -> Self {
        Builder {
            cpu,
            code: Function::default(),
            origin: Origin::default(),
            lacking: None,
            places: PrimaryMap::new(),
            bounds: SecondaryMap::with_default(u32::MAX),
            computed: FxHashMap::default(),
            makers: FxHashMap::default(),
            short_signed: FxHashSet::default(),
            high_halves: FxHashMap::default(),
            products: FxHashMap::default(),
            scalar_compares: FxHashMap::default(),
        }
    }

    pub fn has(&self, features: Features) -> bool {
        self.cpu.has(features)
    }

    /// Names a block before it has a place. Until [`finish`](Self::finish), edges lead to labels.
    pub fn label(&mut self) -> BlockId {
        self.places.push(None)
    }

    pub fn start_block(&mut self, label: BlockId, depth: u32) {
        self.places[label] = Some(self.code.blocks.push(Block { depth, origin: self.origin, ..Block::default() }));
        if !self.computed.is_empty() {
            (self.computed, self.makers) = Default::default();
        }
    }

    /// For where the active lanes change within a block.
    pub fn forget_results(&mut self) {
        self.computed.clear();
        self.makers.clear();
    }

    pub fn block(&mut self) -> &mut Block {
        self.code.blocks.values_mut().next_back().expect("selection starts with a block")
    }

    /// Ends the block, and goes on in a new one with the same lanes.
    pub fn continue_in(&mut self, label: BlockId) {
        let block = self.block();
        block.next = Some(label);
        block.lane_successors.push(label);
        let depth = block.depth;
        self.start_block(label, depth);
    }

    pub fn finish(mut self) -> Function {
        for block in self.code.blocks.values_mut() {
            block.map_wave_successors(|label| self.places[label].expect("the wavefront goes only to selected nodes"));
            // Lanes may wait at a node that the wavefront never reaches.
            block.lane_successors = block.lane_successors.iter().filter_map(|&label| self.places[label]).collect();
        }
        self.code
    }

    pub fn push(&mut self, mut inst: Inst) {
        if !inst.asm.op.exists_on(self.cpu) {
            self.lacking = Some(inst.asm.op);
        }
        inst.notes.origin = self.origin;
        self.block().insts.push(inst);
    }

    pub fn fresh(&mut self, bank: Bank, dwords: usize) -> Slice {
        self.code.register(bank, dwords as u8, None)
    }

    pub fn pinned(&mut self, bank: Bank, dwords: usize, register: u16) -> Slice {
        self.code.register(bank, dwords as u8, Some(register))
    }

    /// Appends an instruction with a fresh destination.
    pub fn define(&mut self, bank: Bank, dwords: usize, inst: Inst) -> Parts {
        let result = self.fresh(bank, dwords);
        self.push(inst.dst(result));
        parts_of(result)
    }

    pub fn bound(&self, part: Part) -> u32 {
        match part {
            Part::Const(bits) => bits,
            Part::Cell(slice) => self.bounds[slice.first],
        }
    }

    /// Records that a result is at most `bound`, if that fits in 32 bits.
    pub fn bounded(&mut self, part: Part, bound: u64) -> Part {
        if let (Part::Cell(slice), Ok(bound)) = (part, u32::try_from(bound)) {
            self.bounds[slice.first] = self.bounds[slice.first].min(bound);
        }
        part
    }

    /// A vector part that goes to a scalar register must be the same in all lanes.
    pub fn assign(&mut self, to: Slice, parts: &[Part]) {
        for (to, &part) in to.singles().zip(parts) {
            let mov = Inst::new(to.bank.mov()).dst(to);
            self.push(match part {
                Part::Const(bits) => mov.src(0, Operand::dword(self.cpu, bits)),
                Part::Cell(from) if from.bank == to.bank => Inst::copy(to, from),
                Part::Cell(from) if from.bank == Bank::Scalar => mov.src(0, from),
                Part::Cell(from) => Inst::new(Op::VReadfirstlaneB32).dst(to).src(0, from),
            });
        }
    }

    pub fn copied(&mut self, bank: Bank, parts: &[Part]) -> Slice {
        let copy = self.fresh(bank, parts.len());
        self.assign(copy, parts);
        copy
    }

    fn reuse(&mut self, key: Computed, compute: impl FnOnce(&mut Self) -> Parts) -> Parts {
        let now = self.block().insts.len();
        if let Some((parts, used)) = self.computed.get_mut(&key).filter(|(_, used)| now - *used < REUSE_DISTANCE) {
            *used = now;
            return parts.clone();
        }
        let parts = compute(self);
        self.computed.insert(key, (parts.clone(), now));
        parts
    }

    fn as_tuple(&self, bank: Bank, parts: &[Part]) -> Option<Slice> {
        let Part::Cell(first) = parts[0] else { return None };
        let slice = first.part(0, parts.len() as u8);
        let whole = self.code.cells[first.first].whole;
        let fits =
            whole.contains(slice) && slice.offset_in(whole).is_multiple_of(bank.alignment(slice.dwords, self.cpu));
        (slice.bank == bank && fits && slice.singles().map(Part::Cell).eq(parts.iter().copied())).then_some(slice)
    }

    /// The parts in adjacent registers of a bank.
    pub fn tuple(&mut self, bank: Bank, parts: &[Part]) -> Slice {
        self.as_tuple(bank, parts).unwrap_or_else(|| {
            let copy = self.reuse(Computed::Tuple(bank, parts.into()), |b| parts_of(b.copied(bank, parts)));
            self.as_tuple(bank, &copy).expect("a fresh register is a tuple")
        })
    }

    pub fn vgprs(&mut self, parts: &[Part]) -> Slice {
        self.tuple(Bank::Vector, parts)
    }

    pub fn sgprs(&mut self, parts: &[Part]) -> Slice {
        self.tuple(Bank::Scalar, parts)
    }

    /// An inline constant or a 32-bit literal.
    fn immediate(&self, ty: Type, parts: &[Part]) -> Option<Operand> {
        // 16-bit inline constants come with 16-bit instructions.
        let ty = if ty.bits() == 16 && !self.has(Features::INSTS_16_BIT) { Type::B32 } else { ty };
        Operand::constant(self.cpu, ty, constant(parts)?).filter(|operand| parts.len() == 1 || !operand.is_literal())
    }

    /// An inline constant, or else scalar registers.
    pub fn scalar_arg(&mut self, parts: &[Part]) -> Arg {
        let ty = if parts.len() == 1 { Type::B32 } else { Type::B64 };
        let inline = self.immediate(ty, parts).filter(|operand| !operand.is_literal());
        inline.map_or_else(|| self.sgprs(parts).into(), Arg::Fixed)
    }

    /// A scalar ALU instruction that lacks its destination.
    pub fn scalar_inst(&mut self, op: Op, sources: &[&[Part]]) -> Inst {
        let mut inst = Inst::new(op);
        for (index, parts) in sources.iter().enumerate() {
            let has_room = parts.len() == 1 && inst.asm.literal().is_none();
            let literal = if has_room { self.immediate(Type::B32, parts) } else { None };
            inst = inst.src(index, literal.map_or_else(|| self.scalar_arg(parts), Arg::Fixed));
        }
        inst
    }

    pub fn scalar(&mut self, op: Op, sources: &[&[Part]]) -> Parts {
        let inst = self.scalar_inst(op, sources);
        self.define(Bank::Scalar, op.info().dst.map_or(1, Type::dwords).into(), inst)
    }

    /// A vector ALU instruction that lacks its destinations. At most one source uses the constant bus.
    pub fn vector_inst(&mut self, op: Op, sources: &[Source]) -> Inst {
        let mut sources: SmallVec<[&Source; 3]> = sources.iter().collect();
        let is_vector = |source: &Source| any_vector(&source.parts);
        let wants_swap = sources.len() > 1 && is_vector(sources[0]) && !is_vector(sources[1]);
        let swap = if wants_swap { swapped(op) } else { None };
        if swap.is_some() {
            sources.swap(0, 1);
        }
        let mut inst = Inst::new(swap.unwrap_or(op));
        let row = inst.asm.info();
        let takes_literal = inst.asm.op.opcode(self.cpu).is_some_and(|opcode| opcode.format < Format::Vop3)
            && sources.iter().all(|source| !source.neg && !source.abs)
            && sources[1..].iter().all(|source| is_vector(source));
        let only_vgprs = row.is(Traits::REGISTER_SRC) || row.format() == Format::Vintrp;
        let mut bus = (row.src[2] == Some(Type::Mask) || row.reads.contains(Implicit::VCC)).then_some(&[][..]);
        for (index, source) in sources.into_iter().enumerate() {
            let ty = row.src[index].unwrap_or(Type::B32);
            let parts = &source.parts[..];
            let arg = match self.immediate(ty, parts) {
                _ if ty == Type::Mask => self.sgprs(parts).into(),
                _ if only_vgprs || is_vector(source) => self.vgprs(parts).into(),
                Some(inline) if !inline.is_literal() => inline.into(),
                _ if *bus.get_or_insert(parts) != parts => self.vgprs(parts).into(),
                Some(literal) if takes_literal => Arg::Fixed(literal),
                _ => self.sgprs(parts).into(),
            };
            inst = inst.src(index, arg);
            inst.asm.modifiers.neg |= u8::from(source.neg) << index;
            inst.asm.modifiers.abs |= u8::from(source.abs) << index;
        }
        inst
    }

    /// The result's parts, then those of the lane mask if the operation writes one.
    pub fn vector(&mut self, op: Op, sources: &[Source]) -> Parts {
        self.reuse(Computed::Vector(op, sources.into()), |b| {
            let inst = b.vector_inst(op, sources);
            b.complete(inst)
        })
    }

    /// Gives a vector ALU instruction its destinations and appends it.
    pub fn complete(&mut self, mut inst: Inst) -> Parts {
        let row = inst.asm.info();
        let mut result = Parts::new();
        if let Some(ty) = row.dst {
            let dst = self.fresh(Bank::Vector, ty.dwords().into());
            inst = inst.dst(dst);
            result = parts_of(dst);
        }
        if !row.sdst {
            self.push(inst);
            return result;
        }
        // A literal fits only the short encoding, which can only write VCC.
        let needs_vcc = Instruction::literal(&inst.asm).is_some();
        let mask = if needs_vcc { self.pinned(Bank::Scalar, 2, VCC) } else { self.fresh(Bank::Scalar, 2) };
        self.push(inst.with(Role::Sdst, mask));
        result.extend(parts_of(if needs_vcc { self.copied(Bank::Scalar, &parts_of(mask)) } else { mask }));
        result
    }

    /// The scalar operation if no source is in a VGPR, else the vector one.
    pub fn either(&mut self, scalar: Op, vector: Op, sources: &[Part]) -> Part {
        if any_vector(sources) || !scalar.exists_on(self.cpu) {
            self.vector_of(vector, sources)
        } else {
            let sources: SmallVec<[&[Part]; 2]> = sources.chunks(1).collect();
            self.scalar(scalar, &sources)[0]
        }
    }

    /// One operation for `op` and the maker of one of its sources, if there is one that needs no source moved. The
    /// maker is often dead then, and otherwise nothing is lost.
    fn fused(&self, op: Op, sources: &[Part]) -> Option<(Op, [Part; 3])> {
        use Op::*;
        let &[a, b] = sources else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(inner, other)| {
            let &(maker, [x, y]) = self.makers.get(&inner)?;
            let (fused, parts) = match (op, maker) {
                (VAddU32 | VAddCoU32, VMulU32U24) => (VMadU32U24, [x, y, other]),
                (VAddU32 | VAddCoU32, VMulI32I24) => (VMadI32I24, [x, y, other]),
                (VAddU32, VXorB32) => (VXadU32, [x, y, other]),
                (VAddU32, VLshlrevB32) => (VLshlAddU32, [y, x, other]),
                (VAddU32, VAddU32) => (VAdd3U32, [x, y, other]),
                (VOrB32, VLshlrevB32) => (VLshlOrB32, [y, x, other]),
                (VOrB32, VAndB32) => (VAndOrB32, [x, y, other]),
                (VOrB32, VOrB32) => (VOr3B32, [x, y, other]),
                (VLshlrevB32, VAddU32) if inner == b => (VAddLshlU32, [x, y, other]),
                _ => return None,
            };
            let is_literal =
                |part: &Part| part.constant().is_some_and(|bits| Operand::dword(self.cpu, bits).is_literal());
            let scalars = parts.iter().filter(|part| !part.is_vector() && part.constant().is_none()).count();
            (fused.exists_on(self.cpu) && scalars <= 1 && !parts.iter().any(is_literal)).then_some((fused, parts))
        })
    }

    /// A vector operation on single dwords.
    pub fn vector_of(&mut self, op: Op, sources: &[Part]) -> Part {
        if let Some((fused, parts)) = self.fused(op, sources) {
            return self.vector_of(fused, &parts);
        }
        let sources: SmallVec<[Source; 3]> = sources.iter().map(|&part| part.into()).collect();
        let result = self.vector(op, &sources)[0];
        if let [a, b] = &sources[..] {
            self.makers.insert(result, (op, [a.parts[0], b.parts[0]]));
        }
        result
    }
}
