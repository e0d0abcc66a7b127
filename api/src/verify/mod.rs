//! Judges a compiler: the reference says what a launch must give, and the compiled program must give it.
//!
//! The compiled program runs with junk in fresh registers and memory, and with the checks of waits, hazards and LDS
//! bounds on, since the right buffers alone would not show those faults.

mod bisect;
mod compare;
mod compiler;
mod last_writer;
mod latitude;
mod outputs;
mod refinement;
mod results;
mod text;

use std::sync::{Arc, Mutex};

use gcnsim_launch::{AddressSpace, DEFAULT_MAX_STEPS, Dispatch, Finding, FindingKind};
use gcnsim_object::EntryKind;
use gcnsim_reference::{Inconclusive, Interpreter, Options, Probe};
use gcnsim_sim::{Device, checks};
use serde::Serialize;

pub use self::bisect::Culprit;
pub use self::compare::Tally;
pub use self::compiler::{Built, Compiler, choose_maker, ir_text, run_code_of, text_for_llc};
use self::results::Comparison;
pub use self::text::conclusion;
use crate::error::Result;
use crate::launch::{Job, Run};
use crate::text::counted;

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
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(skip)]
    pub run: Run,
    /// As the compiled program left them; where it did not run, as the reference did.
    #[serde(skip)]
    pub buffers: AddressSpace,
    /// With the compiled program, as it was before it ran.
    #[serde(skip)]
    pub device: Option<Device>,
    /// For each of the first findings, the dispatch that wrote the wrong value.
    #[serde(skip)]
    pub dispatch_of: Vec<Option<usize>>,
    /// Why the verdict is inconclusive, where no finding says so.
    pub doubt: Option<String>,
}

/// The reference's result, against which any number of compilers can be judged.
pub struct Expected<'a> {
    job: &'a Job,
    options: Options,
    interpreter: Interpreter<'a>,
    buffers: AddressSpace,
    run: Run,
}

/// Leaves the job's buffers as they were.
pub fn verify(job: &Job, compiler: &Compiler) -> Result<Verification> {
    Expected::of(job, compiler)?.judge(compiler)
}

impl<'a> Expected<'a> {
    /// Allows all that `compiler` may do. Any other may do all that ours may.
    pub fn of(job: &'a Job, compiler: &Compiler) -> Result<Self> {
        Expected::with(job, latitude::options(compiler), &job.dispatches)
    }

    /// As [`of`](Self::of), and notes what the run touches.
    pub fn probed(job: &'a Job, compiler: &Compiler, probe: Arc<Mutex<Probe>>) -> Result<Self> {
        Expected::with(job, Options { probe: Some(probe), ..latitude::options(compiler) }, &job.dispatches)
    }

    /// What keeps the launch from having a result.
    pub fn objection(&self) -> Option<&Finding> {
        self.run.outcome.findings.first()
    }

    fn with(job: &'a Job, options: Options, dispatches: &[Dispatch]) -> Result<Self> {
        let mut interpreter = job.program.interpreter("`verify`", options.clone())?;
        let mut buffers = job.memory.buffers.try_clone()?;
        let run = Run::of(dispatches, &mut buffers, |dispatch, buffers| interpreter.run(dispatch, buffers));
        Ok(Expected { job, options, interpreter, buffers, run: run.map_err(|error| job.program.blame(error))? })
    }

