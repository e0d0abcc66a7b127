//! Vector arithmetic: VOP1, VOP2, VOP3, VOP3P and interpolation.

use super::Generation::*;
use super::{Cost::*, DataFlow::*, Format::*, Immediate, Implicit, Logic, NO, Row, Table, Traits, Type::*};
use crate::processor::Features;

const READS_DST: Traits = Traits::READS_DST;
const SATURATES: Traits = Traits::SATURATES;
const OP_SEL: Traits = Traits::OP_SEL;
const ACCUMULATES: Traits = Traits::READS_DST.union(Traits::ACCUMULATES);
const PICKS_BYTES: Traits = Traits::PICKS_BYTES;
const ONE_FORM: Traits = Traits::ONE_FORM;

pub(super) fn add(t: &mut Table) {
    let groups = [moves, conversions, packing, float32, float64, float16, bitwise, integer32, integer16, media];
    for group in groups.into_iter().chain([packed, interpolation]) {
        group(t);
    }
}

fn moves(t: &mut Table) {
    t.add(Vop1, "v_nop", 0, 0);
    t.add(Vop1, "v_clrexcp", 65, 53);
    t.add(Vop1, "v_mov_b32", 1, 1).types(B32, &[B32]).passes(Move);
    t.add(Vop2, "v_cndmask_b32", 0, 0).types(B32, &[B32, B32, Mask]).passes(Select);
    let to_scalar = ONE_FORM | Traits::SCALAR_DST | Traits::REGISTER_SRC;
    t.add(Vop1, "v_readfirstlane_b32", 2, 2).types(B32, &[B32]).with(to_scalar).passes(ReadLane);
    t.once_vop2("v_readlane_b32", 1, 649).types(B32, &[B32, B32]).passes(ReadLane).with(to_scalar).reads =
        Implicit::empty();
    t.once_vop2("v_writelane_b32", 2, 650).types(B32, &[B32, B32]).passes(WriteLane).with(ONE_FORM | READS_DST).reads =
        Implicit::empty();
    let from = Traits::RELATIVE_SRC | Traits::REGISTER_SRC;
    let to = Traits::RELATIVE_DST;
    for (n, (name, traits)) in
        (0..).zip([("v_movreld_b32", to), ("v_movrels_b32", from), ("v_movrelsd_b32", from | to)])
    {
        t.add(Vop1, name, 66 + n, 54 + n)
            .types(B32, &[B32])
            .reading(Implicit::M0)
            .with(traits)
            .until(Gfx8)
            .passes(Move);
    }
    let swaps = ONE_FORM | READS_DST | Traits::REGISTER_SRC | Traits::SWAPS;
    t.add(Vop1, "v_swap_b32", NO, 81).types(B32, &[B32]).with(swaps).costs(ValuHalf).since(Gfx9);
    t.add(Vop1, "v_screen_partition_4se_b32", NO, 55).types(B32, &[B32]).since(Gfx9);
}

fn conversions(t: &mut Table) {
    for (name, n, dst, src, cost) in [
        ("v_cvt_i32_f64", 3, B32, F64, Add64),
        ("v_cvt_f64_i32", 4, F64, B32, Add64),
        ("v_cvt_f32_i32", 5, F32, B32, Convert),
        ("v_cvt_f32_u32", 6, F32, B32, Convert),
        ("v_cvt_u32_f32", 7, B32, F32, Convert),
        ("v_cvt_i32_f32", 8, B32, F32, Convert),
        ("v_cvt_f16_f32", 10, F16, F32, Valu),
        ("v_cvt_f32_f16", 11, F32, F16, Valu),
        ("v_cvt_rpi_i32_f32", 12, B32, F32, Convert),
        ("v_cvt_flr_i32_f32", 13, B32, F32, Convert),
        ("v_cvt_off_f32_i4", 14, F32, B32, Valu),
        ("v_cvt_f32_f64", 15, F32, F64, Add64),
        ("v_cvt_f64_f32", 16, F64, F32, Add64),
        ("v_cvt_u32_f64", 21, B32, F64, Add64),
        ("v_cvt_f64_u32", 22, F64, B32, Add64),
    ] {
        t.add(Vop1, name, n, n).types(dst, &[src]).costs(cost);
    }
    for n in 0..4 {
        t.add(Vop1, format!("v_cvt_f32_ubyte{n}"), 17 + n, 17 + n).types(F32, &[B32]).with(PICKS_BYTES);
    }
    t.add(Vop1, "v_cvt_f16_u16", NO, 57).types(F16, &[B16]);
    t.add(Vop1, "v_cvt_f16_i16", NO, 58).types(F16, &[B16]);
    t.add(Vop1, "v_cvt_u16_f16", NO, 59).types(B16, &[F16]);
    t.add(Vop1, "v_cvt_i16_f16", NO, 60).types(B16, &[F16]);
    t.add(Vop1, "v_cvt_norm_i16_f16", NO, 77).types(B16, &[F16]).since(Gfx9);
    t.add(Vop1, "v_cvt_norm_u16_f16", NO, 78).types(B16, &[F16]).since(Gfx9);
}

