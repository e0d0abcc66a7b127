//! Integer arithmetic on parts. An operation is scalar when all its operands are, folds when they are constant, and
//! records an upper bound of its result, which later picks 24-bit multiplies and drops needless masks and carries.

use Part::Const;
use gcnsim_isa::Features;
use gcnsim_isa::Op::*;

use super::builder::{Builder, ONES, Pair, Part, Product, ZERO, any_vector, constant, pair, wide};
use crate::mir::Bank;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
}

/// All ones up to the highest set bit.
fn filled(bound: u32) -> u32 {
    u32::MAX.unbounded_shr(bound.leading_zeros())
}

impl Builder {
    fn bounds(&self, a: Part, b: Part) -> (u64, u64) {
        (self.bound(a).into(), self.bound(b).into())
    }

    pub fn add(&mut self, a: Part, b: Part) -> Part {
        let sum = match (a, b) {
            (Const(a), Const(b)) => Const(a.wrapping_add(b)),
            (ZERO, other) | (other, ZERO) => other,
            _ => {
                self.either(SAddI32, if self.has(Features::ADD_NO_CARRY_INSTS) { VAddU32 } else { VAddCoU32 }, &[a, b])
            }
        };
        let (a, b) = self.bounds(a, b);
        self.bounded(sum, a + b)
    }

    pub fn sub(&mut self, a: Part, b: Part) -> Part {
        match (a, b) {
            (Const(a), Const(b)) => Const(a.wrapping_sub(b)),
            (_, ZERO) => a,
            _ => {
                self.either(SSubI32, if self.has(Features::ADD_NO_CARRY_INSTS) { VSubU32 } else { VSubCoU32 }, &[a, b])
            }
        }
    }

    fn is_short_signed(&self, part: Part) -> bool {
        let fits = |bits: u32| (-(1 << 23)..1 << 23).contains(&(bits as i32));
        self.short_signed.contains(&part) || self.bound(part) < 1 << 23 || part.constant().is_some_and(fits)
    }

    pub fn mul(&mut self, a: Part, b: Part) -> Part {
        let (most_a, most_b) = self.bounds(a, b);
        let product = match (a, b) {
            (Const(a), Const(b)) => Const(a.wrapping_mul(b)),
            (ZERO, _) | (_, ZERO) => ZERO,
            (Const(power), other) | (other, Const(power)) if power.is_power_of_two() => {
                self.shift(Shift::Left, other, Const(power.ilog2()))
            }
            _ if (most_a | most_b) < 1 << 24 => self.either(SMulI32, VMulU32U24, &[a, b]),
            _ if self.is_short_signed(a) && self.is_short_signed(b) => self.either(SMulI32, VMulI32I24, &[a, b]),
            _ => self.either(SMulI32, VMulLoU32, &[a, b]),
        };
        self.bounded(product, most_a * most_b)
    }

    pub fn and(&mut self, a: Part, b: Part) -> Part {
        let result = match (a, b) {
            (Const(a), Const(b)) => Const(a & b),
            (Const(mask), other) | (other, Const(mask)) if filled(self.bound(other)) & mask == 0 => ZERO,
            (Const(mask), other) | (other, Const(mask)) if filled(self.bound(other)) & !mask == 0 => other,
            _ => self.either(SAndB32, VAndB32, &[a, b]),
        };
        let (a, b) = self.bounds(a, b);
        self.bounded(result, a.min(b))
    }

    pub fn or(&mut self, a: Part, b: Part) -> Part {
        let result = match (a, b) {
            (Const(a), Const(b)) => Const(a | b),
            (ZERO, other) | (other, ZERO) => other,
            _ => self.either(SOrB32, VOrB32, &[a, b]),
        };
        self.bounded(result, filled(self.bound(a) | self.bound(b)).into())
    }

    pub fn xor(&mut self, a: Part, b: Part) -> Part {
        let result = match (a, b) {
            (Const(a), Const(b)) => Const(a ^ b),
            (ZERO, other) | (other, ZERO) => other,
            _ => self.either(SXorB32, VXorB32, &[a, b]),
        };
        self.bounded(result, filled(self.bound(a) | self.bound(b)).into())
    }

