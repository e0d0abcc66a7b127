//! Disassembly. A listing is a whole assembly file: assembled again, it is the same program.
//!
//! So each section keeps its layout, every address that depends on the layout is spelt with a label, and a word whose
//! text would assemble to other bytes stays a number.

use std::collections::BTreeMap;
use std::ops::Range;

use gcnsim_isa::{Instruction, Op, Operand, decode, encode, parse};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::format::descriptor::KERNEL_DESCRIPTOR_BYTES;
use crate::format::elf::RelocationKind;
use crate::load::image::{Reference, Referent};
use crate::write::directives::{Assembly, printable, relocated, symbol};
use crate::{CodeObject, EntryKind, Kernel, Os, Section, SectionKind, Symbol, SymbolKind, demangle};

const COMMENT_COLUMN: usize = 58;

/// An instruction, or a word that is none.
#[derive(Clone, Debug)]
pub struct ListedInstruction {
    pub pc: u64,
    pub size: u64,
    pub instruction: Option<Instruction>,
    /// With labels for addresses; a `.long` where there is no instruction.
    pub text: String,
    /// The symbols and branch targets at `pc`.
    pub labels: Vec<String>,
}

struct Decoded {
    size: u64,
    instruction: Result<Instruction, String>,
}

struct Label<'a> {
    /// As assembly spells it, and unique.
    name: String,
    symbol: Option<&'a Symbol>,
}

struct Lister<'a> {
    object: &'a CodeObject,
    decoded: BTreeMap<u64, Decoded>,
    references: BTreeMap<u64, Reference>,
    labels: BTreeMap<u64, Vec<Label<'a>>>,
    kernels: FxHashMap<&'a str, &'a Kernel>,
    /// What the global offset table points at. LLVM's assembler gets that wrong for a local symbol.
    tabled: FxHashSet<u64>,
}

impl CodeObject {
    /// All of the code, in order of address.
    pub fn instructions(&self) -> Vec<ListedInstruction> {
        let lister = Lister::new(self);
        let listed = lister.decoded.iter().map(|(&pc, decoded)| ListedInstruction {
            pc,
            size: decoded.size,
            instruction: decoded.instruction.as_ref().ok().copied(),
            text: match &decoded.instruction {
                Ok(instruction) => lister.text(pc, decoded.size, instruction),
                Err(_) => numbers(self.bytes(&(pc..pc + decoded.size))),
            },
            labels: lister.labels.get(&pc).into_iter().flatten().map(|label| label.name.clone()).collect(),
        });
        listed.collect()
    }

