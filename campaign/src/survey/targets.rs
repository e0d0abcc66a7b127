//! The targets and flags that a test's `RUN:` lines give `llc`. The lines are only read.

use gcnsim_api::launch::first_unknown_flag;
use gcnsim_isa::Processor;
use gcnsim_object::{Os, Triple};

/// They change no code, and would only make several targets of one.
const IDLE_FLAGS: [&str; 3] = ["verify-", "show-mc-encoding", "asm-verbose"];

/// With these, the code is for a later processor, whichever is named.
const LATER_FEATURES: [&str; 3] = ["+architected-sgprs", "+architected-flat-scratch", "+wavefrontsize32"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub processor: Processor,
    /// None leaves it to the module.
    pub os: Option<Os>,
    pub flags: Vec<String>,
    /// Whether a line names it, so that the test is meant for it.
    pub is_named: bool,
    /// The line says `not llc`.
    pub must_fail: bool,
}

impl Target {
    pub fn plain(processor: Processor) -> Self {
        Target { processor, os: None, flags: Vec::new(), is_named: false, must_fail: false }
    }

    /// Each once, and at least one.
    pub fn all_of(text: &str) -> Vec<Target> {
        let own_triple = text.lines().find_map(|line| line.strip_prefix("target triple")?.split('"').nth(1));
        let lines = text.lines().filter_map(|line| {
            line.trim_start().strip_prefix(';')?.trim_start_matches([';', ' ', '\t']).strip_prefix("RUN:")
        });
        let script = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
        let mut targets: Vec<Target> = Vec::new();
        let mut other_os = None;
        for command in script.split(['\n', '|', ';', '&']) {
            let words: Vec<&str> = command.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
            let Some(start) = words.iter().position(|&word| word == "llc") else { continue };
            let (before, words) = words.split_at(start);
            let Some(triple) = value(words, "mtriple").or(value(words, "march")).or(own_triple) else { continue };
            let Some(os) = triple.starts_with("amdgcn").then(|| os_of(triple)) else { continue };
            other_os = other_os.or(Some(os));
            let oldest = if os == Os::Hsa { "gfx700" } else { "gfx600" };
            let Ok(processor) = Processor::from_name(value(words, "mcpu").unwrap_or(oldest)) else { continue };
            if words.iter().any(|word| LATER_FEATURES.iter().any(|feature| word.contains(feature))) {
                continue;
            }
            let must_fail = before.contains(&"not");
            let target = Target { processor, os: Some(os), flags: harmless(words), is_named: true, must_fail };
            match targets.iter_mut().find(|known| Target { must_fail, ..(*known).clone() } == target) {
                Some(known) => known.must_fail &= must_fail,
                None => targets.push(target),
            }
        }
        if targets.is_empty() {
            targets.push(Target { os: other_os, ..Target::plain(Processor::default()) });
        }
        targets
    }
}

/// LLVM takes a system that it does not know for none.
fn os_of(triple: &str) -> Os {
    triple.parse::<Triple>().map_or(Os::Bare, |triple| triple.os)
}

fn value<'a>(words: &[&'a str], name: &str) -> Option<&'a str> {
    let at = |index: usize| match words[index].strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
        "" => words.get(index + 1).copied(),
        rest => rest.strip_prefix('='),
    };
    (0..words.len()).rev().find_map(at)
}

/// The flags that are known to write no file and load no code, in one spelling and one order.
fn harmless(words: &[&str]) -> Vec<String> {
    let is_known = |flag: &String| first_unknown_flag(std::slice::from_ref(flag)).is_none();
    let mut flags = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let Some(name) = word.strip_prefix('-').map(|name| name.trim_start_matches('-')) else { continue };
        let name = name.strip_suffix("=1").filter(|name| *name == "global-isel").unwrap_or(name);
        if IDLE_FLAGS.iter().any(|idle| name.starts_with(idle)) || ["global-isel=0", "O2"].contains(&name) {
            continue;
        }
        let with_value = words.get(index + 1).map(|value| format!("-{name}={value}"));
        flags.extend([format!("-{name}")].into_iter().chain(with_value).find(is_known));
    }
    flags.sort_by(|a, b| a.split('=').next().cmp(&b.split('=').next()));
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let show = |it: Target| format!("{} {:?} {} {}", it.processor, it.os, it.flags.join(" "), it.must_fail);
        Target::all_of(text).into_iter().map(show).collect()
    }

    #[test]
    fn lines_give_targets_and_only_harmless_flags() {
        let text = "; RUN: opt -O3 %s | llc -mtriple amdgcn-amd-amdhsa -mcpu=fiji -o /etc/x -load=evil.so \\
            ; RUN:   -stats-file=x -O0 -mattr -xnack -verify-machineinstrs | FileCheck -O1 %s
            ; RUN: not llc -march=amdgcn < %s
            ; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 < %s
            ; RUN: llc -mtriple=r600 -mcpu=cypress < %s";
        assert_eq!(read(text), ["gfx803 Some(Hsa) -O0 -mattr=-xnack false", "gfx600 Some(Bare)  true"]);
        assert_eq!(read("; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1030 -O0"), ["gfx900 Some(Pal)  false"]);
    }
}
