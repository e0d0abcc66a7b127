//! Instructions. An [`Op`] holds the operands; the [`Inst`] around it holds the result type and the place.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use cranelift_entity::entity_impl;
use gcnsim_isa::Span;
use smallvec::SmallVec;

use super::{
    BlockId, ConstId, Convention, FileId, ImageAccess, Intrinsic, MachineIntrinsic, ParamAttrs, Type, keywords,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Inst(InstId),
    /// The function's parameter at this position.
    Arg(u32),
    Const(ConstId),
}

impl From<InstId> for Value {
    fn from(id: InstId) -> Value {
        Value::Inst(id)
    }
}

impl From<ConstId> for Value {
    fn from(id: ConstId) -> Value {
        Value::Const(id)
    }
}

keywords! {
    BinOp {
        Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem",
        Shl "shl", LShr "lshr", AShr "ashr", And "and", Or "or", Xor "xor",
        FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem",
    }
}

impl BinOp {
    pub fn is_float(self) -> bool {
        self >= BinOp::FAdd
    }

    pub fn is_commutative(self) -> bool {
        matches!(self, BinOp::Add | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor | BinOp::FAdd | BinOp::FMul)
    }
}

keywords! {
    CastOp {
        Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext",
        FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp",
        PtrToInt "ptrtoint", IntToPtr "inttoptr", Bitcast "bitcast", AddrSpaceCast "addrspacecast",
    }
}

keywords! {
    IntPredicate { Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle", }
}

impl IntPredicate {
    pub fn is_signed(self) -> bool {
        self >= IntPredicate::Sgt
    }
}

keywords! {
    /// As a number, its bits say which relations satisfy it: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
}

keywords! {
    RmwOp {
        Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor",
        Max "max", Min "min", UMax "umax", UMin "umin",
        UIncWrap "uinc_wrap", UDecWrap "udec_wrap", USubCond "usub_cond", USubSat "usub_sat",
        FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", FMaximum "fmaximum", FMinimum "fminimum",
    }
}

impl RmwOp {
    pub fn is_float(self) -> bool {
        self >= RmwOp::FAdd
    }
}

keywords! {
    Ordering {
        Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release", AcqRel "acq_rel", SeqCst "seq_cst",
    }
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
    }

    pub fn releases(self) -> bool {
        self >= Ordering::Release
    }
}

keywords! {
    /// Narrowest first. A `-one-as` scope reads as the plain one, which orders no less.
    Scope { SingleThread "singlethread", Wavefront "wavefront", Workgroup "workgroup", Agent "agent", System "", }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    pub ordering: Ordering,
    pub scope: Scope,
}

