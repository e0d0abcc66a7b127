//! The lines that the assembler reads: those of the file, of included files and of expansions, without comments.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gcnsim_isa::syntax::Cursor;
use gcnsim_isa::{Diagnostic, Result, Span, plain_lines};
use rustc_hash::FxHashMap;

use super::past_limit;

const MAX_FILE_BYTES: usize = 128 << 20;
const MAX_FILE_LINES: usize = 4_000_000;
/// What macros, repetitions and included files may add up to.
const MAX_EXPANDED_LINES: usize = 2_000_000;
const MAX_EXPANDED_BYTES: usize = 64 << 20;
const MAX_NESTING: usize = 256;

#[derive(Clone, Default)]
pub(super) struct Line {
    pub text: Rc<str>,
    /// Its place in [`Source::files`].
    pub file: usize,
    pub number: u32,
    /// Where it stands in its file.
    pub span: Span,
    /// Arguments were put into it, so places in `text` are not those of the file.
    pub is_rewritten: bool,
}

/// A line, and how the assembler came to it.
#[derive(Clone, Default)]
pub(super) struct Site {
    pub line: Line,
    /// The file and line of the outermost macro call.
    pub call: Option<(usize, u32)>,
    /// The line of the main file that was read last.
    root: Span,
}

struct Frame {
    lines: std::vec::IntoIter<Line>,
    call: Option<(usize, u32)>,
    /// For a macro or repetition, how many conditions were open when it began.
    conditions: Option<usize>,
}

pub(super) struct Source {
    /// The main file first.
    pub files: Vec<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    /// Every file that was read.
    pub includes: Vec<PathBuf>,
    /// Of the line that was read last.
    pub site: Site,
    is_on_disk: bool,
    frames: Vec<Frame>,
    expanded_lines: usize,
    expanded_bytes: usize,
}

impl Source {
    pub fn new(path: Option<&Path>, text: &str) -> Result<Source> {
        if text.len() > MAX_FILE_BYTES {
            return Err(past_limit("the file's size", MAX_FILE_BYTES));
        }
        let mut files = vec![path.unwrap_or(Path::new("assembly")).into()];
        let lines = split(text, 0, &mut files)?;
        Ok(Source {
            files,
            include_folders: Vec::new(),
            includes: Vec::new(),
            site: Site::default(),
            is_on_disk: path.is_some(),
            frames: vec![Frame { lines: lines.into_iter(), call: None, conditions: None }],
            expanded_lines: 0,
            expanded_bytes: 0,
        })
    }

    /// The lines of the main file that are still to come.
    pub fn ahead(&self) -> &[Line] {
        self.frames.first().map_or(&[], |frame| frame.lines.as_slice())
    }

    pub fn next_line(&mut self) -> Option<Line> {
        while self.frames.last()?.lines.len() == 0 {
            self.frames.pop();
        }
        self.next_line_of_frame()
    }

    fn next_line_of_frame(&mut self) -> Option<Line> {
        let is_root = self.frames.len() == 1;
        let frame = self.frames.last_mut()?;
        let line = frame.lines.next()?;
        self.site =
            Site { line: line.clone(), call: frame.call, root: if is_root { line.span } else { self.site.root } };
        Some(line)
    }

    /// The lines up to one of `ends`, as they are. Each of `openers` in between has an end of its own.
    pub fn body(&mut self, openers: &[&str], ends: &[&str]) -> Result<Vec<Line>> {
        let opening = self.site.clone();
        let mut lines = Vec::new();
        let mut depth = 0;
        let mut closing = None;
        while closing.is_none()
            && let Some(line) = self.next_line_of_frame()
        {
            let word = Cursor::new(&line.text).peek_word();
            let is_among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
            depth += i32::from(is_among(openers)) - i32::from(is_among(ends));
            if depth < 0 { closing = Some(line) } else { lines.push(line) }
        }
        self.site = opening;
        closing.map(|_| lines).ok_or_else(|| Diagnostic::new(format!("the block has no `{}`", ends[0])))
    }