    /// The amount counts modulo 32.
    pub fn shift(&mut self, kind: Shift, value: Part, amount: Part) -> Part {
        let most = self.bound(value);
        let kind = if kind == Shift::RightSigned && most >> 31 == 0 { Shift::Right } else { kind };
        let known = amount.constant().map(|amount| amount % 32);
        let (scalar, vector, bound) = match kind {
            Shift::Left => (SLshlB32, VLshlrevB32, u64::from(most) << self.bound(amount).min(31)),
            Shift::Right => (SLshrB32, VLshrrevB32, u64::from(most >> known.unwrap_or(0))),
            Shift::RightSigned => (SAshrI32, VAshrrevI32, u64::MAX),
        };
        let result = match (value, known) {
            (_, Some(0)) => value,
            _ if bound == 0 => ZERO,
            (Const(bits), Some(by)) => Const(match kind {
                Shift::Left => bits << by,
                Shift::Right => bits >> by,
                Shift::RightSigned => (bits as i32 >> by) as u32,
            }),
            _ if any_vector(&[value, amount]) => self.vector_of(vector, &[amount, value]),
            _ => self.scalar(scalar, &[&[value], &[amount]])[0],
        };
        self.bounded(result, bound)
    }

    /// `width` bits from bit `offset`, extended to 32. The field lies within the dword.
    pub fn field(&mut self, value: Part, offset: u32, width: u32, signed: bool) -> Part {
        let mask = u32::MAX.unbounded_shr(32 - width);
        if offset + width == 32 {
            self.shift(if signed { Shift::RightSigned } else { Shift::Right }, value, Const(offset))
        } else if offset == 0 && !signed {
            self.and(value, Const(mask))
        } else {
            let result = if value.is_vector() {
                self.vector_of(if signed { VBfeI32 } else { VBfeU32 }, &[value, Const(offset), Const(width)])
            } else {
                self.scalar(if signed { SBfeI32 } else { SBfeU32 }, &[&[value], &[Const(width << 16 | offset)]])[0]
            };
            self.short_signed.extend((signed && width <= 24).then_some(result));
            self.bounded(result, if signed { u64::MAX } else { mask.into() })
        }
    }

    pub fn extend(&mut self, value: Part, signed: bool) -> Pair {
        let high = if signed { self.shift(Shift::RightSigned, value, Const(31)) } else { ZERO };
        self.note_product([value, high], Product { value, factor: 1, signed: high != ZERO })
    }

    fn note_product(&mut self, result: Pair, product: Product) -> Pair {
        if product.value.constant().is_none() && result[1] != ZERO && (!product.signed || product.factor >> 31 == 0) {
            self.products.insert(result, product);
        }
        result
    }

    /// The 32-bit value that was extended to make this one, and whether with its sign.
    fn narrowed(&self, value: Pair) -> Option<(Part, bool)> {
        let extended = self.products.get(&value).filter(|product| product.factor == 1);
        if value[1] == ZERO { Some((value[0], false)) } else { extended.map(|product| (product.value, true)) }
    }

    pub fn add64(&mut self, a: Pair, b: Pair) -> Pair {
        if let (Some(a), Some(b)) = (constant(&a), constant(&b)) {
            return wide(a.wrapping_add(b));
        }
        let (low_a, low_b) = self.bounds(a[0], b[0]);
        if low_a + low_b <= u32::MAX.into() {
            return [self.add(a[0], b[0]), self.add(a[1], b[1])];
        }
        for (scaled, other) in [(a, b), (b, a)] {
            let is_vector = any_vector(&a) || any_vector(&b);
            let product = self
                .products
                .get(&scaled)
                .filter(|product| product.factor > 1 && is_vector && self.has(Features::CI_INSTS));
            if let Some(&Product { value, factor, signed }) = product {
                let op = if signed { VMadI64I32 } else { VMadU64U32 };
                return pair(&self.vector(op, &[value.into(), Const(factor).into(), other.into()]));
            }
        }
        self.with_carry([SAddU32, SAddcU32, VAddCoU32, VAddcCoU32], a, b)
    }

    pub fn sub64(&mut self, a: Pair, b: Pair) -> Pair {
        match constant(&b) {
            Some(b) => self.add64(a, wide(b.wrapping_neg())),
            None => self.with_carry([SSubU32, SSubbU32, VSubCoU32, VSubbCoU32], a, b),
        }
    }

    fn with_carry(&mut self, ops: [gcnsim_isa::Op; 4], a: Pair, b: Pair) -> Pair {
        let [scalar_low, scalar_high, vector_low, vector_high] = ops;
        if any_vector(&a) || any_vector(&b) {
            let low = self.vector(vector_low, &[a[0].into(), b[0].into()]);
            return [low[0], self.vector(vector_high, &[a[1].into(), b[1].into(), low[1..].into()])[0]];
        }
        let halves = [(scalar_low, 0), (scalar_high, 1)].map(|(op, at)| self.scalar_inst(op, &[&[a[at]], &[b[at]]]));
        halves.map(|inst| self.define(Bank::Scalar, 1, inst)[0])
    }

