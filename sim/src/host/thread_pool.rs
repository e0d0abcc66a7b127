//! Threads that stand ready between launches.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A launch takes a pool for itself, so that launches on several host threads do not wait for each other.
/// Each is kept with the process that made it, since the child of a `fork` has none of its threads.
static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

fn idle() -> MutexGuard<'static, Vec<(u32, ThreadPool)>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `work` once on each of so many threads, all at once, and gives the results. The calling thread makes a lone
/// call, and all of them in turn if the system has no threads to give.
pub(crate) fn run<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    if threads == 1 {
        return vec![work()];
    }
    let process = std::process::id();
    let own = idle().pop_if(|(maker, _)| *maker == process);
    let standing = own.map(|(_, pool)| pool).filter(|pool| pool.current_num_threads() >= threads);
    let new = || ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("gcnsim-{index}")).build();
    let Ok(pool) = standing.map_or_else(new, Ok) else {
        return (0..threads).map(|_| work()).collect();
    };
    // The caller only waits. What it would write shares cache lines with what the others read, on its stack and heap.
    let mut results =
        Vec::from_iter(pool.broadcast(|thread| (thread.index() < threads).then(&work)).into_iter().flatten());
    idle().push((process, pool));
    // A pool has a greatest size.
    results.resize_with(threads, work);
    results
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn the_calls_run_at_once_whatever_pool_was_left() {
        for threads in [3, 2, 5] {
            let barrier = Barrier::new(threads);
            let leaders = run(threads, || barrier.wait().is_leader());
            assert_eq!((leaders.len(), leaders.iter().filter(|&&leads| leads).count()), (threads, 1));
        }
    }
}
