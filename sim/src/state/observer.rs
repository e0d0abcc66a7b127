//! What checks, profiles and traces see of a run. An observer changes nothing, and an absent one costs nothing.

use gcnsim_launch::Export;

use crate::host::lanes::{Lanes, join};
use crate::state::environment::Environment;
use crate::state::program::Decoded;
use crate::state::wave::Wave;
use crate::state::workgroup::{Lds, Workgroup};

/// An observer sees whole workgroups, one after another and never interleaved, so a run may make several.
#[allow(unused_variables)]
pub trait Observer {
    /// Every wavefront of the group has its first registers, and none has run.
    fn start_group(&mut self, environment: &Environment, group: &Workgroup) {}

    /// How many instructions from this one, up to `most`, it has no more need to see. They must be arithmetic that
    /// follows on in the program, with at most a branch at the end.
    fn vouch(&mut self, view: &View, most: u64) -> u64 {
        0
    }

    fn before(&mut self, view: &View) {}

    /// Comes between `before` and `after`, and before the access takes effect: memory still holds the old bytes.
    fn access(&mut self, view: &View, access: &MemoryAccess) {}

    /// Comes between `before` and `after` of each `exp`, whatever EXEC is.
    fn export(&mut self, view: &View, export: &Export) {}

    /// Not called for an instruction that faults. The wavefront's state tells whether it waits or has ended.
    fn after(&mut self, view: &View) {}

    /// Every wavefront is at a barrier or has ended, and those at the barrier are about to go on.
    fn release_barrier(&mut self, environment: &Environment, group: &Workgroup) {}

    /// Every wavefront has ended. The scheduler calls this, and not for a group that a fault cuts short.
    fn end_group(&mut self, environment: &Environment, group: &Workgroup) {}

    /// Whether the rest of the run is of no use. The fast scheduler asks now and then, and stops with no fault.
    fn abandons_run(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// An observer, or none.
pub type MaybeObserver<'a, 'b> = Option<&'a mut (dyn Observer + 'b)>;

/// One instruction of one wavefront, and all the state that it can reach.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub environment: &'a Environment<'a>,
    pub wave: &'a Wave,
    pub lds: &'a Lds,
    pub decoded: &'a Decoded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    Lds,
    Gds,
    /// Through the vector cache.
    Global,
    /// Global memory through the scalar cache. The access has only lane 0.
    Scalar,
    /// The wavefront's own. Addresses are bytes into [`Wave::scratch`], where the lanes are interleaved.
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// The same number of consecutive bytes for each of some lanes.
///
/// An instruction makes none if EXEC is empty, and several if it is a `read2` or `write2`, a flat one whose lanes are
/// in several spaces, or one whose dwords are not consecutive (scratch) or not all in a descriptor's range.
#[derive(Clone, Copy, Debug)]
pub struct MemoryAccess<'a> {
    pub space: Space,
    pub kind: AccessKind,
    /// The lanes that reach memory. If one is outside every allocation, a fault follows.
    pub lanes: u64,
    /// Active lanes that the hardware's range check stops: they read zero and write nothing.
    pub out_of_range: u64,
    /// The low half of each lane's byte address, after the hardware has dropped any bits that misalign it.
    pub low: &'a Lanes,
    /// The high half, which is zero in LDS, GDS and scratch.
    pub high: &'a Lanes,
    pub bytes: u32,
    /// What a write stores or an atomic combines with memory, a row for each dword. Empty for a read.
    pub data: &'a [Lanes],
}

impl MemoryAccess<'_> {
    #[inline]
    pub fn address(&self, lane: usize) -> u64 {
        join(self.low[lane], self.high[lane])
    }

    /// A byte of a lane's data.
    #[inline]
    pub fn byte(&self, lane: usize, index: usize) -> Option<u8> {
        Some(self.data.get(index / 4)?[lane].to_le_bytes()[index % 4])
    }
}
