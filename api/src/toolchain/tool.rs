//! Finds and runs one of LLVM's programs.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs};

use wait_timeout::ChildExt;

use crate::error::{Error, Result};
use crate::files::MAX_FILE_BYTES;

const TIME_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub struct Tool {
    pub path: PathBuf,
}

/// What a tool left behind. `status` is none where it was stopped for taking too long.
pub(super) struct Finished {
    pub status: Option<ExitStatus>,
    pub output: Vec<u8>,
    pub errors: String,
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
        let newest = Tool::on_path(name).into_iter().min_by_key(|tool| std::cmp::Reverse(tool.version()));
        let package = if name == "clang" { "clang" } else { "llvm" };
        newest.ok_or_else(|| {
            Error::new(format!("this needs `{name}`, and neither it nor a `{name}-NN` is on PATH"))
                .help(format!("install the package `{package}`"))
        })
    }

    /// Every `name` and `name-NN` on PATH.
    pub fn on_path(name: &str) -> Vec<Self> {
        let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let paths = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        paths.map(|path| Tool { path }).filter(|tool| tool.is_called(name) && tool.path.is_file()).collect()
    }

    /// Whether its file is `name` or `name-NN`.
    pub fn is_called(&self, name: &str) -> bool {
        let Some(suffix) = self.file_name().and_then(|file| file.strip_prefix(name)) else { return false };
        suffix.is_empty() || suffix.strip_prefix('-').is_some_and(|version| version.parse::<u32>().is_ok())
    }

    fn file_name(&self) -> Option<&str> {
        self.path.file_name()?.to_str()?.strip_suffix(env::consts::EXE_SUFFIX)
    }

    /// LLVM's major version. Asking takes a process, so a name that tells is believed.
    pub fn version(&self) -> Option<u32> {
        let named = self.file_name().and_then(|file| file.rsplit_once('-')?.1.parse().ok());
        named.or_else(|| self.reported_version())
    }

    /// The line in which it gives its version.
    pub fn banner(&self) -> Option<String> {
        let output = self.run(["--version"], &[], TIME_LIMIT).ok()?.output;
        String::from_utf8_lossy(&output).lines().find(|line| line.contains("version ")).map(|line| line.trim().into())
    }

    fn reported_version(&self) -> Option<u32> {
        self.banner()?.split_once("version ")?.1.split('.').next()?.parse().ok()
    }

    /// The streams are files, not pipes, so that a tool that never reads or never stops writing cannot block us.
    pub(super) fn run(
        &self,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        input: &[u8],
        limit: Duration,
    ) -> Result<Finished> {
        let run = || -> io::Result<Finished> {
            let mut stdin = tempfile::tempfile()?;
            let stdout = tempfile::tempfile()?;
            let stderr = tempfile::tempfile()?;
            stdin.write_all(input)?;
            stdin.rewind()?;
            let mut command = Command::new(&self.path);
            // Symbolising a crash takes LLVM seconds.
            command.args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
            let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
            let start = Instant::now();
            let mut status = None;
            while status.is_none() && start.elapsed() < limit && !is_running_away(child.id()) {
                status = child.wait_timeout(limit.saturating_sub(start.elapsed()).min(Duration::from_secs(1)))?;
            }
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
    pub(super) fn output(
        &self,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        input: &[u8],
        task: &str,
    ) -> Result<Vec<u8>> {
        let finished = self.run(arguments, input, TIME_LIMIT)?;
        if finished.succeeded() {
            return Ok(finished.output);
        }
        let cause = if finished.status.is_some() { finished.errors.trim_end() } else { "it did not finish in time" };
        Err(Error::new(format!("{} cannot {task}:\n{cause}", self.path.display())))
    }
}

/// A compiler in an endless loop may take a gigabyte a second, and starve all else. Only Linux tells.
fn is_running_away(process: u32) -> bool {
    const MAX_PAGES: u64 = 1 << 20;
    let sizes = fs::read_to_string(format!("/proc/{process}/statm")).unwrap_or_default();
    sizes.split(' ').nth(1).and_then(|resident| resident.parse::<u64>().ok()).is_some_and(|pages| pages > MAX_PAGES)
}

/// LLVM bitcode as text.
pub fn disassemble_bitcode(name: &str, bitcode: &[u8]) -> Result<Vec<u8>> {
    let text = Tool::find("llvm-dis", None)?.output(["-o", "-"], bitcode, &format!("read {name}"));
    text.map_err(|error| error.help("the file is damaged, or this llvm-dis is too old to read it"))
}
