//! AVX2 and AVX-512. This is the project's only unsafe code; the `execution` benchmark shows what it buys.
//!
//! Two facts make it sound:
//!
//! - [`Avx2`] and [`Avx512`] are private, and are named only by [`handler`] and [`run`], after they have
//!   detected their instructions. So their methods run only on a host that has those.
//! - Memory that threads share is touched only by inline assembly, never through a plain pointer. An x86 move does
//!   not tear an aligned element and leaves its neighbours alone, so each has the effect of the atomic loads or
//!   compare-and-swap loops in the portable method that it replaces.

#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

use gcnsim_isa::WAVE_LANES;

use super::{Routine, Simd, SimdLevel, gather_by_pattern, load_dword, merge_part, scatter_lanes, scatter_shared_lanes};
use crate::lanes::Lanes;
use crate::micro::{Context, Flow, Handler, MicroOp};
use crate::wave::Wave;

macro_rules! detected {
    ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
}

pub(super) fn has(level: SimdLevel) -> bool {
    static FOUND: LazyLock<[bool; 4]> = LazyLock::new(|| {
        let avx2 = detected!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");
        [true, avx2, avx2 && detected!("avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512cd"), true]
    });
    FOUND[level as usize]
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
        SimdLevel::Portable | SimdLevel::Plain => return None,
        SimdLevel::Avx2 => avx2::<R>,
        SimdLevel::Avx512 => avx512::<R>,
    };
    // SAFETY: the entry point's only requirement is the instructions that `has` finds.
    has(level).then(|| unsafe { transmute::<Unchecked, Handler>(entry) })
}

#[inline(never)]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline(never)]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512dq,avx512bw,avx512vl,avx512cd")]
fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Compiles what is inlined into `work` a second time, for AVX2.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: `has` finds the instructions.
    if has(SimdLevel::Avx2) { unsafe { with_avx2(work) } } else { work() }
}

