//! Turns the steps of [`linearise`](crate::select::flow::linearise) into blocks and operations on EXEC.
//!
//! A node has an arrival block, which sets EXEC, and a body. Only the wavefront passes through arrivals. A phi has
//! registers of its own, which are written before the branch, for all lanes, unless a uniform branch leaves a cycle.

use gcnsim_ir::{InstId, Op, PrimaryMap, SecondaryMap, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Operand, Register, Result};

use super::builder::Pair;
use super::flow::graph::{Exit, NodeId, NodeKind, ends_lanes};
use super::flow::linearise::{Arrival, Departure, Lanes, Link, Move, Park, Step, Steps, Waiting};
use super::selector::{Selector, unsupported};
use crate::mir::{Arg, Bank, BlockId, Inst, Slice};

const EXEC: Register = Register::EXEC;

/// A phi, and the value that an edge gives it.
type Feed = (InstId, Value);

struct FlowLowering<'s, 'a> {
    s: &'s mut Selector<'a>,
    steps: &'s Steps,
    arrivals: PrimaryMap<NodeId, BlockId>,
    bodies: PrimaryMap<NodeId, BlockId>,
    /// By node: the lanes that wait there.
    masks: SecondaryMap<NodeId, Option<Slice>>,
    /// By node: the nodes whose mask is its EXEC.
    anchored: SecondaryMap<NodeId, Vec<NodeId>>,
    /// By block: the phis that its edges feed.
    feeds: SecondaryMap<gcnsim_ir::BlockId, Vec<Feed>>,
    /// Those that are written only once the current node's uniform branch has left its cycle.
    on_exit: Vec<Feed>,
}

pub(super) fn walk(s: &mut Selector, steps: &Steps) -> Result<()> {
    let nodes = &s.graph.nodes;
    let mut labels = || nodes.keys().map(|_| s.b.label()).collect::<PrimaryMap<NodeId, _>>();
    let arrivals = labels();
    let bodies = labels();
    let mut feeds = SecondaryMap::<_, Vec<_>>::new();
    for id in nodes.keys().flat_map(|node| s.graph.insts(s.func, node)) {
        if let Op::Phi(incoming) = &s.func[*id].op {
            incoming.iter().for_each(|&(from, value)| feeds[from].push((*id, value)));
        }
    }
    s.results = s.registers_for(s.func.result, Bank::Vector);
    s.b.continue_in(bodies[NodeId::START]);
    let masks = SecondaryMap::new();
    let anchored = SecondaryMap::new();
    let mut walk = FlowLowering { s, steps, arrivals, bodies, masks, anchored, feeds, on_exit: Vec::new() };
    for (node, step) in steps.iter() {
        if let Some(anchor) = step.anchor
            && !walk.is_silent(node)
        {
            walk.anchored[anchor].push(node);
        }
    }
    let mut order: Vec<NodeId> = nodes.keys().filter(|&node| steps[node].arrival != Arrival::Unreachable).collect();
    // A shader that returns values runs off the end of its code.
    order.sort_by_key(|&node| walk.s.graph.nodes[node].kind == NodeKind::Return);
    order.into_iter().try_for_each(|node| walk.visit(node))
}

impl FlowLowering<'_, '_> {
    /// Whether lanes that reach a node do nothing more, so that it does not matter which they are.
    fn is_silent(&self, node: NodeId) -> bool {
        let s = &self.s;
        let func = self.s.func;
        let ends = func.is_entry() && func.result == Type::VOID;
        match s.graph.nodes[node].kind {
            NodeKind::End => true,
            NodeKind::Return => ends,
            NodeKind::Code(..) => {
                ends && matches!(s.graph.insts(func, node), &[only] if matches!(func[only].op, Op::Ret(_) | Op::Unreachable))
            }
            NodeKind::Start | NodeKind::Repeat => false,
        }
    }

    fn records_lanes(&self, node: NodeId) -> bool {
        self.steps[node].anchor.is_none() && !self.is_silent(node)
    }

    fn mask(&mut self, node: NodeId) -> Slice {
        *self.masks[node].get_or_insert_with(|| self.s.b.fresh(Bank::Scalar, 2))
    }

