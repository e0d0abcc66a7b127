//! The places that hold a program's values: how they are read and changed, and whether an instruction writes one.

use std::fmt;

use gcnsim_isa::{Diagnostic, Op, Operand, Processor, Register, RegisterFile, Result};
use gcnsim_launch::RegisterValue;
use gcnsim_sim::{AccessKind, Machine, MemoryAccess, Space, View, Wave, lanes_of};

use super::pages::{Journal, PAGE_BYTES};
use super::run_state::{RunState, WaveId};

/// While this bit of MODE is set, M0 moves vector operands.
const GPR_INDEXING: u32 = 1 << 27;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Pc(WaveId),
    /// A VGPR, or up to two scalar dwords. A VGPR with no lane means all of them.
    Register {
        wave: WaveId,
        register: Register,
        lane: Option<usize>,
    },
    /// 1 to 8 bytes, by byte address.
    Lds {
        group: u32,
        address: u32,
        bytes: u8,
    },
    Memory(u64, u8),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Pc(_) => f.write_str("pc"),
            Place::Register { register, lane: Some(lane), .. } => write!(f, "{register}[{lane}]"),
            Place::Register { register, .. } => write!(f, "{register}"),
            Place::Lds { address, .. } => write!(f, "lds[{address:#x}]"),
            Place::Memory(address, _) => write!(f, "mem[{address:#x}]"),
        }
    }
}

fn absent(what: impl fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("{what} is not there at this time"))
}

impl Place {
    /// Its value; of a whole VGPR, that of each lane.
    pub fn values(self, machine: &Machine, state: &RunState) -> Result<Vec<u64>> {
        let wave = |id: WaveId| state.wave(id).ok_or_else(|| absent(format_args!("wavefront {id}")));
        match self {
            Place::Pc(id) => Ok(vec![wave(id)?.pc()]),
            Place::Register { wave: id, register, lane } => {
                register_values(machine.program().processor(), wave(id)?, register, lane)
            }
            Place::Lds { group, address, bytes } => {
                let all = state.group(group).ok_or_else(|| absent(format_args!("workgroup {group}")))?.lds.bytes();
                let own = all.get(address as usize..).and_then(|rest| rest.get(..bytes.into()));
                let outside = || Diagnostic::new(format!("{self} is outside the {} bytes of LDS", all.len()));
                Ok(vec![own.ok_or_else(outside)?.iter().rfold(0, |value, &byte| (value << 8) | u64::from(byte))])
            }
            Place::Memory(address, bytes) => {
                Ok(vec![machine.memory().load(address, bytes.into()).ok_or_else(|| {
                    let near = machine
                        .memory()
                        .nearest(address)
                        .map(|near| format!(": byte {} of {}, which has {}", near.offset, near.name, near.bytes));
                    Diagnostic::new(format!("{self} is outside every buffer{}", near.unwrap_or_default()))
                })?])
            }
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Place::Pc(_) => 64,
            Place::Register { register: Register::SCC, .. } => 1,
            Place::Register { register, .. } => 32 * u32::from(register.count),
            Place::Lds { bytes, .. } | Place::Memory(_, bytes) => 8 * u32::from(bytes),
        }
    }

    /// The lanes of an access that write a byte of it.
    pub fn writing_lanes(self, view: &View, access: &MemoryAccess) -> u64 {
        let start = match (self, access.space) {
            _ if access.kind == AccessKind::Read => return 0,
            (Place::Lds { group, address, .. }, Space::Lds) if group == view.wave.group() => address.into(),
            (Place::Memory(address, _), Space::Global | Space::Scalar) => address,
            _ => return 0,
        };
        let overlaps = |at: u64| {
            at < start.saturating_add((self.bits() / 8).into()) && start < at.saturating_add(access.bytes.into())
        };
        lanes_of(access.lanes).filter(|&lane| overlaps(access.address(lane))).map(|lane| 1 << lane).sum()
    }

    /// Whether the wavefront's next instruction is sure to write it. One that picks its register or lane as it runs
    /// may write it too, which shows only as a change.
    pub fn is_destination(self, machine: &Machine, next: &Wave) -> bool {
        let (Place::Register { wave, register, lane }, Some(decoded)) = (self, machine.next_instruction(next)) else {
            return false;
        };
        let instruction = &decoded.instruction;
        let is_moved = matches!(instruction.op, Op::SMovreldB32 | Op::SMovreldB64 | Op::VMovreldB32 | Op::VMovrelsdB32)
            || register.is_vector() && next.mode & GPR_INDEXING != 0 && instruction.info().format().is_valu();
        let lanes = match (instruction.op, instruction.src[1]) {
            _ if !register.is_vector() || instruction.info().matrix.is_some() => u64::MAX,
            (Op::VWritelaneB32, Operand::Register(index)) => match next.read(machine.program().processor(), index) {
                Some(RegisterValue::Scalar(lane)) => 1 << (lane % 64),
                _ => 0,
            },
            (Op::VWritelaneB32, _) => instruction.constant(1).map_or(0, |lane| 1 << (lane % 64)),
            _ => next.exec(),
        };
        wave == WaveId::of(next)
            && !is_moved
            && lanes & lane.map_or(u64::MAX, |lane| 1 << lane) != 0
            && instruction.writes().iter().any(|written| written.overlaps(register))
    }

