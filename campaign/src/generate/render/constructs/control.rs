//! Control flow: branches, switches, bounded loops with side exits, and irreducible graphs that run on fuel.

use std::mem;

use crate::generate::construct::Construct;
use crate::generate::feature::Feature;
use crate::generate::recipe::{Flow, Role, Statement, contains};
use crate::generate::render::body::{Binding, Body, Incoming, OpenLoop, comma_separated};
use crate::generate::types::{I32, Type, Value};

const MAX_TRIPS: u32 = 4;

fn phi_text(incoming: &Incoming) -> String {
    let edges = incoming.iter().map(|(value, block)| format!("[ {}, %{block} ]", value.name));
    format!("phi {} {}", incoming[0].0.ty, comma_separated(edges))
}

impl Body<'_, '_> {
    fn edge(&self, value: &Value) -> (Value, String) {
        (value.clone(), self.block.clone())
    }

    pub fn jump(&mut self, label: &str) {
        self.line(format_args!("br label %{label}"));
    }

    pub fn fork(&mut self, condition: &Value, yes: &str, no: &str) {
        self.line(format_args!("br {condition}, label %{yes}, label %{no}"));
    }

    pub fn join(&mut self, label: &str, incoming: &Incoming) -> Value {
        self.start_block(label);
        self.emit(incoming[0].0.ty, phi_text(incoming))
    }

    /// A phi whose incoming values are not yet written. The number is for [`close_phi`](Self::close_phi).
    fn open_phi(&mut self, ty: Type) -> (Value, usize) {
        (self.emit(ty, ""), self.lines.len() - 1)
    }

    fn close_phi(&mut self, line: usize, incoming: &Incoming) {
        let end = self.lines[line].len() - 1;
        self.lines[line].insert_str(end, &phi_text(incoming));
    }

    fn condition(&mut self, statement: &Statement, index: usize) -> Value {
        if !statement.uniform && self.rng.percent(20) {
            // Splits that leave whole wavefronts on one side.
            let item = self.item();
            let any = self.rng.below(self.module.setup.items());
            let test = self.rng.pick(&["icmp ult", "icmp uge", "icmp eq"]);
            let limit = self.rng.pick(&[any, any, 32, 64]);
            return self.compare(test, &item, &I32.constant(limit));
        }
        let value = self.raw_operand(statement, index, I32);
        self.truth(&value)
    }

    /// Writes code that runs at most `repeats` times, with no better flow than `flow`.
    fn under<T>(&mut self, flow: Flow, repeats: u32, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer_flow = self.flow;
        let outer_repeats = self.repeats;
        self.flow = self.flow.min(flow);
        self.repeats *= repeats;
        let result = write(self);
        self.flow = outer_flow;
        self.repeats = outer_repeats;
        result
    }

    /// The flow where paths part in a way that another compiler may restructure.
    fn loosely_divergent(&self) -> Flow {
        if self.portable() { Flow::Tangled } else { Flow::Divergent }
    }

    fn bind(&mut self, id: u64, value: &Value, uniform: bool) {
        self.scope.push(Binding { id, value: value.clone(), uniform, used: true });
    }
}

pub(super) fn branch(body: &mut Body, statement: &Statement) -> Option<Value> {
    let condition = body.condition(statement, 0);
    let flow = if body.varying { Flow::Divergent } else { Flow::Uniform };
    let otherwise = body.operand(statement, 1, statement.ty);
    let arms = ["then", "else"].map(|stem| body.fresh_name(stem));
    let join = body.fresh_name("join");
    let two_armed = statement.bodies.len() == 2;
    let mut incoming = if two_armed { Vec::new() } else { vec![body.edge(&otherwise)] };
    let second = if two_armed { &arms[1] } else { &join };
    if body.rng.percent(70) {
        body.fork(&condition, &arms[0], second)
    } else {
        body.fork(&condition, second, &arms[0])
    }
    for (label, statements) in arms.iter().zip(&statement.bodies) {
        body.start_block(label);
        let value = body.under(flow, 1, |body| body.scoped(statements, statement.ty));
        let value = value.unwrap_or_else(|| match incoming.is_empty() {
            true => otherwise.clone(),
            false => statement.ty.random_constant(&mut body.rng),
        });
        incoming.push(body.edge(&value));
        body.jump(&join);
    }
    Some(body.join(&join, &incoming))
}

