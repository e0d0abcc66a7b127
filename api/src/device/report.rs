//! What a launch gives back.

use std::fmt;

use gcnsim_sim::timing::Timing;
use serde::{Serialize, Serializer};

use crate::error::{Error, Result};
use crate::launch::Run;
use crate::profile::Profile;
use crate::report::{self, RunReport, TimingReport, Versioned};

/// What a launch gave, besides the contents of its buffers.
///
/// It serialises with the keys that the command's `--json` gives for the same kind of run.
#[derive(Clone, Debug)]
pub struct Report {
    run: Run,
    findings: Vec<Finding>,
    timing: Option<TimingReport>,
    lines: Vec<LineCost>,
    lds_variables: Vec<VariableCost>,
    /// The keys that only this kind of run has. It keeps the engines' types out of a stable one.
    own_keys: Option<serde_json::Value>,
}

/// What a source line cost in a [profile](crate::Device::profile). Cycles are summed over all wavefronts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineCost {
    /// As the line tables name it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// That wavefronts spent there.
    pub cycles: u64,
    /// The LDS cycles that its bank conflicts added.
    pub conflict_cycles: u64,
}

/// What the accesses to an LDS variable cost in a [profile](crate::Device::profile).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableCost {
    /// None for all the LDS that the code object has no name for.
    pub name: Option<String>,
    /// The LDS cycles that its bank conflicts added.
    pub conflict_cycles: u64,
    /// By how much the launch would be shorter without them, where that was measured.
    pub saved_cycles: Option<i64>,
}

impl Report {
    pub(super) fn new(run: Run) -> Self {
        let findings = run.outcome.findings.iter().cloned().map(Finding).collect();
        Report { run, findings, timing: None, lines: Vec::new(), lds_variables: Vec::new(), own_keys: None }
    }

    pub(super) fn with_keys(self, keys: &impl Serialize) -> Result<Self> {
        let keys = serde_json::to_value(keys).map_err(|error| Error::new(format!("cannot make a report: {error}")))?;
        Ok(Report { own_keys: Some(keys), ..self })
    }

    pub(super) fn timed(run: Run, timing: Timing) -> Result<Self> {
        let timing = TimingReport::from(timing);
        Report { timing: Some(timing), ..Report::new(run) }.with_keys(&timing)
    }

    pub(super) fn profiled(run: Run, profile: &Profile) -> Result<Self> {
        let lines = profile.lines.iter().map(|row| LineCost {
            file: row.file.clone(),
            line: row.line,
            cycles: row.counts.cycles,
            conflict_cycles: row.counts.conflict_cycles,
        });
        let variables = profile.variables.iter().map(|row| VariableCost {
            name: row.name.clone(),
            conflict_cycles: row.conflict_cycles,
            saved_cycles: row.saved_cycles,
        });
        let timing = Some(TimingReport { cycles: profile.cycles, occupancy: profile.occupancy, lds: profile.lds });
        Report { timing, lines: lines.collect(), lds_variables: variables.collect(), ..Report::new(run) }
            .with_keys(profile)
    }

    /// Empty where all is well.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// What the kernel's `printf` calls gave.
    pub fn printed(&self) -> &str {
        &self.run.outcome.printed
    }

    /// The instructions that all wavefronts executed.
    pub fn wave_instructions(&self) -> u64 {
        self.run.outcome.wave_instructions.unwrap_or(0)
    }

    /// Shader clocks until the last wavefront ended, for a timed run or a profile. They may change between releases.
    pub fn cycles(&self) -> Option<u64> {
        self.timing.map(|timing| timing.cycles)
    }

    /// The LDS cycles that bank conflicts added, for a timed run or a profile.
    pub fn lds_conflict_cycles(&self) -> Option<u64> {
        self.timing.map(|timing| timing.lds.conflict_cycles)
    }

    /// The source lines of a profile: the most conflict cycles first, then the most cycles.
    pub fn lines(&self) -> &[LineCost] {
        &self.lines
    }

    /// The LDS variables of a profile, with the most conflict cycles first.
    pub fn lds_variables(&self) -> &[VariableCost] {
        &self.lds_variables
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Versioned::new(RunReport::new(&self.run, &self.own_keys)).serialize(serializer)
    }
}

/// A fault of the program or of its compiler. It displays as the command prints it, with the places involved.
#[derive(Clone, Debug)]
pub struct Finding(gcnsim_launch::Finding);

impl Finding {
    /// As the command spells it: `lds-race`, `memory-fault`, `mismatch` and so on. Later releases may add kinds.
    pub fn kind(&self) -> &str {
        self.0.kind.name()
    }

    /// One sentence, for people.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The offset in the code object of the instruction at fault.
    pub fn pc(&self) -> Option<u64> {
        self.0.pc()
    }

    /// The file and line of the instruction at fault, where the program has them.
    pub fn source_line(&self) -> Option<(&str, u32)> {
        let source = self.0.sites.first()?.source.as_ref()?;
        Some((&source.file, source.line))
    }

    /// How often it happened.
    pub fn count(&self) -> u64 {
        self.0.count
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), report::details(&self.0).trim_end())
    }
}
