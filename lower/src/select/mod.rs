//! Instruction selection: one walk over the nodes in their order.
//!
//! A value is a list of dwords (see [`builder`]), and lives in whichever bank its operands led to: a uniform value may
//! be in a VGPR, but a divergent one is never in an SGPR. An `i1` is a lane mask whose inactive bits mean nothing.
//! Every instruction is selected, even if its users then look through it; dead code goes afterwards.

mod address;
mod arithmetic;
mod assembly;
mod bits;
mod buffer;
mod builder;
mod calls;
mod cdna;
mod compare;
mod control;
mod entry;
mod float;
mod flow;
mod image;
mod indexing;
mod instruction;
mod integer;
mod intrinsics;
mod lanes;
mod memory;
mod packed;
pub mod plan;
mod selector;
pub mod signature;
mod whole_wave;

use std::collections::BTreeMap;

use gcnsim_ir::{FuncId, InstId, Op, SecondaryMap};
use gcnsim_isa::Result;
use gcnsim_object::Kernel;
use rustc_hash::FxHashMap;

use self::builder::{Builder, ZERO};
use self::flow::graph::{Graph, NodeId};
use self::flow::linearise::linearise;
use self::flow::uniformity::Uniformity;
use self::plan::ModulePlan;
use self::selector::{Preloads, Selector};
use crate::mir::{self, Bank};

pub fn run(plan: &ModulePlan, id: FuncId, stack: bool) -> Result<(mir::Function, Option<Kernel>)> {
    let module = plan.module;
    let func = &plan.module[id];
    let graph = Graph::new(func);
    let mut uniformity = Uniformity::new(module, func, &graph);
    let steps = linearise(&graph, &mut uniformity)?;
    let mut selector = Selector {
        plan,
        module,
        id,
        func,
        graph: &graph,
        uniformity: &uniformity,
        b: Builder::new(plan.target.processor),
        node: NodeId::START,
        values: SecondaryMap::with_capacity(func.insts.len()),
        escaped: FxHashMap::default(),
        displaced: FxHashMap::default(),
        args: Vec::new(),
        slots: FxHashMap::default(),
        inputs: BTreeMap::new(),
        phis: FxHashMap::default(),
        results: Vec::new(),
        return_address: None,
        grown: None,
        preloads: Preloads::default(),
        live: None,
        has_all_lanes: false,
        in_whole_wave: false,
        memory_changed: !func.is_entry(),
    };
    func.params.iter().map(|param| param.ty).chain([func.result]).try_for_each(|ty| selector.check_type(ty))?;
    let first = selector.b.label();
    selector.b.origin = func.origin;
    selector.b.start_block(first, 0);
    let kernel = if func.is_entry() {
        Some(selector.enter_from_launch(stack)?)
    } else {
        selector.enter_from_call().map(|()| None)?
    };
    let grows = |id: InstId| matches!(func[id].op, Op::Alloca { count, .. } if selector.fixed_count(graph.node_of[id], count).is_none());
    selector.b.code.grows = func.inst_ids().any(grows);
    selector.grown = selector.b.code.grows.then(|| selector.b.copied(Bank::Scalar, &[ZERO]));
    control::walk(&mut selector, &steps)?;
    selector.place_preloads();
    selector.b.code.tracked = func.tracked.iter().map(|&value| selector.tracked(value)).collect();
    Ok((selector.b.finish(), kernel))
}
