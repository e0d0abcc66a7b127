//! Floating-point operations. Most portable programs keep to those whose results the IR fixes, and leave the rest to
//! `inexact`.

use crate::generate::feature::Feature;
use crate::generate::recipe::Statement;
use crate::generate::render::body::Body;
use crate::generate::types::{Class, F32, I32, Type, Value};

/// An operand that is sometimes negated or stripped of its sign, which instructions do for free.
fn modified(body: &mut Body, statement: &Statement, index: usize) -> Value {
    let mut value = body.operand(statement, index, statement.ty);
    if body.rng.percent(12) {
        value = body.overloaded("fabs", &[&value]);
    }
    if body.rng.percent(15) {
        value = body.emit(value.ty, format_args!("fneg {value}"));
    }
    value
}

pub(super) fn arithmetic(body: &mut Body, statement: &Statement) -> Option<Value> {
    let opcode = body.rng.pick(&["fadd", "fadd", "fsub", "fmul", "fmul", "fma", "fmuladd"]);
    let [a, b] = [0, 1].map(|index| modified(body, statement, index));
    if !opcode.starts_with("fma") && opcode != "fmuladd" {
        return Some(body.binary(opcode, &a, &b));
    }
    let c = modified(body, statement, 2);
    Some(body.overloaded(if body.keeps_floats_exact() { "fma" } else { opcode }, &[&a, &b, &c]))
}

pub(super) fn division(body: &mut Body, statement: &Statement) -> Option<Value> {
    let opcode = body.rng.pick(&["fdiv", "fdiv", "fdiv", "fdiv", "sqrt", "sqrt", "frem"]);
    let a = modified(body, statement, 0);
    if opcode == "sqrt" {
        let a = if body.rng.percent(80) { body.overloaded("fabs", &[&a]) } else { a };
        return Some(body.overloaded("sqrt", &[&a]));
    }
    let b = modified(body, statement, 1);
    Some(body.binary(opcode, &a, &b))
}

pub(super) fn intrinsic(body: &mut Body, statement: &Statement) -> Option<Value> {
    const UNARY: [&str; 8] = ["floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven", "canonicalize"];
    let ty = statement.ty;
    let a = modified(body, statement, 0);
    Some(match body.rng.below(10) {
        0..4 => {
            let name = body.rng.pick(&UNARY);
            let name = if name == "nearbyint" && !body.has(Feature::RareIntrinsics) { "rint" } else { name };
            body.overloaded(name, &[&a])
        }
        4..7 => {
            let name = body.rng.pick(&["minnum", "maxnum", "minnum", "maxnum", "minimum", "maximum"]);
            let b = modified(body, statement, 1);
            let [a, b] = [a, b].map(|value| if name.ends_with("num") { body.with_known_bits(&value) } else { value });
            body.overloaded(name, &[&a, &b])
        }
        7 => {
            let sign = body.operand(statement, 1, ty);
            let sign = body.with_known_bits(&sign);
            body.overloaded("copysign", &[&a, &sign])
        }
        8 => {
            let exponent = body.operand(statement, 1, ty.with_int(32));
            let shift = body.rng.pick(&[0, 22, 27, 29]);
            let exponent = body.with_constant("ashr", &exponent, shift);
            body.intrinsic(ty, &format!("ldexp.{}.{}", ty.suffix(), exponent.ty.suffix()), &[&a, &exponent])
        }
        _ => {
            let a = body.with_known_bits(&a);
            let classes = I32.constant(body.rng.below(1 << 10));
            body.intrinsic(ty.with_int(1), &format!("is.fpclass.{}", ty.suffix()), &[&a, &classes])
        }
    })
}

pub(super) fn target(body: &mut Body, statement: &Statement) -> Option<Value> {
    const NAMES: [&str; 10] = ["frexp.mant", "frexp.exp", "fract", "fmed3", "rcp", "rsq", "sqrt", "log", "exp2", "sin"];
    let name = body.rng.pick(if body.keeps_floats_exact() { &NAMES[..2] } else { &NAMES });
    let a = body.operand(statement, 0, F32);
    Some(match name {
        "frexp.exp" => body.intrinsic(I32, "amdgcn.frexp.exp.i32.f32", &[&a]),
        "fmed3" => {
            let [b, c] = [1, 2].map(|index| body.operand(statement, index, F32));
            body.overloaded("amdgcn.fmed3", &[&a, &b, &c])
        }
        _ => body.overloaded(&format!("amdgcn.{name}"), &[&a]),
    })
}

pub(super) fn to_integer(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = Some(statement.ty).filter(|ty| ty.bits > 1)?;
    let made_up = Type::random(&mut body.rng.fork(), Class::Float, body.module.setup.features).times(ty.lanes.min(4));
    let value = body.raw_operand(statement, 0, made_up);
    let float = if value.ty.is_float() { value.ty } else { made_up }.times(ty.lanes);
    let value = body.convert(&value, float);
    let signed = body.rng.percent(50);
    let opcode = if signed { "fptosi" } else { "fptoui" };
    if body.rng.percent(50) && body.has(Feature::RareIntrinsics) {
        return Some(body.intrinsic(ty, &format!("{opcode}.sat.{}.{}", ty.suffix(), float.suffix()), &[&value]));
    }
    let magnitude = body.overloaded("fabs", &[&value]);
    let fits = body.compare("fcmp olt", &magnitude, &float.number(2f64.powi((ty.bits - u32::from(signed)) as i32)));
    let safe = body.select(&fits, if signed { &value } else { &magnitude }, &float.number(1.0));
    Some(body.cast(opcode, &safe, ty))
}
