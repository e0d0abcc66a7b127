//! Bytes, and a mark on each for what is open about it. Workgroups on several threads share them, so both are atomics.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

use gcnsim_isa::{Diagnostic, Result};
use gcnsim_launch::host::{load_bytes, store_bytes};
use zerocopy::FromZeros;

use crate::mark::{self, ByteState, Mark};
use crate::value::{Definedness, Mask, Scalar, Shape, Tag, ones};

/// They take no memory until a byte is not exact, or is noted as written.
#[derive(Debug, Default)]
pub struct Marks {
    cells: OnceLock<Vec<AtomicU32>>,
    /// A bit for each byte.
    written: OnceLock<Vec<AtomicU64>>,
    /// A [sweep](Memory::sweep) has found every cell exact, and none has changed since.
    is_swept: AtomicBool,
    /// How many cells have been looked at since the last.
    looks: AtomicUsize,
}

impl Clone for Marks {
    fn clone(&self) -> Self {
        let cells =
            self.cells.get().map(|cells| cells.iter().map(|cell| cell.load(Relaxed).into()).collect::<Vec<_>>());
        let written =
            self.written.get().map(|words| words.iter().map(|word| word.load(Relaxed).into()).collect::<Vec<_>>());
        Marks {
            cells: cells.map_or_else(OnceLock::new, OnceLock::from),
            written: written.map_or_else(OnceLock::new, OnceLock::from),
            ..Marks::default()
        }
    }
}

impl Marks {
    /// Whether they were needed and there was no memory for them.
    pub fn are_lost(&self) -> bool {
        self.cells.get().is_some_and(Vec::is_empty) || self.written.get().is_some_and(Vec::is_empty)
    }

    /// Of the bytes in a range, counted from its start.
    pub fn inexact(&self, range: Range<usize>) -> Vec<(Range<usize>, ByteState)> {
        mark::runs(self.cells.get().and_then(|cells| cells.get(range)).unwrap_or_default())
    }

    pub fn count_written(&self, range: Range<usize>) -> u64 {
        let Some(words) = self.written.get().filter(|words| !words.is_empty()) else { return 0 };
        bit_masks(range).map(|(index, mask)| u64::from((words[index].load(Relaxed) & mask).count_ones())).sum()
    }
}

/// The words of a bitmap that a range of bits touches, each with its part of the range.
fn bit_masks(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (range.start / 64..range.end.div_ceil(64)).map(move |index| {
        let below = |end: usize| ones(end.saturating_sub(64 * index).min(64) as u32) as u64;
        (index, below(range.end) & !below(range.start))
    })
}

/// Memory that the interpreter owns, which is all but the buffers.
#[derive(Debug, Default)]
pub struct Storage {
    bytes: Vec<AtomicU8>,
    marks: Marks,
}

impl Clone for Storage {
    fn clone(&self) -> Self {
        Storage { bytes: self.bytes.iter().map(|byte| byte.load(Relaxed).into()).collect(), marks: self.marks.clone() }
    }
}

impl Storage {
    pub fn zeroed(size: usize) -> Result<Storage> {
        let bytes =
            AtomicU8::new_vec_zeroed(size).map_err(|_| Diagnostic::new(format!("no memory for {size} bytes")))?;
        Ok(Storage { bytes, marks: Marks::default() })
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn memory(&self) -> Memory<'_> {
        Memory { bytes: &self.bytes, marks: &self.marks }
    }
}

/// Which memory some bytes lie in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    Buffer(usize),
    Image,
    Driver,
    /// That of `printf`, hostcalls and the heap.
    Services,
    Lds,
    /// By its position on the wavefront's stack.
    Private(usize),
}

impl Home {
    /// Whether all workgroups share it, and it outlasts them.
    #[inline]
    pub fn is_global(self) -> bool {
        matches!(self, Home::Buffer(_) | Home::Image)
    }
}

#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub bytes: &'a [AtomicU8],
    pub marks: &'a Marks,
}

