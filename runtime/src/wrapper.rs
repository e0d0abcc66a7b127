//! Runs a host program with the library in its way. Only the child's environment changes.

use std::ffi::OsString;

use gcnsim_api::error::Result;

use crate::{Entry, Settings};

/// Hands over each entry of the journal as it comes, and gives the program's exit status as a shell would.
#[cfg(not(loadable))]
pub fn wrap(_: &Settings, _: &[OsString], _: impl FnMut(Entry)) -> Result<u8> {
    Err(gcnsim_api::Error::new("host programs can be run only on Linux with glibc, on x86-64"))
}

/// Hands over each entry of the journal as it comes, and gives the program's exit status as a shell would.
#[cfg(loadable)]
pub fn wrap(settings: &Settings, words: &[OsString], mut on_entry: impl FnMut(Entry)) -> Result<u8> {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;
    use std::path::Path;
    use std::time::Duration;
    use std::{env, fs};

    use gcnsim_api::files::cannot;

    use crate::journal::JOURNAL_FILE;
    use crate::settings::{SETTINGS_FILE, VARIABLE};

    const LONGEST_PAUSE: Duration = Duration::from_millis(20);

    let [program, arguments @ ..] = words else { return Err(gcnsim_api::Error::new("no program follows `--`")) };
    let prepare = || -> std::io::Result<_> {
        let folder = tempfile::Builder::new().prefix("gcnsim-").tempdir_in(std::path::absolute(env::temp_dir())?)?;
        let path = |name: &str| folder.path().join(name);
        for name in ["libgcnsim.so", "libamdhip64.so", "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"] {
            std::os::unix::fs::symlink(env::current_exe()?, path(name))?;
        }
        fs::write(path("gcnsim.icd"), path("libgcnsim.so").as_os_str().as_encoded_bytes())?;
        fs::write(path(SETTINGS_FILE), serde_json::to_vec(settings)?)?;
        let journal = BufReader::new(fs::File::create_new(path(JOURNAL_FILE))?);
        let own = env::var_os("LD_LIBRARY_PATH").filter(|paths| !paths.is_empty());
        let libraries =
            env::join_paths([folder.path().into()].into_iter().chain(own.iter().flat_map(env::split_paths)));
        Ok((folder, journal, libraries.map_err(std::io::Error::other)?))
    };
    let (folder, mut journal, libraries) = prepare().map_err(|error| cannot("write in", &env::temp_dir(), error))?;
    let mut command = std::process::Command::new(program);
    command.args(arguments).env(VARIABLE, folder.path()).env("LD_LIBRARY_PATH", libraries);
    command.env("OCL_ICD_VENDORS", folder.path().join("")).env_remove("OCL_ICD_FILENAMES");
    let failed = |error| cannot("run", Path::new(program), error);
    let mut child = command.spawn().map_err(failed)?;
    crate::c::pass_signals_to(child.id());
    let mut line = Vec::new();
    let mut pause = Duration::from_millis(1);
    loop {
        let status = child.try_wait().map_err(failed)?;
        while journal.read_until(b'\n', &mut line).map_err(failed)? > 0 && line.ends_with(b"\n") {
            on_entry(
                serde_json::from_slice(&line).unwrap_or_else(|_| Entry::Error("a part of the findings is lost".into())),
            );
            line.clear();
        }
        if let Some(status) = status {
            crate::c::pass_signals_to(0);
            status
                .signal()
                .into_iter()
                .for_each(|_| on_entry(Entry::Note(format!("the program has ended with {status}"))));
            return Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8);
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause + pause / 8);
    }
}
