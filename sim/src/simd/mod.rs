//! The host's vector unit, chosen at run time.
//!
//! An opcode's lane loop is ordinary Rust, compiled once for each [`SimdLevel`]. [`Simd`] holds the few operations
//! that a compiler does not vectorise by itself. Its default methods define their meaning, and every level gives the
//! same bits.

#[cfg(target_arch = "x86_64")]
mod x86;

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};

use gcnsim_isa::WAVE_LANES;

use crate::lanes::{Lanes, has_lane, lanes_of};
use crate::micro::{Context, Flow, Handler, MicroOp};
use crate::wave::Wave;

#[cfg(target_arch = "x86_64")]
pub(crate) use x86::store_part;

/// A set of host instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SimdLevel {
    Portable,
    Avx2,
    Avx512,
}

impl SimdLevel {
    /// Those that this host has, the fastest last.
    pub fn available() -> impl Iterator<Item = SimdLevel> {
        [SimdLevel::Portable, SimdLevel::Avx2, SimdLevel::Avx512].into_iter().filter(|level| level.is_available())
    }

    pub fn best() -> SimdLevel {
        SimdLevel::available().last().unwrap_or(SimdLevel::Portable)
    }

    fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if x86::has(self) {
            return true;
        }
        self == SimdLevel::Portable
    }

    /// The routine compiled for this level, or for the portable one on a host that lacks it.
    pub(crate) fn handler<R: Routine>(self) -> Handler {
        #[cfg(target_arch = "x86_64")]
        if let Some(handler) = x86::handler::<R>(self) {
            return handler;
        }
        R::run::<Portable>
    }
}

/// A handler that is worth compiling for every level. `run` must be `#[inline(always)]`, as must all that it calls
/// with `S`, since only code inlined into the level's entry point may use the level's instructions.
pub(crate) trait Routine {
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow;
}

pub(crate) trait Simd {
    /// A source operand: `row`, or else `scalar` in every lane.
    #[inline(always)]
    fn operand<'a>(row: Option<&'a Lanes>, scalar: u32, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        match row {
            Some(row) => row,
            None => spare.write(Lanes::splat(scalar)),
        }
    }

    /// All ones in the lanes of `mask`, zero in the others.
    #[inline(always)]
    fn expand(mask: u64) -> Lanes {
        const BITS: [u32; WAVE_LANES] = {
            let (mut bits, mut lane) = ([0; WAVE_LANES], 0);
            while lane < WAVE_LANES {
                bits[lane] = 1 << (lane % 32);
                lane += 1;
            }
            bits
        };
        let mut halves = Lanes::splat(mask as u32);
        halves[32..].fill((mask >> 32) as u32);
        Lanes::from_fn(|lane| if halves[lane] & BITS[lane] == 0 { 0 } else { u32::MAX })
    }

    /// The top bit of each lane.
    #[inline(always)]
    fn signs(lanes: &Lanes) -> u64 {
        let half = |half: &[u32]| half.iter().zip(0..32).fold(0, |mask, (value, bit)| mask | (value >> 31) << bit);
        crate::lanes::join(half(&lanes[..32]), half(&lanes[32..]))
    }

    /// Copies the lanes of `mask`.
    #[inline(always)]
    fn blend(into: &mut [u32; WAVE_LANES], from: &Lanes, mask: u64) {
        let chosen = Self::expand(mask);
        *into = Lanes::from_fn(|lane| from[lane] & chosen[lane] | into[lane] & !chosen[lane]).0;
    }

    /// `words[index]` for each lane, or 0 beyond the end.
    #[inline(always)]
    fn gather(words: &[u32], indices: &Lanes) -> Lanes {
        indices.apply(|index| words.get(index as usize).copied().unwrap_or(0))
    }

    /// The dwords of a run, in the lanes of its mask; 0 in the others.
    #[inline(always)]
    fn load_run(run: Run) -> Lanes {
        Lanes::from_fn(|lane| if has_lane(run.mask, lane) { run.load(lane) } else { 0 })
    }

    #[inline(always)]
    fn store_run(run: Run, values: &Lanes) {
        lanes_of(run.mask).for_each(|lane| run.store(lane, values[lane]));
    }

    /// The lanes for which `test` holds.
    #[inline(always)]
    fn mask(test: impl Fn(usize) -> bool) -> u64 {
        Self::signs(&Lanes::from_fn(|lane| if test(lane) { u32::MAX } else { 0 }))
    }
}

pub(crate) struct Portable;

impl Simd for Portable {}

/// Dwords of shared memory, where lane `n` of `mask` has dword `origin + n`. All of those are inside `words`.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    words: &'a [AtomicU64],
    /// It has wrapped below zero if lanes before the first of `mask` lie outside.
    origin: usize,
    mask: u64,
}

impl<'a> Run<'a> {
    /// The run whose lowest lane has dword `first`, unless it is empty or reaches past byte `limit`.
    #[inline(always)]
    pub fn new(words: &'a [AtomicU64], limit: usize, first: usize, mask: u64) -> Option<Self> {
        let (lowest, highest) = (mask.trailing_zeros() as usize, mask.checked_ilog2()? as usize);
        let inside = first.checked_add(highest - lowest)? < (limit / 4).min(words.len() * 2);
        inside.then_some(Run { words, origin: first.wrapping_sub(lowest), mask })
    }

    #[inline(always)]
    fn load(&self, lane: usize) -> u32 {
        let index = self.origin.wrapping_add(lane);
        (self.words[index / 2].load(Ordering::Acquire) >> (index % 2 * 32)) as u32
    }

    #[inline(always)]
    fn store(&self, lane: usize, value: u32) {
        let index = self.origin.wrapping_add(lane);
        store_part(&self.words[index / 2], index % 2 * 4, 4, value.into());
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use merge_part as store_part;

/// Replaces `bytes` bytes (1 to 8) of a word from byte `start`, and disturbs no other whatever races with it.
pub(crate) fn merge_part(word: &AtomicU64, start: usize, bytes: usize, value: u64) {
    let mask = u64::MAX >> (64 - 8 * bytes) << (8 * start);
    word.update(Ordering::Release, Ordering::Relaxed, |old| old & !mask | value << (8 * start) & mask);
}
