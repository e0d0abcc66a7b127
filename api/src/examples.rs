//! A launch whose files are embedded in a program.

use crate::error::Source;

#[derive(Debug)]
pub struct Example {
    pub name: &'static str,
    /// Names and texts. The launch file comes first, and its first line says what the example is.
    pub files: &'static [(&'static str, &'static str)],
}

impl Example {
    pub fn about(&self) -> &'static str {
        self.files[0].1.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    pub fn launch(&self) -> Source {
        Source::new(self.files[0].0, self.files[0].1)
    }

    pub fn file(&self, name: &str) -> Option<&'static str> {
        self.files.iter().find(|file| file.0 == name).map(|file| file.1)
    }
}
