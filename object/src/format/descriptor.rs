//! What an entry point asks of the hardware, and the three binary forms of that: the program resource registers, the
//! 64-byte kernel descriptor and the 256-byte `amd_kernel_code_t`.

use std::ops::Range;

use gcnsim_isa::{Features, Processor};
use serde::{Deserialize, Serialize};

use super::kernel::is_default;

/// Bits of the MODE register.
pub mod mode {
    pub const KEEP_F32_DENORMALS: u32 = 3 << 4;
    pub const KEEP_F64_F16_DENORMALS: u32 = 3 << 6;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    /// From gfx9 on: an f16 result that overflows is the largest finite one.
    pub const F16_OVERFLOW: u32 = 1 << 23;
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
    /// The same of AGPRs. A header gives all that the wavefront may use, needed or not.
    #[serde(skip_serializing_if = "is_default")]
    pub agprs: u16,
    /// The same of SGPRs, plus those of VCC, FLAT_SCRATCH and XNACK_MASK: see [`Processor::reserved_sgprs`].
    pub sgprs: u16,
    /// The MODE register at the start: see [`mode`].
    pub mode: u32,
    pub user_sgprs: Vec<UserSgpr>,
    /// The dwords of the argument segment that follow those in SGPRs. The wavefront then starts [`PRELOAD_SKIP`] bytes in.
    #[serde(skip)]
    pub preloaded: Range<u16>,
    /// The wavefronts of a workgroup may run on several compute units.
    #[serde(skip)]
    pub splits_groups: bool,
    /// The header's count of user SGPRs, where it is more than `user_sgprs` take; otherwise it may be 0.
    pub user_sgpr_count: u16,
    /// The system SGPRs, in their order after the user SGPRs.
    pub group_id: [bool; 3],
    pub group_info: bool,
    /// With architected scratch it only switches scratch on, and takes no register.
    pub wave_offset: bool,
    /// VGPRs that hold the work-item id: 1 for x, 2 for x and y, 3 for all. Only a shader can have 0.
    pub item_id_vgprs: u8,
    /// Private memory is interleaved in units of 4 bytes, unless this says 8 or 16.
    #[serde(skip)]
    pub private_element_bytes: Option<u8>,
    /// A pixel shader's `SPI_PS_INPUT_ADDR`: a bit for each input that has VGPRs.
    #[serde(skip)]
    pub pixel_inputs: Option<u32>,
}

/// The code before that loads the same arguments, for firmware that does not.
pub const PRELOAD_SKIP: u64 = 256;
pub(crate) const KERNEL_DESCRIPTOR_BYTES: usize = 64;
pub(crate) const KERNEL_CODE_BYTES: usize = 256;
/// Both headers hold the distance from their own start to the first instruction here, in 64 bits.
pub(crate) const ENTRY_OFFSET_AT: usize = 16;

/// The low ten bits of `PGM_RSRC1`. `vgprs` counts the AGPRs and `sgprs` the reserved ones too.
pub(crate) fn register_blocks(processor: Processor, vgprs: u16, sgprs: u16) -> u32 {
    const SGPRS_WITH_INIT_BUG: u16 = 96;
    let sgprs = if processor.has(Features::SGPR_INIT_BUG) { sgprs.max(SGPRS_WITH_INIT_BUG) } else { sgprs };
    (u32::from(vgprs.saturating_sub(1)) / processor.registers.vgpr_granule)
        | u32::from(sgprs.saturating_sub(1) / 8) << 6
}

/// A field of the kernel descriptor that one directive of an `.amdhsa_kernel` block sets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DescriptorField {
    /// Without `.amdhsa_`.
    pub name: &'static str,
    /// Of the 32-bit word that holds it.
    pub offset: usize,
    pub low: u32,
    pub width: u32,
    /// What it holds where the block leaves it out.
    pub default: u32,
}

impl DescriptorField {
    pub fn exists_on(&self, cpu: Processor) -> bool {
        let is_architected = cpu.has(Features::ARCHITECTED_FLAT_SCRATCH);
        match self.name {
            "fp16_overflow" => cpu.has(Features::FP16_OVERFLOW),
            "tg_split" => cpu.has(Features::GFX90A_INSTS),
            "user_sgpr_kernarg_preload_length" | "user_sgpr_kernarg_preload_offset" => {
                cpu.has(Features::KERNARG_PRELOAD)
            }
            "enable_private_segment" => is_architected,
            "user_sgpr_private_segment_buffer"
            | "user_sgpr_flat_scratch_init"
            | "system_sgpr_private_segment_wavefront_offset" => !is_architected,
            _ => true,
        }
    }

