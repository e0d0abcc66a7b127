//! Interned types and the AMDGPU data layout. Equal types have equal handles; each layout is worked out once.

use std::fmt;
use std::ops::Index;

use rustc_hash::FxHashMap;

/// The widest integer that runs.
pub const MAX_INT_BITS: u32 = 4096;

/// An address space, by today's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Space(pub u32);

impl Space {
    pub const FLAT: Space = Space(0);
    pub const GLOBAL: Space = Space(1);
    /// GDS.
    pub const REGION: Space = Space(2);
    pub const LDS: Space = Space(3);
    pub const CONSTANT: Space = Space(4);
    pub const PRIVATE: Space = Space(5);
    pub const CONSTANT_32: Space = Space(6);
    pub const BUFFER_FAT: Space = Space(7);
    /// A buffer descriptor.
    pub const BUFFER_RESOURCE: Space = Space(8);
    pub const BUFFER_STRIDED: Space = Space(9);

    pub fn pointer_bits(self) -> u32 {
        match self.0 {
            2 | 3 | 5 | 6 => 32,
            7 => 160,
            8 => 128,
            9 => 192,
            _ => 64,
        }
    }

    /// The integer type in which `getelementptr` computes.
    pub fn index_type(self) -> Type {
        if matches!(self.pointer_bits(), 64 | 128) { Type::I64 } else { Type::I32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);

const FIRST_POINTER: u32 = 11;
const FIXED_SPACES: u32 = 10;

impl Type {
    pub const VOID: Type = Type(0);
    pub const I1: Type = Type(1);
    pub const I8: Type = Type(2);
    pub const I16: Type = Type(3);
    pub const I32: Type = Type(4);
    pub const I64: Type = Type(5);
    pub const I128: Type = Type(6);
    pub const HALF: Type = Type(7);
    pub const FLOAT: Type = Type(8);
    pub const DOUBLE: Type = Type(9);
    pub const BFLOAT: Type = Type(10);
    pub const PTR_FLAT: Type = Type(FIRST_POINTER);
    pub const PTR_GLOBAL: Type = Type(FIRST_POINTER + 1);
    pub const PTR_REGION: Type = Type(FIRST_POINTER + 2);
    pub const PTR_LDS: Type = Type(FIRST_POINTER + 3);
    pub const PTR_CONSTANT: Type = Type(FIRST_POINTER + 4);
    pub const PTR_PRIVATE: Type = Type(FIRST_POINTER + 5);
    pub const PTR_CONSTANT_32: Type = Type(FIRST_POINTER + 6);
    pub const PTR_BUFFER_FAT: Type = Type(FIRST_POINTER + 7);
    pub const PTR_BUFFER_RESOURCE: Type = Type(FIRST_POINTER + 8);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    /// Any width parses; only those up to [`MAX_INT_BITS`] run.
    Int(u32),
    Half,
    Float,
    Double,
    BFloat,
    Ptr(Space),
    Vector {
        element: Type,
        len: u32,
    },
    Array {
        element: Type,
        len: u64,
    },
    Struct {
        fields: Vec<Type>,
        packed: bool,
        name: Option<String>,
    },
    /// A type that parses and does not run, as it is spelt: `fp128`, `token`, `metadata`, `target(..)`, an
    /// opaque struct. `bits` is 0 where it has no size.
    Other {
        text: String,
        bits: u32,
    },
}

#[derive(Clone, Debug)]
struct Entry {
    kind: TypeKind,
    bits: u64,
    align: u64,
    offsets: Vec<u64>,
    depth: u32,
}

#[derive(Clone, Debug)]
pub struct Types {
    entries: Vec<Entry>,
    interned: FxHashMap<TypeKind, Type>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Types { entries: Vec::new(), interned: FxHashMap::default() };
        let ints = [1, 8, 16, 32, 64, 128].map(TypeKind::Int);
        let floats = [TypeKind::Half, TypeKind::Float, TypeKind::Double, TypeKind::BFloat];
        let pointers = (0..FIXED_SPACES).map(|space| TypeKind::Ptr(Space(space)));
        for kind in [TypeKind::Void].into_iter().chain(ints).chain(floats).chain(pointers) {
            types.intern(kind);
        }
        types
    }
}

impl Index<Type> for Types {
    type Output = TypeKind;

