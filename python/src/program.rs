//! A loaded program, and what it says of its kernels.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use gcnsim_api::error::{Error, Result};
use gcnsim_api::info::Chip;
use gcnsim_api::launch::{JobRequest, Maker, Origin, parameter_types};
use gcnsim_api::program::{EntryPoints, Language, LoadOptions, Loaded, is_for_the_runtime};
use gcnsim_api::toolchain::ClangOptions;
use gcnsim_object::{Parameter, ParameterKind};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::interrupt::interruptibly;
use crate::launch::{Answer, Module, Request};
use crate::raise;

#[pyclass(frozen)]
pub struct Program {
    loaded: Loaded,
    /// Its launches take turns, as they share its global variables.
    module: Mutex<Module>,
    /// For profiles, where no compiler was chosen. It is made when first needed.
    shipped: Option<OnceLock<Result<Option<Mutex<Module>>>>>,
}

enum Input {
    Text(String),
    Bytes(Vec<u8>),
    Path(PathBuf),
}

#[derive(FromPyObject)]
struct Options {
    mcpu: Option<String>,
    build_options: String,
    compiler: Option<String>,
}

/// A name, a description, whether it is a pointer, and the type of its elements.
type Described = (String, String, bool, Option<String>);

fn open(input: Input, options: Options) -> Result<(JobRequest, Loaded)> {
    let mut request = match &input {
        Input::Path(path) => JobRequest::open(path)?,
        _ => JobRequest::for_program(Path::new("-")),
    };
    request.mcpu = options.mcpu.or(request.mcpu);
    request.clang.override_with(ClangOptions::parse(&options.build_options)?);
    let options = LoadOptions { entry_points: EntryPoints::All, ..request.load_options() };
    let loaded = match &input {
        Input::Path(_) => request.load(EntryPoints::All)?,
        Input::Text(text) => Loaded::new(&request.program, Language::of_text(text), text.as_bytes(), &options)?,
        Input::Bytes(bytes) => {
            Loaded::new(Path::new("<bytes>"), Language::of(&request.program, bytes)?, bytes, &options)?
        }
    };
    Ok((JobRequest { origin: Origin::Library, ..request }, loaded))
}

#[pymethods]
impl Program {
    #[new]
    fn new(py: Python, input: &Bound<PyAny>, options: Options) -> PyResult<Program> {
        let input = match (input.cast::<PyBytes>(), input.extract()) {
            (Ok(bytes), _) => Input::Bytes(bytes.as_bytes().into()),
            (_, Ok(text)) => Input::Text(text),
            _ => Input::Path(input.extract()?),
        };
        interruptibly(py, |_| {
            let unknown = |_| Error::new("`compiler` is \"gcnsim\" or \"llvm\"");
            let maker: Option<Maker> = options.compiler.as_deref().map(str::parse).transpose().map_err(unknown)?;
            let (request, loaded) = open(input, options)?;
            Ok(Program {
                module: Module::new(request, &loaded, maker)?.into(),
                shipped: maker.is_none().then(OnceLock::new),
                loaded,
            })
        })
    }

    #[getter]
    fn mcpu(&self) -> &str {
        self.loaded.processor().name
    }

    fn kernels(&self) -> Vec<String> {
        let own = self.loaded.kernels().iter().filter(|kernel| !is_for_the_runtime(&kernel.name));
        own.map(|kernel| kernel.display_name()).collect()
    }

    /// None where the program does not record them.
    fn parameters(&self, kernel: &str) -> PyResult<Option<Vec<Described>>> {
        let kernel = self.loaded.entry_point(Some(kernel)).map_err(raise)?;
        let elements = parameter_types::elements(&self.loaded, kernel);
        let describe = |(parameter, element): (&Parameter, Option<_>)| {
            let element = element.map(|element| format!("{element}"));
            (parameter.name.clone(), parameter.to_string(), parameter.kind != ParameterKind::Value, element)
        };
        Ok(kernel.parameters.as_ref().map(|parameters| parameters.iter().zip(elements).map(describe).collect()))
    }

    /// Its VGPRs, its bytes of private memory, and the most work-items in a workgroup.
    fn resources(&self, kernel: &str) -> PyResult<(u16, u32, Option<u32>)> {
        let kernel = self.loaded.entry_point(Some(kernel)).map_err(raise)?;
        Ok((kernel.descriptor.vgprs, kernel.descriptor.scratch_bytes, kernel.max_group_items))
    }

    fn launch(&self, py: Python, request: Request) -> PyResult<Answer> {
        fn lock(module: &Mutex<Module>) -> MutexGuard<'_, Module> {
            module.lock().unwrap_or_else(PoisonError::into_inner)
        }
        interruptibly(py, |progress| {
            let make = || Ok(lock(&self.module).as_it_ships()?.map(Mutex::new));
            let shipped =
                self.shipped.as_ref().filter(|_| request.is_profile()).map(|cell| cell.get_or_init(make).as_ref());
            let shipped = shipped.transpose().map_err(Error::clone)?.and_then(Option::as_ref);
            lock(shipped.unwrap_or(&self.module)).launch(request, progress)
        })
    }
}

/// A processor's own name, its compute units and its bytes of LDS.
#[pyfunction]
pub fn chip(name: &str) -> PyResult<(&'static str, u32, u32)> {
    let chip = Chip::named(name).map_err(raise)?;
    Ok((chip.name, chip.compute_units, chip.lds_bytes))
}
