//! How code finds private memory. Outside HSA the loader tells it, and under HSA the launch.

use gcnsim_isa::{Features, Processor};

use crate::address_map::SCRATCH;

/// The descriptor of private memory, in which the hardware interleaves 64 lanes by `element_bytes`.
pub fn scratch_descriptor(processor: Processor, element_bytes: u8) -> [u32; 4] {
    const SWIZZLE: u32 = 1 << 31;
    const ADD_LANE_WITH_INDEX_STRIDE_64: u32 = 1 << 23 | 3 << 21;
    const SOME_VALID_FORMAT: u32 = 0xf000;
    let mut format = 0;
    if processor.has(Features::SWIZZLE_ELEMENT_SIZE) {
        format |= (element_bytes.max(2).ilog2() - 1) << 19;
    }
    if !processor.has(Features::ADD_TID_EXTENDS_STRIDE) {
        format |= SOME_VALID_FORMAT;
    }
    [SCRATCH as u32, (SCRATCH >> 32) as u32 | SWIZZLE, u32::MAX, ADD_LANE_WITH_INDEX_STRIDE_64 | format]
}
