//! `gcnsim examples`.

use std::fs;
use std::path::PathBuf;

use gcnsim_api::error::Result;
use gcnsim_api::examples::{EXAMPLES, Example, named};
use gcnsim_api::files::{self, cannot};

use super::{Status, output};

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
