//! Removes what nothing uses. Selection relies on it: where a value has several useful forms, it makes them all.

use bitvec::prelude::*;
use gcnsim_ir::{EntityRef, SecondaryMap};
use gcnsim_isa::{Access, Action, Format, Implicit, Op};
use smallvec::SmallVec;

use super::{Cell, Function, Inst, Kind, Role, Slice};

fn has_effect(inst: &Inst) -> bool {
    let row = inst.asm.info();
    let computes = inst.written().next().is_some() || row.format() == Format::Sopc;
    !computes
        || inst.notes.ordered
        || inst.writes_exec()
        || matches!(inst.kind, Kind::Marker | Kind::Call)
        || row.access.is_some_and(|access| access.action != Action::Load)
}

pub fn remove(code: &mut Function) {
    let insts: Vec<&Inst> = code.insts().collect();
    let mut writers = SecondaryMap::<Cell, SmallVec<[u32; 2]>>::with_capacity(code.cells.len());
    let mut scc_source = Vec::with_capacity(insts.len());
    let mut work = Vec::new();
    let mut last_scc = None;
    for block in code.blocks.values() {
        for inst in &block.insts {
            let index = scc_source.len() as u32;
            let row = inst.asm.info();
            inst.written().flat_map(Slice::cells).for_each(|cell| writers[cell].push(index));
            scc_source.push(if row.reads.contains(Implicit::SCC) { last_scc } else { None });
            if row.writes.contains(Implicit::SCC) {
                last_scc = Some(index);
            }
            work.extend(has_effect(inst).then_some(index));
        }
        if block.branch.is_some_and(|(op, _)| op.info().reads.contains(Implicit::SCC)) {
            work.extend(last_scc);
        }
    }
    let mut needed = bitvec![0; insts.len()];
    let mut read = bitvec![0; code.cells.len()];
    while let Some(index) = work.pop() {
        if !needed.replace(index as usize, true) {
            work.extend(scc_source[index as usize]);
            for cell in insts[index as usize].read().flat_map(Slice::cells) {
                read.set(cell.index(), true);
                work.extend(writers[cell].drain(..));
            }
        }
    }
    let mut needed = needed.into_iter();
    for block in code.blocks.values_mut() {
        block.insts.retain(|_| needed.next() == Some(true));
        block.insts.iter_mut().for_each(|inst| narrow_scalar_load(inst, &read));
    }
}

/// Drops the halves of a scalar load that nothing reads.
fn narrow_scalar_load(inst: &mut Inst, read: &BitSlice) {
    const LAST_SHORT_OFFSET: i32 = 1020;
    while let (Op::SLoadDwordx2 | Op::SLoadDwordx4 | Op::SLoadDwordx8, Some(dst)) = (inst.asm.op, inst.get(Role::Dst)) {
        let half = dst.dwords / 2;
        let is_unread = |start: u8| read[dst.part(start, half).range()].not_any();
        let start = match () {
            () if is_unread(half) => 0,
            () if is_unread(0) && inst.asm.imm + 4 * i32::from(half) <= LAST_SHORT_OFFSET => half,
            () => return,
        };
        let narrower = inst.asm.info().access.map(|access| Access { bytes: 4 * half, ..access });
        let Some(op) = narrower.and_then(|access| Op::from_access(Format::Smem, access, true)) else { return };
        inst.asm.op = op;
        inst.asm.imm += 4 * i32::from(start);
        inst.virtuals.retain(|(role, _)| *role != Role::Dst);
        inst.virtuals.push((Role::Dst, dst.part(start, half)));
    }
}
