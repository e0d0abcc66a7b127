//! Writes one function: its instructions, what is in scope, and what is known of the work-items that run them.
//!
//! No statement is dead. A value that nothing uses by the end of its scope is folded into the scope's result or stored
//! in the work-item's own row of the output.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::mem;

use super::area::Sharing;
use super::module::{Effects, Module};
use crate::generate::construct::Construct;
use crate::generate::feature::Feature;
use crate::generate::recipe::{Flow, Function, Id, LITERAL, Role, Statement, contains};
use crate::generate::rng::Rng;
use crate::generate::types::{I1, Type, Value};

/// Writes a statement. Where its construct cannot stand, it gives `None` before it has opened a block.
type WriteConstruct = fn(&mut Body, &Statement) -> Option<Value>;

/// The values that reach a block, each with the block that it comes from.
pub(super) type Incoming = Vec<(Value, String)>;

/// A loop whose body is being written.
pub(super) struct OpenLoop {
    pub ty: Type,
    /// The exit and the latch, with the side edges that go to each.
    pub targets: [(String, Incoming); 2],
}

pub(super) struct Binding {
    pub id: Id,
    pub value: Value,
    /// The same in all work-items that run here together.
    pub uniform: bool,
    pub used: bool,
}

pub(super) struct Body<'a, 'r> {
    pub module: &'a mut Module<'r>,
    pub function: &'a Function,
    /// The choices of the statement being written.
    pub rng: Rng,
    /// Whether that statement has used anything that differs between work-items.
    pub varying: bool,
    pub flow: Flow,
    pub scope: Vec<Binding>,
    pub loops: Vec<OpenLoop>,
    /// How often the current statement may run in one call.
    pub repeats: u32,
    /// The regions that the enclosing barrier phases have opened to all work-items.
    pub shared: Vec<(Id, Sharing)>,
    pub effects: Effects,
    /// An entry point's parameters so far, each with the launch's argument for it.
    pub parameters: Vec<(String, String)>,
    pub block: String,
    pub lines: Vec<String>,
    /// The start of the entry block, which grows as values that are computed once are first asked for.
    pub prologue: Vec<String>,
    hoisted: BTreeMap<String, Value>,
    in_prologue: bool,
    names: u32,
    write_construct: WriteConstruct,
}

impl<'a, 'r> Body<'a, 'r> {
    pub fn new(module: &'a mut Module<'r>, function: &'a Function, write_construct: WriteConstruct) -> Self {
        let divergent = if module.setup.portable { Flow::Tangled } else { Flow::Divergent };
        Body {
            module,
            function,
            rng: Rng::new(function.id),
            varying: false,
            flow: if contains(&function.body, Construct::EarlyReturn) {
                function.flow.min(divergent)
            } else {
                function.flow
            },
            scope: Vec::new(),
            loops: Vec::new(),
            repeats: 1,
            shared: Vec::new(),
            effects: Effects { needs: Flow::Tangled, regions: BTreeMap::new(), cost: 0 },
            parameters: Vec::new(),
            block: "entry".into(),
            lines: Vec::new(),
            prologue: Vec::new(),
            hoisted: BTreeMap::new(),
            in_prologue: false,
            names: 0,
            write_construct,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.module.setup.features.has(feature)
    }

    pub fn portable(&self) -> bool {
        self.module.setup.portable
    }

    /// Whether an operation whose last bits are the compiler's choice must not give a value that others use.
    pub fn keeps_floats_exact(&self) -> bool {
        self.portable() && !self.module.setup.inexact_values_spread
    }

    pub fn is_entry(&self) -> bool {
        !matches!(self.function.role, Role::Callee(_))
    }

    /// Whether the work-items here run together at least this well. If so, the function now relies on it.
    pub fn rely_on(&mut self, flow: Flow) -> Option<()> {
        (self.flow >= flow).then(|| self.effects.needs = self.effects.needs.max(flow))
    }

    pub fn fresh_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, text: impl Display) {
        self.effects.cost += self.repeats;
        let lines = if self.in_prologue { &mut self.prologue } else { &mut self.lines };
        lines.push(format!("  {text}\n"));
    }