pub(super) fn switch(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = Type::int(body.rng.pick(&[32, 32, 32, 8, 64]));
    let selector = body.operand(statement, 0, ty);
    let selector = body.bounded(&selector, 8);
    let flow = if body.varying { body.loosely_divergent() } else { Flow::Uniform };
    let otherwise = body.operand(statement, 1, statement.ty);
    let mut labels: Vec<_> = statement.bodies.iter().map(|_| body.fresh_name("case")).collect();
    labels.push(body.fresh_name("join"));
    let mut incoming = vec![Incoming::new(); labels.len()];
    let first = body.rng.below(8);
    let mut cases = String::new();
    let mut target = |body: &Body, index: usize| {
        incoming[index].push(body.edge(&otherwise));
        format!("label %{}", labels[index])
    };
    for case in 0..body.rng.between(labels.len() as u32 - 1, 7) {
        cases += &format!(" {}, {}", ty.constant((first + case * 3) % 8), target(body, case as usize % labels.len()));
    }
    let default = body.rng.below(labels.len() as u32) as usize;
    let default = target(body, default);
    body.line(format_args!("switch {selector}, {default} [{cases} ]"));
    for (index, statements) in statement.bodies.iter().enumerate() {
        let entered = body.join(&labels[index], &incoming[index]);
        let value = body.under(flow, 1, |body| body.scoped(statements, statement.ty));
        let value = value.unwrap_or_else(|| statement.ty.random_constant(&mut body.rng));
        let value = body.combine(&entered, &value);
        let next = if body.rng.percent(30) { index + 1 } else { labels.len() - 1 };
        incoming[next].push(body.edge(&value));
        body.jump(&labels[next]);
    }
    Some(body.join(labels.last()?, incoming.last()?))
}

pub(super) fn repeat(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty;
    let statements = &statement.bodies[0];
    let tested_first = body.rng.percent(30);
    let rotates = body.rng.percent(25);
    let trips = if body.rng.percent(25) {
        I32.constant(body.rng.between(1, MAX_TRIPS - 1))
    } else {
        let trips = body.operand(statement, 1, I32);
        body.bounded(&trips, MAX_TRIPS)
    };
    let side_exits = contains(statements, Construct::BreakOrContinue);
    let flow = if body.varying || side_exits { body.loosely_divergent() } else { Flow::Uniform };
    let start = body.operand(statement, 0, ty);
    let [header, inside, latch, exit] = ["loop", "body", "latch", "exit"].map(|stem| body.fresh_name(stem));
    let before = body.block.clone();
    body.jump(&header);

    body.start_block(&header);
    let (counter, counter_phi) = body.open_phi(I32);
    let (carried, carried_phi) = body.open_phi(ty);
    // Two values that swap places on the back edge.
    let rotated = rotates.then(|| body.open_phi(ty));
    let mut exits = Incoming::new();
    if tested_first {
        let more = body.compare("icmp ult", &counter, &trips);
        exits.push(body.edge(&carried));
        body.fork(&more, &inside, &exit);
        body.start_block(&inside);
    }
    let outer = body.scope.len();
    body.bind(statement.counter(), &counter, true);
    body.bind(statement.id, &carried, false);
    body.loops.push(OpenLoop { ty, targets: [(exit.clone(), exits), (latch.clone(), Incoming::new())] });
    let step = body.under(flow, MAX_TRIPS, |body| {
        body.statements(statements);
        body.gather(outer, ty).unwrap_or_else(|| body.convert(&counter, ty))
    });
    let mut next = body.combine(&carried, &step);
    let [(_, mut exits), (_, mut continues)] = body.loops.pop()?.targets;
    if !continues.is_empty() {
        continues.push(body.edge(&next));
        body.jump(&latch);
        next = body.join(&latch, &continues);
    }

    let counted = body.with_constant("add", &counter, 1);
    body.close_phi(counter_phi, &vec![(I32.constant(0u32), before.clone()), body.edge(&counted)]);
    body.close_phi(carried_phi, &vec![(start, before.clone()), body.edge(rotated.as_ref().map_or(&next, |it| &it.0))]);
    if let Some((_, phi)) = rotated {
        let first = ty.random_constant(&mut body.rng);
        let back = if body.rng.percent(50) { &carried } else { &next };
        body.close_phi(phi, &vec![(first, before), body.edge(back)]);
    }
    if tested_first {
        body.jump(&header);
    } else {
        let more = body.compare("icmp ult", &counter, &trips);
        exits.push(body.edge(&next));
        body.fork(&more, &header, &exit);
    }
    // Values of a body that dominates the exit stay in scope, but work-items leave with those of different trips.
    body.scope.truncate(if tested_first || side_exits { outer } else { usize::MAX });
    body.scope[outer..].iter_mut().for_each(|binding| binding.uniform &= flow == Flow::Uniform);
    Some(body.join(&exit, &exits))
}

