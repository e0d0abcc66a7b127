//! clang's offload bundles, which hold a code object for each of several processors, and the executables and libraries
//! that hold a bundle for each source file.

use std::borrow::Cow;
use std::io::Read;

use gcnsim_isa::{Diagnostic, Hint, Processor, Result};
use object::{Object, ObjectSection};

use crate::format::elf::damaged;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const MAX_INFLATED_BYTES: u64 = 1 << 31;

pub fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(COMPRESSED_MAGIC)
}

/// Gives so many bytes at an offset, if they are there. A running program's bundle has no length but its own.
pub trait Reader<'a>: Fn(u64, u64) -> Option<&'a [u8]> {}
impl<'a, F: Fn(u64, u64) -> Option<&'a [u8]>> Reader<'a> for F {}

fn of_slice<'a>(bytes: &'a [u8]) -> impl Reader<'a> {
    move |offset: u64, size: u64| bytes.get(offset.try_into().ok()?..)?.get(..size.try_into().ok()?)
}

fn take<'a>(read: &impl Reader<'a>, offset: u64, size: u64) -> Result<&'a [u8]> {
    read(offset, size).ok_or_else(|| damaged(offset, "the offload bundle is cut short"))
}

fn number<'a>(read: &impl Reader<'a>, offset: u64, size: u64) -> Result<u64> {
    Ok(take(read, offset, size)?.iter().rev().fold(0, |value, &byte| (value << 8) | u64::from(byte)))
}

/// The code objects of one bundle, each with its processor's name, and the bundle's size.
pub struct Bundle<'a> {
    entries: Vec<(String, Cow<'a, [u8]>)>,
    size: u64,
}

impl<'a> Bundle<'a> {
    pub fn read(read: impl Reader<'a>) -> Result<Bundle<'a>> {
        if read(0, 4) == Some(COMPRESSED_MAGIC) { Bundle::inflate(&read) } else { Bundle::plain(&read) }
    }

    fn plain(read: &impl Reader<'a>) -> Result<Bundle<'a>> {
        if read(0, MAGIC.len() as u64) != Some(MAGIC) {
            return Err(damaged(0, "no offload bundle starts here"));
        }
        let mut at = MAGIC.len() as u64 + 8;
        let mut bundle = Bundle { entries: Vec::new(), size: at };
        for _ in 0..number(read, at - 8, 8)? {
            let [offset, size] = [number(read, at, 8)?, number(read, at + 8, 8)?];
            let content = take(read, offset, size)?;
            let id = take(read, at + 24, number(read, at + 16, 8)?)?;
            let id = str::from_utf8(id).map_err(|error| damaged(at + 24, error))?;
            if let Some(start) = id.find("-gfx") {
                bundle.entries.push((id[start + 1..].split(':').next().unwrap_or_default().into(), content.into()));
            }
            at += 24 + id.len() as u64;
            bundle.size = bundle.size.max(at).max(offset + size);
        }
        Ok(bundle)
    }

    fn inflate(read: &impl Reader<'a>) -> Result<Bundle<'a>> {
        let field = match number(read, 4, 2)? {
            2 => 4,
            3 => 8,
            version => {
                return Err(Diagnostic::new(format!("unsupported version {version} of compressed offload bundles")));
            }
        };
        let [size, inflated_size] = [number(read, 8, field)?, number(read, 8 + field, field)?];
        if inflated_size > MAX_INFLATED_BYTES {
            return Err(Diagnostic::new(format!("the size of an offload bundle exceeds limit {MAX_INFLATED_BYTES}")));
        }
        let start = 16 + 2 * field;
        let packed = take(read, start, size.saturating_sub(start))?;
        let mut inflated = Vec::new();
        let outcome = match number(read, 6, 2)? {
            0 => flate2::read::ZlibDecoder::new(packed).take(inflated_size).read_to_end(&mut inflated),
            _ => ruzstd::decoding::StreamingDecoder::new(packed)
                .map_err(std::io::Error::other)
                .and_then(|decoder| decoder.take(inflated_size).read_to_end(&mut inflated)),
        };
        outcome.map_err(|error| damaged(start, error))?;
        let entries = Bundle::plain(&of_slice(&inflated))?.entries.into_iter();
        Ok(Bundle { entries: entries.map(|(name, bytes)| (name, bytes.into_owned().into())).collect(), size })
    }

    /// Those that we know, of all that it has code for.
    pub fn processors(&self) -> Vec<Processor> {
        self.entries.iter().filter_map(|(name, _)| Processor::from_name(name).ok()).collect()
    }

    /// With none wanted: the only one that we know, or else gfx900's.
    pub fn choose(mut self, wanted: Option<Processor>) -> Result<Cow<'a, [u8]>> {
        let known = self.processors();
        let only = known.first().copied().filter(|first| known.iter().all(|other| other == first));
        let wanted = wanted.or(only).unwrap_or_default();
        if let Some(position) = self.entries.iter().position(|(name, _)| name == wanted.name) {
            return Ok(self.entries.swap_remove(position).1);
        }
        let held: Vec<_> = self.entries.iter().take(64).map(|(name, _)| name.escape_debug().to_string()).collect();
        Err(Diagnostic::new(format!("the offload bundle has no code object for {}", wanted.name))
            .help(format!("it holds [{}]", held.join(", ")))
            .hint(Hint::NameProcessor))
    }
}

/// The code objects for `wanted` in a bundle or in a host's program. Any other file is itself.
pub fn code_objects(bytes: &[u8], wanted: Option<Processor>) -> Result<Vec<Cow<'_, [u8]>>> {
    let embedded = || object::File::parse(bytes).ok()?.section_by_name(".hip_fatbin")?.data().ok();
    let Some(mut rest) = (if is_bundle(bytes) { Some(bytes) } else { embedded() }) else {
        return Ok(vec![bytes.into()]);
    };
    let mut objects = Vec::new();
    while objects.is_empty() || is_bundle(rest) {
        let bundle = Bundle::read(of_slice(rest))?;
        rest = rest.get(bundle.size as usize..).unwrap_or_default();
        rest = &rest[rest.iter().take_while(|&&byte| byte == 0).count()..];
        objects.push(bundle.choose(wanted)?);
    }
    Ok(objects)
}
