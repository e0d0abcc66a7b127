//! Repeats the published measurements of `docs/hardware.md` on the model. Each gives a row of a table in
//! `docs/timing.md`, which must be there.

use super::*;

/// Checks that the manual has these rows, and that each figure is within `tolerance` of the published one.
#[track_caller]
pub(super) fn compare(tolerance: f64, rows: impl IntoIterator<Item = (String, Vec<(f64, f64)>)>) {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/timing.md")).unwrap();
    let mut missing = String::new();
    let mut worst_of_all = 0f64;
    for (title, figures) in rows {
        let spell = |figure: f64| format!("{figure:.2}").trim_end_matches('0').trim_end_matches('.').to_owned();
        let column = |side: fn(&(f64, f64)) -> f64| figures.iter().map(side).map(spell).collect::<Vec<_>>().join(" · ");
        let worst = figures.iter().map(|(published, model)| (model / published - 1.0).abs()).fold(0.0, f64::max);
        let row = format!("| {title} | {} | {} | {:.0}% |\n", column(|f| f.0), column(|f| f.1), worst * 100.0);
        missing.extend((!manual.replace('\r', "").contains(&row)).then_some(row));
        worst_of_all = worst_of_all.max(worst);
    }
    assert!(missing.is_empty(), "docs/timing.md lacks these rows:\n{missing}");
    assert!(worst_of_all <= tolerance, "{worst_of_all}");
}

#[test]
fn arithmetic_chains() {
    let chips: [(&str, &str, &[f64]); 7] = [
        ("1", "gfx600", &[4.83, 20.3, 22.7]),
        ("2", "gfx701", &[4.07, 8.11, 12.15]),
        ("3", "gfx702", &[4.03, 32.1, 12.04]),
        ("4", "gfx803", &[4.32, 64.5, 22.95]),
        ("5", "gfx803", &[4.05, 64.2, 20.1, 4.06]),
        ("6", "gfx906", &[4.10, 8.41, 12.5, 2.14]),
        ("7", "gfx908", &[4.14, 8.30, 12.5]),
    ];
    compare(
        0.25,
        chips.map(|(number, cpu, published)| {
            let add = match cpu {
                "gfx906" | "gfx908" => "v_add_u32 v2, v2, v3",
                "gfx803" => "v_add_u32 v2, vcc, v2, v3",
                _ => "v_add_i32 v2, vcc, v2, v3",
            };
            let half =
                if cpu == "gfx906" { ("v_pk_fma_f16 v2, v2, v3, v3", 2.0) } else { ("v_mac_f16 v2, v2, v3", 1.0) };
            let integer = format!("v_mul_lo_u32 v2, v2, v3\n{add}");
            let steps = [
                ("v_mac_f32 v2, v2, v3", 1.0),
                ("v_fma_f64 v[2:3], v[2:3], v[4:5], v[4:5]", 1.0),
                (&integer, 1.0),
                half,
            ];
            let figure = |(&published, (step, elements))| (published, simd_cycles(cpu, step) / elements);
            (format!("{number} | {cpu}"), published.iter().zip(steps).map(figure).collect())
        }),
    );
}