/// An instruction's optional keywords, and the metadata that is either there or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u32);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const NUW: Flags = Flags(1);
    pub const NSW: Flags = Flags(1 << 1);
    pub const EXACT: Flags = Flags(1 << 2);
    pub const DISJOINT: Flags = Flags(1 << 3);
    pub const NNEG: Flags = Flags(1 << 4);
    pub const SAMESIGN: Flags = Flags(1 << 5);
    pub const INBOUNDS: Flags = Flags(1 << 6);
    pub const NUSW: Flags = Flags(1 << 7);
    pub const REASSOC: Flags = Flags(1 << 8);
    pub const NNAN: Flags = Flags(1 << 9);
    pub const NINF: Flags = Flags(1 << 10);
    pub const NSZ: Flags = Flags(1 << 11);
    pub const ARCP: Flags = Flags(1 << 12);
    pub const CONTRACT: Flags = Flags(1 << 13);
    pub const AFN: Flags = Flags(1 << 14);
    pub const FAST: Flags = Flags(0x7f << 8);
    pub const VOLATILE: Flags = Flags(1 << 15);
    /// Of `cmpxchg`.
    pub const WEAK: Flags = Flags(1 << 16);
    /// `!invariant.load`.
    pub const INVARIANT: Flags = Flags(1 << 17);
    /// `!fpmath`: the result may be less exact than IEEE's.
    pub const FPMATH: Flags = Flags(1 << 18);

    const KEYWORDS: &[(Flags, &str)] = &[
        (Flags::INBOUNDS, "inbounds"),
        (Flags::NUSW, "nusw"),
        (Flags::NUW, "nuw"),
        (Flags::NSW, "nsw"),
        (Flags::EXACT, "exact"),
        (Flags::DISJOINT, "disjoint"),
        (Flags::NNEG, "nneg"),
        (Flags::SAMESIGN, "samesign"),
        (Flags::REASSOC, "reassoc"),
        (Flags::NNAN, "nnan"),
        (Flags::NINF, "ninf"),
        (Flags::NSZ, "nsz"),
        (Flags::ARCP, "arcp"),
        (Flags::CONTRACT, "contract"),
        (Flags::AFN, "afn"),
        (Flags::WEAK, "weak"),
        (Flags::VOLATILE, "volatile"),
    ];

    pub(crate) fn from_keyword(word: &str) -> Option<Flags> {
        let single = || Flags::KEYWORDS.iter().find(|entry| entry.1 == word).map(|entry| entry.0);
        if word == "fast" { Some(Flags::FAST) } else { single() }
    }

    pub(crate) fn keywords(self) -> impl Iterator<Item = &'static str> {
        Flags::KEYWORDS.iter().filter(move |entry| self.has(entry.0)).map(|entry| entry.1)
    }

    /// Whether all of `flags` are set.
    pub fn has(self, flags: Flags) -> bool {
        self & flags == flags
    }

    pub fn has_any(self, flags: Flags) -> bool {
        self & flags != Flags::NONE
    }

    #[must_use]
    pub fn without(self, flags: Flags) -> Flags {
        Flags(self.0 & !flags.0)
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

impl BitAnd for Flags {
    type Output = Flags;

    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}

/// What a call says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub convention: Convention,
    /// The attributes of the first arguments; the rest have none.
    pub params: Vec<ParamAttrs>,
    pub noinline: bool,
    /// For a call with variable arguments, which does not run: how many are fixed.
    pub fixed_args: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub template: String,
    pub constraints: String,
}

/// Alignments are in bytes, and always given.
#[rustfmt::skip]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Binary { op: BinOp, lhs: Value, rhs: Value },
    FNeg(Value),
    ICmp { predicate: IntPredicate, lhs: Value, rhs: Value },
    FCmp { predicate: FloatPredicate, lhs: Value, rhs: Value },
    Cast { op: CastOp, value: Value },
    Select { condition: Value, if_true: Value, if_false: Value },
    Freeze(Value),
    /// One entry for each distinct predecessor, however many edges come from it.
    Phi(Vec<(BlockId, Value)>),

    ExtractElement { vector: Value, index: Value },
    InsertElement { vector: Value, element: Value, index: Value },
    /// `None` in the mask gives poison.
    ShuffleVector { lhs: Value, rhs: Value, mask: Vec<Option<u32>> },
    ExtractValue { aggregate: Value, indices: Vec<u32> },
    InsertValue { aggregate: Value, element: Value, indices: Vec<u32> },

    Alloca { allocated: Type, count: Value, align: u32 },
    Gep { source: Type, base: Value, indices: Vec<Value> },
    Load { pointer: Value, align: u32, atomic: Option<Atomic> },
    Store { value: Value, pointer: Value, align: u32, atomic: Option<Atomic> },
    AtomicRmw { op: RmwOp, pointer: Value, value: Value, align: u32, atomic: Atomic },
    /// Gives `{ old value, i1 success }`.
    CmpXchg { pointer: Value, expected: Value, new: Value, align: u32, atomic: Atomic, failure: Ordering },
    Fence(Atomic),

    /// A direct call's callee is a [`Constant::Function`](super::Constant::Function). An intrinsic that
    /// [`Intrinsic`] lacks is called like any other function that has no body.
    Call { callee: Value, args: Vec<Value>, site: Box<CallSite> },
    Intrinsic { intrinsic: Intrinsic, args: Vec<Value> },
    Image { access: ImageAccess, args: Vec<Value> },
    Machine { intrinsic: MachineIntrinsic, args: Vec<Value> },
    InlineAsm { asm: Box<InlineAsm>, args: Vec<Value> },
    Br(BlockId),
    CondBr { condition: Value, if_true: BlockId, if_false: BlockId },
    Switch { value: Value, default: BlockId, cases: Vec<(u128, BlockId)> },
    Ret(Option<Value>),
    Unreachable,
}

