//! Scalar arithmetic and control: SOP2, SOPK, SOP1, SOPC and SOPP.

use super::Generation::*;
use super::{
    Cost, Counters, DataFlow::*, Flow, Format::*, Immediate, Implicit, Logic, NO, Row, Table, Traits, Type::*, after,
};

const SCC: Implicit = Implicit::SCC;
const EXEC: Implicit = Implicit::EXEC;
const M0: Implicit = Implicit::M0;
const LOGIC: [(&str, Logic); 8] = [
    ("and", Logic::And),
    ("or", Logic::Or),
    ("xor", Logic::Xor),
    ("andn2", Logic::Andn2),
    ("orn2", Logic::Orn2),
    ("nand", Logic::Nand),
    ("nor", Logic::Nor),
    ("xnor", Logic::Xnor),
];

pub(super) fn add(t: &mut Table) {
    two_sources(t);
    one_source(t);
    with_constant(t);
    jumps(t);
    control(t);
}

fn two_sources(t: &mut Table) {
    for (n, name) in (0..).zip(["s_add_u32", "s_sub_u32", "s_add_i32", "s_sub_i32"]) {
        t.add(Sop2, name, n, n).types(B32, &[B32, B32]).writing(SCC).cancels_if(n % 2 == 1);
    }
    t.add(Sop2, "s_addc_u32", 4, 4).types(B32, &[B32, B32]).reading(SCC).writing(SCC);
    t.add(Sop2, "s_subb_u32", 5, 5).types(B32, &[B32, B32]).reading(SCC).writing(SCC);
    for (n, name) in (6..).zip(["s_min_i32", "s_min_u32", "s_max_i32", "s_max_u32"]) {
        t.add(Sop2, name, n, n).types(B32, &[B32, B32]).writing(SCC);
    }
    t.add(Sop2, "s_cselect_b32", 10, 10).types(B32, &[B32, B32]).reading(SCC).passes(Select);
    t.add(Sop2, "s_cselect_b64", 11, 11).types(B64, &[B64, B64]).reading(SCC).passes(Select);
    for (n, (name, logic)) in (0..).zip(LOGIC) {
        t.add(Sop2, format!("s_{name}_b32"), 14 + 2 * n, 12 + 2 * n)
            .types(B32, &[B32, B32])
            .writing(SCC)
            .bitwise(logic);
        t.add(Sop2, format!("s_{name}_b64"), 15 + 2 * n, 13 + 2 * n)
            .types(B64, &[B64, B64])
            .writing(SCC)
            .bitwise(logic);
    }
    t.add(Sop2, "s_lshl_b32", 30, 28).types(B32, &[B32, B32]).writing(SCC).shifts();
    t.add(Sop2, "s_lshl_b64", 31, 29).types(B64, &[B64, B32]).writing(SCC).shifts();
    t.add(Sop2, "s_lshr_b32", 32, 30).types(B32, &[B32, B32]).writing(SCC).shifts();
    t.add(Sop2, "s_lshr_b64", 33, 31).types(B64, &[B64, B32]).writing(SCC).shifts();
    t.add(Sop2, "s_ashr_i32", 34, 32).types(B32, &[B32, B32]).writing(SCC).shifts();
    t.add(Sop2, "s_ashr_i64", 35, 33).types(I64, &[I64, B32]).writing(SCC).shifts();
    t.add(Sop2, "s_bfm_b32", 36, 34).types(B32, &[B32, B32]);
    t.add(Sop2, "s_bfm_b64", 37, 35).types(B64, &[B32, B32]);
    t.add(Sop2, "s_mul_i32", 38, 36).types(B32, &[B32, B32]);
    t.add(Sop2, "s_bfe_u32", 39, 37).types(B32, &[B32, B32]).writing(SCC).passes(Blend(1)).with(Traits::PICKS_BYTES);
    t.add(Sop2, "s_bfe_i32", 40, 38).types(B32, &[B32, B32]).writing(SCC).passes(Blend(1)).with(Traits::PICKS_BYTES);
    t.add(Sop2, "s_bfe_u64", 41, 39).types(B64, &[B64, B32]).writing(SCC).passes(Blend(1)).with(Traits::PICKS_BYTES);
    t.add(Sop2, "s_bfe_i64", 42, 40).types(I64, &[I64, B32]).writing(SCC).passes(Blend(1)).with(Traits::PICKS_BYTES);
    t.add(Sop2, "s_absdiff_i32", 44, 42).types(B32, &[B32, B32]).writing(SCC);
    t.add(Sop2, "s_mul_hi_u32", NO, 44).types(B32, &[B32, B32]).since(Gfx9);
    t.add(Sop2, "s_mul_hi_i32", NO, 45).types(B32, &[B32, B32]).since(Gfx9);
    for n in 1..=4 {
        t.add(Sop2, format!("s_lshl{n}_add_u32"), NO, 45 + n)
            .types(B32, &[B32, B32])
            .writing(SCC)
            .since(Gfx9)
            .with(Traits::PICKS_BYTES);
    }
    for (n, halves) in (50..).zip(["ll", "lh", "hh"]) {
        t.add(Sop2, format!("s_pack_{halves}_b32_b16"), NO, n).types(B32, &[B32, B32]).since(Gfx9).passes(Blend(2));
    }
    t.add(Sopc, "s_bitcmp0_b32", 12, 12).types(None, &[B32, B32]).writing(SCC);
    t.add(Sopc, "s_bitcmp1_b32", 13, 13).types(None, &[B32, B32]).writing(SCC);
    t.add(Sopc, "s_bitcmp0_b64", 14, 14).types(None, &[B64, B32]).writing(SCC);
    t.add(Sopc, "s_bitcmp1_b64", 15, 15).types(None, &[B64, B32]).writing(SCC);
}

