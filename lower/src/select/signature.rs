//! Where an entry point's arguments lie: in the argument segment for a kernel, in registers for a shader.

use gcnsim_ir::{Function, Module, Param, Space};
use gcnsim_isa::{Diagnostic, Result};
use gcnsim_launch::abi::MAX_KERNARG_BYTES;
use gcnsim_object::{EntryKind, Kernel, Os, Parameter, ParameterKind, Place};

const MAX_SGPR_ARGUMENTS: u64 = 64;
const MAX_VGPR_ARGUMENTS: u64 = 48;

pub fn describe(module: &Module, func: &Function, os: Os) -> Result<Kernel> {
    let is_kernel = func.convention.is_kernel();
    let mut bytes = 0u64;
    let mut sgprs = 0u64;
    let mut vgprs = 0u64;
    let mut parameters = Vec::new();
    for param in &func.params {
        let byref = if is_kernel { param.attrs.byref } else { None };
        let ty = byref.unwrap_or(param.ty);
        let size = if is_kernel { module.types.size(ty) } else { module.types.store_size(ty) };
        let take = |next: &mut u64, count: u64| std::mem::replace(next, next.saturating_add(count));
        let place = if is_kernel {
            bytes = bytes.next_multiple_of(byref.and(param.attrs.align).map_or(module.types.align(ty), u64::from));
            Place::Offset((take(&mut bytes, size) + u64::from(os.first_argument_offset())) as u32)
        } else if param.attrs.inreg {
            Place::Sgpr(take(&mut sgprs, size.div_ceil(4)) as u16)
        } else {
            Place::Vgpr(take(&mut vgprs, size.div_ceil(4)) as u16)
        };
        for (count, limit, unit) in [
            (bytes, MAX_KERNARG_BYTES.into(), "bytes"),
            (sgprs, MAX_SGPR_ARGUMENTS, "SGPRs"),
            (vgprs, MAX_VGPR_ARGUMENTS, "VGPRs"),
        ] {
            if count > limit {
                let message = format!("the size of the arguments of `{}` exceeds limit {limit} {unit}", func.name);
                return Err(Diagnostic::at(func.origin.span, message));
            }
        }
        parameters.push(Parameter {
            name: param.source_name.as_ref().or(param.name.as_ref()).cloned().unwrap_or_default(),
            type_name: param.source_type.clone().unwrap_or_else(|| module.types.display(ty).to_string()),
            kind: if byref.is_some() { byref_kind(module, param) } else { kind(module, param) },
            size: size as u32,
            place,
        });
    }
    Ok(Kernel {
        name: func.name.clone(),
        kind: if is_kernel { EntryKind::Kernel } else { EntryKind::Shader },
        parameters: Some(parameters),
        max_group_items: func.max_group_items(),
        required_group_size: func.reqd_work_group_size,
        needs_whole_groups: func.attributes.get("uniform-work-group-size") == Some("true"),
        ..Kernel::default()
    })
}

/// The value lies in the argument segment, which only a pointer of 64 bits can reach.
fn byref_kind(module: &Module, param: &Param) -> ParameterKind {
    match module.types.space(param.ty) {
        None | Some(Space::CONSTANT | Space::GLOBAL | Space::FLAT) => ParameterKind::Value,
        Some(Space(space)) => ParameterKind::Unsupported(format!("byref in address space {space}")),
    }
}

fn kind(module: &Module, param: &Param) -> ParameterKind {
    let is = |start: &str| {
        param.base_type.iter().chain(&param.source_type).any(|name| name.starts_with(start) && name.ends_with("_t"))
    };
    match module.types.space(param.ty) {
        Some(_) if is("image") => ParameterKind::Image,
        Some(_) if is("sampler") => ParameterKind::Sampler,
        Some(_) if is("queue") => ParameterKind::Unsupported("queue_t".into()),
        Some(Space::LDS) => ParameterKind::Local { align: param.attrs.align.unwrap_or(1) },
        Some(Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32) => ParameterKind::Global,
        _ => ParameterKind::Value,
    }
}

/// Where a kernel's explicit arguments end.
pub fn explicit_end(kernel: &Kernel, os: Os) -> u32 {
    match kernel.parameters.iter().flatten().last() {
        Some(&Parameter { place: Place::Offset(offset), size, .. }) => offset + size,
        _ => os.first_argument_offset(),
    }
}
