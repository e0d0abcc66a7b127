//! A builder whose calls nest and whose right operands may be plain numbers, so that an expansion reads as a formula.

use std::cell::{RefCell, RefMut};

use gcnsim_ir::*;

pub struct Emit<'a, 'm>(RefCell<&'a mut Builder<'m>>);

/// A value, or a number that becomes a constant of the type that its place calls for.
pub trait Operand: Copy {
    fn of_type(self, module: &mut Module, ty: Type) -> Value;
}

impl Operand for Value {
    fn of_type(self, _: &mut Module, _: Type) -> Value {
        self
    }
}

impl Operand for f64 {
    fn of_type(self, module: &mut Module, ty: Type) -> Value {
        module.float(ty, self)
    }
}

macro_rules! integer_operands {
    ($($int:ty),*) => {$(
        impl Operand for $int {
            fn of_type(self, module: &mut Module, ty: Type) -> Value {
                module.int(ty, self as i128)
            }
        }
    )*};
}
integer_operands!(i32, u32, i64, u64, u128);

macro_rules! binary {
    ($($name:ident $op:ident,)*) => {$(
        pub fn $name(&self, lhs: Value, rhs: impl Operand) -> Value {
            self.binary(BinOp::$op, lhs, rhs)
        }
    )*};
}

/// The number whose low `bits` bits are set.
pub fn low_mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

