//! The scalars that a type is made of, and how to regroup their bits.

use std::ops::Range;

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

use super::{Parts, Translator, unsupported};
use crate::arithmetic::Operation;
use crate::routine::Operand;
use crate::value::{Shape, limb_widths};

/// Of one value.
const MAX_MEMBERS: u64 = 1 << 16;

impl Translator<'_> {
    /// Of a scalar, or of a vector's element.
    pub(super) fn shape(&self, ty: Type) -> Result<Shape> {
        let types = &self.module.types;
        let scalar = types.scalar(ty);
        match (&types[scalar], types.bits(scalar) as u32) {
            (TypeKind::Ptr(_), width @ ..=64) => Ok(Shape { width, is_pointer: true }),
            (TypeKind::Other { .. }, _) | (_, 0 | 129..) => Err(unsupported(format!("type `{}`", types.display(ty)))),
            (_, width) => Ok(Shape::integer(width)),
        }
    }

    /// The slots that hold a scalar, or a vector's element.
    pub(super) fn limbs(&self, ty: Type) -> Result<Vec<Shape>> {
        let types = &self.module.types;
        Ok(match types[types.scalar(ty)] {
            TypeKind::Ptr(Space::BUFFER_FAT) => super::wide::FAT_POINTER.map(Shape::integer).into(),
            TypeKind::Int(width @ 129..=MAX_INT_BITS) => limb_widths(width).map(Shape::integer).collect(),
            _ => vec![self.shape(ty)?],
        })
    }

    pub(super) fn width(&self, value: Value) -> Result<u32> {
        Ok(self.shape(self.type_of(value))?.width)
    }

    /// The scalars and vectors in a type, with their offsets in bytes.
    pub(super) fn fields(&self, ty: Type) -> Result<Vec<(Type, u64)>> {
        let types = &self.module.types;
        let mut fields = Vec::new();
        let mut pending = vec![(ty, 0)];
        let mut members = 0u64;
        while let Some((ty, offset)) = pending.pop() {
            members = members.saturating_add(types.member_count(ty));
            if members > MAX_MEMBERS {
                return Err(Diagnostic::new(format!("the number of members of one value exceeds limit {MAX_MEMBERS}")));
            }
            if types.is_aggregate(ty) {
                let inner = (0..types.member_count(ty)).rev().filter_map(|index| types.member(ty, index));
                pending.extend(inner.map(|(member, within)| (member, offset + within)));
            } else if types.bits(ty) > 0 {
                fields.push((ty, offset));
            }
        }
        Ok(fields)
    }

    pub(super) fn length(&self, ty: Type) -> usize {
        self.module.types.vector_len(ty).unwrap_or(1) as usize
    }

    pub(super) fn leaves(&self, ty: Type) -> Result<Vec<Shape>> {
        let mut leaves = Vec::new();
        for (field, _) in self.fields(ty)? {
            leaves.extend(self.limbs(field)?.repeat(self.length(field)));
        }
        Ok(leaves)
    }

    /// For each leaf, the scalar or the vector that it is a part of.
    pub(super) fn leaf_types(&self, ty: Type) -> Result<Vec<Type>> {
        let mut types = Vec::new();
        for (field, _) in self.fields(ty)? {
            types.extend(std::iter::repeat_n(field, self.limbs(field)?.len() * self.length(field)));
        }
        Ok(types)
    }

    pub(super) fn widths(&self, ty: Type) -> Result<Vec<u32>> {
        Ok(self.leaves(ty)?.iter().map(|leaf| leaf.width).collect())
    }

    /// Which of an aggregate's scalars make up one of its members.
    pub(super) fn member_range(&self, mut ty: Type, indices: &[u32]) -> Result<Range<usize>> {
        let mut start = 0;
        for &index in indices {
            let member = |index: u32| self.module.types.member(ty, index.into()).map_or(Type::VOID, |member| member.0);
            start += match self.module.types[ty] {
                TypeKind::Array { element, .. } => index as usize * self.leaves(element)?.len(),
                _ => (0..index).map(|before| Ok(self.leaves(member(before))?.len())).sum::<Result<usize>>()?,
            };
            ty = member(index);
        }
        Ok(start..start + self.leaves(ty)?.len())
    }

    pub(super) fn resize(&mut self, value: Operand, from: u32, to: u32, is_signed: bool) -> Operand {
        let op = match to.cmp(&from) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Less => CastOp::Trunc,
            std::cmp::Ordering::Greater if is_signed => CastOp::SExt,
            std::cmp::Ordering::Greater => CastOp::ZExt,
        };
        self.compute(self.launch.compute(Operation::Cast(op), from).giving(to), &[value])
    }

    fn shift(&mut self, op: BinOp, value: Operand, width: u32, count: u32) -> Operand {
        let operands = [value, self.number(count)];
        if count == 0 { value } else { self.apply(Operation::Binary(op), width, &operands) }
    }

    /// The same bits, lowest first, cut into other widths. Zeros follow the last.
    pub(super) fn repack(&mut self, parts: &[Operand], from: &[u32], to: &[u32]) -> Parts {
        let mut index = 0;
        let mut used = 0;
        let mut cut = |this: &mut Self, width: u32| {
            let mut joined = None;
            let mut filled = 0;
            while filled < width && index < parts.len() {
                let piece = this.shift(BinOp::LShr, parts[index], from[index], used);
                let piece = this.resize(piece, from[index], width, false);
                let piece = this.shift(BinOp::Shl, piece, width, filled);
                joined =
                    Some(joined.map_or(piece, |low| this.apply(Operation::Binary(BinOp::Or), width, &[low, piece])));
                let taken = (from[index] - used).min(width - filled);
                filled += taken;
                (index, used) = if used + taken == from[index] { (index + 1, 0) } else { (index, used + taken) };
            }
            joined.unwrap_or_else(|| this.number(0u8))
        };
        to.iter().map(|&width| cut(self, width)).collect()
    }

    /// A function of the operands' elements at each position. A scalar counts at every position.
    pub(super) fn elementwise(
        &mut self,
        operands: &[Parts],
        mut f: impl FnMut(&mut Self, &[Operand]) -> Operand,
    ) -> Parts {
        let length = operands.iter().map(Parts::len).max().unwrap_or(0);
        let at = |index: usize| operands.iter().map(|parts| parts[index.min(parts.len() - 1)]).collect::<Parts>();
        (0..length).map(|index| f(self, &at(index))).collect()
    }
}
