//! One value for each of a wavefront's 64 lanes, masks of lanes, and the types that a lane can hold.

use std::ops::{Deref, DerefMut};

use gcnsim_isa::WAVE_LANES;

pub const ALL_LANES: u64 = u64::MAX;

/// A VGPR, aligned for the widest vector unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, align(64))]
pub struct Lanes(pub [u32; WAVE_LANES]);

impl Lanes {
    pub const ZERO: Lanes = Lanes::splat(0);
    /// Each lane's own number.
    pub const INDICES: Lanes = {
        let mut indices = Lanes::ZERO;
        let mut lane = 0;
        while lane < WAVE_LANES {
            indices.0[lane] = lane as u32;
            lane += 1;
        }
        indices
    };

    #[inline(always)]
    pub const fn splat(value: u32) -> Self {
        Lanes([value; WAVE_LANES])
    }

    /// A plain counted loop, which is the form that the compiler vectorises best.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> u32) -> Self {
        let mut lanes = Lanes::ZERO;
        let mut lane = 0;
        while lane < WAVE_LANES {
            lanes.0[lane] = value(lane);
            lane += 1;
        }
        lanes
    }

    #[inline(always)]
    pub(crate) fn apply(&self, f: impl Fn(u32) -> u32) -> Self {
        Lanes::from_fn(|lane| f(self.0[lane]))
    }
}

impl Deref for Lanes {
    type Target = [u32; WAVE_LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The lanes of a mask, lowest first.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = first_lane(mask);
        (mask != 0).then(|| {
            mask &= mask - 1;
            lane
        })
    })
}

/// Lane 0 for an empty mask.
#[inline(always)]
pub(crate) fn first_lane(mask: u64) -> usize {
    mask.trailing_zeros() as usize % WAVE_LANES
}

#[inline(always)]
pub(crate) fn has_lane(mask: u64, lane: usize) -> bool {
    (mask >> lane) & 1 != 0
}

#[inline(always)]
pub(crate) fn join(low: u32, high: u32) -> u64 {
    (u64::from(high) << 32) | u64::from(low)
}

/// Where an operand of some type lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LaneShape {
    Absent,
    /// A bit of a scalar register pair.
    Bit,
    /// Nowhere: it is the lane's number.
    Index,
    Narrow,
    Wide,
}

/// The half of MODE's float fields that governs a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Single,
    DoubleOrHalf,
}

/// What an opcode's function takes or gives. A type narrower than a register is its low bits, zero-extended.
pub(crate) trait Lane: Copy {
    const SHAPE: LaneShape;
    const PRECISION: Option<Precision> = None;

    fn from_raw(raw: u64) -> Self;
    fn raw(self) -> u64;

    #[inline(always)]
    fn is_nan(self) -> bool {
        false
    }

    #[inline(always)]
    fn is_denormal(self) -> bool {
        false
    }

    /// A denormal becomes a zero of its sign.
    #[inline(always)]
    fn flushed(self) -> Self {
        self
    }
}

macro_rules! integer_lanes {
    ($($type:ty as $unsigned:ty: $shape:ident,)*) => {$(
        impl Lane for $type {
            const SHAPE: LaneShape = LaneShape::$shape;

            #[inline(always)]
            fn from_raw(raw: u64) -> Self {
                raw as $type
            }

            #[inline(always)]
            fn raw(self) -> u64 {
                self as $unsigned as u64
            }
        }
    )*};
}

integer_lanes! {
    u16 as u16: Narrow,
    i16 as u16: Narrow,
    u32 as u32: Narrow,
    i32 as u32: Narrow,
    u64 as u64: Wide,
    i64 as u64: Wide,
}

impl Lane for bool {
    const SHAPE: LaneShape = LaneShape::Bit;

    #[inline(always)]
    fn from_raw(raw: u64) -> Self {
        raw != 0
    }

    #[inline(always)]
    fn raw(self) -> u64 {
        self.into()
    }
}

/// A packed pair, the low half first.
impl<T: Lane> Lane for [T; 2] {
    const SHAPE: LaneShape = LaneShape::Narrow;
    const PRECISION: Option<Precision> = T::PRECISION;

    #[inline(always)]
    fn from_raw(raw: u64) -> Self {
        [T::from_raw(raw), T::from_raw((raw as u32 >> 16).into())]
    }

    #[inline(always)]
    fn raw(self) -> u64 {
        (self[0].raw() as u32 | ((self[1].raw() as u32) << 16)).into()
    }

    #[inline(always)]
    fn is_nan(self) -> bool {
        self[0].is_nan() | self[1].is_nan()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LaneIndex(pub u32);

impl Lane for LaneIndex {
    const SHAPE: LaneShape = LaneShape::Index;

    #[inline(always)]
    fn from_raw(raw: u64) -> Self {
        LaneIndex(raw as u32)
    }

    #[inline(always)]
    fn raw(self) -> u64 {
        self.0.into()
    }
}

impl Lane for () {
    const SHAPE: LaneShape = LaneShape::Absent;

    #[inline(always)]
    fn from_raw(_: u64) {}

    #[inline(always)]
    fn raw(self) -> u64 {
        0
    }
}
