//! `lds-out-of-bounds`: an access beyond the bytes that the kernel and its launch declare.
//!
//! The hardware rounds the allocation up, and beyond that reads zeros and drops writes, so nothing else would tell.

use gcnsim_isa::Features;
use gcnsim_launch::FindingKind;

use super::findings::{Address, Findings};
use super::{Execution, Options};
use crate::host::lanes::lanes_of;
use crate::state::observer::{AccessKind, MemoryAccess};

pub(super) struct Bounds {
    widened_reads: bool,
}

impl Bounds {
    pub fn new(options: &Options) -> Self {
        Bounds { widened_reads: options.widened_reads }
    }

    #[inline(always)]
    pub fn access(&self, step: &Execution, access: &MemoryAccess, findings: &mut Findings) {
        let declared = step.view.environment.prepared().lds_bytes;
        let starts = (declared + 1).saturating_sub(access.bytes);
        // In this form the test of all lanes compiles to a few vector instructions.
        if access.out_of_range == 0 && access.low.iter().fold(0, |highest, &address| address.max(highest)) < starts {
            return;
        }
        self.report(step, access, starts, findings);
    }

    /// An access that begins at `starts` or later ends outside.
    fn report(&self, step: &Execution, access: &MemoryAccess, starts: u32, findings: &mut Findings) {
        let declared = step.view.environment.prepared().lds_bytes;
        let may_be_widened = self.widened_reads && access.kind == AccessKind::Read;
        let is_widened = |address: u32| may_be_widened && address < declared && address.is_multiple_of(access.bytes);
        let is_outside = |&lane: &usize| access.low[lane] >= starts && !is_widened(access.low[lane]);
        let Some(lane) = lanes_of(access.lanes).find(is_outside).or(lanes_of(access.out_of_range).next()) else {
            return;
        };
        let verb = access.kind.name();
        let address = access.low[lane];
        let bytes = access.bytes;
        let spot = step.spot(verb).in_lane(lane).touching(Address::Lds(address));
        findings.report(FindingKind::LdsOutOfBounds, &[spot], || {
            let cause = if address >= starts {
                format!("the workgroup has {declared} bytes")
            } else if !step.view.environment.has(Features::USABLE_DS_OFFSET) && step.view.wave.m0() >= address + bytes {
                "gfx6 refuses a negative base register".into()
            } else {
                format!("M0 limits LDS to {} bytes", step.view.wave.m0())
            };
            format!("{verb} of {bytes} bytes at LDS address {}, but {cause}", address as i32)
        });
    }
}
