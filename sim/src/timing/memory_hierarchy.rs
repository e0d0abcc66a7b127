//! The paths from one compute unit to its data: the LDS, the scalar cache, the vector L1, and its share of the rest.
//!
//! Each is a first-come first-served queue, so the cycle at which a request finishes is known when it is made.

use std::hint::select_unpredictable;

use super::backing::{Backing, Link};
use super::cache::{Cache, LINE_BYTES, Line};
use super::coalesce::Lanes;
use super::occupancy::SIMDS;
use super::parameters::Parameters;
use crate::banks::{self, Banks, Kind, Shape};

/// A port moves 64 bytes a cycle, so a dword of each lane takes this long.
const DWORD_CYCLES: u32 = 4;
const UNITS_PER_SCALAR_CACHE: u32 = 4;

/// Something that serves one request at a time. It holds the cycle at which it is next free.
#[derive(Clone, Copy, Debug, Default)]
pub struct Queue(u64);

impl Queue {
    /// Gives the cycle at which the request starts.
    #[inline(always)]
    pub fn serve(&mut self, now: u64, cycles: u32) -> u64 {
        let start = self.0.max(now);
        self.0 = start + u64::from(cycles);
        start
    }

    /// Gives the cycle at which it ends.
    #[inline(always)]
    fn finish(&mut self, now: u64, cycles: u32) -> u64 {
        self.serve(now, cycles) + u64::from(cycles)
    }

    /// As [`finish`](Self::finish), but a request for no cycles passes the queue by.
    #[inline(always)]
    pub fn finish_if_any(&mut self, now: u64, cycles: u32) -> u64 {
        let end = select_unpredictable(cycles > 0, self.0.max(now) + u64::from(cycles), 0);
        self.0 = self.0.max(end);
        end
    }
}

#[derive(Clone, Debug)]
pub struct LdsUnit {
    /// Each pair of SIMDs has a port in and a port out.
    ports: [[Queue; 2]; SIMDS / 2],
    /// For a dword of each lane to come out.
    return_cycles: u32,
    banks: Queue,
    latency: u32,
}

impl LdsUnit {
    pub fn new(parameters: &Parameters) -> LdsUnit {
        let return_cycles = if parameters.banks() == Banks::SixtyFour { DWORD_CYCLES / 2 } else { DWORD_CYCLES };
        LdsUnit { ports: Default::default(), return_cycles, banks: Queue::default(), latency: parameters.lds_latency }
    }

    /// Gives the cycle at which the instruction is done. `cost` is that of all its parts.
    #[inline(always)]
    pub fn access(&mut self, now: u64, simd: usize, shape: Shape, cost: banks::Cost) -> u64 {
        let inward = shape.dwords_in * DWORD_CYCLES;
        let outward = shape.dwords_out * self.return_cycles;
        // The published peak rate of these two is lower than ports and banks explain.
        let least = match (shape.kind, shape.bytes) {
            (Kind::Write, 8) => 8,
            (Kind::Write, 12) => 10,
            _ => 0,
        };
        let start = self.banks.serve(now, cost.cycles.max(least));
        let [port_in, port_out] = &mut self.ports[simd / 2];
        let unhindered = start + u64::from(cost.conflict_cycles + inward.max(outward));
        let returned = if outward > 0 { port_out.finish(now, outward) } else { now };
        unhindered.max(port_in.finish(now, inward)).max(returned) + u64::from(self.latency)
    }
}

/// Counts of cache lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Traffic {
    pub l1_hits: u64,
    pub l1_misses: u64,
    pub l2_hits: u64,
    pub l2_misses: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    /// A load that `glc` sends past the L1.
    CoherentLoad,
    Store,
    Atomic,
}

/// A unit's way to the L2.
#[derive(Clone, Debug)]
struct Uplink {
    link: Link,
    backing: Backing,
    traffic: Traffic,
}

impl Uplink {
    /// Gives the cycle at which the wavefront has its answer.
    #[inline(always)]
    fn access(&mut self, now: u64, number: u64, direction: Direction) -> u64 {
        let (done, hit) = self.backing.access(self.link.serve(now), number, direction);
        *if hit { &mut self.traffic.l2_hits } else { &mut self.traffic.l2_misses } += 1;
        done
    }
}

#[derive(Clone, Debug)]
pub struct MemoryHierarchy {
    scalar_cache: Cache,
    scalar_queue: Queue,
    scalar_sharers: u32,
    scalar_latency: u64,
    l1: Cache,
    l1_queue: Queue,
    l1_latency: u64,
    uplink: Uplink,
    lines: Vec<u64>,
}

impl MemoryHierarchy {
    /// `busy_units` compute units have work, and divide what they share equally.
    pub fn new(parameters: &Parameters, busy_units: u32) -> MemoryHierarchy {
        let cache = |kib: u32| Cache::new(u64::from(kib) * 1024);
        MemoryHierarchy {
            scalar_cache: cache(parameters.scalar_cache_kib),
            scalar_queue: Queue::default(),
            scalar_sharers: busy_units.min(UNITS_PER_SCALAR_CACHE),
            scalar_latency: parameters.scalar_latency.into(),
            l1: cache(parameters.l1_kib),
            l1_queue: Queue::default(),
            l1_latency: parameters.l1_latency.into(),
            uplink: Uplink {
                link: Link::new(parameters.l2_bytes_per_cycle, busy_units),
                backing: Backing::share(parameters, busy_units),
                traffic: Traffic::default(),
            },
            lines: Vec::new(),
        }
    }

    pub fn traffic(&self) -> Traffic {
        self.uplink.traffic
    }

    pub fn backing(&mut self) -> &mut Backing {
        &mut self.uplink.backing
    }

    /// Gives the cycle at which a scalar access is done. With no bytes, it only makes the round trip.
    pub fn scalar(&mut self, now: u64, address: u64, bytes: u32) -> u64 {
        let start = self.scalar_queue.serve(now, bytes.div_ceil(8).max(1) * self.scalar_sharers);
        let mut done = start + self.scalar_latency;
        for number in address / LINE_BYTES..address.saturating_add(bytes.into()).div_ceil(LINE_BYTES) {
            let (line, hit) = self.scalar_cache.touch(number);
            if !hit {
                *line = Line::new(self.uplink.access(start, number, Direction::Load), false);
            }
            done = done.max(line.arrives());
        }
        done
    }

    /// Gives the cycles at which a vector access has left the registers, and at which it is done.
    pub fn vector(&mut self, now: u64, lanes: &Lanes, direction: Direction) -> (u64, u64) {
        let sent = self.l1_queue.finish(now, lanes.coalesce(&mut self.lines));
        // The latencies are those of the quickest access, and include its time in this queue.
        let start = sent - u64::from(DWORD_CYCLES);
        let mut done = start + self.l1_latency;
        for &number in &self.lines {
            let arrives = if direction == Direction::Load {
                let (line, hit) = self.l1.touch(number);
                *if hit { &mut self.uplink.traffic.l1_hits } else { &mut self.uplink.traffic.l1_misses } += 1;
                if !hit {
                    *line = Line::new(self.uplink.access(start, number, direction), false);
                }
                line.arrives()
            } else {
                self.uplink.access(start, number, direction)
            };
            done = done.max(arrives);
        }
        (sent, done)
    }
}
