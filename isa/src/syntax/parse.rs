//! Text to an instruction: find the operation, read its arguments and modifiers, then choose the encoding.

use smallvec::SmallVec;

use super::arguments::{Argument, Value};
use super::constants::{Number, operand_of_bits, width};
use super::named::{self, Named};
use super::{Cursor, Expression, Reader, Scope, WrittenOperand, either_sign, places, within};
use crate::codec::Slot;
use crate::{Action, Diagnostic, Encoding, Flags, Format, Generation, Immediate, Instruction, Op, Operand};
use crate::{Processor, Register, Result, Traits, Type};

type Arguments = SmallVec<[Argument; 6]>;
type Encodings = SmallVec<[Encoding; 2]>;

/// Parses one instruction that can be encoded. An expression that has no value yet comes back with it, and stands as
/// 0: in its offset if it is a branch, else in its literal.
pub fn parse_with(
    cpu: Processor,
    cursor: &mut Cursor,
    scope: &mut dyn Scope,
) -> Result<(Instruction, Option<Expression>)> {
    let start = cursor.at();
    if cursor.peek_word().is_empty() {
        return Err(cursor.expected("an instruction"));
    }
    let word = cursor.word().to_ascii_lowercase();
    let (mnemonic, suffix) = match word.rsplit_once('_') {
        Some((mnemonic, suffix @ ("e32" | "e64" | "sdwa" | "dpp"))) => (mnemonic, suffix),
        _ => (&word[..], ""),
    };
    let op = operation(cpu, mnemonic).map_err(|error| error.or_at(cursor.since(start)))?;
    let (arguments, named) = Reader { cursor, scope }.arguments(cpu, op)?;
    build(cpu, suffix, arguments, named).map_err(|error| error.or_at(cursor.since(start)))
}

fn operation(cpu: Processor, mnemonic: &str) -> Result<Op> {
    // gfx8 kept one of the two low multiplies, and LLVM keeps both names.
    let alias = || (mnemonic == "v_mul_lo_i32").then_some(Op::VMulLoU32);
    let other_spelling = || {
        let is_meant =
            |op: &Op| op.exists_on(cpu) && (op.info().matrix.is_some() || op.info().is(Traits::MOVES_ACCUMULATOR));
        let spellings = [mnemonic.into(), format!("{mnemonic}_b32")];
        spellings.iter().flat_map(|name| Op::ever_called(name)).copied().find(is_meant)
    };
    Op::from_mnemonic(cpu, mnemonic).or_else(alias).or_else(other_spelling).ok_or_else(|| {
        match Op::ever_called(mnemonic) {
            [] => {
                let known = Op::all().filter(|op| op.exists_on(cpu)).map(|op| op.mnemonic(cpu));
                let error = Diagnostic::new(format!("unknown instruction `{mnemonic}`"));
                if mnemonic.len() < 64 { error.suggest(mnemonic, known) } else { error }
            }
            ops => {
                let owners = Processor::all().filter(|&other| Op::from_mnemonic(other, mnemonic).is_some());
                let help = match ops.iter().find(|op| op.exists_on(cpu)) {
                    Some(op) => format!("there it is called `{}`", op.mnemonic(cpu)),
                    None => format!("it is on {}", owners.map(|other| other.name).collect::<Vec<_>>().join(", ")),
                };
                Diagnostic::new(format!("{cpu} has no `{mnemonic}`")).help(help)
            }
        }
    })
}

impl Reader<'_, '_> {
    fn arguments(&mut self, cpu: Processor, op: Op) -> Result<(Arguments, Named)> {
        let row = op.info();
        let mut named =
            Named { instruction: Instruction::new(op), offset: None, sdwa: None, dpp: None, dpp_control: None };
        if row.format() == Format::Mtbuf {
            named.instruction.modifiers.dfmt = named::DEFAULT_DATA_FORMAT;
        }
        let most = places(op, Flags::GLC | named.instruction.modifiers.flags).len();
        let mut arguments = Arguments::new();
        let mut seen = SmallVec::<[&str; 8]>::new();
        let mut is_operand_due = true;
        while !self.is_done() {
            let start = self.at();
            let mut ahead = *self.cursor;
            let word = ahead.word();
            // Where an operand is due, a word such as `done` or `high` is a symbol.
            let is_flag = named::is_flag(cpu, word) && !(is_operand_due && arguments.len() < most);
            if !word.is_empty() && (ahead.sees(":") || is_flag) {
                let meaning = if matches!(word, "mul" | "div") { "an output multiplier" } else { word };
                if seen.contains(&meaning) {
                    return Err(Diagnostic::at(start..start + word.len(), format!("{meaning} is given twice")));
                }
                seen.push(meaning);
                self.named_modifier(cpu, &mut named)?;
            } else if arguments.len() < most {
                arguments.push(self.argument(cpu, row.immediate)?);
            } else {
                return Err(self.expected(if row.format().is_salu() { "the end of the line" } else { "a modifier" }));
            }
            is_operand_due = self.eat(",");
        }
        Ok((arguments, named))
    }
}

