//! The type of a parameter's elements, to which a typed argument is held.

use gcnsim_isa::{Diagnostic, Result};
use gcnsim_object::{Kernel, Parameter, ParameterKind, Place};

use super::element::{Class, Element};
use super::request::Origin;
use crate::program::Loaded;

/// For each parameter, the type of the value or of what it points to. A vector or an atomic goes by its element.
/// A struct, `void` and a pointer of no recorded type have none.
pub fn elements(program: &Loaded, kernel: &Kernel) -> Vec<Option<Element>> {
    let module = program.as_ir().map(|ir| &ir.module);
    let function = module.and_then(|module| Some(&module[module.find_function(&kernel.name)?]));
    let element = |(index, parameter): (usize, &Parameter)| {
        let base_type = function.and_then(|function| function.params.get(index)?.base_type.as_deref());
        let name = base_type.unwrap_or(&parameter.type_name).trim();
        match parameter.kind {
            ParameterKind::Global => element_of(name.strip_suffix('*')?),
            // Four SGPRs also take a buffer of any type, as a descriptor.
            ParameterKind::Value if parameter.size == 16 && !matches!(parameter.place, Place::Offset(_)) => None,
            ParameterKind::Value => element_of(name),
            _ => None,
        }
    };
    kernel.parameters.iter().flatten().enumerate().map(element).collect()
}

/// `given` has the type of each argument that has one. The sign is free.
pub fn check(program: &Loaded, kernel: &Kernel, given: &[Option<Element>], origin: &Origin) -> Result<()> {
    let parameters = kernel.parameters.iter().flatten().zip(elements(program, kernel));
    for (index, ((parameter, wanted), &given)) in parameters.zip(given).enumerate() {
        let (Some(wanted), Some(given)) = (wanted, given) else { continue };
        // Rust has no type for a half, and none for raw bytes.
        let is_stand_in = given == Element::U8 || (given.bytes == 2 && wanted.bytes == 2);
        if is_stand_in && matches!(origin, Origin::Library) {
            continue;
        }
        if wanted.bytes != given.bytes || (wanted.class == Class::Float) != (given.class == Class::Float) {
            let name = &kernel.name;
            return Err(Diagnostic::new(format!(
                "argument {index} of `{name}` ({parameter}) takes {wanted}, but the launch gives {given}"
            )));
        }
    }
    Ok(())
}

/// From a type as OpenCL C or the IR spells it.
fn element_of(name: &str) -> Option<Element> {
    const NAMES: [(&str, &str); 15] = [
        ("char", "i8"),
        ("uchar", "u8"),
        ("short", "i16"),
        ("ushort", "u16"),
        ("int", "i32"),
        ("uint", "u32"),
        ("long", "i64"),
        ("ulong", "u64"),
        ("half", "f16"),
        ("float", "f32"),
        ("double", "f64"),
        ("size_t", "u64"),
        ("ptrdiff_t", "i64"),
        ("intptr_t", "i64"),
        ("uintptr_t", "u64"),
    ];
    fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
        text.strip_prefix(start)?.strip_suffix(end)
    }
    if let Some(vector) = between(name, "<", ">").filter(|inside| !inside.starts_with('{')) {
        return element_of(vector.split_once(" x ")?.1);
    }
    if name.contains('*') {
        return None;
    }
    let name = name.split(" __attribute__").next()?.split('[').next()?.trim();
    let name = between(name, "_Atomic(", ")").or(name.strip_prefix("atomic_")).unwrap_or(name);
    let name = name.replace("unsigned ", "u").replace("signed ", "");
    let scalar = ["2", "3", "4", "8", "16"].iter().find_map(|width| name.strip_suffix(width)).unwrap_or(&name);
    match NAMES.iter().find(|(known, _)| *known == scalar) {
        Some((_, element)) => element.parse().ok(),
        None if name.starts_with('i') => name.parse().ok(),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_or_an_atomic_goes_by_its_element() {
        for (name, element) in [
            ("float4", "f32"),
            ("uchar16", "u8"),
            ("unsigned int", "u32"),
            ("atomic_ulong", "u64"),
            ("_Atomic(unsigned int)", "u32"),
            ("half __attribute__((ext_vector_type(3)))", "f16"),
            ("double[4]", "f64"),
            ("<2 x i16>", "i16"),
            ("i8", "i8"),
        ] {
            assert_eq!(element_of(name).unwrap().to_string(), element, "{name}");
        }
    }

    #[test]
    fn other_types_have_no_element() {
        for name in
            ["void", "struct int_pair", "float3x3", "float*", "{ i32, float }", "[2 x i32]", "<{ i8 }>", "i1", ""]
        {
            assert_eq!(element_of(name), None, "{name}");
        }
    }
}
