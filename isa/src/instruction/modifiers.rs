//! What an instruction carries besides operands: modifiers, SDWA and DPP controls, and packed immediates.

use crate::{Features, Processor};

/// All are off by default. In the masks, bit `n` speaks of `src[n]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// Applied after `abs`. For packed sources it is `neg_lo`.
    pub neg: u8,
    pub abs: u8,
    /// Negates what a packed source gives to the high half of the result.
    pub neg_hi: u8,
    /// In SDWA, extends the sign of the selected part of an integer source.
    pub sext: u8,
    /// Takes the high half of a source (in VOP3P, for the low half of the result). Bit 3 writes the high half of `dst`.
    pub op_sel: u8,
    /// Takes the high half of a packed source for the high half of the result; makes a `Mix` source an f16.
    pub op_sel_hi: u8,
    pub omod: Omod,
    pub flags: Flags,
    /// MTBUF's data format and number format.
    pub dfmt: u8,
    pub nfmt: u8,
    /// The channels of an image operation.
    pub dmask: u8,
    /// Bits 33:32 of a scalar load's offset in bytes, which only a literal count of dwords can reach.
    pub offset_high: u8,
    /// The broadcasts of a matrix instruction: see `Product`.
    pub cbsz: u8,
    pub abid: u8,
    pub blgp: u8,
}

bitflags::bitflags! {
    /// The modifiers that are one word in assembly.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const CLAMP = 1 << 0;
        /// 16-bit interpolation reads the high half of the attribute.
        const HIGH = 1 << 1;
        /// On an atomic: it returns the old value. From gfx942 on it is `sc0`, the low bit of a scope.
        const GLC = 1 << 2;
        /// From gfx942 on, `nt`.
        const SLC = 1 << 3;
        const GDS = 1 << 4;
        /// The buffer address has an offset; after the index, if it has both.
        const OFFEN = 1 << 5;
        const IDXEN = 1 << 6;
        const ADDR64 = 1 << 7;
        /// The data goes to LDS, or comes from it, and the instruction has no register for it.
        const LDS = 1 << 8;
        /// A load writes one more register, with its status.
        const TFE = 1 << 9;
        const NV = 1 << 10;
        const UNORM = 1 << 11;
        const DA = 1 << 12;
        const R128 = 1 << 13;
        const A16 = 1 << 14;
        const LWE = 1 << 15;
        const D16 = 1 << 16;
        const DONE = 1 << 17;
        /// An export's channels are 16-bit halves: 0 and 1 share a register, and so do 2 and 3.
        const COMPR = 1 << 18;
        const VM = 1 << 19;
        /// A scalar memory instruction spells out its immediate offset although it need not: as `offset:0` beside a
        /// register on gfx9, or as a literal on gfx7. It changes only the encoding.
        const EXPLICIT_OFFSET = 1 << 20;
        /// gfx90a's `scc`. From gfx942 on it is `sc1`, the high bit of a scope.
        const SCC = 1 << 21;
        /// A swap of lanes reads inactive ones too.
        const FETCH_INACTIVE = 1 << 22;
        const BOUND_CTRL = 1 << 23;
    }
}

/// The output multiplier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Omod {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

impl Omod {
    pub(crate) const ALL: [Omod; 4] = [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2];
}

/// Sub-dword addressing. A compare has no `dst`, and leaves its two fields at their defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub dst: Select,
    pub unused: Unused,
    pub src: [Select; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    pub(crate) const ALL: [Select; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];

    /// The lowest bit of the part, and its width.
    pub fn field(self) -> (u32, u32) {
        [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][self as usize]
    }
}

/// What SDWA does with the rest of the destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    Pad,
    /// Extends the sign upwards, and clears what lies below.
    Sext,
    #[default]
    Preserve,
}

impl Unused {
    pub(crate) const ALL: [Unused; 3] = [Unused::Pad, Unused::Sext, Unused::Preserve];
}

/// Data-parallel primitives: `src[0]` comes from another lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    pub control: DppControl,
    /// The rows of 16 lanes that are written.
    pub row_mask: u8,
    /// The groups of 4 lanes, in each row, that are written.
    pub bank_mask: u8,
    /// A lane with no source reads 0; without this it is not written.
    pub bound_ctrl: bool,
}

