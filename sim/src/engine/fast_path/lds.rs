//! The fast path for loads, stores and additions of whole dwords in LDS.

use gcnsim_isa::{Action, Addressing, Atomic, Features, Instruction, Processor};

use super::report::report;
use crate::host::lanes::{Lanes, lanes_of};
use crate::host::simd::{Simd, SimdLevel};
use crate::semantics::memory::Window;
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::semantics::routine::Routine;
use crate::state::observer::Space;
use crate::state::wave::Wave;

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

pub(super) fn handler(processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Option<Handler> {
    if op.access.bytes < 4 || !matches!(op.access.addressing, Addressing::Plain | Addressing::Pair { .. }) {
        return None;
    }
    let dwords = plan_lds(op, processor)?;
    match op.access.action {
        Action::Load => Some(sized!(simd, LdsLoad, dwords)),
        Action::Store => Some(sized!(simd, LdsStore, dwords)),
        Action::Atomic(Atomic::Add) if dwords == 1 => Some(simd.handler::<LdsAdd>()),
        Action::Atomic(_) => None,
    }
}

/// Makes the instruction's plan and tells how many dwords it has, if its offsets are aligned and distinct.
fn plan_lds(op: &mut MicroOp, processor: Processor) -> Option<usize> {
    let instruction = *op.instruction();
    let bytes = u32::from(op.access.bytes);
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
        op.plan.offsets[place] = offset;
        op.plan.rows[place] = row;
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
    let plan = &op.plan;
    let addresses = wave.rows.get(usize::from(op.src[Instruction::ADDRESS].row))?;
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
        let exec = wave.exec();
        let data = wave.row(op.plan.rows[0]);
        let mut old = Lanes::ZERO;
        let words = &mut context.lds.words[op.plan.offsets[0] as usize..];
        for lane in lanes_of(exec) {
            let word = &mut words[indices[lane] as usize];
            old[lane] = std::mem::replace(word, word.wrapping_add(data[lane]));
        }
        wave.write_row::<S>(op.dst, &old, exec);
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
        let exec = wave.exec();
        let words = &mut context.lds.words;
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
