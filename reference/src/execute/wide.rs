//! Takes an operation on wide integers, whose limbs lie in several slots.

use num_bigint::BigInt;

use super::Executor;
use crate::arithmetic::{Operation, WideCompute, WideResult};
use crate::report::Stop;
use crate::routine::Step;
use crate::value::{Cause, Definedness, Scalar, lanes, limb_widths, ones};

impl Executor<'_, '_> {
    pub(super) fn compute_wide(&mut self, step: &Step, compute: &WideCompute) -> Result<(), Stop> {
        use gcnsim_ir::BinOp::{SDiv, SRem, UDiv, URem};
        for lane in lanes(self.frame.active) {
            let limbs: Vec<Scalar> =
                (0..step.operands.len()).map(|position| self.input(step, position, lane)).collect();
            let mut rest = &limbs[..];
            let mut last = rest;
            let join = |&width: &u32| {
                (last, rest) = rest.split_at(limb_widths(width).count());
                last.iter().rev().fold(BigInt::ZERO, |high, limb| (high << 64) | BigInt::from(limb.bits))
            };
            let operands: Vec<BigInt> = compute.from.iter().map(join).collect();
            if matches!(compute.operation, Operation::Binary(UDiv | SDiv | URem | SRem)) {
                last.iter().try_for_each(|&limb| self.known(limb, lane, "a divisor").map(drop))?;
            }
            let poison = limbs.iter().map(|limb| limb.state).find(|state| state.is_poison());
            let open = limbs.iter().filter_map(|limb| limb.state.cause()).max().map(Definedness::MaybePoison);
            let (value, state) = match compute.evaluate(&operands) {
                Some(WideResult::Value(value)) => (value, Definedness::Exact),
                Some(WideResult::Poison) => (BigInt::ZERO, Definedness::Poison(self.place)),
                Some(WideResult::Undefined(cause)) if open.is_none() => {
                    self.undefined(lane, || cause.into())?;
                    (BigInt::ZERO, Definedness::MaybePoison(Cause::Fault))
                }
                Some(WideResult::Undefined(_)) => (BigInt::ZERO, Definedness::Exact),
                None => {
                    return Err(self.unsupported("unsupported operation on an integer of more than 128 bits".into()));
                }
            };
            let state = poison.or(open).unwrap_or(state);
            for (index, width) in limb_widths(compute.width).enumerate() {
                let bits = u128::try_from((&value >> (64 * index)) & BigInt::from(ones(width))).unwrap_or(0);
                self.result(step, index).set(lane, Scalar { bits, state });
            }
        }
        Ok(())
    }
}
