//! Runs the commands that the README and the manual show.
//!
//! In a `console` block each `$ ` line is run, and the lines after it must appear in its output, in order; `...`
//! stands for anything. A block marked `file=NAME` is written to that file first, and one marked `llvm` needs LLVM.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::support::{Ran, Sandbox};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    manual
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([root.join("README.md")])
        .collect()
}

fn resembles(line: &str, shown: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = squeezed(line);
    let mut rest = line.as_str();
    shown.split("...").map(squeezed).all(|part| rest.split_once(&part).map(|(_, after)| rest = after).is_some())
}

fn run(sandbox: &Sandbox, page: &Path, exchange: &str) {
    let exchange = exchange.replace("\\\n", " ");
    let (command, shown) = exchange.split_once('\n').unwrap_or((&exchange, ""));
    let binary = Path::new(env!("CARGO_BIN_EXE_gcnsim")).parent().unwrap().to_owned();
    let path = env::join_paths([binary].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let mut shell = assert_cmd::Command::new("sh");
    let ran =
        Ran::of(shell.current_dir(sandbox.path("")).env("PATH", path).args(["-c", &format!("exec 2>&1; {command}")]));
    let context = format!("{}: {command}\n{}", page.display(), ran.stdout);
    assert!(
        matches!(ran.status, 0 | 1 | 3) || ran.status == 2 && shown.starts_with("error"),
        "status {} of {context}",
        ran.status
    );
    let mut lines = ran.stdout.lines();
    for shown in shown.lines().filter(|shown| !matches!(shown.trim(), "" | "...")) {
        assert!(lines.any(|line| resembles(line, shown)), "no {shown:?} from {context}");
    }
}

/// Tells how many commands it ran.
fn follow(page: &Path, has_llvm: bool) -> usize {
    let (text, sandbox, mut count) = (fs::read_to_string(page).unwrap(), Sandbox::new(), 0);
    if has_llvm && !text.contains("```console llvm") {
        return 0;
    }
    for block in text.split("\n```").skip(1).step_by(2) {
        let (marks, body) = block.split_once('\n').unwrap();
        if let Some((_, name)) = marks.split_once("file=") {
            sandbox.write(name, format!("{body}\n"));
        } else if marks == "console" || has_llvm && marks == "console llvm" {
            for exchange in format!("\n{body}").split("\n$ ").skip(1) {
                run(&sandbox, page, exchange);
                count += 1;
            }
        }
    }
    count
}

#[test]
fn the_commands_shown_work() {
    assert!(pages().iter().map(|page| follow(page, false)).sum::<usize>() > 20);
}

#[test]
#[ignore = "needs LLVM"]
fn the_commands_shown_with_llvm_work() {
    assert!(pages().iter().map(|page| follow(page, true)).sum::<usize>() > 5);
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(pages().pop().unwrap()).unwrap();
    for page in pages() {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("(docs/{name})")), "the README lacks {name}");
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.contains("://"))
        {
            assert!(page.with_file_name(link).exists(), "{name} links to {link}");
        }
    }
}
