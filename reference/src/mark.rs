//! What is open about one byte of memory, in 32 bits.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::bounds::{Bounds, Nan};
use crate::value::{Cause, Definedness, Place, Scalar, Shape, Tag, ones};

/// What is known of bytes that are not exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteState {
    /// One float.
    Float(Bounds),
    /// Each has some bits that are known.
    Bits {
        unknown: u8,
    },
    /// They hang on a float that no interval decides.
    Unbounded,
    Unspecified,
    MaybePoison,
    Poison,
}

/// A kind in the top three bits, and its detail below them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(u32);

const DETAIL: u32 = (1 << 29) - 1;
/// The detail is the unknown bits, and above them the number of a cause other than `undef`.
const OPEN: u32 = 1 << 29;
/// The detail is the unknown bits, and above them a [`Place`].
const UNDEF: u32 = 2 << 29;
/// The detail is a [`Tag`].
const POINTER: u32 = 3 << 29;
/// The detail is a [`Place`].
const POISON: u32 = 4 << 29;
/// The detail is this byte of the two ends of an interval, its position, and what the whole float has in common.
const FLOAT: u32 = 5 << 29;
/// In place of unknown bits, which are never none: the value may be poison.
const MAYBE_POISON: u32 = 0;

const CAUSES: [Cause; 3] = [Cause::Choice, Cause::Unbounded, Cause::Fault];

impl Mark {
    pub const EXACT: Mark = Mark(0);
    /// Of memory that nothing has written.
    pub const UNWRITTEN: Mark = Mark(UNDEF | (Place::UNREAD.0 << 8) | 0xff);
    pub const PADDING: Mark = Mark(UNDEF | (Place::LITERAL.0 << 8) | 0xff);
    pub const POISON: Mark = Mark(POISON);

    /// Of byte `index` of a scalar.
    pub fn of(state: Definedness, index: usize) -> Mark {
        let open = |unknown: u32, cause| match cause {
            Cause::Undef(Place(place)) => UNDEF | (place.min(Place::UNREAD.0) << 8) | unknown,
            _ => OPEN | ((CAUSES.iter().position(|&known| known == cause).unwrap_or(0) as u32) << 8) | unknown,
        };
        Mark(match state {
            Definedness::Exact => 0,
            Definedness::Float(bounds) => float_mark(&bounds, index),
            Definedness::Address(tag) => POINTER | tag.0,
            Definedness::Unspecified { bits, cause } => match (bits >> (8 * index)) as u8 {
                0 => 0,
                unknown => open(unknown.into(), cause),
            },
            Definedness::MaybePoison(cause) => open(MAYBE_POISON, cause),
            Definedness::Poison(place) => POISON | place.0,
        })
    }

    pub fn read(cell: &AtomicU32) -> Mark {
        Mark(cell.load(Relaxed))
    }

    pub fn write(self, cell: &AtomicU32) {
        cell.store(self.0, Relaxed);
    }

    /// Of this byte alone.
    pub fn state(self) -> Definedness {
        let detail = self.0 & DETAIL;
        let open = |cause| match detail & 0xff {
            MAYBE_POISON => Definedness::MaybePoison(cause),
            unknown => Definedness::unspecified(unknown.into(), cause),
        };
        match self.0 & !DETAIL {
            OPEN => open(CAUSES[(detail >> 8) as usize % CAUSES.len()]),
            UNDEF => open(Cause::Undef(Place(detail >> 8))),
            POINTER if Tag(detail).is_floating() => Definedness::unspecified(0xff, Cause::Choice),
            POISON => Definedness::Poison(Place(detail)),
            FLOAT => Definedness::unspecified(0xff, Cause::Unbounded),
            _ => Definedness::Exact,
        }
    }

    /// The size of the float that starts at this byte.
    fn float_size(self) -> Option<usize> {
        (self.0 & !DETAIL == FLOAT && (self.0 >> 16) & 7 == 0).then(|| 1 << ((self.0 >> 19) & 3))
    }
}

