//! Types. A typed pointer loses its pointee, and an address space gets today's number.

use gcnsim_isa::Result;

use super::lexer::{Kind, unescape_text};
use super::{MAX_NESTING, Parser, bare};
use crate::{Space, Type, TypeKind};

pub const MAX_VECTOR_LEN: u32 = 1 << 16;
const MAX_INT_BITS: u32 = 1 << 23;
const MAX_TYPE_BYTES: u64 = 1 << 48;

/// How a file numbers the address spaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Numbering {
    #[default]
    Current,
    /// 2017: as today, but constant memory is 2 and GDS is 4.
    ConstantIsTwo,
    /// 2016, and SPIR: private is 0, constant 2, flat 4 and GDS 5.
    PrivateIsZero,
}

/// What a function type says besides its result.
pub struct Signature {
    pub fixed: u32,
    pub variadic: bool,
}

impl Parser<'_> {
    /// By the data layout; a file with none is old if it has typed pointers and uses the spaces in the old way.
    pub(super) fn detect_numbering(&self) -> Numbering {
        let positions = || 0..self.tokens.len();
        if let Some(position) = positions().find(|&position| self.text_at(position) == "datalayout") {
            let has = |entry: &str| self.text_at(position + 2).split(['-', '"']).any(|part| part.starts_with(entry));
            return match (has("p:32:32") && has("p1:64:64"), has("p2:64:64")) {
                (true, _) => Numbering::PrivateIsZero,
                (false, true) => Numbering::ConstantIsTwo,
                (false, false) => Numbering::Current,
            };
        }
        let has = |word: &str| positions().any(|position| self.text_at(position) == word);
        let names = |space| positions().any(|at| self.text_at(at) == "addrspace" && self.text_at(at + 2) == space);
        if !has("*") || has("ptr") {
            Numbering::Current
        } else if !names("5") && (has("alloca") || names("2")) {
            Numbering::PrivateIsZero
        } else if names("2") && !names("4") {
            Numbering::ConstantIsTwo
        } else {
            Numbering::Current
        }
    }

    /// An optional `addrspace(N)`.
    pub(super) fn address_space(&mut self) -> Result<Space> {
        let number = if self.eat("addrspace") { self.parenthesized(|p| p.number("an address space"))? } else { 0 };
        Ok(match (self.numbering, number) {
            (Numbering::PrivateIsZero, 0) => Space::PRIVATE,
            (Numbering::PrivateIsZero, 4) => Space::FLAT,
            (Numbering::PrivateIsZero, 5) | (Numbering::ConstantIsTwo, 4) => Space::REGION,
            (Numbering::PrivateIsZero | Numbering::ConstantIsTwo, 2) => Space::CONSTANT,
            _ => Space(number),
        })
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        let start = self.position;
        match self.type_or_signature()? {
            (ty, None) => Ok(ty),
            _ => Err(self.error_from(start, "a function type cannot stand here")),
        }
    }

    /// A type; or a function type, as its result and the rest.
    pub(super) fn type_or_signature(&mut self) -> Result<(Type, Option<Signature>)> {
        // A pointee is left unread, as it may be the struct that is being defined.
        let unread = self.kind() == Kind::Local && matches!(self.peek_second(), "*" | "addrspace");
        self.position += usize::from(unread);
        let mut ty = if unread { Type::VOID } else { self.base_type()? };
        let mut signature = None;
        loop {
            match self.peek() {
                "*" | "addrspace" => {
                    let space = self.address_space()?;
                    self.expect("*")?;
                    // Code has always had 64-bit addresses.
                    let is_code = signature.take().is_some();
                    ty = if is_code { Type::PTR_FLAT } else { self.module.types.ptr(space) };
                }
                "(" => signature = Some(self.nested(Self::signature)?),
                _ => return Ok((ty, signature)),
            }
        }
    }

    fn signature(&mut self) -> Result<Signature> {
        self.advance();
        let params = self.list(")", |p| if p.eat("...") { Ok(None) } else { p.ty().map(Some) })?;
        Ok(Signature { fixed: params.iter().flatten().count() as u32, variadic: params.contains(&None) })
    }

    pub(super) fn base_type(&mut self) -> Result<Type> {
        let start = self.position;
        let other = |text: &str, bits| TypeKind::Other { text: text.to_owned(), bits };
        let kind = match self.advance() {
            "i1" => return Ok(Type::I1),
            "i8" => return Ok(Type::I8),
            "i32" => return Ok(Type::I32),
            "i64" => return Ok(Type::I64),
            "void" => return Ok(Type::VOID),
            "half" => return Ok(Type::HALF),
            "float" => return Ok(Type::FLOAT),
            "double" => return Ok(Type::DOUBLE),
            "ptr" => return self.address_space().map(|space| self.module.types.ptr(space)),
            "bfloat" => return Ok(Type::BFLOAT),
            word @ ("fp128" | "ppc_fp128" | "x86_fp80") => other(word, 128),
            word @ ("metadata" | "token" | "label") => other(word, 0),
            "target" => {
                self.skip_arguments()?;
                other(&self.text[self.span_from(start).range()], 0)
            }
            "[" => self.nested(Self::array_type)?,
            "<" if self.peek() != "{" => self.nested(Self::vector_type)?,
            "<" | "{" => {
                self.position = start;
                self.struct_type(None)?
            }
            name if name.starts_with('%') => return self.named_type(name),
            word => {
                self.position = start;
                let bits = word.strip_prefix('i').and_then(|digits| digits.parse().ok());
                let bits =
                    bits.filter(|bits| (1..=MAX_INT_BITS).contains(bits)).ok_or_else(|| self.expected("a type"))?;
                self.advance();
                TypeKind::Int(bits)
            }
        };
        self.intern_type(kind, start)
    }

    fn intern_type(&mut self, kind: TypeKind, start: usize) -> Result<Type> {
        let ty = self.module.types.intern(kind);
        if self.module.types.size(ty) > MAX_TYPE_BYTES {
            return Err(self.error_from(start, format!("the size of this type exceeds limit {MAX_TYPE_BYTES}")));
        }
        if self.module.types.depth(ty) > MAX_NESTING {
            return Err(self.error_from(start, format!("the nesting of this type exceeds limit {MAX_NESTING}")));
        }
        Ok(ty)
    }

    fn member_type(&mut self) -> Result<Type> {
        let start = self.position;
        Some(self.ty()?)
            .filter(|&ty| ty != Type::VOID)
            .ok_or_else(|| self.error_from(start, "a member cannot be `void`"))
    }

    fn array_type(&mut self) -> Result<TypeKind> {
        let len = self.number("the array's length")?;
        self.expect("x")?;
        let element = self.member_type()?;
        self.expect("]")?;
        Ok(TypeKind::Array { element, len })
    }

    fn vector_type(&mut self) -> Result<TypeKind> {
        let what = format!("a vector's length, from 1 to {MAX_VECTOR_LEN}");
        let len = self.expect_with(&what, |text| text.parse().ok().filter(|len| (1..=MAX_VECTOR_LEN).contains(len)))?;
        self.expect("x")?;
        let start = self.position;
        let element = self.member_type()?;
        if self.module.types.is_aggregate(element) || self.module.types.vector_len(element).is_some() {
            return Err(self.error_from(start, "a vector holds integers, floats or pointers"));
        }
        self.expect(">")?;
        Ok(TypeKind::Vector { element, len })
    }

    fn struct_type(&mut self, name: Option<String>) -> Result<TypeKind> {
        let packed = self.eat("<");
        self.expect("{")?;
        let fields = self.nested(|p| p.list("}", Self::member_type))?;
        if packed {
            self.expect(">")?;
        }
        Ok(TypeKind::Struct { fields, packed, name })
    }

    /// Its name is the token just taken.
    fn named_type(&mut self, name: &'_ str) -> Result<Type> {
        if let Some(&ty) = self.named_types.get(name) {
            return Ok(ty);
        }
        let Some((&name, &position)) = self.definitions.get_key_value(name) else {
            return Err(self.error_from(self.position - 1, format!("expected a type, but no type `{name}` is defined")));
        };
        let ty = self.detour(position, |p| p.nested(|p| p.type_body(name)))?;
        self.named_types.insert(name, ty);
        Ok(ty)
    }

    fn type_body(&mut self, name: &str) -> Result<Type> {
        self.expect("type")?;
        let start = self.position;
        let kind = match (self.peek(), self.peek_second()) {
            ("{", _) | ("<", "{") => self.struct_type(Some(unescape_text(bare(name))))?,
            _ if self.eat("opaque") => TypeKind::Other { text: name.to_owned(), bits: 0 },
            _ => return self.ty(),
        };
        self.intern_type(kind, start)
    }

    pub(super) fn type_definition(&mut self) -> Result<()> {
        let name = self.advance();
        self.expect("=")?;
        let ty = self.type_body(name)?;
        self.named_types.insert(name, ty);
        Ok(())
    }
}
