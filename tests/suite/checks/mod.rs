//! `gcnsim check`. The plain cases of each kind are in `tests/conformance/cases/checks`; these are the fine points.

mod addresses;
mod hazards;
mod mutation;
mod races;
mod reports;
mod uninitialized;
mod waits;

use crate::support::Sandbox;

/// The kinds found, sorted, each once.
#[track_caller]
fn kinds(file: &str, text: &str, flags: &str) -> Vec<String> {
    let ran = Sandbox::with(file, text).run(&format!("check {file} --json {flags}"));
    let report = ran.json();
    let mut kinds: Vec<String> =
        report["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap().into()).collect();
    ran.exits(i32::from(!kinds.is_empty()));
    kinds.sort();
    kinds.dedup();
    kinds
}

/// Checks a fragment, given with `|` between instructions. Each lane has a dword of a buffer at `s[0:3]` and `v[2:3]`,
/// and of LDS, at the offset in v1.
#[track_caller]
fn fragment_kinds(cpu: &str, code: &str, flags: &str) -> Vec<String> {
    let start = "s_mov_b32 m0, -1|v_lshlrev_b32 v1, 2, v0|v_or_b32 v2, s0, v1|s_and_b32 s9, s1, 0xffff|s_mov_b32 s8, s0|v_mov_b32 v3, s9|s_nop 7";
    let text = format!("{start}|{code}|s_endpgm\n").replace('|', "\n");
    kinds("k.s", &text, &format!("--mcpu {cpu} --dynamic-lds 1024 --set s[0:3]=u32[1024] {flags}"))
}

const NONE: [&str; 0] = [];
