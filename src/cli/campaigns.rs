//! What `fuzz` and `survey` share.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gcnsim_api::error::{Error, Result, Source};
use gcnsim_api::files;
use gcnsim_api::report::SCHEMA;
use serde::de::DeserializeOwned;

/// As a shell reports a process that Ctrl-C ended.
const INTERRUPTED_TWICE: i32 = 130;

/// The flag is set by the first Ctrl-C. The second ends the process.
pub(super) fn catch_interrupt() -> Result<&'static AtomicBool> {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    let on_signal = || {
        if INTERRUPTED.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED_TWICE);
        }
    };
    ctrlc::set_handler(on_signal).map_err(|error| Error::new(format!("cannot catch Ctrl-C: {error}")))?;
    Ok(&INTERRUPTED)
}

/// What `gcnsim COMMAND --json` wrote, with the file's name. `verb` is what is to be done with it.
pub(super) fn read_report<T: DeserializeOwned>(path: &Path, command: &str, verb: &str) -> Result<(String, T)> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        schema: u32,
    }
    let source = Source::from_utf8(&path.to_string_lossy(), &files::read(path)?)?;
    let refuse =
        |cause| files::cannot(verb, path, cause).help(format!("a report is what `gcnsim {command} --json` writes"));
    let Versioned { schema } = serde_json::from_str(&source.text).map_err(refuse)?;
    if schema != SCHEMA {
        return Err(files::cannot(verb, path, format!("this gcnsim reads schema {SCHEMA}, not {schema}")));
    }
    Ok((source.name.to_string(), serde_json::from_str(&source.text).map_err(refuse)?))
}

pub(super) fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|error| files::cannot("create", folder, error))
}

/// A folder that cannot be written must not come to light only at the first failure, hours later. Shards may share it.
pub(super) fn try_folder(folder: &Path, is_shared: bool) -> Result<()> {
    let is_new = !folder.exists();
    make_folder(folder)?;
    tempfile::tempfile_in(folder).map_err(|error| files::cannot("write in", folder, error))?;
    if is_new && !is_shared {
        std::fs::remove_dir(folder).map_err(|error| files::cannot("remove", folder, error))?;
    }
    Ok(())
}
