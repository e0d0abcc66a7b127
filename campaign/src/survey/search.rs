//! Tries inputs on one entry point until it is judged, and for as long as they lead to new blocks.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use gcnsim_api::error::Result;
use gcnsim_api::launch::{Job, JobRequest};
use gcnsim_api::verify::{Compiler, Expected, Verdict, Verification};
use gcnsim_reference::Probe;

use super::input::{Layout, Subject};
use super::numbers::Style::{self, *};
use super::report::Judgement;
use crate::generate::Rng;

const STYLES: [Style; 16] = [
    Wild, Moderate, Thresholds, Small, Wild, Zero, Moderate, Thresholds, Wild, Thresholds, Wild, Moderate, Thresholds,
    Wild, Small, Thresholds,
];
/// How often memory may change for one input.
const MAX_ROUNDS: usize = 10;
/// Inputs that must match, and how many do where each checks only a few values.
const ENOUGH_MATCHES: usize = 3;
const ENOUGH_SMALL_MATCHES: usize = 12;
const ENOUGH_BYTES: u64 = 256;
/// After so many inputs without a match, there will be none.
const PATIENCE: usize = 6;

pub(super) struct Found {
    pub judgement: Judgement,
    pub cause: Option<String>,
    pub bytes_checked: u64,
    pub evidence: Option<Evidence>,
}

/// The launch that shows a compiler's fault.
pub(super) enum Evidence {
    Mismatch(Job),
    /// A hang, or a crash that no defined launch shows, with the compiler's report. It is not tried again.
    Failure(Job, String),
}

impl Found {
    pub fn compiler_error(report: &str, job: Option<Job>) -> Found {
        let cause = format!("compiler-error: {report}");
        let evidence = job.map(|job| Evidence::Failure(job, cause.clone()));
        Found { judgement: Judgement::Mismatch, cause: Some(cause), bytes_checked: 0, evidence }
    }
}

struct Search<'a> {
    subject: &'a Subject<'a>,
    request: &'a JobRequest,
    compiler: &'a Compiler,
    layout: Layout,
    entered: BTreeSet<(gcnsim_ir::FuncId, usize)>,
    passed_by: BTreeSet<(gcnsim_ir::FuncId, usize)>,
}

fn cause(verification: &Verification) -> Option<String> {
    let finding = verification.run.outcome.findings.first();
    verification.doubt.clone().or(finding.map(|finding| format!("{}: {}", finding.kind, finding.message)))
}

impl Search<'_> {
    /// None for an input that is only worth its new blocks, and has none.
    fn attempt(
        &mut self,
        style: Style,
        rng: &Rng,
        group: &[u32],
        needs_blocks: bool,
    ) -> Result<Option<(Job, Verification)>> {
        let mut layout = self.layout.clone();
        for round in 1.. {
            let job = self.subject.job(self.request, &mut layout, style, rng.clone(), group)?;
            let probe = Arc::new(Mutex::new(Probe::default()));
            let expected = Expected::probed(&job, self.compiler, probe.clone())?;
            let probe = std::mem::take(&mut *probe.lock().unwrap_or_else(PoisonError::into_inner));
            if round < MAX_ROUNDS && layout.learn(&probe) {
                continue;
            }
            if expected.objection().is_none() {
                if needs_blocks && probe.entered.is_subset(&self.entered) {
                    break;
                }
                self.layout = layout;
                self.entered.extend(probe.entered);
                self.passed_by.extend(probe.passed_by);
            }
            let verification = expected.judge(self.compiler)?;
            drop(expected);
            return Ok(Some((job, verification)));
        }
        Ok(None)
    }
}

pub(super) fn search(subject: &Subject, request: &JobRequest, compiler: &Compiler, mut rng: Rng) -> Result<Found> {
    let [entered, passed_by] = Default::default();
    let mut search = Search { subject, request, compiler, layout: Layout::default(), entered, passed_by };
    let mut found = Found { judgement: Judgement::Undefined, cause: None, bytes_checked: 0, evidence: None };
    let mut groups = vec![subject.group_size()];
    groups.extend((subject.may_run_alone() && groups[0] != [1]).then(|| vec![1]));
    let mut matches = 0;
    let mut refusal = None;
    for (tried, style) in STYLES.into_iter().enumerate() {
        let has_enough =
            matches >= if found.bytes_checked < ENOUGH_BYTES { ENOUGH_SMALL_MATCHES } else { ENOUGH_MATCHES };
        if has_enough && search.passed_by.is_subset(&search.entered) || matches == 0 && tried >= PATIENCE {
            break;
        }
        let rng = rng.fork();
        for group in &groups {
            // Another input may not reach what is refused.
            let (job, verification) = match search.attempt(style, &rng, group, has_enough) {
                Ok(Some(judged)) => judged,
                Ok(None) => break,
                Err(error) if matches == 0 && refusal.is_some() => return Err(error),
                Err(error) => {
                    refusal = Some(error);
                    break;
                }
            };
            match verification.verdict {
                Verdict::Mismatch => {
                    let bytes_checked = verification.tally.bytes_checked;
                    return Ok(Found {
                        judgement: Judgement::Mismatch,
                        cause: cause(&verification),
                        bytes_checked,
                        evidence: Some(Evidence::Mismatch(job)),
                    });
                }
                Verdict::Match => {
                    matches += 1;
                    found.bytes_checked += verification.tally.bytes_checked;
                    found.judgement = Judgement::Match;
                    found.cause = None;
                    break;
                }
                Verdict::Inconclusive if found.judgement == Judgement::Undefined => {
                    found.judgement = Judgement::Inconclusive;
                    found.cause = cause(&verification);
                }
                Verdict::Undefined if found.judgement == Judgement::Undefined => found.cause = cause(&verification),
                _ => {}
            }
        }
    }
    refusal.filter(|_| matches == 0).map_or(Ok(found), Err)
}
