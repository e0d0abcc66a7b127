//! Bytes whose value was not known at their line. At the end each is patched, or left to the loader as a relocation.

use gcnsim_isa::syntax::{Expression, MODIFIERS, SymbolId, Term, either_sign, within};
use gcnsim_isa::{Diagnostic, Result};

use super::leb::{PADDED_LEB_BYTES, leb};
use super::symbols::{Meaning, Value};
use super::{Assembler, sections::Position, source::Site};
use crate::format::elf::RelocationKind::*;
use crate::format::elf::{self, RelocationKind};

/// What each of [`MODIFIERS`] asks for.
const MODIFIED: [RelocationKind; MODIFIERS.len()] =
    [GotPcRel32Lo, GotPcRel32Hi, GotPcRel, Rel32Lo, Rel32Hi, Rel64, Abs32Lo, Abs32Hi];

#[derive(Clone, Copy)]
pub(super) enum Patch {
    /// So many bytes.
    Data(usize),
    Literal,
    Branch,
    Leb {
        is_signed: bool,
    },
    /// A field of the 64 bits at the position.
    Bits {
        low: u32,
        width: u32,
    },
}

pub(super) struct Fixup {
    patch: Patch,
    position: Position,
    expression: Expression,
    site: Site,
}

pub(super) struct Relocation {
    pub position: Position,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// In LLVM a bare symbol in a literal counts from the literal's own address, unless it is part of a difference.
fn is_relative(expression: &Expression) -> bool {
    let mut parts = Vec::new();
    for term in &expression.0 {
        let part = match *term {
            Term::Number(_) => false,
            Term::Symbol(..) => true,
            Term::Apply(operator, count) => {
                let arguments = parts.split_off(parts.len() - count);
                (operator, count) != ("-", 2) && arguments.contains(&true)
            }
        };
        parts.push(part);
    }
    parts.contains(&true)
}

impl Assembler {
    pub(super) fn defer(&mut self, patch: Patch, position: Position, expression: Expression) -> Result<()> {
        let expression = self.symbols.keep(expression)?;
        self.fixups.push(Fixup { patch, position, expression, site: self.site() });
        Ok(())
    }

    pub(super) fn apply_fixups(&mut self) -> Result<Vec<Relocation>> {
        let mut relocations = Vec::new();
        for fixup in std::mem::take(&mut self.fixups) {
            relocations.extend(self.apply(&fixup).map_err(|error| self.source.locate(&fixup.site, error))?);
        }
        Ok(relocations)
    }

    fn apply(&mut self, fixup: &Fixup) -> Result<Option<Relocation>> {
        let Fixup { patch, position, ref expression, .. } = *fixup;
        let value = self.symbols.value(expression)?.unwrap_or_default();
        if let Some(number) = value.as_number() {
            let number = match value.modifier.map(|modifier| MODIFIED[modifier]) {
                None => number,
                Some(Abs32Lo) => number & 0xffff_ffff,
                Some(Abs32Hi) => number >> 32,
                Some(_) => return Err(Diagnostic::new("this modifier is for an address, and the symbol is a number")),
            };
            return self.patch(patch, position, number).map(|()| None);
        }
        let relocation = self.relocation(fixup, value)?;
        let target = self.symbols.position(relocation.symbol);
        let symbol = &self.symbols[relocation.symbol];
        let is_temporary =
            symbol.name.starts_with(|first: char| first.is_ascii_digit()) || symbol.name.starts_with(".L");
        if matches!(symbol.meaning, Meaning::Undefined) && (is_temporary || relocation.kind == Rel16) {
            return Err(self.symbols.undefined(&symbol.name));
        }
        let is_local = symbol.binding.is_none_or(|binding| binding == elf::STB_LOCAL);
        let distance = target.filter(|target| target.section == position.section);
        let distance =
            distance.map(|target| relocation.addend.wrapping_add(target.offset as i64 - position.offset as i64));
        match (relocation.kind, distance) {
            (Rel16, Some(bytes)) if bytes % 4 != 0 => Err(Diagnostic::new("the branch goes to no multiple of 4 bytes")),
            (Rel16, Some(bytes)) => {
                let dwords = within(bytes / 4 - 1, -0x8000..=0x7fff, "a branch's distance in dwords")?;
                self.patch(patch, position, dwords).map(|()| None)
            }
            (Rel32, Some(bytes)) if is_local => self.patch(patch, position, bytes).map(|()| None),
            _ => self.sections.bytes_at(position, relocation.kind.bytes()).map(|_| Some(relocation)),
        }
    }

    fn relocation(&self, fixup: &Fixup, value: Value) -> Result<Relocation> {
        let refuse = || self.symbols.not_a_number(value);
        let symbol = value.plus.ok_or_else(refuse)?;
        // A label of this section can be subtracted, as that makes the address relative.
        let base =
            value.minus.map(|base| self.symbols.position(base).filter(|base| base.section == fixup.position.section));
        let base = base.map(|base| base.ok_or_else(refuse)).transpose()?;
        let (bytes, plain) = match fixup.patch {
            Patch::Branch if base.is_none() => (2, Rel16),
            Patch::Literal if self.symbols[symbol].name.starts_with("SCRATCH_RSRC_DWORD") => (4, Abs32Lo),
            Patch::Literal if is_relative(&fixup.expression) => (4, Rel32),
            Patch::Literal | Patch::Data(4) => (4, if base.is_some() { Rel32 } else { Abs32 }),
            Patch::Data(8) => (8, if base.is_some() { Rel64 } else { Abs64 }),
            _ => return Err(refuse()),
        };
        let kind = value.modifier.map_or(plain, |modifier| MODIFIED[modifier]);
        if kind.bytes() != bytes || base.is_some() && matches!(kind, Abs32Lo | Abs32Hi) {
            return Err(Diagnostic::new("the modifier does not suit this place"));
        }
        let shift = base.map_or(0, |base| fixup.position.offset as i64 - base.offset as i64);
        Ok(Relocation { position: fixup.position, kind, symbol, addend: value.number.wrapping_add(shift) })
    }

    pub(super) fn patch(&mut self, patch: Patch, position: Position, number: i64) -> Result<()> {
        let whole = |bytes: usize| {
            within(number, either_sign(8 * bytes as u32), "the value").map(|_| number.to_le_bytes()[..bytes].to_vec())
        };
        let bytes = match patch {
            Patch::Data(bytes) => whole(bytes)?,
            Patch::Literal => whole(4)?,
            Patch::Branch => whole(2)?,
            Patch::Leb { is_signed } => leb(number, is_signed, PADDED_LEB_BYTES),
            Patch::Bits { low, width } => {
                within(number, if width < 32 { 0..=(1 << width) - 1 } else { either_sign(width) }, "the value")?;
                let mask = (!0_u64 >> (64 - width) << low).to_le_bytes();
                let bits = (number << low).to_le_bytes();
                let old = self.sections.bytes_at(position, (low + width).div_ceil(8) as usize)?;
                old.iter().enumerate().map(|(at, old)| old & !mask[at] | bits[at] & mask[at]).collect()
            }
        };
        self.sections.bytes_at(position, bytes.len())?.copy_from_slice(&bytes);
        Ok(())
    }
}
