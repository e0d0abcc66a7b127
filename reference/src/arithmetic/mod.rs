//! Operations on scalars. Each is one function on exact bits; [`propagate`] then says what is open about the result.

mod accuracy;
mod bfloat;
mod division;
mod dot;
mod elementary;
mod float;
mod hardware;
mod integer;
mod intervals;
mod narrow;
mod propagate;
mod together;
mod wide;

use gcnsim_ir::{BinOp, CastOp, Flags, FloatPredicate, Flush, Function, IntPredicate, Intrinsic, RmwOp, Space, Type};
use gcnsim_isa::{Features, Processor};
use gcnsim_object::address_map::{PRIVATE_APERTURE, SHARED_APERTURE};
use gcnsim_object::mode;

pub use self::accuracy::is_approximate;
pub use self::bfloat::Bfloat;
pub use self::dot::{Factor, Term, dot};
use self::float::Format;
pub use self::narrow::Narrow;
pub use self::propagate::join;
pub use self::wide::{WideCompute, WideResult};
use super::slot::Slot;
use super::value::{Mask, Place, Scalar, Tag, first_lane, lanes, ones, signed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Copy,
    Select,
    Freeze,
    Binary(BinOp),
    FNeg,
    ICmp(IntPredicate),
    PointerCompare(IntPredicate),
    FCmp(FloatPredicate),
    Cast(CastOp),
    SpaceCast {
        from: Space,
        to: Space,
        keeps_null: bool,
    },
    /// A pointer plus an index times this many bytes.
    Offset(u32),
    Intrinsic(Intrinsic),
    /// The second result of an intrinsic that has two. Of `div.fmas`, the result if its flag is set.
    Second(Intrinsic),
    /// An `atomicrmw` that no instruction matches.
    Atomic(RmwOp),
    /// A float that is only handed on, under `nsz`.
    Loosen,
    /// The first operand, or poison if the second is false.
    PoisonUnless,
    /// Whether a pointer has this alignment and, if asked, is not null.
    PointerIs {
        align: u32,
        nonnull: bool,
    },
    /// A float, or poison where the flags exclude it.
    Exclude,
    Bfloat(Bfloat),
}

impl Operation {
    pub fn of_atomic(op: RmwOp) -> Operation {
        match op {
            RmwOp::Add => Operation::Binary(BinOp::Add),
            RmwOp::Sub => Operation::Binary(BinOp::Sub),
            RmwOp::And => Operation::Binary(BinOp::And),
            RmwOp::Or => Operation::Binary(BinOp::Or),
            RmwOp::Xor => Operation::Binary(BinOp::Xor),
            RmwOp::FAdd => Operation::Binary(BinOp::FAdd),
            RmwOp::FSub => Operation::Binary(BinOp::FSub),
            RmwOp::Max => Operation::Intrinsic(Intrinsic::SMax),
            RmwOp::Min => Operation::Intrinsic(Intrinsic::SMin),
            RmwOp::UMax => Operation::Intrinsic(Intrinsic::UMax),
            RmwOp::UMin => Operation::Intrinsic(Intrinsic::UMin),
            RmwOp::USubSat => Operation::Intrinsic(Intrinsic::USubSat),
            RmwOp::FMax => Operation::Intrinsic(Intrinsic::MaxNum),
            RmwOp::FMin => Operation::Intrinsic(Intrinsic::MinNum),
            RmwOp::FMaximum => Operation::Intrinsic(Intrinsic::Maximum),
            RmwOp::FMinimum => Operation::Intrinsic(Intrinsic::Minimum),
            RmwOp::Xchg | RmwOp::Nand | RmwOp::UIncWrap | RmwOp::UDecWrap | RmwOp::USubCond => Operation::Atomic(op),
        }
    }
}

/// What is wrong with a result, although the operands were exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    None,
    AnyNan,
    Unspecified,
    Poison,
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Answer {
    bits: u128,
    flaw: Flaw,
}

impl From<u128> for Answer {
    #[inline(always)]
    fn from(bits: u128) -> Self {
        Answer { bits, flaw: Flaw::None }
    }
}

impl From<bool> for Answer {
    #[inline(always)]
    fn from(truth: bool) -> Self {
        u128::from(truth).into()
    }
}

impl Answer {
    #[inline(always)]
    fn with(self, flaw: Flaw, condition: bool) -> Answer {
        Answer { flaw: if condition { flaw } else { self.flaw }, ..self }
    }
}

/// What the entry point and the processor decide about floats.
#[derive(Clone, Copy, Debug)]
pub struct FloatMode {
    pub half: Flush,
    pub single: Flush,
    pub double: Flush,
    /// Whether a signalling NaN beats a number in `minnum` and `maxnum`.
    pub ieee: bool,
    pub features: Features,
}

impl FloatMode {
    const KEEP: Flush = Flush { inputs: false, outputs: false };
    const PLAIN: FloatMode =
        FloatMode { half: Self::KEEP, single: Self::KEEP, double: Self::KEEP, ieee: true, features: Features::empty() };

