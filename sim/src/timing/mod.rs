//! The timed engine: a scheduler over the same step function as the fast one, which also counts cycles.
//!
//! A [`Model`] holds what is fixed for a dispatch. Workgroups are dealt in turn to compute units. A [`ComputeUnit`] steps its
//! wavefronts in the order that its pipeline gives, and tells a [`Recorder`] where every cycle went.
//! `docs/timing.md` has the rules, and what they leave out.

mod backing;
mod cache;
mod chip;
mod coalesce;
mod costs;
mod counters;
mod memory_hierarchy;
mod occupancy;
mod parameters;
mod pipeline;
mod ready_queue;
mod record;
mod sample;
mod tally;
#[cfg(test)]
mod tests;
mod unit;

use gcnsim_isa::Result;
use gcnsim_launch::{AddressSpace, Dispatch, Outcome};

pub use self::chip::Run;
use self::costs::IssueCost;
pub use self::counters::InFlight;
pub use self::memory_hierarchy::Traffic;
pub use self::occupancy::{Limit, Occupancy, Resources, SIMDS};
pub use self::parameters::{Basis, Overrides, Parameter, Parameters};
pub use self::pipeline::{IgnoredConflicts, LdsTotals};
pub use self::record::{Activity, Recorder, Span, Timeline};
pub use self::sample::GroupSample;
pub use self::tally::{InstructionTally, LdsTally, Sample, Tally};
pub use self::unit::{ComputeUnit, GroupFault, Turn};
use crate::engine::device::Device;
use crate::engine::launch::{Launch, RunOptions};

/// The chip that a dispatch runs on, and what each of its instructions costs there.
#[derive(Clone, Debug)]
pub struct Model {
    parameters: Parameters,
    occupancy: Occupancy,
    busy_units: u32,
    costs: Vec<IssueCost>,
    ignored: IgnoredConflicts,
    sample: Option<GroupSample>,
}

impl Model {
    pub fn new(launch: &Launch, overrides: &Overrides) -> Model {
        let program = launch.program();
        let prepared = launch.prepared();
        let parameters = Parameters::new(program.processor(), overrides);
        Model {
            occupancy: Occupancy::of(program.processor(), prepared.into()),
            busy_units: parameters.compute_units.min(prepared.grid.group_count()),
            costs: costs::issue_costs(program, &parameters),
            ignored: IgnoredConflicts::default(),
            sample: None,
            parameters,
        }
    }

    #[must_use]
    pub fn ignoring(self, ignored: IgnoredConflicts) -> Model {
        Model { ignored, ..self }
    }

    pub fn occupancy(&self) -> Occupancy {
        self.occupancy
    }

    /// The compute units that have work. Workgroup `g` runs on unit `g % busy_units`.
    pub fn busy_units(&self) -> u32 {
        self.busy_units
    }
}

/// What a timed dispatch gives besides its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// Until the last wavefront has ended.
    pub cycles: u64,
    pub occupancy: Occupancy,
    pub lds: LdsTotals,
    pub traffic: Traffic,
}

impl Timing {
    fn new(model: &Model) -> Timing {
        Timing { cycles: 0, occupancy: model.occupancy, lds: LdsTotals::default(), traffic: Traffic::default() }
    }

    /// Adds a dispatch that follows this one. The occupancy becomes the lower of the two.
    pub fn add_after(&mut self, next: &Timing) {
        self.add_beside(self.cycles + next.cycles, next.lds, next.traffic);
        self.occupancy = std::cmp::min_by_key(self.occupancy, next.occupancy, |occupancy| occupancy.waves_per_simd);
    }

    fn add_beside(&mut self, cycles: u64, lds: LdsTotals, traffic: Traffic) {
        self.cycles = self.cycles.max(cycles);
        self.lds.instructions += lds.instructions;
        self.lds.cycles += lds.cycles;
        self.lds.conflict_cycles += lds.conflict_cycles;
        self.traffic.l1_hits += traffic.l1_hits;
        self.traffic.l1_misses += traffic.l1_misses;
        self.traffic.l2_hits += traffic.l2_hits;
        self.traffic.l2_misses += traffic.l2_misses;
    }
}

impl Device {
    /// Runs a dispatch on the timed engine.
    pub fn run_timed(
        &self,
        dispatch: &Dispatch,
        buffers: &mut AddressSpace,
        options: &RunOptions,
        overrides: &Overrides,
    ) -> Result<(Outcome, Timing)> {
        let launch = self.launch(dispatch, buffers, options)?;
        let run = Model::new(&launch, overrides).run(&launch.attach(buffers), || (), || None::<()>)?;
        Ok((run.outcome, run.timing))
    }
}
