//! Edits to the text of a module. `llc` gets the user's own text, since our parser keeps only what it knows.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use gcnsim_isa::Processor;

/// The byte ranges of words, strings with any sigil before them, and single punctuation marks.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let end_of = |start: usize, is_end: fn(u8) -> bool| (start..bytes.len()).find(|&at| is_end(bytes[at]));
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(&first) = bytes.get(start) {
        let body = start + usize::from(b"@%$!".contains(&first));
        let end = match bytes.get(body) {
            Some(b'"') => end_of(body + 1, |byte| byte == b'"').map(|quote| quote + 1),
            Some(&byte) if is_in_word(byte) => end_of(body, |byte| !is_in_word(byte)),
            _ if first == b';' => end_of(start, |byte| byte == b'\n'),
            _ if bytes[start..].starts_with(b"/*") => text[start..].find("*/").map(|at| start + at + 2),
            _ => Some(start + 1),
        };
        let end = end.unwrap_or(bytes.len());
        if !b";/ \t\r".contains(&first) {
            tokens.push(start..end);
        }
        start = end;
    }
    tokens
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-$._".contains(&byte)
}

/// A function's definition, or any other line that stands at the top level.
struct Entity<'a> {
    range: Range<usize>,
    words: Vec<&'a str>,
}

impl<'a> Entity<'a> {
    fn is_function(&self) -> bool {
        self.words[0] == "define"
    }

    fn symbols(&self) -> impl Iterator<Item = &'a str> {
        self.words.iter().copied().filter(|word| word.starts_with('@'))
    }

    /// The function, variable or alias that it defines, with its `@`.
    fn defines(&self) -> Option<&'a str> {
        if self.is_function() || self.words[0].starts_with('@') { self.symbols().next() } else { None }
    }

    /// Something of the same name, that any compiler can compile and that leaves no symbol.
    fn stub(&self, name: &str) -> String {
        if self.is_function() {
            return format!("define internal void {name}() {{ unreachable }}");
        }
        let mut before_type = self.words.iter().take_while(|word| !["global", "constant", "alias"].contains(word));
        let space = before_type.position(|&word| word == "addrspace").and_then(|at| self.words.get(at + 2));
        format!("{name} = private addrspace({}) global i8 undef", space.unwrap_or(&"0"))
    }
}

fn entities(text: &str) -> Vec<Entity<'_>> {
    let mut entities = Vec::new();
    let mut open: Option<Entity> = None;
    let mut depth = 0usize;
    let mut has_parameters = false;
    for token in tokens(text) {
        let word = &text[token.clone()];
        if word == "\n" {
            if depth == 0 {
                entities.extend(open.take_if(|entity| !entity.is_function()));
            }
            continue;
        }
        let entity = open.get_or_insert_with(|| Entity { range: token.clone(), words: Vec::new() });
        entity.range.end = token.end;
        entity.words.push(word);
        match word {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        // The braces before a function's name are those of its result's type.
        has_parameters |= entity.is_function() && word.starts_with('@');
        if has_parameters && depth == 0 && word == "}" {
            entities.extend(open.take());
            has_parameters = false;
        }
    }
    entities.extend(open);
    entities
}

