//! Timing a large grid by a part of it: a few compute units, each with the start of its share of the workgroups.

use super::{Model, Timing};
use crate::engine::launch::Launch;

#[derive(Clone, Debug)]
pub struct GroupSample {
    units: Vec<u32>,
    /// Of the workgroups that the busiest unit has, how many it runs.
    per_unit: u32,
    share: u32,
    /// How many workgroups are run, and how many the grid has.
    pub groups: u32,
    pub of: u32,
}

impl Model {
    /// Runs about `most` workgroups, and at least two fillings of one unit. It stays whole if the grid is no larger, or
    /// if a workgroup may wait for one that is left out.
    #[must_use]
    pub fn sampling(self, launch: &Launch, most: u32) -> Model {
        let of = launch.prepared().grid.group_count();
        let share = of.div_ceil(self.busy_units);
        let places = self.occupancy.groups_per_unit.max(1);
        let per_unit = most.min(share).next_multiple_of(places).max(2 * places).min(share);
        // Units that share an L2 are taken together, so that they help each other as they would in the whole.
        let mut units: Vec<u32> = (0..self.busy_units).collect();
        units.sort_by_key(|unit| unit % self.busy_l2s());
        units.truncate((most / per_unit).max(1) as usize);
        let groups = units.iter().map(|unit| (of - unit).div_ceil(self.busy_units).min(per_unit)).sum();
        let is_part = most < of && groups < of && !self.listens_to_other_groups(launch);
        Model { sample: is_part.then_some(GroupSample { units, per_unit, share, groups, of }), ..self }
    }

    pub fn sample(&self) -> Option<&GroupSample> {
        self.sample.as_ref()
    }

    /// The first workgroup that a unit is not to run.
    pub(super) fn end_of_share(&self, unit: u32, groups: u32) -> u32 {
        match &self.sample {
            Some(sample) if sample.units.contains(&unit) => groups.min(sample.per_unit.saturating_mul(self.busy_units)),
            Some(_) => 0,
            None => groups,
        }
    }
}

fn scaled(count: u64, whole: u32, part: u32) -> u64 {
    (u128::from(count) * u128::from(whole) / u128::from(part)) as u64
}

impl GroupSample {
    /// From a sum over the sample to one over the grid.
    pub fn scale(&self, count: &mut u64) {
        *count = scaled(*count, self.of, self.groups);
    }

    pub(super) fn extend(&self, timing: &mut Timing) {
        let Timing { cycles, lds, traffic, .. } = timing;
        *cycles = scaled(*cycles, self.share, self.per_unit);
        let lds = [&mut lds.instructions, &mut lds.cycles, &mut lds.conflict_cycles];
        let lines = [&mut traffic.l1_hits, &mut traffic.l1_misses, &mut traffic.l2_hits, &mut traffic.l2_misses];
        lds.into_iter().chain(lines).for_each(|count| self.scale(count));
    }
}