fn float_mark(bounds: &Bounds, index: usize) -> u32 {
    let [low, high] = [bounds.low, bounds.high].map(|rank| bounds.encoding.at_rank(rank));
    let ends = u32::from(low.to_le_bytes()[index]) | (u32::from(high.to_le_bytes()[index]) << 8);
    // This keeps the bytes of two floats, which a copy has put side by side, from passing for one.
    let checksum = ((low ^ high.rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 59) as u32;
    let size = (bounds.width() / 8).ilog2();
    let kinds = bounds.nan as u32 | (u32::from(bounds.is_firm) << 2);
    FLOAT | ends | ((index as u32) << 16) | (size << 19) | (kinds << 21) | (checksum << 24)
}

/// The bounds of the float that starts at the first of these bytes, if it is whole.
fn float_at(cells: &[AtomicU32]) -> Option<Bounds> {
    let first = Mark::read(cells.first()?);
    let cells = cells.get(..first.float_size()?)?;
    let end = |shift: u32| {
        cells.iter().rev().fold(0, |bits, cell| (bits << 8) | u64::from((cell.load(Relaxed) >> shift) as u8))
    };
    let mut bounds = Bounds::empty(8 * cells.len() as u32);
    bounds.low = bounds.encoding.rank(end(0));
    bounds.high = bounds.encoding.rank(end(8));
    bounds.nan = [Nan::None, Nan::Quiet, Nan::Any, Nan::Any][(first.0 >> 21) as usize & 3];
    bounds.is_firm = (first.0 >> 23) & 1 != 0;
    cells.iter().enumerate().all(|(index, cell)| cell.load(Relaxed) == float_mark(&bounds, index)).then_some(bounds)
}

/// The scalar whose bytes have these marks, of which some are not exact.
#[cold]
pub fn scalar(bits: u128, cells: &[AtomicU32], shape: Shape) -> Scalar {
    let marks = || cells.iter().map(Mark::read);
    let first = Mark::read(&cells[0]);
    if first.0 & !DETAIL == POINTER && marks().all(|mark| mark == first) {
        let tag = Tag(first.0 & DETAIL);
        return match () {
            () if shape.is_pointer => Scalar::exact(tag.at(bits as u64)),
            () if tag.is_floating() => Scalar { bits, state: Definedness::Address(tag) },
            () => Scalar::exact(bits),
        };
    }
    if let Some(bounds) = float_at(cells).filter(|bounds| bounds.width() == shape.width) {
        return Scalar { bits, state: Definedness::Float(bounds) };
    }
    let unknown = marks().rev().fold(0, |unknown, mark| (unknown << 8) | mark.state().unknown(8)) & ones(shape.width);
    let cause = marks().filter_map(|mark| mark.state().cause()).max().unwrap_or(Cause::Choice);
    let state = match marks().map(Mark::state).find(|state| state.is_poison()) {
        Some(poison) => poison,
        None if marks().any(|mark| matches!(mark.state(), Definedness::MaybePoison(_))) => {
            Definedness::MaybePoison(cause)
        }
        None => Definedness::unspecified(unknown, cause),
    };
    Scalar { bits, state }
}

/// The bytes that are not exact, in order.
pub fn runs(cells: &[AtomicU32]) -> Vec<(Range<usize>, ByteState)> {
    let mut runs: Vec<(Range<usize>, ByteState)> = Vec::new();
    let mut end = 0;
    while let Some(mark) = cells.get(end).map(Mark::read) {
        let start = end;
        let float = float_at(&cells[start..]);
        end += float.map_or(1, |bounds| bounds.width() as usize / 8);
        let state = match (float, mark.state()) {
            (Some(bounds), _) => ByteState::Float(bounds),
            (_, Definedness::Exact) => continue,
            (_, Definedness::Poison(_)) => ByteState::Poison,
            (_, Definedness::Unspecified { bits: unknown @ ..0xff, .. }) => ByteState::Bits { unknown: unknown as u8 },
            (_, state) if state.cause() == Some(Cause::Unbounded) => ByteState::Unbounded,
            (_, Definedness::MaybePoison(_)) => ByteState::MaybePoison,
            _ => ByteState::Unspecified,
        };
        match runs.last_mut() {
            Some((run, last)) if run.end == start && *last == state && float.is_none() => run.end = end,
            _ => runs.push((start..end, state)),
        }
    }
    runs
}
