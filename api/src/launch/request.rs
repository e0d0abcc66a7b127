//! A launch as the user wrote it down: the contents of a launch file, which flags may then override.
//!
//! Users store these files, so a key keeps its name and meaning for good; see `docs/launch-files.md`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gcnsim_isa::{Diagnostic, WAVE_LANES};
use gcnsim_launch::Grid;
use gcnsim_object::Kernel;
use gcnsim_sim::timing::Overrides;
use serde::{Deserialize, Serialize};

use super::check_options::CheckOptions;
use super::spec::{AttributeSpec, Preset, Spec};
use super::verify_options::VerifyOptions;
use super::written::Written;
use crate::error::{Error, Result, Source};
use crate::examples::Example;
use crate::files;
use crate::program::{AssemblerOptions, EntryPoints, LoadOptions, Loaded};
use crate::toolchain::ClangOptions;

pub const SCHEMA: u32 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct JobRequest {
    pub schema: u32,
    pub program: PathBuf,
    pub mcpu: Option<String>,
    pub mtriple: Option<String>,
    pub lds_strategy: Option<String>,
    pub seed: Option<u64>,
    pub max_steps: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub clang: ClangOptions,
    #[serde(default, skip_serializing_if = "is_default")]
    pub assembler: AssemblerOptions,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verify: VerifyOptions,
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: CheckOptions,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timing: Overrides,
    #[serde(default, skip_serializing_if = "is_default")]
    pub buffers: BTreeMap<String, Written<Spec>>,
    /// Where named buffers lie, for a launch whose data holds pointers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub addresses: BTreeMap<String, u64>,
    pub image: Option<LoadedImage>,
    #[serde(default, rename = "dispatch")]
    pub dispatches: Vec<DispatchRequest>,
    #[serde(skip)]
    pub origin: Origin,
}

/// A code object as it lay in memory, with the values that its variables had come to.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct LoadedImage {
    pub address: u64,
    pub file: PathBuf,
}