fn one_source(t: &mut Table) {
    // Each of these has a 32-bit form, and a 64-bit one at the next number.
    for (n, (bits, ty)) in [("b32", B32), ("b64", B64)].into_iter().enumerate() {
        let name = |stem: &str| format!("s_{stem}_{bits}");
        let at = |number| after(number, n);
        t.add(Sop1, name("mov"), at(3), at(0)).types(ty, &[ty]).passes(Move);
        t.add(Sop1, name("cmov"), at(5), at(2)).types(ty, &[ty]).reading(SCC).with(Traits::READS_DST);
        t.add(Sop1, name("not"), at(7), at(4)).types(ty, &[ty]).writing(SCC).bitwise(Logic::Not);
        t.add(Sop1, name("wqm"), at(9), at(6)).types(ty, &[ty]).writing(SCC);
        t.add(Sop1, name("brev"), at(11), at(8)).types(ty, &[ty]);
        t.add(Sop1, name("bcnt0_i32"), at(13), at(10)).types(B32, &[ty]).writing(SCC);
        t.add(Sop1, name("bcnt1_i32"), at(15), at(12)).types(B32, &[ty]).writing(SCC);
        t.add(Sop1, name("ff0_i32"), at(17), at(14)).types(B32, &[ty]);
        t.add(Sop1, name("ff1_i32"), at(19), at(16)).types(B32, &[ty]);
        t.add(Sop1, name("flbit_i32"), at(21), at(18)).types(B32, &[ty]);
        t.add(Sop1, name("bitset0"), at(27), at(24)).types(ty, &[B32]).with(Traits::READS_DST);
        t.add(Sop1, name("bitset1"), at(29), at(26)).types(ty, &[B32]).with(Traits::READS_DST);
        t.add(Sop1, name("quadmask"), at(44), at(40)).types(ty, &[ty]).writing(SCC);
        let relative_source = Traits::RELATIVE_SRC | Traits::REGISTER_SRC;
        t.add(Sop1, name("movrels"), at(46), at(42)).types(ty, &[ty]).reading(M0).with(relative_source).passes(Move);
        t.add(Sop1, name("movreld"), at(48), at(44))
            .types(ty, &[ty])
            .reading(M0)
            .with(Traits::RELATIVE_DST)
            .passes(Move);
    }
    t.add(Sop1, "s_flbit_i32", 23, 20).types(B32, &[B32]);
    t.add(Sop1, "s_flbit_i32_i64", 24, 21).types(B32, &[I64]);
    t.add(Sop1, "s_sext_i32_i8", 25, 22).types(B32, &[B32]).with(Traits::PICKS_BYTES);
    t.add(Sop1, "s_sext_i32_i16", 26, 23).types(B32, &[B32]).with(Traits::PICKS_BYTES);
    t.add(Sop1, "s_getpc_b64", 31, 28).types(B64, &[]);
    t.add(Sop1, "s_abs_i32", 52, 48).types(B32, &[B32]).writing(SCC);
    t.add(Sop1, "s_bitreplicate_b64_b32", NO, 55).types(B64, &[B32]).since(Gfx9);
    for (n, (name, logic)) in (0..).zip(LOGIC) {
        t.add(Sop1, format!("s_{name}_saveexec_b64"), 36 + n, 32 + n).changes_exec().bitwise(logic);
    }
    t.add(Sop1, "s_andn1_saveexec_b64", NO, 51).changes_exec().bitwise(Logic::Andn1).since(Gfx9);
    t.add(Sop1, "s_orn1_saveexec_b64", NO, 52).changes_exec().bitwise(Logic::Orn1).since(Gfx9);
    t.add(Sop1, "s_andn1_wrexec_b64", NO, 53).changes_exec().since(Gfx9);
    t.add(Sop1, "s_andn2_wrexec_b64", NO, 54).changes_exec().since(Gfx9);
}

