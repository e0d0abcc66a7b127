//! From a function on one lane's values to a handler. A `bool` argument is the lane's bit of a scalar pair.
//!
//! - `per_lane!` calls the function for one active lane after another. It costs little to compile, and suits rare opcodes.
//! - `simd!` computes all lanes in the host's vector unit, so the function should have no branches that cost.
//! - `float!` has both. Its first function is the meaning. The second is the host's own arithmetic, which must give
//!   the same bits or else a NaN, when rounding to nearest with its `f32` operands and result flushed as MODE says.

use std::mem::MaybeUninit;

use gcnsim_isa::WAVE_LANES;
use zerocopy::{IntoBytes, transmute};

use crate::host::lanes::{ALL_LANES, Lane, LaneIndex, LaneShape, Lanes, Precision, join, lanes_of};
use crate::host::simd::{Portable, Simd};
use crate::semantics::float::Mode;
use crate::semantics::micro_op::{Flow, MicroOp, Source};
use crate::semantics::operands::{Arguments, Results};
use crate::state::wave::Wave;

/// A [`Meaning`](super::Meaning) that is compiled for every level, which the body knows as `S`.
macro_rules! routine {
    (|$wave:ident, $op:ident| $body:expr) => {{
        struct This;
        impl $crate::semantics::routine::Routine for This {
            #[inline(always)]
            fn run<S: $crate::host::simd::Simd>(
                $wave: &mut $crate::state::wave::Wave,
                $op: &$crate::semantics::micro_op::MicroOp,
                _: &mut $crate::semantics::micro_op::Context,
            ) -> $crate::semantics::micro_op::Flow {
                $body
            }
        }
        $crate::host::simd::SimdLevel::handler::<This>
    }};
}

macro_rules! per_lane {
    (|$($name:ident: $type:ty),*| $body:expr) => { per_lane!(_mode, |$($name: $type),*| $body) };
    ($mode:ident, |$($name:ident: $type:ty),*| $body:expr) => {
        |_| |wave, op, _| super::lanewise::one_by_one(wave, op, op.mode(wave), |$mode, ($($name,)*): ($($type,)*)| $body)
    };
}

macro_rules! simd {
    (|$($name:ident: $type:ty),*| $body:expr) => {
        routine!(|wave, op| {
            super::lanewise::all_at_once::<S, _, _>(wave, op, #[inline(always)] |($($name,)*): ($($type,)*)| $body)
        })
    };
}

/// `under` names the method of [`Mode`] that gives the mode in which the opcode works, where that is not MODE itself.
macro_rules! float {
    ($mode:ident $(under $change:ident)?, |$($name:ident: $type:ty),*| $exact:expr, $host:expr) => {{
        #[cold]
        #[inline(never)]
        fn exact(wave: &mut $crate::state::wave::Wave, op: &$crate::semantics::micro_op::MicroOp, mode: $crate::semantics::float::Mode) -> $crate::semantics::micro_op::Flow {
            super::lanewise::one_by_one(wave, op, mode, |$mode, ($($name,)*): ($($type,)*)| $exact)
        }
        routine!(|wave, op| {
            let mode = op.mode(wave)$(.$change())?;
            match super::lanewise::on_host::<S, _, _>(wave, op, mode, #[inline(always)] |($($name,)*): ($($type,)*)| $host) {
                true => $crate::semantics::micro_op::Flow::Next,
                false => exact(wave, op, mode),
            }
        })
    }};
}

#[inline(always)]
pub(super) fn one_by_one<I: Arguments, O: Results>(
    wave: &mut Wave,
    op: &MicroOp,
    mode: Mode,
    function: impl Fn(Mode, I) -> O,
) -> Flow {
    each_active_lane(wave, op, I::SHAPES, O::Value::SHAPE, &|raw| {
        let (value, flag) = function(mode, I::from_raw(raw)).parts();
        (value.raw(), flag)
    })
}

#[inline(never)]
fn each_active_lane(
    wave: &mut Wave,
    op: &MicroOp,
    shapes: [LaneShape; 4],
    result: LaneShape,
    function: &dyn Fn([u64; 4]) -> (u64, bool),
) -> Flow {
    let mut arguments = [[0; 4]; WAVE_LANES];
    for (place, shape) in shapes.into_iter().enumerate().filter(|&(_, shape)| shape != LaneShape::Absent) {
        let source = &op.src[place];
        let mut room = ROOM;
        let column = match shape {
            LaneShape::Bit => Column::of::<Portable, bool>(wave, source, &mut room),
            LaneShape::Index => Column::of::<Portable, LaneIndex>(wave, source, &mut room),
            LaneShape::Wide => Column::of::<Portable, u64>(wave, source, &mut room),
            _ => Column::of::<Portable, u32>(wave, source, &mut room),
        };
        arguments.iter_mut().enumerate().for_each(|(lane, raw)| raw[place] = column.get(lane));
    }
    let exec = wave.exec();
    let mut halves = [Lanes::ZERO; 2];
    let mut flags = 0;
    for lane in lanes_of(exec) {
        let (value, flag) = function(arguments[lane]);
        halves[0][lane] = value as u32;
        halves[1][lane] = (value >> 32) as u32;
        flags |= u64::from(flag) << lane;
    }
    for (row, half) in (op.dst..).zip(&halves).take(if result == LaneShape::Wide { 2 } else { 1 }) {
        wave.write_row::<Portable>(row, half, exec);
    }
    wave.set_pair(op.sdst, flags);
    Flow::Next
}

/// Where an operand lies that is not simply a row of the vector file.
pub(super) type Room = [MaybeUninit<Lanes>; 2];
pub(super) const ROOM: Room = [MaybeUninit::uninit(); 2];

/// The low and high dwords of an operand.
#[derive(Clone, Copy)]
pub(super) struct Column<'a>([&'a Lanes; 2]);

