//! The flags that say what to load and how to launch it. They override a launch file.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::LazyLock;

use clap::parser::ValueSource;
use clap::{Args, CommandFactory};
use gcnsim_api::error::{Error, Result};
use gcnsim_api::launch::spec::{AttributeSpec, Extents, Preset, Spec};
use gcnsim_api::launch::{DispatchRequest, Job, JobRequest, MAX_THREADS, Maker, Written};
use gcnsim_api::program::AssemblerOptions;
use gcnsim_api::text::shell_line;
use gcnsim_api::verify::choose_maker;
use gcnsim_launch::{Finding, FindingKind};

use super::source_flags::{self, ClangFlags, SymbolFlags};

#[derive(clap::Args)]
pub(crate) struct ProgramOptions {
    /// .ll, .bc, .cl, .s, .S, a code object, .bin, a launch file (.toml), example:NAME, or - for standard input
    pub file: PathBuf,
    /// The processor, such as gfx803 or fiji [default: the file's own, else gfx900]
    #[arg(long, value_name = "CPU", help_heading = "Target")]
    mcpu: Option<String>,
    /// The triple [default: the file's own, else amdgcn-amd-amdhsa; amdgcn-- on gfx6 or with shaders]
    #[arg(long, value_name = "TRIPLE", help_heading = "Target")]
    mtriple: Option<String>,
    /// How functions find their LDS variables [default: hybrid]
    #[arg(long, value_name = "STRATEGY", value_parser = ["hybrid", "module", "table", "kernel"], help_heading = "Target")]
    lds_strategy: Option<String>,
    #[command(flatten)]
    clang: ClangFlags,
    #[command(flatten)]
    symbols: SymbolFlags,
}

impl ProgramOptions {
    pub fn request(self) -> Result<JobRequest> {
        let mut request = JobRequest::open(&self.file)?;
        request.mcpu = self.mcpu.or(request.mcpu);
        request.mtriple = self.mtriple.or(request.mtriple);
        request.lds_strategy = self.lds_strategy.or(request.lds_strategy);
        request.clang.override_with(self.clang.into());
        request.assembler.defsyms.extend(AssemblerOptions::from(self.symbols).defsyms);
        Ok(request)
    }
}

#[derive(clap::Args)]
pub(crate) struct LaunchOptions {
    #[command(flatten)]
    program: ProgramOptions,
    #[command(flatten)]
    dispatch: DispatchOptions,
    /// The seed of `random` buffers [default: 0]
    #[arg(long, value_name = "N", help_heading = "Launch")]
    seed: Option<u64>,
    /// Instructions that one wavefront may execute; 0 for no limit [default: 100000000]
    #[arg(long, value_name = "N", help_heading = "Launch")]
    max_steps: Option<u64>,
    /// Host threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS as i64), help_heading = "Launch")]
    threads: Option<u16>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Launch")]
struct DispatchOptions {
    /// The entry point; needed only where the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The grid, in work-items [default: one workgroup]
    #[arg(long, value_name = "X[,Y[,Z]]", conflicts_with = "groups")]
    global: Option<Extents<u32>>,
    /// The grid, in workgroups
    #[arg(long, value_name = "X[,Y[,Z]]")]
    groups: Option<Extents<u32>>,
    /// The workgroup size [default: the kernel's required size, else 64]
    #[arg(long, value_name = "X[,Y[,Z]]")]
    local: Option<Extents<u32>>,
    /// The global offset
    #[arg(long, value_name = "X[,Y[,Z]]")]
    offset: Option<Extents<u64>>,
    /// The size of `extern __shared__` memory
    #[arg(long, value_name = "BYTES")]
    dynamic_lds: Option<u32>,
    /// Once for each argument: i32:5, u8:1,2, bytes:0a0b, f32[1024][=iota|random|7|1,2,..], file:PATH, local:BYTES, null, lane
    #[arg(long = "arg", value_name = "SPEC")]
    args: Vec<Written<Spec>>,
    /// What interpolation reads
    #[arg(long = "attribute", value_name = "0.x=P0,P10,P20")]
    attributes: Vec<Written<AttributeSpec>>,
    /// A register's starting value, such as s4=u32:5, v1=lane, mode=u32:0xc0 or s[0:3]=f32[64]
    #[arg(long, value_name = "REG=SPEC")]
    set: Vec<Written<Preset>>,
}

impl DispatchOptions {
    fn apply(self, request: &mut JobRequest) -> Result<()> {
        let flags = DispatchRequest {
            kernel: self.kernel,
            global: self.global.map(|extents| extents.0),
            groups: self.groups.map(|extents| extents.0),
            local: self.local.map(|extents| extents.0),
            offset: self.offset.map(|extents| extents.0),
            dynamic_lds: self.dynamic_lds,
            args: self.args,
            attributes: self.attributes,
            set: self.set,
        };
        match &mut request.dispatches[..] {
            _ if flags == DispatchRequest::default() => {}
            [] => request.dispatches.push(flags),
            [only] => only.override_with(flags),
            several => {
                let message = format!("the launch file has {} dispatches, and the flags describe one", several.len());
                return Err(Error::new(message).help("change the file instead"));
            }
        }
        Ok(())
    }
}

impl LaunchOptions {
    /// The request, and the number of threads to run it on.
    pub fn request(self) -> Result<(JobRequest, usize)> {
        let mut request = self.program.request()?;
        self.dispatch.apply(&mut request)?;
        request.seed = self.seed.or(request.seed);
        request.max_steps = self.max_steps.or(request.max_steps);
        let all_cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        Ok((request, self.threads.map_or_else(all_cores, usize::from)))
    }

