//! The terminal debugger.
//!
//! Internal to `gcnsim`: this API may change in any release.
