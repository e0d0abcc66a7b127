//! Where a launch puts the LDS that it adds: dynamic LDS straight after the static frame, then each `local:` argument.

use std::ops::Range;

use gcnsim_isa::{Diagnostic, Processor, Result};
use gcnsim_object::LdsVariable;

use crate::{Argument, BufferId};

/// The widest LDS access.
const UNKNOWN_POINTEE_ALIGN: u32 = 16;

#[derive(Clone, Debug)]
pub struct LaunchLds {
    static_bytes: u32,
    end: u64,
    /// The `local:` arguments placed so far.
    pub regions: Vec<LdsVariable>,
    pub copies: Vec<LdsCopy>,
}

/// The bytes of LDS that stand for a buffer.
pub type LdsCopy = (Range<usize>, BufferId);

impl LaunchLds {
    pub fn new(static_bytes: u32, dynamic_bytes: u32) -> Self {
        LaunchLds {
            static_bytes,
            end: u64::from(static_bytes) + u64::from(dynamic_bytes),
            regions: Vec::new(),
            copies: Vec::new(),
        }
    }

    /// What a `local:` argument gets. An `align` of 1 is what LLVM records when it knows none.
    pub fn alignment(align: u32) -> u32 {
        if align <= 1 { UNKNOWN_POINTEE_ALIGN } else { align }
    }

    /// Places a `local:` argument and gives its address.
    pub fn place(&mut self, name: String, size: u32, align: u32) -> u32 {
        let start = self.end.next_multiple_of(Self::alignment(align).into());
        self.end = start + u64::from(size);
        self.regions.push(LdsVariable { name, offset: start as u32, size });
        start as u32
    }

    /// As [`place`](Self::place), and notes whether it is a copy.
    pub fn place_argument(&mut self, name: String, argument: &Argument, size: u32, align: u32) -> u32 {
        let start = self.place(name, size, align);
        if let Argument::LocalCopy(id, _) = *argument {
            self.copies.push((start as usize..start as usize + size as usize, id));
        }
        start
    }

    /// All of a workgroup's LDS, which must be within the processor's limit.
    pub fn total_bytes(&self, processor: Processor) -> Result<u32> {
        let total = self.end;
        let limit = processor.lds_limit();
        u32::try_from(total).ok().filter(|&total| total <= limit).ok_or_else(|| {
            Diagnostic::new(format!("local memory ({total} bytes) exceeds limit ({limit}) of {}", processor.name)).help(
                format!(
                    "the kernel declares {} bytes and the launch adds {}",
                    self.static_bytes,
                    total - u64::from(self.static_bytes)
                ),
            )
        })
    }
}
