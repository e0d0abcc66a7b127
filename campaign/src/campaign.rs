//! Runs many cases on many threads. Case `n` of a seed is the same program whichever thread or shard gets it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use gcnsim_api::error::{Error, Result};
use gcnsim_api::verify::Compiler;
use proptest::strategy::ValueTree;

use super::batch::{self, Batch, Member};
use super::bug_report::BugReport;
use super::generate::{Case, Programs, RecipeTree, Rng};
use super::judge::{Fault, Judge, Suspect, Symptom, Trial, job_of};
use super::mutes::Mutes;
use super::reduce::{Failure, discard};
use super::report::{Group, Report, count};
use super::shard::Shard;

/// A compiler that fails on most programs would leave no time for anything but shrinking. So of one symptom only this
/// many failures are shrunk, and more while shrinking has taken less than this share of the time.
const FREE_SHRINKS: u64 = 6;
const SHRINKING_SHARE: f64 = 0.1;
/// The longest that a signal takes to reach all processes of a job.
const SIGNAL_DELAY: Duration = Duration::from_secs(1);
/// So many cases in a row are sorted into batches for `llc`.
const BLOCK: u64 = 2048;
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

pub struct Campaign {
    pub programs: Programs,
    pub judge: Judge,
    pub seed: u64,
    /// Of all shards together.
    pub cases: Option<u64>,
    pub time: Option<Duration>,
    pub shard: Shard,
    /// 0 for all cores.
    pub threads: usize,
    pub mutes: Mutes,
    /// Ends the run at the first failure that is not muted.
    pub fail_fast: bool,
    pub folder: PathBuf,
    pub bisects: bool,
}

pub trait Progress: Sync {
    fn advanced(&self, report: &Report);
    /// The first failure of a group has been saved.
    fn found(&self, group: &Group);
}

struct Run<'a> {
    campaign: &'a Campaign,
    progress: &'a dyn Progress,
    interrupted: &'a AtomicBool,
    start: Instant,
    queue: Mutex<Queue>,
    /// No more cases are to be started.
    ended: AtomicBool,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Queue {
    /// How many of the shard's cases have been generated.
    generated: u64,
    batches: VecDeque<Batch>,
}

#[derive(Default)]
struct Tally {
    report: Report,
    shrinks: BTreeMap<Symptom, u64>,
    /// Of all threads together.
    shrinking: Duration,
    /// The launch files that this run wrote, and so may remove.
    written: BTreeSet<PathBuf>,
}

pub(super) fn thread_pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Error::new(format!("cannot start threads: {error}")))
}

impl Campaign {
    /// Once `interrupted` is set, failures are saved as far as they are shrunk, and the run ends.
    pub fn run(&self, progress: &dyn Progress, interrupted: &AtomicBool) -> Result<Report> {
        let start = Instant::now();
        let queue = Mutex::default();
        let ended = false.into();
        let tally = Mutex::default();
        let run = Run { campaign: self, progress, interrupted, start, queue, ended, tally };
        let pool = thread_pool(self.threads)?;
        let results = pool.broadcast(|_| run.work().inspect_err(|_| run.ended.store(true, Relaxed)));
        results.into_iter().collect::<Result<()>>()?;
        let report = std::mem::take(&mut run.tally().report);
        let seconds = start.elapsed().as_secs_f64();
        Ok(Report { seconds, interrupted: run.is_interrupted(), shards: vec![self.shard], ..report })
    }

    fn tree(&self, number: u64) -> RecipeTree {
        self.programs.tree(Rng::new(Rng::new(self.seed).bits() ^ number).bits())
    }
}

