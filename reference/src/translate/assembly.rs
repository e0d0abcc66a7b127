//! Inline assembly. Plain loads, stores and barriers in it become the reference's own; the runs of instructions
//! between them go to the simulator.

use std::collections::BTreeMap;

use gcnsim_inline_asm::{Block, forwarded};
use gcnsim_ir::{CastOp, InlineAsm, Intrinsic, Space, Type, Value};
use gcnsim_isa::{self as isa, Addressing, Diagnostic, Flags, Format, Instruction, Op, Register, Result};

use super::memory::plain_access;
use super::{Parts, Translator, unsupported};
use crate::arithmetic::{Compute, Operation};
use crate::routine::{Access, Action, MachineCode, Operand};
use crate::value::{Scalar, Shape};

/// What each register of one dword holds. One that is absent holds anything.
type Registers = BTreeMap<Register, Operand>;

/// Whether its result hangs on the time, or on where and how the code runs.
fn is_unpredictable(op: Op) -> bool {
    matches!(op, Op::SMemtime | Op::SMemrealtime | Op::SGetregB32 | Op::SGetpcB64)
}

fn is_own(instruction: &Instruction) -> bool {
    let row = instruction.info();
    row.access.is_some()
        || is_unpredictable(instruction.op)
        || matches!(row.format(), Format::Exp | Format::Vintrp)
        || matches!(instruction.op, Op::SBarrier | Op::SEndpgm | Op::STrap | Op::SSetregB32 | Op::SSetregImm32B32)
        || matches!(instruction.op, Op::SSetpcB64 | Op::SSwappcB64 | Op::DsAppend | Op::DsConsume)
        || instruction.has(Flags::GDS)
}