    pub fn overlaps(self, other: Place) -> bool {
        match (self, other) {
            (Place::Register { wave, register, lane }, Place::Register { wave: w, register: r, lane: l }) => {
                wave == w && register.overlaps(r) && lane.zip(l).is_none_or(|(a, b)| a == b)
            }
            (Place::Lds { group, address: a, bytes: m }, Place::Lds { group: g, address: b, bytes: n }) => {
                group == g && a.abs_diff(b) < if a < b { m } else { n }.into()
            }
            (Place::Memory(a, m), Place::Memory(b, n)) => a.abs_diff(b) < if a < b { m } else { n }.into(),
            _ => self == other,
        }
    }
}

pub fn register_values(cpu: Processor, wave: &Wave, register: Register, lane: Option<usize>) -> Result<Vec<u64>> {
    match (wave.read(cpu, register), lane) {
        (Some(RegisterValue::Scalar(value)), _) => Ok(vec![value]),
        (Some(RegisterValue::Vector(lanes)), Some(lane)) => Ok(vec![lanes[lane].into()]),
        (Some(RegisterValue::Vector(lanes)), None) => Ok(lanes.into_iter().map(u64::from).collect()),
        (None, _) if register.count > 2 || register.is_vector() && register.count > 1 => {
            Err(Diagnostic::new(format!("{register} is too wide")).help("name one VGPR, or one or two SGPRs"))
        }
        (None, _) if register.is_vector() => {
            let (vgprs, agprs) = wave.vgprs().split_at(wave.vgprs().len().min(Processor::VGPRS as usize));
            let has = if register.file == RegisterFile::Agpr { (agprs.len(), "AGPRs") } else { (vgprs.len(), "VGPRs") };
            Err(Diagnostic::new(format!("there is no {register}: the kernel has {} {}", has.0, has.1)))
        }
        (None, _) => Err(Diagnostic::new(format!("{cpu} has no register {register}"))),
    }
}

/// A change by the user, to a place that could be read when it was made.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    pub place: Place,
    pub value: u64,
}

impl Edit {
    pub fn apply(self, machine: &Machine, state: &mut RunState, journal: &mut Journal) {
        let applied = self.try_apply(machine, state, journal);
        debug_assert!(applied.is_some(), "an edit is checked before it is recorded");
    }

    fn try_apply(self, machine: &Machine, state: &mut RunState, journal: &mut Journal) -> Option<()> {
        let Edit { place, value } = self;
        let dword = self.value as u32;
        match place {
            Place::Pc(id) => {
                machine.set_pc(&mut state.group_mut(id.group)?.waves[id.wave as usize], value).then_some(())?
            }
            Place::Register { wave, register, lane } => {
                let wave = &mut state.group_mut(wave.group)?.waves[wave.wave as usize];
                match lane {
                    _ if register == Register::SCC => wave.scc = value != 0,
                    _ if !register.is_vector() => {
                        let (first, count): (usize, usize) =
                            (register.number(machine.program().processor())?.into(), register.count.into());
                        wave.sgprs_mut()[first..][..count].copy_from_slice(&[dword, (value >> 32) as u32][..count]);
                    }
                    Some(lane) => wave.vgprs_mut()[Wave::row_of(register)][lane] = dword,
                    None => wave.vgprs_mut()[Wave::row_of(register)].fill(dword),
                }
            }
            Place::Lds { group, address, bytes } => {
                let own = &mut state.group_mut(group)?.lds.bytes_mut()[address as usize..][..bytes.into()];
                own.copy_from_slice(&value.to_le_bytes()[..bytes.into()]);
            }
            Place::Memory(address, bytes) => {
                let ends = [address, address + u64::from(bytes) - 1];
                ends.into_iter().for_each(|at| journal.touch(machine.memory(), at - at % PAGE_BYTES));
                machine.memory().write(address, &value.to_le_bytes()[..bytes.into()]).then_some(())?;
            }
        }
        Some(())
    }
}
