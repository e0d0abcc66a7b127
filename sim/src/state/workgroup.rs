//! A workgroup: its wavefronts and its LDS. A clone is a snapshot.

use gcnsim_isa::WAVE_LANES;
use zerocopy::IntoBytes;

use crate::state::wave::{Wave, WaveState};

/// LDS, or the device's GDS.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lds {
    /// A row longer than the allocation, so that a vector move from any word of it stays inside.
    pub(crate) words: Vec<u32>,
    pub(crate) size: u32,
}

impl Lds {
    pub(crate) fn new(size: u32) -> Lds {
        Lds { words: vec![0; size as usize / 4 + WAVE_LANES], size }
    }

    /// The allocation: the declared size, rounded up to the hardware's granule.
    pub fn bytes(&self) -> &[u8] {
        &self.words.as_bytes()[..self.size as usize]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.words.as_mut_bytes()[..self.size as usize]
    }

    pub fn words(&self) -> &[u32] {
        &self.words[..self.size as usize / 4]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Workgroup {
    pub waves: Vec<Wave>,
    pub lds: Lds,
    pub(crate) index: u32,
}

impl Workgroup {
    /// Its index in the grid.
    pub fn index(&self) -> u32 {
        self.index
    }

    pub fn has_ended(&self) -> bool {
        self.waves.iter().all(|wave| wave.state == WaveState::Ended)
    }

    /// Instructions that its wavefronts have executed.
    pub fn steps(&self) -> u64 {
        self.waves.iter().map(Wave::steps).sum()
    }
}