    pub fn get(&self, header: &[u8; KERNEL_DESCRIPTOR_BYTES]) -> u32 {
        bits(word_at(header, self.offset), self.low, self.width)
    }
}

/// Every field but the register counts, which come from several directives: see [`register_blocks`].
pub(crate) const DESCRIPTOR_FIELDS: [DescriptorField; 36] = {
    const fn field(name: &'static str, offset: usize, low: u32, width: u32, default: u32) -> DescriptorField {
        DescriptorField { name, offset, low, width, default }
    }
    [
        field("group_segment_fixed_size", 0, 0, 32, 0),
        field("private_segment_fixed_size", 4, 0, 32, 0),
        field("kernarg_size", 8, 0, 32, 0),
        field("user_sgpr_count", 52, 1, 5, 0),
        field("user_sgpr_private_segment_buffer", 56, 0, 1, 0),
        field("user_sgpr_dispatch_ptr", 56, 1, 1, 0),
        field("user_sgpr_queue_ptr", 56, 2, 1, 0),
        field("user_sgpr_kernarg_segment_ptr", 56, 3, 1, 0),
        field("user_sgpr_dispatch_id", 56, 4, 1, 0),
        field("user_sgpr_flat_scratch_init", 56, 5, 1, 0),
        field("user_sgpr_private_segment_size", 56, 6, 1, 0),
        field("user_sgpr_kernarg_preload_length", 56, 16, 7, 0),
        field("user_sgpr_kernarg_preload_offset", 56, 23, 9, 0),
        field("tg_split", 44, 16, 1, 0),
        field("enable_private_segment", 52, 0, 1, 0),
        field("uses_dynamic_stack", 56, 11, 1, 0),
        field("system_sgpr_private_segment_wavefront_offset", 52, 0, 1, 0),
        field("system_sgpr_workgroup_id_x", 52, 7, 1, 1),
        field("system_sgpr_workgroup_id_y", 52, 8, 1, 0),
        field("system_sgpr_workgroup_id_z", 52, 9, 1, 0),
        field("system_sgpr_workgroup_info", 52, 10, 1, 0),
        field("system_vgpr_workitem_id", 52, 11, 2, 0),
        field("float_round_mode_32", 48, 12, 2, 0),
        field("float_round_mode_16_64", 48, 14, 2, 0),
        field("float_denorm_mode_32", 48, 16, 2, 0),
        field("float_denorm_mode_16_64", 48, 18, 2, 3),
        field("dx10_clamp", 48, 21, 1, 1),
        field("ieee_mode", 48, 23, 1, 1),
        field("fp16_overflow", 48, 26, 1, 0),
        field("exception_fp_ieee_invalid_op", 52, 24, 1, 0),
        field("exception_fp_denorm_src", 52, 25, 1, 0),
        field("exception_fp_ieee_div_zero", 52, 26, 1, 0),
        field("exception_fp_ieee_overflow", 52, 27, 1, 0),
        field("exception_fp_ieee_underflow", 52, 28, 1, 0),
        field("exception_fp_ieee_inexact", 52, 29, 1, 0),
        field("exception_int_div_zero", 52, 30, 1, 0),
    ]
};

fn bits(word: u32, low: u32, count: u32) -> u32 {
    word >> low & u32::MAX >> (32 - count)
}

fn word_at<const N: usize>(header: &[u8; N], at: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|index| header[at + index]))
}

fn enabled(properties: u32, count: usize) -> Vec<UserSgpr> {
    UserSgpr::ALL.into_iter().take(count).filter(|&sgpr| properties >> sgpr as u32 & 1 == 1).collect()
}

fn vector_registers(processor: Processor, rsrc1: u32) -> u16 {
    ((bits(rsrc1, 0, 6) + 1) * processor.registers.vgpr_granule) as u16
}

impl Descriptor {
    /// What it takes of a SIMD's vector registers.
    pub fn vector_registers(&self, processor: Processor) -> u16 {
        processor.vector_registers(self.vgprs.into(), self.agprs.into()) as u16
    }

    /// Where the AGPRs start in a unified file.
    pub(crate) fn accum_offset(&self) -> u16 {
        self.vgprs.max(1).next_multiple_of(4)
    }

