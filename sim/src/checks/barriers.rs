//! `barrier-divergence`: a barrier that only part of a workgroup reaches.
//!
//! The hardware counts wavefronts, not lanes, and does not wait for those that have ended, so such a kernel often
//! seems to work. The languages leave it undefined.

use gcnsim_launch::FindingKind;

use super::findings::{Findings, Spot};
use super::{Execution, spot_of};
use crate::state::wave::{Wave, WaveState};
use crate::state::workgroup::Workgroup;

#[derive(Default)]
pub(super) struct Arrivals {
    /// Each wavefront's EXEC at its start.
    launched: Vec<u64>,
    waiting: Vec<Arrival>,
}

#[derive(Clone, Copy)]
struct Arrival {
    spot: Spot,
    present: u64,
    absent: u64,
}

impl Arrivals {
    pub fn start(&mut self, group: &Workgroup) {
        self.waiting.clear();
        self.launched.clear();
        self.launched.extend(group.waves.iter().map(Wave::exec));
    }

    pub fn arrive(&mut self, step: &Execution) {
        let spot = step.spot("waits");
        let launched = self.launched[step.wave];
        self.waiting.push(Arrival { spot, present: launched & step.exec, absent: launched & !step.exec });
    }

    pub fn release(&mut self, group: &Workgroup, findings: &mut Findings) {
        // A compiler may run a branch that no lane takes, barrier and all.
        if let Some(first) = self.waiting.iter().find(|arrival| arrival.present != 0) {
            let mut report = |spots: &[Spot], message: &str| {
                findings.report(FindingKind::BarrierDivergence, spots, || message.into())
            };
            if let Some(partial) = self.waiting.iter().find(|arrival| arrival.absent != 0) {
                let spot = Spot { role: "absent", ..partial.spot.in_lane(partial.absent.trailing_zeros() as usize) };
                report(&[spot], "only some work-items of a workgroup reach this barrier");
            } else if let Some(ended) = group.waves.iter().find(|wave| wave.state() == WaveState::Ended) {
                let spots = [first.spot, spot_of(ended, "has ended")];
                report(&spots, "a wavefront ends without reaching a barrier at which another waits");
            } else if let Some(other) = self.waiting.iter().find(|other| other.spot.pc != first.spot.pc) {
                report(&[first.spot, other.spot], "wavefronts of one workgroup wait at different barriers");
            }
        }
        self.waiting.clear();
    }
}