    fn push(&mut self, op: gcnsim_isa::Op, dst: impl Into<Arg>, sources: &[Arg]) {
        let inst = sources.iter().enumerate().fold(Inst::new(op).dst(dst), |inst, (at, &source)| inst.src(at, source));
        self.s.b.push(inst);
    }

    fn visit(&mut self, node: NodeId) -> Result<()> {
        let graph = self.s.graph;
        let func = self.s.func;
        let step = &self.steps[node];
        self.s.node = node;
        self.s.has_all_lanes = self.s.func.is_entry() && step.during.is_empty();
        if let Some(&first) = graph.insts(func, node).first() {
            self.s.b.origin = func[first].origin;
        }
        if node != NodeId::START {
            self.arrive(node, step);
            self.s.b.start_block(self.bodies[node], graph.depth(node));
        }
        self.s.note_cycle_writes();
        for &id in graph.insts(func, node) {
            self.s.b.origin = func[id].origin;
            self.instruction(id).map_err(|error| error.or_at(func[id].origin.span))?;
        }
        match graph.nodes[node].kind {
            NodeKind::Return if !func.is_entry() => self.s.return_to_caller(),
            NodeKind::Return if func.result != Type::VOID => self.s.return_from_shader()?,
            NodeKind::Return | NodeKind::End => self.s.b.push(Inst::new(SEndpgm)),
            _ => {}
        }
        let origin = self.s.b.origin;
        let block = self.s.b.block();
        block.lane_successors = graph.successors(node).map(|target| self.bodies[target]).collect();
        block.origin = origin;
        self.depart(node, step)
    }

