//! The `[verify]` table. A launch file may come from a stranger, so it can start no program but an `llc` on PATH, and
//! give that only flags that are known to load no code, run no program and write no file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::text::shell_line;
use crate::toolchain::Tool;

/// Flags that stand alone, or take `=true` and the like.
const SWITCHES: &str = "
    O0 O1 O2 O3 global-isel new-reg-bank-select fast-isel verify-machineinstrs verify-regalloc verify-coalescing
    verify-misched disable-verify enable-misched enable-post-misched enable-ipra enable-subreg-liveness
    enable-tail-merge enable-unsafe-fp-math enable-no-nans-fp-math enable-no-infs-fp-math enable-no-trapping-fp-math
    enable-no-signed-zeros-fp-math enable-approx-func-fp-math enable-new-pm early-live-intervals optimize-regalloc
    join-liveintervals disable-block-placement disable-branch-fold disable-tail-duplicate disable-early-taildup
    disable-machine-cse disable-machine-licm disable-machine-sink disable-machine-dce disable-peephole disable-copyprop
    disable-cgp disable-lsr disable-post-ra disable-tail-calls disable-promote-alloca-to-lds
    disable-promote-alloca-to-vector structurizecfg-skip-uniform-regions structurizecfg-relaxed-uniform-regions
    simplifycfg-require-and-preserve-domtree show-mc-encoding asm-verbose function-sections data-sections
    amdgpu-bypass-slow-div amdgpu-codegenprepare-break-large-phis amdgpu-codegenprepare-disable-idiv-expansion
    amdgpu-codegenprepare-expand-div64 amdgpu-codegenprepare-mul24 amdgpu-codegenprepare-widen-16-bit-ops
    amdgpu-codegenprepare-widen-constant-loads amdgpu-dce-in-ra amdgpu-disable-loop-alignment amdgpu-dpp-combine
    amdgpu-early-ifcvt amdgpu-early-inline-all amdgpu-enable-delay-alu amdgpu-enable-lower-module-lds
    amdgpu-enable-merge-m0 amdgpu-enable-pre-ra-optimizations amdgpu-enable-promote-kernel-arguments
    amdgpu-enable-remove-incompatible-functions amdgpu-enable-rewrite-partial-reg-uses amdgpu-enable-vopd
    amdgpu-function-calls amdgpu-ir-lower-kernel-arguments amdgpu-load-store-vectorizer amdgpu-mode-register
    amdgpu-opt-exec-mask-pre-ra amdgpu-opt-vgpr-liverange amdgpu-prealloc-sgpr-spill-vgprs amdgpu-scalar-ir-passes
    amdgpu-scalarize-global-loads amdgpu-schedule-relaxed-occupancy amdgpu-sdwa-peephole amdgpu-set-wave-priority
    amdgpu-spill-sgpr-to-vgpr amdgpu-stress-function-calls amdgpu-super-align-lds-globals amdgpu-use-aa-in-codegen
    amdgpu-use-amdgpu-trackers amdgpu-use-divergent-register-indexing amdgpu-vgpr-index-mode amdgpu-waitcnt-forcezero";

/// Flags with a value, after `=` or as the next word.
const SETTINGS: &str = "
    O mattr global-isel-abort regalloc sgpr-regalloc vgpr-regalloc wwm-regalloc misched pre-RA-sched stress-regalloc
    fp-contract denormal-fp-math denormal-fp-math-f32 frame-pointer relocation-model opt-bisect-limit tail-dup-size
    mem-intrinsic-expand-size amdhsa-code-object-version amdgpu-assume-dynamic-stack-object-size
    amdgpu-assume-external-call-stack-size amdgpu-atomic-optimizer-strategy amdgpu-long-branch-factor
    amdgpu-lower-module-lds-strategy amdgpu-max-memory-clause amdgpu-promote-alloca-to-vector-limit
    amdgpu-s-branch-bits amdgpu-sched-strategy amdgpu-snop-padding";

/// The compiler that `verify` judges, where it is not ours.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct VerifyOptions {
    /// `llc`, or the path of a code object or of assembly.
    pub against: Option<PathBuf>,
    pub llc: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub llc_args: Vec<String>,
}

impl VerifyOptions {
    /// Puts the user's own choices over a launch file's, and refuses what is left of the file's that is not safe.
    pub fn override_with(&mut self, own: VerifyOptions) -> Result<()> {
        self.against = own.against.or(self.against.take());
        let runs_llc = self.against.as_ref().is_none_or(|against| against == "llc");
        if own.llc.is_some() {
            self.llc = own.llc;
        } else if runs_llc && let Some(llc) = &self.llc {
            refuse_other_program(llc)?;
        }
        if !own.llc_args.is_empty() {
            self.llc_args = own.llc_args;
        } else if runs_llc {
            refuse_unknown_flags(&self.llc_args)?;
        }
        Ok(())
    }
}

fn refuse_other_program(llc: &Path) -> Result<()> {
    let is_bare = llc.parent() == Some(Path::new("")) && Tool { path: llc.into() }.is_called("llc");
    // Saved failures give the full path of the one that they found.
    if is_bare || (llc.is_absolute() && Tool::on_path("llc").iter().any(|tool| tool.path == llc)) {
        return Ok(());
    }
    let message = format!("the launch file would run {}, which is no `llc` or `llc-NN` on PATH", llc.display());
    Err(Error::new(message).help(format!("if you trust it, give {}", shell_line(["--llc", &llc.to_string_lossy()]))))
}

fn refuse_unknown_flags(words: &[String]) -> Result<()> {
    let Some(word) = first_unknown_flag(words) else { return Ok(()) };
    let flags = shell_line(words.iter().map(|word| format!("--llc-arg={word}")));
    Err(Error::new(format!("the launch file would give llc `{word}`, which is not known to be harmless"))
        .help(format!("if you trust it, give {flags}")))
}

/// The first word that is not known to be harmless.
pub fn first_unknown_flag(words: &[String]) -> Option<&String> {
    let is_in = |list: &str, name: &str| list.split_whitespace().any(|known| known == name);
    let is_plain = |value: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || "+-_,.".contains(c));
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let flag = word.strip_prefix("--").or(word.strip_prefix('-')).unwrap_or_default();
        let is_known = match flag.split_once('=') {
            Some((name, value)) => (is_in(SWITCHES, name) || is_in(SETTINGS, name)) && is_plain(value),
            // An llc that takes no value here would read the next word as a flag.
            None if is_in(SETTINGS, flag) => {
                words.next().is_some_and(|value| is_plain(value) && !value.starts_with('-'))
            }
            None => is_in(SWITCHES, flag),
        };
        if !is_known {
            return Some(word);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(line: &str) -> bool {
        first_unknown_flag(&Vec::from_iter(line.split(' ').map(String::from))).is_none()
    }

    #[test]
    fn flags_that_only_choose_how_to_compile_are_allowed() {
        assert!(is_allowed("-O0 --global-isel -global-isel-abort 2 -mattr=+xnack,-flat-for-global -enable-misched=0"));
    }

    #[test]
    fn every_other_word_is_refused() {
        for line in ["-load=a.so", "--load-pass-plugin a.so", "@flags", "-o a", "-O2 a.ll", "-mattr @a", "-O -load"] {
            assert!(!is_allowed(line), "{line}");
        }
    }
}
