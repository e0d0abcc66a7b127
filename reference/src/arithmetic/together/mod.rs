//! Common operations on all lanes at once, in the host's own types.
//!
//! This is no second meaning. Each loop names the lanes in which anything is unusual, and those are done again by
//! [`Compute::on_scalars`], to which a property test holds the rest.

mod floats;
mod integers;
#[cfg(test)]
mod tests;

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::host::vectorised;

use super::{Compute, Flaw, Operation};
use crate::slot::{Row, SPARE, Slot, Spare, TAG_ROW, mask_of};
use crate::value::{Mask, Scalar, lanes};

/// What a loop takes or gives.
trait Word: Copy {
    const ROWS: usize;
    const IS_FLOAT: bool = false;

    fn from_raw(raw: u64) -> Self;
    fn raw(self) -> u64;
}

macro_rules! words {
    ($($type:ty: $rows:literal, $is_float:literal, |$raw:pat_param| $from:expr, |$value:pat_param| $to:expr;)*) => {$(
        impl Word for $type {
            const ROWS: usize = $rows;
            const IS_FLOAT: bool = $is_float;

            #[inline(always)]
            fn from_raw($raw: u64) -> Self {
                $from
            }

            #[inline(always)]
            fn raw(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

words! {
    (): 0, false, |_| {}, |()| 0;
    bool: 1, false, |raw| raw != 0, |value| value.into();
    u32: 1, false, |raw| raw as u32, |value| value.into();
    u64: 2, false, |raw| raw, |value| value;
    f32: 1, true, |raw| f32::from_bits(raw as u32), |value| value.to_bits().into();
    f64: 2, true, |raw| f64::from_bits(raw), |value| value.to_bits();
}

/// One step's operands, in lanes where all are exact.
struct Work<'a> {
    mask: Mask,
    inputs: [&'a Slot; 3],
    output: &'a mut Slot,
    /// The result points into the first operand's variable.
    keeps_tag: bool,
}

struct Column<'a>([&'a Row; 2]);

impl<'a> Column<'a> {
    #[inline(always)]
    fn of<T: Word>(slot: &'a Slot, mask: Mask, [low, high, masked_low, masked_high]: &'a mut [Spare; 4]) -> Self {
        Column([
            Column::row::<T>(slot, 0, mask, [low, masked_low]),
            Column::row::<T>(slot, 1, mask, [high, masked_high]),
        ])
    }

    #[inline(always)]
    fn row<T: Word>(slot: &'a Slot, index: usize, mask: Mask, [spare, masked]: [&'a mut Spare; 2]) -> &'a Row {
        let row = if index < T::ROWS { slot.row(index, mask, spare) } else { None };
        match row {
            // An inactive lane often holds a denormal, which the host is slow with.
            Some(row) if T::IS_FLOAT && mask != Mask::MAX => {
                let chosen = Row::of_mask(mask);
                masked.write(Row::from_fn(|lane| row.0[lane] & chosen.0[lane]))
            }
            row => row.unwrap_or(&Row::ZERO),
        }
    }

    #[inline(always)]
    fn get<T: Word>(&self, lane: usize) -> T {
        let high = if T::ROWS > 1 { self.0[1].0[lane] } else { 0 };
        T::from_raw(u64::from(self.0[0].0[lane]) | (u64::from(high) << 32))
    }
}

impl Work<'_> {
    /// `f` gives a lane's result, and whether it is unusual. Gives the lanes that are.
    #[inline(never)]
    fn ternary<A: Word, B: Word, C: Word, R: Word>(self, f: impl Fn(A, B, C) -> (R, bool)) -> Mask {
        let Work { mask, inputs, output, keeps_tag } = self;
        vectorised(
            #[inline(always)]
            || {
                let [for_a, for_b, for_c] = &mut [[SPARE; 4]; 3];
                let a = Column::of::<A>(inputs[0], mask, for_a);
                let b = Column::of::<B>(inputs[1], mask, for_b);
                let c = Column::of::<C>(inputs[2], mask, for_c);
                let (mut low, mut high, mut flags) = (Row::ZERO, Row::ZERO, Row::ZERO);
                let mut any = 0;
                let mut lane = 0;
                while lane < WAVE_LANES {
                    let (result, is_unusual) = f(a.get(lane), b.get(lane), c.get(lane));
                    low.0[lane] = result.raw() as u32;
                    if R::ROWS > 1 {
                        high.0[lane] = (result.raw() >> 32) as u32;
                    }
                    flags.0[lane] = u32::from(is_unusual);
                    any |= u32::from(is_unusual);
                    lane += 1;
                }
                let mut spare = SPARE;
                let tags = if keeps_tag { inputs[0].row(TAG_ROW, mask, &mut spare) } else { None };
                output.set_rows(mask, [Some(&low), (R::ROWS > 1).then_some(&high), tags, None]);
                if any == 0 { 0 } else { mask & mask_of(|lane| flags.0[lane] != 0) }
            },
        )
    }

    #[inline(always)]
    fn binary<A: Word, B: Word, R: Word>(self, f: impl Fn(A, B) -> (R, bool)) -> Mask {
        self.ternary(
            #[inline(always)]
            move |a, b, ()| f(a, b),
        )
    }

    #[inline(always)]
    fn unary<A: Word, R: Word>(self, f: impl Fn(A) -> (R, bool)) -> Mask {
        self.ternary(
            #[inline(always)]
            move |a, (), ()| f(a),
        )
    }

    /// For any other operation.
    fn one_by_one(self, compute: &Compute) -> Mask {
        let [a, b, c] = self.inputs;
        lanes(self.mask).fold(0, |flawed, lane| {
            let answer = compute.evaluate(a.bits(lane), b.bits(lane), c.bits(lane));
            self.output.set(lane, Scalar::exact(answer.bits));
            flawed | (Mask::from(answer.flaw != Flaw::None) << lane)
        })
    }
}

/// Gives the lanes that are left to do.
pub(super) fn compute(compute: &Compute, mask: Mask, inputs: [&Slot; 3], output: &mut Slot) -> Mask {
    let [a, b, c] = inputs;
    if compute.operation == Operation::Select {
        let decided = mask & !a.inexact;
        let seconds = a.holding(decided, 0);
        output.copy_from(b, decided & !seconds);
        output.copy_from(c, seconds);
        return mask & !decided;
    }
    let exact = mask & !(a.inexact | b.inexact | c.inexact);
    let work = Work { mask: exact, inputs, output, keeps_tag: false };
    let unusual = match compute.operation {
        _ if exact & exact.wrapping_sub(1) == 0 => exact,
        Operation::Freeze => {
            work.output.copy_from(a, exact);
            0
        }
        _ if compute.from > 64 || compute.width > 64 => work.one_by_one(compute),
        _ if compute.floats.operands > 0 || compute.floats.result => floats::compute(compute, work),
        _ => integers::compute(compute, work),
    };
    (mask & !exact) | unusual
}
