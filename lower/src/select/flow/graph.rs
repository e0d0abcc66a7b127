//! The graph that lanes walk: a function's blocks in their linear order, made regular.
//!
//! It has one start and one return. A block is cut after each `kill`, which becomes a branch to the end. Each cycle
//! closes with a node that gathers its back edges, so every other edge goes forward.

use std::ops::Range;

use cranelift_entity::entity_impl;
use gcnsim_ir::{BlockId, Cfg, CycleId, Cycles, Function, InstId, Intrinsic, Op, PrimaryMap, SecondaryMap, Value};

/// Nodes are numbered in the order in which the wavefront visits them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(u32);
entity_impl!(NodeId, "node");

impl NodeId {
    pub const START: NodeId = NodeId(0);

    pub fn next(self) -> NodeId {
        NodeId(self.0 + 1)
    }

    /// The start is its own.
    pub fn previous(self) -> NodeId {
        NodeId(self.0.saturating_sub(1))
    }

    /// From this node up to, and not including, `end`.
    pub fn until(self, end: NodeId) -> impl Iterator<Item = NodeId> {
        (self.0..end.0).map(NodeId)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Start,
    /// Some of a block's instructions. The last is its terminator or a `kill`.
    Code(BlockId, Range<usize>),
    Repeat,
    Return,
    /// Where killed lanes go.
    End,
}

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Stop,
    Jump(NodeId),
    /// To the first node if the condition holds. The two differ.
    Branch(Value, [NodeId; 2]),
    Repeat(NodeId),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub exit: Exit,
    /// The innermost.
    pub cycle: Option<CycleId>,
}

#[derive(Clone, Debug)]
pub struct Cycle {
    pub header: NodeId,
    pub repeat: NodeId,
    pub parent: Option<CycleId>,
    pub depth: u32,
}

impl Cycle {
    pub fn contains(&self, node: NodeId) -> bool {
        (self.header..=self.repeat).contains(&node)
    }
}

pub struct Graph {
    pub nodes: PrimaryMap<NodeId, Node>,
    /// A parent comes before its children.
    pub cycles: PrimaryMap<CycleId, Cycle>,
    pub node_of: SecondaryMap<InstId, NodeId>,
    pub last_node: SecondaryMap<BlockId, Option<NodeId>>,
}

pub fn ends_lanes(op: &Op) -> bool {
    matches!(op, Op::Intrinsic { intrinsic: Intrinsic::Kill | Intrinsic::EndPgm, .. })
}

fn kill_condition(op: &Op) -> Option<Value> {
    if let Op::Intrinsic { intrinsic: Intrinsic::Kill, args } = op { args.first().copied() } else { None }
}

impl Graph {
    pub fn new(func: &Function) -> Self {
        let order = Cycles::new(&Cfg::new(func));
        let cycles = order.cycles.values().map(|cycle| Cycle {
            header: NodeId::START,
            repeat: NodeId::START,
            parent: cycle.parent,
            depth: cycle.depth,
        });
        let node_of = SecondaryMap::with_capacity(func.insts.len());
        let last_node = SecondaryMap::new();
        let mut graph = Graph { nodes: PrimaryMap::new(), cycles: cycles.collect(), node_of, last_node };
        let mut first_node = SecondaryMap::new();
        graph.push(NodeKind::Start, Exit::Jump(NodeId::START.next()), None);
        for (position, &block) in order.order().iter().enumerate() {
            first_node[block] = graph.nodes.next_key();
            graph.push_block(func, block, order.innermost(block));
            for id in order.enclosing(block).take_while(|&id| order[id].range.end == position + 1) {
                let header = first_node[order[id].header];
                let repeat = graph.push(NodeKind::Repeat, Exit::Repeat(header), Some(id));
                graph.cycles[id].header = header;
                graph.cycles[id].repeat = repeat;
            }
        }
        let leave = graph.push(NodeKind::Return, Exit::Stop, None);
        let end = graph.push(NodeKind::End, Exit::Stop, None);
        for node in NodeId::START.until(leave) {
            let Some(&last) = graph.insts(func, node).last() else { continue };
            let target = |block| match order.headed_by(block) {
                Some(cycle) if first_node[block] <= node => graph.cycles[cycle].repeat,
                _ => first_node[block],
            };
            graph.nodes[node].exit = match func[last].op {
                Op::CondBr { condition, if_true, if_false } if if_true != if_false => {
                    Exit::Branch(condition, [target(if_true), target(if_false)])
                }
                Op::Intrinsic { intrinsic: Intrinsic::EndPgm, .. } => Exit::Jump(end),
                Op::Br(block) | Op::CondBr { if_true: block, .. } => Exit::Jump(target(block)),
                ref op => kill_condition(op).map_or(Exit::Jump(leave), |lives| Exit::Branch(lives, [node.next(), end])),
            };
        }
        graph
    }

    fn push(&mut self, kind: NodeKind, exit: Exit, cycle: Option<CycleId>) -> NodeId {
        self.nodes.push(Node { kind, exit, cycle })
    }

    fn push_block(&mut self, func: &Function, block: BlockId, cycle: Option<CycleId>) {
        let mut start = 0;
        for (index, &id) in func[block].insts.iter().enumerate() {
            self.node_of[id] = self.nodes.next_key();
            if func[id].op.is_terminator() || ends_lanes(&func[id].op) {
                self.last_node[block] = Some(self.push(NodeKind::Code(block, start..index + 1), Exit::Stop, cycle));
                start = index + 1;
            }
        }
    }

    pub fn insts<'a>(&self, func: &'a Function, node: NodeId) -> &'a [InstId] {
        match &self.nodes[node].kind {
            NodeKind::Code(block, range) => &func[*block].insts[range.clone()],
            _ => &[],
        }
    }

    pub fn successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        let targets = match self.nodes[node].exit {
            Exit::Stop => [None, None],
            Exit::Jump(to) | Exit::Repeat(to) => [Some(to), None],
            Exit::Branch(_, targets) => targets.map(Some),
        };
        targets.into_iter().flatten()
    }

    /// Innermost first.
    pub fn cycles_around(&self, node: NodeId) -> impl Iterator<Item = CycleId> {
        std::iter::successors(self.nodes[node].cycle, |&cycle| self.cycles[cycle].parent)
    }

    /// Whether `to` lies outside the innermost cycle of `from`.
    pub fn leaves_cycle(&self, from: NodeId, to: NodeId) -> bool {
        self.nodes[from].cycle.is_some_and(|cycle| !self.cycles[cycle].contains(to))
    }

    pub fn depth(&self, node: NodeId) -> u32 {
        self.nodes[node].cycle.map_or(0, |cycle| self.cycles[cycle].depth)
    }
}
