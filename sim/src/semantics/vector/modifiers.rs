//! Operand modifiers, SDWA, DPP and `op_sel`, around a handler that knows nothing of them.
//!
//! Each modified source is prepared in a spare row, and the operation reads it there. A result that fills only part of
//! its register is computed into another, then merged. An instruction without modifiers comes nowhere near this.

use gcnsim_isa::{Encoding, Features, Flags, Format, Instruction, Omod, Op, Processor, Select, Traits, Type, Unused};

use super::dpp::Shuffle;
use super::pairs::Twice;
use crate::host::lanes::{Lanes, join, lanes_of};
use crate::host::simd::{Simd, SimdLevel};
use crate::semantics::float::{Float, Half, Mode};
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp, Source};
use crate::semantics::routine::Routine;
use crate::state::wave::{SPARE_ROWS, Wave, slot};

/// Source `n` is prepared in rows `2n` and `2n + 1`.
pub(super) const RESULT_ROW: u16 = SPARE_ROWS - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Selection {
    Whole,
    /// The value is 64 bits wide.
    Wide,
    /// Shifted left, then right with its sign.
    Field {
        left: u8,
        right: u8,
    },
    /// The shifts that bring each half of a packed source down.
    Halves {
        low: u8,
        high: u8,
    },
    /// The half at this bit, as an `f32`.
    Widened {
        first: u8,
    },
}

/// The selection, then the bits of the (high) dword that are cleared and flipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Input {
    selection: Selection,
    cleared: u32,
    flipped: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandModifiers {
    /// The operands that the instruction names.
    sources: [Source; 4],
    dst: u16,
    inputs: [Option<Input>; 3],
    shuffle: Option<Shuffle>,
    /// The type of a float result that has `clamp` or an output multiplier.
    adjusts: Option<Type>,
    /// The operation gives an `f32`, and the register gets a half.
    narrows: bool,
    /// Halves that are widened or narrowed lose their denormals whatever MODE says.
    flushes_halves: bool,
    placement: Option<(Select, Unused)>,
}

impl OperandModifiers {
    pub const NONE: OperandModifiers = OperandModifiers {
        sources: [Source::constant(0); 4],
        dst: 0,
        inputs: [None; 3],
        shuffle: None,
        adjusts: None,
        narrows: false,
        flushes_halves: false,
        placement: None,
    };

    #[inline(always)]
    fn conversion_mode(&self, wave: &Wave) -> Mode {
        if self.flushes_halves { Mode(wave.mode).flushing() } else { Mode(wave.mode) }
    }

    /// The sources and the row of the destination that the instruction names.
    #[inline(always)]
    pub fn named(&self) -> (&[Source; 4], u16) {
        (&self.sources, self.dst)
    }

    /// Whether the result fills only part of its register.
    pub fn merges(&self) -> bool {
        self.placement.is_some()
    }
}

fn input(instruction: &Instruction, place: usize) -> Option<Input> {
    let row = instruction.info();
    let modifiers = instruction.modifiers;
    let ty = row.src[place]?;
    let has = |mask: u8| (mask >> place) & 1 != 0;
    let shift = |mask| 16 * u8::from(has(mask));
    let bit = |mask, bit: u32| u32::from(has(mask)) << bit;
    // A conversion picks its own half.
    let is_high = row.conversion.is_some() && has(modifiers.op_sel);
    let sign = if ty.bits() == 16 && !is_high { 15 } else { 31 };
    let mut cleared = bit(modifiers.abs, sign);
    let mut flipped = bit(modifiers.neg, sign);
    let mut part = |select: Select, signed: bool| {
        let (first, width) = select.field();
        cleared |= if signed { 0 } else { u32::MAX.unbounded_shl(width) };
        let left = (32 - first - width) as u8;
        let right = (32 - width) as u8;
        if select == Select::Dword { Selection::Whole } else { Selection::Field { left, right } }
    };
    let selection = match (ty, instruction.encoding) {
        (Type::Mask, _) => return None,
        (_, Encoding::Sdwa(sdwa)) => part(*sdwa.src.get(place)?, has(modifiers.sext)),
        (Type::B16x2 | Type::F16x2 | Type::Bf16x2, _) if instruction.op.is_packed() => {
            flipped = bit(modifiers.neg, 15) | bit(modifiers.neg_hi, 31);
            match (shift(modifiers.op_sel), shift(modifiers.op_sel_hi)) {
                (0, 16) => Selection::Whole,
                (low, high) => Selection::Halves { low, high },
            }
        }
        (Type::Mix, _) => {
            cleared |= bit(modifiers.neg_hi, sign);
            if has(modifiers.op_sel_hi) {
                Selection::Widened { first: shift(modifiers.op_sel) }
            } else {
                Selection::Whole
            }
        }
        (Type::B16 | Type::F16, _) if has(modifiers.op_sel) && row.conversion.is_none() => part(Select::Word1, false),
        _ if ty.dwords() > 1 => Selection::Wide,
        _ => Selection::Whole,
    };
    let is_shuffled = place == 0 && matches!(instruction.encoding, Encoding::Dpp(_));
    let is_plain = matches!(selection, Selection::Whole | Selection::Wide) && cleared | flipped == 0 && !is_shuffled;
    (!is_plain).then_some(Input { selection, cleared, flipped })
}

