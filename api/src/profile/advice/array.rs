//! An array in the text of a source file: its declaration, its subscripts, and edits of them.

use std::ops::Range;

use gcnsim_sim::banks::tile::{Layout, Tile};
use serde::Serialize;

/// A whole line, to take the place of the one with its number.
#[derive(Clone, Debug, Serialize)]
pub struct EditedLine {
    pub line: u32,
    pub text: String,
}

/// The ranges are what stands between brackets.
pub(super) struct Array<'a> {
    text: &'a str,
    /// None for a pointer parameter, and for an array of no given size.
    dimensions: Option<Vec<Range<usize>>>,
    uses: Vec<Vec<Range<usize>>>,
    /// Whether some use is not one element, or takes its address.
    escapes: bool,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// With comments and strings as spaces.
fn code_of(text: &str) -> Vec<u8> {
    let mut code = text.as_bytes().to_vec();
    let mut at = 0;
    while at < code.len() {
        let rest = &text.as_bytes()[at..];
        let after = |end: &[u8]| {
            rest[1..].windows(end.len()).position(|it| it == end).map_or(rest.len(), |it| it + 1 + end.len())
        };
        let length = match rest {
            [b'/', b'/', ..] => after(b"\n"),
            [b'/', b'*', ..] => after(b"*/"),
            [b'"', ..] => after(b"\"").min(after(b"\n")),
            _ => 0,
        };
        code[at..at + length].fill(b' ');
        at += length.max(1);
    }
    code
}

/// The place of the bracket that closes what is open at `from`.
fn closing(code: &[u8], from: usize, [open, close]: [u8; 2]) -> Option<usize> {
    let mut depth = 0;
    (from..code.len()).find(|&at| {
        depth += i32::from(code[at] == open) - i32::from(code[at] == close);
        depth < 0
    })
}