impl Run<'_> {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    /// Ctrl-C or a scheduler's signal also reaches an `llc`, which may be seen to die before the signal is seen here.
    fn is_interrupted_soon(&self) -> bool {
        let start = Instant::now();
        while !self.is_interrupted() && start.elapsed() < SIGNAL_DELAY {
            std::thread::sleep(SIGNAL_DELAY / 100);
        }
        self.is_interrupted()
    }

    fn is_over(&self) -> bool {
        self.is_interrupted()
            || self.ended.load(Relaxed)
            || self.campaign.time.is_some_and(|time| self.start.elapsed() >= time)
    }

    fn next_batch(&self) -> Option<Batch> {
        let Campaign { cases, shard, judge, .. } = self.campaign;
        let generate = |nth: u64| (shard.case(nth), self.campaign.tree(shard.case(nth)).current().render());
        let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        if queue.batches.is_empty() {
            let first = queue.generated;
            let count = if judge.llc.is_some() { BLOCK } else { 1 };
            queue.generated = cases.map_or(u64::MAX, |cases| shard.share_of(cases)).min(first + count);
            if count == 1 {
                let is_left = first < queue.generated;
                drop(queue);
                return is_left.then(|| vec![generate(first)]);
            }
            queue.batches = batch::batches((first..queue.generated).map(generate)).into();
        }
        queue.batches.pop_front()
    }

    fn work(&self) -> Result<()> {
        while let Some(batch) = (!self.is_over()).then(|| self.next_batch()).flatten() {
            match self.batch(&batch) {
                Err(_) if self.is_interrupted_soon() => break,
                result => result?,
            }
        }
        Ok(())
    }

    /// A case that fails in company runs again alone, where it can be shrunk.
    fn batch(&self, batch: &Batch) -> Result<()> {
        let judge = &self.campaign.judge;
        let llc = judge.llc.as_ref().filter(|_| batch.len() > 1);
        let members: Vec<Member> =
            llc.iter().flat_map(|_| batch).filter_map(|(number, case)| Member::new(*number, case).ok()).collect();
        let compiled = llc.map(|llc| batch::compile(llc, members.iter().collect())).transpose()?.unwrap_or_default();
        for (number, case) in batch.iter().take_while(|_| !self.is_interrupted() && !self.ended.load(Relaxed)) {
            let own =
                compiled.iter().find_map(|part| Some((part, part.members.iter().find(|it| it.number == *number)?)));
            let Some((part, member)) = own else {
                self.add(*number, case, judge.run(case)?, None)?;
                continue;
            };
            let in_company = judge.run_built(&member.job, &part.compiler)?;
            let alone = if in_company.faults.is_empty() { None } else { Some(judge.run(case)?) };
            match alone {
                None => self.add(*number, case, in_company, None)?,
                // The LDS that LLVM adds for the others may leave no room for this launch.
                Some(alone) if !alone.faults.is_empty() || in_company.was_not_run() => {
                    self.add(*number, case, alone, None)?
                }
                Some(_) => {
                    self.add(*number, case, in_company, Some(&Case { ir: part.module.clone(), ..member.case.clone() }))?
                }
            }
        }
        Ok(())
    }

    /// `company` is the whole batch, where the case fails only there.
    fn add(&self, number: u64, case: &Case, trial: Trial, company: Option<&Case>) -> Result<()> {
        if self.is_interrupted() {
            return Ok(());
        }
        let muted =
            trial.faults.into_iter().map(|fault| self.record(number, fault, company)).collect::<Result<Vec<_>>>()?;
        let report = &mut self.tally().report;
        report.cases += 1;
        report.failures += u64::from(muted.contains(&false));
        report.muted += u64::from(!muted.is_empty() && !muted.contains(&false));
        report.inconclusive += u64::from(trial.inconclusive);
        report.bytes_compared += trial.bytes_compared;
        report.bytes_skipped += trial.bytes_skipped;
        report.replayed_groups += trial.replayed_groups;
        count(&mut report.reached.constructs, case.constructs.iter().copied());
        count(&mut report.reached.opcodes, trial.opcodes);
        count(&mut report.reached.processors, [case.processor.name]);
        self.progress.advanced(report);
        self.ended.fetch_or(self.campaign.fail_fast && report.failures > 0, Relaxed);
        Ok(())
    }

    /// Says whether the failure is muted.
    fn record(&self, number: u64, fault: Fault, company: Option<&Case>) -> Result<bool> {
        if let Some(muted) = self.count_without_shrinking(number, &fault.symptom) {
            return Ok(muted);
        }
        let Campaign { judge, mutes, folder, seed, .. } = self.campaign;
        // Where the symptom alone is muted, whatever the case shrinks to is too.
        let known = mutes.cover(&fault.symptom.signature().unwrap_or_else(|| fault.symptom.heading()));
        let start = Instant::now();
        let failure = match (known, company) {
            (false, Some(case)) => Failure::trim(judge, case.clone(), fault, || self.is_interrupted()),
            (true, _) => Failure {
                case: self.campaign.tree(number).current().render(),
                odd_one_out: fault.symptom.suspect,
                fault,
            },
            (false, None) => Failure::shrink(judge, self.campaign.tree(number), fault, || self.is_interrupted()),
        };
        let symptom = &failure.fault.symptom;
        let signature =
            if known { symptom.signature().unwrap_or_else(|| symptom.heading()) } else { failure.signature() };
        let muted = mutes.cover(&signature);

        let mut tally = self.tally();
        *tally.shrinks.entry(symptom.clone()).or_default() += u64::from(!muted);
        tally.shrinking += if muted { Duration::ZERO } else { start.elapsed() };
        let earlier = tally.report.group(&signature).map(|group| group.cases[0]);
        let stands_for_group = !muted && earlier.is_none_or(|earlier| number < earlier);
        let saved = stands_for_group.then(|| failure.save(judge, folder, *seed, number)).transpose()?;
        if let Some(saved) = saved.as_ref().filter(|saved| saved.is_new) {
            tally.written.insert(saved.launch.clone());
        }
        let culprit = saved.as_ref().map(|saved| self.describe(&failure, &saved.launch)).transpose()?.flatten();
        let group = Group {
            culprit,
            signature,
            odd_one_out: failure.odd_one_out.name().into(),
            kind: symptom.kind.name().into(),
            muted,
            count: 1,
            cases: vec![number],
            message: failure.fault.message.clone(),
            mcpu: failure.case.processor.name.into(),
            instructions: failure.case.instructions(),
            saved: saved.map(|saved| saved.launch),
            verify_flags: judge.verify_flags(symptom.suspect),
        };
        if !muted && earlier.is_none() {
            self.progress.found(&group);
        }
        if let Some(replaced) = tally.report.add_group(group)
            && tally.written.remove(&replaced)
        {
            discard(&replaced)?;
        }
        Ok(muted)
    }

    /// Writes the report of a saved failure, and gives the pass at fault.
    fn describe(&self, failure: &Failure, launch: &Path) -> Result<Option<String>> {
        let Campaign { judge, folder, bisects, .. } = self.campaign;
        let Ok(job) = job_of(&failure.case) else { return Ok(None) };
        let llc = judge.llc.clone().filter(|_| failure.fault.symptom.suspect.compiler() == Suspect::Llc);
        let report = BugReport { folder: folder.clone(), reduces: false, bisects: *bisects };
        let culprit =
            report.describe(&job, &llc.map_or(Compiler::Ours, Compiler::Llc), launch, &|| self.is_interrupted())?;
        Ok(culprit.and_then(|culprit| culprit.name().map(Into::into)))
    }

    /// Counts a failure whose symptom alone shows its group, or of whose symptom enough have been shrunk.
    fn count_without_shrinking(&self, number: u64, symptom: &Symptom) -> Option<bool> {
        let mut tally = self.tally();
        if let Some(signature) = symptom.signature() {
            let group = tally.report.group(&signature).filter(|group| group.cases[0] < number)?.clone();
            let muted = group.muted;
            tally.report.add_group(Group { count: 1, cases: vec![number], saved: None, ..group });
            return Some(muted);
        }
        let allowed = self.start.elapsed().mul_f64(SHRINKING_SHARE * rayon::current_num_threads() as f64);
        if *tally.shrinks.get(symptom)? < FREE_SHRINKS || tally.shrinking < allowed {
            return None;
        }
        tally.report.not_shrunk += 1;
        Some(false)
    }
}
