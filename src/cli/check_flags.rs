//! The flags that add to a launch file's `[check]` table.

use gcnsim_api::launch::{CheckOptions, Written};
use gcnsim_launch::FindingKind;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Checks")]
pub(super) struct CheckFlags {
    /// Look only for these kinds of finding. A fault that ends the run is still reported
    #[arg(long, value_name = "KIND,..", value_delimiter = ',')]
    only: Vec<Written<FindingKind>>,
    /// Accept these kinds of finding
    #[arg(long, value_name = "KIND,..", value_delimiter = ',')]
    allow: Vec<Written<FindingKind>>,
    /// Let the lanes of one wavefront race with each other, although the hardware runs them in lockstep
    #[arg(long)]
    strict_lanes: bool,
    /// Count writes of one and the same value as a race
    #[arg(long)]
    strict_writes: bool,
}

impl From<CheckFlags> for CheckOptions {
    fn from(flags: CheckFlags) -> Self {
        let CheckFlags { only, allow, strict_lanes, strict_writes } = flags;
        CheckOptions { only, allow, strict_lanes, strict_writes, suppress: Vec::new() }
    }
}
