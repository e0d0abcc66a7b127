//! Lanes that store to one byte in one instruction. Lockstep does not order those, and one value survives.

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::FindingKind;
use smallvec::SmallVec;

use crate::checks::Execution;
use crate::checks::findings::{Address, Findings, Spot};
use crate::host::lanes::{ALL_LANES, lanes_of};
use crate::state::observer::{MemoryAccess, Space};

#[inline]
pub(super) fn judge_store(step: &Execution, access: &MemoryAccess, strict_writes: bool, findings: &mut Findings) {
    // Nearly every store goes upwards from lane to lane, and in this form the test of that vectorises.
    let follows = |earlier: usize, later: usize| access.low[later].saturating_sub(access.low[earlier]) >= access.bytes;
    let is_ascending = if access.lanes == ALL_LANES {
        (1..WAVE_LANES).fold(true, |all, lane| all & follows(lane - 1, lane))
    } else {
        lanes_of(access.lanes).is_sorted_by(|&earlier, &later| follows(earlier, later))
    };
    if !is_ascending {
        find_clash(step, access, strict_writes, findings);
    }
}

fn find_clash(step: &Execution, access: &MemoryAccess, strict_writes: bool, findings: &mut Findings) {
    let mut sorted: SmallVec<[(u64, usize); WAVE_LANES]> =
        lanes_of(access.lanes).map(|lane| (access.address(lane), lane)).collect();
    sorted.sort_unstable();
    // All are equally wide, so any that share a byte are joined by neighbours that share it.
    for pair in sorted.windows(2) {
        let (first_address, first) = pair[0];
        let (second_address, second) = pair[1];
        let distance = (second_address - first_address).min(access.bytes.into()) as usize;
        let clashes = |&byte: &usize| strict_writes || access.byte(first, distance + byte) != access.byte(second, byte);
        let Some(byte) = (0..access.bytes as usize - distance).find(clashes) else { continue };
        let address = Address::of(access.space, second_address.wrapping_add(byte as u64));
        let spots = [second, first].map(|lane| Spot { address, ..step.spot("write").in_lane(lane) });
        let kind = if access.space == Space::Lds { FindingKind::LdsRace } else { FindingKind::GlobalRace };
        return findings
            .report(kind, &spots, || "write-write race between two lanes, which store to one place at once".into());
    }
}
