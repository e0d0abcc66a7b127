//! A row of the opcode table, and the vocabulary that it is written in.

use super::{DataFlow, Generation};
use crate::processor::Features;

/// The most sources of an instruction.
pub const SOURCES: usize = 5;

/// Everything that is fixed about one operation.
#[derive(Clone, Debug)]
pub struct Row {
    /// Its mnemonic on the first gfx9 processor that has it, or else its newest.
    pub name: String,
    /// By generation; `None` where it does not exist.
    pub opcodes: [Option<Opcode>; 4],
    /// The mnemonics of the generations that call it something else.
    pub(crate) older_names: [Option<&'static str>; 4],
    /// What a processor of those generations must have besides.
    pub needs: Features,
    /// A processor with any of these lacks it.
    pub(crate) dropped_by: Features,
    pub(crate) revision: Option<Revision>,
    /// The type of `Instruction::dst`. For memory operations it is the usual size, which modifiers may change.
    pub dst: Option<Type>,
    /// Whether it writes a lane mask to `Instruction::sdst`.
    pub sdst: bool,
    /// The types of `Instruction::src`. For memory operations they are the usual sizes.
    pub src: [Option<Type>; SOURCES],
    pub immediate: Immediate,
    pub reads: Implicit,
    pub writes: Implicit,
    pub traits: Traits,
    pub cost: Cost,
    /// What it always raises; `Instruction::counters` adds what depends on modifiers and processor.
    pub counters: Counters,
    pub flow: Flow,
    pub data_flow: DataFlow,
    /// The parts of `v_cmp*`, `s_cmp_*` and `s_cmpk_*`.
    pub compare: Option<Compare>,
    pub image: Option<super::ImageOperation>,
    /// The parts of a load, store or atomic.
    pub access: Option<Access>,
    pub matrix: Option<super::Matrix>,
    pub conversion: Option<super::Conversion>,
}

/// An operation's name and number on the gfx9 processors that have a feature.
#[derive(Clone, Debug)]
pub(crate) struct Revision {
    pub with: Features,
    pub name: String,
    pub opcode: Opcode,
}

impl Row {
    pub(crate) fn opcode(&self, generation: Generation) -> Option<Opcode> {
        self.opcodes[generation as usize]
    }

    /// Its format in the newest generation that has it. Only between VOP2 and VOP3 does an operation ever move.
    pub fn format(&self) -> Format {
        self.opcodes.iter().flatten().last().expect("a row exists in some generation").format
    }

    /// How many of `src` it has, up to the last.
    pub fn source_count(&self) -> usize {
        self.src.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
    }

    pub fn is(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }
}

/// An operation's shortest format in one generation, and its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub format: Format,
    pub number: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    Sop2,
    Sopk,
    Sop1,
    Sopc,
    Sopp,
    /// Called SMRD before gfx8.
    Smem,
    Vop2,
    Vop1,
    Vopc,
    Vop3,
    Vop3p,
    Vintrp,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
    Mtbuf,
    Mimg,
    Exp,
}

impl Format {
    /// The SOP formats: arithmetic and control.
    pub fn is_salu(self) -> bool {
        matches!(self, Self::Sop2 | Self::Sopk | Self::Sop1 | Self::Sopc | Self::Sopp)
    }

    /// The VOP formats and interpolation.
    pub fn is_valu(self) -> bool {
        matches!(self, Self::Vop2 | Self::Vop1 | Self::Vopc | Self::Vop3 | Self::Vop3p | Self::Vintrp)
    }

    pub fn is_vector_memory(self) -> bool {
        matches!(self, Self::Flat | Self::Global | Self::Scratch | Self::Mubuf | Self::Mtbuf | Self::Mimg)
    }
}

/// What an operand holds, as far as its size, constants and modifiers go. `B` is bits or an integer of either sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    B16,
    B32,
    B64,
    /// Differs from `B64` in that a literal is sign-extended.
    I64,
    B96,
    B128,
    B192,
    B256,
    B512,
    B1024,
    F16,
    F32,
    F64,
    /// Two 16-bit integers.
    B16x2,
    F16x2,
    Bf16,
    Bf16x2,
    F32x2,
    F64x4,
    /// `F16` where the source's `op_sel_hi` bit is set, else `F32`: see `Instruction::source_type`.
    Mix,
    /// One bit a lane, in a pair of scalar registers.
    Mask,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::B16 | Self::F16 | Self::Bf16 => 16,
            Self::B32 | Self::F32 | Self::B16x2 | Self::F16x2 | Self::Bf16x2 | Self::Mix => 32,
            Self::B64 | Self::I64 | Self::F64 | Self::F32x2 | Self::Mask => 64,
            Self::B96 => 96,
            Self::B128 => 128,
            Self::B192 => 192,
            Self::B256 | Self::F64x4 => 256,
            Self::B512 => 512,
            Self::B1024 => 1024,
        }
    }

    pub fn dwords(self) -> u8 {
        self.bits().div_ceil(32) as u8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::F16x2 | Self::F32x2 | Self::Mix) || self.is_bfloat()
    }

    pub fn is_bfloat(self) -> bool {
        matches!(self, Self::Bf16 | Self::Bf16x2)
    }

    /// Whether a constant gives it 64 bits. To other runs of registers it gives one dword.
    pub fn has_wide_constants(self) -> bool {
        matches!(self, Self::B64 | Self::I64 | Self::F64 | Self::F64x4 | Self::Mask)
    }

    pub fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::F16x2)
    }
}

