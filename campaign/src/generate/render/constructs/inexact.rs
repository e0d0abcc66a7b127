//! Short chains of float operations whose last bits the IR leaves to the compiler, with fast-math flags.
//!
//! The operands are moderate, so that `nnan` and `ninf` hold and the reference's bounds stay narrow. The result is
//! stored, and in most programs goes no further: what hangs on comparing it could not be checked.

use crate::generate::feature::Feature;
use crate::generate::recipe::Statement;
use crate::generate::render::body::Body;
use crate::generate::render::helper::Helper;
use crate::generate::types::{F32, I32, Type, Value};

/// Operands are below this in magnitude, and a positive one is at least `1 / SMALLEST`.
const LARGEST: f64 = 8.0;
const SMALLEST: f64 = 16.0;
/// No result may pass this, so that halves stay finite.
const CEILING: f64 = 30000.0;

const FLAGS: [&str; 7] = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];
const FUNCTION_PROMISES: [&str; 5] =
    ["no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math", "approx-func-fp-math", "unsafe-fp-math"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Fusable,
    Flagged,
    Approximate,
    Target,
    Elementary,
}

struct Chain {
    value: Value,
    /// A bound on its magnitude.
    most: f64,
    others: [Value; 2],
    positive: Value,
    condition: Value,
}

pub(super) fn fusable(body: &mut Body, statement: &Statement) -> Option<Value> {
    chain(body, statement, Step::Fusable)
}

pub(super) fn flagged(body: &mut Body, statement: &Statement) -> Option<Value> {
    chain(body, statement, Step::Flagged)
}

pub(super) fn approximate(body: &mut Body, statement: &Statement) -> Option<Value> {
    let step = if statement.ty == F32 && body.rng.percent(40) { Step::Target } else { Step::Approximate };
    chain(body, statement, step)
}

pub(super) fn elementary(body: &mut Body, statement: &Statement) -> Option<Value> {
    chain(body, statement, Step::Elementary)
}

fn chain(body: &mut Body, statement: &Statement, first: Step) -> Option<Value> {
    // No compiler for GCN has these functions on doubles.
    let ty =
        if first == Step::Elementary && statement.ty.bits == 64 { F32.times(statement.ty.lanes) } else { statement.ty };
    let is_broken = body.breaks_promise();
    let raw: [Value; 3] = body.operands(statement, ty);
    let mut operands = Vec::new();
    for value in &raw {
        operands.push(if is_broken { value.clone() } else { moderate(body, value) });
    }
    let magnitude = body.overloaded("fabs", &[&operands[1]]);
    let is_large = body.compare("fcmp oge", &magnitude, &ty.number(SMALLEST.recip()));
    operands.push(body.select(&is_large, &magnitude, &ty.number(0.75)));
    let choice = body.raw_operand(statement, 2, I32);
    operands.push(body.truth(&choice));

    let result = if body.has(Feature::Calls) && body.has(Feature::Promises) && body.rng.percent(40) {
        let mut helper = Helper::new(body, &operands);
        let promises = FUNCTION_PROMISES.iter().filter(|_| body.rng.percent(40));
        helper.attributes.extend(promises.map(|name| format!(" \"{name}\"=\"true\"")));
        helper.call_flags = flags(body, &[]);
        helper.call(body, |body, parameters| steps(body, parameters, first))
    } else {
        steps(body, &operands, first)
    };
    if body.module.setup.inexact_values_spread && !is_broken {
        return Some(result);
    }
    body.observe(&result);
    raw.into_iter().next()
}

fn moderate(body: &mut Body, value: &Value) -> Value {
    let magnitude = body.overloaded("fabs", &[value]);
    let fits = body.compare("fcmp olt", &magnitude, &value.ty.number(LARGEST));
    let other = body.rng.pick(&[1.3, -0.7, 3.1, -5.9]);
    body.select(&fits, value, &value.ty.number(other))
}

/// Some fast-math flags, among them those `wanted`, each with a space after it.
fn flags(body: &mut Body, wanted: &[&str]) -> String {
    if body.rng.percent(8) {
        return "fast ".into();
    }
    let chance = body.rng.pick(&[0, 0, 15, 40]);
    FLAGS
        .iter()
        .filter(|flag| body.rng.percent(chance) || wanted.contains(flag))
        .map(|flag| format!("{flag} "))
        .collect()
}

