//! Runs one case as `verify` would: in the reference, as our compiler's code, and as `llc`'s. Code that passes
//! then runs on the simulator's fast paths.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use gcnsim_api::error::{Error, Result, Source};
use gcnsim_api::launch::{DispatchRequest, Job, JobRequest, VerifyOptions};
use gcnsim_api::program::Loaded;
use gcnsim_api::toolchain::Llc;
use gcnsim_api::verify::{Compiler, Expected, Verdict, Verification};
use gcnsim_isa::Op;
use gcnsim_launch::{Finding, FindingKind};

use super::generate::Case;
use super::unobserved::{FastPath, Rerun};

/// How many words of a compiler's complaint tell it from another.
const COMPLAINT_WORDS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspect {
    Reference,
    Ours,
    Llc,
    /// A fast path of the simulator, on code that is right under an observer.
    Simulator {
        path: FastPath,
        on_llc_code: bool,
    },
}

impl Suspect {
    pub fn name(self) -> &'static str {
        match self {
            Suspect::Reference => "reference",
            Suspect::Ours => "ours",
            Suspect::Llc => "llc",
            Suspect::Simulator { path, .. } => path.name(),
        }
    }

    /// The compiler whose code shows the failure.
    pub fn compiler(self) -> Suspect {
        match self {
            Suspect::Llc | Suspect::Simulator { on_llc_code: true, .. } => Suspect::Llc,
            _ => Suspect::Ours,
        }
    }
}

/// What stays the same while a failure shrinks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Symptom {
    /// Whose run went wrong.
    pub suspect: Suspect,
    pub kind: FindingKind,
    /// For a `compiler-error`, its message without names and numbers.
    complaint: Option<String>,
}

impl Symptom {
    pub fn heading(&self) -> String {
        format!("{} {}", self.suspect.name(), self.kind)
    }

    /// Where that does not depend on what the case shrinks to.
    pub fn signature(&self) -> Option<String> {
        self.complaint.as_ref().map(|complaint| format!("{} {complaint}", self.heading()))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub symptom: Symptom,
    pub message: String,
}

/// For a `compiler-error`, its message without names and numbers.
pub(super) fn complaint(finding: &Finding) -> Option<String> {
    (finding.kind == FindingKind::CompilerError).then(|| {
        let cause = finding.message.split_once("): ").map_or(&*finding.message, |(_, cause)| cause);
        // LLVM goes on to the access and the function, which differ from case to case.
        let cause = [" :: ", "(in function"].iter().fold(cause, |cause, end| cause.split(end).next().unwrap_or(cause));
        let words = cause.split_whitespace().map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
        let general = words.filter(|word| word.len() > 1 && !word.contains(|c: char| c.is_ascii_digit() || c == '/'));
        general.take(COMPLAINT_WORDS).collect::<Vec<_>>().join(" ")
    })
}

impl Fault {
    fn new(suspect: Suspect, finding: &Finding) -> Self {
        let symptom = Symptom { suspect, kind: finding.kind, complaint: complaint(finding) };
        Fault { symptom, message: finding.message.clone() }
    }

    /// A valid program was refused.
    fn refusal(suspect: Suspect, error: &Error) -> Self {
        Fault::new(suspect, &Finding::new(FindingKind::CompilerError, error.to_string(), Vec::new()))
    }
}

#[derive(Default)]
pub(super) struct Trial {
    /// One for each suspect and kind of finding.
    pub faults: Vec<Fault>,
    /// The mnemonics in the compiled code.
    pub opcodes: BTreeSet<&'static str>,
    pub bytes_compared: u64,
    pub bytes_skipped: u64,
    pub replayed_groups: u64,
    /// Results differ, but hang on something that the IR leaves to the compiler.
    pub inconclusive: bool,
    /// The mismatches of each compiler that has any, as the buffers that its code left.
    wrong_results: Vec<Vec<Vec<u8>>>,
}

impl Trial {
    fn add(&mut self, suspect: Suspect, verification: Verification) {
        let suspect = if matches!(verification.verdict, Verdict::Match | Verdict::Mismatch) {
            suspect
        } else {
            Suspect::Reference
        };
        for finding in &verification.run.outcome.findings {
            if !self.faults.iter().any(|it| (it.symptom.suspect, it.symptom.kind) == (suspect, finding.kind)) {
                self.faults.push(Fault::new(suspect, finding));
                if finding.kind == FindingKind::Mismatch {
                    self.wrong_results
                        .push(verification.buffers.iter().map(|buffer| buffer.bytes().to_vec()).collect());
                }
            }
        }
        let instructions = verification.device.iter().flat_map(|device| device.program().instructions());
        let mut seen = vec![false; Op::all().count()];
        let operations = instructions.map(|decoded| decoded.instruction.op);
        self.opcodes.extend(operations.filter(|&op| !std::mem::replace(&mut seen[op as usize], true)).map(Op::name));
        self.inconclusive |= verification.doubt.is_some();
        self.bytes_compared += verification.tally.bytes_compared;
        self.bytes_skipped += verification.tally.bytes_skipped;
    }

