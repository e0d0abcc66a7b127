//! The floats that the IR allows for one value: an interval, and perhaps NaNs.

use half::f16;

/// Which NaNs a float may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Nan {
    None,
    Quiet,
    Any,
}

/// The layout of an IEEE float of this many bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding(pub u8);

impl Encoding {
    #[inline(always)]
    pub fn fraction_bits(self) -> u32 {
        match self.0 {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }

    #[inline(always)]
    pub fn sign(self) -> u64 {
        1 << (self.0 - 1)
    }

    #[inline(always)]
    pub fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    #[inline(always)]
    pub fn least_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub fn quiet(self) -> u64 {
        self.least_normal() / 2
    }

    #[inline(always)]
    pub fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign() - 1)
    }

    #[inline(always)]
    pub fn is_denormal(self, bits: u64) -> bool {
        (1..self.least_normal()).contains(&self.magnitude(bits))
    }

    #[inline(always)]
    pub fn nan(self, bits: u64) -> Nan {
        match self.magnitude(bits) > self.infinity() {
            false => Nan::None,
            true if bits & self.quiet() != 0 => Nan::Quiet,
            true => Nan::Any,
        }
    }

    /// A number's place among all numbers: 0 for +0, and -1 for -0.
    #[inline(always)]
    pub fn rank(self, bits: u64) -> i64 {
        let magnitude = self.magnitude(bits) as i64;
        if bits & self.sign() == 0 { magnitude } else { !magnitude }
    }

    #[inline(always)]
    pub fn at_rank(self, rank: i64) -> u64 {
        if rank < 0 { self.sign() | !rank as u64 } else { rank as u64 }
    }

    #[inline(always)]
    pub fn value(self, bits: u64) -> f64 {
        match self.0 {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The [ranks](Encoding::rank) of the ends. There is no number if `low` is above `high`.
    pub(crate) low: i64,
    pub(crate) high: i64,
    pub(crate) encoding: Encoding,
    pub(crate) nan: Nan,
    /// False after `reassoc`, which allows any error: the bounds then say only what is usual.
    pub is_firm: bool,
}

impl Bounds {
    /// The bits of the least value and of the greatest, if it cannot be a NaN.
    pub(crate) fn end_bits(self) -> Option<[u64; 2]> {
        (self.nan == Nan::None && self.low <= self.high)
            .then(|| [self.low, self.high].map(|rank| self.encoding.at_rank(rank)))
    }

    pub(crate) fn empty(width: u32) -> Bounds {
        let encoding = Encoding(width as u8);
        let infinity = encoding.infinity() as i64;
        Bounds { low: infinity, high: !infinity, encoding, nan: Nan::None, is_firm: true }
    }

    #[inline]
    pub(crate) fn of(width: u32, bits: u64) -> Bounds {
        let mut bounds = Bounds::empty(width);
        bounds.include(bits);
        bounds
    }

    #[inline]
    pub(crate) fn include(&mut self, bits: u64) {
        match self.encoding.nan(bits) {
            Nan::None => self.include_rank(self.encoding.rank(bits)),
            nan => self.nan = self.nan.max(nan),
        }
    }

    #[inline]
    pub(crate) fn include_rank(&mut self, rank: i64) {
        self.low = self.low.min(rank);
        self.high = self.high.max(rank);
    }

    pub(crate) fn hull(self, other: Bounds) -> Bounds {
        Bounds {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            encoding: self.encoding,
            nan: self.nan.max(other.nan),
            is_firm: self.is_firm && other.is_firm,
        }
    }

    /// With both zeros, if it has one.
    pub(crate) fn with_either_zero(mut self) -> Bounds {
        if self.low <= 0 && self.high >= -1 {
            self.include_rank(-1);
            self.include_rank(0);
        }
        self
    }

    pub fn width(&self) -> u32 {
        self.encoding.0.into()
    }

    /// The bits in which its members may differ.
    pub(crate) fn unknown_bits(&self) -> u64 {
        let all = u64::MAX >> (64 - self.width());
        match self.ends() {
            Some([low, high]) if self.nan == Nan::None && self.is_firm => {
                u64::MAX.unbounded_shr((low ^ high).leading_zeros())
            }
            _ => all,
        }
    }

    /// The bits of the least number and of the greatest, unless it is only NaNs.
    pub fn ends(&self) -> Option<[u64; 2]> {
        (self.low <= self.high).then(|| [self.low, self.high].map(|rank| self.encoding.at_rank(rank)))
    }

    pub fn may_be_nan(&self) -> bool {
        self.nan != Nan::None
    }

    pub fn admits(&self, bits: u64) -> bool {
        match self.encoding.nan(bits) {
            Nan::None => (self.low..=self.high).contains(&self.encoding.rank(bits)),
            nan => nan <= self.nan,
        }
    }

    /// Whether a result within them is thereby checked: they span one part in 1,024 at most, or for a half one in 16.
    /// What lies between zero and the least normal number is all alike.
    pub fn is_narrow(&self) -> bool {
        let Some(ends) = self.ends() else { return true };
        let [low, high] = ends.map(|bits| self.encoding.value(bits));
        let parts = if self.width() == 16 { 16.0 } else { 1024.0 };
        let is_tiny = ends.iter().all(|&bits| self.encoding.magnitude(bits) <= self.encoding.least_normal());
        let is_close = self.high.abs_diff(self.low) <= 1 || (high - low) * parts <= low.abs().min(high.abs());
        is_tiny || is_close
    }
}
