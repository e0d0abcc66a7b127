//! How many wavefronts of a kernel a compute unit holds at once, and what stops it from holding more.

use std::fmt;

use gcnsim_isa::{Features, Processor, WAVE_LANES};
use gcnsim_launch::abi::Prepared;
use serde::Serialize;

pub const SIMDS: usize = 4;
/// What a wavefront always takes on the chips that initialise SGPRs wrongly.
const FIXED_SGPRS: u32 = 96;
/// Each workgroup of several wavefronts takes one.
const BARRIERS: u32 = 16;

/// What a launch asks of a compute unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Resources {
    /// With the AGPRs, as `Processor::vector_registers` counts them.
    pub vgprs: u32,
    /// With VCC and the other reserved ones.
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub group_items: u32,
}

impl From<&Prepared> for Resources {
    fn from(launch: &Prepared) -> Self {
        let vgprs = launch.vector_registers.into();
        let sgprs = launch.sgprs.into();
        Resources { vgprs, sgprs, lds_bytes: launch.lds_bytes, group_items: launch.grid.group_items() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// Nothing but the number of wavefronts that a SIMD can hold.
    Hardware,
    Vgprs,
    Sgprs,
    Lds,
    /// Only whole workgroups fit, and only so many.
    GroupSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// On the fullest SIMD.
    pub waves_per_simd: u32,
    /// The most that a SIMD holds of any kernel.
    pub max_waves_per_simd: u32,
    /// At least 1, even where [`fits`](Self::fits) is false.
    pub groups_per_unit: u32,
    pub waves_per_group: u32,
    pub limit: Limit,
    /// False where one workgroup needs more registers than a unit has, so that hardware would not start it.
    pub fits: bool,
}

impl Occupancy {
    pub fn of(processor: Processor, resources: Resources) -> Occupancy {
        let fitting = |total: u32, count: u32, granule: u32| total / granule / count.div_ceil(granule).max(1);
        let sgprs = if processor.has(Features::SGPR_INIT_BUG) { FIXED_SGPRS } else { resources.sgprs };
        let waves_per_group = resources.group_items.div_ceil(WAVE_LANES as u32).max(1);
        let groups_in = |waves_per_simd: u32| waves_per_simd * SIMDS as u32 / waves_per_group;
        let barriers = if waves_per_group > 1 { BARRIERS } else { u32::MAX };
        let budget = processor.registers;
        let limits = [
            (Limit::GroupSize, groups_in(budget.waves_per_simd).min(barriers)),
            (Limit::Vgprs, groups_in(fitting(budget.vgprs_per_simd, resources.vgprs, budget.vgpr_granule))),
            (Limit::Sgprs, groups_in(fitting(budget.sgprs_per_simd, sgprs, budget.sgpr_granule))),
            (Limit::Lds, fitting(processor.lds.bytes_per_unit, resources.lds_bytes, processor.lds_granule())),
        ];
        let (limit, groups) =
            limits.into_iter().fold(limits[0], |least, next| if next.1 < least.1 { next } else { least });
        let groups_per_unit = groups.max(1);
        let waves_per_simd = (groups_per_unit * waves_per_group).div_ceil(SIMDS as u32);
        let max_waves_per_simd = budget.waves_per_simd;
        let limit = if waves_per_simd == max_waves_per_simd { Limit::Hardware } else { limit };
        Occupancy { waves_per_simd, max_waves_per_simd, groups_per_unit, waves_per_group, limit, fits: groups > 0 }
    }
}

impl fmt::Display for Occupancy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {} wavefronts per SIMD", self.waves_per_simd, self.max_waves_per_simd)?;
        f.write_str(match self.limit {
            Limit::Hardware => "",
            Limit::Vgprs => ", limited by VGPRs",
            Limit::Sgprs => ", limited by SGPRs",
            Limit::Lds => ", limited by LDS",
            Limit::GroupSize => ", limited by the workgroup size",
        })?;
        f.write_str(if self.fits { "" } else { " (hardware could not hold even one workgroup)" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcest_resource_decides() {
        let cases = [
            (Processor::GFX900, 24, 80, 0, 256, 10, Limit::Hardware),
            (Processor::GFX900, 25, 80, 0, 256, 9, Limit::Vgprs),
            (Processor::GFX900, 129, 16, 0, 64, 1, Limit::Vgprs),
            (Processor::GFX900, 8, 81, 0, 64, 8, Limit::Sgprs),
            (Processor::from_name("tonga").unwrap(), 8, 16, 0, 64, 8, Limit::Sgprs),
            (Processor::GFX700, 8, 104, 0, 64, 4, Limit::Sgprs),
            (Processor::GFX600, 8, 16, 6400, 256, 10, Limit::Hardware),
            (Processor::GFX700, 8, 16, 6400, 256, 9, Limit::Lds),
            (Processor::GFX900, 8, 16, 65536, 64, 1, Limit::Lds),
            (Processor::GFX900, 8, 16, 0, 128, 8, Limit::GroupSize),
            (Processor::GFX900, 8, 16, 0, 1024, 8, Limit::GroupSize),
            (Processor::GFX900, 36, 16, 0, 1024, 4, Limit::Vgprs),
            (Processor::GFX908, Processor::GFX908.vector_registers(30, 64), 16, 0, 256, 4, Limit::Vgprs),
            (Processor::GFX90A, Processor::GFX90A.vector_registers(61, 65), 16, 0, 256, 3, Limit::Vgprs),
            (Processor::GFX942, 64, 16, 0, 256, 8, Limit::Hardware),
            (Processor::GFX942, 8, 16, 32768, 256, 2, Limit::Lds),
            (Processor::GFX950, 8, 16, 32768, 256, 4, Limit::Lds),
        ];
        for (processor, vgprs, sgprs, lds_bytes, group_items, waves, limit) in cases {
            let resources = Resources { vgprs, sgprs, lds_bytes, group_items };
            let occupancy = Occupancy::of(processor, resources);
            assert_eq!(
                (occupancy.waves_per_simd, occupancy.limit, occupancy.fits),
                (waves, limit, true),
                "{resources:?}"
            );
        }
    }

    #[test]
    fn a_group_that_cannot_fit_says_so() {
        let occupancy =
            Occupancy::of(Processor::GFX900, Resources { vgprs: 128, group_items: 1024, ..Resources::default() });
        assert_eq!((occupancy.groups_per_unit, occupancy.fits), (1, false));
    }
}
