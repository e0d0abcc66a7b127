//! Loads, stores, copies, atomics and barrier phases.

use crate::generate::feature::Feature;
use crate::generate::recipe::{Flow, Role, Statement};
use crate::generate::render::area::{Area, Sharing, aligned};
use crate::generate::render::body::Body;
use crate::generate::render::region::Location;
use crate::generate::types::{FLAT, GLOBAL, I1, I8, I32, I64, LDS, PRIVATE, Type, Value};

/// Atomics whose final result does not depend on their order.
const COMMUTATIVE: [&str; 9] = ["add", "add", "sub", "and", "or", "xor", "min", "umin", "umax"];
const MAX_TOTALS: u32 = 8;

impl Body<'_, '_> {
    /// Graphics stages have no workgroups to synchronise.
    pub fn can_synchronise(&self) -> bool {
        !matches!(self.function.role, Role::Shader(convention) if convention != "cs")
    }

    fn barrier(&mut self) {
        self.line("fence syncscope(\"workgroup\") release");
        self.procedure("amdgcn.s.barrier", &[]);
        self.line("fence syncscope(\"workgroup\") acquire");
    }

    /// The statement's region. Within a barrier phase that is often the phase's.
    fn chosen_area(&mut self, statement: &Statement) -> Option<Area> {
        let phase = if statement.id.is_multiple_of(2) { self.shared.last().map(|&(id, _)| id) } else { None };
        phase.into_iter().chain(statement.regions).find_map(|id| self.area(id))
    }

    /// One of the statement's regions, where the work-item has its cells to itself.
    pub fn own_area(&self, statement: &Statement, index: usize) -> Option<Area> {
        self.area(statement.regions[index]).filter(|area| self.sharing(area).is_none())
    }

    /// A place for a value of about this type, and the type that fits there.
    fn typed_place(&mut self, statement: &Statement, area: &Area) -> (Type, Location) {
        let ty = fitting(statement.ty, area.region.cell);
        let step = if self.rng.percent(15) { 1 } else { ty.bytes().next_power_of_two() };
        (ty, self.place(statement, area, ty.bytes(), step))
    }

    fn ordering(&mut self) -> String {
        let scope = self.rng.pick(&["syncscope(\"workgroup\") ", "syncscope(\"agent\") ", ""]);
        format!("{scope}{}", self.rng.pick(&["monotonic", "monotonic", "acquire", "seq_cst"]))
    }

    fn read_modify_write(&mut self, operation: &str, pointer: &Value, value: &Value) -> Value {
        let ordering = self.ordering();
        self.emit(value.ty, format_args!("atomicrmw {operation} {pointer}, {value} {ordering}"))
    }

    /// Does to a shared region the one thing that its phase allows.
    fn share(&mut self, statement: &Statement, area: &Area, sharing: Sharing) -> Value {
        let Sharing::Atomic(operation) = sharing else {
            let (ty, place) = self.typed_place(statement, area);
            return self.load(ty, &place);
        };
        let ty = if area.cell_align() >= 8 { I64 } else { I32 };
        let value = self.operand(statement, 0, ty);
        let place = self.place(statement, area, ty.bytes(), ty.bytes());
        self.read_modify_write(operation, &place.pointer, &value);
        value
    }
}

fn fitting(ty: Type, bytes: u32) -> Type {
    Some(ty.storable()).filter(|ty| ty.bytes() <= bytes).unwrap_or(Type::of_bytes(bytes))
}

pub(super) fn load(body: &mut Body, statement: &Statement) -> Option<Value> {
    let area = body.chosen_area(statement)?;
    Some(body.share(statement, &area, body.sharing(&area).unwrap_or(Sharing::Read)))
}

pub(super) fn store(body: &mut Body, statement: &Statement) -> Option<Value> {
    let area = body.chosen_area(statement)?;
    if let Some(sharing) = body.sharing(&area) {
        return Some(body.share(statement, &area, sharing));
    }
    let (ty, place) = body.typed_place(statement, &area);
    let value = body.operand(statement, 0, ty);
    body.touch(area.region.id, true);
    body.store(&value, &place);
    Some(value)
}

/// Two accesses from one base, which may become one instruction, sometimes with a store between them that forbids it.
pub(super) fn pair(body: &mut Body, statement: &Statement) -> Option<Value> {
    let area = body.own_area(statement, 0)?;
    let cell = area.region.cell;
    let ty = fitting(body.rng.pick(&[I32, I32, I64, statement.ty]), cell);
    let places = [0, 1].map(|index| {
        let within = body.rng.below(cell / ty.bytes()) * ty.bytes();
        let row = (statement.id % 3 + index) as u32 % area.region.rows;
        body.own_place(&area, row, within)
    });
    if body.rng.percent(40) {
        let values: [Value; 2] = body.operands(statement, ty);
        body.touch(area.region.id, true);
        values.iter().zip(&places).for_each(|(value, place)| body.store(value, place));
        return values.into_iter().next();
    }
    let first = body.load(ty, &places[0]);
    if body.rng.percent(30) {
        store(body, statement);
    }
    let second = body.load(ty, &places[1]);
    Some(body.combine(&first, &second))
}

