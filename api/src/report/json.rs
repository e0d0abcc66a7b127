//! The keys that all JSON reports of a run share. A field's name is its key.

use std::collections::BTreeMap;

use gcnsim_launch::{Buffer, BufferId, Export, Finding, FindingKind, RegisterValue, Site};
use gcnsim_sim::timing::{LdsTotals, Timing};
use serde::{Serialize, Serializer};

use crate::launch::data::Format;
use crate::launch::{Job, Maker, Run};

/// The version of every JSON report. Later releases only add keys.
pub const SCHEMA: u32 = 1;

/// The keys of a report, and `schema`.
#[derive(Serialize)]
pub struct Versioned<T> {
    schema: u32,
    #[serde(flatten)]
    report: T,
}

impl<T> Versioned<T> {
    pub fn new(report: T) -> Self {
        Versioned { schema: SCHEMA, report }
    }
}

#[derive(Serialize)]
pub struct RunReport<'a, T> {
    /// The keys of one kind of run, such as a verdict or a profile.
    #[serde(flatten)]
    own: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    wave_instructions: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    compiler: Option<Maker>,
    seconds: f64,
    findings: Vec<FindingReport<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    registers: BTreeMap<&'a str, &'a RegisterValue>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    exports: &'a [Export],
    #[serde(skip_serializing_if = "str::is_empty")]
    printed: &'a str,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    buffers: BTreeMap<&'a str, BufferReport<'a>>,
}

#[derive(Serialize)]
struct FindingReport<'a> {
    kind: FindingKind,
    message: &'a str,
    pc: Option<u64>,
    count: u64,
    sites: &'a [Site],
    debug: Option<&'a str>,
}

/// Serialises as the list of its values.
pub struct BufferReport<'a> {
    pub buffer: &'a Buffer,
    pub format: &'a Format,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct TimingReport {
    pub cycles: u64,
    pub occupancy: u32,
    pub lds: LdsTotals,
}

impl<'a, T> RunReport<'a, T> {
    pub fn new(run: &'a Run, own: T) -> Self {
        let outcome = &run.outcome;
        RunReport {
            own,
            wave_instructions: outcome.wave_instructions,
            compiler: run.maker,
            seconds: run.seconds,
            findings: outcome.findings.iter().map(FindingReport::of).collect(),
            registers: outcome.registers.iter().map(|(name, value)| (name.as_str(), value)).collect(),
            exports: &outcome.exports,
            printed: &outcome.printed,
            buffers: BTreeMap::new(),
        }
    }

    pub fn with_buffers(mut self, buffers: impl IntoIterator<Item = (&'a str, BufferReport<'a>)>) -> Self {
        self.buffers.extend(buffers);
        self
    }

    /// For the first findings, the command that shows each in the debugger.
    pub fn with_debug_commands(mut self, commands: &'a [String]) -> Self {
        for (finding, command) in self.findings.iter_mut().zip(commands) {
            finding.debug = Some(command);
        }
        self
    }
}

impl<'a> FindingReport<'a> {
    fn of(finding: &'a Finding) -> Self {
        FindingReport {
            kind: finding.kind,
            message: &finding.message,
            pc: finding.pc(),
            count: finding.count,
            sites: &finding.sites,
            debug: None,
        }
    }
}

impl<'a> BufferReport<'a> {
    pub fn of(job: &'a Job, id: BufferId) -> Self {
        BufferReport { buffer: &job.memory.buffers[id.0], format: &job.memory.formats[id.0] }
    }
}

/// JSON has no infinity or NaN, so those are strings.
impl Serialize for BufferReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let element = self.format.element;
        let value = |text: String| text.parse().unwrap_or(serde_json::Value::String(text));
        serializer.collect_seq(element.values(self.buffer.bytes()).map(|bits| value(element.show(bits))))
    }
}

impl From<Timing> for TimingReport {
    fn from(timing: Timing) -> Self {
        TimingReport { cycles: timing.cycles, occupancy: timing.occupancy.waves_per_simd, lds: timing.lds }
    }
}
