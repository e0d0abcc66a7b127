//! Sends each IR instruction to the code that selects it.

use gcnsim_ir::{InstId, Op, Type, Value};
use gcnsim_isa::Result;

use super::builder::{Part, Parts, ZERO, parts_of};
use super::selector::{Selector, unsupported};
use crate::legalise::packed_instruction;
use crate::mir::Bank;

impl Selector<'_> {
    /// Selects an instruction that is not a terminator.
    pub fn instruction(&mut self, id: InstId) -> Result<()> {
        let ty = self.func[id].ty;
        let parts = self.operation(id)?;
        if let Some(op) = self.b.lacking {
            return unsupported(format!("{} has no `{}`", self.b.cpu, op.name()));
        }
        if parts.len() != self.width(ty) {
            return unsupported(format!("this operation with a result of type {}", self.module.types.display(ty)));
        }
        if self.uniformity.escapes(id) {
            let dwords = self.without_masks(ty, &parts);
            let kept = |part| if let Part::Cell(_) = part { Part::Cell(self.b.vgprs(&[part])) } else { part };
            let copies = dwords.into_iter().map(kept).collect();
            self.escaped.insert(id, copies);
        }
        self.values[id] = parts;
        self.note_displacement(id);
        self.note_write(id);
        Ok(())
    }

    pub(super) fn operation(&mut self, id: InstId) -> Result<Parts> {
        let ty = self.func[id].ty;
        match self.func[id].op {
            _ if let Some(op) = packed_instruction(&self.module.types, &self.func[id]) => Ok(self.packed(id, op)),
            Op::Binary { op, lhs, rhs } if op.is_float() => self.float_binary(op, ty, lhs, rhs),
            Op::Binary { op, lhs, rhs } => self.integer_binary(op, ty, lhs, rhs),
            Op::FNeg(value) => self.negate(value),
            Op::ICmp { predicate, lhs, rhs } => Ok(self.integer_compare(predicate, lhs, rhs)?[..].into()),
            Op::FCmp { predicate, lhs, rhs } => Ok(self.float_compare(predicate, lhs, rhs)?[..].into()),
            Op::Cast { op, value } => self.cast(op, value, ty),
            Op::Select { condition, if_true, if_false } => self.select(ty, condition, if_true, if_false),
            Op::Freeze(value) => Ok(self.value(value)),
            Op::Phi(_) => {
                let registers = self.phi_registers(id);
                let copies = registers.into_iter().map(|from| (from.bank, self.b.copied(from.bank, &parts_of(from))));
                let parts: Parts = copies.flat_map(|(_, copy)| parts_of(copy)).collect();
                Ok(if self.phi_bank(id) == Bank::Scalar { parts } else { self.with_masks(ty, &parts) })
            }
            Op::ExtractElement { vector, index } => match self.known_index(index) {
                Some(index) => self.extract(vector, &[index]),
                None => Ok(self.pick(vector, index)),
            },
            Op::InsertElement { vector, element, index } => match self.known_index(index) {
                Some(index) => self.insert(vector, element, &[index]),
                None => Ok(self.replace(vector, element, index)),
            },
            Op::ExtractValue { aggregate, ref indices } => self.extract(aggregate, indices),
            Op::InsertValue { aggregate, element, ref indices } => self.insert(aggregate, element, indices),
            Op::Alloca { allocated, count, align } => self.alloca(id, allocated, count, align),
            Op::Gep { source: Type::I8, base, ref indices } if indices.len() == 1 => self.pointer_add(base, indices[0]),
            Op::Load { pointer, align, atomic } => self.load(id, pointer, align, atomic),
            Op::Store { value, pointer, align, atomic } => self.store(id, value, pointer, align, atomic),
            Op::AtomicRmw { op, pointer, value, atomic, .. } => self.read_modify_write(id, op, pointer, value, atomic),
            Op::CmpXchg { pointer, expected, new, atomic, failure, .. } => {
                self.compare_exchange(id, pointer, [new, expected], atomic, failure)
            }
            Op::Fence(atomic) => Ok(self.fence(atomic)),
            Op::Call { callee, ref args, .. } => self.call(callee, args, ty),
            Op::Intrinsic { intrinsic, ref args } => self.intrinsic(id, intrinsic, args),
            Op::Image { access, ref args } => self.image(id, access, args),
            Op::Machine { intrinsic, ref args } => self.machine_intrinsic(intrinsic, args, ty),
            Op::InlineAsm { ref asm, ref args } => self.inline_assembly(asm, args, ty),
            Op::Gep { .. } | Op::ShuffleVector { .. } | Op::Switch { .. } => {
                unsupported("an instruction that is not legalised")
            }
            Op::Br(_) | Op::CondBr { .. } | Op::Ret(_) | Op::Unreachable => Ok(Parts::new()),
        }
    }

    fn known_index(&self, index: Value) -> Option<u32> {
        self.module.as_int(index).map(|index| index.try_into().unwrap_or(u32::MAX))
    }

    /// The parts of a member; none past the end of a vector.
    fn member_range(&self, mut ty: Type, indices: &[u32]) -> Option<std::ops::Range<usize>> {
        let types = &self.module.types;
        let mut start = 0;
        for &index in indices {
            let (member, _) = types.member(ty, index.into())?;
            start += match &types[ty] {
                gcnsim_ir::TypeKind::Struct { fields, .. } => {
                    fields[..index as usize].iter().map(|&f| self.width(f)).sum()
                }
                _ => index as usize * self.width(member),
            };
            ty = member;
        }
        Some(start..start + self.width(ty))
    }

    fn extract(&mut self, whole: Value, indices: &[u32]) -> Result<Parts> {
        let ty = self.ty(whole);
        Ok(match self.member_range(ty, indices) {
            Some(range) => self.value(whole)[range].into(),
            None => Parts::from_elem(ZERO, self.width(self.module.types.scalar(ty))),
        })
    }

    fn insert(&mut self, whole: Value, member: Value, indices: &[u32]) -> Result<Parts> {
        let mut parts = self.value(whole);
        if let Some(range) = self.member_range(self.ty(whole), indices) {
            parts[range].copy_from_slice(&self.value(member));
        }
        Ok(parts)
    }
}