    pub fn was_not_run(&self) -> bool {
        self.faults.iter().all(|fault| fault.symptom.kind == FindingKind::CompilerError)
    }

    /// Keeps only the first fault of the simulator: the paths build on each other, and both compilers' code takes them.
    fn add_fast_paths(&mut self, compiler: Suspect, job: &Job, verified: &Verification) {
        if self.faults.iter().any(|fault| matches!(fault.symptom.suspect, Suspect::Simulator { .. })) {
            return;
        }
        let Some(rerun) = Rerun::new(job, verified) else { return };
        self.faults.extend(FastPath::ALL.into_iter().find_map(|path| {
            let difference = catch_panic(|| rerun.difference(path)).flatten();
            let message = difference.unwrap_or_else(|error| Some(error.to_string()))?;
            let suspect = Suspect::Simulator { path, on_llc_code: compiler == Suspect::Llc };
            Some(Fault::new(suspect, &Finding::new(FindingKind::Mismatch, message, Vec::new())))
        }));
        self.replayed_groups += rerun.replayed_groups();
    }

    fn compilers_agree_against_the_reference(&self) -> bool {
        matches!(&self.wrong_results[..], [ours, theirs] if ours == theirs)
    }
}

pub struct Judge {
    pub llc: Option<Llc>,
}

impl Judge {
    /// An error means that the `llc` cannot be used at all.
    pub(super) fn run(&self, case: &Case) -> Result<Trial> {
        let mut trial = self.run_suspects(case, &[Suspect::Ours, Suspect::Llc])?;
        if trial.compilers_agree_against_the_reference() {
            trial
                .faults
                .retain(|fault| (fault.symptom.suspect, fault.symptom.kind) != (Suspect::Llc, FindingKind::Mismatch));
        }
        Ok(trial)
    }

    pub(super) fn reproduce(&self, case: &Case, symptom: &Symptom) -> Option<Fault> {
        let suspect = symptom.suspect.compiler();
        self.run_suspects(case, &[suspect]).ok()?.faults.into_iter().find(|fault| fault.symptom == *symptom)
    }

    /// Where both compilers give the same wrong buffers, the reference is outvoted. The simulator runs the code of
    /// both, so the fault may also be there.
    pub(super) fn odd_one_out(&self, case: &Case, symptom: &Symptom) -> Suspect {
        let outvoted = || self.run(case).is_ok_and(|trial| trial.compilers_agree_against_the_reference());
        let blames_a_compiler = matches!(symptom.suspect, Suspect::Ours | Suspect::Llc);
        if blames_a_compiler && symptom.kind == FindingKind::Mismatch && outvoted() {
            Suspect::Reference
        } else {
            symptom.suspect
        }
    }

    /// With the code that `llc` has made of this job among others.
    pub(super) fn run_built(&self, job: &Job, built: &Compiler) -> Result<Trial> {
        self.run_job(Ok(job), &[Suspect::Ours, Suspect::Llc], Some(built))
    }

    fn run_suspects(&self, case: &Case, suspects: &[Suspect]) -> Result<Trial> {
        self.run_job(job_of(case).as_ref().map_err(Error::clone), suspects, None)
    }

