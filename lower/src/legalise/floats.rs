//! The exact float operations that the chip lacks, and arithmetic on halves where it has none.

use gcnsim_ir::FloatPredicate::*;
use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::*;
use gcnsim_isa::{Features, Processor};

use crate::utils::emit::{Emit, low_mask};

pub(super) fn expand(e: &Emit, inst: &Inst, target: &Target) -> Option<Value> {
    let &first = inst.op.operands().first()?;
    if e.ty(first) == Type::HALF
        && let Some(result) = half(e, inst, target.processor)
    {
        return Some(result);
    }
    let (intrinsic, args) = match inst.op {
        Op::Binary { op: BinOp::FRem, lhs, rhs } => return Some(remainder(e, lhs, rhs)),
        Op::Intrinsic { intrinsic, ref args } => (intrinsic, args),
        _ => return None,
    };
    let x = first;
    let quiet = |value| e.call(Canonicalize, &[value]);
    let propagating = |intrinsic| e.select(e.fcmp(Uno, x, args[1]), e.fadd(x, args[1]), e.call(intrinsic, args));
    Some(match intrinsic {
        ArithmeticFence => x,
        NearbyInt | RoundEven => e.call(Rint, args),
        Floor | Ceil | Trunc | Rint if inst.ty == Type::DOUBLE && !target.processor.has(Features::CI_INSTS) => {
            round_double(e, intrinsic, quiet(x))
        }
        Round => {
            let whole = e.call(Trunc, args);
            let step = e.choose(e.fcmp(Oge, e.fabs(e.fsub(x, whole)), 0.5), inst.ty, 1.0, 0.0);
            e.fadd(whole, e.call2(Copysign, step, x))
        }
        Minimum => propagating(MinNum),
        Maximum => propagating(MaxNum),
        MinimumNum => e.call2(MinNum, quiet(x), quiet(args[1])),
        MaximumNum => e.call2(MaxNum, quiet(x), quiet(args[1])),
        Ldexp if e.ty(args[1]) != Type::I32 => e.call(Ldexp, &[x, clamp_exponent(e, args[1], 1 << 16)]),
        Frexp => {
            let finite = e.fcmp(Olt, e.fabs(x), f64::INFINITY);
            let exponent = e.select(finite, e.call_as(FrexpExp, Type::I32, args), 0);
            let exponent_type = e.raw().types.member_at(inst.ty, &[1])?;
            e.structure(
                inst.ty,
                &[e.select(finite, e.call(FrexpMant, args), quiet(x)), e.resize_signed(exponent, exponent_type)],
            )
        }
        FrexpExp if inst.ty != Type::I32 => e.resize_signed(e.call_as(FrexpExp, Type::I32, args), inst.ty),
        Modf => {
            let whole = e.call(Trunc, args);
            let fraction = e.unless(e.fsub(x, whole), e.fcmp(Oeq, e.fabs(x), f64::INFINITY), 0.0);
            e.structure(inst.ty, &[e.call2(Copysign, fraction, x), whole])
        }
        IsFpClass => e.call_as(Class, Type::I1, args),
        Sqrt if inst.ty == Type::FLOAT => float_root(e, x),
        Sqrt => double_root(e, x),
        _ => return None,
    })
}

fn clamp_exponent(e: &Emit, exponent: Value, limit: i32) -> Value {
    let exponent = e.resize_signed(exponent, e.int_type(e.bits(exponent).max(32)));
    e.low(e.call2(SMax, e.call2(SMin, exponent, limit), -limit))
}

