//! A module: functions and globals, with the types and constants that they share.

use std::fmt::{self, Write};
use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use gcnsim_isa::{Diagnostic, Result, SourceLine};

use super::{ConstId, Constant, Constants, Function, Linkage, Origin, Space, Type, TypeKind, Types, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "func");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

/// A global variable. The parser drops `llvm.used`, `llvm.compiler.used` and what lies in the section `llvm.metadata`.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    /// Without `@`.
    pub name: String,
    pub space: Space,
    /// The type of its content.
    pub ty: Type,
    pub linkage: Linkage,
    pub is_constant: bool,
    /// None in a declaration.
    pub initializer: Option<ConstId>,
    /// As written; see [`Module::global_align`].
    pub align: Option<u32>,
    /// The address that `!absolute_symbol` fixes.
    pub absolute_address: Option<u64>,
    pub origin: Origin,
    /// Set by a pass in place of deleting it, which would renumber the others.
    pub removed: bool,
}

impl Global {
    pub fn new(name: impl Into<String>, space: Space, ty: Type, initializer: Option<ConstId>) -> Self {
        Global {
            name: name.into(),
            space,
            ty,
            linkage: if initializer.is_some() { Linkage::Internal } else { Linkage::External },
            is_constant: false,
            initializer,
            align: None,
            absolute_address: None,
            origin: Origin::default(),
            removed: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub source_filename: Option<String>,
    pub triple: Option<String>,
    /// From the module flag: 4, 5 or 6, not 500.
    pub code_object_version: Option<u32>,
    /// From `!llvm.printf.fmts`.
    pub printf_formats: Vec<String>,
    pub types: Types,
    pub constants: Constants,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub functions: PrimaryMap<FuncId, Function>,
    /// The source files that `!dbg` names.
    pub files: PrimaryMap<FileId, String>,
    /// Only where the parser was asked for them.
    pub variables: Option<super::Variables>,
}

impl Index<FuncId> for Module {
    type Output = Function;

    fn index(&self, id: FuncId) -> &Function {
        &self.functions[id]
    }
}

impl IndexMut<FuncId> for Module {
    fn index_mut(&mut self, id: FuncId) -> &mut Function {
        &mut self.functions[id]
    }
}

impl Index<GlobalId> for Module {
    type Output = Global;

    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id]
    }
}

impl IndexMut<GlobalId> for Module {
    fn index_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.globals[id]
    }
}

/// A `getelementptr` as a sum of bytes: `constant`, and each index (sign-extended or truncated) times its stride.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GepOffset {
    pub constant: i64,
    pub scaled: Vec<(Value, u64)>,
}

impl Module {
    /// The functions that have a body and are not removed.
    pub fn definitions(&self) -> Vec<FuncId> {
        self.functions.iter().filter(|(_, func)| func.has_body() && !func.removed).map(|(id, _)| id).collect()
    }

    pub fn entry_points(&self) -> Vec<FuncId> {
        self.functions.iter().filter(|(_, func)| func.is_entry()).map(|(id, _)| id).collect()
    }

    /// The globals that are not removed.
    pub fn live_globals(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        self.globals.iter().filter(|(_, global)| !global.removed)
    }

    pub fn find_function(&self, name: &str) -> Option<FuncId> {
        self.functions.iter().find(|(_, func)| func.name == name && !func.removed).map(|(id, _)| id)
    }

    /// The entry point with this name, or an error that offers the others.
    pub fn find_entry(&self, name: &str) -> Result<FuncId> {
        match self.find_function(name) {
            Some(id) if self[id].is_entry() => Ok(id),
            Some(id) => Err(Diagnostic::at(self[id].origin.span, format!("`{name}` is not a kernel or a shader"))),
            None => Err(Diagnostic::new(format!("unknown kernel `{name}`"))
                .suggest(name, self.entry_points().into_iter().map(|id| self[id].name.as_str()))),
        }
    }

    pub fn global_align(&self, id: GlobalId) -> u64 {
        self[id].align.map_or(self.types.align(self[id].ty), u64::from)
    }

    /// Whether it is an external LDS variable of size zero, whose bytes the launch supplies.
    pub fn is_dynamic_lds(&self, id: GlobalId) -> bool {
        self[id].space == Space::LDS && self[id].initializer.is_none() && self.types.size(self[id].ty) == 0
    }

    pub fn type_of(&self, func: &Function, value: Value) -> Type {
        match value {
            Value::Inst(id) => func[id].ty,
            Value::Arg(index) => func.params[index as usize].ty,
            Value::Const(id) => self.constants.type_of(id),
        }
    }

