//! Accesses of whole values as accesses of their scalars.

use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::{Parts, Translator, unsupported};
use crate::arithmetic::Operation;
use crate::contract::Roots;
use crate::routine::{Access, Action, BufferForm, Operand};
use crate::value::Shape;

pub(super) fn plain_access(space: Space) -> Access {
    Access { space, shape: Shape::integer(8), offset: 0, align: 1, volatile: false, atomic: None, roots: Roots::NONE }
}

impl Translator<'_> {
    pub(super) fn space(&self, ty: Type) -> Space {
        self.module.types.space(self.module.types.scalar(ty)).unwrap_or(Space::FLAT)
    }

    /// The address space of a pointer that is about to be followed.
    pub(super) fn accessible(&self, pointer: Value) -> Result<Space> {
        match self.space(self.type_of(pointer)) {
            space @ Space(..=6) => Ok(space),
            Space(other) => Err(unsupported(format!("access to address space {other}"))),
        }
    }

    pub(super) fn access(&self, pointer: Value, align: u32, flags: Flags, atomic: Option<Atomic>) -> Result<Access> {
        let volatile = flags.has(Flags::VOLATILE);
        let is_fat = self.type_of(pointer) == Type::PTR_BUFFER_FAT;
        let space = if is_fat { Space::BUFFER_FAT } else { self.accessible(pointer)? };
        Ok(Access { align, atomic, volatile, roots: self.roots(pointer), ..plain_access(space) })
    }

    fn part_of(&self, whole: Access, shape: Shape, offset: u64) -> Access {
        // Before OpenCL C 2.0, clang gives `event_t` four bytes and says that each is aligned to eight.
        let may_be_event = self.launch.is_source() && shape.is_pointer;
        let align = if may_be_event { whole.align.min(shape.size() as u32) } else { whole.align };
        Access { shape, offset, align, ..whole }
    }

    /// How a scalar or a vector lies in memory: by elements if those are whole bytes, and otherwise as packed bytes.
    fn stored_shapes(&self, field: Type) -> Result<Vec<(Shape, u64)>> {
        let mut shapes = self.leaves(field)?;
        if self.length(field) > 1 && shapes.iter().any(|shape| shape.has_padding()) {
            let bits = self.module.types.bits(field) as u32;
            shapes = (0..bits).step_by(8).map(|start| Shape::integer((bits - start).min(8))).collect();
        }
        let place = |next: &mut u64, shape: Shape| Some((shape, std::mem::replace(next, *next + shape.size() as u64)));
        Ok(shapes.into_iter().scan(0, place).collect())
    }

    /// Each scalar that a store writes, with its offset.
    pub(super) fn stored_pieces(&mut self, ty: Type, mut parts: &[Operand]) -> Result<Vec<(Operand, Shape, u64)>> {
        let mut pieces = Vec::new();
        for (field, offset) in self.fields(ty)? {
            let shapes = self.stored_shapes(field)?;
            let own_widths = self.widths(field)?;
            let own = parts.split_off(..own_widths.len()).unwrap_or_default();
            let widths: Vec<_> = shapes.iter().map(|(shape, _)| shape.width).collect();
            let packed = self.repack(own, &own_widths, &widths).into_iter().zip(shapes);
            pieces.extend(packed.map(|(part, (shape, within))| (part, shape, offset + within)));
        }
        Ok(pieces)
    }

    pub(super) fn load(&mut self, ty: Type, pointer: &[Operand], access: Access) -> Result<Parts> {
        let mut parts = Parts::new();
        for (field, offset) in self.fields(ty)? {
            let shapes = self.stored_shapes(field)?;
            let load = |(shape, within): (Shape, u64)| {
                let (pointer, access) = self.reached(pointer, self.part_of(access, shape, offset + within));
                let known = self.launch_constant(pointer, access);
                (known.unwrap_or_else(|| self.produce(Action::Load(access), &[pointer])), shape.width)
            };
            let (loaded, widths): (Parts, Vec<_>) = shapes.into_iter().map(load).unzip();
            parts.extend(self.repack(&loaded, &widths, &self.widths(field)?));
        }
        Ok(parts)
    }

    /// The arguments and the dispatch packet never change, so what a load finds there is known already.
    fn launch_constant(&mut self, pointer: Operand, access: Access) -> Option<Operand> {
        let driver = &self.launch.whole_driver;
        let pointer =
            self.as_constant(pointer).filter(|it| it.is_exact() && it.bits.is_multiple_of(access.align.into()))?;
        let offset = u64::try_from(pointer.bits).ok()?.checked_sub(driver.address)?.checked_add(access.offset)?;
        (offset.checked_add(access.shape.size() as u64)? <= driver.size && !access.shape.has_padding())
            .then(|| self.constant(self.launch.driver.memory().load(offset as usize, access.shape)))
    }

    pub(super) fn store(&mut self, value: Value, pointer: &[Operand], access: Access) -> Result<Parts> {
        let parts = self.value(value)?;
        for (part, shape, offset) in self.stored_pieces(self.type_of(value), &parts)? {
            let (pointer, access) = self.reached(pointer, self.part_of(access, shape, offset));
            self.act(Action::Store(access), &[pointer, part]);
        }
        Ok(Parts::new())
    }

    pub(super) fn modify(
        &mut self,
        op: RmwOp,
        pointer: &[Operand],
        value: Value,
        access: Access,
        is_used: bool,
    ) -> Result<Parts> {
        let parts = self.value(value)?;
        let pieces = self.stored_pieces(self.type_of(value), &parts)?.into_iter();
        let is_bfloat = self.is_bfloat(self.type_of(value));
        let modify = |(part, shape, offset)| {
            let (pointer, access) = self.reached(pointer, Access { shape, offset, ..access });
            self.produce(Action::Modify { access, op, is_used, is_bfloat }, &[pointer, part])
        };
        Ok(pieces.map(modify).collect())
    }

    pub(super) fn alloca(
        &mut self,
        allocated: Type,
        count: Operand,
        align: u32,
        space: Space,
        is_live: bool,
    ) -> Result<Operand> {
        let pointer =
            self.produce(Action::Alloca { size: self.module.types.size(allocated), align, is_live }, &[count]);
        self.cast_space(pointer, Space::PRIVATE, space, false)
    }

    /// Whether a marker starts the lifetime of an alloca.
    pub(super) fn has_lifetime(&self, alloca: InstId) -> bool {
        let Some(flow) = self.flow else { return false };
        let mut pending = vec![alloca];
        while let Some(pointer) = pending.pop() {
            for &user in &flow.users[pointer] {
                match self.func[user].op {
                    Op::Intrinsic { intrinsic: Intrinsic::LifetimeStart, .. } => return true,
                    Op::Cast { op: CastOp::Bitcast | CastOp::AddrSpaceCast, .. } => pending.push(user),
                    _ => {}
                }
            }
        }
        false
    }

    /// The range is checked for each dword, or for the whole of a smaller value or of an atomic.
    pub(super) fn buffer_access(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        ty: Type,
        is_used: bool,
    ) -> Result<Parts> {
        let (buffer, form) = match intrinsic.buffer_access() {
            Some(buffer) => (buffer, if buffer.indexed { BufferForm::Indexed } else { BufferForm::Raw }),
            None => (BufferAccess::PLAIN_LOAD, BufferForm::Scalar),
        };
        let first = buffer.descriptor();
        let data_type = if first == 0 { ty } else { self.type_of(args[0]) };
        let mut address: Parts = self.all_values(&args[first..args.len() - 1])?.into_iter().flatten().collect();
        let zero = self.number(0u8);
        if !buffer.indexed {
            address.insert(4, zero);
        }
        address.resize(7, zero);
        if buffer.format.is_some() {
            return self.typed_buffer(buffer, form, &address, args, ty);
        }
        let space = self.module.types.space(self.module.types.scalar(data_type));
        if first > 0 && matches!(space, Some(Space::PRIVATE | Space::LDS)) {
            self.give_up("an address that the compiler chooses is stored through a descriptor");
        }
        let widths = self.widths(data_type)?;
        let bytes = self.module.types.store_size(data_type) as u32;
        let is_atomic = matches!(buffer.kind, BufferKind::Atomic(_) | BufferKind::CmpSwap);
        let unit = if is_atomic { bytes } else { 4 };
        let pieces: Vec<u32> = (0..bytes).step_by(unit as usize).map(|start| 8 * unit.min(bytes - start)).collect();
        if pieces[0] > 128 {
            return Err(unsupported("width of a buffer atomic"));
        }
        if buffer.kind == BufferKind::Atomic(RmwOp::FAdd) && widths == [16, 16] {
            let pointer = self.produce(Action::BufferAddress { form, size: 4, is_atomic }, &address);
            let is_bfloat = self.is_bfloat(data_type);
            let halves = self.value(args[0])?.into_iter().zip([0, 2]).map(|(half, offset)| {
                let access = Access { offset, ..self.atomic_through_descriptor(16) };
                self.produce(Action::Modify { access, op: RmwOp::FAdd, is_used, is_bfloat }, &[pointer, half])
            });
            return Ok(halves.collect());
        }
        let data: Vec<Parts> =
            self.all_values(&args[..first])?.iter().map(|parts| self.repack(parts, &widths, &pieces)).collect();
        let mut results = Parts::new();
        let step = self.number(unit);
        for (index, &width) in pieces.iter().enumerate() {
            if index > 0 {
                address[5] = self.apply(Operation::Binary(BinOp::Add), 64, &[address[5], step]);
            }
            let pointer = self.produce(Action::BufferAddress { form, size: width / 8, is_atomic }, &address);
            let data: Parts = data.iter().map(|pieces| pieces[index]).collect();
            results.extend(self.through_descriptor(buffer.kind, pointer, width, &data, is_used));
        }
        Ok(self.repack(&results, &pieces, &self.widths(ty)?))
    }

    fn atomic_through_descriptor(&self, width: u32) -> Access {
        let atomic = Some(Atomic { ordering: Ordering::Monotonic, scope: Scope::Agent });
        Access { shape: Shape::integer(width), roots: self.unknown_roots(), atomic, ..plain_access(Space::GLOBAL) }
    }

    /// An access at a pointer that a descriptor has given.
    pub(super) fn through_descriptor(
        &mut self,
        kind: BufferKind,
        pointer: Operand,
        width: u32,
        data: &[Operand],
        is_used: bool,
    ) -> Option<Operand> {
        let access = self.atomic_through_descriptor(width);
        let plain = Access { atomic: None, ..access };
        Some(match kind {
            BufferKind::Load => self.produce(Action::Load(plain), &[pointer]),
            BufferKind::Store => return self.act(Action::Store(plain), &[pointer, data[0]]).pop(),
            BufferKind::Atomic(op) => {
                self.produce(Action::Modify { access, op, is_used, is_bfloat: false }, &[pointer, data[0]])
            }
            BufferKind::CmpSwap => self.produce(Action::CompareExchange(access), &[pointer, data[1], data[0]]),
        })
    }
}
