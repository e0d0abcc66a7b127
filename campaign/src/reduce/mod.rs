//! Reduces a failing case, first as a recipe and then as text, names it, and saves it.

mod operations;
mod parameters;
mod text_module;
mod trim;

use std::fs;
use std::path::{Path, PathBuf};

use proptest::strategy::ValueTree;

pub(super) use self::operations::operations;
pub(super) use self::trim::{trim, trim_text};
use super::generate::{Case, RecipeTree};
use super::judge::{Fault, Judge, Suspect, Symptom};
use gcnsim_api::error::Result;
use gcnsim_api::files;
use gcnsim_api::text::printable;

/// A shrunk case.
pub(super) struct Failure {
    pub case: Case,
    pub fault: Fault,
    pub odd_one_out: Suspect,
}

impl Failure {
    /// Shrinks while the symptom stays the same, until nothing smaller has it or `stopped` says so.
    pub fn shrink(judge: &Judge, mut tree: RecipeTree, mut fault: Fault, stopped: impl Fn() -> bool) -> Self {
        let mut case = tree.current().render();
        let can_trim = fault.symptom.suspect != Suspect::Reference || fault.symptom.signature().is_some();
        let mut fails = |case: &Case| {
            let again = if stopped() { None } else { judge.reproduce(case, &fault.symptom) };
            again.map(|again| fault = again).is_some()
        };
        let mut more = tree.simplify();
        while more && !stopped() {
            let smaller = tree.current().render();
            more = if smaller == case || fails(&smaller) {
                case = smaller;
                tree.simplify()
            } else {
                tree.complicate()
            };
        }
        // Trimming can itself make a program that the reference objects to.
        let case = if can_trim { trim(case, fails) } else { case };
        Failure { odd_one_out: judge.odd_one_out(&case, &fault.symptom), case, fault }
    }

    /// For a case that has no recipe.
    pub fn trim(judge: &Judge, case: Case, fault: Fault, stopped: impl Fn() -> bool) -> Self {
        let case = trim(case, |case| !stopped() && judge.reproduce(case, &fault.symptom).is_some());
        Failure { odd_one_out: fault.symptom.suspect, case, fault }
    }

    pub fn signature(&self) -> String {
        let symptom = &self.fault.symptom;
        symptom.signature().unwrap_or_else(|| {
            let words = [self.odd_one_out.name().into(), symptom.kind.name().into()];
            words.into_iter().chain(operations(&self.case.ir)).collect::<Vec<String>>().join(" ")
        })
    }

    /// Writes the program and its launch file. Files that an earlier run or the user left are never replaced.
    pub fn save(&self, judge: &Judge, folder: &Path, seed: u64, number: u64) -> Result<Saved> {
        let Symptom { suspect, kind, .. } = self.fault.symptom;
        let about = format!("{}\n{}", self.signature(), self.fault.message);
        let comment = |mark: char| printable(&about).lines().map(|line| format!("{mark} {line}\n")).collect::<String>();
        let program_text = format!("{}\n{}", comment(';'), self.case.ir);
        let holds = |path: &Path, text: &str| fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
        fs::create_dir_all(folder).map_err(|error| files::cannot("create", folder, error))?;
        let stem = format!("{}-{kind}-{seed}-{number}", suspect.name());
        let mut name = stem.clone();
        let mut attempt = 1;
        loop {
            let request = judge.launch_file(&self.case, suspect, Path::new(&format!("{name}.ll")))?;
            let launch_text = format!("{}{}", comment('#'), request.to_toml()?);
            let launch = folder.join(format!("{name}.toml"));
            let program = launch.with_extension("ll");
            if holds(&program, &program_text) && holds(&launch, &launch_text) {
                return Ok(Saved { launch, is_new: false });
            }
            if !program.exists() && !launch.exists() {
                files::write(&program, program_text.as_bytes())?;
                files::write(&launch, launch_text.as_bytes())?;
                return Ok(Saved { launch, is_new: true });
            }
            attempt += 1;
            name = format!("{stem}-{attempt}");
        }
    }
}

pub(super) struct Saved {
    pub launch: PathBuf,
    /// Otherwise an earlier run saved the same.
    pub is_new: bool,
}

/// Removes what [`Failure::save`] wrote.
pub(super) fn discard(launch: &Path) -> Result<()> {
    let remove = |path: &Path| fs::remove_file(path).map_err(|error| files::cannot("remove", path, error));
    let report = launch.with_extension("md");
    report.exists().then(|| remove(&report)).transpose()?;
    remove(launch).and_then(|()| remove(&launch.with_extension("ll")))
}
