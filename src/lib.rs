//! gcnsim