fn placement(processor: Processor, instruction: &Instruction) -> Option<(Select, Unused)> {
    let row = instruction.info();
    let keeps_other_half = match instruction.op {
        Op::VMadMixhiF16 | Op::VFmaMixhiF16 => return Some((Select::Word1, Unused::Preserve)),
        Op::VMadMixloF16 | Op::VFmaMixloF16 => true,
        Op::VMacF16 | Op::VMadakF16 | Op::VMadmkF16 => processor.has(Features::MAC_F16_KEEPS_HIGH_HALF),
        _ => row.is(Traits::OP_SEL) && row.dst.is_some_and(|ty| ty.bits() == 16),
    };
    let half = if instruction.modifiers.op_sel & 8 != 0 { Select::Word1 } else { Select::Word0 };
    match instruction.encoding {
        Encoding::Sdwa(sdwa) => (sdwa.dst != Select::Dword && row.dst.is_some()).then_some((sdwa.dst, sdwa.unused)),
        _ => keeps_other_half.then_some((half, Unused::Preserve)),
    }
}

/// `inner` itself, unless the instruction has modifiers. It also swaps the sources, if `op` asks for that.
pub(super) fn wrap(processor: Processor, simd: SimdLevel, op: &mut MicroOp, inner: Handler) -> Handler {
    let instruction = *op.instruction();
    let row = instruction.info();
    let adjusts = instruction.has(Flags::CLAMP) || instruction.modifiers.omod != Omod::None;
    let mut operand_modifiers = OperandModifiers {
        sources: op.src,
        dst: op.dst,
        inputs: [0, 1, 2].map(|place| input(&instruction, place)),
        shuffle: if let Encoding::Dpp(dpp) = instruction.encoding { Some(Shuffle::new(dpp)) } else { None },
        adjusts: row.dst.filter(|ty| adjusts && ty.is_float()),
        narrows: row.format() == Format::Vop3p && row.dst == Some(Type::F16),
        flushes_halves: matches!(instruction.op, Op::VMadMixF32 | Op::VMadMixloF16 | Op::VMadMixhiF16),
        placement: placement(processor, &instruction),
    };
    let is_done_twice = instruction.op.is_packed() && row.dst == Some(Type::F32x2);
    if is_done_twice {
        operand_modifiers.inputs = [Some(Input { selection: Selection::Wide, cleared: 0, flipped: 0 }); 3];
        operand_modifiers.placement = Some((Select::Dword, Unused::Pad));
    }
    for (place, _) in operand_modifiers.inputs.iter().enumerate().filter(|(_, input)| input.is_some()) {
        op.src[place] = Source::row(2 * place as u16);
    }
    if op.swapped {
        op.src.swap(0, 1);
    }
    if operand_modifiers.placement.is_some() {
        op.dst = RESULT_ROW;
    }
    op.operand_modifiers = operand_modifiers;
    op.general = inner;
    if is_done_twice {
        simd.handler::<Twice>()
    } else if operand_modifiers.shuffle.is_some()
        || operand_modifiers.adjusts.is_some()
        || operand_modifiers.placement.is_some()
    {
        simd.handler::<ModifiedOperands>()
    } else if operand_modifiers.inputs != [None; 3] {
        let is_simple = |input: Input| !matches!(input.selection, Selection::Halves { .. } | Selection::Widened { .. });
        match operand_modifiers.inputs {
            [Some(input), None, None] if is_simple(input) => simd.handler::<ModifiedSource<0>>(),
            [None, Some(input), None] if is_simple(input) => simd.handler::<ModifiedSource<1>>(),
            [None, None, Some(input)] if is_simple(input) => simd.handler::<ModifiedSource<2>>(),
            _ => simd.handler::<ModifiedSources>(),
        }
    } else {
        inner
    }
}