/// Where the request came from, which is where its paths start.
#[derive(Clone, Debug, Default)]
pub enum Origin {
    #[default]
    Flags,
    Library,
    File(PathBuf),
    Example(&'static Example),
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DispatchRequest {
    pub kernel: Option<String>,
    pub global: Option<Vec<u32>>,
    pub groups: Option<Vec<u32>>,
    pub local: Option<Vec<u32>>,
    pub offset: Option<Vec<u64>>,
    pub dynamic_lds: Option<u32>,
    #[serde(default)]
    pub args: Vec<Written<Spec>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attributes: Vec<Written<AttributeSpec>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub set: Vec<Written<Preset>>,
}

/// Parsing TOML can take a hundred times its size.
const MAX_BYTES: usize = 8 << 20;

impl JobRequest {
    fn of_example(example: &'static Example) -> Result<Self> {
        Ok(JobRequest { origin: Origin::Example(example), ..JobRequest::parse(&example.launch())? })
    }

    /// The request that `input` stands for: `example:NAME`, a launch file, or a program with one dispatch still to describe.
    pub fn open(input: &Path) -> Result<Self> {
        if let Some(name) = input.to_str().and_then(|input| input.strip_prefix("example:")) {
            return JobRequest::of_example(crate::examples::named(name)?);
        }
        if !input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            return Ok(JobRequest::for_program(input));
        }
        let mut request = JobRequest::parse(&Source::from_utf8(&input.to_string_lossy(), &files::read(input)?)?)?;
        request.start_paths_at(input.parent().unwrap_or(input));
        Ok(JobRequest { origin: Origin::File(input.into()), ..request })
    }

    pub fn for_program(program: &Path) -> Self {
        JobRequest {
            schema: SCHEMA,
            program: program.into(),
            dispatches: vec![DispatchRequest::default()],
            ..JobRequest::default()
        }
    }

    pub fn parse(source: &Source) -> Result<Self> {
        // The version comes first: a newer file's unknown keys are not the cause.
        #[derive(Deserialize)]
        struct Versioned {
            schema: Option<toml::Spanned<u32>>,
        }
        if source.text.len() > MAX_BYTES {
            let error = Diagnostic::new(format!("its size exceeds limit {} MiB of a launch file", MAX_BYTES >> 20));
            return Err(source.blame(error.help("give a large buffer as `file:PATH`")));
        }
        let blame = |error| source.blame(toml_diagnostic(&error));
        match toml::from_str::<Versioned>(&source.text).map_err(blame)?.schema {
            None => Err(source.blame(Diagnostic::new("a launch file starts with `schema = 1`"))),
            Some(schema) if *schema.get_ref() != SCHEMA => {
                let message = format!("this gcnsim reads schema {SCHEMA}, not {}", schema.get_ref());
                Err(source.blame(Diagnostic::at(schema.span(), message)))
            }
            Some(_) => toml::from_str(&source.text).map_err(blame),
        }
    }

    /// For the entry points that it dispatches.
    pub fn load_options(&self) -> LoadOptions {
        LoadOptions {
            mcpu: self.mcpu.clone(),
            mtriple: self.mtriple.clone(),
            lds_strategy: self.lds_strategy.clone(),
            clang: self.clang.clone(),
            assembler: self.assembler.clone(),
            entry_points: EntryPoints::Only(self.dispatches.iter().map(|dispatch| dispatch.kernel.clone()).collect()),
        }
    }

    /// Its program, with these entry points.
    pub fn load(&self, entry_points: EntryPoints) -> Result<Loaded> {
        let options = LoadOptions { entry_points, ..self.load_options() };
        match &self.origin {
            Origin::Example(example) => Loaded::open_example(example, &self.program, &options),
            _ => Loaded::open(&self.program, &options),
        }
    }

    /// The files that it names, other than buffers.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let own = match &self.origin {
            Origin::Flags | Origin::Library => None,
            Origin::File(path) => Some(path),
            Origin::Example(_) => return self.verify.against.iter().cloned().collect(),
        };
        [&self.program].into_iter().chain(own).chain(&self.verify.against).cloned().collect()
    }

    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(self).map_err(|error| Error::new(format!("cannot write a launch file: {error}")))
    }

    fn start_paths_at(&mut self, folder: &Path) {
        let code = self.verify.against.as_mut().filter(|against| *against != "llc");
        let llc = self.verify.llc.as_mut().filter(|llc| llc.components().count() > 1);
        let mut specs: Vec<&mut Spec> = self.buffers.values_mut().map(|spec| &mut spec.value).collect();
        for dispatch in &mut self.dispatches {
            specs.extend(dispatch.args.iter_mut().map(|spec| &mut spec.value));
            specs.extend(dispatch.set.iter_mut().map(|preset| &mut preset.value.spec));
        }
        let data = specs.into_iter().filter_map(Spec::path_mut).chain(self.image.as_mut().map(|image| &mut image.file));
        for path in [&mut self.program].into_iter().chain(&mut self.clang.includes).chain(code).chain(llc).chain(data) {
            *path = folder.join(&path);
        }
    }
}

impl DispatchRequest {
    pub fn override_with(&mut self, flags: DispatchRequest) {
        if flags.global.is_some() || flags.groups.is_some() {
            (self.global, self.groups) = (flags.global, flags.groups);
        }
        if !flags.args.is_empty() {
            self.args = flags.args;
        }
        self.kernel = flags.kernel.or(self.kernel.take());
        self.local = flags.local.or(self.local.take());
        self.offset = flags.offset.or(self.offset.take());
        self.dynamic_lds = flags.dynamic_lds.or(self.dynamic_lds);
        self.attributes.retain(|old| !flags.attributes.iter().any(|new| new.value.place() == old.value.place()));
        self.attributes.extend(flags.attributes);
        self.set.extend(flags.set);
    }

