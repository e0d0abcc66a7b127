//! `gcnsim run|check|profile|debug -- PROGRAM`.

mod summary;

use std::ffi::OsString;
use std::path::PathBuf;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::files;
use gcnsim_api::toolchain::ClangOptions;
use gcnsim_isa::Processor;
use gcnsim_runtime::{Entry, Mode, Settings};

use self::summary::Summary;
use super::campaigns::make_folder;
use super::check_flags::CheckFlags;
use super::debug::Controls;
use super::source_flags::ClangFlags;
use super::{Status, output};

/// The commands that can stand before a program.
const COMMANDS: [&str; 4] = ["run", "check", "profile", "debug"];

#[derive(clap::Parser)]
#[command(name = "gcnsim")]
pub(super) enum Command {
    /// Run an OpenCL or HIP program on the simulator
    Run {
        #[arg(long, value_parser = ["fast", "timed"], default_value = "fast")]
        engine: String,
        #[command(flatten)]
        options: Options,
    },
    /// Run an OpenCL or HIP program, and find the faults of its kernels and of its use of memory
    Check {
        #[command(flatten)]
        options: Options,
        /// Show at most this many findings [default: all]
        #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
        max_findings: usize,
        #[command(flatten)]
        checks: CheckFlags,
    },
    /// Run an OpenCL or HIP program, and count the cycles of each kernel
    Profile {
        #[command(flatten)]
        options: Options,
    },
    /// Run an OpenCL or HIP program, and step through the launches that --kernel or --launch names, or else the first
    Debug {
        #[command(flatten)]
        controls: Controls,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(clap::Args)]
pub(super) struct Options {
    /// The device [default: gfx900, or one that a HIP program has code for]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Attend only to this kernel, and run the others on the fast engine; repeatable
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// The same for launches, which count from 0
    #[arg(long, value_name = "N,..", value_delimiter = ',')]
    launch: Vec<u64>,
    /// Write the findings and each launch's report as JSON
    #[arg(long, value_name = "PATH")]
    report: Option<PathBuf>,
    /// Save those launches in this folder, each as a launch file with its program and buffers
    #[arg(long, value_name = "DIR")]
    capture: Option<PathBuf>,
    /// How functions find their LDS variables [default: hybrid]
    #[arg(long, value_name = "STRATEGY", value_parser = ["hybrid", "module", "table", "kernel"])]
    lds_strategy: Option<String>,
    /// Instructions that one wavefront may execute; 0 for no limit [default: 100000000]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Host threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
    #[command(flatten)]
    clang: ClangFlags,
}

/// Whether a command line puts one of those commands before a program. `--` may also just end the flags before a file.
pub(super) fn is_meant(words: &[OsString]) -> bool {
    let Some(dashes) = words.iter().position(|word| word == "--") else { return false };
    let is_a_kernel = |path: &OsString| {
        let ending = std::path::Path::new(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let is_input = "ll bc cl hip s asm hsaco co o elf bin toml".split(' ').any(|known| known == ending);
        path == "-" || path.to_string_lossy().starts_with("example:") || is_input && !is_executable(path)
    };
    words.get(1).is_some_and(|word| COMMANDS.iter().any(|command| word == command))
        && !matches!(&words[dashes + 1..], [only] if is_a_kernel(only))
}

/// A host program may be called `a.bin`, and a code object may have the mode of one.
fn is_executable(path: &OsString) -> bool {
    const X86_64: [u8; 2] = [0x3e, 0];
    let mut start = [0; 20];
    let is_read =
        std::fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start)).is_ok();
    is_read && start.starts_with(b"\x7fELF") && start[16] != 1 && start[18..] == X86_64
}

impl Command {
    pub fn run(self) -> Result<Status> {
        let mut settings = Settings::default();
        let mut controls = None;
        let mut max_findings = 0;
        let options;
        (settings.mode, options) = match self {
            Command::Run { engine, options } => (if engine == "timed" { Mode::Timed } else { Mode::Run }, options),
            Command::Profile { options } => (Mode::Profile, options),
            Command::Check { options, max_findings: most, checks } => {
                settings.check = checks.into();
                max_findings = most;
                (Mode::Check, options)
            }
            Command::Debug { controls: own, options } => {
                own.check_usable()?;
                controls = Some(own);
                (Mode::Debug, options)
            }
        };
        // The program may change its folder.
        let absolute = |path: &PathBuf| std::path::absolute(path).map_err(|error| files::cannot("find", path, error));
        options.mcpu.as_deref().map(Processor::from_name).transpose()?;
        options
            .report
            .iter()
            .try_for_each(|path| files::check_output(path, &Vec::from_iter(options.program.iter().map(Into::into))))?;
        options.capture.iter().try_for_each(|folder| make_folder(folder))?;
        let mut clang = ClangOptions::from(options.clang);
        clang.includes = clang.includes.iter().map(absolute).collect::<Result<_>>()?;
        let settings = Settings {
            mcpu: options.mcpu,
            lds_strategy: options.lds_strategy,
            threads: options.threads.map(Into::into),
            max_steps: options.max_steps,
            clang_path: clang
                .path
                .as_ref()
                .map(|path| if path.components().count() > 1 { absolute(path) } else { Ok(path.clone()) })
                .transpose()?,
            clang,
            kernels: options.kernel,
            launches: options.launch,
            capture: options.capture.as_ref().map(absolute).transpose()?,
            reports: options.report.is_some(),
            ..settings
        };
        let mut summary = Summary::new(&settings, max_findings);
        let status = gcnsim_runtime::wrap(&settings, &options.program, |entry| match (entry, &controls) {
            (Entry::Stopped(path), Some(controls)) => {
                let debugged = controls.debug_file(&path);
                let resumed = std::fs::remove_file(&path).map_err(|error| files::cannot("remove", &path, error));
                debugged
                    .and(resumed)
                    .err()
                    .into_iter()
                    .for_each(|error: Error| summary.add(Entry::Error(error.to_string())));
            }
            (entry, _) => summary.add(entry),
        })?;
        output::print_styled_note(&summary.conclusion());
        if let Some(path) = &options.report {
            files::write(path, output::json_line(&summary.report(status))?.as_bytes())?;
        }
        Ok(if status == 0 { summary.status() } else { Status::Program(status) })
    }
}
