//! What the wrapper asks of the library in its child.

use std::path::PathBuf;

use gcnsim_api::launch::CheckOptions;
use gcnsim_api::toolchain::ClangOptions;
use serde::{Deserialize, Serialize};

/// It names the folder that holds the files below.
pub(crate) const VARIABLE: &str = "GCNSIM_RUNTIME";
pub(crate) const SETTINGS_FILE: &str = "settings.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    Run,
    Timed,
    Check,
    Profile,
    Debug,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub mode: Mode,
    pub mcpu: Option<String>,
    pub lds_strategy: Option<String>,
    pub threads: Option<usize>,
    pub max_steps: Option<u64>,
    /// They add to the program's own build options.
    pub clang: ClangOptions,
    pub clang_path: Option<PathBuf>,
    pub check: CheckOptions,
    /// Where either has any, launches that it does not name only run, on the fast engine.
    pub kernels: Vec<String>,
    pub launches: Vec<u64>,
    pub capture: Option<PathBuf>,
    /// Whether each launch's JSON report is wanted.
    pub reports: bool,
}

#[cfg(loadable)]
impl Settings {
    pub(crate) fn folder() -> Option<PathBuf> {
        std::env::var_os(VARIABLE).map(Into::into)
    }

    /// A program may also load the library without the wrapper, and then just runs.
    pub(crate) fn get() -> &'static Settings {
        static SETTINGS: std::sync::LazyLock<Settings> = std::sync::LazyLock::new(|| {
            let stored = Settings::folder().and_then(|folder| std::fs::read(folder.join(SETTINGS_FILE)).ok());
            stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
        });
        &SETTINGS
    }

    pub(crate) fn chooses(&self, kernel: &gcnsim_object::Kernel, launch: u64) -> bool {
        let is_called = |name: &String| gcnsim_object::find_kernel(std::slice::from_ref(kernel), name).is_ok();
        (self.kernels.is_empty() || self.kernels.iter().any(is_called))
            && (self.launches.is_empty() || self.launches.contains(&launch))
    }
}
