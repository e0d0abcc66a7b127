//! The host's vector unit, chosen at run time.
//!
//! An opcode's lane loop is ordinary Rust, compiled once for each [`SimdLevel`]. [`Simd`] holds the few operations
//! that a compiler does not vectorise by itself. Its default methods define their meaning, and every level gives the
//! same bits.
//!
//! What hundreds of handlers share is inlined only in optimised builds, which keeps the others quick to compile.

#[cfg(target_arch = "x86_64")]
mod x86;

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::host::LANE_BITS;

use crate::host::lanes::{ALL_LANES, Lane, Lanes, first_lane, lanes_of};

#[cfg(target_arch = "x86_64")]
pub(crate) use x86::{prefetch, store_part};

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn prefetch(_: &[AtomicU64], _: u32) {}

/// A set of host instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SimdLevel {
    Portable,
    Avx2,
    Avx512,
    /// The portable level without replay or memory's fast paths, for tests to compare the others with.
    Plain,
}

impl SimdLevel {
    /// Those worth using that this host has, the fastest last.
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

    #[inline(always)]
    pub(crate) fn perform<T: Task>(self, task: T) -> T::Output {
        #[cfg(target_arch = "x86_64")]
        return x86::perform(self, task);
        #[cfg(not(target_arch = "x86_64"))]
        task.run::<Portable>()
    }

    /// The function compiled for this level, or for the portable one on a host that lacks it.
    pub(crate) fn entry_point<F: Multiversioned>(self) -> EntryPoint<F> {
        #[cfg(target_arch = "x86_64")]
        if let Some(entry_point) = x86::entry_point::<F>(self) {
            return entry_point;
        }
        F::run::<Portable>
    }
}

/// A function that is compiled for every level and called through a pointer. `run` must be `#[inline(always)]`, as must
/// all that it calls with `S`, since only code inlined into the level's entry point may use the level's instructions.
pub(crate) trait Multiversioned {
    type State;
    type Input;
    type Context<'a>;
    type Output;

    fn run<S: Simd>(state: &mut Self::State, input: &Self::Input, context: &mut Self::Context<'_>) -> Self::Output;
}

pub(crate) type EntryPoint<F> = fn(
    &mut <F as Multiversioned>::State,
    &<F as Multiversioned>::Input,
    &mut <F as Multiversioned>::Context<'_>,
) -> <F as Multiversioned>::Output;

/// Other work that is compiled for every level, under the same rule.
pub(crate) trait Task {
    type Output;

    fn run<S: Simd>(self) -> Self::Output;
}

/// A byte for each lane.
pub(crate) const BLOCK_BYTES: usize = WAVE_LANES;
pub(crate) type ByteBlock = [u8; BLOCK_BYTES];

pub(crate) trait Simd: Sized {
    /// `row`, or a copy of it.
    #[inline(always)]
    fn operand<'a>(row: &'a Lanes, _spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        row
    }

    #[inline(always)]
    fn splat(value: u32, spare: &mut MaybeUninit<Lanes>) -> &Lanes {
        spare.write(Lanes::splat(value))
    }

    /// All ones in the lanes of `mask`, zero in the others.
    #[inline(always)]
    fn expand(mask: u64) -> Lanes {
        let mut halves = Lanes::splat(mask as u32);
        halves[32..].fill((mask >> 32) as u32);
        Lanes::from_fn(|lane| if halves[lane] & LANE_BITS[lane] == 0 { 0 } else { u32::MAX })
    }

