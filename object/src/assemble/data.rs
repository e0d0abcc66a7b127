//! The directives that put data or padding in a section.

use gcnsim_isa::syntax::{Cursor, either_sign, within};
use gcnsim_isa::{Diagnostic, Result};

use super::leb::{PADDED_LEB_BYTES, leb};
use super::{Assembler, each_item, fixups::Patch};

const MAX_ALIGNMENT_BITS: i64 = 24;

impl Assembler {
    pub(super) fn data_directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        match name {
            ".byte" => self.integers(cursor, 1),
            ".short" | ".hword" | ".2byte" | ".value" => self.integers(cursor, 2),
            ".long" | ".int" | ".4byte" => self.integers(cursor, 4),
            ".quad" | ".8byte" => self.integers(cursor, 8),
            ".float" | ".single" | ".double" => each_item(cursor, |cursor| self.float(cursor, name == ".double")),
            ".uleb128" | ".sleb128" => each_item(cursor, |cursor| self.leb(cursor, name == ".sleb128")),
            ".ascii" | ".asciz" | ".string" => each_item(cursor, |cursor| {
                self.sections.append(&cursor.string()?)?;
                while name == ".ascii" && cursor.sees("\"") {
                    self.sections.append(&cursor.string()?)?;
                }
                self.sections.fill(&[0], (name != ".ascii").into())
            }),
            ".zero" | ".space" | ".skip" => {
                let count = self.count(cursor)?;
                let byte = self.optional(cursor, 8)?.unwrap_or(0);
                self.sections.fill(&[byte as u8], count)
            }
            ".fill" => {
                let count = self.count(cursor)?;
                let size = within(self.optional(cursor, 64)?.unwrap_or(1), 0..=8, "the size")? as usize;
                // As in GNU's assembler, the value has four bytes at most.
                let value = u64::from(self.optional(cursor, 32)?.unwrap_or(0) as u32);
                self.sections.fill(&value.to_le_bytes()[..size], count)
            }
            ".org" => self.origin(cursor),
            ".align" | ".balign" | ".p2align" => self.align(cursor, name, 1),
            ".balignw" | ".p2alignw" => self.align(cursor, name, 2),
            ".balignl" | ".p2alignl" => self.align(cursor, name, 4),
            ".incbin" => {
                let (_, bytes) = self.source.read(&cursor.name()?)?;
                let length = bytes.len() as i64;
                let start = within(self.optional(cursor, 64)?.unwrap_or(0), 0..=length, "the start")?;
                let count =
                    within(self.optional(cursor, 64)?.unwrap_or(length - start), 0..=length - start, "the count")?;
                self.sections.append(&bytes[start as usize..][..count as usize])
            }
            _ => return Ok(false),
        }
        .map(|()| true)
    }

    fn count(&mut self, cursor: &mut Cursor) -> Result<u64> {
        self.reader(cursor).integer_in(0..=i64::MAX, "the count").map(i64::cast_unsigned)
    }

    /// A comma and a value of so many bits, of which either or the value alone may be missing.
    fn optional(&mut self, cursor: &mut Cursor, bits: u32) -> Result<Option<i64>> {
        let is_given = cursor.eat(",") && !cursor.sees(",");
        is_given.then(|| self.reader(cursor).integer_in(either_sign(bits), "the value")).transpose()
    }

    fn integers(&mut self, cursor: &mut Cursor, bytes: usize) -> Result<()> {
        each_item(cursor, |cursor| {
            let expression = self.reader(cursor).expression()?;
            let value = self.symbols.value(&expression)?.filter(|value| value.modifier.is_none());
            let number = value.and_then(|value| value.as_number());
            if number.is_none() {
                self.defer(Patch::Data(bytes), self.sections.here(), expression)?;
            }
            let number = within(number.unwrap_or(0), either_sign(8 * bytes as u32), "the value")?;
            self.sections.append(&number.to_le_bytes()[..bytes])
        })
    }

    fn float(&mut self, cursor: &mut Cursor, is_double: bool) -> Result<()> {
        let rest = cursor.rest();
        let text = cursor.advance(rest.find(',').unwrap_or(rest.len())).trim();
        // Each is parsed at its own width, as rounding twice can be off by one.
        let bytes = match is_double {
            true => text.parse().map(|value: f64| value.to_le_bytes().to_vec()),
            false => text.parse().map(|value: f32| value.to_le_bytes().to_vec()),
        };
        self.sections.append(&bytes.map_err(|_| Diagnostic::new(format!("`{}` is not a float", text.escape_debug())))?)
    }

    fn leb(&mut self, cursor: &mut Cursor, is_signed: bool) -> Result<()> {
        let expression = self.reader(cursor).expression()?;
        let Some(number) = self.symbols.value(&expression)?.and_then(|value| value.as_number()) else {
            self.defer(Patch::Leb { is_signed }, self.sections.here(), expression)?;
            return self.sections.append(&[0; PADDED_LEB_BYTES]);
        };
        self.sections.append(&leb(number, is_signed, 1))
    }

    /// Pads up to an offset in the current section.
    pub(super) fn origin(&mut self, cursor: &mut Cursor) -> Result<()> {
        let expression = self.reader(cursor).expression()?;
        let here = self.sections.here();
        let offset = self.symbols.value(&expression)?.filter(|value| value.minus.is_none()).and_then(|value| {
            let base = value.plus.map_or(Some(here), |label| self.symbols.position(label))?;
            let start = if value.plus.is_some() { base.offset } else { 0 };
            start.checked_add_signed(value.number).filter(|_| base.section == here.section)
        });
        let gap = offset.and_then(|offset| offset.checked_sub(here.offset));
        let gap =
            gap.ok_or_else(|| Diagnostic::new("this must be a known place, further on in the current section"))?;
        let byte = self.optional(cursor, 8)?.unwrap_or(0);
        self.sections.fill(&[byte as u8], gap)
    }

    /// An alignment in bytes, which the text gives so or as its logarithm.
    pub(super) fn alignment(&mut self, cursor: &mut Cursor, is_logarithm: bool) -> Result<u64> {
        if is_logarithm {
            return self
                .reader(cursor)
                .integer_in(0..=MAX_ALIGNMENT_BITS, "the alignment's logarithm")
                .map(|bits| 1 << bits);
        }
        let bytes = self.reader(cursor).integer_in(0..=1 << MAX_ALIGNMENT_BITS, "the alignment")?.max(1) as u64;
        if bytes.is_power_of_two() { Ok(bytes) } else { Err(Diagnostic::new("an alignment is a power of two")) }
    }

    fn align(&mut self, cursor: &mut Cursor, name: &str, pattern_bytes: usize) -> Result<()> {
        let align = self.alignment(cursor, name.starts_with(".p2"))?;
        let pattern = self.optional(cursor, 8 * pattern_bytes as u32)?.map(i64::to_le_bytes);
        let most = self.optional(cursor, 64)?.filter(|&most| most > 0).map_or(u64::MAX, i64::cast_unsigned);
        self.sections.align(align, pattern.as_ref().map(|pattern| &pattern[..pattern_bytes]), most)
    }
}
