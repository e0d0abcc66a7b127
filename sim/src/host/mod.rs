//! The host: rows of lanes, its vector units, its cache and its threads. Nothing here knows an instruction.

pub(crate) mod lanes;
pub(crate) mod prefetch;
pub(crate) mod simd;
pub(crate) mod thread_pool;
