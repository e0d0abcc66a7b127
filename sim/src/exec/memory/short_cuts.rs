//! Loads and stores of whole dwords, where nobody watches and every lane is aligned and in range.
//!
//! These are nearly all the accesses that kernels make. One vector test tells whether a short cut applies, and if it
//! does not, the format's general handler takes over with nothing done.

use std::sync::atomic::AtomicU64;

use gcnsim_isa::{Action, Addressing, Flags, Format, Instruction, WAVE_LANES};

use super::descriptor::Descriptor;
use super::lds::Window;
use crate::SimdLevel;
use crate::lanes::{ALL_LANES, Lanes, first_lane};
use crate::micro::{Context, Flow, Handler, MicroOp};
use crate::simd::{Routine, Simd};
use crate::wave::Wave;

/// A handler that tries a short cut before `general`, or else `general` itself.
pub(super) fn around(general: Handler, simd: SimdLevel, op: &mut MicroOp) -> Handler {
    let (access, instruction) = (op.access, *op.instruction());
    let is_plain =
        access.half.is_none() && !op.polls && !instruction.modifiers.flags.intersects(Flags::LDS | Flags::TFE);
    if !is_plain || !op.src[Instruction::ADDRESS].is_vector() || access.bytes < 4 {
        return general;
    }
    macro_rules! by_size {
        ($routine:ident) => {
            match access.bytes {
                4 => simd.handler::<$routine<1>>(),
                8 => simd.handler::<$routine<2>>(),
                12 => simd.handler::<$routine<3>>(),
                _ => simd.handler::<$routine<4>>(),
            }
        };
    }
    let is_pointer = matches!(op.format, Format::Flat | Format::Global) || op.has(Flags::ADDR64);
    let is_ds = op.format == Format::Ds;
    op.general = general;
    match (access.action, access.addressing) {
        (Action::Load, _) if is_pointer => by_size!(GlobalLoad),
        (Action::Store, _) if is_pointer => by_size!(GlobalStore),
        (Action::Load | Action::Store, Addressing::Plain | Addressing::Pair { .. }) if is_ds => {
            let Some(dwords) = lds_dwords(op) else { return general };
            match (access.action, dwords) {
                (Action::Load, 1) => simd.handler::<LdsLoad<1>>(),
                (Action::Load, 2) => simd.handler::<LdsLoad<2>>(),
                (Action::Load, 3) => simd.handler::<LdsLoad<3>>(),
                (Action::Load, _) => simd.handler::<LdsLoad<4>>(),
                (_, 1) => simd.handler::<LdsStore<1>>(),
                (_, 2) => simd.handler::<LdsStore<2>>(),
                (_, 3) => simd.handler::<LdsStore<3>>(),
                _ => simd.handler::<LdsStore<4>>(),
            }
        }
        _ => general,
    }
}

/// Each dword that a DS instruction moves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LdsPlan {
    /// In dwords from the lane's address.
    offsets: [u32; 4],
    /// Where a store has it.
    rows: [u16; 4],
    /// The bytes from the lane's address to the end of the last.
    reach: u32,
}

/// Makes the instruction's plan and tells how many dwords it has, if its offsets are aligned and distinct.
fn lds_dwords(op: &mut MicroOp) -> Option<usize> {
    let (instruction, bytes) = (*op.instruction(), u32::from(op.access.bytes));
    let starts = match op.access.addressing {
        Addressing::Pair { stride } => {
            instruction.offsets().map(|offset| u32::from(offset) * u32::from(stride) * bytes).to_vec()
        }
        _ => vec![instruction.imm as u32],
    };
    if starts.get(1) == starts.first() || !starts[0].is_multiple_of(bytes.next_power_of_two()) {
        return None;
    }
    let parts = starts.iter().zip([Instruction::DATA, Instruction::DATA2].map(|place| op.src[place].row));
    let dwords =
        parts.flat_map(|(start, row)| (0..bytes / 4).map(move |dword| (start / 4 + dword, row + dword as u16)));
    for (place, (offset, row)) in dwords.enumerate() {
        (op.plan.offsets[place], op.plan.rows[place]) = (offset, row);
        op.plan.reach = op.plan.reach.max(4 * offset + 4);
    }
    Some(starts.len() * bytes as usize / 4)
}

/// The dword that each lane's address names.
#[inline(always)]
fn lds_indices<S: Simd>(wave: &Wave, op: &MicroOp, context: &Context) -> Option<Lanes> {
    let (window, addresses) =
        (Window::lds(wave, context), wave.rows.get(usize::from(op.src[Instruction::ADDRESS].row))?);
    let last = window.bytes.checked_sub(op.plan.reach).filter(|_| context.observer.is_none())?;
    // Rotating puts the bits that misalign an address on top, where they make it too large.
    let alignment = u32::from(op.access.bytes).next_power_of_two().min(window.alignment).max(4).trailing_zeros();
    let strays =
        S::any_above(&addresses.apply(|address| address.rotate_right(alignment)), last >> alignment, wave.exec());
    (!strays).then(|| addresses.apply(|address| address / 4))
}

struct LdsLoad<const N: usize>;

