//! Moves the constant part of an address outwards, where it becomes an instruction's offset and lets neighbouring
//! accesses share one base.

use gcnsim_ir::*;

use super::simplify::Simplifier;

/// How deep in an index a constant is looked for.
const DEPTH: u32 = 4;
/// No offset field holds more.
const LARGEST: u128 = 0xffff;

impl Simplifier<'_> {
    pub fn fold_gep(&mut self, source: Type, base: Value, indices: &[Value], flags: Flags) -> Option<Value> {
        if indices.iter().all(|&index| self.b.as_int(index) == Some(0)) {
            return Some(base);
        }
        let index = self.byte_offset(source, base, indices)?;
        // Steps may change places and keep their flags only if none goes down.
        let shared = |others: Flags| if (flags & others).has(Flags::NUW) { flags & others } else { Flags::NONE };
        if let Some(&Op::Gep { source, base: root, ref indices }) = self.op_of(base)
            && let Some(first) = self.byte_offset(source, root, indices).filter(|&first| self.b.as_int(first).is_some())
        {
            let both = self.flags_of(base);
            if self.b.as_int(index).is_some() {
                let sum = self.binary(BinOp::Add, first, index, Flags::NONE);
                return Some(self.step(root, sum, shared(both) | flags & both & Flags::INBOUNDS));
            }
            let moved = self.step(root, index, shared(both));
            return Some(self.step(moved, first, shared(both)));
        }
        let (rest, constant, rises) = self.peel(index, DEPTH)?;
        let constant = self.b.int_like(index, constant as i128);
        if self.b.as_signed(constant)?.unsigned_abs() > LARGEST {
            return None;
        }
        let flags = shared(if rises { flags } else { Flags::NONE });
        let moved = self.step(base, rest, flags);
        Some(self.step(moved, constant, flags))
    }

    fn byte_offset(&self, source: Type, base: Value, indices: &[Value]) -> Option<Value> {
        let &[index] = indices else { return None };
        (source == Type::I8 && self.b.types.space(self.b.ty(base))?.index_type() == self.b.ty(index)).then_some(index)
    }

    fn step(&mut self, base: Value, bytes: Value, flags: Flags) -> Value {
        self.build(Op::Gep { source: Type::I8, base, indices: vec![bytes] }, self.b.ty(base), flags)
    }

    /// An integer as another plus a constant, and whether that sum is known not to wrap as unsigned.
    fn peel(&mut self, value: Value, depth: u32) -> Option<(Value, u128, bool)> {
        let depth = depth.checked_sub(1)?;
        let flags = self.flags_of(value);
        let rises = flags.has_any(Flags::NUW | Flags::DISJOINT);
        let kept = |rises| if rises { Flags::NUW } else { Flags::NONE };
        match *self.op_of(value)? {
            Op::Binary { op, lhs, rhs } if op == BinOp::Add || flags.has(Flags::DISJOINT) => {
                if let Some(constant) = self.b.as_int(rhs) {
                    return Some((lhs, constant, rises));
                }
                let mut sides = [(lhs, rhs), (rhs, lhs)].into_iter();
                let ((rest, constant, inner), other) =
                    sides.find_map(|(side, other)| Some((self.peel(side, depth)?, other)))?;
                Some((self.binary(BinOp::Add, rest, other, kept(rises && inner)), constant, rises && inner))
            }
            Op::Binary { op: op @ (BinOp::Shl | BinOp::Mul), lhs, rhs } => {
                let factor = self.b.as_int(rhs).map(|number| if op == BinOp::Shl { 1 << number } else { number })?;
                let (rest, constant, inner) = self.peel(lhs, depth)?;
                Some((self.binary(op, rest, rhs, kept(rises && inner)), constant.wrapping_mul(factor), rises && inner))
            }
            Op::Cast { op: CastOp::ZExt, value: narrow } => {
                let (rest, constant, true) = self.peel(narrow, depth)? else { return None };
                Some((self.cast(CastOp::ZExt, rest, self.b.ty(value)), constant, true))
            }
            Op::Cast { op: CastOp::SExt, value: narrow }
                if self.flags_of(narrow).has_any(Flags::NSW | Flags::DISJOINT) =>
            {
                let &Op::Binary { op: BinOp::Add | BinOp::Or, lhs, rhs } = self.op_of(narrow)? else { return None };
                let constant = self.b.as_signed(rhs)? as u128;
                Some((self.cast(CastOp::SExt, lhs, self.b.ty(value)), constant, false))
            }
            _ => None,
        }
    }
}
