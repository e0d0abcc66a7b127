//! The rules of every chip. Each is a row of the wait-state table in `docs/hardware.md`.

use gcnsim_isa::{
    Action, Addressing, Encoding, Features, Flags, Format, Hwreg, Instruction, Op, Operand, Register, Special, Traits,
};

use super::{Resources, Rule};

/// No rule asks for more.
pub(super) const LONGEST: u64 = 5;

/// The bit of the rule on `v_div_fmas`, which a scalar write of VCC ends: that has waited for the vector one.
pub(super) const DIV_FMAS: u64 = 1 << 8;

pub(super) const RULES: [Rule; 18] = [
    Rule {
        needs: Features::empty(),
        wait_states: |_, _, _| 2,
        first: set_hwreg,
        second: got_hwreg,
        what: "s_getreg reads what s_setreg wrote",
    },
    Rule {
        needs: Features::SLOW_SETREG,
        wait_states: |_, _, _| 2,
        first: set_hwreg,
        second: set_hwreg,
        what: "s_setreg follows another of the same register",
    },
    Rule {
        needs: Features::empty(),
        wait_states: |_, _, _| 1,
        first: set_hwreg,
        second: set_hwreg,
        what: "s_setreg follows another of the same register",
    },
    Rule {
        needs: Features::VSKIP_HAZARD,
        wait_states: |_, _, _| 2,
        first: |i| hwreg_if(i.op == Op::SSetvskip, Hwreg::MODE),
        second: got_hwreg,
        what: "s_getreg reads MODE after s_setvskip",
    },
    Rule {
        needs: Features::VSKIP_HAZARD,
        wait_states: |_, _, _| 2,
        first: set_vskip,
        second: |i| hwreg_if(is_vector(i), Hwreg::MODE),
        what: "a vector instruction follows s_setreg of VSKIP",
    },
    Rule {
        needs: Features::RFE_HAZARD,
        wait_states: |_, _, _| 1,
        first: set_hwreg,
        second: |i| hwreg_if(i.op == Op::SRfeB64, Hwreg::TRAPSTS),
        what: "s_rfe follows s_setreg of TRAPSTS",
    },
    Rule {
        needs: Features::READ_ZERO_FLAG_HAZARD,
        wait_states: |_, _, _| 5,
        first: valu_writes,
        second: zero_flags,
        what: "VCCZ or EXECZ is read as data after a vector instruction wrote its mask",
    },
    Rule {
        needs: Features::empty(),
        wait_states: |_, _, _| 4,
        first: valu_writes,
        second: lane_select,
        what: "a lane is selected by an SGPR that a vector instruction wrote",
    },
    Rule {
        needs: Features::empty(),
        wait_states: |_, first, _| if format(first).is_valu() { 4 } else { 0 },
        first: |i| valu_writes(i).into_iter().chain(salu_writes(i).into_iter().filter(|run| run.count > 1)).collect(),
        second: div_fmas_vcc,
        what: "v_div_fmas reads VCC after a vector instruction wrote it",
    },
    Rule {
        needs: Features::VMEM_READ_SGPR_VALU_DEF_HAZARD,
        wait_states: |_, _, _| 5,
        first: valu_writes,
        second: vector_memory_sgprs,
        what: "vector memory reads an SGPR or EXEC that a vector instruction wrote",
    },
    Rule {
        needs: Features::SMRD_READ_VALU_DEF_HAZARD,
        wait_states: |_, _, _| 4,
        first: valu_writes,
        second: scalar_memory_sgprs,
        what: "a scalar load reads an SGPR that a vector instruction wrote",
    },
    Rule {
        needs: Features::SMRD_READ_VALU_DEF_HAZARD,
        wait_states: |_, _, _| 4,
        first: salu_writes,
        second: scalar_buffer_sgprs,
        what: "s_buffer_load reads a descriptor or offset that was just written",
    },
    Rule {
        needs: Features::WIDE_STORE_HAZARD,
        wait_states: |_, _, _| 1,
        first: wide_store_data,
        second: valu_writes,
        what: "a vector instruction overwrites the data of a store of over 64 bits",
    },
    Rule {
        needs: Features::DPP,
        wait_states: |_, _, _| 2,
        first: valu_writes,
        second: dpp_sources,
        what: "DPP reads a VGPR that a vector instruction wrote",
    },
    Rule {
        needs: Features::DPP,
        wait_states: |_, _, _| 5,
        first: valu_writes,
        second: dpp_exec,
        what: "DPP follows a vector instruction that wrote EXEC",
    },
    Rule {
        needs: Features::READ_M0_SEND_MSG_HAZARD,
        wait_states: |_, _, _| 1,
        first: salu_writes,
        second: message_m0,
        what: "GDS or a message reads M0 after a scalar instruction wrote it",
    },
    Rule {
        needs: Features::READ_M0_MOVREL_INTERP_HAZARD,
        wait_states: |_, _, _| 1,
        first: salu_writes,
        second: addressing_m0,
        what: "M0 is used as an address after a scalar instruction wrote it",
    },
    Rule {
        needs: Features::INTERP_READLANE_HAZARD,
        wait_states: |_, _, _| 1,
        first: interpolated,
        second: lane_read,
        what: "a lane is read from a VGPR that interpolation wrote",
    },
];