    /// The result's type, then those of the arguments.
    pub fn call_signature(&self, func: &Function, result: Type, args: &[Value]) -> Vec<Type> {
        [result].into_iter().chain(args.iter().map(|&arg| self.type_of(func, arg))).collect()
    }

    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        if let Value::Const(id) = value { Some(&self.constants[id]) } else { None }
    }

    /// A scalar integer constant, zero-extended.
    pub fn as_int(&self, value: Value) -> Option<u128> {
        if let &Constant::Int(bits) = self.as_constant(value)? { Some(bits) } else { None }
    }

    /// A scalar integer constant, sign-extended.
    pub fn as_signed(&self, value: Value) -> Option<i128> {
        let Value::Const(id) = value else { return None };
        let unused = 128u32.saturating_sub(self.types.int_bits(self.constants.type_of(id))?);
        Some((self.as_int(value)? << unused) as i128 >> unused)
    }

    /// The function that a direct call names.
    pub fn as_function(&self, value: Value) -> Option<FuncId> {
        if let &Constant::Function(id) = self.as_constant(value)? { Some(id) } else { None }
    }

    pub fn as_global(&self, value: Value) -> Option<GlobalId> {
        if let &Constant::Global(id) = self.as_constant(value)? { Some(id) } else { None }
    }

    /// An integer constant, truncated to its type; for a vector type, in every element. For a float type, its bits.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.constants.with_bits(&self.types, ty, value as u128).into()
    }

    /// A float constant, rounded to its type; for a vector type, in every element.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = match self.types.scalar(ty) {
            Type::HALF => half::f16::from_f64(value).to_bits().into(),
            Type::BFLOAT => half::bf16::from_f64(value).to_bits().into(),
            Type::FLOAT => (value as f32).to_bits().into(),
            _ => value.to_bits().into(),
        };
        self.int(ty, bits)
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.constants.zero(&self.types, ty).into()
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.constants.intern(ty, Constant::Undef).into()
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.constants.intern(ty, Constant::Poison).into()
    }

    pub fn global_address(&mut self, id: GlobalId) -> Value {
        let ty = self.types.ptr(self[id].space);
        self.constants.intern(ty, Constant::Global(id)).into()
    }

    pub fn function_address(&mut self, id: FuncId) -> Value {
        self.constants.intern(Type::PTR_FLAT, Constant::Function(id)).into()
    }

    /// What a `getelementptr` adds to its base; `None` if the indices do not fit the type, which the verifier refuses.
    pub fn gep_offset(&self, source: Type, indices: &[Value]) -> Option<GepOffset> {
        let mut offset = GepOffset::default();
        let mut current = None;
        for &index in indices {
            let element = match current.map(|ty| (ty, &self.types[ty])) {
                None => source,
                Some((_, TypeKind::Array { element, .. } | TypeKind::Vector { element, .. })) => *element,
                Some((ty, _)) => {
                    let (field, bytes) = self.types.member(ty, self.as_splat(index)?.try_into().ok()?)?;
                    offset.constant = offset.constant.wrapping_add(bytes as i64);
                    current = Some(field);
                    continue;
                }
            };
            let stride = self.types.size(element);
            match self.as_signed(index) {
                Some(count) => {
                    offset.constant = offset.constant.wrapping_add((count as i64).wrapping_mul(stride as i64))
                }
                None => offset.scaled.push((index, stride)),
            }
            current = Some(element);
        }
        Some(offset)
    }

    /// An integer constant, or the one that fills a vector.
    pub fn as_splat(&self, value: Value) -> Option<u128> {
        match self.as_constant(value)? {
            Constant::Zero => Some(0),
            Constant::Aggregate(all) if all.windows(2).all(|pair| pair[0] == pair[1]) => {
                self.as_int((*all.first()?).into())
            }
            _ => self.as_int(value),
        }
    }

    /// The line in the source program, where the IR has debug information.
    pub fn source_line(&self, origin: Origin) -> Option<SourceLine> {
        origin.source.map(|(file, line)| SourceLine { file: self.files[file].clone(), line })
    }
}

/// Bytes in double quotes, with the IR's escapes.
pub(crate) fn quoted(bytes: &[u8]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

/// A name as it follows `%` or `@`.
pub(crate) fn quoted_if_needed(name: &str) -> impl fmt::Display {
    let plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
    fmt::from_fn(move |f| if plain { f.write_str(name) } else { write!(f, "{}", quoted(name.as_bytes())) })
}
