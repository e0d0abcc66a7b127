//! What attributes and metadata promise to a compiler. The reference holds a program to them.
//!
//! Dropping a promise never changes what a sound program computes, so passes need not keep them and the printer omits them.

use std::ops::{BitAnd, Range};

use crate::Value;

/// The kinds of access that are allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModRef {
    pub reads: bool,
    pub writes: bool,
}

impl ModRef {
    pub const NONE: ModRef = ModRef { reads: false, writes: false };
    pub const READ: ModRef = ModRef { reads: true, writes: false };
    pub const WRITE: ModRef = ModRef { reads: false, writes: true };
    pub const ANY: ModRef = ModRef { reads: true, writes: true };
}

impl Default for ModRef {
    fn default() -> Self {
        ModRef::ANY
    }
}

impl BitAnd for ModRef {
    type Output = ModRef;

    fn bitand(self, other: ModRef) -> ModRef {
        ModRef { reads: self.reads && other.reads, writes: self.writes && other.writes }
    }
}

/// `memory(..)`, or the attributes that it replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryEffects {
    /// Through pointers that are based on an argument.
    pub arguments: ModRef,
    pub other: ModRef,
}

impl BitAnd for MemoryEffects {
    type Output = MemoryEffects;

    fn bitand(self, effects: MemoryEffects) -> MemoryEffects {
        MemoryEffects { arguments: self.arguments & effects.arguments, other: self.other & effects.other }
    }
}

/// Pairs of a first value and an end, which may wrap.
pub type RangeList = Vec<(u128, u128)>;

/// Of a parameter, an argument or a result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Promises {
    pub noundef: bool,
    pub nonnull: bool,
    pub align: Option<u32>,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// The classes that it is not of, as in `llvm.is.fpclass`.
    pub nofpclass: u16,
    /// It lies in each of these.
    pub ranges: Vec<RangeList>,
    /// What the callee does through the pointer.
    pub access: ModRef,
    pub noalias: bool,
    /// No copy of the pointer can be used after the call.
    pub nocapture: bool,
    /// The callee returns this argument.
    pub returned: bool,
    /// Offsets from the pointer that the callee writes before it reads them.
    pub initializes: Vec<Range<i64>>,
    pub dead_on_return: bool,
}

/// An operand bundle of `llvm.assume`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub tag: String,
    pub operands: Vec<Value>,
}

/// A metadata node, where only its identity matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub usize);

/// `!tbaa`.
#[derive(Clone, Debug, PartialEq)]
pub struct AccessTag {
    /// The base type with the offset in it, then the member that lies there, and so on to the root of all types.
    pub path: Vec<(NodeId, u64)>,
}

impl AccessTag {
    pub fn may_alias(&self, other: &AccessTag) -> bool {
        let root = |tag: &AccessTag| tag.path.last().map(|&(node, _)| node);
        root(self) != root(other) || self.may_reach(other) || other.may_reach(self)
    }

    /// Whether this access may be to a part of an object that `outer` accesses.
    fn may_reach(&self, outer: &AccessTag) -> bool {
        self.path.first().is_some_and(|base| outer.path.contains(base))
    }
}

/// The memories that a fence orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FencedSpaces {
    pub local: bool,
    pub global: bool,
}

impl FencedSpaces {
    pub const ALL: FencedSpaces = FencedSpaces { local: true, global: true };
}

/// What an instruction's attributes, metadata and operand bundles say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub result: Promises,
    /// Of a call.
    pub args: Vec<Promises>,
    pub attributes: crate::Attributes,
    pub bundles: Vec<Bundle>,
    /// `!fpmath`: the error allowed, in units in the last place.
    pub ulps: Option<f32>,
    pub tbaa: Option<AccessTag>,
    /// `!tbaa.struct`: the bytes of a copy that are not padding.
    pub fields: Option<Vec<Range<u64>>>,
    /// `!alias.scope`.
    pub scopes: Vec<NodeId>,
    /// `!noalias`.
    pub foreign_scopes: Vec<NodeId>,
    /// `!noalias.addrspace`.
    pub excluded_spaces: RangeList,
    /// `!amdgpu.noclobber`: the kernel has not written what this loads.
    pub is_unclobbered: bool,
    /// From `!mmra`.
    pub fenced: Option<FencedSpaces>,
    /// The parser has chosen one result where a compiler may choose another, as for `llvm.objectsize`.
    pub is_chosen: bool,
    /// A promise that is not kept here, by name.
    pub unknown: Option<&'static str>,
}