    pub fn mul64(&mut self, a: Pair, b: Pair) -> Pair {
        let (most_a, most_b) = self.bounds(a[0], b[0]);
        let [low, carried] = match () {
            () if (most_a * most_b) >> 32 == 0 => [self.mul(a[0], b[0]), ZERO],
            // One instruction gives both halves, but a high multiply alone should not pay for a pair of registers.
            () if any_vector(&[a[0], b[0]]) && [a[1], b[1]] != [ZERO; 2] && self.has(Features::CI_INSTS) => {
                pair(&self.vector(VMadU64U32, &[a[0].into(), b[0].into(), [ZERO; 2].into()]))
            }
            () => [self.mul(a[0], b[0]), self.either(SMulHiU32, VMulHiU32, &[a[0], b[0]])],
        };
        let crossed = [self.mul(a[0], b[1]), self.mul(a[1], b[0])];
        let high = crossed.into_iter().fold(carried, |sum, term| self.add(sum, term));
        let result = [low, high];
        match (self.narrowed(a), b) {
            (Some((value, signed)), [Const(factor), ZERO]) => {
                self.note_product(result, Product { value, factor, signed })
            }
            _ => result,
        }
    }

    /// The product of two sign-extended dwords.
    pub fn signed_product(&mut self, a: Part, b: Part) -> Pair {
        let result = [self.mul(a, b), self.either(SMulHiI32, VMulHiI32, &[a, b])];
        b.constant().map_or(result, |factor| self.note_product(result, Product { value: a, factor, signed: true }))
    }

    /// The amount counts modulo 64.
    pub fn shift64(&mut self, kind: Shift, value: Pair, amount: Part) -> Pair {
        let [low, high] = value;
        let known = amount.constant().map(|amount| amount % 64);
        match (kind, known) {
            (_, Some(0)) => return value,
            (Shift::Left, Some(by @ 32..)) => return [ZERO, self.shift(kind, low, Const(by - 32))],
            (_, Some(by @ 32..)) => {
                let fill = if kind == Shift::Right { ZERO } else { self.shift(kind, high, Const(31)) };
                return [self.shift(kind, high, Const(by - 32)), fill];
            }
            (Shift::Left, Some(by)) if self.bound(low).leading_zeros() >= by => {
                return value.map(|half| self.shift(kind, half, amount));
            }
            (Shift::Right | Shift::RightSigned, Some(_)) if high == ZERO => {
                return [self.shift(Shift::Right, low, amount), ZERO];
            }
            _ => {}
        }
        let [scalar, old, reversed] = match kind {
            Shift::Left => [SLshlB64, VLshlB64, VLshlrevB64],
            Shift::Right => [SLshrB64, VLshrB64, VLshrrevB64],
            Shift::RightSigned => [SAshrI64, VAshrI64, VAshrrevI64],
        };
        let result = pair(&if !any_vector(&[low, high, amount]) {
            self.scalar(scalar, &[&value, &[amount]])
        } else if reversed.exists_on(self.cpu) {
            self.vector(reversed, &[amount.into(), value.into()])
        } else {
            self.vector(old, &[value.into(), amount.into()])
        });
        match (kind, known, self.narrowed(value)) {
            (Shift::Left, Some(by), Some((value, signed))) => {
                self.note_product(result, Product { value, factor: 1 << by, signed })
            }
            _ => result,
        }
    }

    pub fn not_mask(&mut self, mask: Pair) -> Pair {
        constant(&mask).map_or_else(|| pair(&self.scalar(SNotB64, &[&mask])), |bits| wide(!bits))
    }

    /// `if_true` in the lanes of the mask, `if_false` in the others.
    pub fn blend(&mut self, mask: Pair, if_true: Part, if_false: Part) -> Part {
        let result = match mask {
            [ONES, ONES] => if_true,
            [ZERO, ZERO] => if_false,
            _ if if_true == if_false => if_true,
            _ => self.vector(VCndmaskB32, &[if_false.into(), if_true.into(), mask.into()])[0],
        };
        self.bounded(result, self.bound(if_true).max(self.bound(if_false)).into())
    }
}
