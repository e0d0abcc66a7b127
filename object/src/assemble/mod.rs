//! The assembler: a file in LLVM's syntax to a relocatable code object.
//!
//! It reads the text once. No size depends on a value that comes later, as an operand that is not known yet always
//! takes a literal. So a label has its final offset at once, and what refers forward is patched at the end.

mod attributes;
mod conditions;
mod data;
mod descriptor;
mod fixups;
mod kernel_code;
mod leb;
mod lines;
mod macros;
mod metadata;
mod object;
mod options;
mod predefined;
mod sections;
mod source;
mod symbols;
mod target;

use std::path::{Path, PathBuf};

use self::fixups::{Fixup, Patch};
pub use self::options::{AssemblyOptions, Defsym};
use self::predefined::Predefined;
use self::source::{Line, Site, Source};
use self::symbols::Symbols;
use crate::Triple;
use gcnsim_isa::syntax::{Cursor, Expression, Reader, parse_with};
use gcnsim_isa::{Diagnostic, Immediate, Instruction, Processor, Result, encode};

/// Assembles a text that comes from no file, and so cannot include one. Errors have spans in `text`.
///
/// `processor` and `triple` default to what the text says, else to gfx900 and to what its directives imply.
pub fn assemble(text: &str, processor: Option<Processor>, triple: Option<Triple>) -> Result<Vec<u8>> {
    let options = AssemblyOptions { processor, triple, ..AssemblyOptions::default() };
    Assembler::new(Source::new(None, text)?, &options)?.run().map(|assembled| assembled.object)
}

/// The same for the text of the file at `path`, which the line table names and beside which `.include` looks.
pub fn assemble_file(path: &Path, text: &str, options: &AssemblyOptions) -> Result<Assembled> {
    let mut source = Source::new(Some(path), text)?;
    source.include_folders.clone_from(&options.include_folders);
    Assembler::new(source, options)?.run()
}

/// The processor that a text names, if it does.
pub fn assembly_processor(text: &str) -> Option<Processor> {
    target::own_processor(Source::new(None, text).ok()?.ahead()).ok()?
}

pub struct Assembled {
    pub object: Vec<u8>,
    /// The files that `.include` and `.incbin` read.
    pub includes: Vec<PathBuf>,
}

struct Assembler {
    cpu: Processor,
    source: Source,
    target: target::Target,
    predefined: &'static Predefined,
    symbols: Symbols,
    sections: sections::Sections,
    macros: macros::Macros,
    conditions: Vec<conditions::Condition>,
    lines: lines::Lines,
    fixups: Vec<Fixup>,
    descriptors: Vec<descriptor::Block>,
    sizes: Vec<attributes::Size>,
}

impl Assembler {
    fn new(source: Source, options: &AssemblyOptions) -> Result<Assembler> {
        let target = target::Target::choose(&source, options.processor, options.triple)?;
        let cpu = target.processor;
        let predefined = Predefined::of(source.ahead(), options.triple);
        let mut symbols = Symbols::new(cpu);
        for (name, value) in predefined.values(cpu) {
            symbols.assign(name, Expression::number(value))?;
        }
        for symbol in &options.symbols {
            symbols.assign(&symbol.name, Expression::number(symbol.value))?;
        }
        Ok(Assembler {
            cpu,
            source,
            target,
            predefined,
            symbols,
            sections: sections::Sections::new(),
            macros: macros::Macros::default(),
            conditions: Vec::new(),
            lines: lines::Lines::default(),
            fixups: Vec::new(),
            descriptors: Vec::new(),
            sizes: Vec::new(),
        })
    }

    fn run(mut self) -> Result<Assembled> {
        while let Some(line) = self.source.next_line() {
            self.statement(&mut Cursor::new(&line.text)).map_err(|error| self.locate(error))?;
        }
        self.refuse_open_conditions()?;
        let includes = std::mem::take(&mut self.source.includes);
        Ok(Assembled { object: self.finish()?, includes })
    }

    /// Turns a place in the current line into one in the file.
    fn locate(&self, error: Diagnostic) -> Diagnostic {
        self.source.locate(&self.source.site, error)
    }

    fn site(&self) -> Site {
        self.source.site.clone()
    }

    fn reader<'a, 'b>(&'b mut self, cursor: &'b mut Cursor<'a>) -> Reader<'a, 'b> {
        self.symbols.here = self.sections.here();
        Reader { cursor, scope: &mut self.symbols }
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        if self.condition(cursor)? || self.is_skipping() {
            return Ok(());
        }
        let start = cursor.at();
        if let Some(name) = name_before(cursor, ":") {
            self.labels(name, start, cursor)?;
            return if cursor.is_done() { Ok(()) } else { self.statement(cursor) };
        }
        if let Some(name) = name_before(cursor, "=") {
            self.assign(&name, cursor)?;
        } else if !self.call_macro(cursor)? {
            if cursor.sees(".") { self.directive(cursor)? } else { self.instruction(cursor)? }
        }
        cursor.expect_end()
    }

