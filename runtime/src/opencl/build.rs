//! From source and a string of options to a binary.

use std::fs;
use std::path::{Component, Path};

use gcnsim_api::error::{Error, Result};
use gcnsim_api::files::{self, cannot};
use gcnsim_api::toolchain::{BuildOption, ClangOptions, TranslationUnit};
use opencl_sys::*;

use super::cache;
use super::executable::Binary;
use crate::Settings;
use crate::gpu::processor;

#[derive(Default)]
pub struct Options {
    clang: ClangOptions,
    pub makes_library: bool,
}

impl Options {
    /// The error is for the build log.
    pub fn parse(text: &str, is_for_linker: bool) -> Result<Options> {
        if !is_for_linker {
            return Ok(Options { clang: ClangOptions::parse(text)?, makes_library: false });
        }
        let mut options = Options::default();
        for word in text.split_whitespace() {
            match word {
                "-create-library" => options.makes_library = true,
                "-enable-link-options" | "-g" => {}
                _ if let Ok(option) = word.parse::<BuildOption>() => options.clang.options.push(option),
                _ => return Err(Error::new(format!("`{word}` is no option of the linker"))),
            }
        }
        Ok(options)
    }

    /// With what a runtime adds, and what the user has.
    fn unit(&self, name: &str, source: &str) -> TranslationUnit {
        let settings = Settings::get();
        let mut options = self.clang.clone();
        options.override_with(ClangOptions { path: settings.clang_path.clone(), ..settings.clang.clone() });
        options.defines.splice(0..0, ["__OPENCL_VERSION__=120", "__IMAGE_SUPPORT__=1"].map(Into::into));
        options.options.push(BuildOption::KernelArgInfo);
        if options.standard.as_deref().is_none_or(|standard| standard.starts_with("CL1")) {
            options.options.push(BuildOption::UniformWorkGroupSize);
        }
        let text = format!("#line 1 \"{name}\"\n{}\n", source.trim_start_matches('\u{feff}'));
        // Under a name that no file has, clang is given the text.
        TranslationUnit {
            path: Path::new("<memory>").join(name),
            text: text.as_bytes().into(),
            processor: processor(),
            options,
            is_hip: false,
        }
    }
}

/// The same for one text in every run, so that a suppression can name it.
fn name_of(source: &str) -> String {
    format!("program-{}.cl", &cache::digest(source.as_bytes())[..8])
}

pub fn build(source: &str, options: &Options) -> Result<Binary> {
    let name = name_of(source);
    let unit = options.unit(&name, source);
    let key = [unit.fingerprint()?, format!("{:?}", Settings::get().lds_strategy).into_bytes()].concat();
    cache::get_or_build(&key, || Binary::executable(&name, source, unit.compile()?))
}

/// `headers` are the names and texts of files that it may include.
pub fn compile(source: &str, mut options: Options, headers: &[(String, String)]) -> Result<Binary> {
    let folder = tempfile::tempdir().map_err(|error| cannot("write in", &std::env::temp_dir(), error))?;
    // Of two with one name, the first counts.
    for (name, text) in headers.iter().rev() {
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(Error::new(format!(
                "the name of the header `{name}` leaves its folder, which is not supported"
            )));
        }
        let path = folder.path().join(name);
        fs::create_dir_all(files::folder_of(&path)).map_err(|error| cannot("write", &path, error))?;
        files::write(&path, text.as_bytes())?;
    }
    options.clang.includes.insert(0, folder.path().into());
    let name = name_of(source);
    Ok(Binary::unlinked(
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        &name,
        source,
        options.unit(&name, source).unoptimised()?,
    ))
}

pub fn link(inputs: &[&Binary], options: &Options) -> Result<Binary> {
    let (name, source) = inputs.first().map_or(("", ""), |first| (&first.name, &first.source));
    let compiled =
        options.unit(name, "").link(&Vec::from_iter(inputs.iter().map(|input| input.unoptimised.as_str())))?;
    match options.makes_library {
        true => {
            Ok(Binary::unlinked(CL_PROGRAM_BINARY_TYPE_LIBRARY, name, source, compiled.unoptimised.unwrap_or_default()))
        }
        false => Binary::executable(name, source, compiled),
    }
}
