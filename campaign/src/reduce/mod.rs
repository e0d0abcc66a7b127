//! Reduces a failing case, first as a recipe and then as text, names it, and saves it.

mod operations;
mod parameters;
mod text_module;
mod trim;

use std::fs;
use std::path::{Path, PathBuf};

use proptest::strategy::ValueTree;

pub(super) use self::operations::operations;
pub(super) use self::trim::trim;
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

    pub fn signature(&self) -> String {
        let symptom = &self.fault.symptom;
        symptom.signature().unwrap_or_else(|| {
            let words = [self.odd_one_out.name().into(), symptom.kind.name().into()];
            words.into_iter().chain(operations(&self.case.ir)).collect::<Vec<String>>().join(" ")
        })
    }

    /// Writes the program and its launch file, and gives the latter's path.
    pub fn save(&self, judge: &Judge, folder: &Path, seed: u64, number: u64) -> Result<PathBuf> {
        let Symptom { suspect, kind, .. } = self.fault.symptom;
        let name = format!("{}-{kind}-{seed}-{number}", suspect.name());
        let program = PathBuf::from(format!("{name}.ll"));
        let launch = folder.join(format!("{name}.toml"));
        let plan = judge.launch_file(&self.case, suspect, &program)?;
        let about = format!("{}\n{}", self.signature(), self.fault.message);
        let comment = |mark: char| printable(&about).lines().map(|line| format!("{mark} {line}\n")).collect::<String>();
        fs::create_dir_all(folder).map_err(|error| files::cannot("create", folder, error))?;
        files::write(&folder.join(program), format!("{}\n{}", comment(';'), self.case.ir).as_bytes())?;
        files::write(&launch, format!("{}{}", comment('#'), plan.to_toml()?).as_bytes())?;
        Ok(launch)
    }
}

/// Removes what [`Failure::save`] wrote.
pub(super) fn discard(launch: &Path) -> Result<()> {
    let remove = |path: &Path| fs::remove_file(path).map_err(|error| files::cannot("remove", path, error));
    remove(launch).and_then(|()| remove(&launch.with_extension("ll")))
}
