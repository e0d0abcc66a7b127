//! Runs of memory instructions that XNACK may replay.

use std::collections::VecDeque;

use gcnsim_isa::Format;
use gcnsim_launch::FindingKind;

use super::gcn::LONGEST;
use crate::checks::Execution;
use crate::checks::facts::RegisterSet;
use crate::checks::findings::Findings;

/// The end of a run of memory instructions of one kind. With XNACK on it may be replayed, so it must not overwrite what
/// it reads. LLVM is the only source for this rule, and looks no further back than for any other.
#[derive(Default)]
pub(super) struct Clause {
    is_scalar: bool,
    members: VecDeque<Member>,
}

struct Member {
    pc: u32,
    reads: RegisterSet,
    writes: RegisterSet,
}

impl Clause {
    #[inline]
    pub fn clear(&mut self) {
        self.members.clear();
    }

    pub fn extend(&mut self, step: &Execution, findings: &mut Findings) {
        let facts = step.facts;
        let format = facts.format;
        let is_scalar = format == Format::Smem;
        if !is_scalar && !format.is_vector_memory() {
            return self.members.clear();
        }
        if std::mem::replace(&mut self.is_scalar, is_scalar) != is_scalar {
            self.members.clear();
        }
        let newest = Member { pc: facts.pc, reads: RegisterSet::of(&facts.inputs), writes: facts.writes };
        let mut reads = newest.reads;
        let mut writes = RegisterSet::default();
        for member in &self.members {
            reads.add(&member.reads);
            writes.add(&member.writes);
        }
        // As in LLVM, the run's first result may overwrite anything, if it is also its last.
        let has_results = writes.meets(&RegisterSet::all());
        writes.add(&newest.writes);
        if has_results && reads.meets(&writes) {
            let spots = [step.spot("too soon"), step.spot("after").at(self.members[0].pc)];
            findings.report(FindingKind::Hazard, &spots, || {
                "with XNACK on, a run of memory instructions may be replayed, and this one overwrites what it reads"
                    .into()
            });
            return self.members.clear();
        }
        if self.members.len() as u64 == LONGEST {
            self.members.pop_front();
        }
        self.members.push_back(newest);
    }
}
