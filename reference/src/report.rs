//! What running some workgroups has shown.

use gcnsim_isa::Diagnostic;
use gcnsim_launch::{Export, Finding, Site};

use crate::findings::Findings;
use crate::value::Scalar;

/// Why a correct compiler may give other bytes than the reference did, even where those count as exact.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inconclusive {
    pub message: String,
    pub site: Site,
}

/// Why a dispatch ends early.
#[derive(Debug)]
pub enum Stop {
    Finding(Box<Finding>),
    /// After a finding, the rest of a workgroup would say nothing.
    Abandon,
    /// Both sides of an undecided branch cannot be followed.
    Unforkable,
    Error(Box<Diagnostic>),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Stop::Error(Box::new(error))
    }
}

/// Where a shader's value goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sink {
    Export {
        target: String,
        channel: usize,
    },
    /// By its position among the scalars of the result.
    Return(usize),
}

/// A scalar that one lane of a shader exports or returns.
#[derive(Clone, Debug)]
pub struct Output {
    pub dispatch: usize,
    pub group: u32,
    pub wave: usize,
    pub lane: usize,
    pub sink: Sink,
    pub(crate) value: Scalar,
    pub(crate) width: u32,
}

#[derive(Default)]
pub struct Report {
    /// With its workgroup.
    pub stop: Option<(u32, Stop)>,
    pub findings: Findings,
    pub inconclusive: Option<Inconclusive>,
    pub exports: Vec<Export>,
    pub outputs: Vec<Output>,
    /// Whether a check has left some of a workgroup unjudged.
    pub is_partial: bool,
}

impl Report {
    pub fn merge(&mut self, mut other: Report) {
        self.stop = self.stop.take().into_iter().chain(other.stop).min_by_key(|(group, _)| *group);
        self.findings.merge(other.findings);
        let reasons = self.inconclusive.take().into_iter().chain(other.inconclusive);
        self.inconclusive = reasons.min_by_key(|reason| reason.site.group);
        self.exports.append(&mut other.exports);
        self.outputs.append(&mut other.outputs);
        self.is_partial |= other.is_partial;
    }
}
