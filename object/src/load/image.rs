//! Gives the sections of an ELF file their places in the image, and applies their relocations.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gcnsim_isa::{Diagnostic, Processor, Result};
use rustc_hash::FxHashMap;

use super::{Section, SectionKind, scratch_descriptor};
use crate::address_map::{IMAGE, KERNARG_OFFSET};
use crate::format::elf::{self, Definition, Relocation, RelocationKind, damaged};
use crate::{Os, SCRATCH_RSRC_SYMBOLS};

pub const MAX_IMAGE_BYTES: u64 = 256 << 20;
/// The constructors and the destructors.
const FUNCTION_ARRAYS: [&str; 2] = [".init_array", ".fini_array"];
const GROUP_STATIC_SIZE: &str = "llvm.amdgcn.groupstaticsize";
/// Under PAL, code loads the scratch descriptor from its own 4 GiB of memory, at the offset in s0 or 16 past it. s0 is
/// 0, or the low half of a buffer's address or of a pointer into the driver's data: the table answers at all of these.
const PAL_TABLE_BYTES: u64 = KERNARG_OFFSET + 32;

/// A reference to LDS, whose value depends on the entry point that it runs in.
pub(super) struct LdsReference {
    pub address: u64,
    pub relocation: Relocation,
    /// None for `groupstaticsize`.
    pub variable: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Referent {
    Address(u64),
    /// A symbol that nothing in the file defines.
    External(Arc<str>),
}

/// What a relocation meant, kept so that a listing can say it again.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub kind: RelocationKind,
    pub target: Referent,
    pub addend: i64,
}

pub(super) struct Image<'a> {
    file: &'a elf::File<'a>,
    processor: Processor,
    pub bytes: Vec<u8>,
    pub sections: Vec<Section>,
    /// Of each section of the file that is loaded.
    addresses: Vec<Option<u64>>,
    commons: FxHashMap<usize, u64>,
    /// Each symbol's entry in the global offset table.
    got: FxHashMap<Option<usize>, u64>,
    pub undefined: BTreeSet<String>,
    pub lds_references: Vec<LdsReference>,
    pub references: BTreeMap<u64, Reference>,
    /// See [`CodeObject::moved_to`](super::CodeObject::moved_to).
    pub high_halves: BTreeMap<u64, i32>,
    /// The name of each undefined symbol, shared by all its references.
    externals: FxHashMap<usize, Arc<str>>,
}

/// Which of [`FUNCTION_ARRAYS`] a section is a part of, and the priority of that part. One with none comes last.
fn function_array(section: &str) -> Option<(usize, u64)> {
    let array = FUNCTION_ARRAYS.iter().position(|array| section.starts_with(array))?;
    match &section[FUNCTION_ARRAYS[array].len()..] {
        "" => Some((array, u64::MAX)),
        suffix => Some((array, suffix.strip_prefix('.')?.parse().ok()?)),
    }
}

fn too_large(name: &str) -> Diagnostic {
    Diagnostic::new(format!("with `{}`, the loaded size exceeds limit {MAX_IMAGE_BYTES}", name.escape_debug()))
}

impl<'a> Image<'a> {
    pub fn load(file: &'a elf::File<'a>, processor: Processor) -> Result<Self> {
        let mut image = Image {
            file,
            processor,
            bytes: Vec::new(),
            sections: Vec::new(),
            addresses: vec![None; file.sections.len()],
            commons: FxHashMap::default(),
            got: FxHashMap::default(),
            undefined: BTreeSet::new(),
            lds_references: Vec::new(),
            references: BTreeMap::new(),
            high_halves: BTreeMap::new(),
            externals: FxHashMap::default(),
        };
        image.place_sections()?;
        image.place_commons_and_got()?;
        image.bytes = vec![0; image.end() as usize];
        if file.os == Os::Pal {
            let descriptor = scratch_descriptor(processor, 4).map(u32::to_le_bytes).concat();
            image
                .bytes
                .iter_mut()
                .zip(descriptor.iter().cycle())
                .take(PAL_TABLE_BYTES as usize)
                .for_each(|(to, from)| *to = *from);
        }
        for (section, address) in image.loaded() {
            image.bytes[address as usize..][..section.data.len()].copy_from_slice(&section.data);
            for relocation in &section.relocations {
                image.relocate(address + relocation.offset, relocation)?;
                image.remember(address + relocation.offset, relocation);
            }
        }
        Ok(image)
    }

    fn loaded(&self) -> Vec<(&'a elf::Section<'a>, u64)> {
        let pairs = self.file.sections.iter().zip(&self.addresses);
        pairs.filter_map(|(section, address)| Some((section, (*address)?))).collect()
    }

    fn end(&self) -> u64 {
        self.sections.last().map_or(0, |section| section.range.end)
    }

