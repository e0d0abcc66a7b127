//! The verifier: blocks, phis, dominance and the types of every instruction. Later stages rely on all of it.

use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::FxHashSet;

use super::*;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(Diagnostic::new(format!($($message)+)));
        }
    };
}

pub fn verify(module: &Module) -> Result<()> {
    for (_, global) in module.live_globals() {
        check_global(module, global).map_err(|error| error.or_at(global.origin.span))?;
    }
    module.functions.keys().filter(|&id| !module[id].removed).try_for_each(|id| verify_function(module, id))
}

pub fn verify_function(module: &Module, id: FuncId) -> Result<()> {
    let func = &module[id];
    check_signature(module, func).map_err(|error| error.or_at(func.origin.span))?;
    if !func.has_body() {
        return Ok(());
    }
    let flow = Flow::new(func);
    for &block in &func.order {
        if func.terminator(block).is_none() {
            return Err(Diagnostic::at(func.origin.span, format!("a block of `{}` has no terminator", func.name)));
        }
        for (position, &inst) in func[block].insts.iter().enumerate() {
            let checked = flow.check(module, block, position).and_then(|()| Typing { module, func }.check(&func[inst]));
            checked.map_err(|error| {
                let place = format!("in `{}`: {}", func.name.escape_debug(), module.display_inst(id, inst));
                error.or_at(func[inst].origin.span).help(place)
            })?;
        }
    }
    Ok(())
}

/// Checks the types of a constant expression.
pub(super) fn check_expression(module: &Module, inst: &Inst) -> Result<()> {
    Typing { module, func: &Function::new("", &[], Type::VOID) }.check(inst)
}

fn check_global(module: &Module, global: &Global) -> Result<()> {
    require!(global.ty != Type::VOID, "a variable cannot have type `void`");
    let fits = global.initializer.is_none_or(|value| module.constants.type_of(value) == global.ty);
    require!(fits, "the initializer of `{}` has the wrong type", global.name);
    Ok(())
}

fn check_signature(module: &Module, func: &Function) -> Result<()> {
    require!(!func.convention.is_kernel() || func.result == Type::VOID, "a kernel must return `void`");
    require!(!func.convention.is_entry() || !func.variadic, "an entry point cannot take variable arguments");
    for param in &func.params {
        require!(param.ty != Type::VOID, "a parameter cannot have type `void`");
        let pointee = param.attrs.byval.or(param.attrs.byref).or(param.attrs.sret);
        require!(
            pointee.is_none() || module.types.space(param.ty).is_some(),
            "`byval`, `byref` and `sret` need a pointer"
        );
    }
    Ok(())
}

/// The checks that need the control-flow graph.
struct Flow<'f> {
    func: &'f Function,
    cfg: Cfg,
    dominators: Dominators,
    /// Distinct, and reachable or not.
    predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    places: SecondaryMap<InstId, Option<(BlockId, usize)>>,
    listed: EntitySet<BlockId>,
}

impl<'f> Flow<'f> {
    fn new(func: &'f Function) -> Self {
        let cfg = Cfg::new(func);
        let mut predecessors = SecondaryMap::<_, Vec<_>>::new();
        let mut places = SecondaryMap::with_capacity(func.insts.len());
        for &block in &func.order {
            func.successors(block).into_iter().for_each(|successor| predecessors[successor].push(block));
            func[block].insts.iter().enumerate().for_each(|(position, &id)| places[id] = Some((block, position)));
        }
        for blocks in predecessors.values_mut() {
            blocks.sort_unstable();
            blocks.dedup();
        }
        let mut listed = EntitySet::new();
        listed.extend(func.order.iter().copied());
        Flow { func, dominators: Dominators::new(&cfg), cfg, predecessors, places, listed }
    }

    fn block_name(&self, block: BlockId) -> String {
        self.func[block].name.as_ref().map_or(block.to_string(), |name| name.escape_debug().to_string())
    }

