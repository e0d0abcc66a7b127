//! Removes the functions and variables that no entry point can run or name.

use gcnsim_ir::*;
use rustc_hash::FxHashSet;

use crate::utils::call_graph::{CallGraph, Symbol};

/// Removes all but these entry points and what they can reach, as `llvm-extract --recursive` does. What is removed is
/// never looked at again, so it cannot make the choice of target, the LDS layout or the compiler fail.
pub fn retain_entry_points(module: &mut Module, entries: &[FuncId]) {
    // A function that only another kernel leaves in memory counts as reachable until that kernel is gone.
    loop {
        let before = module.definitions().len();
        retain(module, entries, Vec::new());
        if module.definitions().len() == before {
            return;
        }
    }
}

/// Keeps the entry points, the variables that other modules could name, and what those lead to.
pub fn run(module: &mut Module) {
    let exported = module
        .live_globals()
        .filter(|(_, global)| global.space != Space::LDS && global.initializer.is_some() && !global.linkage.is_local());
    let exported = exported.map(|(id, _)| Symbol::Global(id)).collect();
    retain(module, &module.entry_points(), exported);
}

fn retain(module: &mut Module, entries: &[FuncId], variables: Vec<Symbol>) {
    let graph = CallGraph::new(module);
    let mut work = variables;
    work.extend(entries.iter().flat_map(|&entry| graph.reach(entry).functions).map(Symbol::Function));
    let mut live = FxHashSet::default();
    while let Some(symbol) = work.pop() {
        match symbol {
            _ if !live.insert(symbol) => {}
            Symbol::Global(global) => work.extend(&graph.initializers[global]),
            Symbol::Function(func) => {
                work.extend(&graph.nodes[func].names);
                work.extend(graph.nodes[func].calls.iter().map(|&callee| Symbol::Function(callee)));
            }
        }
    }
    for (id, global) in module.globals.iter_mut() {
        // A placed LDS variable may be reached through a table alone, and still says what lies there.
        global.removed |= !live.contains(&Symbol::Global(id)) && global.absolute_address.is_none();
    }
    for (_, func) in module.functions.iter_mut().filter(|&(id, _)| !live.contains(&Symbol::Function(id))) {
        func.removed = true;
        func.order.clear();
    }
}
