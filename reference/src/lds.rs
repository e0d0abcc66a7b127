//! Where an entry point's LDS variables lie: where the compiler says, once that is checked, or else one after another.

use gcnsim_ir::lds::Layout;
use gcnsim_ir::*;
use gcnsim_isa::Diagnostic;
use gcnsim_launch::{Finding, FindingKind};
use rustc_hash::FxHashMap;

use crate::report::Stop;

pub struct Frame {
    pub addresses: FxHashMap<GlobalId, u64>,
    /// Dynamic LDS starts here.
    pub static_bytes: u64,
    /// Whether compiled code sees the same addresses.
    pub is_known: bool,
}

pub fn frame(
    module: &Module,
    entry: FuncId,
    reached: &EntitySet<GlobalId>,
    layout: Option<&Layout>,
) -> Result<Frame, Stop> {
    let mut variables: Vec<_> = module.live_globals().filter(|(_, global)| global.space == Space::LDS).collect();
    for (_, global) in variables.iter().filter(|&&(id, _)| reached.contains(id)) {
        if global.initializer.is_some_and(|id| !matches!(module.constants[id], Constant::Undef | Constant::Poison)) {
            let message = format!("unsupported initializer for the LDS variable `{}`", global.name);
            return Err(Diagnostic::at(global.origin.span, message).into());
        }
    }
    let Some(compiled) = layout.and_then(|layout| layout.frame(&module[entry].name)) else {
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
        let global = &module[id];
        let align = module.global_align(id);
        let name = &global.name;
        let end = address + module.types.size(global.ty);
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
    let fixed_ends = addresses.iter().map(|(&id, address)| address.saturating_add(size(id)));
    let fixed_end = if is_known { 0 } else { fixed_ends.max().unwrap_or(0) };
    let mut end = fixed_end.max(claimed.unwrap_or(0)).min(u32::MAX.into());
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