/// An access through a pointer that is chosen at run time, between regions or between address spaces.
pub(super) fn either(body: &mut Body, statement: &Statement) -> Option<Value> {
    let areas = [body.own_area(statement, 0)?, body.own_area(statement, 1)?];
    let ty = fitting(statement.ty, areas[0].region.cell.min(areas[1].region.cell));
    let [mut a, mut b] = areas.map(|area| body.place(statement, &area, ty.bytes(), ty.bytes().next_power_of_two()));
    let flat = Type::pointer(FLAT);
    if a.pointer.ty != b.pointer.ty {
        if !body.can_cast_to_flat() {
            return None;
        }
        [a.pointer, b.pointer] = [a.pointer, b.pointer].map(|pointer| body.cast("addrspacecast", &pointer, flat));
    }
    let choice = body.raw_operand(statement, 2, I32);
    let choice = body.truth(&choice);
    let place = Location { pointer: body.select(&choice, &a.pointer, &b.pointer), align: a.align.min(b.align) };
    if place.pointer.ty == flat && body.can_cast_to_flat() && body.rng.percent(40) {
        let test = body.rng.pick(&["amdgcn.is.shared", "amdgcn.is.private"]);
        let answer = body.intrinsic(I1, test, &[&place.pointer]);
        body.observe(&answer);
    }
    let old = body.load(ty, &place);
    if body.rng.percent(50) {
        let value = body.operand(statement, 0, ty);
        areas.iter().for_each(|area| body.touch(area.region.id, true));
        body.store(&value, &place);
    }
    Some(old)
}

pub(super) fn copy(body: &mut Body, statement: &Statement) -> Option<Value> {
    let to = body.own_area(statement, 0)?;
    let from = body.own_area(statement, 1)?;
    let most = body.rng.between(1, to.region.cell.min(from.region.cell));
    let value = body.operand(statement, 0, I32);
    let target = body.place(statement, &to, most, 1);
    let length = if body.rng.percent(25) { body.bounded(&value, most + 1) } else { I32.constant(most) };
    let (name, source) = if body.rng.percent(30) {
        ("memset", body.resize(&value, I8))
    } else {
        let name = if to.region.id == from.region.id { "memmove" } else { "memcpy" };
        (name, body.place(statement, &from, most, 1).pointer)
    };
    body.touch(to.region.id, true);
    body.fill(name, &target.pointer, &source, &length);
    Some(value)
}

/// An atomic on the work-item's own cell, so that its result is known.
pub(super) fn atomic(body: &mut Body, statement: &Statement) -> Option<Value> {
    // A narrow atomic works on the whole word around it.
    let area = body.own_area(statement, 0).filter(|area| area.cell_align() >= 4 && area.space() != PRIVATE)?;
    let wanted = statement.ty.element();
    let usual = [8, 16, 32, 64].contains(&wanted.bits) && wanted.bytes() <= area.cell_align();
    let ty = if usual && !(wanted.is_float() && (body.portable() || wanted.bits == 16)) { wanted } else { I32 };
    let integer = ["xchg", "nand", "max", "uinc_wrap", "udec_wrap", "cmpxchg", "cmpxchg", body.rng.pick(&COMMUTATIVE)];
    let operation = body.rng.pick(if ty.is_float() { &["fadd", "fsub", "fmin", "fmax", "xchg"] } else { &integer });
    let operation = if !ty.is_float() && body.rng.percent(35) { integer[7] } else { operation };
    let value = body.operand(statement, 0, ty);
    let place = body.place(statement, &area, ty.bytes(), ty.bytes());
    body.touch(area.region.id, true);
    if operation != "cmpxchg" {
        let old = body.read_modify_write(operation, &place.pointer, &value);
        return Some(if body.rng.percent(75) { old } else { value });
    }
    let present = body.load(ty, &place);
    let miss = body.operand(statement, 2, ty);
    let miss = body.with_constant("and", &miss, 1);
    let expected = body.binary("xor", &present, &miss);
    let ordering = body.ordering();
    let both = body.assign(format_args!("cmpxchg {}, {expected}, {value} {ordering} monotonic", place.pointer));
    let swapped = body.emit(I1, format_args!("extractvalue {{ {ty}, i1 }} {both}, 1"));
    body.observe(&swapped);
    Some(body.emit(ty, format_args!("extractvalue {{ {ty}, i1 }} {both}, 0")))
}

