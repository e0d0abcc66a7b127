//! Drops the parameters that a function does not use, with the arguments that its callers or its launch give them.

use std::ops::Range;

use super::text_module::{TextModule, names};
use crate::generate::Case;

/// Where the list after `function(` lies in a line, and its items.
fn list<'a>(line: &'a str, function: &str) -> Option<(Range<usize>, Vec<&'a str>)> {
    let start = line.find(&format!("{function}("))? + function.len() + 1;
    let mut items = Vec::new();
    let mut item = start;
    let mut depth = 0;
    for (at, c) in line.char_indices().skip(start) {
        match c {
            '(' | '<' => depth += 1,
            ')' | '>' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                items.push(line[item..at].trim_start());
                item = at + 1;
                if c == ')' {
                    return Some((start..at, items));
                }
            }
            _ => {}
        }
    }
    None
}

fn kept<T>(items: Vec<T>, used: &[bool]) -> Vec<T> {
    items.into_iter().zip(used).filter(|(_, used)| **used).map(|(item, _)| item).collect()
}

pub(super) fn drop_unused(module: &mut TextModule, case: &mut Case, function: usize) {
    let function = &module.functions[function];
    let name = function.name().to_owned();
    let is_used = |parameter: &str| function.lines().flat_map(|line| names(line)).any(|used| used == parameter);
    let parameters = list(&function.head, &name).map(|(_, parameters)| parameters).unwrap_or_default();
    let used: Vec<_> = parameters.iter().map(|parameter| names(parameter).any(is_used)).collect();
    for function in &mut module.functions {
        for line in function.blocks.iter_mut().flat_map(|block| &mut block.lines).chain([&mut function.head]) {
            if let Some((range, items)) = list(line, &name) {
                let items = kept(items, &used).join(", ");
                line.replace_range(range, &items);
            }
        }
    }
    for launch in case.dispatches.iter_mut().filter(|launch| launch.kernel == name[1..]) {
        launch.arguments = kept(std::mem::take(&mut launch.arguments), &used);
    }
    case.buffers.retain(|name, _| case.dispatches.iter().any(|it| it.arguments.contains(&format!("@{name}"))));
}
