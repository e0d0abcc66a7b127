//! Finds the functions whose address one launch may leave in memory, where another could pick it up.
//!
//! Values flow along operands, arguments and results. A variable stands for its own contents, so a store into a
//! private or LDS variable flows to that variable's address, and from there to its loads. Any other store escapes.

use gcnsim_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FlowNode {
    Local(FuncId, Value),
    Constant(ConstId),
    Global(GlobalId),
    Result(FuncId),
    Outside,
}

fn place(module: &Module, func: FuncId, value: Value) -> FlowNode {
    match value {
        _ if let Some(global) = module.as_global(value) => FlowNode::Global(global),
        Value::Const(id) => FlowNode::Constant(id),
        _ => FlowNode::Local(func, value),
    }
}

/// Where a store through `pointer` puts its value.
fn destination(module: &Module, func: FuncId, mut pointer: Value) -> FlowNode {
    const LONGEST_CHAIN: usize = 16;
    for _ in 0..LONGEST_CHAIN {
        match pointer {
            Value::Inst(id) => match module[func][id].op {
                Op::Gep { base, .. } | Op::Cast { op: CastOp::AddrSpaceCast, value: base } => pointer = base,
                Op::Alloca { .. } => return place(module, func, pointer),
                _ => break,
            },
            _ => match module.as_global(pointer) {
                Some(global) if module[global].space == Space::LDS => return FlowNode::Global(global),
                _ => break,
            },
        }
    }
    FlowNode::Outside
}

/// Calls `flow` with the source and the destination of each flow in a function.
fn flows_in(module: &Module, func: FuncId, flow: &mut impl FnMut(FlowNode, FlowNode)) {
    let at = |value| place(module, func, value);
    for id in module[func].inst_ids() {
        let result = at(id.into());
        match &module[func][id].op {
            Op::ICmp { .. } => {}
            &Op::Ret(Some(value)) => flow(at(value), FlowNode::Result(func)),
            &Op::Store { value, pointer, .. }
            | &Op::AtomicRmw { value, pointer, .. }
            | &Op::CmpXchg { new: value, pointer, .. } => {
                flow(at(value), destination(module, func, pointer));
                flow(at(pointer), result);
            }
            Op::Intrinsic { intrinsic: Intrinsic::Memcpy | Intrinsic::Memmove, args } => {
                flow(at(args[1]), destination(module, func, args[0]));
            }
            Op::Intrinsic { intrinsic: Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, .. } => {}
            Op::Call { callee, args, .. } if let Some(callee) = module.as_function(*callee) => {
                args.iter()
                    .zip(0..)
                    .for_each(|(&arg, index)| flow(at(arg), FlowNode::Local(callee, Value::Arg(index))));
                flow(FlowNode::Result(callee), result);
            }
            Op::Call { args, .. } => args.iter().for_each(|&arg| flow(at(arg), FlowNode::Outside)),
            Op::Intrinsic { intrinsic, args } if intrinsic.has_side_effects() => {
                args.iter().for_each(|&arg| flow(at(arg), FlowNode::Outside));
            }
            op => op.for_each_operand(|operand| flow(at(operand), result)),
        }
    }
}

pub fn published(module: &Module, address_taken: &EntitySet<FuncId>) -> Vec<FuncId> {
    let mut sources = FxHashMap::<FlowNode, Vec<FlowNode>>::default();
    let mut flow = |from, to| sources.entry(to).or_default().push(from);
    for func in module.definitions() {
        flows_in(module, func, &mut flow);
        if address_taken.contains(func) {
            flow(FlowNode::Result(func), FlowNode::Outside);
        }
    }
    let mut work = vec![FlowNode::Outside];
    let mut escaped = FxHashSet::default();
    let mut functions = Vec::new();
    while let Some(current) = work.pop() {
        if !escaped.insert(current) {
            continue;
        }
        work.extend(sources.get(&current).into_iter().flatten());
        match current {
            FlowNode::Global(global) => work.extend(module[global].initializer.map(FlowNode::Constant)),
            FlowNode::Constant(id) => match module.constants[id] {
                Constant::Function(func) => functions.push(func),
                Constant::Global(global) => work.push(FlowNode::Global(global)),
                _ => module.constants.for_each_part(id, |part| work.push(FlowNode::Constant(part))),
            },
            _ => {}
        }
    }
    functions
}