    fn check(&self, module: &Module, block: BlockId, position: usize) -> Result<()> {
        let ids = &self.func[block].insts;
        let op = &self.func[ids[position]].op;
        require!(self.places[ids[position]] == Some((block, position)), "this instruction is listed twice");
        require!(!op.is_terminator() || position + 1 == ids.len(), "a terminator must end its block");
        for successor in op.successors() {
            require!(successor != self.func.entry_block(), "nothing may branch to the entry block");
            require!(self.listed.contains(successor), "this branches to a block that was removed");
        }
        let Op::Phi(incoming) = op else {
            return op.operands().into_iter().try_for_each(|operand| self.check_use(module, operand, block, position));
        };
        require!(position == 0 || self.func[ids[position - 1]].op.is_phi(), "phis must come first in their block");
        require!(block != self.func.entry_block(), "the entry block cannot have a phi");
        let mut sources: Vec<BlockId> = incoming.iter().map(|entry| entry.0).collect();
        sources.sort_unstable();
        let missing =
            |all: &[BlockId], from: &[BlockId]| all.iter().copied().find(|block| from.binary_search(block).is_err());
        if let Some(source) = missing(&sources, &self.predecessors[block]) {
            require!(false, "this phi names `%{}`, which does not branch here", self.block_name(source));
        }
        if let Some(source) = missing(&self.predecessors[block], &sources) {
            require!(false, "this phi has no value for the predecessor `%{}`", self.block_name(source));
        }
        require!(sources.len() == self.predecessors[block].len(), "this phi names a block twice");
        incoming.iter().try_for_each(|&(from, value)| self.check_use(module, value, from, usize::MAX))
    }

