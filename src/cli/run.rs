//! `gcnsim run`.

use std::path::PathBuf;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::report::{TimingReport, totals};
use gcnsim_api::run;
use gcnsim_api::text::counted;
use gcnsim_api::trace::Trace;
use gcnsim_sim::timing::Timing;

use super::Status;
use super::options::{CompilerFlag, LaunchOptions};
use super::progress::Watch;
use super::report::Report;
use super::results::ResultOptions;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gcnsim run example:reduce --print sums
  gcnsim run saxpy.cl --global 1024 --arg 'f32[1024]' --arg 'f32[1024]=iota' --arg f32:2 --arg u32:1024 --save 0=y.npy
  gcnsim run shader.bin --mcpu gfx700 --set v1=lane --dump v2")]
pub(super) struct Run {
    #[arg(long, value_enum, default_value_t = Engine::Fast)]
    engine: Engine,
    /// Write a JSON line for each instruction executed, with what it wrote
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    compiler: CompilerFlag,
    #[command(flatten)]
    results: ResultOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Engine {
    /// Runs the machine code
    Fast,
    /// Runs the machine code and counts cycles
    Timed,
    /// Interprets the IR without compiling it
    Reference,
}

impl Run {
    pub fn run(self) -> Result<Status> {
        let mut job = self.compiler.apply(self.launch.job()?)?;
        let mut results = self.results.attach(&mut job)?;
        if self.trace.is_some() && self.engine == Engine::Reference {
            return Err(Error::new("--trace lists machine instructions, and the reference engine runs none"));
        }
        if self.compiler.compiler.is_some() && self.engine == Engine::Reference {
            return Err(Error::new("--compiler chooses machine code, and the reference engine runs none"));
        }
        let trace = self.trace.map(|path| Trace::create(&path, &mut results.outputs, &mut job)).transpose()?;
        let watch = Watch::start(&job.dispatches, 1);
        let (run, timing) = match self.engine {
            Engine::Fast => (run::fast(&mut job, trace.as_ref())?, None),
            Engine::Timed => run::timed(&mut job, trace.as_ref()).map(|(run, timing)| (run, Some(timing)))?,
            Engine::Reference => (run::reference(&mut job)?, None),
        };
        drop(watch);
        trace.map(Trace::finish).transpose()?;
        let mut report = Report::new(run);
        report.text = timing.map(|timing| format!("{}{}\n", timing_text(&timing), totals(&report.run)));
        results.finish(&job, report, &timing.map(TimingReport::from))
    }
}

fn timing_text(Timing { cycles, occupancy, lds, .. }: &Timing) -> String {
    let instructions = counted(lds.instructions, "instruction");
    format!(
        "{cycles} cycles at {occupancy}\nLDS: {instructions}, {} cycles, {} of them in bank conflicts\n",
        lds.cycles, lds.conflict_cycles
    )
}
