//! One row for each processor: what its family has, and how it differs from that.

use super::{BufferRangeCheck, Description, Features, Generation, LdsBudget, RegisterBudget};

macro_rules! features {
    ($base:expr; $($added:ident),* $(; without $($removed:ident),*)?) => {
        $base$(.union(Features::$added))*$($(.difference(Features::$removed))*)?
    };
}

const GFX6: Description = Description {
    name: "",
    chips: &[],
    generation: Generation::Gfx6,
    elf_mach: 0,
    generic_elf_mach: None,
    features: features!(Features::empty();
        ADDR64, TRIG_REDUCED_RANGE, FRACT_BUG, FRACT_ROUNDS_TOWARD_ZERO, LDS_REQUIRES_M0_INIT,
        PRIVATE_MEMORY_RANGE_CHECKED, SWIZZLE_ELEMENT_SIZE, UNSIGNED_ALPHA_BUG, VMEM_WRITE_NEEDS_EXP_WAITCNT,
        READ_VCCZ_BUG, SMRD_READ_VALU_DEF_HAZARD, INTERP_READLANE_HAZARD
    ),
    registers: RegisterBudget {
        sgprs: 104,
        sgprs_per_simd: 512,
        sgpr_granule: 8,
        sgprs_for_flat_scratch: 4,
        vgprs_per_simd: 256,
        vgpr_granule: 4,
        waves_per_simd: 10,
        flat_scratch: None,
        ttmps: 12,
    },
    lds: LdsBudget { bytes_per_group: 32 << 10, bytes_per_unit: 64 << 10, granule: 256, banks: 32 },
    buffer_range_check: BufferRangeCheck::Strided,
    f64_factor: 8,
};

const GFX7: Description = Description {
    generation: Generation::Gfx7,
    features: features!(GFX6.features;
        CI_INSTS, FLAT_ADDRESS_SPACE, UNALIGNED_BUFFER_ACCESS, USABLE_DS_OFFSET, USABLE_DIV_SCALE_CONDITION_OUTPUT,
        WIDE_STORE_HAZARD, VSKIP_HAZARD, READ_ZERO_FLAG_HAZARD;
        without FRACT_BUG, VMEM_WRITE_NEEDS_EXP_WAITCNT, SMRD_READ_VALU_DEF_HAZARD, INTERP_READLANE_HAZARD
    ),
    registers: RegisterBudget { flat_scratch: Some(104), ..GFX6.registers },
    lds: LdsBudget { bytes_per_group: 64 << 10, granule: 512, ..GFX6.lds },
    ..GFX6
};

const GFX8: Description = Description {
    generation: Generation::Gfx8,
    features: features!(GFX7.features;
        INSTS_16_BIT, DPP, INT_CLAMP, INV_2PI_INLINE_IMM, DS_SWIZZLE_ROTATE_FFT, FAST_DENORMAL_F32, SMEM_BYTE_OFFSET,
        ADD_TID_EXTENDS_STRIDE, VMEM_READ_SGPR_VALU_DEF_HAZARD, RFE_HAZARD, READ_M0_SEND_MSG_HAZARD, SLOW_SETREG;
        without ADDR64, FRACT_ROUNDS_TOWARD_ZERO, READ_VCCZ_BUG
    ),
    registers: RegisterBudget {
        sgprs: 102,
        sgprs_per_simd: 800,
        sgpr_granule: 16,
        sgprs_for_flat_scratch: 6,
        flat_scratch: Some(102),
        ..GFX7.registers
    },
    buffer_range_check: BufferRangeCheck::Swizzled,
    ..GFX7
};

const GFX9: Description = Description {
    generation: Generation::Gfx9,
    generic_elf_mach: Some(0x51),
    features: features!(GFX8.features;
        ADD_NO_CARRY_INSTS, APERTURE_REGS, MAC_F16_KEEPS_HIGH_HALF, FAST_FMA_F32, MIN_MAX_DENORM_MODES, FP16_OVERFLOW,
        FLAT_GLOBAL_INSTS, FLAT_SCRATCH_IS_POINTER, UNALIGNED_DS_ACCESS, PACKED_D16, XNACK, WIDE_VMCNT, LONG_NOP,
        READ_M0_MOVREL_INTERP_HAZARD, MERGED_SHADERS, SWIZZLE_MODES, A16;
        without TRIG_REDUCED_RANGE, LDS_REQUIRES_M0_INIT, PRIVATE_MEMORY_RANGE_CHECKED, SWIZZLE_ELEMENT_SIZE,
        UNSIGNED_ALPHA_BUG
    ),
    registers: RegisterBudget { ttmps: 16, ..GFX8.registers },
    buffer_range_check: BufferRangeCheck::Indexed,
    ..GFX8
};

const GFX7_WITH_16_BANKS: Description = Description {
    features: features!(GFX7.features; LDS_BANK_COUNT_16),
    lds: LdsBudget { banks: 16, ..GFX7.lds },
    ..GFX7
};

const GFX8_WITH_SGPR_INIT_BUG: Description = Description { features: features!(GFX8.features; SGPR_INIT_BUG), ..GFX8 };

const GFX9_WITH_MAD_MIX: Description = Description { features: features!(GFX9.features; MAD_MIX_INSTS), ..GFX9 };