    pub fn of(entry: &Function, processor: Processor) -> FloatMode {
        let ieee = entry.attributes.get("amdgpu-ieee").map_or(!entry.convention.is_shader(), |value| value == "true");
        let double = entry.flush(Type::DOUBLE);
        // Without 16-bit instructions a half is only ever converted, which flushes nothing.
        let half = if processor.has(Features::INSTS_16_BIT) { double } else { Self::KEEP };
        FloatMode { half, single: entry.flush(Type::FLOAT), double, ieee, features: processor.features }
    }

    /// As the hardware's MODE holds it.
    pub fn register(self) -> u32 {
        let kept = |flush: Flush, field: u32| {
            (u32::from(!flush.inputs) | (u32::from(!flush.outputs) << 1)) << field.trailing_zeros()
        };
        let denormals = kept(self.single, mode::KEEP_F32_DENORMALS) | kept(self.double, mode::KEEP_F64_F16_DENORMALS);
        denormals | mode::DX10_CLAMP | if self.ieee { mode::IEEE } else { 0 }
    }

    fn flushing(self, flush: Flush) -> FloatMode {
        FloatMode { half: flush, single: flush, double: flush, ..self }
    }

    #[inline(always)]
    fn format(self, width: u32) -> Format {
        let flush = match width {
            16 => self.half,
            32 => self.single,
            _ => self.double,
        };
        Format { width, flush }
    }
}

/// Which sides of an operation are floats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Floats {
    /// The first so many, of `arity`.
    pub operands: u8,
    pub arity: u8,
    pub result: bool,
}

impl Floats {
    pub fn all(operands: u8) -> Floats {
        Floats { operands, arity: operands, result: true }
    }
}

/// How many results of a float operation are right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Freedom {
    /// The one that our compiler's policy gives.
    #[default]
    None,
    /// Those within the error of an [approximate](is_approximate) function.
    Approximations,
    /// All that the IR allows.
    All,
}

/// What a compiler may make of one float operation, beyond what its flags say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Latitude {
    pub freedom: Freedom,
    /// From `!fpmath`.
    pub ulps: f32,
    /// A later operation may be fused with it, and see the result before it is rounded.
    pub is_unrounded: bool,
    /// It may be regrouped with another.
    pub is_reassociated: bool,
    pub flushing_is_optional: bool,
    /// But a conversion's result is not, as its own type keeps denormals.
    pub keeps_result: bool,
    /// The first two operands are one value.
    pub is_square: bool,
    /// Its operand comes straight from memory or from the launch, so no compiler can take it to be canonical.
    pub reads_memory: bool,
}

/// An operation with all that it needs but its operands, of which there are at most three.
#[derive(Clone, Copy, Debug)]
pub struct Compute {
    pub operation: Operation,
    /// Of the first operand; for `Select` of the others, and for `Offset` of the index.
    pub from: u32,
    pub width: u32,
    pub flags: Flags,
    pub mode: FloatMode,
    pub floats: Floats,
    pub latitude: Latitude,
}

/// The behaviour of the operation is undefined.
#[derive(Debug)]
pub struct Undefined;

impl Compute {
    pub fn new(operation: Operation, width: u32) -> Compute {
        Compute {
            operation,
            from: width,
            width,
            flags: Flags::NONE,
            mode: FloatMode::PLAIN,
            floats: Floats::default(),
            latitude: Latitude::default(),
        }
    }

    pub fn giving(self, width: u32) -> Compute {
        Compute { width, ..self }
    }

