//! Decides how one wavefront walks a graph that its lanes may cross by different paths.
//!
//! The wavefront visits nodes in their order. Lanes bound for a later node than the next *wait* there, in a mask, and
//! the wavefront never jumps over a node where lanes may wait. That rule is right for any graph. One sweep finds, for
//! each node, the set of nodes where lanes may be waiting, and the cheap cases fall out of it: where the set is empty
//! a uniform branch is a plain jump, and where a node ends a single-entry region its mask is just the EXEC that the
//! region began with.

use gcnsim_ir::{CycleId, PrimaryMap, SecondaryMap};
use gcnsim_isa::{Diagnostic, Result};
use smallvec::SmallVec;

use super::graph::{Exit, Graph, NodeId};

/// Each waiting mask takes two SGPRs or spill lanes, so far more than this could not be held anyway.
const MAX_WAITING: usize = 1024;

/// Which branches split a wavefront. That depends on the sweep's own findings, so the two advance together.
pub trait Divergence {
    fn splits(&self, node: NodeId) -> bool;
    /// Lanes may reach this node together by different edges. Gives the first node that now splits, if any does.
    fn joins_at(&mut self, node: NodeId) -> Option<NodeId>;
    /// Lanes may leave this cycle in different iterations. Gives the first node that now splits, if any does.
    fn leaves_unevenly(&mut self, cycle: CycleId) -> Option<NodeId>;
}

/// Nodes where lanes may be waiting, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Waiting(SmallVec<[NodeId; 4]>);

impl Waiting {
    pub fn contains(&self, node: NodeId) -> bool {
        self.0.binary_search(&node).is_ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn beyond<'a>(&'a self, other: &'a Waiting) -> impl Iterator<Item = NodeId> + 'a {
        self.0.iter().copied().filter(|&node| !other.contains(node))
    }

    fn first(&self) -> Option<NodeId> {
        self.0.first().copied()
    }

    fn add(&mut self, node: NodeId) {
        if let Err(at) = self.0.binary_search(&node) {
            self.0.insert(at, node);
        }
    }

    fn join(&mut self, other: &Waiting) {
        self.0.extend_from_slice(&other.0);
        // The stable sort merges two runs in one pass.
        self.0.sort();
        self.0.dedup();
    }
}

/// What EXEC holds on a jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// At least one lane, all bound for the target.
    Some,
    /// Lanes bound for the target, perhaps none.
    Maybe,
    None,
    /// Lanes that now wait elsewhere.
    Stale,
}

/// A jump of the wavefront. The target's waiting masks that `waiting` lacks must be zeroed on the way.
#[derive(Clone, Debug)]
pub struct Link {
    pub to: NodeId,
    pub lanes: Lanes,
    pub waiting: Waiting,
}

/// Lanes start to wait at a node.
#[derive(Clone, Copy, Debug)]
pub struct Park {
    pub at: NodeId,
    /// Other lanes may wait there already.
    pub adds: bool,
}

/// The active lanes take an edge.
#[derive(Clone, Debug)]
pub struct Move {
    pub park: Option<Park>,
    pub link: Link,
}

#[derive(Clone, Debug, Default)]
pub enum Departure {
    #[default]
    Stop,
    Go(Move),
    /// Back to a cycle's header, past its arrival.
    Repeat(Link),
    /// All lanes take the first move if the condition holds, else the second.
    Choose([Move; 2]),
    /// Lanes whose condition equals `near_if` make the move; the others wait at the later successor.
    Split {
        far: Park,
        near_if: bool,
        near: Move,
    },
}

/// How EXEC is set on reaching a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arrival {
    #[default]
    Unreachable,
    Keep,
    /// To the node's mask.
    Load,
    /// Joined with the node's mask.
    Merge,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub arrival: Arrival,
    /// Where lanes may wait on arrival, and while the node runs.
    pub before: Waiting,
    pub during: Waiting,
    /// Taken if no lane has arrived.
    pub skip: Option<Link>,
    /// Set where the node's mask is the EXEC of this earlier node, so that lanes need not record that they wait.
    pub anchor: Option<NodeId>,
    pub departure: Departure,
}

pub type Steps = SecondaryMap<NodeId, Step>;

