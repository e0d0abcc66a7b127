//! The program as people read it: its instructions, its source files, and the names of places in it.

use std::sync::Arc;

use gcnsim_isa::{Diagnostic, Op, Result, SourceLine};
use gcnsim_object::{CodeObject, ListedInstruction};
use rustc_hash::FxHashMap;

pub struct Code {
    pub object: Arc<CodeObject>,
    pub instructions: Vec<ListedInstruction>,
    sources: FxHashMap<String, Vec<String>>,
}

impl Code {
    pub(super) fn new(object: Arc<CodeObject>, sources: Vec<(String, String)>) -> Self {
        let lines =
            |text: &str| text.trim_start_matches('\u{feff}').lines().map(|line| line.replace('\t', "    ")).collect();
        let sources = sources.into_iter().map(|(name, text)| (name, lines(&text))).collect();
        Code { instructions: object.instructions(), object, sources }
    }

    /// Of the instruction at `pc`, or the last before it.
    pub fn index_of(&self, pc: u64) -> usize {
        self.instructions.partition_point(|listed| listed.pc <= pc).saturating_sub(1)
    }

    pub(super) fn follows_barrier(&self, pc: u64) -> bool {
        let before = self.instructions.get(self.index_of(pc.saturating_sub(1)));
        before.and_then(|listed| listed.instruction).is_some_and(|instruction| instruction.op == Op::SBarrier)
    }

    pub fn source(&self, file: &str) -> Option<&[String]> {
        self.sources.get(file).map(Vec::as_slice)
    }

    pub fn source_text(&self, line: &SourceLine) -> Option<&str> {
        Some(self.source(&line.file)?.get((line.line as usize).checked_sub(1)?)?)
    }

    /// Such as `0x1a4 ds_read_b32 v1, v0 (race.cl:9)`.
    pub fn describe(&self, pc: u64) -> String {
        let listed = self.instructions.get(self.index_of(pc)).filter(|listed| listed.pc == pc);
        let line = self.object.line_at(pc).map(|line| format!(" ({}:{})", file_name(&line.file), line.line));
        format!("{pc:#x} {}{}", listed.map_or("(no instruction)", |listed| &listed.text), line.unwrap_or_default())
    }

    /// The instructions that `PC`, `LABEL` or `FILE:LINE` means, in order. `:LINE` is in the file of `here`.
    pub fn locate(&self, text: &str, here: u64) -> Result<Vec<u64>> {
        let labelled = self.instructions.iter().find(|listed| listed.labels.iter().any(|label| label == text));
        let kernel = || self.object.kernel(text).ok().map(|kernel| kernel.entry);
        if let Some(pc) =
            kernel().or(labelled.map(|listed| listed.pc)).or(self.object.symbol(text).map(|symbol| symbol.address))
        {
            return self.instruction_at(pc);
        }
        if let Some((file, line)) = text.rsplit_once(':') {
            let line = line.parse().map_err(|_| Diagnostic::new(format!("`{line}` is not a line number")))?;
            let own = self.object.line_at(here).map(|line| line.file).or(self.object.source_files().first().cloned());
            return self.locate_line(if file.is_empty() { own.as_deref().unwrap_or(file) } else { file }, line);
        }
        let address = gcnsim_isa::expr::Expr::parse(text.trim_start_matches('*'))
            .and_then(|expr| expr.evaluate_with(&[("pc", here as i64)]));
        self.instruction_at(address.map_err(|_| {
            let labels = self.instructions.iter().flat_map(|listed| &listed.labels).map(String::as_str);
            Diagnostic::new(format!("no label is called `{text}`"))
                .help("give a pc, a label or FILE:LINE")
                .suggest(text, labels)
        })? as u64)
    }

    fn instruction_at(&self, pc: u64) -> Result<Vec<u64>> {
        let error = Diagnostic::new(format!("no instruction starts at {pc:#x}"));
        match self.instructions.get(self.index_of(pc)) {
            Some(listed) if listed.pc == pc => Ok(vec![pc]),
            Some(listed) => Err(error.help(format!("the nearest is at {:#x}", listed.pc))),
            None => Err(error),
        }
    }

    /// A line's instructions lie scattered. It starts at the first of them in each basic block. A line with no code
    /// stands for the next that has some.
    fn locate_line(&self, file: &str, line: u32) -> Result<Vec<u64>> {
        let is_file =
            |known: &str| known == file || known.ends_with(&format!("/{file}")) || file.ends_with(&format!("/{known}"));
        let files = self.object.source_files();
        if !files.iter().any(|known| is_file(known)) {
            let help = if files.is_empty() {
                "the program has no line table".into()
            } else {
                format!("the files are {}", files.join(", "))
            };
            return Err(Diagnostic::new(format!("no code comes from `{file}`")).help(help));
        }
        let line_of = |listed: &ListedInstruction| {
            self.object.line_at(listed.pc).filter(|at| is_file(&at.file)).map(|at| at.line)
        };
        let line =
            self.instructions.iter().filter_map(line_of).filter(|&found| found >= line).min().ok_or_else(|| {
                Diagnostic::new(format!("no code comes from line {line} of `{file}`, or from a later one"))
            })?;
        let blocks = self.instructions.chunk_by(|_, next| next.labels.is_empty());
        Ok(blocks.filter_map(|block| Some(block.iter().find(|listed| line_of(listed) == Some(line))?.pc)).collect())
    }
}

/// Without its folders.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
