//! `uninitialized-register` and `lds-uninitialized`: a value that nothing wrote decides what the kernel does.
//!
//! Correct code copies such values and loads them ahead of need, so a read alone is no fault. The value is followed,
//! lane by lane, to where it matters: a store, an export, an address, a branch or EXEC. In doubt it counts as set.

mod matrix;
mod memory;
mod registers;
mod transfer;

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::FindingKind;
use gcnsim_launch::abi::FirstRegisters;

use self::memory::{LdsShadow, Transit};
use self::registers::{Origin, Registers, Taint};
pub(super) use self::transfer::Propagation;
use super::Execution;
use super::facts::{RegisterSet, register};
use super::findings::{Address, Findings, Spot};
use super::footprint::Footprint;
use super::stretch::Stretch;
use crate::host::lanes::lanes_of;
use crate::state::environment::Environment;
use crate::state::numbering::{FIRST_VGPR, SCC};
use crate::state::observer::MemoryAccess;
use crate::state::workgroup::Workgroup;

#[derive(Default)]
pub(super) struct Uninitialized {
    /// The registers that the launch does not set.
    unset: Option<RegisterSet>,
    waves: Vec<Registers>,
    lds: LdsShadow,
    transit: Transit,
}

impl Uninitialized {
    pub fn start(&mut self, environment: &Environment, group: &Workgroup) {
        let prepared = environment.prepared();
        let unset = *self.unset.get_or_insert_with(|| {
            let mut unset = if prepared.zeroed { RegisterSet::default() } else { RegisterSet::all() };
            prepared.start_wave([0; 3], 0, &mut unset);
            unset
        });
        self.waves.resize_with(group.waves.len(), Registers::default);
        self.waves.iter_mut().for_each(|registers| registers.reset(unset));
        let unwritten = prepared.lds_copies.first().map_or(prepared.lds_bytes as usize, |(copy, _)| copy.start);
        self.lds.reset(group.lds.bytes().len(), if prepared.zeroed { 0 } else { unwritten });
    }

    #[inline]
    pub fn issue(&mut self, step: &Execution, findings: &mut Findings) {
        let registers = &mut self.waves[step.wave];
        self.transit.reset();
        if step.facts.uses.meets(registers.tainted()) {
            transfer::apply(step, registers, &mut self.transit, findings);
        }
    }

    /// Issues at most `length` instructions of a stretch, up to the first that reads what is unset. Tells how many.
    #[inline]
    pub fn pass(&mut self, step: &Execution, stretch: &Stretch, length: u8) -> u8 {
        let registers = &mut self.waves[step.wave];
        if !stretch.uses.meets(registers.tainted()) {
            return length;
        }
        let unset = stretch.reads.iter().find(|read| !registers.is_set(read.number, step.exec));
        let length = unset.map_or(length, |read| read.place.min(length));
        for write in stretch.writes.iter().take_while(|write| write.place < length) {
            registers.settle(write.number, step.exec);
        }
        length
    }

    #[inline]
    pub fn access(&mut self, step: &Execution, access: &MemoryAccess, footprint: Footprint, findings: &mut Findings) {
        self.transit.access(step, access, footprint, &mut self.waves[step.wave], &mut self.lds, findings);
    }
}

impl FirstRegisters for RegisterSet {
    fn set_scalar(&mut self, code: u16, _: u32) {
        self.set(code, false);
    }

    fn set_vector(&mut self, index: u16, _: &[u32; WAVE_LANES]) {
        self.set(FIRST_VGPR + index, false);
    }

    fn set_scc(&mut self, _: bool) {
        self.set(SCC, false);
    }
}

/// Reports that `taint` has reached a place where it matters. `lanes` is none for a scalar.
#[cold]
fn report(step: &Execution, taint: Taint, lanes: Option<u64>, consequence: &'static str, findings: &mut Findings) {
    let lane = lanes.and_then(|lanes| lanes_of(lanes).next()).map(|lane| lane as u32);
    report_at(step, Spot { lane, ..step.spot("used") }, taint, consequence, findings);
}

#[cold]
fn report_at(step: &Execution, used: Spot, taint: Taint, consequence: &'static str, findings: &mut Findings) {
    let read = Spot { role: "read", address: None, ..used.at(taint.pc) };
    let (kind, spots) = match taint.source {
        Origin::Lds { address, lane } => {
            (FindingKind::LdsUninitialized, [read.in_lane(lane.into()).touching(Address::Lds(address)), used])
        }
        _ => (FindingKind::UninitializedRegister, [read, used]),
    };
    let spots = if read.pc == used.pc { &[Spot { step: used.step, ..spots[0] }][..] } else { &spots };
    findings.report(kind, spots, || {
        let what = match taint.source {
            Origin::Register(number) => register(step.view.environment.program().processor(), number).to_string(),
            Origin::Lds { .. } => "LDS".into(),
            Origin::Private => "private memory".into(),
        };
        format!("{what} is read before anything has written it, and the value {consequence}")
    });
}
