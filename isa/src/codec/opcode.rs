//! The bits of an instruction's first word that say which format, operation and encoding it is.

use super::wire::Wire;
use crate::{Diagnostic, Dpp, DppControl, Encoding, Format, Format::*, Generation::*, Instruction, Modifiers, Op};
use crate::{Features, Opcode, Processor, Result, Sdwa, Traits, Type};

/// In place of the first source of VOP1, VOP2 or VOPC: a second word follows.
pub(super) const SDWA: u32 = 0xf9;
pub(super) const DPP: u32 = 0xfa;

/// The bits that mark a format, and the lowest bit and width of its opcode.
#[derive(Clone, Copy)]
struct Mark {
    format: Format,
    mask: u32,
    bits: u32,
    opcode: (u32, u32),
}

const fn mark(format: Format, leading: u32, length: u32, opcode: (u32, u32)) -> Mark {
    Mark { format, mask: !0 << (32 - length), bits: leading << (32 - length), opcode }
}

/// The three flat formats differ in their segment field.
const fn flat(format: Format, segment: u32) -> Mark {
    let mark = mark(format, 0b110111, 6, (18, 7));
    Mark { mask: mark.mask | (3 << 14), bits: mark.bits | (segment << 14), ..mark }
}

/// In each list, a mark that begins with another comes before it.
const ALWAYS: [Mark; 12] = [
    mark(Vop1, 0b0111111, 7, (9, 8)),
    mark(Vopc, 0b0111110, 7, (17, 8)),
    mark(Vop2, 0, 1, (25, 6)),
    mark(Sop1, 0b101111101, 9, (8, 8)),
    mark(Sopc, 0b101111110, 9, (16, 7)),
    mark(Sopp, 0b101111111, 9, (16, 7)),
    mark(Sopk, 0b1011, 4, (23, 5)),
    mark(Sop2, 0b10, 2, (23, 7)),
    flat(Flat, 0),
    flat(Global, 2),
    mark(Mubuf, 0b111000, 6, (18, 7)),
    mark(Mimg, 0b111100, 6, (18, 7)),
];
const BEFORE_GFX8: &[Mark] = &[
    mark(Vop3, 0b110100, 6, (17, 9)),
    mark(Smem, 0b11000, 5, (22, 5)),
    mark(Ds, 0b110110, 6, (18, 8)),
    mark(Mtbuf, 0b111010, 6, (16, 3)),
    mark(Vintrp, 0b110010, 6, (16, 2)),
    mark(Exp, 0b111110, 6, (0, 0)),
];
const SINCE_GFX8: &[Mark] = &[
    mark(Vop3p, 0b110100111, 9, (16, 7)),
    mark(Vop3, 0b110100, 6, (16, 10)),
    mark(Smem, 0b110000, 6, (18, 8)),
    mark(Ds, 0b110110, 6, (17, 8)),
    flat(Scratch, 1),
    mark(Mtbuf, 0b111010, 6, (15, 4)),
    mark(Vintrp, 0b110101, 6, (16, 2)),
    mark(Exp, 0b110001, 6, (0, 0)),
];

fn marks(cpu: Processor) -> impl Iterator<Item = &'static Mark> {
    ALWAYS.iter().chain(if cpu.generation < Gfx8 { BEFORE_GFX8 } else { SINCE_GFX8 })
}

/// The VOP3 numbers that stand for the operations of the shorter formats.
fn promotions(cpu: Processor) -> [(Format, std::ops::Range<u16>); 4] {
    let (vop1, vintrp) = if cpu.generation < Gfx8 { (384..512, 0..0) } else { (320..448, 624..627) };
    [(Vopc, 0..256), (Vop2, 256..320), (Vop1, vop1), (Vintrp, vintrp)]
}

