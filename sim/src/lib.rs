//! The simulated GCN machine, its timing model and its checks.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod banks;
pub mod checks;
pub mod timing;

mod device;
mod exec;
mod fast;
mod fault;
mod float;
mod junk;
mod lanes;
mod lowest_fault;
mod machine;
mod memory;
mod micro;
mod numbering;
mod observer;
mod program;
mod script;
mod simd;
mod stream;
mod thread_pool;
mod wave;
mod workgroup;

pub use device::{Device, GlobalVariable, Launch, RunOptions, SharedState};
pub use exec::is_supported;
pub use fault::Fault;
pub use lanes::{ALL_LANES, Lanes, lanes_of};
pub use lowest_fault::LowestFault;
pub use machine::{Machine, Step};
pub use memory::{Memory, Nearest};
pub use observer::{AccessKind, MemoryAccess, Observer, Space, View, Watch};
pub use program::{Decoded, Program};
pub use script::ForcedReplay;
pub use simd::SimdLevel;
pub use wave::{Wave, WaveState};
pub use workgroup::{Lds, Workgroup};