    /// Counts text that is about to be made against the limits.
    pub fn charge(&mut self, lines: usize, bytes: usize) -> Result<()> {
        self.expanded_lines = self.expanded_lines.saturating_add(lines);
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        if self.expanded_lines > MAX_EXPANDED_LINES {
            return Err(past_limit("the number of expanded lines", MAX_EXPANDED_LINES));
        }
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            return Err(past_limit("the size of the expanded text", MAX_EXPANDED_BYTES));
        }
        Ok(())
    }

    /// Makes these the next lines.
    pub fn enter(&mut self, lines: Vec<Line>, is_macro: bool, conditions: Option<usize>) -> Result<()> {
        if self.frames.len() > MAX_NESTING {
            return Err(past_limit("the nesting of macros, repetitions and included files", MAX_NESTING));
        }
        let call = self.site.call.or(is_macro.then_some((self.site.line.file, self.site.line.number)));
        self.frames.push(Frame { lines: lines.into_iter(), call, conditions });
        Ok(())
    }

    /// Drops the rest of the innermost expansion, and gives how many conditions were open when it began.
    pub fn leave_expansion(&mut self) -> Option<usize> {
        let index = self.frames.iter().rposition(|frame| frame.conditions.is_some())?;
        self.frames.drain(index..).next()?.conditions
    }

    pub fn stop(&mut self) {
        self.frames.clear();
    }

    /// A file that the current line names: beside the current file, beside the main one, here, or in an include folder.
    pub fn read(&mut self, name: &str) -> Result<(PathBuf, Vec<u8>)> {
        let refuse =
            |cause: &dyn std::fmt::Display| Diagnostic::new(format!("cannot read `{}`: {cause}", name.escape_debug()));
        if !self.is_on_disk {
            return Err(refuse(&"this text comes from no file, so it can include none"));
        }
        let beside = [self.site.line.file, 0].map(|file| self.files[file].with_file_name("").join(name));
        let in_folders = self.include_folders.iter().map(|folder| folder.join(name));
        let path = beside.into_iter().chain([name.into()]).chain(in_folders).find(|path| path.is_file());
        let path = path.ok_or_else(|| refuse(&"there is no such file"))?;
        let mut bytes = Vec::new();
        let file = std::fs::File::open(&path).map_err(|error| refuse(&error))?;
        file.take(MAX_EXPANDED_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| refuse(&error))?;
        self.includes.push(path.clone());
        // Opening a file costs as much as many lines do.
        self.charge(100, bytes.len()).map(|()| (path, bytes))
    }

    pub fn include(&mut self, name: &str) -> Result<()> {
        let (path, bytes) = self.read(name)?;
        let in_file = |error: Diagnostic| Diagnostic::new(format!("{}: {error}", path.display()));
        let index = self.files.len();
        self.files.push(path.clone());
        let lines = split(&plain_lines(&String::from_utf8_lossy(&bytes)), index, &mut self.files).map_err(in_file)?;
        self.charge(lines.len(), 0)?;
        self.enter(lines, false, None)
    }

    /// Turns an error's place in a line into one in the main file.
    pub fn locate(&self, site: &Site, mut error: Diagnostic) -> Diagnostic {
        let line = &site.line;
        let indent = (line.text.len() - line.text.trim_ascii_start().len()) as u32;
        error.span = Some(match error.span {
            _ if line.file != 0 => site.root,
            _ if line.is_rewritten => line.span,
            Some(Span { start, end }) => Span { start: line.span.start + start, end: line.span.start + end },
            None => Span { start: line.span.start + indent, ..line.span },
        });
        if line.file != 0 {
            error.message = format!("{}:{}: {}", self.files[line.file].display(), line.number, error.message);
        }
        let call = site.call.map(|(file, number)| match file {
            0 => format!("in a macro that line {number} calls"),
            _ => format!("in a macro that {}:{number} calls", self.files[file].display()),
        });
        let text: String = line.text.trim().chars().take(200).flat_map(char::escape_debug).collect();
        let shown = (line.is_rewritten || line.file != 0).then(|| format!("the line reads `{text}`"));
        let notes: Vec<_> = [error.help.take(), call, shown].into_iter().flatten().collect();
        error.help = (!notes.is_empty()).then(|| notes.join("; "));
        error
    }
}

/// The lines that say something. Comments become spaces, so that what follows them keeps its place.
///
/// `file` is the text's place in `files`, to which the C preprocessor's line markers add.
fn split(text: &str, mut file: usize, files: &mut Vec<PathBuf>) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut number = 0u32;
    let mut open_comment = None;
    let mut marked_files = FxHashMap::default();
    for raw in text.split_inclusive('\n') {
        number = number.wrapping_add(1);
        if let Some((next, name)) = line_marker(raw) {
            number = next.wrapping_sub(1);
            file = *marked_files.entry(name).or_insert_with_key(|name| {
                files.push(name.into());
                files.len() - 1
            });
        }
        let kept = without_comments(raw, start, &mut open_comment);
        let kept = kept.trim_ascii_end();
        if !kept.is_empty() {
            let span = (start..start + kept.len()).into();
            lines.push(Line { text: kept.into(), file, number, span, is_rewritten: false });
        }
        if lines.len() > MAX_FILE_LINES {
            return Err(past_limit("the number of lines", MAX_FILE_LINES).or_at(start..start));
        }
        start += raw.len();
    }
    open_comment.map_or(Ok(lines), |at| Err(Diagnostic::at(at..at + 2, "the comment has no end")))
}

/// `# 12 "file"`: the number of the next line, and its file.
fn line_marker(line: &str) -> Option<(u32, String)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(' ')?;
    Some((number.parse().ok()?, String::from_utf8_lossy(&Cursor::new(rest).string().ok()?).into_owned()))
}

fn without_comments(line: &str, start: usize, open_comment: &mut Option<usize>) -> String {
    let mut kept = String::with_capacity(line.len());
    // Once a kind of quote has no partner, none later on the line has.
    let mut quotes = vec!['"', '\''];
    while let rest = &line[kept.len()..]
        && let Some(first) = rest.chars().next()
    {
        let blank = if open_comment.is_some() {
            rest.find("*/").inspect(|_| *open_comment = None).map_or(rest.len(), |end| end + 2)
        } else if rest.starts_with("/*") {
            *open_comment = Some(start + kept.len());
            2
        } else if first == ';' || rest.starts_with("//") || first == '#' && kept.bytes().rev().all(|byte| byte <= b' ')
        {
            break;
        } else if first == '\u{feff}' && start == 0 {
            first.len_utf8()
        } else {
            let quoted = if quotes.contains(&first) { quoted_length(rest) } else { Some(first.len_utf8()) };
            if quoted.is_none() {
                quotes.retain(|&quote| quote != first);
            }
            kept += &rest[..quoted.unwrap_or(1)];
            0
        };
        kept.extend(std::iter::repeat_n(' ', blank));
    }
    kept
}

/// The length of the quotation that `text` starts with, if it is closed.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}
