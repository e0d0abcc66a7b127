//! `getelementptr`, and casts between address spaces.

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

use super::{Parts, Translator, unsupported};
use crate::arithmetic::{Compute, Operation};
use crate::routine::{Action, Confinement, Operand};

/// What one index of a `getelementptr` picks.
#[derive(Clone, Copy)]
enum Pick {
    /// With the length of the array, unless it is the first index.
    Element {
        stride: u64,
        length: Option<u64>,
    },
    Field {
        offset: u64,
    },
}

impl Translator<'_> {
    pub(super) fn cast_space(&mut self, pointer: Operand, from: Space, to: Space, keeps_null: bool) -> Result<Operand> {
        let is_wide = |space| matches!(space, Space::FLAT | Space::GLOBAL | Space::CONSTANT);
        let is_narrow = |space| matches!(space, Space::LDS | Space::PRIVATE | Space::CONSTANT_32);
        if from == to || (is_wide(from) && is_wide(to)) {
            return Ok(pointer);
        }
        if !((is_wide(from) && is_narrow(to)) || (is_narrow(from) && is_wide(to))) {
            return Err(unsupported(format!("cast from address space {} to {}", from.0, to.0)));
        }
        let compute = Compute::new(Operation::SpaceCast { from, to, keeps_null }, from.pointer_bits());
        Ok(self.compute(compute.giving(to.pointer_bits()), &[pointer]))
    }

    /// Also gives the type that the indices lead to.
    fn picks(&self, source: Type, indices: &[Value]) -> Option<(Vec<Pick>, Type)> {
        let types = &self.module.types;
        let mut picks =
            Vec::from_iter(indices.first().map(|_| Pick::Element { stride: types.size(source), length: None }));
        let mut ty = source;
        for &index in indices.iter().skip(1) {
            if let TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } = types[ty] {
                picks.push(Pick::Element { stride: types.size(element), length: Some(types.member_count(ty)) });
                ty = element;
            } else {
                let offset;
                (ty, offset) = types.member(ty, self.module.as_splat(index)?.try_into().ok()?)?;
                picks.push(Pick::Field { offset });
            }
        }
        Some((picks, ty))
    }

    /// The type of what a pointer points to, where the way that it is made tells.
    pub(super) fn pointee(&self, mut pointer: Value) -> Option<Type> {
        loop {
            let op = match pointer {
                Value::Inst(id) => &self.func[id].op,
                Value::Arg(index) => {
                    let attrs = self.func.params[index as usize].attrs;
                    return attrs.byval.or(attrs.byref).or(attrs.sret);
                }
                Value::Const(id) if let Constant::Expr(op, _) = &self.module.constants[id] => op,
                Value::Const(_) => return self.module.as_global(pointer).map(|id| self.module[id].ty),
            };
            match *op {
                Op::Cast { op: CastOp::AddrSpaceCast, value } => pointer = value,
                Op::Alloca { allocated, .. } => return Some(allocated),
                Op::Gep { source, ref indices, .. } => return Some(self.picks(source, indices)?.1),
                _ => return None,
            }
        }
    }

    pub(super) fn element_pointer(
        &mut self,
        source: Type,
        base: Value,
        indices: &[Value],
        ty: Type,
        flags: Flags,
    ) -> Result<Parts> {
        let space = self.space(ty);
        let shape = self.shape(ty)?;
        let refusal = || Diagnostic::new(format!("unsupported `getelementptr` in address space {}", space.0));
        let (picks, _) = self.picks(source, indices).filter(|_| shape.is_pointer).ok_or_else(refusal)?;
        let bases = self.value(base)?;
        let mut pointers: Parts = (0..self.length(ty)).map(|index| bases[index.min(bases.len() - 1)]).collect();
        let mut operands = Vec::new();
        let mut terms = Vec::new();
        let zero = self.number(0u8);
        for (&pick, &index) in picks.iter().zip(indices) {
            let (parts, width, stride) = match pick {
                Pick::Element { stride, .. } => (self.value(index)?, self.width(index)?, stride),
                Pick::Field { offset } => (Parts::from_elem(self.number(offset), 1), 64, 1),
            };
            if parts.iter().any(|&part| part != zero) {
                pointers = self.elementwise(&[pointers, parts.clone()], |this, both| {
                    this.offset(both, width, stride, shape.width)
                });
                operands.push(parts);
                terms.push((width, stride));
            }
        }
        if self.launch.is_source() {
            return self.subscripted(pointers, base, &picks, indices, space);
        }
        // Without a verdict it behaves as hardware does, and the access that follows is reported.
        let is_confined = self.launch.verifies() && flags.has_any(Flags::INBOUNDS | Flags::NUSW | Flags::NUW);
        if !is_confined || terms.is_empty() || self.is_in_driver_data(bases[0]) {
            return Ok(pointers);
        }
        let confine = Action::Confine(Box::new(Confinement { space, flags, terms }));
        operands.splice(0..0, [pointers, bases]);
        Ok(self.elementwise(&operands, |this, operands| this.produce(confine.clone(), operands)))
    }

    /// The bounds of a variable do not show an index that leaves an array inside a struct.
    fn subscripted(
        &mut self,
        mut pointers: Parts,
        base: Value,
        picks: &[Pick],
        indices: &[Value],
        space: Space,
    ) -> Result<Parts> {
        if pointers.len() != 1 || !self.inst.is_some_and(|id| self.is_accessed(id, 0)) {
            return Ok(pointers);
        }
        let mut is_in_struct = self.is_in_struct(base);
        for (&pick, &index) in picks.iter().zip(indices) {
            match pick {
                Pick::Field { .. } => is_in_struct = true,
                // An array of 0 or 1 at the end stands for one of any length.
                Pick::Element { length: Some(length @ 2..), .. } if is_in_struct => {
                    let operands = [pointers[0], self.scalar(index)?];
                    pointers[0] =
                        self.produce(Action::Subscript { space, width: self.width(index)?, length }, &operands);
                }
                Pick::Element { .. } => {}
            }
        }
        Ok(pointers)
    }

    /// Whether an address is only followed, and not kept: one past the end of an array may be kept.
    fn is_accessed(&self, id: InstId, depth: u32) -> bool {
        let is_access = |&user: &InstId| match self.func[user].op {
            Op::Gep { ref indices, .. } => {
                depth < 8
                    && indices.first().is_some_and(|&it| self.module.as_int(it) == Some(0))
                    && self.is_accessed(user, depth + 1)
            }
            Op::Intrinsic { intrinsic, .. } => intrinsic == Intrinsic::Memcpy,
            ref op => op.pointer() == Some(id.into()),
        };
        self.flow.is_some_and(|flow| flow.users[id].iter().all(is_access))
    }

    fn is_in_struct(&self, mut pointer: Value) -> bool {
        let types = &self.module.types;
        loop {
            let op = match pointer {
                Value::Inst(id) => &self.func[id].op,
                Value::Const(id) if let Constant::Expr(op, _) = &self.module.constants[id] => op,
                _ => {
                    let mut ty = self.module.as_global(pointer).map_or(Type::VOID, |id| self.module[id].ty);
                    while let TypeKind::Array { element, .. } = types[ty] {
                        ty = element;
                    }
                    // Clang gives an array with a partial initializer the type of a struct with no name.
                    return matches!(types[ty], TypeKind::Struct { name: Some(_), .. });
                }
            };
            let Op::Gep { source, base, ref indices } = *op else { return false };
            if self
                .picks(source, indices)
                .is_some_and(|(picks, _)| picks.iter().any(|it| matches!(it, Pick::Field { .. })))
            {
                return true;
            }
            pointer = base;
        }
    }

    fn is_in_driver_data(&self, base: Operand) -> bool {
        let driver = &self.launch.whole_driver;
        self.as_constant(base).is_some_and(|base| base.bits.wrapping_sub(driver.address.into()) < driver.size.into())
    }

    pub(super) fn offset(&mut self, operands: &[Operand], index_width: u32, stride: u64, width: u32) -> Operand {
        if let Ok(stride) = u32::try_from(stride) {
            return self.compute(Compute::new(Operation::Offset(stride), index_width).giving(width), operands);
        }
        let factors = [self.resize(operands[1], index_width, 64, true), self.number(stride)];
        let bytes = self.apply(Operation::Binary(BinOp::Mul), 64, &factors);
        self.offset(&[operands[0], bytes], 64, 1, width)
    }
}
