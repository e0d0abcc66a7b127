//! Blocks, the edges between them, and phis.

use gcnsim_ir::*;
use gcnsim_isa::Result;
use rustc_hash::FxHashSet;

use super::{Parts, Translator};
use crate::arithmetic::{Compute, Operation};
use crate::routine::{Action, Demand, Incoming, Operand};

/// The blocks at which no rule says which lanes are together, once they have parted in a cycle.
pub(super) fn unordered_blocks(cfg: &Cfg, cycles: &Cycles) -> EntitySet<BlockId> {
    let mut unordered = EntitySet::new();
    for (id, cycle) in &cycles.cycles {
        let latches = cfg.predecessors(cycle.header).iter().filter(|&&block| cycles.contains(id, block));
        if !cycle.reducible || latches.count() > 1 {
            unordered.extend(cycles.blocks(id).iter().copied());
        }
        // A compiler may keep one of several ways out inside the loop.
        let targets = cycles.blocks(id).iter().flat_map(|&block| cfg.successors(block));
        let exits: FxHashSet<BlockId> = targets.copied().filter(|&block| !cycles.contains(id, block)).collect();
        if exits.len() > 1 {
            unordered.extend(exits);
        }
    }
    unordered
}

impl Translator<'_> {
    pub(super) fn phi(&mut self, id: InstId) -> Result<Parts> {
        let ty = self.func[id].ty;
        let slots = self.phi_slots(id)?;
        self.handed_on(slots, ty, self.func[id].flags)
    }

    fn phi_slots(&mut self, id: InstId) -> Result<Parts> {
        if !self.phis.contains_key(&id) {
            let slots = self.fresh(self.func[id].ty)?;
            self.scalars += slots.len();
            self.phis.insert(id, slots);
            self.check_size()?;
        }
        Ok(self.phis[&id].clone())
    }

    /// A value that a cycle makes is overwritten by a lane that goes round again on another path.
    pub(super) fn escaped(&mut self, id: InstId, parts: Parts) -> Result<Parts> {
        let Some(flow) = self.flow.filter(|_| self.launch.may_fork) else { return Ok(parts) };
        let cycle = flow.blocks[id].and_then(|block| flow.cycles.innermost(block));
        if cycle.is_none_or(|cycle| flow.cycles.contains(cycle, self.block)) {
            return Ok(parts);
        }
        let widths = self.widths(self.func[id].ty)?;
        let escape = |(part, width)| match part {
            Operand::Slot(_) => self.produce(Action::Escape(width), &[part]),
            Operand::Constant(_) => part,
        };
        Ok(parts.into_iter().zip(widths).map(escape).collect())
    }

    pub(super) fn conditional(
        &mut self,
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
        cycles: &Cycles,
    ) -> Result<()> {
        // The edge that goes back comes last, as it changes the phis that the other may read.
        if cycles.position(if_true) <= cycles.position(self.block) {
            self.branch(condition, &[(0, if_false)], if_true, cycles)
        } else {
            self.branch(condition, &[(1, if_true)], if_false, cycles)
        }
    }

    pub(super) fn branch(
        &mut self,
        value: Value,
        cases: &[(u128, BlockId)],
        default: BlockId,
        cycles: &Cycles,
    ) -> Result<()> {
        let value = self.scalar(value)?;
        self.demand(Demand::Branch, value);
        cases.iter().try_for_each(|&(case, target)| self.edge(Some((value, case)), target, cycles))?;
        self.edge(None, default, cycles)
    }

    pub(super) fn edge(&mut self, test: Option<(Operand, u128)>, to: BlockId, cycles: &Cycles) -> Result<()> {
        let func = self.func;
        let block = cycles.position(to);
        let start = self.routine.steps.len();
        let (operand, value) = test.unzip();
        self.act(Action::Edge { value, length: 0 }, operand.as_slice());
        let mut moves = Vec::new();
        for phi in func.phis(to) {
            let Op::Phi(incoming) = &func[phi].op else { continue };
            let Some(&(_, value)) = incoming.iter().find(|entry| entry.0 == self.block) else { continue };
            let is_float = self.is_float(func[phi].ty);
            let shapes = self.widths(func[phi].ty)?.into_iter().map(|width| Incoming { block, width, is_float });
            let pairs = self.phi_slots(phi)?.into_iter().zip(self.value(value)?);
            moves.extend(pairs.zip(shapes).filter(|((target, source), _)| target != source));
        }
        // Phis take their values all at once, so one that another reads is saved first.
        let targets: FxHashSet<Operand> = moves.iter().map(|&((target, _), _)| target).collect();
        for ((_, source), _) in moves.iter_mut().filter(|((_, source), _)| targets.contains(source)) {
            *source = self.produce(Action::Compute(Compute::new(Operation::Copy, 128)), &[*source]);
        }
        for ((target, source), incoming) in moves {
            self.push(Action::Phi(incoming), &[source], &[target]);
        }
        self.act(Action::Goto(block), &[]);
        let length = (self.routine.steps.len() - start - 1) as u32;
        self.routine.steps[start].action = Action::Edge { value, length };
        self.check_size()
    }
}
