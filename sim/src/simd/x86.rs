//! AVX2 and AVX-512. This is the project's only unsafe code; the `simd` benchmark shows what it buys.
//!
//! Two facts make it sound:
//!
//! - [`Avx2`] and [`Avx512`] are private, and are named only by entry points that [`handler`] gives out after it has
//!   detected their instructions. So their methods run only on a host that has those.
//! - Memory that threads share is touched only by inline assembly, never through a plain pointer. An x86 move does
//!   not tear an aligned element and leaves its neighbours alone, so each has the effect of the atomic loads or
//!   compare-and-swap loops in the portable method that it replaces.

#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};
use std::sync::atomic::AtomicU64;

use gcnsim_isa::WAVE_LANES;

use super::{Routine, Run, Simd, SimdLevel, merge_part};
use crate::lanes::{Lanes, lanes_of};
use crate::micro::{Context, Flow, Handler, MicroOp};
use crate::wave::Wave;

macro_rules! detected {
    ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
}

pub(super) fn has(level: SimdLevel) -> bool {
    match level {
        SimdLevel::Portable => true,
        SimdLevel::Avx2 => detected!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt"),
        SimdLevel::Avx512 => {
            has(SimdLevel::Avx2) && detected!("avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512cd")
        }
    }
}

pub(super) fn handler<R: Routine>(level: SimdLevel) -> Option<Handler> {
    type Unchecked = unsafe fn(&mut Wave, &MicroOp, &mut Context) -> Flow;

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn avx2<R: Routine>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        R::run::<Avx2>(wave, op, context)
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512dq,avx512bw,avx512vl,avx512cd")]
    fn avx512<R: Routine>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        R::run::<Avx512>(wave, op, context)
    }

    let entry: Unchecked = match level {
        SimdLevel::Portable => return None,
        SimdLevel::Avx2 => avx2::<R>,
        SimdLevel::Avx512 => avx512::<R>,
    };
    // SAFETY: the entry point's only requirement is the instructions that `has` finds.
    has(level).then(|| unsafe { transmute::<Unchecked, Handler>(entry) })
}

/// As [`merge_part`], without a locked instruction where the part has the size of a move.
#[inline(always)]
pub(crate) fn store_part(word: &AtomicU64, start: usize, bytes: usize, value: u64) {
    assert!(start < 8 && bytes <= 8 - start);
    let at = word.as_ptr().cast::<u8>().wrapping_add(start);
    // SAFETY: the bytes lie inside `word`, and so inside one cache line.
    unsafe {
        match bytes {
            1 => asm!("mov [{}], {:l}", in(reg) at, in(reg) value, options(nostack, preserves_flags)),
            2 => asm!("mov [{}], {:x}", in(reg) at, in(reg) value, options(nostack, preserves_flags)),
            4 => asm!("mov [{}], {:e}", in(reg) at, in(reg) value, options(nostack, preserves_flags)),
            8 => asm!("mov [{}], {:r}", in(reg) at, in(reg) value, options(nostack, preserves_flags)),
            _ => merge_part(word, start, bytes, value),
        }
    }
}

impl Run<'_> {
    /// Where a lane's dword is. It may be dereferenced only for the lanes of the mask.
    #[inline(always)]
    fn pointer(&self, lane: usize) -> *const u32 {
        self.words.as_ptr().cast::<u32>().wrapping_add(self.origin.wrapping_add(lane))
    }
}

/// An array of one expression at each index. A closure would not inherit the entry point's instructions.
macro_rules! each {
    ($index:ident in $($value:literal)* => $element:expr) => {
        [$({ let $index: usize = $value; $element }),*]
    };
}

struct Avx512;

impl Avx512 {
    #[inline(always)]
    fn split(lanes: &[u32; WAVE_LANES]) -> [__m512i; 4] {
        // SAFETY: both are 256 bytes of integers.
        unsafe { transmute(*lanes) }
    }

    #[inline(always)]
    fn join(parts: [__m512i; 4]) -> Lanes {
        // SAFETY: as in `split`.
        unsafe { transmute(parts) }
    }

    #[inline(always)]
    fn part(mask: u64, part: usize) -> __mmask16 {
        (mask >> (16 * part)) as __mmask16
    }

