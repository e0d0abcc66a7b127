//! The paths from one compute unit to its data: the LDS, the scalar cache, the vector L1, and its share of the rest.
//!
//! Each is a first-come first-served queue, so the cycle at which a request finishes is known when it is made.

use std::hint::select_unpredictable;

use super::cache::{Cache, LINE_BYTES, Line};
use super::coalesce::Lanes;
use super::occupancy::SIMDS;
use super::parameters::Parameters;
use crate::banks::{self, Kind, Shape};

/// A port moves 64 bytes a cycle, so a dword of each lane takes this long.
const DWORD_CYCLES: u32 = 4;
const UNITS_PER_SCALAR_CACHE: u32 = 4;
const L2_PORT_BYTES_PER_CYCLE: u64 = 64;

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

/// A queue for cache lines, which counts in fractions of a cycle.
#[derive(Clone, Debug)]
struct Link {
    free: u64,
    line_ticks: u64,
}

impl Link {
    const TICKS: u64 = 256;

    fn new(bytes_per_cycle: u32, sharers: u32) -> Link {
        let ticks = LINE_BYTES * Link::TICKS;
        let share = (ticks * u64::from(sharers)).div_ceil(bytes_per_cycle.into());
        Link { free: 0, line_ticks: share.max(ticks / L2_PORT_BYTES_PER_CYCLE) }
    }

    #[inline(always)]
    fn serve(&mut self, now: u64) -> u64 {
        let start = self.free.max(now * Link::TICKS);
        self.free = start + self.line_ticks;
        start / Link::TICKS
    }
}

#[derive(Clone, Debug)]
pub struct LdsUnit {
    /// Each pair of SIMDs has a port in and a port out.
    ports: [[Queue; 2]; SIMDS / 2],
    banks: Queue,
    latency: u32,
}

impl LdsUnit {
    pub fn new(parameters: &Parameters) -> LdsUnit {
        LdsUnit { ports: Default::default(), banks: Queue::default(), latency: parameters.lds_latency }
    }

    /// Gives the cycle at which the instruction is done. `cost` is that of all its parts.
    #[inline(always)]
    pub fn access(&mut self, now: u64, simd: usize, shape: Shape, cost: banks::Cost) -> u64 {
        let inward = shape.dwords_in * DWORD_CYCLES;
        let outward = shape.dwords_out * DWORD_CYCLES;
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

/// One unit's share of the L2 and of memory.
#[derive(Clone, Debug)]
struct Backing {
    l2: Cache,
    l2_link: Link,
    memory_link: Link,
    l2_latency: u64,
    memory_latency: u64,
    traffic: Traffic,
}

impl Backing {
    /// Gives the cycle at which the wavefront has its answer.
    #[inline(always)]
    fn access(&mut self, now: u64, number: u64, direction: Direction) -> u64 {
        let start = self.l2_link.serve(now);
        let (line, hit) = self.l2.touch(number);
        *if hit { &mut self.traffic.l2_hits } else { &mut self.traffic.l2_misses } += 1;
        let is_store = direction == Direction::Store;
        let arrives =
            if hit || is_store { line.arrives() } else { self.memory_link.serve(start) + self.memory_latency };
        let writes = is_store || direction == Direction::Atomic;
        // The write-back is paid for when a line first becomes dirty, which also holds a stream of stores to its rate.
        let accepted = if writes && !line.is_dirty() { self.memory_link.serve(start) } else { start };
        *line = Line::new(arrives, writes || line.is_dirty());
        (accepted + self.l2_latency).max(if is_store { 0 } else { arrives })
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
    backing: Backing,
    lines: Vec<u64>,
}

impl MemoryHierarchy {
    /// `busy_units` compute units have work, and divide what they share equally.
    pub fn new(parameters: &Parameters, busy_units: u32) -> MemoryHierarchy {
        let cache = |kib: u32, sharers: u32| Cache::new(u64::from(kib) * 1024 / u64::from(sharers));
        MemoryHierarchy {
            scalar_cache: cache(parameters.scalar_cache_kib, 1),
            scalar_queue: Queue::default(),
            scalar_sharers: busy_units.min(UNITS_PER_SCALAR_CACHE),
            scalar_latency: parameters.scalar_latency.into(),
            l1: cache(parameters.l1_kib, 1),
            l1_queue: Queue::default(),
            l1_latency: parameters.l1_latency.into(),
            backing: Backing {
                l2: cache(parameters.l2_kib, busy_units),
                l2_link: Link::new(parameters.l2_bytes_per_cycle, busy_units),
                memory_link: Link::new(parameters.memory_bytes_per_cycle, busy_units),
                l2_latency: parameters.l2_latency.into(),
                memory_latency: parameters.memory_latency.into(),
                traffic: Traffic::default(),
            },
            lines: Vec::new(),
        }
    }

    pub fn traffic(&self) -> Traffic {
        self.backing.traffic
    }

    /// Gives the cycle at which a scalar access is done. With no bytes, it only makes the round trip.
    pub fn scalar(&mut self, now: u64, address: u64, bytes: u32) -> u64 {
        let start = self.scalar_queue.serve(now, bytes.div_ceil(8).max(1) * self.scalar_sharers);
        let mut done = start + self.scalar_latency;
        for number in address / LINE_BYTES..address.saturating_add(bytes.into()).div_ceil(LINE_BYTES) {
            let (line, hit) = self.scalar_cache.touch(number);
            if !hit {
                *line = Line::new(self.backing.access(start, number, Direction::Load), false);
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
                *if hit { &mut self.backing.traffic.l1_hits } else { &mut self.backing.traffic.l1_misses } += 1;
                if !hit {
                    *line = Line::new(self.backing.access(start, number, direction), false);
                }
                line.arrives()
            } else {
                self.backing.access(start, number, direction)
            };
            done = done.max(arrives);
        }
        (sent, done)
    }
}
