//! `gcnsim examples`, and the launches embedded in the binary, each a folder of `examples/`.

use std::fs;
use std::path::{Path, PathBuf};

use gcnsim_api::error::Result;
use gcnsim_api::examples::Example;
use gcnsim_api::files::{self, cannot};
use gcnsim_api::launch::JobRequest;
use gcnsim_isa::Diagnostic;

use super::{Status, output};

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

const EXAMPLES: &[Example] = &[
    example!("reduce": "toml", "ll", "cl"),
    example!("transpose": "toml", "ll", "cl"),
    example!("sgemm": "toml", "ll", "cl"),
    example!("scan": "toml", "ll", "cl"),
    example!("race": "toml", "ll", "cl"),
    example!("conflict": "toml", "ll", "cl"),
];

fn named(name: &str) -> Result<&'static Example> {
    EXAMPLES.iter().find(|example| example.name == name).ok_or_else(|| {
        let unknown = Diagnostic::new(format!("no example is called `{name}`")).help("`gcnsim examples` lists them");
        unknown.suggest(name, EXAMPLES.iter().map(|example| example.name)).into()
    })
}

/// What a command's input stands for, where that may be `example:NAME`.
pub(super) fn open_input(input: &Path) -> Result<JobRequest> {
    match input.to_str().and_then(|input| input.strip_prefix("example:")) {
        Some(name) => JobRequest::of_example(named(name)?),
        None => JobRequest::open(input),
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gcnsim examples\n  gcnsim examples reduce -o reduce")]
pub(super) struct Examples {
    /// The example to show or unpack [default: list them all]
    name: Option<String>,
    /// Write its files into this folder
    #[arg(short, long, value_name = "DIR", requires = "name")]
    output: Option<PathBuf>,
}

impl Examples {
    pub fn run(self) -> Result<Status> {
        let example = self.name.map(|name| named(name.trim_start_matches("example:"))).transpose()?;
        let text = match (example, self.output) {
            (Some(example), Some(folder)) => unpack(example, folder)?,
            (Some(example), None) => example.launch().text.to_string(),
            (None, _) => {
                EXAMPLES.iter().map(|example| format!("example:{:16}{}\n", example.name, example.about())).collect()
            }
        };
        output::print(&text).map(|()| Status::Clean)
    }
}

fn unpack(example: &Example, folder: PathBuf) -> Result<String> {
    let files: Vec<(PathBuf, &str)> = example.files.iter().map(|&(name, text)| (folder.join(name), text)).collect();
    if let Some((edited, _)) = files.iter().find(|(path, text)| fs::read(path).is_ok_and(|old| old != text.as_bytes()))
    {
        return Err(cannot("write", edited, "it exists, with other contents"));
    }
    fs::create_dir_all(&folder).map_err(|error| cannot("write", &folder, error))?;
    files
        .iter()
        .map(|(path, text)| files::write(path, text.as_bytes()).map(|()| format!("{}\n", path.display())))
        .collect()
}
