//! A program loaded at an address, with its relocations applied.
//!
//! Every address here, and every `pc`, is an offset in the image. For a linked object that is its own address.

mod elf_file;
pub(crate) mod image;
mod lds_symbols;
mod pipeline;
mod reach;
mod scratch;

use std::collections::BTreeMap;
use std::ops::Range;

pub use image::MAX_IMAGE_BYTES;
pub use scratch::scratch_descriptor;

use self::image::Reference;
use crate::address_map::IMAGE;
use crate::debug::Sections;
use crate::format::lines::LineTable;
use crate::format::{bundle, elf};
use crate::{Descriptor, EntryKind, Kernel, Os, demangle, find_kernel, mode};
use gcnsim_isa::{Diagnostic, Features, Processor, Result, SourceLine};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Code,
    ReadOnly,
    Writable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    pub range: Range<u64>,
    /// 0 for a table that the loader made, which is no part of the file.
    pub align: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    Function,
    Object,
    Label,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Mangled: see [`demangle`].
    pub name: String,
    pub kind: SymbolKind,
    pub address: u64,
    /// 0 where unknown.
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct CodeObject {
    pub processor: Processor,
    pub os: Os,
    /// The code object version, 2 to 6. It matters only under HSA.
    pub version: u8,
    /// Whether the code may run with XNACK replay on.
    pub xnack: bool,
    /// Whether the code may run with SRAM ECC on.
    pub sram_ecc: bool,
    /// The address of the image: [`IMAGE`], unless it has been moved.
    pub base: u64,
    pub image: Vec<u8>,
    /// In order of address, without overlap, and all inside the image.
    pub sections: Vec<Section>,
    /// In order of address.
    pub symbols: Vec<Symbol>,
    pub kernels: Vec<Kernel>,
    /// The parts of the code sections that hold instructions: all but `amd_kernel_code_t` headers.
    pub code: Vec<Range<u64>>,
    /// Symbols that relocations name and nothing defines. An entry point that can reach one cannot be launched.
    pub undefined: Vec<String>,
    /// As the metadata `amdhsa.printf` has them.
    pub printf_formats: Vec<String>,
    pub(crate) lines: LineTable,
    pub(crate) dwarf: Option<Sections>,
    pub(crate) linked: bool,
    /// The relocations that were applied, by the address that each changed.
    pub(crate) references: BTreeMap<u64, Reference>,
    /// The words that hold the high half of an address, each with how it changes when the base grows: 1 or -1.
    high_halves: BTreeMap<u64, i32>,
    /// For each entry point whose static LDS can be resized, the words of code that hold the address of its end.
    lds_ends: BTreeMap<String, Vec<u64>>,
}

/// What the one entry point of a fragment is called.
pub const FRAGMENT_NAME: &str = "fragment";

impl CodeObject {
    /// Loads an ELF code object or an offload bundle. `processor` picks from a bundle, and must agree with an ELF.
    pub fn parse(bytes: &[u8], processor: Option<Processor>) -> Result<Self> {
        let objects = bundle::code_objects(bytes, processor)?;
        let [only] = &objects[..] else {
            return Err(Diagnostic::new(format!("the file holds {} code objects, and one is needed", objects.len())));
        };
        let object = elf_file::load(&elf::File::read(only)?, processor)?;
        check_code_size(object.code.iter().map(|range| range.end - range.start).sum()).map(|()| object)
    }

