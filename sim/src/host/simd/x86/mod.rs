//! AVX2 and AVX-512. The `execution` benchmark shows what this unsafe code buys.
//!
//! Two facts make it sound:
//!
//! - [`Avx2`] and [`Avx512`] are private, and are named only by [`entry_point`] and [`perform`], after they have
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

use gcnsim_launch::host::{has_avx2, with_avx2};

use self::avx2::Avx2;
use self::avx512::Avx512;
use super::{BLOCK_BYTES, EntryPoint, Multiversioned, Portable, Simd, SimdLevel, Task, merge_part};

macro_rules! detected {
    ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
}

pub(super) fn has(level: SimdLevel) -> bool {
    static FOUND: LazyLock<[bool; 4]> = LazyLock::new(|| {
        let avx512 = detected!("avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512cd");
        [true, has_avx2(), has_avx2() && avx512 && std::env::var_os("GCNSIM_NO_AVX512").is_none(), true]
    });
    FOUND[level as usize]
}

pub(super) fn entry_point<F: Multiversioned>(level: SimdLevel) -> Option<EntryPoint<F>> {
    type Unchecked<F> = unsafe fn(
        &mut <F as Multiversioned>::State,
        &<F as Multiversioned>::Input,
        &mut <F as Multiversioned>::Context<'_>,
    ) -> <F as Multiversioned>::Output;

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn avx2<F: Multiversioned>(state: &mut F::State, input: &F::Input, context: &mut F::Context<'_>) -> F::Output {
        F::run::<Avx2>(state, input, context)
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512dq,avx512bw,avx512vl,avx512cd")]
    fn avx512<F: Multiversioned>(state: &mut F::State, input: &F::Input, context: &mut F::Context<'_>) -> F::Output {
        F::run::<Avx512>(state, input, context)
    }

    let entry: Unchecked<F> = match level {
        SimdLevel::Portable | SimdLevel::Plain => return None,
        SimdLevel::Avx2 => avx2::<F>,
        SimdLevel::Avx512 => avx512::<F>,
    };
    // SAFETY: the entry point's only requirement is the instructions that `has` finds.
    has(level).then(|| unsafe { transmute::<Unchecked<F>, EntryPoint<F>>(entry) })
}

#[inline(never)]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512dq,avx512bw,avx512vl,avx512cd")]
fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline(always)]
pub(super) fn perform<T: Task>(level: SimdLevel, task: T) -> T::Output {
    #[inline(always)]
    fn at<S: Simd, T: Task>(task: T) -> T::Output {
        S::outlined(
            #[inline(always)]
            || task.run::<S>(),
        )
    }

    match level {
        SimdLevel::Avx512 if has(level) => at::<Avx512, T>(task),
        SimdLevel::Avx2 if has(level) => at::<Avx2, T>(task),
        _ => at::<Portable, T>(task),
    }
}

#[inline(always)]
pub(crate) fn prefetch(words: &[AtomicU64], offset: u32) {
    // SAFETY: a prefetch may have any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(words.as_ptr().wrapping_byte_add(offset as usize).cast()) }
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

/// Where `N` blocks start, all of which are inside `words`.
#[inline(always)]
fn blocks_pointer<const N: usize>(words: &[AtomicU64], start: usize) -> *mut u32 {
    words[start / 8..(start + N * BLOCK_BYTES).div_ceil(8)].as_ptr().wrapping_byte_add(start % 8).cast_mut().cast()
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

/// The methods of [`Simd`] that are made of whole moves.
macro_rules! block_moves {
    ($vector:ty) => {
        #[inline(always)]
        fn load_blocks<const N: usize>(words: &[AtomicU64], start: usize, into: &mut [ByteBlock; N]) {
            const SIZE: usize = size_of::<$vector>();
            let at = blocks_pointer::<N>(words, start);
            for (index, bytes) in into.as_flattened_mut().as_chunks_mut().0.iter_mut().enumerate() {
                *bytes = unsafe { transmute::<$vector, [u8; SIZE]>(Self::load_whole(at.byte_add(index * SIZE))) };
            }
        }

        #[inline(always)]
        fn store_blocks<const N: usize>(words: &[AtomicU64], start: usize, from: &[ByteBlock; N]) {
            const SIZE: usize = size_of::<$vector>();
            let at = blocks_pointer::<N>(words, start);
            for (index, &bytes) in from.as_flattened().as_chunks().0.iter().enumerate() {
                unsafe { Self::store_whole(at.byte_add(index * SIZE), transmute::<[u8; SIZE], $vector>(bytes)) }
            }
        }
    };
}

mod avx2;
mod avx512;
