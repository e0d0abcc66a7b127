//! Decides where each variable lies in each entry point's frame.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gcnsim_ir::lds::{Frame, Variable};
use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

use super::pack::{Item, pack};
use super::strategy::Strategy;
use crate::utils::call_graph::{CallGraph, Symbol};
use crate::utils::emit::align_at;

/// The attribute that gives an entry point's static LDS. Bytes that the input claims with it are left alone.
pub const SIZE_ATTRIBUTE: &str = "amdgpu-lds-size";

type Addresses = BTreeMap<GlobalId, u64>;

#[derive(Clone)]
pub(super) struct FramePlan {
    pub entry: FuncId,
    /// The functions that it may call.
    pub callees: Vec<FuncId>,
    /// The variables that those name.
    pub through_calls: BTreeSet<GlobalId>,
    /// Those, and the ones that it names itself.
    reached: BTreeSet<GlobalId>,
    pub addresses: Addresses,
    pub bytes: u64,
}

pub(super) fn item(module: &Module, variable: GlobalId) -> Item {
    Item { size: module.types.size(module[variable].ty), align: module.global_align(variable) }
}

pub(super) fn frames(module: &Module, strategy: Strategy) -> Result<Vec<FramePlan>> {
    let graph = CallGraph::new(module);
    let mut plans: Vec<_> =
        module.entry_points().into_iter().map(|entry| FramePlan::new(module, &graph, entry)).collect();
    for plan in &mut plans {
        plan.check_fixed_addresses(module)?;
        plan.pack(module, &Addresses::new());
    }
    // For each variable that is ours to place, the plans whose callees name it.
    let mut sharers = BTreeMap::<GlobalId, Vec<usize>>::new();
    for (index, plan) in plans.iter().enumerate() {
        let movable = plan.through_calls.iter().filter(|&&variable| is_movable(module, variable));
        movable.for_each(|&variable| sharers.entry(variable).or_default().push(index));
    }
    match strategy {
        Strategy::Table => {}
        Strategy::Kernel => check_unshared(module, &plans, &sharers)?,
        Strategy::Module => {
            let users: BTreeSet<_> = sharers.values().flatten().copied().collect();
            let block: Vec<_> = sharers.into_keys().collect();
            let users = Vec::from_iter(users);
            let repacked = with_common_block(module, &plans, &users, &block);
            users.into_iter().zip(repacked).for_each(|(user, plan)| plans[user] = plan);
        }
        Strategy::Hybrid => share_where_free(module, &mut plans, &sharers),
    }
    Ok(plans)
}

fn is_movable(module: &Module, variable: GlobalId) -> bool {
    module[variable].absolute_address.is_none() && !module.is_dynamic_lds(variable)
}

fn check_unshared(module: &Module, plans: &[FramePlan], sharers: &BTreeMap<GlobalId, Vec<usize>>) -> Result<()> {
    let Some((&variable, users)) = sharers.iter().find(|(_, users)| users.len() > 1) else { return Ok(()) };
    let [first, second] = [0, 1].map(|index| &module[plans[users[index]].entry].name);
    let message = format!(
        "the `kernel` strategy cannot place `{}`: functions use it for multiple kernels, `{first}` and `{second}`",
        module[variable].name
    );
    Err(Diagnostic::at(module[variable].origin.span, message).help("use the `hybrid` strategy"))
}

/// Gives the most widely shared variable, and all that the same entry points share, one address each, unless a frame
/// would grow.
fn share_where_free(module: &Module, plans: &mut [FramePlan], sharers: &BTreeMap<GlobalId, Vec<usize>>) {
    let widest = sharers.iter().max_by_key(|&(&id, users)| (users.len(), item(module, id).size, Reverse(id)));
    let Some((_, users)) = widest.filter(|(_, users)| users.len() > 1) else { return };
    let block: Vec<_> = sharers.iter().filter(|&(_, others)| others == users).map(|(&variable, _)| variable).collect();
    let repacked = with_common_block(module, plans, users, &block);
    if users.iter().zip(&repacked).all(|(&user, plan)| plan.bytes <= plans[user].bytes) {
        users.iter().zip(repacked).for_each(|(&user, plan)| plans[user] = plan);
    }
}

/// Packs the frames of `users` again, around one block that has the same addresses in all of them.
fn with_common_block(module: &Module, plans: &[FramePlan], users: &[usize], block: &[GlobalId]) -> Vec<FramePlan> {
    let mut taken: Vec<_> = users.iter().flat_map(|&user| plans[user].taken(module, &Addresses::new())).collect();
    taken.sort_by_key(|range| (range.start, range.end));
    taken.dedup();
    let items: Vec<_> = block.iter().map(|&variable| item(module, variable)).collect();
    let pinned: Addresses = block.iter().copied().zip(pack(&items, &taken).offsets).collect();
    let repack = |&user: &usize| {
        let mut plan = plans[user].clone();
        plan.pack(module, &pinned);
        plan
    };
    users.iter().map(repack).collect()
}