impl MicroOp {
    /// The same operation with its three sources and its destination moved up by so many VGPRs.
    pub(in crate::semantics) fn moved(mut self, sources: [u16; 3], dst: u16) -> MicroOp {
        for (place, distance) in sources.into_iter().enumerate() {
            let used_place = if self.swapped && place < 2 { 1 - place } else { place };
            match self.operand_modifiers.inputs[place] {
                Some(_) => self.operand_modifiers.sources[place].row += distance,
                None => self.src[used_place].row += distance,
            }
        }
        self.operand_modifiers.dst += dst;
        if self.operand_modifiers.placement.is_none() {
            self.dst += dst;
        }
        self
    }
}

impl Input {
    #[inline(always)]
    fn prepare(self, values: &Lanes, mode: Mode, into: &mut Lanes) {
        let modified = |value: u32| value & !self.cleared ^ self.flipped;
        match self.selection {
            Selection::Whole | Selection::Wide => *into = values.apply(modified),
            Selection::Field { left, right } => {
                let field = |value: u32| (value.wrapping_shl(left.into()) as i32).wrapping_shr(right.into()) as u32;
                *into = values.apply(|value| modified(field(value)));
            }
            Selection::Halves { low, high } => {
                let halves =
                    |value: u32| value.wrapping_shr(low.into()) & 0xffff | (value.wrapping_shr(high.into()) << 16);
                *into = values.apply(|value| modified(halves(value)));
            }
            Selection::Widened { first } => {
                let half = |value: u32| mode.input(Half::from_bits(value.wrapping_shr(first.into()) as u16));
                *into = values.apply(
                    #[inline(always)]
                    |value| modified(half(value).to_f32().to_bits()),
                );
            }
        }
    }
}

#[inline(always)]
fn prepare_sources<S: Simd>(wave: &mut Wave, op: &MicroOp) {
    for (place, input) in op.operand_modifiers.inputs.iter().enumerate() {
        let (Some(input), source) = (input, &op.operand_modifiers.sources[place]) else { continue };
        let is_wide = input.selection == Selection::Wide;
        if is_wide {
            wave.rows[2 * place] = source.copy::<S>(wave, 0);
        }
        let values = source.copy::<S>(wave, is_wide.into());
        let mode = op.operand_modifiers.conversion_mode(wave);
        input.prepare(&values, mode, &mut wave.rows[2 * place + usize::from(is_wide)]);
    }
}

/// The commonest case: a sign or a field of one source.
struct ModifiedSource<const PLACE: usize>;

impl<const PLACE: usize> Routine for ModifiedSource<PLACE> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let source = &op.operand_modifiers.sources[PLACE];
        match op.operand_modifiers.inputs[PLACE] {
            Some(input @ Input { selection: Selection::Wide, .. }) => {
                wave.rows[2 * PLACE] = source.copy::<S>(wave, 0);
                input.prepare(&source.copy::<S>(wave, 1), Mode(0), &mut wave.rows[2 * PLACE + 1]);
            }
            Some(input @ Input { selection: Selection::Whole | Selection::Field { .. }, .. }) => {
                input.prepare(&source.copy::<S>(wave, 0), Mode(0), &mut wave.rows[2 * PLACE]);
            }
            _ => {}
        }
        (op.general)(wave, op, context)
    }
}

/// Where only sources are modified.
struct ModifiedSources;

impl Routine for ModifiedSources {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        prepare_sources::<S>(wave, op);
        (op.general)(wave, op, context)
    }
}

struct ModifiedOperands;

