//! Instructions to and from machine words.
//!
//! Each format is described once, as a function that walks its fields over a [`Wire`], and that one walk both decodes
//! and encodes. So whatever decodes can be encoded, and the two directions refuse the same things.

mod matrix;
mod memory;
mod opcode;
mod operands;
mod scalar;
mod vector;
mod wire;

use self::{matrix::USES_SCALES, opcode::Header, wire::Wire};
use crate::{Diagnostic, Encoding, Format, Instruction, Op, Processor, Result};

pub(crate) use operands::Slot;

/// The instruction at the start of `bytes`, and its size in bytes.
///
/// The fields of operands that the operation lacks are ignored, as hardware ignores them. Any other bit that has no
/// meaning must be clear.
pub fn decode(cpu: Processor, bytes: &[u8]) -> Result<(Instruction, usize)> {
    let (first, size) = decode_words(cpu, bytes)?;
    if first.op == Op::VMfmaLdScaleB32
        && let Some(next) = bytes[size..].first_chunk().map(|next| u64::from_le_bytes(*next))
        && next & USES_SCALES != 0
        && let Ok((product, _)) = decode_words(cpu, &(next & !USES_SCALES).to_le_bytes())
        && let Some(scaled) = product.scaled_by(&first)
    {
        return Ok((scaled, 16));
    }
    Ok((first, size))
}

fn decode_words(cpu: Processor, bytes: &[u8]) -> Result<(Instruction, usize)> {
    let cut_short = |size| Diagnostic::new(format!("the instruction needs {size} bytes, and has {}", bytes.len()));
    let bits = match (bytes.first_chunk(), bytes.first_chunk()) {
        (Some(both), _) => u64::from_le_bytes(*both),
        (_, Some(first)) => u32::from_le_bytes(*first).into(),
        _ => return Err(cut_short(4)),
    };
    let header = Header::read(cpu, bits as u32)?;
    let blank = header.blank_instruction();
    let mut wire = Wire::reading(cpu, &blank, bits);
    let walked = walk(&mut wire, header);
    if wire.size() > bytes.len() {
        return Err(cut_short(wire.size()));
    }
    walked?;
    wire.refuse_stray_bits()?;
    Ok((wire.read, wire.size()))
}

/// Appends the instruction's bytes, or says why the processor cannot hold it and appends nothing.
pub fn encode(cpu: Processor, instruction: &Instruction, out: &mut Vec<u8>) -> Result<()> {
    let (bits, size) = write(cpu, instruction)?;
    out.extend_from_slice(&bits.to_le_bytes()[..size]);
    Ok(())
}

/// Its bits, and its size in bytes.
fn write(cpu: Processor, instruction: &Instruction) -> Result<(u128, usize)> {
    let Some([scales, product]) = instruction.unscaled() else {
        return write_words(cpu, instruction).map(|wire| (wire.bits.into(), wire.size()));
    };
    let product = write_words(cpu, &product)?.bits | USES_SCALES;
    Ok((u128::from(write_words(cpu, &scales)?.bits) | (u128::from(product) << 64), 16))
}

fn write_words(cpu: Processor, instruction: &Instruction) -> Result<Wire<'_>> {
    let header = Header::of(cpu, instruction)?;
    let mut wire = Wire::writing(cpu, instruction, header.blank_instruction());
    walk(&mut wire, header)?;
    wire.refuse_what_was_lost()?;
    Ok(wire)
}

fn walk(wire: &mut Wire, header: Header) -> Result<()> {
    header.walk(wire);
    match header.format {
        Format::Sop2 | Format::Sop1 | Format::Sopc | Format::Sopk | Format::Sopp => wire.scalar_alu(header.format),
        Format::Smem => wire.scalar_memory(),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p | Format::Vintrp => {
            wire.vector_alu(header.format)
        }
        Format::Ds => wire.data_share(),
        Format::Flat | Format::Global | Format::Scratch => wire.flat(header.format),
        Format::Mubuf | Format::Mtbuf => wire.buffer(header.format),
        Format::Mimg => wire.image(),
        Format::Exp => wire.export(),
    }
}

impl Instruction {
    /// The same instruction as E32 if that can hold it, else as E64; other encodings stay. Operands are not swapped.
    pub fn shortest(self, cpu: Processor) -> Result<Instruction> {
        let held = |encoding| {
            let candidate = Instruction { encoding, ..self };
            candidate.size(cpu).map(|_| candidate)
        };
        if !matches!(self.encoding, Encoding::E32 | Encoding::E64) {
            return held(self.encoding);
        }
        match [Encoding::E32, Encoding::E64].map(|encoding| self.op.has_encoding(cpu, encoding)) {
            // Only E32 has room for a literal, so its objection is the one that matters.
            [true, true] if self.literal().is_none() => held(Encoding::E32).or_else(|_| held(Encoding::E64)),
            [true, _] => held(Encoding::E32),
            [false, _] => held(Encoding::E64),
        }
    }

    /// Its size in bytes, if it can be encoded.
    pub fn size(&self, cpu: Processor) -> Result<usize> {
        write(cpu, self).map(|(_, size)| size)
    }
}
