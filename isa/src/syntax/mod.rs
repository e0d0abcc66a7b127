//! One instruction to and from LLVM's assembly syntax.
//!
//! The printer and the parser share the order of operands ([`places`]) and the names of immediates and modifiers.
//! Neither knows what a format can hold: the parser asks the encoder.

mod arguments;
mod constants;
mod cursor;
mod expression;
mod immediates;
mod named;
mod parse;
mod print;
mod swizzle;

use smallvec::SmallVec;

pub use self::{cursor::*, expression::*, parse::parse_with};
use crate::codec::Slot;
use crate::{Action, Diagnostic, Flags, Format, Immediate, Instruction, Op, Processor, Result};

/// Parses one instruction, without label or comment, whose expressions have no symbols.
pub fn parse(cpu: Processor, line: &str) -> Result<Instruction> {
    parse_with(cpu, &mut Cursor::new(line), &mut NoSymbols(cpu)).map(|(instruction, _)| instruction)
}

struct NoSymbols(Processor);

impl Scope for NoSymbols {
    fn refer(&mut self, name: &str) -> Result<SymbolId> {
        Err(Diagnostic::new(format!("`{}` is no register or number", name.escape_debug())))
    }

    fn constant(&mut self, expression: &Expression) -> Result<Option<i64>> {
        expression.without_symbols(self.0)
    }
}

/// What stands between an instruction's commas.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WrittenOperand {
    Operand(Slot),
    Immediate,
    /// Of scalar memory: a register or a number.
    Offset,
}

/// An instruction's places, in the order that they are written.
fn places(op: Op, flags: Flags) -> SmallVec<[WrittenOperand; 6]> {
    use Slot::{Dst, Sdst, Src};
    let row = op.info();
    let action = row.access.map(|access| access.action);
    let data = if row.src[Instruction::DATA].is_some() { Slot::DATA } else { Dst };
    let order: &[Slot] = match row.format() {
        Format::Smem => &[data, Slot::BASE],
        Format::Mubuf | Format::Mtbuf | Format::Mimg => &[data, Slot::ADDRESS, Slot::BASE, Slot::SOFFSET],
        _ => &Slot::ALL,
    };
    let returns_nothing = matches!(action, Some(Action::Atomic(_))) && row.format() != Format::Ds;
    let goes_to_lds = action == Some(Action::Load) && flags.contains(Flags::LDS);
    let is_written = |slot: &Slot| match *slot {
        Dst => row.dst.is_some() && !goes_to_lds && (!returns_nothing || flags.contains(Flags::GLC)),
        Sdst => row.sdst,
        Src(index) => row.src[index].is_some(),
    };
    let mut places: SmallVec<_> = order.iter().copied().filter(is_written).map(WrittenOperand::Operand).collect();
    match row.immediate {
        Immediate::Offset if row.format() == Format::Smem => places.push(WrittenOperand::Offset),
        Immediate::None | Immediate::Offset | Immediate::OffsetPair | Immediate::Swizzle => {}
        Immediate::Hwreg | Immediate::Target if row.dst.is_none() => places.insert(0, WrittenOperand::Immediate),
        Immediate::Attribute => places.insert(2, WrittenOperand::Immediate),
        _ => places.push(WrittenOperand::Immediate),
    }
    places
}