fn subscripts(code: &[u8], mut at: usize) -> Vec<Range<usize>> {
    let mut all = Vec::new();
    loop {
        at += code[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        let Some(end) = code.get(at).filter(|&&byte| byte == b'[').and_then(|_| closing(code, at + 1, *b"[]")) else {
            return all;
        };
        all.push(at + 1..end);
        at = end + 1;
    }
}

fn operand(text: &str) -> String {
    let text = text.trim();
    if text.bytes().all(is_word) { text.into() } else { format!("({text})") }
}

impl<'a> Array<'a> {
    /// The one that is declared last before the end of `line`, which accesses it.
    pub fn find(text: &'a str, name: &str, line: u32) -> Option<Array<'a>> {
        let code = code_of(text);
        let before = |at: usize| code[..at].trim_ascii_end();
        let is_name = |&at: &usize| {
            code[at..].starts_with(name.as_bytes())
                && !code.get(at + name.len()).is_some_and(|&byte| is_word(byte))
                && !(at > 0 && is_word(code[at - 1]) || before(at).ends_with(b".") || before(at).ends_with(b"->"))
        };
        let mentions: Vec<usize> = text.match_indices(name).map(|(at, _)| at).filter(is_name).collect();
        let is_declaration = |&at: &usize| {
            let statement = code[..at].rsplit(|byte| b";{}".contains(byte)).next().unwrap_or_default();
            let depth = |[open, close]: [u8; 2]| {
                statement.iter().map(|&it| i32::from(it == open) - i32::from(it == close)).sum::<i32>()
            };
            let mut words = statement.split(|&byte| !is_word(byte));
            depth(*b"[]") == 0
                && !statement.contains(&b'=')
                && !statement.split(|&byte| byte == b'*').skip(1).any(|rest| rest.trim_ascii_start().starts_with(b")"))
                && words.any(|it| matches!(it, b"local" | b"__local" | b"__shared__"))
        };
        let limit = text.split_inclusive('\n').take(line as usize).map(str::len).sum();
        let declared = mentions.iter().copied().filter(|&at| at < limit).rfind(is_declaration)?;
        let dimensions = Some(subscripts(&code, declared + name.len()));
        let dimensions =
            dimensions.filter(|all| !all.is_empty() && all.iter().all(|it| !code[it.clone()].trim_ascii().is_empty()));
        // A parameter's scope is the body that follows.
        let next = declared + code[declared..].iter().position(|byte| b";{".contains(byte))?;
        let end = closing(&code, next + 1, *b"{}").unwrap_or(code.len());
        let mut array = Array { text, dimensions, uses: Vec::new(), escapes: false };
        for at in mentions.into_iter().filter(|&at| declared < at && at < end) {
            let own = subscripts(&code, at + name.len());
            let is_addressed = before(at).strip_suffix(b"&").is_some_and(|rest| {
                rest.trim_ascii_end().last().is_some_and(|&byte| !is_word(byte) && !b"&]".contains(&byte))
            });
            // An atomic takes the address of one element, and reaches no other.
            let is_atomic = || {
                before(at)
                    .rsplit(|&byte| !is_word(byte) && !b"(& ".contains(&byte))
                    .next()
                    .is_some_and(|call| call.trim_ascii_start().starts_with(b"atom"))
            };
            array.escapes |= own.len() != array.rank() || is_addressed && !is_atomic();
            array.uses.push(own);
        }
        Some(array)
    }

    pub fn rank(&self) -> usize {
        self.dimensions.as_ref().map_or(1, Vec::len)
    }

    /// The file with the array in this layout, if an edit can say that.
    pub fn rewritten(&self, tile: Tile, layout: Layout) -> Option<String> {
        let part = |range: &Range<usize>| operand(&self.text[range.clone()]);
        let length = self.dimensions.as_ref().and_then(|all| all.last());
        let times = |pad: u32| if pad == 1 { String::new() } else { format!(" * {pad}") };
        let each_use = |index: &dyn Fn(&[Range<usize>]) -> String| {
            // An index is written twice, so it must have no effect, and no subscript of the same array.
            let is_pure = |range: &Range<usize>| {
                let text = &self.text[range.clone()];
                let is_nested =
                    self.uses.iter().flatten().any(|other| range.start < other.start && other.end <= range.end);
                !(is_nested
                    || text.contains(['=', '\n'])
                    || text.contains("++")
                    || text.contains("--")
                    || text.contains("atom"))
            };
            let is_safe = !self.escapes && self.uses.iter().flatten().all(is_pure);
            is_safe.then(|| self.uses.iter().map(|own| (own[own.len() - 1].clone(), index(own))).collect::<Vec<_>>())
        };
        let mut edits = match (layout, self.rank()) {
            (Layout::PadRows { pad, shift: 0 }, rank @ 2..) if self.uses.iter().all(|own| own.len() == rank) => {
                vec![(length?.clone(), format!("{} + {pad}", part(length?)))]
            }
            (Layout::XorColumn(swizzle), rank @ 2..) => each_use(&|own| {
                format!("{} ^ {}", part(&own[rank - 1]), swizzle.expression(&part(&own[rank - 2]), tile.rows))
            })?,
            (Layout::XorIndex(swizzle), 1) => each_use(&|own| {
                format!("{} ^ {}", part(&own[0]), swizzle.expression(&part(&own[0]), tile.rows * tile.columns))
            })?,
            (Layout::PadElements { pad, shift }, 1) => {
                let padded = |index: &str| format!("{index} + ({index} >> {shift}){}", times(pad));
                [each_use(&|own| padded(&part(&own[0])))?, vec![(length?.clone(), padded(&part(length?)))]].concat()
            }
            _ => return None,
        };
        // Every layout leaves the first element of a plain array where it is.
        edits.retain(|(range, _)| self.rank() > 1 || part(range) != "0");
        edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut text = self.text.to_owned();
        edits.into_iter().for_each(|(range, new)| text.replace_range(range, &new));
        Some(text)
    }
}

/// An edit adds no line.
pub(super) fn changed_lines(old: &str, new: &str) -> Vec<EditedLine> {
    let changed = old.lines().zip(new.lines()).zip(1..).filter(|((old, new), _)| old != new);
    changed.map(|((_, new), line)| EditedLine { line, text: new.into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn padded(text: &str) -> Option<String> {
        let tile = Tile::new(1, 256, 4, 65536).unwrap();
        Array::find(text, "t", 2)?.rewritten(tile, Layout::PadElements { pad: 1, shift: 5 })
    }

    #[test]
    fn only_the_subscripts_of_that_array_change() {
        let text =
            "void k() { local int u[2], t[N]; // t[0]\n t[i + 1] = s.t[0] + ut[1] & t[u[0]]; }\nvoid j() { t[1] = 0; }";
        let wanted = "void k() { local int u[2], t[N + (N >> 5)]; // t[0]\n t[(i + 1) + ((i + 1) >> 5)] = s.t[0] + ut[1] & \
                      t[(u[0]) + ((u[0]) >> 5)]; }\nvoid j() { t[1] = 0; }";
        assert_eq!(padded(text).unwrap(), wanted);
    }

    #[test]
    fn an_index_is_left_alone_where_another_way_leads_to_the_elements() {
        for statement in ["f(t);", "p = &t[1];", "t[i++] = 0;", "t[t[0]] = 0;", "vload4(0, (local int *)&t[4]);"] {
            assert_eq!(padded(&format!("void k() {{ local int t[256];\n {statement} }}")), None, "{statement}");
        }
        assert!(padded("void k() { local int t[256];\n atomic_inc(&t[i]); }").is_some());
    }
}
