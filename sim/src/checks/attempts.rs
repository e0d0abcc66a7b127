//! Runs a dispatch with the checks on: first through the sieve and on all threads, and again where that settles nothing.

use std::sync::Arc;

use gcnsim_isa::Result;
use gcnsim_launch::sieve::Search;
use gcnsim_launch::{AddressSpace, Argument, Dispatch, Outcome};

use super::findings::Findings;
use super::races::{Global, Sifting};
use super::{Checker, Options, Setup};
use crate::engine::device::Device;

/// The findings are the same at any number of threads.
pub fn run(device: &Device, dispatch: &Dispatch, buffers: &mut AddressSpace, options: &Options) -> Result<Outcome> {
    let mut setup = Setup::new(device.program(), options);
    if setup.global.history.is_none() {
        return attempt(device, dispatch, buffers, &setup).map(|(outcome, _)| outcome);
    }
    let alone = Dispatch { threads: 1, ..dispatch.clone() };
    let mut dispatch = if setup.atomics.cross_groups { &alone } else { dispatch };
    let finished = dispatch.progress.finished_groups();
    let host = device.host().state();
    let mut search = Search::Hasty;
    // The end of a workgroup writes such an argument back unseen, which could not be undone.
    let can_undo = !dispatch.arguments.iter().any(|argument| matches!(argument, Argument::LocalCopy(..)));
    while can_undo && search != Search::History {
        let history = matches!(search, Search::Beside(_)).then(Arc::default);
        dispatch = if history.is_some() { &alone } else { dispatch };
        let sifting = Arc::new(Sifting::new(search.clone(), options.strict_lanes, options.fresh_buffers.clone()));
        setup.global = Global { sifting: Some(sifting.clone()), history };
        let result = attempt(device, dispatch, buffers, &setup);
        match (sifting.sieve.next_search(), result) {
            // Other threads have run some way past the workgroup that faulted.
            (None, Ok((_, true))) if dispatch.threads > 1 && dispatch.grid.group_count() > 1 => dispatch = &alone,
            (None, result) => return result.map(|(outcome, _)| outcome),
            (Some(next), _) => search = next,
        }
        sifting.undo(device.launch(dispatch, buffers, &options.run)?.attach(buffers).memory());
        device.host().restore(&host);
        dispatch.progress.rewind_to(finished);
    }
    setup.global = Global { sifting: None, history: Some(Arc::default()) };
    attempt(device, &alone, buffers, &setup).map(|(outcome, _)| outcome)
}

/// Also tells whether a fault has cut it short.
fn attempt(device: &Device, dispatch: &Dispatch, buffers: &mut AddressSpace, setup: &Setup) -> Result<(Outcome, bool)> {
    let (mut outcome, checkers) = device.run_observed(dispatch, buffers, &setup.options.run, || Checker::new(setup))?;
    let has_faulted = !outcome.findings.is_empty();
    let mut findings = Findings::default();
    checkers.into_iter().for_each(|checker| findings.merge(checker.findings));
    if !findings.is_empty() {
        let launch = device.launch(dispatch, buffers, &setup.options.run)?;
        outcome.findings.splice(0..0, findings.resolve(&launch, buffers));
    }
    Ok((outcome, has_faulted))
}
