//! What the IR lets a program promise to the compiler, each followed by something that the promise could simplify.
//!
//! Most promises are kept. One is broken only where that gives poison, which is then stored and goes no further.

use crate::generate::feature::Feature;
use crate::generate::recipe::Statement;
use crate::generate::render::body::{Body, comma_separated};
use crate::generate::render::helper::Helper;
use crate::generate::render::region::Location;
use crate::generate::types::{GLOBAL, I1, I8, I32, I64, PRIVATE, Type, Value};

impl Body<'_, '_> {
    /// Only where another compiler is tested: in the programs for ours alone, every byte is to be checked.
    pub fn breaks_promise(&mut self) -> bool {
        self.rng.percent(12) && self.portable() && self.has(Feature::Promises)
    }

    /// The statement's value: `result` or, where that may be poison, `otherwise`.
    fn unless_broken(&mut self, is_broken: bool, result: Value, otherwise: Value) -> Value {
        if is_broken {
            self.observe(&result);
            return otherwise;
        }
        result
    }

    fn assume(&mut self, condition: &Value, bundles: &[String]) {
        let call = self.call_text("void", "assume", &[condition]);
        if bundles.is_empty() {
            self.line(call);
        } else {
            self.line(format_args!("{call} [ {} ]", comma_separated(bundles)));
        }
    }
}

/// An operation that is cheaper, or constant, if its operand is known to lie in a small range.
fn exploit_range(body: &mut Body, value: &Value, other: &Value) -> Value {
    match body.rng.below(7) {
        0 => body.binary("mul", value, value),
        1 => body.binary("mul", value, other),
        2 => body.with_constant("and", value, 0x7f),
        3 => {
            let opcode = body.rng.pick(&["sdiv", "urem"]);
            body.with_constant(opcode, value, 7)
        }
        4 => {
            let test = body.rng.pick(&["icmp slt", "icmp ult"]);
            let limit = value.ty.constant(body.rng.pick(&[0u32, 16, 64]));
            let is_below = body.compare(test, value, &limit);
            body.select(&is_below, value, other)
        }
        5 => body.with_constant("ashr", value, 3),
        _ => body.cast("sext", value, value.ty.with_int(value.ty.bits.max(64))),
    }
}

/// `range` on a parameter, a result or a load.
pub(super) fn range(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty.with_int(statement.ty.bits.clamp(8, 64));
    let [raw, other] = body.operands(statement, ty);
    let count = 1u32 << body.rng.between(2, (ty.bits - 2).min(25));
    let first = body.rng.pick(&[0, 0, 1, 5, -3, -i64::from(count / 2)]);
    let constant = |number: i64| ty.constant(number as u128);
    let is_broken = body.breaks_promise();
    let end = first + i64::from(if is_broken { count / 2 } else { count });
    let element = ty.element();

    let promised = if body.has(Feature::Calls) && body.rng.percent(70) {
        let offset = body.bounded(&raw, count);
        let value = body.binary("add", &offset, &constant(first));
        let noundef = if is_broken { String::new() } else { body.rng.maybe(40, "noundef") };
        let attribute = format!("{noundef}range({element} {first}, {end}) ");
        let mut helper = Helper::new(body, &[value, other.clone()]);
        if body.rng.percent(50) {
            helper.parameter_attributes[0] = attribute;
            let result = helper.call(body, |body, parameters| exploit_range(body, &parameters[0], &parameters[1]));
            return Some(body.unless_broken(is_broken, result, raw));
        }
        helper.result_attributes = attribute;
        helper.call(body, |_, parameters| parameters[0].clone())
    } else if ty == ty.storable() && body.has(Feature::Globals) {
        let entries = [0, count / 2 - 1, count / 2, count - 1].map(|offset| constant(first + i64::from(offset)));
        let definition = format!("internal addrspace({GLOBAL}) global [4 x {ty}] [{}]", comma_separated(entries));
        let table = Type::pointer(GLOBAL).named(body.module.global("ranged", &definition));
        let index = body.convert(&raw, I32);
        let index = body.bounded(&index, 4);
        let entry = body.emit(table.ty, format_args!("getelementptr inbounds [4 x {ty}], {table}, i32 0, {index}"));
        body.emit(ty, format_args!("load {ty}, {entry}, !range !{{{element} {first}, {element} {end}}}"))
    } else {
        let offset = body.with_constant("and", &raw, count - 1);
        let value = body.binary("add", &offset, &constant(first));
        let call = body.call_text(ty, &format!("smax.{}", ty.suffix()), &[&value, &constant(first)]);
        body.emit(ty, call.replacen("call ", &format!("call range({element} {first}, {end}) "), 1))
    };
    let result = exploit_range(body, &promised, &other);
    Some(body.unless_broken(is_broken, result, raw))
}

