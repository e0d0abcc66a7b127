//! Where things lie in the device's address space.
//!
//! The simulator and the reference use the same addresses, so a pointer that a kernel stores compares equal. Each
//! allocation opens a slot of its own, so its slot number translates an address, and an overrun reaches no neighbour.

pub const SLOT_BITS: u32 = 34;
pub const SLOT_BYTES: u64 = 1 << SLOT_BITS;

/// The loaded code object, with its constants and global variables.
pub const IMAGE: u64 = SLOT_BYTES;
/// The dispatch packet, the queue, the kernel arguments and any other table that a driver would provide.
pub const DRIVER_DATA: u64 = 2 * SLOT_BYTES;
/// Where the kernel arguments start in it.
pub const KERNARG_OFFSET: u64 = 0x200;
/// The backing of private memory, which each wavefront sees for itself.
pub const SCRATCH: u64 = 3 * SLOT_BYTES;
pub const FIRST_BUFFER: u64 = 16 * SLOT_BYTES;

/// A buffer descriptor holds a 48-bit address, which bounds the number of slots.
pub const MAX_BUFFERS: usize = 4096;
/// Half a slot, so that an access just past the end of a buffer never lands in the next.
pub const MAX_BUFFER_BYTES: u64 = SLOT_BYTES / 2;

/// The flat windows onto LDS and private memory. gfx9 keeps only bits 63:48 of them, in `SH_MEM_BASES`.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;
