//! HSA's kernel metadata: the arguments and the limits on the workgroup size.
//!
//! Version 2 spells keys in CamelCase and gives alignments for offsets; otherwise it says the same as later ones.

use gcnsim_isa::{Features, Processor, Result};
use rmpv::Value;

use super::document::{self, field, list, number, text};
use crate::format::elf::{self, damaged};
use crate::{Hidden, HiddenBlock, HiddenSlot, Kernel, Os, Parameter, ParameterKind, Place, explicit_end};

const HIDDEN_NAMES: [(Hidden, &str); 20] = [
    (Hidden::BlockCount(0), "hidden_block_count_x"),
    (Hidden::BlockCount(1), "hidden_block_count_y"),
    (Hidden::BlockCount(2), "hidden_block_count_z"),
    (Hidden::GroupSize(0), "hidden_group_size_x"),
    (Hidden::GroupSize(1), "hidden_group_size_y"),
    (Hidden::GroupSize(2), "hidden_group_size_z"),
    (Hidden::Remainder(0), "hidden_remainder_x"),
    (Hidden::Remainder(1), "hidden_remainder_y"),
    (Hidden::Remainder(2), "hidden_remainder_z"),
    (Hidden::GlobalOffset(0), "hidden_global_offset_x"),
    (Hidden::GlobalOffset(1), "hidden_global_offset_y"),
    (Hidden::GlobalOffset(2), "hidden_global_offset_z"),
    (Hidden::GridDims, "hidden_grid_dims"),
    (Hidden::DynamicLdsSize, "hidden_dynamic_lds_size"),
    (Hidden::PrivateBase, "hidden_private_base"),
    (Hidden::SharedBase, "hidden_shared_base"),
    (Hidden::QueuePtr, "hidden_queue_ptr"),
    (Hidden::PrintfBuffer, "hidden_printf_buffer"),
    (Hidden::HostcallBuffer, "hidden_hostcall_buffer"),
    (Hidden::Heap, "hidden_heap_v1"),
];

/// Adds what the file's metadata says to the kernels that its headers gave.
/// Gives the formats of `printf`.
pub(crate) fn apply(file: &elf::File, kernels: &mut [Kernel]) -> Result<Vec<String>> {
    let mut documents = Vec::new();
    for note in file.notes(elf::NOTE_METADATA)? {
        documents.push((document::from_message_pack(note)?, note.file_offset));
    }
    for note in file.notes(elf::NOTE_YAML_METADATA)? {
        let parsed = document::from_yaml(String::from_utf8_lossy(note.data).trim_end_matches('\0'));
        let bad = |error: document::YamlError| {
            damaged(note.file_offset, format!("its metadata is not YAML: {}", error.message))
        };
        documents.push((parsed.map_err(bad)?, note.file_offset));
    }
    let mut by_name: rustc_hash::FxHashMap<_, _> =
        kernels.iter_mut().map(|kernel| (kernel.name.clone(), kernel)).collect();
    for (document, offset) in &documents {
        for entry in list(document, &["amdhsa.kernels", "Kernels"]) {
            let symbol = text(entry, &[".symbol"]).and_then(|symbol| symbol.strip_suffix(".kd"));
            if let Some(kernel) = symbol.or(text(entry, &[".name", "Name"])).and_then(|name| by_name.get_mut(name)) {
                describe(entry, kernel).ok_or_else(|| {
                    damaged(*offset, format!("an argument of `{}` has no valid kind, size or offset", kernel.name))
                })?;
            }
        }
    }
    let formats = documents.iter().flat_map(|(document, _)| list(document, &["amdhsa.printf", "Printf"]));
    Ok(formats.filter_map(|format| Some(format.as_str()?.to_owned())).collect())
}

