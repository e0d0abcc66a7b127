//! The approximate functions on floats, from the chip's base-2 exponential and logarithm and its sine in turns.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};

use gcnsim_ir::FloatPredicate::*;
use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::*;
use gcnsim_isa::Features;

use crate::utils::emit::Emit;

pub(super) fn expand(e: &Emit, inst: &Inst, target: &Target) -> Option<Value> {
    let Op::Intrinsic { intrinsic, ref args } = inst.op else { return None };
    let &x = args.first()?;
    let in_turns = |intrinsic| {
        let turns = e.fmul(x, TAU.recip());
        e.call(
            intrinsic,
            &[if target.processor.has(Features::TRIG_REDUCED_RANGE) { e.call(Fract, &[turns]) } else { turns }],
        )
    };
    Some(match intrinsic {
        Exp2 => {
            let tiny = e.fcmp(Olt, x, -126.0);
            let raised = e.call(AmdExp2, &[e.fadd(x, e.choose(tiny, inst.ty, 64.0, 0.0))]);
            e.fmul(raised, e.choose(tiny, inst.ty, 2f64.powi(-64), 1.0))
        }
        Log2 => {
            let tiny = e.fcmp(Olt, x, f64::from(f32::MIN_POSITIVE));
            let raised = e.call(AmdLog, &[e.fmul(x, e.choose(tiny, inst.ty, 2f64.powi(32), 1.0))]);
            e.fsub(raised, e.choose(tiny, inst.ty, 32.0, 0.0))
        }
        Exp => exponential(e, x, LOG2_E),
        Exp10 => exponential(e, x, LOG2_10),
        Log => logarithm(e, x, LN_2),
        Log10 => logarithm(e, x, LOG10_2),
        Sin => in_turns(AmdSin),
        Cos => in_turns(AmdCos),
        Pow => power(e, x, args[1]),
        Powi => integer_power(e, x, e.resize_signed(args[1], Type::I32)),
        FDivFast => {
            let scale = e.choose(e.fcmp(Ogt, e.fabs(args[1]), 2f64.powi(96)), inst.ty, 2f64.powi(-32), 1.0);
            e.fmul(scale, e.fmul(x, e.call(Rcp, &[e.fmul(args[1], scale)])))
        }
        RsqClamp if !gcnsim_isa::Op::VRsqClampF32.exists_on(target.processor) => {
            let largest = if inst.ty == Type::DOUBLE { f64::MAX } else { f32::MAX.into() };
            let root = e.call(Rsq, args);
            e.select(e.fcmp(Oeq, e.fabs(root), f64::INFINITY), e.call2(Copysign, e.like(x, largest), root), root)
        }
        _ => return None,
    })
}

/// `x` times a constant, as the nearest float and what that misses.
fn long_product(e: &Emit, x: Value, factor: f64) -> (Value, Value) {
    let head = f64::from(factor as f32);
    let product = e.fmul(x, head);
    (product, e.fma(x, factor - head, e.fma(x, head, e.fneg(product))))
}

fn exponential(e: &Emit, x: Value, log2_of_base: f64) -> Value {
    /// Past this, every result is zero or infinite.
    const REACH: f64 = 200.0;
    let (product, missed) = long_product(e, e.call2(MinNum, e.call2(MaxNum, x, -REACH), REACH), log2_of_base);
    let whole = e.call(Rint, &[product]);
    let fraction = e.call(AmdExp2, &[e.fadd(e.fsub(product, whole), missed)]);
    let result = e.call(Ldexp, &[fraction, e.cast(CastOp::FpToSi, whole, Type::I32)]);
    e.unless(result, e.fcmp(Uno, x, x), e.fadd(x, x))
}

fn logarithm(e: &Emit, x: Value, log_of_2: f64) -> Value {
    let binary = e.call(Log2, &[x]);
    let (product, missed) = long_product(e, binary, log_of_2);
    e.select(e.fcmp(Olt, e.fabs(binary), f64::INFINITY), e.fadd(product, missed), binary)
}

fn power(e: &Emit, x: Value, y: Value) -> Value {
    let is_whole = |value| e.fcmp(Oeq, e.call(Trunc, &[value]), value);
    let magnitude = e.call(Exp2, &[e.call2(FMulLegacy, y, e.call(Log2, &[e.fabs(x)]))]);
    let is_odd = e.and(is_whole(y), e.not(is_whole(e.fmul(y, 0.5))));
    let signed = e.select(is_odd, e.call2(Copysign, magnitude, x), magnitude);
    let is_negative = e.and(e.fcmp(Olt, x, 0.0), e.fcmp(Ogt, x, f64::NEG_INFINITY));
    e.unless(signed, e.and(is_negative, e.not(is_whole(y))), -f64::NAN)
}

fn integer_power(e: &Emit, x: Value, exponent: Value) -> Value {
    let one = e.like(x, 1.0);
    let [product, ..] = e.repeat([one, x, e.negate_if(exponent, e.sign_mask(exponent))], |[product, square, left]| {
        let product = e.select(e.resize(left, Type::I1), e.fmul(product, square), product);
        let left = e.lshr(left, 1);
        ([product, e.fmul(square, square), left], e.icmp(IntPredicate::Ne, left, 0))
    });
    e.select(e.icmp(IntPredicate::Slt, exponent, 0), e.binary(BinOp::FDiv, one, product), product)
}
