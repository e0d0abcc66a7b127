//! Where an entry point's LDS variables lie: where the compiler says, once that is checked, or else one after another.

use gcnsim_ir::lds::Layout;
use gcnsim_ir::*;
use gcnsim_isa::Diagnostic;
use gcnsim_launch::{Finding, FindingKind};
use rustc_hash::FxHashMap;

use super::Stop;

pub struct Frame {
    pub addresses: FxHashMap<GlobalId, u64>,
    /// Dynamic LDS starts here.
    pub static_bytes: u64,
    /// Whether compiled code sees the same addresses.
    pub is_known: bool,
}

pub fn frame(module: &Module, entry: FuncId, layout: Option<&Layout>) -> Result<Frame, Stop> {
    let mut variables: Vec<_> = module.live_globals().filter(|(_, global)| global.space == Space::LDS).collect();
    for (_, global) in &variables {
        if global.initializer.is_some_and(|id| !matches!(module.constants[id], Constant::Undef | Constant::Poison)) {
            let message = format!("unsupported initializer for the LDS variable `{}`", global.name);
            return Err(Diagnostic::at(global.origin.span, message).into());
        }
    }
    let Some(compiled) = layout.and_then(|layout| layout.frame(&module[entry].name)) else {
        let reached = reached_globals(module, entry);
        variables.retain(|&(id, _)| reached.contains(id));
        return Ok(own_frame(module, entry, &variables));
    };
    let offsets: FxHashMap<_, _> = compiled.variables.iter().map(|placed| (&placed.name, placed.offset)).collect();
    let placed = variables.iter().filter_map(|&(id, global)| Some((id, (*offsets.get(&global.name)?).into())));
    let mut frame = Frame { addresses: placed.collect(), static_bytes: compiled.lds_bytes.into(), is_known: true };
    if let Some(fault) = fault_of(module, &frame) {
        let message = format!("in the LDS layout of `{}`, {fault}", module[entry].name);
        return Err(Stop::Finding(Box::new(Finding::new(FindingKind::CompilerError, message, Vec::new()))));
    }
    for (id, global) in variables {
        frame.addresses.extend(global.absolute_address.map(|address| (id, address)));
    }
    Ok(frame)
}

fn fault_of(module: &Module, frame: &Frame) -> Option<String> {
    let mut placed: Vec<_> = frame.addresses.iter().map(|(&id, &address)| (address, id)).collect();
    placed.sort_unstable();
    let mut previous: Option<(u64, &Global)> = None;
    for (address, id) in placed {
        let (global, align) = (&module[id], module.global_align(id));
        let (name, end) = (&global.name, address + module.types.size(global.ty));
        match (global.absolute_address, previous) {
            (Some(fixed), _) if fixed != address => return Some(format!("`{name}` has left its fixed address")),
            (None, _) if address % align != 0 => {
                return Some(format!("`{name}` at {address} is not aligned to {align}"));
            }
            (None, _) if end > frame.static_bytes || module.is_dynamic_lds(id) && address != frame.static_bytes => {
                return Some(format!("`{name}` at {address} does not fit {} static bytes", frame.static_bytes));
            }
            _ if end == address => {}
            (fixed, Some((taken, other))) if address < taken && fixed.and(other.absolute_address).is_none() => {
                return Some(format!("`{name}` overlaps `{}`", other.name));
            }
            _ => previous = previous.filter(|&(taken, _)| taken > end).or(Some((end, global))),
        }
    }
    None
}

fn own_frame(module: &Module, entry: FuncId, variables: &[(GlobalId, &Global)]) -> Frame {
    let size = |id: GlobalId| module.types.size(module[id].ty);
    let claimed = module[entry].attributes.get("amdgpu-lds-size").and_then(|text| text.split(',').next()?.parse().ok());
    let mut addresses: FxHashMap<_, _> =
        variables.iter().filter_map(|&(id, global)| Some((id, global.absolute_address?))).collect();
    let is_known = claimed.is_some() && addresses.len() == variables.len();
    // After layout, a callee also names the variables of other entry points, so only the claim counts.
    let fixed_ends = addresses.iter().map(|(&id, address)| address.saturating_add(size(id))).filter(|_| !is_known);
    let mut end = fixed_ends.fold(claimed.unwrap_or(0), u64::max).min(u32::MAX.into());
    let unplaced = variables.iter().map(|&(id, _)| id).filter(|id| !addresses.contains_key(id));
    let (dynamic, mut sized): (Vec<_>, Vec<_>) = unplaced.partition(|&id| module.is_dynamic_lds(id));
    sized.sort_by_key(|&id| std::cmp::Reverse(module.global_align(id)));
    for id in sized {
        let address = end.next_multiple_of(module.global_align(id));
        addresses.insert(id, address);
        end = (address + size(id)).min(u32::MAX.into());
    }
    end = end.next_multiple_of(dynamic.iter().map(|&id| module.global_align(id)).max().unwrap_or(1));
    addresses.extend(dynamic.into_iter().map(|id| (id, end)));
    Frame { addresses, static_bytes: end, is_known }
}

/// The globals that an entry point can name. An indirect call may reach any function of its type whose address is taken.
fn reached_globals(module: &Module, entry: FuncId) -> EntitySet<GlobalId> {
    let (mut globals, mut seen) = (EntitySet::new(), EntitySet::new());
    let (mut functions, mut constants, mut entered) = (vec![entry], Vec::new(), EntitySet::new());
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
            globals.insert(global);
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
