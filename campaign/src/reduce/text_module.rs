//! A module as lines of text that know just enough of themselves to be edited and tidied.
//!
//! It is independent of the compiler's IR and passes, which are under test, and expects IR as LLVM prints it. What
//! it garbles no longer fails in the same way, and so is not kept.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct TextModule {
    globals: Vec<String>,
    pub functions: Vec<Function>,
    declarations: Vec<String>,
    /// Types, attributes, metadata and the like, which all stay.
    others: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Function {
    pub head: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Block {
    /// With its `%`.
    label: String,
    pub lines: Vec<String>,
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || "%@._-$".contains(c)
}

/// The values, blocks and globals that a text names, with their sigils.
pub(super) fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_name_part(c)).filter(|word| word.starts_with(['%', '@']))
}

/// The name that an instruction defines, if any, and the rest of it.
pub(super) fn split(line: &str) -> (Option<&str>, &str) {
    line.split_once(" = ").map_or((None, line), |(name, rest)| (Some(name), rest))
}

pub(super) fn opcode(line: &str) -> &str {
    split(line).1.trim_start_matches("tail ").split(' ').next().unwrap_or_default()
}

/// The blocks that a terminator names, once for each edge.
pub(super) fn targets(line: &str) -> impl Iterator<Item = &str> {
    line.split("label ").skip(1).filter_map(|rest| names(rest).next())
}

fn has_effect(line: &str) -> bool {
    let calls_function = opcode(line) == "call" && !line.contains("@llvm.");
    split(line).0.is_none() || calls_function || ["atomic", "cmpxchg", "volatile"].iter().any(|it| line.contains(it))
}

impl TextModule {
    pub fn read(ir: &str) -> Self {
        let [globals, declarations, others] = Default::default();
        let mut module = TextModule { globals, functions: Vec::new(), declarations, others };
        let mut is_inside = false;
        let uncommented =
            ir.lines().map(|line| if line.contains('"') { line } else { line.split(';').next().unwrap_or(line) });
        for line in uncommented.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';')) {
            match module.functions.last_mut().filter(|_| is_inside) {
                Some(_) if line == "}" => is_inside = false,
                Some(function) => function.add_line(line),
                None if line.starts_with("define") => {
                    module.functions.push(Function { head: line.into(), blocks: Vec::new() });
                    is_inside = true;
                }
                None if line.starts_with("declare") => module.declarations.push(line.into()),
                None if line.starts_with('@') => module.globals.push(line.into()),
                None => module.others.push(line.into()),
            }
        }
        module
    }

    pub fn lines(&self) -> impl Iterator<Item = &String> {
        self.functions.iter().flat_map(Function::lines)
    }

    /// Drops all that no entry point needs.
    pub fn tidy(&mut self) {
        self.functions.iter_mut().for_each(Function::tidy);
        let entries = self.functions.iter().filter(|function| function.is_entry()).map(Function::name);
        let globals = self.globals.iter().map(|global| (first_name(global), names(global).collect()));
        let functions = self.functions.iter().map(|it| (it.name(), it.lines().flat_map(|line| names(line)).collect()));
        let needed = reachable(entries, &globals.chain(functions).collect());
        self.functions.retain(|function| needed.contains(function.name()));
        self.globals.retain(|global| needed.contains(first_name(global)));
        self.declarations.retain(|declaration| needed.contains(first_name(declaration)));
    }
}

fn first_name(text: &str) -> &str {
    names(text).find(|name| name.starts_with('@')).or(names(text).next()).unwrap_or_default()
}

fn reachable<'a>(
    roots: impl IntoIterator<Item = &'a str>,
    edges: &BTreeMap<&'a str, Vec<&'a str>>,
) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    let mut pending = Vec::from_iter(roots);
    while let Some(name) = pending.pop() {
        if seen.insert(name.to_owned()) {
            pending.extend(edges.get(name).into_iter().flatten());
        }
    }
    seen
}

impl Function {
    pub fn name(&self) -> &str {
        names(&self.head).find(|name| name.starts_with('@')).unwrap_or_default()
    }

    fn add_line(&mut self, line: &str) {
        if let Some(label) = line.strip_suffix(':') {
            return self.blocks.push(Block { label: format!("%{label}"), lines: Vec::new() });
        }
        if self.blocks.is_empty() {
            // A first block without a label has the number after those of the parameters.
            let numbered = names(&self.head).filter(|name| name[1..].parse::<u32>().is_ok()).count();
            self.blocks.push(Block { label: format!("%{numbered}"), lines: Vec::new() });
        }
        if let Some(Block { lines, .. }) = self.blocks.last_mut() {
            match lines.last_mut().filter(|last| opcode(last) == "switch" && !last.contains(']')) {
                Some(switch) => *switch += &format!(" {line}"),
                None => lines.push(line.into()),
            }
        }
    }

    pub fn is_entry(&self) -> bool {
        self.head.split(' ').filter_map(gcnsim_ir::Convention::from_name).any(|convention| convention.is_entry())
    }

    pub fn lines(&self) -> impl Iterator<Item = &String> {
        self.blocks.iter().flat_map(|block| &block.lines)
    }

