//! Addresses, and accesses of whole values as accesses of their scalars.

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

use super::{Parts, Translator, unsupported};
use crate::arithmetic::{Compute, Operation};
use crate::memory::Shape;
use crate::routine::{Access, Action, BufferForm, Operand};

pub(super) fn plain_access(space: Space) -> Access {
    Access { space, shape: Shape::integer(8), offset: 0, align: 1, volatile: false, atomic: None }
}

impl Translator<'_> {
    pub(super) fn space(&self, ty: Type) -> Space {
        self.module.types.space(self.module.types.scalar(ty)).unwrap_or(Space::FLAT)
    }

    /// The address space of a pointer that is about to be followed.
    pub(super) fn accessible(&self, pointer: Value) -> Result<Space> {
        match self.space(self.type_of(pointer)) {
            space @ (Space::FLAT | Space::GLOBAL | Space::LDS | Space::CONSTANT | Space::PRIVATE) => Ok(space),
            Space(other) => Err(unsupported(format!("access to address space {other}"))),
        }
    }

    pub(super) fn access(&self, pointer: Value, align: u32, flags: Flags, atomic: Option<Atomic>) -> Result<Access> {
        Ok(Access { align, atomic, volatile: flags.has(Flags::VOLATILE), ..plain_access(self.accessible(pointer)?) })
    }

    /// How a scalar or a vector lies in memory: by elements if those are whole bytes, and otherwise as packed bytes.
    fn stored_shapes(&self, field: Type) -> Result<Vec<Shape>> {
        let (shape, length) = (self.shape(field)?, self.length(field));
        Ok(match length == 1 || shape.width.is_multiple_of(8) {
            true => vec![shape; length],
            false => vec![Shape::integer(8); self.module.types.store_size(field) as usize],
        })
    }

    /// Each scalar that a store writes, with its offset.
    pub(super) fn stored_pieces(&mut self, ty: Type, mut parts: &[Operand]) -> Result<Vec<(Operand, Shape, u64)>> {
        let mut pieces = Vec::new();
        for (field, offset) in self.fields(ty)? {
            let (shapes, own) = (self.stored_shapes(field)?, parts.split_off(..self.length(field)).unwrap_or_default());
            let widths: Vec<_> = shapes.iter().map(|shape| shape.width).collect();
            let packed = self.repack(own, &self.widths(field)?, &widths).into_iter().zip(shapes).zip(0..);
            pieces.extend(packed.map(|((part, shape), index)| (part, shape, offset + index * shape.size() as u64)));
        }
        Ok(pieces)
    }

    pub(super) fn load(&mut self, ty: Type, pointer: Operand, access: Access) -> Result<Parts> {
        let mut parts = Parts::new();
        for (field, offset) in self.fields(ty)? {
            let shapes = self.stored_shapes(field)?;
            let load = |(shape, index): (Shape, u64)| {
                let access = Access { shape, offset: offset + index * shape.size() as u64, ..access };
                (
                    self.launch_constant(pointer, access)
                        .unwrap_or_else(|| self.produce(Action::Load(access), &[pointer])),
                    shape.width,
                )
            };
            let (loaded, widths): (Parts, Vec<_>) = shapes.into_iter().zip(0..).map(load).unzip();
            parts.extend(self.repack(&loaded, &widths, &self.widths(field)?));
        }
        Ok(parts)
    }

    /// The arguments and the dispatch packet never change, so what a load finds there is known already.
    fn launch_constant(&mut self, pointer: Operand, access: Access) -> Option<Operand> {
        let (pointer, driver) =
            (self.as_constant(pointer).filter(|pointer| pointer.is_exact())?, &self.launch.whole_driver);
        let offset = u64::try_from(pointer.bits).ok()?.checked_sub(driver.address)?.checked_add(access.offset)?;
        (offset.checked_add(access.shape.size() as u64)? <= driver.size)
            .then(|| self.constant(self.launch.driver.memory().load(offset as usize, access.shape)))
    }

    pub(super) fn store(&mut self, value: Value, pointer: Operand, access: Access) -> Result<Parts> {
        let parts = self.value(value)?;
        for (part, shape, offset) in self.stored_pieces(self.type_of(value), &parts)? {
            self.act(Action::Store(Access { shape, offset, ..access }), &[pointer, part]);
        }
        Ok(Parts::new())
    }

    pub(super) fn modify(
        &mut self,
        op: RmwOp,
        pointer: Operand,
        value: Value,
        access: Access,
        is_used: bool,
    ) -> Result<Parts> {
        let parts = self.value(value)?;
        let pieces = self.stored_pieces(self.type_of(value), &parts)?.into_iter();
        let modify = |(part, shape, offset)| {
            self.produce(Action::Modify { access: Access { shape, offset, ..access }, op, is_used }, &[pointer, part])
        };
        Ok(pieces.map(modify).collect())
    }

    pub(super) fn alloca(&mut self, allocated: Type, count: Operand, align: u32, space: Space) -> Result<Operand> {
        let pointer = self.produce(Action::Alloca { size: self.module.types.size(allocated), align }, &[count]);
        self.cast_space(pointer, Space::PRIVATE, space, false)
    }

    /// What a `byval` parameter points at.
    pub(super) fn private_copy(&mut self, original: Operand, param: &Param, ty: Type) -> Result<Operand> {
        let (types, space) = (&self.module.types, self.space(param.ty));
        let (one, size) = (self.number(1u8), self.number(types.size(ty)));
        let copy = self.alloca(ty, one, param.attrs.align.unwrap_or(1).max(types.align(ty) as u32), space)?;
        self.act(Action::Copy { to: space, from: space, may_overlap: false }, &[copy, original, size]);
        Ok(copy)
    }

    pub(super) fn cast_space(&mut self, pointer: Operand, from: Space, to: Space, keeps_null: bool) -> Result<Operand> {
        let is_wide = |space| matches!(space, Space::FLAT | Space::GLOBAL | Space::CONSTANT);
        let is_narrow = |space| matches!(space, Space::LDS | Space::PRIVATE | Space::CONSTANT_32);
        if from == to || is_wide(from) && is_wide(to) {
            return Ok(pointer);
        }
        if !(is_wide(from) && is_narrow(to) || is_narrow(from) && is_wide(to)) {
            return Err(unsupported(format!("cast from address space {} to {}", from.0, to.0)));
        }
        let compute = Compute::new(Operation::SpaceCast { from, to, keeps_null }, from.pointer_bits());
        Ok(self.compute(compute.giving(to.pointer_bits()), &[pointer]))
    }

    pub(super) fn element_pointer(
        &mut self,
        source: Type,
        base: Value,
        indices: &[Value],
        ty: Type,
        flags: Flags,
    ) -> Result<Parts> {
        let (space, shape) = (self.space(ty), self.shape(ty)?);
        let offset = self.module.gep_offset(source, indices).filter(|_| shape.is_pointer);
        let offset = offset
            .ok_or_else(|| Diagnostic::new(format!("unsupported `getelementptr` in address space {}", space.0)))?;
        let bases = self.value(base)?;
        let mut pointers: Parts = (0..self.length(ty)).map(|index| bases[index.min(bases.len() - 1)]).collect();
        let mut terms = Vec::new();
        for &(index, stride) in &offset.scaled {
            terms.push((self.value(index)?, self.width(index)?, stride));
        }
        if offset.constant != 0 {
            terms.push(([self.number(offset.constant as u64)].as_slice().into(), 64, 1));
        }
        for (index, width, stride) in terms {
            pointers = self
                .elementwise(&[pointers, index], |this, operands| this.offset(operands, width, stride, shape.width));
        }
        // A run without a verdict behaves as hardware does, and reports the access that follows.
        if !self.launch.verifies() || !flags.has_any(Flags::INBOUNDS | Flags::NUW) || self.is_in_driver_data(bases[0]) {
            return Ok(pointers);
        }
        Ok(self.elementwise(&[bases, pointers], |this, operands| this.produce(Action::Confine(space, flags), operands)))
    }

    fn is_in_driver_data(&self, base: Operand) -> bool {
        let driver = &self.launch.whole_driver;
        self.as_constant(base).is_some_and(|base| base.bits.wrapping_sub(driver.address.into()) < driver.size.into())
    }

    fn offset(&mut self, operands: &[Operand], index_width: u32, stride: u64, width: u32) -> Operand {
        if let Ok(stride) = u32::try_from(stride) {
            return self.compute(Compute::new(Operation::Offset(stride), index_width).giving(width), operands);
        }
        let factors = [self.resize(operands[1], index_width, 64, true), self.number(stride)];
        let bytes = self.apply(Operation::Binary(BinOp::Mul), 64, &factors);
        self.offset(&[operands[0], bytes], 64, 1, width)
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
            None => (BufferAccess { kind: BufferKind::Load, indexed: false }, BufferForm::Scalar),
        };
        let first = buffer.descriptor();
        let data_type = if first == 0 { ty } else { self.type_of(args[0]) };
        let mut address: Parts = self.all_values(&args[first..args.len() - 1])?.into_iter().flatten().collect();
        let zero = self.number(0u8);
        if !buffer.indexed {
            address.insert(4, zero);
        }
        address.resize(7, zero);
        let (widths, bytes) = (self.widths(data_type)?, self.module.types.store_size(data_type) as u32);
        let is_atomic = matches!(buffer.kind, BufferKind::Atomic(_) | BufferKind::CmpSwap);
        let unit = if is_atomic { bytes } else { 4 };
        let pieces: Vec<u32> = (0..bytes).step_by(unit as usize).map(|start| 8 * unit.min(bytes - start)).collect();
        if pieces[0] > 128 {
            return Err(unsupported("width of a buffer atomic"));
        }
        let data: Vec<Parts> =
            self.all_values(&args[..first])?.iter().map(|parts| self.repack(parts, &widths, &pieces)).collect();
        let atomic = is_atomic.then_some(Atomic { ordering: Ordering::Monotonic, scope: Scope::Agent });
        let (mut results, step) = (Parts::new(), self.number(unit));
        for (index, &width) in pieces.iter().enumerate() {
            if index > 0 {
                address[5] = self.apply(Operation::Binary(BinOp::Add), 64, &[address[5], step]);
            }
            let pointer = self.produce(Action::BufferAddress { form, size: width / 8 }, &address);
            let access = Access { shape: Shape::integer(width), atomic, ..plain_access(Space::GLOBAL) };
            match buffer.kind {
                BufferKind::Load => results.push(self.produce(Action::Load(access), &[pointer])),
                BufferKind::Store => drop(self.act(Action::Store(access), &[pointer, data[0][index]])),
                BufferKind::Atomic(op) => {
                    results.push(self.produce(Action::Modify { access, op, is_used }, &[pointer, data[0][0]]))
                }
                BufferKind::CmpSwap => {
                    results.push(self.produce(Action::CompareExchange(access), &[pointer, data[1][0], data[0][0]]))
                }
            }
        }
        Ok(self.repack(&results, &pieces, &self.widths(ty)?))
    }
}
