//! Fills in a [`Probe`](crate::Probe).

use gcnsim_launch::BufferId;
use gcnsim_object::address_map::SHARED_APERTURE;

use super::Executor;
use super::pointers::flat_address;
use crate::races::lock;
use crate::routine::{Access, Action, Step};
use crate::value::lanes;

/// Enough for any input that is worth making up.
const MAX_READS: usize = 1 << 13;

impl Executor<'_, '_> {
    pub(super) fn probe_read(&self, step: &Step, access: &Access) {
        let Some(probe) = self.launch.options.probe.as_ref().filter(|_| access.offset == 0) else { return };
        let Some((func, inst)) = self.launch.instruction_at(step.place) else { return };
        let reads = &mut lock(probe).reads;
        let addresses = lanes(self.frame.active).map(|lane| flat_address(self.input(step, 0, lane).bits, access.space));
        let in_buffers = addresses.filter_map(|address| self.in_a_buffer(address));
        reads.extend(in_buffers.take(MAX_READS - reads.len()).map(|address| (address, func, inst)));
    }

    /// The address itself, or that of the byte of a buffer which it has a copy of in LDS.
    fn in_a_buffer(&self, address: u64) -> Option<u64> {
        let offset = address.wrapping_sub(SHARED_APERTURE) as usize;
        match self.launch.lds_copies.iter().find(|(range, _)| range.contains(&offset)) {
            Some((range, buffer)) => Some(buffer.address() + (offset - range.start) as u64),
            None => BufferId::near(address).map(|_| address),
        }
    }

    pub(super) fn probe_fault(&self, address: u64, size: u64) {
        if let Some(probe) = &self.launch.options.probe {
            lock(probe).fault.get_or_insert((address, size));
        }
    }

    /// The lanes are about to branch to `block`.
    pub(super) fn probe_branch(&self, block: usize) {
        let Some(probe) = &self.launch.options.probe else { return };
        let Some((func, _)) = self.launch.instruction_at(self.place) else { return };
        let routine = self.frame.routine;
        let mut probe = lock(probe);
        probe.entered.insert((func, block));
        for step in &routine.steps[routine.blocks[self.frame.block].steps.clone()] {
            if let Action::Goto(other) = step.action {
                probe.passed_by.insert((func, other));
            }
        }
    }
}
