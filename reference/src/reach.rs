//! What an entry point can reach. Nothing else in its module may stop it from running.

use gcnsim_ir::*;

/// The globals that an entry point can name. An indirect call may reach any function of its type whose address is taken.
pub fn globals(module: &Module, entry: FuncId) -> EntitySet<GlobalId> {
    let mut globals = EntitySet::new();
    let mut seen = EntitySet::new();
    let mut functions = vec![entry];
    let mut constants = Vec::new();
    let mut entered = EntitySet::new();
    let taken = address_taken(module);
    while let Some(id) = functions.pop() {
        if !entered.insert(id) {
            continue;
        }
        let func = &module[id];
        for inst in func.inst_ids().map(|id| &func[id]) {
            inst.op.for_each_operand(|operand| constants.extend(as_constant(operand)));
            let Op::Call { callee, ref args, .. } = inst.op else { continue };
            match module.as_function(callee) {
                Some(direct) => functions.push(direct),
                None => {
                    let signature = module.call_signature(func, inst.ty, args);
                    functions.extend(taken.iter().filter(|&id| fits(&module[id], &signature) && !entered.contains(id)));
                }
            }
        }
    }
    while let Some(id) = constants.pop() {
        if let Constant::Global(global) = module.constants[id] {
            if globals.insert(global) {
                constants.extend(module[global].initializer);
            }
        } else if seen.insert(id) {
            module.constants.for_each_part(id, |part| constants.push(part));
        }
    }
    globals
}

/// Whether a call with this result and these arguments may go to the function.
pub fn fits(func: &Function, signature: &[Type]) -> bool {
    [func.result].into_iter().chain(func.params.iter().map(|param| param.ty)).eq(signature.iter().copied())
}

fn as_constant(value: Value) -> Option<ConstId> {
    if let Value::Const(id) = value { Some(id) } else { None }
}

fn address_taken(module: &Module) -> EntitySet<FuncId> {
    let mut named: Vec<Value> =
        module.live_globals().filter_map(|(_, global)| Some(global.initializer?.into())).collect();
    module.constants.ids().for_each(|id| module.constants.for_each_part(id, |part| named.push(part.into())));
    for func in module.functions.values() {
        for op in func.inst_ids().map(|id| &func[id].op) {
            named.extend(op.operands().into_iter().skip(usize::from(matches!(op, Op::Call { .. }))));
        }
    }
    let mut taken = EntitySet::new();
    taken.extend(named.into_iter().filter_map(|value| module.as_function(value)));
    taken
}
