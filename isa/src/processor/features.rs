//! What a processor has, lacks or gets wrong. A feature has LLVM's name where LLVM has one.
//!
//! Whether an opcode exists is no feature: ask `Op::exists_on`. `build.rs` compiles this file too.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u128 {
        // Instructions and operands.

        /// f64 rounding, `v_mad_u64_u32`, and accesses of 96 and 128 bits to LDS.
        const CI_INSTS = 1 << 0;
        /// 16-bit arithmetic, which MODE governs as it does f64.
        const INSTS_16_BIT = 1 << 1;
        const DPP = 1 << 2;
        /// `clamp` saturates an integer result.
        const INT_CLAMP = 1 << 3;
        const INV_2PI_INLINE_IMM = 1 << 4;
        /// `v_add_u32` and `v_sub_u32` write no carry.
        const ADD_NO_CARRY_INSTS = 1 << 5;
        /// `src_shared_base` and its kin, and the hardware register SH_MEM_BASES.
        const APERTURE_REGS = 1 << 6;
        const MAD_MIX_INSTS = 1 << 7;
        const FMA_MIX_INSTS = 1 << 8;
        /// The `v_dot*` family, `v_fmac_f32` and `v_xnor_b32`.
        const DL_INSTS = 1 << 9;
        /// `v_mac_f16`, `v_madak_f16` and `v_madmk_f16` keep the high half of their register.
        const MAC_F16_KEEPS_HIGH_HALF = 1 << 10;
        /// The hull and geometry stages each run merged with the stage before.
        const MERGED_SHADERS = 1 << 11;
        /// `ds_swizzle_b32` has the rotating and Fourier patterns.
        const DS_SWIZZLE_ROTATE_FFT = 1 << 12;

        // Floating point.

        /// `v_fma_f32` runs at full rate.
        const FAST_FMA_F32 = 1 << 13;
        /// f32 denormals cost nothing.
        const FAST_DENORMAL_F32 = 1 << 14;
        /// `v_mul_lo` and `v_mul_hi` run at half rate, not quarter.
        const FAST_MUL = 1 << 15;
        /// Sine and cosine take at most 256 turns.
        const TRIG_REDUCED_RANGE = 1 << 16;
        /// Minimum, maximum and median flush denormals as MODE says. Without it they flush nothing.
        const MIN_MAX_DENORM_MODES = 1 << 17;
        /// MODE can clamp a half that overflows.
        const FP16_OVERFLOW = 1 << 18;
        /// `v_fract` may give 1.0, and `v_frexp` mishandles infinities and NaNs.
        const FRACT_BUG = 1 << 19;
        const FRACT_ROUNDS_TOWARD_ZERO = 1 << 20;
        /// Without it, the condition that `v_div_scale_f64` writes means nothing.
        const USABLE_DIV_SCALE_CONDITION_OUTPUT = 1 << 21;

        // Memory.

        /// Flat instructions, and so HSA.
        const FLAT_ADDRESS_SPACE = 1 << 22;
        const FLAT_GLOBAL_INSTS = 1 << 23;
        /// FLAT_SCRATCH holds an address. Without it, it holds a size and an offset in units of 256 bytes.
        const FLAT_SCRATCH_IS_POINTER = 1 << 24;
        /// A buffer access can take a 64-bit address.
        const ADDR64 = 1 << 25;
        /// A scalar load's offset counts bytes in 20 bits. Without it, it counts dwords in 8.
        const SMEM_BYTE_OFFSET = 1 << 26;
        const UNALIGNED_BUFFER_ACCESS = 1 << 27;
        const UNALIGNED_DS_ACCESS = 1 << 28;
        /// Without it, an LDS access with a negative base register is out of range whatever its offset.
        const USABLE_DS_OFFSET = 1 << 29;
        /// M0 limits the addresses of LDS.
        const LDS_REQUIRES_M0_INIT = 1 << 30;
        /// A descriptor that adds the lane is range-checked, and a swizzled access needs a base that is not negative.
        const PRIVATE_MEMORY_RANGE_CHECKED = 1 << 31;
        /// In a descriptor that adds the lane, the data format is the top of the stride.
        const ADD_TID_EXTENDS_STRIDE = 1 << 32;
        /// A descriptor gives the size of its swizzled elements. Without it they have 4 bytes.
        const SWIZZLE_ELEMENT_SIZE = 1 << 33;
        /// `d16` formats and images put two components in a register, not one.
        const PACKED_D16 = 1 << 34;
        /// A load takes the two bits of alpha in 2_10_10_10 as unsigned in every format.
        const UNSIGNED_ALPHA_BUG = 1 << 35;
        /// Memory accesses can be replayed after a page fault, and `xnack_mask` exists.
        const XNACK = 1 << 36;
        const SRAM_ECC = 1 << 37;
        /// LLVM takes the LDS to have 16 banks, so `v_interp_p1_f32` must not write its own source.
        const LDS_BANK_COUNT_16 = 1 << 38;
        /// A kernel must always ask for 96 SGPRs.
        const SGPR_INIT_BUG = 1 << 39;

        // Waits and hazards: see the table of wait states in `docs/hardware.md`.

        /// `vmcnt` has 6 bits, not 4.
        const WIDE_VMCNT = 1 << 40;
        /// `s_nop` has a count of 4 bits, not 3.
        const LONG_NOP = 1 << 41;
        /// A store holds its data registers until `expcnt` falls.
        const VMEM_WRITE_NEEDS_EXP_WAITCNT = 1 << 42;
        /// A scalar load in flight can corrupt VCCZ.
        const READ_VCCZ_BUG = 1 << 43;
        const SMRD_READ_VALU_DEF_HAZARD = 1 << 44;
        const VMEM_READ_SGPR_VALU_DEF_HAZARD = 1 << 45;
        /// LLVM's `12DWordStoreHazard`: the data of a store of over 64 bits is read late.
        const WIDE_STORE_HAZARD = 1 << 46;
        const RFE_HAZARD = 1 << 47;
        const READ_M0_SEND_MSG_HAZARD = 1 << 48;
        const READ_M0_MOVREL_INTERP_HAZARD = 1 << 49;
        const INTERP_READLANE_HAZARD = 1 << 50;
        const VSKIP_HAZARD = 1 << 51;
        /// VCCZ or EXECZ as data, after a vector write of the mask.
        const READ_ZERO_FLAG_HAZARD = 1 << 52;
        /// Two `s_setreg` of one register need two wait states between them, not one.
        const SLOW_SETREG = 1 << 53;
        /// An image descriptor names its layout, where others have an index into the driver's table of tilings.
        const SWIZZLE_MODES = 1 << 54;
        /// An image's address may have parts of 16 bits.
        const A16 = 1 << 55;

        // CDNA. Each chip has what those before it brought, but for the rows that it drops.

        /// gfx908: matrix instructions and accumulator registers.
        const MAI_INSTS = 1 << 56;
        /// One file for VGPRs and AGPRs, either of which memory and matrix instructions take, in runs that start at an
        /// even number. No graphics, and no GDS.
        const GFX90A_INSTS = 1 << 57;
        /// gfx942: new spellings, cache bits that name a scope, and more hazards.
        const GFX940_INSTS = 1 << 58;
        const GFX950_INSTS = 1 << 59;
        const XF32_INSTS = 1 << 60;
        /// fp8 and bf8 are the Open Compute Project's. Without it they have one NaN, no infinity and no -0.
        const OCP_FP8 = 1 << 61;
        /// v0 has all three work-item ids, in ten bits each.
        const PACKED_TID = 1 << 62;
        const KERNARG_PRELOAD = 1 << 63;
        /// FLAT_SCRATCH arrives set, and there is no descriptor of private memory.
        const ARCHITECTED_FLAT_SCRATCH = 1 << 64;
    }
}
