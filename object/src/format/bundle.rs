//! clang's offload bundles: one code object for each of several processors.

use gcnsim_isa::{Diagnostic, Hint, Processor, Result};

use crate::format::elf::damaged;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";

struct Entry<'a> {
    /// Such as `gfx900`.
    processor: &'a str,
    bytes: &'a [u8],
}

/// The code object for `wanted` where `bytes` is a bundle, and otherwise `bytes` itself.
pub(crate) fn unpack(bytes: &[u8], wanted: Option<Processor>) -> Result<&[u8]> {
    if bytes.starts_with(COMPRESSED_MAGIC) {
        let error = Diagnostic::new("compressed offload bundles are not supported");
        return Err(error.help("build with --no-offload-compress, or unpack it with clang-offload-bundler --unbundle"));
    }
    if !bytes.starts_with(MAGIC) {
        return Ok(bytes);
    }
    let entries = device_entries(bytes)?;
    let named = |name: &str| entries.iter().find(|entry| entry.processor == name);
    let mut supported = entries.iter().filter(|entry| Processor::from_name(entry.processor).is_ok());
    let chosen = match (wanted, supported.next(), supported.next()) {
        (Some(processor), ..) => named(processor.name),
        (None, only, None) => only,
        (None, ..) => named("gfx900"),
    };
    chosen.map(|entry| entry.bytes).ok_or_else(|| {
        let held: Vec<_> = entries.iter().take(64).map(|entry| entry.processor.escape_debug().to_string()).collect();
        let wanted = wanted.map_or("gfx900", |processor| processor.name);
        Diagnostic::new(format!("the offload bundle has no code object for {wanted}"))
            .help(format!("it holds [{}]", held.join(", ")))
            .hint(Hint::NameProcessor)
    })
}

fn device_entries(bytes: &[u8]) -> Result<Vec<Entry<'_>>> {
    let slice = |offset: u64, size: u64, at: u64| {
        let part = bytes.get(offset as usize..).and_then(|rest| rest.get(..size as usize));
        part.ok_or_else(|| damaged(at, "the offload bundle is cut short"))
    };
    let number = |at: u64| Ok(slice(at, 8, at)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)));
    let mut at = MAGIC.len() as u64 + 8;
    let mut entries = Vec::new();
    for _ in 0..number(at - 8)? {
        let id = slice(at + 24, number(at + 16)?, at)?;
        let content = slice(number(at)?, number(at + 8)?, at)?;
        let id = str::from_utf8(id).map_err(|error| damaged(at + 24, error))?;
        if let Some(start) = id.find("-gfx") {
            entries.push(Entry { processor: id[start + 1..].split(':').next().unwrap_or_default(), bytes: content });
        }
        at += 24 + id.len() as u64;
    }
    Ok(entries)
}
