//! The end of assembly: settles what waited for later lines, and writes the ELF file.

use gcnsim_isa::Result;
use gcnsim_isa::syntax::SymbolId;
use rustc_hash::FxHashMap;

use super::symbols::{Meaning, Symbol};
use super::{Assembler, fixups::Relocation};
use crate::format::elf::RelocationKind::*;
use crate::format::elf::{self, Definition};

impl Assembler {
    pub(super) fn finish(mut self) -> Result<Vec<u8>> {
        self.symbols.is_complete = true;
        self.settle_sizes()?;
        self.write_descriptors()?;
        let relocations = self.apply_fixups()?;
        self.write_lines()?;

        let mut file = self.target.file(self.sections.find(".AMDGPU.config").is_some());
        let section_symbol = |index| elf::Symbol {
            kind: elf::STT_SECTION,
            definition: Definition::Section(index),
            ..elf::Symbol::undefined("")
        };
        file.symbols.extend((0..self.sections.all.len()).map(section_symbol));
        let mut written = FxHashMap::default();
        for id in self.symbols.current().collect::<Vec<_>>() {
            if let Some(symbol) = self.elf_symbol(id).filter(|symbol| self.is_shown(&self.symbols[id], symbol)) {
                written.insert(id, file.symbols.len());
                file.symbols.push(symbol);
            }
        }
        for Relocation { position, kind, symbol: id, mut addend } in relocations {
            let is_local = self.symbols[id].binding.is_none_or(|binding| binding == elf::STB_LOCAL);
            let symbol = match self.symbols.position(id) {
                // An entry of the global offset table is for a symbol, not for a place in a section.
                Some(target) if is_local && !matches!(kind, GotPcRel | GotPcRel32Lo | GotPcRel32Hi) => {
                    addend = addend.wrapping_add_unsigned(target.offset);
                    target.section
                }
                _ => *written.entry(id).or_insert_with(|| {
                    file.symbols.extend(self.elf_symbol(id));
                    file.symbols.len() - 1
                }),
            };
            let relocation = elf::Relocation { offset: position.offset, kind, symbol: Some(symbol), addend };
            self.sections.all[position.section].relocations.push(relocation);
        }
        file.sections = self.sections.all;
        file.write()
    }

    /// `None` for a symbol that was set to something that ELF cannot say.
    fn elf_symbol(&mut self, id: SymbolId) -> Option<elf::Symbol<'static>> {
        let value =
            self.symbols.value_of(id, 0).ok()?.filter(|value| value.minus.is_none() && value.modifier.is_none())?;
        let own = &self.symbols[id];
        let base = &self.symbols[value.plus.unwrap_or(id)];
        let (definition, start, binding) = match base.meaning {
            _ if value.plus.is_none() => (Definition::Absolute, 0, elf::STB_LOCAL),
            Meaning::Label(position) => (Definition::Section(position.section), position.offset, elf::STB_LOCAL),
            _ if value.plus != Some(id) => return None,
            Meaning::Allocated(definition, align) => (definition, align, elf::STB_GLOBAL),
            _ => (Definition::Undefined, 0, elf::STB_GLOBAL),
        };
        Some(elf::Symbol {
            name: own.name.clone().into(),
            kind: if own.kind == elf::STT_NOTYPE { base.kind } else { own.kind },
            binding: own.binding.unwrap_or(binding),
            visibility: own.visibility,
            definition,
            value: start.wrapping_add_signed(value.number),
            size: if own.size == 0 && value.number == 0 { base.size } else { own.size },
        })
    }

    /// Other assemblers drop all `.L` labels. Those of code are kept here, for findings and breakpoints, unless they
    /// are only the compiler's marks for debug information.
    fn is_shown(&self, symbol: &Symbol, written: &elf::Symbol) -> bool {
        let is_mark = [".Ltmp", ".Lfunc_", ".Lpost_getpc"].iter().any(|prefix| symbol.name.starts_with(prefix));
        match written.definition {
            _ if symbol.binding.is_some() => true,
            Definition::Section(index) if symbol.name.starts_with(".L") => {
                let section = &self.sections.all[index];
                symbol.kind != elf::STT_NOTYPE || section.has(elf::SHF_EXECINSTR) && !is_mark
            }
            Definition::Undefined | Definition::Absolute => false,
            _ => true,
        }
    }
}
