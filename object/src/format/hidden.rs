//! The arguments that a driver adds after a kernel's own.

use crate::Os;

/// The kinds of hidden argument that have a value here. The rest are null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    /// Whole workgroups along an axis: a partial one is not counted.
    BlockCount(u8),
    GroupSize(u8),
    /// The size of the partial workgroup, or 0.
    Remainder(u8),
    GlobalOffset(u8),
    GridDims,
    DynamicLdsSize,
    PrivateBase,
    SharedBase,
    QueuePtr,
    PrintfBuffer,
    HostcallBuffer,
    Heap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HiddenSlot {
    pub kind: Hidden,
    pub offset: u32,
    pub size: u32,
}

const fn slot(kind: Hidden, offset: u32, size: u32) -> HiddenSlot {
    HiddenSlot { kind, offset, size }
}

/// The block that follows the explicit arguments, at which `llvm.amdgcn.implicitarg.ptr` points.
#[derive(Debug)]
pub struct HiddenBlock {
    pub align: u32,
    pub bytes: u32,
    /// With offsets from the start of the block.
    pub slots: &'static [HiddenSlot],
}

const HSA_BEFORE_5: HiddenBlock = HiddenBlock {
    align: 8,
    bytes: 56,
    slots: &[
        slot(Hidden::GlobalOffset(0), 0, 8),
        slot(Hidden::GlobalOffset(1), 8, 8),
        slot(Hidden::GlobalOffset(2), 16, 8),
        slot(Hidden::PrintfBuffer, 24, 8),
    ],
};

const HSA_FROM_5: HiddenBlock = HiddenBlock {
    align: 8,
    bytes: 256,
    slots: &[
        slot(Hidden::BlockCount(0), 0, 4),
        slot(Hidden::BlockCount(1), 4, 4),
        slot(Hidden::BlockCount(2), 8, 4),
        slot(Hidden::GroupSize(0), 12, 2),
        slot(Hidden::GroupSize(1), 14, 2),
        slot(Hidden::GroupSize(2), 16, 2),
        slot(Hidden::Remainder(0), 18, 2),
        slot(Hidden::Remainder(1), 20, 2),
        slot(Hidden::Remainder(2), 22, 2),
        slot(Hidden::GlobalOffset(0), 40, 8),
        slot(Hidden::GlobalOffset(1), 48, 8),
        slot(Hidden::GlobalOffset(2), 56, 8),
        slot(Hidden::GridDims, 64, 2),
        slot(Hidden::PrintfBuffer, 72, 8),
        slot(Hidden::HostcallBuffer, 80, 8),
        slot(Hidden::Heap, 96, 8),
        slot(Hidden::DynamicLdsSize, 120, 4),
        slot(Hidden::PrivateBase, 192, 4),
        slot(Hidden::SharedBase, 196, 4),
        slot(Hidden::QueuePtr, 200, 8),
    ],
};

/// Mesa's own block has 16 bytes, but on gfx7 and gfx8 LLVM looks for the apertures where HSA has them on any triple.
/// Our own `printf` looks for its buffer there too.
const MESA: HiddenBlock = HiddenBlock {
    align: 4,
    bytes: 256,
    slots: &[
        slot(Hidden::GridDims, 0, 4),
        slot(Hidden::GlobalOffset(0), 4, 4),
        slot(Hidden::GlobalOffset(1), 8, 4),
        slot(Hidden::GlobalOffset(2), 12, 4),
        slot(Hidden::PrintfBuffer, 72, 8),
        slot(Hidden::PrivateBase, 192, 4),
        slot(Hidden::SharedBase, 196, 4),
        slot(Hidden::QueuePtr, 200, 8),
    ],
};

impl HiddenBlock {
    /// `version` is the code object version, 2 to 6, which matters only under HSA.
    pub fn of(os: Os, version: u8) -> &'static HiddenBlock {
        match os {
            Os::Hsa if version >= 5 => &HSA_FROM_5,
            Os::Hsa => &HSA_BEFORE_5,
            Os::Mesa | Os::Bare | Os::Pal => &MESA,
        }
    }

    /// The slots of the block that follows explicit arguments ending at `explicit_end`.
    pub fn slots_after(&self, explicit_end: u32) -> Vec<HiddenSlot> {
        let start = explicit_end.checked_next_multiple_of(self.align).unwrap_or(u32::MAX);
        self.slots.iter().map(|slot| HiddenSlot { offset: start.saturating_add(slot.offset), ..*slot }).collect()
    }
}
