//! Plain loads and stores, where every lane is aligned and in range.
//!
//! These are nearly all the accesses that kernels make. One vector test tells whether a short cut applies, and if it
//! does not, the format's general handler takes over with nothing done.

use std::sync::atomic::{AtomicU64, Ordering};

use gcnsim_isa::{Action, Addressing, Atomic, Flags, Format, Generation, Instruction, WAVE_LANES};

use super::descriptor::Descriptor;
use super::lds::Window;
use super::transfer::{Targets, Transfer};
use crate::lanes::{ALL_LANES, Lanes, first_lane, lanes_of};
use crate::micro::{Context, Flow, Handler, MicroOp};
use crate::simd::{Routine, Simd};
use crate::wave::Wave;
use crate::{SimdLevel, Space};

macro_rules! sized {
    ($simd:ident, $routine:ident, $dwords:expr) => {
        match $dwords {
            1 => $simd.handler::<$routine<1>>(),
            2 => $simd.handler::<$routine<2>>(),
            3 => $simd.handler::<$routine<3>>(),
            _ => $simd.handler::<$routine<4>>(),
        }
    };
}

/// A handler that tries a short cut before `general`, or else `general` itself.
pub(super) fn around(general: Handler, generation: Generation, simd: SimdLevel, op: &mut MicroOp) -> Handler {
    let (access, flags) = (op.access, op.instruction().modifiers.flags);
    if access.half.is_some() || op.polls || flags.intersects(Flags::LDS | Flags::TFE | Flags::IDXEN) {
        return general;
    }
    let is_pointer = matches!(op.format, Format::Flat | Format::Global) || op.has(Flags::ADDR64);
    let is_lds = op.format == Format::Ds
        && access.bytes >= 4
        && matches!(access.addressing, Addressing::Plain | Addressing::Pair { .. });
    let lds_dwords = if is_lds { plan_lds(op, generation) } else { None };
    op.general = general;
    match (access.action, lds_dwords) {
        (Action::Load, Some(dwords)) => sized!(simd, LdsLoad, dwords),
        (Action::Store, Some(dwords)) => sized!(simd, LdsStore, dwords),
        (Action::Atomic(Atomic::Add), Some(1)) => simd.handler::<LdsAdd>(),
        (Action::Load | Action::Store, _) if is_pointer && access.bytes == 1 => simd.handler::<NarrowRun<1>>(),
        (Action::Load | Action::Store, _) if is_pointer && access.bytes == 2 => simd.handler::<NarrowRun<2>>(),
        (Action::Load, _) if is_pointer => sized!(simd, GlobalLoad, access.bytes / 4),
        (Action::Store, _) if is_pointer => sized!(simd, GlobalStore, access.bytes / 4),
        (Action::Load | Action::Store, _) if op.format == Format::Mubuf && access.bytes == 4 => {
            simd.handler::<Private>()
        }
        _ => general,
    }
}

/// Tells the observer of the access whose data is in row `from`, at `distance` bytes from the dwords `indices`.
#[inline(always)]
fn report<S: Simd>(
    (space, page): (Space, u32),
    (indices, distance): (Lanes, u32),
    from: u16,
    wave: &Wave,
    op: &MicroOp,
    context: &mut Context,
) {
    S::outlined(
        #[inline(always)]
        || {
            let (low, high) = (&indices.apply(|index| (index << 2).wrapping_add(distance)), &Lanes::splat(page));
            let transfer = Transfer { action: op.access.action, bytes: op.access.bytes.into(), from, into: op.dst };
            transfer.report(&Targets { space, lanes: wave.exec(), out_of_range: 0, low, high }, wave, op, context);
        },
    );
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
    /// How many low bits of an address must be zero.
    alignment: u8,
    /// The vector file must have so many rows.
    rows_needed: u16,
}

/// Makes the instruction's plan and tells how many dwords it has, if its offsets are aligned and distinct.
fn plan_lds(op: &mut MicroOp, generation: Generation) -> Option<usize> {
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
        op.plan.rows_needed = op.plan.rows_needed.max(if op.access.action == Action::Load { 0 } else { row + 1 });
    }
    op.plan.alignment = if generation < Generation::Gfx9 { bytes.next_power_of_two().ilog2() as u8 } else { 2 };
    Some(starts.len() * bytes as usize / 4)
}

