//! AVX-512, in which a register of the wavefront is four of the host's.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};
use std::sync::atomic::AtomicU64;

use gcnsim_isa::WAVE_LANES;

use super::{blocks_pointer, with_avx512};
use crate::host::lanes::Lanes;
use crate::host::simd::{ByteBlock, Simd};

pub(super) struct Avx512;

impl Avx512 {
    whole_moves!("avx512f", __m512i, zmm_reg);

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

    /// Lane 0's index, if the lanes of a mask that is not empty have consecutive ones.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn part_origin(indices: __m512i, mask: __mmask16) -> Option<usize> {
        Self::part_common(_mm512_sub_epi32(indices, Self::split(&Lanes::INDICES)[0]), mask)
    }

    /// The value, if the lanes of a mask that is not empty all have one.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn part_common(values: __m512i, mask: __mmask16) -> Option<usize> {
        let first = _mm512_permutexvar_epi32(_mm512_set1_epi32(mask.trailing_zeros() as i32), values);
        (_mm512_mask_cmpneq_epi32_mask(mask, values, first) == 0).then(|| _mm512_cvtsi512_si32(first) as usize)
    }

    /// The lanes of `mask` whose index is below `count`. The hardware takes an index to be signed.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn inside(indices: __m512i, mask: __mmask16, count: usize) -> __mmask16 {
        _mm512_mask_cmplt_epu32_mask(mask, indices, _mm512_set1_epi32(count.min(1 << 30) as i32))
    }

    #[inline(always)]
    fn any([a, b, c, d]: [__mmask16; 4]) -> bool {
        a | b | c | d != 0
    }

    #[inline(always)]
    fn vector(words: &[u32; 16]) -> __m512i {
        // SAFETY: both are 64 bytes of integers.
        unsafe { transmute(*words) }
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn gather_part(words: &[u32], indices: __m512i, mask: __mmask16) -> __m512i {
        let inside = Self::inside(indices, mask, words.len());
        // SAFETY: only lanes whose index is inside `words` are read.
        unsafe { _mm512_mask_i32gather_epi32::<4>(_mm512_setzero_si512(), inside, indices, words.as_ptr().cast()) }
    }

    /// # Safety
    ///
    /// `count` dwords from `base` must be readable.
    #[inline]
    #[target_feature(enable = "avx512f")]
    unsafe fn load_part(base: *const u32, count: usize, indices: __m512i, mask: __mmask16) -> __m512i {
        let mask = Self::inside(indices, mask, count);
        let mut values = _mm512_setzero_si512();
        // SAFETY: a masked move or gather touches only the lanes of its mask, which are inside.
        unsafe {
            match Self::part_origin(indices, mask) {
                _ if mask == 0 => {}
                Some(origin) => asm!("vmovdqu32 {}{{{}}}{{z}}, [{}]", out(zmm_reg) values, in(kreg) mask,
                    in(reg) base.wrapping_add(origin), options(nostack, preserves_flags, readonly)),
                None if let Some(index) = Self::part_common(indices, mask) => asm!("vpbroadcastd {}, dword ptr [{}]",
                    out(zmm_reg) values, in(reg) base.wrapping_add(index), options(nostack, preserves_flags, readonly)),
                None => asm!("vpgatherdd {}{{{}}}, [{} + 4*{}]", inout(zmm_reg) values, inout(kreg) mask => _,
                    in(reg) base, in(zmm_reg) indices, options(nostack, preserves_flags, readonly)),
            }
        }
        values
    }

    /// # Safety
    ///
    /// `count` dwords from `base` must be writable.
    #[inline]
    #[target_feature(enable = "avx512f")]
    unsafe fn store_part(base: *mut u32, count: usize, indices: __m512i, values: __m512i, mask: __mmask16) {
        let mask = Self::inside(indices, mask, count);
        // SAFETY: as in `load_part`.
        unsafe {
            match Self::part_origin(indices, mask) {
                _ if mask == 0 => {}
                Some(origin) => asm!("vmovdqu32 [{}]{{{}}}, {}", in(reg) base.wrapping_add(origin), in(kreg) mask,
                    in(zmm_reg) values, options(nostack, preserves_flags)),
                None => asm!("vpscatterdd [{} + 4*{}]{{{}}}, {}", in(reg) base, in(zmm_reg) indices,
                    inout(kreg) mask => _, in(zmm_reg) values, options(nostack, preserves_flags)),
            }
        }
    }

    /// # Safety
    ///
    /// As for `store_part`.
    #[inline(always)]
    unsafe fn store(base: *mut u32, count: usize, indices: &Lanes, values: &Lanes, mask: u64) {
        let indices = Self::split(indices);
        let values = Self::split(values);
        let _: [(); 4] =
            each!(i in 0 1 2 3 => unsafe { Self::store_part(base, count, indices[i], values[i], Self::part(mask, i)) });
    }
}

