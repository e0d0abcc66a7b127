//! Deals workgroups to threads, and lets the wavefronts of each take turns.
//!
//! A workgroup that may be waiting for another steps aside for it, so one thread finishes whatever a GPU would.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::{FindingKind, Progress};

use crate::execute::{Group, Pause, Wave};
use crate::findings::Key;
use crate::launch::Launch;
use crate::report::{Report, Stop};
use crate::value::Place;

/// As many as the largest of these GPUs holds: 40 in each of 64 compute units.
const MAX_RESIDENT_WAVES: usize = 2560;

struct Queue {
    next: AtomicU64,
    /// A fault lowers it, so that the lowest workgroup's fault is the one reported.
    end: AtomicU64,
}

pub fn run(launch: &Launch) -> Report {
    let count = launch.dispatch.grid.group_count();
    let queue = Queue { next: 0.into(), end: u64::from(count).into() };
    std::thread::scope(|scope| {
        let threads = 1..launch.dispatch.threads.min(count as usize);
        let others: Vec<_> = threads.map(|_| scope.spawn(|| work(launch, &queue))).collect();
        let mut report = work(launch, &queue);
        for thread in others {
            report.merge(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        report
    })
}

/// A workgroup with its wavefronts. When it ends, the next one takes over its memory.
struct Resident<'a> {
    group: Group<'a>,
    unstarted: std::ops::Range<usize>,
    ready: VecDeque<Wave<'a>>,
    waiting: Vec<Wave<'a>>,
    idle: Vec<Wave<'a>>,
}

/// Runs workgroups until none is left.
fn work(launch: &Launch, queue: &Queue) -> Report {
    let mut report = Report::default();
    let capacity = MAX_RESIDENT_WAVES / (launch.dispatch.grid.group_items() as usize).div_ceil(WAVE_LANES);
    let mut polling: VecDeque<Resident> = VecDeque::new();
    let mut vacant: Vec<Resident> = Vec::new();
    loop {
        let next = (polling.len() < capacity).then(|| queue.next.fetch_add(1, Relaxed));
        let mut resident = match next {
            Some(index) if index < queue.end.load(Relaxed) => {
                match vacant.pop().map_or_else(|| Resident::new(launch), Ok) {
                    Ok(resident) => resident.started(index as u32),
                    Err(error) => return Report { stop: Some((0, error)), ..report },
                }
            }
            _ if let Some(resident) = polling.pop_front() => resident,
            _ => break,
        };
        let index = resident.group.index();
        match resident.run(&launch.dispatch.progress, || u64::from(index) < queue.end.load(Relaxed)) {
            Ok(false) => {
                polling.push_back(resident);
                continue;
            }
            Ok(true) => {}
            Err(_) if launch.sieve.as_ref().is_some_and(|sieve| sieve.has_failed()) => queue.end.store(0, Relaxed),
            Err(Stop::Abandon) => report.is_partial = true,
            Err(Stop::Finding(finding))
                if launch.checks() && !matches!(finding.kind, FindingKind::Trap | FindingKind::StepLimit) =>
            {
                report.is_partial = true;
                let line = finding.sites.first().and_then(|site| site.source.as_ref()).map_or(0, |source| source.line);
                resident.group.report.findings.add(Key::new(finding.kind, Place(line), Place::UNREAD), *finding);
            }
            Err(stop) => {
                queue.end.fetch_min(index.into(), Relaxed);
                report.merge(Report { stop: Some((index, stop)), ..Report::default() });
            }
        }
        launch.dispatch.progress.add_finished_groups(1);
        vacant.push(resident);
    }
    vacant.into_iter().for_each(|resident| report.merge(resident.group.report));
    report
}

impl<'a> Resident<'a> {
    fn new(launch: &'a Launch<'a>) -> Result<Self, Stop> {
        Ok(Resident {
            group: Group::new(launch)?,
            unstarted: 0..0,
            ready: VecDeque::new(),
            waiting: Vec::new(),
            idle: Vec::new(),
        })
    }

    fn started(mut self, index: u32) -> Self {
        self.group.start(index);
        self.unstarted = 0..self.group.waves();
        self.ready.clear();
        self.waiting.clear();
        self
    }

    /// False if it steps aside before its end.
    fn run(&mut self, progress: &Progress, is_wanted: impl Fn() -> bool) -> Result<bool, Stop> {
        while is_wanted() {
            if let Some(error) = progress.interruption() {
                return Err(error.into());
            }
            let mut wave = match self.unstarted.next() {
                Some(number) => self.idle.pop().unwrap_or_default().started(&self.group, number)?,
                None if let Some(wave) = self.ready.pop_front() => wave,
                None if self.waiting.is_empty() => return self.group.finish().map(|()| true),
                None => {
                    self.group.pass_barrier()?;
                    self.waiting.sort_by_key(Wave::number);
                    self.ready.extend(self.waiting.drain(..));
                    continue;
                }
            };
            match wave.resume(&mut self.group)? {
                Pause::Turn => self.ready.push_back(wave),
                Pause::Barrier => self.waiting.push(wave),
                Pause::End => self.idle.push(wave),
            }
            if self.group.steps_aside() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
