//! A verdict that does not depend on how many threads run the workgroups.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use gcnsim_isa::Result;
use gcnsim_launch::{Outcome, Progress};

use crate::state::fault::Fault;

/// The fault of the lowest workgroup that has one. Groups below it must run on, since one of them may fault too.
#[derive(Debug)]
pub struct LowestFault {
    group: AtomicU32,
    fault: Mutex<Option<Fault>>,
}

impl Default for LowestFault {
    fn default() -> Self {
        LowestFault { group: AtomicU32::new(u32::MAX), fault: Mutex::new(None) }
    }
}

impl LowestFault {
    pub fn report(&self, group: u32, fault: Fault) {
        let mut lowest = self.fault.lock().unwrap_or_else(PoisonError::into_inner);
        if group < self.group.fetch_min(group, Ordering::Relaxed) {
            *lowest = Some(fault);
        }
    }

    /// An interruption cancels every group.
    #[inline]
    pub fn heed(&self, progress: &Progress) {
        if let Some(error) = progress.interruption() {
            self.report(0, Fault::Error(error));
        }
    }

    pub fn cancel_all(&self) {
        self.group.store(0, Ordering::Relaxed);
    }

    /// Whether this group or a lower one has faulted, so that running it can no longer change the verdict.
    #[inline]
    pub fn cancels(&self, group: u32) -> bool {
        group >= self.group.load(Ordering::Relaxed)
    }

    /// The lowest group that has faulted, or `u32::MAX`.
    pub fn group(&self) -> u32 {
        self.group.load(Ordering::Relaxed)
    }

    /// The dispatch's result.
    pub fn conclude(self, outcome: Outcome) -> Result<Outcome> {
        match self.fault.into_inner().unwrap_or_else(PoisonError::into_inner) {
            Some(fault) => fault.conclude(outcome),
            None => Ok(outcome),
        }
    }
}
