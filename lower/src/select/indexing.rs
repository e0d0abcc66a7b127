//! An index into dwords that is known only at run time. A uniform one numbers a register, and any other selects.

use std::iter::StepBy;
use std::ops::Range;

use gcnsim_ir::{BinOp, Op, Value};
use gcnsim_isa::Op::SMinU32;
use gcnsim_isa::Predicate;

use super::builder::{Part, Part::Const, Parts, ZERO, any_vector, parts_of};
use super::selector::Selector;
use crate::mir::{Bank, Inst, Kind, Role};

/// Up to so many dwords, selects cost no more than setting the index and undoing it.
const MOST_SELECTED: usize = 4;

fn bank_for(parts: &[Part]) -> Bank {
    if any_vector(parts) { Bank::Vector } else { Bank::Scalar }
}

impl Selector<'_> {
    fn with_constant(&self, value: Value, ops: &[BinOp]) -> Option<(Value, usize)> {
        let &Op::Binary { op, lhs, rhs } = self.definition(value)? else { return None };
        ops.contains(&op).then_some((lhs, self.module.as_int(rhs)? as usize))
    }

    /// A power of two, and what the index is modulo that.
    fn residue(&self, index: Value) -> (usize, usize) {
        let (scaled, addend) = self.with_constant(index, &[BinOp::Add, BinOp::Or]).unwrap_or((index, 0));
        let stride = self.with_constant(scaled, &[BinOp::Shl]).map_or(1, |(_, amount)| 1 << amount.min(8));
        (stride, addend % stride)
    }

    /// Those of `len` dwords that an index can reach.
    fn reach(&mut self, index: Value, len: usize) -> StepBy<Range<usize>> {
        let number = self.dword(index);
        let (stride, first) = self.residue(index);
        (first..len.min(self.b.bound(number).saturating_add(1) as usize)).step_by(stride)
    }

    /// A move that lacks its destination and source, if the index can number a register. One that is out of range
    /// only gives poison, so it must not reach another value's register.
    fn indexed_move(&mut self, bank: Bank, index: Value, len: usize) -> Option<Inst> {
        let number = self.dword(index);
        if !self.is_uniform(index) || self.in_whole_wave || self.reach(index, len).len() <= MOST_SELECTED {
            return None;
        }
        let last = len as u32 - 1;
        let mut within = Part::Cell(self.b.sgprs(&[number]));
        if self.b.bound(number) > last {
            within = self.b.scalar(SMinU32, &[&[within], &[Const(last)]])[0];
        }
        Some(Inst { kind: Kind::Indexed, ..Inst::new(bank.mov()) }.src(1, self.b.sgprs(&[within])))
    }

    pub(super) fn pick(&mut self, vector: Value, index: Value) -> Parts {
        let parts = self.value(vector);
        let bank = bank_for(&parts);
        if let Some(mov) = self.indexed_move(bank, index, parts.len()) {
            let run = self.b.tuple(bank, &parts);
            let picked = self.b.define(bank, 1, mov.src(0, run));
            self.restore_m0();
            return picked;
        }
        let number = self.dword(index);
        let mut left: Parts = self.reach(index, parts.len()).map(|at| parts[at]).collect();
        // Each bit of the index halves the candidates.
        let mut bit = self.residue(index).0 as u32;
        while left.len() > 1 {
            let tested = self.b.and(number, Const(bit));
            let is_set = self.b.nonzero(tested);
            let (odd, even): (Parts, Parts) = left.chunks(2).map(|pair| (pair[pair.len() - 1], pair[0])).unzip();
            left = self.b.choose(is_set, self.is_uniform(index), &odd, &even);
            bit *= 2;
        }
        Parts::from_elem(left.pop().unwrap_or(ZERO), 1)
    }

    pub(super) fn replace(&mut self, vector: Value, element: Value, index: Value) -> Parts {
        let mut parts = self.value(vector);
        let new = self.dword(element);
        let bank = if new.is_vector() { Bank::Vector } else { bank_for(&parts) };
        if let Some(mov) = self.indexed_move(bank, index, parts.len()) {
            let new = self.b.tuple(bank, &[new]);
            let run = self.b.copied(bank, &parts);
            self.b.push(mov.dst(run).src(0, new).with(Role::Reads, run));
            self.restore_m0();
            return parts_of(run);
        }
        let number = self.dword(index);
        for at in self.reach(index, parts.len()) {
            let is_chosen = self.b.compare(Predicate::Eq, false, &[number], &[Const(at as u32)]);
            parts[at] = self.b.choose(is_chosen, self.is_uniform(index), &[new], &parts[at..=at])[0];
        }
        parts
    }
}
