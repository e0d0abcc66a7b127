//! The steps that hold a value to its attributes and metadata, and a function to what it says of its launch.

use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::{Parts, Translator};
use crate::arithmetic::{Compute, Floats, Operation};
use crate::routine::{Action, Demand, Operand};
use crate::value::ones;

impl Translator<'_> {
    pub(super) fn demand(&mut self, demand: Demand, value: Operand) {
        let is_test = matches!(demand, Demand::Assumption | Demand::Returned);
        if !self.as_constant(value).is_some_and(|value| value.is_exact() && (!is_test || value.bits != 0)) {
            self.act(Action::Demand(demand), &[value]);
        }
    }

    pub(super) fn give_up(&mut self, reason: impl Into<String>) {
        if self.launch.verifies() {
            self.act(Action::GiveUp(reason.into()), &[]);
        }
    }

    fn compare(&mut self, predicate: IntPredicate, width: u32, value: Operand, bits: u128) -> Operand {
        let operands = [value, self.number(bits & ones(width))];
        self.compute(Compute::new(Operation::ICmp(predicate), width).giving(1), &operands)
    }

    fn is_in_ranges(&mut self, value: Operand, width: u32, ranges: &RangeList) -> Operand {
        let mut is_in = self.number(0u8);
        for &(first, end) in ranges {
            let operands = [value, self.number(first)];
            let offset = if first == 0 { value } else { self.apply(Operation::Binary(BinOp::Sub), width, &operands) };
            let is_here = self.compare(IntPredicate::Ult, width, offset, end.wrapping_sub(first));
            is_in = if ranges.len() == 1 {
                is_here
            } else {
                self.apply(Operation::Binary(BinOp::Or), 1, &[is_in, is_here])
            };
        }
        is_in
    }

    /// For each promise about a scalar's bits, whether it holds.
    fn tests(&mut self, value: Operand, ty: Type, promises: &Promises) -> Result<Parts> {
        let shape = self.shape(ty)?;
        let mut tests: Parts =
            promises.ranges.iter().map(|ranges| self.is_in_ranges(value, shape.width, ranges)).collect();
        if promises.nofpclass != 0 && (self.is_float(ty) || self.is_bfloat(ty)) {
            let (value, width) = if self.is_bfloat(ty) { (self.widened(value), 32) } else { (value, shape.width) };
            let class = Compute::new(Operation::Intrinsic(Intrinsic::IsFpClass), width).giving(1);
            let operands = [value, self.number(!promises.nofpclass)];
            tests.push(
                self.compute(Compute { floats: Floats { operands: 1, arity: 2, result: false }, ..class }, &operands),
            );
        }
        // Where address 0 is in use, the back end takes `nonnull` to mean that it is not all ones.
        let nonnull = promises.nonnull && shape.is_pointer && shape.width == 64;
        if promises.nonnull && shape.is_pointer && !nonnull {
            tests.push(self.compare(IntPredicate::Ne, shape.width, value, u128::MAX));
        }
        let align = promises.align.unwrap_or(1);
        if shape.is_pointer && (nonnull || align > 1) {
            tests.push(
                self.compute(Compute::new(Operation::PointerIs { align, nonnull }, shape.width).giving(1), &[value]),
            );
        }
        Ok(tests)
    }

    /// The value, or poison where it breaks a promise. Some promises make that undefined behaviour.
    pub(super) fn promised(&mut self, mut parts: Parts, ty: Type, promises: &Promises) -> Result<Parts> {
        if !self.launch.holds_promises() || *promises == Promises::default() {
            return Ok(parts);
        }
        for (part, field) in parts.iter_mut().zip(self.leaf_types(ty)?) {
            if self.has_limbs(field) {
                if !promises.ranges.is_empty() {
                    self.give_up("the range of an integer of more than 128 bits is not checked");
                }
                if promises.noundef {
                    self.demand(Demand::NoUndef, *part);
                }
                continue;
            }
            let shape = self.shape(field)?;
            for test in self.tests(*part, field, promises)? {
                if self.as_constant(test).is_none_or(|test| !test.is_exact() || test.bits == 0) {
                    *part = self.apply(Operation::PoisonUnless, shape.width, &[*part, test]);
                }
            }
            if promises.noundef {
                self.demand(Demand::NoUndef, *part);
            }
            for (size, or_null) in [(promises.dereferenceable, false), (promises.dereferenceable_or_null, true)] {
                if size > 0 && shape.is_pointer {
                    let operands = [*part, self.number(size)];
                    self.act(Action::Dereferenceable(self.space(field), or_null), &operands);
                }
            }
        }
        Ok(parts)
    }

    /// The arguments of the call being translated, held to what it says of them.
    pub(super) fn promised_arguments(&mut self, args: &[Value]) -> Result<Vec<Parts>> {
        let mut operands = self.all_values(args)?;
        for ((parts, &arg), promises) in operands.iter_mut().zip(args).zip(&self.notes().args) {
            *parts = self.promised(std::mem::take(parts), self.type_of(arg), promises)?;
        }
        Ok(operands)
    }

    pub(super) fn demand_returned(&mut self, result: &[Operand], argument: &[Operand], ty: Type) -> Result<()> {
        for ((&result, &argument), width) in result.iter().zip(argument).zip(self.widths(ty)?) {
            if result != argument && self.launch.holds_promises() {
                let is_equal = Compute::new(Operation::ICmp(IntPredicate::Eq), width).giving(1);
                let is_equal = self.compute(is_equal, &[result, argument]);
                self.demand(Demand::Returned, is_equal);
            }
        }
        Ok(())
    }

    /// An operand bundle of `llvm.assume`.
    pub(super) fn assume_bundle(&mut self, bundle: &Bundle) -> Result<()> {
        let held = Promises { noundef: true, ..Promises::default() };
        let number = |position: usize| self.module.as_int(*bundle.operands.get(position)?);
        let is_pointer = |value: Value| self.module.types.space(self.type_of(value)).is_some();
        let (value, promises) = match (&*bundle.tag, &bundle.operands[..]) {
            ("ignore" | "cold", _) => return Ok(()),
            ("noundef", &[value]) => (self.value(value)?, held),
            ("nonnull", &[value]) => (self.value(value)?, Promises { nonnull: true, ..held }),
            ("align", &[pointer, _, ref offset @ ..])
                if is_pointer(pointer)
                    && let Some(align) = number(1) =>
            {
                let mut address = self.value(pointer)?;
                if let Some(&offset) =
                    offset.first().filter(|&&it| self.module.types.int_bits(self.type_of(it)).is_some())
                {
                    let width = self.width(offset)?;
                    let operands = [self.number(0u8), self.scalar(offset)?];
                    let back = self.apply(Operation::Binary(BinOp::Sub), width, &operands);
                    address[0] = self.offset(&[address[0], back], width, 1, self.width(pointer)?);
                }
                // With an alignment that is no power of two, only null will do.
                let align = if align.is_power_of_two() { align.min(1 << 31) as u32 } else { 1 << 31 };
                (address, Promises { align: Some(align), ..held })
            }
            (tag @ ("dereferenceable" | "dereferenceable_or_null"), &[pointer, size])
                if is_pointer(pointer) && self.module.types.int_bits(self.type_of(size)).is_some() =>
            {
                let operands = [self.scalar(pointer)?, self.scalar(size)?];
                self.act(
                    Action::Dereferenceable(self.space(self.type_of(pointer)), tag != "dereferenceable"),
                    &operands,
                );
                return Ok(());
            }
            ("separate_storage", &[first, second]) if is_pointer(first) && is_pointer(second) => {
                let operands = [self.scalar(first)?, self.scalar(second)?];
                self.act(Action::Separate([first, second].map(|side| self.space(self.type_of(side)))), &operands);
                return Ok(());
            }
            (tag, _) => {
                self.give_up(format!("the assumption \"{tag}\" is not checked"));
                return Ok(());
            }
        };
        self.promised(value, self.type_of(bundle.operands[0]), &promises).map(drop)
    }

    /// What a function says of the launches that reach it.
    pub(super) fn promise_launch(&mut self) {
        let grid = self.launch.dispatch.grid;
        let numbers = |name: &str| -> Vec<u32> {
            let list = self.func.attributes.get(name).unwrap_or_default().split(',');
            list.map_while(|number| number.trim().parse().ok()).collect()
        };
        let has_too_many = numbers("amdgpu-max-num-workgroups")
            .into_iter()
            .zip(grid.groups())
            .any(|(most, count)| most != 0 && count > most);
        if let [least, most] = numbers("amdgpu-flat-work-group-size")[..]
            && !(least..=most).contains(&grid.group_items())
        {
            self.give_up("the workgroup's size is outside \"amdgpu-flat-work-group-size\"");
        }
        if has_too_many && self.launch.holds_promises() {
            self.act(Action::Undefined("the launch exceeds \"amdgpu-max-num-workgroups\"".into()), &[]);
        }
    }
}
