//! Scalar memory. The low two bits of an address are ignored.

use gcnsim_isa::{Action, Addressing, Format, Instruction, Processor};
use gcnsim_object::address_map::{DRIVER_DATA, SCRATCH, SLOT_BITS};

use super::Attempt;
use super::descriptor::Descriptor;
use super::transfer::{STAGING_ROW, Targets, Transfer};
use crate::host::lanes::Lanes;
use crate::host::simd::{Portable, Simd, SimdLevel};
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp, Source};
use crate::semantics::routine::Routine;
use crate::state::fault::FaultCause;
use crate::state::observer::{AccessKind, MemoryAccess, Space};
use crate::state::wave::Wave;

/// The source that holds the immediate offset, in the place that a vector access has for its address.
const IMMEDIATE: usize = Instruction::ADDRESS;

pub(super) fn handler(processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Handler {
    op.src[IMMEDIATE] = Source::constant(op.instruction().scalar_offset(processor) as u64);
    match (op.access.action, op.access.addressing, op.access.bytes) {
        _ if op.polls => general,
        (Action::Load, Addressing::Plain, 4) => simd.handler::<Load<1>>(),
        (Action::Load, Addressing::Plain, 8) => simd.handler::<Load<2>>(),
        (Action::Load, Addressing::Plain, 16) => simd.handler::<Load<4>>(),
        (Action::Load, Addressing::Plain, 32) => simd.handler::<Load<8>>(),
        (Action::Load, Addressing::Plain, 64) => simd.handler::<Load<16>>(),
        _ => general,
    }
}

#[inline(always)]
fn offset(wave: &Wave, op: &MicroOp, register_unit: u64) -> u64 {
    let register = u64::from(op.src[Instruction::SOFFSET].dword(wave, 0)) * register_unit;
    register.wrapping_add(op.src[IMMEDIATE].constant)
}

#[inline(always)]
fn plain_address(wave: &Wave, op: &MicroOp) -> u64 {
    op.src[Instruction::BASE].qword(wave).wrapping_add(offset(wave, op, 1))
}

/// Whether it is a scalar load of memory that nothing can write during a dispatch.
pub(crate) fn loads_launch_data(wave: &Wave, op: &MicroOp) -> bool {
    (op.format, op.access.action, op.access.addressing, op.polls)
        == (Format::Smem, Action::Load, Addressing::Plain, false)
        && plain_address(wave, op) >> SLOT_BITS == DRIVER_DATA >> SLOT_BITS
}

/// The usual case, where all of it is inside an allocation.
struct Load<const DWORDS: usize>;

impl<const DWORDS: usize> Routine for Load<DWORDS> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let address = plain_address(wave, op) & !3;
        let Some(place) = context.environment.memory().place(address, 4 * DWORDS, false) else {
            return general(wave, op, context);
        };
        if context.observer.is_some() {
            std::hint::cold_path();
            S::outlined(
                #[inline(always)]
                || report_read((address, 4 * DWORDS as u32, 1), wave, op, context),
            );
        }
        place.load_dwords(&mut wave.scalars.0[op.sdst.into()..][..DWORDS]);
        Flow::Next
    }
}

/// `lanes` is 1, or 0 if the bytes are out of a descriptor's range.
#[inline(always)]
fn report_read((address, bytes, lanes): (u64, u32, u64), wave: &Wave, op: &MicroOp, context: &mut Context) {
    let low = &Lanes::splat(address as u32);
    let high = &Lanes::splat((address >> 32) as u32);
    let space = Space::Scalar;
    let kind = AccessKind::Read;
    let out_of_range = 1 - lanes;
    context.report(wave, op, &MemoryAccess { space, kind, lanes, out_of_range, low, high, bytes, data: &[] });
}

#[inline(never)]
fn general(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let base = &op.src[Instruction::BASE];
    let bytes = u32::from(op.access.bytes);
    let (address, in_range) = match op.access.addressing {
        Addressing::ScalarBuffer => {
            let descriptor = Descriptor::read(wave, base);
            let offset = offset(wave, op, 1) & !3;
            let size = u64::from(descriptor.records()) * u64::from(descriptor.stride().max(1));
            ((descriptor.base() & !3).wrapping_add(offset), size.saturating_sub(offset).min(bytes.into()) as u32 & !3)
        }
        Addressing::ScalarScratch => (base.qword(wave).wrapping_add(offset(wave, op, 64)), bytes),
        _ => (plain_address(wave, op), bytes),
    };
    let is_private = address >> SLOT_BITS == SCRATCH >> SLOT_BITS;
    let attempt = match op.access.action {
        Action::Load if !is_private => load_global(address & !3, in_range, wave, op, context),
        _ => through_lane_zero(address & !3, in_range, is_private, wave, op, context),
    };
    context.finish(attempt)
}

/// Compilers widen an aligned load of one to three bytes, or of three dwords, so its tail may lie past a buffer's end.
fn reachable_bytes(address: u64, bytes: u32, context: &Context) -> u32 {
    let is_inside = |&bytes: &u32| context.environment.memory().place(address, bytes as usize, false).is_some();
    let narrower: &[u32] = match bytes {
        4 => &[3, 2, 1],
        16 if address.is_multiple_of(16) => &[12],
        _ => &[],
    };
    [bytes].iter().chain(narrower).copied().find(is_inside).unwrap_or(bytes)
}

fn load_global(address: u64, in_range: u32, wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
    let kind = AccessKind::Read;
    let bytes = reachable_bytes(address, in_range, context);
    context.polled |= op.polls;
    let parts =
        [(address, bytes, 1), (address.wrapping_add(in_range.into()), u32::from(op.access.bytes) - in_range, 0)];
    parts.into_iter().filter(|&(_, bytes, _)| bytes > 0).for_each(|part| report_read(part, wave, op, context));
    let mut loaded = [0; 64];
    if bytes > 0 && !context.environment.memory().read(address, &mut loaded[..bytes as usize]) {
        return Err(Box::new(FaultCause::Memory { kind, address, bytes: bytes as usize, lane: None }));
    }
    for (slot, dword) in (op.sdst..).zip(loaded[..op.access.bytes.into()].as_chunks().0) {
        wave.set_scalar(slot, u32::from_le_bytes(*dword));
    }
    Ok(())
}

/// Stores, atomics and private memory are rare enough to borrow the vector path, at most four dwords at a time.
fn through_lane_zero(
    address: u64,
    in_range: u32,
    is_private: bool,
    wave: &mut Wave,
    op: &MicroOp,
    context: &mut Context,
) -> Attempt {
    if op.access.bytes > 16 {
        return Err(Box::new(FaultCause::Unsupported("it reads more than four dwords of private memory".into())));
    }
    let mut transfer = Transfer { into: STAGING_ROW, ..Transfer::of::<Portable>(wave, op) };
    if transfer.action == Action::Store && in_range > 0 {
        transfer.bytes = in_range;
    }
    let (space, page) = if is_private { (Space::Scratch, 0) } else { (Space::Scalar, (address >> 32) as u32) };
    let lanes = (in_range == transfer.bytes).into();
    let low = &Lanes::splat(address as u32);
    let high = &Lanes::splat(page);
    transfer.perform::<Portable>(&Targets { space, lanes, out_of_range: 1 - lanes, low, high }, wave, op, context)?;
    for dword in 0..if op.instruction().dst.is_none() { 0 } else { transfer.dwords() } {
        wave.set_scalar(op.sdst + dword as u8, wave.row(STAGING_ROW + dword)[0]);
    }
    Ok(())
}
