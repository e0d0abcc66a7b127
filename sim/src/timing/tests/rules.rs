use gcnsim_launch::FindingKind;

use super::super::{Activity, IgnoredConflicts, InstructionTally, Tally};
use super::*;

fn lone(step: &str) -> f64 {
    cycles_per_step("gfx900", &strided(4), step, 1)
}

fn tally(experiment: &mut Experiment) -> Vec<(String, InstructionTally)> {
    let launch = experiment.launch();
    let model = Model::new(&launch, &experiment.overrides);
    let mut run = model.run(&launch.attach(&mut experiment.buffers), || Tally::new(&launch), || None::<()>).unwrap();
    let name = |index| launch.program().get(index).map(|d| d.instruction.display(Processor::GFX900).to_string());
    (0..).map(|index| name(index).unwrap_or_default()).zip(run.recorders.remove(0).instructions).collect()
}

#[test]
fn a_wavefront_issues_once_in_four_cycles() {
    assert_eq!(lone("v_add_f32 v2, v2, v2"), 4.0);
    assert_eq!(lone("s_add_u32 s1, s1, 1"), 4.0);
    assert_eq!(lone("v_add_f32 v2, v2, v2\ns_add_u32 s1, s1, 1"), 8.0);
    assert_eq!(lone("v_rcp_f32 v2, v2"), 16.0);
    assert_eq!(lone("s_nop 3"), 16.0);
}

#[test]
fn wavefronts_of_a_simd_overlap_only_on_different_units() {
    let per_simd = |step| simd_cycles("gfx900", step).round();
    assert_eq!(per_simd("v_add_f32 v2, v2, v2\nv_add_f32 v2, v2, v2"), 8.0);
    assert_eq!(per_simd("v_add_f32 v2, v2, v2\ns_add_u32 s1, s1, 1"), 4.0);
}

#[test]
fn branches_cost_more_when_taken_or_just_decided() {
    assert_eq!(lone("s_branch 0"), 16.0);
    assert_eq!(lone("s_cbranch_execz 0"), 4.0);
    assert_eq!(lone("s_cmp_eq_u32 0, 1\ns_cbranch_scc1 0"), 12.0);
    assert_eq!(lone("v_readfirstlane_b32 s1, v0\ns_add_u32 s1, s1, 1"), 20.0);
}

#[test]
fn a_wait_ends_with_the_operation_that_it_counts_down_to() {
    let body = "buffer_load_dword v2, off, s[4:7], 0\nbuffer_load_dword v3, off, s[4:7], 0 offset:2048\n\
                s_waitcnt vmcnt(1)\nds_read_b32 v4, v0\ns_waitcnt vmcnt(0) lgkmcnt(0)";
    let tally = tally(&mut Experiment::new("gfx900", body, 1, 1));
    let waits: Vec<_> =
        tally.iter().flat_map(|(_, tally)| &tally.waits).map(|wait| &*tally[wait.0 as usize].0).collect();
    assert_eq!(waits, ["buffer_load_dword v2, off, s[4:7], 0", "ds_read_b32 v4, v0"]);
}

#[test]
fn a_barrier_holds_the_quick_for_the_slow() {
    let body = "v_readfirstlane_b32 s1, v0\ns_cmp_eq_u32 s1, 0\ns_cbranch_scc1 meet\ns_sleep 10\nmeet:\ns_barrier";
    let tally = tally(&mut Experiment::new("gfx900", body, 1, 2));
    let (_, barrier) = tally.iter().find(|(text, _)| text == "s_barrier").unwrap();
    assert_eq!(barrier.hits, 2);
    assert!((620..660).contains(&barrier.cycles[Activity::Barrier as usize]), "{barrier:?}");
}

#[test]
fn workgroups_run_side_by_side_until_the_chip_is_full() {
    // LDS lets each of 64 units hold four.
    let cycles = |groups| Experiment::new("gfx900", "s_sleep 100", groups, 1).cycles() / 6400;
    assert_eq!([1, 256, 257, 513].map(cycles), [1, 1, 2, 3]);
}