impl<const N: usize> Routine for LdsLoad<N> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let Some(indices) = lds_indices::<S>(wave, op, context) else { return (op.general)(wave, op, context) };
        let exec = wave.exec();
        S::gather_each(
            &context.lds.words,
            &indices,
            exec,
            &op.plan.offsets[..N],
            #[inline(always)]
            |dword, values| wave.write_row::<S>(op.dst + dword as u16, values, exec),
        );
        Flow::Next
    }
}

struct LdsStore<const N: usize>;

impl<const N: usize> Routine for LdsStore<N> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let Some(indices) = lds_indices::<S>(wave, op, context) else { return (op.general)(wave, op, context) };
        let (exec, words) = (wave.exec(), &mut context.lds.words);
        let origin = S::origin(&indices, 1, exec);
        for (&offset, &row) in op.plan.offsets[..N].iter().zip(&op.plan.rows) {
            let words = &mut words[offset as usize..];
            match origin.and_then(|origin| words.get_mut(origin..)?.first_chunk_mut()) {
                Some(run) => S::blend(run, wave.row(row), exec),
                None => S::scatter(words, &indices, wave.row(row), exec),
            }
        }
        Flow::Next
    }
}

/// The allocation that all lanes point into, and the dword at which each one's `dwords` dwords start.
#[inline(always)]
fn global_indices<'a, S: Simd>(
    wave: &Wave,
    op: &MicroOp,
    context: &Context<'a>,
    dwords: usize,
    writes: bool,
) -> Option<(&'a [AtomicU64], Lanes)> {
    let (instruction, exec, row) = (op.instruction(), wave.exec(), usize::from(op.src[Instruction::ADDRESS].row));
    let mut base = op.src[Instruction::BASE].qword(wave);
    if op.has(Flags::ADDR64) {
        let descriptor = Descriptor::read(wave, &op.src[Instruction::BASE]);
        base = descriptor.pointer()? + u64::from(op.src[Instruction::SOFFSET].dword(wave, 0));
    }
    let is_wide = matches!(instruction.src[Instruction::BASE], gcnsim_isa::Operand::None) || op.has(Flags::ADDR64);
    let (low, high) = (wave.rows.get(row)?, if is_wide { wave.rows.get(row + 1)? } else { &Lanes::ZERO });
    let page = high[first_lane(exec)];
    // The base is taken as a signed distance from a page, so that with offsets below 2^31 no sum carries.
    let base = base.wrapping_add_signed(instruction.imm.into()).wrapping_add(u64::from(page) << 32);
    let (words, last) =
        context.machine.memory().page((base.wrapping_add(1 << 31) >> 32) as u32, 4 * dwords as u32, writes)?;
    let indices = low.apply(|low| low.wrapping_add(base as u32).rotate_right(2));
    let tested =
        Lanes::from_fn(|lane| if (high[lane] ^ page) | low[lane] >> 31 == 0 { indices[lane] } else { u32::MAX });
    let applies = context.observer.is_none() && !S::any_above(&tested, last.min(i32::MAX as u32) / 4, exec);
    applies.then_some((words, indices))
}

struct GlobalLoad<const N: usize>;

impl<const N: usize> Routine for GlobalLoad<N> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let Some((words, indices)) = global_indices::<S>(wave, op, context, N, false) else {
            return (op.general)(wave, op, context);
        };
        let exec = wave.exec();
        if exec == ALL_LANES
            && let Some(origin) = S::origin(&indices, N as u32, exec)
        {
            let mut block = [[0; WAVE_LANES]; N];
            for (row, lanes) in block.iter_mut().enumerate() {
                *lanes = S::load_row(words, origin + row * WAVE_LANES).0;
            }
            let block = block.as_flattened().as_chunks::<N>().0;
            for dword in 0..N {
                wave.write_row::<S>(op.dst + dword as u16, &Lanes::from_fn(|lane| block[lane][dword]), ALL_LANES);
            }
            return Flow::Next;
        }
        for dword in 0..N {
            let values = S::gather_shared(words, &indices.apply(|index| index.wrapping_add(dword as u32)), exec);
            wave.write_row::<S>(op.dst + dword as u16, &values, exec);
        }
        Flow::Next
    }
}

struct GlobalStore<const N: usize>;

impl<const N: usize> Routine for GlobalStore<N> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let data = wave.rows.get(op.src[Instruction::DATA].row.into()..).and_then(<[Lanes]>::first_chunk::<N>);
        let (Some(data), Some((words, indices))) = (data, global_indices::<S>(wave, op, context, N, true)) else {
            return (op.general)(wave, op, context);
        };
        let exec = wave.exec();
        if exec == ALL_LANES
            && let Some(origin) = S::origin(&indices, N as u32, exec)
        {
            let mut block = [[0; N]; WAVE_LANES];
            for (lane, dwords) in block.iter_mut().enumerate() {
                *dwords = std::array::from_fn(|dword| data[dword][lane]);
            }
            for (row, values) in block.as_flattened().as_chunks().0.iter().enumerate() {
                S::store_row(words, origin + row * WAVE_LANES, &Lanes(*values));
            }
        } else if N == 2 {
            // It may be an atomic store, whose halves must not part.
            return (op.general)(wave, op, context);
        } else {
            for (dword, values) in (0..).zip(data) {
                S::scatter_shared(words, &indices.apply(|index| index.wrapping_add(dword)), values, exec);
            }
        }
        Flow::Next
    }
}
