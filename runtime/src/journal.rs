//! What the library tells the wrapper: one line of JSON for each entry, appended at once, so that a crash loses none.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(crate) const JOURNAL_FILE: &str = "journal";

#[derive(Debug, Serialize, Deserialize)]
pub enum Entry {
    /// Under a plain `run`, only the first of a process and those with findings are entered.
    Launch {
        kernel: String,
        /// From 0 in each process.
        launch: u64,
        /// Whether the filters chose it.
        is_chosen: bool,
        findings: Vec<Found>,
        suppressed: usize,
        cost: Option<Cost>,
        report: Option<serde_json::Value>,
    },
    /// Of the host program itself.
    Fault(Found),
    /// What could not be done, so that the run is not whole.
    Error(String),
    Note(String),
    /// The program waits until this launch file is gone.
    Stopped(PathBuf),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    pub kind: String,
    /// The same for one bug in any launch.
    pub place: String,
    pub message: String,
    pub text: String,
    pub count: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    pub cycles: u64,
    pub conflict_cycles: u64,
    pub occupancy: u32,
    /// The line with the most conflict cycles, or else the most cycles.
    pub worst_line: Option<String>,
}

#[cfg(loadable)]
impl Entry {
    pub(crate) fn record(&self) {
        use std::io::Write;
        static JOURNAL: std::sync::LazyLock<Option<std::fs::File>> = std::sync::LazyLock::new(|| {
            std::fs::File::options().append(true).open(crate::Settings::folder()?.join(JOURNAL_FILE)).ok()
        });
        if let (Some(mut journal), Ok(line)) = (JOURNAL.as_ref(), serde_json::to_string(self))
            && journal.write_all((line + "\n").as_bytes()).is_ok()
        {
            return;
        }
        let text = match self {
            Entry::Launch { findings, .. } => findings.iter().map(|found| found.text.as_str()).collect(),
            Entry::Fault(found) => found.text.clone(),
            Entry::Error(text) | Entry::Note(text) => format!("gcnsim: {text}\n"),
            Entry::Stopped(_) => String::new(),
        };
        let _ = std::io::stderr().write_all(gcnsim_api::text::printable(&text).as_bytes());
    }

    /// The wrapper shows each note once.
    pub(crate) fn lacking(function: &'static str) {
        static NAMED: std::sync::Mutex<Vec<&str>> = std::sync::Mutex::new(Vec::new());
        let mut named = NAMED.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if !named.contains(&function) {
            named.push(function);
            Entry::Note(format!("`{function}` is not supported, and has returned an error")).record();
        }
    }
}