/// What `Instruction::imm` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    None,
    /// 16 bits, sign-extended.
    Signed,
    /// 16 bits, zero-extended.
    Unsigned,
    /// Signed dwords from the end of the instruction.
    Branch,
    /// See `Waitcnt`.
    Waitcnt,
    /// See `Hwreg`.
    Hwreg,
    Sendmsg,
    /// Which operands are indexed: bits 0 to 2 for the sources and bit 3 for the destination.
    IndexMode,
    /// Bytes added to an address. SMRD encodes dwords, and this is still bytes.
    Offset,
    /// Two 8-bit offsets, in elements: see `Instruction::offsets`.
    OffsetPair,
    /// The pattern of `ds_swizzle_b32`.
    Swizzle,
    /// Four times the attribute, plus the channel.
    Attribute,
    /// Where an export goes: see `export_target_name`.
    Target,
}

bitflags::bitflags! {
    /// State that an operation uses without naming it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Implicit: u8 {
        const SCC = 1 << 0;
        const VCC = 1 << 1;
        const EXEC = 1 << 2;
        const M0 = 1 << 3;
        const FLAT_SCRATCH = 1 << 4;
    }

    /// The counters of `s_waitcnt`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Counters: u8 {
        const VM = 1 << 0;
        const LGKM = 1 << 1;
        const EXP = 1 << 2;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Traits: u32 {
        /// The old value of `dst` is an input (`v_mac_f32`, `s_addk_i32`), or part of it survives (`d16` loads).
        const READS_DST = 1 << 0;
        /// `clamp` saturates its integer result.
        const SATURATES = 1 << 1;
        /// In gfx9's VOP3, `op_sel` picks the halves of its 16-bit operands.
        const OP_SEL = 1 << 2;
        /// It has one encoding: no VOP3 form of a shorter one, no SDWA and no DPP.
        const ONE_FORM = 1 << 3;
        /// `dst` is a scalar register, although the operation is a vector one.
        const SCALAR_DST = 1 << 4;
        /// M0 is added to the number of `src[0]`.
        const RELATIVE_SRC = 1 << 5;
        /// M0 is added to the number of `dst`.
        const RELATIVE_DST = 1 << 6;
        /// `src[0]` takes only a register, and in a vector operation only a VGPR.
        const REGISTER_SRC = 1 << 7;
        /// It must have the `gds` modifier.
        const GDS_ONLY = 1 << 8;
        /// It moves data between lanes. A DS operation then touches no LDS.
        const CROSS_LANE = 1 << 9;
        /// An image operation that returns one channel of four texels.
        const GATHER = 1 << 10;
        /// It computes with the old value of `dst`, and does not merely keep part of it.
        const ACCUMULATES = 1 << 11;
        /// Two equal sources give a constant, as in `x ^ x`.
        const CANCELS = 1 << 12;
        /// It may ignore some bytes of a source whose type has 32 bits or more.
        const PICKS_BYTES = 1 << 13;
        /// It writes `src[0]` too.
        const SWAPS = 1 << 14;
        /// A load that always has `Flags::LDS`, which is not written.
        const LDS_ONLY = 1 << 15;
        /// `v_accvgpr_*`.
        const MOVES_ACCUMULATOR = 1 << 16;
        /// `v_dot*`, which shares the matrix unit's hazards.
        const DOT = 1 << 17;
        /// `imm` has the result for each three bits of the sources, at 4 `src[0]` + 2 `src[1]` + `src[2]`.
        const TRUTH_TABLE = 1 << 18;
    }
}

