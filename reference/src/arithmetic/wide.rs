//! Operations on integers of more than 128 bits.

use gcnsim_ir::{BinOp, CastOp, Flags, IntPredicate, Intrinsic};
use num_bigint::BigInt;

use super::{FloatMode, Operation};

#[derive(Clone, Debug)]
pub struct WideCompute {
    pub operation: Operation,
    /// Of each operand. Each comes in limbs of 64 bits if it has more than 128.
    pub from: Vec<u32>,
    pub width: u32,
    pub flags: Flags,
    pub mode: FloatMode,
}

pub enum WideResult {
    /// It is yet to be cut to the result's width.
    Value(BigInt),
    Poison,
    Undefined(&'static str),
}

fn power(bits: u32) -> BigInt {
    BigInt::from(1) << bits
}

fn as_signed(value: &BigInt, width: u32) -> BigInt {
    if value.bit((width - 1).into()) { value - power(width) } else { value.clone() }
}

/// The least value of a width, and the greatest.
fn limits(width: u32, is_signed: bool) -> [BigInt; 2] {
    if is_signed { [-power(width - 1), power(width - 1) - 1] } else { [BigInt::ZERO, power(width) - 1] }
}

fn fits(value: &BigInt, width: u32, is_signed: bool) -> bool {
    let [least, most] = limits(width, is_signed);
    (least..=most).contains(value)
}

fn unless(is_poison: bool, value: BigInt) -> WideResult {
    if is_poison { WideResult::Poison } else { WideResult::Value(value) }
}

impl WideCompute {
    /// The operands are unsigned. None if the operation has no wide form here.
    pub fn evaluate(&self, operands: &[BigInt]) -> Option<WideResult> {
        let from = self.from[0];
        let a = &operands[0];
        let b = &operands[operands.len().min(2) - 1];
        let [signed_a, signed_b] = [a, b].map(|value| as_signed(value, from));
        Some(match self.operation {
            Operation::Binary(op) => self.binary(op, [a, b], [&signed_a, &signed_b])?,
            Operation::ICmp(predicate) => {
                use IntPredicate::*;
                let order = if predicate.is_signed() { signed_a.cmp(&signed_b) } else { a.cmp(b) };
                let holds = match predicate {
                    Eq => order.is_eq(),
                    Ne => order.is_ne(),
                    Ugt | Sgt => order.is_gt(),
                    Uge | Sge => order.is_ge(),
                    Ult | Slt => order.is_lt(),
                    Ule | Sle => order.is_le(),
                };
                let signs_differ = (signed_a == *a) != (signed_b == *b);
                unless(self.flags.has(Flags::SAMESIGN) && signs_differ, u8::from(holds).into())
            }
            Operation::Cast(op) => self.cast(op, a, signed_a)?,
            Operation::Intrinsic(intrinsic) | Operation::Second(intrinsic) => {
                self.intrinsic(intrinsic, operands, [signed_a, signed_b])?
            }
            _ => return None,
        })
    }

    fn wraps(&self, unsigned: &BigInt, signed: &BigInt) -> bool {
        (self.flags.has(Flags::NUW) && !fits(unsigned, self.width, false))
            || (self.flags.has(Flags::NSW) && !fits(signed, self.width, true))
    }

    fn binary(&self, op: BinOp, [a, b]: [&BigInt; 2], [x, y]: [&BigInt; 2]) -> Option<WideResult> {
        use BinOp::*;
        let checked = |unsigned: BigInt, signed: BigInt| unless(self.wraps(&unsigned, &signed), unsigned);
        let is_exact = self.flags.has(Flags::EXACT);
        let shift = u32::try_from(b).ok().filter(|&count| count < self.width);
        Some(match (op, shift) {
            (Add, _) => checked(a + b, x + y),
            (Sub, _) => checked(a - b, x - y),
            (Mul, _) => checked(a * b, x * y),
            (UDiv | SDiv | URem | SRem, _) if *b == BigInt::ZERO => WideResult::Undefined("a division by zero"),
            (SDiv | SRem, _) if !fits(&(x / y), self.width, true) => {
                WideResult::Undefined("a signed division overflows")
            }
            (UDiv, _) => unless(is_exact && a % b != BigInt::ZERO, a / b),
            (SDiv, _) => unless(is_exact && x % y != BigInt::ZERO, x / y),
            (URem, _) => WideResult::Value(a % b),
            (SRem, _) => WideResult::Value(x % y),
            (Shl | LShr | AShr, None) => WideResult::Poison,
            (Shl, Some(count)) => checked(a << count, x << count),
            (LShr | AShr, Some(count)) => {
                unless(is_exact && (a >> count << count) != *a, if op == LShr { a >> count } else { x >> count })
            }
            (And, _) => WideResult::Value(a & b),
            (Or, _) => unless(self.flags.has(Flags::DISJOINT) && a & b != BigInt::ZERO, a | b),
            (Xor, _) => WideResult::Value(a ^ b),
            _ => return None,
        })
    }