    fn instruction(&mut self, id: InstId) -> Result<()> {
        let func = self.s.func;
        let s = &mut *self.s;
        let op = &func[id].op;
        s.check_type(s.func[id].ty)?;
        for operand in op.operands() {
            if let Value::Const(constant) = operand {
                s.check_constant(constant)?;
            }
        }
        s.instruction(id)?;
        match (op, &s.graph.nodes[s.node].kind) {
            _ if ends_lanes(op) && !func.is_entry() => {
                return unsupported("ending lanes in a function that is not inlined");
            }
            (&Op::Ret(Some(value)), _) => s.write_registers(&s.results.clone(), value),
            (_, &NodeKind::Code(block, _)) if op.is_terminator() => {
                let graph = s.graph;
                let node = s.node;
                let is_uniform = matches!(self.steps[node].departure, Departure::Choose(_));
                let is_deferred = |&(phi, _): &Feed| is_uniform && graph.leaves_cycle(node, graph.node_of[phi]);
                let now: Vec<Feed>;
                (self.on_exit, now) = std::mem::take(&mut self.feeds[block]).into_iter().partition(is_deferred);
                self.write_phis(now)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn write_phis(&mut self, feeds: Vec<Feed>) -> Result<()> {
        for (phi, value) in feeds {
            self.s.check_type(self.s.func[phi].ty)?;
            let registers = self.s.phi_registers(phi);
            self.s.write_registers(&registers, value);
        }
        Ok(())
    }

    fn arrive(&mut self, node: NodeId, step: &Step) {
        self.s.b.start_block(self.arrivals[node], self.s.graph.depth(node));
        self.s.b.block().next = Some(self.bodies[node]);
        if self.is_silent(node) {
            return;
        }
        if step.arrival != Arrival::Keep {
            let mask = self.mask(node).into();
            match step.arrival {
                Arrival::Load => self.push(SMovB64, EXEC, &[mask]),
                _ => self.push(SOrB64, EXEC, &[EXEC.into(), mask]),
            }
        }
        if let Some(skip) = &step.skip {
            let own = self.s.b.label();
            self.s.b.block().branch = Some((SCbranchExecnz, self.bodies[node]));
            self.s.b.block().next = Some(own);
            self.s.b.start_block(own, self.s.graph.depth(node));
            self.follow(skip);
        }
    }

    fn depart(&mut self, node: NodeId, step: &Step) -> Result<()> {
        let mut anchored = std::mem::take(&mut self.anchored[node]);
        // Splitting can save EXEC on the way.
        let saved = anchored.pop_if(|_| matches!(step.departure, Departure::Split { .. })).map(|node| self.mask(node));
        for node in anchored {
            let mask = self.mask(node);
            self.push(SMovB64, mask, &[EXEC.into()]);
        }
        match (&step.departure, self.s.graph.nodes[node].exit) {
            (Departure::Go(only), _) => self.take(only),
            (Departure::Repeat(link), _) => {
                self.clear_masks(&self.steps[link.to].during, link);
                self.s.b.block().next = Some(self.bodies[link.to]);
            }
            (Departure::Choose(moves), Exit::Branch(condition, targets)) => {
                let condition = self.s.pair(condition);
                self.s.b.test(condition);
                let labels = [self.s.b.label(), self.s.b.label()];
                self.s.b.block().branch = Some((SCbranchScc1, labels[0]));
                self.s.b.block().next = Some(labels[1]);
                self.s.b.block().lane_successors = labels.into();
                // The side that goes less far comes last, so that it may fall through.
                let first = usize::from(moves[0].link.to < moves[1].link.to);
                for side in [first, 1 - first] {
                    let depth = self.s.graph.depth(node).min(self.s.graph.depth(targets[side]));
                    self.s.b.start_block(labels[side], depth);
                    self.s.b.block().lane_successors.push(self.bodies[targets[side]]);
                    if self.s.graph.leaves_cycle(node, targets[side]) {
                        let feeds = std::mem::take(&mut self.on_exit);
                        self.write_phis(feeds)?;
                    }
                    self.take(&moves[side]);
                }
            }
            (&Departure::Split { far, near_if, ref near }, Exit::Branch(condition, _)) => {
                let inverse = if near_if { None } else { self.s.inverse_compare(condition)? };
                let mask = inverse.unwrap_or_else(|| self.s.pair(condition));
                self.split(mask, near_if || inverse.is_some(), far, saved);
                self.take(near);
            }
            _ => {}
        }
        Ok(())
    }

    /// Leaves in EXEC the lanes whose bit in the mask equals `stays`.
    fn split(&mut self, mask: Pair, stays: bool, far: Park, saved: Option<Slice>) {
        let mask = self.s.b.scalar_arg(&mask);
        let (keep, drop) = if stays { (SAndB64, SAndn2B64) } else { (SAndn2B64, SAndB64) };
        if self.records_lanes(far.at) {
            let waiting = self.mask(far.at);
            let leaving = if far.adds { self.s.b.fresh(Bank::Scalar, 2) } else { waiting };
            self.push(drop, leaving, &[EXEC.into(), mask]);
            if far.adds {
                self.push(SOrB64, waiting, &[waiting.into(), leaving.into()]);
            }
        }
        match saved {
            Some(saved) if stays => return self.push(SAndSaveexecB64, saved, &[mask]),
            Some(saved) => self.push(SMovB64, saved, &[EXEC.into()]),
            None => {}
        }
        self.push(keep, EXEC, &[EXEC.into(), mask]);
    }

    fn take(&mut self, taken: &Move) {
        if let Some(park) = taken.park.filter(|park| self.records_lanes(park.at)) {
            let mask = self.mask(park.at);
            match park.adds {
                true => self.push(SOrB64, mask, &[mask.into(), EXEC.into()]),
                false => self.push(SMovB64, mask, &[EXEC.into()]),
            }
        }
        self.follow(&taken.link);
    }

    fn follow(&mut self, link: &Link) {
        let target = &self.steps[link.to];
        self.clear_masks(&target.before, link);
        if link.lanes == Lanes::Stale && target.arrival == Arrival::Merge && !self.is_silent(link.to) {
            self.push(SMovB64, EXEC, &[Operand::Integer(0).into()]);
        }
        self.s.b.block().next = Some(self.arrivals[link.to]);
    }

    fn clear_masks(&mut self, expected: &Waiting, link: &Link) {
        for node in expected.beyond(&link.waiting) {
            if self.records_lanes(node) {
                let mask = self.mask(node);
                self.push(SMovB64, mask, &[Operand::Integer(0).into()]);
            }
        }
    }
}