    /// Raw instruction words.
    pub fn fragment(processor: Processor, bytes: &[u8]) -> Result<Self> {
        if !bytes.len().is_multiple_of(4) {
            return Err(Diagnostic::new(format!("{} bytes are not a whole number of 32-bit words", bytes.len())));
        }
        let range = 0..bytes.len() as u64;
        check_code_size(range.end)?;
        Ok(CodeObject {
            processor,
            os: Os::Hsa,
            version: 5,
            xnack: false,
            sram_ecc: false,
            base: IMAGE,
            image: bytes.to_vec(),
            sections: vec![Section { name: ".text".into(), kind: SectionKind::Code, range: range.clone(), align: 4 }],
            symbols: Vec::new(),
            kernels: vec![fragment_kernel(processor, range.clone())],
            code: vec![range],
            undefined: Vec::new(),
            printf_formats: Vec::new(),
            lines: LineTable::default(),
            dwarf: None,
            linked: false,
            references: BTreeMap::new(),
            high_halves: BTreeMap::new(),
            lds_ends: BTreeMap::new(),
        })
    }

    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        find_kernel(&self.kernels, name)
    }

    /// The same program at another address, which is a multiple of 4 GiB.
    pub fn moved_to(&self, base: u64) -> CodeObject {
        let mut moved = CodeObject { base, ..self.clone() };
        let distance = (base.wrapping_sub(self.base) >> 32) as i32;
        for (&place, &sign) in &self.high_halves {
            moved.add_to_word(place, distance * sign);
        }
        moved
    }

    fn add_to_word(&mut self, place: u64, amount: i32) {
        let word = self.image[place as usize..].first_chunk_mut().expect("a relocation lies in the image");
        *word = u32::from_le_bytes(*word).wrapping_add_signed(amount).to_le_bytes();
    }

    /// Replaces what is known of one of its entry points. Dynamic LDS moves to the new end of the static LDS.
    pub fn redescribe(&mut self, mut kernel: Kernel) {
        let Some(index) = self.kernels.iter().position(|known| known.name == kernel.name) else { return };
        let known_bytes = self.kernels[index].descriptor.lds_bytes;
        if let Some(places) = self.lds_ends.get(&kernel.name).cloned() {
            let growth = kernel.descriptor.lds_bytes.wrapping_sub(known_bytes) as i32;
            places.into_iter().for_each(|place| self.add_to_word(place, growth));
            for dynamic in kernel.lds_variables.iter_mut().filter(|variable| variable.size == 0) {
                dynamic.offset = kernel.descriptor.lds_bytes;
            }
        } else {
            kernel.descriptor.lds_bytes = known_bytes;
        }
        self.kernels[index] = kernel;
    }

    pub fn section_at(&self, address: u64) -> Option<&Section> {
        let index = self.sections.partition_point(|section| section.range.end <= address);
        self.sections.get(index).filter(|section| section.range.contains(&address))
    }

    /// The bytes of a range of [`code`](Self::code) or of a section.
    pub fn bytes(&self, range: &Range<u64>) -> &[u8] {
        self.image.get(range.start as usize..range.end as usize).unwrap_or_default()
    }

    /// A symbol or label, by its mangled or demangled name.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        let exact = self.symbols.iter().find(|symbol| symbol.name == name);
        exact.or_else(|| self.symbols.iter().find(|symbol| demangle(&symbol.name) == name))
    }

    /// The function or variable that holds `address`.
    pub fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let before = &self.symbols[..self.symbols.partition_point(|symbol| symbol.address <= address)];
        let symbol = before.iter().rev().find(|symbol| symbol.kind != SymbolKind::Label)?;
        (symbol.size == 0 || address - symbol.address < symbol.size).then_some(symbol)
    }

    pub fn line_at(&self, pc: u64) -> Option<SourceLine> {
        self.lines.at(pc)
    }

    /// The files that [`line_at`](Self::line_at) can name.
    pub fn source_files(&self) -> &[String] {
        self.lines.files()
    }

    /// Where the compiler ran, and so what a relative source file is relative to.
    pub fn source_directory(&self) -> Option<&str> {
        self.lines.directory.as_deref().filter(|directory| !directory.is_empty())
    }
}

fn check_code_size(bytes: u64) -> Result<()> {
    /// Decoded or listed, an instruction takes several hundred bytes.
    const MAX_CODE_BYTES: u64 = 8 << 20;
    if bytes > MAX_CODE_BYTES {
        return Err(Diagnostic::new(format!("{bytes} bytes of code exceeds limit {} MiB", MAX_CODE_BYTES >> 20)));
    }
    Ok(())
}

fn fragment_kernel(processor: Processor, code: Range<u64>) -> Kernel {
    Kernel {
        name: FRAGMENT_NAME.into(),
        kind: EntryKind::Fragment,
        entry: code.start,
        end: Some(code.end),
        descriptor: Descriptor {
            vgprs: 256,
            agprs: if processor.has(Features::MAI_INSTS) { 256 } else { 0 },
            sgprs: 104,
            mode: mode::KERNEL_DEFAULT,
            item_id_vgprs: 1,
            ..Descriptor::default()
        },
        parameters: Some(Vec::new()),
        ..Kernel::default()
    }
}