    fn evaluate(&self, a: u128, b: u128, c: u128) -> Answer {
        let Compute { from, width, flags, mode, .. } = *self;
        let format = mode.format(from);
        match self.operation {
            Operation::Copy | Operation::Freeze | Operation::Loosen => a.into(),
            Operation::Select => (if a != 0 { b } else { c }).into(),
            Operation::Binary(op) if op.is_float() => format.binary(op, a, b).into(),
            Operation::Binary(op) => integer::binary(op, width, flags, a, b),
            Operation::FNeg => (a ^ format.sign()).into(),
            Operation::ICmp(predicate) => integer::compare(predicate, from, flags, a, b),
            Operation::PointerCompare(predicate) => {
                let answer = integer::compare(predicate, from, flags, a & ones(from), b & ones(from));
                answer.with(Flaw::Unspecified, hangs_on_layout(predicate, from, a, b))
            }
            Operation::FCmp(predicate) => format.compare(predicate, a, b).into(),
            Operation::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                integer::resize(op, from, width, flags, a)
            }
            Operation::Cast(CastOp::PtrToInt) => {
                Answer::from(a & ones(from.min(width))).with(Flaw::Unspecified, Tag::of(a).is_floating())
            }
            Operation::Cast(CastOp::IntToPtr) => (a & ones(width)).into(),
            Operation::Cast(op) => float::convert(op, self, a),
            Operation::SpaceCast { from, to, keeps_null } => cast_space(from, to, keeps_null, a).into(),
            Operation::Offset(scale) => offset(width, from, scale, a, b),
            Operation::Intrinsic(intrinsic) => integer::intrinsic(intrinsic, self, [a, b, c])
                .or_else(|| float::intrinsic(intrinsic, self, [a, b, c]))
                .or_else(|| elementary::intrinsic(intrinsic, self, a, b))
                .unwrap_or_else(|| hardware::intrinsic(intrinsic, self, [a, b, c])),
            Operation::Second(intrinsic) => match intrinsic {
                Intrinsic::Frexp => Answer::from(format.frexp(a).1 as u128 & ones(width))
                    .with(Flaw::Unspecified, !format.value(a).is_finite()),
                Intrinsic::Modf => format.operate([a], |[x]| x.trunc()).into(),
                Intrinsic::DivScale => division::scale(format, a, b, c != 0).1.into(),
                Intrinsic::DivFmas => division::scaled_fma(format, a, b, c).into(),
                _ => integer::overflows(intrinsic, from, a, b).into(),
            },
            Operation::Bfloat(how) => bfloat::evaluate(how, self, [a, b, c]),
            Operation::Atomic(op) => integer::atomic(op, width, a, b).into(),
            Operation::PoisonUnless => Answer::from(a).with(Flaw::Poison, b == 0),
            Operation::PointerIs { align, nonnull } => {
                let is_null = a as u64 == 0 && !Tag::of(a).is_floating();
                Answer::from(a.is_multiple_of(align.into()) && !(nonnull && is_null))
                    .with(Flaw::Unspecified, Tag::of(a).may_misalign(align))
            }
            Operation::Exclude => {
                let is_infinite = format.value(a).is_infinite();
                Answer::from(a).with(
                    Flaw::Poison,
                    flags.has(Flags::NNAN) && format.is_nan(a) || flags.has(Flags::NINF) && is_infinite,
                )
            }
        }
    }

    pub fn on_scalars(&self, operands: [Scalar; 3], place: Place) -> Result<Scalar, Undefined> {
        let [a, b, c] = operands.map(|operand| operand.bits);
        propagate::result(self, operands, self.evaluate(a, b, c), place)
    }

    /// Fails with the first lane whose behaviour is undefined.
    #[inline]
    pub fn on_lanes(&self, mask: Mask, inputs: [&Slot; 3], output: &mut Slot, place: Place) -> Result<(), usize> {
        let [a, b, c] = inputs;
        let on_lane = |lane| self.on_scalars([a.get(lane), b.get(lane), c.get(lane)], place).map_err(|Undefined| lane);
        let left = match self.operation {
            Operation::Copy => {
                output.copy_from(a, mask);
                0
            }
            _ if a.is_uniform(mask) && b.is_uniform(mask) && c.is_uniform(mask) => {
                output.fill(mask, on_lane(first_lane(mask))?);
                0
            }
            _ if self.latitude.freedom != Freedom::None => mask,
            _ => together::compute(self, mask, inputs, output),
        };
        lanes(left).try_for_each(|lane| on_lane(lane).map(|value| output.set(lane, value)))
    }
}

/// Whether comparing two pointers gives another result where a compiler puts their variables elsewhere.
fn hangs_on_layout(predicate: IntPredicate, width: u32, a: u128, b: u128) -> bool {
    let is_ordering = !matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
    let null = if width == 32 { ones(32) } else { 0 };
    match (Tag::of(a).is_floating(), Tag::of(b).is_floating()) {
        (true, true) => is_ordering && Tag::of(a) != Tag::of(b),
        (true, false) => width == 32 && b != null,
        (false, true) => width == 32 && a != null,
        (false, false) => false,
    }
}

#[inline(always)]
fn offset(width: u32, index_width: u32, scale: u32, pointer: u128, index: u128) -> Answer {
    let address = (pointer as u64).wrapping_add((signed(index, index_width) as u64).wrapping_mul(scale.into()));
    Tag::of(pointer).at(address & u64::MAX >> (64 - width)).into()
}

/// Null is all ones in LDS and private memory, and zero elsewhere.
fn cast_space(from: Space, to: Space, keeps_null: bool, pointer: u128) -> u128 {
    let aperture = |space| match space {
        Space::LDS => Some(SHARED_APERTURE),
        Space::PRIVATE => Some(PRIVATE_APERTURE),
        _ => None,
    };
    let tag = Tag::of(pointer);
    let address = pointer as u64;
    match (aperture(from), aperture(to)) {
        (Some(_), None) if keeps_null && address == u64::from(u32::MAX) => 0,
        (Some(aperture), None) => tag.at(aperture | address),
        (None, Some(_)) if keeps_null && address == 0 => u32::MAX.into(),
        _ => tag.at(address & ones(to.pointer_bits()) as u64),
    }
}