pub(super) fn format(instruction: &Instruction) -> Format {
    instruction.info().format()
}

fn is_vector(instruction: &Instruction) -> bool {
    !format(instruction).is_salu() && format(instruction) != Format::Smem
}

pub(super) fn only_if(condition: bool, register: Register) -> Resources {
    condition.then_some(register).into_iter().collect()
}

pub(super) fn operands_if(condition: bool, operands: &[Operand]) -> Resources {
    if condition { operands.iter().filter_map(|operand| operand.register()).collect() } else { Resources::new() }
}

pub(super) fn results_if(condition: bool, instruction: &Instruction) -> Resources {
    if condition { instruction.writes().into_iter().collect() } else { Resources::new() }
}

fn hwreg_if(condition: bool, id: u8) -> Resources {
    only_if(condition, Register::sgpr(id.into()))
}

fn set_hwreg(i: &Instruction) -> Resources {
    hwreg_if(matches!(i.op, Op::SSetregB32 | Op::SSetregImm32B32), Hwreg::from_imm(i.imm).id)
}

fn got_hwreg(i: &Instruction) -> Resources {
    hwreg_if(i.op == Op::SGetregB32, Hwreg::from_imm(i.imm).id)
}

fn set_vskip(i: &Instruction) -> Resources {
    const VSKIP_BIT: u8 = 28;
    let Hwreg { offset, size, .. } = Hwreg::from_imm(i.imm);
    if (offset..offset + size).contains(&VSKIP_BIT) { set_hwreg(i) } else { Resources::new() }
}

pub(super) fn valu_writes(i: &Instruction) -> Resources {
    results_if(format(i).is_valu(), i)
}

fn salu_writes(i: &Instruction) -> Resources {
    results_if(format(i).is_salu(), i)
}

fn zero_flags(i: &Instruction) -> Resources {
    let reads = |flag, mask| only_if(format(i).is_valu() && i.src.contains(&Operand::Special(flag)), mask);
    reads(Special::Vccz, Register::VCC).into_iter().chain(reads(Special::Execz, Register::EXEC)).collect()
}

fn lane_select(i: &Instruction) -> Resources {
    operands_if(matches!(i.op, Op::VReadlaneB32 | Op::VWritelaneB32), &i.src[1..2])
}

fn div_fmas_vcc(i: &Instruction) -> Resources {
    only_if(matches!(i.op, Op::VDivFmasF32 | Op::VDivFmasF64), Register::VCC)
}

fn vector_memory_sgprs(i: &Instruction) -> Resources {
    let accesses = format(i).is_vector_memory() && i.info().access.is_some();
    let named = operands_if(accesses, &i.src).into_iter().filter(|register| !register.is_vector());
    named.chain(only_if(accesses, Register::EXEC)).collect()
}

fn scalar_memory_sgprs(i: &Instruction) -> Resources {
    operands_if(format(i) == Format::Smem, &i.src)
}

fn is_addressed(i: &Instruction, addressing: Addressing) -> bool {
    i.info().access.is_some_and(|access| access.addressing == addressing)
}

fn scalar_buffer_sgprs(i: &Instruction) -> Resources {
    operands_if(is_addressed(i, Addressing::ScalarBuffer), &i.src)
}

pub(super) fn wide_store_data(i: &Instruction) -> Resources {
    let data = i.src[Instruction::DATA];
    let is_exposed = match format(i) {
        Format::Mubuf | Format::Mtbuf => i.src[Instruction::SOFFSET].register().is_none(),
        other => matches!(other, Format::Flat | Format::Global | Format::Scratch),
    };
    let stores = i.info().access.is_some_and(|access| access.action != Action::Load);
    operands_if(is_exposed && stores && data.register().is_some_and(|data| data.count > 2), &[data])
}

fn dpp_sources(i: &Instruction) -> Resources {
    let accumulator = if i.info().is(Traits::READS_DST) { i.dst } else { Operand::None };
    operands_if(matches!(i.encoding, Encoding::Dpp(_)), &[i.src[0], i.src[1], accumulator])
}

fn dpp_exec(i: &Instruction) -> Resources {
    only_if(matches!(i.encoding, Encoding::Dpp(_)), Register::EXEC)
}

fn message_m0(i: &Instruction) -> Resources {
    only_if(i.has(Flags::GDS) || matches!(i.op, Op::SSendmsg | Op::SSendmsghalt | Op::STtracedata), Register::M0)
}

fn addressing_m0(i: &Instruction) -> Resources {
    let is_relative = format(i).is_salu() && i.info().traits.intersects(Traits::RELATIVE_SRC | Traits::RELATIVE_DST);
    let is_global_fast_path = i.has(Flags::LDS) || i.src.contains(&Operand::Special(Special::LdsDirect));
    only_if(
        is_relative || is_global_fast_path || format(i) == Format::Vintrp || is_addressed(i, Addressing::Lane),
        Register::M0,
    )
}

fn interpolated(i: &Instruction) -> Resources {
    results_if(format(i) == Format::Vintrp, i)
}

pub(super) fn lane_read(i: &Instruction) -> Resources {
    operands_if(matches!(i.op, Op::VReadlaneB32 | Op::VReadfirstlaneB32), &i.src[..1])
}
