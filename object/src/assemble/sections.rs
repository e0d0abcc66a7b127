//! The sections, their bytes so far, and the directives that choose among them.

use gcnsim_isa::syntax::Cursor;
use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use super::{Assembler, past_limit};
use crate::MAX_IMAGE_BYTES;
use crate::format::elf::{self, Section, SectionFlags, SectionType};

const MAX_SECTIONS: usize = 30_000;
const S_NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Position {
    pub section: usize,
    pub offset: u64,
}

impl Position {
    pub fn after(self, bytes: u64) -> Position {
        Position { offset: self.offset + bytes, ..self }
    }
}

pub(super) struct Sections {
    pub all: Vec<Section<'static>>,
    named: FxHashMap<String, usize>,
    current: usize,
    previous: usize,
    pushed: Vec<(usize, usize)>,
    bytes: u64,
}

/// The type and flags that a section has by its name.
fn usual(name: &str) -> (SectionType, u64) {
    let [alloc, write, execute] = [elf::SHF_ALLOC.0, elf::SHF_WRITE.0, elf::SHF_EXECINSTR.0];
    match name.split('.').nth(1).filter(|_| name.starts_with('.')) {
        Some("text" | "hsatext") => (elf::SHT_PROGBITS, alloc | execute),
        Some("rodata" | "hsarodata_readonly_agent") => (elf::SHT_PROGBITS, alloc),
        Some("data" | "hsadata_global_agent" | "hsadata_global_program") => (elf::SHT_PROGBITS, alloc | write),
        Some("bss") => (elf::SHT_NOBITS, alloc | write),
        Some("note") if name != ".note.GNU-stack" => (elf::SHT_NOTE, 0),
        _ => (elf::SHT_PROGBITS, 0),
    }
}

impl Sections {
    pub fn new() -> Sections {
        let (kind, flags) = usual(".text");
        let all = vec![Section { align: 4, ..Section::new(".text", kind, SectionFlags(flags)) }];
        let named = [(".text".into(), 0)].into_iter().collect();
        Sections { all, named, current: 0, previous: 0, pushed: Vec::new(), bytes: 0 }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.named.get(name).copied()
    }

    /// The section of this name. If it is new it gets `kind`, and these flags besides its usual ones.
    pub fn find_or_add(&mut self, name: &str, kind: Option<SectionType>, flags: u64) -> Result<usize> {
        if let Some(index) = self.find(name) {
            return Ok(index);
        }
        if self.all.len() == MAX_SECTIONS {
            return Err(past_limit("the number of sections", MAX_SECTIONS));
        }
        let usual = usual(name);
        self.all.push(Section::new(name.to_owned(), kind.unwrap_or(usual.0), SectionFlags(flags | usual.1)));
        self.named.insert(name.into(), self.all.len() - 1);
        Ok(self.all.len() - 1)
    }

    pub fn here(&self) -> Position {
        Position { section: self.current, offset: self.all[self.current].size() }
    }

