//! How many workgroups a scheduler that keeps no time may hold at once, so that one can wait for another.

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::abi::Prepared;

use crate::host::lanes::Lanes;
use crate::state::wave::{SPARE_ROWS, Wave};

/// The wavefronts that the largest chip holds, and the host memory that resident ones may take.
const RESIDENT_WAVES: usize = 2560;
const RESIDENT_BYTES: usize = 40 << 20;

pub fn resident_groups(prepared: &Prepared) -> usize {
    let waves = (prepared.grid.group_items() as usize).div_ceil(WAVE_LANES);
    let wave_bytes = size_of::<Wave>() + usize::from(prepared.vector_rows() + SPARE_ROWS) * size_of::<Lanes>();
    let group_bytes = waves * wave_bytes + prepared.lds_bytes as usize;
    (RESIDENT_WAVES / waves).min(RESIDENT_BYTES / group_bytes)
}
