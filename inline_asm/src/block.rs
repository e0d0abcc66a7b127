//! Gives the operands registers, and assembles the text.

use gcnsim_ir::{Constant, Function, InlineAsm, Module, Type, TypeKind, Value};
use gcnsim_isa::{Diagnostic, Instruction, Processor, Register, RegisterFile, Result};
use gcnsim_object::CodeObject;

use crate::constraints::{Constraint, Constraints, Place};
use crate::template::{self, Spelling};

/// A value's dwords are as memory holds them, but that an `i1` in SGPRs is a lane mask.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub ty: Type,
    pub register: Register,
    pub(crate) is_early_clobber: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub value: Value,
    pub register: Register,
    pub(crate) is_named: bool,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub outputs: Vec<Output>,
    /// Those in registers. Constants are in the instructions.
    pub inputs: Vec<Input>,
    pub(crate) clobbers: Vec<Register>,
    pub instructions: Vec<Instruction>,
}

/// The types of the outputs, checked against the constraints.
fn output_types(module: &Module, constraints: &Constraints, result: Type, args: &[Value]) -> Result<Vec<Type>> {
    let types = match &module.types[result] {
        TypeKind::Void => Vec::new(),
        TypeKind::Struct { fields, .. } if constraints.outputs.len() > 1 => fields.clone(),
        _ => vec![result],
    };
    if (types.len(), args.len()) != (constraints.outputs.len(), constraints.inputs.len()) {
        return Err(Diagnostic::new(format!(
            "inline assembly has constraints for {} outputs and {} inputs, and the call has {} and {}",
            constraints.outputs.len(),
            constraints.inputs.len(),
            types.len(),
            args.len()
        )));
    }
    Ok(types)
}

/// An output's type, and the input that is tied to it.
pub type Forwarded = (Type, Option<Value>);

/// For a text with no instruction: each output's type, and the argument that is left in its registers, if any is.
pub fn forwarded(module: &Module, asm: &InlineAsm, args: &[Value], result: Type) -> Result<Option<Vec<Forwarded>>> {
    if !template::is_blank(&asm.template) {
        return Ok(None);
    }
    let constraints = Constraints::parse(&asm.constraints)?;
    let types = output_types(module, &constraints, result, args)?;
    let source = |(number, output): (usize, &Constraint)| {
        let shares = |input: &Constraint| match input.register_place() {
            Some(Place::Tied(tied)) => tied == number,
            place @ Some(Place::Named(_)) => place == output.register_place(),
            _ => false,
        };
        constraints.inputs.iter().position(shares).map(|position| args[position])
    };
    Ok(Some(types.into_iter().zip(constraints.outputs.iter().enumerate().map(source)).collect()))
}

struct Allocator<'a> {
    module: &'a Module,
    cpu: Processor,
    taken: Vec<Register>,
}

impl Allocator<'_> {
    fn place(&mut self, constraint: &Constraint, ty: Type, outputs: &[Output]) -> Result<Register> {
        let types = &self.module.types;
        let unfit =
            || Diagnostic::new(format!("inline assembly has no register for a value of type `{}`", types.display(ty)));
        let dwords = |is_vector: bool| match types.bits(ty).div_ceil(32) {
            _ if ty == Type::I1 && !is_vector => Ok(2),
            count @ 1..=32 if !types.is_aggregate(ty) => Ok(count as u8),
            _ => Err(unfit()),
        };
        match constraint.register_place() {
            Some(Place::Any(file)) => {
                let is_vector = file != RegisterFile::Sgpr;
                let count = dwords(is_vector)?;
                let widest = if is_vector { self.cpu.vgpr_alignment().into() } else { 4 };
                let step = usize::from(count).next_power_of_two().min(widest);
                let mut candidates = (0..256).step_by(step).map(|first| Register::new(file, first, count));
                let free = candidates.find(|candidate| !self.taken.iter().any(|taken| taken.overlaps(*candidate)));
                let free = free.filter(|free| free.number(self.cpu).is_some()).ok_or_else(unfit)?;
                self.taken.push(free);
                Ok(free)
            }
            Some(Place::Named(named)) => {
                let register = Register { count: dwords(named.is_vector())?, ..named };
                register.number(self.cpu).map(|_| register).ok_or_else(unfit)
            }
            Some(Place::Tied(output)) => {
                let register = outputs[output].register;
                if dwords(register.is_vector())? == register.count { Ok(register) } else { Err(unfit()) }
            }
            _ => Err(Diagnostic::new("an operand of inline assembly must be a constant, and is none")),
        }
    }
}

