//! Inside a crate, the top-level modules form no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The code of a file, or of all in a folder, without comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let is_code = path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs");
    let text = if is_code { fs::read_to_string(path).unwrap() } else { String::new() };
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that starts at `crate::`.
fn imports(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| words(path).next()).collect()
}

/// The modules that are left when those that import no other have been taken away, again and again.
fn tangled(source: &Path) -> Vec<String> {
    let paths = fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path());
    let mut modules: BTreeMap<String, String> =
        paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().into(), code(&path))).collect();
    let root = modules.remove("lib").unwrap();
    let mut homes: BTreeMap<&str, &str> = modules.keys().map(|name| (name.as_str(), name.as_str())).collect();
    for export in root.split("pub use ").skip(1) {
        let mut names = words(export.split(';').next().unwrap()).filter(|&word| word != "self" && word != "crate");
        let home = names.next().unwrap();
        for name in names {
            homes.entry(name).or_insert(home);
        }
    }
    let mut left: BTreeSet<&str> = modules.keys().map(String::as_str).collect();
    while let Some(lowest) = left.iter().copied().find(|&module| {
        let used = imports(&modules[module]);
        used.iter().filter_map(|name| homes.get(name)).all(|&home| home == module || !left.contains(home))
    }) {
        left.remove(lowest);
    }
    left.into_iter().map(String::from).collect()
}

#[test]
fn no_crate_has_a_cycle_of_imports() {
    for name in "isa texture object launch ir inline_asm reference lower sim tui api campaign runtime".split(' ') {
        assert_eq!(tangled(&Path::new(env!("CARGO_MANIFEST_DIR")).join(name).join("src")), [""; 0], "{name}");
    }
}

#[test]
fn a_cycle_through_a_re_export_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("lib", "pub use a::A;"), ("a", "use crate::{b::B, c::C};"), ("b", "use crate::A;"), ("c", "")];
    for (name, text) in files {
        fs::write(folder.path().join(format!("{name}.rs")), text).unwrap();
    }
    assert_eq!(tangled(folder.path()), ["a", "b"]);
}
