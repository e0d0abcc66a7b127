//! Compares and selects. A scalar compare makes a mask too, but a branch or a select repeats it and uses SCC.

use gcnsim_ir::{FloatPredicate, IntPredicate, Op, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Compare, Format, Number, Predicate, Register, Result};

use super::builder::{Builder, ONES, Pair, Part, Parts, Source, ZERO, any_vector, constant, pair, wide};
use super::selector::Selector;
use crate::mir::{Bank, Inst};

/// By the set of outcomes that satisfy them: 1 less, 2 equal, 4 greater, 8 unordered.
const PREDICATES: [Predicate; 16] = {
    use Predicate::*;
    [False, Lt, Eq, Le, Gt, Lg, Ge, Ordered, Unordered, Nge, Nlg, Ngt, Nle, Neq, Nlt, True]
};

fn relation(predicate: IntPredicate) -> Predicate {
    use IntPredicate::*;
    match predicate {
        Eq => Predicate::Eq,
        Ne => Predicate::Lg,
        Ugt | Sgt => Predicate::Gt,
        Uge | Sge => Predicate::Ge,
        Ult | Slt => Predicate::Lt,
        Ule | Sle => Predicate::Le,
    }
}

fn float_relation(predicate: FloatPredicate) -> Predicate {
    let bits = predicate as usize;
    PREDICATES[(bits & 8) | ((bits & 3) << 1) | ((bits >> 2) & 1)]
}

fn find(format: Format, predicate: Predicate, number: Number, bits: usize) -> Option<gcnsim_isa::Op> {
    gcnsim_isa::Op::from_compare(
        format,
        Compare { predicate, number, bits: bits as u8, writes_exec: false, signals: false },
    )
}

impl Builder {
    /// Of one or two dwords.
    pub fn compare(&mut self, predicate: Predicate, signed: bool, a: &[Part], b: &[Part]) -> Pair {
        if let (&[a, ZERO], &[b, ZERO]) = (a, b) {
            return self.compare(predicate, false, &[a], &[b]);
        }
        let number = if signed { Number::Signed } else { Number::Unsigned };
        let bits = 32 * a.len();
        if let (Some(a), Some(b)) = (constant(a), constant(b)) {
            let sign = u64::from(signed) << (bits - 1);
            return wide(u64::from(predicate.holds(Some((a ^ sign).cmp(&(b ^ sign))))).wrapping_neg());
        }
        let is_scalar =
            !any_vector(a) && !any_vector(b) && (bits == 32 || gcnsim_isa::Op::SCmpEqU64.exists_on(self.cpu));
        if let Some(op) = is_scalar.then(|| find(Format::Sopc, predicate, number, bits)).flatten() {
            let compare = self.scalar_inst(op, &[a, b]);
            self.push(compare.clone());
            let mask = pair(&self.scalar(SCselectB64, &[&[ONES; 2], &[ZERO; 2]]));
            self.scalar_compares.insert(mask, compare);
            return mask;
        }
        let op = find(Format::Vopc, predicate, number, bits).expect("every integer relation has a vector compare");
        pair(&self.vector(op, &[a.into(), b.into()]))
    }

    pub fn nonzero(&mut self, part: Part) -> Pair {
        self.compare(Predicate::Lg, false, &[part], &[ZERO])
    }

    /// The active lanes of a mask. SCC says whether there are any.
    pub fn active(&mut self, mask: Pair) -> Pair {
        let mask = self.scalar_arg(&mask);
        pair(&self.define(Bank::Scalar, 2, Inst::new(SAndB64).src(0, Register::EXEC).src(1, mask)))
    }

    /// Sets SCC to a uniform condition.
    pub fn test(&mut self, condition: Pair) {
        match self.scalar_compares.get(&condition) {
            Some(compare) => self.push(compare.clone()),
            None => _ = self.active(condition),
        }
    }

