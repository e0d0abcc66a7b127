//! Floating point. Negation and absolute values become source modifiers.

use gcnsim_ir::{BinOp, CastOp, Intrinsic, Op, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Features, Hwreg, Op as MachineOp, Operand, Predicate, Result};
use gcnsim_object::mode;

use super::builder::{Pair, Part, Part::Const, Parts, Source, pair, wide};
use super::selector::Selector;
use crate::mir::{Bank, Inst, Role, VCC};

fn negated(parts: &[Part]) -> Source {
    Source { neg: true, ..parts.into() }
}

fn one(ty: Type) -> Source {
    match ty {
        Type::HALF => Const(0x3c00).into(),
        Type::FLOAT => Const(1f32.to_bits()).into(),
        _ => wide(1f64.to_bits()).into(),
    }
}

/// What follows `v_` in the name of the instruction that an intrinsic is, before the type.
fn stem(intrinsic: Intrinsic) -> Option<&'static str> {
    use Intrinsic::*;
    Some(match intrinsic {
        Fma | FMulAdd => "fma",
        FMadFtz => "mad",
        MinNum => "min",
        MaxNum => "max",
        FMed3 => "med3",
        Floor => "floor",
        Ceil => "ceil",
        Trunc => "trunc",
        Rint | NearbyInt | RoundEven => "rndne",
        Fract => "fract",
        Rcp => "rcp",
        Rsq => "rsq",
        RsqClamp => "rsq_clamp",
        AmdSqrt => "sqrt",
        AmdExp2 => "exp",
        AmdLog => "log",
        AmdSin => "sin",
        AmdCos => "cos",
        FrexpMant => "frexp_mant",
        FMulLegacy => "mul_legacy",
        DivFixup => "div_fixup",
        TrigPreop => "trig_preop",
        CubeId => "cubeid",
        CubeMa => "cubema",
        CubeSc => "cubesc",
        CubeTc => "cubetc",
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn source(&mut self, mut value: Value) -> Source {
        let mut neg = false;
        let mut abs = false;
        // Two are enough for `-|x|`, and a longer chain is not worth the time.
        for _ in 0..2 {
            match self.definition(value) {
                Some(&Op::FNeg(inner)) => (value, neg) = (inner, neg ^ !abs),
                Some(Op::Intrinsic { intrinsic: Intrinsic::Fabs, args }) => (value, abs) = (args[0], true),
                _ => break,
            }
        }
        Source { parts: self.value(value), neg, abs }
    }

    fn float_op(&self, stem: &str, ty: Type) -> Result<MachineOp> {
        let bits = self.module.types.bits(ty);
        // On gfx9 the operations that took over gfx8's names keep half of their destination.
        let legacy = (ty == Type::HALF).then(|| format!("v_{stem}_legacy_f16"));
        let mut names = legacy.into_iter().chain([format!("v_{stem}_f{bits}")]);
        let op = names.find_map(|name| MachineOp::from_mnemonic(self.b.cpu, &name));
        match op {
            Some(op) if self.module.types.is_float(ty) => Ok(op),
            _ => self.unsupported_on(stem, ty),
        }
    }

    fn compute(&mut self, stem: &str, ty: Type, sources: &[Source]) -> Result<Parts> {
        Ok(self.b.vector(self.float_op(stem, ty)?, sources))
    }

    /// A float's parts, and its sign bit in the last.
    fn signed_parts(&mut self, value: Value) -> Result<(Parts, u32)> {
        match self.ty(value) {
            Type::HALF => Ok((self.value(value), 1 << 15)),
            Type::FLOAT | Type::DOUBLE => Ok((self.value(value), 1 << 31)),
            other => self.unsupported_on("a change of sign", other),
        }
    }

    fn map_sign(&mut self, value: Value, map: impl FnOnce(&mut Self, Part, u32) -> Part) -> Result<Parts> {
        let (mut parts, sign) = self.signed_parts(value)?;
        let top = parts.len() - 1;
        parts[top] = map(self, parts[top], sign);
        Ok(parts)
    }

    pub(super) fn negate(&mut self, value: Value) -> Result<Parts> {
        self.map_sign(value, |s, top, sign| s.b.xor(top, Const(sign)))
    }

    pub(super) fn float_binary(&mut self, op: BinOp, ty: Type, lhs: Value, rhs: Value) -> Result<Parts> {
        let a = self.source(lhs);
        let b = self.source(rhs);
        match op {
            BinOp::FAdd => self.compute("add", ty, &[a, b]),
            BinOp::FSub if ty == Type::DOUBLE => self.compute("add", ty, &[a, Source { neg: !b.neg, ..b }]),
            BinOp::FSub => self.compute("sub", ty, &[a, b]),
            BinOp::FMul => self.compute("mul", ty, &[a, b]),
            BinOp::FDiv if ty != Type::HALF => self.divide(ty, lhs, rhs),
            _ => self.unsupported_on(op.name(), ty),
        }
    }

    /// The scaled numerator or denominator, and whether the quotient must be scaled back.
    fn scale(&mut self, ty: Type, numerator: &[Part], denominator: &[Part], which: &[Part]) -> Result<(Parts, Pair)> {
        let mut parts = self.compute("div_scale", ty, &[which.into(), denominator.into(), numerator.into()])?;
        let mask = pair(&parts[which.len()..]);
        parts.truncate(which.len());
        Ok((parts, mask))
    }

    fn scale_back(&mut self, ty: Type, sources: &[Source], condition: Pair) -> Result<Parts> {
        let inst = self.b.vector_inst(self.float_op("div_fmas", ty)?, sources);
        let vcc = self.b.pinned(Bank::Scalar, 2, VCC);
        self.b.assign(vcc, &condition);
        Ok(self.b.complete(inst.with(Role::Reads, vcc)))
    }

    /// Correctly rounded: Newton's method on operands scaled into range, then the hardware's fix-up of special cases.
    fn divide(&mut self, ty: Type, lhs: Value, rhs: Value) -> Result<Parts> {
        let numerator = self.value(lhs);
        let denominator = self.value(rhs);
        let (d, _) = self.scale(ty, &numerator, &denominator, &denominator)?;
        let (n, mut scaled) = self.scale(ty, &numerator, &denominator, &numerator)?;
        if ty == Type::DOUBLE && !self.b.has(Features::USABLE_DIV_SCALE_CONDITION_OUTPUT) {
            let kept = [(&d, &denominator), (&n, &numerator)]
                .map(|(a, b)| self.b.compare(Predicate::Eq, false, &a[1..], &b[1..]));
            scaled = self.b.mask_logic(SXorB64, kept[0], kept[1]);
        }
        let [fma, mul] = [self.float_op("fma", ty)?, self.float_op("mul", ty)?];
        let mut r = self.compute("rcp", ty, &[d[..].into()])?;
        let restore = self.keep_denormals(ty);
        let b = &mut self.b;
        for _ in 0..r.len() {
            let error = b.vector(fma, &[negated(&d), r[..].into(), one(ty)]);
            r = b.vector(fma, &[error[..].into(), r[..].into(), r[..].into()]);
        }
        let mut q = b.vector(mul, &[n[..].into(), r[..].into()]);
        let mut remainder = b.vector(fma, &[negated(&d), q[..].into(), n[..].into()]);
        if ty == Type::FLOAT {
            q = b.vector(fma, &[remainder[..].into(), r[..].into(), q[..].into()]);
            remainder = b.vector(fma, &[negated(&d), q[..].into(), n[..].into()]);
        }
        restore.into_iter().for_each(|inst| b.push(inst));
        let q = self.scale_back(ty, &[remainder[..].into(), r[..].into(), q[..].into()], scaled)?;
        self.compute("div_fixup", ty, &[q[..].into(), denominator[..].into(), numerator[..].into()])
    }

    /// A type's denormal bits in MODE, if one may be clear.
    fn flushed_field(&self, ty: Type) -> Option<u32> {
        let field = if ty == Type::FLOAT { mode::KEEP_F32_DENORMALS } else { mode::KEEP_F64_F16_DENORMALS };
        (self.plan.mode(self.id) & field != field).then_some(field)
    }

    /// Stops denormals being flushed, if they may be, and gives the instruction that undoes that.
    fn keep_denormals(&mut self, ty: Type) -> Option<Inst> {
        let field = self.flushed_field(ty)?;
        let bits = self.plan.mode(self.id) & field;
        let offset = field.trailing_zeros();
        let register = Hwreg { id: Hwreg::MODE, offset: offset as u8, size: 2 }.imm();
        let set = |bits: u32| Inst::new(SSetregImm32B32).imm(register).src(0, Operand::Literal(bits >> offset));
        let restore = if self.func.is_entry() {
            set(bits)
        } else {
            let old = self.b.fresh(Bank::Scalar, 1);
            self.b.push(Inst::new(SGetregB32).imm(register).dst(old));
            Inst::new(SSetregB32).imm(register).src(0, old)
        };
        self.b.push(set(field));
        Some(restore)
    }

    pub(super) fn float_cast(&mut self, op: CastOp, value: Value, to: Type) -> Result<Parts> {
        let machine = match (op, self.ty(value), to) {
            (CastOp::FpExt, Type::HALF, Type::FLOAT) => VCvtF32F16,
            (CastOp::FpExt, Type::FLOAT, Type::DOUBLE) => VCvtF64F32,
            (CastOp::FpTrunc, Type::FLOAT, Type::HALF) => VCvtF16F32,
            (CastOp::FpTrunc, Type::DOUBLE, Type::FLOAT) => VCvtF32F64,
            (CastOp::FpToSi, Type::FLOAT, Type::I32) => VCvtI32F32,
            (CastOp::FpToUi, Type::FLOAT, Type::I32) => VCvtU32F32,
            (CastOp::FpToSi, Type::DOUBLE, Type::I32) => VCvtI32F64,
            (CastOp::FpToUi, Type::DOUBLE, Type::I32) => VCvtU32F64,
            (CastOp::SiToFp, Type::I32, Type::FLOAT) => VCvtF32I32,
            (CastOp::UiToFp, Type::I32, Type::FLOAT) => VCvtF32U32,
            (CastOp::SiToFp, Type::I32, Type::DOUBLE) => VCvtF64I32,
            (CastOp::UiToFp, Type::I32, Type::DOUBLE) => VCvtF64U32,
            (_, from, _) => {
                return self.unsupported_on(format!("{} to {}", op.name(), self.module.types.display(to)), from);
            }
        };
        let source = self.source(value);
        Ok(self.b.vector(machine, &[source]))
    }

    /// The intrinsics whose first operand is a float and gives their type; none for any other.
    pub(super) fn float_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Result<Option<Parts>> {
        let Some(ty) = args.first().map(|&first| self.ty(first)).filter(|&ty| self.module.types.is_float(ty)) else {
            return Ok(None);
        };
        let mut sources: Vec<Source> = args.iter().map(|&arg| self.source(arg)).collect();
        let parts = match intrinsic {
            Intrinsic::MinNum | Intrinsic::MaxNum | Intrinsic::FMed3
                if !self.b.has(Features::MIN_MAX_DENORM_MODES) && self.flushed_field(ty).is_some() =>
            {
                let chosen = self.compute(stem(intrinsic).unwrap_or_default(), ty, &sources)?;
                self.compute("mul", ty, &[one(ty), chosen[..].into()])?
            }
            _ if let Some(stem) = stem(intrinsic) => self.compute(stem, ty, &sources)?,
            Intrinsic::ArithmeticFence => self.value(args[0]),
            Intrinsic::Fabs => self.map_sign(args[0], |s, top, sign| s.b.and(top, Const(sign - 1)))?,
            Intrinsic::Copysign => {
                let other = self.value(args[1]);
                self.map_sign(args[0], |s, top, sign| {
                    s.b.vector_of(VBfiB32, &[Const(sign - 1), top, other[other.len() - 1]])
                })?
            }
            Intrinsic::Canonicalize => self.compute("mul", ty, &[one(ty), sources.remove(0)])?,
            Intrinsic::Ldexp if self.ty(args[1]) == Type::I32 => {
                if ty == Type::HALF {
                    // The instruction reads 16 bits of the exponent.
                    let least = self.b.either(SMaxI32, VMaxI32, &[Const(-64i32 as u32), sources[1].parts[0]]);
                    sources[1] = self.b.either(SMinI32, VMinI32, &[Const(64), least]).into();
                }
                self.compute("ldexp", ty, &sources)?
            }
            Intrinsic::FrexpExp if ty == Type::HALF => {
                let exponent = self.compute("frexp_exp_i16", ty, &sources)?[0];
                Parts::from_elem(self.b.field(exponent, 0, 16, true), 1)
            }
            Intrinsic::FrexpExp => self.compute("frexp_exp_i32", ty, &sources)?,
            Intrinsic::Class => self.float_test(Predicate::Class, ty, &sources)?[..].into(),
            Intrinsic::DivScale => {
                let operands = [self.value(args[0]), self.value(args[1])];
                let which = &operands[usize::from(self.immediate(args[2]) == 0)];
                let (parts, mask) = self.scale(ty, &operands[0], &operands[1], which)?;
                parts.into_iter().chain(mask).collect()
            }
            Intrinsic::DivFmas => self.scale_back(ty, &sources[..3], pair(&sources[3].parts))?,
            _ => return Ok(None),
        };
        Ok(Some(parts))
    }
}
