//! What only CDNA has: matrix products, conversions of narrow floats and swaps of lanes.

use gcnsim_ir::{self as ir, Form, MachineIntrinsic, OperandRole};
use gcnsim_isa::{Element, Features as Hardware, MatrixKind};

use super::lanes::has_whole_wavefronts;
use crate::generate::recipe::{Flow, Statement};
use crate::generate::render::body::Body;
use crate::generate::types::{I1, I32, I64, Value};

fn spelling(Form(scalar, count): Form) -> (String, u32) {
    let (name, bits) = match scalar {
        ir::Type::HALF => ("half", 16),
        ir::Type::BFLOAT => ("bfloat", 16),
        ir::Type::FLOAT => ("float", 32),
        ir::Type::DOUBLE => ("double", 64),
        ir::Type::I1 => ("i1", 1),
        ir::Type::I16 => ("i16", 16),
        ir::Type::I64 => ("i64", 64),
        _ => ("i32", 32),
    };
    (if count == 1 { name.into() } else { format!("<{count} x {name}>") }, bits * count)
}

/// What to keep and to set of a dword so that its elements are finite, and close enough for every one to count.
fn tame(element: Element) -> [u32; 2] {
    match element {
        Element::F64 => [0x803f_ffff, 0x3fc0_0000],
        Element::F32 | Element::Xf32 => [0x83ff_ffff, 0x3c00_0000],
        Element::F16 => [0x9fff_9fff, 0x2000_2000],
        Element::Bf16 => [0x83ff_83ff, 0x3c00_3c00],
        Element::Fp8 | Element::Bf8 => [0xbfbf_bfbf, 0x0101_0101],
        _ => [u32::MAX, 0],
    }
}

/// A value of this form, each of whose dwords is another mix of two values. Most are tamed as `element`s.
fn mixed(body: &mut Body, [a, b]: &[Value; 2], form: Form, element: Element) -> String {
    let (name, bits) = spelling(form);
    let ty = I32.times(bits.div_ceil(32));
    let [kept, set] = if body.rng.percent(85) { tame(element) } else { [u32::MAX, 0] };
    let mut all = ty.named("poison");
    for index in 0..ty.lanes {
        let odd = body.rng.bits() as u32 | 1;
        let product = body.with_constant("mul", a, odd);
        let dword = body.binary("xor", &product, b);
        let dword = body.with_constant("and", &dword, kept);
        let dword = body.with_constant("or", &dword, set);
        all = if ty.lanes == 1 {
            dword
        } else {
            body.emit(ty, format_args!("insertelement {all}, {dword}, i32 {index}"))
        };
    }
    let all = if bits == 16 { body.resize(&all, ty.with_int(16)) } else { all };
    format!("{name} {}", body.assign(format_args!("bitcast {all} to {name}")))
}

/// One dword that depends on all those of a value.
fn digest(body: &mut Body, value: &str, form: Form) -> Value {
    let (name, bits) = spelling(form);
    let ty = I32.times(bits / 32);
    let all = body.emit(ty, format_args!("bitcast {name} {value} to {ty}"));
    if ty.lanes == 1 {
        return all;
    }
    (0..ty.lanes).fold(I32.constant(0u32), |sum, index| {
        let dword = body.emit(I32, format_args!("extractelement {all}, i32 {index}"));
        let sum = body.with_constant("mul", &sum, 33);
        body.binary("add", &sum, &dword)
    })
}

fn pick(body: &mut Body, wanted: fn(&MachineIntrinsic) -> bool) -> Option<MachineIntrinsic> {
    let cpu = body.module.setup.processor;
    let all: Vec<_> = MachineIntrinsic::all().filter(wanted).filter(|it| it.op().exists_on(cpu)).collect();
    (!all.is_empty()).then(|| body.rng.pick(&all))
}

/// Two values that differ between lanes in all their bits.
fn seeds(body: &mut Body, statement: &Statement) -> [Value; 2] {
    body.varying = true;
    let [a, b] = body.operands(statement, I32);
    let item = body.item();
    let spread = body.with_constant("mul", &item, 0x9e37_79b9);
    [body.binary("add", &a, &spread), b]
}

fn call(body: &mut Body, intrinsic: MachineIntrinsic, suffix: &str, operands: &[String]) -> String {
    let result = spelling(intrinsic.signature().0).0;
    body.assign(format_args!("call {result} @llvm.amdgcn.{}{suffix}({})", intrinsic.name(), operands.join(", ")))
}

