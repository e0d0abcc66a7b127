//! A model wavefront follows the steps through random graphs, and each lane must see what it would see alone.

use std::fmt::Write;

use gcnsim_ir::{CycleId, EntityRef, Op, SecondaryMap, Value};
use proptest::prelude::*;

use super::graph::{Exit, Graph, NodeId};
use super::linearise::{Arrival, Departure, Divergence, Lanes, Link, Move, Park, Steps, linearise};
use super::uniformity::Uniformity;

const LANES: usize = 8;
/// Random graphs have endless loops, so a run stops after this many nodes.
const FUEL: usize = 400;

/// Block `n` branches to the two blocks that `edges[n]` names; the last block returns.
fn function_of(edges: &[(usize, usize, bool)]) -> String {
    let mut text = "define void @f(i1 %c) {\n  br label %b0\n".to_owned();
    for (block, &(first, second, _)) in edges.iter().enumerate() {
        let [first, second] = [first, second].map(|target| target % (edges.len() + 1));
        writeln!(text, "b{block}:\n  br i1 %c, label %b{first}, label %b{second}").unwrap();
    }
    text + &format!("b{}:\n  ret void\n}}", edges.len())
}

struct Given(Vec<bool>);

impl Divergence for Given {
    fn splits(&self, node: NodeId) -> bool {
        self.0[node.index() % self.0.len()]
    }

    fn joins_at(&mut self, _: NodeId) -> Option<NodeId> {
        None
    }

    fn leaves_unevenly(&mut self, _: CycleId) -> Option<NodeId> {
        None
    }
}

struct Wave<'a> {
    graph: &'a Graph,
    steps: &'a Steps,
    exec: u8,
    /// None until written.
    masks: SecondaryMap<NodeId, Option<u8>>,
    /// The node that each lane must run next, until it has stopped.
    due: [Option<NodeId>; LANES],
}

impl Wave<'_> {
    fn park(&mut self, park: Park, lanes: u8) {
        if self.steps[park.at].anchor.is_none() {
            self.masks[park.at] = Some(if park.adds { self.masks[park.at].unwrap() | lanes } else { lanes });
        }
    }

    fn clear(&mut self, expected: &super::linearise::Waiting, link: &Link) {
        let unanchored = expected.beyond(&link.waiting).filter(|&node| self.steps[node].anchor.is_none());
        unanchored.for_each(|node| self.masks[node] = Some(0));
    }

    /// Follows a link, and any skips after it, to the next node that runs.
    fn follow(&mut self, link: &Link) -> NodeId {
        let step = &self.steps[link.to];
        self.clear(&step.before, link);
        let own = if link.lanes == Lanes::Stale { 0 } else { self.exec };
        self.exec = match step.arrival {
            Arrival::Keep => self.exec,
            Arrival::Load => self.masks[link.to].unwrap(),
            Arrival::Merge => own | self.masks[link.to].unwrap(),
            Arrival::Unreachable => panic!("node {} has no step", link.to),
        };
        match &step.skip {
            Some(skip) if self.exec == 0 => self.follow(skip),
            _ => link.to,
        }
    }

    fn take(&mut self, taken: &Move) -> NodeId {
        taken.park.into_iter().for_each(|park| self.park(park, self.exec));
        self.follow(&taken.link)
    }

    /// Runs a node, with `condition` as its branch's lane mask.
    fn run(&mut self, node: NodeId, condition: u8) -> Option<NodeId> {
        let due = (0..LANES).filter(|&lane| self.due[lane] == Some(node)).fold(0, |mask, lane| mask | (1 << lane));
        assert!(self.exec != 0 && self.exec == due, "node {node} runs {:#b}, and {due:#b} are there", self.exec);
        for lane in (0..LANES).filter(|lane| (due >> lane) & 1 == 1) {
            self.due[lane] = match self.graph.nodes[node].exit {
                Exit::Stop => None,
                Exit::Jump(to) | Exit::Repeat(to) => Some(to),
                Exit::Branch(_, targets) => Some(targets[usize::from((condition >> lane) & 1 == 0)]),
            };
        }
        for (anchored, _) in self.steps.iter().filter(|(_, step)| step.anchor == Some(node)) {
            self.masks[anchored] = Some(self.exec);
        }
        Some(match &self.steps[node].departure {
            Departure::Stop => return None,
            Departure::Go(only) => self.take(only),
            Departure::Repeat(link) => {
                self.clear(&self.steps[link.to].during, link);
                link.to
            }
            Departure::Choose(moves) => self.take(&moves[usize::from(condition == 0)]),
            Departure::Split { far, near_if, near } => {
                let stays = if *near_if { condition } else { !condition };
                self.park(*far, self.exec & !stays);
                self.exec &= stays;
                self.take(near)
            }
        })
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn each_node_runs_exactly_the_lanes_that_are_there(
        edges in prop::collection::vec((0..64usize, 0..64usize, any::<bool>()), 1..14),
        conditions in prop::collection::vec(any::<u8>(), 97),
    ) {
        let module = gcnsim_ir::parse(&function_of(&edges)).unwrap();
        let graph = Graph::new(module.functions.values().next().unwrap());
        let mut splits = Given(edges.iter().map(|edge| edge.2).collect());
        let steps = linearise(&graph, &mut splits).unwrap();
        let mut wave = Wave { graph: &graph, steps: &steps, exec: u8::MAX, masks: SecondaryMap::new(), due: [Some(NodeId::START); LANES] };
        let mut node = NodeId::START;
        for &random in conditions.iter().cycle().take(FUEL) {
            let condition = if splits.splits(node) { random } else { (random & 1).wrapping_neg() };
            let Some(next) = wave.run(node, condition) else {
                prop_assert_eq!(wave.due, [None; LANES]);
                break;
            };
            node = next;
        }
    }
}

/// The names of the divergent results of a kernel with this body.
fn divergent(body: &str) -> Vec<String> {
    let text = format!(
        "define amdgpu_kernel void @k(i32 %n) {{\nentry:\n%id = call i32 @llvm.amdgcn.workitem.id.x()\n{body}\n}}"
    );
    let module = gcnsim_ir::parse(&text).unwrap();
    let func = &module[module.entry_points()[0]];
    let graph = Graph::new(func);
    let mut uniformity = Uniformity::new(&module, func, &graph);
    linearise(&graph, &mut uniformity).unwrap();
    let ids = func
        .inst_ids()
        .filter(|&id| uniformity.is_divergent(Value::Inst(id)) && !matches!(func[id].op, Op::ICmp { .. }));
    ids.filter_map(|id| func.names[id].as_deref().map(String::from)).collect()
}

#[test]
fn a_phi_diverges_only_where_lanes_meet() {
    let diamond = |tested: &str| {
        divergent(&format!(
            "%c = icmp eq i32 {tested}, 0
             br i1 %c, label %then, label %join
             then: br label %join
             join: %phi = phi i32 [1, %entry], [2, %then]
             ret void"
        ))
    };
    assert_eq!(diamond("%id"), ["id", "phi"]);
    assert_eq!(diamond("%n"), ["id"]);
}

#[test]
fn a_counter_is_uniform_inside_a_loop_that_lanes_leave_apart_and_not_after_it() {
    let body = "br label %loop
        loop: %i = phi i32 [0, %entry], [%next, %loop]
        %next = add i32 %i, 1
        %more = icmp ult i32 %next, %id
        br i1 %more, label %loop, label %done
        done: %after = add i32 %next, %n
        ret void";
    assert_eq!(divergent(body), ["id", "after"]);
}