    fn append(&mut self, name: &str, kind: SectionKind, size: u64, align: u64) -> Result<u64> {
        let start =
            self.end().checked_next_multiple_of(if align == 0 { 8 } else { align }).ok_or_else(|| too_large(name))?;
        self.place(name, kind, start, size, align)
    }

    fn place(&mut self, name: &str, kind: SectionKind, start: u64, size: u64, align: u64) -> Result<u64> {
        let end = start.checked_add(size).filter(|&end| end <= MAX_IMAGE_BYTES).ok_or_else(|| too_large(name))?;
        self.sections.push(Section { name: name.into(), kind, range: start..end, align });
        Ok(start)
    }

    /// A linked object says where. Otherwise code comes first, so that a `pc` is the offset that other tools show.
    fn place_sections(&mut self) -> Result<()> {
        let file = self.file;
        let is_linker_table = |section: &elf::Section| {
            ![elf::SHT_PROGBITS, elf::SHT_NOBITS].contains(&section.kind) && section.relocations.is_empty()
        };
        let mut order: Vec<_> = file.sections.iter().enumerate().collect();
        order.retain(|(_, section)| section.has(elf::SHF_ALLOC) && !is_linker_table(section));
        order.sort_by_key(|(_, section)| match file.linked {
            true => (section.address, section.size()),
            false if section.has(elf::SHF_EXECINSTR) => (0, 0),
            false => match function_array(&section.name) {
                Some((array, priority)) => (2 + array as u64, priority),
                None => (1, 0),
            },
        });
        if file.os == Os::Pal {
            self.append("PAL's global table", SectionKind::ReadOnly, PAL_TABLE_BYTES, 0)?;
        }
        for (index, section) in order {
            let kind = match () {
                () if section.has(elf::SHF_EXECINSTR) => SectionKind::Code,
                () if section.has(elf::SHF_WRITE) => SectionKind::Writable,
                () => SectionKind::ReadOnly,
            };
            if file.linked && section.address < self.end() {
                return Err(damaged(
                    section.file_offset,
                    format!("section `{}` overlaps another", section.name.escape_debug()),
                ));
            }
            self.addresses[index] = Some(match file.linked {
                true => self.place(&section.name, kind, section.address, section.size(), section.align)?,
                false => self.append(&section.name, kind, section.size(), section.align.max(4))?,
            });
        }
        Ok(())
    }

    fn place_commons_and_got(&mut self) -> Result<()> {
        for (index, symbol) in self.file.symbols.iter().enumerate() {
            if symbol.definition == Definition::Common {
                let address = self.append(&symbol.name, SectionKind::Writable, symbol.size, symbol.value.max(1))?;
                self.commons.insert(index, address);
            }
        }
        let start = self.end().next_multiple_of(8);
        for relocation in self.loaded().into_iter().flat_map(|(section, _)| &section.relocations) {
            let next = start + 8 * self.got.len() as u64;
            if relocation.kind.uses_got() {
                self.got.entry(relocation.symbol).or_insert(next);
            }
        }
        if !self.got.is_empty() {
            self.append(".got", SectionKind::ReadOnly, 8 * self.got.len() as u64, 0)?;
        }
        Ok(())
    }

    /// Where a symbol lies in the image, if it does.
    pub fn address_of(&self, index: usize) -> Option<u64> {
        let symbol = &self.file.symbols[index];
        match symbol.definition {
            Definition::Section(home) if self.file.linked => self.addresses[home].map(|_| symbol.value),
            Definition::Section(home) => self.addresses[home].map(|start| start.wrapping_add(symbol.value)),
            Definition::Common => self.commons.get(&index).copied(),
            Definition::Undefined | Definition::Absolute | Definition::Lds => None,
        }
    }

    /// The value of `__init_array_start` and its kin, which a linker would define.
    fn array_bound(&self, symbol: &str) -> Option<u64> {
        let (name, bound) = symbol.strip_prefix("__")?.rsplit_once('_')?;
        let array = FUNCTION_ARRAYS.iter().position(|array| array[1..] == *name)?;
        let is_part = |section: &&Section| function_array(&section.name).is_some_and(|(other, _)| other == array);
        let mut parts = self.sections.iter().filter(is_part);
        match bound {
            "start" => Some(parts.next().map_or(0, |section| section.range.start)),
            "end" => Some(parts.next_back().map_or(0, |section| section.range.end)),
            _ => None,
        }
    }

