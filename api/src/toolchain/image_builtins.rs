//! The line of `builtins/images.cl` that defines one image function, from its mangled name.

/// For a name such as `_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f`.
pub(super) fn definition(symbol: &str, name: &str) -> Option<String> {
    let (_, parameters) = symbol.split_once("ocl_image")?;
    let accesses = ["_ro", "_wo", "_rw"].into_iter().filter_map(|access| parameters.split_once(access));
    let (kind, rest) = accesses.min_by_key(|(kind, _)| kind.len())?;
    let (shape, is_depth) = kind.strip_suffix("_depth").map_or((kind, false), |shape| (shape, true));
    if !["1d", "1d_buffer", "1d_array", "2d", "2d_array", "3d"].contains(&shape) {
        return None;
    }
    if let Some(query) = name.strip_prefix("get_image_") {
        let (result, value) = match query {
            "width" | "height" | "depth" => ("int", format!("{query}_of(i)")),
            "channel_data_type" | "channel_order" => ("int", format!("{}_of(i)", query.trim_start_matches("channel_"))),
            "array_size" => ("size_t", "depth_of(i)".into()),
            "dim" if shape == "3d" => ("int4", "((int4)(width_of(i), height_of(i), depth_of(i), 0))".into()),
            "dim" => ("int2", "((int2)(width_of(i), height_of(i)))".into()),
            _ => return None,
        };
        return Some(format!("QUERY({symbol}, {result}, {value})\n"));
    }
    let (action, texel) = name.split_once("_image")?;
    let (samples, rest) = rest.strip_prefix("11ocl_sampler").map_or((false, rest), |rest| (true, rest));
    let types =
        [("i", "int"), ("f", "float"), ("Dv2_i", "int2"), ("Dv2_f", "float2"), ("Dv4_i", "int4"), ("Dv4_f", "float4")];
    let (coordinates, rest) = types.into_iter().find_map(|(code, ty)| Some((ty, rest.strip_prefix(code)?)))?;
    // Any more is a level or the gradients of a mipmap.
    let how = match action {
        "read" if !rest.is_empty() => return None,
        "write" if rest.starts_with('i') => return None,
        "read" if samples => "SAMPLE",
        "read" => "READ",
        "write" => "WRITE",
        _ => return None,
    };
    let suffix = if shape == "1d_buffer" { "_BUFFER" } else { "" };
    Some(format!("{how}{suffix}({symbol}, {}, {shape}, {coordinates})\n", if is_depth { "d" } else { texel }))
}
