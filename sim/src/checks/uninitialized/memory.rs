//! Uninitialised values on their way between registers and memory.

use bitvec::vec::BitVec;
use gcnsim_isa::{Action, Atomic};
use smallvec::SmallVec;

use super::registers::{Registers, Source, Taint};
use super::report;
use crate::checks::Step;
use crate::checks::findings::Findings;
use crate::checks::footprint::{Footprint, LINE_BYTES};
use crate::{AccessKind, MemoryAccess, Space, lanes_of};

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

    /// What the lanes of a read get in one dword of their result.
    fn read(&self, access: &MemoryAccess, dword: usize, pc: u32) -> Taint {
        lanes_of(access.lanes).fold(Taint::default(), |all, lane| {
            let start = access.low[lane] as usize + 4 * dword;
            let bytes = self.0.get(start..start + (access.bytes as usize).min(4));
            let Some((bytes, first)) = bytes.and_then(|bytes| Some((bytes, bytes.first_one()?))) else { return all };
            let source = Source::Lds { address: (start + first) as u32, lane: lane as u8 };
            let own = Taint { bits: 1 << lane, pc, source, is_partial: !bytes.all() };
            Taint { is_partial: all.is_partial || own.is_partial, ..all.or(own) }
        })
    }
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
        step: &Step,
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
        let is_stored = |taint: &&Taint| taint.bits & access.lanes != 0 && !(taint.is_partial && access.bytes < 4);
        if let Some(&taint) = self.data.iter().find(is_stored) {
            let lanes = (access.space != Space::Scalar).then_some(taint.bits & access.lanes);
            report(step, taint, lanes, "is stored", findings);
        }
        if access.space != Space::Lds {
            return;
        }
        let (first, outputs) = (self.advance(0, dwords), &step.facts.outputs);
        if access.kind != AccessKind::Write && !outputs.is_empty() && !lds.is_written(footprint) {
            for (dword, &number) in outputs.iter().skip(first).take(dwords).enumerate() {
                registers.write(number, access.lanes, lds.read(access, dword, step.facts.pc));
            }
        }
        // Any other atomic makes its result from the old value.
        let swaps =
            || step.facts.instruction.info().access.is_some_and(|row| row.action == Action::Atomic(Atomic::Swap));
        if access.kind == AccessKind::Write || access.kind == AccessKind::Atomic && swaps() {
            lds.write(footprint);
        }
    }

    fn advance(&mut self, space: usize, dwords: usize) -> usize {
        self.moved[space] += dwords;
        self.moved[space] - dwords
    }

    /// Private memory holds spills and locals, so it passes values on as registers do.
    fn private(&self, step: &Step, access: &MemoryAccess, operand: usize, dword: usize, registers: &mut Registers) {
        const ROW_BYTES: usize = 256;
        let unwritten = Taint::default().with(if step.view.machine.prepared().zeroed { 0 } else { u64::MAX });
        let (mut loaded, mut left) = (Taint::default(), access.lanes);
        while let Some(first) = lanes_of(left).next() {
            let row_of = |lane: usize| access.low[lane] as usize / ROW_BYTES + dword;
            let (row, scratch) = (row_of(first), &mut registers.scratch);
            let lanes = lanes_of(left).filter(|&lane| row_of(lane) == row).fold(0, |lanes, lane| lanes | 1 << lane);
            left &= !lanes;
            if access.kind == AccessKind::Read {
                loaded = loaded.or(scratch.get(row).unwrap_or(&unwritten).within(lanes));
            } else if row < step.view.machine.prepared().scratch_bytes as usize / 4 {
                scratch.resize(scratch.len().max(row + 1), unwritten);
                let stored = self.data.get(operand).copied().filter(|_| access.bytes >= 4).unwrap_or_default();
                scratch[row] = stored.within(lanes).or(scratch[row].within(!lanes));
            }
        }
        if let Some(&number) = step.facts.outputs.get(operand).filter(|_| loaded.bits != 0) {
            let fresh = Taint { pc: step.facts.pc, source: Source::Private, ..loaded };
            registers.write(number, access.lanes, if loaded.source == Source::Unread { fresh } else { loaded });
        }
    }
}
