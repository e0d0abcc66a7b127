//! The control-flow graph of a function's reachable blocks: edges, reverse postorder and dominators.

use super::{BlockId, Function, Op, SecondaryMap};

const NONE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Cfg {
    successors: SecondaryMap<BlockId, Vec<BlockId>>,
    predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    reverse_postorder: Vec<BlockId>,
    /// The depth-first search that the other analyses build on.
    pub(super) tree: SearchTree,
}

/// A depth-first spanning tree. Blocks are numbered in preorder.
#[derive(Clone, Debug)]
pub(super) struct SearchTree {
    pub blocks: Vec<BlockId>,
    pub number: SecondaryMap<BlockId, u32>,
    pub parent: Vec<u32>,
    /// One past the last descendant.
    pub end: Vec<u32>,
}

impl Cfg {
    /// The function must have a body.
    pub fn new(func: &Function) -> Self {
        let mut successors = SecondaryMap::<_, Vec<BlockId>>::with_capacity(func.blocks.len());
        let mut predecessors = SecondaryMap::<_, Vec<BlockId>>::with_capacity(func.blocks.len());
        let number = SecondaryMap::with_default(NONE);
        let mut tree = SearchTree { blocks: Vec::new(), number, parent: Vec::new(), end: Vec::new() };
        let mut postorder = Vec::new();
        // Successors are searched last first, so that reverse postorder has a branch's true side before its false side.
        let mut stack: Vec<(BlockId, usize)> = Vec::new();
        let mut entering = Some(func.entry_block());
        loop {
            if let Some(block) = entering.take() {
                tree.parent.push(stack.last().map_or(NONE, |&(parent, _)| tree.number[parent]));
                tree.number[block] = tree.blocks.len() as u32;
                tree.blocks.push(block);
                tree.end.push(NONE);
                for successor in func.successors(block) {
                    if predecessors[successor].last() != Some(&block) {
                        predecessors[successor].push(block);
                        successors[block].push(successor);
                    }
                }
                stack.push((block, successors[block].len()));
            }
            let Some((block, left)) = stack.last_mut() else { break };
            if *left == 0 {
                tree.end[tree.number[*block] as usize] = tree.blocks.len() as u32;
                postorder.push(*block);
                stack.pop();
            } else {
                *left -= 1;
                entering = Some(successors[*block][*left]).filter(|&next| tree.number[next] == NONE);
            }
        }
        postorder.reverse();
        Cfg { successors, predecessors, reverse_postorder: postorder, tree }
    }

    /// Distinct, in the terminator's order.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block]
    }

    /// Distinct and reachable.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block]
    }

    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.tree.number[block] != NONE
    }
}

impl Function {
    /// Drops the blocks that the entry does not reach, and their entries in phis. Gives the rest in reverse postorder.
    pub fn remove_unreachable_blocks(&mut self) -> Vec<BlockId> {
        let cfg = Cfg::new(self);
        if cfg.reverse_postorder.len() < self.order.len() {
            self.order.retain(|&block| cfg.is_reachable(block));
            for inst in self.insts.values_mut() {
                if let Op::Phi(incoming) = &mut inst.op {
                    incoming.retain(|&(from, _)| cfg.is_reachable(from));
                }
            }
        }
        cfg.reverse_postorder
    }
}

/// The dominator tree of the reachable blocks, by Lengauer and Tarjan's method with path compression.
#[derive(Clone, Debug)]
pub struct Dominators {
    immediate: SecondaryMap<BlockId, Option<BlockId>>,
    children: SecondaryMap<BlockId, Vec<BlockId>>,
    /// Each subtree's range in a preorder walk; empty for an unreachable block.
    range: SecondaryMap<BlockId, (u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let blocks = &cfg.tree.blocks;
        let dominator = immediate_dominators(cfg);
        let mut size = vec![1; blocks.len()];
        (1..blocks.len()).rev().for_each(|node| size[dominator[node]] += size[node]);
        let mut result = Dominators { immediate: <_>::default(), children: <_>::default(), range: <_>::default() };
        let mut next_free = vec![1; blocks.len()];
        result.range[blocks[0]] = (0, size[0]);
        for &block in &cfg.reverse_postorder[1..] {
            let node = cfg.tree.number[block] as usize;
            let parent = dominator[node];
            let start = next_free[parent];
            next_free[parent] += size[node];
            next_free[node] = start + 1;
            result.range[block] = (start, start + size[node]);
            result.immediate[block] = Some(blocks[parent]);
            result.children[blocks[parent]].push(block);
        }
        result
    }

    /// None for the entry and for unreachable blocks.
    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        self.immediate[block]
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        &self.children[block]
    }

    /// A reachable block dominates itself. False if either is unreachable.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let ((start, end), (inner_start, inner_end)) = (self.range[dominator], self.range[block]);
        inner_start < inner_end && (start..end).contains(&inner_start)
    }
}

/// By preorder number.
fn immediate_dominators(cfg: &Cfg) -> Vec<usize> {
    let tree = &cfg.tree;
    let count = tree.blocks.len();
    let mut forest = Forest { ancestor: vec![None; count], best: (0..count).collect(), semi: (0..count).collect() };
    let mut dominator = vec![0; count];
    let mut waiting = vec![Vec::new(); count];
    for node in (1..count).rev() {
        for &predecessor in cfg.predecessors(tree.blocks[node]) {
            let best = forest.best_on_path(tree.number[predecessor] as usize);
            forest.semi[node] = forest.semi[node].min(forest.semi[best]);
        }
        let parent = tree.parent[node] as usize;
        waiting[forest.semi[node]].push(node);
        forest.ancestor[node] = Some(parent);
        for waiter in std::mem::take(&mut waiting[parent]) {
            let best = forest.best_on_path(waiter);
            dominator[waiter] = if forest.semi[best] < forest.semi[waiter] { best } else { parent };
        }
    }
    for node in 1..count {
        if dominator[node] != forest.semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
    }
    dominator
}

/// The part of the search tree that is processed so far.
struct Forest {
    ancestor: Vec<Option<usize>>,
    best: Vec<usize>,
    semi: Vec<usize>,
}

impl Forest {
    /// The node with the least semidominator between `node` and its root.
    fn best_on_path(&mut self, node: usize) -> usize {
        let mut path = Vec::new();
        let mut current = node;
        while let Some(above) = self.ancestor[current].filter(|&above| self.ancestor[above].is_some()) {
            path.push((current, above));
            current = above;
        }
        for (below, above) in path.into_iter().rev() {
            if self.semi[self.best[above]] < self.semi[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.best[node]
    }
}