    pub fn judge(&self, compiler: &Compiler) -> Result<Verification> {
        if !self.run.outcome.findings.is_empty() {
            return self.excuse();
        }
        let job = self.job;
        if let Compiler::Optimiser(after) = compiler {
            return self.refined_by(after);
        }
        let fresh = match compiler.compile(job)? {
            Ok(device) => device,
            Err(cause) => {
                let finding = Finding::new(FindingKind::CompilerError, cause, Vec::new());
                return self.unjudged(Verdict::Mismatch, vec![finding]);
            }
        };
        let device = fresh.clone();
        let dispatches: Vec<Dispatch> =
            job.dispatches.iter().map(|dispatch| self.for_compiled_code(dispatch)).collect();
        let options = checks::Options::for_compiled_code(job.request.seed.unwrap_or(0));
        let mut buffers = job.memory.buffers.try_clone()?;
        let run = Run::of(&dispatches, &mut buffers, |dispatch, buffers| {
            device.collect_printed(checks::run(&device, dispatch, buffers, &options)?)
        });
        let mut run = run.map_err(|error| job.program.source.blame(error))?;

        let mut comparison = Comparison::default();
        comparison.add_buffers(job, &self.interpreter, &self.buffers, &buffers);
        comparison.add_variables(&self.interpreter, &device, matches!(compiler, Compiler::Unknown(_)));
        comparison.add_text(&self.run.outcome.printed, &run.outcome.printed, self.interpreter.is_text_exact());
        let is_shader = |dispatch: &Dispatch| {
            job.program.entry_point(Some(&dispatch.kernel)).is_ok_and(|it| it.kind == EntryKind::Shader)
        };
        if !run.is_cut_short() && (!self.interpreter.outputs().is_empty() || dispatches.iter().any(is_shader)) {
            let given = outputs::collect(&fresh, &dispatches, job.memory.buffers.try_clone()?, &options.run)?;
            comparison.add_outputs(self.interpreter.outputs(), given);
        }
        let Comparison { tally, mut differences } = comparison;
        // After a fault the results are bound to differ, and that says nothing more.
        if run.is_cut_short() {
            differences.clear();
        }
        let left_its_lds = run.outcome.findings.iter().any(|finding| finding.kind == FindingKind::LdsOutOfBounds);
        if (run.is_cut_short() || left_its_lds || !differences.is_empty())
            && let Some(doubt) = self.reason_to_differ()?
        {
            let place = doubt.site.source.as_ref().map(|line| format!(" ({line})")).unwrap_or_default();
            let doubt = Some(format!("the results differ, but that proves nothing: {}{place}", doubt.message));
            return Ok(Verification { doubt, buffers, ..self.unjudged(Verdict::Inconclusive, Vec::new())? });
        }

        let (firm, unusual): (Vec<_>, Vec<_>) = differences.into_iter().partition(|difference| difference.is_firm());
        let mut dispatch_of = Vec::new();
        if !firm.is_empty() {
            let addresses: Vec<Option<u64>> = firm.iter().map(|difference| difference.address()).collect();
            let writers =
                last_writer::find(&fresh, &dispatches, job.memory.buffers.try_clone()?, &options.run, &addresses)?;
            dispatch_of.extend(writers.iter().map(|writer| writer.as_ref().map(|writer| writer.dispatch)));
            run.outcome
                .findings
                .splice(0..0, firm.iter().zip(writers).map(|(difference, writer)| difference.finding(writer)));
        }
        let doubt = match unusual.first() {
            _ if !run.outcome.findings.is_empty() => None,
            Some(difference) => {
                Some(format!("`reassoc` allows any error, but this one is unusual: {}", difference.summary()))
            }
            None => too_little_checked(&tally),
        };
        let verdict = match doubt {
            Some(_) => Verdict::Inconclusive,
            None if run.outcome.findings.is_empty() => Verdict::Match,
            None => Verdict::Mismatch,
        };
        Ok(Verification { verdict, tally, run, buffers, device: Some(fresh), dispatch_of, doubt })
    }

    fn for_compiled_code(&self, dispatch: &Dispatch) -> Dispatch {
        // A tight limit that the reference met must not make correct code look as if it hung.
        let max_steps = dispatch.max_steps.saturating_mul(EXPANSION).min(DEFAULT_MAX_STEPS).max(dispatch.max_steps);
        // Where the order of workgroups can show, the verdict must not hang on how threads happen to meet.
        let is_ordered = self.interpreter.depends_on_order() || self.interpreter.inconclusive().is_some();
        Dispatch { max_steps, threads: if is_ordered { 1 } else { dispatch.threads }, ..dispatch.clone() }
    }

    /// Why a right compiler could differ from the reference. Aliasing is slow to follow, so it waits until it matters.
    fn reason_to_differ(&self) -> Result<Option<Inconclusive>> {
        if let Some(reason) = self.interpreter.inconclusive() {
            return Ok(Some(reason.clone()));
        }
        let alone =
            |dispatch: &Dispatch| Dispatch { threads: 1, progress: dispatch.progress.uncounted(), ..dispatch.clone() };
        let dispatches: Vec<Dispatch> = self.job.dispatches.iter().map(alone).collect();
        let audit = Expected::with(self.job, Options { audits_aliasing: true, ..self.options.clone() }, &dispatches)?;
        Ok(audit.interpreter.inconclusive().cloned())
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
        Ok(Verification {
            verdict,
            tally: Tally::default(),
            run,
            buffers,
            device: None,
            dispatch_of: Vec::new(),
            doubt: None,
        })
    }
}

/// A pass that has checked nothing, or less than it had to leave out, is none.
fn too_little_checked(tally: &Tally) -> Option<String> {
    let Tally { bytes_written, bytes_checked, bytes_unbounded, .. } = *tally;
    let written = counted(bytes_written, "byte");
    if bytes_written == 0 {
        Some("the launch has no results: it writes, exports and returns nothing".into())
    } else if bytes_checked < bytes_unbounded {
        Some(format!(
            "only {bytes_checked} of {written} of results could be checked; {bytes_unbounded} have no useful bound"
        ))
    } else {
        (bytes_checked == 0).then(|| format!("the IR fixes none of the {written} of results"))
    }
}
