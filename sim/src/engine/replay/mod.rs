//! Affine replay, by which the fast engine does the index arithmetic of thousands of workgroups once.
//!
//! Most of a short kernel turns a workgroup's id into addresses, and gets what its neighbour got plus a constant.
//! [`record`] runs one workgroup, the lead, and proves that of each such instruction for a [`Region`] of the grid.
//! The trace keeps the other instructions, in their order. It ends before a barrier, a branch on data or anything
//! unusual, and there the wavefront goes on in the ordinary way. A workgroup that replays a trace does just what it
//! would have done without, to memory and in every fault.

mod affine;
mod facts;
mod record;
mod region;
mod rules;
#[cfg(test)]
mod tests;
mod trace;

use std::ops::Range;

use self::region::{Region, Shift};
use self::trace::WaveTrace;
use crate::engine::machine::{Machine, Round};
use crate::host::lanes::Lanes;
use crate::host::simd::{Simd, SimdLevel, Task};
use crate::semantics::micro_op::{Context, Flow};
use crate::state::fault::Fault;
use crate::state::wave::WaveState;
use crate::state::workgroup::Workgroup;

/// Workgroups that run without a trace before the first recording, which costs about as much as they do. Each later
/// one waits for twice as many, so traces that suit few workgroups waste little. The dispatch's first workgroup
/// must not have one: its registers are reported, and a trace does not keep those of a wavefront that ends.
const FIRST_WAIT: u32 = 32;
/// Where replay is forced, the most recordings that a thread makes.
const MAX_FORCED: usize = 64;
/// The host memory that the traces of all threads may take.
const TRACE_BYTES: usize = 8 << 20;

struct Trace<'a> {
    region: Region,
    waves: Vec<WaveTrace<'a>>,
    patterns: Vec<Lanes>,
}

impl Trace<'_> {
    fn bytes(&self) -> usize {
        size_of_val(&self.patterns[..]) + self.waves.iter().map(|part| size_of_val(&part.steps[..])).sum::<usize>()
    }
}

/// The trace that a workgroup is to follow.
#[derive(Clone, Copy)]
pub(crate) struct TraceRef {
    trace: usize,
    shift: Shift,
    pub waves: usize,
}

/// One thread's traces.
pub(crate) struct TraceCache<'a> {
    machine: &'a Machine<'a>,
    threads: usize,
    recorded: Vec<Trace<'a>>,
    last_used: usize,
    /// Workgroups that have had no trace since the last recording.
    untraced: u32,
    bytes_left: usize,
}

impl<'a> TraceCache<'a> {
    pub fn new(machine: &'a Machine<'a>, threads: usize) -> Self {
        // Junk differs between workgroups in no even way.
        let is_possible = machine.fill.0.is_none() && machine.simd != SimdLevel::Plain;
        let bytes_left = if is_possible { TRACE_BYTES / threads } else { 0 };
        TraceCache { machine, threads, recorded: Vec::new(), last_used: 0, untraced: 0, bytes_left }
    }

    #[inline(always)]
    pub fn find(&mut self, index: u32) -> Option<TraceRef> {
        let id = self.machine.grid().group_id(index);
        let reference_to = |trace: usize| {
            let Trace { region, waves, .. } = self.recorded.get(trace)?;
            Some(TraceRef { trace, shift: region.shift_of(id)?, waves: waves.len() })
        };
        let trace_ref = match reference_to(self.last_used) {
            Some(trace_ref) => trace_ref,
            None => (0..self.recorded.len()).find_map(reference_to).or_else(|| self.record(index))?,
        };
        self.last_used = trace_ref.trace;
        if let Some(forced) = &self.machine.launch().forced_replay {
            forced.count_group(trace_ref.shift != [0; 3]);
        }
        Some(trace_ref)
    }