// SAFETY, of each block: it needs only the level's instructions.
impl Simd for Avx512 {
    /// An operand fits in four registers, so it never has to pass through memory.
    #[inline(always)]
    fn operand<'a>(row: &'a Lanes, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        spare.write(Self::join(Self::split(row)))
    }

    #[inline(always)]
    fn splat(value: u32, spare: &mut MaybeUninit<Lanes>) -> &Lanes {
        spare.write(Self::join([unsafe { _mm512_set1_epi32(value as i32) }; 4]))
    }

    #[inline(always)]
    fn expand(mask: u64) -> Lanes {
        Self::join(each!(i in 0 1 2 3 => unsafe { _mm512_movm_epi32(Self::part(mask, i)) }))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn signs(lanes: &Lanes) -> u64 {
        let parts = Self::split(lanes);
        let [a, b, c, d] = each!(i in 0 1 2 3 => u64::from(unsafe { _mm512_movepi32_mask(parts[i]) }) << (16 * i));
        a | b | c | d
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn blend(into: &mut [u32; WAVE_LANES], from: &Lanes, mask: u64) {
        let old = Self::split(into);
        let new = Self::split(from);
        let parts = each!(i in 0 1 2 3 => unsafe { _mm512_mask_blend_epi32(Self::part(mask, i), old[i], new[i]) });
        *into = Self::join(parts).0;
    }

    #[inline(always)]
    fn only<'a>(lanes: &'a Lanes, mask: u64, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        let mut parts = Self::split(lanes);
        if mask != u64::MAX {
            parts = each!(i in 0 1 2 3 => unsafe { _mm512_maskz_mov_epi32(Self::part(mask, i), parts[i]) });
        }
        spare.write(Self::join(parts))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn flushed<'a>(lanes: &'a Lanes, flushes: bool, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        let mut parts = Self::split(lanes);
        if flushes {
            parts = each!(i in 0 1 2 3 => unsafe {
                let tiny = _mm512_testn_epi32_mask(parts[i], _mm512_set1_epi32(0x7f80_0000));
                _mm512_mask_and_epi32(parts[i], tiny, parts[i], _mm512_set1_epi32(i32::MIN))
            });
        }
        spare.write(Self::join(parts))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_nan(lanes: &Lanes) -> bool {
        let parts = Self::split(lanes);
        let [first, second] = each!(i in 0 2 => unsafe {
            _mm512_cmpunord_ps_mask(_mm512_castsi512_ps(parts[i]), _mm512_castsi512_ps(parts[i + 1]))
        });
        first | second != 0
    }

    #[inline(always)]
    fn permute(values: &Lanes, sources: &Lanes) -> Lanes {
        let [a, b, c, d] = Self::split(values);
        let sources = Self::split(sources);
        Self::join(each!(i in 0 1 2 3 => unsafe {
            let near = _mm512_permutex2var_epi32(a, sources[i], b);
            let far = _mm512_permutex2var_epi32(c, sources[i], d);
            _mm512_mask_blend_epi32(_mm512_test_epi32_mask(sources[i], _mm512_set1_epi32(32)), near, far)
        }))
    }

    #[inline(always)]
    fn pick_bytes(values: &Lanes, picks: u32) -> Lanes {
        let parts = Self::split(values);
        let picks = Self::split(&Lanes::from_fn(|lane| picks | (lane as u32 % 4 * 0x0404_0404)))[0];
        Self::join(each!(i in 0 1 2 3 => unsafe { _mm512_shuffle_epi8(parts[i], picks) }))
    }

    #[inline(always)]
    fn any_above(values: &Lanes, limit: u32, mask: u64) -> bool {
        let parts = Self::split(values);
        unsafe {
            let limit = _mm512_set1_epi32(limit as i32);
            if mask == u64::MAX {
                let largest =
                    _mm512_max_epu32(_mm512_max_epu32(parts[0], parts[1]), _mm512_max_epu32(parts[2], parts[3]));
                return _mm512_cmpgt_epu32_mask(largest, limit) != 0;
            }
            Self::any(each!(i in 0 1 2 3 => _mm512_mask_cmpgt_epu32_mask(Self::part(mask, i), parts[i], limit)))
        }
    }

    /// Neighbouring lanes mostly read neighbouring words, and a permute is several times as fast as a gather.
    #[inline(always)]
    fn gather_each(words: &[u32], indices: &Lanes, mask: u64, offsets: &[u32], mut take: impl FnMut(usize, &Lanes)) {
        let parts = Self::split(indices);
        let mut firsts = each!(i in 0 1 2 3 => indices[16 * i]);
        if mask != u64::MAX {
            std::hint::cold_path();
            firsts = each!(i in 0 1 2 3 => if Self::part(mask, i) == 0 { 0 } else { firsts[i] });
        }
        let relative =
            each!(i in 0 1 2 3 => unsafe { _mm512_sub_epi32(parts[i], _mm512_set1_epi32(firsts[i] as i32)) });
        let end =
            firsts.into_iter().fold(0, u32::max) as usize + offsets.iter().copied().fold(0, u32::max) as usize + 32;
        // SAFETY, too: each window ends by `end`, and is used only if that is inside `words`.
        let window = |part: usize, offset: u32| unsafe {
            Self::vector(&*words.as_ptr().add(firsts[part] as usize + offset as usize).cast())
        };
        if end <= words.len() && !Self::any_above(&Self::join(relative), 15, mask) {
            for (place, &offset) in offsets.iter().enumerate() {
                let values = each!(i in 0 1 2 3 => unsafe { _mm512_permutexvar_epi32(relative[i], window(i, offset)) });
                take(place, &Self::join(values));
            }
        } else if end <= words.len() && !Self::any_above(&Self::join(relative), 31, mask) {
            for (place, &offset) in offsets.iter().enumerate() {
                let values = each!(i in 0 1 2 3 => unsafe {
                    _mm512_permutex2var_epi32(window(i, offset), relative[i], window(i, offset + 16))
                });
                take(place, &Self::join(values));
            }
        } else {
            for (place, &offset) in offsets.iter().enumerate() {
                let words = &words[offset as usize..];
                take(
                    place,
                    &Self::join(
                        each!(i in 0 1 2 3 => unsafe { Self::gather_part(words, parts[i], Self::part(mask, i)) }),
                    ),
                );
            }
        }
    }

    block_moves!(__m512i);

    #[inline(always)]
    fn scatter(words: &mut [u32], indices: &Lanes, values: &Lanes, mask: u64) {
        unsafe { Self::store(words.as_mut_ptr(), words.len(), indices, values, mask) }
    }

    #[inline(always)]
    fn gather_shared(words: &[AtomicU64], indices: &Lanes, mask: u64) -> Lanes {
        let base = words.as_ptr().cast();
        let count = 2 * words.len();
        let parts = Self::split(indices);
        Self::join(each!(i in 0 1 2 3 => unsafe { Self::load_part(base, count, parts[i], Self::part(mask, i)) }))
    }

    #[inline(always)]
    fn scatter_shared(words: &[AtomicU64], indices: &Lanes, values: &Lanes, mask: u64) {
        unsafe { Self::store(words.as_ptr().cast_mut().cast(), 2 * words.len(), indices, values, mask) }
    }

    #[inline(always)]
    fn outlined<T>(work: impl FnOnce() -> T) -> T {
        unsafe { with_avx512(work) }
    }
}
