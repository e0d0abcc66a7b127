//! The one source of repeatable random bits: for `random` buffers, junk in fresh memory, and generated programs.

/// Output number `index` of SplitMix64. Saved launches depend on it, so it must never change.
#[inline]
pub fn split_mix(seed: u64, index: u64) -> u64 {
    let state = seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}
