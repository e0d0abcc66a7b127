//! What the hardware silently drops outside LDS: a register beyond those that the kernel's descriptor asks for
//! (`register-out-of-range`), and a private access that fails the range check (`memory-fault`).

use gcnsim_isa::{Instruction, RegisterFile};
use gcnsim_launch::FindingKind;

use super::Execution;
use super::findings::Findings;
use crate::host::lanes::lanes_of;
use crate::state::environment::Environment;
use crate::state::observer::MemoryAccess;

/// A number of registers of each file.
#[derive(Clone, Copy, Default)]
pub(super) struct RegisterCounts {
    sgprs: u16,
    vgprs: u16,
    agprs: u16,
}

impl RegisterCounts {
    pub fn needed_by(instruction: &Instruction) -> Self {
        let operands = instruction.src.into_iter().chain([instruction.dst, instruction.sdst]);
        let registers = operands.filter_map(|operand| operand.register());
        let end = |file| {
            let of_file = registers.clone().filter(|register| register.file == file);
            of_file.map(|register| register.range().end as u16).max().unwrap_or(0)
        };
        RegisterCounts {
            sgprs: end(RegisterFile::Sgpr),
            vgprs: end(RegisterFile::Vgpr),
            agprs: end(RegisterFile::Agpr),
        }
    }

    pub fn allocated(environment: &Environment) -> Self {
        let budget = environment.processor.registers;
        let prepared = environment.prepared();
        RegisterCounts {
            sgprs: prepared.sgprs.max(1).next_multiple_of(budget.sgpr_granule as u16),
            // A unified file is divided at a multiple of 4, whatever its granule.
            vgprs: prepared.vgprs.max(1).next_multiple_of(4),
            agprs: prepared.agprs,
        }
    }

    pub fn max(self, other: Self) -> Self {
        RegisterCounts {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
        }
    }

    #[inline]
    pub fn covers(self, needed: Self) -> bool {
        needed.sgprs <= self.sgprs && needed.vgprs <= self.vgprs && needed.agprs <= self.agprs
    }

    /// `needed` is of the registers as written: an index may go astray where its result is never used.
    #[inline]
    pub fn admit(self, needed: RegisterCounts, step: &Execution, findings: &mut Findings) {
        if needed.sgprs > self.sgprs {
            report(step, 's', needed.sgprs - 1, self.sgprs, findings);
        } else if needed.vgprs > self.vgprs {
            report(step, 'v', needed.vgprs - 1, self.vgprs, findings);
        } else if needed.agprs > self.agprs {
            report(step, 'a', needed.agprs - 1, self.agprs, findings);
        }
    }
}

#[cold]
fn report(step: &Execution, file: char, number: u16, allocated: u16, findings: &mut Findings) {
    findings.report(FindingKind::RegisterOutOfRange, &[step.spot("uses")], || {
        let Some(last) = allocated.checked_sub(1) else {
            return format!("{file}{number} is used, and the descriptor allocates no such register");
        };
        format!(
            "{file}{number} is beyond {file}{last}, the last that the descriptor allocates: a GPU drops a write there, \
             and reads {file}0"
        )
    });
}

#[cold]
pub(super) fn report_refused_private(step: &Execution, access: &MemoryAccess, findings: &mut Findings) {
    let Some(lane) = lanes_of(access.out_of_range).next() else { return };
    let verb = access.kind.name();
    findings.report(FindingKind::MemoryFault, &[step.spot(verb).in_lane(lane)], || {
        format!("{verb} of private memory is dropped by the range check, which a negative address register fails")
    });
}