fn packing(t: &mut Table) {
    t.once_vop2("v_cvt_pkaccum_u8_f32", 44, 496).types(B32, &[F32, B32]).with(READS_DST).passes(Blend(2));
    t.once_vop2("v_cvt_pknorm_i16_f32", 45, 660).types(B16x2, &[F32, F32]).passes(Blend(2));
    t.once_vop2("v_cvt_pknorm_u16_f32", 46, 661).types(B16x2, &[F32, F32]).passes(Blend(2));
    t.once_vop2("v_cvt_pkrtz_f16_f32", 47, 662).types(F16x2, &[F32, F32]).passes(Blend(2));
    t.once_vop2("v_cvt_pk_u16_u32", 48, 663).types(B16x2, &[B32, B32]).with(PICKS_BYTES).passes(Blend(2));
    t.once_vop2("v_cvt_pk_i16_i32", 49, 664).types(B16x2, &[B32, B32]).with(PICKS_BYTES).passes(Blend(2));
    t.add(Vop3, "v_cvt_pk_u8_f32", 350, 477).types(B32, &[F32, B32, B32]).passes(Blend(2));
    t.add(Vop3, "v_cvt_pknorm_i16_f16", NO, 665).types(B16x2, &[F16, F16]).with(OP_SEL).since(Gfx9).passes(Blend(2));
    t.add(Vop3, "v_cvt_pknorm_u16_f16", NO, 666).types(B16x2, &[F16, F16]).with(OP_SEL).since(Gfx9).passes(Blend(2));
    t.add(Vop3, "v_pack_b32_f16", NO, 672).types(B32, &[F16, F16]).with(OP_SEL).since(Gfx9).passes(Blend(2));
    t.add(Vop1, "v_sat_pk_u8_i16", NO, 79).types(B16, &[B32]).since(Gfx9);
}

