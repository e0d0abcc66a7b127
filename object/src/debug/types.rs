//! The source's types. DWARF and the IR's metadata describe them alike, so both come as [`RawType`]s.

use rustc_hash::FxHashMap;

const MAX_DEPTH: u32 = 64;

#[derive(Clone, Debug, Default)]
pub struct Types {
    all: Vec<Type>,
    by_key: FxHashMap<usize, usize>,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub bytes: u64,
    pub kind: TypeKind,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Signed,
    Unsigned,
    Bool,
    Float,
    Bfloat,
    Pointer {
        target: usize,
        space: PointerSpace,
    },
    Array {
        element: usize,
        count: u64,
        is_vector: bool,
    },
    Struct(Vec<Member>),
    /// `void`, and whatever is not understood.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerSpace {
    Flat,
    Lds,
    Private,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub ty: usize,
}

/// A type that names others by its reader's keys.
pub struct RawType {
    pub bytes: u64,
    pub base: Option<usize>,
    pub kind: RawKind,
}

pub enum RawKind {
    /// With DWARF's number for its encoding.
    Base {
        encoding: u64,
        name: String,
    },
    /// A typedef, a qualifier or an enumeration.
    Alias,
    /// With DWARF's number for its address space.
    Pointer(Option<u64>),
    Array {
        counts: Vec<u64>,
        is_vector: bool,
    },
    Struct(Vec<Member>),
}

impl std::ops::Index<usize> for Types {
    type Output = Type;

    fn index(&self, index: usize) -> &Type {
        &self.all[index]
    }
}

impl Types {
    /// Adds the type with this key, and all that it names.
    pub fn intern(&mut self, key: Option<usize>, read: &mut dyn FnMut(usize) -> Option<RawType>) -> usize {
        self.intern_within(key, read, MAX_DEPTH)
    }

    fn add(&mut self, bytes: u64, kind: TypeKind) -> usize {
        self.all.push(Type { bytes, kind });
        self.all.len() - 1
    }

    fn intern_within(
        &mut self,
        key: Option<usize>,
        read: &mut dyn FnMut(usize) -> Option<RawType>,
        room: u32,
    ) -> usize {
        if let Some(&known) = key.and_then(|key| self.by_key.get(&key)) {
            return known;
        }
        let Some((key, RawType { bytes, base, kind })) =
            key.filter(|_| room > 0).and_then(|key| Some((key, read(key)?)))
        else {
            return self.add(0, TypeKind::Opaque);
        };
        if matches!(kind, RawKind::Alias) {
            let aliased = self.intern_within(base, read, room - 1);
            return *self.by_key.entry(key).or_insert(aliased);
        }
        // It has its place before its parts are read, since they may point to it.
        let own = self.add(bytes, TypeKind::Opaque);
        self.by_key.insert(key, own);
        let mut part = |types: &mut Types, key| types.intern_within(key, read, room - 1);
        self.all[own] = match kind {
            RawKind::Base { encoding, name } => Type { bytes, kind: base_kind(encoding, &name, bytes) },
            RawKind::Pointer(space) => {
                // Before version 22, LLVM gave LDS the number 2, private memory 1, and global memory none.
                let (bytes, space) = match space {
                    Some(2 | 3) => (4, PointerSpace::Lds),
                    Some(1 | 5) => (4, PointerSpace::Private),
                    _ => (8, PointerSpace::Flat),
                };
                Type { bytes, kind: TypeKind::Pointer { target: part(self, base), space } }
            }
            RawKind::Array { counts, is_vector } => {
                let innermost = part(self, base);
                let whole = counts.into_iter().rfold(innermost, |element, count| {
                    self.add(
                        self[element].bytes.saturating_mul(count).max(bytes * u64::from(is_vector)),
                        TypeKind::Array { element, count, is_vector },
                    )
                });
                self[whole].clone()
            }
            RawKind::Struct(members) => {
                let members = members.into_iter().map(|member| Member { ty: part(self, Some(member.ty)), ..member });
                Type { bytes, kind: TypeKind::Struct(members.collect()) }
            }
            RawKind::Alias => unreachable!("an alias has no place of its own"),
        };
        own
    }
}

fn base_kind(encoding: u64, name: &str, bytes: u64) -> TypeKind {
    match (gimli::DwAte(encoding as u8), bytes) {
        (gimli::DW_ATE_float, 2) if name.contains("bf") => TypeKind::Bfloat,
        (gimli::DW_ATE_float, 2 | 4 | 8) => TypeKind::Float,
        (gimli::DW_ATE_boolean, 1) => TypeKind::Bool,
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, 1..=8) => TypeKind::Signed,
        (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF, 1..=8) => TypeKind::Unsigned,
        _ => TypeKind::Opaque,
    }
}
