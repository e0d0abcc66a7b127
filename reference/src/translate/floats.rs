//! Float operations, each with what its flags, its function and its neighbours leave to a compiler.

use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::{Parts, Translator};
use crate::arithmetic::{Compute, Floats, Freedom, Latitude, Operation, is_approximate};
use crate::routine::Operand;

/// The fast-math flags that a function's attributes give all its operations.
pub(super) fn function_flags(func: &Function) -> Flags {
    let attributes = [
        ("no-nans-fp-math", Flags::NNAN),
        ("no-infs-fp-math", Flags::NINF),
        ("no-signed-zeros-fp-math", Flags::NSZ),
        ("approx-func-fp-math", Flags::AFN),
        ("less-precise-fpmad", Flags::CONTRACT),
        ("unsafe-fp-math", Flags::FAST.without(Flags::NNAN | Flags::NINF)),
    ];
    let given = attributes.into_iter().filter(|(name, _)| func.attributes.get(name) == Some("true"));
    given.fold(Flags::NONE, |all, (_, flags)| all | flags)
}

impl Translator<'_> {
    pub(super) fn is_float(&self, ty: Type) -> bool {
        self.module.types.is_float(self.module.types.scalar(ty))
    }

    /// Poison in place of what `nnan` and `ninf` exclude.
    fn exclude(&mut self, value: Operand, width: u32, flags: Flags) -> Operand {
        if !flags.has_any(Flags::NNAN | Flags::NINF) {
            return value;
        }
        self.compute(Compute { flags, floats: Floats::all(1), ..Compute::new(Operation::Exclude, width) }, &[value])
    }

    /// What fast-math flags do to a phi, a select or a call, which only hand a value on.
    pub(super) fn handed_on(&mut self, mut parts: Parts, ty: Type, flags: Flags) -> Result<Parts> {
        if !flags.has_any(Flags::NNAN | Flags::NINF | Flags::NSZ) || self.launch.is_source() {
            return Ok(parts);
        }
        for (part, field) in parts.iter_mut().zip(self.leaf_types(ty)?) {
            if self.is_bfloat(field) {
                let wide = Parts::from_elem(self.widened(*part), 1);
                let wide = self.handed_on(wide, Type::FLOAT, flags)?;
                *part = self.repack(&wide, &[32], &[16, 16])[1];
            }
            if !self.is_float(field) {
                continue;
            }
            let width = self.shape(field)?.width;
            *part = self.exclude(*part, width, flags);
            if self.launch.is_foreign() && flags.has(Flags::NSZ) {
                let latitude = Latitude { freedom: Freedom::All, ..Latitude::default() };
                let loosen = Compute::new(Operation::Loosen, width);
                *part =
                    self.compute(Compute { flags: Flags::NSZ, floats: Floats::all(1), latitude, ..loosen }, &[*part]);
            }
        }
        Ok(parts)
    }

    /// `args` are the values that the operands come from, where they are the instruction's own.
    pub(super) fn with_latitude(&self, compute: Compute, floats: Floats, args: &[Value]) -> Compute {
        let mut compute = Compute { floats, flags: compute.flags | self.float_flags, ..compute };
        if self.launch.is_foreign() {
            self.leave_open(&mut compute, args);
        } else if self.launch.verifies() && matches!(compute.operation, Operation::Intrinsic(it) if is_approximate(it))
        {
            compute.latitude =
                Latitude { freedom: Freedom::Approximations, flushing_is_optional: true, ..Latitude::default() };
        }
        compute
    }

    fn leave_open(&self, compute: &mut Compute, args: &[Value]) {
        use BinOp::{FAdd, FDiv, FMul, FSub};
        let Compute { operation, flags, .. } = *compute;
        let may_fuse = matches!(
            operation,
            Operation::Binary(FAdd | FSub | FMul | FDiv)
                | Operation::Intrinsic(Sqrt | AmdSqrt)
                | Operation::Cast(CastOp::FpTrunc)
        );
        let is_product = matches!(operation, Operation::Binary(FMul) | Operation::Intrinsic(Fma | FMulAdd));
        let may_regroup = may_fuse || is_product || matches!(operation, Operation::Intrinsic(it) if is_approximate(it));
        let modes = [Type::FLOAT, Type::DOUBLE].map(|ty| self.func.denormal_modes(ty));
        if modes.as_flattened().contains(&"positive-zero") {
            compute.flags |= Flags::NSZ;
        }
        let is_lax = flags.has(Flags::AFN) || self.launch.options.denormals_are_open;
        compute.latitude = Latitude {
            freedom: Freedom::All,
            ulps: self.notes().ulps.unwrap_or(0.0),
            is_unrounded: may_fuse && flags.has(Flags::CONTRACT) && !self.is_result_final(),
            is_reassociated: may_regroup && flags.has(Flags::REASSOC) && self.has_partner(args),
            flushing_is_optional: is_lax || !self.is_flushing_fixed(compute, args),
            keeps_result: !is_lax && matches!(operation, Operation::Cast(_)) && self.keeps_denormals(compute.width),
            is_square: is_product && matches!(args, [a, b, ..] if a == b),
            reads_memory: args.first().is_some_and(|&arg| match arg {
                Value::Inst(id) => matches!(self.func[id].op, Op::Load { .. }),
                Value::Arg(_) => self.func.convention.is_entry(),
                Value::Const(_) => false,
            }),
        };
    }

    /// Those of this function, and of the entry point.
    fn denormal_modes(&self, width: u32) -> [[&str; 2]; 2] {
        let ty = if width == 32 { Type::FLOAT } else { Type::DOUBLE };
        [self.func, &self.module[self.launch.entry]].map(|func| func.denormal_modes(ty))
    }

    fn keeps_denormals(&self, width: u32) -> bool {
        self.denormal_modes(width) == [["ieee"; 2]; 2]
    }

    /// Whether the IR says what becomes of a denormal operand.
    fn is_flushing_fixed(&self, compute: &Compute, args: &[Value]) -> bool {
        if self.keeps_denormals(compute.from) && (!compute.floats.result || self.keeps_denormals(compute.width)) {
            return !matches!(compute.operation, Operation::Intrinsic(Pow | Powi | FDivFast));
        }
        let is_one_instruction = matches!(
            compute.operation,
            Operation::Binary(BinOp::FAdd | BinOp::FSub | BinOp::FMul)
                | Operation::FCmp(_)
                | Operation::Intrinsic(Fma | FMulAdd | Canonicalize)
        );
        let [own, launched] = self.denormal_modes(compute.from);
        let is_folded = args.iter().any(|arg| matches!(arg, Value::Const(_)));
        is_one_instruction && !is_folded && compute.from != 16 && own == launched && !own.contains(&"dynamic")
    }

    fn users(&self) -> &[InstId] {
        self.flow.zip(self.inst).map_or(&[], |(flow, id)| &flow.users[id])
    }

    /// Whether no later arithmetic can be fused with this instruction.
    fn is_result_final(&self) -> bool {
        self.users().iter().all(|&user| match self.func[user].op {
            Op::Store { pointer, .. } => {
                let is_reloaded = self.flow.is_some_and(|flow| flow.loaded.contains(&pointer));
                !is_reloaded && !matches!(self.space(self.type_of(pointer)), Space::PRIVATE | Space::FLAT)
            }
            Op::Ret(_) => self.func.convention.is_entry(),
            Op::FCmp { .. } | Op::Cast { op: CastOp::FpToSi | CastOp::FpToUi, .. } => true,
            Op::Intrinsic { intrinsic, .. } => intrinsic == Export,
            _ => false,
        })
    }

    /// Whether there is other arithmetic that this instruction could be regrouped with.
    fn has_partner(&self, args: &[Value]) -> bool {
        let is_computed = |arg: &Value| match *arg {
            Value::Inst(id) => {
                self.func[id].op.pointer().is_none_or(|it| self.space(self.type_of(it)) == Space::PRIVATE)
            }
            Value::Arg(_) => !self.func.convention.is_entry(),
            Value::Const(_) => false,
        };
        args.is_empty() || args.iter().any(is_computed) || !self.is_result_final()
    }

    /// One element of an operation on floats.
    pub(super) fn float_operation(&mut self, compute: Compute, operands: &[Operand]) -> Operand {
        let mut operands = Parts::from(operands);
        for operand in &mut operands[..compute.floats.operands.into()] {
            *operand = self.exclude(*operand, compute.from, compute.flags);
        }
        let result = self.compute(compute, &operands);
        if compute.floats.result { self.exclude(result, compute.width, compute.flags) } else { result }
    }
}
