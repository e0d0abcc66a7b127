//! Which bits of an integer of up to 64 bits, or of an LDS address, are known to be zero, and what follows from that.

use gcnsim_ir::*;
use gcnsim_isa::MAX_GROUP_ITEMS;

use super::simplify::Simplifier;
use crate::utils::emit::low_mask;

/// The zeros of a number that is at most `largest` and a multiple of `1 << trailing`.
fn zeros_of_range(largest: u64, trailing: u32) -> u64 {
    !(low_mask(u64::BITS - largest.leading_zeros()) as u64) | low_mask(trailing.min(64)) as u64
}

impl Simplifier<'_> {
    /// All the bits of an integer type that this analysis follows.
    pub fn word_mask(&self, ty: Type) -> Option<u64> {
        self.b.types.int_bits(ty).filter(|&bits| bits <= 64).map(|bits| low_mask(bits) as u64)
    }

    fn followed_bits(&self, ty: Type) -> Option<u64> {
        if ty == Type::PTR_LDS { Some(u32::MAX.into()) } else { self.word_mask(ty) }
    }

    /// The bits that may be set, which as a number is also the largest value. All 64 for a type that is not followed.
    pub fn possible(&self, value: Value) -> u64 {
        let Some(mask) = self.followed_bits(self.b.ty(value)) else { return u64::MAX };
        mask & match value {
            Value::Inst(id) => !self.zeros[id],
            _ if let Some(global) = self.b.as_global(value) => self.b[global].absolute_address.unwrap_or(mask),
            _ => self.b.as_int(value).map_or(mask, |number| number as u64),
        }
    }

    pub fn is_non_negative(&self, value: Value) -> bool {
        self.word_mask(self.b.ty(value)).is_some_and(|mask| self.possible(value) <= mask >> 1)
    }

    /// Whether an integer is the sign extension of its low `bits` bits.
    pub fn is_sign_extended(&self, value: Value, bits: u32, depth: u32) -> bool {
        let fits = |value| depth > 0 && self.is_sign_extended(value, bits, depth - 1);
        match self.op_of(value) {
            Some(&Op::Cast { op: CastOp::SExt, value }) => self.bits(value) <= bits,
            Some(&Op::Binary { op: BinOp::AShr, lhs, .. }) => fits(lhs),
            Some(&Op::Select { if_true, if_false, .. }) => fits(if_true) && fits(if_false),
            Some(Op::Intrinsic { intrinsic: Intrinsic::SMin | Intrinsic::SMax, args }) => {
                args.iter().copied().all(fits)
            }
            _ => self.b.as_signed(value).is_some_and(|number| matches!(number >> (bits - 1), 0 | -1)),
        }
    }

    pub fn deduce_zeros(&self, inst: &Inst) -> u64 {
        let Some(mask) = self.followed_bits(inst.ty) else { return 0 };
        let possible = |value| self.possible(value);
        let sum = |a: u64, b: u64| zeros_of_range(a.saturating_add(b), (a | b).trailing_zeros());
        match inst.op {
            Op::Binary { op, lhs, rhs } => {
                let a = possible(lhs);
                let b = possible(rhs);
                let amount = self.b.as_int(rhs).map(|amount| amount as u32 % 64);
                match op {
                    BinOp::And => !(a & b),
                    BinOp::Or | BinOp::Xor => !(a | b),
                    BinOp::Add => sum(a, b),
                    BinOp::Sub => zeros_of_range(mask, (a | b).trailing_zeros()),
                    BinOp::Mul => zeros_of_range(a.saturating_mul(b), a.trailing_zeros() + b.trailing_zeros()),
                    BinOp::Shl => amount.map_or(zeros_of_range(mask, a.trailing_zeros()), |amount| !(a << amount)),
                    BinOp::LShr => amount.map_or(zeros_of_range(a, 0), |amount| !(a >> amount)),
                    BinOp::UDiv => zeros_of_range(a, 0),
                    BinOp::URem => zeros_of_range(a.min(b), 0),
                    _ => 0,
                }
            }
            Op::Gep { source: Type::I8, base, ref indices }
                if let [index] = indices[..]
                    && self.b.ty(index) == Type::I32 =>
            {
                sum(possible(base), possible(index))
            }
            Op::Cast { op: CastOp::ZExt | CastOp::Trunc, value } => !possible(value),
            Op::Cast { op: CastOp::SExt, value } => zeros_of_range(mask, possible(value).trailing_zeros()),
            Op::Select { if_true, if_false, .. } => !(possible(if_true) | possible(if_false)),
            Op::Phi(ref incoming) => !incoming.iter().fold(0, |all, &(_, value)| all | possible(value)),
            Op::Intrinsic { intrinsic, ref args } => zeros_of_range(self.largest_result(intrinsic, args), 0),
            _ => 0,
        }
    }

    fn largest_result(&self, intrinsic: Intrinsic, args: &[Value]) -> u64 {
        let func = self.b.function();
        let last_item = |axis: usize| {
            let stated = if func.is_entry() { func.reqd_work_group_size.map(|size| size[axis]) } else { None };
            u64::from(stated.unwrap_or(MAX_GROUP_ITEMS).saturating_sub(1))
        };
        match intrinsic {
            Intrinsic::WorkitemIdX => last_item(0),
            Intrinsic::WorkitemIdY => last_item(1),
            Intrinsic::WorkitemIdZ => last_item(2),
            Intrinsic::Ctpop | Intrinsic::Ctlz | Intrinsic::Cttz => self.bits(args[0]).into(),
            Intrinsic::UMin => self.possible(args[0]).min(self.possible(args[1])),
            Intrinsic::UMax => self.possible(args[0]).max(self.possible(args[1])),
            Intrinsic::MbcntLo | Intrinsic::MbcntHi => self.possible(args[1]) + 32,
            _ => u64::MAX,
        }
    }

    /// Adds the flags and the alignment that the known bits prove, for the code generator to use.
    pub fn strengthen(&self, inst: &mut Inst) {
        let limit = self.followed_bits(inst.ty).map_or(0, |mask| mask >> 1);
        let fits = |largest: Option<u64>| largest.is_some_and(|largest| largest <= limit);
        let no_wrap = Flags::NUW | Flags::NSW;
        match &mut inst.op {
            &mut Op::Binary { op, lhs, rhs } => {
                let a = self.possible(lhs);
                let b = self.possible(rhs);
                inst.flags |= match op {
                    BinOp::Add if fits(a.checked_add(b)) => no_wrap,
                    BinOp::Mul if limit > 0 && fits(a.checked_mul(b)) => no_wrap,
                    BinOp::Shl if limit > 0 && b < 64 && fits(a.checked_mul(1 << b)) => no_wrap,
                    BinOp::Or if limit > 0 && a & b == 0 => Flags::DISJOINT,
                    _ => Flags::NONE,
                };
            }
            Op::Load { pointer, align, .. } | Op::Store { pointer, align, .. } => {
                *align = (*align).max(1 << self.possible(*pointer).trailing_zeros().min(4));
            }
            _ => {}
        }
    }
}
