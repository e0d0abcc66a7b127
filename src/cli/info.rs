//! `gcnsim info`.

use gcnsim_api::error::Result;
use gcnsim_api::info::{self, KernelInfo};
use gcnsim_api::program::EntryPoints;

use super::options::ProgramOptions;
use super::{Status, output};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gcnsim info k.hsaco
  gcnsim info k.cl --starter > k.toml")]
pub(super) struct Info {
    /// Describe only this entry point
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Write only the starter launch file
    #[arg(long, conflicts_with = "json")]
    starter: bool,
    /// Write one JSON object to standard output, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

impl Info {
    pub fn run(self) -> Result<Status> {
        let request = self.program.request()?;
        let is_one = self.starter || self.kernel.is_some();
        let entry_points = if is_one { EntryPoints::Only(vec![self.kernel]) } else { EntryPoints::All };
        let info = info::describe(&request, entry_points)?;
        if self.json {
            output::print_json(&info)?;
        } else if self.starter {
            output::print(&info.launch_file.unwrap_or_default())?;
        } else {
            let mut text = format!("{}, {}\n", info.mcpu, info.os);
            text.extend(info.kernels.iter().map(kernel_text));
            if let Some(file) = info.launch_file {
                text += &format!("\n# A launch file to start from; --starter writes it alone.\n{file}");
            }
            output::print(&text)?;
        }
        Ok(Status::Clean)
    }
}

fn kernel_text(kernel: &KernelInfo) -> String {
    let mut text = format!("\n{} {}\n", kernel.kind, kernel.display_name);
    let mut row = |label: &str, value: &str| text += &format!("  {label:12}{value}\n");
    if kernel.arguments.is_none() {
        row("arguments", "not recorded in the code object");
    }
    for (index, argument) in kernel.arguments.iter().flatten().enumerate() {
        row(&format!("argument {index}"), &argument.text);
    }
    let agprs = kernel.agprs.map(|count| format!("{count} AGPRs, ")).unwrap_or_default();
    row("registers", &format!("{} VGPRs, {agprs}{} SGPRs", kernel.vgprs, kernel.sgprs));
    row("LDS", &format!("{} bytes", kernel.lds_bytes));
    for variable in &kernel.lds_variables {
        let size = if variable.size == 0 { "dynamic".into() } else { format!("{} bytes", variable.size) };
        row("", &format!("{} at {}, {size}", variable.name, variable.offset));
    }
    let stack = if kernel.has_stack { ", and a stack" } else { "" };
    row("private", &format!("{} bytes a work-item{stack}", kernel.scratch_bytes));
    row("occupancy", &format!("{}, in workgroups of {}", kernel.occupancy, kernel.group_items));
    text
}