    /// Runs `fill` with another section as the current one.
    pub fn inside<T>(&mut self, section: usize, fill: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.current, section);
        let result = fill(self);
        self.current = current;
        result
    }

    pub fn refuse_unless_code(&mut self) -> Result<()> {
        let section = &mut self.all[self.current];
        if !section.has(elf::SHF_EXECINSTR) {
            let error = Diagnostic::new(format!("the section `{}` is not for code", section.name.escape_debug()));
            return Err(error.help("go back with `.text`, or give the section the flags \"ax\""));
        }
        if !section.size().is_multiple_of(4) {
            return Err(
                Diagnostic::new("an instruction starts at a multiple of 4 bytes").help("put `.p2align 2` before it")
            );
        }
        section.align = section.align.max(4);
        Ok(())
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.fill(bytes, 1)
    }

    /// Appends `pattern` so many times.
    pub fn fill(&mut self, pattern: &[u8], count: u64) -> Result<()> {
        let size = count.saturating_mul(pattern.len() as u64);
        self.bytes = self.bytes.saturating_add(size);
        if self.bytes > MAX_IMAGE_BYTES {
            return Err(past_limit("the size of all sections", MAX_IMAGE_BYTES));
        }
        let section = &mut self.all[self.current];
        match (section.kind == elf::SHT_NOBITS, count) {
            (false, 1) => section.data.to_mut().extend_from_slice(pattern),
            (false, _) => section.data.to_mut().extend(pattern.repeat(count as usize)),
            (true, _) if pattern.iter().all(|&byte| byte == 0) => section.zeros += size,
            (true, _) => return Err(Diagnostic::new(format!("`{}` holds only zeros", section.name.escape_debug()))),
        }
        Ok(())
    }

    /// Pads with `pattern`, or else with `s_nop` in code and zeros in data, unless that takes over `most` bytes.
    pub fn align(&mut self, align: u64, pattern: Option<&[u8]>, most: u64) -> Result<()> {
        let section = &mut self.all[self.current];
        section.align = section.align.max(align);
        let pattern = pattern.unwrap_or(if section.has(elf::SHF_EXECINSTR) { &S_NOP } else { &[0] });
        let gap = section.size().next_multiple_of(align) - section.size();
        let length = pattern.len() as u64;
        if gap > most {
            return Ok(());
        }
        self.fill(&[0], gap % length)?;
        self.fill(pattern, gap / length)
    }

    /// Makes room in `.bss`.
    pub fn reserve_zeros(&mut self, size: u64, align: u64) -> Result<Position> {
        let bss = self.find_or_add(".bss", None, 0)?;
        self.inside(bss, |sections| {
            sections.align(align, None, u64::MAX)?;
            let start = sections.here();
            sections.fill(&[0], size).map(|()| start)
        })
    }

    pub fn bytes_at(&mut self, position: Position, count: usize) -> Result<&mut [u8]> {
        let section = &mut self.all[position.section];
        let bytes = section.data.to_mut().get_mut(position.offset as usize..).and_then(|rest| rest.get_mut(..count));
        bytes.ok_or_else(|| Diagnostic::new(format!("`{}` holds only zeros", section.name.escape_debug())))
    }

    fn switch(&mut self, section: usize) {
        self.previous = std::mem::replace(&mut self.current, section);
    }
}

impl Assembler {
    pub(super) fn section_directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        let sections = &mut self.sections;
        let next = match name {
            ".section" | ".pushsection" => {
                sections.pushed.extend((name == ".pushsection").then_some((sections.current, sections.previous)));
                described_section(sections, cursor)?
            }
            ".popsection" => {
                let pushed = sections.pushed.pop().ok_or_else(|| Diagnostic::new("no section was pushed"))?;
                (sections.current, sections.previous) = pushed;
                return Ok(true);
            }
            ".previous" => sections.previous,
            _ if usual(name).1 != 0 && name.rfind('.') == Some(0) => sections.find_or_add(name, None, 0)?,
            _ => return Ok(false),
        };
        sections.switch(next);
        Ok(true)
    }
}

/// A name, then perhaps flags, a type, and what concerns only a linker: entry sizes and groups.
fn described_section(sections: &mut Sections, cursor: &mut Cursor) -> Result<usize> {
    let rest = cursor.rest();
    let name = match rest.find([',', ' ', '\t']).unwrap_or(rest.len()) {
        length if length == 0 || cursor.sees("\"") => cursor.name()?,
        length => cursor.advance(length).into(),
    };
    let known = [(b'a', elf::SHF_ALLOC.0), (b'w', elf::SHF_WRITE.0), (b'x', elf::SHF_EXECINSTR.0)];
    let mut flags = 0;
    let mut kind = None;
    while kind.is_none() && cursor.eat(",") {
        if cursor.eat("#") {
            flags |= known[cursor.one_of(&["alloc", "write", "execinstr"])?].1;
        } else if cursor.eat("@") || cursor.eat("%") {
            kind = Some(match cursor.word() {
                "nobits" => elf::SHT_NOBITS,
                "note" => elf::SHT_NOTE,
                _ => elf::SHT_PROGBITS,
            });
            cursor.take_rest();
        } else {
            let letters = cursor.string()?;
            flags |= known.iter().filter(|(letter, _)| letters.contains(letter)).map(|(_, flag)| flag).sum::<u64>();
        }
    }
    sections.find_or_add(&name, kind, flags)
}
