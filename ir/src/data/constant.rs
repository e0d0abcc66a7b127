//! Interned constants. Equal constants have equal handles, and a constant's parts have smaller handles than it has.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::{Flags, FuncId, GlobalId, MAX_INT_BITS, Op, Type, TypeKind, Types, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstId(u32);
entity_impl!(ConstId, "const");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A scalar integer, zero-extended from its width.
    Int(u128),
    /// One of more than 128 bits: all its 64-bit words, lowest first.
    Wide(Vec<u64>),
    /// A scalar float's bits, in its own format.
    Float(u64),
    /// `null` or `zeroinitializer`. Never of a scalar integer or float type.
    Zero,
    Undef,
    Poison,
    /// Every member of a vector, array or struct.
    Aggregate(Vec<ConstId>),
    /// An array of `i8`, written `c"..."`.
    Bytes(Vec<u8>),
    Global(GlobalId),
    Function(FuncId),
    /// A constant expression: an operation whose operands are all [`Value::Const`].
    Expr(Op, Flags),
    /// One that parses and does not run, as it is spelt: an `fp128`, metadata.
    Other(String),
}

impl Constant {
    /// The low bits of a number.
    pub fn wide(number: &BigInt, width: u32) -> Constant {
        let mut words = (number & ((BigInt::from(1) << width) - 1u8)).to_u64_digits().1;
        words.resize(width.div_ceil(64) as usize, 0);
        Constant::Wide(words)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Constants {
    entries: PrimaryMap<ConstId, (Type, Constant)>,
    interned: FxHashMap<(Type, Constant), ConstId>,
}

impl Index<ConstId> for Constants {
    type Output = Constant;

    fn index(&self, id: ConstId) -> &Constant {
        &self.entries[id].1
    }
}

impl Constants {
    pub fn intern(&mut self, ty: Type, constant: Constant) -> ConstId {
        *self.interned.entry((ty, constant)).or_insert_with_key(|key| self.entries.push(key.clone()))
    }

    pub fn type_of(&self, id: ConstId) -> Type {
        self.entries[id].0
    }

    /// All handles, each after its parts.
    pub fn ids(&self) -> impl Iterator<Item = ConstId> + use<> {
        self.entries.keys()
    }

    /// Visits the constants that this one is directly made of.
    pub fn for_each_part(&self, id: ConstId, mut visit: impl FnMut(ConstId)) {
        match &self[id] {
            Constant::Aggregate(members) => members.iter().copied().for_each(visit),
            Constant::Expr(op, _) => op.for_each_operand(|operand| {
                if let Value::Const(part) = operand {
                    visit(part);
                }
            }),
            _ => {}
        }
    }

    /// The scalar with these low bits, or a vector filled with it. The element is an integer or a float.
    /// An integer of more than 128 bits gets their sign in the rest.
    pub fn with_bits(&mut self, types: &Types, ty: Type, bits: u128) -> ConstId {
        let low = |width: u64| if width >= 128 { bits } else { bits & ((1 << width) - 1) };
        match types[ty] {
            TypeKind::Vector { element, len } => {
                let element = self.with_bits(types, element, bits);
                self.intern(ty, Constant::Aggregate(vec![element; len as usize]))
            }
            TypeKind::Int(width @ 129..=MAX_INT_BITS) => self.intern(ty, Constant::wide(&(bits as i128).into(), width)),
            TypeKind::Int(width) => self.intern(ty, Constant::Int(low(width.into()))),
            _ => self.intern(ty, Constant::Float(low(types.bits(ty)) as u64)),
        }
    }

    /// The value of any type whose bits are all zero.
    pub fn zero(&mut self, types: &Types, ty: Type) -> ConstId {
        if types.int_bits(ty).is_some() || types.is_float(ty) || ty == Type::BFLOAT {
            self.with_bits(types, ty, 0)
        } else {
            self.intern(ty, Constant::Zero)
        }
    }

    /// A member of a vector, array or struct, however that is spelt; `None` for an expression or past the end.
    pub fn member(&mut self, types: &Types, id: ConstId, index: u64) -> Option<ConstId> {
        let (ty, _) = types.member(self.type_of(id), index)?;
        match &self[id] {
            Constant::Aggregate(members) => members.get(index as usize).copied(),
            Constant::Bytes(bytes) => Some(self.intern(ty, Constant::Int((*bytes.get(index as usize)?).into()))),
            Constant::Zero => Some(self.zero(types, ty)),
            same @ (Constant::Undef | Constant::Poison) => Some(self.intern(ty, same.clone())),
            _ => None,
        }
    }
}