    pub fn definition(&self, name: &str) -> Option<&String> {
        self.lines().find(|line| split(line).0 == Some(name))
    }

    pub fn rename(&mut self, old: &str, new: &str) {
        for line in self.blocks.iter_mut().flat_map(|block| &mut block.lines).filter(|line| line.contains(old)) {
            let words = line.split_inclusive(|c| !is_name_part(c));
            let renamed =
                words.map(|word| match word.strip_prefix(old).filter(|rest| !rest.starts_with(is_name_part)) {
                    Some(rest) => format!("{new}{rest}"),
                    None => word.into(),
                });
            *line = renamed.collect();
        }
    }

    fn tidy(&mut self) {
        let edges = self.blocks.iter().map(|block| (&*block.label, block.successors().collect())).collect();
        let live = reachable(self.blocks.first().map(|entry| &*entry.label), &edges);
        self.blocks.retain(|block| live.contains(&block.label));
        self.mend_phis();
        while self.merge_two_blocks().is_some() {}

        let operands = self.lines().filter_map(|line| Some((split(line).0?, names(line).collect()))).collect();
        let live = reachable(self.lines().filter(|line| has_effect(line)).flat_map(|line| names(line)), &operands);
        for block in &mut self.blocks {
            block.lines.retain(|line| split(line).0.is_none_or(|name| live.contains(name)));
        }
    }

    /// Once for each edge.
    fn predecessors(&self, label: &str) -> Vec<String> {
        let from = |block: &Block| vec![block.label.clone(); block.successors().filter(|to| *to == label).count()];
        self.blocks.iter().flat_map(from).collect()
    }

    /// Takes the edges that are gone out of phis, and replaces a phi that has one edge left by its value.
    fn mend_phis(&mut self) {
        for index in 0..self.blocks.len() {
            let predecessors = self.predecessors(&self.blocks[index].label);
            for at in (0..self.blocks[index].lines.len()).rev() {
                let line = self.blocks[index].lines[at].clone();
                if opcode(&line) != "phi" {
                    continue;
                }
                let Some((head, edges)) = line.split_once(" [ ") else { continue };
                let edges: Vec<_> =
                    edges.trim_end_matches(" ]").split(" ], [ ").filter_map(|it| it.rsplit_once(", ")).collect();
                let kept: Vec<_> =
                    predecessors.iter().filter_map(|from| edges.iter().find(|it| it.1 == from)).collect();
                if let [(value, _)] = kept[..] {
                    self.blocks[index].lines.remove(at);
                    self.rename(names(head).next().unwrap_or_default(), value);
                } else if kept.len() < edges.len() {
                    let kept: Vec<_> = kept.iter().map(|(value, from)| format!("[ {value}, {from} ]")).collect();
                    self.blocks[index].lines[at] = format!("{head} {}", kept.join(", "));
                }
            }
        }
    }

    fn merge_two_blocks(&mut self) -> Option<()> {
        let (first, second) = self.blocks.iter().enumerate().find_map(|(first, block)| {
            let next = block.lines.last()?.strip_prefix("br label ").filter(|to| self.predecessors(to).len() == 1)?;
            Some((first, self.blocks.iter().position(|block| block.label == next).filter(|&second| second != first)?))
        })?;
        let label = self.blocks[first].label.clone();
        let merged = self.blocks[second].clone();
        self.blocks[first].lines.pop();
        self.blocks[first].lines.extend(merged.lines);
        self.blocks.remove(second);
        self.rename(&merged.label, &label);
        Some(())
    }
}

impl Block {
    fn successors(&self) -> impl Iterator<Item = &str> {
        self.lines.last().into_iter().flat_map(|line| targets(line))
    }
}

impl fmt::Display for TextModule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let paragraph = |lines: &[String]| lines.iter().map(|line| format!("{line}\n")).collect::<String>();
        let mut parts = vec![paragraph(&self.others), paragraph(&self.globals)];
        for function in &self.functions {
            let mut lines = vec![function.head.clone()];
            for block in &function.blocks {
                lines.push(format!("{}:", &block.label[1..]));
                lines.extend(block.lines.iter().map(|line| format!("  {line}")));
            }
            parts.push(paragraph(&lines) + "}\n");
        }
        parts.push(paragraph(&self.declarations));
        parts.retain(|part| !part.is_empty());
        f.write_str(&parts.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tidying_drops_what_a_folded_branch_leaves_behind() {
        let mut module = TextModule::read(
            "@unused = internal addrspace(3) global i32 poison\n\
             define internal i32 @f() {\nentry:\n  ret i32 1\n}\n\
             define amdgpu_kernel void @k(ptr %out, i32 %v1) {\n\
             entry:\n  %v10 = add i32 %v1, 1\n  br label %join\n\
             then:\n  %v2 = call i32 @f()\n  br label %join\n\
             join:\n  %v3 = phi i32 [ %v1, %entry ], [ %v2, %then ]\n  store i32 %v3, ptr %out\n  ret void\n}\n",
        );
        module.tidy();
        let expected =
            "define amdgpu_kernel void @k(ptr %out, i32 %v1) {\nentry:\n  store i32 %v1, ptr %out\n  ret void\n}\n";
        assert_eq!(module.to_string(), expected);
    }
}
