//! Uninitialised values on their way between registers and memory.

use bitvec::vec::BitVec;
use gcnsim_isa::{Action, Addressing, Atomic};
use gcnsim_launch::host::vectorised;
use smallvec::SmallVec;

use super::registers::{Form, Origin, PrivateDword, Registers, Taint};
use super::report_at;
use crate::checks::Execution;
use crate::checks::findings::{Address, Findings};
use crate::checks::footprint::{Footprint, LINE_BYTES};
use crate::host::lanes::{first_lane, lanes_of};
use crate::host::simd::{Portable, Simd};
use crate::semantics::memory::transposed_from;
use crate::state::observer::{AccessKind, MemoryAccess, Space};

/// A bit for each byte of LDS that nothing has written, and so a word for each line.
#[derive(Default)]
pub(super) struct LdsShadow(BitVec<u64>);

impl LdsShadow {
    /// What lies beyond `unwritten` is left to the bounds check.
    pub fn reset(&mut self, bytes: usize, unwritten: usize) {
        self.0.clear();
        self.0.resize(unwritten, true);
        self.0.resize(bytes.next_multiple_of(LINE_BYTES as usize), false);
    }

    fn is_written(&self, footprint: Footprint) -> bool {
        let lines = self.0.as_raw_slice();
        footprint.pieces().all(|piece| lines.get(piece.line as usize).is_none_or(|line| line & piece.bytes == 0))
    }

    fn write(&mut self, footprint: Footprint) {
        for piece in footprint.pieces() {
            self.0.as_raw_mut_slice().get_mut(piece.line as usize).into_iter().for_each(|line| *line &= !piece.bytes);
        }
    }

    /// Whether a byte that nothing wrote is where alignment would leave a gap in a struct: at the end of an aligned
    /// block that starts with a member, beside a block of that size that is all written.
    fn is_padding(&self, byte: usize) -> bool {
        [2, 4, 8, 16].into_iter().any(|size| {
            let start = byte - byte % size;
            let is_member = |start: usize| self.0.get(start..start + size).is_some_and(|block| block.not_any());
            !self.0[start]
                && self.0[byte..start + size].all()
                && (is_member(start + size) || start.checked_sub(size).is_some_and(is_member))
        })
    }

    /// What the lanes of a read get in one dword of their result.
    fn read(&self, access: &MemoryAccess, dword: usize, pc: u32) -> Taint {
        let width = (access.bytes as usize).min(4);
        let mut taint = Taint::default();
        let mut is_padding = true;
        let mut all_are_partial = true;
        for lane in lanes_of(access.lanes) {
            let start = access.low[lane] as usize + 4 * dword;
            let Some(bytes) = self.0.get(start..start + width) else { continue };
            let Some(first) = bytes.first_one() else { continue };
            let source = Origin::Lds { address: (start + first) as u32, lane: lane as u8 };
            taint = taint.or(Taint { bits: 1 << lane, pc, source, ..Taint::default() });
            taint.set_bytes |= bytes.iter_zeros().fold(0, |set, byte| set | (1 << byte));
            all_are_partial &= !bytes.all();
            is_padding = is_padding && bytes.iter_ones().all(|byte| self.is_padding(start + byte));
        }
        // A whole dword of padding comes with the rest of its struct, or in every one of several. A hole in an array
        // does neither.
        let first = first_lane(access.lanes);
        let is_in_struct = access.bytes > 4 || lanes_of(access.lanes).any(|lane| access.low[lane] != access.low[first]);
        if is_padding && (all_are_partial || (taint.bits == access.lanes && is_in_struct)) {
            taint.form = Form::Padding;
        }
        taint
    }
}

/// The lanes of one dword of a transposing read, all of whose elements come from spoilt dwords of `fetched`.
fn transposed(fetched: [Taint; 2], bits: u8, dword: usize) -> Taint {
    let per_dword = 32 / usize::from(bits);
    let is_spoilt = |lane: &usize| {
        let mut sources = (0..per_dword).map(|place| transposed_from(bits, *lane, dword * per_dword + place));
        sources.all(|(from, element)| (fetched[element / per_dword].bits >> from) & 1 != 0)
    };
    fetched[0].or(fetched[1]).with(lanes_of(u64::MAX).filter(is_spoilt).map(|lane| 1 << lane).sum())
}

/// The memory instruction under way.
#[derive(Default)]
pub(super) struct Transit {
    /// For each dword of its data; empty if all is well.
    data: SmallVec<[Taint; 4]>,
    /// The dwords that its accesses so far have moved, in LDS and in private memory.
    moved: [usize; 2],
}

impl Transit {
    #[inline]
    pub fn reset(&mut self) {
        self.data.clear();
        self.moved = [0; 2];
    }

    pub fn carry(&mut self, data: impl Iterator<Item = Taint>) {
        self.data.extend(data);
    }

