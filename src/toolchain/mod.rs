//! The outside tools that some inputs need: `clang`, `llc` and `llvm-dis`. Nothing else in gcnsim starts a process.

mod clang;
mod llc;

use std::ffi::OsStr;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{env, fs};

pub(crate) use clang::{ClangOptions, compile_opencl};
pub(crate) use llc::{Llc, LlcResult};
use wait_timeout::ChildExt;

use crate::error::{Error, Result};
use crate::files::MAX_FILE_BYTES;

const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub path: PathBuf,
}

/// What a tool left behind. `status` is none where it was stopped for taking too long.
struct Finished {
    status: Option<ExitStatus>,
    output: Vec<u8>,
    errors: String,
}

impl Finished {
    fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

impl Tool {
    /// `chosen`, or else the newest of `name` and `name-NN` on PATH, since the plain name is often years old.
    pub fn find(name: &str, chosen: Option<&Path>) -> Result<Self> {
        if let Some(path) = chosen {
            return Ok(Tool { path: path.into() });
        }
        let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let paths = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let versioned = paths.filter_map(|path| {
            let file = path.file_name()?.to_str()?.strip_suffix(env::consts::EXE_SUFFIX)?;
            let suffix = file.strip_prefix(name).filter(|_| path.is_file())?.to_owned();
            let tool = Tool { path };
            let version =
                if suffix.is_empty() { tool.version().unwrap_or(0) } else { suffix.strip_prefix('-')?.parse().ok()? };
            Some((version, tool))
        });
        let newest = versioned.min_by_key(|(version, _)| std::cmp::Reverse(*version));
        let package = if name == "clang" { "clang" } else { "llvm" };
        newest.map(|(_, tool)| tool).ok_or_else(|| {
            Error::new(format!("this needs `{name}`, and neither it nor a `{name}-NN` is on PATH"))
                .help(format!("install the package `{package}`"))
        })
    }

    /// LLVM's major version.
    pub fn version(&self) -> Option<u32> {
        let banner = self.run(["--version"], &[], TIME_LIMIT).ok()?.output;
        String::from_utf8_lossy(&banner).split_once("version ")?.1.split('.').next()?.parse().ok()
    }

    /// The streams are files, not pipes, so that a tool that never reads or never stops writing cannot block us.
    fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>, input: &[u8], limit: Duration) -> Result<Finished> {
        let run = || -> io::Result<Finished> {
            let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
            stdin.write_all(input)?;
            stdin.rewind()?;
            let mut command = Command::new(&self.path);
            // Symbolising a crash takes LLVM seconds.
            command.args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
            let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
            let status = child.wait_timeout(limit)?;
            if status.is_none() {
                child.kill()?;
                child.wait()?;
            }
            let contents = |mut file: fs::File| -> io::Result<Vec<u8>> {
                let mut bytes = Vec::new();
                file.rewind()?;
                file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map(|_| bytes)
            };
            let errors = String::from_utf8_lossy(&contents(stderr)?).into_owned();
            Ok(Finished { status, output: contents(stdout)?, errors })
        };
        run().map_err(|error| Error::new(format!("cannot run {}: {error}", self.path.display())))
    }

    /// The tool's output, or its complaint as an error.
    fn output(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>, input: &[u8], task: &str) -> Result<Vec<u8>> {
        let finished = self.run(arguments, input, TIME_LIMIT)?;
        if finished.succeeded() {
            return Ok(finished.output);
        }
        let cause = if finished.status.is_some() { finished.errors.trim_end() } else { "it did not finish in time" };
        Err(Error::new(format!("{} cannot {task}:\n{cause}", self.path.display())))
    }
}

/// LLVM bitcode as text.
pub(crate) fn disassemble_bitcode(name: &str, bitcode: &[u8]) -> Result<Vec<u8>> {
    let text = Tool::find("llvm-dis", None)?.output(["-o", "-"], bitcode, &format!("read {name}"));
    text.map_err(|error| error.help("the file is damaged, or this llvm-dis is too old to read it"))
}
