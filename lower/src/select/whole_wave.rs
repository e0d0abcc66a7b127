//! Whole-wave mode: the operand's arithmetic is selected again, with more lanes active.
//!
//! Inactive lanes keep values of their own in the ordinary VGPRs, so what is written here gets registers apart.

use gcnsim_ir::{EntityRef, InstId, Intrinsic, Op, Value, WholeWaveSlice};
use gcnsim_isa::Op::{SMovB64, SWqmB64, VMovB32};
use gcnsim_isa::{Operand, Register, Result};

use super::builder::{Parts, pair, parts_of};
use super::selector::{Selector, unsupported};
use crate::mir::{Bank, Cell, Inst};

impl Selector<'_> {
    fn replace_value(&mut self, value: Value, parts: Parts) -> Parts {
        match value {
            Value::Arg(index) => std::mem::replace(&mut self.args[index as usize], parts),
            Value::Inst(id) => std::mem::replace(&mut self.values[id], parts),
            Value::Const(_) => parts,
        }
    }

    pub(super) fn whole_wave(&mut self, intrinsic: Intrinsic, root: Value) -> Result<Parts> {
        if !self.func.is_entry() {
            return unsupported("whole-wave mode in a function that is not inlined");
        }
        let slice = WholeWaveSlice::of(self.func, root, |id: InstId| self.graph.node_of[id] == self.node)?;
        let mut inputs = Vec::new();
        for &input in &slice.inputs {
            let parts = self.value(input);
            let is_uniform = self.is_uniform(input);
            inputs.push(parts.into_iter().map(|part| if is_uniform { self.first_lane(part) } else { part }).collect());
        }
        let mut own_values = Vec::new();
        for &id in &slice.members {
            if let Op::Intrinsic { intrinsic: Intrinsic::SetInactive, ref args } = self.func[id].op {
                own_values.push(self.dword(args[0]));
            }
        }
        let mut own_values = own_values.into_iter();

        let own_lanes = self.saved_exec();
        let first_cell = self.b.code.cells.len();
        let widen = match intrinsic {
            Intrinsic::StrictWqm => Inst::new(SWqmB64).src(0, Register::EXEC),
            _ => Inst::new(SMovB64).src(0, Operand::Integer(-1)),
        };
        self.b.push(widen.dst(Register::EXEC));
        self.b.forget_results();
        self.in_whole_wave = true;
        let mut outer = Vec::new();
        for (&input, parts) in slice.inputs.iter().zip(inputs) {
            outer.push((input, self.replace_value(input, parts)));
        }
        for &id in &slice.members {
            let parts = match self.func[id].op {
                Op::Intrinsic { intrinsic: Intrinsic::SetInactive, ref args } if let Some(own) = own_values.next() => {
                    let other = self.dword(args[1]);
                    Parts::from_elem(self.b.blend(pair(&parts_of(own_lanes)), own, other), 1)
                }
                Op::Intrinsic { intrinsic: Intrinsic::StrictWwm | Intrinsic::StrictWqm, ref args } => {
                    self.value(args[0])
                }
                _ => self.operation(id)?,
            };
            outer.push((id.into(), self.replace_value(id.into(), parts)));
        }
        let result = self.dword(root);
        for (value, parts) in outer {
            self.replace_value(value, parts);
        }
        self.in_whole_wave = false;
        self.b.forget_results();
        for cell in (first_cell..self.b.code.cells.len()).map(Cell::new) {
            self.b.code.cells[cell].is_whole_wave = self.b.code.cells[cell].whole.bank == Bank::Vector;
        }
        self.b.push(Inst::new(SMovB64).dst(Register::EXEC).src(0, own_lanes));
        let copy = self.b.vector_inst(VMovB32, &[result.into()]);
        Ok(self.b.complete(copy))
    }
}