    fn cast(&self, op: CastOp, a: &BigInt, signed: BigInt) -> Option<WideResult> {
        let breaks_nneg = self.flags.has(Flags::NNEG) && signed != *a;
        Some(match op {
            CastOp::Trunc => unless(self.wraps(a, &signed), a.clone()),
            CastOp::ZExt => unless(breaks_nneg, a.clone()),
            CastOp::SExt => WideResult::Value(signed),
            CastOp::UiToFp | CastOp::SiToFp => {
                let number = if op == CastOp::SiToFp { &signed } else { a };
                let magnitude = number.magnitude();
                // Of what lies below the leading 64 bits, it only matters whether any is set.
                let dropped = magnitude.bits().saturating_sub(64);
                let sticky = magnitude.trailing_zeros().is_some_and(|zeros| zeros < dropped);
                let leading = u64::try_from(magnitude >> dropped).ok()? | u64::from(sticky);
                let rounded = if self.width == 32 { (leading as f32).into() } else { leading as f64 };
                let value = libm::scalbn(if *number < BigInt::ZERO { -rounded } else { rounded }, dropped as i32);
                unless(breaks_nneg, self.mode.format(self.width).round(value).into())
            }
            CastOp::FpToUi | CastOp::FpToSi => {
                let value = self.mode.format(self.from[0]).value(a.try_into().ok()?).trunc();
                let (fraction, exponent) = libm::frexp(value);
                let digits = BigInt::from(libm::scalbn(fraction, 53) as i64);
                let whole = digits << exponent.max(0) >> 53;
                unless(!value.is_finite() || !fits(&whole, self.width, op == CastOp::FpToSi), whole)
            }
            _ => return None,
        })
    }

    fn intrinsic(&self, intrinsic: Intrinsic, operands: &[BigInt], [x, y]: [BigInt; 2]) -> Option<WideResult> {
        use Intrinsic::*;
        let width = self.from[0];
        let a = &operands[0];
        let b = &operands[operands.len().min(2) - 1];
        let is_flagged = *b != BigInt::ZERO;
        let saturated = |value: BigInt, is_signed| {
            let [least, most] = limits(width, is_signed);
            value.clamp(least, most)
        };
        let reversed = |unit: u32| {
            (0..width / unit)
                .fold(BigInt::ZERO, |all, index| (all << unit) | ((a >> (index * unit)) & (power(unit) - 1)))
        };
        let overflowing = |value: BigInt, is_signed| match self.operation {
            Operation::Second(_) => u8::from(!fits(&value, width, is_signed)).into(),
            _ => value,
        };
        Some(WideResult::Value(match intrinsic {
            Abs => return Some(unless(is_flagged && !fits(&-&x, width, true), x.clone().max(-x))),
            Ctlz | Cttz if is_flagged && *a == BigInt::ZERO => return Some(WideResult::Poison),
            Ctlz => (u64::from(width) - a.bits()).into(),
            Cttz => a.trailing_zeros().unwrap_or(width.into()).into(),
            Ctpop => a.magnitude().count_ones().into(),
            Bswap => reversed(8),
            Bitreverse => reversed(1),
            SMax => x.max(y),
            SMin => x.min(y),
            UMax => a.max(b).clone(),
            UMin => a.min(b).clone(),
            SCmp => (x.cmp(&y) as i8).into(),
            UCmp => (a.cmp(b) as i8).into(),
            Fshl | Fshr => {
                let count = u32::try_from(&operands[2] % width).ok()?;
                ((a << width) | b) >> if intrinsic == Fshl { width - count } else { count }
            }
            SAddSat => saturated(x + y, true),
            SSubSat => saturated(x - y, true),
            UAddSat => saturated(a + b, false),
            USubSat => saturated(a - b, false),
            SAddWithOverflow => overflowing(x + y, true),
            SSubWithOverflow => overflowing(x - y, true),
            SMulWithOverflow => overflowing(x * y, true),
            UAddWithOverflow => overflowing(a + b, false),
            USubWithOverflow => overflowing(a - b, false),
            UMulWithOverflow => overflowing(a * b, false),
            _ => return None,
        }))
    }
}