/// Leaves any of the enclosing loops, or goes on to its next trip.
pub(super) fn leave(body: &mut Body, statement: &Statement) -> Option<Value> {
    let innermost = body.loops.len().checked_sub(1)?;
    let depth = if body.rng.percent(70) { innermost } else { body.rng.below(innermost as u32) as usize };
    let target = usize::from(body.rng.percent(35));
    let stay = body.fresh_name("stay");
    let value = body.operand(statement, 0, body.loops[depth].ty);
    let condition = body.condition(statement, 1);
    let edge = body.edge(&value);
    let (label, incoming) = &mut body.loops[depth].targets[target];
    incoming.push(edge);
    let label = label.clone();
    body.fork(&condition, &label, &stay);
    body.start_block(&stay);
    Some(value)
}

pub(super) fn early_return(body: &mut Body, statement: &Statement) -> Option<Value> {
    let value = body.operand(statement, 0, statement.ty);
    let condition = body.condition(statement, 1);
    let [leave, stay] = ["return", "stay"].map(|stem| body.fresh_name(stem));
    body.fork(&condition, &leave, &stay);
    body.start_block(&leave);
    if let Role::Callee(signature) = &body.function.role {
        body.return_from(signature, &value);
    } else {
        body.observe(&value);
        body.line("ret void");
    }
    body.start_block(&stay);
    Some(value)
}

/// Blocks that jump among each other until their fuel is spent. The first two form a cycle that is entered at both.
pub(super) fn tangle(body: &mut Body, statement: &Statement) -> Option<Value> {
    const FUEL: u32 = 4;
    let ty = statement.ty;
    let count = statement.bodies.len();
    let labels: Vec<_> = (0..count).map(|_| body.fresh_name("knot")).collect();
    let exit = body.fresh_name("exit");
    let mut exits = Incoming::new();
    let mut incoming = vec![[Incoming::new(), Incoming::new()]; count];
    let mut go = |body: &mut Body, condition: &Value, targets: [usize; 2], state: [&Value; 2]| {
        for target in targets {
            (0..2).for_each(|part| incoming[target][part].push(body.edge(state[part])));
        }
        body.fork(condition, &labels[targets[0]], &labels[targets[1]]);
    };
    let condition = body.condition(statement, 1);
    let start = body.operand(statement, 0, ty);
    go(body, &condition, [0, 1], [&start, &I32.constant(FUEL)]);

    let mut phis = Vec::new();
    for (index, statements) in statement.bodies.iter().enumerate() {
        body.start_block(&labels[index]);
        let (carried, carried_phi) = body.open_phi(ty);
        let (fuel, fuel_phi) = body.open_phi(I32);
        phis.push([carried_phi, fuel_phi]);
        body.bind(statement.id, &carried, false);
        let step = body.under(Flow::Tangled, FUEL, |body| body.scoped(statements, ty));
        body.scope.pop();
        let step = step.unwrap_or_else(|| ty.random_constant(&mut body.rng));
        let next = body.combine(&carried, &step);
        let left = body.with_constant("sub", &fuel, 1);
        let spent = body.compare("icmp eq", &left, &I32.constant(0u32));
        let onward = body.fresh_name("onward");
        exits.push(body.edge(&next));
        body.fork(&spent, &exit, &onward);
        body.start_block(&onward);
        let condition = if body.rng.percent(70) { body.truth(&next) } else { body.condition(statement, 2) };
        let other = if index == 1 { 0 } else { (index + 2 * body.rng.below(2) as usize) % count };
        go(body, &condition, [(index + 1) % count, other], [&next, &left]);
    }
    for (lines, incoming) in phis.into_iter().zip(mem::take(&mut incoming)) {
        lines.into_iter().zip(incoming).for_each(|(line, incoming)| body.close_phi(line, &incoming));
    }
    Some(body.join(&exit, &exits))
}

/// Keeps a chain of values alive across a body: each is made from the one before, and they are used last to first.
pub(super) fn pressure(body: &mut Body, statement: &Statement) -> Option<Value> {
    if body.repeats != 1 {
        return None;
    }
    let ty = if body.has(Feature::Vectors) { I32.times(body.rng.pick(&[2, 4, 8])) } else { Type::int(64) };
    let registers = body.rng.pick(&[24, 60, 70, 110, 130, 270]);
    let [first, factor] = body.operands(statement, ty);
    let factor = body.with_constant("or", &factor, 3);
    let mut chain = vec![first];
    for index in 0..(registers * 32 / ty.total_bits()).min(70) as usize {
        let link = body.binary(["mul", "xor", "add"][index % 3], &chain[index], &factor);
        chain.push(link);
    }
    body.statements(&statement.bodies[0]);
    let mut result = chain.pop()?;
    for (index, link) in chain.iter().rev().enumerate() {
        result = body.binary(["xor", "sub"][index % 2], &result, link);
    }
    Some(result)
}