    /// The top bit of each lane.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn signs(lanes: &Lanes) -> u64 {
        let half = |half: &[u32]| half.iter().zip(0..32).fold(0, |mask, (value, bit)| mask | ((value >> 31) << bit));
        crate::host::lanes::join(half(&lanes[..32]), half(&lanes[32..]))
    }

    /// Copies the lanes of `mask`.
    #[inline(always)]
    fn blend(into: &mut [u32; WAVE_LANES], from: &Lanes, mask: u64) {
        let chosen = Self::expand(mask);
        *into = Lanes::from_fn(|lane| from[lane] & chosen[lane] | into[lane] & !chosen[lane]).0;
    }

    /// The lanes of `mask`, and zero in the others.
    #[inline(always)]
    fn only<'a>(lanes: &'a Lanes, mask: u64, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        if mask == ALL_LANES {
            return lanes;
        }
        let chosen = Self::expand(mask);
        spare.write(Lanes::from_fn(|lane| lanes[lane] & chosen[lane]))
    }

    /// If it `flushes`, each `f32` denormal becomes a zero of its sign.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn flushed<'a>(lanes: &'a Lanes, flushes: bool, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        if flushes { spare.write(lanes.apply(|bits| f32::from_bits(bits).flushed().to_bits())) } else { lanes }
    }

    /// Whether any lane is an `f32` NaN.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_nan(lanes: &Lanes) -> bool {
        lanes.iter().fold(false, |found, &bits| found | f32::from_bits(bits).is_nan())
    }

    /// `values[source % 64]` for each lane.
    #[inline(always)]
    fn permute(values: &Lanes, sources: &Lanes) -> Lanes {
        sources.apply(|source| values[source as usize % WAVE_LANES])
    }

    /// Each byte of `picks` is the number, below 4, of one of a lane's bytes. With its top bit set, it gives zero.
    #[inline(always)]
    fn pick_bytes(values: &Lanes, picks: u32) -> Lanes {
        let byte = |value: u32, pick: u32| if pick & 0x80 == 0 { (value >> (pick % 4 * 8)) & 0xff } else { 0 };
        values.apply(|value| (0..4).fold(0, |all, place| all | (byte(value, picks >> (8 * place)) << (8 * place))))
    }

    /// Whether a lane of `mask` is greater than `limit`.
    #[inline(always)]
    fn any_above(values: &Lanes, limit: u32, mask: u64) -> bool {
        Self::mask(|lane| values[lane] > limit) & mask != 0
    }

    /// The number that is `step * lane` below the index of each lane of `mask`, if there is one.
    #[inline(always)]
    fn origin(indices: &Lanes, step: u32, mask: u64) -> Option<usize> {
        let lane = first_lane(mask);
        let origin = indices[lane].checked_sub(step * lane as u32)?;
        let errors = Lanes::from_fn(|lane| indices[lane].wrapping_sub(step * Lanes::INDICES[lane]) ^ origin);
        (!Self::any_above(&errors, 0, mask)).then_some(origin as usize)
    }

    /// For each offset, gives `take` its place and `words[index + offset]` in each lane of `mask`, all of which must be
    /// inside. The other lanes get anything.
    #[inline(always)]
    fn gather_each(words: &[u32], indices: &Lanes, mask: u64, offsets: &[u32], take: impl FnMut(usize, &Lanes)) {
        gather_by_pattern::<Self>(words, indices, mask, offsets, take);
    }

    #[inline(always)]
    fn gather(words: &[u32], indices: &Lanes, mask: u64) -> Lanes {
        let mut gathered = Lanes::ZERO;
        Self::gather_each(
            words,
            indices,
            mask,
            &[0],
            #[inline(always)]
            |_, values| gathered = *values,
        );
        gathered
    }

    /// The reverse of a gather. Of several lanes with one index, the highest wins.
    #[inline(always)]
    fn scatter(words: &mut [u32], indices: &Lanes, values: &Lanes, mask: u64) {
        scatter_lanes(words, indices, values, mask);
    }

    /// A gather from the dwords of memory that threads share.
    #[inline(always)]
    fn gather_shared(words: &[AtomicU64], indices: &Lanes, mask: u64) -> Lanes {
        let mut values = Lanes::ZERO;
        lanes_of(mask).for_each(|lane| values[lane] = load_dword(words, indices[lane] as usize));
        values
    }

    #[inline(always)]
    fn scatter_shared(words: &[AtomicU64], indices: &Lanes, values: &Lanes, mask: u64) {
        scatter_shared_lanes(words, indices, values, mask);
    }

    /// Consecutive bytes of memory that threads share. It tears nothing that lies within one word.
    #[inline(always)]
    fn load_blocks<const N: usize>(words: &[AtomicU64], start: usize, into: &mut [ByteBlock; N]) {
        let words = &words[start / 8..(start + N * BLOCK_BYTES).div_ceil(8)];
        let shift = start % 8 * 8;
        let word = |index: usize| words.get(index).map_or(0, |word| word.load(Ordering::Acquire));
        let mut low = word(0);
        for (bytes, next) in into.as_flattened_mut().as_chunks_mut().0.iter_mut().zip(1..) {
            let high = word(next);
            *bytes = ((low >> shift) | high.unbounded_shl(64 - shift as u32)).to_le_bytes();
            low = high;
        }
    }

    /// If `start` is a multiple of 2, 4 or 8, it tears no aligned element of that size.
    #[inline(always)]
    fn store_blocks<const N: usize>(words: &[AtomicU64], start: usize, from: &[ByteBlock; N]) {
        let (head, rest) = from.as_flattened().split_at(start.wrapping_neg() % 8);
        let (whole, tail) = rest.as_chunks();
        let first = start.div_ceil(8);
        for (word, &bytes) in words[first..].iter().zip(whole) {
            word.store(u64::from_le_bytes(bytes), Ordering::Release);
        }
        if !head.is_empty() {
            let value = |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| (value << 8) | u64::from(byte));
            store_part(&words[first - 1], start % 8, head.len(), value(head));
            store_part(&words[first + whole.len()], 0, tail.len(), value(tail));
        }
    }

    /// Calls `work` in a function of its own that may use the level's instructions, so that many can share its code.
    #[inline(never)]
    fn outlined<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    /// The lanes for which `test` holds.
    #[inline(always)]
    fn mask(test: impl Fn(usize) -> bool) -> u64 {
        Self::signs(&Lanes::from_fn(|lane| if test(lane) { u32::MAX } else { 0 }))
    }
}