impl<'a> Column<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of<S: Simd, T: Lane>(wave: &'a Wave, source: &Source, [low, high]: &'a mut Room) -> Self {
        Column(match T::SHAPE {
            LaneShape::Absent => [&Lanes::ZERO; 2],
            LaneShape::Index => [&Lanes::INDICES, &Lanes::ZERO],
            LaneShape::Bit => [low.write(S::expand(source.qword(wave))), &Lanes::ZERO],
            LaneShape::Narrow => [source.lanes::<S>(wave, 0, low), &Lanes::ZERO],
            LaneShape::Wide => [source.lanes::<S>(wave, 0, low), source.lanes::<S>(wave, 1, high)],
        })
    }

    /// An `f32` becomes zero outside `lanes`. An inactive lane often holds a denormal, which the host is slow with.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn only<S: Simd, T: Lane>(self, lanes: u64, spare: &'a mut MaybeUninit<Lanes>) -> Self {
        if const { is_single::<T>() } { Column([S::only(self.0[0], lanes, spare), &Lanes::ZERO]) } else { self }
    }

    /// An `f32` is flushed if `mode` says so.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn flushed<S: Simd, T: Lane>(self, mode: Mode, spare: &'a mut MaybeUninit<Lanes>) -> Self {
        let flushes = mode.flushes_input::<f32>();
        if const { is_single::<T>() } { Column([S::flushed(self.0[0], flushes, spare), &Lanes::ZERO]) } else { self }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get<T: Lane>(self, lane: usize) -> T {
        T::from_raw(join(self.0[0][lane], self.0[1][lane]))
    }
}

const fn is_single<T: Lane>() -> bool {
    matches!(T::PRECISION, Some(Precision::Single))
}

const fn is_double<T: Lane>() -> bool {
    matches!((T::SHAPE, T::PRECISION), (LaneShape::Wide, Some(_)))
}

struct Computed {
    halves: [Lanes; 2],
    /// All ones or zero.
    flags: Lanes,
}

#[inline(always)]
fn compute<S: Simd, I: Arguments, O: Results>(
    wave: &Wave,
    op: &MicroOp,
    mode: Option<(Mode, u64)>,
    function: impl Fn(I) -> O,
) -> Computed {
    let mut first = ROOM;
    let mut second = ROOM;
    let mut third = ROOM;
    let mut fourth = ROOM;
    let mut a = Column::of::<S, I::A>(wave, &op.src[0], &mut first);
    let mut b = Column::of::<S, I::B>(wave, &op.src[1], &mut second);
    let mut c = Column::of::<S, I::C>(wave, &op.src[2], &mut third);
    let d = Column::of::<S, I::D>(wave, &op.src[3], &mut fourth);
    let mut for_a = ROOM;
    let mut for_b = ROOM;
    let mut for_c = ROOM;
    if const { is_single::<I::A>() }
        && let Some((mode, lanes)) = mode
    {
        let [masked_a, flushed_a] = &mut for_a;
        let [masked_b, flushed_b] = &mut for_b;
        let [masked_c, flushed_c] = &mut for_c;
        // Step by step for all operands, so that the compiler tests each condition once.
        a = a.only::<S, I::A>(lanes, masked_a);
        b = b.only::<S, I::B>(lanes, masked_b);
        c = c.only::<S, I::C>(lanes, masked_c);
        a = a.flushed::<S, I::A>(mode, flushed_a);
        b = b.flushed::<S, I::B>(mode, flushed_b);
        c = c.flushed::<S, I::C>(mode, flushed_c);
    }
    if const { matches!(I::C::SHAPE, LaneShape::Wide) || is_double::<I::A>() || is_double::<O::Value>() } {
        return compute_in_pairs([a, b, c, d], function);
    }
    let mut low = Lanes::ZERO;
    let mut high = Lanes::ZERO;
    let mut flags = Lanes::ZERO;
    let mut lane = 0;
    while lane < WAVE_LANES {
        let (value, flag) = function(I::gather(a.get(lane), b.get(lane), c.get(lane), d.get(lane))).parts();
        low.0[lane] = value.raw() as u32;
        if const { matches!(O::Value::SHAPE, LaneShape::Wide) } {
            high.0[lane] = (value.raw() >> 32) as u32;
        }
        if O::HAS_FLAG {
            flags.0[lane] = if flag { u32::MAX } else { 0 };
        }
        lane += 1;
    }
    Computed { halves: [low, high], flags }
}

