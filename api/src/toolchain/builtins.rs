//! The text of gcnsim's own OpenCL built-ins. There are many thousands, so a kernel gets only the parts that it calls.

use std::collections::BTreeSet;

const OVERLOADS: &str = include_str!("builtins/overloads.cl");
const ROUNDING: &str = include_str!("builtins/rounding.cl");

/// What every other part may call. A device library has all of it.
const CORE: &str = concat!(
    include_str!("builtins/work_items.cl"),
    include_str!("builtins/integers.cl"),
    include_str!("builtins/floats.cl"),
    include_str!("builtins/transcendental.cl"),
);

/// Each part, with the beginnings of the names that call for it.
const PARTS: [(&str, &[&str]); 7] = [
    (include_str!("builtins/vector_data.cl"), &["vload", "vstore"]),
    (include_str!("builtins/half_data.cl"), &["vload_half", "vloada_half", "vstore_half", "vstorea_half"]),
    (include_str!("builtins/atomics.cl"), &["atomic_"]),
    (
        include_str!("builtins/pointers.cl"),
        &["fract", "frexp", "modf", "sincos", "remquo", "remainder", "lgamma", "__to_", "get_fence"],
    ),
    (include_str!("builtins/media.cl"), &["amd_"]),
    (include_str!("builtins/images.cl"), &["read_image", "write_image", "get_image_", "__translate_sampler"]),
    (
        include_str!("builtins/groups.cl"),
        &[
            "sub_group_",
            "work_group_a",
            "work_group_bro",
            "work_group_r",
            "work_group_s",
            "get_sub_group",
            "get_max_sub",
            "get_num_sub",
            "get_enqueued_num_sub",
        ],
    ),
];

/// A library with all that we have of these symbols.
pub(super) fn complete(symbols: &[&str]) -> String {
    [OVERLOADS, CORE, ROUNDING, &parts_for(symbols)].concat()
}

/// What we add to ROCm's libraries, if anything, given IR that was linked with them and the symbols that it lacks.
pub(super) fn rocm_supplement(ir: &str, missing: &[&str]) -> Option<String> {
    // ROCm's saturating conversions do not make zero of every NaN, and wrap a half of 32768.
    let is_replaced = |symbol: &&str| {
        let name = function_name(symbol);
        name.starts_with("convert_") && name.contains("_sat") && ["Dh", "f", "d"].iter().any(|ty| symbol.ends_with(ty))
    };
    let parts = parts_for(&Vec::from_iter(missing.iter().copied().chain(mentioned(ir).filter(is_replaced))));
    (!parts.is_empty()).then(|| [OVERLOADS, ROUNDING, &parts].concat())
}

/// What replaces parts of ROCm's `ockl.bc`, if IR that was linked with that has any of them.
pub(super) fn rocm_replacements(ir: &str) -> Option<String> {
    let replaced = ["@__ockl_get_local_linear_id(", "@__ockl_qsad_u64(", "@__ockl_mqsad_u64("];
    replaced.iter().any(|name| ir.contains(name)).then(|| [OVERLOADS, include_str!("builtins/rocm.cl")].concat())
}

/// The asynchronous copies, if IR has any. They replace a device library's, as the source checks know a copy by its
/// name, and ROCm's are aliases of nameless functions.
pub(super) fn copies(ir: &str) -> Option<String> {
    let is_copy = |name: &str| name.starts_with("async_work_group") || matches!(name, "wait_group_events" | "prefetch");
    mentioned(ir).map(function_name).any(is_copy).then(|| [OVERLOADS, include_str!("builtins/copies.cl")].concat())
}

fn mentioned(ir: &str) -> impl Iterator<Item = &str> {
    ir.split('@').filter_map(|rest| rest.split(['(', ' ']).next())
}

fn parts_for(symbols: &[&str]) -> String {
    let names: BTreeSet<&str> = symbols.iter().map(|symbol| function_name(symbol)).collect();
    let is_called = |starts: &[&str]| names.iter().any(|name| starts.iter().any(|start| name.starts_with(start)));
    let mut text: String = PARTS.iter().filter(|(_, starts)| is_called(starts)).map(|(text, _)| *text).collect();
    text.extend(names.iter().filter_map(|name| conversions(name)));
    text.extend(symbols.iter().filter_map(|symbol| super::image_builtins::definition(symbol, function_name(symbol))));
    text
}

/// The name that all overloads share.
fn function_name(symbol: &str) -> &str {
    let mangled = || {
        let rest = symbol.strip_prefix("_Z")?;
        let (length, name) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        name.get(..length.parse().ok()?)
    };
    mangled().unwrap_or(symbol)
}

/// The line that defines a name such as `convert_uchar4_sat_rte` for every type of argument.
fn conversions(name: &str) -> Option<String> {
    const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
    fn split_end<'a>(text: &'a str, ends: &[&'static str]) -> (&'a str, &'static str) {
        ends.iter().find_map(|&end| Some((text.strip_suffix(end)?, end))).unwrap_or((text, ""))
    }
    let (rest, mode) = split_end(name.strip_prefix("convert_")?, &["_rte", "_rtz", "_rtp", "_rtn"]);
    let (rest, saturation) = split_end(rest, &["_sat"]);
    let (result, width) = split_end(rest, &["2", "3", "4", "8", "16"]);
    let how = match (result, saturation) {
        ("half" | "float" | "double", "") => "ROUND_FLOAT",
        _ if !INTEGERS.contains(&result) => return None,
        (_, "") => "CAST",
        _ => "SATURATE",
    };
    let shape = if width.is_empty() { "SCALAR" } else { "VECTOR" };
    Some(format!("CONVERSIONS({shape}, {name}, {result}, {width}, {how}, ROUND{mode})\n"))
}
