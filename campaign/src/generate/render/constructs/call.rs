//! Functions and calls to them: direct, through a pointer, and recursive to a bounded depth.

use crate::generate::recipe::{Flow, Id, Role, Signature, Statement};
use crate::generate::render::body::{Body, comma_separated};
use crate::generate::render::module::Callee;
use crate::generate::types::{CONSTANT, FLAT, I32, Type, Value};

/// A call is left out where it could make one work-item run more instructions than this.
const MAX_COST: u32 = 3000;
const MAX_DEPTH: u32 = 3;

impl Signature {
    fn result_text(&self) -> String {
        self.second_result.map_or(self.result.to_string(), |second| format!("{{ {}, {second} }}", self.result))
    }
}

impl Body<'_, '_> {
    pub fn define_callee(mut self, signature: &Signature) -> String {
        let inlining = self.rng.pick(&[" noinline", " noinline", " noinline", "", " alwaysinline"]);
        let inlining = if signature.recursive { " noinline" } else { inlining };
        let result = self.scoped(&self.function.body, signature.result);
        let result = result.unwrap_or_else(|| self.input(signature.result, false));
        self.close_regions();
        self.return_from(signature, &result);

        let mut parameters = vec![I32.named("%item"), self.row()];
        parameters.extend(signature.recursive.then(|| I32.named("%depth")));
        parameters.extend(self.cell_parameter(signature).map(|(_, ty)| ty.named("%cell")));
        parameters.extend(signature.parameters.iter().enumerate().map(|(index, ty)| ty.named(format!("%a{index}"))));
        let convergent = if self.effects.needs > Flow::Tangled { " convergent" } else { "" };
        let name = self.own_name();
        let result = signature.result_text();
        let parameters = comma_separated(parameters);
        let text = self.finish(&format!(
            "define internal {}{result} {name}({parameters}){inlining}{convergent}{}",
            signature.convention,
            self.float_mode()
        ));
        self.effects.cost *= if signature.recursive { MAX_DEPTH } else { 1 };
        self.module.callees.push(Callee {
            id: self.function.id,
            name,
            signature: signature.clone(),
            effects: self.effects,
        });
        text
    }

    fn own_name(&self) -> String {
        format!("@f{}", self.module.callees.len())
    }

    pub fn return_from(&mut self, signature: &Signature, value: &Value) {
        let first = self.convert(value, signature.result);
        let ty = signature.result_text();
        let Some(second) = signature.second_result else { return self.line(format_args!("ret {first}")) };
        let second = self.input(second, false);
        let partial = self.assign(format_args!("insertvalue {ty} poison, {first}, 0"));
        let whole = self.assign(format_args!("insertvalue {ty} {partial}, {second}, 1"));
        self.line(format_args!("ret {ty} {whole}"));
    }

    /// The function with this id, if it may be called here under this flow.
    fn callable(&self, id: Id, flow: Flow) -> Option<Callee> {
        let callee = self.module.callees.iter().find(|callee| callee.id == id)?;
        let passed = self.cell_parameter(&callee.signature).map(|(area, _)| area.region.id);
        let clashes = self.shared.iter().any(|(id, _)| callee.effects.regions.contains_key(id) || passed == Some(*id));
        let affordable = self.effects.cost + callee.effects.cost * self.repeats < MAX_COST;
        let has_barrier_here = callee.effects.needs < Flow::Uniform || self.can_synchronise();
        (callee.effects.needs <= flow && !clashes && affordable && has_barrier_here).then(|| callee.clone())
    }

    fn take_on(&mut self, callee: &Callee) {
        self.effects.needs = self.effects.needs.max(callee.effects.needs);
        self.effects.cost += callee.effects.cost * self.repeats;
        callee.effects.regions.iter().for_each(|(&id, &written)| self.touch(id, written));
    }