    /// Neighbouring lanes mostly read neighbouring words, and a permute is several times as fast as a gather.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn gather_part(words: &[u32], indices: __m512i) -> __m512i {
        let first = _mm512_cvtsi512_si32(indices);
        let relative = _mm512_sub_epi32(indices, _mm512_set1_epi32(first));
        let beyond = |count| _mm512_cmpge_epu32_mask(relative, _mm512_set1_epi32(count));
        if let Some(window) = words.get(first as u32 as usize..).and_then(<[u32]>::first_chunk) {
            let [a, b, c, d] = Self::split(window);
            let (near, far) = (_mm512_permutex2var_epi32(a, relative, b), beyond(32));
            if far == 0 {
                return near;
            } else if beyond(64) == 0 {
                return _mm512_mask_blend_epi32(far, near, _mm512_permutex2var_epi32(c, relative, d));
            }
        }
        let inside = _mm512_cmplt_epu32_mask(indices, _mm512_set1_epi32(words.len().min(i32::MAX as usize) as i32));
        // SAFETY: only lanes whose index is inside `words` are read.
        unsafe { _mm512_mask_i32gather_epi32::<4>(_mm512_setzero_si512(), inside, indices, words.as_ptr().cast()) }
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn load_part(run: Run, part: usize) -> __m512i {
        let (at, mask) = (run.pointer(16 * part), Self::part(run.mask, part));
        let values;
        // SAFETY: a masked move touches only the lanes of the mask, which a `Run` keeps inside its words.
        unsafe {
            asm!("vmovdqu32 {}{{{}}}{{z}}, [{}]", out(zmm_reg) values, in(kreg) mask, in(reg) at,
                options(nostack, preserves_flags));
        }
        values
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn store_part(run: Run, part: usize, values: __m512i) {
        let (at, mask) = (run.pointer(16 * part), Self::part(run.mask, part));
        // SAFETY: as in `load_part`.
        unsafe {
            asm!("vmovdqu32 [{}]{{{}}}, {}", in(reg) at, in(kreg) mask, in(zmm_reg) values,
                options(nostack, preserves_flags));
        }
    }
}

// SAFETY, of each block: it needs only the level's instructions.
impl Simd for Avx512 {
    /// An operand fits in four registers, so it never has to pass through memory.
    #[inline(always)]
    fn operand<'a>(row: Option<&'a Lanes>, scalar: u32, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        spare.write(Self::join(match row {
            Some(row) => Self::split(row),
            None => [unsafe { _mm512_set1_epi32(scalar as i32) }; 4],
        }))
    }

    #[inline(always)]
    fn expand(mask: u64) -> Lanes {
        Self::join(each!(i in 0 1 2 3 => unsafe { _mm512_movm_epi32(Self::part(mask, i)) }))
    }

    #[inline(always)]
    fn signs(lanes: &Lanes) -> u64 {
        let parts = Self::split(lanes);
        let [a, b, c, d] = each!(i in 0 1 2 3 => u64::from(unsafe { _mm512_movepi32_mask(parts[i]) }) << (16 * i));
        a | b | c | d
    }

    #[inline(always)]
    fn blend(into: &mut [u32; WAVE_LANES], from: &Lanes, mask: u64) {
        let (old, new) = (Self::split(into), Self::split(from));
        let parts = each!(i in 0 1 2 3 => unsafe { _mm512_mask_blend_epi32(Self::part(mask, i), old[i], new[i]) });
        *into = Self::join(parts).0;
    }

    #[inline(always)]
    fn gather(words: &[u32], indices: &Lanes) -> Lanes {
        let parts = Self::split(indices);
        Self::join(each!(i in 0 1 2 3 => unsafe { Self::gather_part(words, parts[i]) }))
    }

    #[inline(always)]
    fn load_run(run: Run) -> Lanes {
        Self::join(each!(i in 0 1 2 3 => unsafe { Self::load_part(run, i) }))
    }

    #[inline(always)]
    fn store_run(run: Run, values: &Lanes) {
        let parts = Self::split(values);
        let _: [(); 4] = each!(i in 0 1 2 3 => unsafe { Self::store_part(run, i, parts[i]) });
    }
}