#[inline(always)]
pub(super) fn run(level: SimdLevel, work: impl FnOnce()) {
    match level {
        SimdLevel::Avx512 if has(level) => Avx512::outlined(work),
        SimdLevel::Avx2 if has(level) => Avx2::outlined(work),
        _ => work(),
    }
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

/// An array of one expression at each index. A closure would not inherit the entry point's instructions.
macro_rules! each {
    ($index:ident in $($value:literal)* => $element:expr) => {
        [$({ let $index: usize = $value; $element }),*]
    };
}

/// Where 64 dwords start, all of which are inside `words`.
#[inline(always)]
fn row_pointer(words: &[AtomicU64], first: usize) -> *mut u32 {
    let at = words[first / 2..(first + WAVE_LANES).div_ceil(2)].as_ptr().cast::<u32>().wrapping_add(first % 2);
    // The wavefronts that follow mostly go on from here, and the host stops fetching ahead at each page.
    for line in 0..4 {
        // SAFETY: a prefetch may have any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(at.wrapping_add(4 * WAVE_LANES + 16 * line).cast()) }
    }
    at.cast_mut()
}

/// Moves of a whole vector from and to shared memory, all of which the caller must have found to be inside.
macro_rules! whole_moves {
    ($feature:literal, $vector:ty, $class:ident) => {
        #[inline]
        #[target_feature(enable = $feature)]
        unsafe fn load_whole(at: *const u32) -> $vector {
            let values;
            unsafe { asm!("vmovups {}, [{}]", out($class) values, in(reg) at, options(nostack, preserves_flags, readonly)) };
            values
        }

        #[inline]
        #[target_feature(enable = $feature)]
        unsafe fn store_whole(at: *mut u32, values: $vector) {
            unsafe { asm!("vmovups [{}], {}", in(reg) at, in($class) values, options(nostack, preserves_flags)) };
        }
    };
}

struct Avx512;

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
        let origins = _mm512_sub_epi32(indices, Self::split(&Lanes::INDICES)[0]);
        let first = _mm512_permutexvar_epi32(_mm512_set1_epi32(mask.trailing_zeros() as i32), origins);
        (_mm512_mask_cmpneq_epi32_mask(mask, origins, first) == 0).then(|| _mm512_cvtsi512_si32(first) as usize)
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
        let (mask, mut values) = (Self::inside(indices, mask, count), _mm512_setzero_si512());
        // SAFETY: a masked move or gather touches only the lanes of its mask, which are inside.
        unsafe {
            match Self::part_origin(indices, mask) {
                _ if mask == 0 => {}
                Some(origin) => asm!("vmovdqu32 {}{{{}}}{{z}}, [{}]", out(zmm_reg) values, in(kreg) mask,
                    in(reg) base.wrapping_add(origin), options(nostack, preserves_flags, readonly)),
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
        let (indices, values) = (Self::split(indices), Self::split(values));
        let _: [(); 4] =
            each!(i in 0 1 2 3 => unsafe { Self::store_part(base, count, indices[i], values[i], Self::part(mask, i)) });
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

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn signs(lanes: &Lanes) -> u64 {
        let parts = Self::split(lanes);
        let [a, b, c, d] = each!(i in 0 1 2 3 => u64::from(unsafe { _mm512_movepi32_mask(parts[i]) }) << (16 * i));
        a | b | c | d
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn blend(into: &mut [u32; WAVE_LANES], from: &Lanes, mask: u64) {
        let (old, new) = (Self::split(into), Self::split(from));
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
        let ([a, b, c, d], sources) = (Self::split(values), Self::split(sources));
        Self::join(each!(i in 0 1 2 3 => unsafe {
            let (near, far) = (_mm512_permutex2var_epi32(a, sources[i], b), _mm512_permutex2var_epi32(c, sources[i], d));
            _mm512_mask_blend_epi32(_mm512_test_epi32_mask(sources[i], _mm512_set1_epi32(32)), near, far)
        }))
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

    #[inline(always)]
    fn load_row(words: &[AtomicU64], first: usize) -> Lanes {
        let at = row_pointer(words, first);
        Self::join(each!(i in 0 1 2 3 => unsafe { Self::load_whole(at.wrapping_add(16 * i)) }))
    }

    #[inline(always)]
    fn store_row(words: &[AtomicU64], first: usize, values: &Lanes) {
        let (at, parts) = (row_pointer(words, first), Self::split(values));
        let _: [(); 4] = each!(i in 0 1 2 3 => unsafe { Self::store_whole(at.wrapping_add(16 * i), parts[i]) });
    }

    #[inline(always)]
    fn scatter(words: &mut [u32], indices: &Lanes, values: &Lanes, mask: u64) {
        unsafe { Self::store(words.as_mut_ptr(), words.len(), indices, values, mask) }
    }

    #[inline(always)]
    fn gather_shared(words: &[AtomicU64], indices: &Lanes, mask: u64) -> Lanes {
        let (base, count, parts) = (words.as_ptr().cast(), 2 * words.len(), Self::split(indices));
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

struct Avx2;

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
            let load = |lane: usize| if mask >> lane & 1 != 0 { load_dword(words, indices[lane] as usize) } else { 0 };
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
            None => scatter_shared_lanes(words, indices, values, mask & 0xff << (8 * part)),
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

    #[inline(always)]
    fn gather_each(words: &[u32], indices: &Lanes, mask: u64, offsets: &[u32], take: impl FnMut(usize, &Lanes)) {
        let parts = Self::split(indices);
        gather_by_pattern::<Self>(
            words,
            indices,
            mask,
            offsets,
            take,
            #[inline(always)]
            |words| Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe { Self::gather_part(words, parts[i]) })),
        );
    }

    #[inline(always)]
    fn load_row(words: &[AtomicU64], first: usize) -> Lanes {
        let at = row_pointer(words, first);
        Self::join(each!(i in 0 1 2 3 4 5 6 7 => unsafe { Self::load_whole(at.wrapping_add(8 * i)) }))
    }

    #[inline(always)]
    fn store_row(words: &[AtomicU64], first: usize, values: &Lanes) {
        let (at, parts) = (row_pointer(words, first), Self::split(values));
        let _: [(); 8] = each!(i in 0 1 2 3 4 5 6 7 => unsafe { Self::store_whole(at.wrapping_add(8 * i), parts[i]) });
    }

    #[inline(always)]
    fn scatter(words: &mut [u32], indices: &Lanes, values: &Lanes, mask: u64) {
        for part in 0..8 {
            match unsafe { Self::part_origin(indices, mask, part, words.len()) } {
                Some(origin) => words[origin..][..8].copy_from_slice(&values[8 * part..][..8]),
                None => scatter_lanes(words, indices, values, mask & 0xff << (8 * part)),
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
