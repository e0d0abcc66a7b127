//! The registers in which a shader gets its arguments and leaves its results, by LLVM's convention.

use gcnsim_ir::{EntitySet, Function, Module, ParamAttrs, Type, Types, Value};
use gcnsim_isa::{Diagnostic, Register, RegisterFile, Result};
use gcnsim_object::{RegisterScalar, Widening};

/// More than any processor has.
const MAX_REGISTERS: usize = 512;
/// The hardware can leave out each of a pixel shader's first inputs.
const OPTIONAL_PIXEL_INPUTS: u32 = 16;

/// How LLVM passes scalars of 16 bits. Where a processor has no instructions for them, that depends on LLVM's version
/// and on its instruction selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halves {
    /// Neighbours in a vector share a register.
    Packed,
    /// Each has a register.
    Apart,
    /// Each has a register, in which a half becomes a float.
    AsFloats,
}

/// A scalar or a vector: what is left of a value without its structs and arrays.
#[derive(Clone, Copy)]
struct Member {
    element: Type,
    count: u32,
    bit_offset: u64,
}

fn members(types: &Types, ty: Type) -> Result<Vec<Member>> {
    let mut found = Vec::new();
    let mut work = vec![(ty, 0)];
    while let Some((ty, bit_offset)) = work.pop() {
        let element = types.scalar(ty);
        let bits = types.bits(element);
        if bits == 0 {
            continue;
        }
        if types.member_count(ty) > MAX_REGISTERS as u64 || found.len() > MAX_REGISTERS {
            return Err(too_many_registers());
        }
        if types.is_aggregate(ty) {
            let fields = (0..types.member_count(ty)).rev().filter_map(|index| types.member(ty, index));
            work.extend(fields.map(|(field, bytes)| (field, bit_offset + 8 * bytes)));
            continue;
        }
        // LLVM's two instruction selectors disagree about a vector of wide, odd elements.
        let is_odd = element != ty && bits > 32 && !bits.is_multiple_of(32);
        if bits > 128 || is_odd || (types.is_any_float(element) && !types.is_float(element)) {
            let ty = types.display(ty);
            return Err(Diagnostic::new(format!("a shader's argument or result of type `{ty}` is not supported")));
        }
        found.push(Member { element, count: types.vector_len(ty).unwrap_or(1), bit_offset });
    }
    Ok(found)
}

fn too_many_registers() -> Diagnostic {
    Diagnostic::new(
        "the size of a shader's arguments or results exceeds limit: they need more registers than there are",
    )
}

/// Whether it matters to this shader how [`Halves`] are passed.
pub(super) fn passes_halves(types: &Types, func: &Function) -> Result<bool> {
    for ty in func.params.iter().map(|param| param.ty).chain([func.result]) {
        let matters = |it: &Member| it.element == Type::HALF || (it.element == Type::I16 && it.count > 1);
        if members(types, ty)?.iter().any(matters) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Hands out registers in order.
struct Assigner<'a> {
    types: &'a Types,
    halves: Halves,
    next_sgpr: u16,
    next_vgpr: u16,
}

impl Assigner<'_> {
    fn assign(&mut self, member: Member, file: RegisterFile, attributes: ParamAttrs) -> Result<Vec<RegisterScalar>> {
        let bits = self.types.bits(member.element) as u32;
        let widening = match member.element {
            Type::HALF if self.halves == Halves::AsFloats => Widening::Float,
            _ if attributes.signext && member.count == 1 => Widening::Sign,
            _ => Widening::None,
        };
        let next = if file == RegisterFile::Vgpr { &mut self.next_vgpr } else { &mut self.next_sgpr };
        let mut scalars = Vec::new();
        for index in 0..member.count {
            let shares = bits == 16 && self.halves == Halves::Packed && index % 2 == 1;
            let registers = Register::new(file, *next - u16::from(shares), bits.div_ceil(32) as u8);
            *next = registers.range().end as u16;
            if usize::from(*next) > MAX_REGISTERS {
                return Err(too_many_registers());
            }
            scalars.push(RegisterScalar {
                bit_offset: member.bit_offset + u64::from(index * bits),
                bits,
                registers,
                shift: if shares { 16 } else { 0 },
                widening,
            });
        }
        Ok(scalars)
    }
}

