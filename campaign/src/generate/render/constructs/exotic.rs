//! Types and modes that a value only passes through: wide integers, `bfloat`, inline assembly and whole-wave mode.

use gcnsim_isa::Features as Hardware;

use crate::generate::recipe::{Flow, Statement};
use crate::generate::render::body::Body;
use crate::generate::types::{I1, I32, I64, Type, Value};

pub(super) fn wide_integer(body: &mut Body, statement: &Statement) -> Option<Value> {
    let bits = body.rng.pick(&[129, 160, 192, 200, 256, 320]);
    let ty = format!("i{bits}");
    let [a, b] = [0, 1].map(|index| {
        let part = body.operand(statement, index, I64);
        let extension = body.rng.pick(&["zext", "sext"]);
        let low = body.assign(format_args!("{extension} {part} to {ty}"));
        let place = body.rng.below(bits);
        let high = body.assign(format_args!("shl {ty} {low}, {place}"));
        let noise = body.rng.bits() as i64;
        let mixed = body.assign(format_args!("xor {ty} {high}, {low}"));
        body.assign(format_args!("add {ty} {mixed}, {noise}"))
    });
    let call = |body: &mut Body, name: &str, rest: &str| {
        body.assign(format_args!("call {ty} @llvm.{name}.{ty}({ty} {a}{rest})"))
    };
    let result = match body.rng.below(12) {
        0..5 => {
            let opcode = body.rng.pick(&["add", "sub", "mul", "mul", "xor", "and"]);
            body.assign(format_args!("{opcode} {ty} {a}, {b}"))
        }
        5..8 => {
            let count = body.operand(statement, 2, I32);
            let count = body.bounded(&count, bits);
            let count = body.assign(format_args!("zext {count} to {ty}"));
            let opcode = body.rng.pick(&["shl", "lshr", "ashr"]);
            body.assign(format_args!("{opcode} {ty} {a}, {count}"))
        }
        8 => {
            let test = body.rng.pick(&["eq", "ult", "uge", "slt", "sgt"]);
            let holds = body.assign(format_args!("icmp {test} {ty} {a}, {b}"));
            body.assign(format_args!("select i1 {holds}, {ty} {a}, {ty} {b}"))
        }
        9 => {
            let (name, rest) =
                body.rng.pick(&[("ctpop", ""), ("ctlz", ", i1 false"), ("cttz", ", i1 false"), ("abs", ", i1 false")]);
            call(body, name, rest)
        }
        10 => {
            let name = body.rng.pick(&["umin", "smax", "uadd.sat", "ssub.sat"]);
            call(body, name, &format!(", {ty} {b}"))
        }
        _ if body.flow < Flow::Uniform || body.rng.percent(70) => call(body, "bitreverse", ""),
        _ => {
            let positive = body.assign(format_args!("lshr {ty} {b}, 1"));
            let divisor = body.assign(format_args!("or {ty} {positive}, 1"));
            let opcode = body.rng.pick(&["udiv", "urem", "sdiv", "srem"]);
            body.assign(format_args!("{opcode} {ty} {a}, {divisor}"))
        }
    };
    let words = (0..bits).step_by(64).map(|first| {
        let moved = body.assign(format_args!("lshr {ty} {result}, {first}"));
        body.emit(I64, format_args!("trunc {ty} {moved} to i64"))
    });
    let words: Vec<Value> = words.collect();
    words.into_iter().reduce(|all, word| body.binary("add", &all, &word))
}

