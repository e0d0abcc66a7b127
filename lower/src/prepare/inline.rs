//! Inlines direct calls, callees first. Recursion stays, and `noinline` is honoured unless the code generator cannot
//! keep the call: lanes cannot end inside one, and whole-quad mode does not cross one.
//!
//! The module may grow only by a fixed factor, so a tree of calls that doubles at each level stays a tree of calls.

use gcnsim_ir::*;

use super::stack::{gather_allocas, is_dynamic_alloca};
use crate::utils::call_graph::{CallGraph, signature};
use crate::utils::emit::{contains, edit};

/// The most instructions in a function that is copied to several callers without being asked to.
const SMALL: usize = 300;
const GROWTH_FACTOR: usize = 4;
const FREE_GROWTH: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Inlining {
    No,
    Pays,
    Must,
}

#[derive(Clone, Copy)]
struct Callee {
    size: usize,
    inlining: Inlining,
}

/// The functions that can be inlined.
type Callees = SecondaryMap<FuncId, Option<Callee>>;

pub fn run(module: &mut Module) {
    let graph = CallGraph::new(module);
    let mut call_sites = SecondaryMap::<FuncId, u32>::new();
    graph.nodes.values().flat_map(|node| &node.calls).for_each(|&callee| call_sites[callee] += 1);
    let definitions = module.definitions();
    let mut budget = FREE_GROWTH + GROWTH_FACTOR * definitions.iter().map(|&id| module[id].insts.len()).sum::<usize>();
    let mut callees = Callees::new();
    for (func, recursive) in graph.bottom_up(&definitions) {
        if graph.nodes[func]
            .calls
            .iter()
            .any(|&callee| callees[callee].is_some_and(|callee| callee.inlining > Inlining::No))
        {
            inline_into(module, func, &callees, Inlining::No, &mut budget);
        }
        if module[func].convention == Convention::Ps && uses(&module[func], &[Intrinsic::Wqm]) {
            while inline_into(module, func, &callees, Inlining::Must, &mut budget) {}
        }
        let body = &module[func];
        let size = body.inst_ids().count();
        let pays = size <= SMALL || call_sites[func] == 1 || body.attributes.has("alwaysinline");
        let inlining = match pays && !body.attributes.has("noinline") {
            _ if uses(body, &[Intrinsic::Kill, Intrinsic::EndPgm, Intrinsic::Wqm]) => Inlining::Must,
            true => Inlining::Pays,
            false => Inlining::No,
        };
        callees[func] = (!recursive && can_inline(module, body)).then_some(Callee { size, inlining });
    }
}

fn uses(func: &Function, intrinsics: &[Intrinsic]) -> bool {
    contains(func, |inst| matches!(inst.op, Op::Intrinsic { intrinsic, .. } if intrinsics.contains(&intrinsic)))
}

fn can_inline(module: &Module, func: &Function) -> bool {
    let is_dynamic =
        |&block: &BlockId| func[block].insts.iter().any(|&id| is_dynamic_alloca(module, func, block, &func[id]));
    func.has_body() && !func.convention.is_entry() && !func.variadic && !func.order.iter().any(is_dynamic)
}

/// Says whether any call went.
fn inline_into(module: &mut Module, func: FuncId, callees: &Callees, least: Inlining, budget: &mut usize) -> bool {
    let before = *budget;
    let mut allocas = EntitySet::new();
    edit(module, func, |e, _, inst| {
        let b = &mut **e.raw();
        let Op::Call { callee, args, site } = &inst.op else { return Rewrite::Keep };
        let Some(callee) = b.as_function(*callee) else { return Rewrite::Keep };
        let Some(Callee { size, inlining }) = callees[callee] else { return Rewrite::Keep };
        let is_wanted = inlining.max(least) >= if site.noinline { Inlining::Must } else { Inlining::Pays };
        if !is_wanted || size > *budget || signature(&b[callee]) != b.call_signature(b.function(), inst.ty, args) {
            return Rewrite::Keep;
        }
        *budget -= size;
        let args: Vec<_> = args.iter().map(|&arg| keep_named(b, arg)).collect();
        let body = b[callee].clone();
        copy_body(b, &body, &args, &mut allocas).map_or(Rewrite::Remove, Rewrite::Replace)
    });
    module[func].remove_unreachable_blocks();
    gather_allocas(module, func, &allocas);
    *budget < before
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
    let call = b.origin;
    let first_tracked = b.function().tracked.len();
    // One that has gone from the callee must not name an instruction of the caller.
    let gone = b.poison(Type::I32);
    let is_gone = |value| matches!(value, Value::Inst(id) if copies[id].is_none());
    let tracked = body.tracked.iter().map(|&value| if is_gone(value) { gone } else { translate(value) });
    b.function_mut().tracked.extend(tracked);
    let line = b.source_line(call);
    let mut points =
        b.variables.as_ref().zip(call.point).map(|(all, point)| Inlined::new(all, point, line, first_tracked));
    let mut results = Vec::new();
    for &block in &body.order {
        for &id in &body[block].insts {
            let mut inst = body[id].clone();
            inst.op.map_operands(translate);
            inst.op.map_blocks(copy_of);
            inst.origin.point = match (&mut points, &mut b.module.variables, inst.origin.point) {
                (Some(points), Some(all), Some(own)) => Some(points.point(all, own)),
                // A function with no debug information is part of its call.
                _ => call.point,
            };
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
