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
const PARTS: [(&str, &[&str]); 6] = [
    (include_str!("builtins/vector_data.cl"), &["vload", "vstore"]),
    (include_str!("builtins/half_data.cl"), &["vload_half", "vloada_half", "vstore_half", "vstorea_half"]),
    (include_str!("builtins/atomics.cl"), &["atomic_"]),
    (
        include_str!("builtins/pointers.cl"),
        &["fract", "frexp", "modf", "sincos", "remquo", "remainder", "lgamma", "__to_", "get_fence"],
    ),
    // ROCm's library has two of them as intrinsics that our compiler lacks.
    (include_str!("builtins/media.cl"), &["amd_", "llvm.amdgcn.qsad", "llvm.amdgcn.mqsad"]),
    (include_str!("builtins/copies.cl"), &["async_work_group", "wait_group_events", "prefetch"]),
];

/// A library with all that we have of these symbols.
pub(super) fn complete(symbols: &[&str]) -> String {
    [OVERLOADS, CORE, ROUNDING, &parts_for(symbols)].concat()
}

/// What we can add of these symbols to a device library, if anything.
pub(super) fn supplement(symbols: &[&str]) -> Option<String> {
    let parts = parts_for(symbols);
    (!parts.is_empty()).then(|| [OVERLOADS, ROUNDING, &parts].concat())
}

fn parts_for(symbols: &[&str]) -> String {
    let names: BTreeSet<&str> = symbols.iter().map(|symbol| function_name(symbol)).collect();
    let is_called = |starts: &[&str]| names.iter().any(|name| starts.iter().any(|start| name.starts_with(start)));
    let mut text: String = PARTS.iter().filter(|(_, starts)| is_called(starts)).map(|(text, _)| *text).collect();
    text.extend(names.iter().filter_map(|name| conversions(name)));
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
