//! A verdict in words.

use super::{Compiler, Tally, Verdict, Verification};
use crate::launch::Job;
use crate::report::style::{BAD, BOLD, GOOD, paint};
use crate::text::{counted, printable};

/// How much of the results was checked.
fn extent(tally: &Tally) -> String {
    let mut text = format!("{} of results", counted(tally.bytes_checked, "byte"));
    if tally.bytes_bounded > 0 {
        text += &format!(", {} of them within the bounds that it allows", tally.bytes_bounded);
    }
    if tally.bytes_checked < tally.bytes_written {
        text += &format!("; {} more that it does not fix went unchecked", tally.bytes_written - tally.bytes_checked);
    }
    text
}

pub fn conclusion(verification: &Verification, job: &Job, compiler: &Compiler) -> String {
    let processor = job.program.processor();
    let is_optimiser = matches!(compiler, Compiler::Optimiser(_));
    let (style, word, rest) = match verification.verdict {
        Verdict::Match if is_optimiser => {
            (GOOD, "match", format!("the new IR refines the old in {}", extent(&verification.tally)))
        }
        Verdict::Mismatch if is_optimiser => (BAD, "mismatch", "the new IR does not refine the old".into()),
        Verdict::Match => {
            (GOOD, "match", format!("the {processor} code and the IR agree in {}", extent(&verification.tally)))
        }
        Verdict::Mismatch => (BAD, "mismatch", format!("the compiler is at fault on {processor}")),
        Verdict::Undefined => (BOLD, "undefined", "the input is at fault, so no compiler can be judged by it".into()),
        Verdict::Inconclusive => (
            BOLD,
            "inconclusive",
            printable(verification.doubt.as_deref().unwrap_or("the reference has no result to compare with")).into(),
        ),
    };
    format!("{}: {rest}\n", paint(style, word))
}
