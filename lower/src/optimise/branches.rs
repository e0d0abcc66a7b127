//! Removes branches that can go only one way, and joins blocks that always follow each other.

use std::collections::{BTreeMap, BTreeSet};

use gcnsim_ir::*;

/// Says whether there was such a branch.
pub(super) fn fold(module: &mut Module, func: FuncId) -> bool {
    let mut changed = false;
    let mut cut = BTreeMap::<BlockId, BTreeSet<BlockId>>::new();
    for block in module[func].order.clone() {
        let Some(id) = module[func].terminator(block) else { continue };
        let Op::CondBr { condition, if_true, if_false } = module[func][id].op else { continue };
        let (taken, dropped) = match module.as_int(condition) {
            Some(0) => (if_false, if_true),
            None if if_true != if_false => continue,
            _ => (if_true, if_false),
        };
        module[func][id].op = Op::Br(taken);
        changed = true;
        if dropped != taken {
            cut.entry(dropped).or_default().insert(block);
        }
    }
    let func = &mut module[func];
    for (dropped, sources) in cut {
        for phi in func.phis(dropped).collect::<Vec<_>>() {
            if let Op::Phi(incoming) = &mut func[phi].op {
                incoming.retain(|(from, _)| !sources.contains(from));
            }
        }
    }
    changed
}

pub(super) fn merge_blocks(func: &mut Function) {
    let blocks = func.remove_unreachable_blocks();
    let cfg = Cfg::new(func);
    let mut merged_into = SecondaryMap::<BlockId, Option<BlockId>>::new();
    for block in blocks {
        while let Some(&Op::Br(next)) = func.terminator(block).map(|id| &func[id].op)
            && cfg.predecessors(next).len() == 1
            && func.phis(next).next().is_none()
        {
            let tail = std::mem::take(&mut func[next].insts);
            func[block].insts.pop();
            func[block].insts.extend(tail);
            merged_into[next] = Some(block);
        }
    }
    func.order.retain(|&block| merged_into[block].is_none());
    for phi in func.order.iter().flat_map(|&block| func.phis(block)).collect::<Vec<_>>() {
        func[phi].op.map_blocks(|from| merged_into[from].unwrap_or(from));
    }
}