fn build(
    cpu: Processor,
    suffix: &str,
    mut arguments: Arguments,
    named: Named,
) -> Result<(Instruction, Option<Expression>)> {
    let op = named.instruction.op;
    let places = places(op, named.instruction.modifiers.flags);
    let mut encodings = encodings(cpu, suffix, &named, arguments.iter().any(|argument| argument.sext))?;
    add_what_is_implied(op, &places, &mut arguments, &mut encodings);
    if arguments.len() != places.len() {
        let mnemonic = op.mnemonic(cpu);
        let wanted = places.len();
        let found = arguments.len();
        let is_atomic = op.info().access.is_some_and(|access| matches!(access.action, Action::Atomic(_)));
        let error = Diagnostic::new(format!("`{mnemonic}` takes {wanted} operands, not {found}"));
        return Err(if is_atomic { error.help("an atomic returns the old value only with `glc`") } else { error });
    }
    let mut later = arguments.iter().filter_map(|argument| match &argument.value {
        Value::Later(expression) => Some((expression, &argument.place)),
        _ => None,
    });
    let unresolved = later.next().map(|(expression, _)| expression.clone());
    if let Some((_, place)) = later.next() {
        return Err(Diagnostic::at(
            place.clone(),
            "only one operand can be an address or a symbol that has no value yet",
        ));
    }
    let attempt = |encoding| {
        let mut builder = Builder { cpu, instruction: Instruction { encoding, ..named.instruction } };
        for (&place, argument) in places.iter().zip(&arguments) {
            builder.put(place, argument).map_err(|error| error.or_at(argument.place.clone()))?;
        }
        builder.finish(named.offset)
    };
    let instruction = attempt(encodings[0]).or_else(|error| match encodings.get(1) {
        Some(&longer) => attempt(longer),
        None => Err(error),
    })?;
    if unresolved.is_some() && instruction.src.iter().filter(|source| source.is_literal()).count() > 1 {
        return Err(Diagnostic::new("a symbol that has no value yet needs the instruction's one literal to itself"));
    }
    Ok((instruction, unresolved))
}

/// An offset or exit code of 0 may be left out, and so may VCC in the encodings that imply it.
fn add_what_is_implied(op: Op, places: &[WrittenOperand], arguments: &mut Arguments, encodings: &mut Encodings) {
    if arguments.len() + 1 != places.len() || encodings[0] == Encoding::E64 {
        return;
    }
    let vcc = Value::Operand(Register::VCC.into());
    let implied = places.iter().enumerate().find_map(|(index, place)| match place {
        WrittenOperand::Operand(Slot::Sdst) if op.info().src[2].is_none() => Some((index, vcc.clone())),
        WrittenOperand::Operand(Slot::Src(2)) if op == Op::VCndmaskB32 => Some((index, vcc.clone())),
        _ if *place == WrittenOperand::Offset || op == Op::SEndpgm => Some((index, Value::Number(Number::Integer(0)))),
        _ => None,
    });
    if let Some((index, value)) = implied {
        let place = arguments.first().map_or(0..0, |first| first.place.clone());
        arguments.insert(index, Argument::plain(value, place));
        encodings.truncate(1);
    }
}

/// The encodings to try, shortest first.
fn encodings(cpu: Processor, suffix: &str, named: &Named, has_sext: bool) -> Result<Encodings> {
    let op = named.instruction.op;
    let only = match (suffix, named.sdwa, named.dpp) {
        ("" | "dpp", None, Some(dpp)) if named.dpp_control.is_some() => Encoding::Dpp(dpp),
        ("dpp", None, _) | ("", None, Some(_)) => {
            return Err(Diagnostic::new("DPP needs a control, such as `row_shr:1` or `quad_perm:[1,0,3,2]`"));
        }
        (_, _, Some(_)) | ("e32" | "e64" | "dpp", Some(_), _) => {
            return Err(Diagnostic::new("the mnemonic's suffix and the modifiers ask for different encodings"));
        }
        (_, sdwa, _) if suffix == "sdwa" || sdwa.is_some() || suffix.is_empty() && has_sext => {
            Encoding::Sdwa(sdwa.unwrap_or_default())
        }
        ("e64", ..) => Encoding::E64,
        ("e32", ..) if op.info().format().is_valu() => Encoding::E32,
        _ => {
            let all = [Encoding::Fixed, Encoding::E32, Encoding::E64].into_iter();
            return Ok(all.filter(|&encoding| op.has_encoding(cpu, encoding)).collect());
        }
    };
    Ok([only].into_iter().collect())
}

struct Builder {
    cpu: Processor,
    instruction: Instruction,
}

