//! Built programs on disk. An entry appears whole or not at all, and carries its own digest, so processes can share it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use gcnsim_api::error::Result;
use gcnsim_api::files;
use sha2::{Digest, Sha256};

use super::executable::Binary;

const MAX_BYTES: u64 = 512 << 20;
const ENDING: &str = "program";

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// None where it is turned off.
fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let usual = || {
        variable("XDG_CACHE_HOME").filter(|path| path.is_absolute()).or_else(|| Some(env::home_dir()?.join(".cache")))
    };
    variable("GCNSIM_CACHE").or_else(|| Some(usual()?.join("gcnsim/programs"))).filter(|path| *path != Path::new(""))
}

/// `key` is all that decides the result, but for gcnsim itself. A cache that cannot be used only costs time.
pub fn get_or_build(key: &[u8], build: impl FnOnce() -> Result<Binary>) -> Result<Binary> {
    let own = fs::canonicalize(crate::c::own_path()).map(|path| files::stamp(&path));
    let Some((folder, own)) = folder().zip(own.ok()) else { return build() };
    let path = folder.join(digest(&[own.as_bytes(), key].concat())).with_extension(ENDING);
    if let Some(binary) = fs::read(&path).ok().and_then(|bytes| Binary::from_bytes(&bytes)) {
        let _ = fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        return Ok(binary);
    }
    let binary = build()?;
    if fs::create_dir_all(&folder).is_ok() && files::write(&path, &binary.to_bytes()).is_ok() {
        evict(&folder, MAX_BYTES);
    }
    Ok(binary)
}

/// Those that were used last stay.
fn evict(folder: &Path, limit: u64) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let entries = paths.filter(|path| path.extension().is_some_and(|ending| ending == ENDING));
    let mut entries: Vec<_> = entries.filter_map(|path| Some((path.metadata().ok()?, path))).collect();
    entries.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut total = 0;
    for (metadata, path) in entries {
        total += metadata.len();
        if total > limit {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_go_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        for (name, age) in [("new.program", 1), ("old.program", 100), ("notes.txt", 200)] {
            fs::write(folder.path().join(name), [0; 10]).unwrap();
            let time = SystemTime::now() - std::time::Duration::from_secs(age);
            fs::File::open(folder.path().join(name)).unwrap().set_modified(time).unwrap();
        }
        evict(folder.path(), 15);
        assert_eq!(
            ["new.program", "old.program", "notes.txt"].map(|name| folder.path().join(name).exists()),
            [true, false, true]
        );
    }
}