    /// All of a call's arguments. `depth` is given where a function calls itself.
    fn arguments(&mut self, statement: &Statement, signature: &Signature, depth: Option<Value>) -> Option<String> {
        let cell = match self.cell_parameter(signature) {
            Some((area, ty)) => Some(self.cell_argument(&area, ty)?),
            None => None,
        };
        let mut arguments = vec![self.item(), self.row()];
        if signature.recursive {
            arguments.push(depth.unwrap_or_else(|| {
                let depth = self.operand(statement, 2, I32);
                self.bounded(&depth, MAX_DEPTH)
            }));
        }
        arguments.extend(cell);
        for (index, &ty) in signature.parameters.iter().enumerate() {
            arguments.push(if index < 6 {
                self.operand(statement, index % 3, ty)
            } else {
                ty.random_constant(&mut self.rng)
            });
        }
        Some(comma_separated(arguments))
    }

    fn call(&mut self, target: &str, signature: &Signature, arguments: &str) -> Value {
        let ty = signature.result_text();
        let result = self.assign(format_args!("call {}{ty} {target}({arguments})", signature.convention));
        let Some(second) = signature.second_result else { return signature.result.named(result) };
        let second = self.emit(second, format_args!("extractvalue {ty} {result}, 1"));
        self.observe(&second);
        self.emit(signature.result, format_args!("extractvalue {ty} {result}, 0"))
    }
}

pub(super) fn direct(body: &mut Body, statement: &Statement) -> Option<Value> {
    let callee = statement.callees.iter().find_map(|&id| body.callable(id, body.flow))?;
    let arguments = body.arguments(statement, &callee.signature, None)?;
    body.take_on(&callee);
    Some(body.call(&callee.name, &callee.signature, &arguments))
}

pub(super) fn indirect(body: &mut Body, statement: &Statement) -> Option<Value> {
    let first = body.callable(statement.callees[0], Flow::Tangled)?;
    let alike = body.module.callees.iter().filter(|other| other.id != first.id && other.signature == first.signature);
    let second = alike.filter_map(|other| body.callable(other.id, Flow::Tangled)).next_back().unwrap_or(first.clone());
    let arguments = body.arguments(statement, &first.signature, None)?;
    let [a, b] = [&first, &second].map(|callee| {
        body.take_on(callee);
        Type::pointer(FLAT).named(&callee.name)
    });
    let choice = body.raw_operand(statement, 1, I32);
    let choice = body.truth(&choice);
    let target = if body.rng.percent(60) {
        body.select(&choice, &a, &b)
    } else {
        let table =
            body.module.global("targets", &format!("internal addrspace({CONSTANT}) constant [2 x ptr] [{a}, {b}]"));
        let table = Type::pointer(CONSTANT).named(table);
        let index = body.cast("zext", &choice, I32);
        let entry = body.emit(table.ty, format_args!("getelementptr inbounds ptr, {table}, {index}"));
        body.emit(a.ty, format_args!("load ptr, {entry}"))
    };
    Some(body.call(&target.name, &first.signature, &arguments))
}

pub(super) fn recurse(body: &mut Body, statement: &Statement) -> Option<Value> {
    let Role::Callee(signature) = &body.function.role else { return None };
    let name = body.own_name();
    // One call, outside loops, keeps the cost linear in the depth.
    let called = body.lines.iter().any(|line| line.contains(&format!("{name}(")));
    if !signature.recursive || body.repeats != 1 || called {
        return None;
    }
    let depth = I32.named("%depth");
    let deeper = body.compare("icmp ne", &depth, &I32.constant(0u32));
    let less = body.with_constant("sub", &depth, 1);
    let arguments = body.arguments(statement, signature, Some(less))?;
    let bottom = (body.operand(statement, 0, signature.result), body.block.clone());
    let [again, join] = ["again", "join"].map(|stem| body.fresh_name(stem));
    body.fork(&deeper, &again, &join);
    body.start_block(&again);
    let result = body.call(&name, signature, &arguments);
    body.jump(&join);
    Some(body.join(&join, &vec![bottom, (result, again)]))
}
