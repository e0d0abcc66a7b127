//! Elements of a vector, by an index that is known only at run time. Optimisers keep small arrays in this way.

use gcnsim_ir::IntPredicate;

use super::Executor;
use crate::arithmetic::{Compute, Operation};
use crate::routine::Step;
use crate::value::{Definedness, Scalar, lanes};

impl Executor<'_, '_> {
    fn poison(&self) -> Scalar {
        Scalar { bits: 0, state: Definedness::Poison(self.place) }
    }

    /// `chosen` if an index that may be open compares so with a position, and else `other`.
    fn choose(
        &self,
        index: Scalar,
        (predicate, position): (IntPredicate, usize),
        width: u32,
        [chosen, other]: [Scalar; 2],
    ) -> Scalar {
        let position = Scalar::exact(position as u128);
        let compare = Compute::new(Operation::ICmp(predicate), 128).giving(1);
        let holds = compare.on_scalars([index, position, position], self.place).unwrap_or_default();
        Compute::new(Operation::Select, width).on_scalars([holds, chosen, other], self.place).unwrap_or_default()
    }

    /// The index, if all lanes have the same and it is inside the vector.
    fn common_index(&self, step: &Step, length: usize) -> Option<usize> {
        let (indices, active) = (self.slot(step.operands[0]), self.frame.active);
        let index = indices.bits(lanes(active).next()?);
        (active & indices.inexact == 0 && index < length as u128 && indices.holding(active, index) == active)
            .then_some(index as usize)
    }

    pub(super) fn extract(&mut self, step: &Step, width: u32) {
        let length = step.operands.len() - 1;
        if let Some(index) = self.common_index(step, length) {
            return self.copy_operand(step.operands[1 + index], step.results[0], self.frame.active);
        }
        for lane in lanes(self.frame.active) {
            let index = self.input(step, 0, lane);
            let value = if index.is_exact() && index.bits < length as u128 {
                self.input(step, 1 + index.bits as usize, lane)
            } else {
                (0..length).fold(self.poison(), |other, position| {
                    self.choose(
                        index,
                        (IntPredicate::Eq, position),
                        width,
                        [self.input(step, 1 + position, lane), other],
                    )
                })
            };
            self.output(step).set(lane, value);
        }
    }

    pub(super) fn insert(&mut self, step: &Step, width: u32) {
        let length = step.results.len();
        for position in 0..length {
            self.copy_operand(step.operands[2 + position], step.results[position], self.frame.active);
        }
        if let Some(index) = self.common_index(step, length) {
            return self.copy_operand(step.operands[1], step.results[index], self.frame.active);
        }
        for lane in lanes(self.frame.active) {
            let index = self.input(step, 0, lane);
            let new = self.input(step, 1, lane);
            if index.is_exact() && index.bits < length as u128 {
                self.result(step, index.bits as usize).set(lane, new);
                continue;
            }
            for position in 0..length {
                let old = self.input(step, 2 + position, lane);
                let value = self.choose(index, (IntPredicate::Eq, position), width, [new, old]);
                let value = self.choose(index, (IntPredicate::Ult, length), width, [value, self.poison()]);
                self.result(step, position).set(lane, value);
            }
        }
    }
}
