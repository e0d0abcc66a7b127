//! The cycle forest of any graph, irreducible ones too, and a block order in which every cycle is contiguous.
//!
//! A cycle is a strongly connected region; its header is the block of it that the depth-first search meets first, and
//! its child cycles are those that remain without the header. In [`Cycles::order`] each cycle starts with its header,
//! and the only edges that do not go forward lead to the header of a cycle that holds their source. So lanes run
//! right, whatever their paths, if each block has a mask of pending lanes, blocks run in order, and a cycle repeats
//! from its start while lanes wait at its header. An irreducible cycle is also entered by forward edges into its middle.

use std::ops::Range;

use cranelift_entity::entity_impl;

use super::{BlockId, Cfg, PrimaryMap, SecondaryMap};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CycleId(u32);
entity_impl!(CycleId, "cycle");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycle {
    pub header: BlockId,
    pub parent: Option<CycleId>,
    /// 1 for an outermost cycle.
    pub depth: u32,
    /// Its blocks' positions in the order, those of its child cycles included.
    pub range: Range<usize>,
    /// Whether the header is the only way in.
    pub reducible: bool,
}

#[derive(Clone, Debug)]
pub struct Cycles {
    /// In the order of their headers, so a parent comes before its children.
    pub cycles: PrimaryMap<CycleId, Cycle>,
    order: Vec<BlockId>,
    position: SecondaryMap<BlockId, usize>,
    innermost: SecondaryMap<BlockId, Option<CycleId>>,
}

/// What the search for cycles finds out about a block.
#[derive(Clone, Copy, Default)]
struct Nesting {
    /// The header of the innermost cycle that holds it, its own apart.
    outer: Option<BlockId>,
    is_header: bool,
    irreducible: bool,
}

impl Cycles {
    pub fn new(cfg: &Cfg) -> Self {
        let nesting = find_nesting(cfg);
        // A header precedes its cycle in reverse postorder, and all that leads into the cycle, even into its middle,
        // precedes the header. So it is enough to pull each cycle's blocks up behind their header.
        let mut members = SecondaryMap::<BlockId, Vec<BlockId>>::new();
        let mut stack = Vec::new();
        for &block in cfg.reverse_postorder().iter().rev() {
            nesting[block].outer.map_or(&mut stack, |header| &mut members[header]).push(block);
        }
        let position = SecondaryMap::with_default(usize::MAX);
        let mut result = Cycles { cycles: PrimaryMap::new(), order: Vec::new(), position, innermost: <_>::default() };
        while let Some(block) = stack.pop() {
            result.place(block, nesting[block]);
            stack.append(&mut members[block]);
        }
        for id in result.cycles.keys().rev() {
            let Cycle { parent, ref range, .. } = result.cycles[id];
            let end = range.end;
            if let Some(parent) = parent {
                result.cycles[parent].range.end = result.cycles[parent].range.end.max(end);
            }
        }
        result
    }

    fn place(&mut self, block: BlockId, nesting: Nesting) {
        let position = self.order.len();
        self.order.push(block);
        self.position[block] = position;
        let mut cycle = nesting.outer.and_then(|header| self.innermost[header]);
        if nesting.is_header {
            let depth = cycle.map_or(1, |parent| self.cycles[parent].depth + 1);
            let range = position..position;
            let reducible = !nesting.irreducible;
            cycle = Some(self.cycles.push(Cycle { header: block, parent: cycle, depth, range, reducible }));
        }
        self.innermost[block] = cycle;
        if let Some(cycle) = cycle {
            self.cycles[cycle].range.end = position + 1;
        }
    }

    /// The reachable blocks. A block comes after those that dominate it.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// A reachable block's index in [`order`](Self::order).
    pub fn position(&self, block: BlockId) -> usize {
        self.position[block]
    }

    /// The innermost cycle that holds a block.
    pub fn innermost(&self, block: BlockId) -> Option<CycleId> {
        self.innermost[block]
    }

    /// The cycle whose header this block is.
    pub fn headed_by(&self, block: BlockId) -> Option<CycleId> {
        self.innermost[block].filter(|&cycle| self.cycles[cycle].header == block)
    }

    /// The cycles that hold a block, innermost first.
    pub fn enclosing(&self, block: BlockId) -> impl Iterator<Item = CycleId> {
        std::iter::successors(self.innermost[block], |&cycle| self.cycles[cycle].parent)
    }

    pub fn contains(&self, cycle: CycleId, block: BlockId) -> bool {
        self.cycles[cycle].range.contains(&self.position[block])
    }

    pub fn blocks(&self, cycle: CycleId) -> &[BlockId] {
        &self.order[self.cycles[cycle].range.clone()]
    }

    /// How many cycles hold a block.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |cycle| self.cycles[cycle].depth)
    }
}

impl std::ops::Index<CycleId> for Cycles {
    type Output = Cycle;

    fn index(&self, id: CycleId) -> &Cycle {
        &self.cycles[id]
    }
}

/// Havlak's method: from the last block in preorder to the first, walk back from the edges that return to it, and
/// collapse what is found into it.
fn find_nesting(cfg: &Cfg) -> SecondaryMap<BlockId, Nesting> {
    let tree = &cfg.tree;
    let number = |block: &BlockId| tree.number[*block] as usize;
    let mut nesting = SecondaryMap::<BlockId, Nesting>::new();
    let mut collapsed: Vec<usize> = (0..tree.blocks.len()).collect();
    // For each block or collapsed cycle, the sources of the edges that enter it.
    let mut entering = vec![Vec::new(); tree.blocks.len()];
    for (header, &header_block) in tree.blocks.iter().enumerate().rev() {
        let below = header..tree.end[header] as usize;
        let (mut work, mut outside): (Vec<_>, Vec<_>) =
            cfg.predecessors(header_block).iter().map(number).partition(|source| below.contains(source));
        nesting[header_block].is_header = !work.is_empty();
        while let Some(source) = work.pop() {
            if !below.contains(&source) {
                nesting[header_block].irreducible = true;
                outside.push(source);
                continue;
            }
            let member = representative(&mut collapsed, source);
            if member != header {
                collapsed[member] = header;
                nesting[tree.blocks[member]].outer = Some(header_block);
                work.extend(std::mem::take(&mut entering[member]));
            }
        }
        entering[header] = outside;
    }
    nesting
}

fn representative(collapsed: &mut [usize], mut node: usize) -> usize {
    while collapsed[node] != node {
        collapsed[node] = collapsed[collapsed[node]];
        node = collapsed[node];
    }
    node
}