    /// From `PGM_RSRC1`, whose fields all stages share.
    pub(crate) fn from_rsrc1(processor: Processor, rsrc1: u32) -> Self {
        // Only a kernel descriptor says where a unified file is divided.
        let vgprs = vector_registers(processor, rsrc1).min(Processor::VGPRS as u16);
        Descriptor {
            vgprs,
            agprs: if processor.has(Features::MAI_INSTS) { vgprs } else { 0 },
            sgprs: (bits(rsrc1, 6, 4) as u16 + 1) * 8,
            mode: bits(rsrc1, 12, 8) | bits(rsrc1, 21, 1) << 8 | bits(rsrc1, 23, 1) << 9 | bits(rsrc1, 26, 1) << 23,
            ..Descriptor::default()
        }
    }

    pub(crate) fn from_compute_registers(processor: Processor, rsrc1: u32, rsrc2: u32) -> Self {
        let common = Descriptor::from_rsrc1(processor, rsrc1);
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

    pub(crate) fn from_kernel_descriptor(processor: Processor, header: &[u8; KERNEL_DESCRIPTOR_BYTES]) -> Self {
        let [rsrc3, rsrc1, rsrc2, properties] = [44, 48, 52, 56].map(|at| word_at(header, at));
        let mut common = Descriptor::from_compute_registers(processor, rsrc1, rsrc2);
        if processor.has(Features::GFX90A_INSTS) {
            let all = vector_registers(processor, rsrc1);
            common.vgprs = all.min((bits(rsrc3, 0, 6) as u16 + 1) * 4);
            common.agprs = (all - common.vgprs).min(Processor::VGPRS as u16);
            common.splits_groups = bits(rsrc3, 16, 1) == 1;
        }
        if processor.has(Features::KERNARG_PRELOAD) {
            let first = bits(properties, 23, 9) as u16;
            common.preloaded = first..first + bits(properties, 16, 7) as u16;
        }
        Descriptor {
            lds_bytes: word_at(header, 0),
            scratch_bytes: word_at(header, 4),
            kernarg_bytes: word_at(header, 8),
            user_sgprs: enabled(properties, 7),
            dynamic_stack: bits(properties, 11, 1) == 1,
            ..common
        }
    }

    /// All but the distance to the code.
    pub(crate) fn to_kernel_descriptor(&self, processor: Processor) -> [u8; KERNEL_DESCRIPTOR_BYTES] {
        let flag = |set: bool, bit: u32| u32::from(set) << bit;
        let rsrc1 = register_blocks(processor, self.vector_registers(processor), self.sgprs)
            | bits(self.mode, 0, 8) << 12
            | flag(self.mode & mode::DX10_CLAMP != 0, 21)
            | flag(self.mode & mode::IEEE != 0, 23)
            | flag(self.mode & mode::F16_OVERFLOW != 0, 26);
        let enabled = || UserSgpr::ALL.into_iter().filter(|sgpr| self.user_sgprs.contains(sgpr));
        let rsrc2 = flag(self.wave_offset, 0)
            | u32::from(enabled().map(UserSgpr::dwords).sum::<u16>().max(self.user_sgpr_count)) << 1
            | (7..).zip(self.group_id).map(|(bit, set)| flag(set, bit)).sum::<u32>()
            | flag(self.group_info, 10)
            | u32::from(self.item_id_vgprs.saturating_sub(1)) << 11
            | bits(self.mode, 12, 7) << 24;
        let properties = enabled().map(|sgpr| 1 << sgpr as u32).sum::<u32>()
            | flag(self.dynamic_stack, 11)
            | (self.preloaded.len() as u32) << 16
            | u32::from(self.preloaded.start) << 23;
        let is_unified = processor.has(Features::GFX90A_INSTS);
        let rsrc3 = if is_unified { u32::from(self.accum_offset() / 4 - 1) | flag(self.splits_groups, 16) } else { 0 };
        let mut words = [0; KERNEL_DESCRIPTOR_BYTES / 4];
        words[..3].copy_from_slice(&[self.lds_bytes, self.scratch_bytes, self.kernarg_bytes]);
        words[11..15].copy_from_slice(&[rsrc3, rsrc1, rsrc2, properties]);
        std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
    }

    pub(crate) fn from_kernel_code(processor: Processor, header: &[u8; KERNEL_CODE_BYTES]) -> Self {
        let properties = word_at(header, 56);
        Descriptor {
            user_sgprs: enabled(properties, 10),
            private_element_bytes: Some(2 << bits(properties, 17, 2)).filter(|&bytes| bytes > 4),
            dynamic_stack: bits(properties, 20, 1) == 1,
            scratch_bytes: word_at(header, 60),
            lds_bytes: word_at(header, 64),
            kernarg_bytes: word_at(header, 72),
            ..Descriptor::from_compute_registers(processor, word_at(header, 48), word_at(header, 52))
        }
    }
}
