//! What a driver writes to memory before a launch: the dispatch packet, the queue and the hidden arguments.

use gcnsim_object::address_map::{DRIVER_DATA, KERNARG_OFFSET, PRIVATE_APERTURE, SHARED_APERTURE};
use gcnsim_object::{Hidden, HiddenSlot};

use crate::{Grid, services};

pub const DISPATCH_PACKET_ADDRESS: u64 = DRIVER_DATA;
pub const DISPATCH_PACKET_BYTES: usize = 64;
/// A copy of the scratch descriptor, for code that loads it.
pub const SCRATCH_DESCRIPTOR_ADDRESS: u64 = DRIVER_DATA + 0x40;
pub const QUEUE_ADDRESS: u64 = DRIVER_DATA + 0x100;
pub const QUEUE_BYTES: usize = 256;
pub const KERNARG_ADDRESS: u64 = DRIVER_DATA + KERNARG_OFFSET;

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
                Hidden::PrintfBuffer => services::PRINTF_ADDRESS,
                Hidden::HostcallBuffer => services::HOSTCALL_ADDRESS,
                Hidden::Heap => services::HEAP_ADDRESS,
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
