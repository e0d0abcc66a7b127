//! The registers and private memory that an entry point must ask for: its own, and those of all that it may call.

use gcnsim_ir::{FuncId, SecondaryMap};
use gcnsim_isa::{Diagnostic, Features, Result};
use gcnsim_launch::abi::{EntryRegisters, MAX_SCRATCH_BYTES};
use gcnsim_object::Function;

use crate::select::plan::ModulePlan;

/// Of one function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resources {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
    pub frame_bytes: u32,
    /// Whether the frame grows at run time.
    pub grows: bool,
}

/// By position among the definitions. One more node, the last, stands for the target of any indirect call.
fn call_graph(plan: &ModulePlan, ids: &[FuncId]) -> Vec<Vec<usize>> {
    let mut position = SecondaryMap::<FuncId, usize>::new();
    ids.iter().enumerate().for_each(|(index, &id)| position[id] = index);
    let callees = |&id: &FuncId| {
        let needs = &plan.needs[id];
        needs
            .callees
            .iter()
            .map(|&callee| position[callee])
            .chain(needs.calls_indirectly.then_some(ids.len()))
            .collect()
    };
    let callable = (0..ids.len()).filter(|&index| !plan.module[ids[index]].is_entry()).collect();
    ids.iter().map(callees).chain([callable]).collect()
}

/// The deepest stack below each node, its own frame included; none where it may recurse.
fn stack_depths(graph: &[Vec<usize>], frame: impl Fn(usize) -> u32) -> Vec<Option<u32>> {
    let mut callers = vec![Vec::new(); graph.len()];
    for (caller, callees) in graph.iter().enumerate() {
        callees.iter().for_each(|&callee| callers[callee].push(caller));
    }
    let mut open: Vec<usize> = graph.iter().map(Vec::len).collect();
    let mut ready: Vec<usize> = (0..graph.len()).filter(|&node| open[node] == 0).collect();
    let mut depths = vec![None; graph.len()];
    while let Some(node) = ready.pop() {
        let below = graph[node].iter().filter_map(|&callee| depths[callee]).max().unwrap_or(0);
        depths[node] = Some(frame(node).saturating_add(below));
        for &caller in &callers[node] {
            open[caller] -= 1;
            ready.extend((open[caller] == 0).then_some(caller));
        }
    }
    depths
}

fn reachable(graph: &[Vec<usize>], from: usize) -> Vec<usize> {
    let mut found = vec![from];
    let mut seen = rustc_hash::FxHashSet::default();
    let mut next = 0;
    while let Some(&node) = found.get(next) {
        found.extend(graph[node].iter().filter(|&&callee| seen.insert(callee)));
        next += 1;
    }
    found
}

pub fn declare(plan: &ModulePlan, ids: &[FuncId], resources: &[Resources], functions: &mut [Function]) -> Result<()> {
    let cpu = plan.target.processor;
    let own = |node: usize| resources.get(node).copied().unwrap_or_default();
    let graph = call_graph(plan, ids);
    let depths = stack_depths(&graph, |node| own(node).frame_bytes);
    for (node, function) in functions.iter_mut().enumerate() {
        let Some(kernel) = &mut function.entry else { continue };
        let all = reachable(&graph, node).into_iter().map(own).fold(Resources::default(), |a, b| Resources {
            sgprs: a.sgprs.max(b.sgprs),
            vgprs: a.vgprs.max(b.vgprs),
            agprs: a.agprs.max(b.agprs),
            frame_bytes: a.frame_bytes.saturating_add(b.frame_bytes),
            grows: a.grows || b.grows,
        });
        // The launch writes its registers even if nothing reads them.
        let launched = EntryRegisters::of(kernel, cpu);
        let descriptor = &mut kernel.descriptor;
        let reserved = cpu.reserved_sgprs(true, plan.needs[ids[node]].flat_scratch, cpu.has(Features::XNACK));
        descriptor.sgprs = if cpu.has(Features::SGPR_INIT_BUG) { 96 } else { all.sgprs.max(launched.sgprs) + reserved };
        descriptor.vgprs = all.vgprs.max(launched.vgprs).max(1);
        descriptor.agprs = all.agprs;
        descriptor.dynamic_stack = depths[node].is_none() || all.grows;
        descriptor.scratch_bytes = depths[node].unwrap_or(all.frame_bytes);
        if descriptor.scratch_bytes > MAX_SCRATCH_BYTES {
            let message = format!("private memory of `{}` exceeds limit ({MAX_SCRATCH_BYTES} bytes)", function.name);
            return Err(Diagnostic::at(plan.module[ids[node]].origin.span, message));
        }
    }
    Ok(())
}
