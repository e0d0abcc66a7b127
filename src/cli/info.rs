//! `gcnsim info`.

use gcnsim_api::error::Result;
use gcnsim_api::launch::starter;
use gcnsim_api::program::{EntryPoints, is_for_the_runtime};
use gcnsim_isa::WAVE_LANES;
use gcnsim_object::{CodeObject, Kernel};
use gcnsim_sim::timing::{Occupancy, Resources};
use serde_json::{Value, json};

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
        let program =
            request.load(if is_one { EntryPoints::Only(vec![self.kernel.clone()]) } else { EntryPoints::All })?;
        let code = program.code()?;
        let chosen = is_one.then(|| program.entry_point(self.kernel.as_deref())).transpose()?;
        let kernels: Vec<&Kernel> =
            code.kernels.iter().filter(|kernel| chosen.is_none_or(|chosen| chosen.name == kernel.name)).collect();
        let launch_file = kernels
            .iter()
            .find(|kernel| !is_for_the_runtime(&kernel.name))
            .map(|kernel| starter::launch_file(&request, &program, kernel))
            .transpose()?;
        if self.json {
            let kernels: Vec<Value> = kernels.iter().map(|kernel| kernel_json(&code, kernel)).collect();
            output::print_json(
                &json!({"mcpu": code.processor.name, "mtriple": code.os.triple(), "kernels": kernels, "launch_file": launch_file}),
            )?;
        } else if self.starter {
            output::print(&launch_file.unwrap_or_default())?;
        } else {
            let mut text = format!("{}, {}\n", code.processor, code.os);
            text.extend(kernels.iter().map(|kernel| kernel_text(&code, kernel)));
            text.extend(
                launch_file.map(|file| format!("\n# A launch file to start from; --starter writes it alone.\n{file}")),
            );
            output::print(&text)?;
        }
        Ok(Status::Clean)
    }
}

/// The workgroup that the kernel requires, or else the largest that it allows, and the occupancy with it.
fn occupancy(code: &CodeObject, kernel: &Kernel) -> (u32, Occupancy) {
    let required = kernel.required_group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
    let (group_items, descriptor) =
        (required.or(kernel.max_group_items).unwrap_or(WAVE_LANES as u32), &kernel.descriptor);
    let resources = Resources {
        vgprs: descriptor.vgprs.into(),
        sgprs: descriptor.sgprs.into(),
        lds_bytes: descriptor.lds_bytes,
        group_items,
    };
    (group_items, Occupancy::of(code.processor, resources))
}

fn kernel_json(code: &CodeObject, kernel: &Kernel) -> Value {
    let argument = |parameter: &gcnsim_object::Parameter| json!({"name": parameter.name, "type": parameter.type_name, "bytes": parameter.size, "text": parameter.to_string()});
    json!({
        "name": kernel.name,
        "kind": kernel.kind,
        "arguments": kernel.parameters.as_ref().map(|parameters| Vec::from_iter(parameters.iter().map(argument))),
        "vgprs": kernel.descriptor.vgprs,
        "sgprs": kernel.descriptor.sgprs,
        "lds_bytes": kernel.descriptor.lds_bytes,
        "lds_variables": kernel.lds_variables,
        "scratch_bytes": kernel.descriptor.scratch_bytes,
        "occupancy": occupancy(code, kernel).1.waves_per_simd,
    })
}

fn kernel_text(code: &CodeObject, kernel: &Kernel) -> String {
    let (descriptor, (group_items, occupancy)) = (&kernel.descriptor, occupancy(code, kernel));
    let mut rows: Vec<(String, String)> = match &kernel.parameters {
        Some(parameters) => parameters
            .iter()
            .enumerate()
            .map(|(index, parameter)| (format!("argument {index}"), parameter.to_string()))
            .collect(),
        None => vec![("arguments".into(), "not recorded in the code object".into())],
    };
    rows.push(("registers".into(), format!("{} VGPRs, {} SGPRs", descriptor.vgprs, descriptor.sgprs)));
    rows.push(("LDS".into(), format!("{} bytes", descriptor.lds_bytes)));
    rows.extend(kernel.lds_variables.iter().map(|variable| {
        let size = if variable.size == 0 { "dynamic".into() } else { format!("{} bytes", variable.size) };
        (String::new(), format!("{} at {}, {size}", variable.name, variable.offset))
    }));
    let stack = if descriptor.dynamic_stack { ", and a stack" } else { "" };
    rows.push(("private".into(), format!("{} bytes a work-item{stack}", descriptor.scratch_bytes)));
    rows.push(("occupancy".into(), format!("{occupancy}, in workgroups of {group_items}")));
    let rows: String = rows.iter().map(|(label, value)| format!("  {label:12}{value}\n")).collect();
    format!("\n{} {}\n{rows}", format!("{:?}", kernel.kind).to_lowercase(), kernel.display_name())
}