/// `nuw`, `nsw`, `exact`, `disjoint`, `nneg` and `samesign`.
pub(super) fn integer_flags(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty.with_int(statement.ty.bits.clamp(8, 64));
    let [raw, other] = body.operands(statement, ty);
    let is_broken = body.breaks_promise();
    let half = ty.bits / 2;
    let mask = ty.constant(if is_broken { u128::MAX - 2 } else { (1 << (half - 1)) - 1 });
    let [a, b] = [&raw, &other].map(|value| body.binary("and", value, &mask));
    let wraps = body.rng.pick(&["nuw", "nsw", "nuw nsw"]);
    let result = match body.rng.below(7) {
        0 => body.binary(&format!("add {wraps}"), &a, &b),
        1 => body.binary(&format!("mul {wraps}"), &a, &b),
        2 => {
            let high = body.with_constant(&format!("shl {wraps}"), &a, half);
            body.binary("or disjoint", &high, &b)
        }
        3 => {
            let multiple = body.with_constant("mul", &a, 12);
            let (opcode, by) = body.rng.pick(&[("udiv exact", 12), ("sdiv exact", 6), ("ashr exact", 2)]);
            body.with_constant(opcode, &multiple, by)
        }
        4 => body.cast("zext nneg", &a, ty.with_int(64)),
        5 if half >= 8 => body.cast(&format!("trunc {wraps}"), &a, ty.with_int(half.next_power_of_two())),
        _ => body.compare("icmp samesign ult", &a, &b),
    };
    Some(body.unless_broken(is_broken, result, raw))
}

/// `nofpclass` on a parameter or a result.
pub(super) fn float_class(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty;
    let [raw, other] = body.operands(statement, ty);
    let other = body.with_known_bits(&other);
    let is_broken = body.breaks_promise();
    let (classes, mask) = body.rng.pick(&[
        ("nan", 0x3),
        ("nan inf", 0x207),
        ("nan nzero", 0x23),
        ("nan zero sub", 0xf3),
        ("nan ninf nnorm nsub nzero", 0x3f),
    ]);
    let mut value = raw.clone();
    if !is_broken {
        let name = format!("is.fpclass.{}", ty.suffix());
        let is_excluded = body.intrinsic(ty.with_int(1), &name, &[&raw, &I32.constant(mask as u32)]);
        value = body.select(&is_excluded, &ty.number(2.5), &raw);
    }
    let exploit = |body: &mut Body, values: &[Value]| match body.rng.below(5) {
        0 => body.overloaded("maxnum", &[&values[0], &ty.number(0.5)]),
        1 => body.overloaded("fabs", &[&values[0]]),
        2 => body.binary("fadd", &values[0], &ty.number(0.0)),
        3 => body.overloaded("sqrt", &[&values[0]]),
        _ => {
            let is_less = body.compare("fcmp ult", &values[0], &values[1]);
            body.select(&is_less, &values[0], &values[1])
        }
    };
    let mut helper = Helper::new(body, &[value, other.clone()]);
    let result = if body.rng.percent(60) {
        helper.parameter_attributes[0] = format!("nofpclass({classes}) ");
        helper.call(body, exploit)
    } else {
        helper.result_attributes = format!("nofpclass({classes}) ");
        let returned = helper.call(body, |_, parameters| parameters[0].clone());
        exploit(body, &[returned, other])
    };
    Some(body.unless_broken(is_broken, result, raw))
}

