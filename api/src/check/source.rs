//! Judges a launch by the rules of its source language, on the reference.

use gcnsim_launch::{AddressSpace, Dispatch, Finding, FindingKind, Outcome};
use gcnsim_reference::{Mode, Options};
use gcnsim_sim::Device;

use crate::error::Result;
use crate::launch::Job;
use crate::program::Loaded;

const KINDS: [FindingKind; 8] = [
    FindingKind::LdsRace,
    FindingKind::GlobalRace,
    FindingKind::LdsUninitialized,
    FindingKind::UninitializedRegister,
    FindingKind::LdsOutOfBounds,
    FindingKind::MemoryFault,
    FindingKind::UndefinedBehavior,
    FindingKind::BarrierDivergence,
];

/// Unoptimised IR takes far more steps than its machine code.
const EXPANSION: u64 = 100;
/// Where the machine code has not ended, the source is only searched for the cause.
const STEPS_BEFORE_A_HANG: u64 = 1 << 20;

/// A launch as it was before the machine ran it.
pub(super) struct SourceCheck {
    buffers: AddressSpace,
    /// The global variables that earlier launches have changed, each as it started and as it is now.
    variables: Vec<(String, Vec<u8>, Vec<u8>)>,
}

/// What the reference made of one dispatch.
#[derive(Default)]
pub(super) struct Judged {
    pub findings: Vec<Finding>,
    /// Whether it has seen all that is worth judging.
    pub is_complete: bool,
    /// Whether the program is source that no optimiser has touched.
    pub is_source: bool,
}

fn changed_variables(program: &Loaded, device: &Device) -> Vec<(String, Vec<u8>, Vec<u8>)> {
    let object = device.program().object();
    let changed = |name: &String| {
        let now = device.variable(name)?;
        let first = object.image.get((now.address - object.base) as usize..)?.get(..now.bytes.len())?;
        (first != now.bytes).then(|| (name.clone(), first.to_vec(), now.bytes))
    };
    let globals = program.as_ir().into_iter().flat_map(|ir| ir.module.globals.values());
    globals.filter(|global| !global.is_constant).filter_map(|global| changed(&global.name)).collect()
}

impl SourceCheck {
    /// None for machine code, or where nothing is sought that the source could show.
    pub fn prepare(job: &Job, device: &Device) -> Result<Option<SourceCheck>> {
        if job.program.as_ir().is_none() || !KINDS.iter().any(|&kind| job.request.check.seeks(kind)) {
            return Ok(None);
        }
        let variables = changed_variables(&job.program, device);
        Ok(Some(SourceCheck { buffers: job.memory.buffers.try_clone()?, variables }))
    }

    /// `machine` has the outcome of each dispatch that the machine began.
    pub fn run(mut self, job: &Job, machine: &[Outcome]) -> Result<Vec<Judged>> {
        let Some(program) = job.program.source_ir()? else { return Ok(Vec::new()) };
        let chosen = &job.request.check;
        let is_source = !std::ptr::eq(program, &job.program);
        let options = Options {
            mode: if is_source { Mode::CheckSource } else { Mode::CheckIr },
            ignored: KINDS.into_iter().filter(|&kind| !chosen.seeks(kind)).collect(),
            strict_lanes: chosen.strict_lanes,
            strict_writes: chosen.strict_writes,
            changed_variables: self.variables,
            ..Options::default()
        };
        let mut interpreter = program.interpreter("`check`", options)?;
        let mut judged = Vec::new();
        for (dispatch, outcome) in job.dispatches.iter().zip(machine) {
            let hangs = outcome.findings.iter().any(|finding| finding.kind == FindingKind::StepLimit);
            let expanded = outcome.wave_instructions.unwrap_or(0).min(dispatch.max_steps).saturating_mul(EXPANSION);
            let max_steps =
                if hangs { STEPS_BEFORE_A_HANG } else { dispatch.max_steps.max(expanded).max(STEPS_BEFORE_A_HANG) };
            let dispatch = Dispatch { dumps: Vec::new(), presets: Vec::new(), max_steps, ..dispatch.clone() };
            let outcome = interpreter.run(&dispatch, &mut self.buffers).map_err(|error| program.source.blame(error))?;
            let stops = |kind| matches!(kind, FindingKind::Trap | FindingKind::StepLimit);
            let mut findings = outcome.findings;
            let has_stopped = findings.iter().any(|finding| stops(finding.kind));
            findings.retain(|finding| !(hangs && finding.kind == FindingKind::StepLimit));
            // After a barrier has gone wrong, whatever else the machine sees follows from it.
            let diverges =
                |finding: &Finding| finding.kind == FindingKind::BarrierDivergence && !chosen.accepts(finding);
            let is_complete = !interpreter.is_partial() || findings.iter().any(diverges);
            judged.push(Judged { findings, is_complete, is_source });
            if has_stopped {
                break;
            }
        }
        Ok(judged)
    }
}
