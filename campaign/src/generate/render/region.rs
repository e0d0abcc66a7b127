//! Memory that programs read and write, and the addresses in it.
//!
//! A work-item touches only its own cells, which are filled before its first statement and read back after its last.
//! The one exception is a barrier phase, in which all may read any cell, or all may apply one commutative atomic.

use gcnsim_isa::Features as Hardware;

use super::area::{Area, Sharing, aligned};
use super::body::Body;
use crate::generate::feature::Feature;
use crate::generate::recipe::{Home, Id, Region, Role, Signature, Statement};
use crate::generate::rng::Rng;
use crate::generate::types::{FLAT, GLOBAL, I1, I8, I32, I64, Kind, LDS, PRIVATE, Type, Value};

/// Initialised memory that the work-item may use.
pub(super) struct Location {
    pub pointer: Value,
    pub align: u32,
}

impl Body<'_, '_> {
    /// The region with this id, if this function can address it.
    pub fn area(&self, id: Id) -> Option<Area> {
        let area = *self.module.areas.iter().find(|area| area.region.id == id)?;
        (self.is_passed(&area) || self.can_name(&area)).then_some(area)
    }

    pub fn can_name(&self, area: &Area) -> bool {
        match area.region.home {
            Home::LdsArgument => self.function.role == Role::Kernel,
            Home::Buffer => self.is_entry(),
            // Outside HSA, `llc` leaves the kernel's address of it to the loader, but fixes a callee's.
            Home::DynamicLds if self.portable() && !self.module.setup.is_hsa() => self.is_entry(),
            Home::Lds | Home::DynamicLds => self.can_name_lds(),
            _ => true,
        }
    }

    pub fn can_name_lds(&self) -> bool {
        self.is_entry() || self.has(Feature::LdsInCalls)
    }

    fn is_passed(&self, area: &Area) -> bool {
        matches!(&self.function.role, Role::Callee(it) if it.cell.is_some_and(|(id, _)| id == area.region.id))
    }

    pub fn sharing(&self, area: &Area) -> Option<Sharing> {
        self.shared.iter().find(|(id, _)| *id == area.region.id).map(|&(_, sharing)| sharing)
    }

    /// On gfx7 and gfx8 `llc` alone gives a callee no way to find the apertures.
    pub fn can_cast_to_flat(&self) -> bool {
        let setup = self.module.setup;
        self.has(Feature::Flat) && (self.is_entry() || !setup.portable || setup.processor.has(Hardware::APERTURE_REGS))
    }

    pub fn cell_parameter(&self, signature: &Signature) -> Option<(Area, Type)> {
        let (id, flat) = signature.cell?;
        let area = *self.module.areas.iter().find(|area| area.region.id == id)?;
        Some((area, Type::pointer(if flat { FLAT } else { area.space() })))
    }

    pub fn cell_argument(&mut self, area: &Area, ty: Type) -> Option<Value> {
        self.area(area.region.id)?;
        if ty.kind == Kind::Pointer(FLAT) && !self.can_cast_to_flat() {
            return None;
        }
        let base = self.cell_base(area);
        if base.ty != ty && ty.kind != Kind::Pointer(FLAT) {
            return None;
        }
        self.touch(area.region.id, true);
        let base = self.advance(&base, if self.is_passed(area) { 0 } else { area.first_row() });
        Some(self.cast("addrspacecast", &base, ty))
    }

    pub fn touch(&mut self, id: Id, written: bool) {
        *self.effects.regions.entry(id).or_default() |= written;
    }

