//! Plain loads and stores, where every lane is aligned and in range.
//!
//! These are nearly all the accesses that kernels make. One vector test tells whether a short cut applies, and if it
//! does not, the format's general handler takes over with nothing done.

use gcnsim_isa::{Action, Addressing, Atomic, Features, Flags, Format, Instruction, Processor, WAVE_LANES};

use super::descriptor::Descriptor;
use super::direct;
use super::lds::Window;
use super::transfer::{Targets, Transfer};
use crate::lanes::{Lanes, lanes_of};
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
pub(super) fn around(general: Handler, processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Handler {
    let (access, flags) = (op.access, op.instruction().modifiers.flags);
    if access.half.is_some() || op.polls || flags.intersects(Flags::LDS | Flags::TFE | Flags::IDXEN) {
        return general;
    }
    let is_pointer = matches!(op.format, Format::Flat | Format::Global) || op.has(Flags::ADDR64);
    let is_lds = op.format == Format::Ds
        && access.bytes >= 4
        && matches!(access.addressing, Addressing::Plain | Addressing::Pair { .. });
    let lds_dwords = if is_lds { plan_lds(op, processor) } else { None };
    op.general = general;
    match (access.action, lds_dwords) {
        (Action::Load, Some(dwords)) => sized!(simd, LdsLoad, dwords),
        (Action::Store, Some(dwords)) => sized!(simd, LdsStore, dwords),
        (Action::Atomic(Atomic::Add), Some(1)) => simd.handler::<LdsAdd>(),
        (Action::Load | Action::Store, _) if is_pointer => direct::handler(simd, op),
        (Action::Load | Action::Store, _) if op.format == Format::Mubuf && access.bytes == 4 => {
            simd.handler::<Private>()
        }
        _ => general,
    }
}

/// Tells the observer of the access whose data is in row `from`. `low` holds the low half of each lane's address.
#[inline(always)]
pub(super) fn report<S: Simd>(
    (space, page): (Space, u32),
    low: Lanes,
    from: u16,
    wave: &Wave,
    op: &MicroOp,
    context: &mut Context,
) {
    S::outlined(
        #[inline(always)]
        || {
            let (low, high) = (&low, &Lanes::splat(page));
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
fn plan_lds(op: &mut MicroOp, processor: Processor) -> Option<usize> {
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
    op.plan.alignment =
        if processor.has(Features::UNALIGNED_DS_ACCESS) { 2 } else { bytes.next_power_of_two().ilog2() as u8 };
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
            let low = addresses.apply(|address| address.wrapping_add(4 * plan.offsets[first]));
            report::<S>((Space::Lds, 0), low, plan.rows[first], wave, op, context);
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
        let first = descriptor.private_dword(context.machine.features, op.src[Instruction::SOFFSET].dword(wave, 0))?;
        let last_row = (wave.scratch.len() as u32).checked_sub(first + WAVE_LANES as u32)? / WAVE_LANES as u32;
        let offsets = op.src[Instruction::ADDRESS].copy::<S>(wave, 0);
        // A negative register makes the row too large, since only the general handler knows what comes of it.
        let rows = offsets
            .apply(|offset| offset.wrapping_add_signed(op.instruction().imm).rotate_right(2) | (offset & (1 << 31)));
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
