//! The frame of a pass that holds some values as several parts.
//!
//! Phis, selects and freezes go part by part. An instruction that the scheme does not lower stays: its operands are
//! put together before it and its result is taken apart after it, which is how signatures remain as they are.

use gcnsim_ir::*;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::utils::bits::Parts;
use crate::utils::emit::{Emit, edit};

pub(super) trait Scheme: Sized {
    fn splits(types: &Types, ty: Type) -> bool;
    /// For a constant, this builds no instruction.
    fn take_apart(e: &Emit, value: Value) -> Parts;
    fn put_together(e: &Emit, ty: Type, parts: &[Value]) -> Value;
    /// The parts of the result: one if its type does not split, and any number if there is no result.
    fn lower(e: &Emit, values: &Values<Self>, inst: &Inst) -> Option<Parts>;
}

pub(super) struct Values<S> {
    parts: FxHashMap<Value, Parts>,
    /// For the values that exist whole too.
    wholes: FxHashMap<Value, Value>,
    scheme: std::marker::PhantomData<S>,
}

fn used_arguments(func: &Function) -> Vec<bool> {
    let mut used = vec![false; func.params.len()];
    for operand in func.inst_ids().flat_map(|id| func[id].op.operands()) {
        if let Value::Arg(index) = operand {
            used[index as usize] = true;
        }
    }
    used
}

pub(super) fn run<S: Scheme>(module: &mut Module, func: FuncId) {
    let mut values = Values::<S> { parts: <_>::default(), wholes: <_>::default(), scheme: <_>::default() };
    let mut arguments = used_arguments(&module[func]);
    let mut phis = Vec::new();
    edit(module, func, |e, id, inst| {
        for (argument, used) in (0..).map(Value::Arg).zip(arguments.drain(..)) {
            if used && values.splits(e, e.ty(argument)) {
                values.adopt(e, argument, argument);
            }
        }
        let splits = values.splits(e, inst.ty);
        let parts = match inst.op {
            Op::Phi(_) if splits => {
                phis.push(id);
                let model = e.raw().poison(inst.ty);
                S::take_apart(e, model).into_iter().map(|part| e.op(Op::Phi(Vec::new()), e.ty(part))).collect()
            }
            Op::Select { condition, if_true, if_false } if splits && e.ty(condition) == Type::I1 => {
                let pairs = values.parts(e, if_true).into_iter().zip(values.parts(e, if_false));
                pairs.map(|(if_true, if_false)| e.select(condition, if_true, if_false)).collect()
            }
            Op::Freeze(value) if splits => {
                values.parts(e, value).into_iter().map(|part| e.op(Op::Freeze(part), e.ty(part))).collect()
            }
            _ if let Some(parts) = S::lower(e, &values, inst) => parts,
            _ => return values.keep(e, id, inst),
        };
        if splits {
            values.parts.insert(id.into(), parts);
        } else if inst.ty != Type::VOID {
            return Rewrite::Replace(parts[0]);
        }
        Rewrite::Remove
    });
    let entry = module[func].entry_block();
    let mut builder = Builder::new(module, func, entry);
    let e = Emit::new(&mut builder);
    for id in phis {
        let Op::Phi(incoming) = e.raw().function()[id].op.clone() else { continue };
        for (from, value) in incoming {
            for (&phi, part) in values.parts[&id.into()].iter().zip(values.parts(&e, value)) {
                e.raw().add_incoming(phi, from, part);
            }
        }
    }
}

impl<S: Scheme> Values<S> {
    pub fn splits(&self, e: &Emit, ty: Type) -> bool {
        S::splits(&e.raw().types, ty)
    }

    /// A value of a type that does not split is its own only part.
    pub fn parts(&self, e: &Emit, value: Value) -> Parts {
        match self.parts.get(&value) {
            Some(parts) => parts.clone(),
            None if self.splits(e, e.ty(value)) => S::take_apart(e, value),
            None => smallvec![value],
        }
    }

    fn adopt(&mut self, e: &Emit, value: Value, whole: Value) {
        self.parts.insert(value, S::take_apart(e, whole));
        self.wholes.insert(value, whole);
    }

    fn whole(&self, e: &Emit, value: Value) -> Value {
        match (self.wholes.get(&value), self.parts.get(&value)) {
            (Some(&whole), _) => whole,
            (None, Some(parts)) => S::put_together(e, e.ty(value), parts),
            (None, None) => value,
        }
    }

    fn keep(&mut self, e: &Emit, id: InstId, inst: &Inst) -> Rewrite {
        let mut op = inst.op.clone();
        op.map_operands(|operand| self.whole(e, operand));
        if self.splits(e, inst.ty) {
            self.adopt(e, id.into(), e.push(op, inst.ty, inst.flags));
            return Rewrite::Remove;
        }
        e.raw().function_mut()[id].op = op;
        Rewrite::Keep
    }
}
