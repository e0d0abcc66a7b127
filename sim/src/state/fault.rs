//! Why a wavefront cannot go on, and how that is told to the user.

use gcnsim_isa::{self as isa, Diagnostic, Hint, Result};
use gcnsim_launch::{Finding, FindingKind, Outcome, Site};

use crate::state::environment::Environment;
use crate::state::memory::Nearest;
use crate::state::observer::AccessKind;
use crate::state::program::Program;
use crate::state::wave::Wave;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The program is at fault.
    Finding(Finding),
    /// The program needs what the simulator lacks, or is no program.
    Error(Diagnostic),
}

impl Fault {
    /// The result of a dispatch that this fault ended.
    pub fn conclude(self, mut outcome: Outcome) -> Result<Outcome> {
        match self {
            Fault::Finding(finding) => outcome.findings.push(finding),
            Fault::Error(error) => return Err(error),
        }
        Ok(outcome)
    }
}

/// A fault as a handler knows it.
#[derive(Clone, Debug)]
pub(crate) enum FaultCause {
    Memory {
        kind: AccessKind,
        address: u64,
        bytes: usize,
        lane: Option<usize>,
    },
    /// `offset` is in the lane's own private memory.
    Private {
        kind: AccessKind,
        offset: u64,
        bytes: usize,
        lane: usize,
    },
    Misaligned {
        address: u64,
        bytes: usize,
        lane: Option<usize>,
    },
    WildJump {
        address: u64,
    },
    Trap(String),
    StepLimit,
    Unsupported(String),
    MissingAttribute {
        index: u8,
        channel: u8,
    },
    /// There is no instruction where the wavefront stands.
    NoInstruction,
}

impl AccessKind {
    pub fn name(self) -> &'static str {
        match self {
            AccessKind::Read => "read",
            AccessKind::Write => "write",
            AccessKind::Atomic => "atomic",
        }
    }
}

impl Program {
    /// The place of the instruction at `pc` in a finding.
    pub fn site(&self, role: &str, pc: u64, group: u32, wave: u32) -> Site {
        let text = self.at(pc).map(|decoded| decoded.instruction.display(self.processor()).to_string());
        let instruction = text.unwrap_or_default();
        let source = self.object().line_at(pc);
        Site { role: role.into(), pc: Some(pc), instruction, source, group, wave, ..Site::default() }
    }
}

impl Environment<'_> {
    pub(crate) fn explain(&self, stop: FaultCause, wave: &Wave) -> Fault {
        let site = |role: &str, lane: Option<usize>| Site {
            lane: lane.map(|lane| lane as u32),
            ..self.program().site(role, wave.pc, wave.group, wave.index)
        };
        let finding = |kind, message: String, site| Fault::Finding(Finding::new(kind, message, vec![site]));
        let memory_fault = |message, site| finding(FindingKind::MemoryFault, message, site);
        match stop {
            FaultCause::Memory { kind, address, bytes, lane } => {
                let mut site = site(kind.name(), lane);
                let place = self.describe_address(address, bytes, &mut site);
                memory_fault(format!("{} of {bytes} bytes {place}", kind.name()), site)
            }
            FaultCause::Private { kind, offset, bytes, lane } => {
                let verb = kind.name();
                let size = self.prepared().scratch_bytes;
                let message =
                    format!("{verb} of {bytes} bytes at offset {offset} of private memory, which has {size} bytes");
                memory_fault(message, site(verb, Some(lane)))
            }
            FaultCause::Misaligned { address, bytes, lane } => memory_fault(
                format!("atomic of {bytes} bytes at misaligned address {address:#x}"),
                site("atomic", lane),
            ),
            FaultCause::WildJump { address } => {
                memory_fault(format!("jump to address {address:#x}, where no instruction starts"), site("jump", None))
            }
            FaultCause::Trap(message) => finding(FindingKind::Trap, message, site("trap", None)),
            FaultCause::StepLimit => {
                let message = format!("a wavefront has not ended after {} instructions (--max-steps)", wave.steps);
                finding(FindingKind::StepLimit, message, site("still running", None))
            }
            FaultCause::Unsupported(what) => {
                let text = site("", None).instruction;
                Fault::Error(Diagnostic::new(format!("`{text}` at pc {:#x} is not supported: {what}", wave.pc)))
            }
            FaultCause::MissingAttribute { index, channel } => {
                let text = site("", None).instruction;
                let channel = char::from(b"xyzw"[usize::from(channel % 4)]);
                let message =
                    format!("`{text}` at pc {:#x} reads attribute {index}.{channel}, which the launch lacks", wave.pc);
                Fault::Error(Diagnostic::new(message).hint(Hint::GiveAttribute))
            }
            FaultCause::NoInstruction => {
                let processor = self.program().processor();
                match self.program().code_from(wave.pc).and_then(|bytes| isa::decode(processor, bytes).err()) {
                    Some(error) => {
                        Fault::Error(Diagnostic::new(format!("no instruction at pc {:#x}: {error}", wave.pc)))
                    }
                    None => {
                        memory_fault(format!("the wavefront left the code, at pc {:#x}", wave.pc), site("fetch", None))
                    }
                }
            }
        }
    }

    fn describe_address(&self, address: u64, bytes: usize, site: &mut Site) -> String {
        let Some(Nearest { name, offset, bytes: size, is_freed }) = self.memory().nearest(address) else {
            let hint = if address < 1 << 24 { ", near the null pointer" } else { "" };
            return format!("at address {address:#x}{hint}, outside every buffer");
        };
        site.variable = Some(name.into());
        site.offset = offset.try_into().ok();
        if is_freed {
            return format!("at offset {offset} of {name}, which has been freed (use after free)");
        }
        match offset >= 0 && offset as u64 + bytes as u64 <= size {
            true => format!("at offset {offset} of {name}, which is read-only there"),
            false => format!("at offset {offset} of {name}, which has {size} bytes"),
        }
    }
}