pub(super) fn bfloat(body: &mut Body, statement: &Statement) -> Option<Value> {
    let short = Type::int(16);
    let [a, b, c] = [0, 1, 2].map(|index| {
        let bits = body.operand(statement, index, I32);
        if body.rng.percent(25) {
            let conversion = body.rng.pick(&["sitofp", "uitofp"]);
            // LLVM goes through a float, which rounds twice for larger numbers.
            let bits = if body.portable() { body.with_constant("and", &bits, 0xff_ffff) } else { bits };
            return body.assign(format_args!("{conversion} {bits} to bfloat"));
        }
        // Numbers near 1, so that no result is a NaN or a denormal.
        let bits = body.with_constant("and", &bits, 0x87ff_ffff);
        let bits = body.with_constant("or", &bits, 0x3800_0000);
        let float = body.cast("bitcast", &bits, Type::float(32));
        body.assign(format_args!("fptrunc {float} to bfloat"))
    });
    let result = match body.rng.below(8) {
        0..4 => {
            let opcode = body.rng.pick(&["fadd", "fsub", "fmul"]);
            body.assign(format_args!("{opcode} bfloat {a}, {b}"))
        }
        4 if !body.portable() => {
            body.assign(format_args!("call bfloat @llvm.fma.bf16(bfloat {a}, bfloat {b}, bfloat {c})"))
        }
        4 | 5 => {
            let name = body.rng.pick(&["fabs", "floor", "rint"]);
            body.assign(format_args!("call bfloat @llvm.{name}.bf16(bfloat {a})"))
        }
        6 => body.assign(format_args!("call bfloat @llvm.copysign.bf16(bfloat {a}, bfloat {b})")),
        _ => {
            let holds = body.assign(format_args!("fcmp olt bfloat {a}, {b}"));
            let negated = body.assign(format_args!("fneg bfloat {c}"));
            body.assign(format_args!("select i1 {holds}, bfloat {a}, bfloat {negated}"))
        }
    };
    let bits = body.emit(short, format_args!("bitcast bfloat {result} to i16"));
    Some(body.resize(&bits, I32))
}

pub(super) fn inline_assembly(body: &mut Body, statement: &Statement) -> Option<Value> {
    body.varying = true;
    let [a, b] = body.operands(statement, I32);
    let count = I32.constant(body.rng.below(32));
    let (text, constraints, operands): (&str, &str, &[&Value]) = match body.rng.below(7) {
        0 => ("", "=v,0", &[&a]),
        1 => ("v_xor_b32 $0, $1, $2", "=v,v,v", &[&a, &b]),
        2 => ("v_alignbit_b32 $0, $0, $2, $3", "=v,0,v,n", &[&a, &b, &count]),
        3 => ("v_not_b32 $0, $1\\0Av_min_u32 $0, $0, $2", "=&v,v,v", &[&a, &b]),
        4 => ("v_cmp_lt_i32 vcc, $1, $2\\0As_nop 1\\0Av_cndmask_b32 $0, $1, $2, vcc", "=v,v,v,~{vcc}", &[&a, &b]),
        5 => ("v_bfrev_b32 v9, v3\\0Av_or_b32 v4, v9, $2", "={v4},{v3},v,~{v9}", &[&a, &b]),
        _ => ("s_not_b32 s17, $1\\0Av_and_b32 $0, s17, $2", "=v,s,v,~{s17},~{scc}", &[&count, &a]),
    };
    let operands: Vec<String> = operands.iter().map(ToString::to_string).collect();
    Some(body.emit(I32, format_args!("call i32 asm \"{text}\", \"{constraints}\"({})", operands.join(", "))))
}

/// A few steps of a scan, to which the inactive lanes add their own value.
pub(super) fn whole_wave(body: &mut Body, statement: &Statement) -> Option<Value> {
    if !body.is_entry() {
        return None;
    }
    body.rely_on(Flow::Divergent)?;
    body.varying = true;
    let own = body.operand(statement, 0, I32);
    let neutral = I32.random_constant(&mut body.rng);
    let mut value = body.overloaded("amdgcn.set.inactive", &[&own, &neutral]);
    for _ in 0..body.rng.between(1, 3) {
        let other = if body.module.setup.processor.has(Hardware::DPP) && body.rng.percent(70) {
            let [control, all] = [0x110 + body.rng.between(1, 15), 15].map(|number| I32.constant(number));
            body.overloaded("amdgcn.update.dpp", &[&neutral, &value, &control, &all, &all, &I1.constant(false)])
        } else if body.rng.percent(50) {
            let lane = I32.constant(body.rng.below(64));
            body.overloaded("amdgcn.readlane", &[&value, &lane])
        } else {
            let pattern = I32.constant(body.rng.below(0x8000));
            body.intrinsic(I32, "amdgcn.ds.swizzle", &[&value, &pattern])
        };
        let opcode = body.rng.pick(&["add", "sub", "xor", "mul"]);
        value = body.binary(opcode, &value, &other);
    }
    Some(body.overloaded("amdgcn.strict.wwm", &[&value]))
}
