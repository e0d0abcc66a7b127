//! MUBUF and MTBUF: accesses through a buffer descriptor.

use gcnsim_isa::{Action, BufferRangeCheck, Features, Flags, Format, Instruction, Op, Processor};

use super::Attempt;
use super::descriptor::{Descriptor, Layout, Range};
use super::format::Conversion;
use super::lds::Window;
use super::transfer::{STAGING_ROW, Transfer, finish_load};
use crate::host::lanes::Lanes;
use crate::host::simd::{Simd, SimdLevel};
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::semantics::routine::Routine;
use crate::state::wave::Wave;

pub(super) fn handler(simd: SimdLevel, op: &mut MicroOp) -> Handler {
    if op.has(Flags::LDS) {
        op.dst = STAGING_ROW;
    }
    simd.handler::<General>()
}

/// What the descriptor's record count means for this access.
#[inline(always)]
fn range(descriptor: Descriptor, op: &MicroOp, processor: Processor, stride: u32, scalar_offset: u32) -> Range {
    let is_indexed = op.has(Flags::IDXEN);
    let count = descriptor.records();
    // Private memory has no limit in its descriptor, and an access beyond it is to be a fault, not a silent zero.
    let is_private = descriptor.adds_lane()
        && !is_indexed
        && (!processor.has(Features::PRIVATE_MEMORY_RANGE_CHECKED) || (count == u32::MAX && stride == 0));
    if op.has(Flags::ADDR64) || is_private {
        return Range::Unchecked;
    }
    match processor.buffer_range_check {
        BufferRangeCheck::Strided if stride == 0 => Range::Bytes(count),
        BufferRangeCheck::Strided if is_indexed || descriptor.adds_lane() => Range::Records { count, size: stride },
        BufferRangeCheck::Strided => Range::Records { count, size: u32::MAX },
        BufferRangeCheck::Swizzled if stride != 0 && descriptor.is_swizzled() => Range::Records { count, size: stride },
        BufferRangeCheck::Indexed if stride != 0 && is_indexed => Range::Records { count, size: u32::MAX },
        _ => Range::Bytes(count.saturating_sub(scalar_offset)),
    }
}

struct General;

impl Routine for General {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let attempt = access::<S>(wave, op, context);
        context.finish(attempt)
    }
}

#[inline(always)]
fn access<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
    let instruction = op.instruction();
    let processor = context.environment.processor;
    let descriptor = Descriptor::read(wave, &op.src[Instruction::BASE]);
    let address = &op.src[Instruction::ADDRESS];
    let scalar_offset = op.src[Instruction::SOFFSET].dword(wave, 0);
    let is_indexed = op.has(Flags::IDXEN);
    let is_wide = op.has(Flags::ADDR64);
    let is_typed = op.access.components > 0;

    let mut indices = if is_indexed { address.copy::<S>(wave, 0) } else { Lanes::ZERO };
    if descriptor.adds_lane() && !is_wide {
        indices = Lanes::from_fn(|lane| indices[lane].wrapping_add(lane as u32));
    }
    let has_offset = op.has(Flags::OFFEN) || is_wide;
    let mut offsets = if has_offset { address.copy::<S>(wave, is_indexed.into()) } else { Lanes::ZERO };
    let mut pages = if is_wide { address.copy::<S>(wave, 1) } else { Lanes::ZERO };
    let start =
        if is_wide { descriptor.displacement().wrapping_add(instruction.imm as u64) } else { descriptor.base() };
    let base = start.wrapping_add(scalar_offset.into());
    let mut refused = 0;
    if !is_wide {
        // The range check sees the sum before it wraps, so an offset does not bring a negative register back.
        if descriptor.is_swizzled() && processor.has(Features::PRIVATE_MEMORY_RANGE_CHECKED) {
            refused = S::mask(|lane| offsets[lane] > !(instruction.imm as u32));
        }
        offsets = offsets.apply(|offset| offset.wrapping_add_signed(instruction.imm));
    }
    if !processor.has(Features::UNALIGNED_BUFFER_ACCESS) && op.access.bytes > 1 {
        // It has no unaligned accesses, and drops the low bits of the whole address.
        let low_bits = (u32::from(op.access.bytes) - 1) & 3;
        let excess = |offset: u32| offset.wrapping_add(base as u32) & low_bits;
        if is_wide {
            pages = Lanes::from_fn(|lane| pages[lane].wrapping_sub((offsets[lane] < excess(offsets[lane])).into()));
        }
        offsets = offsets.apply(|offset| offset.wrapping_sub(excess(offset)));
    }
    let extends_stride = processor.has(Features::ADD_TID_EXTENDS_STRIDE) && descriptor.adds_lane() && !is_typed;
    let is_unbound = descriptor.is_unbound() && op.format == Format::Mubuf;
    let stride = descriptor.stride() | if extends_stride { descriptor.data_format() << 14 } else { 0 };
    let layout = Layout {
        base,
        stride,
        swizzle: if is_wide { None } else { descriptor.swizzle(processor.features) },
        range: if is_unbound { Range::Bytes(0) } else { range(descriptor, op, processor, stride, scalar_offset) },
        lanes: wave.exec(),
        refused,
        indices: &indices,
        offsets: &offsets,
        pages: &pages,
    };

    let conversion = if is_typed { Some(Conversion::new(descriptor, op, context)?) } else { None };
    let transfer = match conversion {
        Some(conversion) => conversion.prepare(wave, op),
        None if instruction.op == Op::BufferStoreLdsDword => {
            Window::exchange(Action::Load, wave, op, context)?;
            Transfer { action: Action::Store, bytes: 4, from: STAGING_ROW, into: STAGING_ROW }
        }
        None => Transfer::of::<S>(wave, op),
    };
    let indivisible = is_typed || matches!(transfer.action, Action::Atomic(_));
    layout.perform::<S>(transfer, indivisible, wave, op, context)?;
    if transfer.action != Action::Load {
        return Ok(());
    }
    match conversion {
        Some(conversion) => conversion.finish_load(wave, op),
        None => finish_load::<S>(wave, op),
    }
    if op.has(Flags::LDS) {
        return Window::exchange(Action::Store, wave, op, context);
    } else if op.has(Flags::TFE)
        && let Some(result) = instruction.dst.register()
    {
        // Every page is resident.
        wave.write_row::<S>(op.dst + u16::from(result.count) - 1, &Lanes::ZERO, wave.exec());
    }
    Ok(())
}
