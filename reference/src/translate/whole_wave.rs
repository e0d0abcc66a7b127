//! Whole-wave mode: the operand's arithmetic is done again, with more lanes active.

use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::{Parts, Translator};
use crate::routine::{Action, ActiveLanes, Operand};
use crate::value::Scalar;

impl Translator<'_> {
    pub(super) fn whole_wave(&mut self, root: Value, lanes: ActiveLanes, ty: Type) -> Result<Parts> {
        let is_in_block = |id: InstId| self.flow.is_some_and(|flow| flow.blocks[id] == Some(self.block));
        let slice = match WholeWaveSlice::of(self.func, root, is_in_block) {
            Ok(slice) => slice,
            Err(error) => return self.stop_here(error, ty),
        };
        let func = self.func;
        let inputs = self.all_values(&slice.inputs)?;
        let mut active_values = Vec::new();
        for &id in &slice.members {
            if let Op::Intrinsic { intrinsic: Intrinsic::SetInactive, ref args } = func[id].op {
                active_values.push(self.value(args[0])?);
            }
        }
        let mut active_values = active_values.into_iter();

        // Without a flow, a value is taken as it is, and no cycle that it has left comes into it.
        let outer = (self.flow.take(), self.inst, std::mem::take(&mut self.values));
        self.act(Action::Activate(lanes), &[]);
        for (&input, parts) in slice.inputs.iter().zip(inputs) {
            let widths = self.widths(self.type_of(input))?;
            let known = |(part, width): (Operand, u32)| match part {
                Operand::Constant(_) => part,
                Operand::Slot(_) => {
                    let unknown = self.constant(Scalar::unspecified(0, width));
                    self.produce(Action::SetInactive, &[part, unknown])
                }
            };
            let parts = parts.into_iter().zip(widths).map(known).collect();
            self.values.insert(input, parts);
        }
        for &id in &slice.members {
            self.inst = Some(id);
            let parts = match func[id].op {
                Op::Intrinsic { intrinsic: Intrinsic::SetInactive, ref args } => {
                    let both = [active_values.next().unwrap_or_default(), self.value(args[1])?];
                    self.elementwise(&both, |this, both| this.produce(Action::SetInactive, both))
                }
                Op::Intrinsic { intrinsic: Intrinsic::StrictWwm | Intrinsic::StrictWqm, ref args } => {
                    self.value(args[0])?
                }
                ref op => self.instruction(op, func[id].ty, func[id].flags, true)?,
            };
            self.values.insert(id.into(), parts);
        }
        let whole = self.value(root)?;
        self.act(Action::Activate(ActiveLanes::Own), &[]);
        (self.flow, self.inst, self.values) = outer;
        // The copy keeps the slots that all lanes have written within this block.
        let widths = self.widths(ty)?;
        let copy = |(part, width)| self.apply(crate::arithmetic::Operation::Copy, width, &[part]);
        Ok(whole.into_iter().zip(widths).map(copy).collect())
    }
}
