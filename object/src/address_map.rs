//! Where things lie in the device's address space.
//!
//! The simulator and the reference use the same addresses, so a pointer that a kernel stores compares equal. Each
//! allocation opens a slot of its own, so its slot number translates an address, and an overrun reaches no neighbour.
//!
//! All of it lies above a Linux process's low executable and heap, and below its position-independent one, its
//! mappings and its stack. So a host pointer is never a valid device address, and a buffer can be mapped at its own.

pub const SLOT_BITS: u32 = 34;
pub const SLOT_BYTES: u64 = 1 << SLOT_BITS;

/// The dispatch packet, the queue, the kernel arguments and any other table that a driver would provide.
pub const DRIVER_DATA: u64 = 2 * SLOT_BYTES;
/// Where the kernel arguments start in it.
pub const KERNARG_OFFSET: u64 = 0x200;
/// The backing of private memory, which each wavefront sees for itself.
pub const SCRATCH: u64 = 3 * SLOT_BYTES;

/// The buffer of `printf`, hostcalls and the heap.
pub const SERVICES: u64 = 4 * SLOT_BYTES;
pub const MAX_BUFFERS: usize = 4096;
/// Half a slot, so that an access just past the end of a buffer never lands in the next.
pub const MAX_BUFFER_BYTES: u64 = SLOT_BYTES / 2;
pub const BUFFERS: Slots = Slots::new(16 * SLOT_BYTES, MAX_BUFFERS, 2531);

/// The first loaded code object, with its constants and global variables.
pub const IMAGE: u64 = BUFFERS.end() + 251 * SLOT_BYTES;
pub const MAX_IMAGES: usize = 1024;
pub const IMAGES: Slots = Slots::new(IMAGE, MAX_IMAGES, 633);

/// The flat windows onto LDS and private memory. gfx9 keeps only bits 63:48 of them, in `SH_MEM_BASES`.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;

/// A range of slots, numbered so that the first few lie as far apart as they can, and at no round distance: each
/// follows the last by the golden section of the range. A wild index then meets no other allocation.
#[derive(Clone, Copy, Debug)]
pub struct Slots {
    start: u64,
    /// A power of two.
    count: usize,
    /// An odd number of slots, and its inverse modulo `count`.
    step: usize,
    inverse: usize,
}

impl Slots {
    const fn new(start: u64, count: usize, step: usize) -> Slots {
        let mut inverse = 1;
        while inverse * step % count != 1 {
            inverse += 2;
        }
        Slots { start, count, step, inverse }
    }

    pub const fn end(self) -> u64 {
        self.start + self.count as u64 * SLOT_BYTES
    }

    /// Where the slot with this number starts.
    #[inline]
    pub const fn address(self, number: usize) -> u64 {
        self.start + (number.wrapping_mul(self.step) % self.count) as u64 * SLOT_BYTES
    }

    /// The number of the slot that holds an address.
    #[inline(always)]
    pub fn number(self, address: u64) -> Option<usize> {
        let position = address.wrapping_sub(self.start) >> SLOT_BITS;
        (position < self.count as u64).then(|| position as usize * self.inverse % self.count)
    }
}

/// A 32-bit constant pointer cannot hold a slot's address. For a launch that passes one, each of the first buffers can
/// also be read at a low address, with the high half that LLVM adds by default or the one that Mesa has it add.
pub const SHORT_POINTER_BYTES: u64 = 1 << 24;
const SHORT_POINTER_BUFFERS: u64 = 127;

pub fn short_pointer(address: u64) -> Option<u32> {
    let number = BUFFERS.number(address)? as u64;
    let offset = address % SLOT_BYTES;
    let fits = number < SHORT_POINTER_BUFFERS && offset < SHORT_POINTER_BYTES;
    fits.then(|| ((number + 1) * SHORT_POINTER_BYTES + offset) as u32)
}

pub fn short_pointer_target(pointer: u64) -> Option<u64> {
    let number = (u64::from(pointer as u32) / SHORT_POINTER_BYTES).checked_sub(1)?;
    let is_short = matches!(pointer >> 32, 0 | 0xffff_8000) && number < SHORT_POINTER_BUFFERS;
    is_short.then(|| BUFFERS.address(number as usize) + pointer % SHORT_POINTER_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_slot_has_one_number() {
        for slots in [BUFFERS, IMAGES] {
            for number in 0..slots.count {
                assert_eq!(slots.number(slots.address(number) + SLOT_BYTES - 1), Some(number));
            }
            assert_eq!((slots.number(slots.start - 1), slots.number(slots.end())), (None, None));
        }
    }

    /// The figures of `docs/code-objects.md`.
    #[test]
    fn no_32_bit_index_spans_the_distance_between_the_first_buffers() {
        for (buffers, element_bytes) in [(2, 8192), (5, 2048), (9, 1024), (22, 512), (34, 256), (90, 128), (213, 64)] {
            for (first, second) in (0..buffers).flat_map(|second| (0..second).map(move |first| (first, second))) {
                let distance = BUFFERS.address(first).abs_diff(BUFFERS.address(second));
                assert!(distance >= (element_bytes << 32) + MAX_BUFFER_BYTES, "buffers {first} and {second}");
            }
        }
    }

    #[test]
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    fn this_process_has_nothing_at_any_device_address() {
        for line in std::fs::read_to_string("/proc/self/maps").unwrap().lines() {
            let bound = |index| u64::from_str_radix(line.split(['-', ' ']).nth(index).unwrap(), 16).unwrap();
            assert!(bound(1) <= DRIVER_DATA || bound(0) >= IMAGES.end(), "{line}");
        }
    }
}
