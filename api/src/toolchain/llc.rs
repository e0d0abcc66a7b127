//! Runs an `llc` as the compiler under test.

use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use super::tool::{Finished, Tool};
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Llc {
    pub tool: Tool,
    pub arguments: Vec<String>,
    /// Past this, it counts as hung.
    pub time_limit: Duration,
}

pub enum LlcResult {
    Object(Vec<u8>),
    /// It said, in these words, that the target cannot do what the IR asks for.
    Unsupported(String),
    /// It found no instruction for an operation, which may be one that the processor lacks. `report` is as in `Failed`.
    NotSelected {
        cause: String,
        report: String,
    },
    /// It crashed or gave up: the compiler's fault. The text says how.
    Failed(String),
    Hung(String),
}

/// What `llc` says when it cannot follow its command line.
const BAD_FLAGS: [&str; 12] = [
    "Unknown command line argument",
    " option: ",
    "unable to get target",
    "Too many positional arguments",
    "Could not open input file",
    "invalid optimization level",
    "pass is not registered",
    "-start-before and -start-after",
    "-stop-before and -stop-after",
    "does not support generation of this file type",
    "Target does not support the",
    "Request ignored",
];
const NOT_SELECTED: [&str; 3] = ["Cannot select", "cannot select", "unable to legalize instruction"];
/// The compiler's own failures, which it reports in the form of a diagnostic.
const INTERNAL_FAILURES: [&str; 11] = [
    "unable to translate",
    "unable to lower",
    "unable to map instruction",
    "instruction is not legal",
    "ran out of registers",
    "illegal VGPR to SGPR copy",
    "illegal copy",
    "Illegal instruction detected",
    "Pseudo instruction doesn't have",
    "unhandled SGPR spill",
    "branch size exceeds",
];
/// Refusals after which some versions of LLVM abort.
const REFUSALS: [&str; 12] = [
    "Absolute address LDS variable outside",
    "Unsupported expression in static initializer",
    "bad index operand",
    "invalid call to entry function",
    "unable to allocate function argument",
    "not supported",
    "are unsupported",
    "Unsupported calling convention",
    "unsupported for this calling conv",
    "invalid register",
    "invalid type for register",
    "Anonymous kernels cannot use LDS",
];

/// Whether SIGINT or SIGTERM ended it, which says nothing of the compiler.
#[cfg(unix)]
fn was_told_to_stop(status: ExitStatus) -> bool {
    matches!(std::os::unix::process::ExitStatusExt::signal(&status), Some(2 | 15))
}

