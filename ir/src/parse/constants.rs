//! Constants and constant expressions.

use gcnsim_isa::{Diagnostic, Result};
use num_bigint::BigInt;

use super::lexer::{Kind, unescape};
use super::{Parser, Symbol, bare, floats};
use crate::*;

/// The operations in one constant expression, with its aliases written out.
const MAX_EXPRESSION_WEIGHT: u32 = 256;
/// A splat is written out, so a short line can take much memory.
const MAX_SPLATTED: u64 = 1 << 22;

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<ConstId> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<ConstId> {
        let start = self.position;
        let id = match (self.kind(), self.peek()) {
            (Kind::Global, _) => self.symbol()?,
            (Kind::Open, _) => self.nested(|p| p.aggregate(ty))?,
            (_, "splat") => self.nested(|p| p.splat(ty))?,
            (_, "dso_local_equivalent" | "no_cfi") => {
                self.advance();
                self.symbol()?
            }
            _ => match self.literal(ty)? {
                Some(id) => id,
                None => self.constant_expression()?,
            },
        };
        self.check_type(self.module.constants.type_of(id), ty, start)?;
        Ok(id)
    }

    pub(super) fn check_type(&self, found: Type, expected: Type, start: usize) -> Result<()> {
        if found == expected {
            return Ok(());
        }
        let [found, expected] = [found, expected].map(|ty| self.module.types.display(ty));
        Err(self.error_from(start, format!("this has type `{found}`, but `{expected}` is expected")))
    }

    fn not_of_type(&self, ty: Type) -> Diagnostic {
        self.expected(&format!("a value of type `{}`", self.module.types.display(ty)))
    }

    fn literal(&mut self, ty: Type) -> Result<Option<ConstId>> {
        let text = self.peek();
        let types = &self.module.types;
        let is_integer = self.kind() == Kind::Int || text.starts_with("u0x") || text.starts_with("s0x");
        let constant = match (text, &types[ty]) {
            (_, TypeKind::Void) => None,
            (_, &TypeKind::Int(bits)) if is_integer => integer(text, bits),
            (_, TypeKind::Other { .. }) if self.kind() == Kind::Float || text == "none" => {
                Some(Constant::Other(text.into()))
            }
            _ if self.kind() == Kind::Float && types.is_any_float(ty) => Some(Constant::Float(self.float(ty)?)),
            ("true" | "false", TypeKind::Int(1)) => Some(Constant::Int((text == "true").into())),
            ("undef", _) => Some(Constant::Undef),
            ("poison", _) => Some(Constant::Poison),
            ("null", TypeKind::Ptr(_)) | ("zeroinitializer", _) => {
                self.advance();
                return Ok(Some(self.module.constants.zero(&self.module.types, ty)));
            }
            ("c", _) => return self.byte_string().map(Some),
            _ if self.starts_expression() => return Ok(None),
            _ => None,
        };
        let constant = constant.ok_or_else(|| self.not_of_type(ty))?;
        self.advance();
        Ok(Some(self.module.constants.intern(ty, constant)))
    }

    fn byte_string(&mut self) -> Result<ConstId> {
        self.advance();
        let bytes = unescape(self.expect_kind(Kind::String, "a string")?);
        let ty = self.module.types.array(Type::I8, bytes.len() as u64);
        Ok(self.module.constants.intern(ty, Constant::Bytes(bytes)))
    }

    fn float(&self, ty: Type) -> Result<u64> {
        let text = self.peek();
        floats::bits(text, ty)
            .ok_or_else(|| self.error(format!("`{text}` is not a `{}`", self.module.types.display(ty))))
    }

    fn symbol(&mut self) -> Result<ConstId> {
        let name = self.peek();
        let (ty, constant) = match self.symbols.get(bare(name)).copied() {
            Some(Symbol::Global(id)) => (self.module.types.ptr(self.module.globals[id].space), Constant::Global(id)),
            Some(Symbol::Function(id)) => (Type::PTR_FLAT, Constant::Function(id)),
            Some(Symbol::ResolvedAlias(id)) => (self.module.constants.type_of(id), self.module.constants[id].clone()),
            Some(Symbol::Alias(position)) => {
                let id = self.detour(position, |p| p.nested(Self::aliasee))?;
                self.symbols.insert(bare(name), Symbol::ResolvedAlias(id));
                return self.symbol();
            }
            Some(Symbol::Intrinsic(_)) => return Err(self.error("the address of an intrinsic cannot be taken")),
            None if name.starts_with("@llvm.") => {
                let id = self.declare(bare(name));
                self.symbols.insert(bare(name), Symbol::Function(id));
                return self.symbol();
            }
            None => {
                let mut known: Vec<&str> = self.symbols.keys().copied().collect();
                known.sort_unstable();
                return Err(self.error(format!("`{name}` is not defined")).suggest(bare(name), known));
            }
        };
        self.advance();
        Ok(self.module.constants.intern(ty, constant))
    }

    fn splat(&mut self, ty: Type) -> Result<ConstId> {
        let len = self.module.types.vector_len(ty).ok_or_else(|| self.not_of_type(ty))?;
        self.splatted += u64::from(len);
        if self.splatted > MAX_SPLATTED {
            return Err(self.error(format!("the number of elements of all splats exceeds limit {MAX_SPLATTED}")));
        }
        self.advance();
        let start = self.position + 1;
        let element = self.parenthesized(Self::typed_constant)?;
        self.check_type(self.module.constants.type_of(element), self.module.types.scalar(ty), start)?;
        Ok(self.compound(ty, Constant::Aggregate(vec![element; len as usize])))
    }

    fn aggregate(&mut self, ty: Type) -> Result<ConstId> {
        let start = self.position;
        let (open, close, packed) = match self.module.types[ty] {
            TypeKind::Vector { .. } => ("<", ">", false),
            TypeKind::Array { .. } => ("[", "]", false),
            TypeKind::Struct { packed, .. } => ("{", "}", packed),
            _ => return Err(self.not_of_type(ty)),
        };
        if packed {
            self.expect("<")?;
        }
        self.expect(open)?;
        let mut index = 0;
        let members = self.list(close, |p| {
            let start = p.position;
            let member = p.typed_constant()?;
            if let Some((expected, _)) = p.module.types.member(ty, index) {
                p.check_type(p.module.constants.type_of(member), expected, start)?;
            }
            index += 1;
            Ok(member)
        })?;
        if packed {
            self.expect(">")?;
        }
        let count = self.module.types.member_count(ty);
        if index != count {
            return Err(self.error_from(start, format!("this has {index} members, but its type has {count}")));
        }
        Ok(self.compound(ty, Constant::Aggregate(members)))
    }

    fn compound(&mut self, ty: Type, constant: Constant) -> ConstId {
        let mut weight = u32::from(matches!(constant, Constant::Expr(..)));
        let id = self.module.constants.intern(ty, constant);
        self.module.constants.for_each_part(id, |part| weight = weight.saturating_add(self.weights[part]));
        self.weights[id] = weight;
        id
    }

    fn starts_expression(&self) -> bool {
        let word = self.peek();
        BinOp::from_name(word).is_some()
            || CastOp::from_name(word).is_some()
            || matches!(word, "getelementptr" | "icmp" | "fcmp" | "select" | "fneg" | "ptrtoaddr")
            || matches!(word, "extractelement" | "insertelement" | "shufflevector")
    }

    pub(super) fn constant_expression(&mut self) -> Result<ConstId> {
        let start = self.position;
        let outer = std::mem::replace(&mut self.body.in_constant, true);
        let inst = self.nested(Self::operation)?;
        self.body.in_constant = outer;
        verify::check_expression(&self.module, &inst).map_err(|error| error.or_at(self.span_from(start)))?;
        if let Op::Cast { op: CastOp::Bitcast, value: Value::Const(source) } = inst.op
            && self.module.constants.type_of(source) == inst.ty
        {
            return Ok(source);
        }
        let id = self.compound(inst.ty, Constant::Expr(inst.op, inst.flags));
        if self.weights[id] > MAX_EXPRESSION_WEIGHT {
            let message = format!("the size of this constant expression exceeds limit {MAX_EXPRESSION_WEIGHT}");
            return Err(self.error_from(start, message));
        }
        Ok(id)
    }
}

/// Like LLVM, keeps the low bits of a number that is too wide.
fn integer(text: &str, bits: u32) -> Option<Constant> {
    if let Ok(short) = text.parse::<i64>()
        && bits <= 128
    {
        return Some(Constant::Int(i128::from(short) as u128 & (u128::MAX >> (128 - bits))));
    }
    let (digits, radix) = text.split_once("0x").map_or((text.trim_start_matches('-'), 10), |(_, digits)| (digits, 16));
    if bits > MAX_INT_BITS || digits.len() > MAX_INT_BITS as usize {
        return Some(Constant::Other(text.into()));
    }
    let mut value = BigInt::parse_bytes(digits.as_bytes(), radix)?;
    if text.starts_with('-') {
        value = -value;
    } else if text.starts_with('s') && value.bits() > 0 {
        value -= BigInt::from(1) << value.bits();
    }
    if bits > 128 {
        return Some(Constant::wide(&value, bits));
    }
    u128::try_from(value & BigInt::from(u128::MAX >> (128 - bits))).ok().map(Constant::Int)
}
