//! The part of ELF that code objects use, as plain data that can be read from bytes or written to them.

mod read;
mod write;

use std::borrow::Cow;

pub(crate) use object::elf::{
    SHF_ALLOC, SHF_COMPRESSED, SHF_EXECINSTR, SHF_WRITE, SHT_NOBITS, SHT_NOTE, SHT_PROGBITS, STB_GLOBAL, STB_LOCAL,
    STB_WEAK, STT_FUNC, STT_NOTYPE, STT_OBJECT, STT_SECTION, STV_DEFAULT, STV_HIDDEN, STV_INTERNAL, STV_PROTECTED,
    SectionFlags, SectionType, SymbolBind, SymbolType, SymbolVisibility,
};

use crate::Os;

/// The undefined symbols whose values are the first two words of the scratch descriptor.
pub const SCRATCH_RSRC_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];
use gcnsim_isa::Diagnostic;

/// A symbol that points at an `amd_kernel_code_t`.
pub(crate) const STT_AMDGPU_HSA_KERNEL: SymbolType = SymbolType(10);
const SHN_AMDGPU_LDS: u16 = 0xff00;
const OS_ABIS: [(Os, u8); 4] = [(Os::Bare, 0), (Os::Hsa, 64), (Os::Pal, 65), (Os::Mesa, 66)];

/// A note's owner and type.
pub(crate) type NoteKind = (&'static str, u32);
pub(crate) const NOTE_ISA_VERSION: NoteKind = ("AMD", 3);
pub(crate) const NOTE_YAML_METADATA: NoteKind = ("AMD", 10);
pub(crate) const NOTE_PAL_REGISTERS: NoteKind = ("AMD", 12);
pub(crate) const NOTE_METADATA: NoteKind = ("AMDGPU", 32);
pub(crate) const NOTE_GCNSIM: NoteKind = ("gcnsim", 0x100);

#[derive(Debug)]
pub(crate) struct File<'a> {
    pub linked: bool,
    pub os: Os,
    /// The code object version: under HSA the header's ABI version plus 2.
    pub version: u8,
    pub flags: u32,
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
}

#[derive(Debug)]
pub(crate) struct Section<'a> {
    pub name: Cow<'a, str>,
    pub kind: SectionType,
    pub flags: SectionFlags,
    pub address: u64,
    pub align: u64,
    pub data: Cow<'a, [u8]>,
    /// The size of a section that has no data in the file.
    pub zeros: u64,
    pub relocations: Vec<Relocation>,
    /// Where its data was read from.
    pub file_offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Undefined,
    Absolute,
    /// Zeroed memory that the loader allocates. The symbol's value is its alignment.
    Common,
    /// The same of LDS.
    Lds,
    Section(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Symbol<'a> {
    pub name: Cow<'a, str>,
    pub kind: SymbolType,
    pub binding: SymbolBind,
    pub visibility: SymbolVisibility,
    pub definition: Definition,
    pub value: u64,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RelocationKind {
    Abs32Lo = 1,
    Abs32Hi = 2,
    Abs64 = 3,
    Rel32 = 4,
    Rel64 = 5,
    Abs32 = 6,
    GotPcRel = 7,
    GotPcRel32Lo = 8,
    GotPcRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
    Relative64 = 13,
    /// A branch's offset.
    Rel16 = 14,
}

impl RelocationKind {
    fn from_number(number: u32) -> Option<Self> {
        use RelocationKind::*;
        [
            Abs32Lo,
            Abs32Hi,
            Abs64,
            Rel32,
            Rel64,
            Abs32,
            GotPcRel,
            GotPcRel32Lo,
            GotPcRel32Hi,
            Rel32Lo,
            Rel32Hi,
            Relative64,
            Rel16,
        ]
        .into_iter()
        .find(|&kind| kind as u32 == number)
    }

    pub fn uses_got(self) -> bool {
        matches!(self, RelocationKind::GotPcRel | RelocationKind::GotPcRel32Lo | RelocationKind::GotPcRel32Hi)
    }

    pub fn bytes(self) -> usize {
        match self {
            RelocationKind::Abs64 | RelocationKind::Rel64 | RelocationKind::Relative64 => 8,
            RelocationKind::Rel16 => 2,
            _ => 4,
        }
    }
}

/// It lies wholly inside its section's data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    /// From the start of the section.
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: Option<usize>,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Note<'a> {
    pub data: &'a [u8],
    pub file_offset: u64,
}

/// The error for a file that is not what it claims to be.
pub(crate) fn damaged(offset: u64, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("damaged code object at offset {offset:#x}: {what}"))
}

impl<'a> Section<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, kind: SectionType, flags: SectionFlags) -> Self {
        let name = name.into();
        let data = Cow::Owned(Vec::new());
        Section { name, kind, flags, address: 0, align: 1, data, zeros: 0, relocations: Vec::new(), file_offset: 0 }
    }

    pub fn size(&self) -> u64 {
        self.data.len() as u64 + self.zeros
    }

    pub fn has(&self, flag: SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }
}

impl<'a> Symbol<'a> {
    pub fn undefined(name: impl Into<Cow<'a, str>>) -> Self {
        Symbol {
            name: name.into(),
            kind: STT_NOTYPE,
            binding: STB_LOCAL,
            visibility: STV_DEFAULT,
            definition: Definition::Undefined,
            value: 0,
            size: 0,
        }
    }
}

impl<'a> File<'a> {
    pub fn section(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name)
    }
}

/// A note as it lies in a section.
pub(crate) fn note_bytes((owner, kind): NoteKind, data: &[u8]) -> Vec<u8> {
    let mut bytes: Vec<u8> = [owner.len() as u32 + 1, data.len() as u32, kind].map(u32::to_le_bytes).concat();
    bytes.extend(owner.bytes());
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.extend(data);
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}