/// Operations that take equally long to issue on any one processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cost {
    Salu,
    /// `s_*_saveexec_b64` and `s_setreg`.
    SaluSlow,
    Branch,
    /// Needs no unit: `s_nop`, `s_waitcnt`, `s_barrier`, `s_endpgm` and their like.
    Internal,
    Message,
    ScalarMemory,
    /// Full rate.
    Valu,
    /// Half rate: `v_swap_b32`.
    ValuHalf,
    /// Quarter rate: f32 division helpers, 64-bit multiply-adds, quad SADs.
    ValuQuarter,
    /// Full rate with `Features::FAST_FMA_F32`, else quarter.
    Fma32,
    /// 32-bit integer multiplies: half rate with `Features::FAST_MUL`, else quarter.
    Mul32,
    /// Between f32 and integers.
    Convert,
    /// f16 and f32 rcp, rsq, sqrt, exp, log, sin and cos.
    Transcendental,
    /// f64 add, min, max, conversions and rounding; 64-bit compares and shifts.
    Add64,
    /// f64 fma, mul, rcp, rsq, sqrt and division helpers.
    Mul64,
    Interpolate,
    /// See `Product::passes`.
    Matrix,
    Lds,
    VectorMemory,
    Export,
}

/// Where a wavefront goes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flow {
    Next,
    /// To `Instruction::branch_target`.
    Jump,
    /// There or to the next instruction.
    Conditional,
    /// To an address in registers.
    Indirect,
    /// Either kind of jump, saving the return address.
    Call,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compare {
    pub predicate: Predicate,
    pub number: Number,
    /// 16, 32 or 64.
    pub bits: u8,
    /// `v_cmpx`: the result goes to EXEC too.
    pub writes_exec: bool,
    /// `v_cmps`: any NaN raises the invalid exception. The result is the same.
    pub signals: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Signed,
    Unsigned,
    Float,
}

/// Up to `True`, the value is the set of outcomes that satisfy it: 1 less, 2 equal, 4 greater, 8 unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    False,
    Lt,
    Eq,
    Le,
    Gt,
    /// Less or greater; the `ne` of integers.
    Lg,
    Ge,
    Ordered,
    Unordered,
    Nge,
    Nlg,
    Ngt,
    Nle,
    Neq,
    Nlt,
    True,
    /// `src[1]` is a set of float classes.
    Class,
}

impl Predicate {
    /// Whether it accepts the result of `partial_cmp`. `Class` accepts none.
    pub fn holds(self, ordering: Option<std::cmp::Ordering>) -> bool {
        (self as u8 >> ordering.map_or(3, |ordering| ordering as i8 + 1)) & 1 != 0
    }
}

/// What a load, store or atomic does to one lane's memory. Where that memory is follows from the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub action: Action,
    /// The size in memory, of each of a pair; 0 where a format decides.
    pub bytes: u8,
    /// A load of one or two bytes extends the sign.
    pub signed: bool,
    /// `_d16` and `_d16_hi`: the value is in this half of its register. A load keeps the other half.
    pub half: Option<Half>,
    /// For `format` operations the number of components, else 0. With `half`, each has 16 bits.
    pub components: u8,
    pub addressing: Addressing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Load,
    Store,
    /// It returns the old value if the instruction has a `dst`.
    Atomic(Atomic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// The format's usual way.
    Plain,
    /// `ds_*2` and `ds_*2st64`: two accesses, each at its offset times `stride` times `bytes`.
    Pair { stride: u8 },
    /// `ds_*_addtid_b32`: M0, the offset and four times the lane.
    Lane,
    /// `ds_*_src2_*`: the data comes from a second LDS address.
    Src2,
    /// `s_buffer_*`: through a descriptor.
    ScalarBuffer,
    /// `s_scratch_*`.
    ScalarScratch,
    /// `ds_read_*_tr_*`: the lanes then trade elements of so many bits.
    Transposed { bits: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Swap,
    /// In DS, the first data operand is compared and the second stored. Elsewhere the first half of the data is
    /// stored and the second compared.
    CompareSwap,
    Add,
    Sub,
    /// The data minus the old value.
    ReverseSub,
    SignedMin,
    UnsignedMin,
    SignedMax,
    UnsignedMax,
    And,
    Or,
    Xor,
    /// Counts up, and wraps to 0 past the data.
    Inc,
    /// Counts down, and wraps to the data past 0.
    Dec,
    FloatCompareSwap,
    FloatMin,
    FloatMax,
    FloatAdd,
    HalfPairAdd,
    BfloatPairAdd,
    /// Clears the bits of the first data operand and sets those of the second.
    MaskOr,
    /// Subtracts the first data operand if that leaves no borrow, else adds the second.
    Wrap,
    /// Swaps each dword whose data has bit 31 set, storing it with that bit clear.
    ConditionalSwap,
}

impl Atomic {
    pub fn compares(self) -> bool {
        matches!(self, Atomic::CompareSwap | Atomic::FloatCompareSwap)
    }

    pub fn adds_floats(self) -> bool {
        matches!(self, Self::FloatAdd | Self::HalfPairAdd | Self::BfloatPairAdd)
    }

    /// Whether it takes two values.
    pub fn is_binary(self) -> bool {
        matches!(self, Self::CompareSwap | Self::FloatCompareSwap | Self::MaskOr | Self::Wrap)
    }
}
