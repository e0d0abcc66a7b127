//! Turns the constant expressions that a function uses into instructions at its start.
//!
//! One expression over an LDS variable means different addresses in different kernels, and no later pass wants to know
//! two spellings of each operation.

use gcnsim_ir::*;
use rustc_hash::FxHashMap;

use crate::utils::emit::{Emit, at_start};

pub fn run(module: &mut Module) {
    // Whether a constant is, or holds, something that needs instructions.
    let mut computed = SecondaryMap::<ConstId, bool>::new();
    for id in module.constants.ids() {
        let mut any = matches!(module.constants[id], Constant::Expr(..));
        module.constants.for_each_part(id, |part| {
            any |= computed[part] || matches!(module.constants[part], Constant::Global(_));
        });
        computed[id] = any;
    }
    for func in module.definitions() {
        let needed = needed_in(module, func, &computed);
        if needed.is_empty() {
            continue;
        }
        let mut values = FxHashMap::default();
        at_start(module, func, |e| {
            for (id, origin) in needed {
                e.raw().origin = origin;
                let value = compute(e, id, &values);
                values.insert(Value::Const(id), value);
            }
        });
        module[func].map_operands(|operand| values.get(&operand).copied().unwrap_or(operand));
    }
}

/// Each after its parts, with the origin of a user.
fn needed_in(module: &Module, func: FuncId, computed: &SecondaryMap<ConstId, bool>) -> Vec<(ConstId, Origin)> {
    let mut needed = FxHashMap::default();
    let mut work = Vec::new();
    for id in module[func].inst_ids() {
        let inst = &module[func][id];
        inst.op.for_each_operand(|operand| work.extend(if let Value::Const(id) = operand { Some(id) } else { None }));
        while let Some(constant) = work.pop() {
            if computed[constant] && !needed.contains_key(&constant) {
                needed.insert(constant, inst.origin);
                module.constants.for_each_part(constant, |part| work.push(part));
            }
        }
    }
    let mut needed: Vec<_> = needed.into_iter().collect();
    needed.sort_unstable_by_key(|&(id, _)| id);
    needed
}

fn compute(e: &Emit, id: ConstId, values: &FxHashMap<Value, Value>) -> Value {
    let value_of = |operand| values.get(&operand).copied().unwrap_or(operand);
    let ty = e.ty(id.into());
    let constant = e.raw().constants[id].clone();
    match constant {
        Constant::Expr(mut op, flags) => {
            op.map_operands(value_of);
            e.push(op, ty, flags)
        }
        Constant::Aggregate(members) => {
            let members: Vec<_> = members.into_iter().map(|member| value_of(member.into())).collect();
            let is_vector = e.raw().types.vector_len(ty).is_some();
            if is_vector { e.vector(&members) } else { e.structure(ty, &members) }
        }
        _ => id.into(),
    }
}
