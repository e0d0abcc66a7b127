//! A scalar for each lane, in rows of dwords that the host's vector unit can work on.

use std::mem::MaybeUninit;

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::host::{LANE_BITS, vectorised};

use crate::value::{Definedness, Mask, Scalar, first_lane, lanes};

/// A dword for each lane.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Row(pub [u32; WAVE_LANES]);

/// Where a row is put together that a slot does not hold as such.
pub type Spare = MaybeUninit<Row>;
pub const SPARE: Spare = MaybeUninit::uninit();

impl Row {
    pub const ZERO: Row = Row([0; WAVE_LANES]);

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> u32) -> Row {
        let mut row = Row::ZERO;
        let mut lane = 0;
        while lane < WAVE_LANES {
            row.0[lane] = value(lane);
            lane += 1;
        }
        row
    }

    /// All ones in the lanes of a mask.
    #[inline(always)]
    pub fn of_mask(mask: Mask) -> Row {
        let mut halves = [mask as u32; WAVE_LANES];
        halves[32..].fill((mask >> 32) as u32);
        Row::from_fn(|lane| if halves[lane] & LANE_BITS[lane] == 0 { 0 } else { u32::MAX })
    }

    /// The OR of some lanes.
    pub fn any_bits(&self, mask: Mask) -> u32 {
        vectorised(
            #[inline(always)]
            || self.0.iter().zip(Row::of_mask(mask).0).fold(0, |any, (bits, chosen)| any | (bits & chosen)),
        )
    }

    pub fn above(&self, limit: u32) -> Mask {
        vectorised(
            #[inline(always)]
            || mask_of(|lane| self.0[lane] > limit),
        )
    }

    #[inline(never)]
    fn blend(&mut self, from: &Row, mask: Mask) {
        if mask.count_ones() <= 4 {
            return lanes(mask).for_each(|lane| self.0[lane] = from.0[lane]);
        }
        vectorised(
            #[inline(always)]
            || {
                // If the compiler sees that it is a mask, it emits masked stores, which are very slow on AMD's processors.
                let chosen = Row::of_mask(mask);
                let chosen = std::hint::black_box(&chosen);
                *self = Row::from_fn(|lane| (from.0[lane] & chosen.0[lane]) | (self.0[lane] & !chosen.0[lane]));
            },
        );
    }
}

/// The lanes for which a test holds.
#[inline(always)]
pub fn mask_of(test: impl Fn(usize) -> bool) -> Mask {
    let bits = Row::from_fn(|lane| if test(lane) { LANE_BITS[lane] } else { 0 });
    let [mut low, mut high] = [0; 2];
    let mut lane = 0;
    while lane < 32 {
        low |= bits.0[lane];
        high |= bits.0[32 + lane];
        lane += 1;
    }
    Mask::from(low) | (Mask::from(high) << 32)
}

/// The row of a pointer's [`Tag`](crate::value::Tag).
pub const TAG_ROW: usize = 2;

/// Lanes often agree, most values are narrow, and nearly all are exact. A slot does no work for the other cases.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Slot {
    pub inexact: Mask,
    /// The lanes that hold `common`. Nothing below counts for them.
    shared: Mask,
    /// For each row, the lanes in which it counts. In the others that dword is zero.
    filled: [Mask; 4],
    common: Scalar,
    states: Vec<Definedness>,
    rows: [Row; 4],
}

impl Default for Slot {
    fn default() -> Self {
        Slot {
            inexact: 0,
            shared: 0,
            filled: [0; 4],
            common: Scalar::default(),
            states: Vec::new(),
            rows: [Row::ZERO; 4],
        }
    }
}

#[inline(always)]
fn dword(bits: u128, index: usize) -> u32 {
    (bits >> (32 * index)) as u32
}

impl Slot {
    /// Whether the lanes are known to hold one and the same exact value.
    #[inline]
    pub fn is_uniform(&self, mask: Mask) -> bool {
        mask & (!self.shared | self.inexact) == 0
    }

