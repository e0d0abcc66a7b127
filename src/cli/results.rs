//! The flags that say what to do with a run's results: `--save`, `--print`, `--expect`, `--dump` and `--json`.

use std::path::{Path, PathBuf};

use gcnsim_api::error::Result;
use gcnsim_api::expect::Expectation;
use gcnsim_api::files::Outputs;
use gcnsim_api::launch::data;
use gcnsim_api::launch::{Job, Run};
use gcnsim_api::report::{BufferReport, RunReport};
use gcnsim_launch::BufferId;
use serde::Serialize;

use super::report::Report;
use super::{Status, output};

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub(crate) struct ResultOptions {
    /// Write a buffer (an argument's number, or a launch file's name) as raw bytes, or as NumPy for .npy
    #[arg(long, value_name = "N=PATH", value_parser = buffer_and_path)]
    save: Vec<(String, PathBuf)>,
    /// Show a buffer
    #[arg(long, value_name = "N")]
    print: Vec<String>,
    /// Compare a buffer with a raw or .npy file
    #[arg(long, value_name = "N=PATH", value_parser = buffer_and_path)]
    expect: Vec<(String, PathBuf)>,
    /// Let floats differ from --expect by this many units in the last place [default: bit for bit]
    #[arg(long, value_name = "N", requires = "expect")]
    ulp: Option<u64>,
    /// Show registers of the first wavefront at its end
    #[arg(long, value_name = "REG[,REG]", value_delimiter = ',')]
    dump: Vec<String>,
    /// Write one JSON object to standard output, and nothing else
    #[arg(long)]
    pub json: bool,
}

fn buffer_and_path(text: &str) -> Result<(String, PathBuf), &'static str> {
    let pair = text.split_once('=').filter(|(_, path)| !path.is_empty());
    pair.map(|(buffer, path)| (buffer.into(), path.into())).ok_or("write BUFFER=PATH, such as 0=out.bin")
}

/// [`ResultOptions`], checked against a job before it runs, so that a mistake costs no run.
pub(crate) struct Results {
    saves: Vec<(BufferId, PathBuf)>,
    prints: Vec<(String, BufferId)>,
    expectations: Vec<Expectation>,
    pub outputs: Outputs,
    pub json: bool,
}

impl ResultOptions {
    pub fn attach(self, job: &mut Job) -> Result<Results> {
        self.attach_with_inputs(job, &[])
    }

    /// `others` are files that the command reads besides the job's.
    pub fn attach_with_inputs(self, job: &mut Job, others: &[PathBuf]) -> Result<Results> {
        if let Some(last) = job.dispatches.last_mut() {
            last.dumps = self.dump;
        }
        let mut inputs = [&job.inputs(), others].concat();
        inputs.extend(self.expect.iter().map(|(_, path)| path.clone()));
        let mut outputs = Outputs::sparing(&inputs);
        let save = |(name, path): (String, PathBuf)| {
            data::check_format(&path, "write")?;
            outputs.claim(&path)?;
            Ok((job.buffer(&name)?, path))
        };
        Ok(Results {
            saves: self.save.into_iter().map(save).collect::<Result<_>>()?,
            prints: self.print.into_iter().map(|name| job.buffer(&name).map(|id| (name, id))).collect::<Result<_>>()?,
            expectations: self
                .expect
                .iter()
                .map(|(name, path)| Expectation::new(job, name, path, self.ulp))
                .collect::<Result<_>>()?,
            outputs,
            json: self.json,
        })
    }
}

impl Results {
    /// Compares, saves and prints. Any finding gives [`Status::Finding`].
    pub fn finish(self, job: &Job, mut report: Report, own_keys: &impl Serialize) -> Result<Status> {
        let memory = &job.memory;
        let findings = &mut report.run.outcome.findings;
        findings.extend(self.expectations.iter().filter_map(|expected| expected.compare(job)));
        let status = if findings.is_empty() { Status::Clean } else { Status::Finding };
        for (id, path) in self.saves.iter().filter(|(_, path)| may_write(path, &report.run)) {
            data::save(path, &memory.buffers[id.0], &memory.formats[id.0])?;
        }
        let shown: Vec<_> = self.prints.iter().map(|(name, id)| (name.as_str(), BufferReport::of(job, *id))).collect();
        if self.json {
            output::print_json(
                &RunReport::new(&report.run, own_keys).with_buffers(shown).with_debug_commands(&report.commands),
            )?;
        } else {
            report.print(&shown)?;
        }
        Ok(status)
    }
}

/// What a fault left half done is no result, and must not pass for one or replace one. Says so where that holds.
pub(crate) fn may_write(path: &Path, run: &Run) -> bool {
    if run.is_cut_short() {
        output::print_note(&format!("{} is not written, as the run did not reach its end\n", path.display()));
    }
    !run.is_cut_short()
}
