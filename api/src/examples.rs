//! The launches that are embedded in the program, each a folder of `examples/`.

use gcnsim_isa::Diagnostic;

use crate::error::{Result, Source};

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

macro_rules! example {
    ($name:literal: $($extension:literal),*) => {
        Example {
            name: $name,
            files: &[$((
                concat!($name, ".", $extension),
                include_str!(concat!("../../examples/", $name, "/", $name, ".", $extension)),
            )),*],
        }
    };
}

pub const EXAMPLES: &[Example] = &[
    example!("reduce": "toml", "ll", "cl"),
    example!("transpose": "toml", "ll", "cl"),
    example!("sgemm": "toml", "ll", "cl"),
    example!("scan": "toml", "ll", "cl"),
    example!("race": "toml", "ll", "cl"),
    example!("conflict": "toml", "ll", "cl"),
];

pub fn named(name: &str) -> Result<&'static Example> {
    EXAMPLES.iter().find(|example| example.name == name).ok_or_else(|| {
        let unknown = Diagnostic::new(format!("no example is called `{name}`")).help("`gcnsim examples` lists them");
        unknown.suggest(name, EXAMPLES.iter().map(|example| example.name)).into()
    })
}