const GFX906: Description = Description {
    features: features!(GFX9.features; FMA_MIX_INSTS, DL_INSTS, SRAM_ECC, FAST_MUL),
    f64_factor: 1,
    ..GFX9
};

const GFX908: Description =
    Description { generic_elf_mach: None, features: features!(GFX906.features; MAI_INSTS), ..GFX906 };

const GFX90A: Description = Description {
    features: features!(GFX908.features; GFX90A_INSTS, PACKED_TID, KERNARG_PRELOAD; without MERGED_SHADERS),
    registers: RegisterBudget { vgprs_per_simd: 512, vgpr_granule: 8, waves_per_simd: 8, ..GFX9.registers },
    ..GFX908
};

const GFX94: Description = Description {
    generic_elf_mach: Some(0x5f),
    features: features!(GFX90A.features; GFX940_INSTS, ARCHITECTED_FLAT_SCRATCH),
    ..GFX90A
};

pub(super) static DESCRIPTIONS: &[Description] = &[
    Description {
        name: "gfx600",
        chips: &["tahiti"],
        elf_mach: 0x20,
        features: features!(GFX6.features; FAST_FMA_F32),
        f64_factor: 2,
        ..GFX6
    },
    Description { name: "gfx601", chips: &["pitcairn", "verde"], elf_mach: 0x21, ..GFX6 },
    Description { name: "gfx602", chips: &["hainan", "oland"], elf_mach: 0x3a, ..GFX6 },
    Description { name: "gfx700", chips: &["kaveri"], elf_mach: 0x22, ..GFX7 },
    Description {
        name: "gfx701",
        chips: &["hawaii"],
        elf_mach: 0x23,
        features: features!(GFX7.features; FAST_FMA_F32, FAST_MUL),
        f64_factor: 1,
        ..GFX7
    },
    // LLVM gives it 16 banks, but it is the same die as gfx701, and AMD's guide gives it 32.
    Description {
        name: "gfx702",
        elf_mach: 0x24,
        features: features!(GFX7.features; FAST_FMA_F32, FAST_MUL, LDS_BANK_COUNT_16),
        f64_factor: 4,
        ..GFX7
    },
    Description { name: "gfx703", chips: &["kabini", "mullins"], elf_mach: 0x25, ..GFX7_WITH_16_BANKS },
    Description { name: "gfx704", chips: &["bonaire"], elf_mach: 0x26, ..GFX7 },
    Description { name: "gfx705", elf_mach: 0x3b, ..GFX7_WITH_16_BANKS },
    Description {
        name: "gfx801",
        chips: &["carrizo"],
        elf_mach: 0x28,
        features: features!(GFX8.features; FAST_FMA_F32, XNACK),
        ..GFX8
    },
    Description { name: "gfx802", chips: &["iceland", "tonga"], elf_mach: 0x29, ..GFX8_WITH_SGPR_INIT_BUG },
    Description {
        name: "gfx803",
        chips: &["fiji", "polaris10", "polaris11", "polaris12", "vegam"],
        elf_mach: 0x2a,
        ..GFX8
    },
    Description { name: "gfx805", chips: &["tongapro"], elf_mach: 0x3c, ..GFX8_WITH_SGPR_INIT_BUG },
    Description {
        name: "gfx810",
        chips: &["stoney"],
        elf_mach: 0x2b,
        features: features!(GFX8.features; XNACK, PACKED_D16, LDS_BANK_COUNT_16; without UNSIGNED_ALPHA_BUG),
        lds: LdsBudget { banks: 16, ..GFX8.lds },
        ..GFX8
    },
    Description { name: "gfx900", chips: &["vega10"], elf_mach: 0x2c, ..GFX9_WITH_MAD_MIX },
    Description { name: "gfx902", chips: &["raven"], elf_mach: 0x2d, ..GFX9_WITH_MAD_MIX },
    Description {
        name: "gfx904",
        chips: &["vega12"],
        elf_mach: 0x2e,
        features: features!(GFX9.features; FMA_MIX_INSTS),
        ..GFX9
    },
    Description { name: "gfx906", chips: &["vega20"], elf_mach: 0x2f, ..GFX906 },
    Description { name: "gfx908", chips: &["mi100"], elf_mach: 0x30, ..GFX908 },
    Description { name: "gfx909", chips: &["raven2"], elf_mach: 0x31, ..GFX9_WITH_MAD_MIX },
    Description { name: "gfx90a", chips: &["mi200", "mi210", "mi250"], elf_mach: 0x3f, ..GFX90A },
    Description { name: "gfx90c", chips: &["renoir"], elf_mach: 0x32, ..GFX9_WITH_MAD_MIX },
    Description {
        name: "gfx942",
        chips: &["mi300", "mi325"],
        elf_mach: 0x4c,
        features: features!(GFX94.features; XF32_INSTS),
        ..GFX94
    },
    Description {
        name: "gfx950",
        chips: &["mi350", "mi355"],
        elf_mach: 0x4f,
        features: features!(GFX94.features; GFX950_INSTS, OCP_FP8),
        lds: LdsBudget { bytes_per_group: 160 << 10, bytes_per_unit: 160 << 10, granule: 1280, banks: 64 },
        ..GFX94
    },
];
