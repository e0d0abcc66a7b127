//! The fields of matrix instructions and of the accumulator moves. A scaled product is two instructions' words.

use super::operands::{Kinds, Slot, Slot::*};
use super::wire::Wire;
use crate::{Features, Instruction, Matrix, MatrixKind, Modifiers, Op, Operand, Processor, Result};

/// Each scaled product, and the unscaled one that its last two words are.
const SCALED: [(Op, Op); 2] = [
    (Op::VMfmaScaleF3216x16x128F8f6f4, Op::VMfmaF3216x16x128F8f6f4),
    (Op::VMfmaScaleF3232x32x64F8f6f4, Op::VMfmaF3232x32x64F8f6f4),
];
/// In the third word: the scales count.
pub(super) const USES_SCALES: u64 = 1 << 11;

impl Instruction {
    /// A scaled product as the loading of its scales, and the product itself.
    pub(super) fn unscaled(&self) -> Option<[Instruction; 2]> {
        let &(_, op) = SCALED.iter().find(|pair| pair.0 == self.op)?;
        let Modifiers { op_sel, op_sel_hi, .. } = self.modifiers;
        let mut scales = Instruction::new(Op::VMfmaLdScaleB32).with_sources(&self.src[3..]);
        scales.modifiers = Modifiers { op_sel: op_sel >> 3, op_sel_hi: op_sel_hi >> 3, ..Modifiers::default() };
        let modifiers = Modifiers { op_sel: op_sel & 7, op_sel_hi: op_sel_hi & 7, ..self.modifiers };
        Some([scales, Instruction { op, modifiers, ..*self }.with_src(3, Operand::None).with_src(4, Operand::None)])
    }

    /// The inverse of [`Instruction::unscaled`].
    pub(super) fn scaled_by(self, scales: &Instruction) -> Option<Instruction> {
        let &(op, _) = SCALED.iter().find(|pair| pair.1 == self.op)?;
        let Modifiers { op_sel, op_sel_hi, .. } = scales.modifiers;
        let modifiers = Modifiers { op_sel: op_sel << 3, op_sel_hi: op_sel_hi << 3, ..self.modifiers };
        Some(Instruction { op, modifiers, ..self }.with_src(3, scales.src[0]).with_src(4, scales.src[1]))
    }
}

/// Whether C and D may be VGPRs.
fn is_unified(cpu: Processor) -> bool {
    cpu.has(Features::GFX90A_INSTS)
}

impl Wire<'_> {
    pub fn accumulator_move(&mut self) -> Result<()> {
        let op = self.read.op;
        if op == Op::VAccvgprMovB32 {
            self.vector_registers(Dst, 17, Some(1), Kinds::AGPR)?;
        } else {
            self.vector_registers(Dst, 0, Some(1), if op == Op::VAccvgprReadB32 { Kinds::VGPR } else { Kinds::AGPR })?;
            // LLVM sets the unused `op_sel_hi`.
            self.bit(14, true);
            self.field(59, 2, 3);
            self.ignore(41, 18);
        }
        let kinds = match op {
            Op::VAccvgprWriteB32 if is_unified(self.cpu) => Kinds::VGPR | Kinds::SCALAR,
            Op::VAccvgprWriteB32 => Kinds::VGPR | Kinds::INLINE,
            _ => Kinds::AGPR,
        };
        self.operand(Src(0), if op == Op::VAccvgprMovB32 { 0 } else { 32 }, 9, kinds)
    }

    pub fn matrix(&mut self, row: Matrix) -> Result<()> {
        let given = self.given.modifiers;
        let is_sparse = row.kind == MatrixKind::Sparse;
        self.read.modifiers.cbsz = self.field(8, 3, given.cbsz.into()) as u8;
        if !row.chooses_elements() {
            self.read.modifiers.abid = self.field(11, 4, given.abid.into()) as u8;
        }
        if !is_sparse {
            self.read.modifiers.blgp = self.field(61, 3, given.blgp.into()) as u8;
        }
        let matrix = self.read.matrix().ok_or_else(|| self.error("takes a format from 0 to 4 in `cbsz` and `blgp`"))?;
        let [a, b, d] = matrix.dwords();
        let results = if is_unified(self.cpu) { self.file_bit(15, &[Dst]) } else { Kinds::AGPR };
        self.vector_registers(Dst, 0, Some(d), results)?;
        for (index, dwords) in [a, b].into_iter().enumerate() {
            let file = self.file_bit(59 + index as u32, &[Src(index)]);
            self.sized_operand(Src(index), 32 + 9 * index as u32, 9, file, dwords)?;
        }
        if is_sparse {
            return self.operand(Src(2), 50, 9, Kinds::VGPR);
        }
        let constants = if is_unified(self.cpu) { Kinds::INLINE | Kinds::SPECIAL } else { Kinds::empty() };
        self.operand(Src(2), 50, 9, results | constants)?;
        match (self.read.dst.register(), self.read.src[2].register()) {
            (Some(d), Some(c)) if d.count > 4 && d != c && d.overlaps(c) => {
                Err(self.error(format_args!("cannot write `{d}`, which is part of what it adds, `{c}`")))
            }
            _ => Ok(()),
        }
    }

    /// A bit that says whether these operands are AGPRs or VGPRs.
    pub fn file_bit(&mut self, at: u32, slots: &[Slot]) -> Kinds {
        let is_given = slots.iter().any(|&slot| self.given[slot].is_agpr());
        if self.bit(at, is_given) { Kinds::AGPR } else { Kinds::VGPR }
    }
}
