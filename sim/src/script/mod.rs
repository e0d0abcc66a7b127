//! Scripts, by which the fast engine does the index arithmetic of thousands of workgroups once.
//!
//! Most of a short kernel turns a workgroup's id into addresses, and gets what its neighbour got plus a constant. A
//! [`rehearsal`] runs one workgroup, the lead, and proves that of each such instruction for a [`Region`] of the grid.
//! The script keeps the other instructions, in their order. It ends before a barrier, a branch on data or anything
//! unusual, and there the wavefront goes on in the ordinary way. A workgroup that follows a script does just what it
//! would have done without, to memory and in every fault.

mod drift;
mod facts;
mod region;
mod rehearsal;
mod replay;
mod rules;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use self::region::{Region, Shift};
use self::replay::Part;
use crate::machine::Round;
use crate::simd::{Simd, Task};
use crate::{Fault, Lanes, Machine, SimdLevel, Workgroup};

/// Workgroups that run without a script before the first rehearsal, which costs about as much as they do. Each later
/// one waits for twice as many, so scripts that suit few workgroups waste little. The dispatch's first workgroup
/// must not have one: its registers are reported, and a script does not keep those of a wavefront that ends.
const FIRST_WAIT: u32 = 32;
/// Where replay is forced, the most recordings that a thread makes.
const MAX_FORCED: usize = 64;
/// The host memory that the scripts of all threads may take.
const SCRIPT_BYTES: usize = 8 << 20;

/// Makes the fast engine replay wherever it can, however few workgroups there are, and counts how often it did.
/// It is for testing the replay. That never runs under an observer, with junk, or at [`SimdLevel::Plain`].
#[derive(Clone, Debug, Default)]
pub struct ForcedReplay(Arc<[AtomicU64; 2]>);

impl ForcedReplay {
    /// The workgroups that were replayed, over all the dispatches that had this or a clone.
    pub fn groups(&self) -> u64 {
        self.0[0].load(Ordering::Relaxed)
    }

    /// Those of them that replayed what was recorded for another workgroup.
    pub fn shifted_groups(&self) -> u64 {
        self.0[1].load(Ordering::Relaxed)
    }

    fn count(&self, shift: Shift) {
        self.0[0].fetch_add(1, Ordering::Relaxed);
        self.0[1].fetch_add((shift != [0; 3]).into(), Ordering::Relaxed);
    }
}

struct Script<'a> {
    region: Region,
    parts: Vec<Part<'a>>,
    patterns: Vec<Lanes>,
}

impl Script<'_> {
    fn bytes(&self) -> usize {
        size_of_val(&self.patterns[..]) + self.parts.iter().map(|part| size_of_val(&part.steps[..])).sum::<usize>()
    }
}

/// The script that a workgroup is to follow.
#[derive(Clone, Copy)]
pub(crate) struct Cue {
    script: usize,
    shift: Shift,
    pub waves: usize,
}

/// One thread's scripts.
pub(crate) struct Scripts<'a> {
    machine: &'a Machine<'a>,
    threads: usize,
    written: Vec<Script<'a>>,
    last_used: usize,
    /// Workgroups that have had no script since the last rehearsal.
    unscripted: u32,
    bytes_left: usize,
}

impl<'a> Scripts<'a> {
    pub fn new(machine: &'a Machine<'a>, threads: usize) -> Self {
        // Junk differs between workgroups in no even way.
        let is_possible = machine.launch().fill.0.is_none() && machine.program().simd != SimdLevel::Plain;
        let bytes_left = if is_possible { SCRIPT_BYTES / threads } else { 0 };
        Scripts { machine, threads, written: Vec::new(), last_used: 0, unscripted: 0, bytes_left }
    }

    #[inline]
    pub fn cue(&mut self, index: u32) -> Option<Cue> {
        let id = self.machine.grid().group_id(index);
        let cue_of = |script: usize| {
            let Script { region, parts, .. } = self.written.get(script)?;
            Some(Cue { script, shift: region.shift_of(id)?, waves: parts.len() })
        };
        let cue = cue_of(self.last_used).or_else(|| (0..self.written.len()).find_map(cue_of));
        let cue = cue.or_else(|| self.rehearse(index))?;
        self.last_used = cue.script;
        if let Some(forced) = &self.machine.launch().forced_replay {
            forced.count(cue.shift);
        }
        Some(cue)
    }

    fn is_worth_recording(&self, index: u32) -> bool {
        let launch = self.machine.launch();
        if launch.forced_replay.is_some() {
            return self.written.len() < MAX_FORCED && (index > 0 || launch.dispatch().dumps.is_empty());
        }
        let wait = u64::from(FIRST_WAIT) << self.written.len();
        let own_share_left = u64::from(self.machine.grid().group_count() - index) / self.threads as u64;
        u64::from(self.unscripted) > wait && own_share_left >= 4 * wait
    }

    fn rehearse(&mut self, index: u32) -> Option<Cue> {
        self.unscripted += 1;
        if self.bytes_left == 0 || !self.is_worth_recording(index) {
            return None;
        }
        let script = self.written.push_mut(rehearsal::rehearse(self.machine, index));
        (self.unscripted, self.bytes_left) = (0, self.bytes_left.saturating_sub(script.bytes()));
        Some(Cue { waves: script.parts.len(), script: self.written.len() - 1, shift: [0; 3] })
    }

    /// The first [round](Machine::run_round) of a workgroup that has been [recycled](Machine::recycle_group).
    #[inline]
    pub fn run_round(&self, cue: Cue, group: &mut Workgroup, budget: u64) -> Result<Round, Box<Fault>> {
        let (machine, script) = (self.machine, &self.written[cue.script]);
        machine.program().simd.perform(FirstRound { machine, script, shift: cue.shift, group, budget })
    }
}

struct FirstRound<'a> {
    machine: &'a Machine<'a>,
    script: &'a Script<'a>,
    shift: Shift,
    group: &'a mut Workgroup,
    budget: u64,
}

impl Task for FirstRound<'_> {
    type Output = Result<Round, Box<Fault>>;

    #[inline(always)]
    fn run<S: Simd>(self) -> Self::Output {
        let FirstRound { machine, script: Script { parts, patterns, .. }, shift, group, budget } = self;
        machine.run_round_after(
            group,
            budget,
            None,
            #[inline(always)]
            |wave, context| parts[wave.index as usize].replay::<S>(patterns, shift, wave, context),
        )
    }
}