/// The dword that each lane's address names. If there is one, the access has been reported.
#[inline(always)]
fn lds_indices<S: Simd>(wave: &Wave, op: &MicroOp, context: &mut Context) -> Option<Lanes> {
    let (plan, addresses) = (&op.plan, wave.rows.get(usize::from(op.src[Instruction::ADDRESS].row))?);
    let last = Window::lds(wave, context).bytes.checked_sub(plan.reach)?;
    // Rotating puts the bits that misalign an address on top, where they make it too large.
    let rotated = addresses.apply(|address| address.rotate_right(plan.alignment.into()));
    if S::any_above(&rotated, last >> plan.alignment, wave.exec()) || usize::from(plan.rows_needed) > wave.rows.len() {
        return None;
    }
    if context.observer.is_some() {
        std::hint::cold_path();
        let parts = if matches!(op.access.addressing, Addressing::Pair { .. }) { 2 } else { 1 };
        for first in (0..parts).map(|part| part * usize::from(op.access.bytes / 4)) {
            let place = (addresses.apply(|address| address / 4), 4 * plan.offsets[first]);
            report::<S>((Space::Lds, 0), place, plan.rows[first], wave, op, context);
        }
    }
    Some(addresses.apply(|address| address / 4))
}

/// Counting is by far the commonest use of an atomic.
struct LdsAdd;

impl Routine for LdsAdd {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let Some(indices) = lds_indices::<S>(wave, op, context) else { return (op.general)(wave, op, context) };
        let (exec, data, mut old) = (wave.exec(), wave.row(op.plan.rows[0]), Lanes::ZERO);
        let words = &mut context.lds.words[op.plan.offsets[0] as usize..];
        for lane in lanes_of(exec) {
            let word = &mut words[indices[lane] as usize];
            old[lane] = std::mem::replace(word, word.wrapping_add(data[lane]));
        }
        wave.write_row::<S>(op.dst, &old, exec);
        Flow::Next
    }
}

/// A dword of private memory that has been touched before: a spill, or an element of an array.
struct Private;

impl Private {
    #[inline(always)]
    fn indices<S: Simd>(wave: &Wave, op: &MicroOp, context: &Context) -> Option<Lanes> {
        let descriptor = Descriptor::read(wave, &op.src[Instruction::BASE]);
        let first =
            descriptor.private_dword(context.machine.generation, op.src[Instruction::SOFFSET].dword(wave, 0))?;
        let last_row = (wave.scratch.len() as u32).checked_sub(first + WAVE_LANES as u32)? / WAVE_LANES as u32;
        let offsets = op.src[Instruction::ADDRESS].copy::<S>(wave, 0);
        let rows = offsets.apply(|offset| offset.wrapping_add_signed(op.instruction().imm).rotate_right(2));
        let indices = Lanes::from_fn(|lane| (rows[lane] << WAVE_LANES.ilog2()).wrapping_add(first + lane as u32));
        (!S::any_above(&rows, last_row, wave.exec()) && context.observer.is_none()).then_some(indices)
    }
}

impl Routine for Private {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let Some(indices) = Private::indices::<S>(wave, op, context) else { return (op.general)(wave, op, context) };
        let exec = wave.exec();
        if op.access.action == Action::Load {
            let values = S::gather(&wave.scratch, &indices, exec);
            wave.write_row::<S>(op.dst, &values, exec);
        } else {
            let values = op.src[Instruction::DATA].copy::<S>(wave, 0);
            S::scatter(&mut wave.scratch, &indices, &values, exec);
        }
        Flow::Next
    }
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

/// The words that all lanes point into, each one's index there, and the words' page. An index counts dwords, or the
/// access's size if that is less.
#[inline(always)]
fn global_indices<'a, S: Simd>(
    wave: &Wave,
    op: &MicroOp,
    context: &Context<'a>,
    bytes: u32,
    writes: bool,
) -> Option<(&'a [AtomicU64], Lanes, u32)> {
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
    let nearest_page = (base.wrapping_add(1 << 31) >> 32) as u32;
    let (words, last) = context.machine.memory().page(nearest_page, bytes, writes)?;
    let unit = bytes.min(4);
    let indices = low.apply(|low| low.wrapping_add(base as u32).rotate_right(unit.ilog2()));
    // A stray high half or top bit makes the index too large.
    let tested = Lanes::from_fn(|lane| indices[lane] | (high[lane] ^ page).min(1).wrapping_neg() | low[lane] & 1 << 31);
    (!S::any_above(&tested, last.min(i32::MAX as u32) / unit, exec)).then_some((words, indices, nearest_page))
}

