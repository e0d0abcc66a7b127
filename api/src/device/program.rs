//! A program, before any device has it.

use std::fmt;
use std::path::Path;

use crate::error::{Error, Result};
use crate::launch::{JobRequest, Origin};
use crate::program::{EntryPoints, Language, LoadOptions, Loaded};

/// A program for one processor. Cloning it is cheap.
///
/// `processor` is a name such as `gfx803` or `fiji`. With `None` it is the program's own, or else `gfx900`.
#[derive(Clone)]
pub struct Program {
    pub(super) request: JobRequest,
    pub(super) loaded: Loaded,
}

impl Program {
    /// Reads LLVM IR (`.ll`), assembly (`.s`), a code object or raw words (`.bin`). OpenCL C (`.cl`) needs a `clang`
    /// on `PATH`, and bitcode (`.bc`) an `llvm-dis`.
    pub fn open(path: impl AsRef<Path>, processor: Option<&str>) -> Result<Self, Error> {
        let request = request_for(path.as_ref(), processor);
        Ok(Program { loaded: request.load(EntryPoints::All)?, request })
    }

    /// From the text of LLVM IR.
    ///
    /// ```
    /// # use gcnsim_api as gcnsim;
    /// let error = gcnsim::Program::from_ir("define amdgpu_kernel void @k() {\n  ret i32\n}", None).unwrap_err();
    /// assert!(error.to_string().starts_with("<ir>:"));
    /// ```
    pub fn from_ir(text: &str, processor: Option<&str>) -> Result<Self, Error> {
        Program::from_memory("<ir>", Language::Ir, text.as_bytes(), processor)
    }

    /// From assembly in LLVM's syntax.
    pub fn from_assembly(text: &str, processor: Option<&str>) -> Result<Self, Error> {
        Program::from_memory("<assembly>", Language::Assembly, text.as_bytes(), processor)
    }

    /// From the bytes of an ELF code object or of an offload bundle.
    pub fn from_code_object(bytes: &[u8], processor: Option<&str>) -> Result<Self, Error> {
        Program::from_memory("<code object>", Language::CodeObject, bytes, processor)
    }

    /// The processor that it is for, such as `gfx900`.
    pub fn processor(&self) -> &str {
        self.loaded.processor().name
    }

    fn from_memory(name: &str, language: Language, bytes: &[u8], processor: Option<&str>) -> Result<Self> {
        let request = request_for(Path::new(name), processor);
        let options = LoadOptions { entry_points: EntryPoints::All, ..request.load_options() };
        Ok(Program { loaded: Loaded::new(&request.program, language, bytes, &options)?, request })
    }
}

fn request_for(path: &Path, processor: Option<&str>) -> JobRequest {
    JobRequest { mcpu: processor.map(Into::into), origin: Origin::Library, ..JobRequest::for_program(path) }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Program({:?}, {})", self.loaded.source.name, self.processor())
    }
}
