//! Appending instructions to a block, and [`Module::rewrite`], which rebuilds a function one instruction at a time.
//!
//! The builder derefs to the module, so `b.int(..)`, `b.types` and `b.as_int(..)` are at hand. It folds nothing.

use std::ops::{Deref, DerefMut};

use gcnsim_isa::Result;

use super::*;

pub struct Builder<'m> {
    pub module: &'m mut Module,
    pub func: FuncId,
    /// New instructions go at the end of this block.
    pub block: BlockId,
    /// New instructions get this origin.
    pub origin: Origin,
}

impl Deref for Builder<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}

macro_rules! binary_shorthands {
    ($($name:ident $op:ident,)*) => {$(
        pub fn $name(&mut self, lhs: Value, rhs: Value) -> Value {
            self.binary(BinOp::$op, lhs, rhs)
        }
    )*};
}

impl<'m> Builder<'m> {
    pub fn new(module: &'m mut Module, func: FuncId, block: BlockId) -> Self {
        let origin = module[func].origin;
        Builder { module, func, block, origin }
    }

    pub fn function(&self) -> &Function {
        &self.module[self.func]
    }

    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.module[self.func]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.module.type_of(self.function(), value)
    }

    /// The instruction that computes a value.
    pub fn definition(&self, value: Value) -> Option<&Inst> {
        if let Value::Inst(id) = value { Some(&self.function()[id]) } else { None }
    }

    /// A new empty block. Assign it to `block` to fill it.
    pub fn add_block(&mut self) -> BlockId {
        self.function_mut().add_block()
    }

    pub fn push_inst(&mut self, op: Op, ty: Type, flags: Flags) -> InstId {
        let func = &mut self.module[self.func];
        let id = func.insts.push(Inst { op, ty, flags, origin: self.origin });
        func[self.block].insts.push(id);
        id
    }

    pub fn push(&mut self, op: Op, ty: Type) -> Value {
        self.push_inst(op, ty, Flags::NONE).into()
    }

    pub fn i32(&mut self, value: u32) -> Value {
        self.int(Type::I32, value.into())
    }

    pub fn i64(&mut self, value: u64) -> Value {
        self.int(Type::I64, value.into())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::I1, value.into())
    }

    /// An integer constant of the same type as `like`.
    pub fn int_like(&mut self, like: Value, value: i128) -> Value {
        let ty = self.ty(like);
        self.int(ty, value)
    }

    pub fn binary(&mut self, op: BinOp, lhs: Value, rhs: Value) -> Value {
        self.push(Op::Binary { op, lhs, rhs }, self.ty(lhs))
    }

    pub fn binary_imm(&mut self, op: BinOp, lhs: Value, rhs: i128) -> Value {
        let rhs = self.int_like(lhs, rhs);
        self.binary(op, lhs, rhs)
    }

    binary_shorthands! {
        add Add, sub Sub, mul Mul, shl Shl, lshr LShr, ashr AShr, and And, or Or, xor Xor,
        fadd FAdd, fsub FSub, fmul FMul,
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_imm(BinOp::Xor, value, -1)
    }

    pub fn fneg(&mut self, value: Value) -> Value {
        self.push(Op::FNeg(value), self.ty(value))
    }

    fn push_compare(&mut self, op: Op, operand: Value) -> Value {
        let shape = self.ty(operand);
        let ty = self.types.shaped_like(shape, Type::I1);
        self.push(op, ty)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        self.push_compare(Op::ICmp { predicate, lhs, rhs }, lhs)
    }

    pub fn icmp_imm(&mut self, predicate: IntPredicate, lhs: Value, rhs: i128) -> Value {
        let rhs = self.int_like(lhs, rhs);
        self.icmp(predicate, lhs, rhs)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value {
        self.push_compare(Op::FCmp { predicate, lhs, rhs }, lhs)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.push(Op::Select { condition, if_true, if_false }, self.ty(if_true))
    }

    /// Gives `value` itself if it has that type already.
    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.push(Op::Cast { op, value }, to) }
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        self.cast(CastOp::Bitcast, value, to)
    }

    /// Truncates or extends an integer, as its type needs.
    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let extend = if signed { CastOp::SExt } else { CastOp::ZExt };
        let narrows = self.types.bits(to) < self.types.bits(self.ty(value));
        self.cast(if narrows { CastOp::Trunc } else { extend }, value, to)
    }

    /// A phi after those that the block has already.
    pub fn phi(&mut self, ty: Type, incoming: Vec<(BlockId, Value)>) -> Value {
        let block = self.block;
        let position = self.function().phis(self.block).count();
        let phi = self.push(Op::Phi(incoming), ty);
        self.function_mut()[block].insts[position..].rotate_right(1);
        phi
    }

    /// Adds an entry to a value that [`phi`](Self::phi) gave.
    pub fn add_incoming(&mut self, phi: Value, from: BlockId, value: Value) {
        let Value::Inst(id) = phi else { unreachable!("not a phi") };
        let Op::Phi(incoming) = &mut self.function_mut()[id].op else { unreachable!("not a phi") };
        incoming.push((from, value));
    }

    pub fn extract_element(&mut self, vector: Value, index: u32) -> Value {
        let index = self.i32(index);
        self.push(Op::ExtractElement { vector, index }, self.types.scalar(self.ty(vector)))
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, index: u32) -> Value {
        let index = self.i32(index);
        self.push(Op::InsertElement { vector, element, index }, self.ty(vector))
    }

    /// A vector of these elements, of which there is at least one.
    pub fn build_vector(&mut self, elements: &[Value]) -> Value {
        let element = self.ty(elements[0]);
        let ty = self.types.vector(element, elements.len() as u32);
        let start = self.poison(ty);
        elements.iter().zip(0..).fold(start, |vector, (&element, index)| self.insert_element(vector, element, index))
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self.types.member_at(self.ty(aggregate), &[index]).expect("the aggregate has this member");
        self.push(Op::ExtractValue { aggregate, indices: vec![index] }, ty)
    }

    pub fn insert_value(&mut self, aggregate: Value, element: Value, index: u32) -> Value {
        self.push(Op::InsertValue { aggregate, element, indices: vec![index] }, self.ty(aggregate))
    }

    pub fn alloca(&mut self, allocated: Type, align: u32) -> Value {
        let count = self.i32(1);
        self.push(Op::Alloca { allocated, count, align }, Type::PTR_PRIVATE)
    }

    /// `getelementptr i8`.
    pub fn ptr_add(&mut self, base: Value, bytes: Value) -> Value {
        self.push(Op::Gep { source: Type::I8, base, indices: vec![bytes] }, self.ty(base))
    }

    /// Gives `base` itself for an offset of zero.
    pub fn ptr_add_imm(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        let index = self.types.space(self.ty(base)).map_or(Type::I64, Space::index_type);
        let bytes = self.int(index, bytes.into());
        self.ptr_add(base, bytes)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: u32) -> Value {
        self.push(Op::Load { pointer, align, atomic: None }, ty)
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: u32) {
        self.push(Op::Store { value, pointer, align, atomic: None }, Type::VOID);
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, args: &[Value]) -> Value {
        self.push(Op::Intrinsic { intrinsic, args: args.to_vec() }, result)
    }

    pub fn call(&mut self, func: FuncId, args: &[Value]) -> Value {
        let callee = self.function_address(func);
        let Function { convention, ref params, result, .. } = self.module[func];
        let params = params.iter().map(|param| param.attrs).collect();
        let site = Box::new(CallSite { convention, params, ..CallSite::default() });
        self.push(Op::Call { callee, args: args.to_vec(), site }, result)
    }

    pub fn br(&mut self, target: BlockId) {
        self.push(Op::Br(target), Type::VOID);
    }

    pub fn cond_br(&mut self, condition: Value, if_true: BlockId, if_false: BlockId) {
        self.push(Op::CondBr { condition, if_true, if_false }, Type::VOID);
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.push(Op::Ret(value), Type::VOID);
    }
}