    /// Defines a label, and any more that follow it on its line.
    fn labels(&mut self, first: String, mut start: usize, cursor: &mut Cursor) -> Result<()> {
        let mut next = Some(first);
        while let Some(name) = next {
            self.symbols.label(&name, self.sections.here()).map_err(|error| error.or_at(cursor.since(start)))?;
            start = cursor.at();
            next = name_before(cursor, ":");
        }
        Ok(())
    }

    fn directive(&mut self, cursor: &mut Cursor) -> Result<()> {
        let start = cursor.at();
        let name = cursor.word().to_ascii_lowercase();
        let families = [
            Self::data_directive,
            Self::line_directive,
            Self::symbol_directive,
            Self::section_directive,
            Self::macro_directive,
            Self::target_directive,
            Self::metadata_directive,
        ];
        for family in families {
            if family(self, &name, cursor)? {
                return Ok(());
            }
        }
        match &name[..] {
            ".amdhsa_kernel" => self.kernel_descriptor(cursor),
            ".amd_kernel_code_t" => self.kernel_code(),
            ".error" | ".err" => {
                let message = if cursor.is_done() { b"the file stops here".into() } else { cursor.string()? };
                Err(Diagnostic::new(format!("`{name}`: {}", String::from_utf8_lossy(&message).escape_debug())))
            }
            // These say nothing about the program.
            _ if name.starts_with(".cfi_") || IGNORED.contains(&&name[..]) => {
                cursor.take_rest();
                Ok(())
            }
            _ if name.starts_with(".end") => Err(Diagnostic::new(format!("`{name}` ends nothing"))),
            _ => Err(Diagnostic::at(cursor.since(start), format!("unknown or unsupported directive `{name}`"))),
        }
    }

    fn instruction(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.symbols.here = self.sections.here();
        let (instruction, later) = parse_with(self.cpu, cursor, &mut self.symbols)?;
        self.sections.refuse_unless_code()?;
        self.note_line();
        let mut bytes = Vec::new();
        encode(self.cpu, &instruction, &mut bytes)?;
        if let Some(expression) = later {
            let is_branch = instruction.info().immediate == Immediate::Branch && instruction.literal().is_none();
            let (patch, skip) = if is_branch { (Patch::Branch, 0) } else { (Patch::Literal, 4) };
            self.defer(patch, self.sections.here().after(skip), expression)?;
        }
        self.sections.append(&bytes)?;
        self.count_registers(&instruction)
    }

    fn count_registers(&mut self, instruction: &Instruction) -> Result<()> {
        let operands = instruction.src.iter().chain([&instruction.dst, &instruction.sdst]);
        for (file, name) in self.predefined.register_counts {
            let registers = operands.clone().filter_map(|operand| operand.register()).filter(|r| r.file == file);
            let end = registers.map(|register| register.range().end as i64).max().unwrap_or_default();
            if self.symbols.number_called(name).is_some_and(|count| count < end) {
                self.symbols.assign(name, Expression::number(end))?;
            }
        }
        Ok(())
    }

    /// The old counts start again with each kernel.
    fn restart_register_counts(&mut self) -> Result<()> {
        if self.predefined.counts_each_kernel {
            for (_, name) in self.predefined.register_counts {
                self.symbols.assign(name, Expression::number(0))?;
            }
        }
        Ok(())
    }

    /// Gives each statement up to the directive `end` to `each`. Conditions and macros work inside.
    fn block(&mut self, end: &str, mut each: impl FnMut(&mut Self, &mut Cursor) -> Result<()>) -> Result<()> {
        let opening = self.site();
        while let Some(Line { text, .. }) = self.source.next_line() {
            let cursor = &mut Cursor::new(&text);
            if self.condition(cursor)? || self.is_skipping() {
                continue;
            }
            if cursor.eat_word(end) {
                return cursor.expect_end();
            }
            if !self.call_macro(cursor)? {
                each(self, cursor)?;
            }
            cursor.expect_end()?;
        }
        self.source.site = opening;
        Err(Diagnostic::new(format!("the block has no `{end}`")))
    }
}

const IGNORED: [&str; 9] =
    [".ident", ".addrsig", ".addrsig_sym", ".cg_profile", ".extern", ".print", ".warning", ".list", ".nolist"];

/// Reads a name and `mark`, if both come next.
fn name_before(cursor: &mut Cursor, mark: &str) -> Option<String> {
    let mut ahead = *cursor;
    let quoted = if ahead.sees("\"") { Some(ahead.name().ok()?) } else { None };
    let word = if quoted.is_none() { Some(ahead.word()).filter(|word| !word.is_empty())? } else { "" };
    ahead.eat(mark).then(|| {
        *cursor = ahead;
        quoted.unwrap_or_else(|| word.into())
    })
}

/// Reads a list with commas between its items, which may be empty.
fn each_item(cursor: &mut Cursor, mut item: impl FnMut(&mut Cursor) -> Result<()>) -> Result<()> {
    while !cursor.is_done() {
        let start = cursor.at();
        item(cursor).map_err(|error| error.or_at(cursor.since(start)))?;
        if !cursor.eat(",") {
            break;
        }
    }
    Ok(())
}

/// The error for input that is larger than we take.
fn past_limit(what: &str, limit: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("{what} exceeds limit {limit}"))
}