/// Expands to the match over operands, for shared and for mutable access alike.
macro_rules! visit_operands {
    ($op:expr, $visit:ident) => {
        match $op {
            Op::FNeg(a)
            | Op::Freeze(a)
            | Op::Cast { value: a, .. }
            | Op::ExtractValue { aggregate: a, .. }
            | Op::Alloca { count: a, .. }
            | Op::Load { pointer: a, .. }
            | Op::CondBr { condition: a, .. }
            | Op::Switch { value: a, .. }
            | Op::Ret(Some(a)) => $visit(a),
            Op::Binary { lhs: a, rhs: b, .. }
            | Op::ICmp { lhs: a, rhs: b, .. }
            | Op::FCmp { lhs: a, rhs: b, .. }
            | Op::ShuffleVector { lhs: a, rhs: b, .. }
            | Op::ExtractElement { vector: a, index: b }
            | Op::InsertValue { aggregate: a, element: b, .. }
            | Op::Store { value: a, pointer: b, .. }
            | Op::AtomicRmw { pointer: a, value: b, .. } => {
                $visit(a);
                $visit(b);
            }
            Op::Select { condition: a, if_true: b, if_false: c }
            | Op::InsertElement { vector: a, element: b, index: c }
            | Op::CmpXchg { pointer: a, expected: b, new: c, .. } => {
                $visit(a);
                $visit(b);
                $visit(c);
            }
            Op::Gep { base: first, indices: rest, .. } | Op::Call { callee: first, args: rest, .. } => {
                $visit(first);
                for operand in rest {
                    $visit(operand);
                }
            }
            Op::Intrinsic { args, .. }
            | Op::Image { args, .. }
            | Op::Machine { args, .. }
            | Op::InlineAsm { args, .. } => {
                for operand in args {
                    $visit(operand);
                }
            }
            Op::Phi(incoming) => {
                for (_, operand) in incoming {
                    $visit(operand);
                }
            }
            Op::Fence(_) | Op::Br(_) | Op::Ret(None) | Op::Unreachable => {}
        }
    };
}