    pub fn grid(&self, kernel: &Kernel) -> Result<Grid> {
        let dimensions = self.global.as_ref().or(self.groups.as_ref()).map_or(0, Vec::len);
        let local = match (&self.local, kernel.required_group_size) {
            (Some(local), _) => local.clone(),
            (None, Some(required)) => required.to_vec(),
            (None, None) => vec![self.default_group_items(kernel)],
        };
        let global = match (&self.global, &self.groups) {
            (Some(global), None) => global.clone(),
            (None, Some(groups)) => {
                let items = (0..dimensions).map(|axis| groups[axis].checked_mul(*local.get(axis).unwrap_or(&1)));
                let limit = || Error::new(format!("the grid exceeds limit {} work-items in a dimension", u32::MAX));
                items.collect::<Option<_>>().ok_or_else(limit)?
            }
            (None, None) => {
                let used = local.iter().rposition(|&extent| extent != 1).map_or(1, |last| last + 1);
                local.iter().copied().take(used).collect()
            }
            (Some(_), Some(_)) => return Err(Error::new("give the grid as `global` or as `groups`, not both")),
        };
        let grid = Grid::new(&global, &local, self.offset.as_deref().unwrap_or_default())?;
        let uneven = (0..3).find(|&axis| !grid.global[axis].is_multiple_of(grid.local[axis]));
        if let Some(axis) = uneven
            && kernel.needs_whole_groups
        {
            let message = format!(
                "`{}` was compiled for whole workgroups, and {} work-items are no multiple of {}",
                kernel.name, grid.global[axis], grid.local[axis]
            );
            return Err(Error::new(message)
                .help("choose a size that divides the grid, or compile it without `uniform-work-group-size`"));
        }
        Ok(grid)
    }

    /// A wavefront, or as much of one as the kernel and the grid allow.
    fn default_group_items(&self, kernel: &Kernel) -> u32 {
        let most = kernel.max_group_items.unwrap_or(u32::MAX).clamp(1, WAVE_LANES as u32);
        match self.global.as_deref() {
            Some([items, ..]) if kernel.needs_whole_groups => {
                (1..=most).rfind(|&size| items.is_multiple_of(size)).unwrap_or(1)
            }
            Some([items, ..]) => most.min(*items),
            _ => most,
        }
    }
}

fn toml_diagnostic(error: &toml::de::Error) -> Diagnostic {
    let message = error.message().trim_end();
    let diagnostic =
        Diagnostic { span: error.span().map(Into::into), ..Diagnostic::new(message.replace("field", "key")) };
    // serde quotes the unknown key first and the known ones after it.
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next().filter(|_| message.starts_with("unknown field")) {
        Some(typed) => diagnostic.suggest(typed, quoted),
        None => diagnostic,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        JobRequest::parse(&Source::new("l.toml", text)).unwrap_err().to_string()
    }

    #[test]
    fn a_mistyped_key_gets_its_line_and_a_suggestion() {
        let message = error("schema = 1\nprogram = 'k.ll'\n[[dispatch]]\nglobl = [1]\n");
        assert!(
            message.starts_with("l.toml:4:1: unknown key `globl`") && message.ends_with("(did you mean `global`?)")
        );
    }

    #[test]
    fn a_bad_spec_gets_its_line() {
        assert!(error("schema = 1\nprogram = 'k.ll'\n[buffers]\na = 'f31[4]'").starts_with("l.toml:4:5: unknown type"));
    }

    #[test]
    fn a_newer_schema_is_the_cause_named() {
        assert!(error("schema = 2\nnovelty = 1").contains("reads schema 1, not 2"));
    }

    #[test]
    fn the_workgroup_size_defaults_to_the_required_one_or_a_wavefront() {
        let groups = DispatchRequest { groups: Some(vec![2, 3]), ..Default::default() };
        assert_eq!(
            groups.grid(&Kernel { required_group_size: Some([16, 8, 1]), ..Kernel::default() }).unwrap().global,
            [32, 24, 1]
        );
        let items = DispatchRequest { global: Some(vec![1000]), ..Default::default() };
        assert_eq!(items.grid(&Kernel::default()).unwrap().local, [64, 1, 1]);
        assert_eq!(DispatchRequest::default().grid(&Kernel::default()).unwrap().global, [64, 1, 1]);
    }
}
