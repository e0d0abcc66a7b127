//! States that the run can go back to. They lie at even distances, which double whenever memory runs short.

use std::sync::Arc;

use gcnsim_sim::{Machine, SharedState, Wave, Workgroup};

use super::pages::{self, Journal, Pages};
use super::run_state::RunState;

const FIRST_INTERVAL: u64 = 1 << 13;
/// Each checkpoint copies the code object's variables, so large ones make checkpoints rare.
const COPIED_BYTES_PER_INSTRUCTION: usize = 64;
const MAX_CHECKPOINTS: usize = 2048;

struct Checkpoint {
    state: RunState,
    shared: Arc<SharedState>,
    /// How many of the recording's events it includes.
    events: usize,
    /// What was written since the checkpoint before.
    pages: Pages,
    /// Its size, without what it shares with that one.
    bytes: usize,
}

pub struct Checkpoints {
    /// In order of time. The first is the start, and stays.
    list: Vec<Checkpoint>,
    /// The last that the run has passed.
    base: usize,
    interval: u64,
    bytes: usize,
    cap: usize,
}

fn group_bytes(group: &Workgroup) -> usize {
    // Besides its VGPRs, a wavefront has a few rows for operands in passing.
    const SPARE_BYTES: usize = 2048;
    let wave_bytes = |wave: &Wave| size_of_val(wave) + size_of_val(wave.vgprs()) + size_of_val(wave.scratch());
    group.lds.bytes().len() + group.waves.iter().map(|wave| wave_bytes(wave) + SPARE_BYTES).sum::<usize>()
}

impl Checkpoint {
    fn measure(&mut self, previous: Option<&Checkpoint>) {
        let is_shared = |group: &&Arc<Workgroup>| {
            previous
                .and_then(|previous| previous.state.group(group.index()))
                .is_some_and(|own| std::ptr::eq(own, &***group))
        };
        let groups = self.state.groups().iter().filter(|group| !is_shared(group)).map(|group| group_bytes(group));
        let has_own_state = previous.is_none_or(|previous| !Arc::ptr_eq(&previous.shared, &self.shared));
        self.bytes = size_of::<Self>()
            + groups.sum::<usize>()
            + pages::bytes_of(&self.pages)
            + if has_own_state { self.shared.bytes() } else { 0 };
    }
}

impl Checkpoints {
    pub fn new(cap: usize) -> Self {
        Checkpoints { list: Vec::new(), base: 0, interval: FIRST_INTERVAL, bytes: 0, cap }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// When the run must next call [`pass`](Self::pass).
    pub fn due(&self) -> u64 {
        let after = |checkpoint: &Checkpoint| checkpoint.state.time + self.interval;
        self.list.get(self.base + 1).map_or_else(|| self.list.last().map_or(0, after), |next| next.state.time)
    }

    /// Takes a checkpoint, unless an earlier visit has.
    pub fn pass(&mut self, machine: &Machine, state: &RunState, events: usize, journal: &mut Journal) {
        if self.base + 1 < self.list.len() {
            self.base += 1;
            return journal.dirty.clear();
        }
        let previous = self.list.last();
        let now = machine.launch().snapshot();
        let same = previous.map(|previous| previous.shared.clone()).filter(|shared| **shared == now);
        let shared = same.unwrap_or_else(|| now.into());
        let pages = journal.take_dirty(machine.memory());
        let mut checkpoint = Checkpoint { state: state.clone(), shared, events, pages, bytes: 0 };
        checkpoint.measure(previous);
        self.bytes += checkpoint.bytes;
        self.interval = self.interval.max((checkpoint.shared.bytes() / COPIED_BYTES_PER_INSTRUCTION) as u64);
        self.list.push(checkpoint);
        let cap = self.cap.max(journal.least_history_bytes() + self.cap / 4);
        // One checkpoint is kept beyond the first even so: without it every step back would replay the whole run.
        while self.list.len() > MAX_CHECKPOINTS || self.list.len() > 2 && self.bytes + journal.bytes() > cap {
            self.thin_out();
        }
        self.base = self.list.len() - 1;
    }

    /// Drops every other checkpoint but the first and the last, and leaves its pages to the next.
    fn thin_out(&mut self) {
        let last = self.list.len() - 1;
        let mut orphans = Pages::default();
        self.bytes = 0;
        for (index, mut checkpoint) in std::mem::take(&mut self.list).into_iter().enumerate() {
            orphans.extend(std::mem::take(&mut checkpoint.pages));
            if index % 2 == 0 || index == last {
                checkpoint.pages = std::mem::take(&mut orphans);
                checkpoint.measure(self.list.last());
                self.bytes += checkpoint.bytes;
                self.list.push(checkpoint);
            }
        }
        self.interval = self.interval.saturating_mul(2).min(self.list[self.list.len() - 1].state.time);
    }

    fn index_at(&self, time: u64) -> usize {
        self.list.partition_point(|checkpoint| checkpoint.state.time <= time) - 1
    }

    /// The time of the last checkpoint that is not after `time`.
    pub fn time_before(&self, time: u64) -> u64 {
        self.list[self.index_at(time)].state.time
    }

    /// Puts memory back as it was at that checkpoint, and gives the rest of it.
    pub fn restore(&mut self, time: u64, machine: &Machine, journal: &mut Journal) -> (RunState, &SharedState, usize) {
        let index = self.index_at(time);
        let between = &self.list[index.min(self.base) + 1..=index.max(self.base)];
        journal.dirty.extend(between.iter().flat_map(|checkpoint| checkpoint.pages.keys()));
        journal.restore(machine.memory(), self.list[..=index].iter().rev().map(|checkpoint| &checkpoint.pages));
        self.base = index;
        let checkpoint = &self.list[index];
        (checkpoint.state.clone(), &checkpoint.shared, checkpoint.events)
    }

    /// Forgets those that the run has not passed.
    pub fn drop_future(&mut self) {
        self.bytes -= self.list.drain(self.base + 1..).map(|checkpoint| checkpoint.bytes).sum::<usize>();
    }
}