impl Translator<'_> {
    pub(super) fn inline_assembly(&mut self, asm: &InlineAsm, args: &[Value], ty: Type) -> Result<Parts> {
        let steps = self.routine.steps.len();
        self.assembly(asm, args, ty).or_else(|error| {
            self.routine.steps.truncate(steps);
            self.stop_here(error, ty)
        })
    }

    fn assembly(&mut self, asm: &InlineAsm, args: &[Value], ty: Type) -> Result<Parts> {
        let mut results = Parts::new();
        if let Some(outputs) = forwarded(self.module, asm, args, ty)? {
            for (ty, source) in outputs {
                let widths = self.widths(ty)?;
                match source {
                    Some(value) if self.type_of(value) == ty => results.extend(self.value(value)?),
                    _ => results.extend(widths.into_iter().map(|width| self.constant(Scalar::unspecified(0, width)))),
                }
            }
            return Ok(results);
        }
        let cpu = self.launch.options.target.processor;
        let block = Block::new(self.module, self.func, asm, args, ty, cpu)?;
        if let Some(cause) = block.broken_promise(cpu).filter(|_| self.launch.is_watching()) {
            self.act(Action::Undefined(cause), &[]);
        }
        let mut registers = Registers::new();
        for input in &block.inputs {
            let dwords = self.register_dwords(input.value, input.register)?;
            registers.extend(input.register.dwords().zip(dwords));
        }
        let has_branch = block.instructions.iter().any(|instruction| instruction.branch_target(0).is_some());
        for run in block.instructions.chunk_by(|a, b| !is_own(a) && !is_own(b)) {
            match run {
                _ if has_branch && run.len() < block.instructions.len() => {
                    return Err(unsupported("branch in inline assembly that also accesses memory"));
                }
                [only] if is_own(only) => self.own_instruction(only, &mut registers)?,
                _ => self.machine_code(run, &mut registers),
            }
        }
        for output in &block.outputs {
            let dwords = self.read_register(&registers, output.register);
            results.extend(self.register_value(&dwords, output.ty, output.register)?);
        }
        Ok(results)
    }

    fn read_register(&mut self, registers: &Registers, register: Register) -> Parts {
        let unset = self.constant(Scalar::unspecified(0, 32));
        register.dwords().map(|dword| registers.get(&dword).copied().unwrap_or(unset)).collect()
    }

    fn register_dwords(&mut self, value: Value, register: Register) -> Result<Parts> {
        let ty = self.type_of(value);
        let mut parts = self.value(value)?;
        if ty == Type::I1 && !register.is_vector() {
            let mask = self.produce(Action::CrossLane(Intrinsic::Ballot, 64), &parts);
            return Ok(self.repack(&[mask], &[64], &[32, 32]));
        }
        let leaves = self.leaves(ty)?;
        for (part, leaf) in parts.iter_mut().zip(&leaves).filter(|(_, leaf)| leaf.is_pointer) {
            *part = self.apply(Operation::Cast(CastOp::PtrToInt), leaf.width, &[*part]);
        }
        // The rest of a register that a narrow value is in holds anything.
        let mut widths = self.widths(ty)?;
        let spare = 32 * u32::from(register.count) - widths.iter().sum::<u32>();
        if spare > 0 {
            parts.push(self.number(0u8));
            widths.push(spare);
        }
        let mut dwords = self.repack(&parts, &widths, &vec![32; register.count.into()]);
        for dword in dwords.iter_mut().filter(|dword| !register.is_vector() && matches!(dword, Operand::Slot(_))) {
            *dword = self.produce(Action::CrossLane(Intrinsic::ReadFirstLane, 32), &[*dword]);
        }
        Ok(dwords)
    }

    fn register_value(&mut self, dwords: &[Operand], ty: Type, register: Register) -> Result<Parts> {
        let from = vec![32; dwords.len()];
        if ty == Type::I1 && !register.is_vector() {
            let mask = self.repack(dwords, &from, &[64]);
            return Ok(Parts::from_elem(self.produce(Action::CrossLane(Intrinsic::InverseBallot, 1), &mask), 1));
        }
        let mut parts = self.repack(dwords, &from, &self.widths(ty)?);
        for (part, leaf) in parts.iter_mut().zip(self.leaves(ty)?).filter(|(_, leaf)| leaf.is_pointer) {
            *part = self.apply(Operation::Cast(CastOp::IntToPtr), leaf.width, &[*part]);
        }
        Ok(parts)
    }

    fn machine_code(&mut self, run: &[Instruction], registers: &mut Registers) {
        let cpu = self.launch.options.target.processor;
        let mut code = MachineCode { instructions: run.to_vec(), ..MachineCode::default() };
        let is_data = |register: &Register| !register.overlaps(Register::EXEC);
        for instruction in run {
            for read in instruction.reads(cpu).into_iter().flat_map(Register::dwords).filter(is_data) {
                if !code.outputs.contains(&read) && !code.inputs.contains(&read) {
                    code.inputs.push(read);
                }
            }
            code.outputs.extend(instruction.writes().into_iter().flat_map(Register::dwords).filter(is_data));
        }
        code.outputs.sort_unstable();
        code.outputs.dedup();
        // A lane that the code switches off keeps what a register held.
        let kept: Vec<Register> = code.outputs.iter().copied().filter(|output| !code.inputs.contains(output)).collect();
        (code.inputs, code.unset) = code.inputs.iter().chain(&kept).partition(|it| registers.contains_key(it));
        let operands: Parts = code.inputs.iter().map(|input| registers[input]).collect();
        let results: Parts = code.outputs.iter().map(|_| self.new_slot()).collect();
        registers.extend(code.outputs.iter().copied().zip(results.iter().copied()));
        self.push(Action::MachineCode(Box::new(code)), &operands, &results);
    }

    fn own_instruction(&mut self, instruction: &Instruction, registers: &mut Registers) -> Result<()> {
        let zero = self.number(0u8);
        match instruction.op {
            Op::SBarrier => drop(self.act(Action::Barrier, &[])),
            Op::SEndpgm => drop(self.act(Action::Kill, &[zero])),
            Op::STrap if instruction.imm == 3 => {}
            Op::STrap => drop(self.act(Action::Trap, &[])),
            op if is_unpredictable(op) => {
                registers.retain(|held, _| !instruction.writes().iter().any(|written| written.overlaps(*held)));
            }
            _ => return self.assembly_access(instruction, registers),
        }
        Ok(())
    }

    fn assembly_access(&mut self, instruction: &Instruction, registers: &mut Registers) -> Result<()> {
        let row = instruction.info();
        let refusal = || Diagnostic::new(format!("unsupported in the reference: `{}` in inline assembly", row.name));
        let is_plain = |access: &isa::Access| {
            matches!(access.action, isa::Action::Load | isa::Action::Store)
                && access.addressing == Addressing::Plain
                && access.half.is_none()
                && !instruction.modifiers.flags.intersects(Flags::GDS | Flags::LDS)
        };
        let access = row.access.filter(is_plain).ok_or_else(refusal)?;
        let space = match row.format() {
            Format::Ds => Space::LDS,
            Format::Flat => Space::FLAT,
            Format::Global | Format::Smem => Space::GLOBAL,
            _ => return Err(refusal()),
        };
        let width = space.pointer_bits();
        let mut address = self.number(instruction.imm as u128 & crate::value::ones(width));
        for source in [Instruction::ADDRESS, Instruction::BASE, Instruction::SOFFSET] {
            let Some(register) = instruction.src[source].register() else { continue };
            let dwords = self.read_register(registers, register);
            let term = self.repack(&dwords, &vec![32; dwords.len()], &[width])[0];
            address = self.apply(Operation::Binary(gcnsim_ir::BinOp::Add), width, &[term, address]);
        }
        let pointer = self.compute(Compute::new(Operation::Cast(CastOp::IntToPtr), width), &[address]);
        let shape = Shape::integer(8 * u32::from(access.bytes.min(4)));
        let whole = Access { shape, volatile: true, roots: self.unknown_roots(), ..plain_access(space) };
        let is_load = access.action == isa::Action::Load;
        let data = if is_load { instruction.dst } else { instruction.src[Instruction::DATA] };
        for (dword, offset) in data.register().ok_or_else(refusal)?.dwords().zip((0..).step_by(4)) {
            let part = Access { offset, ..whole };
            if is_load {
                let loaded = self.produce(Action::Load(part), &[pointer]);
                registers.insert(dword, self.resize(loaded, shape.width, 32, access.signed));
            } else {
                let value = self.read_register(registers, dword)[0];
                let value = self.resize(value, 32, shape.width, false);
                self.act(Action::Store(part), &[pointer, value]);
            }
        }
        Ok(())
    }
}
