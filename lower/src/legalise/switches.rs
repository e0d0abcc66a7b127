//! Turns a `switch` into a chain of branches, one for each distinct target, so that lanes with one target stay together.

use std::collections::BTreeMap;

use gcnsim_ir::*;

use crate::utils::emit::Emit;

pub fn run(module: &mut Module, func: FuncId) {
    // For each target, the block that now branches to it in place of each block that switched.
    let mut moved = BTreeMap::<BlockId, BTreeMap<BlockId, BlockId>>::new();
    for block in module[func].order.clone() {
        let Some(id) = module[func].terminator(block) else { continue };
        let Inst { op: Op::Switch { value, default, mut cases }, origin, .. } = module[func][id].clone() else {
            continue;
        };
        module[func][block].insts.pop();
        cases.retain(|case| case.1 != default);
        cases.sort_unstable_by_key(|&(number, target)| (target, number));
        let mut b = Builder { module, func, block, origin };
        let mut groups = cases.chunk_by(|a, b| a.1 == b.1).peekable();
        if groups.peek().is_none() {
            b.br(default);
        }
        while let Some(group) = groups.next() {
            let taken = is_among(&Emit::new(&mut b), value, group);
            let next = groups.peek().map(|_| b.add_block());
            b.cond_br(taken, group[0].1, next.unwrap_or(default));
            moved.entry(group[0].1).or_default().insert(block, b.block);
            b.block = next.unwrap_or(b.block);
        }
        moved.entry(default).or_default().insert(block, b.block);
    }
    for (target, sources) in moved {
        for phi in module[func].phis(target).collect::<Vec<_>>() {
            module[func][phi].op.map_blocks(|from| sources.get(&from).copied().unwrap_or(from));
        }
    }
}

/// `cases` are sorted.
fn is_among(e: &Emit, value: Value, cases: &[(u128, BlockId)]) -> Value {
    cases.chunk_by(|a, b| a.0 + 1 == b.0).fold(e.constant(Type::I1, 0), |any, run| {
        let inside = match run.len() as u128 {
            1 => e.icmp(IntPredicate::Eq, value, run[0].0),
            count => e.icmp(IntPredicate::Ule, e.sub(value, run[0].0), count - 1),
        };
        e.or(any, inside)
    })
}
