//! Runs verified code again as `run` runs it. `verify` attaches an observer, which turns the fast engine's short cuts
//! off, so this is the only way that a generated program reaches them.

use gcnsim_api::error::Result;
use gcnsim_api::launch::{Job, Run};
use gcnsim_api::verify::Verification;
use gcnsim_launch::{AddressSpace, Dispatch};
use gcnsim_sim::{Device, ForcedReplay, RunOptions};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FastPath {
    /// Just as `run` does it.
    Unobserved,
    /// The same, with the affine replay on in grids that are too small to gain by it.
    Replay,
}

impl FastPath {
    pub const ALL: [FastPath; 2] = [FastPath::Unobserved, FastPath::Replay];

    pub fn name(self) -> &'static str {
        match self {
            FastPath::Unobserved => "unobserved",
            FastPath::Replay => "replay",
        }
    }
}

/// Code that matched the reference under an observer.
pub(super) struct Rerun<'a> {
    job: &'a Job,
    verified: &'a Verification,
    device: Device,
    dispatches: Vec<Dispatch>,
    replay: ForcedReplay,
}

impl<'a> Rerun<'a> {
    pub fn new(job: &'a Job, verified: &'a Verification) -> Option<Self> {
        let device = verified.device.clone()?;
        // The job's limit counts IR instructions.
        let max_steps = 2 * verified.run.outcome.wave_instructions?;
        let dispatches = job.dispatches.iter().map(|dispatch| Dispatch { max_steps, ..dispatch.clone() }).collect();
        Some(Rerun { job, verified, device, dispatches, replay: ForcedReplay::default() })
    }

    /// How the run on this path differs from an observed one, if it does.
    pub fn difference(&self, path: FastPath) -> Result<Option<String>> {
        let forced_replay = (path == FastPath::Replay).then(|| self.replay.clone());
        let options = RunOptions { forced_replay, ..RunOptions::default() };
        // Each run gets a clone, for global variables of its own.
        let device = self.device.clone();
        let mut buffers = self.job.memory.buffers.try_clone()?;
        let run = Run::of(&self.dispatches, &mut buffers, |dispatch, buffers| device.run(dispatch, buffers, &options))?;
        if first_difference((&run, &buffers), (&self.verified.run, &self.verified.buffers)).is_none() {
            return Ok(None);
        }
        // The verified run began with junk, which may show in bits that the IR leaves undefined.
        let device = self.device.clone();
        let mut observed_buffers = self.job.memory.buffers.try_clone()?;
        let observed = Run::of(&self.dispatches, &mut observed_buffers, |dispatch, buffers| {
            device.run_observed(dispatch, buffers, &RunOptions::default(), || ()).map(|(outcome, _)| outcome)
        })?;
        Ok(first_difference((&run, &buffers), (&observed, &observed_buffers)))
    }

    /// The workgroups so far that replayed what was recorded for another.
    pub fn replayed_groups(&self) -> u64 {
        self.replay.shifted_groups()
    }
}

fn first_difference(fast: (&Run, &AddressSpace), observed: (&Run, &AddressSpace)) -> Option<String> {
    let [ending, observed_ending] =
        [fast, observed].map(|(run, _)| run.outcome.findings.first().map_or("no finding", |finding| &finding.message));
    if ending != observed_ending {
        return Some(format!("the run ends with {ending}, but under an observer with {observed_ending}"));
    }
    for (buffer, observed) in fast.1.iter().zip(observed.1.iter()) {
        let mut bytes = buffer.bytes().iter().zip(observed.bytes()).enumerate();
        if let Some((offset, (byte, observed))) = bytes.find(|(_, (byte, observed))| byte != observed) {
            let name = &buffer.name;
            return Some(format!("byte {offset} of `{name}` is {byte:#04x}, but under an observer {observed:#04x}"));
        }
    }
    let [count, observed] = [fast, observed].map(|(run, _)| run.outcome.wave_instructions.unwrap_or(0));
    (count != observed).then(|| format!("the run counts {count} instructions, but under an observer {observed}"))
}
