//! Turns blocks into a unit's items: labels, instructions in their shortest encoding, source lines and comments.

use gcnsim_ir::{Constant, EntityRef, EntitySet, FileId, Module, Origin};
use gcnsim_isa::{Instruction, Op, Operand, Processor, Register, Result};
use gcnsim_object::{Item, Label, Part, Reference, Target};

use crate::mir::{BlockId, Function, Inst, Kind};

struct Emitter<'a> {
    module: &'a Module,
    cpu: Processor,
    items: Vec<Item>,
    line: Option<(FileId, u32)>,
}

pub fn items(module: &Module, cpu: Processor, code: &Function) -> Result<Vec<Item>> {
    let mut emitter = Emitter { module, cpu, items: Vec::new(), line: None };
    let branches = |id: BlockId| code.branches(id);
    let mut targets = EntitySet::new();
    for (_, target) in code.blocks.keys().flat_map(branches) {
        targets.insert(target);
    }
    for (id, block) in &code.blocks {
        if targets.contains(id) {
            emitter.items.push(Item::Label(Label(id.as_u32())));
        }
        block.insts.iter().try_for_each(|inst| emitter.instruction(inst))?;
        for (op, target) in branches(id) {
            emitter.locate(block.origin);
            emitter.items.push(Item::Branch(Instruction::new(op), Label(target.as_u32())));
        }
    }
    Ok(emitter.items)
}

impl Emitter<'_> {
    fn locate(&mut self, origin: Origin) {
        if origin.source != self.line
            && let Some((file, line)) = origin.source
        {
            self.items.push(Item::Line { file: file.index() as u32, line });
            self.line = origin.source;
        }
    }

    fn instruction(&mut self, inst: &Inst) -> Result<()> {
        let module = self.module;
        self.locate(inst.notes.origin);
        if let (Kind::Address(constant), Some(dst)) = (inst.kind, inst.asm.dst.register()) {
            let name = match module.constants[constant] {
                Constant::Global(global) => &module[global].name,
                Constant::Function(func) => &module[func].name,
                _ => unreachable!("only symbols have addresses"),
            };
            self.address(dst, name);
            return Ok(());
        }
        let variables: Vec<_> = inst.notes.variables.iter().flatten().map(|&id| module[id].name.as_str()).collect();
        if !variables.is_empty() {
            self.items.push(Item::Comment(format!("LDS {}", variables.join(", "))));
        }
        if inst.kind == Kind::Verbatim {
            self.items.push(Item::Instruction(inst.asm));
            return Ok(());
        }
        let shortest = inst.asm.shortest(self.cpu).map_err(|error| error.or_at(inst.notes.origin.span))?;
        self.items.push(Item::Instruction(shortest));
        Ok(())
    }

    fn address(&mut self, dst: Register, symbol: &str) {
        self.items.push(Item::Instruction(Instruction::new(Op::SGetpcB64).with_dst(dst)));
        let halves = [(Op::SAddU32, Part::RelativeLow, 4), (Op::SAddcU32, Part::RelativeHigh, 12)];
        for (half, (op, part, addend)) in dst.dwords().zip(halves) {
            let add = Instruction::new(op).with_dst(half).with_sources(&[half.into(), Operand::Literal(0)]);
            self.items.push(Item::Relocated(add, Reference { target: Target::Symbol(symbol.into()), part, addend }));
        }
    }
}