fn describe(entry: &Value, kernel: &mut Kernel) -> Option<()> {
    let [attributes, properties] = ["Attrs", "CodeProps"].map(|key| field(entry, &[key]).unwrap_or(entry));
    let extents = list(attributes, &[".reqd_workgroup_size", "ReqdWorkGroupSize"]).iter();
    let extents: Vec<u32> = extents.filter_map(|extent| extent.as_u64()?.try_into().ok()).collect();
    kernel.required_group_size = extents.try_into().ok().filter(|size| *size != [0; 3]);
    kernel.max_group_items =
        number(properties, &[".max_flat_workgroup_size", "MaxFlatWorkGroupSize"]).filter(|&items| items > 0);
    kernel.needs_whole_groups = number(entry, &[".uniform_work_group_size"]) == Some(1);
    let descriptor = &mut kernel.descriptor;
    let segment = number(properties, &[".kernarg_segment_size", "KernargSegmentSize"]).unwrap_or(0);
    descriptor.kernarg_bytes = descriptor.kernarg_bytes.max(segment);
    let dynamic_stack = field(properties, &[".uses_dynamic_stack", "IsDynamicCallStack"]);
    descriptor.dynamic_stack |= dynamic_stack.and_then(Value::as_bool).unwrap_or(false);
    // Hand-written metadata often leaves the arguments out.
    if field(entry, &[".args", "Args"]).is_none() && descriptor.kernarg_bytes > 0 {
        return Some(());
    }
    let mut parameters = Vec::new();
    let mut hidden = Vec::new();
    let mut end = 0u32;
    for argument in list(entry, &[".args", "Args"]) {
        let size = number(argument, &[".size", "Size"])?;
        let offset =
            number(argument, &[".offset"]).or_else(|| end.checked_next_multiple_of(number(argument, &["Align"])?))?;
        end = offset.checked_add(size)?;
        let kind = match snake_case(text(argument, &[".value_kind", "ValueKind"])?).as_str() {
            "by_value" => ParameterKind::Value,
            "global_buffer" => ParameterKind::Global,
            "dynamic_shared_pointer" => {
                ParameterKind::Local { align: number(argument, &[".pointee_align", "PointeeAlign"]).unwrap_or(1) }
            }
            name if name.starts_with("hidden") => {
                let known = HIDDEN_NAMES.iter().find(|(_, known)| *known == name);
                hidden.extend(known.map(|&(kind, _)| HiddenSlot { kind, offset, size }));
                continue;
            }
            "image" => ParameterKind::Image,
            "sampler" => ParameterKind::Sampler,
            other => ParameterKind::Unsupported(other.into()),
        };
        let [name, type_name] = [[".name", "Name"], [".type_name", "TypeName"]]
            .map(|keys| text(argument, &keys).unwrap_or_default().into());
        parameters.push(Parameter { name, type_name, kind, size, place: Place::Offset(offset) });
    }
    (kernel.parameters, kernel.hidden) = (Some(parameters), Some(hidden));
    Some(())
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn map(pairs: Vec<(&str, Value)>) -> Value {
    Value::Map(pairs.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn numbers(values: &[u32]) -> Value {
    values.iter().copied().collect()
}

/// The metadata of a code object of version 4 or later.
pub(crate) fn document(processor: Processor, version: u8, kernels: &[Kernel], formats: &[String]) -> Value {
    let mut pairs = vec![
        ("amdhsa.version", numbers(&[1, if version >= 5 { 2 } else { 1 }])),
        ("amdhsa.target", Os::Hsa.target_id(processor).into()),
        ("amdhsa.kernels", kernels.iter().map(|kernel| kernel_entry(processor, version, kernel)).collect()),
    ];
    if !formats.is_empty() {
        pairs.push(("amdhsa.printf", formats.iter().map(String::as_str).collect()));
    }
    map(pairs)
}

fn kernel_entry(processor: Processor, version: u8, kernel: &Kernel) -> Value {
    let descriptor = &kernel.descriptor;
    let mut pairs = vec![
        (".name", kernel.name.as_str().into()),
        (".symbol", format!("{}.kd", kernel.name).into()),
        (".kernarg_segment_size", descriptor.kernarg_bytes.into()),
        (".kernarg_segment_align", 16.into()),
        (".group_segment_fixed_size", descriptor.lds_bytes.into()),
        (".private_segment_fixed_size", descriptor.scratch_bytes.into()),
        (".uses_dynamic_stack", descriptor.dynamic_stack.into()),
        (".wavefront_size", 64.into()),
        (".sgpr_count", descriptor.sgprs.into()),
        (".vgpr_count", descriptor.vector_registers(processor).into()),
        (".max_flat_workgroup_size", kernel.max_group_items.unwrap_or(gcnsim_isa::MAX_GROUP_ITEMS).into()),
    ];
    pairs.extend(kernel.required_group_size.map(|size| (".reqd_workgroup_size", numbers(&size))));
    if processor.has(Features::MAI_INSTS) {
        pairs.push((".agpr_count", descriptor.agprs.into()));
    }
    if kernel.needs_whole_groups {
        pairs.push((".uniform_work_group_size", 1.into()));
    }
    if let Some(parameters) = &kernel.parameters {
        let end = u32::try_from(explicit_end(Os::Hsa, parameters)).unwrap_or(u32::MAX);
        let hidden = kernel.hidden.clone().unwrap_or_else(|| HiddenBlock::of(Os::Hsa, version).slots_after(end));
        let hidden = hidden.iter().filter(|slot| slot.offset.saturating_add(slot.size) <= descriptor.kernarg_bytes);
        pairs.push((".args", parameters.iter().map(parameter_entry).chain(hidden.map(hidden_entry)).collect()));
    }
    map(pairs)
}

fn parameter_entry(parameter: &Parameter) -> Value {
    let names = [(".name", &parameter.name), (".type_name", &parameter.type_name)];
    let mut pairs: Vec<_> =
        names.into_iter().filter(|(_, text)| !text.is_empty()).map(|(key, text)| (key, text.as_str().into())).collect();
    if let Place::Offset(offset) = parameter.place {
        pairs.push((".offset", offset.into()));
    }
    pairs.push((".size", parameter.size.into()));
    match &parameter.kind {
        ParameterKind::Value => pairs.push((".value_kind", "by_value".into())),
        ParameterKind::Global => {
            pairs.extend([(".value_kind", "global_buffer".into()), (".address_space", "global".into())])
        }
        ParameterKind::Local { align } => pairs.extend([
            (".value_kind", "dynamic_shared_pointer".into()),
            (".address_space", "local".into()),
            (".pointee_align", (*align).into()),
        ]),
        ParameterKind::Image => pairs.push((".value_kind", "image".into())),
        ParameterKind::Sampler => pairs.push((".value_kind", "sampler".into())),
        ParameterKind::Unsupported(kind) => pairs.push((".value_kind", kind.as_str().into())),
    }
    map(pairs)
}

fn hidden_entry(slot: &HiddenSlot) -> Value {
    let name = HIDDEN_NAMES.iter().find(|(kind, _)| *kind == slot.kind).map_or("hidden_none", |(_, name)| name);
    map(vec![(".offset", slot.offset.into()), (".size", slot.size.into()), (".value_kind", name.into())])
}