/// What becomes of an instruction in [`Module::rewrite`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    /// It follows whatever was built. It may have been edited in place.
    Keep,
    /// It goes, and its users get this value, which has the same type.
    Replace(Value),
    /// It goes, and must have no users left at the end.
    Remove,
}

impl Module {
    /// Offers each instruction of the reachable blocks to `visit`, definitions before uses (phis apart), in linear time.
    /// Unreachable blocks are dropped.
    ///
    /// The builder stands just before the instruction and has its origin; the operands are already replaced. `visit`
    /// may end the block and leave the builder in a new one: the rest of the old block goes there, and its successors'
    /// phis are told. One that replaces a terminator and branches from more than the last block adds the other phi
    /// entries itself. What `visit` builds is not offered to it again.
    pub fn rewrite(
        &mut self,
        func: FuncId,
        mut visit: impl FnMut(&mut Builder, InstId, &Inst) -> Result<Rewrite>,
    ) -> Result<()> {
        let blocks = self[func].remove_unreachable_blocks();
        let mut replaced = SecondaryMap::<InstId, Option<Value>>::new();
        for block in blocks {
            let successors = self[func].successors(block);
            let ids = std::mem::take(&mut self[func][block].insts);
            let mut builder = Builder::new(self, func, block);
            for id in ids {
                builder.function_mut()[id].op.map_operands(|operand| resolve(&replaced, operand));
                let inst = builder.function()[id].clone();
                builder.origin = inst.origin;
                match visit(&mut builder, id, &inst)? {
                    Rewrite::Replace(value) if resolve(&replaced, value) != id.into() => replaced[id] = Some(value),
                    Rewrite::Remove => {}
                    _ => builder.module[func][builder.block].insts.push(id),
                }
            }
            let last = builder.block;
            if last != block {
                successors.into_iter().for_each(|successor| self[func].rename_predecessor(successor, block, last));
            }
        }
        self[func].map_operands(|operand| resolve(&replaced, operand));
        Ok(())
    }
}

fn resolve(replaced: &SecondaryMap<InstId, Option<Value>>, mut value: Value) -> Value {
    while let Value::Inst(id) = value
        && let Some(next) = replaced[id]
    {
        value = next;
    }
    value
}