impl<'a> Memory<'a> {
    /// None if all are exact and will stay so.
    #[inline]
    fn marks_to_write(self, range: Range<usize>, is_exact: bool) -> Option<&'a [AtomicU32]> {
        // Zeroed pages cost nothing until they are written.
        let allocate = || AtomicU32::new_vec_zeroed(self.bytes.len()).unwrap_or_default();
        if is_exact {
            return self.inexact_marks()?.get(range);
        }
        if self.marks.is_swept.load(Relaxed) {
            self.marks.is_swept.store(false, Relaxed);
        }
        self.marks.cells.get_or_init(allocate).get(range)
    }

    /// None if all are known to be exact.
    #[inline(always)]
    fn inexact_marks(self) -> Option<&'a [AtomicU32]> {
        self.marks
            .cells
            .get()
            .filter(|marks| !marks.is_empty() && !self.marks.is_swept.load(Relaxed))
            .map(Vec::as_slice)
    }

    /// For memory of one thread, before so many of its marks are looked at. Once that has cost as much as to look at
    /// them all, it does so, in the hope that no later access will have to.
    #[inline]
    pub fn sweep(self, looks: usize) {
        let Some(marks) = self.inexact_marks() else { return };
        let mut looks = self.marks.looks.load(Relaxed) + looks;
        if looks >= marks.len() {
            looks = 0;
            let is_exact = |cells: &[AtomicU32]| cells.iter().fold(0, |any, cell| any | cell.load(Relaxed)) == 0;
            self.marks.is_swept.store(marks.rchunks(32).all(is_exact), Relaxed);
        }
        self.marks.looks.store(looks, Relaxed);
    }

    #[inline(always)]
    pub fn bits(self, offset: usize, size: usize) -> u128 {
        let bytes = &self.bytes[offset..offset + size];
        match size {
            4 => load_bytes::<4>(bytes).into(),
            8 => load_bytes::<8>(bytes).into(),
            _ => bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u128::from(byte.load(Relaxed))),
        }
    }

    #[inline]
    pub fn load(self, offset: usize, shape: Shape) -> Scalar {
        let size = shape.size();
        let bits = self.bits(offset, size);
        let bits = if shape.width.is_multiple_of(8) { bits } else { bits & ones(shape.width) };
        match self.marks.cells.get().and_then(|marks| marks.get(offset..offset + size)) {
            Some(marks) if marks.iter().any(|cell| cell.load(Relaxed) != 0) => mark::scalar(bits, marks, shape),
            _ => Scalar::exact(bits),
        }
    }

    /// Of some lanes, each with an offset, those that have a mark in their `N` bytes.
    #[inline(always)]
    pub fn marked<const N: usize>(self, lanes: impl IntoIterator<Item = (usize, usize)>) -> Mask {
        let Some(marks) = self.inexact_marks() else { return 0 };
        let is_marked =
            |offset: usize| marks[offset..offset + N].iter().fold(0, |any, cell| any | cell.load(Relaxed)) != 0;
        let mut marked = 0;
        for (lane, offset) in lanes {
            if is_marked(offset) {
                std::hint::cold_path();
                marked |= 1 << lane;
            }
        }
        marked
    }

    /// Makes `N` bytes exact at each offset.
    #[inline(always)]
    pub fn unmark<const N: usize>(self, offsets: impl Iterator<Item = usize>) {
        let Some(marks) = self.inexact_marks() else { return };
        offsets.for_each(|offset| marks[offset..offset + N].iter().for_each(|cell| Mark::EXACT.write(cell)));
    }

    /// Whether storing a value would change nothing.
    #[inline]
    pub fn holds(self, offset: usize, shape: Shape, value: Scalar) -> bool {
        self.load(offset, shape) == value
    }

    #[inline]
    pub fn store(self, offset: usize, shape: Shape, value: Scalar) {
        let range = offset..offset + shape.size();
        let write = |bytes: &[AtomicU8]| {
            bytes.iter().zip(value.bits.to_le_bytes()).for_each(|(cell, byte)| cell.store(byte, Relaxed));
        };
        write(&self.bytes[range.clone()]);
        let state = match (value.state, Tag::of(value.bits)) {
            (Definedness::Exact, tag) if shape.is_pointer && tag != Tag::NONE => Definedness::Address(tag),
            (state, _) => state,
        };
        if let Some(marks) = self.marks_to_write(range, matches!(state, Definedness::Exact)) {
            marks.iter().enumerate().for_each(|(index, cell)| Mark::of(state, index).write(cell));
        }
    }

    pub fn note_written(self, range: Range<usize>) {
        let allocate = || AtomicU64::new_vec_zeroed(self.bytes.len().div_ceil(64)).unwrap_or_default();
        let words = self.marks.written.get_or_init(allocate);
        for (word, mask) in bit_masks(range).filter_map(|(index, mask)| Some((words.get(index)?, mask))) {
            if word.load(Relaxed) & mask != mask {
                word.fetch_or(mask, Relaxed);
            }
        }
    }

    pub fn mark(self, offset: usize) -> Mark {
        self.marks.cells.get().and_then(|cells| cells.get(offset)).map_or(Mark::EXACT, Mark::read)
    }

    #[inline]
    pub fn write(self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..].iter().zip(bytes).for_each(|(cell, &byte)| cell.store(byte, Relaxed));
    }

    pub fn fill(self, range: Range<usize>, byte: u8, mark: Mark) {
        let (words, rest) = self.bytes[range.clone()].as_chunks::<8>();
        words.iter().for_each(|word| store_bytes::<8>(word, u64::from_le_bytes([byte; 8])));
        rest.iter().for_each(|cell| cell.store(byte, Relaxed));
        for cell in self.marks_to_write(range, mark == Mark::EXACT).unwrap_or_default() {
            mark.write(cell);
        }
    }

    /// The two ranges may overlap. `remark` may change each byte's mark on the way, by its position.
    pub fn copy_from(
        self,
        to: usize,
        source: Memory,
        from: usize,
        size: usize,
        mut remark: impl FnMut(usize, Mark) -> Mark,
    ) {
        for step in 0..size {
            let index = if to <= from { step } else { size - 1 - step };
            let mark = remark(index, source.mark(from + index));
            self.fill(to + index..to + index + 1, source.bytes[from + index].load(Relaxed), mark);
        }
    }
}
