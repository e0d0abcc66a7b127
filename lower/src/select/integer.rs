//! Integer operations and casts.

use gcnsim_ir::{BinOp, CastOp, Intrinsic, Op, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::Result;

use super::arithmetic::Shift;
use super::builder::{Builder, ONES, Part, Part::Const, Parts, ZERO, pair};
use super::selector::Selector;

fn shift_kind(op: BinOp) -> Option<Shift> {
    match op {
        BinOp::Shl => Some(Shift::Left),
        BinOp::LShr => Some(Shift::Right),
        BinOp::AShr => Some(Shift::RightSigned),
        _ => None,
    }
}

type Combine = fn(&mut Builder, Part, Part) -> Part;

fn bitwise(op: BinOp) -> Option<(Combine, gcnsim_isa::Op)> {
    match op {
        BinOp::And => Some((Builder::and, SAndB64)),
        BinOp::Or => Some((Builder::or, SOrB64)),
        BinOp::Xor => Some((Builder::xor, SXorB64)),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn integer_binary(&mut self, op: BinOp, ty: Type, lhs: Value, rhs: Value) -> Result<Parts> {
        let a = self.value(lhs);
        let b = self.value(rhs);
        let one = |part| Parts::from_elem(part, 1);
        Ok(match (ty, op, bitwise(op), shift_kind(op)) {
            (Type::I1, _, Some((_, on_masks)), _) => self.b.mask_logic(on_masks, pair(&a), pair(&b))[..].into(),
            (Type::I32, BinOp::And, ..) if let Some(field) = self.bit_field(lhs, rhs) => one(field),
            (Type::I32 | Type::I64, _, Some((on_dwords, _)), _) => {
                a.into_iter().zip(b).map(|(a, b)| on_dwords(&mut self.b, a, b)).collect()
            }
            (Type::I32, _, _, Some(kind)) => one(self.b.shift(kind, a[0], b[0])),
            (Type::I32, BinOp::Add, ..) => one(self.b.add(a[0], b[0])),
            (Type::I32, BinOp::Sub, ..) => one(self.b.sub(a[0], b[0])),
            (Type::I32, BinOp::Mul, ..) => one(self.b.mul(a[0], b[0])),
            (Type::I64, _, _, Some(kind)) => self.b.shift64(kind, pair(&a), b[0])[..].into(),
            (Type::I64, BinOp::Add, ..) => self.b.add64(pair(&a), pair(&b))[..].into(),
            (Type::I64, BinOp::Sub, ..) => self.b.sub64(pair(&a), pair(&b))[..].into(),
            (Type::I64, BinOp::Mul, ..) if self.is_signed_dword(lhs) && self.is_signed_dword(rhs) && a[1] != ZERO => {
                self.b.signed_product(a[0], b[0])[..].into()
            }
            (Type::I64, BinOp::Mul, ..) => self.b.mul64(pair(&a), pair(&b))[..].into(),
            _ => return self.unsupported_on(op.name(), ty),
        })
    }

    /// `(x >> c) & mask`, for a mask of low bits.
    fn bit_field(&mut self, shifted: Value, mask: Value) -> Option<Part> {
        let &Op::Binary { op: BinOp::LShr, lhs, rhs } = self.definition(shifted)? else { return None };
        let offset = self.module.as_int(rhs)?;
        let mask = self.module.as_int(mask)?;
        let width = mask.trailing_ones();
        (width > 0 && mask >> width == 0 && offset + u128::from(width) < 32).then(|| {
            let value = self.dword(lhs);
            self.b.field(value, offset as u32, width, false)
        })
    }

    fn is_signed_dword(&self, value: Value) -> bool {
        match self.definition(value) {
            Some(&Op::Cast { op: CastOp::SExt, value }) => self.module.types.bits(self.ty(value)) <= 32,
            _ => self.module.as_signed(value).is_some_and(|number| i32::try_from(number).is_ok()),
        }
    }

    /// A scalar integer or pointer, extended or cut to whole dwords.
    pub(super) fn extended(&mut self, value: Value, dwords: usize, signed: bool) -> Parts {
        let bits = self.module.types.bits(self.ty(value)) as u32;
        let mut parts = self.value(value);
        if bits == 1 {
            let set = if signed { ONES } else { Const(1) };
            parts = self.b.choose(pair(&parts), self.is_uniform(value), &[set], &[ZERO]);
        } else if !(bits.is_multiple_of(32) || signed && self.loads_signed(value)) {
            let top = parts.len() - 1;
            parts[top] = self.b.field(parts[top], 0, bits % 32, signed);
        }
        let fill = if dwords > parts.len() { self.b.extend(parts[parts.len() - 1], signed)[1] } else { ZERO };
        parts.resize(dwords, fill);
        parts
    }

    pub(super) fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Result<Parts> {
        let types = &self.module.types;
        let from = self.ty(value);
        match op {
            CastOp::Bitcast => {
                let parts = self.value(value);
                let dwords = self.pack(from, &parts);
                Ok(self.unpack(to, &dwords))
            }
            _ if types.vector_len(to).is_some() => self.unsupported_on(op.name(), to),
            CastOp::AddrSpaceCast => self.space_cast(value, to, true),
            CastOp::Trunc | CastOp::PtrToInt if to == Type::I1 => {
                let dwords = self.value(value);
                Ok(self.unpack(to, &dwords))
            }
            CastOp::Trunc => Ok(self.value(value)[..self.width(to)].into()),
            CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr => {
                Ok(self.extended(value, self.width(to), op == CastOp::SExt))
            }
            _ => self.float_cast(op, value, to),
        }
    }

    /// The generic intrinsics on `i32`; none for any other.
    pub(super) fn integer_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Part> {
        args.first().filter(|&&first| self.ty(first) == Type::I32)?;
        let parts: Parts = args.iter().map(|&arg| self.dword(arg)).collect();
        let a = parts[0];
        let b = &mut self.b;
        let most = |b: &Builder| parts.iter().map(|&part| u64::from(b.bound(part))).collect::<Vec<_>>();
        Some(match intrinsic {
            Intrinsic::SMax => b.either(SMaxI32, VMaxI32, &parts),
            Intrinsic::SMin => b.either(SMinI32, VMinI32, &parts),
            Intrinsic::UMax => b.either(SMaxU32, VMaxU32, &parts),
            Intrinsic::UMin => {
                let least = b.either(SMinU32, VMinU32, &parts);
                b.bounded(least, most(b).into_iter().min()?)
            }
            Intrinsic::Abs if a.is_vector() => {
                let negated = b.sub(ZERO, a);
                b.vector_of(VMaxI32, &[a, negated])
            }
            Intrinsic::Abs => b.scalar(SAbsI32, &[&[a]])[0],
            Intrinsic::Ctpop => {
                let count = if a.is_vector() {
                    b.vector_of(VBcntU32B32, &[a, ZERO])
                } else {
                    b.scalar(SBcnt1I32B32, &[&[a]])[0]
                };
                b.bounded(count, 32)
            }
            Intrinsic::Ctlz | Intrinsic::Cttz => {
                let found = match intrinsic {
                    Intrinsic::Ctlz => b.either(SFlbitI32B32, VFfbhU32, &[a]),
                    _ => b.either(SFf1I32B32, VFfblB32, &[a]),
                };
                if parts[1] == ZERO { b.either(SMinU32, VMinU32, &[found, Const(32)]) } else { found }
            }
            Intrinsic::Bitreverse => b.either(SBrevB32, VBfrevB32, &[a]),
            Intrinsic::Sffbh => b.either(SFlbitI32, VFfbhI32, &[a]),
            Intrinsic::Fshr => b.vector_of(VAlignbitB32, &parts),
            _ => return None,
        })
    }
}