fn with_constant(t: &mut Table) {
    let signed = Immediate::Signed;
    let hwreg = Immediate::Hwreg;
    let updates = Traits::READS_DST;
    t.add(Sopk, "s_movk_i32", 0, 0).types(B32, &[]).imm(signed);
    t.add(Sopk, "s_cmovk_i32", 2, 1).types(B32, &[]).imm(signed).with(updates).reading(SCC);
    t.add(Sopk, "s_addk_i32", 15, 14).types(B32, &[]).imm(signed).with(updates).writing(SCC).with(Traits::ACCUMULATES);
    t.add(Sopk, "s_mulk_i32", 16, 15).types(B32, &[]).imm(signed).with(updates).with(Traits::ACCUMULATES);
    t.add(Sopk, "s_getreg_b32", 18, 17).types(B32, &[]).imm(hwreg);
    t.add(Sopk, "s_setreg_b32", 19, 18).types(None, &[B32]).imm(hwreg).costs(Cost::SaluSlow);
    t.add(Sopk, "s_setreg_imm32_b32", 21, 20).types(None, &[B32]).imm(hwreg).costs(Cost::SaluSlow);
}

fn jumps(t: &mut Table) {
    t.add(Sopp, "s_branch", 2, 2).branches(Flow::Jump);
    for (n, name, state) in [
        (4, "scc0", SCC),
        (5, "scc1", SCC),
        (6, "vccz", Implicit::VCC),
        (7, "vccnz", Implicit::VCC),
        (8, "execz", EXEC),
        (9, "execnz", EXEC),
    ] {
        t.add(Sopp, format!("s_cbranch_{name}"), n, n).branches(Flow::Conditional).reading(state);
    }
    for (n, name) in (23..).zip(["cdbgsys", "cdbguser", "cdbgsys_or_user", "cdbgsys_and_user"]) {
        t.add(Sopp, format!("s_cbranch_{name}"), n, n).branches(Flow::Conditional);
    }
    t.add(Sopk, "s_call_b64", NO, 21).types(B64, &[]).branches(Flow::Call).since(Gfx9);
    t.add(Sop1, "s_setpc_b64", 32, 29).types(None, &[B64]).goes(Flow::Indirect).with(Traits::REGISTER_SRC);
    t.add(Sop1, "s_swappc_b64", 33, 30).types(B64, &[B64]).goes(Flow::Call);
    t.add(Sop1, "s_rfe_b64", 34, 31).types(None, &[B64]).goes(Flow::Indirect).with(Traits::REGISTER_SRC);
    t.add(Sop2, "s_rfe_restore_b64", NO, 43).types(None, &[B64, B32]).goes(Flow::Indirect);
    for row in [
        (Sopk, "s_cbranch_i_fork", 17, 16, &[B64][..]),
        (Sop2, "s_cbranch_g_fork", 43, 41, &[B64, B64]),
        (Sop1, "s_cbranch_join", 50, 46, &[B32]),
    ] {
        let (format, name, old, new, sources) = row;
        let row = t.add(format, name, old, new).types(None, sources).reading(EXEC).writing(EXEC);
        match format {
            Sopk => row.branches(Flow::Conditional),
            _ => row.goes(Flow::Indirect),
        };
    }
}

