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
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::mem::transmute;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

use gcnsim_isa::WAVE_LANES;

use self::avx2::Avx2;
use self::avx512::Avx512;
use super::{Routine, Simd, SimdLevel, merge_part};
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

mod avx2;
mod avx512;
