//! Finds races: a [`Clock`] says which accesses come before which, and a [`History`] keeps those that may still conflict.

mod clock;
mod history;

use std::sync::{Mutex, MutexGuard, PoisonError};

use gcnsim_ir::{RmwOp, Scope};
use gcnsim_isa::WAVE_LANES;

pub use self::clock::{Clock, Published};
pub use self::history::History;
use crate::value::Place;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Plain,
    Volatile,
    /// A volatile read in a loop, which is how code without atomic loads waits for an atomic write.
    Polling,
    /// `commutes` is set where the result is unused, and is the same in any order with its like.
    Atomic {
        scope: Scope,
        commutes: Option<RmwOp>,
    },
    /// By one of OpenCL's asynchronous copies, which belongs to no work-item.
    Async,
}

impl Manner {
    pub fn of_modification(op: Option<RmwOp>, scope: Scope, is_used: bool) -> Manner {
        use RmwOp::*;
        let commutes = match op {
            _ if is_used => None,
            Some(Add | Sub) => Some(Add),
            Some(And | Or | Xor | Max | Min | UMax | UMin | USubSat | FMax | FMin | FMaximum | FMinimum) => op,
            _ => None,
        };
        Manner::Atomic { scope, commutes }
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Manner::Atomic { .. })
    }
}

/// How far apart work-items are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    Same,
    Lanes,
    Waves,
    Groups,
}

impl Distance {
    /// The narrowest scope that holds both.
    fn scope(self) -> Scope {
        match self {
            Distance::Same => Scope::SingleThread,
            Distance::Lanes => Scope::Wavefront,
            Distance::Waves => Scope::Workgroup,
            Distance::Groups => Scope::Agent,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    /// A write of what is there already. Like a read, it matters only if the value changes around it.
    Rewrite,
}

/// One work-item's access.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub group: u32,
    /// The work-item's index in its workgroup.
    pub item: u16,
    pub place: Place,
    pub manner: Manner,
    pub effect: Effect,
    time: u32,
}

impl Record {
    fn wave(&self) -> usize {
        usize::from(self.item) / WAVE_LANES
    }

    #[inline]
    pub fn distance(&self, other: &Record) -> Distance {
        match () {
            () if self.group != other.group => Distance::Groups,
            () if self.wave() != other.wave() => Distance::Waves,
            () if self.item != other.item => Distance::Lanes,
            () => Distance::Same,
        }
    }
}

/// What two accesses are to each other, where one writes and nothing surely orders them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// They may come in either order, and the result may show which.
    Unordered,
    /// Both are atomic, and the scope of one leaves the other out.
    OutOfScope,
    /// A plain read meets an atomic write. That is a race, unless the read seeds a compare-and-swap.
    RaceUnlessSeed(Place),
    Race,
}

#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub earlier: Record,
    pub relation: Relation,
}
