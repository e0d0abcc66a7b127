//! Streams and events. Work is done as it is given, so a stream is only a name, and an event a time.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::errors::{HipError, Result, Status, call, give, require, synchronize};
use crate::c::{Ptr, lock};
use crate::gpu;

/// The null stream, the legacy one and a thread's own.
const DEFAULT_STREAMS: usize = 3;
const DISABLE_TIMING: u32 = 2;

#[derive(Clone, Copy, Default)]
struct Stream {
    flags: u32,
    priority: i32,
}

#[derive(Clone, Copy)]
struct Event {
    is_timed: bool,
    recorded: Option<u64>,
}

static STREAMS: Mutex<BTreeMap<usize, Stream>> = Mutex::new(BTreeMap::new());
static EVENTS: Mutex<BTreeMap<usize, Event>> = Mutex::new(BTreeMap::new());

/// No handle is given out twice.
pub fn new_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1 << 12);
    NEXT.fetch_add(16, Relaxed)
}

fn stream(handle: usize) -> Result<Stream> {
    if handle < DEFAULT_STREAMS {
        Ok(Stream::default())
    } else {
        lock(&STREAMS).get(&handle).copied().ok_or(HipError::InvalidHandle)
    }
}

pub fn check_stream(handle: usize) -> Result {
    stream(handle).map(drop)
}

fn event(handle: usize) -> Result<Event> {
    lock(&EVENTS).get(&handle).copied().ok_or(HipError::InvalidHandle)
}

pub fn record(handle: usize) -> Result {
    lock(&EVENTS).get_mut(&handle).map(|event| event.recorded = Some(gpu::now())).ok_or(HipError::InvalidHandle)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithPriority(out: Ptr<usize>, flags: u32, priority: i32) -> Status {
    give(out, || {
        require(flags <= 1)?;
        let handle = new_handle();
        lock(&STREAMS).insert(handle, Stream { flags, priority: priority.clamp(-1, 1) });
        Ok(handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithFlags(out: Ptr<usize>, flags: u32) -> Status {
    hipStreamCreateWithPriority(out, flags, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreate(out: Ptr<usize>) -> Status {
    hipStreamCreateWithFlags(out, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamDestroy(handle: usize) -> Status {
    call(|| lock(&STREAMS).remove(&handle).map(drop).ok_or(HipError::InvalidHandle))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetStreamPriorityRange(least: Ptr<i32>, greatest: Ptr<i32>) -> Status {
    least.set(1);
    greatest.set(-1);
    0
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamGetFlags(handle: usize, out: Ptr<u32>) -> Status {
    give(out, || Ok(stream(handle)?.flags))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamGetPriority(handle: usize, out: Ptr<i32>) -> Status {
    give(out, || Ok(stream(handle)?.priority))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamGetDevice(handle: usize, out: Ptr<i32>) -> Status {
    give(out, || check_stream(handle).map(|()| 0))
}

/// Graphs are not supported, so none ever is.
#[unsafe(no_mangle)]
extern "C" fn hipStreamIsCapturing(handle: usize, out: Ptr<i32>) -> Status {
    hipStreamGetDevice(handle, out)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamSynchronize(handle: usize) -> Status {
    call(|| check_stream(handle).and_then(|()| synchronize()))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamQuery(handle: usize) -> Status {
    hipStreamSynchronize(handle)
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamWaitEvent(handle: usize, awaited: usize, flags: u32) -> Status {
    call(|| check_stream(handle).and(event(awaited)).and(require(flags == 0)))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamAddCallback(
    handle: usize,
    callback: Option<extern "C" fn(usize, Status, usize)>,
    data: usize,
    flags: u32,
) -> Status {
    call(|| {
        check_stream(handle).and(require(flags == 0))?;
        callback.map(|callback| callback(handle, 0, data)).ok_or(HipError::InvalidValue)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchHostFunc(handle: usize, function: Option<extern "C" fn(usize)>, data: usize) -> Status {
    call(|| check_stream(handle).and_then(|()| function.map(|function| function(data)).ok_or(HipError::InvalidValue)))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreateWithFlags(out: Ptr<usize>, flags: u32) -> Status {
    give(out, || {
        require(flags & 0x1fff_fff8 == 0)?;
        let handle = new_handle();
        lock(&EVENTS).insert(handle, Event { is_timed: flags & DISABLE_TIMING == 0, recorded: None });
        Ok(handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreate(out: Ptr<usize>) -> Status {
    hipEventCreateWithFlags(out, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventDestroy(handle: usize) -> Status {
    call(|| lock(&EVENTS).remove(&handle).map(drop).ok_or(HipError::InvalidHandle))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventRecord(handle: usize, stream: usize) -> Status {
    call(|| check_stream(stream).and_then(|()| record(handle)))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventSynchronize(handle: usize) -> Status {
    call(|| event(handle).and_then(|_| synchronize()))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventQuery(handle: usize) -> Status {
    hipEventSynchronize(handle)
}

#[unsafe(no_mangle)]
extern "C" fn hipEventElapsedTime(milliseconds: Ptr<f32>, start: usize, stop: usize) -> Status {
    let time = |handle| {
        event(handle).and_then(|event| event.recorded.filter(|_| event.is_timed).ok_or(HipError::InvalidHandle))
    };
    give(milliseconds, || Ok((time(stop)?.wrapping_sub(time(start)?) as i64 as f64 / 1e6) as f32))
}