/// A register seen as 64-bit words holds an even lane and an odd one in each, and shifts alone then join and part the
/// halves of a wide value. Taking the lanes in order would need several shuffles for each.
#[inline(always)]
fn compute_in_pairs<I: Arguments, O: Results>(columns: [Column; 4], function: impl Fn(I) -> O) -> Computed {
    const LOW: u64 = u32::MAX as u64;
    const PAIRS: usize = WAVE_LANES / 2;
    #[inline(always)]
    fn split(column: Column, pair: usize) -> [u64; 2] {
        let word = |half: usize| u64::from_le_bytes(column.0[half].as_bytes().as_chunks().0[pair]);
        [word(0) & LOW | (word(1) << 32), (word(0) >> 32) | word(1) & !LOW]
    }
    let mut low = [0u64; PAIRS];
    let mut high = [0u64; PAIRS];
    let mut flags = [0u64; PAIRS];
    let mut pair = 0;
    while pair < PAIRS {
        let a = split(columns[0], pair);
        let b = split(columns[1], pair);
        let c = split(columns[2], pair);
        let d = split(columns[3], pair);
        let (even, even_flag) = function(I::from_raw([a[0], b[0], c[0], d[0]])).parts();
        let (odd, odd_flag) = function(I::from_raw([a[1], b[1], c[1], d[1]])).parts();
        low[pair] = even.raw() & LOW | (odd.raw() << 32);
        high[pair] = (even.raw() >> 32) | odd.raw() & !LOW;
        flags[pair] = if even_flag { LOW } else { 0 } | if odd_flag { !LOW } else { 0 };
        pair += 1;
    }
    Computed { halves: [Lanes(transmute!(low)), Lanes(transmute!(high))], flags: Lanes(transmute!(flags)) }
}

#[inline(always)]
fn commit<S: Simd, O: Results>(wave: &mut Wave, op: &MicroOp, computed: &Computed, exec: u64) {
    wave.write_row::<S>(op.dst, &computed.halves[0], exec);
    if const { matches!(O::Value::SHAPE, LaneShape::Wide) } {
        wave.write_row::<S>(op.dst + 1, &computed.halves[1], exec);
    }
    if O::HAS_FLAG {
        wave.set_pair(op.sdst, S::signs(&computed.flags) & exec);
    }
}

#[inline(always)]
pub(super) fn all_at_once<S: Simd, I: Arguments, O: Results>(
    wave: &mut Wave,
    op: &MicroOp,
    function: impl Fn(I) -> O,
) -> Flow {
    let computed = compute::<S, I, O>(wave, op, None, function);
    commit::<S, O>(wave, op, &computed, wave.exec());
    Flow::Next
}

/// False, with nothing written, where the host's arithmetic will not do.
#[inline(always)]
pub(super) fn on_host<S: Simd, I: Arguments, O: Results>(
    wave: &mut Wave,
    op: &MicroOp,
    mode: Mode,
    function: impl Fn(I) -> O,
) -> bool {
    let has_other_floats = const {
        let precisions = [I::A::PRECISION, O::Value::PRECISION];
        matches!(precisions, [Some(Precision::DoubleOrHalf), _] | [_, Some(Precision::DoubleOrHalf)])
    };
    if !mode.suits_host(has_other_floats) {
        return false;
    }
    let exec = wave.exec();
    let mut computed = compute::<S, I, O>(wave, op, Some((mode, exec)), function);
    let is_single = const { is_single::<O::Value>() };
    // The high half of a double that is a NaN is one too as an `f32`, as are those of a few huge numbers.
    let is_double = const { is_double::<O::Value>() };
    if !is_single && !is_double || S::has_nan(&computed.halves[usize::from(is_double)]) {
        if is_single || is_double {
            std::hint::cold_path();
        }
        let result = Column([&computed.halves[0], &computed.halves[1]]);
        if exec == ALL_LANES && is_single
            || S::mask(
                #[inline(always)]
                |lane| result.get::<O::Value>(lane).is_nan(),
            ) & exec
                != 0
        {
            return false;
        }
    }
    if is_single && mode.flushes_output::<f32>() {
        computed.halves[0] = *S::flushed(&computed.halves[0], true, &mut MaybeUninit::uninit());
    }
    commit::<S, O>(wave, op, &computed, exec);
    true
}
