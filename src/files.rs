//! Reads inputs within a limit, and writes outputs whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// For programs, launch files and scripts. Buffers have their own limit.
pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;

pub(crate) fn cannot(verb: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot {verb} {}: {cause}", path.display()))
}

/// The contents of a file, or of standard input where `path` is `-`.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read_from = |reader: &mut dyn Read| reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    let read =
        if path == "-" { read_from(&mut io::stdin()) } else { File::open(path).and_then(|mut f| read_from(&mut f)) };
    if read.map_err(|error| cannot("read", path, error))? as u64 > MAX_FILE_BYTES {
        return Err(cannot("read", path, format!("its size exceeds limit {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Refuses an output that is one of the inputs, or that lies in no folder. Call it before the work starts.
pub(crate) fn check_output(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    if let Ok(existing) = fs::canonicalize(path)
        && existing.is_file()
        && inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == existing))
    {
        return Err(cannot("write", path, "it is an input, and inputs are never written"));
    }
    if path.is_dir() {
        return Err(cannot("write", path, "it is a folder"));
    }
    fs::metadata(folder_of(path)).map(drop).map_err(|error| cannot("write", path, error))
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes))
}

/// Writes beside `path` and then renames, so that a failure leaves the old file whole.
pub(crate) fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut output = Output::create(path)?;
    fill(&mut output).map_err(|error| cannot("write", path, error))?;
    output.finish()
}

/// A file that appears under its name only once it is finished.
pub(crate) struct Output {
    path: PathBuf,
    file: BufWriter<File>,
    /// None for a device or a pipe, which a rename would replace instead of feeding.
    staged: Option<tempfile::TempPath>,
}

impl Output {
    pub fn create(path: &Path) -> Result<Self> {
        let open = || -> io::Result<Self> {
            let old = fs::metadata(path).ok();
            if old.as_ref().is_some_and(|old| !old.is_file()) {
                return Ok(Output { path: path.into(), file: BufWriter::new(File::create(path)?), staged: None });
            }
            let path = if old.is_some() { fs::canonicalize(path)? } else { path.into() };
            let (file, staged) =
                tempfile::Builder::new().make_in(folder_of(&path), |path| File::create_new(path))?.into_parts();
            old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
            Ok(Output { path, file: BufWriter::new(file), staged: Some(staged) })
        };
        open().map_err(|error| cannot("write", path, error))
    }

    pub fn finish(mut self) -> Result<()> {
        self.file.flush().map_err(|error| cannot("write", &self.path, error))?;
        let renamed = self.staged.map_or(Ok(()), |staged| staged.persist(&self.path));
        renamed.map_err(|error| cannot("write", &self.path, error.error))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.bin");
        write(&path, b"old").unwrap();
        let failed = write_with(&path, |out| out.write_all(&[0; 100_000]).and(Err(io::ErrorKind::StorageFull.into())));
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_input_is_refused_as_an_output_under_any_spelling() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("in.bin");
        write(&input, b"data").unwrap();
        let error = check_output(&folder.path().join("./in.bin"), &[input]).unwrap_err();
        assert!(error.to_string().contains("inputs are never written"));
    }
}