    /// An instruction whose result has a type that [`Type`] cannot name.
    pub fn assign(&mut self, text: impl Display) -> String {
        let name = self.fresh_name("%v");
        self.line(format_args!("{name} = {text}"));
        name
    }

    pub fn emit(&mut self, ty: Type, text: impl Display) -> Value {
        ty.named(self.assign(text))
    }

    pub fn binary(&mut self, opcode: &str, a: &Value, b: &Value) -> Value {
        self.emit(a.ty, format_args!("{opcode} {a}, {}", b.name))
    }

    pub fn with_constant(&mut self, opcode: &str, a: &Value, b: u32) -> Value {
        self.binary(opcode, a, &a.ty.constant(b))
    }

    /// `test` is the opcode and the predicate.
    pub fn compare(&mut self, test: &str, a: &Value, b: &Value) -> Value {
        I1.times(a.ty.lanes).named(self.binary(test, a, b).name)
    }

    pub fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        self.emit(a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    pub fn cast(&mut self, opcode: &str, value: &Value, ty: Type) -> Value {
        if value.ty == ty { value.clone() } else { self.emit(ty, format_args!("{opcode} {value} to {ty}")) }
    }

    /// Declares `llvm.NAME`, and gives the text of a call to it.
    pub fn call_text(&mut self, result: impl Display, name: &str, arguments: &[&Value]) -> String {
        let types = comma_separated(arguments.iter().map(|argument| argument.ty));
        self.module.declarations.insert(format!("declare {result} @llvm.{name}({types})\n"));
        format!("call {result} @llvm.{name}({})", comma_separated(arguments))
    }

    pub fn intrinsic(&mut self, result: Type, name: &str, arguments: &[&Value]) -> Value {
        let call = self.call_text(result, name, arguments);
        self.emit(result, call)
    }

    /// An intrinsic that is overloaded on the type of its first argument, and returns that type.
    pub fn overloaded(&mut self, name: &str, arguments: &[&Value]) -> Value {
        let ty = arguments[0].ty;
        self.intrinsic(ty, &format!("{name}.{}", ty.suffix()), arguments)
    }

    pub fn procedure(&mut self, name: &str, arguments: &[&Value]) {
        let call = self.call_text("void", name, arguments);
        self.line(call);
    }

    pub fn start_block(&mut self, label: &str) {
        self.lines.push(format!("{label}:\n"));
        self.block = label.into();
    }

    /// Runs `write` with choices of its own, so that they neither depend on those made so far nor change later ones.
    pub fn seeded<T>(&mut self, seed: u64, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.rng, Rng::new(seed));
        let result = write(self);
        self.rng = outer;
        result
    }

