//! Bytes, and a mark on each for what is open about it. Workgroups on several threads share them, so both are atomics.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use gcnsim_isa::{Diagnostic, Result};
use zerocopy::FromZeros;

use super::Knowledge;
use super::value::{Doubt, Place, Scalar, Tag, ones};

/// A kind in the top three bits, and its detail below them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(u32);

const DETAIL: u32 = (1 << 29) - 1;
/// The detail is the bits that may be anything.
const UNKNOWN: u32 = 1 << 29;
/// The detail is 16 times the float's size, plus the byte's position in it.
const NAN: u32 = 2 << 29;
/// The detail is a [`Tag`].
const POINTER: u32 = 3 << 29;
/// The detail is a [`Place`].
const POISON: u32 = 4 << 29;

impl Mark {
    pub const EXACT: Mark = Mark(0);
    pub const UNDEF: Mark = Mark(UNKNOWN | 0xff);
    pub const POISON: Mark = Mark(POISON);

    /// Of byte `index` of a scalar of `size` bytes.
    pub fn of(doubt: Doubt, size: usize, index: usize) -> Mark {
        Mark(match doubt {
            Doubt::None => 0,
            Doubt::AnyNan => NAN | (16 * size + index) as u32,
            Doubt::Address(tag) => POINTER | tag.0,
            Doubt::Unspecified(unknown) if (unknown >> (8 * index)) as u8 == 0 => 0,
            Doubt::Unspecified(unknown) => UNKNOWN | (unknown >> (8 * index)) as u32 & 0xff,
            Doubt::Poison(place) => POISON | place.0,
        })
    }

    fn read(cell: &AtomicU32) -> Mark {
        Mark(cell.load(Relaxed))
    }

    fn parts(self) -> (u32, u32) {
        (self.0 & !DETAIL, self.0 & DETAIL)
    }

    fn unknown_bits(self) -> u8 {
        match self.parts() {
            (0, _) => 0,
            (UNKNOWN, bits) => bits as u8,
            (POINTER, tag) if !Tag(tag).is_floating() => 0,
            _ => 0xff,
        }
    }
}

/// Whether these are the marks of exactly one float that is any NaN.
fn is_whole_nan(marks: &[AtomicU32]) -> bool {
    marks.iter().enumerate().all(|(index, cell)| Mark::read(cell) == Mark::of(Doubt::AnyNan, marks.len(), index))
}

/// They take no memory until a byte is not exact.
#[derive(Debug, Default)]
pub struct Marks(OnceLock<Vec<AtomicU32>>);

impl Clone for Marks {
    fn clone(&self) -> Self {
        let copy = |marks: &Vec<AtomicU32>| marks.iter().map(|cell| cell.load(Relaxed).into()).collect::<Vec<_>>();
        Marks(self.0.get().map(copy).map_or_else(OnceLock::new, OnceLock::from))
    }
}

impl Marks {
    /// Whether they were needed and there was no memory for them.
    pub fn are_lost(&self) -> bool {
        self.0.get().is_some_and(Vec::is_empty)
    }

    pub fn inexact(&self) -> Vec<(Range<usize>, Knowledge)> {
        let marks = self.0.get().map_or(&[][..], Vec::as_slice);
        let mut runs: Vec<(Range<usize>, Knowledge)> = Vec::new();
        let mut end = 0;
        while let Some(mark) = marks.get(end).map(Mark::read) {
            let (start, (kind, detail)) = (end, mark.parts());
            let float = start..start + detail as usize / 16;
            end += 1;
            let knowledge = match kind {
                _ if mark.unknown_bits() == 0 => continue,
                POISON => Knowledge::Poison,
                NAN if marks.get(float.clone()).is_some_and(is_whole_nan) => {
                    end = float.end;
                    Knowledge::AnyNan
                }
                _ => Knowledge::Unspecified,
            };
            match runs.last_mut() {
                Some((run, last)) if run.end == start && *last == knowledge && knowledge != Knowledge::AnyNan => {
                    run.end = end;
                }
                _ => runs.push((start..end, knowledge)),
            }
        }
        runs
    }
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

/// How a scalar lies in memory.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub width: u32,
    /// Whether it carries a [`Tag`].
    pub is_pointer: bool,
}

impl Shape {
    pub fn integer(width: u32) -> Shape {
        Shape { width, is_pointer: false }
    }

    pub fn size(self) -> usize {
        self.width.div_ceil(8) as usize
    }
}

#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub bytes: &'a [AtomicU8],
    pub marks: &'a Marks,
}

