//! A [`Unit`] as a relocatable ELF code object.

use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use super::{Home, Item, Placed, Target, Unit, Variable};
use crate::format::descriptor::{ENTRY_OFFSET_AT, KERNEL_DESCRIPTOR_BYTES};
use crate::format::elf::{self, Definition, Relocation, RelocationKind, Section, SectionFlags, Symbol};
use crate::format::lines::{LineRow, LineSequence, line_section};
use crate::format::{document, metadata, note};
use crate::{Kernel, MAX_IMAGE_BYTES, Os};

/// The index of the code's section, and of that section's symbol.
const TEXT: usize = 0;
const S_NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

struct Writer {
    file: elf::File<'static>,
    symbols: FxHashMap<String, usize>,
    lines: Vec<LineRow>,
}

pub(super) fn write(unit: &Unit, kernels: &[Kernel], functions: &[Placed]) -> Result<Vec<u8>> {
    let file = elf::File::new(unit.processor, unit.os, unit.version);
    let mut writer = Writer { file, symbols: FxHashMap::default(), lines: Vec::new() };
    writer.section(".text", elf::SHT_PROGBITS, elf::SHF_EXECINSTR);
    let definition = Definition::Section(TEXT);
    writer.file.symbols.push(Symbol { kind: elf::STT_SECTION, definition, ..Symbol::undefined("") });
    functions.iter().for_each(|function| writer.function(function));
    if unit.os == Os::Hsa && !kernels.is_empty() {
        kernels.iter().for_each(|kernel| writer.descriptor(unit, kernel));
    }
    let described = if unit.os == Os::Hsa { kernels } else { &[] };
    if !described.is_empty() || (unit.os != Os::Pal && !unit.printf_formats.is_empty()) {
        let metadata = document::to_message_pack(&metadata::document(
            unit.processor,
            unit.version,
            described,
            &unit.printf_formats,
        ));
        writer.note(".note", elf::NOTE_METADATA, &metadata);
    }
    unit.variables.iter().try_for_each(|variable| writer.variable(variable))?;
    if let Some(text) = note::write(unit.os, kernels) {
        writer.note(note::SECTION, elf::NOTE_GCNSIM, text.as_bytes());
    }
    if !writer.lines.is_empty() && !unit.files.is_empty() {
        let sequence = LineSequence { symbol: TEXT, size: writer.file.sections[TEXT].size(), rows: &writer.lines };
        writer.file.sections.push(line_section(".", &unit.files, &[sequence])?);
    }
    writer.file.write()
}

impl Writer {
    fn section(&mut self, name: &'static str, kind: elf::SectionType, flags: SectionFlags) -> usize {
        let sections = &mut self.file.sections;
        sections.iter().position(|section| section.name == name).unwrap_or_else(|| {
            sections.push(Section { align: 4, ..Section::new(name, kind, SectionFlags(elf::SHF_ALLOC.0 | flags.0)) });
            sections.len() - 1
        })
    }

    fn home(&mut self, home: Home) -> usize {
        let kind = if home == Home::Zeros { elf::SHT_NOBITS } else { elf::SHT_PROGBITS };
        self.section(home.name(), kind, if home == Home::Constants { SectionFlags(0) } else { elf::SHF_WRITE })
    }

    fn note(&mut self, section: &'static str, kind: elf::NoteKind, data: &[u8]) {
        let index = self.section(section, elf::SHT_NOTE, SectionFlags(0));
        self.file.sections[index].data = elf::note_bytes(kind, data).into();
    }

    /// A symbol is undefined until [`append`](Self::append) says otherwise.
    fn symbol(&mut self, name: &str) -> usize {
        *self.symbols.entry(name.into()).or_insert_with(|| {
            self.file.symbols.push(Symbol { binding: elf::STB_GLOBAL, ..Symbol::undefined(name.to_owned()) });
            self.file.symbols.len() - 1
        })
    }