    pub fn in_prologue<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.in_prologue, true);
        let result = write(self);
        self.in_prologue = outer;
        result
    }

    /// The value of this name, which is computed once, at the function's start.
    pub fn hoist(&mut self, key: &str, write: impl FnOnce(&mut Self) -> Value) -> Value {
        if let Some(value) = self.hoisted.get(key) {
            return value.clone();
        }
        let value = self.seeded(self.function.id, |body| body.in_prologue(write));
        self.hoisted.insert(key.into(), value.clone());
        value
    }

    /// An operand in whatever type it has; one that must be made up gets type `ty`.
    pub fn raw_operand(&mut self, statement: &Statement, index: usize, ty: Type) -> Value {
        let id = statement.operands[index];
        let seed = self.rng.bits();
        if id == LITERAL {
            return ty.random_constant(&mut Rng::new(seed));
        }
        match self.scope.iter_mut().rfind(|binding| binding.id == id && (binding.uniform || !statement.uniform)) {
            Some(binding) => {
                binding.used = true;
                self.varying |= !binding.uniform;
                binding.value.clone()
            }
            None => self.seeded(id, |body| body.input(ty, statement.uniform)),
        }
    }

    pub fn operand(&mut self, statement: &Statement, index: usize, ty: Type) -> Value {
        let value = self.raw_operand(statement, index, ty);
        self.convert(&value, ty)
    }

    pub fn operands<const N: usize>(&mut self, statement: &Statement, ty: Type) -> [Value; N] {
        std::array::from_fn(|index| self.operand(statement, index, ty))
    }

    pub fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            let outer = mem::take(&mut self.varying);
            let value = self.seeded(statement.id, |body| body.statement(statement));
            // Most uses lose some bits, so a few values are looked at although they are used.
            if Rng::new(!statement.id).percent(8) {
                self.observe(&value);
            }
            let used = self.scope.iter().any(|binding| binding.value == value) || !value.name.starts_with('%');
            self.scope.push(Binding { id: statement.id, value, uniform: !self.varying, used });
            self.varying |= outer;
        }
    }

    fn statement(&mut self, statement: &Statement) -> Value {
        if let Some(value) = (self.write_construct)(self, statement) {
            self.module.constructs.push(statement.construct.name());
            return value;
        }
        statement.bodies.iter().for_each(|body| self.statements(body));
        let [a, b] = self.operands(statement, statement.ty);
        self.combine(&a, &b)
    }

    /// Writes statements whose values go out of scope after them, and gives a result that depends on them.
    pub fn scoped(&mut self, statements: &[Statement], ty: Type) -> Option<Value> {
        let outer = self.scope.len();
        self.statements(statements);
        let result = self.gather(outer, ty);
        self.scope.truncate(outer);
        result
    }

    /// Uses up the unused values from `start` on in the scope.
    pub fn gather(&mut self, start: usize, ty: Type) -> Option<Value> {
        let mut result: Option<Value> = None;
        for (id, value) in self.take_unused(start) {
            self.seeded(id ^ 2, |body| {
                let fits = value.ty.total_bits() <= ty.total_bits() && value.ty.is_float() == ty.is_float();
                if !fits {
                    body.observe(&value);
                }
                if fits || result.is_none() {
                    let value = body.convert(&value, ty);
                    result = Some(result.take().map_or(value.clone(), |result| body.combine(&result, &value)));
                }
            });
        }
        result
    }

    /// The latest comes first.
    pub fn take_unused(&mut self, start: usize) -> Vec<(Id, Value)> {
        let unused =
            self.scope[start..].iter_mut().rev().filter_map(|it| (!mem::replace(&mut it.used, true)).then_some(it));
        unused.map(|binding| (binding.id, binding.value.clone())).collect()
    }

    /// A value that changes if either of two does.
    pub fn combine(&mut self, a: &Value, b: &Value) -> Value {
        let opcode = self.rng.pick(if a.ty.is_float() {
            &["fadd"]
        } else if a == b {
            &["add"]
        } else {
            &["add", "sub", "xor"]
        });
        self.binary(opcode, a, b)
    }

    /// Stores a value where `verify` will compare it.
    pub fn observe(&mut self, value: &Value) {
        let value = self.cast("zext", value, value.ty.storable());
        let slot = self.result_slot(value.ty.bytes());
        self.line(format_args!("store {value}, {slot}, align {}", value.ty.bytes().next_power_of_two().min(16)));
    }

    pub fn result_slot(&mut self, bytes: u32) -> Value {
        let row = self.row();
        let offset = self.module.result_slot(bytes);
        self.offset(&row, offset)
    }

    pub fn offset(&mut self, pointer: &Value, bytes: u32) -> Value {
        if bytes == 0 {
            return pointer.clone();
        }
        self.emit(pointer.ty, format_args!("getelementptr inbounds i8, {pointer}, i32 {bytes}"))
    }

    /// The function's text, after a line that opens it.
    pub fn finish(&self, head: &str) -> String {
        format!("{head} {{\nentry:\n{}{}}}\n", self.prologue.concat(), self.lines.concat())
    }
}

pub(super) fn comma_separated(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