/// The cycles of one unit for each load of `dwords`, as every lane sums loads at `(start + i) * width`.
fn load_cycles(cpu: &str, pattern: &str, dwords: u32) -> f64 {
    let cycles = |loads: u32| {
        let start =
            if pattern == "linear" { "v_mov_b32 v1, v0" } else { "v_mul_u32_u24 v1, 3, v0\nv_and_b32 v1, 15, v1" };
        let mut body = format!("{start}\nv_mul_u32_u24 v1, {}, v1\n", 4 * dwords);
        let registers = |file, first: u32, count| format!("{file}[{first}:{}]", first + count - 1);
        let suffix = |count| if count == 1 { String::new() } else { format!("x{count}") };
        // A compiler keeps several loads in flight. There is no scalar load of three dwords.
        for pair in (0..loads).step_by(2) {
            for (load, offset) in [(0, pair * dwords), (1, (pair + 1) * dwords)] {
                let scalar = |first, count| {
                    let to = registers("s", 12 + 4 * load + first, count);
                    let at = offset + first;
                    format!("s_buffer_load_dword{} {to}, s[4:7], {at}\n", suffix(count))
                };
                body += &match (pattern, dwords) {
                    ("uniform", 3) => scalar(0, 2) + &scalar(2, 1),
                    ("uniform", _) => scalar(0, dwords),
                    _ => {
                        let to = registers("v", 8 + 4 * load, dwords);
                        format!("buffer_load_dword{} {to}, v1, s[4:7], 0 offen offset:{}\n", suffix(dwords), 4 * offset)
                    }
                };
            }
            body += "s_waitcnt vmcnt(0) lgkmcnt(0)\n";
            let (file, first) = if pattern == "uniform" { ("s", 12) } else { ("v", 8) };
            for index in (0..2).flat_map(|load| (0..dwords).map(move |dword| first + 4 * load + dword)) {
                body += &format!("v_add_f32 v2, {file}{index}, v2\n");
            }
        }
        let mut experiment = Experiment::with_lds(cpu, &body, 40, 4, 0);
        experiment.overrides.compute_units = 4.try_into().ok();
        // Four units share a scalar cache, and all do the same.
        let launch = experiment.launch();
        let model = Model::new(&launch, &experiment.overrides);
        let machine = launch.attach(&mut experiment.buffers);
        let mut unit = ComputeUnit::new(&machine, &model, 0, None);
        unit.run(&machine, &model, (u64::MAX, u32::MAX), &mut (), None).unwrap();
        unit.cycle() as f64
    };
    (cycles(48) - cycles(16)) / 32.0 / 40.0
}

#[test]
fn loads_that_hit_in_the_caches() {
    let rows = [
        (8, "gfx702", "linear", [11.55, 49.63, 44.14, 44.21]),
        (9, "gfx702", "scattered", [44.15, 49.65, 88.18, 49.35]),
        (10, "gfx702", "uniform", [10.32, 11.50, 16.99, 22.47]),
        (11, "gfx803", "linear", [11.12, 48.24, 42.91, 42.93]),
        (12, "gfx803", "scattered", [42.91, 48.24, 85.68, 47.94]),
        (13, "gfx900", "linear", [6.68, 21.54, 22.02, 20.91]),
        (14, "gfx900", "scattered", [22.15, 22.44, 43.44, 23.51]),
    ];
    let cycles = rows.map(|(_, cpu, pattern, _)| [1, 2, 3, 4].map(|dwords| load_cycles(cpu, pattern, dwords)));
    compare(
        0.33,
        rows.iter().zip(&cycles).map(|((number, cpu, pattern, times), own)| {
            let linear = rows.iter().position(|row| row.1 == *cpu).unwrap();
            let ratios = times.iter().zip(own).map(|(time, own)| (time / rows[linear].3[0], own / cycles[linear][0]));
            (format!("{number} | {cpu}, {pattern}"), ratios.collect())
        }),
    );
}

/// One lane follows pointers round `bytes` of memory, a line at a time.
pub(super) fn chase_cycles(cpu: &str, bytes: u32) -> f64 {
    let cycles = |rounds: u32| {
        let body = format!(
            "s_mov_b64 exec, 1\ns_mov_b32 s1, {}\nagain:\ns_waitcnt vmcnt(0)\nbuffer_load_dword v0, v0, s[4:7], 0 offen\n\
             s_sub_u32 s1, s1, 1\ns_cmp_lg_u32 s1, 0\ns_cbranch_scc1 again",
            rounds * bytes / 64
        );
        let mut experiment = Experiment::new(cpu, &body, 1, 1);
        for (line, next) in experiment.buffers[0].bytes_mut().chunks_mut(64).zip((64..bytes).step_by(64)) {
            line[..4].copy_from_slice(&next.to_le_bytes());
        }
        // Small caches let a short chain miss them.
        experiment.overrides.shared_l2s = 1.try_into().ok();
        experiment.overrides.l2_kib = 96.try_into().ok();
        experiment.overrides.l3_kib = 224.try_into().ok().filter(|_| cpu == "gfx942");
        experiment.cycles() as f64
    };
    (cycles(2) - cycles(1)) / f64::from(bytes / 64)
}

