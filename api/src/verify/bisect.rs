//! Finds the pass of `llc` that makes a program wrong, by leaving out all that can be left out after some point.

use std::fmt;

use gcnsim_launch::FindingKind;

use super::compiler::ask_llc;
use super::{Built, Compiler, Expected, Verdict};
use crate::error::Result;
use crate::toolchain::{Llc, LlcResult};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Culprit {
    /// The program is wrong with `-opt-bisect-limit` at `limit`, and not at one less. `is_certain` says that it is
    /// right there, and does not fail in some other way.
    Pass { name: String, limit: usize, is_certain: bool },
    /// The fault is there with every optional pass left out. A crash says in which pass it happens.
    Required { crashes_in: Option<String> },
    /// The fault is gone as soon as `llc` is asked to count its passes.
    Elusive,
}

impl Culprit {
    pub fn name(&self) -> Option<&str> {
        match self {
            Culprit::Pass { name, .. } => Some(name),
            Culprit::Required { crashes_in } => crashes_in.as_deref(),
            Culprit::Elusive => None,
        }
    }
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Culprit::Pass { name, limit, is_certain } => {
                let before = if *is_certain { "right" } else { "fails in another way" };
                write!(f, "`{name}`: wrong with -opt-bisect-limit={limit}, and {before} with {}", limit - 1)
            }
            Culprit::Required { crashes_in: Some(name) } => write!(f, "`{name}`, which crashes and cannot be skipped"),
            Culprit::Required { .. } => {
                f.write_str("one that cannot be skipped: the fault is there with -opt-bisect-limit=0")
            }
            Culprit::Elusive => f.write_str("unknown: the fault is gone under -opt-bisect-limit"),
        }
    }
}

impl Expected<'_> {
    /// For a launch whose verdict against this `llc` is a mismatch, with a first finding of this kind.
    pub fn bisect(&self, llc: &Llc, kind: FindingKind) -> Result<Culprit> {
        let job = self.job;
        let target = job.program.ir("llc")?.target;
        let [processor, triple] = [target.processor.name, target.os.triple()];
        let (text, _) = ask_llc(llc, job)?;
        let crashes = kind == FindingKind::CompilerError;
        // None where it neither is right nor has that fault.
        let is_wrong = |limit: usize| -> Result<Option<bool>> {
            let bytes = match llc.up_to_pass(limit).compile(&text, processor, triple)? {
                LlcResult::Object(_) if crashes => return Ok(Some(false)),
                LlcResult::Object(bytes) => bytes,
                LlcResult::Unsupported(_) => return Ok(None),
                LlcResult::NotSelected { .. } | LlcResult::Failed(_) | LlcResult::Hung(_) => {
                    return Ok(crashes.then_some(true));
                }
            };
            let built = Built::new(llc, &bytes, &[(&job.program, &job.dispatches)]);
            Ok(match built.and_then(|built| self.judge(&Compiler::Built(built))).map(|it| it.verdict) {
                Ok(Verdict::Match) => Some(false),
                Ok(Verdict::Mismatch) => Some(true),
                _ => None,
            })
        };
        let passes = llc.optional_passes(&text, processor, triple)?;
        let first = is_wrong(0)?;
        if first == Some(true) {
            let crashes_in = if crashes { llc.crash_site(&text, processor, triple)? } else { None };
            return Ok(Culprit::Required { crashes_in });
        }
        if is_wrong(passes.len())? != Some(true) {
            return Ok(Culprit::Elusive);
        }
        let mut is_certain = first.is_some();
        let mut low = 0;
        let mut high = passes.len();
        while high - low > 1 {
            let middle = low.midpoint(high);
            match is_wrong(middle)? {
                Some(true) => high = middle,
                other => {
                    low = middle;
                    is_certain = other.is_some();
                }
            }
        }
        let pass = &passes[high - 1];
        let name = pass.rsplit_once(" on ").map_or(&**pass, |(name, _)| name).into();
        Ok(Culprit::Pass { name, limit: high, is_certain })
    }
}