#[cfg(not(unix))]
fn was_told_to_stop(_: ExitStatus) -> bool {
    false
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

impl Llc {
    pub fn find(chosen: Option<&Path>, arguments: &[String]) -> Result<Self> {
        Ok(Llc { tool: Tool::find("llc", chosen)?, arguments: arguments.into(), time_limit: Duration::from_secs(30) })
    }

    /// Its flags for a target, but for those that name files.
    pub fn flags(&self, processor: &str, triple: &str) -> Vec<String> {
        let ours = [format!("-mtriple={triple}"), format!("-mcpu={processor}"), "-filetype=obj".into()];
        self.arguments.iter().cloned().chain(ours).collect()
    }

    fn run(&self, ir: &str, processor: &str, triple: &str) -> Result<Finished> {
        // Without the remark it says nothing when it drops a function whose "target-features" the processor lacks.
        let rest = ["-pass-remarks=amdgpu-remove-incompatible-functions", "-o", "-"].map(Into::into);
        self.tool.run(self.flags(processor, triple).into_iter().chain(rest), ir.as_bytes(), self.time_limit)
    }

    /// The same `llc`, which leaves out every pass that it can after this many.
    pub fn up_to_pass(&self, count: usize) -> Llc {
        let mut limited = self.clone();
        limited.arguments.push(format!("-opt-bisect-limit={count}"));
        limited
    }

    /// The passes that it runs and could leave out, in order, each as `NAME on UNIT`.
    pub fn optional_passes(&self, ir: &str, processor: &str, triple: &str) -> Result<Vec<String>> {
        let errors = self.up_to_pass(i32::MAX as usize - 1).run(ir, processor, triple)?.errors;
        let pass = |line: &str| Some(line.strip_prefix("BISECT: running pass (")?.split_once(") ")?.1.to_owned());
        Ok(errors.lines().filter_map(pass).collect())
    }

    /// The pass in which it crashes.
    pub fn crash_site(&self, ir: &str, processor: &str, triple: &str) -> Result<Option<String>> {
        let errors = self.run(ir, processor, triple)?.errors;
        Ok(running_pass(&errors).and_then(|line| line.split('\'').nth(1)).map(Into::into))
    }

    /// An error means that this `llc` cannot be asked: it cannot start, cannot read the IR, or does not take the flags.
    pub fn compile(&self, ir: &str, processor: &str, triple: &str) -> Result<LlcResult> {
        let finished = self.run(ir, processor, triple)?;
        let name = self.tool.path.display();
        let cause = cause(&finished.errors);
        let errors = &finished.errors;
        let Some(status) = finished.status else {
            return Ok(LlcResult::Hung(format!("{name} did not finish in {} s and 4 GiB", self.time_limit.as_secs())));
        };
        if was_told_to_stop(status) {
            return Err(Error::new(format!("{name} was interrupted ({status})")));
        }
        if errors.contains("is not a recognized processor") {
            return Err(Error::new(format!("{name} is too old for {processor}")));
        }
        if let Some(feature) = self.unknown_feature(errors) {
            return Err(Error::new(format!("{name} does not take these flags: it knows no feature {feature}")));
        }
        if let Some(removal) = errors.lines().find_map(|line| Some(&line[line.find("removing function '")?..])) {
            return Ok(LlcResult::Unsupported(removal.into()));
        }
        if status.success() {
            return Ok(LlcResult::Object(finished.output));
        }
        let is_syntax_error =
            |line: &str| line.split_once(" <stdin>:").is_some_and(|(_, rest)| rest.contains("error:"));
        // Where no pass is running, this is about the input.
        let is_broken = errors.contains("Broken module found") && running_pass(errors).is_none();
        if is_broken || errors.contains("module cannot be verified") || errors.lines().any(is_syntax_error) {
            let error = Error::new(format!("{name} is too old to read this IR, or rejects it: {cause}"));
            return Err(error.help("choose a newer one with --llc"));
        }
        if mentions(cause, &BAD_FLAGS) {
            return Err(Error::new(format!("{name} does not take these flags: {cause}")));
        }
        let function =
            running_pass(errors).filter(|line| *line != cause).and_then(|line| line.split_once(" on function "));
        let place = function.map(|(_, function)| format!(" (in function {function})")).unwrap_or_default();
        let report = format!("{name} failed ({status}): {cause}{place}");
        let is_diagnostic = cause.starts_with("error:") || cause.contains(": error:");
        let is_fatal_error = cause.starts_with("LLVM ERROR:");
        // A shell reports a signal as 128 and its number.
        let has_crashed = status.code().is_none_or(|code| !(0..128).contains(&code)) || errors.contains("Stack dump:");
        if mentions(cause, &NOT_SELECTED) {
            Ok(LlcResult::NotSelected { cause: cause.into(), report })
        } else if mentions(cause, &INTERNAL_FAILURES) {
            Ok(LlcResult::Failed(report))
        } else if is_diagnostic || (is_fatal_error && (!has_crashed || mentions(cause, &REFUSALS))) {
            Ok(LlcResult::Unsupported(cause.into()))
        } else if has_crashed {
            Ok(LlcResult::Failed(report))
        } else {
            // Nothing shows that LLVM ran: a library may be missing, or the program may be no `llc`.
            Err(Error::new(format!("cannot run {name} ({status}): {cause}")))
        }
    }

    /// A feature in `-mattr` that `llc` ignores, with only a warning.
    fn unknown_feature<'a>(&self, errors: &'a str) -> Option<&'a str> {
        let mut unknown = errors.lines().filter_map(|line| Some(line.split_once(" is not a recognized feature")?.0));
        unknown.find(|feature| self.arguments.iter().any(|argument| argument.contains(feature.trim_matches('\''))))
    }
}

fn running_pass(errors: &str) -> Option<&str> {
    errors.lines().rev().find_map(|line| Some(&line[line.find("Running pass")?..]))
}

/// The line that says most: the first that is no warning or, after a bare crash, the pass that was running.
fn cause(errors: &str) -> &str {
    let is_warning = |line: &str| {
        line.starts_with("warning") || line.starts_with("BISECT:") || mentions(line, &[": warning:", "(ignoring "])
    };
    let first = errors.lines().find(|line| !line.trim().is_empty() && !is_warning(line));
    let pass = running_pass(errors);
    first.filter(|line| !line.starts_with("PLEASE submit")).or(pass).or(first).unwrap_or("no message")
}
