//! Arithmetic on a pair of 16-bit values in one dword.

use gcnsim_ir::{BinOp, InstId, Op};
use gcnsim_isa::Op as MachineOp;

use super::builder::{Part, Parts, Source};
use super::selector::Selector;

const MINUS_ONES: u32 = 0xbc00_bc00;

impl Selector<'_> {
    pub(super) fn packed(&mut self, id: InstId, op: MachineOp) -> Parts {
        let ty = self.func[id].ty;
        let mut dwords = Parts::new();
        for operand in self.func[id].op.operands() {
            let halves = self.value(operand);
            dwords.extend(self.pack(ty, &halves));
        }
        match self.func[id].op {
            Op::Binary { op: BinOp::Shl | BinOp::LShr | BinOp::AShr, .. } => dwords.reverse(),
            // A negated source would change the sign of a NaN, which the float policy keeps.
            Op::Binary { op: BinOp::FSub, .. } => dwords = [dwords[1], Part::Const(MINUS_ONES), dwords[0]][..].into(),
            _ => {}
        }
        // What an inline constant gives to the high half differs between chips.
        let source = |dword: Part| if dword.constant().is_some() { Part::Cell(self.b.sgprs(&[dword])) } else { dword };
        let sources: Vec<Source> = dwords.into_iter().map(source).map(Source::from).collect();
        let result = self.b.vector(op, &sources);
        self.unpack(ty, &result)
    }
}
