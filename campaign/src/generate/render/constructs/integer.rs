//! Integer operations, comparisons and selects. Operands are guarded so that no result is poison.

use gcnsim_isa::Op;

use crate::generate::feature::Feature;
use crate::generate::recipe::Statement;
use crate::generate::render::body::Body;
use crate::generate::types::{I1, I32, Type, Value};

const INTEGER_TESTS: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const FLOAT_TESTS: [&str; 14] =
    ["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge", "uno"];

fn one_of(body: &mut Body, statement: &Statement, opcodes: &[&str]) -> Option<Value> {
    let opcode = body.rng.pick(opcodes);
    let [a, mut b] = body.operands(statement, statement.ty);
    if a == b && opcode != "mul" {
        b = statement.ty.random_constant(&mut body.rng);
    }
    Some(body.binary(opcode, &a, &b))
}

pub(super) fn arithmetic(body: &mut Body, statement: &Statement) -> Option<Value> {
    one_of(body, statement, &["add", "add", "sub", "mul"])
}

pub(super) fn logic(body: &mut Body, statement: &Statement) -> Option<Value> {
    let value = one_of(body, statement, &["and", "or", "xor", "xor"])?;
    Some(match body.rng.below(12) {
        0 => body.binary("xor", &value, &value.ty.constant(u128::MAX)),
        1 => body.emit(value.ty, format_args!("freeze {value}")),
        _ => value,
    })
}

/// An amount below the width, often at a byte's edge.
fn shift_amount(body: &mut Body, ty: Type) -> Value {
    let mut rng = body.rng.fork();
    let mut amount = || {
        let any = rng.below(ty.bits);
        let bytes = rng.between(1, ty.bits.div_ceil(8).max(2) - 1) * 8;
        u128::from(rng.pick(&[any, any, bytes, bytes, ty.bits / 2, ty.bits - 1, 1]) % ty.bits)
    };
    if body.rng.percent(60) { ty.constant(amount()) } else { ty.constant_by_lane(amount) }
}

pub(super) fn shift(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty;
    let opcode = body.rng.pick(&["shl", "lshr", "ashr"]);
    let value = body.operand(statement, 0, ty);
    let amount = if body.rng.percent(65) {
        shift_amount(body, ty)
    } else {
        let amount = body.operand(statement, 1, ty);
        body.bounded(&amount, ty.bits)
    };
    Some(body.binary(opcode, &value, &amount))
}

/// Works on a narrow part of a value, widens the result and uses it, as C does with `char` and `short`.
pub(super) fn subword(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = if statement.ty.bits > 16 { statement.ty } else { statement.ty.with_int(32) };
    let narrow = ty.with_int(body.rng.pick(&[8, 16, 16]));
    let [mut part, other] = body.operands(statement, ty);
    if body.rng.percent(30) {
        let amount = shift_amount(body, ty);
        part = body.binary("lshr", &part, &amount);
    }
    part = body.resize(&part, narrow);
    for _ in 0..body.rng.pick(&[0, 1, 1, 1, 2]) {
        let opcode = body.rng.pick(&["shl", "lshr", "ashr", "add", "sub", "mul", "and", "or", "xor"]);
        let second =
            if opcode.contains("sh") { shift_amount(body, narrow) } else { body.operand(statement, 2, narrow) };
        part = body.binary(opcode, &part, &second);
    }
    let wide = body.resize(&part, ty);
    let opcode = body.rng.pick(&["add", "sub", "mul", "and", "or", "xor"]);
    Some(if body.rng.percent(50) { body.binary(opcode, &wide, &other) } else { body.binary(opcode, &other, &wide) })
}

/// An operation in twice the width, where it cannot overflow and may say so.
pub(super) fn widening(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty.with_int(statement.ty.bits.clamp(2, 64));
    let wide = Some(ty.with_int(ty.bits * 2)).filter(|wide| wide.bits <= 64 || body.has(Feature::OddWidths))?;
    let (extend, flag) = body.rng.pick(&[("zext", "nuw"), ("sext", "nsw")]);
    let opcode = body.rng.pick(&["mul", "mul", "add"]);
    let [a, b] = body.operands(statement, ty).map(|value| body.cast(extend, &value, wide));
    let result = body.binary(&format!("{opcode} {flag}"), &a, &b);
    if body.rng.percent(40) {
        let addend = body.operand(statement, 2, wide);
        return Some(body.binary("add", &result, &addend));
    }
    let amount = body.rng.pick(&[ty.bits, ty.bits, 1]);
    let high = body.with_constant("lshr", &result, amount);
    Some(body.resize(&high, ty))
}