fn steps(body: &mut Body, operands: &[Value], first: Step) -> Value {
    let [value, b, c, positive, condition] = std::array::from_fn(|index| operands[index].clone());
    let mut chain = Chain { value, most: LARGEST, others: [b, c], positive, condition };
    chain.step(body, first);
    // Our own compiler is held to every bit but those of these functions, and in its programs nothing is left unchecked.
    let more = if first == Step::Elementary && !body.portable() { 0 } else { body.rng.below(3) };
    for _ in 0..more {
        let step = body.rng.pick(&[Step::Fusable, Step::Flagged, Step::Flagged, Step::Approximate]);
        chain.step(body, step);
    }
    chain.value
}

fn operation(body: &mut Body, opcode: &str, wanted: &[&str], a: &Value, b: &Value) -> Value {
    let flags = flags(body, wanted);
    body.emit(a.ty, format_args!("{opcode} {flags}{a}, {}", b.name))
}

fn call_text(body: &mut Body, name: &str, wanted: &[&str], arguments: &[&Value]) -> String {
    let ty = arguments[0].ty;
    let call = body.call_text(ty, &format!("{name}.{}", ty.suffix()), arguments);
    call.replacen("call ", &format!("call {}", flags(body, wanted)), 1)
}

fn call(body: &mut Body, name: &str, arguments: &[&Value]) -> Value {
    let text = call_text(body, name, &[], arguments);
    body.emit(arguments[0].ty, text)
}

/// What frees a division or a root from rounding correctly: flags, and metadata to follow the instruction.
fn licence(body: &mut Body, ty: Type) -> (&'static [&'static str], &'static str) {
    match body.rng.below(if ty.bits == 32 { 7 } else { 4 }) {
        0 => (&["arcp"], ""),
        1 => (&["afn"], ""),
        2 => (&["arcp", "afn"], ""),
        3 => (&["contract", "afn"], ""),
        4 => (&[], ", !fpmath !{float 2.5}"),
        5 => (&["contract"], ", !fpmath !{float 3.0}"),
        _ => (&[], ", !fpmath !{float 1.0}"),
    }
}

fn quotient(body: &mut Body, a: &Value, b: &Value) -> Value {
    let (wanted, metadata) = licence(body, a.ty);
    let flags = flags(body, wanted);
    body.emit(a.ty, format_args!("fdiv {flags}{a}, {}{metadata}", b.name))
}

fn root(body: &mut Body, value: &Value) -> Value {
    let (wanted, metadata) = licence(body, value.ty);
    let text = call_text(body, "sqrt", wanted, &[value]);
    body.emit(value.ty, text + metadata)
}

impl Chain {
    fn step(&mut self, body: &mut Body, step: Step) {
        if (self.most + LARGEST) * SMALLEST > CEILING {
            return;
        }
        (self.value, self.most) = match step {
            Step::Fusable => self.fusable(body),
            Step::Flagged => self.flagged(body),
            Step::Approximate => self.approximate(body),
            Step::Target => self.target(body),
            Step::Elementary => self.elementary(body),
        };
    }

    fn fusable(&self, body: &mut Body) -> (Value, f64) {
        let a = &self.value;
        let [b, c] = &self.others;
        let contract = &["contract"];
        let sum = body.rng.pick(&["fadd", "fadd", "fsub"]);
        let value = match body.rng.below(6) {
            0 | 1 => call(body, "fmuladd", &[a, b, c]),
            2 => {
                let shifted = operation(body, sum, contract, a, &a.ty.number(1.0));
                operation(body, "fmul", contract, &shifted, b)
            }
            form => {
                let product = operation(body, "fmul", contract, a, b);
                let other = if form == 3 { operation(body, "fmul", contract, c, &self.positive) } else { c.clone() };
                let [left, right] = if body.rng.percent(50) { [&product, &other] } else { [&other, &product] };
                operation(body, sum, contract, left, right)
            }
        };
        (value, (self.most + LARGEST) * LARGEST)
    }