    fn check_use(&self, module: &Module, value: Value, block: BlockId, position: usize) -> Result<()> {
        match value {
            Value::Arg(index) => require!((index as usize) < self.func.params.len(), "there is no parameter {index}"),
            Value::Const(id) => match module.constants[id] {
                Constant::Global(id) => {
                    require!(!module[id].removed, "`@{}` is no variable of the program", module[id].name)
                }
                Constant::Function(id) => require!(!module[id].removed, "`@{}` was removed", module[id].name),
                _ => {}
            },
            Value::Inst(id) => {
                let name =
                    || self.func.names[id].as_ref().map_or(id.to_string(), |name| name.escape_debug().to_string());
                let Some((home, index)) = self.places[id] else {
                    return Err(Diagnostic::new(format!("the operand `%{}` was removed", name())));
                };
                let dominates = if home == block { index < position } else { self.dominators.dominates(home, block) };
                require!(
                    dominates || !self.cfg.is_reachable(block),
                    "the definition of `%{}` does not dominate this use",
                    name()
                );
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Int,
    Float,
    Pointer,
    Other,
}

/// The checks of one instruction's types.
struct Typing<'m> {
    module: &'m Module,
    func: &'m Function,
}

impl Typing<'_> {
    fn ty(&self, value: Value) -> Type {
        self.module.type_of(self.func, value)
    }

    fn name(&self, ty: Type) -> impl std::fmt::Display {
        self.module.types.display(ty)
    }

    fn image(&self, access: ImageAccess, args: &[Value], ty: Type) -> Result<()> {
        let operands: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        let at = access.operands();
        let mut immediates =
            at.dmask.into_iter().chain(at.sampler.map(|sampler| sampler + 1)).chain(at.fail_control..args.len());
        if access.admits(&self.module.types, ty, &operands)
            && immediates.all(|at| self.module.as_int(args[at]).is_some())
        {
            return Ok(());
        }
        Err(Diagnostic::new("these operands do not fit the intrinsic"))
    }

    /// Of a scalar, or of a vector's elements.
    fn class(&self, ty: Type) -> Class {
        let types = &self.module.types;
        match types[types.scalar(ty)] {
            TypeKind::Int(_) => Class::Int,
            TypeKind::Ptr(_) => Class::Pointer,
            _ if types.is_any_float(types.scalar(ty)) => Class::Float,
            _ => Class::Other,
        }
    }

    fn len(&self, ty: Type) -> Option<u32> {
        self.module.types.vector_len(ty)
    }

    fn is(&self, ty: Type, allowed: &[Class], what: &str) -> Result<()> {
        require!(allowed.contains(&self.class(ty)), "expected {what}, found `{}`", self.name(ty));
        Ok(())
    }

    fn is_scalar(&self, value: Value, class: Class, what: &str) -> Result<()> {
        self.is(
            self.ty(value),
            if self.len(self.ty(value)).is_none() { std::slice::from_ref(&class) } else { &[] },
            what,
        )
    }

    fn same(&self, found: Type, expected: Type) -> Result<()> {
        require!(found == expected, "expected type `{}`, found `{}`", self.name(expected), self.name(found));
        Ok(())
    }

    fn all(&self, values: &[Value], expected: Type) -> Result<()> {
        values.iter().try_for_each(|&value| self.same(self.ty(value), expected))
    }

    fn sized(&self, ty: Type) -> Result<()> {
        require!(ty != Type::VOID, "`void` has no size");
        Ok(())
    }

    fn check(&self, inst: &Inst) -> Result<()> {
        let ty = inst.ty;
        let types = &self.module.types;
        self.check_flags(inst)?;
        match inst.op {
            Op::Binary { op, lhs, rhs } if op.is_float() => {
                self.is(ty, &[Class::Float], "floats").and(self.all(&[lhs, rhs], ty))
            }
            Op::Binary { lhs, rhs, .. } => self.is(ty, &[Class::Int], "integers").and(self.all(&[lhs, rhs], ty)),
            Op::FNeg(value) => self.is(ty, &[Class::Float], "a float").and(self.all(&[value], ty)),
            Op::ICmp { lhs, rhs, .. } => {
                self.compare(lhs, rhs, ty, &[Class::Int, Class::Pointer], "integers or pointers")
            }
            Op::FCmp { lhs, rhs, .. } => self.compare(lhs, rhs, ty, &[Class::Float], "floats"),
            Op::Cast { op, value } => self.cast(op, self.ty(value), ty),
            Op::Select { condition, if_true, if_false } => {
                let shape = self.len(self.ty(condition));
                self.same(types.scalar(self.ty(condition)), Type::I1)?;
                require!(shape.is_none() || shape == self.len(ty), "the condition and the values differ in length");
                self.all(&[if_true, if_false], ty)
            }
            Op::Freeze(value) => self.all(&[value], ty),
            Op::Phi(ref incoming) => self.sized(ty).and(incoming.iter().try_for_each(|entry| self.all(&[entry.1], ty))),
            Op::ExtractElement { vector, index } => self.element(self.ty(vector), ty, index),
            Op::InsertElement { vector, element, index } => {
                self.element(ty, self.ty(element), index).and(self.all(&[vector], ty))
            }
            Op::ShuffleVector { lhs, rhs, ref mask } => self.shuffle(lhs, rhs, mask, ty),
            Op::ExtractValue { aggregate, ref indices } => self.member(self.ty(aggregate), indices, ty),
            Op::InsertValue { aggregate, element, ref indices } => {
                self.member(ty, indices, self.ty(element)).and(self.all(&[aggregate], ty))
            }
            Op::Alloca { allocated, count, .. } => {
                require!(ty == Type::PTR_PRIVATE, "an `alloca` must be in `addrspace(5)`");
                self.sized(allocated).and(self.is_scalar(count, Class::Int, "an integer count"))
            }
            Op::Gep { source, base, ref indices } => self.gep(source, base, indices, ty),
            Op::Load { .. } | Op::Store { .. } | Op::AtomicRmw { .. } | Op::CmpXchg { .. } | Op::Fence(_) => {
                self.memory(inst)
            }
            Op::Call { callee, ref args, ref site } => self.call(callee, args, site),
            Op::Intrinsic { intrinsic, ref args } => self.intrinsic(intrinsic, args, ty),
            Op::Image { access, ref args } => self.image(access, args, ty),
            Op::Machine { intrinsic, ref args } => {
                let operands: Vec<_> = args.iter().map(|&arg| (self.ty(arg), self.module.as_int(arg))).collect();
                require!(
                    intrinsic.admits(&self.module.types, ty, &operands),
                    "these operands do not fit the intrinsic"
                );
                Ok(())
            }
            Op::CondBr { condition, .. } => self.all(&[condition], Type::I1),
            Op::Switch { value, ref cases, .. } => {
                let distinct: FxHashSet<u128> = cases.iter().map(|case| case.0).collect();
                require!(distinct.len() == cases.len(), "a case comes twice");
                self.is_scalar(value, Class::Int, "an integer")
            }
            Op::Ret(value) => self.same(value.map_or(Type::VOID, |value| self.ty(value)), self.func.result),
            Op::InlineAsm { .. } | Op::Br(_) | Op::Unreachable => Ok(()),
        }
    }

    fn check_flags(&self, inst: &Inst) -> Result<()> {
        let stray = inst.flags.without(inst.op.allowed_flags()).keywords().next();
        require!(stray.is_none(), "this instruction cannot be `{}`", stray.unwrap_or_default());
        Ok(())
    }

    fn compare(&self, lhs: Value, rhs: Value, result: Type, allowed: &[Class], what: &str) -> Result<()> {
        self.is(self.ty(lhs), allowed, what)?;
        require!(self.len(result) == self.len(self.ty(lhs)), "the result and the operands differ in length");
        self.all(&[rhs], self.ty(lhs)).and(self.same(self.module.types.scalar(result), Type::I1))
    }

    fn cast(&self, op: CastOp, from: Type, to: Type) -> Result<()> {
        use Class::*;
        let types = &self.module.types;
        let classes = (self.class(from), self.class(to));
        let from_bits = types.bits(from);
        let to_bits = types.bits(to);
        let same_element = types.scalar(from) == types.scalar(to);
        let valid = match op {
            CastOp::Trunc => classes == (Int, Int) && from_bits > to_bits,
            CastOp::ZExt | CastOp::SExt => classes == (Int, Int) && from_bits < to_bits,
            CastOp::FpTrunc => classes == (Float, Float) && from_bits > to_bits,
            CastOp::FpExt => classes == (Float, Float) && from_bits < to_bits,
            CastOp::FpToUi | CastOp::FpToSi => classes == (Float, Int),
            CastOp::UiToFp | CastOp::SiToFp => classes == (Int, Float),
            CastOp::PtrToInt => classes == (Pointer, Int),
            CastOp::IntToPtr => classes == (Int, Pointer),
            CastOp::AddrSpaceCast => classes == (Pointer, Pointer) && !same_element,
            CastOp::Bitcast if classes == (Pointer, Pointer) => same_element && from_bits == to_bits,
            CastOp::Bitcast => matches!(classes, (Int | Float, Int | Float)) && from_bits == to_bits,
        };
        let same_shape = op == CastOp::Bitcast || self.len(from) == self.len(to);
        require!(valid && same_shape, "`{}` cannot turn `{}` into `{}`", op.name(), self.name(from), self.name(to));
        Ok(())
    }

    fn element(&self, vector: Type, element: Type, index: Value) -> Result<()> {
        require!(self.len(vector).is_some(), "expected a vector, found `{}`", self.name(vector));
        self.same(element, self.module.types.scalar(vector)).and(self.is_scalar(index, Class::Int, "an integer index"))
    }

    fn shuffle(&self, lhs: Value, rhs: Value, mask: &[Option<u32>], result: Type) -> Result<()> {
        let types = &self.module.types;
        let len = self.len(self.ty(lhs)).unwrap_or(0);
        require!(len > 0 && self.len(result) == Some(mask.len() as u32), "a shuffle takes vectors and gives one");
        require!(mask.iter().flatten().all(|&source| source < 2 * len), "the mask names an element that is not there");
        self.all(&[rhs], self.ty(lhs)).and(self.same(types.scalar(result), types.scalar(self.ty(lhs))))
    }

    fn member(&self, aggregate: Type, indices: &[u32], found: Type) -> Result<()> {
        let member = self.module.types.member_at(aggregate, indices).filter(|_| !indices.is_empty());
        require!(member.is_some(), "`{}` has no such member", self.name(aggregate));
        self.same(found, member.unwrap_or(found))
    }

    fn gep(&self, source: Type, base: Value, indices: &[Value], result: Type) -> Result<()> {
        let types = &self.module.types;
        self.sized(source).and(self.is(self.ty(base), &[Class::Pointer], "a pointer"))?;
        indices.iter().try_for_each(|&index| self.is(self.ty(index), &[Class::Int], "an integer index"))?;
        let mut lengths = indices.iter().chain([&base]).filter_map(|&value| self.len(self.ty(value))).peekable();
        let agree = lengths.peek().copied() == self.len(result) && lengths.all(|len| Some(len) == self.len(result));
        require!(agree, "the vectors among the operands differ in length");
        require!(self.module.gep_offset(source, indices).is_some(), "these indices do not fit `{}`", self.name(source));
        self.same(types.scalar(result), types.scalar(self.ty(base)))
    }

    fn memory(&self, inst: &Inst) -> Result<()> {
        use Ordering::*;
        let types = &self.module.types;
        if let Some(pointer) = inst.op.pointer() {
            self.is_scalar(pointer, Class::Pointer, "a pointer")?;
        }
        let (data, atomic, refused): (_, _, &[Ordering]) = match inst.op {
            Op::Load { atomic, .. } => (inst.ty, atomic, &[Release, AcqRel]),
            Op::Store { value, atomic, .. } => (self.ty(value), atomic, &[Acquire, AcqRel]),
            Op::AtomicRmw { op, value, atomic, .. } => {
                let class = if op.is_float() { Class::Float } else { Class::Int };
                let fits =
                    op == RmwOp::Xchg || self.class(inst.ty) == class && (op.is_float() || self.len(inst.ty).is_none());
                require!(fits, "`atomicrmw {}` cannot work on `{}`", op.name(), self.name(inst.ty));
                self.all(&[value], inst.ty)?;
                (inst.ty, Some(atomic), &[Unordered])
            }
            Op::CmpXchg { expected, new, atomic, failure, .. } => {
                let data = self.ty(expected);
                require!(matches!(failure, Monotonic | Acquire | SeqCst), "a failure cannot be `{}`", failure.name());
                require!(
                    types.int_bits(data).is_some() || types.space(data).is_some(),
                    "`cmpxchg` takes an integer or a pointer"
                );
                self.all(&[new], data).and(self.member(inst.ty, &[0], data)).and(self.member(
                    inst.ty,
                    &[1],
                    Type::I1,
                ))?;
                (data, Some(atomic), &[Unordered])
            }
            Op::Fence(atomic) => (Type::I32, Some(atomic), &[Unordered, Monotonic]),
            _ => return Ok(()),
        };
        if let Some(Atomic { ordering, .. }) = atomic {
            require!(!refused.contains(&ordering), "this instruction cannot be `{}`", ordering.name());
            let whole = types.bits(data) >= 8 && types.bits(data).is_power_of_two() && self.class(data) != Class::Other;
            require!(whole, "an atomic access cannot have type `{}`", self.name(data));
        }
        self.sized(data)
    }

    /// As in LLVM, a call that does not fit its callee is valid, and undefined once it is executed.
    fn call(&self, callee: Value, args: &[Value], site: &CallSite) -> Result<()> {
        require!(site.fixed_args.is_none_or(|fixed| fixed as usize <= args.len()), "this call has too few arguments");
        self.is_scalar(callee, Class::Pointer, "a function")
    }

    fn intrinsic(&self, intrinsic: Intrinsic, args: &[Value], result: Type) -> Result<()> {
        let types = &self.module.types;
        let signature = self.module.call_signature(self.func, result, args);
        let mut fits = intrinsic.open_types(types, &signature).is_some();
        if fits && intrinsic.is_elementwise() {
            let varying = args
                .iter()
                .enumerate()
                .filter(|&(at, _)| !intrinsic.is_immediate(at) && (intrinsic, at) != (Intrinsic::Powi, 1));
            let results = (0..2).map(|index| types.member_at(result, &[index]).unwrap_or(result));
            fits =
                varying.map(|(_, &arg)| self.ty(arg)).chain(results).all(|ty| self.len(ty) == self.len(signature[1]));
        }
        fits &= intrinsic != Intrinsic::Bswap || types.bits(types.scalar(result)).is_multiple_of(16);
        require!(fits, "these types do not fit `llvm.{}`", intrinsic.name());
        for (position, &arg) in args.iter().enumerate().filter(|&(position, _)| intrinsic.is_immediate(position)) {
            require!(
                self.module.as_int(arg).is_some(),
                "operand {position} of `llvm.{}` must be a constant",
                intrinsic.name()
            );
        }
        Ok(())
    }
}
