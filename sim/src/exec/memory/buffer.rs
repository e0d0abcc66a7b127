//! MUBUF and MTBUF: accesses through a buffer descriptor.

use gcnsim_isa::{Action, Flags, Format, Generation, Instruction, Op};

use super::Attempt;
use super::descriptor::{Descriptor, Layout, Range};
use super::format::Conversion;
use super::lds::Window;
use super::transfer::{STAGING_ROW, Transfer, finish_load};
use crate::SimdLevel;
use crate::lanes::Lanes;
use crate::micro::{Context, Flow, Handler, MicroOp};
use crate::simd::{Routine, Simd};
use crate::wave::Wave;

pub(super) fn handler(simd: SimdLevel, op: &mut MicroOp) -> Handler {
    if op.has(Flags::LDS) {
        op.dst = STAGING_ROW;
    }
    simd.handler::<General>()
}

/// What the descriptor's record count means depends on the generation.
#[inline(always)]
fn range(descriptor: Descriptor, op: &MicroOp, generation: Generation, scalar_offset: u32) -> Range {
    let (is_indexed, stride, count) = (op.has(Flags::IDXEN), descriptor.stride(), descriptor.records());
    let counts_records = stride != 0
        && match generation {
            Generation::Gfx6 | Generation::Gfx7 => true,
            Generation::Gfx8 => descriptor.swizzle(generation).is_some(),
            Generation::Gfx9 => is_indexed,
        };
    if op.has(Flags::ADDR64) || descriptor.adds_lane() && !is_indexed {
        Range::Unchecked
    } else if counts_records {
        Range::Records { count, size: if is_indexed && generation < Generation::Gfx9 { stride } else { u32::MAX } }
    } else if generation < Generation::Gfx8 {
        Range::Bytes(count)
    } else {
        Range::Bytes(count.saturating_sub(scalar_offset))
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
    let (instruction, generation) = (op.instruction(), context.machine.generation);
    let descriptor = Descriptor::read(wave, &op.src[Instruction::BASE]);
    let (address, scalar_offset) = (&op.src[Instruction::ADDRESS], op.src[Instruction::SOFFSET].dword(wave, 0));
    let (is_indexed, is_wide) = (op.has(Flags::IDXEN), op.has(Flags::ADDR64));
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
    if !is_wide {
        offsets = offsets.apply(|offset| offset.wrapping_add_signed(instruction.imm));
    }
    if generation == Generation::Gfx6 && op.access.bytes > 1 {
        // It has no unaligned accesses, and drops the low bits of the whole address.
        let low_bits = (u32::from(op.access.bytes) - 1) & 3;
        let excess = |offset: u32| offset.wrapping_add(base as u32) & low_bits;
        if is_wide {
            pages = Lanes::from_fn(|lane| pages[lane].wrapping_sub((offsets[lane] < excess(offsets[lane])).into()));
        }
        offsets = offsets.apply(|offset| offset.wrapping_sub(excess(offset)));
    }
    let extends_stride = generation >= Generation::Gfx8 && descriptor.adds_lane() && !is_typed;
    let is_unbound = descriptor.is_unbound() && op.format == Format::Mubuf;
    let layout = Layout {
        base,
        stride: descriptor.stride() | if extends_stride { descriptor.data_format() << 14 } else { 0 },
        swizzle: descriptor.swizzle(generation).filter(|_| !is_wide),
        range: if is_unbound { Range::Bytes(0) } else { range(descriptor, op, generation, scalar_offset) },
        lanes: wave.exec(),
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
    } else if let Some(result) = instruction.dst.register().filter(|_| op.has(Flags::TFE)) {
        // Every page is resident.
        wave.write_row::<S>(op.dst + u16::from(result.count) - 1, &Lanes::ZERO, wave.exec());
    }
    Ok(())
}
