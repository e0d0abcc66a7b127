//! A [`Unit`] as assembly in LLVM's syntax.

use super::{Home, Item, Label, Placed, Target, Unit, Variable};
use crate::format::descriptor::KERNEL_DESCRIPTOR_BYTES;
use crate::format::elf::RelocationKind;
use crate::write::directives::{Assembly, printable, relocated, symbol};
use crate::{Kernel, Os};

pub(super) fn write(unit: &Unit, kernels: &[Kernel], functions: &[Placed]) -> String {
    let mut out = Assembly::new(unit.processor, unit.os, unit.version);
    unit.files.iter().enumerate().for_each(|(index, name)| out.file(index, name));
    out.line(".text");
    let mut has_line = false;
    for (index, placed) in functions.iter().enumerate() {
        function(&mut out, unit, index, placed, &mut has_line);
    }
    for home in Home::ALL {
        let descriptors = if home == Home::Constants && unit.os == Os::Hsa { kernels } else { &[] };
        let variables: Vec<_> = unit.variables.iter().filter(|variable| variable.home() == home).collect();
        if !descriptors.is_empty() || !variables.is_empty() {
            out.gap();
            out.line(format_args!(".section {}", home.name()));
        }
        for kernel in descriptors {
            out.align(KERNEL_DESCRIPTOR_BYTES as u64);
            out.kernel_descriptor(unit.processor, kernel);
        }
        variables.into_iter().for_each(|each| variable(&mut out, each));
    }
    out.notes(unit.processor, unit.os, unit.version, kernels, &unit.printf_formats);
    out.text
}

/// `has_line` tells whether an earlier `.loc` still holds.
fn function(out: &mut Assembly, unit: &Unit, index: usize, placed: &Placed, has_line: &mut bool) {
    let cpu = unit.processor;
    let name = symbol(&placed.function.name);
    let local = |label: &Label| format!(".LBB{index}_{}", label.0);
    out.gap();
    if placed.function.entry.is_some() {
        out.export(&name);
    }
    out.align(placed.function.align());
    out.line(format_args!(".type {name},@function"));
    out.label(&name);
    // A `.loc` belongs to the next instruction, so only the last before each is written.
    let mut source = Some((0, 0));
    for item in placed.items.iter() {
        let text = match item {
            Item::Label(label) => {
                out.label(&local(label));
                continue;
            }
            Item::Comment(comment) => {
                comment.lines().for_each(|line| out.line(format_args!("; {}", printable(line))));
                continue;
            }
            &Item::Line { file, line } => {
                source = Some((if line == 0 { 0 } else { file }, line));
                continue;
            }
            Item::Instruction(instruction) => instruction.display(cpu).to_string(),
            Item::Branch(instruction, label) => instruction.display_with(cpu, &local(label)).to_string(),
            Item::Relocated(instruction, reference) => {
                let target = match &reference.target {
                    Target::Symbol(name) => symbol(name),
                    Target::Label(label) => local(label).into(),
                };
                let operand = relocated(&target, reference.part.relocation(), reference.addend);
                instruction.display_with(cpu, &operand).to_string()
            }
        };
        if let Some((file, line)) = source.take().filter(|&(_, line)| line != 0 || *has_line) {
            out.line(format_args!(".loc {} {line}", file + 1));
            *has_line = line != 0;
        }
        out.line(text);
    }
    out.label(&format!(".Lfunc_end{index}"));
    out.line(format_args!(".size {name}, .Lfunc_end{index}-{name}"));
}

fn variable(out: &mut Assembly, variable: &Variable) {
    let name = symbol(&variable.name);
    out.align(variable.alignment());
    out.line(format_args!(".type {name},@object"));
    out.label(&name);
    let value = |out: &mut Assembly, start: u64, end: u64| {
        let given = variable.bytes.iter().take(end as usize).skip(start as usize).copied().collect::<Vec<_>>();
        let given = if variable.home() == Home::Zeros { &[][..] } else { &given };
        out.data(given);
        out.zeros(end.saturating_sub(start + given.len() as u64));
    };
    let mut pointers: Vec<_> = variable.pointers.iter().collect();
    pointers.sort_by_key(|pointer| pointer.offset);
    let mut done = 0;
    for pointer in pointers {
        value(out, done, pointer.offset);
        out.line(format_args!(".quad {}", relocated(&symbol(&pointer.symbol), RelocationKind::Abs64, pointer.addend)));
        done = pointer.offset + 8;
    }
    value(out, done, variable.size);
    out.line(format_args!(".size {name}, {}", variable.size));
}
