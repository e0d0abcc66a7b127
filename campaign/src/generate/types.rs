//! The types of generated values, and constants of them that favour corners.

use std::fmt;

use half::f16;

use super::feature::{Feature, Features};
use super::rng::Rng;

pub(super) const FLAT: u32 = 0;
pub(super) const GLOBAL: u32 = 1;
pub(super) const LDS: u32 = 3;
pub(super) const CONSTANT: u32 = 4;
pub(super) const PRIVATE: u32 = 5;

/// No generated value is larger, but for those that only fill registers.
pub(super) const MAX_VALUE_BYTES: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Int,
    Float,
    Pointer(u32),
}

/// A scalar where `lanes` is 1, else a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Type {
    pub kind: Kind,
    pub bits: u32,
    pub lanes: u32,
}

pub(super) const I1: Type = Type::int(1);
pub(super) const I8: Type = Type::int(8);
pub(super) const I32: Type = Type::int(32);
pub(super) const I64: Type = Type::int(64);
pub(super) const F32: Type = Type::float(32);

/// The types that a construct can work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Any,
    Int,
    Float,
    Vector,
}

impl Class {
    pub fn admits(self, ty: Type) -> bool {
        match self {
            Class::Any => true,
            Class::Int => !ty.is_float(),
            Class::Float => ty.is_float(),
            Class::Vector => ty.lanes > 1,
        }
    }
}

impl Type {
    pub const fn int(bits: u32) -> Self {
        Type { kind: Kind::Int, bits, lanes: 1 }
    }

    pub const fn float(bits: u32) -> Self {
        Type { kind: Kind::Float, bits, lanes: 1 }
    }

    pub const fn pointer(space: u32) -> Self {
        Type { kind: Kind::Pointer(space), bits: if space == LDS || space == PRIVATE { 32 } else { 64 }, lanes: 1 }
    }

    /// The plainest type of this size in memory.
    pub fn of_bytes(bytes: u32) -> Self {
        if bytes > 8 { I32.times(bytes / 4) } else { Type::int(bytes * 8) }
    }

    pub fn random(rng: &mut Rng, class: Class, features: Features) -> Self {
        let on = |feature, weight| if features.has(feature) { weight } else { 0 };
        let float = class == Class::Float || class != Class::Int && rng.percent(on(Feature::Floats, 20));
        let element = if float {
            Type::float(rng.weighted(&[(5, 32), (on(Feature::Half, 3), 16), (on(Feature::Double, 3), 64)]))
        } else {
            let odd = rng.pick(&[2, 3, 7, 9, 12, 17, 24, 24, 31, 33, 40, 48, 63, 65, 96, 127, 128, 128, 128]);
            let narrow = on(Feature::Narrow, 8);
            let widths = [(14, 32), (6, 64), (1, 1), (narrow, 16), (narrow / 2, 8), (on(Feature::OddWidths, 4), odd)];
            Type::int(rng.weighted(&widths))
        };
        if class == Class::Vector || rng.percent(on(Feature::Vectors, 15)) {
            let most = MAX_VALUE_BYTES * 8 / element.bits.next_power_of_two().max(8);
            return element.times(rng.pick(&[2, 2, 2, 2, 3, 3, 4, 4, 4, 5, 8, 16]).min(most));
        }
        element
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn times(self, lanes: u32) -> Self {
        Type { lanes, ..self }
    }

    pub fn element(self) -> Self {
        self.times(1)
    }

    /// As many lanes, of integers of this width.
    pub fn with_int(self, bits: u32) -> Self {
        Type::int(bits).times(self.lanes)
    }

    pub fn total_bits(self) -> u32 {
        self.bits * self.lanes
    }

    pub fn bytes(self) -> u32 {
        self.total_bits().div_ceil(8)
    }

    /// This type or the next wider one that has no padding bits in memory.
    pub fn storable(self) -> Self {
        let whole = self.bits.is_multiple_of(8) && (self.lanes == 1 || self.bits.is_power_of_two());
        if whole { self } else { self.with_int(self.bits.next_power_of_two().max(8)) }
    }

    /// How the names of overloaded intrinsics spell it.
    pub fn suffix(self) -> String {
        let lanes = if self.lanes > 1 { format!("v{}", self.lanes) } else { String::new() };
        match self.kind {
            Kind::Int => format!("{lanes}i{}", self.bits),
            Kind::Float => format!("{lanes}f{}", self.bits),
            Kind::Pointer(space) => format!("p{space}"),
        }
    }

    /// The bits of one element.
    pub fn random_bits(self, rng: &mut Rng) -> u128 {
        let bits = if self.is_float() { float_bits(rng, self.bits).into() } else { integer_bits(rng, self.bits) };
        bits & u128::MAX >> (128 - self.bits)
    }

    pub fn random_constant(self, rng: &mut Rng) -> Value {
        let mut rng = rng.fork();
        if rng.percent(30) {
            return self.constant(self.random_bits(&mut rng));
        }
        self.constant_by_lane(|| self.random_bits(&mut rng))
    }

    /// Every element has these bits.
    pub fn constant(self, bits: impl Into<u128>) -> Value {
        let bits = bits.into();
        self.constant_by_lane(|| bits)
    }

    pub fn number(self, value: f64) -> Value {
        self.constant(rounded(value, self.bits))
    }

    pub fn constant_by_lane(self, mut bits: impl FnMut() -> u128) -> Value {
        if self.lanes == 1 {
            return self.named(self.literal(bits()));
        }
        let elements: Vec<_> =
            (0..self.lanes).map(|_| format!("{} {}", self.element(), self.literal(bits()))).collect();
        self.named(format!("<{}>", elements.join(", ")))
    }

    pub fn named(self, name: impl Into<String>) -> Value {
        Value { ty: self, name: name.into() }
    }

    fn literal(self, bits: u128) -> String {
        match (self.kind, self.bits) {
            (Kind::Float, 16) => format!("0xH{bits:04X}"),
            // A float is written as the double of the same value. The host's conversion would quiet a NaN.
            (Kind::Float, 32) if f32::from_bits(bits as u32).is_nan() => {
                format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29)
            }
            (Kind::Float, 32) => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            (Kind::Float, _) => format!("0x{bits:016X}"),
            (_, 1) => (bits & 1 == 1).to_string(),
            (_, width) => ((bits << (128 - width)) as i128 >> (128 - width)).to_string(),
        }
    }
}

