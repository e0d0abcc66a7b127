//! Long work without the GIL. Python handles signals only on its main thread, so the work goes to another.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use gcnsim_launch::Progress;
use pyo3::prelude::*;

use crate::{Error, raise};

const TICK: Duration = Duration::from_millis(50);
/// As much as a process's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// It returns only once the work has ended, as that may be using the caller's arrays.
pub fn interruptibly<T: Send>(
    py: Python,
    work: impl FnOnce(&Progress) -> Result<T, gcnsim_api::Error> + Send,
) -> PyResult<T> {
    let progress = &Progress::default();
    py.detach(|| {
        thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _running = running;
                work(progress)
            })?;
            let mut signal = Ok(());
            while signal.is_ok() && ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                signal = Python::attach(|py| py.check_signals()).inspect_err(|_| progress.interrupt());
            }
            let result =
                worker.join().map_err(|_| Error::new_err("gcnsim has a bug; its message is on standard error"));
            signal.and(result)?.map_err(raise)
        })
    })
}
