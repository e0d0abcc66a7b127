//! `memory-fault`: a misaligned access whose low address bits the hardware drops, so that it reaches other bytes.

use gcnsim_isa::{Action, Addressing, Features, Flags, Format, Instruction, Processor};
use gcnsim_launch::FindingKind;

use super::Execution;
use super::findings::{Address, Findings};
use crate::host::lanes::{Lanes, lanes_of};
use crate::state::observer::{MemoryAccess, Space};

/// The bits that the processor drops from this instruction's addresses.
pub(super) fn dropped_bits(cpu: Processor, instruction: &Instruction) -> u32 {
    let row = instruction.info();
    let Some(access) = row.access else { return 0 };
    let size_bits = u32::from(access.bytes).next_power_of_two() - 1;
    let is_exact_in_lds = cpu.has(Features::UNALIGNED_DS_ACCESS) && !matches!(access.action, Action::Atomic(_));
    match (row.format(), access.addressing) {
        (Format::Smem, Addressing::Plain | Addressing::ScalarBuffer) => 3,
        (Format::Ds, Addressing::Plain | Addressing::Pair { .. }) if !is_exact_in_lds => size_bits,
        (Format::Flat, _) if !is_exact_in_lds => size_bits & 3,
        (Format::Mubuf, _) if !cpu.has(Features::UNALIGNED_BUFFER_ACCESS) && !instruction.has(Flags::IDXEN) => {
            size_bits & 3
        }
        _ => 0,
    }
}

#[inline(always)]
pub(super) fn access(step: &Execution, access: &MemoryAccess, findings: &mut Findings) {
    let instruction = &step.facts.instruction;
    let format = instruction.info().format();
    if format == Format::Flat && access.space != Space::Lds {
        return;
    }
    // The low dword of each operand is enough for the low bits of the sum.
    let wave = step.view.wave;
    let cpu = step.view.environment.processor;
    let scalar = |place: usize| match instruction.src[place].register().and_then(|register| register.number(cpu)) {
        Some(number) => wave.sgprs().get(usize::from(number)).copied().unwrap_or(0),
        None => instruction.constant(place).unwrap_or(0) as u32,
    };
    let is_pair = instruction.info().access.is_some_and(|row| matches!(row.addressing, Addressing::Pair { .. }));
    let mut shared = if is_pair { 0 } else { instruction.imm as u32 };
    if matches!(format, Format::Smem | Format::Mubuf) {
        shared = shared.wrapping_add(scalar(Instruction::BASE)).wrapping_add(scalar(Instruction::SOFFSET));
    }
    let register = instruction.src[Instruction::ADDRESS].register();
    let own = register.and_then(|register| wave.vgprs().get(usize::from(register.first))).unwrap_or(&Lanes::ZERO);
    let excess = own.apply(|own| own.wrapping_add(shared) & step.facts.dropped_bits);
    if excess.iter().fold(0, |any, excess| any | excess) != 0 {
        report(step, access, &excess, findings);
    }
}

#[cold]
fn report(step: &Execution, access: &MemoryAccess, excess: &Lanes, findings: &mut Findings) {
    let Some(lane) = lanes_of(access.lanes).find(|&lane| excess[lane] != 0) else { return };
    let verb = access.kind.name();
    let mut spot = step.spot(verb);
    spot.lane = (access.space != Space::Scalar).then_some(lane as u32);
    spot.address = Address::of(access.space, access.address(lane).wrapping_add(excess[lane].into()));
    findings.report(FindingKind::MemoryFault, &[spot], || {
        let alignment = step.facts.dropped_bits + 1;
        format!(
            "misaligned {verb}: this instruction rounds its address down to a multiple of {alignment}, by {} here",
            excess[lane]
        )
    });
}
