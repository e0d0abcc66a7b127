//! Registers go by their operand numbers, a dword each. SCC takes the number under which it is read.

use gcnsim_isa::{Processor, Register, RegisterFile};
use smallvec::SmallVec;

pub(crate) const REGISTERS: usize = 768;
pub(crate) const VCC: u16 = 106;
pub(crate) const EXEC: u16 = 126;
pub(crate) const SCC: u16 = 253;
pub(crate) const FIRST_VGPR: u16 = 256;

pub(crate) type Numbers = SmallVec<[u16; 8]>;

pub(crate) fn numbers(cpu: Processor, registers: impl IntoIterator<Item = Register>) -> Numbers {
    let first = |register: Register| if register.file == RegisterFile::Scc { Some(SCC) } else { register.number(cpu) };
    registers
        .into_iter()
        .filter_map(|register| first(register).map(|first| first..first + u16::from(register.count)))
        .flatten()
        .collect()
}