/// `zeroext` and `signext`.
pub(super) fn extension(body: &mut Body, statement: &Statement) -> Option<Value> {
    let narrow = Type::int(body.rng.pick(&[1, 8, 16]));
    let value = body.operand(statement, 0, narrow);
    let addend = body.operand(statement, 1, I32);
    let mut helper = Helper::new(body, &[value, addend]);
    helper.place_on_both_sides();
    helper.parameter_attributes[0] = body.rng.pick(&["zeroext ", "signext "]).into();
    helper.result_attributes = body.rng.pick(&["zeroext ", "signext "]).into();
    let result = helper.call(body, |body, parameters| {
        let wide = body.resize(&parameters[0], I32);
        let product = body.binary("mul", &wide, &parameters[1]);
        let high = body.with_constant("lshr", &product, 12);
        body.resize(&high, narrow)
    });
    Some(body.resize(&result, I32))
}

/// One of the work-item's own places, with a type that fits it.
fn own_place(body: &mut Body, statement: &Statement) -> Option<(Type, Location)> {
    let area = body.own_area(statement, 0)?;
    body.touch(area.region.id, true);
    let ty = Type::of_bytes(area.region.cell.min(body.rng.pick(&[1, 4, 8, 16])));
    Some((ty, body.place(statement, &area, ty.bytes(), ty.bytes().next_power_of_two())))
}

/// A function that says what it does through a pointer, between accesses that the caller could then move past it.
pub(super) fn pointer_attributes(body: &mut Body, statement: &Statement) -> Option<Value> {
    let (ty, place) = own_place(body, statement)?;
    let value = body.operand(statement, 0, ty);
    let (effects, access) = body.rng.pick(&[
        ("none", "readnone"),
        ("argmem: read", "readonly"),
        ("read", "readonly"),
        ("argmem: write", "writeonly"),
        ("argmem: readwrite", "noalias"),
    ]);
    let bytes = ty.bytes();
    let mut attributes = vec![access.into(), "nocapture".into(), "noundef".into(), format!("align {}", place.align)];
    // Address 0 of LDS and of private memory is a place like any other.
    if place.pointer.ty.bits == 64 {
        attributes.extend(["nonnull".into(), format!("dereferenceable({bytes})")]);
    }
    let mut helper = Helper::new(body, &[place.pointer.clone(), value.clone()]);
    helper.parameter_attributes[0] = attributes.iter().map(|attribute| body.rng.maybe(50, attribute)).collect();
    helper.attributes += &format!(" nounwind willreturn memory({effects})");

    let before = body.load(ty, &place);
    let result = helper.call(body, |body, parameters| {
        let align = place.align;
        let pointer = &parameters[0];
        let mut result = parameters[1].clone();
        if effects.contains("read") {
            let old = body.emit(ty, format_args!("load {ty}, {pointer}, align {align}"));
            result = body.binary("add", &old, &result);
        }
        if effects.contains("write") {
            body.line(format_args!("store {result}, {pointer}, align {align}"));
        }
        result
    });
    let after = body.load(ty, &place);
    body.store(&value, &place);
    let change = body.binary("sub", &after, &before);
    Some(body.combine(&result, &change))
}

