//! The registers that an instruction reads and writes, named or not, and the counters that it raises.
//!
//! Relative and indexed addressing move an operand at run time, so it is listed as written.

use smallvec::SmallVec;

use crate::{Action, Counters, Encoding, Features, Flags, Format, Implicit, Instruction, Operand, Processor};
use crate::{Register, Select, Special, Traits, Type, Unused};

pub type Registers = SmallVec<[Register; 8]>;

fn implicit_registers(state: Implicit) -> impl Iterator<Item = Register> {
    let all = [
        (Implicit::SCC, Register::SCC),
        (Implicit::VCC, Register::VCC),
        (Implicit::EXEC, Register::EXEC),
        (Implicit::M0, Register::M0),
        (Implicit::FLAT_SCRATCH, Register::FLAT_SCRATCH),
    ];
    all.into_iter().filter(move |(flag, _)| state.contains(*flag)).map(|(_, register)| register)
}

/// The register that a source's value depends on.
fn behind(source: Operand) -> Option<Register> {
    match source {
        Operand::Special(Special::Vccz) => Some(Register::VCC),
        Operand::Special(Special::Execz) => Some(Register::EXEC),
        Operand::Special(Special::Scc) => Some(Register::SCC),
        Operand::Special(Special::LdsDirect) => Some(Register::M0),
        _ => source.register(),
    }
}

impl Instruction {
    /// The sources, then `dst` if [`Instruction::reads_dst`], then what is implicit. A register may come twice.
    pub fn reads(&self, cpu: Processor) -> Registers {
        let dst = if self.reads_dst() { self.dst.register() } else { None };
        self.src.into_iter().filter_map(behind).chain(dst).chain(implicit_registers(self.implicit_reads(cpu))).collect()
    }

    /// `dst`, `sdst`, then what is implicit.
    pub fn writes(&self) -> Registers {
        let swapped = if self.info().is(Traits::SWAPS) { self.src[0] } else { Operand::None };
        let named = [self.dst, self.sdst, swapped].into_iter().filter_map(Operand::register);
        named.chain(implicit_registers(self.info().writes)).collect()
    }

    /// Whether an active lane's new `dst` can depend on its old one, as an input or because part of it is kept.
    pub fn reads_dst(&self) -> bool {
        let row = self.info();
        let keeps = match self.encoding {
            Encoding::Sdwa(sdwa) => sdwa.dst != Select::Dword && sdwa.unused == Unused::Preserve,
            Encoding::Dpp(dpp) => !dpp.bound_ctrl || dpp.row_mask != 15 || dpp.bank_mask != 15,
            _ => row.is(Traits::OP_SEL) && matches!(row.dst, Some(Type::F16 | Type::B16)),
        };
        (keeps || row.is(Traits::READS_DST)) && !self.dst.is_none()
    }

    /// The row's implicit reads, and M0 where the processor or a modifier makes it matter.
    pub fn implicit_reads(&self, cpu: Processor) -> Implicit {
        let row = self.info();
        let reaches_lds = row.access.is_some() && matches!(row.format(), Format::Ds | Format::Flat);
        let is_limited = reaches_lds && cpu.has(Features::LDS_REQUIRES_M0_INIT);
        let uses_m0 = is_limited || self.modifiers.flags.intersects(Flags::GDS | Flags::LDS);
        if uses_m0 { row.reads | Implicit::M0 } else { row.reads }
    }

    pub fn counters(&self, cpu: Processor) -> Counters {
        let row = self.info();
        let stores = row.format().is_vector_memory() && row.access.is_some_and(|access| access.action != Action::Load);
        let exports = self.has(Flags::GDS) || stores && cpu.has(Features::VMEM_WRITE_NEEDS_EXP_WAITCNT);
        if exports { row.counters | Counters::EXP } else { row.counters }
    }
}