    fn relocate(&mut self, address: u64, relocation: &Relocation) -> Result<()> {
        let mut value = 0;
        let mut is_in_image = relocation.kind == RelocationKind::Relative64;
        if let Some(index) = relocation.symbol {
            let symbol = &self.file.symbols[index];
            let scratch_word = SCRATCH_RSRC_SYMBOLS.iter().position(|name| *name == symbol.name);
            let bound = if symbol.definition == Definition::Undefined { self.array_bound(&symbol.name) } else { None };
            let home = self.address_of(index).or(bound);
            is_in_image |= home.is_some();
            value = match (symbol.definition, home, scratch_word) {
                (_, Some(address), _) => IMAGE.wrapping_add(address),
                (Definition::Undefined, _, Some(word)) => scratch_descriptor(self.processor, 4)[word].into(),
                (Definition::Lds, ..) => return self.defer(address, relocation, Some(index)),
                (Definition::Undefined, ..) if symbol.name == GROUP_STATIC_SIZE => {
                    return self.defer(address, relocation, None);
                }
                (Definition::Undefined, ..) if symbol.binding != elf::STB_WEAK => {
                    self.undefined.insert(symbol.name.to_string());
                    return Ok(());
                }
                _ => symbol.value,
            };
        }
        if relocation.kind.uses_got() {
            let entry = self.got[&relocation.symbol];
            self.bytes[entry as usize..][..8].copy_from_slice(&value.to_le_bytes());
            if is_in_image {
                self.high_halves.insert(entry + 4, 1);
            }
            value = IMAGE + entry;
            is_in_image = true;
        }
        self.high_halves.extend(match relocation.kind {
            RelocationKind::Abs64 | RelocationKind::Relative64 if is_in_image => Some((address + 4, 1)),
            RelocationKind::Abs32Hi if is_in_image => Some((address, 1)),
            RelocationKind::Rel64 if !is_in_image => Some((address + 4, -1)),
            RelocationKind::Rel32Hi if !is_in_image => Some((address, -1)),
            _ => None,
        });
        self.patch(address, relocation, value)
    }

    fn remember(&mut self, address: u64, &Relocation { kind, symbol, addend, .. }: &Relocation) {
        let external = |index: usize| {
            let symbol = &self.file.symbols[index];
            symbol.definition == Definition::Undefined && symbol.name != GROUP_STATIC_SIZE
        };
        let (target, addend) = match (symbol, symbol.and_then(|index| self.address_of(index))) {
            _ if kind == RelocationKind::Relative64 => (Referent::Address(addend as u64), 0),
            (_, Some(target)) => (Referent::Address(target), addend),
            (Some(index), None) if external(index) => {
                let name = self.externals.entry(index).or_insert_with(|| (*self.file.symbols[index].name).into());
                (Referent::External(name.clone()), addend)
            }
            _ => return,
        };
        self.references.insert(address, Reference { kind, target, addend });
    }

    fn defer(&mut self, address: u64, relocation: &Relocation, variable: Option<usize>) -> Result<()> {
        use RelocationKind::{Abs32, Abs32Hi, Abs32Lo, Abs64};
        if !matches!(relocation.kind, Abs32 | Abs32Lo | Abs32Hi | Abs64) {
            return Err(Diagnostic::new(format!(
                "the relocation at {address:#x} takes an LDS address as a global one"
            )));
        }
        self.lds_references.push(LdsReference { address, relocation: *relocation, variable });
        Ok(())
    }

    /// Applies a relocation whose symbol has this value.
    pub fn patch(&mut self, address: u64, relocation: &Relocation, symbol: u64) -> Result<()> {
        use RelocationKind::*;
        let absolute = symbol.wrapping_add_signed(relocation.addend);
        let relative = absolute.wrapping_sub(IMAGE + address);
        let overflow = |what: &str| {
            let name = relocation.symbol.map_or("", |index| &self.file.symbols[index].name).escape_debug();
            Diagnostic::new(format!("the relocation at {address:#x} against `{name}` does not fit {what}"))
        };
        let value = match relocation.kind {
            Abs32 if u32::try_from(absolute).is_err() && i32::try_from(absolute as i64).is_err() => {
                return Err(overflow("32 bits").help("take the address in halves, with @abs32@lo and @abs32@hi"));
            }
            Abs32 | Abs32Lo | Abs64 => absolute,
            Abs32Hi => absolute >> 32,
            Rel32 | Rel32Lo | Rel64 | GotPcRel | GotPcRel32Lo => relative,
            Rel32Hi | GotPcRel32Hi => relative >> 32,
            Relative64 => IMAGE.wrapping_add_signed(relocation.addend),
            Rel16 => i16::try_from(relative as i64 / 4 - 1).map_err(|_| overflow("a branch"))? as u64,
        };
        let size = relocation.kind.bytes();
        self.bytes[address as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }

    /// A section that is not loaded, with the addresses in it turned into offsets in the image.
    pub fn debug_section(&self, name: &str) -> Vec<u8> {
        let Some(section) = self.file.section(name).filter(|section| !section.has(elf::SHF_COMPRESSED)) else {
            return Vec::new();
        };
        let mut data = section.data.to_vec();
        for relocation in &section.relocations {
            let symbol =
                relocation.symbol.map(|index| self.address_of(index).unwrap_or(self.file.symbols[index].value));
            let value = symbol.unwrap_or(0).wrapping_add_signed(relocation.addend);
            let size = relocation.kind.bytes();
            data[relocation.offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        data
    }
}