impl Op {
    /// Whether the processor has the operation in an encoding of this kind.
    pub fn has_encoding(self, cpu: Processor, encoding: Encoding) -> bool {
        let (Some(Opcode { format, .. }), row) = (self.opcode(cpu), self.info()) else { return false };
        let is_narrow = || row.src.iter().flatten().all(|&ty| ty == Type::Mask || ty.dwords() == 1);
        let is_extensible = || {
            let odd = Traits::ONE_FORM | Traits::RELATIVE_SRC | Traits::RELATIVE_DST | Traits::SWAPS;
            cpu.generation >= Gfx8 && matches!(format, Vop1 | Vop2 | Vopc) && !row.traits.intersects(odd)
        };
        match encoding {
            Encoding::Fixed => !format.is_valu(),
            Encoding::E32 => matches!(format, Vop1 | Vop2 | Vopc | Vintrp),
            Encoding::E64 if format == Vintrp => cpu.generation >= Gfx8,
            Encoding::E64 => format.is_valu() && (format == Vop3 || !row.is(Traits::ONE_FORM)),
            Encoding::Sdwa(_) if row.dst == Some(Type::F64) => false,
            Encoding::Sdwa(_) => {
                let keeps_dst = row.is(Traits::READS_DST) && self != Op::VPkFmacF16;
                is_extensible() && is_narrow() && (cpu.generation == Gfx8 || !keeps_dst)
            }
            Encoding::Dpp(_) => is_extensible() && (is_narrow() || format != Vopc && cpu.has(Features::GFX90A_INSTS)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    /// The format that the words have, which for E64 is not the operation's shortest.
    pub format: Format,
    mark: &'static Mark,
    number: u16,
    op: Op,
    encoding: Encoding,
}

impl Header {
    pub fn read(cpu: Processor, word: u32) -> Result<Header> {
        let Some(mark) = marks(cpu).find(|mark| word & mark.mask == mark.bits) else {
            return Err(Diagnostic::new(format!("{word:#010x} is in no instruction format of {cpu}")));
        };
        let format = mark.format;
        let number = ((word >> mark.opcode.0) & !(!0 << mark.opcode.1)) as u16;
        let opcode = match promotions(cpu).into_iter().find(|(_, range)| format == Vop3 && range.contains(&number)) {
            Some((format, range)) => Opcode { format, number: number - range.start },
            None => Opcode { format, number },
        };
        let Some(op) = Op::from_opcode(cpu, opcode) else {
            let name = format!("{format:?}").to_uppercase();
            return Err(Diagnostic::new(format!("{word:#010x} has {name} opcode {number}, which {cpu} lacks")));
        };
        let encoding = match (format, word & 0x1ff) {
            (Vop1 | Vop2 | Vopc, SDWA) => Encoding::Sdwa(Sdwa::default()),
            (Vop1 | Vop2 | Vopc, DPP) => Encoding::Dpp(Dpp::from(DppControl::RowMirror)),
            (Vop1 | Vop2 | Vopc | Vintrp, _) => Encoding::E32,
            (Vop3 | Vop3p, _) => Encoding::E64,
            _ => Encoding::Fixed,
        };
        refuse_missing_form(cpu, op, encoding)?;
        Ok(Header { format, mark, number, op, encoding })
    }

    pub fn of(cpu: Processor, &Instruction { op, encoding, .. }: &Instruction) -> Result<Header> {
        let missing = || Diagnostic::new(format!("{cpu} has no `{}`", op.mnemonic(cpu)));
        let Opcode { mut format, mut number } = op.opcode(cpu).ok_or_else(missing)?;
        refuse_missing_form(cpu, op, encoding)?;
        if encoding == Encoding::E64
            && let Some((_, range)) = promotions(cpu).into_iter().find(|&(short, _)| short == format)
        {
            format = Vop3;
            number += range.start;
        }
        let mark = marks(cpu).find(|mark| mark.format == format).ok_or_else(missing)?;
        Ok(Header { format, mark, number, op, encoding })
    }

    pub fn blank_instruction(self) -> Instruction {
        Instruction { encoding: self.encoding, modifiers: Modifiers::default(), ..Instruction::new(self.op) }
    }

    pub fn walk(self, wire: &mut Wire) {
        wire.constant(self.mark.mask, self.mark.bits);
        wire.field(self.mark.opcode.0, self.mark.opcode.1, self.number.into());
    }
}

fn refuse_missing_form(cpu: Processor, op: Op, encoding: Encoding) -> Result<()> {
    let form = match encoding {
        _ if op.has_encoding(cpu, encoding) => return Ok(()),
        Encoding::Fixed => "fixed",
        Encoding::E32 => "e32",
        Encoding::E64 => "e64",
        Encoding::Sdwa(_) => "SDWA",
        Encoding::Dpp(_) => "DPP",
    };
    Err(Diagnostic::new(format!("`{}` has no {form} form on {cpu}", op.mnemonic(cpu))))
}
