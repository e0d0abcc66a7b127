//! A launch that fits a kernel's signature, for a user to start from.

use gcnsim_launch::images::ImageType;
use gcnsim_object::{EntryKind, Kernel, Parameter, ParameterKind, Place};

use super::element::Element;
use super::parameter_types;
use super::request::{DispatchRequest, JobRequest};
use crate::error::Result;
use crate::program::Loaded;
use crate::text::shell_line;

/// Elements in each buffer for each work-item: room for a kernel that takes several, or vectors.
const ELEMENTS_PER_ITEM: u32 = 16;

fn group_size(kernel: &Kernel) -> Vec<u32> {
    let size = kernel.required_group_size.unwrap_or([kernel.max_group_items.unwrap_or(64).clamp(1, 64), 1, 1]);
    size[..size.iter().rposition(|&extent| extent != 1).map_or(1, |last| last + 1)].to_vec()
}

fn spec(parameter: &Parameter, element: Option<Element>, items: u32) -> String {
    let buffer = format!("{}[{}]=iota", element.unwrap_or(Element::U32), items.saturating_mul(ELEMENTS_PER_ITEM));
    let size = parameter.size as usize;
    match (&parameter.kind, parameter.place, element) {
        (ParameterKind::Global, ..) => buffer,
        (ParameterKind::Local { .. }, ..) => format!("local:{}", items.saturating_mul(16).min(4096)),
        (ParameterKind::Image, ..) => {
            let kind =
                parameter.type_name.replace("_depth", "").trim_end_matches("_t").parse().unwrap_or(ImageType::Two);
            format!("{kind}({}):f32[1024]=iota", ["256", "16x16", "8x8x4"][kind.rank() - 1])
        }
        (ParameterKind::Sampler, ..) => "sampler:clamp_to_edge".into(),
        (ParameterKind::Unsupported(_), ..) => "null".into(),
        (_, Place::Sgpr(_), _) if size == 16 => buffer,
        (_, Place::Vgpr(_), Some(element)) if size == 4 && !element.is_float() => "lane".into(),
        (.., Some(element)) if size >= element.bytes && size.is_multiple_of(element.bytes) => {
            format!("{element}:{}", vec!["1"; size / element.bytes].join(","))
        }
        _ if size.is_power_of_two() && size <= 8 => format!("u{}:1", 8 * size),
        _ => format!("bytes:{}", "00".repeat(size.min(4096))),
    }
}

fn specs(program: &Loaded, kernel: &Kernel) -> Vec<String> {
    let items = group_size(kernel).into_iter().fold(1, u32::saturating_mul);
    let parameters = kernel.parameters.iter().flatten().zip(parameter_types::elements(program, kernel));
    parameters.map(|(parameter, element)| spec(parameter, element, items)).collect()
}

pub fn command_line(request: &JobRequest, program: &Loaded, kernel: &Kernel) -> String {
    let size = group_size(kernel).iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let mut words: Vec<String> = ["gcnsim", "run", &request.program.to_string_lossy()].map(Into::into).into();
    let mut flag = |name: &str, value: &str| words.extend([name.into(), value.into()]);
    request.mcpu.iter().for_each(|mcpu| flag("--mcpu", mcpu));
    request.mtriple.iter().for_each(|mtriple| flag("--mtriple", mtriple));
    request.clang.defines.iter().for_each(|define| flag("-D", define));
    request.clang.includes.iter().for_each(|folder| flag("-I", &folder.to_string_lossy()));
    request.clang.standard.iter().for_each(|standard| flag("--cl-std", standard));
    request.assembler.defsyms.iter().for_each(|defsym| flag("--defsym", defsym));
    if kernel.kind != EntryKind::Fragment {
        [("--kernel", &kernel.name), ("--global", &size), ("--local", &size)]
            .iter()
            .for_each(|(name, value)| flag(name, value));
    }
    specs(program, kernel).iter().for_each(|spec| flag("--arg", spec));
    words.extend(request.clang.options.iter().map(|option| <&str>::from(option).into()));
    shell_line(words)
}

pub fn args_line(program: &Loaded, kernel: &Kernel) -> String {
    format!("args = {}", toml::Value::from(specs(program, kernel)))
}

/// `request` with one dispatch of `kernel`, whose buffers are named after its parameters.
pub fn launch_file(request: &JobRequest, program: &Loaded, kernel: &Kernel) -> Result<String> {
    let mut request = JobRequest { buffers: Default::default(), ..request.clone() };
    let size = Some(group_size(kernel));
    let mut dispatch =
        DispatchRequest { kernel: Some(kernel.name.clone()), global: size.clone(), local: size, ..Default::default() };
    for (index, (parameter, spec)) in kernel.parameters.iter().flatten().zip(specs(program, kernel)).enumerate() {
        if parameter.kind != ParameterKind::Global {
            dispatch.args.push(spec.parse()?);
            continue;
        }
        let is_usable =
            parameter.name.starts_with(char::is_alphabetic) && !request.buffers.contains_key(&parameter.name);
        let name = if is_usable { parameter.name.clone() } else { format!("arg{index}") };
        dispatch.args.push(format!("@{name}").parse()?);
        request.buffers.insert(name, spec.parse()?);
    }
    JobRequest { dispatches: vec![dispatch], ..request }.to_toml()
}
