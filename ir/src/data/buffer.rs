//! What the buffer intrinsics do, and where their operands are.

use super::{Intrinsic, RmwOp};

/// The operands are the data (none for a load, two for `CmpSwap`: new, then expected), the descriptor, the index if
/// `indexed`, the offset, the scalar offset, the format if it is an immediate, and the cache bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferAccess {
    pub kind: BufferKind,
    pub indexed: bool,
    pub format: Option<BufferFormat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Load,
    Store,
    Atomic(RmwOp),
    CmpSwap,
}

/// Where an access that converts its data finds the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferFormat {
    Descriptor,
    /// The data format in 4 bits, and above them the number format.
    Immediate,
}

impl BufferAccess {
    pub const PLAIN_LOAD: BufferAccess = BufferAccess { kind: BufferKind::Load, indexed: false, format: None };

    /// The position of the descriptor among the operands.
    pub fn descriptor(self) -> usize {
        match self.kind {
            BufferKind::Load => 0,
            BufferKind::Store | BufferKind::Atomic(_) => 1,
            BufferKind::CmpSwap => 2,
        }
    }

    /// The position of the offset.
    pub fn offset(self) -> usize {
        self.descriptor() + 1 + usize::from(self.indexed)
    }
}

impl Intrinsic {
    /// For the `raw` and `struct` families. The parser makes their `ptr` forms into these.
    pub fn buffer_access(self) -> Option<BufferAccess> {
        let (family, action) = self.name().strip_prefix("amdgcn.")?.split_once("buffer.")?;
        let (action, format) = match action.strip_suffix(".format") {
            Some(action) => (action, Some(BufferFormat::Descriptor)),
            None => (action, family.ends_with(".t").then_some(BufferFormat::Immediate)),
        };
        let kind = match action.strip_prefix("atomic.").unwrap_or(action) {
            "load" if family != "s." => BufferKind::Load,
            "store" => BufferKind::Store,
            "cmpswap" => BufferKind::CmpSwap,
            "swap" => BufferKind::Atomic(RmwOp::Xchg),
            "smin" => BufferKind::Atomic(RmwOp::Min),
            "smax" => BufferKind::Atomic(RmwOp::Max),
            "inc" => BufferKind::Atomic(RmwOp::UIncWrap),
            "dec" => BufferKind::Atomic(RmwOp::UDecWrap),
            other => BufferKind::Atomic(RmwOp::from_name(other)?),
        };
        Some(BufferAccess { kind, indexed: family.starts_with("struct"), format })
    }
}
