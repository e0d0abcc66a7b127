//! Which undefined symbols an entry point can reach, through calls, branches and the addresses in code and data.

use std::collections::BTreeSet;
use std::ops::Range;

use gcnsim_isa::{Instruction, Op, decode};

use super::image::Referent;
use super::{CodeObject, SectionKind, SymbolKind};
use crate::Kernel;
use crate::format::elf::RelocationKind;

impl CodeObject {
    /// In order of name. Where the code forms an address in a way that cannot be followed, it is all of them.
    pub fn undefined_in_reach(&self, kernel: &Kernel) -> Vec<&str> {
        let reached = if self.undefined.is_empty() { None } else { self.externals_in_reach(kernel.entry) };
        let is_reached = |name: &&str| reached.as_ref().is_none_or(|reached| reached.contains(name));
        self.undefined.iter().map(String::as_str).filter(is_reached).collect()
    }

    fn externals_in_reach(&self, entry: u64) -> Option<BTreeSet<&str>> {
        let mut externals = BTreeSet::new();
        let mut seen = BTreeSet::new();
        let mut work = vec![entry];
        let bounds = self.bounds();
        while let Some(address) = work.pop() {
            let Some(section) = self.section_at(address) else { continue };
            let piece = *bounds.range(..=address).next_back()?..*bounds.range(address + 1..).next()?;
            if !seen.insert(piece.start) {
                continue;
            }
            for (_, reference) in self.references.range(piece.clone()) {
                match (&reference.target, reference.kind) {
                    (Referent::External(name), _) => drop(externals.insert(&**name)),
                    (_, RelocationKind::Rel32Hi) => {}
                    (&Referent::Address(target), kind) if kind.uses_got() => work.push(target),
                    // The literal lies four bytes past the `pc` that it is added to.
                    (&Referent::Address(base), RelocationKind::Rel32Lo) => {
                        work.push(base.wrapping_add_signed(reference.addend).wrapping_sub(4));
                    }
                    (&Referent::Address(base), _) => work.push(base.wrapping_add_signed(reference.addend)),
                }
            }
            if section.kind == SectionKind::Code {
                self.follow_code(piece, &mut work)?;
            }
        }
        Some(externals)
    }

    /// Where sections, functions and variables start and end.
    fn bounds(&self) -> BTreeSet<u64> {
        let symbols = self.symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Label);
        let ranges = symbols.map(|symbol| symbol.address..symbol.address.saturating_add(symbol.size));
        let ranges = ranges.chain(self.sections.iter().map(|section| section.range.clone()));
        ranges.chain(self.code.iter().cloned()).flat_map(|range| [range.start, range.end]).collect()
    }

    /// Adds the addresses that this code leads to with no relocation.
    fn follow_code(&self, code: Range<u64>, work: &mut Vec<u64>) -> Option<()> {
        let at = |pc: u64| decode(self.processor, self.bytes(&(pc..code.end))).ok();
        let literal = |pc: u64, op: Op| at(pc).filter(|(found, _)| found.op == op)?.0.literal().map(u64::from);
        let is_sized = self.symbol_at(code.start).is_some_and(|symbol| symbol.size > 0);
        let mut pc = code.start;
        let mut last: Option<Instruction> = None;
        while pc < code.end {
            let (instruction, size) = at(pc)?;
            work.extend(instruction.branch_target(pc));
            let is_relocated = self.references.contains_key(&(pc + 8));
            if instruction.op == Op::SGetpcB64 && !is_relocated {
                let distance = literal(pc + 4, Op::SAddU32)? | (literal(pc + 12, Op::SAddcU32)? << 32);
                work.push((pc + 4).wrapping_add(distance));
            }
            if instruction.op != Op::SNop {
                last = Some(instruction);
            }
            pc += size as u64;
        }
        let stops = |instruction: Instruction| matches!(instruction.op, Op::SEndpgm | Op::SSetpcB64 | Op::SBranch);
        if !is_sized && !last.is_some_and(stops) {
            work.push(code.end);
        }
        Some(())
    }
}
