//! Judges a compiler: the reference says what a launch must give, and the compiled program must give it.
//!
//! The compiled program runs with junk in fresh registers and memory, and with the checks of waits, hazards and LDS
//! bounds on, since the right buffers alone would not show those faults.

mod compare;
mod compiler;
mod last_writer;

use std::sync::Arc;

use gcnsim_launch::{AddressSpace, DEFAULT_MAX_STEPS, Dispatch, Finding, FindingKind};
use gcnsim_object::CodeObject;
use gcnsim_reference::{Interpreter, Mode};
use gcnsim_sim::{Device, checks};
use serde::Serialize;

pub use self::compiler::Compiler;
use crate::error::Result;
use crate::launch::{Job, Run};

/// No IR instruction becomes more machine instructions than this, on average over a run.
const EXPANSION: u64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Match,
    /// The compiler is at fault.
    Mismatch,
    Undefined,
    Inconclusive,
}

/// Field names are keys of the JSON report.
#[derive(Serialize)]
pub struct Verification {
    pub verdict: Verdict,
    pub bytes_compared: u64,
    pub bytes_skipped: u64,
    #[serde(skip)]
    pub run: Run,
    /// As the compiled program left them; where it did not run, as the reference did.
    #[serde(skip)]
    pub buffers: AddressSpace,
    #[serde(skip)]
    pub code: Option<Arc<CodeObject>>,
    /// Why the verdict is inconclusive, where no finding says so.
    pub doubt: Option<String>,
}

/// The reference's result, against which any number of compilers can be judged.
pub struct Expected<'a> {
    job: &'a Job,
    interpreter: Interpreter<'a>,
    buffers: AddressSpace,
    run: Run,
}

/// Leaves the job's buffers as they were.
pub fn verify(job: &Job, compiler: &Compiler) -> Result<Verification> {
    let mode = if matches!(compiler, Compiler::Ours) { Mode::Verify } else { Mode::VerifyForeign };
    Expected::of(job, mode)?.judge(compiler)
}

impl<'a> Expected<'a> {
    pub fn of(job: &'a Job, mode: Mode) -> Result<Self> {
        let (mut interpreter, mut buffers) =
            (job.program.interpreter("`verify`", mode)?, job.memory.buffers.try_clone()?);
        let run = Run::of(&job.dispatches, &mut buffers, |dispatch, buffers| interpreter.run(dispatch, buffers));
        Ok(Expected { job, interpreter, buffers, run: run.map_err(|error| job.program.source.blame(error))? })
    }

    pub fn judge(&self, compiler: &Compiler) -> Result<Verification> {
        if !self.run.outcome.findings.is_empty() {
            return self.excuse();
        }
        let code = match compiler.compile(self.job)? {
            Ok(code) => code,
            Err(cause) => {
                return self
                    .unjudged(Verdict::Mismatch, vec![Finding::new(FindingKind::CompilerError, cause, Vec::new())]);
            }
        };
        let (job, device) = (self.job, Device::new(code.clone()));
        let dispatches: Vec<Dispatch> = job.dispatches.iter().map(with_room_to_expand).collect();
        let options = checks::Options::for_compiled_code(job.request.seed.unwrap_or(0));
        let mut buffers = job.memory.buffers.try_clone()?;
        let run =
            Run::of(&dispatches, &mut buffers, |dispatch, buffers| checks::run(&device, dispatch, buffers, &options));
        let mut run = run.map_err(|error| job.program.source.blame(error))?;
        let comparison = compare::buffers(&self.interpreter, &self.buffers, &buffers, &job.memory.formats);
        let is_astray = run.is_cut_short() || !comparison.differences.is_empty();
        if let Some(doubt) = self.interpreter.inconclusive().filter(|_| is_astray) {
            let place = doubt.site.source.as_ref().map(|line| format!(" ({line})")).unwrap_or_default();
            let doubt = Some(format!("the results differ, but that proves nothing: {}{place}", doubt.message));
            return Ok(Verification { doubt, buffers, ..self.unjudged(Verdict::Inconclusive, Vec::new())? });
        }
        // After a fault the buffers are bound to differ, and that says nothing more.
        if !run.is_cut_short() && !comparison.differences.is_empty() {
            let writers = last_writer::find(
                &code,
                &dispatches,
                job.memory.buffers.try_clone()?,
                &options.run,
                &comparison.differences,
            )?;
            let findings =
                comparison.differences.iter().zip(writers).map(|(difference, writer)| difference.finding(job, writer));
            run.outcome.findings.splice(0..0, findings.collect::<Vec<_>>());
        }
        let verdict = if run.outcome.findings.is_empty() { Verdict::Match } else { Verdict::Mismatch };
        let (bytes_compared, bytes_skipped) = (comparison.bytes_compared, comparison.bytes_skipped);
        Ok(Verification { verdict, bytes_compared, bytes_skipped, run, buffers, code: Some(code), doubt: None })
    }

    /// The reference found that the input fixes no result, or that our LDS layout is unsound.
    fn excuse(&self) -> Result<Verification> {
        let mut findings = self.run.outcome.findings.clone();
        if findings.iter().any(|finding| finding.kind == FindingKind::CompilerError) {
            return self.unjudged(Verdict::Mismatch, findings);
        }
        let mut verdict = Verdict::Inconclusive;
        for finding in
            findings.iter_mut().filter(|finding| !matches!(finding.kind, FindingKind::StepLimit | FindingKind::Trap))
        {
            (finding.kind, verdict) = (FindingKind::UndefinedBehavior, Verdict::Undefined);
        }
        self.unjudged(verdict, findings)
    }

    fn unjudged(&self, verdict: Verdict, findings: Vec<Finding>) -> Result<Verification> {
        let mut run = self.run.clone();
        (run.outcome.findings, run.outcome.wave_instructions) = (findings, Some(0));
        let buffers = self.buffers.try_clone()?;
        Ok(Verification { verdict, bytes_compared: 0, bytes_skipped: 0, run, buffers, code: None, doubt: None })
    }
}

/// A tight limit that the reference met must not make correct code look as if it hung.
fn with_room_to_expand(dispatch: &Dispatch) -> Dispatch {
    let max_steps = dispatch.max_steps.saturating_mul(EXPANSION).min(DEFAULT_MAX_STEPS).max(dispatch.max_steps);
    Dispatch { max_steps, ..dispatch.clone() }
}
