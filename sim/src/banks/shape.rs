//! All that the LDS's cost depends on in an opcode.

use gcnsim_isa::{Action, Addressing, Features, Op, Processor, Type};

use super::BANK_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    Atomic,
    /// It takes the LDS's path, but its lanes have no addresses in the banks: a permute, a swizzle, `ds_append`.
    Crossbar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub kind: Kind,
    /// Of one element, 1 to 16.
    pub bytes: u32,
    /// Elements for each lane: 2 in `read2`, `write2` and their like.
    pub parts: u32,
    /// Dwords that each lane sends, its address included, and that it gets back.
    pub dwords_in: u32,
    pub dwords_out: u32,
}

impl Shape {
    /// For a DS instruction, or any other that reaches the LDS.
    pub fn of(op: Op) -> Shape {
        let row = op.info();
        let dwords = |operand: &Option<Type>| operand.map_or(0, |operand| u32::from(operand.dwords()));
        let (kind, bytes, parts) = row.access.map_or((Kind::Crossbar, 4, 1), |access| {
            let kind = match access.action {
                Action::Load => Kind::Read,
                Action::Store => Kind::Write,
                Action::Atomic(_) => Kind::Atomic,
            };
            let is_double = matches!(access.addressing, Addressing::Pair { .. } | Addressing::Src2);
            (kind, if access.bytes == 0 { 4 } else { access.bytes.min(16).into() }, 1 + u32::from(is_double))
        });
        let data = if row.format().is_vector_memory() { &row.src[1..2] } else { &row.src[1..3] };
        let dwords_in = 1 + data.iter().map(dwords).sum::<u32>();
        // Three dwords come back as slowly as four.
        let dwords_out = if row.dst.is_some() { dwords(&row.dst).next_power_of_two() } else { 0 };
        Shape { kind, bytes, parts, dwords_in, dwords_out }
    }

    /// The natural alignment of an element, which for 96 bits is that of 128.
    pub fn alignment(self) -> u32 {
        self.bytes.next_power_of_two()
    }

    /// The multiple to which the chip rounds an address down. gfx9 makes plain reads and writes where they point.
    pub fn forced_alignment(self, processor: Processor) -> u32 {
        let is_plain = self.kind != Kind::Atomic && self.parts == 1;
        if is_plain && processor.has(Features::UNALIGNED_DS_ACCESS) { 1 } else { self.alignment() }
    }

    /// The banks that a phase sets aside for each lane.
    pub(super) fn slot_dwords(self) -> u32 {
        self.alignment().div_ceil(BANK_BYTES)
    }
}