/// The alignment of an address `offset` bytes past one with alignment `align`.
pub fn align_at(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

impl<'a, 'm> Emit<'a, 'm> {
    pub fn new(builder: &'a mut Builder<'m>) -> Self {
        Emit(RefCell::new(builder))
    }

    /// The plain builder. Use it within one statement, and call nothing else of `self` there.
    pub fn raw(&self) -> RefMut<'_, &'a mut Builder<'m>> {
        self.0.borrow_mut()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.raw().ty(value)
    }

    pub fn type_bits(&self, ty: Type) -> u32 {
        self.raw().types.bits(ty) as u32
    }

    pub fn bits(&self, value: Value) -> u32 {
        self.type_bits(self.ty(value))
    }

    pub fn int_type(&self, bits: u32) -> Type {
        self.raw().types.int(bits)
    }

    pub fn space(&self, pointer: Value) -> Option<Space> {
        let ty = self.ty(pointer);
        self.raw().types.space(ty)
    }

    pub fn as_int(&self, value: Value) -> Option<u128> {
        self.raw().as_int(value)
    }

    pub fn constant(&self, ty: Type, number: impl Operand) -> Value {
        number.of_type(&mut self.raw(), ty)
    }

    pub fn like(&self, model: Value, number: impl Operand) -> Value {
        self.constant(self.ty(model), number)
    }

    pub fn i32(&self, number: impl Operand) -> Value {
        self.constant(Type::I32, number)
    }

    pub fn push(&self, op: Op, ty: Type, flags: Flags) -> Value {
        self.raw().push_inst(op, ty, flags).into()
    }

    pub fn binary(&self, op: BinOp, lhs: Value, rhs: impl Operand) -> Value {
        let rhs = self.like(lhs, rhs);
        self.raw().binary(op, lhs, rhs)
    }

    binary! {
        add Add, sub Sub, mul Mul, shl Shl, lshr LShr, ashr AShr, and And, or Or, xor Xor,
        fadd FAdd, fsub FSub, fmul FMul,
    }

    pub fn not(&self, value: Value) -> Value {
        self.xor(value, -1)
    }

    pub fn neg(&self, value: Value) -> Value {
        self.sub(self.like(value, 0), value)
    }

    /// All ones for a negative integer, else zero.
    pub fn sign_mask(&self, value: Value) -> Value {
        self.ashr(value, self.bits(value) - 1)
    }

    /// Negates `value` where `mask` is all ones.
    pub fn negate_if(&self, value: Value, mask: Value) -> Value {
        self.sub(self.xor(value, mask), mask)
    }

    pub fn fneg(&self, value: Value) -> Value {
        self.raw().fneg(value)
    }

    pub fn icmp(&self, predicate: IntPredicate, lhs: Value, rhs: impl Operand) -> Value {
        let rhs = self.like(lhs, rhs);
        self.raw().icmp(predicate, lhs, rhs)
    }

    pub fn fcmp(&self, predicate: FloatPredicate, lhs: Value, rhs: impl Operand) -> Value {
        let rhs = self.like(lhs, rhs);
        self.raw().fcmp(predicate, lhs, rhs)
    }

    pub fn select(&self, condition: Value, if_true: Value, if_false: impl Operand) -> Value {
        let if_false = self.like(if_true, if_false);
        self.raw().select(condition, if_true, if_false)
    }

    /// `value`, or `replacement` where `condition` holds.
    pub fn unless(&self, value: Value, condition: Value, replacement: impl Operand) -> Value {
        self.select(condition, self.like(value, replacement), value)
    }

    pub fn cast(&self, op: CastOp, value: Value, to: Type) -> Value {
        self.raw().cast(op, value, to)
    }

    /// Zero-extends or truncates.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        self.raw().resize(value, to, false)
    }

    /// Sign-extends or truncates.
    pub fn resize_signed(&self, value: Value, to: Type) -> Value {
        self.raw().resize(value, to, true)
    }

    /// A scalar's bits, as an integer.
    pub fn to_bits(&self, value: Value) -> Value {
        let op = if self.space(value).is_some() { CastOp::PtrToInt } else { CastOp::Bitcast };
        self.cast(op, value, self.int_type(self.bits(value)))
    }

    /// The scalar of type `to` that has these bits.
    pub fn bits_as(&self, bits: Value, to: Type) -> Value {
        let is_pointer = self.raw().types.space(to).is_some();
        self.cast(if is_pointer { CastOp::IntToPtr } else { CastOp::Bitcast }, bits, to)
    }

    pub fn element(&self, vector: Value, index: u32) -> Value {
        self.raw().extract_element(vector, index)
    }

    pub fn vector(&self, elements: &[Value]) -> Value {
        self.raw().build_vector(elements)
    }

    pub fn member(&self, aggregate: Value, index: u32) -> Value {
        self.raw().extract_value(aggregate, index)
    }

    pub fn structure(&self, ty: Type, members: &[Value]) -> Value {
        let mut b = self.raw();
        let start = b.poison(ty);
        members.iter().zip(0..).fold(start, |whole, (&member, index)| b.insert_value(whole, member, index))
    }

    /// The low dword of an `i64`.
    pub fn low(&self, value: Value) -> Value {
        self.resize(value, Type::I32)
    }

    pub fn high(&self, value: Value) -> Value {
        self.low(self.lshr(value, 32))
    }

    /// The `i64` made of two dwords.
    pub fn pair(&self, low: Value, high: Value) -> Value {
        self.cast(CastOp::Bitcast, self.vector(&[low, high]), Type::I64)
    }

    /// `operation` with no flags.
    pub fn op(&self, operation: Op, ty: Type) -> Value {
        self.push(operation, ty, Flags::NONE)
    }

    pub fn fabs(&self, value: Value) -> Value {
        self.call(Intrinsic::Fabs, &[value])
    }

    pub fn fma(&self, lhs: Value, rhs: impl Operand, addend: impl Operand) -> Value {
        self.call(Intrinsic::Fma, &[lhs, self.like(lhs, rhs), self.like(lhs, addend)])
    }

    /// One of two constants.
    pub fn choose(&self, condition: Value, ty: Type, if_true: impl Operand, if_false: impl Operand) -> Value {
        self.select(condition, self.constant(ty, if_true), if_false)
    }

    /// An intrinsic of two operands of one type, which its result has too.
    pub fn call2(&self, intrinsic: Intrinsic, lhs: Value, rhs: impl Operand) -> Value {
        self.call(intrinsic, &[lhs, self.like(lhs, rhs)])
    }

    pub fn extend(&self, value: Value, to: Type, signed: bool) -> Value {
        self.raw().resize(value, to, signed)
    }

    /// An intrinsic whose result has the type of its first operand.
    pub fn call(&self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        self.call_as(intrinsic, self.ty(args[0]), args)
    }

    pub fn call_as(&self, intrinsic: Intrinsic, result: Type, args: &[Value]) -> Value {
        self.raw().intrinsic(intrinsic, result, args)
    }

    /// `getelementptr i8`; the offset has the pointer's index type.
    pub fn offset(&self, base: Value, bytes: impl Operand) -> Value {
        let bytes = self.constant(self.space(base).map_or(Type::I64, Space::index_type), bytes);
        if self.as_int(bytes) == Some(0) { base } else { self.raw().ptr_add(base, bytes) }
    }

    pub fn load(&self, ty: Type, pointer: Value, align: u32, flags: Flags) -> Value {
        self.push(Op::Load { pointer, align, atomic: None }, ty, flags)
    }

    pub fn store(&self, value: Value, pointer: Value, align: u32, flags: Flags) {
        self.push(Op::Store { value, pointer, align, atomic: None }, Type::VOID, flags);
    }

    /// Branches on `condition`, and gives the result of the side that ran.
    pub fn either(&self, condition: Value, if_true: impl FnOnce() -> Value, if_false: impl FnOnce() -> Value) -> Value {
        let [first, second, join] = [(); 3].map(|()| self.raw().add_block());
        self.raw().cond_br(condition, first, second);
        self.raw().block = first;
        let first = self.leave(if_true(), join);
        self.raw().block = second;
        let second = self.leave(if_false(), join);
        self.raw().block = join;
        let ty = self.ty(first.1);
        if ty == Type::VOID { first.1 } else { self.raw().phi(ty, vec![first, second]) }
    }

    fn leave(&self, value: Value, target: BlockId) -> (BlockId, Value) {
        let mut b = self.raw();
        b.br(target);
        (b.block, value)
    }

    /// Stands in for the result of what has none.
    pub fn nothing(&self) -> Value {
        self.raw().poison(Type::VOID)
    }

    /// Runs `body` on its own results, at least once, for as long as it also gives true. Gives its last results.
    pub fn repeat<const N: usize>(
        &self,
        start: [Value; N],
        body: impl FnOnce([Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let before = self.raw().block;
        let header = self.raw().add_block();
        self.raw().br(header);
        self.raw().block = header;
        let phis = start.map(|value| {
            let ty = self.ty(value);
            self.raw().phi(ty, vec![(before, value)])
        });
        let (next, again) = body(phis);
        let mut b = self.raw();
        let latch = b.block;
        let exit = b.add_block();
        phis.into_iter().zip(next).for_each(|(phi, value)| b.add_incoming(phi, latch, value));
        b.cond_br(again, header, exit);
        b.block = exit;
        next
    }
}

/// Offers each instruction to `expand`, which gives the value that takes its place, or `None` to keep it. Any value
/// will do in place of an instruction without a result. Says whether anything changed.
pub fn expand(module: &mut Module, func: FuncId, mut expand: impl FnMut(&Emit, &Inst) -> Option<Value>) -> bool {
    let mut changed = false;
    edit(module, func, |e, _, inst| {
        let replacement = expand(e, inst);
        changed |= replacement.is_some();
        replacement.map_or(Rewrite::Keep, Rewrite::Replace)
    });
    changed
}

/// [`Module::rewrite`], for a visitor that cannot fail.
pub fn edit(module: &mut Module, func: FuncId, mut visit: impl FnMut(&Emit, InstId, &Inst) -> Rewrite) {
    let outcome = module.rewrite(func, |b, id, inst| Ok(visit(&Emit::new(b), id, inst)));
    debug_assert!(outcome.is_ok());
}

/// Builds instructions at the very start of a function.
pub fn at_start<T>(module: &mut Module, func: FuncId, build: impl FnOnce(&Emit) -> T) -> T {
    let entry = module[func].entry_block();
    let rest = std::mem::take(&mut module[func][entry].insts);
    let result = build(&Emit::new(&mut Builder::new(module, func, entry)));
    module[func][entry].insts.extend(rest);
    result
}

/// Whether any instruction of a function passes `test`.
pub fn contains(func: &Function, mut test: impl FnMut(&Inst) -> bool) -> bool {
    func.inst_ids().any(|id| test(&func[id]))
}
