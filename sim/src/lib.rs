//! The simulated GCN machine, its timing model and its checks.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod banks;
pub mod timing;