/// A float has more than twice a half's digits, so one operation rounds the same through it. An fma needs a double.
fn half(e: &Emit, inst: &Inst, cpu: Processor) -> Option<Value> {
    const SIGN: u32 = 0x8000;
    let lacks_halves = !cpu.has(Features::INSTS_16_BIT);
    let through = |wide: Type| {
        let mut op = inst.op.clone();
        op.map_operands(|value| if e.ty(value) == Type::HALF { e.cast(CastOp::FpExt, value, wide) } else { value });
        if inst.ty == Type::HALF { e.cast(CastOp::FpTrunc, e.op(op, wide), Type::HALF) } else { e.op(op, inst.ty) }
    };
    let from_bits = |bits| e.bits_as(bits, Type::HALF);
    match inst.op {
        Op::Binary { op: BinOp::FDiv | BinOp::FRem, .. } => Some(through(Type::FLOAT)),
        Op::Binary { .. } | Op::FCmp { .. } if lacks_halves => Some(through(Type::FLOAT)),
        Op::FNeg(x) if lacks_halves => Some(from_bits(e.xor(e.to_bits(x), SIGN))),
        Op::Intrinsic { intrinsic, ref args } => Some(match intrinsic {
            Sqrt | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | Powi | FrexpMant | FrexpExp => {
                through(Type::FLOAT)
            }
            FMed3 if !gcnsim_isa::Op::VMed3F16.exists_on(cpu) => through(Type::FLOAT),
            Ldexp => {
                let scaled =
                    e.call(Ldexp, &[e.cast(CastOp::FpExt, args[0], Type::FLOAT), clamp_exponent(e, args[1], 64)]);
                e.cast(CastOp::FpTrunc, scaled, Type::HALF)
            }
            _ if !lacks_halves => return None,
            Fabs => from_bits(e.and(e.to_bits(args[0]), SIGN - 1)),
            Copysign => from_bits(e.or(e.and(e.to_bits(args[0]), SIGN - 1), e.and(e.to_bits(args[1]), SIGN))),
            Class => half_class(e, args[0], args[1]),
            Fma | FMulAdd => through(Type::DOUBLE),
            MinNum | MaxNum => {
                // Widening quiets a NaN, and whether it signals matters here.
                let widen = |&value: &Value| {
                    let bits = e.to_bits(e.cast(CastOp::FpExt, value, Type::FLOAT));
                    let signals = half_class(e, value, e.i32(1));
                    e.bits_as(e.xor(bits, e.shl(e.low(signals), f32::MANTISSA_DIGITS - 2)), Type::FLOAT)
                };
                e.cast(CastOp::FpTrunc, e.call2(intrinsic, widen(&args[0]), widen(&args[1])), Type::HALF)
            }
            Canonicalize | Floor | Ceil | Trunc | Rint | Rcp | Rsq | AmdSqrt | AmdExp2 | AmdLog | AmdSin | AmdCos => {
                through(Type::FLOAT)
            }
            _ => return None,
        }),
        _ => None,
    }
}

/// A mask has the two kinds of NaN in bits 0 and 1, then runs from -infinity in bit 2 to +infinity in bit 9.
fn half_class(e: &Emit, value: Value, mask: Value) -> Value {
    let bits = e.low(e.to_bits(value));
    let reaches = |least: u32| e.icmp(IntPredicate::Uge, e.and(bits, 0x7fff), least);
    let rank = [1, 0x400, 0x7c00].into_iter().fold(e.i32(0), |rank, least| e.add(rank, e.low(reaches(least))));
    let number = e.select(e.icmp(IntPredicate::Uge, bits, 0x8000), e.sub(e.i32(5), rank), e.add(rank, 6));
    e.resize(e.lshr(mask, e.select(reaches(0x7c01), e.low(reaches(0x7e00)), number)), Type::I1)
}

fn round_double(e: &Emit, intrinsic: Intrinsic, x: Value) -> Value {
    let all_whole = 2f64.powi(52);
    let nearest = e.call2(Copysign, e.fsub(e.fadd(e.fabs(x), all_whole), all_whole), x);
    let back = |overshot, step| e.call2(Copysign, e.select(overshot, e.fsub(nearest, step), nearest), x);
    let rounded = match intrinsic {
        Floor => back(e.fcmp(Ogt, nearest, x), e.like(x, 1.0)),
        Ceil => back(e.fcmp(Olt, nearest, x), e.like(x, -1.0)),
        Trunc => back(e.fcmp(Ogt, e.fabs(nearest), e.fabs(x)), e.call2(Copysign, e.like(x, 1.0), x)),
        _ => nearest,
    };
    e.select(e.fcmp(Olt, e.fabs(x), all_whole), rounded, x)
}

