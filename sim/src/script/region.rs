//! The workgroups for which a script holds. It starts as the whole grid, and each assumption cuts some away.

use gcnsim_launch::Grid;
use num_integer::gcd;

use super::drift::Drift;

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
    pub fn confine(&mut self, drift: Drift, (least, greatest): (i128, i128)) -> Option<()> {
        let (below, above) = (least - drift.least, greatest - drift.greatest);
        let (below, above) = if below <= 0 && above >= 0 { (below, above) } else { (0, 0) };
        let travel = self.travel(drift.slope);
        if below <= travel.0 && travel.1 <= above {
            return Some(());
        }
        // In lowest terms, so that bounds in one direction merge. Division rounds the limits towards the lead.
        let divisor = drift.slope.into_iter().fold(0, gcd) * drift.slope.iter().find(|&&slope| slope != 0)?.signum();
        let [x, y, z] = drift.slope.map(|slope| i64::try_from(slope / divisor).ok());
        let (direction, ends) = ([x?, y?, z?], [below / divisor, above / divisor]);
        let (least, greatest) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        match self.bounds.iter_mut().find(|bound| bound.direction == direction) {
            Some(bound) => (bound.least, bound.greatest) = (bound.least.max(least), bound.greatest.min(greatest)),
            None => self.bounds.push(Bound { direction, least, greatest }),
        }
        Some(())
    }

    /// The quotient and the remainder by `2^bits`, keeping the workgroups in which the remainder does not wrap. None
    /// if it wraps so often that few would be left.
    pub fn split(&mut self, drift: Drift, bits: u32) -> Option<(Drift, Drift)> {
        let (span, half) = (1i128 << bits, 1i128 << bits >> 1);
        let slope = drift.slope.map(|slope| ((slope + half) & (span - 1)) - half);
        let travel = self.travel(slope);
        if travel.1 - travel.0 > span {
            return None;
        }
        let carried = std::array::from_fn(|axis| (drift.slope[axis] - slope[axis]) >> bits);
        let high = Drift { least: drift.least >> bits, greatest: drift.greatest >> bits, slope: carried };
        let low = match high.least == high.greatest {
            true => Drift { least: drift.least & (span - 1), greatest: drift.greatest & (span - 1), slope },
            false => Drift { least: 0, greatest: span - 1, slope },
        };
        self.confine(low, (0, span - 1))?;
        Some((high, low))
    }

    pub fn high(&mut self, drift: Drift, bits: u32) -> Option<Drift> {
        Some(self.split(drift, bits)?.0)
    }

    pub fn low(&mut self, drift: Drift, bits: u32) -> Option<Drift> {
        Some(self.split(drift, bits)?.1)
    }

    /// The low bits as a signed number.
    pub fn signed_low(&mut self, drift: Drift, bits: u32) -> Option<Drift> {
        let half = Drift::constant(1i128 << bits >> 1);
        Some(self.low(drift + half, bits)? - half)
    }

    /// The low bits, keeping the workgroups in which each lane carries as much out of them as the lead's.
    pub fn with_carry(&mut self, drift: Drift, bits: u32) -> Option<Drift> {
        self.split(drift, bits).filter(|(high, _)| high.is_fixed()).map(|(_, low)| low)
    }

    /// Keeps the workgroups in which each lane's `a` is less than, equal to or greater than its `b` as the lead's is.
    pub fn order(&mut self, a: Drift, b: Drift) -> Option<()> {
        const FAR: i128 = 1 << 120;
        let difference = a - b;
        self.confine(difference, if difference.least > 0 { (1, FAR) } else { (-FAR, -1) })
    }

    pub fn least(&mut self, a: Drift, b: Drift) -> Option<Drift> {
        self.order(a, b)?;
        // Where the lanes may choose differently, `order` has left only workgroups in which the slopes add the same.
        let slope = if (a - b).least > 0 { b.slope } else { a.slope };
        Some(Drift { least: a.least.min(b.least), greatest: a.greatest.min(b.greatest), slope })
    }

    pub fn greatest(&mut self, a: Drift, b: Drift) -> Option<Drift> {
        Some(self.least(a.scaled(-1), b.scaled(-1))?.scaled(-1))
    }
}
