//! Integers that change evenly from one workgroup to the next.

use std::ops::{Add, Sub};

/// In every lane, a number is the lead's, which is between `least` and `greatest`, plus `slope` for each step from the
/// lead along each axis of the grid. That holds exactly, with no wrapping, throughout a [`Region`](super::Region).
#[derive(Clone, Copy, Debug)]
pub(super) struct AffineRange {
    pub least: i128,
    pub greatest: i128,
    pub slope: [i128; 3],
}

impl AffineRange {
    pub fn constant(value: impl Into<i128>) -> AffineRange {
        let value = value.into();
        AffineRange { least: value, greatest: value, slope: [0; 3] }
    }

    /// Whether every workgroup has the same.
    pub fn is_fixed(self) -> bool {
        self.slope == [0; 3]
    }

    /// Its value, if every lane of every workgroup has the same.
    pub fn as_constant(self) -> Option<i128> {
        (self.is_fixed() && self.least == self.greatest).then_some(self.least)
    }

    pub fn scaled(self, factor: i128) -> AffineRange {
        let a = self.least * factor;
        let b = self.greatest * factor;
        AffineRange { least: a.min(b), greatest: a.max(b), slope: self.slope.map(|slope| slope * factor) }
    }

    /// None where the lanes would have different slopes, or the product would bend.
    pub fn times(self, other: AffineRange) -> Option<AffineRange> {
        match (self.as_constant(), other.as_constant()) {
            (_, Some(factor)) => Some(self.scaled(factor)),
            (Some(factor), _) => Some(other.scaled(factor)),
            _ if self.is_fixed() && other.is_fixed() => self.scaled(other.least).either(self.scaled(other.greatest)),
            _ => None,
        }
    }

    /// Some lanes of one and the rest of the other, if they have one slope.
    pub fn either(self, other: AffineRange) -> Option<AffineRange> {
        let least = self.least.min(other.least);
        let greatest = self.greatest.max(other.greatest);
        (self.slope == other.slope).then_some(AffineRange { least, greatest, ..self })
    }
}

impl Add for AffineRange {
    type Output = AffineRange;

    fn add(self, other: AffineRange) -> AffineRange {
        let slope = std::array::from_fn(|axis| self.slope[axis] + other.slope[axis]);
        AffineRange { least: self.least + other.least, greatest: self.greatest + other.greatest, slope }
    }
}

impl Sub for AffineRange {
    type Output = AffineRange;

    fn sub(self, other: AffineRange) -> AffineRange {
        self + other.scaled(-1)
    }
}