fn float32(t: &mut Table) {
    for (n, name) in (0..).zip(["fract", "trunc", "ceil", "rndne", "floor"]) {
        t.add(Vop1, format!("v_{name}_f32"), 32 + n, 27 + n).types(F32, &[F32]);
    }
    for (name, old, new) in [
        ("exp", 37, 32),
        ("log_clamp", 38, NO),
        ("log", 39, 33),
        ("rcp_clamp", 40, NO),
        ("rcp_legacy", 41, NO),
        ("rcp", 42, 34),
        ("rcp_iflag", 43, 35),
        ("rsq_clamp", 44, NO),
        ("rsq_legacy", 45, NO),
        ("rsq", 46, 36),
        ("sqrt", 51, 39),
        ("sin", 53, 41),
        ("cos", 54, 42),
    ] {
        t.add(Vop1, format!("v_{name}_f32"), old, new).types(F32, &[F32]).costs(Transcendental);
    }
    t.add(Vop1, "v_log_legacy_f32", 69, 76).types(F32, &[F32]).costs(Transcendental).since(Gfx7);
    t.add(Vop1, "v_exp_legacy_f32", 70, 75).types(F32, &[F32]).costs(Transcendental).since(Gfx7);
    t.add(Vop1, "v_frexp_exp_i32_f32", 63, 51).types(B32, &[F32]);
    t.add(Vop1, "v_frexp_mant_f32", 64, 52).types(F32, &[F32]);
    for (name, old, new) in [
        ("add", 3, 1),
        ("sub", 4, 2),
        ("subrev", 5, 3),
        ("mul", 8, 5),
        ("min_legacy", 13, NO),
        ("max_legacy", 14, NO),
        ("min", 15, 10),
        ("max", 16, 11),
    ] {
        t.add(Vop2, format!("v_{name}_f32"), old, new).types(F32, &[F32, F32]);
    }
    let legacy = t.add(Vop2, "v_mul_legacy_f32", 7, 4).types(F32, &[F32, F32]);
    legacy.revised(Features::GFX90A_INSTS, "v_mul_legacy_f32".into(), Vop3, 673);
    t.add(Vop2, "v_mac_legacy_f32", 6, NO).types(F32, &[F32, F32]).with(ACCUMULATES);
    let fused_only = Features::GFX940_INSTS;
    t.add(Vop2, "v_mac_f32", 31, 22).types(F32, &[F32, F32]).with(ACCUMULATES).dropped_by(fused_only);
    t.add(Vop2, "v_madmk_f32", 32, 23).types(F32, &[F32; 3]).with(ONE_FORM).dropped_by(fused_only);
    t.add(Vop2, "v_madak_f32", 33, 24).types(F32, &[F32; 3]).with(ONE_FORM).dropped_by(fused_only);
    t.add(Vop3, "v_mad_legacy_f32", 320, 448).types(F32, &[F32; 3]).dropped_by(fused_only);
    t.add(Vop3, "v_mad_f32", 321, 449).types(F32, &[F32; 3]).dropped_by(fused_only);
    t.add(Vop2, "v_fmac_f32", NO, 59)
        .types(F32, &[F32, F32])
        .with(ACCUMULATES)
        .costs(Fma32)
        .on_gfx9_with(Features::DL_INSTS);
    t.once_vop2("v_ldexp_f32", 43, 648).types(F32, &[F32, B32]);
    for (name, old, new) in [
        ("cubeid", 324, 452),
        ("cubesc", 325, 453),
        ("cubetc", 326, 454),
        ("cubema", 327, 455),
        ("mullit", 336, NO),
        ("min3", 337, 464),
        ("max3", 340, 467),
        ("med3", 343, 470),
    ] {
        t.add(Vop3, format!("v_{name}_f32"), old, new).types(F32, &[F32; 3]);
    }
    t.add(Vop3, "v_fma_f32", 331, 459).types(F32, &[F32; 3]).costs(Fma32);
    t.add(Vop3, "v_div_fixup_f32", 351, 478).types(F32, &[F32; 3]).costs(ValuQuarter);
    t.add(Vop3, "v_div_scale_f32", 365, 480).types(F32, &[F32; 3]).costs(ValuQuarter).mask_out();
    t.add(Vop3, "v_div_fmas_f32", 367, 482).types(F32, &[F32; 3]).costs(ValuQuarter).reading(Implicit::VCC);
}

fn float64(t: &mut Table) {
    for (n, name) in (23..).zip(["trunc", "ceil", "rndne", "floor"]) {
        t.add(Vop1, format!("v_{name}_f64"), n, n).types(F64, &[F64]).costs(Add64).since(Gfx7);
    }
    for (name, old, new) in [("rcp", 47, 37), ("rcp_clamp", 48, NO), ("rsq", 49, 38), ("rsq_clamp", 50, NO)] {
        t.add(Vop1, format!("v_{name}_f64"), old, new).types(F64, &[F64]).costs(Mul64);
    }
    t.add(Vop1, "v_sqrt_f64", 52, 40).types(F64, &[F64]).costs(Mul64);
    t.add(Vop1, "v_frexp_exp_i32_f64", 60, 48).types(B32, &[F64]).costs(Add64);
    t.add(Vop1, "v_frexp_mant_f64", 61, 49).types(F64, &[F64]).costs(Add64);
    t.add(Vop1, "v_fract_f64", 62, 50).types(F64, &[F64]).costs(Add64);
    t.add(Vop3, "v_add_f64", 356, 640).types(F64, &[F64, F64]).costs(Add64);
    t.add(Vop3, "v_mul_f64", 357, 641).types(F64, &[F64, F64]).costs(Mul64);
    t.add(Vop3, "v_min_f64", 358, 642).types(F64, &[F64, F64]).costs(Add64);
    t.add(Vop3, "v_max_f64", 359, 643).types(F64, &[F64, F64]).costs(Add64);
    t.add(Vop3, "v_ldexp_f64", 360, 644).types(F64, &[F64, B32]).costs(Add64);
    t.add(Vop3, "v_trig_preop_f64", 372, 658).types(F64, &[F64, B32]).costs(Mul64);
    t.add(Vop3, "v_fma_f64", 332, 460).types(F64, &[F64; 3]).costs(Mul64);
    t.add(Vop3, "v_div_fixup_f64", 352, 479).types(F64, &[F64; 3]).costs(Mul64);
    t.add(Vop3, "v_div_scale_f64", 366, 481).types(F64, &[F64; 3]).costs(Mul64).mask_out();
    t.add(Vop3, "v_div_fmas_f64", 368, 483).types(F64, &[F64; 3]).costs(Mul64).reading(Implicit::VCC);
}