#[test]
fn a_stream_from_memory_runs_at_the_bandwidth() {
    let body = "v_lshl_add_u32 v1, s0, 8, v0\nv_lshlrev_b32 v1, 4, v1\nbuffer_load_dwordx4 v[4:7], v1, s[4:7], 0 offen";
    let mut experiment = Experiment::new("gfx900", body, 512, 4);
    experiment.buffers = [zeros(2 << 20)].into();
    experiment.overrides.memory_bytes_per_cycle = 64.try_into().ok();
    let ratio = experiment.cycles() as f64 / f64::from((2 << 20) / 64);
    assert!((1.0..1.05).contains(&ratio), "{ratio}");
}

#[test]
fn a_conflict_can_hide_behind_a_load() {
    let saved = |other_work: &str| {
        let body = format!("{}\n{other_work}\nds_read_b32 v2, v1\ns_waitcnt vmcnt(0) lgkmcnt(0)", strided(128));
        let mut experiment = Experiment::new("gfx900", &body, 1, 1);
        let cycles = experiment.cycles();
        let launch = experiment.launch();
        let ignored =
            IgnoredConflicts { instructions: (0..launch.program().positions() as u32).collect(), addresses: None };
        let model = Model::new(&launch, &Overrides::default()).ignoring(ignored);
        cycles - model.run(&launch.attach(&mut experiment.buffers), || (), || None::<()>).unwrap().timing.cycles
    };
    assert_eq!(saved(""), 64);
    assert_eq!(saved("buffer_load_dword v3, off, s[4:7], 0"), 0);
}

#[test]
fn the_clock_that_a_kernel_reads_is_the_simulated_one() {
    let body = "s_memtime s[10:11]\ns_sleep 10\ns_memtime s[12:13]\ns_waitcnt lgkmcnt(0)\ns_sub_u32 s1, s12, s10";
    let mut experiment = Experiment::new("gfx900", body, 1, 1);
    experiment.dispatch.dumps = vec!["s1".into()];
    assert_eq!(experiment.run().0.registers[0].1, gcnsim_launch::RegisterValue::Scalar(644));
}

#[test]
fn a_workgroup_that_waits_for_a_later_one_takes_the_same_cycles_on_any_threads() {
    let body = "s_cmp_eq_u32 s0, 7\ns_cbranch_scc0 spin\ns_sleep 127\nv_mov_b32 v2, 1\n\
                buffer_store_dword v2, off, s[4:7], 0\nspin:\nbuffer_load_dword v2, off, s[4:7], 0 glc\n\
                s_waitcnt vmcnt(0)\nv_cmp_eq_u32 vcc, 0, v2\ns_cbranch_vccnz spin";
    let cycles = |threads| {
        let mut experiment = Experiment::new("gfx900", body, 8, 1);
        experiment.dispatch.threads = threads;
        experiment.dispatch.max_steps = 1000;
        experiment.cycles()
    };
    assert!((8128..10_000).contains(&cycles(1)), "{}", cycles(1));
    assert_eq!(cycles(1), cycles(3));
}

#[test]
fn the_fault_of_the_lowest_workgroup_wins() {
    let body = "s_cmp_lt_u32 s0, 3\ns_cbranch_scc1 done\ns_cmp_eq_u32 s0, 3\ns_cbranch_scc0 trap\n\
                forever:\ns_branch forever\ntrap:\ns_trap 2\ndone:";
    let mut experiment = Experiment::new("gfx900", body, 200, 1);
    experiment.dispatch.threads = 2;
    experiment.dispatch.max_steps = 5000;
    let findings = experiment.run().0.findings;
    assert_eq!((findings.len(), findings[0].kind, findings[0].sites[0].group), (1, FindingKind::StepLimit, 3));
}

#[test]
fn a_unit_tells_what_is_in_flight() {
    let mut experiment = Experiment::new("gfx900", "buffer_load_dword v2, off, s[4:7], 0\nds_read_b32 v3, v2", 1, 1);
    let launch = experiment.launch();
    let model = Model::new(&launch, &experiment.overrides);
    let machine = launch.attach(&mut experiment.buffers);
    let mut unit = ComputeUnit::new(&machine, &model, 0, None);
    (0..3).for_each(|_| unit.step(&machine, &model, &mut (), None).unwrap());
    let waits: Vec<_> = unit.in_flight(0, 0).iter().map(|operation| operation.wait).collect();
    assert_eq!((unit.cycle(), &waits[..]), (12, &[Activity::Lds, Activity::VectorMemory][..]));
}