    fn index(&self, ty: Type) -> &TypeKind {
        &self.entry(ty).kind
    }
}

fn round_up(value: u64, align: u64) -> u64 {
    value.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

impl Types {
    fn entry(&self, ty: Type) -> &Entry {
        &self.entries[ty.0 as usize]
    }

    pub fn intern(&mut self, kind: TypeKind) -> Type {
        if let Some(&ty) = self.interned.get(&kind) {
            return ty;
        }
        let ty = Type(self.entries.len() as u32);
        self.entries.push(self.lay_out(kind.clone()));
        self.interned.insert(kind, ty);
        ty
    }

    /// Sizes saturate; the parser refuses types that come near that.
    fn lay_out(&self, kind: TypeKind) -> Entry {
        let natural = |bits: u64| (bits, bits.div_ceil(8).next_power_of_two(), 0);
        let mut offsets = Vec::new();
        let (bits, align, depth) = match &kind {
            TypeKind::Void => (0, 1, 0),
            &TypeKind::Int(bits) => (bits.into(), natural(bits.into()).1.min(8), 0),
            TypeKind::Half | TypeKind::BFloat => natural(16),
            TypeKind::Float => natural(32),
            TypeKind::Double => natural(64),
            TypeKind::Ptr(space) => natural(space.pointer_bits().into()),
            &TypeKind::Other { bits, .. } => natural(bits.into()),
            &TypeKind::Vector { element, len } => natural(self.bits(element).saturating_mul(len.into())),
            &TypeKind::Array { element, len } => {
                (self.size(element).saturating_mul(len).saturating_mul(8), self.align(element), self.depth(element) + 1)
            }
            TypeKind::Struct { fields, packed, .. } => {
                let mut end = 0;
                let mut align = 1;
                let mut depth = 0;
                for &field in fields {
                    let field_align = if *packed { 1 } else { self.align(field) };
                    let offset = round_up(end, field_align);
                    offsets.push(offset);
                    end = offset.saturating_add(self.size(field));
                    align = align.max(field_align);
                    depth = depth.max(self.depth(field));
                }
                (round_up(end, align).saturating_mul(8), align, depth + 1)
            }
        };
        Entry { kind, bits, align, offsets, depth }
    }

    pub fn int(&mut self, bits: u32) -> Type {
        self.intern(TypeKind::Int(bits))
    }

    pub fn ptr(&mut self, space: Space) -> Type {
        if space.0 < FIXED_SPACES { Type(FIRST_POINTER + space.0) } else { self.intern(TypeKind::Ptr(space)) }
    }

    pub fn vector(&mut self, element: Type, len: u32) -> Type {
        self.intern(TypeKind::Vector { element, len })
    }

    pub fn array(&mut self, element: Type, len: u64) -> Type {
        self.intern(TypeKind::Array { element, len })
    }

    /// An unnamed struct that is not packed.
    pub fn structure(&mut self, fields: &[Type]) -> Type {
        self.intern(TypeKind::Struct { fields: fields.to_vec(), packed: false, name: None })
    }

    /// `element`, or a vector of it where `shape` is a vector.
    pub fn shaped_like(&mut self, shape: Type, element: Type) -> Type {
        self.vector_len(shape).map_or(element, |len| self.vector(element, len))
    }

    pub fn all(&self) -> impl Iterator<Item = Type> + use<> {
        (0..self.entries.len() as u32).map(Type)
    }

    /// The bits that a value occupies; the elements of a vector are packed.
    pub fn bits(&self, ty: Type) -> u64 {
        self.entry(ty).bits
    }

    /// The bytes that a store writes.
    pub fn store_size(&self, ty: Type) -> u64 {
        self.bits(ty).div_ceil(8)
    }

    /// The bytes between neighbours in an array, which is also what a variable takes.
    pub fn size(&self, ty: Type) -> u64 {
        round_up(self.store_size(ty), self.align(ty))
    }

    /// The ABI alignment, in bytes.
    pub fn align(&self, ty: Type) -> u64 {
        self.entry(ty).align
    }

    /// How deeply arrays and structs nest in it. The parser bounds this, so recursion over a type is safe.
    pub fn depth(&self, ty: Type) -> u32 {
        self.entry(ty).depth
    }

    /// How many members a struct, array or vector has; 0 for anything else.
    pub fn member_count(&self, ty: Type) -> u64 {
        match &self[ty] {
            TypeKind::Vector { len, .. } => (*len).into(),
            TypeKind::Array { len, .. } => *len,
            TypeKind::Struct { fields, .. } => fields.len() as u64,
            _ => 0,
        }
    }

    /// The type and byte offset of a member of a struct, array or vector. In a vector of sub-byte or odd-width
    /// elements the offset is rounded down.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        let entry = self.entry(ty);
        match entry.kind {
            _ if index >= self.member_count(ty) => None,
            TypeKind::Vector { element, .. } => Some((element, self.bits(element).saturating_mul(index) / 8)),
            TypeKind::Array { element, .. } => Some((element, self.size(element).saturating_mul(index))),
            TypeKind::Struct { ref fields, .. } => Some((fields[index as usize], entry.offsets[index as usize])),
            _ => None,
        }
    }

    /// The type that the indices of an `extractvalue` or `insertvalue` lead to.
    pub fn member_at(&self, ty: Type, indices: &[u32]) -> Option<Type> {
        let step = |ty, &index: &u32| Some(self.member(ty, index.into()).filter(|_| self.is_aggregate(ty))?.0);
        indices.iter().try_fold(ty, step)
    }

    pub fn vector_len(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Vector { len, .. } = self[ty] { Some(len) } else { None }
    }

    /// A vector's element; any other type itself.
    pub fn scalar(&self, ty: Type) -> Type {
        if let TypeKind::Vector { element, .. } = self[ty] { element } else { ty }
    }

    /// The width of a scalar integer.
    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Int(bits) = self[ty] { Some(bits) } else { None }
    }