impl Builder {
    fn put(&mut self, place: WrittenOperand, argument: &Argument) -> Result<()> {
        let is_old = self.cpu.generation < Generation::Gfx8;
        let kind = self.instruction.info().immediate;
        match (place, &argument.value) {
            (WrittenOperand::Operand(Slot::Src(index)), _) => return self.put_source(index, argument),
            _ if argument.neg || argument.abs || argument.sext => {
                return Err(Diagnostic::new("only a source takes `-`, `abs` or `sext`"));
            }
            (WrittenOperand::Operand(slot), &Value::Operand(operand)) => self.instruction[slot] = operand,
            (WrittenOperand::Operand(_), _) => return Err(Diagnostic::new("a result goes to a register")),
            (WrittenOperand::Offset, &Value::Operand(operand)) => self.instruction[Slot::SOFFSET] = operand,
            (WrittenOperand::Offset, &Value::Number(Number::Integer(dwords))) if is_old => {
                let most = if self.cpu.generation == Generation::Gfx6 { 255 } else { u32::MAX.into() };
                self.instruction.set_dword_offset(within(dwords, 0..=most, "an offset in dwords")? as u32);
                self.instruction
                    .modifiers
                    .flags
                    .set(Flags::EXPLICIT_OFFSET, argument.lit && dwords <= 255 && most > 255);
            }
            (WrittenOperand::Offset, &Value::Number(Number::Integer(bytes))) => self.instruction.imm = offset(bytes)?,
            (WrittenOperand::Immediate, &Value::Number(Number::Integer(value))) => {
                let value = within(value, either_sign(16), "the constant")?;
                let is_signed = matches!(kind, Immediate::Signed | Immediate::Branch);
                if value < 0 && kind == Immediate::Unsigned && self.instruction.info().compare.is_some() {
                    return Err(Diagnostic::new("an unsigned compare takes no negative constant"));
                }
                self.instruction.imm = if is_signed { (value as i16).into() } else { (value as u16).into() };
            }
            (WrittenOperand::Immediate, Value::Later(_)) if kind == Immediate::Branch => {}
            _ => return Err(Diagnostic::new("this must be an integer that is known at this line")),
        }
        Ok(())
    }

    fn put_source(&mut self, index: usize, argument: &Argument) -> Result<()> {
        let Instruction { op, encoding, .. } = self.instruction;
        let row = op.info();
        let &Argument { mut neg, mut abs, sext, lit, .. } = argument;
        let ty = row.src[index].unwrap_or(Type::B32);
        let is_plain_number = op == Op::VInterpMovF32 || row.format() == Format::Smem && row.access.is_none();
        self.instruction.src[index] = match argument.value {
            Value::Operand(operand) => operand,
            Value::Later(_) => Operand::Literal(0),
            Value::Number(Number::Integer(value)) if is_plain_number => {
                Operand::Integer(within(value, 0..=127, "this")? as i8)
            }
            Value::Number(number) if lit || op == Op::SSetregImm32B32 || op.literal_source() == Some(index) => {
                number.literal(ty)?
            }
            // E32 has no modifiers, so they are applied to the constant.
            Value::Number(number) if encoding == Encoding::E32 && (neg || abs) && op.has_float_source(index) => {
                let sign = 1 << (width(ty) - 1);
                let bits = number.bits(ty)? & if abs { !sign } else { !0 } ^ if neg { sign } else { 0 };
                neg = false;
                abs = false;
                operand_of_bits(self.cpu, ty, bits)?
            }
            Value::Number(number) => number.operand(self.cpu, ty)?,
        };
        if neg && op.is_packed() {
            return Err(Diagnostic::new("a packed source is negated by `neg_lo` and `neg_hi`"));
        }
        let modifiers = &mut self.instruction.modifiers;
        modifiers.neg |= u8::from(neg) << index;
        modifiers.abs |= u8::from(abs) << index;
        modifiers.sext |= u8::from(sext) << index;
        Ok(())
    }

    /// Adds what the text leaves unsaid, and checks that the result can be encoded.
    fn finish(self, named_offset: Option<i64>) -> Result<Instruction> {
        let Builder { cpu, mut instruction } = self;
        let row = instruction.info();
        if let Some(bytes) = named_offset {
            if row.format() == Format::Smem
                && (instruction[Slot::SOFFSET].is_none() || cpu.generation < Generation::Gfx9)
            {
                return Err(Diagnostic::new("scalar memory takes `offset:` only after a register, and only on gfx9"));
            }
            instruction.imm = offset(bytes)?;
            instruction.modifiers.flags.set(Flags::EXPLICIT_OFFSET, row.format() == Format::Smem && bytes == 0);
        }
        if instruction.has(Flags::COMPR) {
            instruction.src = [0, 0, 2, 2, 4].map(|channel| instruction.src[channel]);
        }
        // Before gfx8 these two have no clamp bit. LLVM drops the word, so that is what a GPU would run.
        if matches!(instruction.op, Op::VDivScaleF32 | Op::VDivScaleF64) && cpu.generation < Generation::Gfx8 {
            instruction.modifiers.flags -= Flags::CLAMP;
        }
        if row.is(Traits::GDS_ONLY) {
            instruction.modifiers.flags |= Flags::GDS;
        }
        if matches!(row.format(), Format::Smem | Format::Mubuf | Format::Mimg) {
            instruction.dst = instruction.returned_in_data().unwrap_or(instruction.dst);
        }
        instruction.size(cpu).map(|_| instruction)
    }
}

fn offset(bytes: i64) -> Result<i32> {
    i32::try_from(bytes).map_err(|_| Diagnostic::new(format!("no instruction has room for the offset {bytes}")))
}