/// `nonnull` on a pointer that the callee compares with null.
pub(super) fn nonnull(body: &mut Body, statement: &Statement) -> Option<Value> {
    let raw = body.operand(statement, 0, I32);
    let is_broken = body.breaks_promise();
    let choice = body.truth(&raw);
    let row = body.row();
    let null = row.ty.named("null");
    let may_be_null = is_broken || body.rng.percent(50);
    let pointer = if may_be_null { body.select(&choice, &row, &null) } else { row };
    let mut helper = Helper::new(body, &[pointer]);
    helper.parameter_attributes[0] =
        if may_be_null && !is_broken { "dereferenceable_or_null(1) " } else { "nonnull " }.into();
    let result = helper.call(body, |body, parameters| body.compare("icmp eq", &parameters[0], &null));
    Some(body.unless_broken(is_broken, result, raw))
}

/// An access at an address that `getelementptr` reaches by way of a higher one, without wrapping.
pub(super) fn no_wrap_address(body: &mut Body, statement: &Statement) -> Option<Value> {
    let (ty, place) = own_place(body, statement)?;
    let pointer = &place.pointer;
    let distance = if body.rng.percent(50) {
        I32.constant(body.rng.pick(&[4u32, 16, 252, 4096]))
    } else {
        let distance = body.operand(statement, 2, I32);
        body.bounded(&distance, 256)
    };
    let back = body.binary("sub", &I32.constant(0u32), &distance);
    let flags = body.rng.pick(&["nusw", "nuw", "nusw nuw"]);
    let higher = body.emit(pointer.ty, format_args!("getelementptr {flags} {I8}, {pointer}, {distance}"));
    let pointer = body.emit(pointer.ty, format_args!("getelementptr nusw {I8}, {higher}, {back}"));
    Some(body.load(ty, &Location { pointer, align: place.align }))
}

/// `llvm.assume` of a comparison, or with operand bundles.
pub(super) fn assumption(body: &mut Body, statement: &Statement) -> Option<Value> {
    if body.rng.percent(50)
        && let Some((ty, place)) = own_place(body, statement)
    {
        let pointer = &place.pointer;
        let mut bundles = vec![format!("\"align\"({pointer}, i64 {})", place.align), format!("\"noundef\"({pointer})")];
        if pointer.ty.bits == 64 {
            bundles.push(format!("\"nonnull\"({pointer})"));
            bundles.push(format!("\"dereferenceable\"({pointer}, i64 {})", ty.bytes()));
        }
        let first = body.rng.below(bundles.len() as u32) as usize;
        body.assume(&I1.constant(true), &bundles[first..]);
        return Some(body.load(ty, &Location { align: 1, ..place }));
    }
    let ty = Type::int(statement.ty.bits.clamp(8, 64));
    let [raw, other] = body.operands(statement, ty);
    let limit = body.rng.pick(&[3, 10, 100]);
    let value = body.bounded(&raw, limit);
    let holds = body.compare("icmp ult", &value, &ty.constant(limit));
    body.assume(&holds, &[]);
    Some(exploit_range(body, &value, &other))
}

/// An array that lives only around the statement's body, so that it may share its memory with others.
pub(super) fn lifetime(body: &mut Body, statement: &Statement) -> Option<Value> {
    let count = body.rng.pick(&[2, 3, 4, 17]);
    let ty = Type::pointer(PRIVATE);
    let array = body.in_prologue(|body| body.emit(ty, format_args!("alloca [{count} x i32], addrspace({PRIVATE})")));
    let bytes = I64.constant(4 * count);
    let element = |body: &mut Body, operand: usize| {
        let index = body.operand(statement, operand, I32);
        let index = body.bounded(&index, count);
        Location { pointer: body.emit(ty, format_args!("getelementptr inbounds i32, {array}, {index}")), align: 4 }
    };
    body.procedure("lifetime.start.p5", &[&bytes, &array]);
    let value = body.operand(statement, 0, I32);
    let byte = body.resize(&value, I8);
    body.fill("memset", &array, &byte, &bytes);
    let written = element(body, 1);
    body.store(&value, &written);
    body.statements(&statement.bodies[0]);
    let read = element(body, 2);
    let result = body.load(I32, &read);
    body.procedure("lifetime.end.p5", &[&bytes, &array]);
    Some(result)
}