impl Routine for ModifiedOperands {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let operand_modifiers = &op.operand_modifiers;
        let exec = wave.exec();
        let mode = Mode(wave.mode);
        let mut executing = exec;
        prepare_sources::<S>(wave, op);
        if let (Some(shuffle), Some(input)) = (&operand_modifiers.shuffle, operand_modifiers.inputs[0]) {
            // Modifiers also apply to the zero that a lane with no source reads.
            let top = usize::from(input.selection == Selection::Wide);
            if top == 1 {
                wave.rows[0] = shuffle.apply::<S>(&wave.rows[0], 0, exec).0;
            }
            (wave.rows[top], executing) = shuffle.apply::<S>(&wave.rows[top], input.flipped, exec);
        }
        wave.set_pair(slot::EXEC, executing);
        let flow = (op.general)(wave, op, context);
        if executing != exec && !op.writes_exec {
            wave.set_pair(slot::EXEC, exec);
        }
        if operand_modifiers.narrows {
            narrow(wave, operand_modifiers.conversion_mode(wave), executing);
        }
        match operand_modifiers.adjusts {
            None => {}
            Some(Type::F32) if output_factor::<f32>(op, mode).is_none() && op.has(Flags::CLAMP) => {
                let clamped = wave.row(op.dst).apply(|value| mode.clamp(f32::from_bits(value)).to_bits());
                wave.write_row::<S>(op.dst, &clamped, executing);
            }
            Some(ty) => adjust(wave, op, ty, executing),
        }
        if let Some((select, unused)) = operand_modifiers.placement {
            let merged = place(wave.row(RESULT_ROW), wave.row(operand_modifiers.dst), select, unused);
            wave.write_row::<S>(operand_modifiers.dst, &merged, executing);
        }
        flow
    }
}

fn narrow(wave: &mut Wave, mode: Mode, lanes: u64) {
    let row = &mut wave.rows[usize::from(RESULT_ROW)];
    for lane in lanes_of(lanes) {
        row[lane] = mode.convert::<f32, Half>(f32::from_bits(row[lane])).to_bits().into();
    }
}

/// The hardware ignores the multiplier in IEEE mode, and where it keeps denormal results.
#[inline(always)]
fn output_factor<F: Float>(op: &MicroOp, mode: Mode) -> Option<F> {
    let exponent = match op.instruction().modifiers.omod {
        Omod::None => return None,
        Omod::Mul2 => 1,
        Omod::Mul4 => 2,
        Omod::Div2 => -1,
    };
    (!mode.is_ieee() && mode.flushes_output::<F>()).then(|| F::power_of_two(exponent))
}

fn adjusted<F: Float>(op: &MicroOp, mode: Mode, raw: u64) -> u64 {
    let mut value = F::from_raw(raw);
    if let Some(factor) = output_factor(op, mode) {
        value = mode.mul(value, factor);
        value = if value.is_zero() { F::zero() } else { value };
    }
    if op.has(Flags::CLAMP) { mode.clamp(value) } else { value }.raw()
}

/// The output multiplier, then `clamp`.
fn adjust(wave: &mut Wave, op: &MicroOp, ty: Type, lanes: u64) {
    let mode = Mode(wave.mode);
    for lane in lanes_of(lanes) {
        let raw = join(wave.row(op.dst)[lane], wave.row(op.dst + 1)[lane]);
        let result = match ty {
            Type::F16 => adjusted::<Half>(op, mode, raw),
            Type::F16x2 => adjusted::<Half>(op, mode, raw) | (adjusted::<Half>(op, mode, raw >> 16) << 16),
            Type::F32x2 => adjusted::<f32>(op, mode, raw) | (adjusted::<f32>(op, mode, raw >> 32) << 32),
            Type::F64 => adjusted::<f64>(op, mode, raw),
            _ => adjusted::<f32>(op, mode, raw),
        };
        let rows = wave.rows.iter_mut().skip(op.dst.into()).take(ty.dwords().into());
        rows.zip([result as u32, (result >> 32) as u32]).for_each(|(row, dword)| row[lane] = dword);
    }
}

/// Moves the lowest bits of a result into part of a register.
#[inline(always)]
fn place(result: &Lanes, old: &Lanes, select: Select, unused: Unused) -> Lanes {
    let (first, width) = select.field();
    let part = u32::MAX.wrapping_shr(32 - width).wrapping_shl(first);
    let (written, kept) = match unused {
        Unused::Pad => (part, 0),
        Unused::Sext => (u32::MAX, 0),
        Unused::Preserve => (part, !part),
    };
    Lanes::from_fn(|lane| {
        let extended = (result[lane].wrapping_shl(32 - width) as i32).wrapping_shr(32 - width) as u32;
        extended.wrapping_shl(first) & written | old[lane] & kept
    })
}
