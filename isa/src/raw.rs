//! One instruction at a time, between its text and its bytes in hex, such as `02 03 00 7e`.

use crate::{Diagnostic, Processor, Result, decode, encode, parse};

/// The bytes of the instruction on this line. A comment is dropped, and an empty line stays empty.
pub fn assemble_line(cpu: Processor, line: &str) -> Result<String> {
    let line = without_comment(line);
    let mut bytes = Vec::new();
    if !line.is_empty() {
        encode(cpu, &parse(cpu, line)?, &mut bytes)?;
    }
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" "))
}

/// The text of the instruction whose bytes are on this line. They may also be written `[0x02,0x03,0x00,0x7e]`, as
/// `llvm-mc` shows them, or as dwords of eight digits, `7e000302`, as `llvm-objdump` does.
pub fn disassemble_line(cpu: Processor, line: &str) -> Result<String> {
    let is_separator = |character: char| character.is_whitespace() || matches!(character, ',' | '[' | ']');
    let mut bytes = Vec::new();
    for word in without_comment(line).split(is_separator).filter(|word| !word.is_empty()) {
        let digits = word.strip_prefix("0x").unwrap_or(word);
        match (digits.len(), u32::from_str_radix(digits, 16)) {
            (length @ (1 | 2 | 8), Ok(value)) if !digits.starts_with('+') => {
                bytes.extend_from_slice(&value.to_le_bytes()[..length.div_ceil(2)]);
            }
            _ => return Err(Diagnostic::new(format!("`{}` is no byte or dword in hex", word.escape_debug()))),
        }
    }
    if bytes.is_empty() {
        return Ok(String::new());
    }
    let (instruction, size) = decode(cpu, &bytes)?;
    let text = instruction.display(cpu).to_string();
    if size < bytes.len() {
        return Err(Diagnostic::new(format!("`{text}` takes {size} bytes, and the line has {}", bytes.len())));
    }
    Ok(text)
}

fn without_comment(line: &str) -> &str {
    let end = [";", "//"].into_iter().filter_map(|mark| line.find(mark)).min();
    line[..end.unwrap_or(line.len())].trim_start_matches('\u{feff}').trim()
}
