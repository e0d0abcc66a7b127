//! A file appears whole or not at all. A device, a pipe or a descriptor is simply written.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::destination::{self, Destination};
use super::{cannot, folder_of};
use crate::error::Result;

/// The outputs of one command. Each is claimed before the work starts, so that a mistake costs nothing.
#[derive(Default)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    claimed: Vec<PathBuf>,
}

impl Outputs {
    /// `inputs` are the files that the command reads; `-` is standard input.
    pub fn sparing(inputs: &[PathBuf]) -> Self {
        let resolve =
            |input: &PathBuf| fs::canonicalize(if input == "-" { Path::new("/dev/fd/0") } else { input }).ok();
        Outputs {
            inputs: inputs.iter().filter_map(resolve).filter(|input| input.is_file()).collect(),
            claimed: Vec::new(),
        }
    }

    /// Refuses an output that is an input or another output, or that lies in no folder.
    pub fn claim(&mut self, path: &Path) -> Result<()> {
        if fs::canonicalize(path).is_ok_and(|existing| self.inputs.contains(&existing)) {
            return Err(cannot("write", path, "it is an input, and inputs are never written"));
        }
        if let Destination::File(file) = Destination::of(path).map_err(|error| cannot("write", path, error))? {
            if self.claimed.contains(&file) {
                return Err(cannot("write", path, "another output goes to the same file"));
            }
            self.claimed.push(file);
        }
        Ok(())
    }
}

/// [`Outputs::claim`], for a command with one output.
pub fn check_output(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    Outputs::sparing(inputs).claim(path)
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes))
}

/// A failure leaves the old file whole. A pipe that nothing reads any more is no failure.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut output = Output::create(path)?;
    let filled = fill(&mut output);
    output.finish(filled)
}

/// A file that appears under its name only once it is finished.
pub struct Output {
    name: PathBuf,
    file: BufWriter<File>,
    /// A file beside the real one, and the real one's path.
    staged: Option<(tempfile::TempPath, PathBuf)>,
}

impl Output {
    pub fn create(name: &Path) -> Result<Self> {
        let open = || -> io::Result<Self> {
            let (file, staged) = match Destination::of(name)? {
                Destination::Descriptor(descriptor) => (destination::duplicate(descriptor)?, None),
                Destination::Stream(path) => (destination::open_stream(&path)?, None),
                Destination::File(path) => {
                    let beside = tempfile::Builder::new().make_in(folder_of(&path), |path| File::create_new(path))?;
                    let (file, staged) = beside.into_parts();
                    if let Ok(old) = fs::metadata(&path) {
                        file.set_permissions(old.permissions())?;
                    }
                    (file, Some((staged, path)))
                }
            };
            Ok(Output { name: name.into(), file: BufWriter::new(file), staged })
        };
        open().map_err(|error| cannot("write", name, error))
    }

    /// `filled` is how writing it went.
    pub fn finish(mut self, filled: io::Result<()>) -> Result<()> {
        match (filled.and_then(|()| self.file.flush()), self.staged) {
            (Ok(()), Some((staged, path))) => {
                staged.persist(path).map_err(|error| cannot("write", &self.name, error.error))
            }
            (Err(error), _) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot("write", &self.name, error)),
            _ => Ok(()),
        }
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