    /// `uniform` says that the condition is.
    pub fn choose(&mut self, condition: Pair, uniform: bool, if_true: &[Part], if_false: &[Part]) -> Parts {
        let uniform = uniform || self.scalar_compares.contains_key(&condition);
        if !uniform || any_vector(if_true) || any_vector(if_false) || constant(&condition).is_some() {
            return if_true.iter().zip(if_false).map(|(&a, &b)| self.blend(condition, a, b)).collect();
        }
        let sides = || if_true.iter().copied().zip(if_false.iter().copied());
        let selects: Vec<_> = sides().map(|(a, b)| self.scalar_inst(SCselectB32, &[&[a], &[b]])).collect();
        self.test(condition);
        let chosen = sides().zip(selects).map(|((a, b), select)| {
            let result = if a == b { a } else { self.define(Bank::Scalar, 1, select)[0] };
            self.bounded(result, self.bound(a).max(self.bound(b)).into())
        });
        chosen.collect()
    }

    pub fn mask_logic(&mut self, op: gcnsim_isa::Op, a: Pair, b: Pair) -> Pair {
        const ALL: Pair = [ONES; 2];
        const NONE: Pair = [ZERO; 2];
        match (op, a, b) {
            (SAndB64, ALL, same) | (SAndB64, same, ALL) | (SOrB64 | SXorB64, NONE, same) => same,
            (SOrB64 | SXorB64 | SAndn2B64, same, NONE) => same,
            (SAndB64 | SAndn2B64, NONE, _) | (SAndB64, _, NONE) => NONE,
            (SXorB64 | SAndn2B64, ALL, other) | (SXorB64, other, ALL) => self.not_mask(other),
            _ => pair(&self.scalar(op, &[&a, &b])),
        }
    }
}

impl Selector<'_> {
    pub(super) fn integer_compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Result<Pair> {
        self.integer_relation(relation(predicate), predicate.is_signed(), lhs, rhs)
    }

    fn integer_relation(&mut self, relation: Predicate, signed: bool, lhs: Value, rhs: Value) -> Result<Pair> {
        let ty = self.ty(lhs);
        let bits = self.module.types.bits(ty) as u32;
        if bits > 64 || self.module.types.vector_len(ty).is_some() {
            return self.unsupported_on("icmp", ty);
        }
        let [a, b] = [lhs, rhs].map(|value| self.extended(value, bits.div_ceil(32) as usize, signed));
        Ok(self.b.compare(relation, signed, &a, &b))
    }

    pub(super) fn float_compare(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Result<Pair> {
        let sources = [self.source(lhs), self.source(rhs)];
        self.float_test(float_relation(predicate), self.ty(lhs), &sources)
    }

    pub(super) fn float_test(&mut self, predicate: Predicate, ty: Type, sources: &[Source]) -> Result<Pair> {
        let op = find(Format::Vopc, predicate, Number::Float, self.module.types.bits(ty) as usize);
        let (Some(op), true) = (op, self.module.types.is_float(ty)) else { return self.unsupported_on("fcmp", ty) };
        Ok(pair(&self.b.vector(op, sources)))
    }

    /// The opposite of a condition, where that costs nothing because the condition itself is then dead.
    pub(super) fn inverse_compare(&mut self, condition: Value) -> Result<Option<Pair>> {
        let Value::Inst(id) = condition else { return Ok(None) };
        if self.graph.node_of[id] != self.node || self.uniformity.only_user(id).is_none() {
            return Ok(None);
        }
        match self.func[id].op {
            Op::ICmp { predicate, lhs, rhs } => self
                .integer_relation(PREDICATES[relation(predicate) as usize ^ 7], predicate.is_signed(), lhs, rhs)
                .map(Some),
            Op::FCmp { predicate, lhs, rhs } => {
                self.float_compare(FloatPredicate::ALL[predicate as usize ^ 15], lhs, rhs).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn select(&mut self, ty: Type, condition: Value, if_true: Value, if_false: Value) -> Result<Parts> {
        if self.ty(condition) != Type::I1 {
            return self.unsupported_on("select", ty);
        }
        let mask = self.pair(condition);
        let a = self.value(if_true);
        let b = self.value(if_false);
        if ty == Type::I1 {
            let taken = self.b.mask_logic(SAndB64, mask, pair(&a));
            let others = if taken == mask { pair(&b) } else { self.b.mask_logic(SAndn2B64, pair(&b), mask) };
            return Ok(self.b.mask_logic(SOrB64, taken, others)[..].into());
        }
        let a = self.without_masks(ty, &a);
        let b = self.without_masks(ty, &b);
        let chosen = self.b.choose(mask, self.is_uniform(condition), &a, &b);
        Ok(self.with_masks(ty, &chosen))
    }
}