fn immediate(module: &Module, constraint: &Constraint, value: Value) -> Option<i64> {
    if !constraint.places.contains(&Place::Immediate) {
        return None;
    }
    match *module.as_constant(value)? {
        Constant::Float(bits) => Some(bits as i64),
        Constant::Zero | Constant::Undef | Constant::Poison => Some(0),
        _ => module.as_signed(value).map(|number| number as i64),
    }
}

fn assemble(text: &str, cpu: Processor) -> Result<Vec<Instruction>> {
    let quoting_its_line = |error: Diagnostic| {
        let start = error.span.map_or(0, |span| span.range().start);
        let line = text.lines().nth(text.bytes().take(start).filter(|&byte| byte == b'\n').count()).unwrap_or_default();
        Diagnostic { span: None, message: format!("inline assembly `{line}`: {}", error.message), ..error }
    };
    let file = gcnsim_object::assemble(text, Some(cpu), None).map_err(quoting_its_line)?;
    let object = CodeObject::parse(&file, Some(cpu))?;
    if let Some(symbol) = object.undefined.first() {
        return Err(Diagnostic::new(format!("unsupported in inline assembly: the outside symbol `{symbol}`")));
    }
    let mut bytes = object.code.first().map_or(&[][..], |range| object.bytes(range));
    let mut instructions = Vec::new();
    while !bytes.is_empty() {
        let (instruction, size) = gcnsim_isa::decode(cpu, bytes)?;
        instructions.push(instruction);
        bytes = &bytes[size..];
    }
    Ok(instructions)
}

impl Block {
    pub fn new(
        module: &Module,
        func: &Function,
        asm: &InlineAsm,
        args: &[Value],
        result: Type,
        cpu: Processor,
    ) -> Result<Block> {
        let constraints = Constraints::parse(&asm.constraints)?;
        let types = output_types(module, &constraints, result, args)?;
        let mut allocator = Allocator { module, cpu, taken: template::named_registers(&asm.template) };
        let all_types = types.iter().copied().chain(args.iter().map(|&arg| module.type_of(func, arg)));
        for (constraint, ty) in constraints.outputs.iter().chain(&constraints.inputs).zip(all_types) {
            if let Some(Place::Named(_)) = constraint.register_place() {
                let register = allocator.place(constraint, ty, &[])?;
                allocator.taken.push(register);
            }
        }

        let mut outputs = Vec::new();
        for (constraint, ty) in constraints.outputs.iter().zip(types) {
            let register = allocator.place(constraint, ty, &[])?;
            outputs.push(Output { ty, register, is_early_clobber: constraint.is_early_clobber });
        }
        let mut spellings: Vec<_> = outputs.iter().map(|output| Spelling::Register(output.register)).collect();
        let mut inputs = Vec::new();
        for (constraint, &value) in constraints.inputs.iter().zip(args) {
            if let Some(number) = immediate(module, constraint, value) {
                spellings.push(Spelling::Number(number));
                continue;
            }
            let register = allocator.place(constraint, module.type_of(func, value), &outputs)?;
            let is_named = !matches!(constraint.register_place(), Some(Place::Any(_)));
            inputs.push(Input { value, register, is_named });
            spellings.push(Spelling::Register(register));
        }
        let instructions = assemble(&template::substitute(&asm.template, &spellings)?, cpu)?;
        Ok(Block { outputs, inputs, clobbers: constraints.clobbers, instructions })
    }
}
