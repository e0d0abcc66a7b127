//! Writes a relocatable ELF file.

use gcnsim_isa::{Features, Processor, Result};
use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use super::*;

impl File<'_> {
    /// An empty object whose code suits the processor whether XNACK and SRAM ECC are on or off.
    pub fn new(processor: Processor, os: Os, version: u8) -> Self {
        const XNACK_ANY: u32 = 0x100;
        const SRAM_ECC_ANY: u32 = 0x400;
        let mut flags = processor.elf_mach.into();
        if os == Os::Hsa && version >= 4 {
            flags |= if processor.has(Features::XNACK) { XNACK_ANY } else { 0 };
            flags |= if processor.has(Features::SRAM_ECC) { SRAM_ECC_ANY } else { 0 };
        }
        File { linked: false, os, version, flags, sections: Vec::new(), symbols: Vec::new() }
    }

    /// No name may hold a zero byte.
    pub fn write(&self) -> Result<Vec<u8>> {
        let mut names = self.sections.iter().map(|s| &s.name).chain(self.symbols.iter().map(|symbol| &symbol.name));
        if let Some(name) = names.find(|name| name.contains('\0')) {
            return Err(Diagnostic::new(format!("the name `{}` holds a zero byte", name.escape_debug())));
        }
        self.lay_out().map_err(|error| Diagnostic::new(format!("cannot write the code object: {error}")))
    }

    fn lay_out(&self) -> object::write::Result<Vec<u8>> {
        let rela_names: Vec<_> = self.sections.iter().map(|section| format!(".rela{}", section.name)).collect();
        let mut bytes = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
        writer.reserve_file_header();
        let placed: Vec<_> = (self.sections.iter().zip(&rela_names))
            .map(|(section, rela_name)| {
                let index = writer.reserve_section_index();
                let name = writer.add_section_name(section.name.as_bytes());
                let rela_name = (!section.relocations.is_empty()).then(|| {
                    writer.reserve_section_index();
                    writer.add_section_name(rela_name.as_bytes())
                });
                (index, name, rela_name, writer.reserve(section.data.len() as u64, file_align(section)))
            })
            .collect();
        let home = |symbol: &Symbol| match symbol.definition {
            Definition::Section(index) => Some(placed[index].0),
            _ => None,
        };

        // ELF wants the local symbols first.
        let mut order: Vec<_> = (0..self.symbols.len()).collect();
        order.sort_by_key(|&index| self.symbols[index].binding != STB_LOCAL);
        let mut numbered = vec![(0, None); self.symbols.len()];
        writer.reserve_null_symbol_index();
        for &index in &order {
            let symbol = &self.symbols[index];
            let name = (!symbol.name.is_empty()).then(|| writer.add_string(symbol.name.as_bytes()));
            numbered[index] = (writer.reserve_symbol_index(home(symbol)).0, name);
        }
        let symtab = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab()?;
        let relocated = || self.sections.iter().filter(|section| !section.relocations.is_empty());
        let rela_offsets: Vec<_> = relocated().map(|s| writer.reserve_relocations(s.relocations.len(), true)).collect();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        writer.write_file_header(&self.header())?;
        for section in &self.sections {
            writer.write_align(file_align(section));
            writer.write(&section.data);
        }
        writer.write_null_symbol();
        for &index in &order {
            let symbol = &self.symbols[index];
            let st_name = writer.string_offset(numbered[index].1);
            writer.write_symbol(&Sym { section: home(symbol).map(|index| index.0), st_name, ..entry(symbol) });
        }
        writer.write_strtab();
        for section in relocated() {
            writer.write_align_relocation();
            for &Relocation { offset: r_offset, kind, symbol, addend: r_addend } in &section.relocations {
                let r_sym = symbol.map_or(0, |index| numbered[index].0);
                let r_type = elf::RelocationType(kind as u32);
                writer.write_relocation(true, &Rel { r_offset, r_sym, r_type, r_addend });
            }
        }
        writer.write_shstrtab();

        writer.write_null_section_header();
        let mut rela_offsets = rela_offsets.into_iter();
        for (section, &(index, name, rela_name, sh_offset)) in self.sections.iter().zip(&placed) {
            let sh_name = writer.section_name_offset(Some(name));
            writer.write_section_header(&SectionHeader { sh_name, sh_offset, ..section_header(section) });
            if let Some((name, offset)) = rela_name.and_then(|name| Some((name, rela_offsets.next()?))) {
                writer.write_relocation_section_header(name, index, symtab, offset, section.relocations.len(), true);
            }
        }
        let locals = self.symbols.iter().filter(|symbol| symbol.binding == STB_LOCAL).count();
        writer.write_symtab_section_header(1 + locals as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(bytes)
    }

    fn header(&self) -> FileHeader {
        FileHeader {
            os_abi: elf::OsAbi(OS_ABIS.iter().find(|(os, _)| *os == self.os).map_or(0, |&(_, number)| number)),
            abi_version: if self.os == Os::Hsa { self.version.saturating_sub(2) } else { 0 },
            e_type: elf::ET_REL,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(self.flags),
        }
    }
}

/// Nothing maps a relocatable file, so its sections need no more alignment in it than their fields do.
fn file_align(section: &Section) -> u64 {
    section.align.clamp(4, 8)
}

fn section_header(section: &Section) -> SectionHeader {
    SectionHeader {
        sh_name: 0,
        sh_type: section.kind,
        sh_flags: section.flags,
        sh_addr: 0,
        sh_offset: 0,
        sh_size: section.size(),
        sh_link: 0,
        sh_info: 0,
        sh_addralign: section.align,
        sh_entsize: 0,
    }
}

fn entry(symbol: &Symbol) -> Sym {
    Sym {
        section: None,
        st_name: 0,
        st_info: elf::SymbolInfo(symbol.binding.0 << 4 | symbol.kind.0),
        st_other: elf::SymbolOther(symbol.visibility.0),
        st_shndx: match symbol.definition {
            Definition::Undefined | Definition::Section(_) => elf::SHN_UNDEF,
            Definition::Absolute => elf::SHN_ABS,
            Definition::Common => elf::SHN_COMMON,
            Definition::Lds => elf::SymbolSection(SHN_AMDGPU_LDS),
        },
        st_value: symbol.value,
        st_size: symbol.size,
    }
}
