//! Calls and returns, by the [convention](crate::mir::convention). The launch's values come before the arguments.

use gcnsim_ir::{Convention, Type, Value};
use gcnsim_isa::Op::{SAddU32, SSubU32};
use gcnsim_isa::{Instruction, Operand, Register, Result};

use super::builder::{Part, Parts, parts_of};
use super::selector::{Selector, unsupported};
use crate::mir::convention::{CLOBBERED, FAR_OFFSET, RETURN_ADDRESS, STACK_POINTER, frame_access};
use crate::mir::{Bank, Inst, Kind, Role, VCC};

const IN_REGISTERS: usize = CLOBBERED as usize;

/// Whose frame holds the values that registers have no room for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FrameOwner {
    Own,
    Callee,
}

impl Selector<'_> {
    /// Moves a pointer past what the frame has gained at run time, or back.
    fn skip_growth(&mut self, op: gcnsim_isa::Op, pointer: Register) {
        if let Some(grown) = self.grown {
            self.b.push(Inst::new(op).dst(pointer).src(0, pointer).src(1, grown));
        }
    }

    fn overflow_access(&mut self, stores: bool, frame: FrameOwner, index: usize) -> Inst {
        let start = if frame == FrameOwner::Own { STACK_POINTER } else { FAR_OFFSET };
        if frame == FrameOwner::Callee {
            self.b.push(Inst::pseudo(Kind::FrameEnd).dst(FAR_OFFSET));
            self.skip_growth(SAddU32, FAR_OFFSET);
        }
        let (far, access) = frame_access(self.b.cpu, stores, Operand::from(start), 4 * index as u32);
        far.into_iter().for_each(|add| self.b.push(add.into()));
        Inst::from(access).ordered()
    }

    /// Puts parts in the first registers of a bank, for `user` to read.
    pub(super) fn pass(&mut self, user: &mut Inst, bank: Bank, parts: &[Part]) {
        for (register, &part) in (0..).zip(parts) {
            let pinned = self.b.pinned(bank, 1, register);
            self.b.assign(pinned, &[part]);
            user.virtuals.push((Role::Reads, pinned));
        }
    }

    fn pass_vectors(&mut self, user: &mut Inst, frame: FrameOwner, parts: &[Part]) {
        let (near, overflow) = parts.split_at(parts.len().min(IN_REGISTERS));
        for (index, &part) in overflow.iter().enumerate() {
            // In a pinned register, so that no reload comes between setting the offset and the store.
            let data = self.b.pinned(Bank::Vector, 1, 0);
            self.b.assign(data, &[part]);
            let store = self.overflow_access(true, frame, index);
            self.b.push(store.src(Instruction::DATA, data));
        }
        self.pass(user, Bank::Vector, near);
    }

    fn load_overflow(&mut self, frame: FrameOwner, count: usize) -> Parts {
        let loads = (0..count.saturating_sub(IN_REGISTERS)).flat_map(|index| {
            let load = self.overflow_access(false, frame, index);
            self.b.define(Bank::Vector, 1, load)
        });
        loads.collect()
    }

    pub(super) fn enter_from_call(&mut self) -> Result<()> {
        if matches!(self.func.convention, Convention::CsChain | Convention::CsChainPreserve) {
            return unsupported(format!("the calling convention `{}`", self.func.convention.name()));
        }
        if self.func.variadic {
            return unsupported("a function with variable arguments");
        }
        let address = self.incoming(Bank::Scalar, RETURN_ADDRESS, 2);
        self.return_address = Some(self.b.copied(Bank::Scalar, &parts_of(address)));
        let mut next = [0, 0];
        for &input in &self.plan.passed {
            let first = &mut next[input.bank() as usize];
            let parts = self.receive_input(input, std::mem::replace(first, *first + input.dwords() as u16));
            self.inputs.insert(input, parts);
        }
        let first = usize::from(next[Bank::Vector as usize]);
        let sizes: Vec<usize> = self.func.params.iter().map(|param| self.fields(param.ty).len()).collect();
        let count = first + sizes.iter().sum::<usize>();
        let overflow = count.max(self.fields(self.func.result).len()).saturating_sub(IN_REGISTERS);
        self.b.code.reserve(4 * overflow as u64, 4);
        let mut dwords: Parts =
            (first..count.min(IN_REGISTERS)).flat_map(|at| self.receive(Bank::Vector, at as u16, 1)).collect();
        dwords.extend(self.load_overflow(FrameOwner::Own, count));
        for (param, size) in self.func.params.iter().zip(sizes) {
            let own: Parts = dwords.drain(..size).collect();
            let parts = self.with_masks(param.ty, &own);
            self.args.push(parts);
        }
        Ok(())
    }

    pub(super) fn return_to_caller(&mut self) {
        let results: Parts = self.results.iter().copied().flat_map(parts_of).collect();
        let mut leave = Inst::pseudo(Kind::Return);
        self.pass_vectors(&mut leave, FrameOwner::Own, &results);
        let address = self.b.pinned(Bank::Scalar, 2, RETURN_ADDRESS);
        self.b.assign(address, &self.return_address.map(parts_of).unwrap_or_default());
        self.b.push(leave.src(0, address));
    }

    pub(super) fn call(&mut self, callee: Value, args: &[Value], ty: Type) -> Result<Parts> {
        if self.live.is_some() {
            return unsupported("a call in whole-quad mode");
        }
        if self.module.as_function(callee).is_some_and(|func| self.module[func].is_entry())
            || self.width(self.ty(callee)) != 2
        {
            return unsupported("a call to an entry point, or through a pointer that has not 64 bits");
        }
        let mut passed = [Parts::new(), Parts::new()];
        self.plan.passed.iter().for_each(|input| passed[input.bank() as usize].extend_from_slice(&self.inputs[input]));
        let [scalars, mut vectors] = passed;
        for &arg in args {
            let parts = self.value(arg);
            vectors.extend(self.without_masks(self.ty(arg), &parts));
        }
        let count = self.fields(ty).len();
        let results = self.for_each_distinct(&[callee], |s, target| {
            let mut call = Inst::pseudo(Kind::Call).src(0, s.b.sgprs(target));
            s.pass_vectors(&mut call, FrameOwner::Callee, &vectors);
            s.pass(&mut call, Bank::Scalar, &scalars);
            let [changed, sgprs] = [Bank::Vector, Bank::Scalar].map(|bank| s.b.pinned(bank, IN_REGISTERS, 0));
            let vcc = s.b.pinned(Bank::Scalar, Register::VCC.count.into(), VCC);
            s.skip_growth(SAddU32, STACK_POINTER);
            s.b.push([changed, sgprs, vcc].into_iter().fold(call, |call, slice| call.with(Role::Writes, slice)));
            s.skip_growth(SSubU32, STACK_POINTER);
            let copies =
                changed.singles().take(count).map(|result| Part::Cell(s.b.copied(Bank::Vector, &parts_of(result))));
            let mut results: Parts = copies.collect();
            results.extend(s.load_overflow(FrameOwner::Callee, count));
            Ok(results)
        })?;
        Ok(self.with_masks(ty, &results))
    }
}