fn integer_bits(rng: &mut Rng, width: u32) -> u128 {
    let noise = u128::from(rng.bits()) << 64 | u128::from(rng.bits());
    let any = rng.below(width);
    let boundary = rng.pick(&[7, 8, 15, 16, 23, 24, 31, 32, 63, 64, width - 1, width - 1, any, any]).min(width - 1);
    match rng.below(12) {
        0 | 1 => rng.below(9).into(),
        // The inline constants run from -16 to 64.
        2 => rng.pick(&[-1i128, -1, -2, -16, -17, 63, 64, 65]) as u128,
        3 => 1 << boundary,
        4 => (1 << boundary) - 1,
        5 => u128::MAX << boundary,
        6 => noise & ((1 << boundary) - 1),
        7 => noise & u128::from_le_bytes(std::array::from_fn(|_| rng.pick(&[0, 0xff]))),
        _ => noise,
    }
}

fn rounded(value: f64, width: u32) -> u64 {
    match width {
        16 => f16::from_f32(value as f32).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Mostly moderate numbers, so that chains of operations stay finite.
fn float_bits(rng: &mut Rng, width: u32) -> u64 {
    let infinity = rounded(f64::INFINITY, width);
    let smallest_normal = 1 << infinity.trailing_zeros();
    let fraction = rng.bits() & (smallest_normal - 1);
    let corners =
        [0, 0, 1, fraction, smallest_normal - 1, smallest_normal, infinity - 1, infinity, infinity | fraction];
    let magnitude = match rng.below(16) {
        0 | 1 => rng.pick(&corners),
        2 => rng.bits() % infinity,
        3 | 4 => rounded(rng.pick(&[0.5, 1.0, 2.0, 4.0, 0.5 / std::f64::consts::PI]), width),
        5 | 6 => rounded(f64::from(rng.below(600)) / 2.0, width),
        7 => rounded((1u128 << rng.pick(&[7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64])) as f64, width) - rng.bits() % 2,
        _ => rounded(f64::from(1 << rng.below(10)) / 16.0, width) | fraction,
    };
    magnitude | u64::from(rng.percent(40)) << (width - 1)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind, self.bits) {
            _ if self.lanes > 1 => write!(f, "<{} x {}>", self.lanes, self.element()),
            (Kind::Int, bits) => write!(f, "i{bits}"),
            (Kind::Float, 16) => f.write_str("half"),
            (Kind::Float, 32) => f.write_str("float"),
            (Kind::Float, _) => f.write_str("double"),
            (Kind::Pointer(FLAT), _) => f.write_str("ptr"),
            (Kind::Pointer(space), _) => write!(f, "ptr addrspace({space})"),
        }
    }
}

/// An operand. It displays with its type, as the first operand of an instruction does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub ty: Type,
    pub name: String,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}
