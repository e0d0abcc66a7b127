//! Arithmetic on a pair of 16-bit values in one dword.

use gcnsim_ir::{BinOp, InstId, Op};
use gcnsim_isa::Op as MachineOp;

use super::builder::{Part, Parts, Source};
use super::selector::Selector;

impl Selector<'_> {
    pub(super) fn packed(&mut self, id: InstId, op: MachineOp) -> Parts {
        let ty = self.func[id].ty;
        let mut sources: Vec<Source> = Vec::new();
        for operand in self.func[id].op.operands() {
            let halves = self.value(operand);
            let dword = self.pack(ty, &halves)[0];
            // What an inline constant gives to the high half differs between chips.
            sources.push(if dword.constant().is_some() { Part::Cell(self.b.sgprs(&[dword])) } else { dword }.into());
        }
        if matches!(self.func[id].op, Op::Binary { op: BinOp::Shl | BinOp::LShr | BinOp::AShr, .. }) {
            sources.reverse();
        }
        let mut inst = self.b.vector_inst(op, &sources);
        if matches!(self.func[id].op, Op::Binary { op: BinOp::FSub, .. }) {
            inst.asm.modifiers.neg = 0b10;
            inst.asm.modifiers.neg_hi = 0b10;
        }
        let result = self.b.complete(inst);
        self.unpack(ty, &result)
    }
}