    #[inline]
    pub fn access(
        &mut self,
        step: &Execution,
        access: &MemoryAccess,
        footprint: Footprint,
        registers: &mut Registers,
        lds: &mut LdsShadow,
        findings: &mut Findings,
    ) {
        let dwords = access.bytes.div_ceil(4) as usize;
        if access.space == Space::Scratch {
            let first = self.advance(1, dwords);
            return (0..dwords).for_each(|dword| self.private(step, access, first + dword, dword, registers));
        }
        if !self.data.is_empty() {
            self.judge_data(step, access, findings);
        }
        if access.space != Space::Lds {
            return;
        }
        let first = self.advance(0, dwords);
        let outputs = &step.facts.outputs;
        if access.kind != AccessKind::Write && !outputs.is_empty() && !lds.is_written(footprint) {
            let read = |dword| lds.read(access, dword, step.facts.pc);
            for (dword, &number) in outputs.iter().skip(first).take(dwords).enumerate() {
                let taint = match step.facts.instruction.info().access.map(|access| access.addressing) {
                    Some(Addressing::Transposed { bits }) => transposed([read(0), read(1)], bits, dword),
                    _ => read(dword),
                };
                registers.write(number, access.lanes, taint);
            }
        }
        // Any other atomic makes its result from the old value.
        let swaps = || step.facts.action() == Some(Action::Atomic(Atomic::Swap));
        if access.kind == AccessKind::Write || (access.kind == AccessKind::Atomic && swaps()) {
            lds.write(footprint);
        }
    }

    fn advance(&mut self, space: usize, dwords: usize) -> usize {
        self.moved[space] += dwords;
        self.moved[space] - dwords
    }

    fn judge_data(&self, step: &Execution, access: &MemoryAccess, findings: &mut Findings) {
        let is_store = access.kind == AccessKind::Write;
        for (index, taint) in self.data.iter().enumerate() {
            let lanes = taint.bits & access.lanes;
            let is_padding = is_store && (taint.form == Form::Padding || self.is_gap(index, access.lanes));
            if lanes == 0 || is_padding || (taint.is_partial() && access.bytes < 4) {
                continue;
            }
            let mut used = step.spot("used");
            used.lane = (access.space != Space::Scalar).then_some(first_lane(lanes) as u32);
            used.address = Address::of(access.space, access.address(first_lane(lanes)));
            return report_at(step, used, *taint, "is stored", findings);
        }
    }

    /// Whether a dword of a store of four is where a struct or a vector of three would have padding, in every lane.
    fn is_gap(&self, index: usize, lanes: u64) -> bool {
        let is_set = |index: usize| self.data[index].bits & lanes == 0;
        let is_unset = |index: usize| self.data[index].bits & lanes == lanes && self.data[index].form != Form::Computed;
        self.data.len() == 4
            && is_unset(index)
            && is_set(0)
            && if index == 1 { is_set(2) && is_set(3) } else { is_set(1) && is_unset(3) }
    }

    /// Private memory holds spills and locals, so it passes values on as registers do.
    fn private(
        &self,
        step: &Execution,
        access: &MemoryAccess,
        operand: usize,
        dword: usize,
        registers: &mut Registers,
    ) {
        const ROW_BYTES: u32 = 256;
        let prepared = step.view.environment.prepared();
        let untouched =
            PrivateDword { value: Taint::default(), unwritten: [if prepared.zeroed { 0 } else { u64::MAX }; 4] };
        let places = access.low.apply(|address| address & !(ROW_BYTES - 4));
        let mut loaded = Taint::default();
        let mut left = access.lanes;
        while let Some(first) = lanes_of(left).next() {
            let (row, first_byte) = ((places[first] / ROW_BYTES) as usize + dword, places[first] % 4);
            let lanes = left
                & vectorised(
                    #[inline(always)]
                    || Portable::mask(|lane| places[lane] == places[first]),
                );
            left &= !lanes;
            let bytes = (((1 << access.bytes.min(4)) - 1) << first_byte) & ALL_BYTES;
            let scratch = &mut registers.scratch;
            if access.kind == AccessKind::Read {
                loaded = loaded.or(scratch.get(row).unwrap_or(&untouched).load(bytes, lanes, step.facts.pc));
            } else if row < prepared.scratch_bytes as usize / 4 {
                scratch.resize(scratch.len().max(row + 1), untouched);
                scratch[row].store(bytes, lanes, self.data.get(operand).copied().unwrap_or_default());
            }
        }
        if loaded.bits != 0
            && let Some(&number) = step.facts.outputs.get(operand)
        {
            registers.write(number, access.lanes, loaded);
        }
    }
}

const ALL_BYTES: u8 = 0xf;

impl PrivateDword {
    fn load(&self, bytes: u8, lanes: u64, pc: u32) -> Taint {
        let touched = || lanes_of(bytes.into()).map(|byte| self.unwritten[byte] & lanes);
        let wholly = touched().fold(lanes, |all, unwritten| all & unwritten);
        let fresh = Taint { bits: wholly, pc, source: Origin::Private, ..Taint::default() };
        if bytes != ALL_BYTES {
            return self.value.within(lanes).picking(bytes).or(fresh);
        }
        let partly = touched().fold(0, |any, unwritten| any | unwritten) & !wholly;
        let set_bytes =
            (0..4).filter(|&byte| partly & !self.unwritten[byte] != 0).fold(0, |set, byte| set | (1 << byte));
        let partial = Taint { bits: partly, set_bytes, form: Form::Padding, ..fresh };
        partial.or(self.value.within(lanes)).or(fresh)
    }

    /// Part of a dword counts as set, whatever is stored there.
    fn store(&mut self, bytes: u8, lanes: u64, taint: Taint) {
        lanes_of(bytes.into()).for_each(|byte| self.unwritten[byte] &= !lanes);
        let stored = if bytes == ALL_BYTES { taint.within(lanes) } else { Taint::default() };
        self.value = stored.or(self.value.within(!lanes));
    }
}
