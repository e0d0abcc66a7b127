//! Shrinks a failing case, names it, and saves it.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::strategy::ValueTree;

use super::generate::{Case, RecipeTree};
use super::trial::{Fault, Judge, Party, Symptom};
use super::trim::{operations, trim};
use crate::error::Result;
use crate::files;
use crate::text::printable;

/// A shrunk case.
pub(super) struct Failure {
    pub case: Case,
    pub fault: Fault,
    pub odd_one_out: Party,
}

impl Failure {
    /// Shrinks while the symptom stays the same, until nothing smaller has it or `stopped` says so.
    pub fn shrink(judge: &Judge, mut tree: RecipeTree, mut fault: Fault, stopped: impl Fn() -> bool) -> Self {
        let mut case = tree.current().render();
        let can_trim = fault.symptom.party != Party::Reference || fault.symptom.signature().is_some();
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
        let Symptom { party, kind, .. } = self.fault.symptom;
        let name = format!("{}-{kind}-{seed}-{number}", party.name());
        let (program, launch) = (PathBuf::from(format!("{name}.ll")), folder.join(format!("{name}.toml")));
        let plan = judge.launch_file(&self.case, party, &program)?;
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

/// Known failures. Each is a list of words, and stands for the signatures that have them all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mutes(pub Vec<String>);

impl Mutes {
    pub fn cover(&self, signature: &str) -> bool {
        let has = |word: &str| {
            signature
                .split(' ')
                .any(|it| it.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        self.0.iter().any(|mute| !mute.trim().is_empty() && mute.split_whitespace().all(has))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mute_needs_all_its_words_but_not_their_types() {
        let covers = |mute: &str| Mutes(vec![mute.into()]).cover("llc mismatch ashr.i16 xor.i32 zext");
        assert!(covers("llc zext ashr.i16") && covers("ashr"));
        assert!(!covers("ours ashr.i16") && !covers("ashr.i1") && !covers("ash") && !covers(" "));
    }
}
