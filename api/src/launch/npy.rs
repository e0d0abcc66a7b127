//! The header of a NumPy file: the type and the shape of the array whose bytes follow it.
//!
//! `npyz` would allocate whatever a header asks for, and overflow on its shape, so only its parser of literals is used.

use std::io::{self, Read};

use py_literal::Value;

use super::format::Format;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: u32 = 10_000;
/// A plain array has two. The parser recurses, and backtracks, at each.
const MAX_BRACKETS: usize = 12;

struct Header {
    /// A list for a structured array.
    descr: Value,
    fortran_order: bool,
    shape: Vec<u64>,
}

pub(super) fn read_header(file: &mut impl Read) -> io::Result<Format> {
    let start = take(file, MAGIC.len() + 2)?;
    let length = match start.strip_prefix(MAGIC) {
        Some([1, 0]) => take(file, 2)?,
        Some([2 | 3, 0]) => take(file, 4)?,
        _ => return Err(io::Error::other("it is not a NumPy file of version 1 to 3")),
    };
    let length = length.iter().rfold(0, |length, &byte| length << 8 | u32::from(byte));
    if length > MAX_HEADER_BYTES {
        return Err(io::Error::other(format!("its header exceeds limit {MAX_HEADER_BYTES} bytes")));
    }
    let Header { descr, fortran_order, shape } = parse(&String::from_utf8_lossy(&take(file, length as usize)?))
        .ok_or_else(|| io::Error::other("its header is damaged, or is that of a structured array"))?;
    if fortran_order && shape.iter().filter(|&&extent| extent > 1).count() > 1 {
        return Err(io::Error::other("it is in Fortran order; save `numpy.ascontiguousarray` of it"));
    }
    let element = descr.as_string().and_then(|descr| {
        let (letter, bytes) = descr.strip_prefix(['<', '|'])?.split_at_checked(1)?;
        let letter = if letter == "b" { "u" } else { letter };
        format!("{letter}{}", 8 * u32::from(bytes.parse::<u8>().ok()?)).parse().ok()
    });
    let unsupported = || io::Error::other(format!("type {descr} is no little-endian integer or float"));
    Ok(Format { element: element.ok_or_else(unsupported)?, shape, is_typed: true })
}

fn take(file: &mut impl Read, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let is_whole = file.take(count as u64).read_to_end(&mut bytes)? == count;
    is_whole.then_some(bytes).ok_or_else(|| io::Error::other("its header is cut short"))
}

fn parse(literal: &str) -> Option<Header> {
    if literal.matches(['{', '[', '(']).count() > MAX_BRACKETS {
        return None;
    }
    let dictionary: Value = literal.trim().parse().ok()?;
    let entries = dictionary.as_dict()?;
    let get = |key: &str| entries.iter().find(|entry| entry.0.as_string().is_some_and(|own| own == key));
    let extent = |extent: &Value| extent.as_integer()?.try_into().ok();
    Some(Header {
        descr: get("descr")?.1.clone(),
        fortran_order: get("fortran_order")?.1.as_boolean()?,
        shape: get("shape")?.1.as_tuple()?.iter().map(extent).collect::<Option<_>>()?,
    })
}

/// Version 1.0 of the format: the magic, a length, and a Python literal padded so that the data is 64-byte aligned.
pub(super) fn header(format: &Format) -> Vec<u8> {
    let start = [MAGIC, &[1, 0]].concat();
    let name = format.element.to_string();
    let bytes = format.element.bytes;
    let shape: String = format.shape.iter().map(|extent| format!("{extent}, ")).collect();
    let letter = if matches!(format.element.class, super::element::Class::Narrow(_)) { "u" } else { &name[..1] };
    let literal = format!("{{'descr': '<{letter}{bytes}', 'fortran_order': False, 'shape': ({shape}), }}");
    let length = (start.len() + 2 + literal.len() + 1).next_multiple_of(64) - start.len() - 2;
    [&start[..], &(length as u16).to_le_bytes(), format!("{literal:0$}\n", length - 1).as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(descr: &str, fortran_order: &str, shape: &str) -> String {
        let literal = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}  \n");
        let file = [MAGIC, &[2, 0], &(literal.len() as u32).to_le_bytes(), literal.as_bytes()].concat();
        read_header(&mut &file[..]).map_or_else(|error| error.to_string(), |format| format.describe())
    }

    #[test]
    fn reads_what_numpy_writes() {
        assert_eq!(described("'<f2'", "False", "(4, 8)"), "f16[4, 8]");
        assert_eq!(described("'|b1'", "True", "(3,)"), "u8[3]");
        assert_eq!(described("'<i8'", "False", "()"), "i64[]");
    }

    #[test]
    fn names_what_it_cannot_read() {
        for descr in ["'>f4'", "'<c8'", "'|O'", "'<f16'", "[('x', '<f4')]"] {
            assert!(described(descr, "False", "(1,)").contains("no little-endian"), "{descr}");
        }
        assert!(described("'<f4'", "True", "(2, 2)").contains("Fortran order"));
        assert!(described("'<f4'", "False", "(-1,)").contains("damaged"));
        assert!(described(&"{".repeat(5000), "False", "()").contains("damaged"));
    }
}