fn float16(t: &mut Table) {
    for (name, n) in [("rcp", 61), ("sqrt", 62), ("rsq", 63), ("log", 64), ("exp", 65), ("sin", 73), ("cos", 74)] {
        t.add(Vop1, format!("v_{name}_f16"), NO, n).types(F16, &[F16]).costs(Transcendental);
    }
    for (name, n) in [("frexp_mant", 66), ("floor", 68), ("ceil", 69), ("trunc", 70), ("rndne", 71), ("fract", 72)] {
        t.add(Vop1, format!("v_{name}_f16"), NO, n).types(F16, &[F16]);
    }
    t.add(Vop1, "v_frexp_exp_i16_f16", NO, 67).types(B16, &[F16]);
    for (name, n) in [("add", 31), ("sub", 32), ("subrev", 33), ("mul", 34), ("max", 45), ("min", 46)] {
        t.add(Vop2, format!("v_{name}_f16"), NO, n).types(F16, &[F16, F16]);
    }
    t.add(Vop2, "v_mac_f16", NO, 35).types(F16, &[F16, F16]).with(ACCUMULATES);
    t.add(Vop2, "v_madmk_f16", NO, 36).types(F16, &[F16; 3]).with(ONE_FORM);
    t.add(Vop2, "v_madak_f16", NO, 37).types(F16, &[F16; 3]).with(ONE_FORM);
    t.add(Vop2, "v_ldexp_f16", NO, 51).types(F16, &[F16, B32]);
    // gfx9 gave these mnemonics to new operations, which take `op_sel` and keep the other half of the destination.
    t.add(Vop3, "v_mad_legacy_f16", NO, 490).types(F16, &[F16; 3]).called(Gfx8, "v_mad_f16");
    t.add(Vop3, "v_fma_legacy_f16", NO, 494).types(F16, &[F16; 3]).called(Gfx8, "v_fma_f16");
    t.add(Vop3, "v_div_fixup_legacy_f16", NO, 495).types(F16, &[F16; 3]).called(Gfx8, "v_div_fixup_f16");
    for (name, n) in [("min3", 500), ("max3", 503), ("med3", 506), ("mad", 515), ("fma", 518), ("div_fixup", 519)] {
        t.add(Vop3, format!("v_{name}_f16"), NO, n).types(F16, &[F16; 3]).with(OP_SEL).since(Gfx9);
    }
}

fn bitwise(t: &mut Table) {
    for (n, name) in (0..).zip(["v_not_b32", "v_bfrev_b32", "v_ffbh_u32", "v_ffbl_b32", "v_ffbh_i32"]) {
        t.add(Vop1, name, 55 + n, 43 + n).types(B32, &[B32]);
    }
    for (name, old, new) in [
        ("v_lshr_b32", 21, NO),
        ("v_lshrrev_b32", 22, 16),
        ("v_ashr_i32", 23, NO),
        ("v_ashrrev_i32", 24, 17),
        ("v_lshl_b32", 25, NO),
        ("v_lshlrev_b32", 26, 18),
    ] {
        t.add(Vop2, name, old, new).types(B32, &[B32, B32]).shifts();
    }
    for (n, (name, logic)) in (0..).zip([("v_and_b32", Logic::And), ("v_or_b32", Logic::Or), ("v_xor_b32", Logic::Xor)])
    {
        t.add(Vop2, name, 27 + n, 19 + n).types(B32, &[B32, B32]).bitwise(logic);
    }
    t.add(Vop2, "v_xnor_b32", NO, 61).types(B32, &[B32, B32]).on_gfx9_with(Features::DL_INSTS).bitwise(Logic::Xnor);
    t.once_vop2("v_bfm_b32", 30, 659).types(B32, &[B32, B32]);
    t.once_vop2("v_bcnt_u32_b32", 34, 651).types(B32, &[B32, B32]);
    t.once_vop2("v_mbcnt_lo_u32_b32", 35, 652).types(B32, &[B32, B32]);
    t.once_vop2("v_mbcnt_hi_u32_b32", 36, 653).types(B32, &[B32, B32]);
    t.add(Vop3, "v_bfe_u32", 328, 456).types(B32, &[B32; 3]).with(PICKS_BYTES);
    t.add(Vop3, "v_bfe_i32", 329, 457).types(B32, &[B32; 3]).with(PICKS_BYTES);
    t.add(Vop3, "v_bfi_b32", 330, 458).types(B32, &[B32; 3]).passes(Blend(3));
    for (name, old, new) in [("v_alignbit_b32", 334, 462), ("v_alignbyte_b32", 335, 463), ("v_perm_b32", NO, 493)] {
        t.add(Vop3, name, old, new).types(B32, &[B32; 3]).passes(Blend(2)).with(PICKS_BYTES);
    }
    for (n, name) in (512..).zip(["v_lshl_or_b32", "v_and_or_b32", "v_or3_b32"]) {
        t.add(Vop3, name, NO, n).types(B32, &[B32; 3]).with(PICKS_BYTES).since(Gfx9);
    }
    for (n, (shift, suffix, ty)) in (0..).zip([("lshl", "b64", B64), ("lshr", "b64", B64), ("ashr", "i64", I64)]) {
        t.add(Vop3, format!("v_{shift}_{suffix}"), 353 + n, NO).types(ty, &[ty, B32]).costs(Add64).shifts();
        t.add(Vop3, format!("v_{shift}rev_{suffix}"), NO, 655 + n).types(ty, &[B32, ty]).costs(Add64).shifts();
    }
}