impl Op {
    /// Visits the operands in the order of the text.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |operand: &Value| visit(*operand);
        visit_operands!(self, visit);
    }

    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut visit = |operand: &mut Value| *operand = map(*operand);
        visit_operands!(self, visit);
    }

    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let mut operands = SmallVec::new();
        self.for_each_operand(|operand| operands.push(operand));
        operands
    }

    /// One for each edge, so a block may come twice.
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match self {
            Op::Br(target) => SmallVec::from_slice(&[*target]),
            Op::CondBr { if_true, if_false, .. } => SmallVec::from_buf([*if_true, *if_false]),
            Op::Switch { default, cases, .. } => {
                [*default].into_iter().chain(cases.iter().map(|case| case.1)).collect()
            }
            _ => SmallVec::new(),
        }
    }

    /// Maps a terminator's successors, or a phi's predecessors.
    pub fn map_blocks(&mut self, mut map: impl FnMut(BlockId) -> BlockId) {
        let mut visit = |block: &mut BlockId| *block = map(*block);
        match self {
            Op::Br(target) => visit(target),
            Op::CondBr { if_true, if_false, .. } => [if_true, if_false].into_iter().for_each(visit),
            Op::Switch { default, cases, .. } => {
                [default].into_iter().chain(cases.iter_mut().map(|case| &mut case.1)).for_each(visit);
            }
            Op::Phi(incoming) => incoming.iter_mut().map(|entry| &mut entry.0).for_each(visit),
            _ => {}
        }
    }

    /// The opcode, as the text spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Op::Binary { op, .. } => op.name(),
            Op::Cast { op, .. } => op.name(),
            Op::FNeg(_) => "fneg",
            Op::ICmp { .. } => "icmp",
            Op::FCmp { .. } => "fcmp",
            Op::Select { .. } => "select",
            Op::Freeze(_) => "freeze",
            Op::Phi(_) => "phi",
            Op::ExtractElement { .. } => "extractelement",
            Op::InsertElement { .. } => "insertelement",
            Op::ShuffleVector { .. } => "shufflevector",
            Op::ExtractValue { .. } => "extractvalue",
            Op::InsertValue { .. } => "insertvalue",
            Op::Alloca { .. } => "alloca",
            Op::Gep { .. } => "getelementptr",
            Op::Load { .. } => "load",
            Op::Store { .. } => "store",
            Op::AtomicRmw { .. } => "atomicrmw",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::Fence(_) => "fence",
            Op::Call { .. } | Op::Intrinsic { .. } | Op::Image { .. } | Op::Machine { .. } | Op::InlineAsm { .. } => {
                "call"
            }
            Op::Br(_) | Op::CondBr { .. } => "br",
            Op::Switch { .. } => "switch",
            Op::Ret(_) => "ret",
            Op::Unreachable => "unreachable",
        }
    }

    /// The keywords that this operation can carry.
    pub fn allowed_flags(&self) -> Flags {
        use BinOp::*;
        match self {
            Op::Binary { op: Add | Sub | Mul | Shl, .. } | Op::Cast { op: CastOp::Trunc, .. } => {
                Flags::NUW | Flags::NSW
            }
            Op::Binary { op: UDiv | SDiv | LShr | AShr, .. } => Flags::EXACT,
            Op::Binary { op: Or, .. } => Flags::DISJOINT,
            Op::Binary { op, .. } if op.is_float() => Flags::FAST,
            Op::Cast { op: CastOp::ZExt | CastOp::UiToFp, .. } => Flags::NNEG,
            Op::Cast { op: CastOp::FpTrunc | CastOp::FpExt, .. } | Op::FNeg(_) | Op::FCmp { .. } => Flags::FAST,
            Op::Select { .. } | Op::Phi(_) | Op::Call { .. } | Op::Intrinsic { .. } => Flags::FAST,
            Op::ICmp { .. } => Flags::SAMESIGN,
            Op::Gep { .. } => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Op::Load { .. } | Op::Store { .. } | Op::AtomicRmw { .. } => Flags::VOLATILE,
            Op::CmpXchg { .. } => Flags::VOLATILE | Flags::WEAK,
            _ => Flags::NONE,
        }
    }

    pub fn is_terminator(&self) -> bool {
        matches!(self, Op::Br(_) | Op::CondBr { .. } | Op::Switch { .. } | Op::Ret(_) | Op::Unreachable)
    }

    pub fn is_phi(&self) -> bool {
        matches!(self, Op::Phi(_))
    }

    /// The address that a load, store or atomic accesses.
    pub fn pointer(&self) -> Option<Value> {
        match *self {
            Op::Load { pointer, .. }
            | Op::Store { pointer, .. }
            | Op::AtomicRmw { pointer, .. }
            | Op::CmpXchg { pointer, .. } => Some(pointer),
            _ => None,
        }
    }
}

/// Where an instruction comes from. What a pass makes of an instruction inherits it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// In the IR text.
    pub span: Span,
    /// The line of the IR text, from 1; 0 where there is none.
    pub line: u32,
    /// The file and line that `!dbg` gives.
    pub source: Option<(FileId, u32)>,
    /// An index in [`Variables::points`](super::Variables::points).
    pub point: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    /// The result's type; [`Type::VOID`] where there is none.
    pub ty: Type,
    pub flags: Flags,
    pub origin: Origin,
}

impl Inst {
    pub fn new(op: Op, ty: Type) -> Self {
        Inst { op, ty, flags: Flags::NONE, origin: Origin::default() }
    }

    /// Whether it must stay even if nothing uses its result.
    pub fn has_side_effects(&self) -> bool {
        match &self.op {
            Op::Load { atomic, .. } => atomic.is_some() || self.flags.has(Flags::VOLATILE),
            Op::Intrinsic { intrinsic, .. } => intrinsic.has_side_effects(),
            Op::Image { access, .. } => access.operation.writes(),
            Op::Store { .. } | Op::AtomicRmw { .. } | Op::CmpXchg { .. } | Op::Fence(_) => true,
            Op::Call { .. } | Op::InlineAsm { .. } => true,
            op => op.is_terminator(),
        }
    }
}