/// All work-items of all workgroups update one word.
pub(super) fn total(body: &mut Body, statement: &Statement) -> Option<Value> {
    if !body.is_entry() || body.module.totals >= MAX_TOTALS {
        return None;
    }
    let operation = body.rng.pick(&COMMUTATIVE);
    let ty = if statement.ty.bits > 32 { I64 } else { I32 };
    let totals = body.buffer(Type::pointer(GLOBAL), "totals", || format!("u64[{MAX_TOTALS}]=random"));
    let total = body.offset(&totals, body.module.totals * 8);
    let value = body.operand(statement, 0, ty);
    body.module.totals += 1;
    body.line(format_args!("atomicrmw {operation} {total}, {value} syncscope(\"agent\") monotonic"));
    Some(value)
}

/// Opens a region to all work-items between two barriers.
pub(super) fn phase(body: &mut Body, statement: &Statement) -> Option<Value> {
    let shareable = |area: &Area| area.space() != PRIVATE && body.can_name(area) && body.can_synchronise();
    let area = (0..2).find_map(|index| body.own_area(statement, index).filter(shareable))?;
    body.rely_on(Flow::Uniform)?;
    let atomic = body.rng.percent(25) && body.has(Feature::Atomics) && area.cell_align() >= 4;
    let sharing = if atomic { Sharing::Atomic(body.rng.pick(&COMMUTATIVE)) } else { Sharing::Read };
    if body.rng.percent(60) {
        let (ty, place) = body.typed_place(statement, &area);
        let value = body.operand(statement, 0, ty);
        body.store(&value, &place);
    }
    body.touch(area.region.id, true);
    body.barrier();
    body.shared.push((area.region.id, sharing));
    let value = body.share(statement, &area, sharing);
    body.statements(&statement.bodies[0]);
    body.shared.pop();
    body.barrier();
    Some(value)
}

/// One work-item hands a value to all through a small variable of its own.
pub(super) fn broadcast(body: &mut Body, statement: &Statement) -> Option<Value> {
    let ty = statement.ty.storable();
    let count = body.rng.pick(&[1, 1, 3, 5, 9]);
    let stride = ty.bytes().next_power_of_two();
    let align = body.rng.pick(&[1, 2, 4, 4, 8, 16, 32]);
    if !body.can_synchronise() || !body.can_name_lds() {
        return None;
    }
    let left = body.module.lds_left.checked_sub(stride * count + 32)?;
    body.rely_on(Flow::Uniform)?;
    body.module.lds_left = left;
    let definition = format!("internal addrspace({LDS}) global [{} x i8] poison, align {align}", stride * count);
    let mut pointer = Type::pointer(LDS).named(body.module.global("word", &definition));
    let offset = body.rng.below(count) * stride;
    if offset > 0 {
        pointer.name = format!("getelementptr inbounds (i8, {pointer}, i32 {offset})");
    }
    let place = Location { pointer, align: aligned(align, offset) };
    let value = body.operand(statement, 0, ty);
    let item = body.item();
    let writer = body.rng.below(body.module.setup.fewest_items());
    let chosen = body.compare("icmp eq", &item, &I32.constant(writer));
    let [write, written] = ["write", "written"].map(|stem| body.fresh_name(stem));
    body.fork(&chosen, &write, &written);
    body.start_block(&write);
    body.store(&value, &place);
    body.jump(&written);
    body.start_block(&written);
    body.barrier();
    let read = body.load(ty, &place);
    if body.repeats > 1 || !body.is_entry() {
        body.barrier();
    }
    Some(read)
}

/// A shader's access through a buffer descriptor. The last work-items fall outside the buffer, and so read zero.
pub(super) fn descriptor(body: &mut Body, statement: &Statement) -> Option<Value> {
    if !matches!(body.function.role, Role::Shader(_)) {
        return None;
    }
    let words = (body.module.setup.items() * 7).div_ceil(8) * 4;
    let descriptor = body.buffer(I32.times(4), "described", || format!("u32[{words}]=random"));
    let item = body.item();
    let lanes = body.rng.pick(&[1, 1, 2, 4]);
    let zero = I32.constant(0u32);
    let ty = I32.times(lanes);
    let within = body.rng.below(4 / lanes) * lanes * 4;
    let cell = body.with_constant("shl", &item, 4);
    let offset = body.with_constant("add", &cell, within);
    if body.rng.percent(40) {
        return Some(body.intrinsic(
            ty,
            &format!("amdgcn.raw.buffer.load.{}", ty.suffix()),
            &[&descriptor, &offset, &zero, &zero],
        ));
    }
    let value = body.operand(statement, 0, ty);
    let arguments = [&value, &descriptor, &offset, &zero, &zero];
    if lanes == 1 && body.has(Feature::Atomics) && body.rng.percent(50) {
        let operation = body.rng.pick(&["swap", "add", "sub", "smin", "umax", "and", "or", "xor"]);
        return Some(body.overloaded(&format!("amdgcn.raw.buffer.atomic.{operation}"), &arguments));
    }
    body.procedure(&format!("amdgcn.raw.buffer.store.{}", ty.suffix()), &arguments);
    Some(value)
}
