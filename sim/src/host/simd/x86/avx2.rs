//! AVX2, in which a register of the wavefront is eight of the host's.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};
use std::sync::atomic::AtomicU64;

use gcnsim_isa::WAVE_LANES;

use super::{blocks_pointer, with_avx2};
use crate::host::lanes::Lanes;
use crate::host::simd::{ByteBlock, Simd, gather_by_pattern, load_dword, scatter_lanes, scatter_shared_lanes};

pub(super) struct Avx2;

impl Avx2 {
    whole_moves!("avx2", __m256i, ymm_reg);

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

    #[inline]
    #[target_feature(enable = "avx2")]
    fn expand_part(mask: u64, part: usize) -> __m256i {
        let half = _mm256_set1_epi32((mask >> (part / 4 * 32)) as i32);
        let bits =
            _mm256_sllv_epi32(_mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128), _mm256_set1_epi32(part as i32 % 4 * 8));
        _mm256_cmpeq_epi32(_mm256_and_si256(half, bits), bits)
    }

    /// The first of a part's indices, if all eight lanes are in `mask` and have consecutive ones below `count`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn part_origin(indices: &Lanes, mask: u64, part: usize, count: usize) -> Option<usize> {
        let first = indices[8 * part];
        let expected = _mm256_add_epi32(_mm256_set1_epi32(first as i32), Self::split(&Lanes::INDICES)[0]);
        let is_run = _mm256_movemask_epi8(_mm256_cmpeq_epi32(expected, Self::split(indices)[part])) == -1;
        (is_run && (mask >> (8 * part)) as u8 == u8::MAX && first as usize + 8 <= count).then_some(first as usize)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn load_part(words: &[AtomicU64], indices: &Lanes, mask: u64, part: usize) -> __m256i {
        let Some(origin) = Self::part_origin(indices, mask, part, 2 * words.len()) else {
            let first = indices[8 * part];
            let is_first = _mm256_cmpeq_epi32(Self::split(indices)[part], _mm256_set1_epi32(first as i32));
            if (mask >> (8 * part)) & 1 != 0 && _mm256_movemask_epi8(is_first) == -1 {
                return _mm256_set1_epi32(load_dword(words, first as usize) as i32);
            }
            let load =
                |lane: usize| if (mask >> lane) & 1 != 0 { load_dword(words, indices[lane] as usize) } else { 0 };
            return Self::vector(each!(i in 0 1 2 3 4 5 6 7 => load(8 * part + i)));
        };
        // SAFETY: the eight dwords are inside `words`.
        unsafe { Self::load_whole(words.as_ptr().cast::<u32>().add(origin)) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn store_part(words: &[AtomicU64], indices: &Lanes, values: &Lanes, mask: u64, part: usize) {
        match Self::part_origin(indices, mask, part, 2 * words.len()) {
            // SAFETY: the eight dwords are inside `words`.
            Some(origin) => unsafe {
                Self::store_whole(words.as_ptr().cast::<u32>().cast_mut().add(origin), Self::split(values)[part]);
            },
            None => scatter_shared_lanes(words, indices, values, mask & (0xff << (8 * part))),
        }
    }
}

// SAFETY, of each block: it needs only the level's instructions.
impl Simd for Avx2 {
    #[inline(always)]
    fn expand(mask: u64) -> Lanes {
        Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe { Self::expand_part(mask, i) }))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn signs(lanes: &Lanes) -> u64 {
        let parts = Self::split(lanes);
        u64::from_le_bytes(
            each!(i in 0 1 2 3 4 5 6 7 => unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(parts[i])) } as u8),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn blend(into: &mut [u32; WAVE_LANES], from: &Lanes, mask: u64) {
        // If the compiler sees that it is a mask, it emits masked stores, which are very slow on AMD's processors.
        let chosen = Self::expand(mask);
        let chosen = Self::split(std::hint::black_box(&chosen));
        let new = Self::split(from);
        let old = into.as_chunks().0;
        *into = Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe {
            _mm256_or_si256(_mm256_and_si256(chosen[i], new[i]), _mm256_andnot_si256(chosen[i], Self::vector(old[i])))
        }))
        .0;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn flushed<'a>(lanes: &'a Lanes, flushes: bool, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        if !flushes {
            return lanes;
        }
        let parts = Self::split(lanes);
        spare.write(Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe {
            let exponent = _mm256_and_si256(parts[i], _mm256_set1_epi32(0x7f80_0000));
            let digits = _mm256_srli_epi32::<1>(_mm256_cmpeq_epi32(exponent, _mm256_setzero_si256()));
            _mm256_andnot_si256(digits, parts[i])
        })))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_nan(lanes: &Lanes) -> bool {
        let parts = Self::split(lanes);
        let [a, b, c, d] = each!(i in 0 2 4 6 => unsafe {
            _mm256_cmp_ps::<_CMP_UNORD_Q>(_mm256_castsi256_ps(parts[i]), _mm256_castsi256_ps(parts[i + 1]))
        });
        unsafe { _mm256_movemask_ps(_mm256_or_ps(_mm256_or_ps(a, b), _mm256_or_ps(c, d))) != 0 }
    }

    #[inline(always)]
    fn pick_bytes(values: &Lanes, picks: u32) -> Lanes {
        let parts = Self::split(values);
        let picks = Self::vector(each!(i in 0 1 2 3 0 1 2 3 => picks | (i as u32 * 0x0404_0404)));
        Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe { _mm256_shuffle_epi8(parts[i], picks) }))
    }

    #[inline(always)]
    fn any_above(values: &Lanes, limit: u32, mask: u64) -> bool {
        let mut parts = *Self::split(values);
        if mask != u64::MAX {
            parts = each!(i in 0 1 2 3 4 5 6 7 => unsafe { _mm256_and_si256(parts[i], Self::expand_part(mask, i)) });
        }
        unsafe {
            let [a, b, c, d] = each!(i in 0 2 4 6 => _mm256_max_epu32(parts[i], parts[i + 1]));
            let largest = _mm256_max_epu32(_mm256_max_epu32(a, b), _mm256_max_epu32(c, d));
            let limit = _mm256_set1_epi32(limit as i32);
            _mm256_movemask_epi8(_mm256_cmpeq_epi32(_mm256_max_epu32(largest, limit), limit)) != -1
        }
    }

    /// Neighbouring lanes mostly read neighbouring words, which one permute can put in place.
    #[inline(always)]
    fn gather_each(words: &[u32], indices: &Lanes, mask: u64, offsets: &[u32], mut take: impl FnMut(usize, &Lanes)) {
        let parts = Self::split(indices);
        let firsts = each!(i in 0 1 2 3 4 5 6 7 => indices[8 * i]);
        let relative =
            each!(i in 0 1 2 3 4 5 6 7 => unsafe { _mm256_sub_epi32(parts[i], _mm256_set1_epi32(firsts[i] as i32)) });
        let end =
            firsts.into_iter().fold(0, u32::max) as usize + offsets.iter().copied().fold(0, u32::max) as usize + 16;
        let fits = end <= words.len();
        let is_wide = Self::any_above(&Self::join(relative), 7, mask);
        if !fits || is_wide && Self::any_above(&Self::join(relative), 15, mask) {
            return gather_by_pattern::<Self>(words, indices, mask, offsets, take);
        }
        for (place, &offset) in offsets.iter().enumerate() {
            // SAFETY, too: each window ends by `end`, which is inside `words`.
            let window = |part: usize, skip: usize| unsafe {
                Self::vector(*words.as_ptr().add(firsts[part] as usize + offset as usize + skip).cast())
            };
            let mut values =
                each!(i in 0 1 2 3 4 5 6 7 => unsafe { _mm256_permutevar8x32_epi32(window(i, 0), relative[i]) });
            if is_wide {
                values = each!(i in 0 1 2 3 4 5 6 7 => unsafe {
                    let far = _mm256_permutevar8x32_epi32(window(i, 8), relative[i]);
                    _mm256_blendv_epi8(values[i], far, _mm256_cmpgt_epi32(relative[i], _mm256_set1_epi32(7)))
                });
            }
            take(place, &Self::join(values));
        }
    }

    block_moves!(__m256i);

    #[inline(always)]
    fn scatter(words: &mut [u32], indices: &Lanes, values: &Lanes, mask: u64) {
        for part in 0..8 {
            match unsafe { Self::part_origin(indices, mask, part, words.len()) } {
                Some(origin) => words[origin..][..8].copy_from_slice(&values[8 * part..][..8]),
                None => scatter_lanes(words, indices, values, mask & (0xff << (8 * part))),
            }
        }
    }

    #[inline(always)]
    fn gather_shared(words: &[AtomicU64], indices: &Lanes, mask: u64) -> Lanes {
        Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe { Self::load_part(words, indices, mask, i) }))
    }

    #[inline(always)]
    fn scatter_shared(words: &[AtomicU64], indices: &Lanes, values: &Lanes, mask: u64) {
        for part in 0..8 {
            unsafe { Self::store_part(words, indices, values, mask, part) }
        }
    }

    #[inline(always)]
    fn outlined<T>(work: impl FnOnce() -> T) -> T {
        unsafe { with_avx2(work) }
    }
}