/// The name that a token such as `@"a\22b"` spells.
fn name_of(token: &str) -> String {
    let mut parts = token[1..].trim_matches('"').split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None if part.is_empty() => bytes.push(b'\\'),
            None => bytes.extend(part.bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The names of `roots`, and of all that their definitions lead to.
pub(super) fn reached(text: &str, roots: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    let entities = entities(text);
    let definitions: HashMap<_, _> =
        entities.iter().filter_map(|entity| Some((name_of(entity.defines()?), entity))).collect();
    let mut work = Vec::from_iter(roots);
    let mut reached = BTreeSet::new();
    while let Some(name) = work.pop() {
        let definition = definitions.get(&name);
        if reached.insert(name) {
            work.extend(definition.into_iter().flat_map(|entity| entity.symbols()).map(name_of));
        }
    }
    reached
}

/// The module with a stub in place of each definition that these entry points cannot reach. Lines keep their numbers.
pub(super) fn without_neighbours(text: &str, entry_points: &[&str]) -> String {
    let roots = entry_points.iter().chain(&["llvm.global_ctors", "llvm.global_dtors"]);
    let reached = reached(text, roots.map(|&name| name.to_owned()));
    let stubs = entities(text).into_iter().filter_map(|entity| {
        let token = entity.defines()?;
        let name = name_of(token);
        if reached.contains(&name) || ["llvm.used", "llvm.compiler.used"].contains(&name.as_str()) {
            return None;
        }
        let line_ends = "\n".repeat(text[entity.range.clone()].matches('\n').count());
        Some((entity.range.clone(), entity.stub(token) + &line_ends))
    });
    replaced(text, stubs)
}

/// The module without the definitions that these functions cannot reach. Lines keep their numbers.
pub fn extracted(text: &str, functions: &[&str]) -> String {
    let entities = entities(text);
    let is_listing = |entity: &&Entity| entity.words[0].starts_with('!') || entity.words[0].starts_with("@llvm.");
    let listed: BTreeSet<&str> = entities.iter().filter(is_listing).flat_map(Entity::symbols).collect();
    let roots = functions.iter().chain(&["llvm.global_ctors", "llvm.global_dtors"]);
    let reached = reached(text, roots.map(|&name| name.to_owned()));
    let edits = entities.iter().filter_map(|entity| {
        let token =
            entity.defines().filter(|token| !token.starts_with("@llvm.") && !reached.contains(&name_of(token)))?;
        let stub = if listed.contains(token) { entity.stub(token) } else { String::new() };
        Some((entity.range.clone(), stub + &"\n".repeat(text[entity.range.clone()].matches('\n').count())))
    });
    replaced(text, edits)
}

/// The name and the words before it of each function that a module defines, which need not parse.
pub fn definitions(text: &str) -> Vec<(String, String)> {
    let head = |entity: &Entity| {
        let position = entity.words.iter().position(|word| word.starts_with('@'))?;
        Some((name_of(entity.words[position]), entity.words[..position].join(" ")))
    };
    entities(text).iter().filter(|entity| entity.is_function()).filter_map(head).collect()
}

/// Gives every symbol but LLVM's own this ending.
pub fn with_suffix(text: &str, suffix: &str) -> String {
    let is_own =
        |token: &Range<usize>| text[token.clone()].strip_prefix('@').is_some_and(|it| !it.starts_with("llvm."));
    replaced(text, tokens(text).into_iter().filter(is_own).map(|token| (token.end..token.end, suffix.into())))
}

/// `llc` lets a function's `"target-cpu"` beat its own flag. This names `processor` there, and empties the
/// `"target-features"` that were written for another processor: all of them, if the triple named another.
pub(super) fn for_processor(text: &str, processor: Processor, triple_differs: bool) -> Cow<'_, str> {
    let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let mut edits = Vec::new();
    for entity in entities(text) {
        let values = |key: &'static str| {
            entity.words.windows(3).filter(move |words| words[..2] == [key, "="]).map(|words| words[2])
        };
        let is_another = |value: &str| match value.trim_matches('"') {
            "" | "generic" | "generic-hsa" => false,
            name => Processor::from_name(name) != Ok(processor),
        };
        let mut replace = |value: &str, new: String| edits.push((offset(value)..offset(value) + value.len(), new));
        values("\"target-cpu\"").for_each(|value| replace(value, format!("\"{processor}\"")));
        if triple_differs || values("\"target-cpu\"").any(is_another) {
            values("\"target-features\"").for_each(|value| replace(value, "\"\"".into()));
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    if edits.is_empty() { text.into() } else { replaced(text, edits).into() }
}

/// The ranges are in order, and do not overlap.
fn replaced(text: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let mut edited = String::new();
    let mut done = 0;
    for (range, new) in edits {
        edited += &text[done..range.start];
        edited += &new;
        done = range.end;
    }
    edited + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_not_reached_becomes_a_stub() {
        let text = r#"@table = addrspace(1) global [1 x ptr] [
  ptr @"call\65e"]
@filled = internal addrspace(3) global i32 1 ; @k
@text = constant [2 x i8] c"{;"
define { i32 } @callee() { ret { i32 } zeroinitializer }
define amdgpu_kernel void @k() #0
{ ; }
  %f = load ptr, ptr addrspace(1) @table
  ret void
}
define { i32 } @other() {
  call void @elsewhere(ptr addrspace(3) @filled)
  unreachable
}
declare void @elsewhere(ptr addrspace(3))"#;
        let edited = without_neighbours(text, &["k"]);
        let changed: Vec<_> = edited.lines().zip(text.lines()).filter(|(new, old)| new != old).map(|it| it.0).collect();
        let expected = [
            "@filled = private addrspace(3) global i8 undef ; @k",
            "@text = private addrspace(0) global i8 undef",
            "define internal void @other() { unreachable }",
            "",
            "",
            "",
        ];
        assert_eq!(changed, expected);
    }

    #[test]
    fn features_go_with_the_processor_that_they_were_written_for() {
        let text = |first, second, third| {
            format!(
                "attributes #0 = {{ \"target-features\"=\"{first}\" \"target-cpu\" = \"{second}\" }}\n\
                 attributes #1 = {{ \"target-cpu\"=\"gfx803\" \"target-features\"=\"{third}\" }}"
            )
        };
        let given = text("+gfx9-insts", "gfx90a", "+dpp");
        assert_eq!(for_processor(&given, Processor::GFX803, false), text("", "gfx803", "+dpp"));
        assert_eq!(for_processor(&given, Processor::GFX803, true), text("", "gfx803", ""));
    }
}