pub(super) fn division(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = Some(statement.ty).filter(|ty| ty.bits > 2 && (ty.bits <= 64 || ty.lanes == 1))?;
    let opcode = body.rng.pick(&["udiv", "urem", "sdiv", "srem"]);
    // Compilers divide wider integers a bit at a time.
    body.effects.cost += if ty.bits > 64 { 2 * ty.bits * body.repeats } else { 0 };
    let dividend = body.operand(statement, 0, ty);
    // Neither 0 nor -1 is left as a divisor.
    let divisor = if body.rng.percent(40) {
        let mut rng = body.rng.fork();
        ty.constant_by_lane(|| ty.random_bits(&mut rng).clamp(2, (u128::MAX >> (128 - ty.bits)) - 1))
    } else {
        let mut divisor = body.operand(statement, 1, ty);
        if body.rng.percent(50) {
            let amount = shift_amount(body, ty);
            divisor = body.binary("ashr", &divisor, &amount);
        }
        let next = body.with_constant("add", &divisor, 1);
        let safe = body.compare("icmp ugt", &next, &ty.constant(1u32));
        body.select(&safe, &divisor, &ty.constant(3u32))
    };
    Some(body.binary(opcode, &dividend, &divisor))
}

fn comparison(body: &mut Body, a: &Value, b: &Value) -> Value {
    let integer = body.rng.pick(&INTEGER_TESTS);
    let float = body.rng.pick(&FLOAT_TESTS);
    body.compare(&if a.ty.is_float() { format!("fcmp {float}") } else { format!("icmp {integer}") }, a, b)
}

pub(super) fn compare(body: &mut Body, statement: &Statement) -> Option<Value> {
    let [a, b] = body.operands(statement, statement.ty);
    Some(comparison(body, &a, &b))
}

pub(super) fn select(body: &mut Body, statement: &Statement) -> Option<Value> {
    let [a, b] = body.operands(statement, statement.ty);
    let condition = if body.rng.percent(35) {
        comparison(body, &a, &b)
    } else {
        let value = body.raw_operand(statement, 2, I32);
        body.truth(&value)
    };
    Some(body.select(&condition, &a, &b))
}

pub(super) fn min_max(body: &mut Body, statement: &Statement) -> Option<Value> {
    let sign = body.rng.pick(&["s", "u"]);
    let [first, second] = [(); 2].map(|()| format!("{sign}{}", body.rng.pick(&["min", "max"])));
    let [a, b] = body.operands(statement, statement.ty);
    let value = body.overloaded(&first, &[&a, &b]);
    if body.rng.percent(55) {
        return Some(value);
    }
    let c = body.operand(statement, 2, statement.ty);
    Some(body.overloaded(&second, &[&value, &c]))
}

pub(super) fn bits(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty;
    let name = body.rng.pick(&["ctpop", "ctlz", "cttz", "abs", "bitreverse", "bswap", "fshl", "fshr"]);
    let a = body.operand(statement, 0, ty);
    Some(match name {
        "ctlz" | "cttz" | "abs" => body.overloaded(name, &[&a, &I1.constant(false)]),
        "fshl" | "fshr" => {
            let b = if body.rng.percent(30) { a.clone() } else { body.operand(statement, 1, ty) };
            let amount = body.operand(statement, 2, ty);
            body.overloaded(name, &[&a, &b, &amount])
        }
        "bswap" if !ty.bits.is_multiple_of(16) => return None,
        _ => body.overloaded(name, &[&a]),
    })
}

pub(super) fn overflow(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty;
    let name = body.rng.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]);
    if name == "smul" && !body.has(Feature::RareIntrinsics) {
        return None;
    }
    let [a, b] = body.operands(statement, ty);
    if !name.ends_with("mul") && body.rng.percent(55) {
        return Some(body.overloaded(&format!("{name}.sat"), &[&a, &b]));
    }
    let flag = ty.with_int(1);
    let pair = format!("{{ {ty}, {} }}", ty.with_int(1));
    let call = body.call_text(&pair, &format!("{name}.with.overflow.{}", ty.suffix()), &[&a, &b]);
    let both = body.assign(call);
    let value = body.emit(ty, format_args!("extractvalue {pair} {both}, 0"));
    let overflowed = body.emit(flag, format_args!("extractvalue {pair} {both}, 1"));
    let carry = body.resize(&overflowed, ty);
    Some(body.combine(&value, &carry))
}

pub(super) fn target(body: &mut Body, statement: &Statement) -> Option<Value> {
    let names = ["ubfe.i32", "sbfe.i32", "mul.u24.i32", "mul.i24.i32", "alignbyte", "perm", "sad.u8", "lerp"];
    let has_perm = Op::VPermB32.exists_on(body.module.setup.processor);
    let name = Some(body.rng.pick(&names)).filter(|&name| name != "perm" || has_perm)?;
    let [a, mut b] = body.operands(statement, I32);
    if name.starts_with("mul") {
        return Some(body.intrinsic(I32, &format!("amdgcn.{name}"), &[&a, &b]));
    }
    let mut c = body.operand(statement, 2, I32);
    if name.contains("bfe") {
        [b, c] = [b, c].map(|field| body.bounded(&field, 16));
    } else if name == "perm" {
        c = body.with_constant("and", &c, 0x0f07_0f07);
    } else if name == "alignbyte" {
        c = body.bounded(&c, 4);
    }
    Some(body.intrinsic(I32, &format!("amdgcn.{name}"), &[&a, &b, &c]))
}
