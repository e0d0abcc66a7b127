//! Reads ELF. Every index in the result is in range, and the work done is in proportion to the file's size.

use std::borrow::Cow;

use gcnsim_isa::Result;
use object::elf::{self, FileHeader64, Rela64, SectionHeader64};
use object::read::elf::{FileHeader, NoteIterator, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, SectionIndex};

use super::*;

type Header = FileHeader64<LE>;
const HEADER_BYTES: u64 = size_of::<SectionHeader64<LE>>() as u64;
const MACHINE_AT: usize = 18;
/// Tables may share bytes, but not so much that a small file stands for a huge one.
const MAX_SHARING: usize = 16;

struct Reader<'a> {
    bytes: &'a [u8],
    table: SectionTable<'a, Header>,
    table_offset: u64,
    /// Bytes of names and tables that may still be read.
    budget: usize,
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(&elf::ELFMAG) {
            return Err(Diagnostic::new("not a code object: there is no ELF magic number at offset 0x0"));
        }
        let foreign = |what: String| Diagnostic::new(format!("not a code object for GCN: {what}"));
        if let Some(&[low, high]) = bytes.get(MACHINE_AT..MACHINE_AT + 2)
            && let machine = u16::from_le_bytes([low, high])
            && machine != elf::EM_AMDGPU.0
        {
            return Err(foreign(format!("the ELF machine at offset {MACHINE_AT:#x} is {machine}, not AMDGPU (224)")));
        }
        let header = Header::parse(bytes).and_then(|header| header.endian().map(|_| header));
        let header = header.map_err(|error| damaged(0, error))?;
        let os_abi = header.e_ident.os_abi.0;
        let abi_version = header.e_ident.abi_version;
        let os = OS_ABIS.iter().find(|(_, number)| *number == os_abi).map(|&(os, _)| os);
        let os = os.ok_or_else(|| foreign(format!("the OS ABI at offset 0x7 is {os_abi}")))?;
        if os == Os::Hsa && abi_version > 4 {
            let version = u32::from(abi_version) + 2;
            return Err(Diagnostic::new(format!("code object version {version} (offset 0x8) is not among 2 to 6")));
        }
        let linked = match header.e_type(LE) {
            elf::ET_REL => false,
            elf::ET_DYN | elf::ET_EXEC => true,
            other => return Err(foreign(format!("the ELF type at offset 0x10 is {}", other.0))),
        };
        let table_offset = header.e_shoff(LE);
        let table = header.sections(LE, bytes).map_err(|error| damaged(table_offset, error))?;
        if table.is_empty() {
            return Err(damaged(0x28, "it has no section headers"));
        }
        let mut reader = Reader { bytes, table, table_offset, budget: bytes.len().saturating_mul(MAX_SHARING) };
        let version = if os == Os::Hsa { abi_version + 2 } else { 5 };
        let flags = header.e_flags(LE).0;
        let mut file = File { linked, os, version, flags, sections: reader.sections()?, symbols: Vec::new() };
        reader.symbols_and_relocations(&mut file)?;
        Ok(file)
    }

    pub fn notes(&self, (owner, kind): NoteKind) -> Result<Vec<Note<'_>>> {
        let mut found = Vec::new();
        for section in self.sections.iter().filter(|section| section.kind == SHT_NOTE) {
            let bad = |error| damaged(section.file_offset, error);
            let mut notes = NoteIterator::<Header>::new(LE, 4, &section.data).map_err(bad)?;
            while let Some(note) = notes.next().map_err(bad)? {
                if note.name() == owner.as_bytes() && note.n_type(LE).0 == kind {
                    found.push(Note { data: note.desc(), file_offset: section.file_offset });
                }
            }
        }
        Ok(found)
    }
}

