//! What came of a job's dispatches.

use std::time::Instant;

use gcnsim_launch::{AddressSpace, Dispatch, FindingKind, Outcome};
use serde::{Deserialize, Serialize};

/// The dispatches of a job, as one engine ran them.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Counts, findings and text are those of all dispatches; registers and exports are the last one's.
    pub outcome: Outcome,
    /// Host time of the dispatches alone.
    pub seconds: f64,
    /// Whether a fault ended it. That stays so whichever findings are later left out.
    pub was_cut_short: bool,
    /// None for code that was given, and for the reference.
    pub maker: Option<Maker>,
}

/// The compiler whose code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Maker {
    Gcnsim,
    Llvm,
}

impl Maker {
    pub fn name(self) -> &'static str {
        ["gcnsim", "LLVM"][self as usize]
    }
}

impl Run {
    pub fn of(
        dispatches: &[Dispatch],
        buffers: &mut AddressSpace,
        mut engine: impl FnMut(&Dispatch, &mut AddressSpace) -> gcnsim_isa::Result<Outcome>,
    ) -> gcnsim_isa::Result<Run> {
        let mut run = Run::default();
        for dispatch in dispatches {
            let start = Instant::now();
            let mut outcome = engine(dispatch, buffers)?;
            run.seconds += start.elapsed().as_secs_f64();
            outcome.findings.splice(0..0, run.outcome.findings);
            outcome.wave_instructions =
                outcome.wave_instructions.map(|count| count + run.outcome.wave_instructions.unwrap_or(0));
            outcome.printed.insert_str(0, &run.outcome.printed);
            run.outcome = outcome;
            run.was_cut_short = run.is_cut_short();
            if run.was_cut_short {
                break;
            }
        }
        Ok(run)
    }

    pub fn is_cut_short(&self) -> bool {
        use FindingKind::{LdsOutOfBounds, MemoryFault, StepLimit, Trap, UndefinedBehavior};
        // The reference, which counts no instructions, also stops at the end of an LDS variable.
        let stops = |kind| {
            matches!(kind, MemoryFault | Trap | StepLimit | UndefinedBehavior)
                || kind == LdsOutOfBounds && self.outcome.wave_instructions.is_none()
        };
        self.was_cut_short || self.outcome.findings.iter().any(|finding| stops(finding.kind))
    }
}
