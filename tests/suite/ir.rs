//! Our parser and printer against LLVM's.

use std::fs;
use std::path::{Path, PathBuf};

use gcnsim_ir::parse;

use crate::support::Sandbox;

fn ir_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { ir_files(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).collect()
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_takes_what_we_print_and_we_take_what_it_prints() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files =
        ["examples", "tests/conformance/cases", "reference/src/tests/data"].map(|folder| ir_files(&root.join(folder)));
    assert!(files.iter().all(|found| !found.is_empty()));
    for path in files.concat() {
        let module = parse(&fs::read_to_string(&path).unwrap()).unwrap();
        let sandbox = Sandbox::with("ours.ll", module.to_string());
        for passes in ["verify", "default<O2>"] {
            let theirs = sandbox.tool(&format!("opt-22 -S -mtriple=amdgcn-- -passes={passes} ours.ll")).stdout;
            let again = parse(&theirs).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            assert_eq!(again.entry_points().len(), module.entry_points().len(), "{}", path.display());
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn cpp_raises_no_false_alarm_and_leaves_no_byte_open() {
    let sandbox = Sandbox::with("k.hip", include_str!("classes.hip"));
    for level in ["-O0", "-O2"] {
        let device = "--offload-device-only --offload-arch=gfx900 -nogpulib -nogpuinc";
        sandbox.tool(&format!("clang-22 {device} {level} -g -S -emit-llvm k.hip -o k.ll"));
        for against in ["", "--against llc"] {
            let ran = sandbox.run(&format!("verify k.ll {against} --global 64 --local 64 --arg i32[64]"));
            ran.exits(0).prints("agree in 256 bytes");
        }
    }
}
