//! Gives the constants that loops need most a register for the whole function, so that no iteration sets them again.

use gcnsim_ir::SecondaryMap;
use gcnsim_isa::{Op, Operand};
use rustc_hash::FxHashMap;

use super::{Bank, Cell, Function, Inst, Role, Slice};

/// How many registers of each bank may be taken.
const SHARES: [(Bank, usize); 2] = [(Bank::Scalar, 20), (Bank::Vector, 8)];

type Constant = (Bank, Operand);

/// The cell that an instruction sets to a constant, if that is a register by itself.
fn setting(code: &Function, inst: &Inst) -> Option<(Cell, Constant)> {
    if !matches!(inst.asm.op, Op::SMovB32 | Op::VMovB32) {
        return None;
    }
    let dst = inst.get(Role::Dst)?;
    let register = code.cells[dst.first];
    let source = inst.asm.src[0];
    let is_constant = source.is_literal() || source.is_inline_constant();
    let is_free = register.whole == dst && register.pin.is_none() && !register.is_whole_wave;
    (is_constant && is_free).then_some((dst.first, (dst.bank, source)))
}

pub fn hoist(code: &mut Function) {
    let mut writes = SecondaryMap::<Cell, u32>::with_capacity(code.cells.len());
    code.insts().flat_map(Inst::written).flat_map(Slice::cells).for_each(|cell| writes[cell] += 1);
    let mut found = FxHashMap::<Constant, (u64, Vec<Cell>)>::default();
    for block in code.blocks.values().filter(|block| block.depth > 0) {
        let settings = block.insts.iter().filter_map(|inst| setting(code, inst));
        for (cell, constant) in settings.filter(|&(cell, _)| writes[cell] == 1) {
            let (weight, cells) = found.entry(constant).or_default();
            *weight += block.frequency();
            cells.push(cell);
        }
    }
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|(_, (weight, cells))| (std::cmp::Reverse(*weight), cells[0]));
    let mut replaced = FxHashMap::default();
    for (bank, share) in SHARES {
        for ((_, value), (_, cells)) in found.iter().filter(|((own, _), _)| *own == bank).take(share) {
            let register = code.register(bank, 1, None);
            code.blocks[Function::ENTRY].insts.push(Inst::new(bank.mov()).dst(register).src(0, *value));
            replaced.extend(cells.iter().map(|&cell| (cell, register)));
        }
    }
    if replaced.is_empty() {
        return;
    }
    for block in code.blocks.values_mut() {
        block.insts.retain(|inst| inst.get(Role::Dst).is_none_or(|dst| !replaced.contains_key(&dst.first)));
        for (_, slice) in block.insts.iter_mut().flat_map(|inst| &mut inst.virtuals) {
            *slice = replaced.get(&slice.first).copied().unwrap_or(*slice);
        }
    }
}
