//! Deals workgroups to threads, and lets the wavefronts of each take turns.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::Export;

use super::execute::{Group, Pause, Wave};
use super::launch::Launch;
use super::{Inconclusive, Stop};

#[derive(Default)]
pub struct Report {
    pub stop: Option<Stop>,
    pub inconclusive: Option<Inconclusive>,
    pub exports: Vec<Export>,
}

struct Queue {
    next: AtomicU64,
    /// A fault lowers it, so that the lowest workgroup's fault is the one reported.
    end: AtomicU64,
}

pub fn run(launch: &Launch) -> Report {
    let count = launch.dispatch.grid.group_count();
    let queue = Queue { next: 0.into(), end: u64::from(count).into() };
    let mut shares = std::thread::scope(|scope| {
        let threads = 1..launch.dispatch.threads.min(count as usize);
        let others: Vec<_> = threads.map(|_| scope.spawn(|| work(launch, &queue))).collect();
        let joined =
            others.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [work(launch, &queue)].into_iter().chain(joined).collect::<Vec<_>>()
    });
    shares.sort_by_key(|(last, _)| *last);
    shares.into_iter().fold(Report::default(), |mut all, (_, mut share)| {
        all.exports.append(&mut share.exports);
        let inconclusive =
            all.inconclusive.into_iter().chain(share.inconclusive).min_by_key(|reason| reason.site.group);
        Report { stop: all.stop.or(share.stop), inconclusive, exports: all.exports }
    })
}

/// Runs workgroups until none is left, and gives the index of the last with its report.
fn work(launch: &Launch, queue: &Queue) -> (u64, Report) {
    let mut group = match Group::new(launch) {
        Ok(group) => group,
        Err(error) => return (0, Report { stop: Some(error.into()), ..Report::default() }),
    };
    let mut idle = Vec::new();
    loop {
        let index = queue.next.fetch_add(1, Relaxed);
        let is_wanted = || index < queue.end.load(Relaxed);
        let ending = is_wanted().then(|| run_group(&mut group, index as u32, &mut idle, is_wanted));
        if let Some(Ok(())) = ending {
            launch.dispatch.progress.add_finished_groups(1);
            continue;
        }
        queue.end.fetch_min(index, Relaxed);
        let stop = ending.and_then(Result::err);
        return (index, Report { stop, inconclusive: group.inconclusive, exports: group.exports });
    }
}

/// `idle` holds wavefronts that have ended, for their memory.
fn run_group<'a>(
    group: &mut Group<'a>,
    index: u32,
    idle: &mut Vec<Wave<'a>>,
    is_wanted: impl Fn() -> bool,
) -> Result<(), Stop> {
    group.start(index);
    let mut unstarted = 0..group.items().div_ceil(WAVE_LANES);
    let (mut ready, mut waiting) = (std::collections::VecDeque::new(), Vec::new());
    while is_wanted() {
        let mut wave = match unstarted.next() {
            Some(number) => idle.pop().unwrap_or_default().started(group, number)?,
            None if let Some(wave) = ready.pop_front() => wave,
            None if waiting.is_empty() => break,
            None => {
                group.clock.pass_barrier();
                waiting.sort_by_key(Wave::number);
                ready.extend(waiting.drain(..));
                continue;
            }
        };
        match wave.resume(group)? {
            Pause::Turn => ready.push_back(wave),
            Pause::Barrier => waiting.push(wave),
            Pause::End => idle.push(wave),
        }
    }
    Ok(())
}
