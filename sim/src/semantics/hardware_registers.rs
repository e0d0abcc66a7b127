//! `s_getreg`, `s_setreg`, and the instructions that set single fields of MODE and M0.

use gcnsim_isa::Op::*;
use gcnsim_isa::{Features, Format, Hwreg, Op};
use gcnsim_object::address_map::{PRIVATE_APERTURE, SHARED_APERTURE};

use super::field;
use super::gpr_indexing::{INDEXING, SKIPPING};
use crate::semantics::float::FP16_OVERFLOW_CLAMP;
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::state::fault::FaultCause;
use crate::state::wave::{Wave, slot};

pub(super) fn handler(op: Op) -> Option<Handler> {
    Some(match op {
        SGetregB32 => get,
        SSetregB32 | SSetregImm32B32 => set,
        SSetvskip => |wave, op, _| {
            let skips = op.src[0].dword(wave, 0).wrapping_shr(op.src[1].dword(wave, 0)) & 1 != 0;
            set_mode_bit(wave, SKIPPING, skips)
        },
        SSetGprIdxOn => |wave, op, _| {
            set_index(wave, op);
            set_indexed_operands(wave, op);
            set_mode_bit(wave, INDEXING, true)
        },
        SSetGprIdxOff => |wave, _, _| set_mode_bit(wave, INDEXING, false),
        SSetGprIdxIdx => |wave, op, _| set_index(wave, op),
        SSetGprIdxMode => |wave, op, _| set_indexed_operands(wave, op),
        _ => return None,
    })
}

fn with_field(word: u32, first: u32, width: u32, value: u32) -> u32 {
    let mask = field(u32::MAX, 0, width) << first;
    word & !mask | (value << first) & mask
}

fn set_mode_bit(wave: &mut Wave, bit: u32, on: bool) -> Flow {
    wave.mode = if on { wave.mode | bit } else { wave.mode & !bit };
    Flow::Next
}

fn set_index(wave: &mut Wave, op: &MicroOp) -> Flow {
    wave.set_scalar(slot::M0, with_field(wave.m0(), 0, 8, op.src[0].dword(wave, 0)));
    Flow::Next
}

fn set_indexed_operands(wave: &mut Wave, op: &MicroOp) -> Flow {
    wave.set_scalar(slot::M0, with_field(wave.m0(), 12, 4, op.instruction().imm as u32));
    Flow::Next
}

fn read(wave: &Wave, context: &Context, id: u8) -> Option<u32> {
    const VALID: u32 = 1 << 16;
    let prepared = context.environment.prepared();
    let processor = context.environment.processor;
    let granules_less_one = |count: u16, granule: u32| u32::from(count.max(1)).div_ceil(granule) - 1;
    Some(match id {
        Hwreg::MODE => wave.mode,
        Hwreg::STATUS => {
            let has_company = prepared.waves_in_group(prepared.grid.group_id(wave.group)) > 1;
            let flags = [(wave.scc, 0), (wave.exec() == 0, 9), (wave.vcc() == 0, 10), (has_company, 11)];
            flags.into_iter().fold(VALID, |status, (flag, bit)| status | (u32::from(flag) << bit))
        }
        Hwreg::TRAPSTS => wave.trap_status,
        // As if the workgroup had a compute unit to itself, and its wavefronts were dealt to the SIMDs in turn.
        Hwreg::HW_ID => (wave.index / 4) | ((wave.index % 4) << 4),
        // Their fields differ from gfx90a on.
        Hwreg::GPR_ALLOC | Hwreg::LDS_ALLOC if processor.has(Features::GFX90A_INSTS) => return None,
        // All workgroups are taken to run on one die.
        Hwreg::XCC_ID if processor.has(Features::GFX940_INSTS) => 0,
        Hwreg::GPR_ALLOC => {
            (granules_less_one(prepared.vector_registers, processor.registers.vgpr_granule) << 8)
                | (granules_less_one(prepared.sgprs, processor.registers.sgpr_granule) << 24)
        }
        Hwreg::LDS_ALLOC => (context.lds.size / 256) << 12,
        // Every operation has completed by the next instruction.
        Hwreg::IB_STS => 0,
        Hwreg::SH_MEM_BASES if processor.has(Features::APERTURE_REGS) => {
            ((SHARED_APERTURE >> 32) | (PRIVATE_APERTURE >> 48)) as u32
        }
        _ => return None,
    })
}

/// The bits of TRAPSTS that float operations and accesses out of range set.
const EXCEPTIONS: u32 = 0x1ff;

fn may_raise_exceptions(context: &Context) -> bool {
    context.environment.program().instructions().map(|decoded| decoded.instruction.info()).any(|row| {
        let computes_floats =
            row.format().is_valu() && row.src.iter().chain([&row.dst]).flatten().any(|ty| ty.is_float());
        computes_floats || row.format() == Format::Ds
    })
}

fn unknown(id: u8) -> FaultCause {
    FaultCause::Unsupported(format!("hardware register {id} is not simulated"))
}

fn get(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let Hwreg { id, offset, size } = Hwreg::from_imm(op.instruction().imm);
    let Some(value) = read(wave, context, id) else { return context.stop(unknown(id)) };
    if id == Hwreg::TRAPSTS && field(EXCEPTIONS, offset.into(), size.into()) != 0 && may_raise_exceptions(context) {
        return context.stop(FaultCause::Unsupported("the exceptions that TRAPSTS records are not simulated".into()));
    }
    wave.set_scalar(op.sdst, field(value, offset.into(), size.into()));
    Flow::Next
}

fn set(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let Hwreg { id, offset, size } = Hwreg::from_imm(op.instruction().imm);
    let Some(old) = read(wave, context, id) else { return context.stop(unknown(id)) };
    let new = with_field(old, offset.into(), size.into(), op.src[0].dword(wave, 0));
    match id {
        Hwreg::MODE if context.environment.has(Features::FP16_OVERFLOW) => wave.mode = new,
        Hwreg::MODE => wave.mode = new & !FP16_OVERFLOW_CLAMP,
        Hwreg::TRAPSTS => wave.trap_status = new,
        // The others are read-only outside a trap handler.
        _ => {}
    }
    Flow::Next
}