    /// The program as assembly, with each instruction's offset and words in a comment.
    pub fn listing(&self) -> String {
        let lister = Lister::new(self);
        let version = self.version.max(4);
        let mut out = Assembly::new(self.processor, self.os, version);
        self.source_files().iter().enumerate().for_each(|(index, name)| out.file(index, name));
        let mut sections: Vec<_> = self.sections.iter().filter(|section| section.align != 0).collect();
        sections.sort_by_key(|section| section.kind != SectionKind::Code);
        for section in sections {
            lister.section(&mut out, section);
        }
        let kernels: Vec<_> =
            self.kernels.iter().filter(|kernel| kernel.kind != EntryKind::Fragment).cloned().collect();
        out.notes(self.processor, self.os, version, &kernels, &self.printf_formats);
        out.text
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

fn numbers(bytes: &[u8]) -> String {
    let (directive, items): (_, Vec<_>) = match bytes.len() % 4 {
        0 => (".long", words(bytes).map(|word| format!("{word:#010x}")).collect()),
        _ => (".byte", bytes.iter().map(|byte| format!("{byte:#04x}")).collect()),
    };
    format!("{directive} {}", items.join(", "))
}

/// An assembler refers to a local symbol by its section and an addend. This undoes that.
fn by_nearest_symbol(object: &CodeObject, reference: &Reference) -> Reference {
    let rebased = || {
        let Referent::Address(base) = reference.target else { return None };
        let usual_addend = match reference.kind {
            RelocationKind::Rel32Lo => 4,
            RelocationKind::Rel32Hi => 12,
            RelocationKind::Abs32Lo | RelocationKind::Abs32Hi | RelocationKind::Abs64 => 0,
            _ => return None,
        };
        let section = object.section_at(base).filter(|section| section.range.start == base)?;
        let meant = base.checked_add_signed(reference.addend.checked_sub(usual_addend)?)?;
        let symbol = object.symbol_at(meant).filter(|symbol| section.range.contains(&symbol.address))?;
        let addend = reference.addend - (symbol.address - base) as i64;
        Some(Reference { target: Referent::Address(symbol.address), addend, ..*reference })
    };
    rebased().unwrap_or_else(|| reference.clone())
}

impl<'a> Lister<'a> {
    fn new(object: &'a CodeObject) -> Self {
        let mut lister = Lister {
            object,
            decoded: BTreeMap::new(),
            references: object
                .references
                .iter()
                .map(|(&at, reference)| (at, by_nearest_symbol(object, reference)))
                .collect(),
            labels: BTreeMap::new(),
            tabled: (object.references.values())
                .filter_map(|reference| match reference.target {
                    Referent::Address(address) if reference.kind.uses_got() => Some(address),
                    _ => None,
                })
                .collect(),
            kernels: object.kernels.iter().map(|kernel| (kernel.name.as_str(), kernel)).collect(),
        };
        lister.name_symbols();
        object.code.iter().for_each(|range| lister.decode(range));
        if object.linked {
            lister.recover_references();
        }
        lister.name_targets();
        lister
    }

    fn name_symbols(&mut self) {
        let mut taken = FxHashSet::default();
        for each in self.object.symbols.iter().filter(|each| self.is_listed(each.address)).collect::<Vec<_>>() {
            // Linked objects may have several local symbols of one name.
            let name =
                if taken.insert(&each.name) { each.name.clone() } else { format!("{}.{:x}", each.name, each.address) };
            self.labels.entry(each.address).or_default().push(Label { name: symbol(&name).into(), symbol: Some(each) });
        }
    }

    /// Whether the address lies in, or at the end of, a section of the file.
    fn is_listed(&self, address: u64) -> bool {
        let holds = |address| self.object.section_at(address).is_some_and(|section| section.align != 0);
        holds(address) || holds(address.wrapping_sub(1)) && self.object.section_at(address).is_none()
    }

    /// No instruction runs across a symbol, so data in the code does not swallow what follows it.
    fn decode(&mut self, range: &Range<u64>) {
        let mut pc = range.start;
        while pc < range.end {
            let end = self.labels.range(pc + 1..).next().map_or(range.end, |(&address, _)| address.min(range.end));
            let decoded = match decode(self.object.processor, self.object.bytes(&(pc..end))) {
                _ if !pc.is_multiple_of(4) => {
                    Decoded { size: end.min(pc.next_multiple_of(4)) - pc, instruction: Err("not aligned".into()) }
                }
                Ok((instruction, size)) => Decoded { size: size as u64, instruction: Ok(instruction) },
                Err(error) => Decoded { size: (end - pc).min(4), instruction: Err(error.message) },
            };
            let size = decoded.size;
            self.decoded.insert(pc, decoded);
            pc += size;
        }
    }

    /// A linker leaves no trace of a relative address but the instructions that form it.
    fn recover_references(&mut self) {
        let literal_of = |pc: u64, op: Op| {
            let instruction = self.decoded.get(&pc)?.instruction.as_ref().ok().filter(|found| found.op == op)?;
            instruction.literal().map(|literal| (instruction.src[0], u64::from(literal)))
        };
        for (&pc, decoded) in &self.decoded {
            let Ok(Instruction { op: Op::SGetpcB64, dst: Operand::Register(pair), .. }) = decoded.instruction else {
                continue;
            };
            let Some(((Operand::Register(base), low), (_, high))) =
                literal_of(pc + 4, Op::SAddU32).zip(literal_of(pc + 12, Op::SAddcU32))
            else {
                continue;
            };
            let address = (pc + 4).wrapping_add(high << 32 | low);
            if base.first == pair.first && self.is_listed(address) {
                for (kind, addend) in [(RelocationKind::Rel32Lo, 4), (RelocationKind::Rel32Hi, 12)] {
                    let reference = Reference { kind, target: Referent::Address(address), addend };
                    self.references.insert(pc + 4 + addend as u64, reference);
                }
            }
        }
    }

    fn name_targets(&mut self) {
        let branches =
            self.decoded.iter().filter_map(|(&pc, decoded)| self.branch_target(pc, decoded.instruction.as_ref().ok()?));
        let referred =
            self.references.iter().filter(|(at, _)| !self.in_descriptor(**at)).filter_map(|(_, reference)| {
                match reference.target {
                    Referent::Address(address) => Some(self.start_of(address)),
                    Referent::External(_) => None,
                }
            });
        for address in branches.chain(referred).filter(|&address| self.is_listed(address)).collect::<Vec<_>>() {
            self.labels.entry(address).or_insert_with(|| vec![Label { name: format!(".L{address:x}"), symbol: None }]);
        }
    }

    /// Where a label can stand for an address: not inside an instruction.
    fn start_of(&self, address: u64) -> u64 {
        let holder = self.decoded.range(..=address).next_back().filter(|(pc, decoded)| address < *pc + decoded.size);
        holder.map_or(address, |(&pc, _)| pc)
    }

    fn branch_target(&self, pc: u64, instruction: &Instruction) -> Option<u64> {
        let section = &self.object.section_at(pc)?.range;
        let is_end = |target| target == section.end && self.object.section_at(target).is_none();
        instruction
            .branch_target(pc)
            .filter(|&target| section.contains(&target) && self.start_of(target) == target || is_end(target))
    }

    fn descriptor_at(&self, address: u64) -> Option<&'a Kernel> {
        let names = self.labels.get(&address)?.iter().filter_map(|label| label.symbol?.name.strip_suffix(".kd"));
        names.filter(|_| self.object.os == Os::Hsa).find_map(|name| self.kernels.get(name).copied())
    }

    fn in_descriptor(&self, address: u64) -> bool {
        let near = self.labels.range(address.saturating_sub(KERNEL_DESCRIPTOR_BYTES as u64 - 1)..=address);
        near.into_iter().any(|(&start, _)| self.descriptor_at(start).is_some())
    }

    fn expression(&self, reference: &Reference) -> Option<String> {
        let (name, past) = match &reference.target {
            Referent::External(name) => (symbol(name), 0),
            &Referent::Address(address) => {
                let start = self.start_of(address);
                (self.labels.get(&start)?.first()?.name.as_str().into(), address - start)
            }
        };
        Some(relocated(&name, reference.kind, reference.addend.wrapping_add_unsigned(past)))
    }

    /// What stands for the instruction's branch offset or literal, if anything does.
    fn operand(&self, pc: u64, size: u64, instruction: &Instruction) -> Option<String> {
        let external = self.references.get(&pc).filter(|reference| matches!(reference.target, Referent::External(_)));
        if let Some(reference) = external
            && instruction.branch_target(pc).is_some()
        {
            return self.expression(reference);
        }
        match self.branch_target(pc, instruction) {
            Some(target) => Some(self.labels.get(&target)?.last()?.name.clone()),
            None => self.expression(instruction.literal().and(self.references.get(&(pc + size - 4)))?),
        }
    }

    fn text(&self, pc: u64, size: u64, instruction: &Instruction) -> String {
        match self.operand(pc, size, instruction) {
            Some(operand) => instruction.display_with(self.object.processor, &operand).to_string(),
            None => instruction.display(self.object.processor).to_string(),
        }
    }

    fn instruction(&self, out: &mut Assembly, pc: u64, decoded: &Decoded) {
        let cpu = self.object.processor;
        let bytes = self.object.bytes(&(pc..pc + decoded.size));
        let assembles_back = |text: &str| {
            let mut again = Vec::new();
            parse(cpu, text).and_then(|instruction| encode(cpu, &instruction, &mut again)).is_ok() && again == bytes
        };
        let (text, remark) = match &decoded.instruction {
            Ok(instruction) => {
                let text = self.text(pc, decoded.size, instruction);
                if self.operand(pc, decoded.size, instruction).is_some() || assembles_back(&text) {
                    (text, words(bytes).map(|word| format!("{word:08x}")).collect::<Vec<_>>().join(" "))
                } else {
                    (numbers(bytes), text)
                }
            }
            Err(error) => (numbers(bytes), format!("cannot decode: {error}")),
        };
        out.line(format_args!("{text:COMMENT_COLUMN$} ; {pc:#06x}: {remark}"));
    }

    fn labels(&self, out: &mut Assembly, address: u64) {
        for Label { name, symbol } in self.labels.get(&address).into_iter().flatten() {
            if let Some(symbol) = symbol {
                self.declare(out, name, symbol);
            }
            out.label(name);
        }
    }

    fn declare(&self, out: &mut Assembly, name: &str, symbol: &Symbol) {
        if symbol.kind == SymbolKind::Function {
            out.gap();
        }
        if let Some(readable) = Some(demangle(&symbol.name)).filter(|readable| *readable != symbol.name) {
            out.line(format_args!("; {}", printable(&readable)));
        }
        let kernel = self.kernels.get(symbol.name.as_str());
        if kernel.is_some() || self.tabled.contains(&symbol.address) {
            out.export(name);
        }
        match symbol.kind {
            SymbolKind::Function if kernel.is_some_and(|kernel| kernel.entry != symbol.address) => {
                out.line(format_args!(".amdgpu_hsa_kernel {name}"));
            }
            SymbolKind::Function => out.line(format_args!(".type {name},@function")),
            SymbolKind::Object => out.line(format_args!(".type {name},@object")),
            SymbolKind::Label => {}
        }
        if symbol.size > 0 {
            out.line(format_args!(".size {name}, {}", symbol.size));
        }
    }

    fn section(&self, out: &mut Assembly, section: &Section) {
        let Range { start, end } = section.range;
        if start == end {
            return;
        }
        out.gap();
        let is_zeros =
            section.name.starts_with(".bss") && self.object.bytes(&section.range).iter().all(|&byte| byte == 0);
        out.line(match (section.kind, symbol(&section.name)) {
            (SectionKind::Code, name) if name == ".text" => name.into(),
            (SectionKind::Code, name) => format!(".section {name},\"ax\",@progbits"),
            (SectionKind::ReadOnly, name) => format!(".section {name},\"a\",@progbits"),
            (SectionKind::Writable, name) if is_zeros => format!(".section {name},\"aw\",@nobits"),
            (SectionKind::Writable, name) => format!(".section {name},\"aw\",@progbits"),
        });
        out.align(section.align);
        let mut at = start;
        let mut source = None;
        while at < end {
            if let Some(kernel) = self.descriptor_at(at) {
                self.labels
                    .get(&at)
                    .into_iter()
                    .flatten()
                    .filter(|label| label.symbol.is_none())
                    .for_each(|label| out.label(&label.name));
                out.kernel_descriptor(self.object.processor, kernel);
                at += KERNEL_DESCRIPTOR_BYTES as u64;
                continue;
            }
            self.labels(out, at);
            let Some(decoded) = self.decoded.get(&at) else {
                at += self.data(out, at..end);
                continue;
            };
            let line = self.object.lines.row_at(at);
            if std::mem::replace(&mut source, line) != line {
                match line {
                    Some((file, line)) => {
                        let text = format!(".loc {} {line}", file + 1);
                        let name = printable(&self.object.source_files()[file]);
                        out.line(format_args!("{text:COMMENT_COLUMN$} ; {name}:{line}"));
                    }
                    None => out.line(".loc 1 0"),
                }
            }
            at += self.padding(out, at..end).unwrap_or_else(|| {
                self.instruction(out, at, decoded);
                decoded.size
            });
        }
        if self.object.section_at(end).is_none() {
            self.labels(out, end);
        }
    }

    /// Folds a long run of one word, such as pads a function, and gives its size.
    fn padding(&self, out: &mut Assembly, range: Range<u64>) -> Option<u64> {
        const SHORTEST_RUN: usize = 8;
        let decoded = &self.decoded[&range.start];
        decoded.instruction.as_ref().map_or(true, |instruction| instruction.op == Op::SNop).then_some(())?;
        let bytes = self.object.bytes(&(range.start..self.next_stop(&range)));
        let first = words(bytes).next().filter(|_| decoded.size == 4)?;
        let count = words(bytes).take_while(|&word| word == first).count();
        (count >= SHORTEST_RUN).then(|| {
            out.line(format_args!(
                "{:COMMENT_COLUMN$} ; {:#06x}",
                format!(".fill {count}, 4, {first:#010x}"),
                range.start
            ));
            4 * count as u64
        })
    }

    /// The next label or relocation after the start of the range, or its end.
    fn next_stop(&self, range: &Range<u64>) -> u64 {
        let after = range.start + 1..;
        let stops = [
            self.labels.range(after.clone()).next().map(|(at, _)| at),
            self.references.range(after).next().map(|(at, _)| at),
        ];
        stops.into_iter().flatten().copied().fold(range.end, u64::min)
    }

    /// Lists the data at the start of the range, and gives its size.
    fn data(&self, out: &mut Assembly, range: Range<u64>) -> u64 {
        if let Some(reference) = self.references.get(&range.start)
            && let Some(expression) = self.expression(reference)
        {
            let size = reference.kind.bytes();
            out.line(format_args!("{} {expression}", [".short", ".long", ".quad"][size / 4]));
            return size as u64;
        }
        let end = self.decoded.range(range.start..).next().map_or(u64::MAX, |(&pc, _)| pc).min(self.next_stop(&range));
        out.data(self.object.bytes(&(range.start..end)));
        end - range.start
    }
}