pub(crate) struct Portable;

impl Simd for Portable {}

#[inline(always)]
pub(crate) fn load_dword(words: &[AtomicU64], index: usize) -> u32 {
    (words[index / 2].load(Ordering::Acquire) >> (index % 2 * 32)) as u32
}

/// Lanes that all read one word, or consecutive ones, need no gather.
#[inline(always)]
fn gather_by_pattern<S: Simd>(
    words: &[u32],
    indices: &Lanes,
    mask: u64,
    offsets: &[u32],
    mut take: impl FnMut(usize, &Lanes),
) {
    let shared = S::origin(indices, 0, mask);
    let consecutive = S::origin(indices, 1, mask);
    for (place, &offset) in offsets.iter().enumerate() {
        let words = &words[offset as usize..];
        let run = consecutive.and_then(|origin| words.get(origin..)?.first_chunk());
        let values = match (shared.and_then(|index| words.get(index)), run) {
            (Some(&word), _) => Lanes::splat(word),
            (_, Some(&run)) => Lanes(run),
            _ => indices.apply(|index| words.get(index as usize).copied().unwrap_or(0)),
        };
        take(place, &values);
    }
}

#[inline(always)]
fn scatter_lanes(words: &mut [u32], indices: &Lanes, values: &Lanes, mask: u64) {
    lanes_of(mask).for_each(|lane| words[indices[lane] as usize] = values[lane]);
}

#[inline(always)]
fn scatter_shared_lanes(words: &[AtomicU64], indices: &Lanes, values: &Lanes, mask: u64) {
    for lane in lanes_of(mask) {
        let index = indices[lane] as usize;
        store_part(&words[index / 2], index % 2 * 4, 4, values[lane].into());
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use merge_part as store_part;

/// Replaces `bytes` bytes (1 to 8) of a word from byte `start`, and disturbs no other whatever races with it.
pub(crate) fn merge_part(word: &AtomicU64, start: usize, bytes: usize, value: u64) {
    let mask = u64::MAX >> (64 - 8 * bytes) << (8 * start);
    word.update(Ordering::Release, Ordering::Relaxed, |old| old & !mask | (value << (8 * start)) & mask);
}
