//! The host's vector unit, for loops that the compiler vectorises by itself, and its moves of several shared bytes.
//!
//! The `reference` benchmark shows what this unsafe code buys.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::asm;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use gcnsim_isa::WAVE_LANES;

/// Each lane's bit in its half of a mask.
pub const LANE_BITS: [u32; WAVE_LANES] = {
    let mut bits = [0; WAVE_LANES];
    let mut lane = 0;
    while lane < WAVE_LANES {
        bits[lane] = 1 << (lane % 32);
        lane += 1;
    }
    bits
};

/// Whether the host has AVX2, and the instructions that come with it.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn has_avx2() -> bool {
    static FOUND: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
    });
    *FOUND
}

/// # Safety
///
/// [`has_avx2`] must be true.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Compiles what is inlined into `work` a second time, for AVX2.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        // SAFETY: the host has the instructions.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// What loading `N` bytes one by one might give, in one move. `N` is 1, 2, 4 or 8.
#[inline(always)]
pub fn load_bytes<const N: usize>(bytes: &[AtomicU8]) -> u64 {
    let bytes = &bytes[..N];
    #[cfg(target_arch = "x86_64")]
    if N >= 4 {
        let value;
        // SAFETY: the bytes are inside the slice, and the move is one of the ways that their relaxed loads can go.
        unsafe {
            match N {
                4 => {
                    asm!("mov {:e}, [{}]", out(reg) value, in(reg) bytes.as_ptr(), options(nostack, preserves_flags, readonly))
                }
                _ => {
                    asm!("mov {:r}, [{}]", out(reg) value, in(reg) bytes.as_ptr(), options(nostack, preserves_flags, readonly))
                }
            }
        }
        return value;
    }
    bytes.iter().rev().fold(0, |value, byte| (value << 8) | u64::from(byte.load(Relaxed)))
}

/// The reverse of [`load_bytes`].
#[inline(always)]
pub fn store_bytes<const N: usize>(bytes: &[AtomicU8], value: u64) {
    let bytes = &bytes[..N];
    #[cfg(target_arch = "x86_64")]
    if N >= 4 {
        // SAFETY: as in `load_bytes`.
        return unsafe {
            match N {
                4 => asm!("mov [{}], {:e}", in(reg) bytes.as_ptr(), in(reg) value, options(nostack, preserves_flags)),
                _ => asm!("mov [{}], {:r}", in(reg) bytes.as_ptr(), in(reg) value, options(nostack, preserves_flags)),
            }
        };
    }
    bytes.iter().zip(value.to_le_bytes()).for_each(|(cell, byte)| cell.store(byte, Relaxed));
}
