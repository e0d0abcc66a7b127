//! The checks for a debugger, which steps workgroups in any order and wants to hear of each finding at once.

use std::collections::BTreeMap;

use gcnsim_launch::{Buffer, Finding};

use super::{Checker, Options, Setup};
use crate::engine::launch::Launch;
use crate::state::environment::Environment;
use crate::state::observer::Observer;
use crate::state::program::Program;
use crate::state::workgroup::Workgroup;

/// It follows one dispatch.
pub struct LiveChecks {
    setup: Setup,
    /// The workgroup that ran last, unless it has ended. Its checker holds the findings of all.
    group: Option<u32>,
    checker: Checker,
    parked: BTreeMap<u32, Checker>,
}

impl LiveChecks {
    pub fn new(program: &Program, options: &Options) -> Self {
        let setup = Setup::new(program, options);
        LiveChecks { checker: Checker::new(&setup), setup, group: None, parked: BTreeMap::new() }
    }

    /// What must see all that this workgroup does, from its start.
    #[inline]
    pub fn observer(&mut self, group: u32) -> &mut (dyn Observer + 'static) {
        if self.group != Some(group) {
            self.switch_to(group);
        }
        &mut self.checker
    }

    fn switch_to(&mut self, group: u32) {
        let fresh = || Checker::new(&self.setup);
        if let Some(mut other) = self.parked.remove(&group).or_else(|| self.group.map(|_| fresh())) {
            other.findings = std::mem::take(&mut self.checker.findings);
            std::mem::swap(&mut other, &mut self.checker);
            self.parked.extend(self.group.map(|last| (last, other)));
        }
        self.group = Some(group);
    }

    pub fn end_group(&mut self, environment: &Environment, group: &Workgroup) {
        self.observer(group.index()).end_group(environment, group);
        self.group = None;
    }

    /// How many distinct findings there have been. Each keeps the sites that it has at this call.
    #[inline]
    pub fn discoveries(&mut self) -> usize {
        self.checker.findings.pin()
    }

    /// Each with its place among the discoveries. A later one may explain an earlier one away.
    pub fn findings(&self, launch: &Launch, buffers: &[Buffer]) -> Vec<(usize, Finding)> {
        self.checker.findings.resolve_in_order(launch, buffers)
    }
}
