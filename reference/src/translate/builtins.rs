//! The OpenCL functions whose rules a library's body does not show: barriers, fences and asynchronous copies.

use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::{Parts, Translator};
use crate::routine::{Action, AsyncCopy, Demand};

/// A mangled function's name, and the types of its parameters.
fn demangled(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// Of what the first parameter points to, as in `PU3AS3Dv4_f`.
fn element_bytes(parameters: &str) -> Option<u64> {
    let pointee = parameters.strip_prefix("PU3AS")?.get(1..)?;
    let (length, scalar) = match pointee.strip_prefix("Dv") {
        Some(vector) => vector.split_once('_')?,
        None => ("1", pointee),
    };
    let bytes = match scalar.as_bytes() {
        [b'a' | b'c' | b'h', ..] => 1,
        [b's' | b't', ..] | [b'D', b'h', ..] => 2,
        [b'i' | b'j' | b'f', ..] => 4,
        [b'l' | b'm' | b'd', ..] => 8,
        _ => return None,
    };
    Some(bytes * u64::from(length.parse::<u8>().ok()?).next_power_of_two())
}

impl Translator<'_> {
    /// From a constant `memory_scope`.
    fn scope(&self, value: Value) -> Option<Scope> {
        let scopes = [Scope::SingleThread, Scope::Workgroup, Scope::Agent, Scope::System, Scope::Wavefront];
        scopes.get(self.module.as_int(value)? as usize).copied()
    }

    /// From a constant `memory_order`.
    fn ordering(&self, value: Value) -> Option<Ordering> {
        use Ordering::*;
        [Monotonic, Acquire, Acquire, Release, AcqRel, SeqCst].get(self.module.as_int(value)? as usize).copied()
    }

    fn fence_with(&mut self, flags: Value, ordering: Ordering, scope: Scope) -> Result<Parts> {
        let flags = self.value(flags)?;
        Ok(self.act(Action::Fence(Atomic { ordering, scope }), &flags))
    }

    /// None for any other function, whose body then runs.
    pub(super) fn builtin(&mut self, callee: &Function, args: &[Value], ty: Type) -> Result<Option<Parts>> {
        // The optimiser has yet to turn it into stores. The machine prints the text.
        if callee.name == "printf" && !callee.has_body() {
            for part in self.all_values(args)?.into_iter().flatten() {
                self.demand(Demand::Printed, part);
            }
            return Ok(Some(self.leaves(ty)?.iter().map(|_| self.number(0u8)).collect()));
        }
        let Some((name, parameters)) = demangled(&callee.name) else { return Ok(None) };
        let is_scalar = |&arg: &Value| self.leaves(self.type_of(arg)).is_ok_and(|leaves| leaves.len() == 1);
        if !args.iter().all(is_scalar) {
            return Ok(None);
        }
        let space = |value: Value| self.space(self.type_of(value));
        Ok(Some(match (name, args) {
            ("barrier" | "work_group_barrier", &[flags, ref scope @ ..]) if ty == Type::VOID => {
                let scope = scope.first().map_or(Scope::Workgroup, |&scope| self.scope(scope).unwrap_or(Scope::System));
                self.fence_with(flags, Ordering::Release, scope)?;
                let operands = self.value(flags)?;
                self.act(Action::GroupBarrier, &operands);
                self.fence_with(flags, Ordering::Acquire, scope)?
            }
            ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) if ty == Type::VOID => {
                let ordering = match name {
                    "read_mem_fence" => Ordering::Acquire,
                    "write_mem_fence" => Ordering::Release,
                    _ => Ordering::AcqRel,
                };
                self.fence_with(flags, ordering, Scope::Workgroup)?
            }
            ("atomic_work_item_fence", &[flags, ordering, scope])
                if ty == Type::VOID
                    && let Some((ordering, scope)) = self.ordering(ordering).zip(self.scope(scope)) =>
            {
                self.fence_with(flags, ordering, scope)?
            }
            ("async_work_group_copy", &[to, from, _, event])
            | ("async_work_group_strided_copy", &[to, from, _, _, event])
                if ty == self.type_of(event)
                    && let Some(element) = element_bytes(parameters) =>
            {
                let copy = AsyncCopy { to: space(to), from: space(from), element };
                let mut operands: Parts = self.all_values(args)?.into_iter().flatten().collect();
                if operands.len() == 4 {
                    operands.insert(3, self.number(1u8));
                }
                Parts::from_elem(self.produce(Action::AsyncCopy(copy), &operands), 1)
            }
            ("wait_group_events", &[count, events]) if ty == Type::VOID => {
                let action = Action::WaitForEvents { space: space(events), event_bits: self.event_bits() };
                let operands = [self.scalar(count)?, self.scalar(events)?];
                self.act(action, &operands)
            }
            _ => return Ok(None),
        }))
    }

    /// The width of `event_t`, which depends on the version of the language.
    fn event_bits(&self) -> u32 {
        let is_copy =
            |func: &&Function| demangled(&func.name).is_some_and(|(name, _)| name.starts_with("async_work_group"));
        let mut copies = self.module.functions.values().filter(is_copy);
        copies.find_map(|copy| self.shape(copy.result).ok()).map_or(32, |shape| shape.width)
    }
}
