//! The memory intrinsics, and which bytes of a copy are members.

use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::Translator;
use crate::contract::Roots;
use crate::routine::{Action, Members, Operand, Span};

/// Past so many, a copy counts as one member.
const MAX_MEMBERS: usize = 4096;

impl Translator<'_> {
    fn span(&self, pointer: Value, align: Value) -> Result<Span> {
        let align = self.module.as_int(align).map_or(1, |align| align as u32);
        Ok(Span { space: self.accessible(pointer)?, align: align.max(1), roots: self.roots(pointer) })
    }

    pub(super) fn memory_intrinsic(&self, intrinsic: Intrinsic, args: &[Value]) -> Result<Action> {
        let to = self.span(args[0], args[4])?;
        if intrinsic == Intrinsic::Memset {
            return Ok(Action::Fill(to));
        }
        let members = Box::new(self.members(args).filter(|members| members.stride > 0).unwrap_or_default());
        Ok(Action::Copy {
            to,
            from: self.span(args[1], args[5])?,
            may_overlap: intrinsic == Intrinsic::Memmove,
            members,
        })
    }

    fn members(&self, args: &[Value]) -> Option<Members> {
        let types = &self.module.types;
        if !self.launch.checks() {
            return None;
        }
        let length = u64::try_from(self.module.as_int(args[2])?).ok()?;
        let fields = self.notes().fields.as_deref();
        let is_copied = |&ty: &Type| types.is_aggregate(ty) && length.is_multiple_of(types.size(ty));
        let Some(ty) = args[..2].iter().filter_map(|&pointer| self.pointee(pointer)).find(is_copied) else {
            let ranges = fields?.iter().map(|field| field.start as usize..field.end as usize).collect();
            return Some(Members { ranges, stride: length as usize });
        };
        let mut ranges = Vec::new();
        let mut pending = vec![(ty, 0)];
        while let Some((ty, offset)) = pending.pop() {
            // Any member of a union will do, and clang may spell padding as an array of bytes.
            let is_one = match &types[ty] {
                TypeKind::Struct { name, .. } => name.as_ref().is_some_and(|name| name.starts_with("union.")),
                TypeKind::Array { element: Type::I8, .. } if fields.is_none() => continue,
                kind => !matches!(kind, TypeKind::Array { .. }),
            };
            if ranges.len() + pending.len() + types.member_count(ty).min(1 << 30) as usize > MAX_MEMBERS {
                return None;
            }
            if !is_one {
                let members = (0..types.member_count(ty)).filter_map(|index| types.member(ty, index));
                pending.extend(members.map(|(member, within)| (member, offset + within)));
            } else if fields.is_none_or(|fields| fields.iter().any(|field| field.contains(&offset))) {
                ranges.push(offset as usize..(offset + types.store_size(ty)) as usize);
            }
        }
        Some(Members { ranges, stride: types.size(ty) as usize })
    }

    /// What a `byval` parameter points at.
    pub(super) fn private_copy(&mut self, original: Operand, index: u32, ty: Type) -> Result<Operand> {
        let types = &self.module.types;
        let param = &self.func.params[index as usize];
        let space = self.space(param.ty);
        let one = self.number(1u8);
        let size = self.number(types.size(ty));
        let align = param.attrs.align.unwrap_or(1).max(types.align(ty) as u32);
        let copy = self.alloca(ty, one, align, space, true)?;
        let span = Span { space, align: 1, roots: Roots::NONE };
        self.act(
            Action::Copy { to: span, from: span, may_overlap: false, members: Box::default() },
            &[copy, original, size],
        );
        Ok(copy)
    }
}