/// The hardware's root is within one step; the residuals of its neighbours say which of the three is nearest.
fn float_root(e: &Emit, x: Value) -> Value {
    // Scaling keeps the residuals clear of denormals, which may be flushed.
    let tiny = e.fcmp(Olt, x, 2f64.powi(-64));
    let x = e.fmul(x, e.choose(tiny, Type::FLOAT, 2f64.powi(80), 1.0));
    let root = e.call(AmdSqrt, &[x]);
    let [below, above] = [-1, 1].map(|step| e.bits_as(e.add(e.to_bits(root), step), Type::FLOAT));
    let residual = |neighbour| e.fma(e.fneg(neighbour), root, x);
    let nearest =
        e.unless(e.unless(root, e.fcmp(Ole, residual(below), 0.0), below), e.fcmp(Ogt, residual(above), 0.0), above);
    e.fmul(nearest, e.choose(tiny, Type::FLOAT, 2f64.powi(-40), 1.0))
}

/// One step of Goldschmidt's iteration on the root and half its reciprocal, then two of Newton's.
fn double_root(e: &Emit, x: Value) -> Value {
    let tiny = e.fcmp(Olt, x, 2f64.powi(-767));
    let x = e.call(Ldexp, &[x, e.choose(tiny, Type::I32, 256, 0)]);
    let reciprocal = e.call(Rsq, &[x]);
    let root = e.fmul(x, reciprocal);
    let half = e.fmul(reciprocal, 0.5);
    let error = e.fma(e.fneg(half), root, 0.5);
    let root = e.fma(root, error, root);
    let half = e.fma(half, error, half);
    let refine = |root| e.fma(e.fma(e.fneg(root), root, x), half, root);
    let root = e.call(Ldexp, &[refine(refine(root)), e.choose(tiny, Type::I32, -128, 0)]);
    let ordinary = e.and(e.fcmp(Ogt, x, 0.0), e.fcmp(Olt, x, f64::INFINITY));
    e.select(ordinary, root, e.call(AmdSqrt, &[x]))
}

/// Long division of the significands as integers, taking as many bits a step as the word has to spare.
fn remainder(e: &Emit, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|value| e.call(Canonicalize, &[value]));
    let ty = e.ty(x);
    let bits = e.bits(x);
    let fraction_bits = if ty == Type::FLOAT { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
    let spare = bits - fraction_bits - 1;
    let [(dividend, x_exponent), (divisor, y_exponent)] = [x, y].map(|value| {
        let magnitude = e.to_bits(e.fabs(value));
        let exponent = e.call2(UMax, e.low(e.lshr(magnitude, fraction_bits)), 1);
        (e.sub(magnitude, e.shl(e.resize(e.sub(exponent, 1), e.ty(magnitude)), fraction_bits)), exponent)
    });
    let divisor = e.call2(UMax, divisor, 1);
    let [rest, _] = e.repeat([dividend, e.call2(SMax, e.sub(x_exponent, y_exponent), 0)], |[rest, left]| {
        let step = e.call2(UMin, left, spare);
        let left = e.sub(left, step);
        let rest = e.binary(BinOp::URem, e.shl(rest, e.resize(step, e.ty(rest))), divisor);
        ([rest, left], e.icmp(IntPredicate::Ne, left, 0))
    });
    let exponent = e.sub(y_exponent, low_mask(spare - 1) as u32 + fraction_bits);
    let exact = e.call2(Copysign, e.call(Ldexp, &[e.cast(CastOp::UiToFp, rest, ty), exponent]), x);
    let result = e.unless(exact, e.fcmp(Olt, e.fabs(x), e.fabs(y)), x);
    let invalid = e.or(e.fcmp(Oeq, e.fabs(x), f64::INFINITY), e.fcmp(Oeq, y, 0.0));
    let default_nan = e.bits_as(e.like(rest, !low_mask(fraction_bits - 1)), ty);
    e.unless(e.unless(result, invalid, default_nan), e.fcmp(Uno, x, y), e.fadd(x, y))
}
