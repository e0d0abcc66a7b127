//! Completes the frame once registers are known: saves what a called function must keep, and turns spills, calls and
//! returns into instructions.

use std::ops::Range;

use gcnsim_isa::{Counters, Instruction, Op, Operand, Processor, Register, WAVE_LANES};

use super::resources::Resources;
use crate::mir::convention::{
    CLOBBERED, FRAME_ALIGN, RETURN_ADDRESS, SET_ASIDE, STACK_POINTER, frame_access, stack_scale,
};
use crate::mir::{Bank, Function, Inst, Kind, Used};

const LANES: u32 = WAVE_LANES as u32;

struct StackFrame {
    cpu: Processor,
    bytes: u32,
    /// The VGPRs whose lanes hold SGPRs.
    lane_vgprs: Range<u16>,
    /// Each run of saved registers, with its first slot.
    saved_sgprs: (Range<u16>, u32),
    saved_vgprs: (Range<u16>, u32),
    saved_lane_vgprs: (Range<u16>, u32),
}

pub fn complete(code: &mut Function, cpu: Processor, used: &Used, is_entry: bool) -> Resources {
    let unless_entry = |registers: Range<u16>| if is_entry { 0..0 } else { registers };
    let sgprs = unless_entry(SET_ASIDE.end..used.sgprs);
    let lane_vgprs = used.vgprs..used.vgprs + (used.lanes + sgprs.len() as u32).div_ceil(LANES) as u16;
    let mut save = |registers: Range<u16>| (registers.clone(), code.reserve(4 * registers.len() as u64, 4));
    let frame = StackFrame {
        cpu,
        saved_sgprs: (sgprs, used.lanes),
        saved_vgprs: save(unless_entry(CLOBBERED..used.vgprs)),
        saved_lane_vgprs: save(unless_entry(lane_vgprs.clone())),
        bytes: code.reserve(0, FRAME_ALIGN),
        lane_vgprs,
    };
    for (id, block) in &mut code.blocks {
        let mut out = Vec::with_capacity(block.insts.len());
        if id == Function::ENTRY {
            frame.save(&mut out);
        }
        for inst in std::mem::take(&mut block.insts) {
            let start = out.len();
            let origin = inst.notes.origin;
            frame.expand(inst, &mut out);
            out[start..].iter_mut().for_each(|inst| inst.notes.origin = origin);
        }
        block.insts = out;
    }
    let all = code.insts().map(|inst| &inst.asm).chain(code.inline_assembly.iter().flatten());
    let operands = all.flat_map(|asm| asm.src.into_iter().chain([asm.dst])).filter(|operand| operand.is_agpr());
    let agprs = operands.filter_map(Operand::register).map(|agprs| agprs.range().end as u16).max().unwrap_or(0);
    Resources { sgprs: used.sgprs, vgprs: frame.lane_vgprs.end, agprs, frame_bytes: frame.bytes, grows: code.grows }
}

impl StackFrame {
    fn expand(&self, inst: Inst, out: &mut Vec<Inst>) {
        let size = Operand::dword(self.cpu, self.bytes.wrapping_mul(stack_scale(self.cpu)));
        let past_frame = |op| Inst::new(op).src(0, STACK_POINTER).src(1, size);
        let move_stack = |op| (self.bytes > 0).then(|| past_frame(op).dst(STACK_POINTER));
        let drain = Inst::pseudo(Kind::Drain(Counters::all()));
        match inst.kind {
            Kind::Marker => {}
            Kind::Copy => out.push(Inst { kind: Kind::Plain, ..inst }),
            Kind::Spill(bank, slot) => self.transfer(bank, inst.asm.src[0], slot, true, out),
            Kind::Reload(bank, slot) => self.transfer(bank, inst.asm.dst, slot, false, out),
            Kind::FrameEnd => out.push(past_frame(Op::SAddU32).dst(inst.asm.dst)),
            Kind::Call => {
                out.extend(move_stack(Op::SAddU32));
                out.extend([drain, inst.dst(Register::sgprs(RETURN_ADDRESS, 2))]);
                out.extend(move_stack(Op::SSubU32));
            }
            Kind::Return => {
                self.restore(out);
                out.extend([drain, inst]);
            }
            _ => out.push(inst),
        }
    }

    fn save(&self, out: &mut Vec<Inst>) {
        self.transfer_lane_vgprs(true, out);
        self.transfer_all(Bank::Scalar, &self.saved_sgprs, true, out);
        self.transfer_all(Bank::Vector, &self.saved_vgprs, true, out);
    }

    fn restore(&self, out: &mut Vec<Inst>) {
        self.transfer_all(Bank::Vector, &self.saved_vgprs, false, out);
        self.transfer_all(Bank::Scalar, &self.saved_sgprs, false, out);
        self.transfer_lane_vgprs(false, out);
    }

    /// Writing a lane ignores EXEC, so every lane of these must be kept.
    fn transfer_lane_vgprs(&self, saves: bool, out: &mut Vec<Inst>) {
        if !self.saved_lane_vgprs.0.is_empty() {
            out.push(Inst::new(Op::SOrSaveexecB64).dst(Register::VCC).src(0, Operand::Integer(-1)));
            self.transfer_all(Bank::Vector, &self.saved_lane_vgprs, saves, out);
            out.push(Inst::new(Op::SMovB64).dst(Register::EXEC).src(0, Register::VCC));
        }
    }

    fn transfer_all(&self, bank: Bank, (registers, first): &(Range<u16>, u32), saves: bool, out: &mut Vec<Inst>) {
        let step = if bank == Bank::Scalar { 1 } else { 4 };
        for (register, index) in registers.clone().zip(0..) {
            self.transfer(bank, bank.register(register, 1).into(), first.saturating_add(step * index), saves, out);
        }
    }

    fn transfer(&self, bank: Bank, register: Operand, slot: u32, saves: bool, out: &mut Vec<Inst>) {
        if bank == Bank::Scalar {
            let vgpr = Register::vgpr(self.lane_vgprs.start + (slot / LANES) as u16);
            let access = match saves {
                true => Inst::new(Op::VWritelaneB32).dst(vgpr).src(0, register),
                false => Inst::new(Op::VReadlaneB32).dst(register).src(0, vgpr),
            };
            return out.push(access.src(1, Operand::Integer((slot % LANES) as i8)));
        }
        let (far, access) = frame_access(self.cpu, saves, STACK_POINTER.into(), slot);
        let access = if saves { access.with_src(Instruction::DATA, register) } else { access.with_dst(register) };
        out.extend(far.into_iter().chain([access]).map(Inst::from));
    }
}
