//! A program's entry points and their resources. A field's name is its key in the JSON report.

use gcnsim_isa::{Processor, WAVE_LANES};
use gcnsim_object::{EntryKind, Kernel, LdsVariable, Os, Parameter};
use gcnsim_sim::timing::{Occupancy, Overrides, Parameters, Resources};
use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::launch::{JobRequest, starter};
use crate::program::{EntryPoints, is_for_the_runtime};

/// What a driver reports of a processor.
pub struct Chip {
    pub name: &'static str,
    pub compute_units: u32,
    pub lds_bytes: u32,
}

impl Chip {
    pub fn named(name: &str) -> Result<Chip> {
        let processor = Processor::from_name(name)?;
        let compute_units = Parameters::new(processor, &Overrides::default()).compute_units;
        Ok(Chip { name: processor.name, compute_units, lds_bytes: processor.lds_limit() })
    }
}

#[derive(Serialize)]
pub struct ProgramInfo {
    pub mcpu: &'static str,
    #[serde(rename = "mtriple", serialize_with = "as_triple")]
    pub os: Os,
    pub kernels: Vec<KernelInfo>,
    /// One to start from, for the first entry point.
    pub launch_file: Option<String>,
}

#[derive(Serialize)]
pub struct KernelInfo {
    pub name: String,
    pub kind: EntryKind,
    /// None where the code object does not record them.
    pub arguments: Option<Vec<ArgumentInfo>>,
    pub vgprs: u16,
    /// All that it may use, which rounding can make more than it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agprs: Option<u16>,
    pub sgprs: u16,
    pub lds_bytes: u32,
    pub lds_variables: Vec<LdsVariable>,
    pub scratch_bytes: u32,
    #[serde(serialize_with = "as_waves_per_simd")]
    pub occupancy: Occupancy,
    /// What `occupancy` is for: the workgroup that the kernel requires, or else the largest that it allows.
    #[serde(skip)]
    pub group_items: u32,
    #[serde(skip)]
    pub has_stack: bool,
    #[serde(skip)]
    pub display_name: String,
}

#[derive(Serialize)]
pub struct ArgumentInfo {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub bytes: u32,
    pub text: String,
}

fn as_triple<S: Serializer>(os: &Os, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(os.triple())
}

fn as_waves_per_simd<S: Serializer>(occupancy: &Occupancy, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u32(occupancy.waves_per_simd)
}

pub fn describe(request: &JobRequest, entry_points: EntryPoints) -> Result<ProgramInfo> {
    let program = request.load(entry_points.clone())?;
    let code = program.code()?;
    let mut kernels: Vec<&Kernel> = code.kernels.iter().collect();
    if let EntryPoints::Only(names) = &entry_points {
        let chosen = names.iter().map(|name| program.entry_point(name.as_deref())).collect::<Result<Vec<_>>>()?;
        kernels.retain(|kernel| chosen.iter().any(|chosen| chosen.name == kernel.name));
    }
    let first = kernels.iter().find(|kernel| !is_for_the_runtime(&kernel.name)).or(kernels.first());
    Ok(ProgramInfo {
        mcpu: code.processor.name,
        os: code.os,
        launch_file: first.map(|kernel| starter::launch_file(request, &program, kernel)).transpose()?,
        kernels: kernels.iter().map(|kernel| KernelInfo::new(code.processor, kernel)).collect(),
    })
}

impl KernelInfo {
    fn new(processor: Processor, kernel: &Kernel) -> Self {
        let descriptor = &kernel.descriptor;
        let required = kernel.required_group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        let group_items = required.or(kernel.max_group_items).unwrap_or(WAVE_LANES as u32);
        let resources = Resources {
            vgprs: descriptor.vector_registers(processor).into(),
            sgprs: descriptor.sgprs.into(),
            lds_bytes: descriptor.lds_bytes,
            group_items,
        };
        KernelInfo {
            name: kernel.name.clone(),
            kind: kernel.kind,
            arguments: kernel.parameters.as_ref().map(|parameters| parameters.iter().map(ArgumentInfo::new).collect()),
            vgprs: descriptor.vgprs,
            agprs: processor.has(gcnsim_isa::Features::MAI_INSTS).then_some(descriptor.agprs),
            sgprs: descriptor.sgprs,
            lds_bytes: descriptor.lds_bytes,
            lds_variables: kernel.lds_variables.clone(),
            scratch_bytes: descriptor.scratch_bytes,
            occupancy: Occupancy::of(processor, resources),
            group_items,
            has_stack: descriptor.dynamic_stack,
            display_name: kernel.display_name().to_string(),
        }
    }
}

impl ArgumentInfo {
    fn new(parameter: &Parameter) -> Self {
        ArgumentInfo {
            name: parameter.name.clone(),
            type_name: parameter.type_name.clone(),
            bytes: parameter.size,
            text: parameter.to_string(),
        }
    }
}
