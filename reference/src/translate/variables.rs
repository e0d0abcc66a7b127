//! Keeps the scalar variables of unoptimised source in slots, where they cost far less than in memory.

use gcnsim_ir::*;
use gcnsim_isa::Result;
use rustc_hash::FxHashMap;

use super::{Flow, Parts, Translator};
use crate::arithmetic::{Compute, Operation};
use crate::routine::Action;
use crate::value::{Cause, Place, Scalar};

/// An alloca that is only loaded and stored whole.
struct Variable {
    /// One store comes before every load, so the variable is just a name for that value.
    is_set_once: bool,
    slots: Parts,
    /// Its value, and the block in which that is known.
    latest: Option<(BlockId, Parts)>,
}

#[derive(Default)]
pub(super) struct Variables {
    /// From each alloca, and each cast of it, to the alloca.
    names: FxHashMap<InstId, InstId>,
    variables: FxHashMap<InstId, Variable>,
}

impl Variables {
    pub fn find(module: &Module, func: &Function, flow: &Flow, dominators: &Dominators) -> Variables {
        let mut found = Variables::default();
        let positions: FxHashMap<InstId, usize> = func.inst_ids().zip(0..).collect();
        let precedes = |first: InstId, second: InstId| match flow.blocks[first].zip(flow.blocks[second]) {
            Some((a, b)) if a != b => dominators.dominates(a, b),
            _ => positions[&first] < positions[&second],
        };
        for &id in &func[func.entry_block()].insts {
            let Op::Alloca { allocated, count, .. } = func[id].op else { continue };
            let is_simple = module.as_int(count) == Some(1) && !module.types.is_aggregate(allocated);
            let Some((names, uses)) = whole_uses(module, func, flow, id, allocated).filter(|_| is_simple) else {
                continue;
            };
            let stores: Vec<InstId> =
                uses.iter().copied().filter(|&it| matches!(func[it].op, Op::Store { .. })).collect();
            let is_in_order = |store: InstId, other: InstId| match func[other].op {
                Op::Load { .. } => precedes(store, other),
                Op::Intrinsic { intrinsic: Intrinsic::LifetimeStart, .. } => precedes(other, store),
                _ => true,
            };
            let is_set_once = matches!(stores[..], [store] if uses.iter().all(|&other| is_in_order(store, other)));
            found.names.extend(names.into_iter().map(|name| (name, id)));
            found.variables.insert(id, Variable { is_set_once, slots: Parts::new(), latest: None });
        }
        found
    }

    fn named(&self, value: Value) -> Option<InstId> {
        if let Value::Inst(id) = value { self.names.get(&id).copied() } else { None }
    }
}

/// An alloca with its casts, and what loads, stores and marks it. None if anything else uses it.
fn whole_uses(
    module: &Module,
    func: &Function,
    flow: &Flow,
    alloca: InstId,
    ty: Type,
) -> Option<(Vec<InstId>, Vec<InstId>)> {
    let mut names = vec![alloca];
    let mut uses = Vec::new();
    let mut next = 0;
    while let Some(&name) = names.get(next) {
        next += 1;
        for &user in &flow.users[name] {
            match func[user].op {
                Op::Cast { op: CastOp::AddrSpaceCast, .. } => names.push(user),
                Op::Load { atomic: None, .. } if func[user].ty == ty => uses.push(user),
                Op::Store { value, atomic: None, .. } if value != name.into() && module.type_of(func, value) == ty => {
                    uses.push(user);
                }
                Op::Intrinsic { intrinsic: Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, .. } => uses.push(user),
                _ => return None,
            }
        }
    }
    Some((names, uses))
}

impl Translator<'_> {
    /// None unless the instruction is about a variable that is kept in slots.
    pub(super) fn on_variable(&mut self, id: InstId) -> Result<Option<Parts>> {
        let op = &self.func[id].op;
        let pointer = match op {
            Op::Intrinsic { args, .. } => args.first().copied(),
            _ => op.pointer(),
        };
        let Some(alloca) = self.variables.named(pointer.unwrap_or(id.into())) else { return Ok(None) };
        let Op::Alloca { allocated, .. } = self.func[alloca].op else { return Ok(None) };
        match *op {
            Op::Load { .. } => return Ok(Some(self.read_variable(alloca))),
            Op::Store { value, .. } => {
                let parts = self.value(value)?;
                self.write_variable(alloca, &parts, true);
            }
            Op::Alloca { .. } | Op::Intrinsic { intrinsic: Intrinsic::LifetimeStart, .. } => {
                let unset = |width| Scalar::open(0, width, Cause::Undef(Place::UNREAD));
                let parts: Parts =
                    self.widths(allocated)?.into_iter().map(|width| self.constant(unset(width))).collect();
                self.write_variable(alloca, &parts, false);
            }
            _ => {}
        }
        Ok(Some(Parts::new()))
    }

    fn write_variable(&mut self, alloca: InstId, parts: &Parts, is_set: bool) {
        let Some(mut variable) = self.variables.variables.remove(&alloca) else { return };
        variable.latest = is_set.then(|| (self.block, parts.clone()));
        if !variable.is_set_once {
            variable.slots.resize_with(parts.len(), || self.new_slot());
            for (&slot, &part) in variable.slots.iter().zip(parts) {
                self.push(Action::Compute(Compute::new(Operation::Copy, 128)), &[part], &[slot]);
            }
        }
        self.variables.variables.insert(alloca, variable);
    }

    fn read_variable(&mut self, alloca: InstId) -> Parts {
        let Some(mut variable) = self.variables.variables.remove(&alloca) else { return Parts::new() };
        let known = variable.latest.take().filter(|(block, _)| variable.is_set_once || *block == self.block);
        let place = self.launch.place(self.id, alloca);
        let read = || variable.slots.iter().map(|&slot| self.produce(Action::ReadVariable(place), &[slot])).collect();
        let parts: Parts = known.map(|(_, parts)| parts).unwrap_or_else(read);
        variable.latest = Some((self.block, parts.clone()));
        self.variables.variables.insert(alloca, variable);
        parts
    }
}