/// Halves and floats go to VGPRs, and the rest to SGPRs: a double too, which LLVM splits into integers.
pub(super) fn results(types: &Types, func: &Function, halves: Halves) -> Result<Vec<RegisterScalar>> {
    let mut assigner = Assigner { types, halves, next_sgpr: 0, next_vgpr: 0 };
    let mut scalars = Vec::new();
    for member in members(types, func.result)? {
        let is_vector = matches!(member.element, Type::HALF | Type::FLOAT);
        let file = if is_vector { RegisterFile::Vgpr } else { RegisterFile::Sgpr };
        scalars.extend(assigner.assign(member, file, ParamAttrs::default())?);
    }
    Ok(scalars)
}

/// The scalars of each argument. `pixel_inputs` is a pixel shader's `SPI_PS_INPUT_ADDR`, whose
/// bits say which of its inputs have registers.
pub(super) fn arguments(
    module: &Module,
    func: &Function,
    halves: Halves,
    first_sgpr: u16,
    mut pixel_inputs: Option<u32>,
) -> Result<Vec<Vec<RegisterScalar>>> {
    let mut assigner = Assigner { types: &module.types, halves, next_sgpr: first_sgpr, next_vgpr: 0 };
    if let Some(inputs) = &mut pixel_inputs
        && first_input_is_a_dummy(func, *inputs)
    {
        *inputs &= !1;
        assigner.next_vgpr = 2;
    }
    let mut input = 0;
    let mut arguments = Vec::new();
    for param in &func.params {
        let mut scalars = Vec::new();
        for member in members(&module.types, param.ty)? {
            if param.attrs.inreg {
                scalars.extend(assigner.assign(member, RegisterFile::Sgpr, param.attrs)?);
                continue;
            }
            if input >= OPTIONAL_PIXEL_INPUTS || pixel_inputs.is_none_or(|inputs| (inputs >> input) & 1 == 1) {
                scalars.extend(assigner.assign(member, RegisterFile::Vgpr, param.attrs)?);
            }
            input += 1;
        }
        arguments.push(scalars);
    }
    Ok(arguments)
}

/// The hardware hangs unless some barycentric input is on, and a perspective one if `POS_W` is. Where the shader uses
/// none, LLVM turns on the first and leaves v0 and v1 to it, whatever the first argument is.
fn first_input_is_a_dummy(func: &Function, inputs: u32) -> bool {
    const PERSPECTIVE: u32 = 0x0f;
    const LINEAR: u32 = 0x70;
    const POS_W: u32 = 1 << 11;
    let others = inputs & !1;
    let is_needed = others & PERSPECTIVE == 0 && (others & LINEAR == 0 || others & POS_W != 0);
    let asked_for = func.attributes.get("InitialPSInputAddr").and_then(parse_mask).unwrap_or(0);
    let first = func.params.iter().position(|param| !param.attrs.inreg);
    is_needed && asked_for & 1 == 0 && first.is_none_or(|index| !is_live(func, Value::Arg(index as u32)))
}

fn parse_mask(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
}

/// Whether a value leads to an effect: `llc` removes dead code before it looks at the arguments.
fn is_live(func: &Function, value: Value) -> bool {
    let mut work: Vec<_> = func.inst_ids().filter(|&id| func[id].has_side_effects()).collect();
    let mut seen = EntitySet::new();
    let mut is_used = false;
    while let Some(id) = work.pop() {
        func[id].op.for_each_operand(|operand| {
            is_used |= operand == value;
            if let Value::Inst(source) = operand
                && seen.insert(source)
            {
                work.push(source);
            }
        });
    }
    is_used
}