impl From<DppControl> for Dpp {
    /// All rows and banks are written.
    fn from(control: DppControl) -> Dpp {
        Dpp { control, row_mask: 15, bank_mask: 15, bound_ctrl: false }
    }
}

/// Shifts and rotations of a row are by 1 to 15 lanes, those of the wavefront by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DppControl {
    /// Two bits for each lane of a quad: the lane that it reads.
    QuadPerm(u8),
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    /// From gfx90a on: this lane of each row.
    RowNewBcast(u8),
}

impl DppControl {
    /// The control that a `dpp_ctrl` field, or the argument of `llvm.amdgcn.update.dpp`, stands for.
    pub fn from_bits(bits: u32) -> Option<DppControl> {
        let lanes = (bits & 15) as u8;
        Some(match bits {
            0..=0xff => Self::QuadPerm(bits as u8),
            0x101..=0x10f => Self::RowShl(lanes),
            0x111..=0x11f => Self::RowShr(lanes),
            0x121..=0x12f => Self::RowRor(lanes),
            0x130 => Self::WaveShl,
            0x134 => Self::WaveRol,
            0x138 => Self::WaveShr,
            0x13c => Self::WaveRor,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 => Self::RowBcast15,
            0x143 => Self::RowBcast31,
            0x150..=0x15f => Self::RowNewBcast(lanes),
            _ => return None,
        })
    }

    /// `None` for a shift or rotation by an impossible count.
    pub fn bits(self) -> Option<u32> {
        (0..=0x15f).find(|&bits| Self::from_bits(bits) == Some(self))
    }

    pub fn exists_on(self, cpu: Processor) -> bool {
        cpu.has(if matches!(self, Self::RowNewBcast(_)) { Features::GFX90A_INSTS } else { Features::DPP })
    }
}

/// The immediate of `s_waitcnt`: how many operations of each counter may stay in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waitcnt {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    /// The largest counts, which wait for nothing.
    pub fn none(cpu: Processor) -> Waitcnt {
        Waitcnt::from_imm(cpu, 0xffff)
    }

    pub fn from_imm(cpu: Processor, imm: i32) -> Waitcnt {
        let high = if cpu.has(Features::WIDE_VMCNT) { (imm >> 14) & 3 } else { 0 };
        Waitcnt { vm: (imm & 15 | (high << 4)) as u8, exp: ((imm >> 4) & 7) as u8, lgkm: ((imm >> 8) & 15) as u8 }
    }

    /// A count too large for its field becomes the largest.
    pub fn imm(self, cpu: Processor) -> i32 {
        let most = Waitcnt::none(cpu);
        let [vm, exp, lgkm] = [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(i32::from);
        vm & 15 | (exp << 4) | (lgkm << 8) | (vm >> 4 << 14)
    }
}

/// The immediate of `s_getreg` and `s_setreg`: `size` bits of hardware register `id`, from bit `offset` up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hwreg {
    pub id: u8,
    pub offset: u8,
    pub size: u8,
}

impl Hwreg {
    pub const MODE: u8 = 1;
    pub const STATUS: u8 = 2;
    pub const TRAPSTS: u8 = 3;
    pub const HW_ID: u8 = 4;
    pub const GPR_ALLOC: u8 = 5;
    pub const LDS_ALLOC: u8 = 6;
    pub const IB_STS: u8 = 7;
    pub const SH_MEM_BASES: u8 = 15;
    pub const XCC_ID: u8 = 20;

    pub fn from_imm(imm: i32) -> Hwreg {
        Hwreg { id: (imm & 63) as u8, offset: ((imm >> 6) & 31) as u8, size: ((imm >> 11) & 31) as u8 + 1 }
    }

    pub fn imm(self) -> i32 {
        i32::from(self.id & 63) | (i32::from(self.offset & 31) << 6) | (i32::from(self.size.wrapping_sub(1) & 31) << 11)
    }
}

/// How assembly spells the target of an export, if the number is one.
pub fn export_target_name(target: i32) -> Option<String> {
    match target {
        0..=7 => Some(format!("mrt{target}")),
        8 => Some("mrtz".into()),
        9 => Some("null".into()),
        12..=15 => Some(format!("pos{}", target - 12)),
        32..=63 => Some(format!("param{}", target - 32)),
        _ => None,
    }
}