#[test]
fn latencies_and_lds_rates() {
    let lds = |stride, step: &str| cycles_per_step("gfx942", &strided(stride), step, 1);
    let narrow = "ds_read_b32 v4, v1";
    let wide = "ds_read_b128 v[4:7], v1";
    let wait = "\ns_waitcnt lgkmcnt(0)";
    let scalar = cycles_per_step("gfx908", "", &format!("s_memtime s[2:3]\ns_load_dword s1, s[8:9], 0{wait}"), 1);
    let bank_cycles = |lanes: u32| {
        let body = format!("{}\ns_mov_b64 exec, {}\n{narrow}", strided(128), (1 << lanes) - 1);
        Experiment::new("gfx90a", &body, 1, 1).run().1.lds.cycles as f64
    };
    let rows = [
        (
            "15 | pointer chase: L1 · L2 · memory",
            [(135.0, 6), (268.0, 48), (541.0, 256)]
                .map(|(cycles, kib)| (cycles, chase_cycles("gfx908", kib << 10)))
                .into(),
        ),
        ("16 | a scalar load that hits", vec![(48.0, scalar)]),
        (
            "17 | LDS cycles with 1 · 2 · 20 lanes on one bank",
            vec![(2.0, bank_cycles(1)), (3.0, bank_cycles(2)), (21.0, bank_cycles(20))],
        ),
        (
            "18 | LDS latency: b32 · b128",
            vec![(52.0, lds(4, &format!("{narrow}{wait}"))), (64.0, lds(16, &format!("{wide}{wait}")))],
        ),
        (
            "19 | LDS reads back to back: b32 · b128 · b32 on one bank",
            vec![(4.0, lds(4, narrow)), (16.0, lds(16, wide)), (64.0, lds(128, narrow))],
        ),
    ];
    compare(0.15, rows.map(|(title, figures)| (title.into(), figures)));
}

#[test]
fn lds_instructions_alone_and_at_the_peak() {
    let rows = [
        ("ds_read_b32 v4, v1", 4, 4.0, 2.0),
        ("ds_write_b32 v1, v4", 4, 8.0, 4.0),
        ("ds_add_u32 v1, v4", 4, 8.0, 4.0),
        ("ds_read_b64 v[4:5], v1", 8, 8.0, 4.0),
        ("ds_write_b64 v1, v[4:5]", 8, 12.0, 8.0),
        ("ds_add_u64 v1, v[4:5]", 8, 12.0, 6.0),
        ("ds_read_b96 v[4:6], v1", 16, 16.0, 8.0),
        ("ds_write_b96 v1, v[4:6]", 16, 16.0, 10.0),
        ("ds_read_b128 v[4:7], v1", 16, 16.0, 8.0),
        ("ds_write_b128 v1, v[4:7]", 16, 20.0, 10.0),
        ("ds_read2_b32 v[4:5], v1 offset1:64", 4, 8.0, 4.0),
        ("ds_write2_b32 v1, v4, v5 offset1:64", 4, 12.0, 6.0),
        ("ds_read2_b64 v[4:7], v1 offset1:64", 8, 16.0, 8.0),
        ("ds_write2_b64 v1, v[4:5], v[6:7] offset1:64", 8, 20.0, 10.0),
    ];
    compare(
        0.05,
        rows.map(|(step, stride, alone, peak)| {
            let cycles = |waves| cycles_per_step("gfx803", &strided(stride), step, waves);
            (format!("`{}`", step.split(' ').next().unwrap()), vec![(alone, cycles(1)), (peak, cycles(8))])
        }),
    );
}

#[test]
fn a_tile_read_by_column_is_slow_unless_padded() {
    let cycles = |stride| {
        cycles_per_step(
            "gfx906",
            &format!("v_and_b32 v1, 15, v0\nv_mul_u32_u24 v1, {stride}, v1"),
            "ds_read_b128 v[4:7], v1",
            8,
        )
    };
    assert!(cycles(16) <= cycles(528) && 2.0 * cycles(528) < cycles(512));
}
