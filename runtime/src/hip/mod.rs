//! `libamdhip64`. Each call does its work before it returns, which is one of the orders that streams allow.
//!
//! `symbols.txt` lists every function of AMD's library. The build makes a stub of each that no file here defines.
#![allow(non_snake_case)]
// The functions are exported under their own names.
#![allow(unsafe_code)]

mod copies;
mod device;
mod errors;
mod kernels;
mod memory;
mod modules;
mod streams;

macro_rules! lacking {
    ($name:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> errors::Status {
            errors::call(|| errors::lacking(stringify!($name)))
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/lacking.rs"));
