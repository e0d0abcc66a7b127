//! Which values may differ between the lanes that are active together.
//!
//! Divergence starts at lane-dependent operations and spreads to their users. The sweep of
//! [`linearise`](super::linearise) adds its two other causes as it finds them: phis where lanes meet by different
//! edges, and uses, outside a cycle that lanes leave at different times, of what the cycle computed.

use gcnsim_ir::{CycleId, EntitySet, Flags, Function, InstId, Intrinsic, Module, Op, SecondaryMap, Space, Value};
use smallvec::SmallVec;

use super::graph::{Exit, Graph, NodeId};
use super::linearise::Divergence;

pub struct Uniformity<'a> {
    func: &'a Function,
    graph: &'a Graph,
    /// Each user, with the node where it reads the value: for a phi, the end of the predecessor.
    users: SecondaryMap<InstId, SmallVec<[(InstId, NodeId); 2]>>,
    divergent: EntitySet<InstId>,
    joins: EntitySet<NodeId>,
    uneven: EntitySet<CycleId>,
}

/// Whether the result is the same in all lanes, whatever the operands.
fn always_uniform(op: &Op) -> bool {
    use Intrinsic::*;
    matches!(op, Op::Intrinsic { intrinsic, .. }
        if matches!(intrinsic, Ballot | AmdICmp | AmdFCmp | ReadFirstLane | ReadLane)
            || (WaveReduceUMin..=WaveReduceXor).contains(intrinsic))
}

fn is_source(module: &Module, func: &Function, id: InstId) -> bool {
    use Intrinsic::*;
    match &func[id].op {
        // Another wavefront may write between two lanes' reads of one address.
        Op::Load { pointer, atomic, .. } => {
            let space = module.types.space(module.type_of(func, *pointer));
            matches!(space, Some(Space::FLAT | Space::PRIVATE))
                || atomic.is_some()
                || func[id].flags.has(Flags::VOLATILE)
        }
        Op::AtomicRmw { .. } | Op::CmpXchg { .. } | Op::Call { .. } | Op::Image { .. } | Op::InlineAsm { .. } => true,
        Op::Machine { .. } => true,
        Op::Intrinsic { intrinsic, .. } => {
            matches!(intrinsic, WorkitemIdX | WorkitemIdY | WorkitemIdZ | MbcntLo | MbcntHi)
                || matches!(intrinsic, InterpP1 | InterpP2 | InterpMov | PsLive)
                || intrinsic.is_convergent() && !always_uniform(&func[id].op)
                || intrinsic.buffer_access().is_some()
        }
        _ => false,
    }
}

impl<'a> Uniformity<'a> {
    pub fn new(module: &Module, func: &'a Function, graph: &'a Graph) -> Self {
        let mut result = Uniformity {
            func,
            graph,
            users: SecondaryMap::with_capacity(func.insts.len()),
            divergent: EntitySet::with_capacity(func.insts.len()),
            joins: EntitySet::new(),
            uneven: EntitySet::new(),
        };
        let mut sources = Vec::new();
        for node in graph.nodes.keys() {
            for &id in graph.insts(func, node) {
                let mut read = |value, at| match value {
                    Value::Inst(used) => result.users[used].push((id, at)),
                    Value::Arg(_) if result.is_divergent(value) => sources.push(id),
                    _ => {}
                };
                match &func[id].op {
                    Op::Phi(incoming) => {
                        let reachable =
                            incoming.iter().filter_map(|&(from, value)| Some((value, graph.last_node[from]?)));
                        reachable.for_each(|(value, at)| read(value, at));
                    }
                    op => op.for_each_operand(|value| read(value, node)),
                }
                if is_source(module, func, id) {
                    sources.push(id);
                }
            }
        }
        result.spread(sources);
        result
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        match value {
            Value::Inst(id) => self.divergent.contains(id),
            Value::Arg(index) => {
                let convention = self.func.convention;
                !(convention.is_kernel() || convention.is_shader() && self.func.params[index as usize].attrs.inreg)
            }
            Value::Const(_) => false,
        }
    }

    /// The innermost cycle around a node that lanes may leave at different times.
    pub fn uneven_cycle(&self, node: NodeId) -> Option<CycleId> {
        self.graph.cycles_around(node).find(|&cycle| self.uneven.contains(cycle))
    }

    /// Whether lanes may read the result after the wavefront has computed it again without them.
    pub fn escapes(&self, id: InstId) -> bool {
        let cycle = self.uneven_cycle(self.graph.node_of[id]).map(|cycle| &self.graph.cycles[cycle]);
        cycle.is_some_and(|cycle| self.users[id].iter().any(|&(_, at)| !cycle.contains(at)))
    }

    /// The only instruction that uses the result, if it does so once.
    pub fn only_user(&self, id: InstId) -> Option<InstId> {
        if let [(user, _)] = self.users[id][..] { Some(user) } else { None }
    }

    pub fn users(&self, id: InstId) -> impl Iterator<Item = InstId> {
        self.users[id].iter().map(|&(user, _)| user)
    }

    /// Gives the first node whose branch has become divergent.
    fn spread(&mut self, mut work: Vec<InstId>) -> Option<NodeId> {
        let mut first = None;
        while let Some(id) = work.pop() {
            if always_uniform(&self.func[id].op) || !self.divergent.insert(id) {
                continue;
            }
            work.extend(self.users(id));
            let node = self.graph.node_of[id];
            if self.branch_of(node) == Some(id) {
                first = first.into_iter().chain([node]).min();
            }
        }
        first
    }

    fn branch_of(&self, node: NodeId) -> Option<InstId> {
        let Exit::Branch(..) = self.graph.nodes[node].exit else { return None };
        self.graph.insts(self.func, node).last().copied()
    }
}

impl Divergence for Uniformity<'_> {
    fn splits(&self, node: NodeId) -> bool {
        self.branch_of(node).is_some_and(|branch| self.divergent.contains(branch))
    }

    fn joins_at(&mut self, node: NodeId) -> Option<NodeId> {
        if !self.joins.insert(node) {
            return None;
        }
        let node = if let Exit::Repeat(header) = self.graph.nodes[node].exit { header } else { node };
        let insts = self.graph.insts(self.func, node).iter().copied();
        self.spread(insts.take_while(|&id| self.func[id].op.is_phi()).collect())
    }

    fn leaves_unevenly(&mut self, cycle: CycleId) -> Option<NodeId> {
        if !self.uneven.insert(cycle) {
            return None;
        }
        let cycle = &self.graph.cycles[cycle];
        let inside = cycle.header.until(cycle.repeat).flat_map(|node| self.graph.insts(self.func, node));
        let outside = inside.flat_map(|&id| &self.users[id]).filter(|&&(_, at)| !cycle.contains(at));
        self.spread(outside.map(|&(user, _)| user).collect())
    }
}
