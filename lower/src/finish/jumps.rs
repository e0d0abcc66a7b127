//! Leads jumps past empty blocks, drops the blocks that nothing reaches then, and lets a branch fall through.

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
fn destinations(blocks: &[Block]) -> Vec<BlockId> {
    let passes_on = |block: &Block| block.next.filter(|_| block.insts.is_empty() && block.branch.is_none());
    let mut destinations: Vec<BlockId> = (0..blocks.len()).collect();
    for (id, block) in blocks.iter().enumerate().rev() {
        destinations[id] = passes_on(block).map_or(id, |next| destinations[next]);
    }
    // A jump backwards has found only its immediate target so far.
    (0..blocks.len()).map(|id| destinations[destinations[id]]).collect()
}

pub fn shorten(code: &mut Function) {
    let destinations = destinations(&code.blocks);
    for block in &mut code.blocks {
        block.map_wave_successors(|target| destinations[target]);
        block.branch = block.branch.filter(|&(_, target)| Some(target) != block.next);
        block.lane_successors.clear();
    }
    let (mut reached, mut work) = (vec![false; code.blocks.len()], vec![0]);
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut reached[id], true) {
            work.extend(code.blocks[id].wave_successors());
        }
    }
    let places: Vec<BlockId> =
        reached.iter().scan(0, |next, &kept| Some(std::mem::replace(next, *next + usize::from(kept)))).collect();
    let mut kept = reached.into_iter();
    code.blocks.retain(|_| kept.next() == Some(true));
    for (id, block) in code.blocks.iter_mut().enumerate() {
        block.map_wave_successors(|target| places[target]);
        // Where neither side follows, the conditional branch takes the one backwards, which is the likelier.
        if let (Some((op, target)), Some(next)) = (block.branch, block.next)
            && (target == id + 1 || next <= id)
        {
            (block.branch, block.next) = (Some((opposite(op), next)), Some(target));
        }
    }
}