struct Avx2;

impl Avx2 {
    #[inline(always)]
    fn split(lanes: &Lanes) -> &[__m256i; 8] {
        // SAFETY: both are 256 bytes of integers, and `Lanes` is the more aligned.
        unsafe { &*std::ptr::from_ref(lanes).cast() }
    }

    #[inline(always)]
    fn join(parts: [__m256i; 8]) -> Lanes {
        // SAFETY: both are 256 bytes of integers.
        unsafe { transmute(parts) }
    }

    #[inline(always)]
    fn vector(values: [u32; 8]) -> __m256i {
        // SAFETY: both are 32 bytes of integers.
        unsafe { transmute(values) }
    }

    #[inline(always)]
    fn values(vector: __m256i) -> [u32; 8] {
        // SAFETY: as in `vector`.
        unsafe { transmute(vector) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn expand_part(mask: u64, part: usize) -> __m256i {
        let half = _mm256_set1_epi32((mask >> (part / 4 * 32)) as i32);
        let bits =
            _mm256_sllv_epi32(_mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128), _mm256_set1_epi32(part as i32 % 4 * 8));
        _mm256_cmpeq_epi32(_mm256_and_si256(half, bits), bits)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn gather_part(words: &[u32], indices: __m256i) -> __m256i {
        let first = _mm256_cvtsi256_si32(indices);
        let relative = _mm256_sub_epi32(indices, _mm256_set1_epi32(first));
        let window = words.get(first as u32 as usize..).and_then(|rest| rest.as_chunks().0.first_chunk());
        match window {
            Some(&[near, far]) if _mm256_testz_si256(relative, _mm256_set1_epi32(!15)) != 0 => {
                let near = _mm256_permutevar8x32_epi32(Self::vector(near), relative);
                let far = _mm256_permutevar8x32_epi32(Self::vector(far), relative);
                _mm256_blendv_epi8(near, far, _mm256_cmpgt_epi32(relative, _mm256_set1_epi32(7)))
            }
            _ => Self::vector(Self::values(indices).map(|index| words.get(index as usize).copied().unwrap_or(0))),
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn load_part(run: Run, part: usize) -> __m256i {
        let (at, mask) = (run.pointer(8 * part), Self::expand_part(run.mask, part));
        let values;
        // SAFETY: a masked move touches only the lanes of the mask, which a `Run` keeps inside its words.
        unsafe {
            asm!("vpmaskmovd {}, {}, [{}]", out(ymm_reg) values, in(ymm_reg) mask, in(reg) at,
                options(nostack, preserves_flags));
        }
        values
    }

    /// A masked store is slower than eight plain ones on many hosts.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn store_part(run: Run, part: usize, values: &Lanes) {
        match (run.mask >> (8 * part)) as u8 {
            // SAFETY: all eight lanes are in the mask, so a `Run` keeps them inside its words.
            u8::MAX => unsafe {
                asm!("vmovdqu [{}], {}", in(reg) run.pointer(8 * part), in(ymm_reg) Self::split(values)[part],
                    options(nostack, preserves_flags));
            },
            some => lanes_of(u64::from(some) << (8 * part)).for_each(|lane| run.store(lane, values[lane])),
        }
    }
}

// SAFETY, of each block: it needs only the level's instructions.
impl Simd for Avx2 {
    #[inline(always)]
    fn expand(mask: u64) -> Lanes {
        Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe { Self::expand_part(mask, i) }))
    }

    #[inline(always)]
    fn signs(lanes: &Lanes) -> u64 {
        let parts = Self::split(lanes);
        u64::from_le_bytes(
            each!(i in 0 1 2 3 4 5 6 7 => unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(parts[i])) } as u8),
        )
    }

    #[inline(always)]
    fn gather(words: &[u32], indices: &Lanes) -> Lanes {
        let parts = Self::split(indices);
        Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe { Self::gather_part(words, parts[i]) }))
    }

    #[inline(always)]
    fn load_run(run: Run) -> Lanes {
        Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe { Self::load_part(run, i) }))
    }

    #[inline(always)]
    fn store_run(run: Run, values: &Lanes) {
        for part in 0..8 {
            unsafe { Self::store_part(run, part, values) }
        }
    }
}
