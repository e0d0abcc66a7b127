//! A compiler's output before it has addresses: functions, their instructions and data.
//!
//! It has two forms, an ELF code object and assembly text, and assembling the text gives the same code bytes.

pub(crate) mod directives;
mod object;
mod placed;
mod text;

use gcnsim_isa::{Diagnostic, Instruction, Processor, Result};
use rustc_hash::FxHashSet;

use self::placed::Placed;
use crate::format::elf::RelocationKind;
use crate::{EntryKind, Kernel, MAX_IMAGE_BYTES, Os};

#[derive(Clone, Debug)]
pub struct Unit {
    pub processor: Processor,
    pub os: Os,
    /// The code object version, 4 to 6, which under HSA picks the layout of the hidden arguments.
    pub version: u8,
    /// The source files that [`Item::Line`] counts from 0.
    pub files: Vec<String>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub printf_formats: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// Makes it an entry point. Its `name`, `entry`, `end` and `hidden` are not read. The usual block of hidden
    /// arguments follows the explicit ones, where `descriptor.kernarg_bytes` has room for it.
    pub entry: Option<Kernel>,
    pub body: Vec<Item>,
}

/// A place in a function. Numbers need be unique only within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug)]
pub enum Item {
    Label(Label),
    Instruction(Instruction),
    /// `s_branch` or `s_cbranch_*`, whose own offset is not read. One that is out of reach goes by way of others.
    Branch(Instruction, Label),
    /// An instruction with a 32-bit literal, whose own value is not read.
    Relocated(Instruction, Reference),
    /// The source of the instructions that follow; line 0 for none.
    Line {
        file: u32,
        line: u32,
    },
    Comment(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// A function, a variable or one of [`SCRATCH_RSRC_SYMBOLS`](crate::SCRATCH_RSRC_SYMBOLS).
    Symbol(String),
    Label(Label),
}

/// Half of the address `target + addend`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub target: Target,
    pub part: Part,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Low,
    High,
    /// Less the address of the literal itself: after `s_getpc_b64`, the addends are 4 and 12, as in LLVM's code.
    RelativeLow,
    RelativeHigh,
}

/// A global variable or constant.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub name: String,
    pub align: u32,
    pub writable: bool,
    pub size: u64,
    /// The start of its value; the rest is zeros.
    pub bytes: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// The 64-bit address `symbol + addend`, at `offset` in a variable.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub offset: u64,
    pub symbol: String,
    pub addend: i64,
}

impl Unit {
    pub fn new(processor: Processor, os: Os) -> Self {
        Unit {
            processor,
            os,
            version: 5,
            files: Vec::new(),
            functions: Vec::new(),
            variables: Vec::new(),
            printf_formats: Vec::new(),
        }
    }

    /// A relocatable ELF code object. It fails on an instruction that cannot be encoded.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        object::write(self, &self.entry_points()?, &self.placed_functions()?)
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(text::write(self, &self.entry_points()?, &self.placed_functions()?))
    }

    fn placed_functions(&self) -> Result<Vec<Placed<'_>>> {
        let mut names = FxHashSet::default();
        let all = self.functions.iter().map(|function| &function.name).chain(self.variables.iter().map(|v| &v.name));
        if let Some(name) = all.into_iter().find(|name| name.is_empty() || !names.insert(*name)) {
            return Err(Diagnostic::new(format!("the symbol `{name}` is empty or defined twice")));
        }
        self.variables.iter().try_for_each(Variable::check)?;
        self.functions.iter().map(|function| Placed::new(self, function)).collect()
    }

    fn entry_points(&self) -> Result<Vec<Kernel>> {
        let entries = self.functions.iter().filter_map(|function| Some((&function.name, function.entry.as_ref()?)));
        entries
            .map(|(name, kernel)| {
                if self.os == Os::Hsa && kernel.kind != EntryKind::Kernel {
                    return Err(Diagnostic::new(format!("`{name}` is not a kernel, and HSA has nothing else")));
                }
                Ok(Kernel { name: name.clone(), hidden: None, ..kernel.clone() })
            })
            .collect()
    }
}

impl Function {
    /// Of its first instruction, in bytes.
    fn align(&self) -> u64 {
        if self.entry.is_some() { 256 } else { 4 }
    }
}

impl Variable {
    fn check(&self) -> Result<()> {
        let fits = |pointer: &Pointer| pointer.offset.checked_add(8).is_some_and(|end| end <= self.size);
        if self.size > MAX_IMAGE_BYTES || u64::from(self.align) > MAX_IMAGE_BYTES {
            return Err(Diagnostic::new(format!("the size of `{}` exceeds limit {MAX_IMAGE_BYTES}", self.name)));
        }
        if self.bytes.len() as u64 > self.size || !self.pointers.iter().all(fits) {
            return Err(Diagnostic::new(format!("the value of `{}` is larger than the variable", self.name)));
        }
        Ok(())
    }

    fn alignment(&self) -> u64 {
        u64::from(self.align).next_power_of_two()
    }

    fn home(&self) -> Home {
        match self.writable {
            true if self.pointers.is_empty() && self.bytes.iter().all(|&byte| byte == 0) => Home::Zeros,
            true => Home::Data,
            false => Home::Constants,
        }
    }
}

/// The sections that hold variables.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Constants,
    Data,
    Zeros,
}

impl Home {
    const ALL: [Home; 3] = [Home::Constants, Home::Data, Home::Zeros];

    fn name(self) -> &'static str {
        [".rodata", ".data", ".bss"][self as usize]
    }
}

impl Part {
    fn relocation(self) -> RelocationKind {
        match self {
            Part::Low => RelocationKind::Abs32Lo,
            Part::High => RelocationKind::Abs32Hi,
            Part::RelativeLow => RelocationKind::Rel32Lo,
            Part::RelativeHigh => RelocationKind::Rel32Hi,
        }
    }
}
