//! The simulated GCN machine, its timing model and its checks.
//!
//! The layers, each of which uses only those before it: `host`, `state`, `semantics`, `engine`, [`banks`], [`timing`]
//! and [`checks`].
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod banks;
pub mod checks;
pub mod timing;

mod engine;
mod host;
mod semantics;
mod state;

pub use engine::device::{Device, GlobalVariable};
pub use engine::forced_replay::ForcedReplay;
pub use engine::launch::{Launch, RunOptions, SharedState};
pub use engine::lowest_fault::LowestFault;
pub use engine::machine::{Machine, Step};
pub use engine::residency::resident_groups;
pub use engine::snippet::run_snippet;
pub use host::lanes::{ALL_LANES, Lanes, lanes_of};
pub use host::simd::SimdLevel;
pub use semantics::is_supported;
pub use state::environment::Environment;
pub use state::fault::Fault;
pub use state::memory::{Memory, Nearest};
pub use state::observer::{AccessKind, MaybeObserver, MemoryAccess, Observer, Space, View};
pub use state::program::{Decoded, Program};
pub use state::wave::{Wave, WaveState};
pub use state::workgroup::{Lds, Workgroup};