fn integer32(t: &mut Table) {
    for (n, (name, gfx7, gfx8)) in (0..).zip([
        ("v_add_co_u32", "v_add_i32", "v_add_u32"),
        ("v_sub_co_u32", "v_sub_i32", "v_sub_u32"),
        ("v_subrev_co_u32", "v_subrev_i32", "v_subrev_u32"),
    ]) {
        let row = t.add(Vop2, name, 37 + n, 25 + n).called(Gfx7, gfx7).called(Gfx8, gfx8);
        row.types(B32, &[B32, B32]).mask_out().with(SATURATES).cancels_if(n > 0);
        t.add(Vop2, gfx8, NO, 52 + n).types(B32, &[B32, B32]).with(SATURATES).since(Gfx9).cancels_if(n > 0);
    }
    for (n, (name, older)) in (0..).zip([
        ("v_addc_co_u32", "v_addc_u32"),
        ("v_subb_co_u32", "v_subb_u32"),
        ("v_subbrev_co_u32", "v_subbrev_u32"),
    ]) {
        t.add(Vop2, name, 40 + n, 28 + n).called(Gfx8, older).types(B32, &[B32, B32, Mask]).mask_out().with(SATURATES);
    }
    t.add(Vop3, "v_add_i32", NO, 668).types(B32, &[B32, B32]).with(SATURATES).since(Gfx9);
    t.add(Vop3, "v_sub_i32", NO, 669).types(B32, &[B32, B32]).with(SATURATES).since(Gfx9).with(Traits::CANCELS);
    t.add(Vop2, "v_mul_i32_i24", 9, 6).types(B32, &[B32, B32]).with(SATURATES).with(PICKS_BYTES);
    t.add(Vop2, "v_mul_hi_i32_i24", 10, 7).types(B32, &[B32, B32]).with(PICKS_BYTES);
    t.add(Vop2, "v_mul_u32_u24", 11, 8).types(B32, &[B32, B32]).with(SATURATES).with(PICKS_BYTES);
    t.add(Vop2, "v_mul_hi_u32_u24", 12, 9).types(B32, &[B32, B32]).with(PICKS_BYTES);
    for (n, name) in (0..).zip(["v_min_i32", "v_max_i32", "v_min_u32", "v_max_u32"]) {
        t.add(Vop2, name, 17 + n, 12 + n).types(B32, &[B32, B32]);
    }
    for (name, old, new) in [("min3", 338, 465), ("max3", 341, 468), ("med3", 344, 471)] {
        t.add(Vop3, format!("v_{name}_i32"), old, new).types(B32, &[B32; 3]);
        t.add(Vop3, format!("v_{name}_u32"), old + 1, new + 1).types(B32, &[B32; 3]);
    }
    t.add(Vop3, "v_mad_i32_i24", 322, 450).types(B32, &[B32; 3]).with(SATURATES).with(PICKS_BYTES);
    t.add(Vop3, "v_mad_u32_u24", 323, 451).types(B32, &[B32; 3]).with(SATURATES).with(PICKS_BYTES);
    for (name, old, new) in [("lo_u32", 361, 645), ("hi_u32", 362, 646), ("lo_i32", 363, NO), ("hi_i32", 364, 647)] {
        t.add(Vop3, format!("v_mul_{name}"), old, new).types(B32, &[B32, B32]).costs(Mul32);
    }
    for (name, old, new, ty) in [("v_mad_u64_u32", 374, 488, B64), ("v_mad_i64_i32", 375, 489, I64)] {
        t.add(Vop3, name, old, new)
            .types(ty, &[B32, B32, ty])
            .mask_out()
            .with(SATURATES)
            .costs(ValuQuarter)
            .since(Gfx7)
            .passes(ByDword);
    }
    t.add(Vop3, "v_xad_u32", NO, 499).types(B32, &[B32; 3]).since(Gfx9);
    t.add(Vop3, "v_lshl_add_u32", NO, 509).types(B32, &[B32; 3]).with(PICKS_BYTES).since(Gfx9);
    t.add(Vop3, "v_add_lshl_u32", NO, 510).types(B32, &[B32; 3]).with(PICKS_BYTES).since(Gfx9);
    t.add(Vop3, "v_add3_u32", NO, 511).types(B32, &[B32; 3]).since(Gfx9);
}

