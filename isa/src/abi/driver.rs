//! What a driver writes to memory before a launch: the dispatch packet, the queue and the hidden arguments.

use crate::address_map::{DRIVER_DATA, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::{Grid, Os};

pub const DISPATCH_PACKET_ADDRESS: u64 = DRIVER_DATA;
pub const DISPATCH_PACKET_BYTES: usize = 64;
/// A copy of the scratch descriptor, for code that loads it.
pub const SCRATCH_DESCRIPTOR_ADDRESS: u64 = DRIVER_DATA + 0x40;
pub const QUEUE_ADDRESS: u64 = DRIVER_DATA + 0x100;
pub const QUEUE_BYTES: usize = 256;
pub const KERNARG_ADDRESS: u64 = DRIVER_DATA + 0x200;

/// Byte offsets in `hsa_kernel_dispatch_packet_t`.
pub mod packet {
    /// 16 bits.
    pub const DIMENSIONS: usize = 2;
    /// Three 16-bit numbers.
    pub const GROUP_SIZE: usize = 4;
    /// Three 32-bit numbers, in work-items.
    pub const GRID_SIZE: usize = 12;
    pub const PRIVATE_SEGMENT_SIZE: usize = 24;
    pub const GROUP_SEGMENT_SIZE: usize = 28;
    pub const KERNARG_ADDRESS: usize = 40;
}

/// Byte offsets in `amd_queue_t` of the apertures' high halves.
pub mod queue {
    pub const SHARED_APERTURE: usize = 0x40;
    pub const PRIVATE_APERTURE: usize = 0x44;
}

/// The kinds of hidden argument that have a value here. The rest (printf, hostcall, heap ...) are null.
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
        slot(Hidden::DynamicLdsSize, 120, 4),
        slot(Hidden::PrivateBase, 192, 4),
        slot(Hidden::SharedBase, 196, 4),
        slot(Hidden::QueuePtr, 200, 8),
    ],
};

/// Mesa's own block has 16 bytes, but on gfx7 and gfx8 LLVM looks for the apertures where HSA has them on any triple.
const MESA: HiddenBlock = HiddenBlock {
    align: 4,
    bytes: 256,
    slots: &[
        slot(Hidden::GridDims, 0, 4),
        slot(Hidden::GlobalOffset(0), 4, 4),
        slot(Hidden::GlobalOffset(1), 8, 4),
        slot(Hidden::GlobalOffset(2), 12, 4),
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

/// The facts of one launch that a driver hands to the kernel.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    pub grid: Grid,
    /// All of a workgroup's LDS.
    pub lds_bytes: u32,
    /// The part of it that the launch added.
    pub dynamic_lds: u32,
    pub scratch_bytes: u32,
}

fn put(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    for (byte, value) in bytes.iter_mut().skip(offset).take(size).zip(value.to_le_bytes()) {
        *byte = value;
    }
}

impl Driver {
    pub fn dispatch_packet(&self) -> [u8; DISPATCH_PACKET_BYTES] {
        const KERNEL_DISPATCH_TYPE: u64 = 2;
        let mut bytes = [0; DISPATCH_PACKET_BYTES];
        put(&mut bytes, 0, 2, KERNEL_DISPATCH_TYPE);
        put(&mut bytes, packet::DIMENSIONS, 2, self.grid.dimensions.into());
        for axis in 0..3 {
            put(&mut bytes, packet::GROUP_SIZE + 2 * axis, 2, self.grid.local[axis].into());
            put(&mut bytes, packet::GRID_SIZE + 4 * axis, 4, self.grid.global[axis].into());
        }
        put(&mut bytes, packet::PRIVATE_SEGMENT_SIZE, 4, self.scratch_bytes.into());
        put(&mut bytes, packet::GROUP_SEGMENT_SIZE, 4, self.lds_bytes.into());
        put(&mut bytes, packet::KERNARG_ADDRESS, 8, KERNARG_ADDRESS);
        bytes
    }

    pub fn queue(&self) -> [u8; QUEUE_BYTES] {
        let mut bytes = [0; QUEUE_BYTES];
        put(&mut bytes, queue::SHARED_APERTURE, 4, SHARED_APERTURE >> 32);
        put(&mut bytes, queue::PRIVATE_APERTURE, 4, PRIVATE_APERTURE >> 32);
        bytes
    }

    /// Writes hidden arguments into `segment`, leaving out what lies past its end.
    pub fn write_hidden(&self, slots: &[HiddenSlot], segment: &mut [u8]) {
        let Grid { global, local, offset, dimensions } = self.grid;
        for slot in slots {
            let value = match slot.kind {
                Hidden::BlockCount(axis) => (global[axis as usize] / local[axis as usize]).into(),
                Hidden::GroupSize(axis) => local[axis as usize].into(),
                Hidden::Remainder(axis) => (global[axis as usize] % local[axis as usize]).into(),
                Hidden::GlobalOffset(axis) => offset[axis as usize],
                Hidden::GridDims => dimensions.into(),
                Hidden::DynamicLdsSize => self.dynamic_lds.into(),
                Hidden::PrivateBase => PRIVATE_APERTURE >> 32,
                Hidden::SharedBase => SHARED_APERTURE >> 32,
                Hidden::QueuePtr => QUEUE_ADDRESS,
            };
            put(segment, slot.offset as usize, slot.size as usize, value);
        }
    }

    /// What precedes the explicit arguments under `amdgcn--`: group counts, the grid's size and the group's size.
    pub fn bare_prefix(&self) -> Vec<u8> {
        [self.grid.groups(), self.grid.global, self.grid.local]
            .concat()
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect()
    }
}
