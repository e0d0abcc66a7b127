//! An instruction's bits, walked field by field in either direction.
//!
//! Every step reads its field into [`Wire::read`]. When encoding, it first writes the field from [`Wire::given`], so
//! whatever the format has no room for shows at the end as a difference between the two.

use std::ops::RangeInclusive;

use super::Slot;
use crate::{Diagnostic, Encoding, Flags, Immediate, Instruction, Modifiers, Processor, Result, Row};

pub(super) struct Wire<'a> {
    pub cpu: Processor,
    pub row: &'static Row,
    /// What is being encoded; blank when decoding.
    pub given: &'a Instruction,
    pub read: Instruction,
    pub is_writing: bool,
    pub bits: u64,
    /// The bits that the walk has passed.
    walked: u64,
}

/// Picks one of the masks that have a bit for each source.
pub(super) type SourceMask = fn(&mut Modifiers) -> &mut u8;

impl<'a> Wire<'a> {
    pub fn reading(cpu: Processor, blank: &'a Instruction, bits: u64) -> Wire<'a> {
        Wire { cpu, row: blank.info(), given: blank, read: *blank, is_writing: false, bits, walked: 0 }
    }

    pub fn writing(cpu: Processor, given: &'a Instruction, blank: Instruction) -> Wire<'a> {
        Wire { cpu, row: given.info(), given, read: blank, is_writing: true, bits: 0, walked: 0 }
    }

    pub fn size(&self) -> usize {
        if self.walked >> 32 == 0 { 4 } else { 8 }
    }

    /// Bits of the first word that are known to be there when decoding.
    pub fn constant(&mut self, mask: u32, bits: u32) {
        self.walked |= u64::from(mask);
        self.bits |= u64::from(bits);
    }

    /// Gives the field's value, having set it to the low bits of `value` if encoding.
    pub fn field(&mut self, low: u32, width: u32, value: u32) -> u32 {
        let mask = !(!0 << width) << low;
        self.walked |= mask;
        if self.is_writing {
            self.bits = self.bits & !mask | (u64::from(value) << low) & mask;
        }
        ((self.bits & mask) >> low) as u32
    }

    pub fn bit(&mut self, at: u32, value: bool) -> bool {
        self.field(at, 1, value.into()) != 0
    }

    pub fn ignore(&mut self, low: u32, width: u32) {
        self.field(low, width, 0);
    }

    pub fn flag(&mut self, at: u32, flag: Flags) -> bool {
        let is_set = self.bit(at, self.given.has(flag));
        self.read.modifiers.flags.set(flag, is_set);
        is_set
    }

    /// The bit of a modifier mask that speaks of source `index`.
    pub fn source_bit(&mut self, at: u32, mask: SourceMask, index: usize) {
        let is_set = self.bit(at, (*mask(&mut { self.given.modifiers }) >> index) & 1 != 0);
        *mask(&mut self.read.modifiers) |= u8::from(is_set) << index;
    }

    /// A field that holds the place of a value among `all`.
    pub fn choice<T: Copy + PartialEq>(&mut self, low: u32, name: &str, all: &[T], value: T) -> Result<T> {
        let place = all.iter().position(|&known| known == value).unwrap_or_default();
        let place = self.field(low, all.len().next_power_of_two().ilog2(), place as u32);
        all.get(place as usize).copied().ok_or_else(|| self.error(format_args!("has the reserved {name} {place}")))
    }

    pub fn unsigned_immediate(&mut self, low: u32, width: u32) -> Result<()> {
        self.immediate_within(0..=(1 << width) - 1)?;
        self.read.imm = self.field(low, width, self.given.imm as u32) as i32;
        Ok(())
    }

    pub fn signed_immediate(&mut self, low: u32, width: u32) -> Result<()> {
        self.immediate_within(-1 << (width - 1)..=(1 << (width - 1)) - 1)?;
        self.read.imm = (self.field(low, width, self.given.imm as u32) as i32) << (32 - width) >> (32 - width);
        Ok(())
    }

    pub fn immediate_within(&self, range: RangeInclusive<i32>) -> Result<()> {
        let value = self.given.imm;
        let (least, most) = range.into_inner();
        let what = match self.row.immediate {
            _ if (least..=most).contains(&value) => return Ok(()),
            Immediate::Offset => "an offset",
            Immediate::Branch => "a distance in dwords",
            _ => "a constant",
        };
        Err(self.error(format_args!("takes {what} from {least} to {most} on {}, not {value}", self.cpu)))
    }

    /// An error whose subject is the operation.
    #[cold]
    pub fn error(&self, predicate: impl std::fmt::Display) -> Diagnostic {
        let suffix = match self.read.encoding {
            Encoding::Sdwa(_) => "_sdwa",
            Encoding::Dpp(_) => "_dpp",
            _ => self.read.suffix(self.cpu),
        };
        Diagnostic::new(format!("`{}{suffix}` {predicate}", self.read.op.mnemonic(self.cpu)))
    }

    pub fn refuse_stray_bits(&self) -> Result<()> {
        let stray = self.bits & !self.walked & (!0 >> (64 - 8 * self.size()));
        if stray == 0 {
            return Ok(());
        }
        Err(self.error(format_args!("has bit {} set, which is reserved for it", stray.trailing_zeros())))
    }

    pub fn refuse_what_was_lost(&self) -> Result<()> {
        let given = self.given;
        let read = &self.read;
        if given == read {
            return Ok(());
        }
        if let Some(slot) = Slot::ALL.into_iter().find(|&slot| given[slot] != read[slot]) {
            return Err(self.error(format_args!("has no room for `{}` as {}", given[slot], self.name_of(slot))));
        }
        let wanted = given.modifiers;
        let held = read.modifiers;
        let masks = [
            ("neg", wanted.neg ^ held.neg),
            ("abs", wanted.abs ^ held.abs),
            ("neg_hi", wanted.neg_hi ^ held.neg_hi),
            ("sext", wanted.sext ^ held.sext),
            ("op_sel", wanted.op_sel ^ held.op_sel),
            ("op_sel_hi", wanted.op_sel_hi ^ held.op_sel_hi),
        ];
        let lost = if let Some((name, lost)) = masks.into_iter().find(|&(_, lost)| lost != 0) {
            format!("`{name}` on source {}", lost.trailing_zeros())
        } else if let Some((name, _)) = (wanted.flags ^ held.flags).iter_names().next() {
            format!("`{}`", name.to_lowercase())
        } else if wanted.omod != held.omod {
            "an output multiplier".into()
        } else if given.imm != read.imm {
            format!("the offset or constant {}", given.imm)
        } else {
            "these selects, masks or formats".into()
        };
        Err(self.error(format_args!("cannot have {lost} on {}", self.cpu)))
    }
}
