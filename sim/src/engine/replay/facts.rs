//! What a recording knows of each register of a wavefront.

use crate::host::lanes::ALL_LANES;
use crate::semantics::micro_op::Source;
use crate::state::numbering::{FIRST_VGPR, REGISTERS};
use crate::state::wave::{SPARE_ROWS, slot};

/// What a register gains, modulo 2^32, for each step along each axis of the grid.
pub(super) type Slope = [u32; 3];
pub(super) const FIXED: Slope = [0; 3];

/// A scalar register has all lanes or none in each mask.
#[derive(Clone, Copy, Debug)]
pub(super) struct RegisterFact {
    /// The lanes in which every workgroup has the lead's value, moved by `slope`. The others come from memory.
    pub known: u64,
    /// Those of them that the trace has not put in the register.
    pub deferred: u64,
    pub slope: Slope,
}

/// By [number](crate::state::numbering).
pub(super) struct RegisterFacts(pub [RegisterFact; REGISTERS]);

impl RegisterFacts {
    /// Of a wavefront that has not been started.
    pub const AT_START: RegisterFacts =
        RegisterFacts([RegisterFact { known: ALL_LANES, deferred: ALL_LANES, slope: FIXED }; _]);

    pub fn of(&mut self, number: u16) -> &mut RegisterFact {
        &mut self.0[usize::from(number)]
    }

    pub fn slope(&self, number: u16, lanes: u64) -> Option<Slope> {
        self.0.get(usize::from(number)).filter(|fact| lanes & !fact.known == 0).map(|fact| fact.slope)
    }

    pub fn is_fixed(&self, number: u16, lanes: u64) -> bool {
        self.slope(number, lanes) == Some(FIXED)
    }

    pub fn slope_of_source(&self, source: &Source, dword: u8, lanes: u64) -> Option<Slope> {
        match source.slot {
            _ if source.is_vector() => self.slope(FIRST_VGPR + source.row - SPARE_ROWS + u16::from(dword), lanes),
            slot::ZERO => Some(FIXED),
            slot => self.slope((slot + dword).into(), lanes),
        }
    }
}