impl<'a> Reader<'a> {
    fn spend(&mut self, bytes: usize, offset: u64) -> Result<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or_else(|| damaged(offset, "its tables overlap"))?;
        Ok(())
    }

    fn name(&mut self, name: object::Result<&'a [u8]>, offset: u64) -> Result<Cow<'a, str>> {
        let name = name.map_err(|error| damaged(offset, error))?;
        self.spend(name.len(), offset)?;
        Ok(String::from_utf8_lossy(name))
    }

    fn sections(&mut self) -> Result<Vec<Section<'a>>> {
        let mut sections = Vec::new();
        for (index, header) in self.table.iter().enumerate() {
            let at = self.table_offset + index as u64 * HEADER_BYTES;
            let name = self.name(self.table.section_name(LE, header), at)?;
            let kind = header.sh_type(LE);
            let data = header.data(LE, self.bytes).map_err(|error| damaged(at, error))?;
            self.spend(data.len(), at)?;
            sections.push(Section {
                address: header.sh_addr(LE),
                align: header.sh_addralign(LE).max(1),
                data: data.into(),
                zeros: if kind == SHT_NOBITS { header.sh_size(LE) } else { 0 },
                file_offset: header.sh_offset(LE),
                ..Section::new(name, kind, header.sh_flags(LE))
            });
        }
        Ok(sections)
    }

    /// Joins the static and dynamic symbol tables into one, and gives each relocation to the section that it changes.
    fn symbols_and_relocations(&mut self, file: &mut File<'a>) -> Result<()> {
        let mut tables = Vec::new();
        for kind in [elf::SHT_SYMTAB, elf::SHT_DYNSYM] {
            if let Some(index) = file.sections.iter().position(|section| section.kind == kind) {
                let first = file.symbols.len();
                self.symbols(index, file)?;
                tables.push((index, first..file.symbols.len()));
            }
        }
        let mut loaded: Vec<_> = (0..file.sections.len())
            .filter(|&index| file.sections[index].has(SHF_ALLOC) && !file.sections[index].data.is_empty())
            .collect();
        loaded.sort_by_key(|&index| file.sections[index].address);
        for (index, header) in self.table.enumerate() {
            // What `--emit-relocs` leaves in a linked object has been applied already.
            if file.linked && !file.sections[index.0].has(SHF_ALLOC) {
                continue;
            }
            let symbols = tables.iter().find(|(table, _)| *table == header.link(LE).0).map(|(_, range)| range.clone());
            for (at, entry, has_addend) in self.relocation_entries(header)? {
                let number = entry.r_type(LE, false).0;
                let place = entry.r_offset.get(LE);
                if number == 0 {
                    continue;
                }
                let kind = RelocationKind::from_number(number)
                    .ok_or_else(|| Diagnostic::new(format!("unknown relocation type {number} at offset {at:#x}")))?;
                let symbol = match entry.r_sym(LE, false) as usize {
                    0 => None,
                    nth => Some(
                        symbols
                            .clone()
                            .and_then(|mut range| range.nth(nth))
                            .ok_or_else(|| damaged(at, "a relocation names no symbol"))?,
                    ),
                };
                let target = if file.linked {
                    let after = loaded.partition_point(|&index| file.sections[index].address <= place);
                    after.checked_sub(1).map(|position| loaded[position])
                } else {
                    Some(header.info_link(LE).0)
                };
                let outside = || damaged(at, "a relocation lies outside its section");
                let section = target.and_then(|index| file.sections.get_mut(index)).ok_or_else(outside)?;
                if section.has(SHF_COMPRESSED) {
                    continue;
                }
                let offset = if file.linked { place - section.address } else { place };
                let field = section.data.get(offset as usize..).and_then(|rest| rest.get(..kind.bytes()));
                let field = field.ok_or_else(outside)?;
                let addend = if has_addend { entry.r_addend.get(LE) } else { signed(field) };
                section.relocations.push(Relocation { offset, kind, symbol, addend });
            }
        }
        Ok(())
    }

    /// Each entry with its place in the file, and whether its addend is its own or stands in the field that it changes.
    fn relocation_entries(&self, header: &SectionHeader64<LE>) -> Result<Vec<(u64, Rela64<LE>, bool)>> {
        let start = header.sh_offset(LE);
        let bad = |error| damaged(start, error);
        if let Some((entries, _)) = header.rela(LE, self.bytes).map_err(bad)? {
            Ok((0..).zip(entries).map(|(index, &entry)| (start + 24 * index, entry, true)).collect())
        } else if let Some((entries, _)) = header.rel(LE, self.bytes).map_err(bad)? {
            Ok((0..).zip(entries).map(|(index, &entry)| (start + 16 * index, entry.into(), false)).collect())
        } else if matches!(header.sh_type(LE), elf::SHT_RELR | elf::SHT_CREL) {
            Err(Diagnostic::new(format!("packed relocations (RELR or CREL, offset {start:#x}) are not supported")))
        } else {
            Ok(Vec::new())
        }
    }

    fn symbols(&mut self, section: usize, file: &mut File<'a>) -> Result<()> {
        let start = file.sections[section].file_offset;
        let table = self.table.symbol_table_by_index(LE, self.bytes, SectionIndex(section));
        let table = table.map_err(|error| damaged(start, error))?;
        for (index, symbol) in table.enumerate() {
            let at = start + (index.0 * size_of_val(symbol)) as u64;
            let definition = match (symbol.st_shndx(LE), table.symbol_section(LE, symbol, index)) {
                (elf::SHN_UNDEF, _) => Definition::Undefined,
                (elf::SHN_ABS, _) => Definition::Absolute,
                (elf::SHN_COMMON, _) => Definition::Common,
                (elf::SymbolSection(SHN_AMDGPU_LDS), _) => Definition::Lds,
                (_, Ok(Some(home))) if home.0 < file.sections.len() => Definition::Section(home.0),
                _ => return Err(damaged(at, "a symbol lies in no section")),
            };
            file.symbols.push(Symbol {
                name: self.name(table.symbol_name(LE, symbol), at)?,
                kind: symbol.st_type(),
                binding: symbol.st_bind(),
                visibility: symbol.st_visibility(),
                definition,
                value: symbol.st_value(LE),
                size: symbol.st_size(LE),
            });
        }
        Ok(())
    }
}

/// A little-endian field of 2, 4 or 8 bytes.
fn signed(field: &[u8]) -> i64 {
    let unused = 64 - 8 * field.len() as u32;
    field.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte)) << unused >> unused
}
