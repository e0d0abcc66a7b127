//! Takes single instructions out of IR, such as a case that its recipe cannot shrink any further.
//!
//! Unlike a smaller recipe, a trimmed case need not be valid. One that is not fails in another way, as the reference
//! finds its undefined behaviour, and so is passed over.

use super::operations::FLAGS;
use super::parameters;
use super::text_module::{Function, TextModule, names, opcode, split, targets};
use crate::generate::Case;

/// How far back among an instruction's operands, and theirs, its replacement is sought.
const MAX_STAND_INS: usize = 12;

/// The smallest case found of which `fails` holds, as it does of `case`.
pub fn trim(mut case: Case, mut fails: impl FnMut(&Case) -> bool) -> Case {
    case.ir = trim_text(&case.ir, |ir| fails(&Case { ir: ir.into(), ..case.clone() }));
    // Callees come first, so what they no longer take is unused by the time their callers' turn comes.
    let count = TextModule::read(&case.ir).functions.len();
    for function in (0..count).map(Some).chain([None]) {
        let mut module = TextModule::read(&case.ir);
        let mut smaller = case.clone();
        match function {
            Some(function) => parameters::drop_unused(&mut module, &mut smaller, function),
            None => module.tidy(),
        }
        smaller.ir = module.to_string();
        if smaller != case && fails(&smaller) {
            case = smaller;
        }
    }
    case
}

/// The same for any IR, whose entry points keep their parameters.
pub fn trim_text(ir: &str, fails: impl FnMut(&str) -> bool) -> String {
    let mut trimmer = Trimmer { module: TextModule::read(ir), text: ir.into(), fails };
    trimmer.attempt(trimmer.module.clone());
    while trimmer.round() {}
    trimmer.text
}

struct Trimmer<F> {
    text: String,
    module: TextModule,
    fails: F,
}

enum Edit {
    /// Removes this many lines.
    Remove(usize),
    /// Removes an instruction, and uses this in place of its result.
    Bypass(String),
    Rewrite(String),
}

impl<F: FnMut(&str) -> bool> Trimmer<F> {
    /// Edits each instruction, last to first. Says whether any edit was kept.
    fn round(&mut self) -> bool {
        let before = self.module.clone();
        let mut tried = 0;
        // Counting from the end keeps the place when an edit kills earlier instructions.
        while let Some((function, block, line)) = self.position_from_end(tried) {
            let count = self.module.lines().count();
            let kept = edits(&self.module.functions[function], block, line).into_iter().any(|edit| {
                let mut module = self.module.clone();
                edit.apply(&mut module.functions[function], block, line);
                self.attempt(module)
            });
            tried += usize::from(!kept || self.module.lines().count() == count);
        }
        self.module != before
    }

    fn position_from_end(&self, index: usize) -> Option<(usize, usize, usize)> {
        let blocks = self.module.functions.iter().enumerate().flat_map(|(function, it)| {
            it.blocks.iter().enumerate().map(move |(block, it)| (function, block, it.lines.len()))
        });
        blocks.flat_map(|(function, block, lines)| (0..lines).map(move |line| (function, block, line))).nth_back(index)
    }

    fn attempt(&mut self, mut module: TextModule) -> bool {
        module.tidy();
        let text = module.to_string();
        let kept = text != self.text && (self.fails)(&text);
        if kept {
            self.module = module;
            self.text = text;
        }
        kept
    }
}

fn edits(function: &Function, block: usize, index: usize) -> Vec<Edit> {
    let lines = &function.blocks[block].lines[index..];
    let line = &lines[0];
    match (split(line), opcode(line)) {
        (_, "br" | "switch") => targets(line).map(|to| Edit::Rewrite(format!("br label {to}"))).collect(),
        // A barrier without its fences promises nothing to another compiler, so the three go together.
        (_, "fence") if lines.len() > 3 && lines[1].contains("s.barrier") => vec![Edit::Remove(3)],
        (_, "fence" | "ret" | "unreachable") => Vec::new(),
        _ if line.contains("s.barrier") => Vec::new(),
        (_, "store") => [Edit::Remove(1)].into_iter().chain(earlier_stores(function, line)).collect(),
        ((None, _), _) => vec![Edit::Remove(1)],
        ((Some(name), rest), opcode) => {
            let stand_ins = ancestors(function, rest).into_iter().chain(["zeroinitializer"]);
            let mut edits: Vec<_> = stand_ins.filter(|it| *it != name).map(|it| Edit::Bypass(it.into())).collect();
            // Where any operation will do, duplicates come out alike if all take the same one.
            if ["add", "sub", "mul", "and", "or"].contains(&opcode) {
                let operands = rest[opcode.len()..].replace(" nuw", "").replace(" nsw", "");
                edits.push(Edit::Rewrite(format!("{name} = xor{operands}")));
            }
            edits.extend(line.split_once(", !").map(|(without_metadata, _)| Edit::Rewrite(without_metadata.into())));
            let flags = line.split(' ').filter(|word| FLAGS.contains(word));
            edits.extend(flags.map(|flag| Edit::Rewrite(line.replacen(&format!(" {flag} "), " ", 1))));
            edits
        }
    }
}

/// The values that an instruction uses, then those that they use, and so on.
fn ancestors<'a>(function: &'a Function, instruction: &'a str) -> Vec<&'a str> {
    let mut found = Vec::new();
    let mut texts = vec![instruction];
    let mut next = 0;
    while found.len() < MAX_STAND_INS
        && let Some(&text) = texts.get(next)
    {
        for name in names(text).filter(|name| !name.starts_with("@llvm.")) {
            if !found.contains(&name) {
                found.push(name);
                texts.extend(function.definition(name).map(|line| split(line).1));
            }
        }
        next += 1;
    }
    found
}

/// Stores an operand of the stored value in its place, where that has another type.
fn earlier_stores(function: &Function, store: &str) -> Vec<Edit> {
    let Some((value, place)) = store.split_once(", ptr") else { return Vec::new() };
    let Some(definition) = names(value).next().and_then(|name| function.definition(name)) else { return Vec::new() };
    let definition = split(definition).1;
    let typed = names(definition).filter_map(|name| {
        let before = definition[..definition.find(name)?].trim_end();
        let start = if before.ends_with('>') { before.rfind('<')? } else { before.rfind([' ', '('])? + 1 };
        let ty = &before[start..];
        let element = ty.trim_end_matches('>').rsplit(' ').next()?;
        let has_no_padding = ["i8", "i16", "i32", "i64", "i128", "half", "float", "double"].contains(&element);
        has_no_padding.then(|| Edit::Rewrite(format!("store {ty} {name}, ptr{place}")))
    });
    typed.collect()
}

impl Edit {
    fn apply(self, function: &mut Function, block: usize, index: usize) {
        let lines = &mut function.blocks[block].lines;
        match self {
            Edit::Remove(count) => drop(lines.drain(index..index + count)),
            Edit::Rewrite(line) => lines[index] = line,
            Edit::Bypass(value) => {
                let line = lines.remove(index);
                function.rename(split(&line).0.unwrap_or(&value), &value);
            }
        }
    }
}