/// For each node that ends a region with one way in and one way out, the node that opens the region.
fn anchors(graph: &Graph) -> SecondaryMap<NodeId, Option<NodeId>> {
    let mut first_source: PrimaryMap<NodeId, NodeId> = graph.nodes.keys().collect();
    let mut last_target = first_source.clone();
    for (node, last) in &mut last_target {
        for target in graph.successors(node).filter(|&target| target > node) {
            first_source[target] = first_source[target].min(node);
            *last = target.max(*last);
        }
    }
    // No edge from before `regions[n].0` enters the nodes after it up to n; `regions[n].1` is the furthest they reach.
    let mut regions = PrimaryMap::with_capacity(graph.nodes.len());
    let widen = |regions: &PrimaryMap<NodeId, (NodeId, NodeId)>, node: NodeId, mut start: NodeId| {
        let mut at = node.previous();
        let mut reach = node;
        while at > start {
            reach = reach.max(last_target[at]).max(regions[at].1);
            start = start.min(regions[at].0);
            at = regions[at].0.min(at.previous());
        }
        (start, reach.max(last_target[start]))
    };
    let mut anchors = SecondaryMap::new();
    for node in graph.nodes.keys() {
        let (start, reach) = widen(&regions, node, first_source[node]);
        let around = graph.cycles_around(node).map(|cycle| graph.cycles[cycle].header).find(|&header| header != node);
        if start < node && reach == node && around.is_none_or(|header| header <= start) {
            anchors[node] = Some(start);
        }
        regions.push(match graph.nodes[node].exit {
            Exit::Repeat(header) => widen(&regions, node, start.min(regions[header].0)),
            _ => (start, reach),
        });
    }
    anchors
}

struct Sweep<'a> {
    graph: &'a Graph,
    divergence: &'a mut dyn Divergence,
    anchors: SecondaryMap<NodeId, Option<NodeId>>,
    steps: Steps,
    /// The first node that has no step yet.
    next: NodeId,
    incoming: SecondaryMap<NodeId, Vec<Link>>,
    /// By header: where lanes may wait from an earlier iteration.
    carried: SecondaryMap<NodeId, Waiting>,
    /// The first node whose step rests on something that has since changed.
    stale: Option<NodeId>,
}

pub fn linearise(graph: &Graph, divergence: &mut dyn Divergence) -> Result<Steps> {
    let mut sweep = Sweep {
        graph,
        divergence,
        anchors: anchors(graph),
        steps: Steps::with_capacity(graph.nodes.len()),
        next: NodeId::START,
        incoming: SecondaryMap::with_capacity(graph.nodes.len()),
        carried: SecondaryMap::new(),
        stale: None,
    };
    sweep.incoming[NodeId::START].push(Link { to: NodeId::START, lanes: Lanes::Some, waiting: Waiting::default() });
    while graph.nodes.is_valid(sweep.next) {
        let step = sweep.step(sweep.next);
        if step.during.0.len() > MAX_WAITING {
            return Err(Diagnostic::new(format!("the count of open divergent branches exceeds limit {MAX_WAITING}")));
        }
        sweep.steps[sweep.next] = step;
        sweep.next = sweep.next.next();
        // Findings only add up, so those of a whole nest of cycles can share one new sweep.
        let is_outside = !graph.nodes.is_valid(sweep.next)
            || graph.cycles_around(sweep.next).all(|cycle| graph.cycles[cycle].header == sweep.next);
        if let Some(stale) = sweep.stale.take_if(|_| is_outside) {
            sweep.rewind(stale);
        }
    }
    Ok(sweep.steps)
}

impl Step {
    fn forward_links(&self) -> impl Iterator<Item = &Link> {
        let moves = match &self.departure {
            Departure::Stop | Departure::Repeat(_) => &[][..],
            Departure::Go(only) | Departure::Split { near: only, .. } => std::slice::from_ref(only),
            Departure::Choose(both) => both,
        };
        self.skip.iter().chain(moves.iter().map(|taken| &taken.link))
    }
}

