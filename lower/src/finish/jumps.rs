//! Leads jumps past empty blocks, drops the blocks that nothing reaches then, and lets a branch fall through.

use gcnsim_ir::{EntitySet, PrimaryMap, SecondaryMap};
use gcnsim_isa::Op;

use crate::mir::{Block, BlockId, Function};

fn opposite(branch: Op) -> Op {
    match branch {
        Op::SCbranchScc0 => Op::SCbranchScc1,
        Op::SCbranchScc1 => Op::SCbranchScc0,
        Op::SCbranchExecz => Op::SCbranchExecnz,
        Op::SCbranchExecnz => Op::SCbranchExecz,
        other => unreachable!("{other:?} is never selected"),
    }
}

/// Where the wavefront first does something after entering each block.
fn destinations(blocks: &PrimaryMap<BlockId, Block>) -> PrimaryMap<BlockId, BlockId> {
    let mut destinations: PrimaryMap<BlockId, BlockId> = blocks.keys().collect();
    for (id, block) in blocks.iter().rev() {
        if let (Some(next), None, []) = (block.next, block.branch, &block.insts[..]) {
            destinations[id] = destinations[next];
        }
    }
    // A jump backwards has found only its immediate target so far.
    blocks.keys().map(|id| destinations[destinations[id]]).collect()
}

pub fn shorten(code: &mut Function) {
    let destinations = destinations(&code.blocks);
    for block in code.blocks.values_mut() {
        block.map_wave_successors(|target| destinations[target]);
        block.branch = block.branch.filter(|&(_, target)| Some(target) != block.next);
        block.lane_successors.clear();
    }
    let mut reached = EntitySet::new();
    let mut work = vec![Function::ENTRY];
    while let Some(id) = work.pop() {
        if reached.insert(id) {
            work.extend(code.blocks[id].wave_successors());
        }
    }
    let mut renumbered = SecondaryMap::with_default(Function::ENTRY);
    for (id, block) in std::mem::take(&mut code.blocks) {
        if reached.contains(id) {
            renumbered[id] = code.blocks.push(block);
        }
    }
    for (id, block) in &mut code.blocks {
        block.map_wave_successors(|target| renumbered[target]);
        // Where neither side follows, the conditional branch takes the one backwards, which is the likelier.
        if let (Some((op, target)), Some(next)) = (block.branch, block.next)
            && (target == id.following() || next <= id)
        {
            block.branch = Some((opposite(op), next));
            block.next = Some(target);
        }
    }
}
