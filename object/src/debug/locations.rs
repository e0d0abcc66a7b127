//! What LLVM's location expressions mean on a GPU, and for how long they hold.
//!
//! clang ends every local's expression with `constu SPACE, swap, xderef`, which LLVM keeps when it moves the variable to
//! a register. So `bregx VGPR+0` before that tail is the value itself. A form that is not known here gives no value.

use std::ops::Range;

use gcnsim_isa::{Instruction, Op, Register};
use gimli::{Expression, Operation};

use super::dwarf::{Slice, Unit};
use super::{Home, Piece, Type, TypeKind};
use crate::CodeObject;

/// The numbers are those of LLVM's manual for AMDGPU, for wavefronts of 64.
fn register(gimli::Register(number): gimli::Register) -> Option<Register> {
    Some(match number {
        32..=95 => Register::sgpr(number - 32),
        1088..=1125 => Register::sgpr(number - 1024),
        2560..=2815 => Register::vgpr(number - 2560),
        3584..=3839 => Register::agprs(number - 3584, 1),
        _ => return None,
    })
}

fn operations<'a>(unit: Unit<'a>, expression: Expression<Slice<'a>>) -> Vec<Operation<Slice<'a>>> {
    let mut all = Vec::new();
    let mut rest = expression.operations(unit.encoding());
    loop {
        match rest.next() {
            Ok(Some(Operation::Deref { space: true, .. })) if matches!(all[..], [.., _, Operation::Swap]) => {
                all.truncate(all.len() - 2)
            }
            Ok(Some(operation)) => all.push(operation),
            Ok(None) => return all,
            Err(_) => return Vec::new(),
        }
    }
}

pub(super) fn frame_base<'a>(unit: Unit<'a>, expression: Expression<Slice<'a>>) -> Option<Register> {
    let [Operation::Register { register: number }] = operations(unit, expression)[..] else { return None };
    register(number)
}

pub(super) fn is_static<'a>(unit: Unit<'a>, expression: Expression<Slice<'a>>) -> bool {
    matches!(operations(unit, expression)[..], [Operation::Address { .. } | Operation::AddressIndex { .. }])
}

pub(super) fn pieces<'a>(
    unit: Unit<'a>,
    expression: Expression<Slice<'a>>,
    ty: &Type,
    base: Option<Register>,
) -> Vec<Piece> {
    use Operation::{FrameOffset, RegisterOffset, SignedConstant, StackValue, UnsignedConstant};
    let mut offset = 0u32;
    let mut pieces = Vec::new();
    for part in operations(unit, expression).split_inclusive(|operation| matches!(operation, Operation::Piece { .. })) {
        let (rest, bytes) = match *part {
            [ref rest @ .., Operation::Piece { size_in_bits, bit_offset: None }] => (rest, size_in_bits / 8),
            [.., Operation::Piece { .. }] => return Vec::new(),
            _ => (part, ty.bytes),
        };
        let Ok(bytes) = u32::try_from(bytes) else { return Vec::new() };
        let is_whole_aggregate =
            rest.len() == part.len() && matches!(ty.kind, TypeKind::Struct(_) | TypeKind::Array { .. });
        // A `bool` in scalar registers is a mask of lanes, and 16 bits may be in either half.
        let fits = bytes == 4 && !is_whole_aggregate;
        let in_register =
            |number, addend| register(number).filter(|_| fits).map(|register| Home::Register(register, addend));
        let home = match *rest {
            [FrameOffset { offset }] => Some(Home::Frame(base, offset)),
            [Operation::Register { register }] | [RegisterOffset { register, offset: 0, .. }] => {
                in_register(register, 0)
            }
            [RegisterOffset { register, offset, .. }, StackValue] => in_register(register, offset),
            [UnsignedConstant { value }, StackValue] if bytes <= 8 => Some(Home::Constant(value)),
            [SignedConstant { value }, StackValue] if bytes <= 8 => Some(Home::Constant(value as u64)),
            _ => None,
        };
        pieces.extend(home.map(|home| Piece { offset, bytes, home }));
        offset = offset.saturating_add(bytes);
    }
    pieces
}

/// The program's instructions, for what they overwrite.
pub(super) struct Writes(Vec<(u64, Instruction)>);

impl Writes {
    pub fn of(object: &CodeObject) -> Writes {
        Writes(object.instructions().into_iter().filter_map(|listed| Some((listed.pc, listed.instruction?))).collect())
    }

    /// Each instruction in the range, with the pc after it.
    fn within(&self, pcs: Range<u64>) -> impl Iterator<Item = (&Instruction, u64)> {
        let rest = &self.0[self.0.partition_point(|&(pc, _)| pc < pcs.start)..];
        rest.windows(2).take_while(move |pair| pair[1].0 < pcs.end).map(|pair| (&pair[0].1, pair[1].0))
    }

    /// The first pc at which the register has been written.
    pub fn first_change(&self, register: Register, pcs: Range<u64>) -> Option<u64> {
        let writes = |instruction: &Instruction| instruction.writes().iter().any(|written| written.overlaps(register));
        self.within(pcs).find(|(instruction, _)| writes(instruction)).map(|(_, after)| after)
    }

    /// LLVM follows a variable along the wavefront's path, not a lane's. So a location ends where lanes that were off at
    /// its start may come on, as they have not had the assignment.
    pub fn end_of_truth(&self, pieces: &[Piece], pcs: Range<u64>) -> u64 {
        let mut depth = 0;
        let widens = |(instruction, _): &(&Instruction, u64)| {
            match instruction.op {
                _ if !instruction.writes().iter().any(|written| written.overlaps(Register::EXEC)) => {}
                Op::SAndSaveexecB64 => depth += 1,
                Op::SAndB64 | Op::SAndn2B64 => {}
                Op::SOrB64 => depth -= 1,
                _ => return depth == 0,
            }
            depth < 0
        };
        let widened = self.within(pcs.clone()).find(widens).map(|(_, after)| after);
        let overwritten = pieces.iter().filter_map(|piece| match piece.home {
            Home::Register(register, _) => self.first_change(register, pcs.clone()),
            _ => None,
        });
        overwritten.chain(widened).min().unwrap_or(pcs.end)
    }
}