impl Sweep<'_> {
    fn step(&mut self, node: NodeId) -> Step {
        if self.incoming[node].is_empty() {
            return Step::default();
        }
        let mut step = self.arrive(node);
        step.departure = self.depart(node, &step.during);
        for link in step.forward_links() {
            self.incoming[link.to].push(link.clone());
        }
        step
    }

    fn rewind(&mut self, to: NodeId) {
        while self.next > to {
            self.next = self.next.previous();
            for link in std::mem::take(&mut self.steps[self.next]).forward_links() {
                self.incoming[link.to].pop();
            }
        }
    }

    fn changed(&mut self, node: Option<NodeId>) {
        self.stale = self.stale.into_iter().chain(node).min();
    }

    fn arrive(&self, node: NodeId) -> Step {
        let links = || self.incoming[node].iter();
        let mut before = self.carried[node].clone();
        links().for_each(|link| before.join(&link.waiting));
        let anchor = if before.contains(node) { self.anchors[node] } else { None };
        let arrival = if !before.contains(node) {
            Arrival::Keep
        } else if anchor.is_some() || links().all(|link| matches!(link.lanes, Lanes::None | Lanes::Stale)) {
            Arrival::Load
        } else {
            Arrival::Merge
        };
        let during = Waiting(before.0.iter().copied().filter(|&other| other != node).collect());
        // Every lane is active or waits, so where none can wait some are active.
        let may_be_empty = anchor.is_none() && links().any(|link| link.lanes != Lanes::Some);
        let skip = if may_be_empty { during.first() } else { None };
        let skip = skip.map(|to| Link { to, lanes: Lanes::None, waiting: during.clone() });
        Step { arrival, before, during, skip, anchor, departure: Departure::Stop }
    }

    fn depart(&mut self, node: NodeId, waiting: &Waiting) -> Departure {
        match self.graph.nodes[node].exit {
            Exit::Stop => Departure::Stop,
            Exit::Jump(to) => Departure::Go(self.take(node, to, Lanes::Some, waiting.clone())),
            Exit::Repeat(header) => {
                if waiting.beyond(&self.steps[header].during).next().is_some() {
                    self.carried[header].join(waiting);
                    self.changed(Some(header));
                }
                Departure::Repeat(Link { to: header, lanes: Lanes::Some, waiting: waiting.clone() })
            }
            Exit::Branch(_, targets) if !self.divergence.splits(node) => {
                Departure::Choose(targets.map(|to| self.take(node, to, Lanes::Some, waiting.clone())))
            }
            Exit::Branch(_, [if_true, if_false]) => {
                let near = if_true.min(if_false);
                let far = if_true.max(if_false);
                let mut waiting = waiting.clone();
                let next = waiting.first().map_or(near, |first| first.min(near));
                let far = self.park(node, far, next, &mut waiting);
                Departure::Split { far, near_if: near == if_true, near: self.take(node, near, Lanes::Maybe, waiting) }
            }
        }
    }

    fn take(&mut self, from: NodeId, to: NodeId, lanes: Lanes, mut waiting: Waiting) -> Move {
        match waiting.first().filter(|&first| first < to) {
            Some(first) => {
                let park = Some(self.park(from, to, first, &mut waiting));
                Move { park, link: Link { to: first, lanes: Lanes::Stale, waiting } }
            }
            None => {
                self.meet(to, &waiting);
                Move { park: None, link: Link { to, lanes, waiting } }
            }
        }
    }

    /// Lanes leave `from` to wait at `at`, while the wavefront goes on at `next`.
    fn park(&mut self, from: NodeId, at: NodeId, next: NodeId, waiting: &mut Waiting) -> Park {
        let graph = self.graph;
        for cycle in graph.cycles_around(from).take_while(|&cycle| !graph.cycles[cycle].contains(at)) {
            if graph.cycles[cycle].contains(next) {
                let first = self.divergence.leaves_unevenly(cycle);
                self.changed(first);
            }
        }
        let adds = self.meet(at, waiting);
        waiting.add(at);
        Park { at, adds }
    }

    fn meet(&mut self, at: NodeId, waiting: &Waiting) -> bool {
        let meets = waiting.contains(at);
        if meets {
            let first = self.divergence.joins_at(at);
            self.changed(first);
        }
        meets
    }
}
