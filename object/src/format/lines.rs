//! DWARF line tables, read and written.

use std::ops::Range;

use gcnsim_isa::{Diagnostic, Result, SourceLine};
use gimli::write::{self, Address, EndianVec, LineProgram, LineString, RelocateWriter, RelocationTarget};
use gimli::{DebugLineOffset, Dwarf, EndianSlice, LineEncoding, LittleEndian, SectionId};
use rustc_hash::FxHashMap;

use crate::format::elf::{self, Relocation, RelocationKind};

type Slice<'a> = EndianSlice<'a, LittleEndian>;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(crate) struct LineTable {
    files: Vec<String>,
    /// Addresses, file and line, in order of address.
    rows: Vec<(Range<u64>, usize, u32)>,
    pub directory: Option<String>,
}

impl LineTable {
    /// Lines only decorate reports, so a table that cannot be read ends where the trouble starts.
    pub fn read(section: impl Fn(&str) -> Vec<u8>) -> Self {
        let ids = [SectionId::DebugLine, SectionId::DebugLineStr, SectionId::DebugStr];
        let [line, line_str, strings] = ids.map(|id| section(id.name()));
        let dwarf = Dwarf {
            debug_line: Slice::new(&line, LittleEndian).into(),
            debug_line_str: Slice::new(&line_str, LittleEndian).into(),
            debug_str: Slice::new(&strings, LittleEndian).into(),
            ..Dwarf::default()
        };
        let mut table = LineTable::default();
        let mut offset = 0;
        while let Ok(size) = table.read_program(&dwarf, offset) {
            offset += size;
        }
        table.rows.sort_by_key(|(range, ..)| range.start);
        table
    }

    /// Gives the program's size.
    fn read_program(&mut self, dwarf: &Dwarf<Slice>, offset: usize) -> gimli::Result<usize> {
        let program = dwarf.debug_line.program(DebugLineOffset(offset), 8, None, None)?;
        let size = program.header().unit_length() + usize::from(program.header().format().initial_length_size());
        let text = |value| {
            let bytes = dwarf.attr_line_string(value).ok()?.slice();
            (bytes.len() <= MAX_PATH_BYTES).then(|| String::from_utf8_lossy(bytes).into_owned())
        };
        self.directory = self.directory.take().or_else(|| program.header().directory(0).and_then(text));
        let mut rows = program.rows();
        let mut files = FxHashMap::default();
        let mut open = None::<(u64, usize, u32)>;
        while let Some((header, row)) = rows.next_row()? {
            if let Some((start, file, line)) = open.take().filter(|&(start, ..)| start < row.address()) {
                self.rows.push((start..row.address(), file, line));
            }
            let (Some(line), Some(entry), false) = (row.line(), row.file(header), row.end_sequence()) else { continue };
            let file = *files.entry(row.file_index()).or_insert_with(|| {
                let name = text(entry.path_name()).unwrap_or_default();
                // Directory 0 is where the compiler ran: a name relative to it stays as the user typed it.
                let directory =
                    entry.directory(header).filter(|_| entry.directory_index() != 0 && !name.starts_with('/'));
                self.files
                    .push(directory.and_then(text).map_or(name.clone(), |directory| format!("{directory}/{name}")));
                self.files.len() - 1
            });
            open = u32::try_from(line.get()).ok().map(|line| (row.address(), file, line));
        }
        Ok(size)
    }

    /// The index of the file, and the line.
    pub fn row_at(&self, pc: u64) -> Option<(usize, u32)> {
        let (range, file, line) = self.rows[..self.rows.partition_point(|(range, ..)| range.start <= pc)].last()?;
        range.contains(&pc).then_some((*file, *line))
    }

    pub fn at(&self, pc: u64) -> Option<SourceLine> {
        self.row_at(pc).map(|(file, line)| SourceLine { file: self.files[file].clone(), line })
    }

    pub fn files(&self) -> &[String] {
        &self.files
    }
}

/// From this offset in a section on, the code comes from this line; line 0 for none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineRow {
    pub offset: u64,
    pub file: usize,
    pub line: u32,
}

/// The rows of one section of code, in order.
pub(crate) struct LineSequence<'a> {
    /// The symbol at the section's start.
    pub symbol: usize,
    pub size: u64,
    pub rows: &'a [LineRow],
}

struct Relocating {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Relocating {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, write::Relocation { offset, target, addend, .. }: write::Relocation) {
        if let RelocationTarget::Symbol(symbol) = target {
            let offset = offset as u64;
            let symbol = Some(symbol);
            self.relocations.push(Relocation { offset, kind: RelocationKind::Abs64, symbol, addend });
        }
    }
}

/// A `.debug_line` section of DWARF 5.
pub(crate) fn line_section(
    directory: &str,
    files: &[String],
    sequences: &[LineSequence],
) -> Result<elf::Section<'static>> {
    let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 5, address_size: 8 };
    let path = |path: &str| LineString::String(path.replace('\0', "").into_bytes());
    let first = files.first().map_or("", String::as_str);
    let mut program = LineProgram::new(encoding, LineEncoding::default(), path(directory), None, path(first), None);
    let directory = program.default_directory();
    let ids: Vec<_> = files.iter().map(|name| program.add_file(path(name), directory, None)).collect();
    for sequence in sequences {
        program.begin_sequence(Some(Address::Symbol { symbol: sequence.symbol, addend: 0 }));
        for row in sequence.rows {
            let file = *ids.get(row.file).ok_or_else(|| Diagnostic::new(format!("there is no file {}", row.file)))?;
            let current = program.row();
            (current.address_offset, current.file, current.line) = (row.offset, file, row.line.into());
            program.generate_row();
        }
        program.end_sequence(sequence.size);
    }
    let mut out = write::DebugLine(Relocating { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    program
        .write(&mut out, encoding, &mut write::LineStringTable::default(), &mut write::StringTable::default())
        .map_err(|error| Diagnostic::new(format!("cannot write the line table: {error}")))?;
    Ok(elf::Section {
        data: out.0.bytes.into_vec().into(),
        relocations: out.0.relocations,
        ..elf::Section::new(".debug_line", elf::SHT_PROGBITS, elf::SectionFlags(0))
    })
}
