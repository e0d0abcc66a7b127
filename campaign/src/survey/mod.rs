//! Verifies every function of existing IR files, such as LLVM's own tests, with launches that it makes up.
//!
//! `targets` reads a file's `RUN:` lines. `file` completes the module with `stand_ins` and a `harness` for each ordinary
//! function, and has it compiled. `search` then tries one `input` after another, whose `numbers` suit their `roles`.

mod file;
mod harness;
mod input;
mod numbers;
mod report;
mod roles;
mod search;
mod stand_ins;
mod targets;
mod text;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use gcnsim_api::error::{Error, Result, Source};
use gcnsim_api::files;
use gcnsim_api::toolchain::Llc;
use gcnsim_isa::Processor;
use gcnsim_object::Os;

use self::file::Unit;
pub use self::report::{Judgement, Row, SurveyReport};
use self::search::Evidence;
use self::targets::Target;
use crate::bug_report::BugReport;
use crate::campaign::thread_pool;
use crate::shard::Shard;

pub struct Survey {
    pub files: Vec<PathBuf>,
    pub llc: Option<Llc>,
    /// In place of the targets of the `RUN:` lines.
    pub processor: Option<Processor>,
    pub seed: u64,
    pub shard: Shard,
    /// 0 for all cores.
    pub threads: usize,
    pub baseline: Option<SurveyReport>,
    pub bug_report: BugReport,
}

pub trait SurveyProgress: Sync {
    fn finished_file(&self);
    fn found(&self, mismatch: &Row);
}

/// The files themselves, and the `.ll` files in and below the folders, in order.
pub fn ir_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry.map_err(|error| files::cannot("read", path, error))?;
            let is_wanted = entry.depth() == 0 || entry.path().extension().is_some_and(|it| it == "ll");
            found.extend((is_wanted && !entry.path().is_dir()).then(|| entry.into_path()));
        }
    }
    if found.is_empty() { Err(Error::new("there is no .ll file to survey")) } else { Ok(found) }
}

/// Asking takes a process, so each answer is kept.
fn takes_flags(llc: &Llc, processor: Processor, os: Os) -> bool {
    static KNOWN: Mutex<BTreeMap<(PathBuf, Vec<String>), bool>> = Mutex::new(BTreeMap::new());
    let key = (llc.tool.path.clone(), llc.arguments.clone());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    *known.entry(key).or_insert_with(|| llc.compile("", processor.name, os.triple()).is_ok())
}

impl Survey {
    pub fn own_files(&self) -> Vec<&PathBuf> {
        (0..).map_while(|nth| self.files.get(self.shard.case(nth) as usize)).collect()
    }

    /// Once `interrupted` is set, it ends with what it has.
    pub fn run(&self, progress: &dyn SurveyProgress, interrupted: &AtomicBool) -> Result<SurveyReport> {
        let start = Instant::now();
        // An `llc` that cannot run at all must not pass for one that refuses every file.
        self.llc.iter().try_for_each(|llc| llc.compile("", Processor::default().name, Os::Hsa.triple()).map(drop))?;
        let mut files = self.own_files();
        // The largest go first, so that the threads finish together.
        files.sort_by_cached_key(|path| std::cmp::Reverse(fs::metadata(path).map_or(0, |it| it.len())));
        let taken = AtomicUsize::new(0);
        let is_stopped = || interrupted.load(Relaxed);
        let work = || -> Result<Vec<Row>> {
            let mut rows = Vec::new();
            while let Some(path) = files.get(taken.fetch_add(1, Relaxed)).filter(|_| !is_stopped()) {
                rows.extend(
                    self.survey_file(path, progress, &is_stopped).inspect_err(|_| taken.store(files.len(), Relaxed))?,
                );
                progress.finished_file();
            }
            Ok(rows)
        };
        let mut functions =
            thread_pool(self.threads)?.broadcast(|_| work()).into_iter().collect::<Result<Vec<_>>>()?.concat();
        functions.sort_by(|a, b| a.file.cmp(&b.file));
        let seconds = start.elapsed().as_secs_f64();
        Ok(SurveyReport { functions, seed: self.seed, shards: vec![self.shard], seconds, interrupted: is_stopped() })
    }

    /// An error means that a mismatch could not be saved.
    fn survey_file(
        &self,
        path: &Path,
        progress: &dyn SurveyProgress,
        is_stopped: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Row>> {
        let name = path.to_string_lossy();
        let source = match files::read(path).and_then(|bytes| Source::from_utf8(&name, &bytes)) {
            Ok(source) => source,
            Err(error) => {
                return Ok(vec![Row { file: name.into(), ..Row::default() }.refused(&error.to_string(), None)]);
            }
        };
        let known = self.baseline.as_ref().map(SurveyReport::mismatches).unwrap_or_default();
        let mut rows = Vec::new();
        let mut saving = Ok(());
        let hangs = &Cell::new(0);
        for target in self.processor.map_or_else(|| Target::all_of(&source.text), |it| vec![Target::plain(it)]) {
            let unit =
                Unit { source: &source, target: &target, llc: self.llc.clone(), seed: self.seed, hangs, is_stopped };
            unit.survey(|(mut row, evidence)| {
                // The signal may have ended an `llc` too.
                if is_stopped() && row.verdict == Judgement::Refused {
                    return;
                }
                row.known = row.verdict == Judgement::Mismatch && known.contains(&row.identity());
                if row.is_new_mismatch() {
                    saving = saving
                        .clone()
                        .and_then(|()| evidence.map_or(Ok(()), |it| self.save(path, &mut row, &it, is_stopped)));
                    progress.found(&row);
                }
                rows.push(row);
            });
        }
        saving.map(|()| rows)
    }

    fn save(&self, path: &Path, row: &mut Row, evidence: &Evidence, is_stopped: &dyn Fn() -> bool) -> Result<()> {
        let stem = format!("{}-{}-{}", path.file_stem().unwrap_or_default().to_string_lossy(), row.name, row.mcpu);
        let saved = match evidence {
            Evidence::Mismatch(job) => self.bug_report.save(job, &stem, is_stopped),
            Evidence::Failure(job, cause) => self.bug_report.save_failure(job, &stem, cause),
        }?;
        row.saved = Some(saved.launch);
        row.culprit = saved.culprit.and_then(|culprit| culprit.name().map(Into::into));
        Ok(())
    }
}
