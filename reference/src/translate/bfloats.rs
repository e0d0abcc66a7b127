//! `bfloat` is the high half of a `float`. Its arithmetic is that of floats, rounded once more: they have over twice
//! its digits, so that is as good as rounding once.

use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::{Parts, Translator};
use crate::arithmetic::{Bfloat, Compute, Floats, Freedom, Latitude, Operation};
use crate::routine::Operand;
use crate::value::{Cause, Scalar};

impl Translator<'_> {
    pub(super) fn is_bfloat(&self, ty: Type) -> bool {
        self.module.types.scalar(ty) == Type::BFLOAT
    }

    pub(super) fn widened(&mut self, bfloat: Operand) -> Operand {
        let zero = self.number(0u8);
        self.repack(&[zero, bfloat], &[16, 16], &[32])[0]
    }

    fn rounded(&mut self, how: Bfloat, from: u32, operands: &[Operand], flags: Flags) -> Operand {
        let freedom = if self.launch.is_foreign() { Freedom::All } else { Freedom::None };
        let latitude = Latitude { freedom, ..Latitude::default() };
        self.compute(
            Compute { flags, latitude, ..self.launch.compute(Operation::Bfloat(how), from).giving(16) },
            operands,
        )
    }

    /// One element. `types` has the result's type and then the operands', all scalar.
    pub(super) fn on_bfloats(
        &mut self,
        operation: Operation,
        types: &[Type],
        operands: &[Operand],
        flags: Flags,
    ) -> Result<Operand> {
        let flags = flags | self.float_flags;
        let from = self.shape(types[1])?.width;
        let mut wide = Parts::from(operands);
        let floats = types[1..].iter().take(operands.len()).take_while(|&&ty| ty == Type::BFLOAT).count();
        for operand in &mut wide[..floats] {
            *operand = self.widened(*operand);
        }
        let is_bitwise = matches!(operation, Operation::FNeg | Operation::Intrinsic(Fabs | Copysign));
        let is_free = flags.has_any(Flags::FAST.without(Flags::NNAN | Flags::NINF | Flags::NSZ))
            || operation == Operation::Intrinsic(FMulAdd);
        // Such a result may keep more digits than its type has, and no interval of bfloats is followed.
        if self.launch.is_foreign() && is_free && !is_bitwise && types[0] == Type::BFLOAT {
            return Ok(self.constant(Scalar::open(0, 16, Cause::Unbounded)));
        }
        let gives_bfloat = types[0] == Type::BFLOAT;
        let width = if gives_bfloat { 32 } else { self.shape(types[0])?.width };
        let sides = Floats {
            operands: floats as u8,
            arity: operands.len() as u8,
            result: gives_bfloat || self.is_float(types[0]),
        };
        let on_floats = |this: &mut Self, operation| {
            let compute = Compute { flags, ..this.launch.compute(operation, 32).giving(width) };
            let compute = this.with_latitude(compute, sides, &[]);
            this.float_operation(compute, &wide)
        };
        Ok(match operation {
            Operation::Cast(CastOp::FpExt) if width == 32 => self.handed_on(wide, Type::FLOAT, flags)?[0],
            Operation::Cast(CastOp::FpTrunc) => {
                let value = self.handed_on(wide, types[1], flags)?;
                self.rounded(Bfloat::FromFloat, from, &value, flags)
            }
            Operation::Cast(CastOp::SiToFp) => self.rounded(Bfloat::FromSigned, from, operands, flags),
            Operation::Cast(CastOp::UiToFp) => self.rounded(Bfloat::FromUnsigned, from, operands, flags),
            Operation::Intrinsic(Fma | FMulAdd) => self.rounded(Bfloat::Fma, 32, &wide, flags),
            _ if is_bitwise => {
                let result = on_floats(self, operation);
                self.repack(&[result], &[32], &[16, 16])[1]
            }
            _ if gives_bfloat => {
                let result = on_floats(self, operation);
                self.rounded(Bfloat::FromFloat, 32, &[result], flags)
            }
            _ => on_floats(self, operation),
        })
    }
}
