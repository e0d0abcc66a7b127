//! The results of a launch: what it wrote to buffers and global variables, exported and returned.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use gcnsim_ir::{Global, Space};
use gcnsim_launch::BufferId;

use crate::interpreter::Interpreter;
use crate::mark::{self, ByteState, Mark};
use crate::memory::Marks;
use crate::report::Output;
use crate::value::{Cause, Definedness, ones};

/// What is known of the bytes of a buffer or a variable.
#[derive(Clone)]
pub struct Region<'r> {
    marks: Option<&'r Marks>,
    range: Range<usize>,
}

impl Region<'_> {
    /// The bytes that are not exact, in order. It costs nothing where there never were any.
    pub fn inexact(&self) -> Vec<(Range<usize>, ByteState)> {
        self.marks.map(|marks| marks.inexact(self.range.clone())).unwrap_or_default()
    }

    /// How many of some bytes a launch has written. Only a run for a verdict counts them.
    pub fn count_written(&self, bytes: Range<usize>) -> u64 {
        let start = self.range.start;
        self.marks.map_or(0, |marks| marks.count_written(start + bytes.start..start + bytes.end))
    }
}

pub struct Variable<'r> {
    pub global: &'r Global,
    pub bytes: Vec<u8>,
    pub region: Region<'r>,
}

impl Output {
    pub fn bytes(&self) -> Vec<u8> {
        (self.value.bits & ones(self.width)).to_le_bytes()[..self.width.div_ceil(8) as usize].to_vec()
    }

    pub fn inexact(&self) -> Vec<(Range<usize>, ByteState)> {
        let size = self.width.div_ceil(8);
        let state = match self.value.state {
            Definedness::Exact => Definedness::unspecified(ones(8 * size) & !ones(self.width), Cause::Choice),
            state => state,
        };
        let cells: Vec<AtomicU32> = (0..size).map(|_| AtomicU32::default()).collect();
        cells.iter().enumerate().for_each(|(index, cell)| Mark::of(state, index).write(cell));
        mark::runs(&cells)
    }
}

impl Interpreter<'_> {
    pub fn buffer(&self, id: BufferId, size: usize) -> Region<'_> {
        Region { marks: self.buffer_marks.get(id.0), range: 0..size }
    }

    /// The global variables that a launch could write.
    pub fn variables(&self) -> Vec<Variable<'_>> {
        let Some(image) = &self.image else { return Vec::new() };
        let memory = image.storage.memory();
        let variable = |(id, global): (_, &'_ Global)| {
            let is_result = !global.is_constant && global.initializer.is_some() && global.space != Space::REGION;
            let start = is_result.then_some(image.offsets[id]).flatten()? as usize;
            Some(start..start + self.module.types.size(global.ty) as usize)
        };
        let placed = self.module.live_globals().filter_map(|(id, global)| Some((global, variable((id, global))?)));
        let read = |(global, range): (_, Range<usize>)| Variable {
            global,
            bytes: range.clone().map(|offset| memory.bits(offset, 1) as u8).collect(),
            region: Region { marks: Some(memory.marks), range },
        };
        placed.map(read).collect()
    }

    /// In the order in which each lane gave them.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }
}