fn integer16(t: &mut Table) {
    for (n, name) in (38..).zip(["v_add_u16", "v_sub_u16", "v_subrev_u16"]) {
        t.add(Vop2, name, NO, n).types(B16, &[B16, B16]).with(SATURATES).cancels_if(n > 38);
    }
    let shifts = (41..).zip(["v_mul_lo_u16", "v_lshlrev_b16", "v_lshrrev_b16", "v_ashrrev_i16"]);
    for (n, name) in shifts.chain((47..).zip(["v_max_u16", "v_max_i16", "v_min_u16", "v_min_i16"])) {
        t.add(Vop2, name, NO, n).types(B16, &[B16, B16]);
    }
    t.add(Vop3, "v_mad_legacy_u16", NO, 491).types(B16, &[B16; 3]).with(SATURATES).called(Gfx8, "v_mad_u16");
    t.add(Vop3, "v_mad_legacy_i16", NO, 492).types(B16, &[B16; 3]).with(SATURATES).called(Gfx8, "v_mad_i16");
    for (name, n, dst, sources) in [
        ("v_mad_u32_u16", 497, B32, &[B16, B16, B32][..]),
        ("v_mad_i32_i16", 498, B32, &[B16, B16, B32]),
        ("v_min3_i16", 501, B16, &[B16; 3]),
        ("v_min3_u16", 502, B16, &[B16; 3]),
        ("v_max3_i16", 504, B16, &[B16; 3]),
        ("v_max3_u16", 505, B16, &[B16; 3]),
        ("v_med3_i16", 507, B16, &[B16; 3]),
        ("v_med3_u16", 508, B16, &[B16; 3]),
        ("v_mad_u16", 516, B16, &[B16; 3]),
        ("v_mad_i16", 517, B16, &[B16; 3]),
        ("v_add_i16", 670, B16, &[B16, B16]),
        ("v_sub_i16", 671, B16, &[B16, B16]),
    ] {
        t.add(Vop3, name, NO, n).types(dst, sources).with(OP_SEL | SATURATES).since(Gfx9);
    }
}

fn media(t: &mut Table) {
    t.add(Vop3, "v_lerp_u8", 333, 461).types(B32, &[B32; 3]);
    for (n, name) in (0..).zip(["v_sad_u8", "v_sad_hi_u8", "v_sad_u16", "v_sad_u32"]) {
        t.add(Vop3, name, 346 + n, 473 + n).types(B32, &[B32; 3]).with(SATURATES).with(PICKS_BYTES);
    }
    t.add(Vop3, "v_msad_u8", 369, 484).types(B32, &[B32; 3]).with(SATURATES);
    t.add(Vop3, "v_qsad_pk_u16_u8", 370, 485).quad_sad(B64).called(Gfx6, "v_qsad_u8");
    t.add(Vop3, "v_mqsad_pk_u16_u8", 371, 486).quad_sad(B64);
    t.add(Vop3, "v_mqsad_u32_u8", 373, 487).quad_sad(B128).since(Gfx7);
}

