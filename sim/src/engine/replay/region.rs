//! The workgroups for which a trace holds. It starts as the whole grid, and each assumption cuts some away.

use gcnsim_launch::Grid;
use num_integer::gcd;

use super::affine::AffineRange;

/// A workgroup's id less the lead's.
pub(super) type Shift = [i64; 3];

/// The product of a shift and `direction` must be from `least` to `greatest`.
#[derive(Debug)]
struct Bound {
    direction: [i64; 3],
    least: i128,
    greatest: i128,
}

#[derive(Debug)]
pub(super) struct Region {
    lead: [u32; 3],
    groups: [u32; 3],
    bounds: Vec<Bound>,
}

impl Region {
    /// All workgroups of the lead's size.
    pub fn around(lead: [u32; 3], grid: &Grid) -> Region {
        let mut region = Region { lead, groups: grid.groups(), bounds: Vec::new() };
        for axis in (0..3).filter(|&axis| !grid.global[axis].is_multiple_of(grid.local[axis])) {
            let to_partial = i128::from(region.groups[axis] - 1 - lead[axis]);
            let (least, greatest) = if to_partial == 0 { (0, 0) } else { (i128::MIN, to_partial - 1) };
            region.bounds.push(Bound {
                direction: std::array::from_fn(|other| (other == axis).into()),
                least,
                greatest,
            });
        }
        region
    }

    /// None for a workgroup outside it.
    #[inline]
    pub fn shift_of(&self, id: [u32; 3]) -> Option<Shift> {
        let shift: Shift = std::array::from_fn(|axis| i64::from(id[axis]) - i64::from(self.lead[axis]));
        let holds = |bound: &Bound| {
            let product = (0..3).map(|axis| i128::from(bound.direction[axis]) * i128::from(shift[axis])).sum();
            (bound.least..=bound.greatest).contains(&product)
        };
        self.bounds.iter().all(holds).then_some(shift)
    }

    /// The least and the most that a slope adds anywhere in the grid.
    fn travel(&self, slope: [i128; 3]) -> (i128, i128) {
        (0..3).fold((0, 0), |(least, greatest), axis| {
            let ends =
                [0, self.groups[axis] - 1].map(|id| slope[axis] * (i128::from(id) - i128::from(self.lead[axis])));
            (least + ends[0].min(ends[1]), greatest + ends[0].max(ends[1]))
        })
    }

    /// Keeps the workgroups in which a number stays within limits. If the lead's may not be, it keeps only those in
    /// which the number is the same as the lead's.
    pub fn confine(&mut self, range: AffineRange, (least, greatest): (i128, i128)) -> Option<()> {
        let below = least - range.least;
        let above = greatest - range.greatest;
        let (below, above) = if below <= 0 && above >= 0 { (below, above) } else { (0, 0) };
        let travel = self.travel(range.slope);
        if below <= travel.0 && travel.1 <= above {
            return Some(());
        }
        // In lowest terms, so that bounds in one direction merge. Division rounds the limits towards the lead.
        let divisor = range.slope.into_iter().fold(0, gcd) * range.slope.iter().find(|&&slope| slope != 0)?.signum();
        let [x, y, z] = range.slope.map(|slope| i64::try_from(slope / divisor).ok());
        let direction = [x?, y?, z?];
        let ends = [below / divisor, above / divisor];
        let least = ends[0].min(ends[1]);
        let greatest = ends[0].max(ends[1]);
        match self.bounds.iter_mut().find(|bound| bound.direction == direction) {
            Some(bound) => (bound.least, bound.greatest) = (bound.least.max(least), bound.greatest.min(greatest)),
            None => self.bounds.push(Bound { direction, least, greatest }),
        }
        Some(())
    }

    /// The quotient and the remainder by `2^bits`, keeping the workgroups in which the remainder does not wrap. None
    /// if it wraps so often that few would be left.
    pub fn split(&mut self, range: AffineRange, bits: u32) -> Option<(AffineRange, AffineRange)> {
        let span = 1i128 << bits;
        let half = 1i128 << bits >> 1;
        let slope = range.slope.map(|slope| ((slope + half) & (span - 1)) - half);
        let travel = self.travel(slope);
        if travel.1 - travel.0 > span {
            return None;
        }
        let carried = std::array::from_fn(|axis| (range.slope[axis] - slope[axis]) >> bits);
        let high = AffineRange { least: range.least >> bits, greatest: range.greatest >> bits, slope: carried };
        let low = match high.least == high.greatest {
            true => AffineRange { least: range.least & (span - 1), greatest: range.greatest & (span - 1), slope },
            false => AffineRange { least: 0, greatest: span - 1, slope },
        };
        self.confine(low, (0, span - 1))?;
        Some((high, low))
    }

    pub fn high(&mut self, range: AffineRange, bits: u32) -> Option<AffineRange> {
        Some(self.split(range, bits)?.0)
    }

    pub fn low(&mut self, range: AffineRange, bits: u32) -> Option<AffineRange> {
        Some(self.split(range, bits)?.1)
    }

    /// The low bits as a signed number.
    pub fn signed_low(&mut self, range: AffineRange, bits: u32) -> Option<AffineRange> {
        let half = AffineRange::constant(1i128 << bits >> 1);
        Some(self.low(range + half, bits)? - half)
    }

    /// The low bits, keeping the workgroups in which each lane carries as much out of them as the lead's.
    pub fn with_carry(&mut self, range: AffineRange, bits: u32) -> Option<AffineRange> {
        self.split(range, bits).filter(|(high, _)| high.is_fixed()).map(|(_, low)| low)
    }

    /// Keeps the workgroups in which each lane's `a` is less than, equal to or greater than its `b` as the lead's is.
    pub fn order(&mut self, a: AffineRange, b: AffineRange) -> Option<()> {
        const FAR: i128 = 1 << 120;
        let difference = a - b;
        self.confine(difference, if difference.least > 0 { (1, FAR) } else { (-FAR, -1) })
    }

    pub fn least(&mut self, a: AffineRange, b: AffineRange) -> Option<AffineRange> {
        self.order(a, b)?;
        // Where the lanes may choose differently, `order` has left only workgroups in which the slopes add the same.
        let slope = if (a - b).least > 0 { b.slope } else { a.slope };
        Some(AffineRange { least: a.least.min(b.least), greatest: a.greatest.min(b.greatest), slope })
    }

    pub fn greatest(&mut self, a: AffineRange, b: AffineRange) -> Option<AffineRange> {
        Some(self.least(a.scaled(-1), b.scaled(-1))?.scaled(-1))
    }
}