fn control(t: &mut Table) {
    for (name, old, new) in [
        ("s_nop", 0, 0),
        ("s_setkill", 11, 11),
        ("s_sethalt", 13, 13),
        ("s_sleep", 14, 14),
        ("s_setprio", 15, 15),
        ("s_trap", 18, 18),
        ("s_incperflevel", 20, 20),
        ("s_decperflevel", 21, 21),
    ] {
        t.add(Sopp, name, old, new).imm(Immediate::Unsigned);
    }
    t.add(Sopp, "s_endpgm", 1, 1).imm(Immediate::Unsigned).flow = Flow::End;
    t.add(Sopp, "s_endpgm_saved", NO, 27).flow = Flow::End;
    t.add(Sopp, "s_endpgm_ordered_ps_done", NO, 30).since(Gfx9).flow = Flow::End;
    t.add(Sopp, "s_wakeup", NO, 3);
    t.add(Sopp, "s_barrier", 10, 10);
    t.add(Sopp, "s_waitcnt", 12, 12).imm(Immediate::Waitcnt);
    for (n, name) in [(16, "s_sendmsg"), (17, "s_sendmsghalt")] {
        t.add(Sopp, name, n, n).imm(Immediate::Sendmsg).reading(M0).costs(Cost::Message).counters = Counters::LGKM;
    }
    t.add(Sopp, "s_icache_inv", 19, 19);
    t.add(Sopp, "s_ttracedata", 22, 22).reading(M0);
    t.add(Sopc, "s_setvskip", 16, 16).types(None, &[B32, B32]);
    t.add(Sopc, "s_set_gpr_idx_on", NO, 17).types(None, &[B32]).imm(Immediate::IndexMode).reading(M0).writing(M0);
    t.add(Sop1, "s_set_gpr_idx_idx", NO, 50).types(None, &[B32]).reading(M0).writing(M0);
    t.add(Sopp, "s_set_gpr_idx_mode", NO, 29).imm(Immediate::IndexMode).reading(M0).writing(M0).costs(Cost::Salu);
    t.add(Sopp, "s_set_gpr_idx_off", NO, 28).costs(Cost::Salu);
}

impl Row {
    fn changes_exec(&mut self) -> &mut Row {
        self.types(B64, &[B64]).reading(EXEC).writing(EXEC | SCC).costs(Cost::SaluSlow)
    }

    fn goes(&mut self, flow: Flow) -> &mut Row {
        self.flow = flow;
        self.costs(Cost::Branch)
    }

    fn branches(&mut self, flow: Flow) -> &mut Row {
        self.imm(Immediate::Branch).goes(flow)
    }
}