    /// The address space of a scalar pointer.
    pub fn space(&self, ty: Type) -> Option<Space> {
        if let TypeKind::Ptr(space) = self[ty] { Some(space) } else { None }
    }

    /// Whether it is a scalar `half`, `float` or `double`.
    pub fn is_float(&self, ty: Type) -> bool {
        matches!(ty, Type::HALF | Type::FLOAT | Type::DOUBLE)
    }

    /// The same, or `bfloat`, or one of the float types that do not run.
    pub fn is_any_float(&self, ty: Type) -> bool {
        self.is_float(ty) || matches!(self[ty], TypeKind::BFloat | TypeKind::Other { bits: 1.., .. })
    }

    /// Whether it is a scalar integer that no `u128` holds.
    pub fn is_wide(&self, ty: Type) -> bool {
        matches!(self[ty], TypeKind::Int(129..))
    }

    /// Whether it is an array or a struct.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self[ty], TypeKind::Array { .. } | TypeKind::Struct { .. })
    }

    /// The type as the text spells it.
    pub fn display(&self, ty: Type) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, ty))
    }

    fn write(&self, f: &mut fmt::Formatter, ty: Type) -> fmt::Result {
        match &self[ty] {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Half => f.write_str("half"),
            TypeKind::Float => f.write_str("float"),
            TypeKind::Double => f.write_str("double"),
            TypeKind::BFloat => f.write_str("bfloat"),
            TypeKind::Ptr(Space::FLAT) => f.write_str("ptr"),
            TypeKind::Ptr(space) => write!(f, "ptr addrspace({})", space.0),
            TypeKind::Vector { element, len } => write!(f, "<{len} x {}>", self.display(*element)),
            TypeKind::Array { element, len } => write!(f, "[{len} x {}]", self.display(*element)),
            TypeKind::Struct { name: Some(name), .. } => write!(f, "%{}", super::quoted_if_needed(name)),
            TypeKind::Struct { fields, packed, name: None } => self.write_fields(f, fields, *packed),
            TypeKind::Other { text, .. } => f.write_str(text),
        }
    }

    pub(crate) fn write_fields(&self, f: &mut fmt::Formatter, fields: &[Type], packed: bool) -> fmt::Result {
        f.write_str(if packed { "<{" } else { "{" })?;
        for (index, &field) in fields.iter().enumerate() {
            write!(f, "{} {}", if index == 0 { "" } else { "," }, self.display(field))?;
        }
        f.write_str(if packed { " }>" } else { " }" })
    }
}