    fn run_job(&self, job: Result<&Job>, suspects: &[Suspect], built: Option<&Compiler>) -> Result<Trial> {
        let mut trial = Trial::default();
        let freest = self.llc.clone().map_or(Compiler::Ours, Compiler::Llc);
        let refused = |error| Trial { faults: vec![Fault::refusal(Suspect::Reference, &error)], ..Trial::default() };
        let job = match job {
            Ok(job) => job,
            Err(error) => return Ok(refused(error)),
        };
        let expected = match catch_panic(|| Expected::of(job, &freest)).flatten() {
            Ok(expected) => expected,
            Err(error) => return Ok(refused(error)),
        };
        for &suspect in suspects {
            let compiler = match (suspect, &self.llc) {
                (Suspect::Llc, Some(llc)) => built.cloned().unwrap_or_else(|| Compiler::Llc(llc.clone())),
                (Suspect::Llc, None) => continue,
                _ => Compiler::Ours,
            };
            match catch_panic(|| expected.judge(&compiler)) {
                Ok(Ok(verification)) => {
                    if verification.verdict == Verdict::Match {
                        trial.add_fast_paths(suspect, job, &verification);
                    }
                    trial.add(suspect, verification);
                }
                Ok(Err(error)) if suspect == Suspect::Llc && !error.is_about_an_input() => return Err(error),
                Ok(Err(error)) | Err(error) => trial.faults.push(Fault::refusal(suspect, &error)),
            }
        }
        Ok(trial)
    }

    /// The launch with which `verify` judges `suspect`, from any folder.
    pub(super) fn launch_file(&self, case: &Case, suspect: Suspect, program: &Path) -> Result<JobRequest> {
        Ok(JobRequest { verify: self.verify_options(suspect), ..request(case, program)? })
    }

    /// Says on the command line what `verify` would not take from that launch file.
    pub(super) fn verify_flags(&self, suspect: Suspect) -> Vec<String> {
        let mut options = self.verify_options(suspect);
        if options.override_with(VerifyOptions::default()).is_ok() {
            return Vec::new();
        }
        let llc = options.llc.iter().map(|path| ["--llc".into(), path.display().to_string()]);
        llc.chain(options.llc_args.iter().map(|flag| ["--llc-arg".into(), flag.clone()])).flatten().collect()
    }

    fn verify_options(&self, suspect: Suspect) -> VerifyOptions {
        let (Suspect::Llc, Some(llc)) = (suspect.compiler(), &self.llc) else { return VerifyOptions::default() };
        verify_options(llc)
    }
}

/// What a launch file says to have this `llc` judged, from any folder.
pub(super) fn verify_options(llc: &Llc) -> VerifyOptions {
    let mut path = llc.tool.path.clone();
    if path.components().count() > 1 {
        path = std::path::absolute(&path).unwrap_or(path);
    }
    VerifyOptions { against: Some("llc".into()), llc: Some(path), llc_args: llc.arguments.clone() }
}

pub(super) fn job_of(case: &Case) -> Result<Job> {
    let load = || {
        let request = request(case, Path::new("case.ll"))?;
        let program = Loaded::from_ir(Source::new("case.ll", &case.ir), &request.load_options())?;
        Job::new(request, program, 1)
    };
    catch_panic(load).flatten()
}

/// A panic is one more way for the code under test to fail, and must not end the campaign.
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Error::new(format!("panic: {}", text.unwrap_or_default()))
    })
}

fn request(case: &Case, program: &Path) -> Result<JobRequest> {
    let dispatches = case.dispatches.iter().map(|launch| {
        Ok(DispatchRequest {
            kernel: Some(launch.kernel.clone()),
            global: Some(launch.global.clone()),
            local: Some(launch.local.clone()),
            dynamic_lds: launch.dynamic_lds,
            args: launch.arguments.iter().map(|argument| argument.parse()).collect::<Result<_>>()?,
            ..DispatchRequest::default()
        })
    });
    Ok(JobRequest {
        mcpu: Some(case.processor.name.into()),
        mtriple: case.triple.map(String::from),
        lds_strategy: case.strategy.map(String::from),
        max_steps: Some(case.max_steps),
        buffers: case.buffers.iter().map(|(name, spec)| Ok((name.clone(), spec.parse()?))).collect::<Result<_>>()?,
        dispatches: dispatches.collect::<Result<_>>()?,
        ..JobRequest::for_program(program)
    })
}
