//! The line table: that of `.file` and `.loc` where the text has them, else one of the assembly's own lines.

use std::collections::BTreeMap;

use gcnsim_isa::syntax::Cursor;
use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use super::Assembler;
use crate::format::lines::{LineRow, LineSequence, line_section};

const SECTION: &str = ".debug_line";

/// By section.
type Rows = BTreeMap<usize, Vec<LineRow>>;

#[derive(Default)]
pub(super) struct Lines {
    directory: Option<String>,
    files: Vec<String>,
    /// The place in `files` of each number that `.file` gave.
    numbered: FxHashMap<i64, usize>,
    declared: Rows,
    own: Rows,
}

impl Assembler {
    pub(super) fn line_directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        match name {
            ".file" if cursor.sees("\"") => {}
            ".file" => self.declare_file(cursor)?,
            ".loc" => {
                let number = self.reader(cursor).integer()?;
                let missing = || Diagnostic::new(format!("no `.file` has the number {number}"));
                let file = *self.lines.numbered.get(&number).ok_or_else(missing)?;
                let line = self.reader(cursor).integer_in(0..=u32::MAX.into(), "the line")? as u32;
                let here = self.sections.here();
                self.lines.declared.entry(here.section).or_default().push(LineRow { offset: here.offset, file, line });
            }
            _ => return Ok(false),
        }
        // Columns, flags and checksums are not kept.
        cursor.take_rest();
        Ok(true)
    }

    fn declare_file(&mut self, cursor: &mut Cursor) -> Result<()> {
        let number = self.reader(cursor).integer()?;
        let mut name = String::from_utf8_lossy(&cursor.string()?).into_owned();
        let lines = &mut self.lines;
        if cursor.sees("\"") {
            let directory = std::mem::replace(&mut name, String::from_utf8_lossy(&cursor.string()?).into_owned());
            // The first directory is where the compiler ran.
            let is_elsewhere = !directory.is_empty() && *lines.directory.get_or_insert(directory.clone()) != directory;
            if is_elsewhere && !name.starts_with('/') {
                name = format!("{directory}/{name}");
            }
        }
        lines.numbered.insert(number, lines.files.len());
        lines.files.push(name);
        Ok(())
    }

    /// Gives the instruction that comes next its own line, or that of the macro call that made it.
    pub(super) fn note_line(&mut self) {
        let site = &self.source.site;
        let here = self.sections.here();
        let (file, line) = site.call.unwrap_or((site.line.file, site.line.number));
        self.lines.own.entry(here.section).or_default().push(LineRow { offset: here.offset, file, line });
    }

    /// The symbol of each section is to have the section's index.
    pub(super) fn write_lines(&mut self) -> Result<()> {
        let Lines { directory, files, declared, own, .. } = std::mem::take(&mut self.lines);
        let has_table = self.sections.find(SECTION).is_some_and(|index| self.sections.all[index].size() > 0);
        let (files, rows) = match declared.is_empty() {
            true if has_table || own.is_empty() => return Ok(()),
            true => (self.source.files.iter().map(|path| path.display().to_string()).collect(), own),
            false => (files, declared),
        };
        let size = |section: usize| self.sections.all[section].size();
        let sequences: Vec<_> =
            rows.iter().map(|(&symbol, rows)| LineSequence { symbol, size: size(symbol), rows }).collect();
        let table = line_section(directory.as_deref().unwrap_or("."), &files, &sequences)?;
        let index = self.sections.find_or_add(SECTION, None, 0)?;
        let start = self.sections.all[index].size();
        self.sections.inside(index, |sections| sections.append(&table.data))?;
        for mut relocation in table.relocations {
            relocation.offset += start;
            self.sections.all[index].relocations.push(relocation);
        }
        Ok(())
    }
}