    #[inline]
    pub fn bits(&self, lane: usize) -> u128 {
        if (self.shared >> lane) & 1 != 0 {
            return self.common.bits;
        }
        let part = |row: usize| if (self.filled[row] >> lane) & 1 != 0 { self.rows[row].0[lane].into() } else { 0u128 };
        part(0) | (part(1) << 32) | (part(2) << 64) | (part(3) << 96)
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Scalar {
        if (self.shared >> lane) & 1 != 0 {
            return self.common;
        }
        let state = if (self.inexact >> lane) & 1 == 0 { Definedness::Exact } else { self.states[lane] };
        Scalar { bits: self.bits(lane), state }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, value: Scalar) {
        let bit = 1 << lane;
        for row in 0..4 {
            if value.bits >> (32 * row) == 0 && row > 0 {
                self.filled[row] &= !bit;
            } else {
                self.rows[row].0[lane] = dword(value.bits, row);
                self.filled[row] |= bit;
            }
        }
        self.shared &= !bit;
        self.inexact &= !bit;
        if !value.is_exact() {
            self.set_states(bit, |_| value.state);
        }
    }

    fn set_states(&mut self, mask: Mask, state: impl Fn(usize) -> Definedness) {
        self.states.resize(WAVE_LANES, Definedness::Exact);
        lanes(mask).for_each(|lane| self.states[lane] = state(lane));
        self.inexact |= mask;
    }

    #[inline]
    pub fn fill(&mut self, mask: Mask, value: Scalar) {
        if mask == 0 {
            return;
        }
        if self.shared & !mask != 0 && self.common != value {
            self.unshare(self.shared & !mask);
        }
        self.common = value;
        self.shared |= mask;
        self.inexact = if value.is_exact() { self.inexact & !mask } else { self.inexact | mask };
    }

    /// Moves the common value of some lanes to the rows.
    fn unshare(&mut self, mask: Mask) {
        let Scalar { bits, state } = self.common;
        let mut rows = [SPARE; 4];
        let mut index = 0;
        let rows = rows.each_mut().map(|spare| {
            index += 1;
            (index == 1 || dword(bits, index - 1) != 0).then(|| &*spare.write(Row([dword(bits, index - 1); _])))
        });
        self.set_rows(mask, rows);
        if !self.common.is_exact() {
            self.set_states(mask, |_| state);
        }
    }

    /// Gives some lanes exact values. A row that is absent is zero.
    #[inline(always)]
    pub fn set_rows(&mut self, mask: Mask, [first, second, third, fourth]: [Option<&Row>; 4]) {
        self.set_row(0, mask, first);
        self.set_row(1, mask, second);
        self.set_row(2, mask, third);
        self.set_row(3, mask, fourth);
        self.shared &= !mask;
        self.inexact &= !mask;
    }

    #[inline(always)]
    fn set_row(&mut self, index: usize, mask: Mask, row: Option<&Row>) {
        let others = self.filled[index] & !self.shared & !mask;
        self.filled[index] = if row.is_some() { others | mask } else { others };
        match row {
            Some(row) if others == 0 => self.rows[index] = *row,
            Some(row) => self.rows[index].blend(row, mask),
            None => {}
        }
    }

    /// A dword of each lane of `mask`, and anything in the others. None if it is known to be zero.
    #[inline(always)]
    pub fn row<'s>(&'s self, index: usize, mask: Mask, spare: &'s mut Spare) -> Option<&'s Row> {
        let own = mask & self.filled[index] & !self.shared;
        if own == mask {
            return Some(&self.rows[index]);
        }
        let common = if mask & self.shared == 0 { 0 } else { dword(self.common.bits, index) };
        match own {
            0 if common == 0 => None,
            _ if mask & !self.shared == 0 => Some(spare.write(Row([common; _]))),
            _ => Some(self.mixed_row(index, own, common, spare)),
        }
    }

    #[inline(never)]
    fn mixed_row<'s>(&self, index: usize, own: Mask, common: u32, spare: &'s mut Spare) -> &'s Row {
        vectorised(
            #[inline(always)]
            || {
                let own = Row::of_mask(own);
                let shared = Row::of_mask(self.shared);
                &*spare.write(Row::from_fn(|lane| (self.rows[index].0[lane] & own.0[lane]) | (common & shared.0[lane])))
            },
        )
    }

    #[inline]
    pub fn copy_from(&mut self, from: &Slot, mask: Mask) {
        if mask & !from.shared == 0 {
            return self.fill(mask, from.common);
        }
        self.copy_rows(from, mask);
    }

    fn copy_rows(&mut self, from: &Slot, mask: Mask) {
        vectorised(
            #[inline(always)]
            || {
                let [a, b, c, d] = &mut [SPARE; 4];
                self.set_rows(
                    mask,
                    [from.row(0, mask, a), from.row(1, mask, b), from.row(2, mask, c), from.row(3, mask, d)],
                );
            },
        );
        if mask & from.inexact != 0 {
            self.set_states(mask & from.inexact, |lane| from.get(lane).state);
        }
    }

    /// The lanes of `mask` whose bits pass a test.
    #[inline]
    pub fn select(&self, mask: Mask, test: impl Fn(u128) -> bool) -> Mask {
        if mask != 0 && self.is_uniform(mask) {
            return if test(self.bits(first_lane(mask))) { mask } else { 0 };
        }
        lanes(mask).fold(0, |found, lane| found | (Mask::from(test(self.bits(lane))) << lane))
    }

    /// The lanes of `mask` whose bits may be `limit` or more.
    pub fn reaching(&self, mask: Mask, limit: u32) -> Mask {
        if self.is_uniform(mask) {
            return if self.common.bits < limit.into() { 0 } else { mask };
        }
        let mut spare = SPARE;
        let is_wide = (1..4).any(|index| self.row(index, mask, &mut spare).is_some_and(|row| row.any_bits(mask) != 0));
        match limit.checked_sub(1) {
            Some(last) if !is_wide => mask & self.row(0, mask, &mut spare).map_or(0, |row| row.above(last)),
            _ => mask,
        }
    }

    /// The lanes of `mask` that have these bits.
    #[inline]
    pub fn holding(&self, mask: Mask, bits: u128) -> Mask {
        if mask & !self.shared == 0 {
            return if self.common.bits == bits { mask } else { 0 };
        }
        vectorised(
            #[inline(always)]
            || {
                let mut found = mask;
                let mut spare = SPARE;
                for index in 0..4 {
                    let wanted = dword(bits, index);
                    found &= match self.row(index, mask, &mut spare) {
                        Some(row) => mask_of(|lane| row.0[lane] == wanted),
                        None => Mask::from(wanted == 0).wrapping_neg(),
                    };
                }
                found
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn scalar() -> impl Strategy<Value = Scalar> {
        let bits = prop::sample::select(vec![0, 1, 7 << 32, (5 << 64) | 9, u128::MAX]);
        (bits, any::<bool>()).prop_map(|(bits, is_exact)| Scalar::unspecified(bits, if is_exact { 0 } else { 8 }))
    }

    proptest! {
        #[test]
        fn it_behaves_as_an_array_of_scalars(
            changes in prop::collection::vec((0..3, prop_oneof![Just(Mask::MAX), 0..16u64, any::<Mask>()], scalar()), 1..12),
        ) {
            let mut slots = [Slot::default(), Slot::default()];
            let mut arrays = [[Scalar::default(); WAVE_LANES]; 2];
            for (kind, mask, value) in changes {
                let [slot, other] = &mut slots;
                match kind {
                    0 => slot.fill(mask, value),
                    1 => lanes(mask).for_each(|lane| slot.set(lane, value)),
                    _ => slot.copy_from(other, mask),
                }
                lanes(mask).for_each(|lane| arrays[0][lane] = if kind == 2 { arrays[1][lane] } else { value });
                prop_assert_eq!(std::array::from_fn(|lane| slot.get(lane)), arrays[0]);
                prop_assert_eq!(slot.inexact, mask_of(|lane| !arrays[0][lane].is_exact()));
                prop_assert_eq!(slot.holding(!mask | 5, 1), mask_of(|lane| arrays[0][lane].bits == 1) & (!mask | 5));
                slots.swap(0, 1);
                arrays.swap(0, 1);
            }
        }
    }
}
