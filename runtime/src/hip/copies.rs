//! Copies and fills, each in a form that waits and a form on a stream.

use super::device::check_device;
use super::errors::{HipError, Result, Status, call, lacking, require, synchronize};
use super::modules::variable_part;
use super::streams::check_stream;
use crate::c::{Bytes, Ptr};
use crate::gpu::{Place, Span, gpu};

/// As with AMD's runtime, the pointers decide the direction, whatever the program says.
const DEFAULT: u32 = 4;
const WITHOUT_KERNEL: u32 = 1024;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extent(pub [usize; 3]);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PitchedPointer {
    pointer: Bytes,
    pitch: usize,
    width: usize,
    height: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Side {
    array: usize,
    position: [usize; 3],
    memory: PitchedPointer,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Copy3D {
    from: Side,
    to: Side,
    extent: Extent,
    kind: u32,
}

fn waiting(work: impl FnOnce() -> Result) -> Status {
    call(|| synchronize().and_then(|()| work()))
}

fn on(stream: usize, work: impl FnOnce() -> Result) -> Status {
    call(|| check_stream(stream).and_then(|()| work()))
}

fn flat(pointer: Bytes) -> Span {
    Place::of(pointer).into()
}

fn rows(pointer: Bytes, row_pitch: usize) -> Span {
    Span { row_pitch, ..flat(pointer) }
}

fn volume(memory: PitchedPointer, [x, y, z]: [usize; 3]) -> Span {
    let slice_pitch = memory.pitch.saturating_mul(memory.height);
    let offset = x.saturating_add(y.saturating_mul(memory.pitch)).saturating_add(z.saturating_mul(slice_pitch));
    Span { start: Place::of(memory.pointer).plus(offset), row_pitch: memory.pitch, slice_pitch }
}

fn check_pitch(span: Span, [width, rows, _]: [usize; 3]) -> Result {
    if rows > 1 && span.row_pitch < width { Err(HipError::InvalidPitchValue) } else { Ok(()) }
}

fn copy(function: &str, to: Span, from: Span, region: [usize; 3], kind: u32) -> Result {
    if kind > DEFAULT && kind != WITHOUT_KERNEL {
        return Err(HipError::InvalidMemcpyDirection);
    }
    check_pitch(to, region).and(check_pitch(from, region))?;
    gpu().copy(function, to, from, region).ok_or(HipError::InvalidValue)
}

fn copy_3d(function: &str, parameters: Ptr<Copy3D>) -> Result {
    let Copy3D { from, to, extent, kind } = parameters.get().ok_or(HipError::InvalidValue)?;
    if from.array != 0 || to.array != 0 {
        return lacking("hipArray_t");
    }
    copy(function, volume(to.memory, to.position), volume(from.memory, from.position), extent.0, kind)
}

fn fill(function: &str, to: Span, pattern: &[u8], [count, rows, slices]: [usize; 3]) -> Result {
    let region = [count.saturating_mul(pattern.len()), rows, slices];
    check_pitch(to, region)?;
    let gpu = gpu();
    require(region.contains(&0) || !matches!(to.start, Place::Host(host) if gpu.lent(host.address()).is_none()))?;
    gpu.fill(function, to, pattern, region).ok_or(HipError::InvalidValue)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy(to: Bytes, from: Bytes, bytes: usize, kind: u32) -> Status {
    waiting(|| copy("hipMemcpy", flat(to), flat(from), [bytes, 1, 1], kind))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyAsync(to: Bytes, from: Bytes, bytes: usize, kind: u32, stream: usize) -> Status {
    on(stream, || copy("hipMemcpyAsync", flat(to), flat(from), [bytes, 1, 1], kind))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyWithStream(to: Bytes, from: Bytes, bytes: usize, kind: u32, stream: usize) -> Status {
    waiting(|| {
        check_stream(stream).and_then(|()| copy("hipMemcpyWithStream", flat(to), flat(from), [bytes, 1, 1], kind))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyHtoD(to: Bytes, from: Bytes, bytes: usize) -> Status {
    waiting(|| copy("hipMemcpyHtoD", flat(to), flat(from), [bytes, 1, 1], DEFAULT))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyHtoDAsync(to: Bytes, from: Bytes, bytes: usize, stream: usize) -> Status {
    on(stream, || copy("hipMemcpyHtoDAsync", flat(to), flat(from), [bytes, 1, 1], DEFAULT))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoH(to: Bytes, from: Bytes, bytes: usize) -> Status {
    waiting(|| copy("hipMemcpyDtoH", flat(to), flat(from), [bytes, 1, 1], DEFAULT))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoHAsync(to: Bytes, from: Bytes, bytes: usize, stream: usize) -> Status {
    on(stream, || copy("hipMemcpyDtoHAsync", flat(to), flat(from), [bytes, 1, 1], DEFAULT))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoD(to: Bytes, from: Bytes, bytes: usize) -> Status {
    waiting(|| copy("hipMemcpyDtoD", flat(to), flat(from), [bytes, 1, 1], DEFAULT))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoDAsync(to: Bytes, from: Bytes, bytes: usize, stream: usize) -> Status {
    on(stream, || copy("hipMemcpyDtoDAsync", flat(to), flat(from), [bytes, 1, 1], DEFAULT))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyPeer(to: Bytes, device: i32, from: Bytes, peer: i32, bytes: usize) -> Status {
    waiting(|| {
        check_device(device | peer).and_then(|()| copy("hipMemcpyPeer", flat(to), flat(from), [bytes, 1, 1], DEFAULT))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyPeerAsync(
    to: Bytes,
    device: i32,
    from: Bytes,
    peer: i32,
    bytes: usize,
    stream: usize,
) -> Status {
    on(stream, || {
        check_device(device | peer)
            .and_then(|()| copy("hipMemcpyPeerAsync", flat(to), flat(from), [bytes, 1, 1], DEFAULT))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy2D(
    to: Bytes,
    to_pitch: usize,
    from: Bytes,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: u32,
) -> Status {
    waiting(|| copy("hipMemcpy2D", rows(to, to_pitch), rows(from, from_pitch), [width, height, 1], kind))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy2DAsync(
    to: Bytes,
    to_pitch: usize,
    from: Bytes,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: u32,
    stream: usize,
) -> Status {
    on(stream, || copy("hipMemcpy2DAsync", rows(to, to_pitch), rows(from, from_pitch), [width, height, 1], kind))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy3D(parameters: Ptr<Copy3D>) -> Status {
    waiting(|| copy_3d("hipMemcpy3D", parameters))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpy3DAsync(parameters: Ptr<Copy3D>, stream: usize) -> Status {
    on(stream, || copy_3d("hipMemcpy3DAsync", parameters))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyToSymbol(symbol: usize, from: Bytes, bytes: usize, offset: usize, kind: u32) -> Status {
    waiting(|| {
        copy(
            "hipMemcpyToSymbol",
            variable_part("hipMemcpyToSymbol", symbol, offset, bytes)?.into(),
            flat(from),
            [bytes, 1, 1],
            kind,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyToSymbolAsync(
    symbol: usize,
    from: Bytes,
    bytes: usize,
    offset: usize,
    kind: u32,
    stream: usize,
) -> Status {
    on(stream, || {
        copy(
            "hipMemcpyToSymbolAsync",
            variable_part("hipMemcpyToSymbolAsync", symbol, offset, bytes)?.into(),
            flat(from),
            [bytes, 1, 1],
            kind,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyFromSymbol(to: Bytes, symbol: usize, bytes: usize, offset: usize, kind: u32) -> Status {
    waiting(|| {
        copy(
            "hipMemcpyFromSymbol",
            flat(to),
            variable_part("hipMemcpyFromSymbol", symbol, offset, bytes)?.into(),
            [bytes, 1, 1],
            kind,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyFromSymbolAsync(
    to: Bytes,
    symbol: usize,
    bytes: usize,
    offset: usize,
    kind: u32,
    stream: usize,
) -> Status {
    on(stream, || {
        copy(
            "hipMemcpyFromSymbolAsync",
            flat(to),
            variable_part("hipMemcpyFromSymbolAsync", symbol, offset, bytes)?.into(),
            [bytes, 1, 1],
            kind,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset(to: Bytes, value: i32, bytes: usize) -> Status {
    waiting(|| fill("hipMemset", flat(to), &[value as u8], [bytes, 1, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetAsync(to: Bytes, value: i32, bytes: usize, stream: usize) -> Status {
    on(stream, || fill("hipMemsetAsync", flat(to), &[value as u8], [bytes, 1, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD8(to: Bytes, value: u8, count: usize) -> Status {
    waiting(|| fill("hipMemsetD8", flat(to), &value.to_le_bytes(), [count, 1, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD8Async(to: Bytes, value: u8, count: usize, stream: usize) -> Status {
    on(stream, || fill("hipMemsetD8Async", flat(to), &value.to_le_bytes(), [count, 1, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD16(to: Bytes, value: u16, count: usize) -> Status {
    waiting(|| fill("hipMemsetD16", flat(to), &value.to_le_bytes(), [count, 1, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD16Async(to: Bytes, value: u16, count: usize, stream: usize) -> Status {
    on(stream, || fill("hipMemsetD16Async", flat(to), &value.to_le_bytes(), [count, 1, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD32(to: Bytes, value: u32, count: usize) -> Status {
    waiting(|| fill("hipMemsetD32", flat(to), &value.to_le_bytes(), [count, 1, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemsetD32Async(to: Bytes, value: u32, count: usize, stream: usize) -> Status {
    on(stream, || fill("hipMemsetD32Async", flat(to), &value.to_le_bytes(), [count, 1, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset2D(to: Bytes, pitch: usize, value: i32, width: usize, height: usize) -> Status {
    waiting(|| fill("hipMemset2D", rows(to, pitch), &[value as u8], [width, height, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset2DAsync(
    to: Bytes,
    pitch: usize,
    value: i32,
    width: usize,
    height: usize,
    stream: usize,
) -> Status {
    on(stream, || fill("hipMemset2DAsync", rows(to, pitch), &[value as u8], [width, height, 1]))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset3D(to: PitchedPointer, value: i32, extent: Extent) -> Status {
    waiting(|| fill("hipMemset3D", volume(to, [0; 3]), &[value as u8], extent.0))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemset3DAsync(to: PitchedPointer, value: i32, extent: Extent, stream: usize) -> Status {
    on(stream, || fill("hipMemset3DAsync", volume(to, [0; 3]), &[value as u8], extent.0))
}
