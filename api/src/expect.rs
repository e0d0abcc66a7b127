//! Holds a buffer to the contents of a file.

use std::path::Path;

use gcnsim_launch::{Buffer, BufferId, Finding, FindingKind};

use crate::error::{Error, Result};
use crate::launch::Job;
use crate::launch::data::{self, Format};

pub struct Expectation {
    buffer: BufferId,
    expected: Buffer,
    format: Format,
    ulp: Option<u64>,
}

impl Expectation {
    pub fn new(job: &Job, name: &str, path: &Path, ulp: Option<u64>) -> Result<Self> {
        let buffer = job.buffer(name)?;
        let actual = &job.memory.buffers[buffer.0];
        let own = &job.memory.formats[buffer.0];
        let (expected, theirs) = data::read(&path.to_string_lossy(), path)?;
        let describe = |buffer: &Buffer, format: &Format| format!("{} is {}", buffer.name, format.describe());
        let types_differ = own.is_typed && theirs.is_typed && own.element != theirs.element;
        if types_differ || expected.bytes().len() != actual.bytes().len() {
            return Err(Error::new(format!("{}, but {}", describe(actual, own), describe(&expected, &theirs))));
        }
        if ulp.is_some() && !own.is_typed && !theirs.is_typed {
            return Err(Error::new(format!("--ulp needs to know the type of {}", actual.name)).help("use a .npy file"));
        }
        Ok(Expectation { buffer, expected, format: if own.is_typed { own.clone() } else { theirs }, ulp })
    }

    /// A mismatch, if the buffer now differs.
    pub fn compare(&self, job: &Job) -> Option<Finding> {
        let actual = &job.memory.buffers[self.buffer.0];
        let element = self.format.element;
        let pairs = element.values(actual.bytes()).zip(element.values(self.expected.bytes())).enumerate();
        let mut wrong =
            pairs.filter(|&(_, (got, want))| !self.ulp.map_or(got == want, |ulp| element.within(got, want, ulp)));
        let (index, (got, want)) = wrong.next()?;
        let got = element.show_exactly(got);
        let want = element.show_exactly(want);
        let message = format!("{}, index {index}: the run gives {got}, {} has {want}", actual.name, self.expected.name);
        Some(Finding { count: 1 + wrong.count() as u64, ..Finding::new(FindingKind::Mismatch, message, Vec::new()) })
    }
}
