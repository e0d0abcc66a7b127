//! What an entry point asks of the hardware, and the three binary forms of that: the program resource registers, the
//! 64-byte kernel descriptor and the 256-byte `amd_kernel_code_t`.

use serde::{Deserialize, Serialize};

use crate::Processor;

/// Bits of the MODE register.
pub mod mode {
    pub const KEEP_F32_DENORMALS: u32 = 3 << 4;
    pub const KEEP_F64_F16_DENORMALS: u32 = 3 << 6;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    /// What LLVM gives a kernel that says nothing of denormals.
    pub const KERNEL_DEFAULT: u32 = KEEP_F32_DENORMALS | KEEP_F64_F16_DENORMALS | DX10_CLAMP | IEEE;
}

/// A value that the launch can put in SGPRs. Those that are enabled follow each other in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UserSgpr {
    /// The buffer descriptor of scratch.
    PrivateSegmentBuffer,
    DispatchPtr,
    QueuePtr,
    KernargSegmentPtr,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
    /// These three exist in `amd_kernel_code_t` alone.
    GroupCountX,
    GroupCountY,
    GroupCountZ,
}

impl UserSgpr {
    /// In the order of their registers, which is also that of their bits in a header.
    pub const ALL: [UserSgpr; 10] = {
        use UserSgpr::*;
        [
            PrivateSegmentBuffer,
            DispatchPtr,
            QueuePtr,
            KernargSegmentPtr,
            DispatchId,
            FlatScratchInit,
            PrivateSegmentSize,
            GroupCountX,
            GroupCountY,
            GroupCountZ,
        ]
    };

    pub fn dwords(self) -> u16 {
        match self {
            UserSgpr::PrivateSegmentBuffer => 4,
            other if other < UserSgpr::PrivateSegmentSize => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Descriptor {
    /// Static LDS of a workgroup, not rounded to the granule.
    pub lds_bytes: u32,
    /// Fixed private memory of one work-item.
    pub scratch_bytes: u32,
    /// Calls may need more private memory than `scratch_bytes`, so the launch adds a stack.
    pub dynamic_stack: bool,
    /// The argument segment, hidden arguments included; 0 where the code object does not say.
    pub kernarg_bytes: u32,
    /// One more than the highest VGPR used. From a header it is rounded up to the granule.
    pub vgprs: u16,
    /// The same of SGPRs, plus those of VCC, FLAT_SCRATCH and XNACK_MASK: see [`reserved_sgprs`].
    pub sgprs: u16,
    /// The MODE register at the start: see [`mode`].
    pub mode: u32,
    pub user_sgprs: Vec<UserSgpr>,
    /// The header's count of user SGPRs, where it is more than `user_sgprs` take; otherwise it may be 0.
    pub user_sgpr_count: u16,
    /// The system SGPRs, in their order after the user SGPRs.
    pub group_id: [bool; 3],
    pub group_info: bool,
    pub wave_offset: bool,
    /// VGPRs that hold the work-item id: 1 for x, 2 for x and y, 3 for all. Only a shader can have 0.
    pub item_id_vgprs: u8,
    /// Private memory is interleaved in units of 4 bytes, unless this says 8 or 16.
    #[serde(skip)]
    pub private_element_bytes: Option<u8>,
}

/// The SGPRs that an allocation holds beyond the numbered ones.
pub fn reserved_sgprs(processor: Processor, vcc: bool, flat_scratch: bool, xnack: bool) -> u16 {
    let gfx8 = processor.generation >= crate::Generation::Gfx8;
    match () {
        () if gfx8 && flat_scratch => 6,
        () if flat_scratch || gfx8 && xnack => 4,
        () if vcc => 2,
        () => 0,
    }
}

pub(crate) const KERNEL_DESCRIPTOR_BYTES: usize = 64;
pub(crate) const KERNEL_CODE_BYTES: usize = 256;
/// Both headers hold the distance from their own start to the first instruction here, in 64 bits.
pub(crate) const ENTRY_OFFSET_AT: usize = 16;

fn bits(word: u32, low: u32, count: u32) -> u32 {
    word >> low & ((1 << count) - 1)
}

fn word_at<const N: usize>(header: &[u8; N], at: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|index| header[at + index]))
}

fn enabled(properties: u32, count: usize) -> Vec<UserSgpr> {
    UserSgpr::ALL.into_iter().take(count).filter(|&sgpr| properties >> sgpr as u32 & 1 == 1).collect()
}

impl Descriptor {
    /// From `PGM_RSRC1`, whose fields all stages share.
    pub(crate) fn from_rsrc1(rsrc1: u32) -> Self {
        Descriptor {
            vgprs: (bits(rsrc1, 0, 6) as u16 + 1) * 4,
            sgprs: (bits(rsrc1, 6, 4) as u16 + 1) * 8,
            mode: bits(rsrc1, 12, 8) | bits(rsrc1, 21, 1) << 8 | bits(rsrc1, 23, 1) << 9,
            ..Descriptor::default()
        }
    }

    pub(crate) fn from_compute_registers(rsrc1: u32, rsrc2: u32) -> Self {
        let common = Descriptor::from_rsrc1(rsrc1);
        Descriptor {
            mode: common.mode | bits(rsrc2, 24, 7) << 12,
            wave_offset: bits(rsrc2, 0, 1) == 1,
            user_sgpr_count: bits(rsrc2, 1, 5) as u16,
            group_id: [7, 8, 9].map(|bit| bits(rsrc2, bit, 1) == 1),
            group_info: bits(rsrc2, 10, 1) == 1,
            item_id_vgprs: (bits(rsrc2, 11, 2) as u8 + 1).min(3),
            ..common
        }
    }

    pub(crate) fn from_kernel_descriptor(header: &[u8; KERNEL_DESCRIPTOR_BYTES]) -> Self {
        let properties = word_at(header, 56);
        Descriptor {
            lds_bytes: word_at(header, 0),
            scratch_bytes: word_at(header, 4),
            kernarg_bytes: word_at(header, 8),
            user_sgprs: enabled(properties, 7),
            dynamic_stack: bits(properties, 11, 1) == 1,
            ..Descriptor::from_compute_registers(word_at(header, 48), word_at(header, 52))
        }
    }

    pub(crate) fn from_kernel_code(header: &[u8; KERNEL_CODE_BYTES]) -> Self {
        let properties = word_at(header, 56);
        Descriptor {
            user_sgprs: enabled(properties, 10),
            private_element_bytes: Some(2 << bits(properties, 17, 2)).filter(|&bytes| bytes > 4),
            dynamic_stack: bits(properties, 20, 1) == 1,
            scratch_bytes: word_at(header, 60),
            lds_bytes: word_at(header, 64),
            kernarg_bytes: word_at(header, 72),
            ..Descriptor::from_compute_registers(word_at(header, 48), word_at(header, 52))
        }
    }
}
