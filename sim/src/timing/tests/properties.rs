use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::super::{Recorder, Span};
use super::*;

/// A piece of a race-free kernel. `v1` is a work-item's own 16 bytes of the buffer, `v2` and `s1` are running values.
fn piece() -> impl Strategy<Value = String> {
    let exchange = |(stride, shift): (u32, u32)| {
        let address = |index| format!("v_mul_u32_u24 v3, {}, {index}", 4 * stride);
        format!(
            "{}\nds_write_b32 v3, v2\ns_waitcnt lgkmcnt(0)\ns_barrier\nv_xor_b32 v4, {shift}, v0\n{}\n\
             ds_read_b32 v4, v3\ns_waitcnt lgkmcnt(0)\ns_barrier\nv_xor_b32 v2, v2, v4",
            address("v0"),
            address("v4")
        )
    };
    let fixed = prop::sample::select(vec![
        "v_mul_lo_u32 v2, v2, v2\nv_xor_b32 v2, v2, v0",
        "v_cvt_f32_u32 v3, v2\nv_sqrt_f32 v3, v3\nv_xor_b32 v2, v2, v3",
        "s_mul_i32 s1, s1, 5\ns_add_u32 s1, s1, s0\nv_xor_b32 v2, s1, v2",
        "v_readfirstlane_b32 s2, v2\ns_bitcmp1_b32 s2, 3\ns_cbranch_scc1 1\nv_not_b32 v2, v2",
        "v_cmp_gt_i32 vcc, 0, v2\ns_and_saveexec_b64 s[2:3], vcc\nbuffer_store_dword v2, v1, s[4:7], 0 offen\n\
         s_mov_b64 exec, s[2:3]",
        "buffer_load_dwordx4 v[4:7], v1, s[4:7], 0 offen\ns_waitcnt vmcnt(0)\nv_xor_b32 v2, v2, v4",
        "buffer_atomic_add v2, off, s[4:7], 0 offset:4",
        "buffer_atomic_add v2, v1, s[4:7], 0 offen offset:8 glc\ns_waitcnt vmcnt(0)\nv_xor_b32 v2, v2, v0",
        "s_load_dwordx2 s[2:3], s[8:9], 0x2",
        "s_nop 2",
    ]);
    prop_oneof![4 => fixed.prop_map(String::from), 1 => (1..16u32, 0..64u32).prop_map(exchange)]
}

fn experiment() -> impl Strategy<Value = Experiment> {
    let cpu = prop::sample::select(vec!["gfx600", "gfx702", "gfx803", "gfx900"]);
    (cpu, prop::collection::vec(piece(), 1..8), 1..3u32, 1..16u32, 1..5u32, 1..4i64).prop_map(
        |(cpu, pieces, trips, groups, waves, units)| {
            let body = format!(
                "s_lshl_b32 s1, s0, 8\ns_add_u32 s1, s1, 256\nv_or_b32 v2, s1, v0\nv_lshlrev_b32 v1, 4, v2\n\
                 s_mov_b32 s10, {trips}\nagain:\n{}\ns_sub_u32 s10, s10, 1\ns_cmp_lg_u32 s10, 0\ns_cbranch_scc1 again\n\
                 v_xor_b32 v2, v2, v1\nbuffer_store_dword v2, v1, s[4:7], 0 offen offset:12",
                pieces.join("\ns_waitcnt lgkmcnt(0)\n")
            );
            let mut experiment = Experiment::new(cpu, &body, groups, waves);
            experiment.overrides.compute_units = units.try_into().ok();
            experiment
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, ..ProptestConfig::default() })]

    #[test]
    fn timed_and_fast_runs_give_the_same_buffers(mut timed in experiment()) {
        let mut fast = timed.clone();
        let outcome = fast.device.run(&fast.dispatch, &mut fast.buffers, &RunOptions::default()).unwrap();
        prop_assert_eq!(&outcome.findings, &[]);
        prop_assert_eq!(timed.run().0, outcome);
        prop_assert!(timed.buffers == fast.buffers && fast.buffers[0].bytes().iter().any(|&byte| byte != 0));
    }

    #[test]
    fn cycles_are_the_same_at_any_thread_count(mut alone in experiment(), threads in 2..5usize) {
        let mut spread = alone.clone();
        spread.dispatch.threads = threads;
        prop_assert_eq!(alone.run(), spread.run());
    }

    #[test]
    fn single_steps_account_for_every_cycle_as_a_run_does(experiment in experiment()) {
        let spans = |single: bool| {
            let Experiment { device, dispatch, mut buffers, overrides, .. } = experiment.clone();
            let launch = device.launch(&dispatch, &buffers, &RunOptions::default()).unwrap();
            let model = Model::new(&launch, &overrides);
            let machine = launch.attach(&mut buffers);
            let mut unit = ComputeUnit::new(&machine, &model, 0, None);
            let mut spans = Spans::default();
            while unit.next().is_some() {
                if single {
                    unit.step(&machine, &model, &mut spans, None).unwrap();
                } else {
                    unit.run(&machine, &model, (u64::MAX, 50), &mut spans, None).unwrap();
                }
            }
            (spans.0.into_values().collect::<Vec<_>>(), unit.cycle())
        };
        let (stepped, cycles) = spans(true);
        for life in stepped.chunk_by(|a, b| (a.group, a.wave) == (b.group, b.wave)) {
            prop_assert!(life.windows(2).all(|pair| pair[0].end == pair[1].start));
        }
        prop_assert_eq!(stepped.iter().map(|span| span.end).max(), Some(cycles));
        prop_assert!((stepped, cycles) == spans(false));
    }
}

/// Every span, in the order of slots and time.
#[derive(Debug, Default, PartialEq)]
struct Spans(BTreeMap<(u8, u64), Span>);

impl Recorder for Spans {
    fn span(&mut self, span: Span) {
        assert!(self.0.insert((span.slot, span.start), span).is_none(), "{span:?} overlaps");
    }
}
