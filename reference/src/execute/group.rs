//! The workgroup that a thread is running.

use gcnsim_ir::{Constant, FencedSpaces, InstId, Intrinsic, Op};
use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::sieve::{Search, Sieve, Team};
use gcnsim_object::address_map::SHARED_APERTURE;

use super::Pause;
use super::collectives::Collectives;
use crate::launch::Launch;
use crate::mark::Mark;
use crate::memory::Home;
use crate::memory::Storage;
use crate::races::{Clock, History};
use crate::report::{Report, Stop};

pub struct Group<'a> {
    pub(super) launch: &'a Launch<'a>,
    pub(super) index: u32,
    pub(super) id: [u32; 3],
    pub(super) size: [u32; 3],
    pub(super) lds: Storage,
    pub(super) lds_history: History,
    /// To this sieve, the workgroups of a thread are one team with barriers between them.
    pub(super) lds_sieve: Sieve,
    pub(super) lds_team: Team,
    /// For the launch's sieve.
    pub(super) team: Team,
    /// Whether lanes are added to fill the last quad.
    pub(super) has_helpers: bool,
    pub(super) clock: Clock<'a>,
    /// What the barrier orders at which wavefronts are waiting.
    pub(super) fenced: FencedSpaces,
    pub(super) collectives: Collectives,
    /// Whether some lane has gone astray after a fault.
    pub(super) is_derailed: bool,
    is_polling: bool,
    /// Of all the workgroups that it has been.
    pub report: Report,
}

/// Those of the largest workgroup, with any helpers.
fn lanes(launch: &Launch) -> u32 {
    launch.dispatch.grid.group_items().next_multiple_of(4)
}

impl<'a> Group<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Result<Self, Stop> {
        let entry = &launch.module[launch.entry];
        let size = launch.whole_lds.size as usize;
        let is_wqm = |id: InstId| matches!(entry[id].op, Op::Intrinsic { intrinsic: Intrinsic::Wqm, .. });
        Ok(Group {
            launch,
            index: 0,
            id: [0; 3],
            size: [0; 3],
            lds: Storage::zeroed(size)?,
            lds_history: History::local(if launch.keeps_history() { size } else { 0 }),
            lds_sieve: Sieve::new(1, Search::Careful),
            lds_team: Team::new(lanes(launch)),
            team: Team::default(),
            has_helpers: entry.inst_ids().any(is_wqm),
            clock: Clock::new(0, 0, false, &launch.published),
            fenced: FencedSpaces::ALL,
            collectives: Collectives::default(),
            is_derailed: false,
            is_polling: false,
            report: Report { inconclusive: launch.broken_noalias(), ..Report::default() },
        })
    }

    pub fn start(&mut self, index: u32) {
        let launch = self.launch;
        self.index = index;
        self.id = launch.dispatch.grid.group_id(index);
        self.size = launch.dispatch.grid.group_size(self.id);
        self.clock = Clock::new(index, self.items(), launch.options.strict_lanes, &launch.published);
        self.fenced = FencedSpaces::ALL;
        self.collectives = Collectives::default();
        self.is_derailed = false;
        self.lds_history.clear();
        self.lds_team.pass_barrier();
        if self.lds_sieve.is_worn() {
            (self.lds_sieve, self.lds_team) = (Sieve::new(1, Search::Careful), Team::new(lanes(launch)));
        }
        self.team = Team::new(lanes(launch));
        self.lds.memory().fill(0..self.lds.size(), 0, launch.fresh_mark());
        if launch.verifies() {
            self.poison_lds();
        }
        for (range, id) in &launch.lds_copies {
            self.lds.memory().copy_from(range.start, launch.buffers[id.0].memory, 0, range.len(), |_, mark| mark);
        }
    }

    fn poison_lds(&self) {
        let module = self.launch.module;
        for (global, variable) in module.globals.values().zip(&self.launch.variables) {
            if let Some(variable) = variable.as_ref().filter(|variable| variable.home == Home::Lds)
                && global.absolute_address.is_none()
                && global.initializer.is_some_and(|id| module.constants[id] == Constant::Poison)
            {
                let start = (variable.address - SHARED_APERTURE) as usize;
                self.lds.memory().fill(start..start + variable.size as usize, 0, Mark::POISON);
            }
        }
    }

    pub fn index(&self) -> u32 {
        self.index
    }

    pub fn items(&self) -> usize {
        self.size.iter().product::<u32>() as usize
    }

    pub fn waves(&self) -> usize {
        self.items().div_ceil(WAVE_LANES)
    }

    /// Every wavefront is at a barrier, or has ended.
    pub fn pass_barrier(&mut self) -> Result<(), Stop> {
        self.close_collectives()?;
        if self.fenced.local {
            self.lds_team.pass_barrier();
        }
        if self.fenced.global {
            self.team.pass_barrier();
        }
        self.clock.pass_barrier(std::mem::replace(&mut self.fenced, FencedSpaces::ALL));
        Ok(())
    }

    /// Every wavefront has ended.
    pub fn finish(&mut self) -> Result<(), Stop> {
        self.close_collectives()?;
        self.close_copies();
        self.copy_lds_back();
        Ok(())
    }

    /// Only the bytes that have changed count as results.
    fn copy_lds_back(&self) {
        let lds = self.lds.memory();
        for (range, id) in &self.launch.lds_copies {
            let buffer = self.launch.buffers[id.0].memory;
            for (to, from) in range.clone().enumerate() {
                if (lds.bits(from, 1), lds.mark(from)) != (buffer.bits(to, 1), buffer.mark(to)) {
                    buffer.copy_from(to, lds, from, 1, |_, mark| mark);
                    buffer.note_written(to..to + 1);
                }
            }
        }
    }

    pub(super) fn note_pause(&mut self, pause: &Pause, has_polled: bool) {
        self.is_polling = has_polled && matches!(pause, Pause::Turn);
    }

    /// Whether the wavefront that last paused may be waiting for another workgroup.
    pub fn steps_aside(&self) -> bool {
        self.is_polling
    }
}
