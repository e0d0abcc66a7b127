//! The instructions that are not branches.

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

use super::{Parts, Translator, unsupported};
use crate::arithmetic::{Compute, Floats, Operation};
use crate::routine::{Access, Action, Operand};

pub(super) fn one(operand: Operand) -> Parts {
    Parts::from_slice(&[operand])
}

impl Translator<'_> {
    pub(super) fn instruction(&mut self, op: &Op, ty: Type, flags: Flags, is_used: bool) -> Result<Parts> {
        if let Some(parts) = self.on_fat_pointer(op, ty, flags)? {
            return Ok(parts);
        }
        Ok(match *op {
            Op::Binary { op, lhs, rhs } => self.uniformly(Operation::Binary(op), &[lhs, rhs], ty, flags)?,
            Op::FNeg(value) => self.uniformly(Operation::FNeg, &[value], ty, flags)?,
            Op::ICmp { predicate, lhs, rhs } if self.limbs(self.type_of(lhs))?[0].is_pointer => {
                self.uniformly(Operation::PointerCompare(predicate), &[lhs, rhs], ty, flags)?
            }
            Op::ICmp { predicate, lhs, rhs } => self.uniformly(Operation::ICmp(predicate), &[lhs, rhs], ty, flags)?,
            Op::FCmp { predicate, lhs, rhs } => self.uniformly(Operation::FCmp(predicate), &[lhs, rhs], ty, flags)?,
            Op::Cast { op, value } => self.cast(op, value, ty, flags)?,
            Op::Select { condition, if_true, if_false } => self.select(condition, if_true, if_false, flags)?,
            Op::Freeze(value) => {
                let parts = self.value(value)?.into_iter().zip(self.widths(ty)?);
                parts.map(|(part, width)| self.apply(Operation::Freeze, width, &[part])).collect()
            }
            Op::ExtractElement { vector, index } => self.extract_element(vector, index)?,
            Op::InsertElement { vector, element, index } => self.insert_element(vector, element, index)?,
            Op::ShuffleVector { lhs, rhs, ref mask } => {
                let both = [&self.value(lhs)?[..], &self.value(rhs)?[..]].concat();
                let limbs = self.limbs(ty)?.len();
                let poison = vec![self.poison(self.place); limbs];
                let element = |index: &Option<u32>| index.and_then(|index| both.chunks(limbs).nth(index as usize));
                mask.iter().flat_map(|index| element(index).unwrap_or(&poison)).copied().collect()
            }
            Op::ExtractValue { aggregate, ref indices } => {
                self.value(aggregate)?[self.member_range(self.type_of(aggregate), indices)?].into()
            }
            Op::InsertValue { aggregate, element, ref indices } => {
                let mut parts = self.value(aggregate)?;
                let element = self.value(element)?;
                parts[self.member_range(ty, indices)?].copy_from_slice(&element);
                parts
            }
            Op::Alloca { allocated, count, align } => {
                let count = self.scalar(count)?;
                let is_live = !self.inst.is_some_and(|id| self.has_lifetime(id));
                one(self.alloca(allocated, count, align, self.space(ty), is_live)?)
            }
            Op::Gep { source, base, ref indices } => self.element_pointer(source, base, indices, ty, flags)?,
            Op::Load { pointer, align, atomic } => {
                let address = self.value(pointer)?;
                self.load(ty, &address, self.access(pointer, align, flags, atomic)?)?
            }
            Op::Store { value, pointer, align, atomic } => {
                let address = self.value(pointer)?;
                self.store(value, &address, self.access(pointer, align, flags, atomic)?)?
            }
            Op::AtomicRmw { op, pointer, value, align, atomic } => {
                let address = self.value(pointer)?;
                self.modify(op, &address, value, self.access(pointer, align, flags, Some(atomic))?, is_used)?
            }
            Op::CmpXchg { pointer, expected, new, align, atomic, .. } => {
                let shape = self.shape(self.type_of(new))?;
                let access = Access { shape, ..self.access(pointer, align, flags, Some(atomic))? };
                let address = self.value(pointer)?;
                let (address, access) = self.reached(&address, access);
                let operands = [address, self.scalar(expected)?, self.scalar(new)?];
                if flags.has(Flags::WEAK) && self.launch.is_foreign() {
                    self.give_up("a weak `cmpxchg` may fail for no reason");
                }
                let old = self.produce(Action::CompareExchange(access), &operands);
                let is_equal = Compute::new(Operation::ICmp(IntPredicate::Eq), shape.width).giving(1);
                [old, self.compute(is_equal, &[old, operands[1]])].as_slice().into()
            }
            Op::Fence(atomic) => {
                let FencedSpaces { local, global } = self.notes().fenced.unwrap_or(FencedSpaces::ALL);
                let flags = self.number(u8::from(local) | (u8::from(global) << 1));
                self.act(Action::Fence(atomic), &[flags])
            }
            Op::Call { callee, ref args, ref site } => {
                let results = self.call(callee, args, site, ty)?;
                self.handed_on(results, ty, flags)?
            }
            Op::Intrinsic { intrinsic, ref args } => self.intrinsic(intrinsic, args, ty, flags, is_used)?,
            Op::Image { access, ref args } => self.image(access, args, ty, is_used)?,
            Op::Machine { intrinsic, ref args } => self.machine_intrinsic(intrinsic, args, ty)?,
            Op::InlineAsm { ref asm, ref args } => self.inline_assembly(asm, args, ty)?,
            Op::Ret(value) => self.return_value(value)?,
            Op::Unreachable => self.act(Action::Unreachable, &[]),
            Op::Phi(_) | Op::Br(_) | Op::CondBr { .. } | Op::Switch { .. } => return Err(unsupported(op.name())),
        })
    }

    /// Stops the run if a lane gets here.
    pub(super) fn refuse(&mut self, what: impl std::fmt::Display, ty: Type) -> Result<Parts> {
        self.stop_here(unsupported(what), ty)
    }

    pub(super) fn stop_here(&mut self, error: Diagnostic, ty: Type) -> Result<Parts> {
        let span = self.launch.instruction_at(self.place).map(|(_, inst)| self.func[inst].origin.span);
        let results = self.fresh(ty)?;
        self.push(Action::Unsupported(Box::new(error.or_at(span.unwrap_or_default()))), &[], &results);
        Ok(results)
    }

    /// One operation on each element.
    pub(super) fn uniformly(&mut self, operation: Operation, args: &[Value], ty: Type, flags: Flags) -> Result<Parts> {
        let operands = self.all_values(args)?;
        self.uniformly_on(operation, args, &operands, ty, flags)
    }

    /// The same, where `operands` stand for `args`.
    pub(super) fn uniformly_on(
        &mut self,
        operation: Operation,
        args: &[Value],
        operands: &[Parts],
        ty: Type,
        flags: Flags,
    ) -> Result<Parts> {
        let types: Vec<Type> = [ty].into_iter().chain(args.iter().map(|&arg| self.type_of(arg))).collect();
        if types.iter().any(|&ty| self.has_limbs(ty)) {
            return self.on_wide(operation, args, ty, flags);
        }
        if types.iter().any(|&ty| self.is_bfloat(ty)) {
            let scalars: Vec<Type> = types.iter().map(|&ty| self.module.types.scalar(ty)).collect();
            let element =
                |index: usize| operands.iter().map(|parts| parts[index.min(parts.len() - 1)]).collect::<Parts>();
            return (0..self.length(ty))
                .map(|index| self.on_bfloats(operation, &scalars, &element(index), flags))
                .collect();
        }
        let arity = operands.len();
        let float_operands = args.iter().take(arity).take_while(|&&arg| self.is_float(self.type_of(arg))).count();
        let compute =
            Compute { flags, ..self.launch.compute(operation, self.width(args[0])?).giving(self.shape(ty)?.width) };
        if float_operands == 0 {
            let results = self.elementwise(operands, |this, operands| this.compute(compute, operands));
            return self.handed_on(results, ty, flags | self.float_flags.without(Flags::NSZ));
        }
        let floats = Floats { operands: float_operands as u8, arity: arity as u8, result: self.is_float(ty) };
        let compute = self.with_latitude(compute, floats, args);
        Ok(self.elementwise(operands, |this, operands| this.float_operation(compute, operands)))
    }

    fn cast(&mut self, op: CastOp, value: Value, ty: Type, flags: Flags) -> Result<Parts> {
        let parts = self.value(value)?;
        let from = self.type_of(value);
        let has_tag = self.limbs(from)?[0].is_pointer || self.limbs(ty)?[0].is_pointer;
        let keeps_low_bits = matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr);
        match op {
            _ if keeps_low_bits && flags == Flags::NONE && (self.has_limbs(from) || self.has_limbs(ty)) => {
                self.recut(value, ty)
            }
            CastOp::Bitcast => Ok(self.repack(&parts, &self.widths(from)?, &self.widths(ty)?)),
            CastOp::AddrSpaceCast => {
                parts.iter().map(|&part| self.cast_space(part, self.space(from), self.space(ty), true)).collect()
            }
            // OpenCL leaves the result of a conversion that is out of range to the implementation.
            CastOp::FpToSi | CastOp::FpToUi if self.launch.is_source() => {
                let saturating = if op == CastOp::FpToSi { Intrinsic::FpToSiSat } else { Intrinsic::FpToUiSat };
                self.uniformly_on(Operation::Intrinsic(saturating), &[value], &[parts], ty, flags)
            }
            // A buffer descriptor is just its bits.
            CastOp::PtrToInt | CastOp::IntToPtr if !has_tag => {
                let from = self.shape(from)?.width;
                let to = self.shape(ty)?.width;
                Ok(parts.iter().map(|&part| self.resize(part, from, to, false)).collect())
            }
            _ => self.uniformly_on(Operation::Cast(op), &[value], &[parts], ty, flags),
        }
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value, flags: Flags) -> Result<Parts> {
        let [condition, first, second] = [self.value(condition)?, self.value(if_true)?, self.value(if_false)?];
        let ty = self.type_of(if_true);
        let floats = Floats { result: self.is_float(ty), ..Floats::default() };
        let widths = self.widths(ty)?;
        let per_condition = widths.len() / condition.len();
        let choose = |(index, width): (usize, u32)| {
            let operands = [condition[index / per_condition], first[index], second[index]];
            self.compute(Compute { floats, ..Compute::new(Operation::Select, width) }, &operands)
        };
        let chosen = widths.into_iter().enumerate().map(choose).collect();
        self.handed_on(chosen, ty, flags | self.float_flags)
    }

    fn extract_element(&mut self, vector: Value, index: Value) -> Result<Parts> {
        let parts = self.value(vector)?;
        let limbs = self.limbs(self.type_of(vector))?;
        let mut chosen = Parts::from_elem(self.poison(self.place), limbs.len());
        let mut elements = parts.chunks(limbs.len());
        if let Some(position) = self.module.as_int(index) {
            return Ok(elements.nth(position.try_into().unwrap_or(usize::MAX)).map_or(chosen, Parts::from));
        }
        let index = self.scalar(index)?;
        for (place, limb) in limbs.iter().enumerate() {
            let operands: Vec<Operand> = [index].into_iter().chain(elements.clone().map(|it| it[place])).collect();
            chosen[place] = self.produce(Action::Extract(limb.width), &operands);
        }
        Ok(chosen)
    }

    fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Result<Parts> {
        let mut parts = self.value(vector)?;
        let limbs = self.limbs(self.type_of(vector))?;
        let length = self.length(self.type_of(vector));
        let new = self.value(element)?;
        if let Some(position) = self.module.as_int(index).filter(|&position| position < length as u128) {
            parts[position as usize * limbs.len()..][..limbs.len()].copy_from_slice(&new);
            return Ok(parts);
        }
        let index = self.scalar(index)?;
        for (place, limb) in limbs.iter().enumerate() {
            let old = parts.iter().skip(place).step_by(limbs.len()).copied();
            let operands: Vec<Operand> = [index, new[place]].into_iter().chain(old).collect();
            let results: Vec<Operand> = (0..length).map(|_| self.new_slot()).collect();
            self.push(Action::Insert(limb.width), &operands, &results);
            parts.iter_mut().skip(place).step_by(limbs.len()).zip(results).for_each(|(part, result)| *part = result);
        }
        Ok(parts)
    }
}