    fn is_worth_recording(&self, index: u32) -> bool {
        let launch = self.machine.launch();
        if launch.forced_replay.is_some() {
            return self.recorded.len() < MAX_FORCED && (index > 0 || launch.dispatch().dumps.is_empty());
        }
        let wait = u64::from(FIRST_WAIT) << self.recorded.len();
        let own_share_left = u64::from(self.machine.grid().group_count() - index) / self.threads as u64;
        u64::from(self.untraced) > wait && own_share_left >= 4 * wait
    }

    fn record(&mut self, index: u32) -> Option<TraceRef> {
        self.untraced += 1;
        if self.bytes_left == 0 || !self.is_worth_recording(index) {
            return None;
        }
        let trace = self.recorded.push_mut(record::record(self.machine, index));
        self.untraced = 0;
        self.bytes_left = self.bytes_left.saturating_sub(trace.bytes());
        Some(TraceRef { waves: trace.waves.len(), trace: self.recorded.len() - 1, shift: [0; 3] })
    }

    /// The first [round](Machine::run_round) of a workgroup that has been [recycled](Machine::recycle_group).
    #[inline]
    pub fn run_round(&self, trace_ref: TraceRef, group: &mut Workgroup, budget: u64) -> Result<Round, Box<Fault>> {
        let machine = self.machine;
        let trace = &self.recorded[trace_ref.trace];
        machine.simd.perform(FirstRound { machine, trace, shift: trace_ref.shift, group, budget })
    }

    /// Runs workgroups from the front of `indices`, in the storage of `group`, for as long as the last trace is all
    /// that they do. Gives the instructions executed. A workgroup that faults stays at the front.
    pub fn run_whole_groups(&self, indices: &mut Range<u32>, group: &mut Workgroup) -> (u64, Option<Box<Fault>>) {
        let is_whole = |trace: &&Trace| {
            group.lds.size == 0
                && group.waves.len() == trace.waves.len()
                && trace.waves.iter().all(|wave| wave.state == WaveState::Ended)
        };
        let Some(trace) = self.recorded.get(self.last_used).filter(is_whole) else { return (0, None) };
        self.machine.simd.perform(WholeGroups { machine: self.machine, trace, indices, group })
    }
}

struct FirstRound<'a> {
    machine: &'a Machine<'a>,
    trace: &'a Trace<'a>,
    shift: Shift,
    group: &'a mut Workgroup,
    budget: u64,
}

impl Task for FirstRound<'_> {
    type Output = Result<Round, Box<Fault>>;

    #[inline(always)]
    fn run<S: Simd>(self) -> Self::Output {
        let FirstRound { machine, trace: Trace { waves, patterns, .. }, shift, group, budget } = self;
        machine.run_round_after(
            group,
            budget,
            None,
            #[inline(always)]
            |wave, context| waves[wave.index as usize].replay::<S>(patterns, shift, wave, context),
        )
    }
}

struct WholeGroups<'a> {
    machine: &'a Machine<'a>,
    trace: &'a Trace<'a>,
    indices: &'a mut Range<u32>,
    group: &'a mut Workgroup,
}

impl Task for WholeGroups<'_> {
    type Output = (u64, Option<Box<Fault>>);

    #[inline(always)]
    fn run<S: Simd>(self) -> Self::Output {
        let WholeGroups { machine, trace, indices, group } = self;
        let context = &mut Context::new(machine, &mut group.lds, None);
        let (grid, mode) = (machine.grid(), machine.prepared().mode);
        let mut steps = 0;
        while indices.start < indices.end
            && let Some(shift) = trace.region.shift_of(grid.group_id(indices.start))
        {
            if let Some(forced) = &machine.launch().forced_replay {
                forced.count_group(shift != [0; 3]);
            }
            for ((wave, own), number) in group.waves.iter_mut().zip(&trace.waves).zip(0..) {
                wave.recycle(indices.start, number, mode);
                let flow = own.replay::<S>(&trace.patterns, shift, wave, context);
                steps += wave.steps;
                if flow == Flow::Stop {
                    return (steps, Some(machine.fault(wave, context)));
                }
            }
            indices.start += 1;
        }
        (steps, None)
    }
}
