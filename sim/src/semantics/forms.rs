//! Forms that assemblers accept, and of which no manual says what they do. Running one stops by name.

use gcnsim_isa::{Dpp, DppControl, Encoding, Flags, Format, Instruction, Omod, Op, Operand, Traits, Type};

use super::vector::selectors;

pub(super) fn undefined_form(instruction: &Instruction) -> Option<&'static str> {
    let row = instruction.info();
    let modifiers = instruction.modifiers;
    let has = |mask: u8, place: usize| (mask >> place) & 1 != 0;
    let is_pair = |ty: Option<Type>| matches!(ty, Some(Type::B16x2 | Type::F16x2 | Type::Bf16x2 | Type::F32x2));
    let selects = |place: usize| match row.conversion.map(selectors) {
        Some([source, result]) => has(source | result, place),
        None if row.matrix.is_some() => true,
        None => is_pair(row.src[place]) || row.src[place] == Some(Type::Mix) || row.is(Traits::OP_SEL),
    };
    let negates = modifiers.neg | modifiers.neg_hi != 0;
    let adjusts = instruction.has(Flags::CLAMP) || modifiers.omod != Omod::None;
    let is_sdwa = matches!(instruction.encoding, Encoding::Sdwa(_));
    let modifies_whole_pair = |place| is_pair(row.src[place]) && (has(modifiers.neg | modifiers.abs, place) || is_sdwa);
    let high_halves = modifiers.op_sel | if instruction.op == Op::VPkMovB32 { 0 } else { modifiers.op_sel_hi };
    let reads_past_constant = |place| {
        let is_picked = row.conversion.is_some() || has(high_halves, place);
        row.src[place] == Some(Type::F32x2) && is_picked && instruction.constant(place).is_some_and(|bits| bits != 0)
    };
    let is_broadcast = matches!(instruction.encoding, Encoding::Dpp(Dpp { control: DppControl::RowNewBcast(_), .. }));
    if (0..4).any(|place| has(modifiers.op_sel, place) && !selects(place)) {
        Some("op_sel has no defined meaning on this operand")
    } else if row.format() == Format::Vop3p && row.dst == Some(Type::B32) && negates {
        Some("negation has no defined meaning in an integer dot product")
    } else if !instruction.op.is_packed() && (0..3).any(modifies_whole_pair) {
        Some("a modifier has no defined meaning on a pair that is not in VOP3P")
    } else if instruction.op == Op::VPkMovB32 && (negates || adjusts) || row.dst == Some(Type::Bf16x2) && adjusts {
        Some("this modifier has no defined meaning here")
    } else if (0..3).any(reads_past_constant) {
        Some("the second dword of a constant has no defined value")
    } else if matches!(instruction.encoding, Encoding::Dpp(_))
        && !is_broadcast
        && row.dst.is_some_and(|ty| ty.dwords() > 1)
    {
        Some("DPP has no defined meaning with a 64-bit result")
    } else if [instruction.dst, instruction.sdst].iter().any(|result| matches!(result, Operand::Special(_))) {
        Some("its destination cannot be written")
    } else {
        None
    }
}
