//! Error codes, and each thread's last one.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use crate::Entry;
use crate::c::{Ptr, guarded, lock};

pub type Status = i32;

macro_rules! errors {
    ($($name:ident $code:literal $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum HipError {
            $($name = $code,)*
        }

        /// The name and the description, each ending in a NUL.
        fn describe(status: Status) -> [&'static str; 2] {
            match status {
                0 => ["hipSuccess\0", "no error\0"],
                $($code => [concat!("hipError", stringify!($name), "\0"), concat!($text, "\0")],)*
                _ => describe(HipError::Unknown as Status),
            }
        }
    };
}

errors! {
    InvalidValue 1 "an argument is invalid",
    OutOfMemory 2 "there is not enough memory",
    InvalidConfiguration 9 "the launch has a size that the kernel or the device does not allow",
    InvalidPitchValue 12 "a pitch is less than a row",
    InvalidSymbol 13 "there is no such device variable",
    InvalidMemcpyDirection 21 "the direction of a copy is invalid",
    MissingConfiguration 52 "no launch has been configured",
    InvalidDeviceFunction 98 "there is no such kernel",
    InvalidDevice 101 "there is no such device",
    InvalidImage 200 "the code object cannot be loaded",
    NoBinaryForGpu 209 "the program has no code for this processor",
    UnsupportedLimit 215 "there is no such limit",
    FileNotFound 301 "the file cannot be read",
    InvalidHandle 400 "a handle is invalid",
    NotFound 500 "there is no symbol of that name",
    IllegalAddress 700 "a kernel has made an illegal memory access",
    LaunchTimeOut 702 "a kernel has not ended within its step limit",
    Assert 710 "a kernel has trapped, or its assertion has failed",
    HostMemoryAlreadyRegistered 712 "the memory is registered already",
    HostMemoryNotRegistered 713 "the memory is not registered",
    LaunchFailure 719 "a kernel could not be run",
    NotSupported 801 "gcnsim does not support this",
    Unknown 999 "an unknown error",
}

pub type Result<T = ()> = std::result::Result<T, HipError>;

thread_local! {
    static LAST: Cell<Status> = const { Cell::new(0) };
}

/// A kernel's failure, which the next call that waits for the device returns.
static PENDING: Mutex<Option<HipError>> = Mutex::new(None);

pub fn call(work: impl FnOnce() -> Result) -> Status {
    let Err(failure) = guarded(work).unwrap_or(Err(HipError::Unknown)) else { return 0 };
    LAST.set(failure as Status);
    failure as Status
}

/// For a call whose only result goes to `out`.
pub fn give<T: Copy>(out: Ptr<T>, work: impl FnOnce() -> Result<T>) -> Status {
    call(|| require(!out.is_null()).and_then(|()| work()).map(|value| out.set(value)))
}

pub fn require(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(HipError::InvalidValue) }
}

pub fn lacking<T>(function: &'static str) -> Result<T> {
    Entry::lacking(function);
    Err(HipError::NotSupported)
}

pub fn defer(failure: HipError) {
    lock(&PENDING).get_or_insert(failure);
}

pub fn synchronize() -> Result {
    drop(crate::gpu::gpu());
    lock(&PENDING).take().map_or(Ok(()), Err)
}

fn c_text(text: &'static str) -> *const c_char {
    CStr::from_bytes_until_nul(text.as_bytes()).unwrap_or_default().as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> Status {
    LAST.take()
}

#[unsafe(no_mangle)]
extern "C" fn hipExtGetLastError() -> Status {
    LAST.take()
}

#[unsafe(no_mangle)]
extern "C" fn hipPeekAtLastError() -> Status {
    LAST.get()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(status: Status) -> *const c_char {
    c_text(describe(status)[0])
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(status: Status) -> *const c_char {
    c_text(describe(status)[1])
}

#[unsafe(no_mangle)]
extern "C" fn hipDrvGetErrorName(status: Status, name: Ptr<*const c_char>) -> Status {
    give(name, || Ok(hipGetErrorName(status)))
}

#[unsafe(no_mangle)]
extern "C" fn hipDrvGetErrorString(status: Status, text: Ptr<*const c_char>) -> Status {
    give(text, || Ok(hipGetErrorString(status)))
}
