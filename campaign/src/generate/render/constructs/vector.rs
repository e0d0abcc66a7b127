//! Operations on the elements of vectors and aggregates.

use crate::generate::recipe::Statement;
use crate::generate::render::body::Body;
use crate::generate::types::{I32, Value};

pub(super) fn shuffle(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty;
    let mut rng = body.rng.fork();
    let [a, b] = body.operands(statement, ty);
    let mask = ty.with_int(32).constant_by_lane(|| rng.below(2 * ty.lanes).into());
    Some(body.emit(ty, format_args!("shufflevector {a}, {b}, {mask}")))
}

fn lane(body: &mut Body, statement: &Statement) -> Value {
    if body.rng.percent(40) {
        return I32.constant(body.rng.below(statement.ty.lanes));
    }
    let index = body.operand(statement, 2, I32);
    body.bounded(&index, statement.ty.lanes)
}

pub(super) fn insert(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty;
    let vector = body.operand(statement, 0, ty);
    let element = body.operand(statement, 1, ty.element());
    let lane = lane(body, statement);
    Some(body.emit(ty, format_args!("insertelement {vector}, {element}, {lane}")))
}

pub(super) fn reduce(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty;
    let element = statement.ty.element();
    let vector = body.operand(statement, 0, ty);
    if body.rng.percent(50) {
        let lane = lane(body, statement);
        return Some(body.emit(element, format_args!("extractelement {vector}, {lane}")));
    }
    if ty.is_float() {
        let name = body.rng.pick(&["fadd", "fmul"]);
        let start = body.operand(statement, 1, element);
        return Some(body.intrinsic(element, &format!("vector.reduce.{name}.{}", ty.suffix()), &[&start, &vector]));
    }
    let name = body.rng.pick(&["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
    Some(body.intrinsic(element, &format!("vector.reduce.{name}.{}", ty.suffix()), &[&vector]))
}

/// Builds a nested struct, chooses between it and a constant one, and takes it apart.
pub(super) fn aggregate(body: &mut Body, statement: &Statement) -> Option<Value> {
    let a = body.operand(statement, 0, statement.ty);
    let b = body.raw_operand(statement, 1, I32);
    let ty = format!("{{ {}, [2 x {}] }}", b.ty, a.ty);
    let index = body.rng.below(2);
    let [first, second, third] = [b.ty, a.ty, a.ty].map(|ty| ty.random_constant(&mut body.rng));
    let constant = format!("{ty} {{ {first}, [2 x {}] [{second}, {third}] }}", a.ty);
    let partial = body.assign(format_args!("insertvalue {ty} zeroinitializer, {b}, 0"));
    let whole = body.assign(format_args!("insertvalue {ty} {partial}, {a}, 1, {index}"));
    let condition = body.raw_operand(statement, 2, I32);
    let condition = body.truth(&condition);
    let chosen = body.assign(format_args!("select {condition}, {ty} {whole}, {constant}"));
    let field = body.emit(b.ty, format_args!("extractvalue {ty} {chosen}, 0"));
    body.observe(&field);
    Some(body.emit(a.ty, format_args!("extractvalue {ty} {chosen}, 1, {index}")))
}
