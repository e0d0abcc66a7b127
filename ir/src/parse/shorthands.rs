//! CDNA's intrinsics that are shorthand for plain arithmetic, written out.

use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shorthand {
    TruthTable,
    NextRandom,
    /// Two arithmetic shifts, clamped to this range of a byte and packed.
    ShiftAndPack(i128, i128),
    /// No manual gives its rounding, so it is left to this instruction.
    Dot(&'static str),
}

impl Shorthand {
    pub fn from_name(stem: &str) -> Option<Shorthand> {
        Some(match stem.strip_prefix("amdgcn.")? {
            "bitop3" => Shorthand::TruthTable,
            "prng.b32" => Shorthand::NextRandom,
            "ashr.pk.i8.i32" => Shorthand::ShiftAndPack(-128, 127),
            "ashr.pk.u8.i32" => Shorthand::ShiftAndPack(0, 255),
            "fdot2" => Shorthand::Dot("v_dot2_f32_f16"),
            "fdot2.f32.bf16" | "fdot2c.f32.bf16" => Shorthand::Dot("v_dot2_f32_bf16"),
            _ => return None,
        })
    }

    /// None if the operands do not fit.
    pub fn expand(self, b: &mut Builder, args: &[Value], ty: Type) -> Option<Op> {
        let all_are = |b: &Builder, values: &[Value], ty| values.iter().all(|&value| b.ty(value) == ty);
        let value = match (self, args) {
            (Shorthand::TruthTable, &[x, y, z, table])
                if all_are(b, &args[..3], ty) && b.types.int_bits(ty).is_some() =>
            {
                let table = b.as_int(table)?;
                let mut all = b.int(ty, 0);
                for row in (0..8).filter(|row| (table >> row) & 1 != 0) {
                    let [x, y, z] =
                        [(x, 4), (y, 2), (z, 1)].map(|(it, bit)| if row & bit != 0 { it } else { b.not(it) });
                    let both = b.binary(BinOp::And, x, y);
                    let term = b.binary(BinOp::And, both, z);
                    all = b.binary(BinOp::Or, all, term);
                }
                all
            }
            (Shorthand::NextRandom, &[seed]) if all_are(b, args, Type::I32) => {
                let sign = b.binary_imm(BinOp::AShr, seed, 31);
                let taps = b.binary_imm(BinOp::And, sign, 197);
                let shifted = b.binary_imm(BinOp::Shl, seed, 1);
                b.binary(BinOp::Xor, shifted, taps)
            }
            (Shorthand::ShiftAndPack(least, most), &[low, high, count]) if all_are(b, args, Type::I32) => {
                let count = b.binary_imm(BinOp::And, count, 31);
                let bytes = [low, high].map(|value| {
                    let mut value = b.binary(BinOp::AShr, value, count);
                    for (bound, limit) in [(Intrinsic::SMax, least), (Intrinsic::SMin, most)] {
                        let limit = b.int(Type::I32, limit);
                        value = b.intrinsic(bound, Type::I32, &[value, limit]);
                    }
                    b.resize(value, Type::I8, false)
                });
                b.build_vector(&bytes)
            }
            (Shorthand::Dot(mnemonic), &[x, y, sum, clamps]) => {
                let clamp = if b.as_int(clamps)? != 0 { " clamp" } else { "" };
                let asm =
                    InlineAsm { template: format!("{mnemonic} $0, $1, $2, $3{clamp}"), constraints: "=v,v,v,v".into() };
                return Some(Op::InlineAsm { asm: Box::new(asm), args: vec![x, y, sum] });
            }
            _ => return None,
        };
        Some(Op::Cast { op: CastOp::Bitcast, value })
    }
}
