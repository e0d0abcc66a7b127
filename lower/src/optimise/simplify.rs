//! One walk down the dominator tree that folds each instruction and shares those that are equal.
//!
//! A rule builds its result through the same door as the instruction came in, so its result is folded and shared too.

use gcnsim_ir::*;
use rustc_hash::FxHashMap;

use super::queries::{as_inst, dominator_preorder, is_repeatable};

pub(super) struct Simplifier<'m> {
    pub b: Builder<'m>,
    /// The bits of each result that are known to be zero.
    pub zeros: SecondaryMap<InstId, u64>,
    dominators: Dominators,
    /// The last of each computation. In this order, if it does not dominate the place, no earlier one does.
    computed: FxHashMap<(Op, Type), (InstId, BlockId)>,
}

pub(super) fn run(module: &mut Module, func: FuncId) {
    module[func].remove_unreachable_blocks();
    let dominators = Dominators::new(&Cfg::new(&module[func]));
    let blocks = dominator_preorder(&module[func], &dominators);
    let b = Builder::new(module, func, blocks[0]);
    let mut s = Simplifier { b, zeros: <_>::default(), dominators, computed: <_>::default() };
    let mut replaced = SecondaryMap::<InstId, Option<Value>>::new();
    let resolve = |replaced: &SecondaryMap<_, _>, value| {
        std::iter::successors(Some(value), |&value| replaced[as_inst(value)?]).last().unwrap_or(value)
    };
    for block in blocks {
        s.b.block = block;
        for id in std::mem::take(&mut s.b.function_mut()[block].insts) {
            let mut inst = s.b.function()[id].clone();
            inst.op.map_operands(|operand| resolve(&replaced, operand));
            s.b.origin = inst.origin;
            let value = only_incoming(id, &inst).unwrap_or_else(|| s.place(Some(id), inst));
            replaced[id] = Some(value).filter(|&value| value != id.into());
        }
    }
    module[func].map_operands(|operand| resolve(&replaced, operand));
}

/// The value of a phi that has just one, itself apart.
fn only_incoming(id: InstId, inst: &Inst) -> Option<Value> {
    let Op::Phi(incoming) = &inst.op else { return None };
    let mut values = incoming.iter().map(|&(_, value)| value).filter(|&value| value != id.into());
    values.next().filter(|&first| values.all(|value| value == first))
}

impl Simplifier<'_> {
    pub fn build(&mut self, op: Op, ty: Type, flags: Flags) -> Value {
        self.place(None, Inst { op, ty, flags, origin: self.b.origin })
    }

    fn place(&mut self, id: Option<InstId>, mut inst: Inst) -> Value {
        self.canonicalise(&mut inst);
        if let Some(value) = self.fold(&inst) {
            return value;
        }
        let zeros = self.deduce_zeros(&inst);
        if self.word_mask(inst.ty).is_some_and(|mask| zeros & mask == mask) && !inst.has_side_effects() {
            return self.b.zero(inst.ty);
        }
        self.strengthen(&mut inst);
        let block = self.b.block;
        let key = is_repeatable(&self.b, self.b.function(), &inst).then(|| (inst.op.clone(), inst.ty));
        let func = self.b.function_mut();
        if let Some(&(earlier, home)) = key.as_ref().and_then(|key| self.computed.get(key))
            && self.dominators.dominates(home, block)
        {
            func[earlier].flags = func[earlier].flags & inst.flags;
            return earlier.into();
        }
        let id = match id {
            Some(id) => {
                func[id] = inst;
                id
            }
            None => func.insts.push(inst),
        };
        func[block].insts.push(id);
        self.zeros[id] = zeros;
        self.computed.extend(key.map(|key| (key, (id, block))));
        id.into()
    }

    /// Puts constants on the right. Undefined operands become zeros, so that a word packed from a defined field and an
    /// undefined one keeps the first.
    fn canonicalise(&mut self, inst: &mut Inst) {
        if matches!(inst.op, Op::Binary { .. } | Op::Cast { .. } | Op::ICmp { .. } | Op::Freeze(_) | Op::CondBr { .. })
        {
            inst.op.map_operands(|operand| {
                let ty = self.b.ty(operand);
                if self.is_undefined(operand) { self.b.zero(ty) } else { operand }
            });
        }
        match &mut inst.op {
            Op::Binary { op, lhs: lhs @ Value::Const(_), rhs } if op.is_commutative() && !op.is_float() => {
                std::mem::swap(lhs, rhs);
            }
            _ => {}
        }
    }

    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self.b.as_constant(value), Some(Constant::Undef | Constant::Poison))
    }

    pub fn op_of(&self, value: Value) -> Option<&Op> {
        self.b.definition(value).map(|inst| &inst.op)
    }

    pub fn flags_of(&self, value: Value) -> Flags {
        self.b.definition(value).map_or(Flags::NONE, |inst| inst.flags)
    }

    /// The operation and operands of a binary instruction whose right operand is a constant.
    pub fn with_constant(&self, value: Value) -> Option<(BinOp, Value, u128)> {
        let &Op::Binary { op, lhs, rhs } = self.op_of(value)? else { return None };
        Some((op, lhs, self.b.as_int(rhs)?))
    }

    pub fn cast_of(&self, value: Value) -> Option<(CastOp, Value)> {
        if let &Op::Cast { op, value } = self.op_of(value)? { Some((op, value)) } else { None }
    }

    pub fn bits(&self, value: Value) -> u32 {
        self.b.types.bits(self.b.ty(value)) as u32
    }

    pub fn binary(&mut self, op: BinOp, lhs: Value, rhs: Value, flags: Flags) -> Value {
        self.build(Op::Binary { op, lhs, rhs }, self.b.ty(lhs), flags)
    }

    pub fn binary_imm(&mut self, op: BinOp, lhs: Value, rhs: u128, flags: Flags) -> Value {
        let rhs = self.b.int_like(lhs, rhs as i128);
        self.binary(op, lhs, rhs, flags)
    }

    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.b.ty(value) == to { value } else { self.build(Op::Cast { op, value }, to, Flags::NONE) }
    }
}
