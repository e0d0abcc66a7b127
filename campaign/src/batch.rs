//! Gives `llc` many cases in one module, as starting it takes longer than compiling one.

use std::collections::{BTreeMap, BTreeSet};

use gcnsim_api::error::Result;
use gcnsim_api::launch::Job;
use gcnsim_api::toolchain::{Llc, LlcResult};
use gcnsim_api::verify::{Built, Compiler, ir_text};

use super::generate::Case;
use super::judge::job_of;

/// With more, a crash would cost more than the start that they save.
const MAX_CASES: usize = 16;

/// Cases for one target, each with its number.
pub(super) type Batch = Vec<(u64, Case)>;

pub(super) fn batches(cases: impl Iterator<Item = (u64, Case)>) -> Vec<Batch> {
    let mut by_target: BTreeMap<_, Batch> = BTreeMap::new();
    for (number, case) in cases {
        let is_default =
            case.triple == Some(if case.processor.version().0 == 6 { "amdgcn--" } else { "amdgcn-amd-amdhsa" });
        by_target.entry((case.processor.name, case.triple.filter(|_| !is_default))).or_default().push((number, case));
    }
    let even_parts =
        |all: &Batch| all.chunks(all.len().div_ceil(all.len().div_ceil(MAX_CASES))).map(Vec::from).collect::<Vec<_>>();
    let mut batches: Vec<Batch> = by_target.values().flat_map(even_parts).collect();
    batches.sort_by_key(|batch| batch[0].0);
    batches
}

/// A case under names that no other has.
pub(super) struct Member {
    pub number: u64,
    pub case: Case,
    pub job: Job,
}

fn suffix(number: u64) -> String {
    format!(".case{number}.")
}

impl Member {
    pub fn new(number: u64, original: &Case) -> Result<Member> {
        let mut case = Case { ir: ir_text::with_suffix(&original.ir, &suffix(number)), ..original.clone() };
        case.dispatches.iter_mut().for_each(|dispatch| dispatch.kernel += &suffix(number));
        Ok(Member { number, job: job_of(&case)?, case })
    }
}

/// The code of some members, and the module that it is made from.
pub(super) struct Compiled<'a> {
    pub members: Vec<&'a Member>,
    pub module: String,
    pub compiler: Compiler,
}

fn joined(members: &[&Member]) -> String {
    let mut declared = BTreeSet::new();
    let lines = members.iter().flat_map(|member| member.case.ir.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("declare") || declared.insert(*line)).collect()
}

/// Leaves out the members on which `llc` fails, and those that end up alone.
pub(super) fn compile<'a>(llc: &Llc, members: Vec<&'a Member>) -> Result<Vec<Compiled<'a>>> {
    let [first, _, ..] = members[..] else { return Ok(Vec::new()) };
    let module = joined(&members);
    let report = match llc.compile(&module, first.job.program.processor().name, first.job.program.os().triple())? {
        LlcResult::Object(bytes) => {
            let programs =
                Vec::from_iter(members.iter().map(|member| (&member.job.program, &member.job.dispatches[..])));
            let built = Built::new(llc, &bytes, &programs).ok();
            return Ok(Vec::from_iter(built.map(|built| Compiled {
                members,
                module,
                compiler: Compiler::Built(built),
            })));
        }
        LlcResult::Unsupported(report)
        | LlcResult::NotSelected { report, .. }
        | LlcResult::Failed(report)
        | LlcResult::Hung(report) => report,
    };
    let (blamed, rest): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|member| report.contains(&suffix(member.number)));
    if !blamed.is_empty() {
        return compile(llc, rest);
    }
    let (low, high) = rest.split_at(rest.len() / 2);
    let mut parts = compile(llc, low.into())?;
    parts.extend(compile(llc, high.into())?);
    Ok(parts)
}
