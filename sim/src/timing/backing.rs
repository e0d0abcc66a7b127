//! What lies behind the L1: an L2, perhaps a last-level cache, and the way to memory. One unit has a share of them
//! to itself, or the units of a die use them together.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::cache::{Cache, LINE_BYTES, Line};
use super::memory_hierarchy::Direction;
use super::parameters::Parameters;

/// Time on a link counts in this many parts of a cycle.
const TICKS: u64 = 256;
const L2_PORT_BYTES_PER_CYCLE: u64 = 64;

fn line_ticks(bytes_per_cycle: u32, sharers: u32) -> u64 {
    (LINE_BYTES * TICKS * u64::from(sharers)).div_ceil(bytes_per_cycle.into())
}

/// One unit's queue for cache lines.
#[derive(Clone, Debug)]
pub struct Link {
    free: u64,
    line_ticks: u64,
}

impl Link {
    pub fn new(bytes_per_cycle: u32, sharers: u32) -> Link {
        let least = LINE_BYTES * TICKS / L2_PORT_BYTES_PER_CYCLE;
        Link { free: 0, line_ticks: line_ticks(bytes_per_cycle, sharers).max(least) }
    }

    #[inline(always)]
    pub fn serve(&mut self, now: u64) -> u64 {
        let start = self.free.max(now * TICKS);
        self.free = start + self.line_ticks;
        start / TICKS
    }
}

/// A link whose requests do not come in the order of their times, since several units make them in turn.
#[derive(Clone, Debug, Default)]
struct Calendar {
    /// The ticks that are booked in each period, from period `first`.
    booked: VecDeque<u64>,
    first: u64,
    /// Periods that are known to be full, so that a backlog is not searched again.
    full: std::ops::Range<u64>,
    line_ticks: u64,
}

impl Calendar {
    const PERIOD: u64 = 32;

    fn serve(&mut self, now: u64) -> u64 {
        let wanted = (now / Self::PERIOD).max(self.first);
        let mut period = wanted;
        let mut left = self.line_ticks;
        let mut start = None;
        loop {
            if self.full.contains(&period) {
                period = self.full.end;
            }
            let index = (period - self.first) as usize;
            self.booked.resize(self.booked.len().max(index + 1), 0);
            let taken = left.min(Self::PERIOD * TICKS - self.booked[index]);
            start = start.or((taken > 0).then_some(period));
            self.booked[index] += taken;
            left -= taken;
            if left == 0 {
                break;
            }
            period += 1;
        }
        if period > wanted {
            self.full = if self.full.contains(&wanted) { self.full.start } else { wanted }..period;
        }
        now.max(start.unwrap_or(period) * Self::PERIOD)
    }
}

#[derive(Clone, Debug)]
enum Bandwidth {
    Own(Link),
    Pooled(Calendar),
}

impl Bandwidth {
    #[inline(always)]
    fn serve(&mut self, now: u64) -> u64 {
        match self {
            Bandwidth::Own(link) => link.serve(now),
            Bandwidth::Pooled(calendar) => calendar.serve(now),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Backing {
    l2: Cache,
    /// The lines in the last-level cache, which is emptied when it is full.
    l3: FxHashSet<u64>,
    l3_lines: usize,
    memory: Bandwidth,
    l2_latency: u64,
    l3_latency: u64,
    memory_latency: u64,
}

impl Backing {
    /// For one of `busy_units`.
    pub fn share(parameters: &Parameters, busy_units: u32) -> Backing {
        let link = Link::new(parameters.memory_bytes_per_cycle, busy_units);
        Backing::new(parameters, busy_units, Bandwidth::Own(link))
    }

    /// For the `units` of one of `busy_dies`. Where only some are `timed`, they get only their share of the bandwidth.
    pub fn of_die(parameters: &Parameters, busy_dies: u32, timed: u64, units: u64) -> Backing {
        let line_ticks = line_ticks(parameters.memory_bytes_per_cycle, busy_dies) * units / timed.max(1);
        Backing::new(parameters, busy_dies, Bandwidth::Pooled(Calendar { line_ticks, ..Calendar::default() }))
    }

    fn new(parameters: &Parameters, sharers: u32, memory: Bandwidth) -> Backing {
        let bytes = |kib: u32, parts: u32| u64::from(kib) * 1024 / u64::from(parts);
        Backing {
            l2: Cache::new(bytes(parameters.l2_kib, sharers.max(parameters.shared_l2s))),
            l3: FxHashSet::default(),
            l3_lines: (bytes(parameters.l3_kib, sharers) / LINE_BYTES) as usize,
            memory,
            l2_latency: parameters.l2_latency.into(),
            l3_latency: parameters.l3_latency.into(),
            memory_latency: parameters.memory_latency.into(),
        }
    }

    /// No request will come for a cycle before this.
    pub fn forget_before(&mut self, cycle: u64) {
        if let Bandwidth::Pooled(calendar) = &mut self.memory {
            let past = (cycle / Calendar::PERIOD).saturating_sub(calendar.first);
            calendar.booked.drain(..calendar.booked.len().min(past as usize));
            calendar.first += past;
        }
    }

    /// Gives the cycle at which the wavefront has its answer, and whether the L2 had the line.
    #[inline(always)]
    pub fn access(&mut self, start: u64, number: u64, direction: Direction) -> (u64, bool) {
        let (line, hit) = self.l2.touch(number);
        let is_store = direction == Direction::Store;
        if !hit && self.l3_lines > 0 && self.l3.len() >= self.l3_lines {
            self.l3.clear();
        }
        let is_in_l3 = !hit && self.l3_lines > 0 && !self.l3.insert(number);
        let arrives = match (hit || is_store, is_in_l3) {
            (true, _) => line.arrives(),
            (false, true) => start + self.l3_latency,
            (false, false) => self.memory.serve(start) + self.memory_latency,
        };
        let writes = is_store || direction == Direction::Atomic;
        // The write-back is paid for when a line first becomes dirty, which also holds a stream of stores to its rate.
        let accepted = if writes && !line.is_dirty() { self.memory.serve(start) } else { start };
        *line = Line::new(arrives, writes || line.is_dirty());
        ((accepted + self.l2_latency).max(if is_store { 0 } else { arrives }), hit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_calendar_fills_gaps_and_holds_its_rate() {
        let mut calendar = Calendar { line_ticks: 16 * TICKS, ..Calendar::default() };
        assert_eq!([1000, 5, 5, 5, 5, 5, 40].map(|now| calendar.serve(now)), [1000, 5, 5, 32, 32, 64, 64]);
        let mut slow = Calendar { line_ticks: 80 * TICKS, ..Calendar::default() };
        assert_eq!([0, 0, 0].map(|now| slow.serve(now)), [0, 64, 160]);
    }
}
