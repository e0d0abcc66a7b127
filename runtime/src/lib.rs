//! OpenCL and HIP for unmodified host programs.
//!
//! The command's `wrapper` starts the program with this library in its way. There `opencl` and `hip` turn its calls into
//! work for the one `gpu`, which follows the wrapper's `settings` and writes what it finds to the `journal`.
//!
//! Internal to `gcnsim`: this API may change in any release.

#[cfg(loadable)]
mod c;
#[cfg(loadable)]
mod gpu;
#[cfg(loadable)]
mod hip;
mod journal;
#[cfg(loadable)]
mod opencl;
mod settings;
mod wrapper;

pub use self::journal::{Cost, Entry, Found};
pub use self::settings::{Mode, Settings};
pub use self::wrapper::wrap;