    /// The start of the workgroup's part of a region.
    fn base(&mut self, area: &Area) -> Value {
        let ty = Type::pointer(area.space());
        let bytes = area.bytes();
        let align = area.region.align;
        let name = format!("region{}", area.index);
        let groups = self.module.setup.groups;
        let part = format!("[{} x i8]", bytes.next_multiple_of(align));
        let variable = |body: &mut Self, definition: String| {
            body.module.globals.insert(format!("@{name} = {definition}, align {align}\n"));
            ty.named(format!("@{name}"))
        };
        self.hoist(&format!("base of {name}"), |body| match area.region.home {
            Home::Lds => variable(body, format!("internal addrspace({LDS}) global [{bytes} x i8] poison")),
            Home::DynamicLds => variable(body, format!("external addrspace({LDS}) global [0 x i8]")),
            Home::LdsArgument => body.parameter(ty, &name, &format!("local:{bytes}")),
            Home::Private => {
                let cell = Type::of_bytes(area.region.cell);
                // An array of three-element vectors would be padded.
                let (count, element) =
                    if cell.lanes == 3 { (3 * area.region.rows, I32) } else { (area.region.rows, cell) };
                body.emit(ty, format_args!("alloca [{count} x {element}], align {align}, addrspace({PRIVATE})"))
            }
            Home::GlobalVariable => {
                let whole =
                    variable(body, format!("internal addrspace({GLOBAL}) global [{groups} x {part}] zeroinitializer"));
                body.part_of_group(&whole, &part)
            }
            Home::Buffer => {
                let whole = body.buffer(ty, &name, || format!("u8[{}]", groups * bytes.next_multiple_of(align)));
                body.part_of_group(&whole, &part)
            }
        })
    }

    /// The part of the address of the work-item's cells that is no constant.
    fn cell_base(&mut self, area: &Area) -> Value {
        self.varying = true;
        if let (Role::Callee(signature), true) = (&self.function.role, self.is_passed(area)) {
            return self.cell_parameter(signature).map_or(Type::pointer(FLAT), |(_, ty)| ty).named("%cell");
        }
        let base = self.base(area);
        if area.space() == PRIVATE {
            return base;
        }
        self.hoist(&format!("cell of region{}", area.index), |body| {
            let item = body.item();
            let index = if area.region.reversed { body.binary("sub", &I32.constant(0u32), &item) } else { item };
            let inbounds = if area.region.reversed { "" } else { "inbounds " };
            body.emit(base.ty, format_args!("getelementptr {inbounds}[{} x i8], {base}, {index}", area.region.cell))
        })
    }

    /// Unlike [`Body::offset`], this may start outside the object.
    fn advance(&mut self, pointer: &Value, bytes: u32) -> Value {
        if bytes == 0 {
            return pointer.clone();
        }
        self.emit(pointer.ty, format_args!("getelementptr i8, {pointer}, i32 {bytes}"))
    }

    /// The work-item's own cell in a row, from a byte within it.
    pub fn own_place(&mut self, area: &Area, row: u32, within: u32) -> Location {
        self.touch(area.region.id, false);
        let base = self.cell_base(area);
        let offset = area.first_row() + row * area.region.pitch + within;
        let skipped = if self.is_passed(area) { area.first_row() } else { 0 };
        let pointer = match area.region.reversed {
            true => self.advance(&base, offset - skipped),
            false => self.offset(&base, offset - skipped),
        };
        Location {
            pointer,
            align: aligned(area.region.align, offset | if area.cells > 1 { area.region.cell } else { 0 }),
        }
    }

    /// A cell of any work-item, chosen by the statement's last operand.
    fn any_place(&mut self, statement: &Statement, area: &Area, row: u32, within: u32) -> Location {
        self.varying = true;
        self.touch(area.region.id, false);
        let Region { cell, pitch, reversed, .. } = area.region;
        let base = self.base(area);
        let owners = self.module.setup.fewest_items();
        let offset = area.region.lead + if reversed { (area.cells - owners) * cell } else { 0 } + row * pitch + within;
        let align = aligned(area.region.align, offset | cell);
        if self.rng.percent(20) {
            let offset = offset + self.rng.below(owners) * cell;
            if base.name.starts_with('@') {
                return Location {
                    pointer: base.ty.named(format!("getelementptr inbounds (i8, {base}, i32 {offset})")),
                    align,
                };
            }
            return Location { pointer: self.offset(&base, offset), align };
        }
        let owner = if self.rng.percent(50) {
            self.operand(statement, 2, I32)
        } else {
            let item = self.item();
            let opcode = self.rng.pick(&["add", "xor"]);
            let by = self.rng.pick(&[1, 33, 64, 65, 127]);
            self.with_constant(opcode, &item, by)
        };
        let owner = self.bounded(&owner, owners);
        let cell = self.emit(base.ty, format_args!("getelementptr inbounds [{cell} x i8], {base}, {owner}"));
        Location { pointer: self.offset(&cell, offset), align }
    }