struct GlobalLoad<const N: usize>;

impl<const N: usize> Routine for GlobalLoad<N> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let Some((words, indices, page)) = global_indices::<S>(wave, op, context, 4 * N as u32, false) else {
            return (op.general)(wave, op, context);
        };
        let exec = wave.exec();
        if context.observer.is_some() {
            std::hint::cold_path();
            report::<S>((Space::Global, page), (indices, 0), 0, wave, op, context);
        }
        if exec == ALL_LANES
            && let Some(origin) = S::origin(&indices, N as u32, exec)
        {
            let mut block = [[0; WAVE_LANES]; N];
            for (row, lanes) in block.iter_mut().enumerate() {
                *lanes = S::load_row(words, origin + row * WAVE_LANES).0;
            }
            let block = block.as_flattened().as_chunks::<N>().0;
            for dword in 0..N as u16 {
                let row = Lanes::from_fn(|lane| block[lane][usize::from(dword)]);
                wave.write_row::<S>(op.dst + dword, &row, ALL_LANES);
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
        let (Some(data), Some((words, indices, page))) =
            (data, global_indices::<S>(wave, op, context, 4 * N as u32, true))
        else {
            return (op.general)(wave, op, context);
        };
        let exec = wave.exec();
        let origin = if exec == ALL_LANES { S::origin(&indices, N as u32, exec) } else { None };
        if N == 2 && origin.is_none() {
            // It may be an atomic store, whose halves must not part.
            return (op.general)(wave, op, context);
        } else if context.observer.is_some() {
            std::hint::cold_path();
            report::<S>((Space::Global, page), (indices, 0), op.src[Instruction::DATA].row, wave, op, context);
        }
        if let Some(origin) = origin {
            let mut block = [[0; N]; WAVE_LANES];
            for (lane, dwords) in block.iter_mut().enumerate() {
                *dwords = std::array::from_fn(|dword| data[dword][lane]);
            }
            for (row, values) in block.as_flattened().as_chunks().0.iter().enumerate() {
                S::store_row(words, origin + row * WAVE_LANES, &Lanes(*values));
            }
        } else {
            for (dword, values) in (0..).zip(data) {
                S::scatter_shared(words, &indices.apply(|index| index.wrapping_add(dword)), values, exec);
            }
        }
        Flow::Next
    }
}

/// Consecutive bytes or pairs of them, for every lane.
struct NarrowRun<const BYTES: usize>;

impl<const BYTES: usize> Routine for NarrowRun<BYTES> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let (stores, applies) =
            (op.access.action == Action::Store, wave.exec() == ALL_LANES && context.observer.is_none());
        let Some((words, indices, _)) =
            global_indices::<S>(wave, op, context, BYTES as u32, stores).filter(|_| applies)
        else {
            return (op.general)(wave, op, context);
        };
        let start = S::origin(&indices, 1, ALL_LANES).map(|origin| origin * BYTES);
        let Some(start) = start.filter(|start| !stores || start.is_multiple_of(8)) else {
            return (op.general)(wave, op, context);
        };
        let (words, mut copy) = (&words[start / 8..(start + BYTES * WAVE_LANES).div_ceil(8)], [[0; 8]; 17]);
        if stores {
            let data = op.src[Instruction::DATA].copy::<S>(wave, 0);
            for (element, value) in copy.as_flattened_mut().as_chunks_mut::<BYTES>().0.iter_mut().zip(data.iter()) {
                element.copy_from_slice(&value.to_le_bytes()[..BYTES]);
            }
            // Left in registers, the words would be put together a byte at a time.
            words
                .iter()
                .zip(std::hint::black_box(&copy))
                .for_each(|(word, &bytes)| word.store(u64::from_le_bytes(bytes), Ordering::Release));
        } else {
            copy.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.load(Ordering::Acquire).to_le_bytes());
            let elements = &copy.as_flattened()[start % 8..].as_chunks::<BYTES>().0[..WAVE_LANES];
            let sign = u32::from(op.access.signed) << (8 * BYTES - 1);
            let value = |lane: usize| elements[lane].iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
            wave.write_row::<S>(op.dst, &Lanes::from_fn(|lane| (value(lane) ^ sign).wrapping_sub(sign)), ALL_LANES);
        }
        Flow::Next
    }
}
