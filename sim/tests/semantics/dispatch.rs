//! What needs a whole dispatch: workgroups that share memory or wait for each other, and exports.

use gcnsim_isa::Processor;
use gcnsim_launch::{AddressSpace, Argument, Buffer, BufferId, Dispatch, Grid, Outcome};
use gcnsim_object::FRAGMENT_NAME;
use gcnsim_sim::{RunOptions, SimdLevel};

use crate::harness;

const GROUPS: u32 = 12;

/// The outcome of twelve wavefronts, and the first dword of the buffer at `s[0:1]`.
fn run(text: &str, threads: usize) -> (Outcome, u32) {
    let device = harness::device(Processor::GFX900, SimdLevel::best(), &harness::parse(Processor::GFX900, text));
    let mut dispatch = Dispatch::new(FRAGMENT_NAME, Grid::new(&[64 * GROUPS], &[64], &[]).unwrap(), Vec::new());
    dispatch.threads = threads;
    dispatch.presets = vec![("s[0:1]".into(), Argument::Buffer(BufferId(0)))];
    let mut buffers = AddressSpace::from([Buffer::zeroed("the counter", 4).unwrap()]);
    let outcome = device.run(&dispatch, &mut buffers, &RunOptions::default()).unwrap();
    assert_eq!(outcome.findings, []);
    (outcome, u32::from_le_bytes(buffers[0].bytes().try_into().unwrap()))
}

#[test]
fn atomics_lose_nothing_between_threads() {
    let text = "global_atomic_add v1, v0, s[0:1]; s_add_u32 s2, s2, 1; s_cmp_lt_u32 s2, 50; s_cbranch_scc1 -5";
    for threads in [1, 4] {
        assert_eq!(run(text, threads).1, GROUPS * 50 * (0..64).sum::<u32>());
    }
}

#[test]
fn workgroups_that_spin_on_each_other_all_finish() {
    let text = "s_mov_b64 exec, 1; v_mov_b32 v2, 1; global_atomic_add v1, v2, s[0:1]; \
                global_load_dword v2, v1, s[0:1] glc; v_cmp_ne_u32 vcc, 12, v2; s_cbranch_vccnz -4";
    for threads in [1, 2] {
        assert_eq!(run(text, threads).1, GROUPS);
    }
}

/// Each takes a ticket, and waits until all later tickets have been served. Nothing marks the load as a poll.
#[test]
fn a_workgroup_that_waits_for_later_ones_stays_within_a_tight_limit_on_any_number_of_threads() {
    let text = "s_mov_b64 exec, 1; v_mov_b32 v2, 1; global_atomic_add v3, v1, v2, s[0:1] glc; v_add_u32 v3, 1, v3; \
                global_load_dword v4, v1, s[0:1] offset:4; v_add_u32 v4, v4, v3; v_cmp_ne_u32 vcc, s2, v4; \
                s_cbranch_vccnz -5; global_atomic_add v1, v2, s[0:1] offset:4";
    let device = harness::device(Processor::GFX900, SimdLevel::best(), &harness::parse(Processor::GFX900, text));
    for (groups, max_steps) in [(2u32, 1000), (300, 50_000)] {
        for threads in [1, 2, 5] {
            let mut dispatch = Dispatch::new(FRAGMENT_NAME, Grid::new(&[groups], &[1], &[]).unwrap(), Vec::new());
            dispatch.threads = threads;
            dispatch.max_steps = max_steps;
            dispatch.presets = vec![
                ("s[0:1]".into(), Argument::Buffer(BufferId(0))),
                ("s2".into(), Argument::Value { bytes: groups.to_le_bytes().into(), align: None }),
            ];
            let mut buffers = AddressSpace::from([Buffer::zeroed("the counters", 8).unwrap()]);
            let outcome = device.run(&dispatch, &mut buffers, &RunOptions::default()).unwrap();
            assert_eq!(outcome.findings, [], "{groups} groups on {threads} threads");
            assert_eq!(buffers[0].bytes()[4..], groups.to_le_bytes());
        }
    }
}

#[test]
fn an_ordered_count_passes_from_wavefront_to_wavefront() {
    // Each wavefront offers one more than it was given, so the largest offer is the total.
    let text = "s_mov_b64 exec, 1; v_mov_b32 v2, 1; ds_ordered_count v3, v2 offset:768 gds; v_add_u32 v3, 1, v3; \
                global_atomic_umax v1, v3, s[0:1]";
    assert_eq!(run(text, 2).1, GROUPS);
}

#[test]
fn the_first_wavefronts_exports_are_kept() {
    let exports = run("s_mov_b64 exec, 7; exp pos0 v0, off, v1, off done", 1).0.exports;
    assert_eq!(exports.iter().map(|export| (export.target.as_str(), export.exec)).collect::<Vec<_>>(), [("pos0", 7)]);
    assert_eq!(exports[0].values, [Some((0..64).collect()), None, Some(vec![0; 64]), None]);
}
