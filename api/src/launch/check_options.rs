//! What to look for, and what to accept.

use gcnsim_launch::{Finding, FindingKind, Site};
use serde::{Deserialize, Serialize};

use super::written::Written;

/// The `[check]` table of a launch file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckOptions {
    /// Look only for these kinds of finding. A fault that ends the run is still reported.
    pub only: Vec<Written<FindingKind>>,
    /// Accept these kinds of finding.
    pub allow: Vec<Written<FindingKind>>,
    /// Let the lanes of one wavefront race with each other, although the hardware runs them in lockstep.
    pub strict_lanes: bool,
    /// Count writes of one and the same value as a race.
    pub strict_writes: bool,
    pub suppress: Vec<Suppression>,
}

/// Accepts the findings of one kind that match all that it names.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    kind: Written<FindingKind>,
    /// `FILE:LINE`, or a pc in hex.
    at: Option<String>,
    variable: Option<String>,
    /// For the next reader.
    reason: Option<String>,
}

impl Suppression {
    fn covers(&self, finding: &Finding) -> bool {
        let is_at = |site: &Site, at: &str| {
            let line = site.source.as_ref().map(ToString::to_string).unwrap_or_default();
            line.strip_suffix(at).is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
                || site.pc.is_some_and(|pc| format!("{pc:#x}") == at)
        };
        self.kind.value == finding.kind
            && self.at.as_ref().is_none_or(|at| finding.sites.iter().any(|site| is_at(site, at)))
            && (self.variable.is_none() || finding.sites.iter().any(|site| site.variable == self.variable))
    }
}

impl CheckOptions {
    pub fn override_with(&mut self, own: CheckOptions) {
        if !own.only.is_empty() {
            self.allow.retain(|allowed| !own.only.contains(allowed));
            self.only = own.only;
        }
        self.allow.extend(own.allow);
        self.strict_lanes |= own.strict_lanes;
        self.strict_writes |= own.strict_writes;
    }

    fn allows(&self, kind: FindingKind) -> bool {
        self.allow.iter().any(|allowed| allowed.value == kind)
    }

    pub fn seeks(&self, kind: FindingKind) -> bool {
        !self.allows(kind) && (self.only.is_empty() || self.only.iter().any(|only| only.value == kind))
    }

    pub fn accepts(&self, finding: &Finding) -> bool {
        self.allows(finding.kind) || self.suppress.iter().any(|suppression| suppression.covers(finding))
    }
}
