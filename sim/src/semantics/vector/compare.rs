//! Compares. Swapping the sources and inverting the result leave a few tests for each type.

use std::marker::PhantomData;

use gcnsim_isa::{Compare, Number, Predicate};

use super::Meaning;
use super::lanewise::{Column, ROOM};
use crate::host::lanes::{Lane, Precision};
use crate::host::simd::{Simd, SimdLevel};
use crate::semantics::float::{Float, Half, Mode};
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::semantics::routine::Routine;
use crate::state::wave::{Wave, slot};

const LT: u8 = Predicate::Lt as u8;
const EQ: u8 = Predicate::Eq as u8;
const LE: u8 = Predicate::Le as u8;
const GT: u8 = Predicate::Gt as u8;
const LG: u8 = Predicate::Lg as u8;
const GE: u8 = Predicate::Ge as u8;
const ORDERED: u8 = Predicate::Ordered as u8;

pub(super) fn translate(compare: Compare, op: &mut MicroOp) -> Meaning {
    op.writes_exec = compare.writes_exec;
    if compare.predicate == Predicate::Class {
        return match compare.bits {
            16 => SimdLevel::handler::<Class<Half>>,
            32 => SimdLevel::handler::<Class<f32>>,
            _ => SimdLevel::handler::<Class<f64>>,
        };
    }
    let outcomes = compare.predicate as u8;
    // Integers are never unordered, so the inverse of a test for two outcomes is a test for one.
    op.inverts = if compare.number == Number::Float { outcomes > ORDERED } else { outcomes.count_ones() > 1 };
    let outcomes = if op.inverts { !outcomes & ORDERED } else { outcomes };
    op.swapped = matches!(outcomes, GT | GE);
    match (compare.number, compare.bits, outcomes) {
        (.., 0) => |_| |wave, op, _| conclude(wave, op, 0),
        (Number::Float, 16, _) => floats::<Half>(outcomes),
        (Number::Float, 32, _) => floats::<f32>(outcomes),
        (Number::Float, ..) => floats::<f64>(outcomes),
        (_, 16, EQ) => SimdLevel::handler::<Test<u16, EQ>>,
        (_, 32, EQ) => SimdLevel::handler::<Test<u32, EQ>>,
        (.., EQ) => SimdLevel::handler::<Test<u64, EQ>>,
        (Number::Signed, 16, _) => SimdLevel::handler::<Test<i16, LT>>,
        (Number::Signed, 32, _) => SimdLevel::handler::<Test<i32, LT>>,
        (Number::Signed, ..) => SimdLevel::handler::<Test<i64, LT>>,
        (_, 16, _) => SimdLevel::handler::<Test<u16, LT>>,
        (_, 32, _) => SimdLevel::handler::<Test<u32, LT>>,
        _ => SimdLevel::handler::<Test<u64, LT>>,
    }
}

fn floats<F: Float>(outcomes: u8) -> Meaning {
    match outcomes {
        LT | GT => SimdLevel::handler::<Test<F, LT>>,
        LE | GE => SimdLevel::handler::<Test<F, LE>>,
        EQ => SimdLevel::handler::<Test<F, EQ>>,
        LG => SimdLevel::handler::<Test<F, LG>>,
        _ => SimdLevel::handler::<Test<F, ORDERED>>,
    }
}

#[inline(always)]
fn conclude(wave: &mut Wave, op: &MicroOp, holds: u64) -> Flow {
    let mask = if op.inverts { !holds } else { holds } & wave.exec();
    wave.set_pair(op.sdst, mask);
    if op.writes_exec {
        wave.set_pair(slot::EXEC, mask);
    }
    Flow::Next
}

struct Test<T, const OUTCOMES: u8>(PhantomData<T>);

impl<T: Lane + PartialOrd, const OUTCOMES: u8> Routine for Test<T, OUTCOMES> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, _: &mut Context) -> Flow {
        let mode = Mode(wave.mode);
        let mut first = ROOM;
        let mut second = ROOM;
        let a = Column::of::<S, T>(wave, &op.src[0], &mut first);
        let b = Column::of::<S, T>(wave, &op.src[1], &mut second);
        let [for_a, for_b] = &mut { ROOM };
        let a = a.flushed::<S, T>(mode, for_a);
        let b = b.flushed::<S, T>(mode, for_b);
        let holds = S::mask(
            #[inline(always)]
            |lane| {
                let (mut a, mut b): (T, T) = (a.get(lane), b.get(lane));
                if const { matches!(T::PRECISION, Some(Precision::DoubleOrHalf)) } {
                    a = mode.input(a);
                    b = mode.input(b);
                }
                match OUTCOMES {
                    LT => a < b,
                    LE => a <= b,
                    EQ => a == b,
                    LG => (a != b) & !a.is_nan() & !b.is_nan(),
                    _ => !a.is_nan() & !b.is_nan(),
                }
            },
        );
        conclude(wave, op, holds)
    }
}

/// It sees denormals whatever MODE says.
struct Class<F>(PhantomData<F>);

impl<F: Float> Routine for Class<F> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, _: &mut Context) -> Flow {
        let mut first = ROOM;
        let mut second = ROOM;
        let values = Column::of::<S, F>(wave, &op.src[0], &mut first);
        let classes = Column::of::<S, u32>(wave, &op.src[1], &mut second);
        let holds = S::mask(
            #[inline(always)]
            |lane| (classes.get::<u32>(lane) >> values.get::<F>(lane).class()) & 1 != 0,
        );
        conclude(wave, op, holds)
    }
}