    /// Room for `bytes` in a cell that the statement may use, at a multiple of `step` from the cell's start.
    pub fn place(&mut self, statement: &Statement, area: &Area, bytes: u32, step: u32) -> Location {
        let Region { cell, rows, pitch, .. } = area.region;
        let within = self.rng.below((cell - bytes) / step + 1) * step;
        let indexed = self.rng.percent(if area.space() == PRIVATE { 60 } else { 20 }) && rows > 1;
        let row = self.rng.below(rows);
        let flat = self.rng.percent(15) && self.can_cast_to_flat();
        let row = if indexed { 0 } else { row };
        let mut place = match self.sharing(area) {
            Some(_) => self.any_place(statement, area, row, within),
            None => self.own_place(area, row, within),
        };
        if flat {
            place.pointer = self.cast("addrspacecast", &place.pointer, Type::pointer(FLAT));
        }
        if indexed {
            let row = self.operand(statement, 1, I32);
            let row = self.bounded(&row, rows);
            let start = &place.pointer;
            let pointer = self.emit(start.ty, format_args!("getelementptr inbounds [{pitch} x i8], {start}, {row}"));
            place = Location { pointer, align: aligned(place.align, pitch) };
        }
        place
    }

    pub fn load(&mut self, ty: Type, place: &Location) -> Value {
        let volatile = self.rng.maybe(4, "volatile");
        self.emit(ty, format_args!("load {volatile}{ty}, {}, align {}", place.pointer, place.align))
    }

    pub fn store(&mut self, value: &Value, place: &Location) {
        let value = self.with_known_bits(value);
        let volatile = self.rng.maybe(4, "volatile");
        self.line(format_args!("store {volatile}{value}, {}, align {}", place.pointer, place.align));
    }

    /// Calls `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub fn fill(&mut self, name: &str, target: &Value, source: &Value, length: &Value) {
        let from = if source.ty == I8 { String::new() } else { format!(".{}", source.ty.suffix()) };
        let name = format!("{name}.{}{from}.{}", target.ty.suffix(), length.ty.suffix());
        self.procedure(&name, &[target, source, length, &I1.constant(false)]);
    }

    /// Fills the regions that are this function's to fill, at its start, and reads back what was written, here.
    pub fn close_regions(&mut self) {
        for area in self.module.areas.clone() {
            let private = area.space() == PRIVATE && !self.is_passed(&area);
            if !private && !self.is_entry() {
                continue;
            }
            let Some(&written) = self.effects.regions.get(&area.region.id) else { continue };
            self.seeded(area.region.id, |body| {
                body.in_prologue(|body| body.initialise(&area));
                if written {
                    body.read_back(&area);
                }
            });
            if private {
                self.effects.regions.remove(&area.region.id);
            }
        }
    }

    fn initialise(&mut self, area: &Area) {
        let ty = Type::of_bytes(area.region.cell);
        let mut value = self.input(ty, false);
        if area.region.rows > 4 {
            let start = self.own_place(area, 0, 0);
            let byte = self.convert(&value, I8);
            return self.fill("memset", &start.pointer, &byte, &I32.constant(area.bytes()));
        }
        for row in 0..area.region.rows {
            if row > 0 {
                value = self.with_constant("xor", &value, Rng::new(row.into()).below(256));
            }
            let place = self.own_place(area, row, 0);
            self.store(&value, &place);
        }
    }

    fn read_back(&mut self, area: &Area) {
        if area.region.rows > 4 {
            let start = self.own_place(area, 0, 0);
            let slot = self.result_slot(area.bytes());
            return self.fill("memcpy", &slot, &start.pointer, &I64.constant(area.bytes()));
        }
        for row in 0..area.region.rows {
            let place = self.own_place(area, row, 0);
            let value = self.load(Type::of_bytes(area.region.cell), &place);
            self.observe(&value);
        }
    }

    /// The bytes of dynamic LDS that this entry point's launch must provide.
    pub fn dynamic_lds(&self) -> Option<u32> {
        let used =
            |area: &&Area| area.region.home == Home::DynamicLds && self.effects.regions.contains_key(&area.region.id);
        self.module.areas.iter().find(used).map(Area::bytes)
    }
}
