//! Runs an `llc` as the compiler under test.

use std::path::Path;
use std::time::Duration;

use super::Tool;
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Llc {
    pub tool: Tool,
    pub arguments: Vec<String>,
    /// Past this, it counts as hung.
    pub time_limit: Duration,
}

pub(crate) enum LlcResult {
    Object(Vec<u8>),
    /// It crashed, hung or gave up: the compiler's fault. The text says how.
    Failed(String),
}

impl Llc {
    pub fn find(chosen: Option<&Path>, arguments: &[String]) -> Result<Self> {
        Ok(Llc { tool: Tool::find("llc", chosen)?, arguments: arguments.into(), time_limit: Duration::from_secs(30) })
    }

    /// An error means that this `llc` cannot be asked: it cannot read the IR, or does not take the flags.
    pub fn compile(&self, ir: &str, processor: &str, triple: &str) -> Result<LlcResult> {
        let ours = [
            format!("-mtriple={triple}"),
            format!("-mcpu={processor}"),
            "-filetype=obj".into(),
            "-o".into(),
            "-".into(),
        ];
        let finished = self.tool.run(self.arguments.iter().chain(&ours), ir.as_bytes(), self.time_limit)?;
        let name = self.tool.path.display();
        let cause = cause(&finished.errors);
        match finished.status {
            None => Ok(LlcResult::Failed(format!("{name} did not finish in {} s", self.time_limit.as_secs()))),
            Some(_) if finished.errors.contains("is not a recognized processor") => {
                Err(Error::new(format!("{name} is too old for {processor}")))
            }
            Some(status) if status.success() => Ok(LlcResult::Object(finished.output)),
            Some(_)
                if finished.errors.contains(" <stdin>:") || finished.errors.contains("module cannot be verified") =>
            {
                Err(Error::new(format!("{name} is too old to read this IR, or rejects it: {cause}"))
                    .help("choose a newer one with --llc"))
            }
            Some(_)
                if ["Unknown command line argument", " option: ", "unable to get target"]
                    .iter()
                    .any(|text| cause.contains(text)) =>
            {
                Err(Error::new(format!("{name} does not take these flags: {cause}")))
            }
            Some(status) => Ok(LlcResult::Failed(format!("{name} failed ({status}): {cause}"))),
        }
    }
}

/// The line that says most: the first that is no warning or, after a bare crash, the pass that was running.
fn cause(errors: &str) -> &str {
    let first = errors.lines().find(|line| !line.trim().is_empty() && !line.starts_with("warning"));
    let pass = errors.lines().rev().find_map(|line| Some(&line[line.find("Running pass")?..]));
    first.filter(|line| !line.starts_with("PLEASE submit")).or(pass).or(first).unwrap_or("no message")
}
