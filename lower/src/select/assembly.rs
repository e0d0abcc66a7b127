//! Inline assembly. Its operands are copied into the fixed registers that it was assembled with, and out of them.

use gcnsim_inline_asm::Block;
use gcnsim_ir::{InlineAsm, Type, Value};
use gcnsim_isa::Op::{SMovB32, SNop};
use gcnsim_isa::{Counters, Encoding, Features, Format, Instruction, Operand, Register, RegisterFile, Result};

use super::builder::{Part, Parts, pair, parts_of};
use super::selector::{Selector, unsupported};
use crate::mir::convention::{SET_ASIDE, sgpr_budget};
use crate::mir::{Bank, Inst, Kind, Role, Slice, VCC};

/// The most wait states that any instruction needs after another that is no matrix product.
const LONGEST_HAZARD: i32 = 5;

fn has_no_hazard(instruction: &Instruction) -> bool {
    let is_plain = matches!(instruction.info().format(), Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Sop2);
    let reads_flag = instruction.src.iter().any(|source| matches!(source, Operand::Special(_)));
    let uses_lanes_or_m0 = instruction.info().reads.contains(gcnsim_isa::Implicit::M0)
        || instruction.info().is(gcnsim_isa::Traits::REGISTER_SRC)
        || instruction.op == gcnsim_isa::Op::VWritelaneB32;
    is_plain && !reads_flag && !uses_lanes_or_m0 && !matches!(instruction.encoding, Encoding::Dpp(_))
}

impl Selector<'_> {
    /// None for a register that the allocator does not hand out.
    fn pin(&mut self, register: Register) -> Result<Option<Slice>> {
        let first = register.first;
        let is_taken = match register.file {
            RegisterFile::Vgpr => first + 1 >= self.plan.vgpr_budget(self.id),
            RegisterFile::Sgpr => first >= sgpr_budget(self.b.cpu) || SET_ASIDE.contains(&first),
            RegisterFile::Vcc => return Ok(Some(self.b.pinned(Bank::Scalar, 1, VCC + first))),
            _ => return Ok(None),
        };
        if is_taken {
            return unsupported(format!(
                "inline assembly that uses {register}, which is set aside or beyond the budget"
            ));
        }
        Ok(Some(self.b.pinned(if register.is_vector() { Bank::Vector } else { Bank::Scalar }, 1, first)))
    }

    fn register_dwords(&mut self, value: Value, register: Register) -> Parts {
        let parts = self.value(value);
        match self.ty(value) {
            Type::I1 if !register.is_vector() => self.b.active(pair(&parts))[..].into(),
            ty => {
                let mut dwords = self.pack(ty, &parts);
                let spare = self.module.types.bits(ty) as u32 % 32;
                if spare > 0
                    && let Some(last) = dwords.last_mut()
                {
                    *last = self.b.field(*last, 0, spare, false);
                }
                dwords
            }
        }
    }

    pub(super) fn inline_assembly(&mut self, asm: &InlineAsm, args: &[Value], ty: Type) -> Result<Parts> {
        let block = Block::new(self.module, self.func, asm, args, ty, self.b.cpu)?;
        let values: Vec<Parts> = block.inputs.iter().map(|it| self.register_dwords(it.value, it.register)).collect();
        let mut inst = Inst::pseudo(Kind::InlineAssembly(self.b.code.inline_assembly.len())).ordered();
        let mut uses_m0 = false;
        for (register, part) in block.inputs.iter().zip(values).flat_map(|(it, parts)| it.register.dwords().zip(parts))
        {
            match self.pin(register)? {
                Some(pinned) => {
                    self.b.assign(pinned, &[part]);
                    inst = inst.with(Role::Reads, pinned);
                }
                None if register.file == RegisterFile::Agpr => self.write_agpr(register, part),
                None if register == Register::M0 => {
                    self.set_m0(part);
                    uses_m0 = true;
                }
                None => return unsupported(format!("an input of inline assembly in {register}")),
            }
        }
        // What the instructions write matters, and not what they are said to.
        let mut written: Vec<Register> = block.instructions.iter().flat_map(Instruction::writes).collect();
        written.extend(block.outputs.iter().map(|output| output.register));
        written.extend(block.clobbered_by_indexing());
        let mut written: Vec<Register> = written.into_iter().flat_map(Register::dwords).collect();
        written.sort_unstable();
        written.dedup();
        let mut pins = Vec::new();
        for &register in &written {
            pins.extend(self.pin(register)?.map(|pinned| (register, pinned)));
        }
        inst.virtuals.extend(pins.iter().map(|&(_, pinned)| (Role::Writes, pinned)));

        self.b.push(Inst::pseudo(Kind::Drain(Counters::all())));
        let is_harmless = block.instructions.iter().all(has_no_hazard) && !self.b.has(Features::MAI_INSTS);
        inst.asm = Instruction::new(SNop).with_imm(if is_harmless { 0 } else { LONGEST_HAZARD - 1 });
        self.b.push(inst);
        let mut results = Parts::new();
        let mut copies = Vec::new();
        for register in block.outputs.iter().flat_map(|output| output.register.dwords()) {
            copies.push(match pins.iter().find(|(own, _)| *own == register) {
                Some(&(_, pinned)) => Part::Cell(self.b.copied(pinned.bank, &parts_of(pinned))),
                None if register.file == RegisterFile::Agpr => self.read_agpr(register),
                None if register == Register::SCC => return unsupported("an output of inline assembly in SCC"),
                None => self.b.define(Bank::Scalar, 1, Inst::new(SMovB32).src(0, register).ordered())[0],
            });
        }
        for output in &block.outputs {
            let dwords: Parts = copies.drain(..usize::from(output.register.count)).collect();
            let is_mask = output.ty == Type::I1 && !output.register.is_vector();
            results.extend(if is_mask { dwords } else { self.unpack(output.ty, &dwords) });
        }
        if uses_m0 || written.contains(&Register::M0) {
            self.restore_m0();
        }
        self.b.code.inline_assembly.push(block.instructions);
        Ok(results)
    }
}