fn packed(t: &mut Table) {
    let integers = "mad_i16 mul_lo_u16 add_i16 sub_i16 lshlrev_b16 lshrrev_b16 ashrrev_i16 max_i16 min_i16 \
                    mad_u16 add_u16 sub_u16 max_u16 min_u16";
    for (n, name) in (0..).zip(integers.split(' ')) {
        let sources = if name.starts_with("mad") { &[B16x2; 3][..] } else { &[B16x2; 2] };
        t.add(Vop3p, format!("v_pk_{name}"), NO, n).types(B16x2, sources).with(SATURATES).since(Gfx9);
    }
    t.add(Vop3p, "v_pk_fma_f16", NO, 14).types(F16x2, &[F16x2; 3]).since(Gfx9);
    for (n, name) in (15..).zip(["add", "mul", "min", "max"]) {
        t.add(Vop3p, format!("v_pk_{name}_f16"), NO, n).types(F16x2, &[F16x2; 2]).since(Gfx9);
    }
    for (stem, feature) in [("v_mad_mix", Features::MAD_MIX_INSTS), ("v_fma_mix", Features::FMA_MIX_INSTS)] {
        t.add(Vop3p, format!("{stem}_f32"), NO, 32).types(F32, &[Mix; 3]).on_gfx9_with(feature);
        t.add(Vop3p, format!("{stem}lo_f16"), NO, 33).types(F16, &[Mix; 3]).with(READS_DST).on_gfx9_with(feature);
        t.add(Vop3p, format!("{stem}hi_f16"), NO, 34).types(F16, &[Mix; 3]).with(READS_DST).on_gfx9_with(feature);
    }
    t.add(Vop3p, "v_dot2_f32_f16", NO, 35)
        .types(F32, &[F16x2, F16x2, F32])
        .with(Traits::DOT)
        .on_gfx9_with(Features::DL_INSTS);
    for (n, name) in (38..).zip(["2_i32_i16", "2_u32_u16", "4_i32_i8", "4_u32_u8", "8_i32_i4", "8_u32_u4"]) {
        let ty = if name.starts_with('2') { B16x2 } else { B32 };
        let row = t.add(Vop3p, format!("v_dot{name}"), NO, n).types(B32, &[ty, ty, B32]);
        row.with(SATURATES | PICKS_BYTES | Traits::DOT).on_gfx9_with(Features::DL_INSTS);
    }
}

fn interpolation(t: &mut Table) {
    t.add(Vintrp, "v_interp_p1_f32", 0, 0).types(F32, &[F32]).interpolates();
    t.add(Vintrp, "v_interp_p2_f32", 1, 1).types(F32, &[F32]).interpolates().with(READS_DST);
    t.add(Vintrp, "v_interp_mov_f32", 2, 2).types(F32, &[B32]).interpolates();
    t.add(Vop3, "v_interp_p1ll_f16", NO, 628).types(F32, &[F32]).interpolates();
    t.add(Vop3, "v_interp_p1lv_f16", NO, 629).types(F32, &[F32]).source(2, F16).interpolates();
    let legacy = t.add(Vop3, "v_interp_p2_legacy_f16", NO, 630).called(Gfx8, "v_interp_p2_f16");
    legacy.types(F16, &[F32]).source(2, F32).interpolates();
    t.add(Vop3, "v_interp_p2_f16", NO, 631).types(F16, &[F32]).source(2, F32).interpolates().with(OP_SEL).since(Gfx9);
}

impl Table {
    /// An operation that gfx8 moved from VOP2 to VOP3.
    fn once_vop2(&mut self, name: &str, old: u16, new: u16) -> &mut Row {
        let row = self.add(Vop3, name, old, new);
        row.opcodes[..Gfx8 as usize].iter_mut().flatten().for_each(|opcode| opcode.format = Vop2);
        row
    }
}

impl Row {
    fn on_gfx9_with(&mut self, features: Features) -> &mut Row {
        self.since(Gfx9).needing(features)
    }

    fn quad_sad(&mut self, sums: super::Type) -> &mut Row {
        self.types(sums, &[B64, B32, sums]).with(SATURATES).costs(ValuQuarter)
    }

    fn interpolates(&mut self) -> &mut Row {
        self.imm(Immediate::Attribute).reading(Implicit::M0).costs(Interpolate).dropped_by(Features::GFX90A_INSTS)
    }
}
