//! The published measurements of the CDNA chips, and the rules that only they have.

use super::published::{chase_cycles, compare};
use super::*;

const PRODUCT: &str = "v_mfma_f32_16x16x16_bf16 v[8:11], v[4:5], v[6:7], v[8:11]";

#[test]
fn published_chains() {
    let steps = [
        (4.47, "v_fmac_f32 v2, v2, v3", 1.0),
        (2.40, "v_pk_fma_f32 v[2:3], v[2:3], v[4:5], v[4:5]", 2.0),
        (4.80, "v_fma_f64 v[2:3], v[2:3], v[4:5], v[4:5]", 1.0),
        (9.46, "v_mul_lo_u32 v2, v2, v3\nv_add_u32 v2, v2, v3", 1.0),
    ];
    let figures = steps.map(|(published, step, elements)| (published, simd_cycles("gfx90a", step) / elements));
    compare(0.17, [("21 | gfx90a: chains of f32 · f32 pairs · f64 · i32".into(), figures.into())]);
}

#[test]
fn published_latencies() {
    let chase =
        |cpu, figures: &[(f64, u32)]| figures.iter().map(|&(it, kib)| (it, chase_cycles(cpu, kib << 10))).collect();
    compare(
        0.25,
        [
            ("22 | gfx90a: L1 · L2 · memory".into(), chase("gfx90a", &[(128.0, 2), (252.0, 48), (588.0, 256)])),
            (
                "23 | gfx942: L1 · L2 · Infinity Cache · memory".into(),
                chase("gfx942", &[(118.0, 2), (214.0, 60), (457.0, 192), (876.0, 256)]),
            ),
        ],
    );
}

/// The cycles and conflict cycles of 64 reads by one wavefront.
fn reads(cpu: &str, read: &str, stride: u32) -> (f64, u64) {
    let run = |count| {
        let body = format!("{}\n{}", strided(stride), format!("{read}\n").repeat(count));
        Experiment::with_lds(cpu, &body, 1, 1, 65536).run().1
    };
    let timing = run(64);
    ((timing.cycles - run(0).cycles) as f64, timing.lds.conflict_cycles / 64)
}

#[test]
fn published_strides() {
    let percentages = |cpu, read, first: u32, published: &[f64]| {
        let own: Vec<_> = (0..published.len()).map(|step| reads(cpu, read, first << step).0).collect();
        let share = |all: &[f64], step: usize| (1000.0 * all[step] / all[5]).round() / 10.0;
        (0..own.len()).map(|step| (share(published, step), share(&own, step))).collect()
    };
    let narrow = "ds_read_b32 v4, v1";
    assert_eq!([4, 8, 16, 32, 64, 128].map(|stride| reads("gfx942", narrow, stride).1), [0, 2, 6, 14, 30, 62]);
    let published = [501.0, 570.0, 957.0, 1833.0, 3512.0, 6810.0];
    compare(
        0.15,
        [("24 | gfx942: b32 at 4 to 128 bytes, % of the sixth".into(), percentages("gfx942", narrow, 4, &published))],
    );
    let published = [583.0, 819.0, 1490.0, 2759.0, 5090.0, 10025.0, 10014.0];
    let figures = percentages("gfx950", "ds_read_b64 v[4:5], v1", 8, &published);
    compare(0.25, [("25 | gfx950: b64 at 8 to 512 bytes, % of the sixth".into(), figures)]);
}

#[test]
fn published_issue_beside_the_matrix_unit() {
    let add = "\nv_add_f32 v2, v3, v3";
    let beside = [
        (16.0, String::new()),
        (16.0, add.repeat(3)),
        (20.0, add.repeat(4)),
        (20.0, "\nv_exp_f32 v2, v3".into()),
        (28.0, "\nv_pk_add_f32 v[2:3], v[12:13], v[12:13]".into()),
    ];
    let figures =
        beside.map(|(published, rest)| (published, cycles_per_step("gfx942", "", &format!("{PRODUCT}{rest}"), 1)));
    compare(
        0.15,
        [("26 | gfx942: an MFMA alone · with 3 adds · 4 · `v_exp_f32` · `v_pk_add_f32`".into(), figures.into())],
    );
    let long = |setup| cycles_per_step("gfx942", setup, "v_fma_f32 v2, v3, v3, v3", 1);
    let figures = vec![(4.0, long(".p2align 3")), (5.0, long(".p2align 3\ns_nop 0"))];
    compare(0.2, [("27 | gfx942: 8-byte instructions, aligned · not".into(), figures)]);
}

#[test]
fn another_wavefront_adds_beside_an_mfma() {
    let cycles = |adds: usize, steps: usize| {
        let body = format!(
            "v_readfirstlane_b32 s1, v0\ns_cmpk_lt_u32 s1, 256\ns_cbranch_scc1 add\n{}s_endpgm\nadd:\n{}",
            format!("{PRODUCT}\n").repeat(steps),
            "v_add_f32 v2, v3, v3\n".repeat(adds * steps)
        );
        Experiment::new("gfx942", &body, 1, 8).cycles() as f64
    };
    let per_step = |adds| (cycles(adds, 400) - cycles(adds, 200)) / 200.0;
    assert!(per_step(3) <= 16.0 * 1.15 && per_step(4) >= 20.0, "{} {}", per_step(3), per_step(4));
}

#[test]
fn f32_products_of_gfx942_keep_the_vector_alu() {
    let step = "v_mfma_f32_16x16x4_f32 v[8:11], v4, v6, v[8:11]\nv_add_f32 v2, v3, v3";
    assert_eq!(cycles_per_step("gfx942", "", step, 1), 36.0);
}

#[test]
fn a_line_that_one_unit_fetched_is_a_hit_for_those_of_its_die() {
    let body = "v_lshlrev_b32 v1, 2, v0\nbuffer_load_dword v2, v1, s[4:7], 0 offen";
    let misses = |cpu, threads| {
        let mut experiment = Experiment::new(cpu, body, 32, 1);
        experiment.dispatch.threads = threads;
        let timing = experiment.run().1;
        (timing.traffic.l2_misses, timing.cycles)
    };
    assert_eq!(["gfx906", "gfx90a", "gfx942"].map(|cpu| misses(cpu, 1).0), [32 * 4, 4, 8 * 4]);
    assert_eq!(misses("gfx942", 1), misses("gfx942", 3));
}