impl FramePlan {
    fn new(module: &Module, graph: &CallGraph, entry: FuncId) -> FramePlan {
        let lds = |symbol: &Symbol| match *symbol {
            Symbol::Global(global) if module[global].space == Space::LDS => Some(global),
            _ => None,
        };
        let reach = graph.reach(entry);
        let callees = reach.functions[1..].to_vec();
        let through_calls = callees.iter().flat_map(|&callee| &graph.nodes[callee].names).filter_map(lds).collect();
        let mut reached: BTreeSet<_> = reach.named.iter().filter_map(lds).collect();
        if module[entry].attributes.has(SIZE_ATTRIBUTE) {
            // The module was laid out before, and its tables name other entry points' variables too.
            let direct: BTreeSet<_> = graph.nodes[entry].names.iter().filter_map(lds).collect();
            reached = &direct | &through_calls;
        }
        FramePlan { entry, callees, through_calls, reached, addresses: Addresses::new(), bytes: 0 }
    }

    fn fixed(&self, module: &Module) -> impl Iterator<Item = (GlobalId, u64)> {
        self.reached.iter().filter_map(|&variable| Some((variable, module[variable].absolute_address?)))
    }

    fn check_fixed_addresses(&self, module: &Module) -> Result<()> {
        let mut fixed: Vec<_> = self.fixed(module).filter(|&(variable, _)| item(module, variable).size > 0).collect();
        fixed.sort_by_key(|&(_, address)| address);
        let overlap = fixed.windows(2).find(|pair| pair[1].1 - pair[0].1 < item(module, pair[0].0).size);
        let Some(&[(first, _), (second, _)]) = overlap else { return Ok(()) };
        let first = &module[first].name;
        let second = &module[second];
        let entry = &module[self.entry].name;
        let message = format!("the fixed addresses of `{first}` and `{}` overlap in `{entry}`", second.name);
        Err(Diagnostic::at(second.origin.span, message))
    }

    /// The ranges that are not the packer's to fill, sorted.
    fn taken(&self, module: &Module, pinned: &Addresses) -> Vec<std::ops::Range<u64>> {
        let claimed = module[self.entry].attributes.get(SIZE_ATTRIBUTE);
        let claimed = claimed.and_then(|text| text.split(',').next()?.trim().parse().ok());
        let placed = self.fixed(module).chain(pinned.iter().map(|(&variable, &address)| (variable, address)));
        let ranges = placed.map(|(variable, address)| address..address.saturating_add(item(module, variable).size));
        let mut taken: Vec<_> = ranges.chain(claimed.map(|bytes| 0..bytes)).collect();
        taken.sort_by_key(|range| range.start);
        taken
    }

    fn pack(&mut self, module: &Module, pinned: &Addresses) {
        let unplaced =
            |variable: &GlobalId| module[*variable].absolute_address.is_none() && !pinned.contains_key(variable);
        let (dynamic, movable): (Vec<_>, Vec<_>) =
            self.reached.iter().copied().filter(unplaced).partition(|&variable| module.is_dynamic_lds(variable));
        let items: Vec<_> = movable.iter().map(|&variable| item(module, variable)).collect();
        let packing = pack(&items, &self.taken(module, pinned));
        let dynamic_align = dynamic.iter().map(|&variable| module.global_align(variable)).fold(1, u64::max);
        self.bytes = packing.end.checked_next_multiple_of(dynamic_align).unwrap_or(u64::MAX);
        self.addresses = self.fixed(module).chain(pinned.clone()).collect();
        self.addresses.extend(movable.into_iter().zip(packing.offsets));
        self.addresses.extend(dynamic.into_iter().map(|variable| (variable, self.bytes)));
    }

    /// The frame must be within the processor's limit.
    pub fn describe(&self, module: &Module) -> Frame {
        let describe = |(&variable, &offset): (&GlobalId, &u64)| Variable {
            name: module[variable].name.clone(),
            offset: offset as u32,
            size: item(module, variable).size as u32,
            align: achieved_align(module, variable, offset),
        };
        let mut variables: Vec<_> = self.addresses.iter().map(describe).collect();
        variables.sort_by_key(|variable| (variable.offset, variable.size));
        Frame { name: module[self.entry].name.clone(), lds_bytes: self.bytes as u32, variables }
    }
}

/// The raised alignment, as far as the address has it. A fixed variable is not raised.
pub(super) fn achieved_align(module: &Module, variable: GlobalId, address: u64) -> u32 {
    let declared = item(module, variable);
    let wanted = if module[variable].absolute_address.is_some() { declared } else { declared.raised() };
    align_at(wanted.align.min(1 << 31) as u32, address)
}
