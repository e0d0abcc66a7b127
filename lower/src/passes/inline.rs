//! Inlines direct calls, callees first. `noinline` is honoured and recursion stays.
//!
//! The module may grow only by a fixed factor, so a tree of calls that doubles at each level stays a tree of calls.

use super::call_graph::{CallGraph, signature};
use super::emit::edit;
use super::stack::{gather_allocas, is_dynamic_alloca};
use crate::ir::*;

/// The most instructions in a function that is copied to several callers without being asked to.
const SMALL: usize = 300;
const GROWTH_FACTOR: usize = 4;
const FREE_GROWTH: usize = 20_000;

pub(super) fn run(module: &mut Module) {
    let graph = CallGraph::new(module);
    let mut call_sites = SecondaryMap::<FuncId, u32>::new();
    graph.nodes.values().flat_map(|node| &node.calls).for_each(|&callee| call_sites[callee] += 1);
    let definitions = module.definitions();
    let mut budget = FREE_GROWTH + GROWTH_FACTOR * definitions.iter().map(|&id| module[id].insts.len()).sum::<usize>();
    // The size of each function that is worth inlining.
    let mut sizes = SecondaryMap::<FuncId, Option<usize>>::new();
    for (func, recursive) in graph.bottom_up(&definitions) {
        if graph.nodes[func].calls.iter().any(|&callee| sizes[callee].is_some()) {
            inline_into(module, func, &sizes, &mut budget);
        }
        let size = module[func].inst_ids().count();
        let pays = size <= SMALL || call_sites[func] == 1 || module[func].attributes.has("alwaysinline");
        sizes[func] = (pays && !recursive && can_inline(module, &module[func])).then_some(size);
    }
}

fn can_inline(module: &Module, func: &Function) -> bool {
    let is_dynamic =
        |&block: &BlockId| func[block].insts.iter().any(|&id| is_dynamic_alloca(module, func, block, &func[id]));
    func.has_body()
        && !func.convention.is_entry()
        && !func.variadic
        && !func.attributes.has("noinline")
        && !func.order.iter().any(is_dynamic)
}

fn inline_into(module: &mut Module, func: FuncId, sizes: &SecondaryMap<FuncId, Option<usize>>, budget: &mut usize) {
    let mut allocas = EntitySet::new();
    edit(module, func, |e, _, inst| {
        let b = &mut **e.raw();
        let Op::Call { callee, args, site } = &inst.op else { return Rewrite::Keep };
        let Some(callee) = b.as_function(*callee).filter(|_| !site.noinline) else { return Rewrite::Keep };
        let Some(size) = sizes[callee].filter(|size| size <= budget) else { return Rewrite::Keep };
        if signature(&b[callee]) != b.call_signature(b.function(), inst.ty, args) {
            return Rewrite::Keep;
        }
        *budget -= size;
        let args: Vec<_> = args.iter().map(|&arg| keep_named(b, arg)).collect();
        let body = b[callee].clone();
        copy_body(b, &body, &args, &mut allocas).map_or(Rewrite::Remove, Rewrite::Replace)
    });
    module[func].remove_unreachable_blocks();
    gather_allocas(module, func, &allocas);
}

/// An LDS variable counts towards the frame even if the callee ignores it, so its name must not vanish.
fn keep_named(b: &mut Builder, value: Value) -> Value {
    if b.as_global(value).is_some_and(|global| b[global].space == Space::LDS) {
        let zero = b.i32(0);
        b.ptr_add(value, zero);
    }
    value
}

/// Leaves the builder in the block where the call returns, and gives the result.
fn copy_body(b: &mut Builder, body: &Function, args: &[Value], allocas: &mut EntitySet<InstId>) -> Option<Value> {
    let mut blocks = SecondaryMap::<BlockId, Option<BlockId>>::new();
    body.order.iter().for_each(|&block| blocks[block] = Some(b.add_block()));
    let copy_of = |block| blocks[block].unwrap_or(block);
    let after = b.add_block();
    b.br(copy_of(body.entry_block()));
    let mut copies = SecondaryMap::<InstId, Option<InstId>>::new();
    let first = b.function().insts.len();
    body.inst_ids().zip(first..).for_each(|(id, number)| copies[id] = Some(InstId::new(number)));
    let translate = |operand| match operand {
        Value::Inst(id) => copies[id].map_or(operand, Value::Inst),
        Value::Arg(index) => args[index as usize],
        Value::Const(_) => operand,
    };
    let mut results = Vec::new();
    for &block in &body.order {
        for &id in &body[block].insts {
            let mut inst = body[id].clone();
            inst.op.map_operands(translate);
            inst.op.map_blocks(copy_of);
            if let Op::Ret(result) = inst.op {
                results.extend(result.map(|result| (copy_of(block), result)));
                inst.op = Op::Br(after);
            }
            let is_alloca = matches!(inst.op, Op::Alloca { .. });
            let func = b.function_mut();
            let copy = func.insts.push(inst);
            func[copy_of(block)].insts.push(copy);
            func.names[copy] = body.names[id].clone();
            if is_alloca {
                allocas.insert(copy);
            }
        }
    }
    b.block = after;
    (body.result != Type::VOID).then(|| b.phi(body.result, results))
}
