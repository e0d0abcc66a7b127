//! A progress bar for a long run, on a terminal only.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gcnsim_launch::Dispatch;
use indicatif::{ProgressBar, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(700);
const TICK: Duration = Duration::from_millis(100);

/// Shows finished workgroups until it is dropped.
pub(crate) struct Watch(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Watch {
    /// `passes` is how often the dispatches will be run.
    pub fn start(dispatches: &[Dispatch], passes: u64) -> Self {
        if !io::stderr().is_terminal() {
            return Watch(None);
        }
        let total = passes * dispatches.iter().map(|dispatch| u64::from(dispatch.grid.group_count())).sum::<u64>();
        let counters: Vec<_> = dispatches.iter().map(|dispatch| dispatch.progress.clone()).collect();
        let (sender, ended) = mpsc::channel();
        let draw = move || {
            let goes_on = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if !goes_on(QUIET_START) {
                return;
            }
            let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} workgroups, {elapsed}");
            let bar = ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            while goes_on(TICK) {
                bar.set_position(counters.iter().map(|counter| counter.finished_groups()).sum());
            }
            bar.finish_and_clear();
        };
        Watch(thread::Builder::new().spawn(draw).ok().map(|thread| (sender, thread)))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
