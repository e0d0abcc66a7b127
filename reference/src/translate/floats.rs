//! Float operations, with the steps that say what their flags and the IR leave open.

use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::{Parts, Translator};
use crate::Mode;
use crate::arithmetic::{Compute, Operation};
use crate::routine::Operand;

/// Which sides of an operation are floats.
#[derive(Clone, Copy)]
pub(super) struct Floats {
    /// The first so many.
    pub operands: usize,
    pub result: bool,
}

impl Floats {
    pub fn all(operands: usize) -> Floats {
        Floats { operands, result: true }
    }
}

impl Translator<'_> {
    fn is_foreign(&self) -> bool {
        self.launch.options.mode == Mode::VerifyForeign
    }

    fn with_flags(&mut self, operation: Operation, width: u32, flags: Flags, value: Operand) -> Operand {
        self.compute(Compute { flags, ..Compute::new(operation, width) }, &[value])
    }

    /// Poison in place of what `nnan` and `ninf` exclude.
    pub(super) fn exclude(&mut self, value: Operand, width: u32, flags: Flags) -> Operand {
        if flags.has_any(Flags::NNAN | Flags::NINF) {
            self.with_flags(Operation::Exclude, width, flags, value)
        } else {
            value
        }
    }

    /// What fast-math flags do to an operation that only hands a value on.
    pub(super) fn pass_on(&mut self, value: Operand, width: u32, flags: Flags) -> Operand {
        let value = self.exclude(value, width, flags);
        if self.is_foreign() && flags.has(Flags::NSZ) {
            self.with_flags(Operation::Loosen, width, Flags::NSZ, value)
        } else {
            value
        }
    }

    /// `alternatives` are other results that the IR allows.
    pub(super) fn float_operation(
        &mut self,
        compute: Compute,
        operands: &[Operand],
        floats: Floats,
        alternatives: &[Operand],
    ) -> Operand {
        use Intrinsic::*;
        let Compute { operation, from, width, flags, mode } = compute;
        let mut operands = Parts::from(operands);
        for operand in &mut operands[..floats.operands] {
            *operand = self.exclude(*operand, from, flags);
        }
        let mut result = self.compute(compute, &operands);
        if matches!(operation, Operation::FNeg | Operation::Intrinsic(Fabs | Copysign)) {
            return self.pass_on(result, width, flags);
        }
        if self.is_foreign() {
            // A compiler may fold an operation without flushing.
            let unflushed = mode.without_flushing().map(|mode| self.compute(Compute { mode, ..compute }, &operands));
            let either = Compute::new(Operation::Either, if floats.result { width } else { 1 }).giving(width);
            for other in alternatives.iter().copied().chain(unflushed) {
                result = self.compute(either, &[result, other]);
            }
            if floats.result {
                let loose = if is_approximate(operation, flags) { Flags::AFN } else { Flags::NONE };
                result = self.with_flags(Operation::Loosen, width, loose | flags & Flags::NSZ, result);
            }
        }
        if floats.result { self.exclude(result, width, flags) } else { result }
    }

    pub(super) fn float_binary(&mut self, op: BinOp, sides: [Value; 2], flags: Flags) -> Result<Parts> {
        let compute = Compute { flags, ..self.launch.compute(Operation::Binary(op), self.width(sides[0])?) };
        let mut operands = self.all_values(&sides)?;
        if self.is_foreign() && flags.has(Flags::CONTRACT) && matches!(op, BinOp::FAdd | BinOp::FSub) {
            for side in 0..2 {
                operands.extend(self.fused(op, sides, side)?);
            }
        }
        Ok(self.elementwise(&operands, |this, all| this.float_operation(compute, &all[..2], Floats::all(2), &all[2..])))
    }

    /// A sum or difference with the product on one of its sides not rounded, if that side is one.
    fn fused(&mut self, op: BinOp, sides: [Value; 2], side: usize) -> Result<Option<Parts>> {
        let (mut product, mut negates) = (sides[side], op == BinOp::FSub && side == 1);
        let (lhs, rhs) = loop {
            let Value::Inst(id) = product else { return Ok(None) };
            match self.func[id].op {
                Op::FNeg(inner) => (product, negates) = (inner, !negates),
                Op::Cast { op: CastOp::FpExt, value } => product = value,
                Op::Binary { op: BinOp::FMul, lhs, rhs } if self.func[id].flags.has(Flags::CONTRACT) => {
                    break (lhs, rhs);
                }
                _ => return Ok(None),
            }
        };
        let (narrow, width) = (self.width(lhs)?, self.width(sides[0])?);
        let operands = self.all_values(&[lhs, rhs, sides[1 - side]])?;
        Ok(Some(self.elementwise(&operands, |this, operands| {
            let extend = this.launch.compute(Operation::Cast(CastOp::FpExt), narrow).giving(width);
            let [a, b] = [operands[0], operands[1]]
                .map(|factor| if narrow < width { this.compute(extend, &[factor]) } else { factor });
            let mut negated =
                |value, negates| if negates { this.apply(Operation::FNeg, width, &[value]) } else { value };
            let operands = [negated(a, negates), b, negated(operands[2], op == BinOp::FSub && side == 0)];
            this.apply(Operation::Intrinsic(Intrinsic::Fma), width, &operands)
        })))
    }

    /// One element of an intrinsic that takes floats.
    pub(super) fn float_intrinsic(&mut self, compute: Compute, operands: &[Operand], floats: Floats) -> Operand {
        use Intrinsic::*;
        let width = compute.width;
        let mut alternatives = Parts::new();
        match compute.operation {
            _ if !self.is_foreign() => {}
            Operation::Intrinsic(FMulAdd) => {
                let product = self.apply(Operation::Binary(BinOp::FMul), width, &operands[..2]);
                alternatives.push(self.apply(Operation::Binary(BinOp::FAdd), width, &[product, operands[2]]));
            }
            // Either zero may win, and a signalling NaN may count as a quiet one.
            Operation::Intrinsic(extreme @ (MinNum | MaxNum)) => {
                let (same, opposite) =
                    if extreme == MinNum { (MinimumNum, MaximumNum) } else { (MaximumNum, MinimumNum) };
                let tie =
                    self.compute(self.launch.compute(Operation::FCmp(FloatPredicate::Oeq), width).giving(1), operands);
                let [opposite, same] =
                    [opposite, same].map(|which| self.apply(Operation::Intrinsic(which), width, operands));
                alternatives.push(self.apply(Operation::Select, width, &[tie, opposite, same]));
            }
            _ => {}
        }
        let is_fused = compute.operation == Operation::Intrinsic(FMulAdd);
        let compute = if is_fused { Compute { operation: Operation::Intrinsic(Fma), ..compute } } else { compute };
        self.float_operation(compute, operands, floats, &alternatives)
    }
}

/// Whether a compiler may give a result that is merely near.
fn is_approximate(operation: Operation, flags: Flags) -> bool {
    use Intrinsic::*;
    let inexact = Flags::REASSOC | Flags::AFN | Flags::FPMATH;
    match operation {
        Operation::Binary(BinOp::FAdd | BinOp::FSub | BinOp::FMul) | Operation::Intrinsic(Fma) => {
            flags.has(Flags::REASSOC)
        }
        Operation::Binary(BinOp::FDiv) => flags.has_any(inexact | Flags::ARCP),
        Operation::Binary(BinOp::FRem) | Operation::Intrinsic(Sqrt) => flags.has_any(inexact),
        Operation::Cast(CastOp::FpTrunc) => flags.has(Flags::AFN),
        Operation::Intrinsic(intrinsic) => {
            (Exp..=Powi).contains(&intrinsic) || (Rcp..=AmdCos).contains(&intrinsic) || intrinsic == FDivFast
        }
        _ => false,
    }
}