    pub fn job(self) -> Result<Job> {
        let (request, threads) = self.request()?;
        Job::open(request, threads)
    }
}

#[derive(clap::Args)]
pub(crate) struct CompilerFlag {
    /// Whose code runs, for source or IR [default: gcnsim; llvm for `profile` of source]
    #[arg(long, value_name = "gcnsim|llvm", value_parser = |name: &str| name.parse::<Maker>().map_err(|_| "write gcnsim or llvm"), help_heading = "Target")]
    pub compiler: Option<Maker>,
}

impl CompilerFlag {
    pub fn apply(&self, mut job: Job) -> Result<Job> {
        self.compiler.map_or(Ok(()), |maker| choose_maker(&mut job, maker)).map(|()| job)
    }

    /// For another command to repeat it.
    pub fn words(&self) -> Vec<String> {
        if self.compiler == Some(Maker::Llvm) { vec!["--compiler".into(), "llvm".into()] } else { Vec::new() }
    }
}

/// The command that opens the debugger on this process's launch, at a finding. `flags` choose the code.
pub(crate) fn debug_command(flags: &[String], dispatch: Option<usize>, finding: &Finding) -> String {
    let mut commands = Vec::from_iter(dispatch.map(|dispatch| format!("dispatch {dispatch}")));
    if let Some(site) = finding.sites.iter().find(|site| site.step.is_some()).or(finding.sites.first()) {
        commands.push(format!("wave {}.{}", site.group, site.wave));
        let until = site.pc.map(|pc| format!("{pc:#x}")).or(site.source.as_ref().map(ToString::to_string));
        commands.extend(site.step.map(|step| format!("goto {step}")).or(until.map(|place| format!("until {place}"))));
        commands.extend(site.lane.filter(|_| finding.kind == FindingKind::Mismatch).map(|lane| format!("lane {lane}")));
    }
    let commands = commands.into_iter().flat_map(|command| ["--ex".into(), command]);
    shell_line(["gcnsim".into(), "debug".into()].into_iter().chain([launch_words(), flags].concat()).chain(commands))
}

/// The words of this process's command line that describe the launch, for another command to repeat it.
fn launch_words() -> &'static [String] {
    static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let Some((_, given)) =
            super::Command::command().get_matches_from(source_flags::command_line()).remove_subcommand()
        else {
            return Vec::new();
        };
        let launch = LaunchOptions::augment_args(clap::Command::default());
        let mut words = Vec::new();
        for option in launch.get_arguments() {
            let id = option.get_id().as_str();
            let flag = option
                .get_long()
                .map(|long| format!("--{long}"))
                .or(option.get_short().map(|short| format!("-{short}")));
            let is_given = given.value_source(id) == Some(ValueSource::CommandLine);
            for values in given.get_raw_occurrences(id).filter(|_| is_given).into_iter().flatten() {
                let value = values.map(|value| value.to_string_lossy()).collect::<Vec<_>>().join(",");
                words.extend(flag.clone().into_iter().chain(option.get_action().takes_values().then_some(value)));
            }
        }
        words
    });
    &WORDS
}
