//! Parameters, calls and returns.

use gcnsim_ir::*;
use gcnsim_isa::Result;
use gcnsim_launch::Argument;

use super::memory::plain_access;
use super::{Parts, Translator};
use crate::contract::{Contract, Roots};
use crate::routine::{Action, Call, Demand, Identity};

impl Translator<'_> {
    /// Gives the number of slots in which a caller passes the arguments.
    pub(super) fn parameters(&mut self) -> Result<usize> {
        let is_entry = self.id == self.launch.entry;
        let mut received = Vec::new();
        for (index, param) in self.func.params.iter().enumerate() {
            let parts = if is_entry { self.launch_argument(param, index)? } else { self.fresh(param.ty)? };
            self.define(Value::Arg(index as u32), parts.clone())?;
            received.push(parts);
        }
        let slots = if is_entry { 0 } else { self.routine.slots };
        self.promise_launch();
        self.note_caveats();
        for ((param, parts), index) in self.func.params.iter().zip(received).zip(0..) {
            let mut parts = self.promised(parts, param.ty, &param.promises)?;
            if let Some(ty) = param.attrs.byval {
                parts[0] = self.private_copy(parts[0], index, ty)?;
            }
            if param.promises.dead_on_return {
                self.give_up("what `dead_on_return` leaves behind is not followed");
            }
            self.values.insert(Value::Arg(index), parts);
        }
        Ok(slots)
    }

    fn launch_argument(&mut self, param: &Param, index: usize) -> Result<Parts> {
        let address = self.number(self.launch.argument_addresses[index]);
        if param.attrs.byref.is_some() {
            return Ok(Parts::from_elem(address, 1));
        }
        if self.launch.dispatch.arguments[index] == Argument::Lane {
            let index = self.produce(Action::Identify(Identity::Index), &[]);
            let widths = self.widths(param.ty)?;
            return Ok(self.repack(&[index], &[32], &widths));
        }
        self.load(param.ty, &[address], plain_access(Space::CONSTANT))
    }

    pub(super) fn call(&mut self, callee: Value, args: &[Value], site: &CallSite, ty: Type) -> Result<Parts> {
        let direct = self.module.as_function(callee).map(|id| &self.module[id]);
        if let Some(callee) = direct
            && self.launch.is_source()
            && let Some(parts) = self.builtin(callee, args, ty)?
        {
            return Ok(parts);
        }
        if let Some(callee) = direct.filter(|callee| !callee.has_body()) {
            let what = if callee.name.starts_with("llvm.") { "intrinsic" } else { "call to the undefined function" };
            return self.refuse(format!("{what} `{}`", callee.name), ty);
        }
        let notes = self.notes();
        let arguments = self.promised_arguments(args)?;
        for (index, parts) in arguments.iter().enumerate() {
            let own = direct.and_then(|callee| callee.params.get(index)).map(|param| &param.attrs);
            if self.launch.is_foreign() && own.into_iter().chain(site.params.get(index)).any(|attrs| attrs.inreg) {
                parts.iter().for_each(|&part| self.demand(Demand::Uniform, part));
            }
        }
        let call = Call {
            signature: self.module.call_signature(self.func, ty, args),
            convention: site.convention,
            is_direct: direct.is_some(),
            attrs: site.params.clone(),
            contract: self.contract(&notes.attributes, notes.args.iter()),
            roots: args.iter().map(|&arg| self.roots(arg)).collect(),
            escaped: self.unknown_roots(),
        };
        let operands: Parts = self.value(callee)?.into_iter().chain(arguments.iter().flatten().copied()).collect();
        let results = self.fresh(ty)?;
        self.push(Action::Call(Box::new(call)), &operands, &results);
        for (argument, _) in arguments.iter().zip(&notes.args).filter(|(_, promises)| promises.returned) {
            self.demand_returned(&results, argument, ty)?;
        }
        Ok(results)
    }

    pub(super) fn contract<'p>(
        &self,
        attributes: &Attributes,
        params: impl Iterator<Item = &'p Promises> + Clone,
    ) -> Contract {
        if self.launch.holds_promises() { Contract::new(attributes, params) } else { Contract::default() }
    }

    pub(super) fn return_value(&mut self, value: Option<Value>) -> Result<Parts> {
        let func = self.func;
        let parts = self.all_values(value.as_slice())?.pop().unwrap_or_default();
        let parts = self.promised(parts, func.result, &func.result_promises)?;
        for (param, index) in func.params.iter().zip(0..) {
            let argument = self.value(Value::Arg(index))?;
            if param.promises.returned {
                self.demand_returned(&parts, &argument, func.result)?;
            }
            if self.launch.options.audits_aliasing
                && argument.len() == 1
                && let Some(space) = self.module.types.space(param.ty)
            {
                for bytes in &param.promises.initializes {
                    self.act(Action::Initialized(space, bytes.clone()), &argument);
                }
            }
        }
        Ok(self.act(Action::Return, &parts))
    }

    /// A copy of a pointer in a function's own memory ends with the function; any other may outlast it.
    pub(super) fn promise_no_capture(&mut self, op: &Op) {
        let kept = match *op {
            Op::Store { value, pointer, .. } if self.roots(pointer) != Roots::NONE => value,
            Op::Ret(Some(value)) => value,
            _ => return,
        };
        let uncaptured = Roots::of(self.func.params.iter().map(|param| &param.promises), |it| it.nocapture);
        if self.roots(kept).meets(uncaptured) {
            self.give_up("a pointer that is said not to be captured may outlast its function");
        }
    }
}