pub(super) fn product(body: &mut Body, statement: &Statement) -> Option<Value> {
    let intrinsic = pick(body, |it| it.kind().is_some()).filter(|_| has_whole_wavefronts(body))?;
    let mut matrix = intrinsic.op().info().matrix?;
    body.rely_on(Flow::Uniform)?;
    let seeds = seeds(body, statement);
    let (result, operands) = intrinsic.signature();
    let is_plain = body.rng.percent(50);
    let negates = body.module.setup.processor.has(Hardware::GFX940_INSTS);
    let [cbsz, blgp] = match matrix.kind {
        MatrixKind::Dense if is_plain || matrix.a == Element::F64 && !negates => [0, 0],
        MatrixKind::Dense if matrix.a == Element::F64 => [0, body.rng.below(8)],
        MatrixKind::Dense => [body.rng.below(matrix.blocks.ilog2() + 1), body.rng.below(8)],
        MatrixKind::Sparse => [body.rng.below(2), 0],
        _ => [body.rng.below(5), body.rng.below(5)],
    };
    let mut suffix = String::new();
    if matrix.chooses_elements() {
        [matrix.a, matrix.b] = [cbsz, blgp].map(|choice| Element::CHOICES[choice as usize]);
        suffix = format!(".v{}i32.v{}i32", matrix.a.bits(), matrix.b.bits());
    }
    let mut texts = Vec::new();
    for (position, (role, form)) in operands.into_iter().enumerate() {
        let element = [matrix.a, matrix.b, matrix.result()].get(position).copied();
        texts.push(match (role, element) {
            (_, Some(element)) if position < 2 && matrix.chooses_elements() => {
                mixed(body, &seeds, Form(ir::Type::I32, element.bits() as u32), element)
            }
            (_, Some(element)) => mixed(body, &seeds, form, element),
            (OperandRole::Cbsz, _) => format!("i32 {cbsz}"),
            (OperandRole::Blgp, _) => format!("i32 {blgp}"),
            (OperandRole::Abid, _) => {
                format!("i32 {}", body.rng.below(if matrix.kind == MatrixKind::Sparse { 4 } else { 1 << cbsz }))
            }
            _ if matrix.kind == MatrixKind::Mixed => "i32 0".into(),
            (OperandRole::ScaleByte(_), _) => format!("i32 {}", body.rng.below(4)),
            _ if matrix.kind == MatrixKind::Scaled => {
                let bytes = body.with_constant("lshr", &seeds[0], position as u32);
                let bytes = body.with_constant("and", &bytes, 0x0707_0707);
                body.with_constant("or", &bytes, 0x7878_7878).to_string()
            }
            _ => mixed(body, &seeds, form, Element::I32),
        });
    }
    let mut sum = call(body, intrinsic, &suffix, &texts);
    for _ in 0..body.rng.pick(&[0, 0, 1, 2]) {
        texts[2] = format!("{} {sum}", spelling(result).0);
        sum = call(body, intrinsic, &suffix, &texts);
    }
    Some(digest(body, &sum, result))
}

pub(super) fn conversion(body: &mut Body, statement: &Statement) -> Option<Value> {
    let intrinsic = pick(body, |it| it.kind().is_none())?;
    let conversion = intrinsic.op().info().conversion?;
    let seeds = seeds(body, statement);
    let (result, operands) = intrinsic.signature();
    let scale = conversion.inputs + usize::from(conversion.is_stochastic);
    let operand = |(role, form): (OperandRole, Form)| match role {
        OperandRole::Source(index) if index < conversion.inputs => mixed(body, &seeds, form, conversion.from),
        OperandRole::Source(index) if index == scale => mixed(body, &seeds, form, Element::F32),
        OperandRole::Source(_) | OperandRole::Old => mixed(body, &seeds, form, Element::I32),
        _ if form.0 == ir::Type::I1 => I1.constant(body.rng.percent(50)).to_string(),
        _ => I32.constant(body.rng.below(4)).to_string(),
    };
    let texts: Vec<String> = operands.into_iter().map(operand).collect();
    let converted = call(body, intrinsic, "", &texts);
    Some(digest(body, &converted, result))
}

/// A swap of lanes, or a truth table.
pub(super) fn lane_swap(body: &mut Body, statement: &Statement) -> Option<Value> {
    if !body.module.setup.processor.has(Hardware::GFX950_INSTS) {
        return None;
    }
    let [a, b, c] = body.operands(statement, I32);
    if body.rng.percent(40) || !has_whole_wavefronts(body) || body.rely_on(Flow::Uniform).is_none() {
        let table = I32.constant(body.rng.below(256));
        return Some(body.overloaded("amdgcn.bitop3", &[&a, &b, &c, &table]));
    }
    body.varying = true;
    let name = format!("amdgcn.permlane{}.swap", body.rng.pick(&[16, 32]));
    let no = I1.constant(false);
    let text = body.call_text("{ i32, i32 }", &name, &[&a, &b, &no, &no]);
    let both = body.assign(text);
    let [low, high] = [0, 1].map(|side| {
        let dword = body.emit(I32, format_args!("extractvalue {{ i32, i32 }} {both}, {side}"));
        body.cast("zext", &dword, I64)
    });
    let high = body.with_constant("shl", &high, 32);
    Some(body.binary("or", &low, &high))
}