    /// Adds a local symbol of `size` bytes that starts with `bytes` to a section.
    fn append(&mut self, name: &str, home: usize, align: u64, bytes: &[u8], size: u64) -> &mut Symbol<'static> {
        let section = &mut self.file.sections[home];
        let start = section.size().next_multiple_of(align);
        section.align = section.align.max(align);
        if section.kind == elf::SHT_NOBITS {
            section.zeros = start + size;
        } else {
            let data = section.data.to_mut();
            let padding = if home == TEXT { S_NOP } else { [0; 4] };
            data.extend(padding.iter().cycle().take(start as usize - data.len()));
            data.extend(bytes);
            data.resize((start + size) as usize, 0);
        }
        let index = self.symbol(name);
        let kind = if home == TEXT { elf::STT_FUNC } else { elf::STT_OBJECT };
        let symbol = &mut self.file.symbols[index];
        let definition = Definition::Section(home);
        *symbol = Symbol { kind, definition, value: start, size, ..Symbol::undefined(name.to_owned()) };
        symbol
    }

    fn relocate(&mut self, section: usize, offset: u64, kind: RelocationKind, symbol: usize, addend: i64) {
        self.file.sections[section].relocations.push(Relocation { offset, kind, symbol: Some(symbol), addend });
    }

    fn function(&mut self, placed: &Placed) {
        let function = placed.function;
        let symbol = self.append(&function.name, TEXT, function.align(), &placed.code, placed.code.len() as u64);
        if function.entry.is_some() {
            (symbol.binding, symbol.visibility) = (elf::STB_GLOBAL, elf::STV_PROTECTED);
        }
        let start = symbol.value;
        if !self.lines.is_empty() {
            self.lines.push(LineRow { offset: start, file: 0, line: 0 });
        }
        for (item, &end) in placed.items.iter().zip(&placed.offsets[1..]) {
            match item {
                &Item::Line { file, line } => {
                    self.lines.push(LineRow {
                        offset: start + end,
                        file: if line == 0 { 0 } else { file as usize },
                        line,
                    });
                }
                Item::Relocated(_, reference) => {
                    let (symbol, offset) = match &reference.target {
                        Target::Symbol(name) => (self.symbol(name), 0),
                        Target::Label(label) => (TEXT, start + placed.labels[label]),
                    };
                    let addend = reference.addend.wrapping_add_unsigned(offset);
                    self.relocate(TEXT, start + end - 4, reference.part.relocation(), symbol, addend);
                }
                _ => {}
            }
        }
    }

    fn descriptor(&mut self, unit: &Unit, kernel: &Kernel) {
        let home = self.home(Home::Constants);
        let size = KERNEL_DESCRIPTOR_BYTES as u64;
        let bytes = kernel.descriptor.to_kernel_descriptor(unit.processor);
        let symbol = self.append(&format!("{}.kd", kernel.name), home, size, &bytes, size);
        (symbol.binding, symbol.visibility) = (elf::STB_GLOBAL, elf::STV_PROTECTED);
        let field = symbol.value + ENTRY_OFFSET_AT as u64;
        let code = self.symbol(&kernel.name);
        self.relocate(home, field, RelocationKind::Rel64, code, ENTRY_OFFSET_AT as i64);
    }

    fn variable(&mut self, variable: &Variable) -> Result<()> {
        let home = self.home(variable.home());
        let start = self.append(&variable.name, home, variable.alignment(), &variable.bytes, variable.size).value;
        if start + variable.size > MAX_IMAGE_BYTES {
            return Err(Diagnostic::new(format!("with `{}`, the data exceeds limit {MAX_IMAGE_BYTES}", variable.name)));
        }
        for pointer in &variable.pointers {
            let symbol = self.symbol(&pointer.symbol);
            self.relocate(home, start + pointer.offset, RelocationKind::Abs64, symbol, pointer.addend);
        }
        Ok(())
    }
}