    fn flagged(&self, body: &mut Body) -> (Value, f64) {
        let a = &self.value;
        let other = body.rng.pick(&self.others);
        let constant = a.ty.number(body.rng.pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 4.0, 3.0]));
        let b = if body.rng.percent(30) { &constant } else { &other };
        let wanted =
            body.rng.pick(&[&["nnan"][..], &["nsz"], &["nnan", "nsz"], &["nnan", "ninf"], &["reassoc", "nsz"]]);
        let value = match body.rng.below(9) {
            0..3 => {
                let opcode = body.rng.pick(&["fadd", "fsub", "fmul"]);
                return (operation(body, opcode, wanted, a, b), (self.most + 1.0) * LARGEST);
            }
            3 => {
                let flags = flags(body, wanted);
                body.emit(a.ty, format_args!("fneg {flags}{a}"))
            }
            4 | 5 => {
                let name = body.rng.pick(&["minnum", "maxnum"]);
                let text = call_text(body, name, wanted, &[a, b]);
                body.emit(a.ty, text)
            }
            6 | 7 => {
                let test =
                    format!("fcmp {}{}", flags(body, wanted), body.rng.pick(&["olt", "ole", "ogt", "uge", "ult"]));
                // The first operand may be inexact, and then the comparison is often undecided.
                let tested = if self.most == LARGEST { a } else { &self.positive };
                let condition = body.compare(&test, tested, b);
                let flags = flags(body, wanted);
                body.emit(a.ty, format_args!("select {flags}{condition}, {a}, {b}"))
            }
            _ => self.phi(body, b, wanted),
        };
        (value, self.most.max(LARGEST))
    }

    fn phi(&self, body: &mut Body, other: &Value, wanted: &[&str]) -> Value {
        let before = body.block.clone();
        let [side, join] = ["side", "join"].map(|stem| body.fresh_name(stem));
        body.fork(&self.condition, &side, &join);
        body.start_block(&side);
        let negated = body.emit(other.ty, format_args!("fneg {other}"));
        body.jump(&join);
        body.start_block(&join);
        let flags = flags(body, wanted);
        let edges = format!("[ {}, %{before} ], [ {}, %{side} ]", self.value.name, negated.name);
        body.emit(other.ty, format_args!("phi {flags}{} {edges}", other.ty))
    }

    fn approximate(&self, body: &mut Body) -> (Value, f64) {
        let ty = self.value.ty;
        let one = ty.number(body.rng.pick(&[1.0, 1.0, -1.0]));
        let value = match body.rng.below(8) {
            0..3 => quotient(body, &self.value, &self.positive),
            3 => {
                let divisor = ty.number(body.rng.pick(&[3.0, 10.0, -7.0, 0.1]));
                quotient(body, &self.value, &divisor)
            }
            4 => quotient(body, &one, &self.positive),
            5 => {
                let root = root(body, &self.positive);
                let dividend = if body.rng.percent(60) { &one } else { &self.value };
                quotient(body, dividend, &root)
            }
            _ => {
                let magnitude = body.overloaded("fabs", &[&self.value]);
                root(body, &magnitude)
            }
        };
        (value, self.most * SMALLEST)
    }

    fn target(&self, body: &mut Body) -> (Value, f64) {
        let name = body.rng.pick(&["rcp", "rsq", "sqrt", "log", "exp2", "sin", "cos", "fract"]);
        let argument = if ["rcp", "rsq", "sqrt", "log"].contains(&name) { &self.positive } else { &self.value };
        (call(body, &format!("amdgcn.{name}"), &[argument]), LARGEST.exp2())
    }

    fn elementary(&self, body: &mut Body) -> (Value, f64) {
        let name = body.rng.pick(&["exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "pow"]);
        let quarter = self.value.ty.number(0.25);
        let value = match name {
            "log" | "log2" | "log10" => call(body, name, &[&self.positive]),
            "sin" | "cos" | "exp2" => call(body, name, &[&self.value]),
            _ => {
                let small = body.binary("fmul", &self.value, &quarter);
                if name == "pow" { call(body, name, &[&self.positive, &small]) } else { call(body, name, &[&small]) }
            }
        };
        (value, LARGEST.exp2())
    }
}