#[inline(always)]
fn gather<const N: usize>(bytes: &[AtomicU8]) -> [u8; N] {
    std::array::from_fn(|index| bytes[index].load(Relaxed))
}

impl<'a> Memory<'a> {
    /// None if all are exact and will stay so.
    #[inline]
    fn marks_to_write(self, range: Range<usize>, is_exact: bool) -> Option<&'a [AtomicU32]> {
        // Zeroed pages cost nothing until they are written.
        let allocate = || AtomicU32::new_vec_zeroed(self.bytes.len()).unwrap_or_default();
        let marks = if is_exact { self.marks.0.get()? } else { self.marks.0.get_or_init(allocate) };
        marks.get(range)
    }

    #[inline]
    pub fn bits(self, offset: usize, size: usize) -> u128 {
        let bytes = &self.bytes[offset..offset + size];
        match size {
            4 => u32::from_le_bytes(gather(bytes)).into(),
            8 => u64::from_le_bytes(gather(bytes)).into(),
            _ => bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u128::from(byte.load(Relaxed))),
        }
    }

    #[inline]
    pub fn load(self, offset: usize, shape: Shape) -> Scalar {
        let size = shape.size();
        let bits = self.bits(offset, size);
        let bits = if shape.width.is_multiple_of(8) { bits } else { bits & ones(shape.width) };
        match self.marks.0.get().and_then(|marks| marks.get(offset..offset + size)) {
            Some(marks) if marks.iter().any(|cell| cell.load(Relaxed) != 0) => marked(bits, marks, shape),
            _ => Scalar::exact(bits),
        }
    }

    #[inline]
    pub fn store(self, offset: usize, shape: Shape, value: Scalar) {
        let range = offset..offset + shape.size();
        let write = |bytes: &[AtomicU8]| {
            bytes.iter().zip(value.bits.to_le_bytes()).for_each(|(cell, byte)| cell.store(byte, Relaxed));
        };
        write(&self.bytes[range.clone()]);
        let doubt = match (value.doubt, Tag::of(value.bits)) {
            (Doubt::None, tag) if shape.is_pointer && tag != Tag::NONE => Doubt::Address(tag),
            (doubt, _) => doubt,
        };
        if let Some(marks) = self.marks_to_write(range, matches!(doubt, Doubt::None)) {
            let mark = |index| Mark::of(doubt, marks.len(), index).0;
            marks.iter().enumerate().for_each(|(index, cell)| cell.store(mark(index), Relaxed));
        }
    }

    pub fn write(self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..].iter().zip(bytes).for_each(|(cell, &byte)| cell.store(byte, Relaxed));
    }

    pub fn fill(self, range: Range<usize>, byte: u8, mark: Mark) {
        self.bytes[range.clone()].iter().for_each(|cell| cell.store(byte, Relaxed));
        for cell in self.marks_to_write(range, mark == Mark::EXACT).unwrap_or_default() {
            cell.store(mark.0, Relaxed);
        }
    }

    /// The two ranges may overlap.
    pub fn copy_from(self, to: usize, source: Memory, from: usize, size: usize) {
        for step in 0..size {
            let index = if to <= from { step } else { size - 1 - step };
            let mark = source.marks.0.get().and_then(|marks| marks.get(from + index)).map_or(Mark::EXACT, Mark::read);
            self.fill(to + index..to + index + 1, source.bytes[from + index].load(Relaxed), mark);
        }
    }
}

#[cold]
fn marked(bits: u128, cells: &[AtomicU32], shape: Shape) -> Scalar {
    let marks = || cells.iter().map(Mark::read);
    let first = Mark::read(&cells[0]);
    let doubt = match (marks().map(Mark::parts).find(|&(kind, _)| kind == POISON), first.parts()) {
        (Some((_, place)), _) => Doubt::Poison(Place(place)),
        (_, (POINTER, tag)) if marks().all(|mark| mark == first) && shape.is_pointer => {
            return Scalar::exact(Tag(tag).at(bits as u64));
        }
        (_, (POINTER, tag)) if marks().all(|mark| mark == first) && Tag(tag).is_floating() => Doubt::Address(Tag(tag)),
        _ if is_whole_nan(cells) && shape.width.is_multiple_of(8) => Doubt::AnyNan,
        _ => {
            let unknown = marks().rev().fold(0, |unknown, mark| unknown << 8 | u128::from(mark.unknown_bits()));
            Doubt::unspecified(unknown & ones(shape.width))
        }
    };
    Scalar { bits, doubt }
}
