//! Reads inputs within a limit, and writes outputs whole or not at all.

mod destination;
mod output;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use self::output::{Output, Outputs, check_output, write, write_with};
use crate::error::{Error, Result};

/// For programs, launch files and scripts. Buffers have their own limit.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

pub fn cannot(verb: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot {verb} {}: {cause}", path.display()))
}

/// The contents of a file, or of standard input where `path` is `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read_from = |reader: &mut dyn Read| reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    let read =
        if path == "-" { read_from(&mut io::stdin()) } else { File::open(path).and_then(|mut f| read_from(&mut f)) };
    if read.map_err(|error| cannot("read", path, error))? as u64 > MAX_FILE_BYTES {
        return Err(cannot("read", path, format!("its size exceeds limit {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."))
}

/// A text that changes when the file does.
pub fn stamp(path: &Path) -> String {
    format!("{path:?} {:?}", path.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok())))
}
