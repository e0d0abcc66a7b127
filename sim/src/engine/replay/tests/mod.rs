//! A workgroup that replays a trace ends as one that does not.

mod programs;

use std::sync::LazyLock;

use gcnsim_isa::{self as isa, Instruction, Processor};
use gcnsim_launch::{AddressSpace, Argument, Buffer, BufferId, Dispatch, FindingKind, Grid};
use gcnsim_object::{CodeObject, UserSgpr};

use self::programs::Rng;
use super::trace::TraceStep;
use super::{TraceCache, TraceRef, record};
use crate::engine::device::Device;
use crate::engine::launch::RunOptions;
use crate::engine::machine::Machine;
use crate::host::simd::SimdLevel;
use crate::state::junk::Fill;
use crate::state::wave::WaveState;
use crate::state::workgroup::Workgroup;

static CONTENTS: LazyLock<Vec<u8>> = LazyLock::new(|| (0..1 << 16).map(|index| (index * 7 % 251) as u8).collect());
const BUDGET: u64 = 400;

fn parse(cpu: Processor, text: &str) -> Vec<Instruction> {
    let parse = |line: &str| isa::parse(cpu, line.trim()).unwrap_or_else(|error| panic!("`{line}`: {error}"));
    text.split(';').map(parse).collect()
}

/// The dispatch packet is in `s[0:1]`, the workgroup's id in `s[2:4]` and the work-item's in `v[0:2]`. The buffer has
/// its descriptor in `s[20:23]`, and its address in `s[24:25]`.
fn kernel(cpu: Processor, program: &[Instruction], grid: Grid) -> (CodeObject, Dispatch, AddressSpace) {
    let mut code = Vec::new();
    program.iter().for_each(|instruction| isa::encode(cpu, instruction, &mut code).unwrap());
    let mut object = CodeObject::fragment(cpu, &code).unwrap();
    let descriptor = &mut object.kernels[0].descriptor;
    descriptor.user_sgprs = vec![UserSgpr::DispatchPtr];
    descriptor.user_sgpr_count = 2;
    descriptor.group_id = [true; 3];
    descriptor.item_id_vgprs = 3;
    descriptor.vgprs = 16;
    let mut dispatch = Dispatch::new(gcnsim_object::FRAGMENT_NAME, grid, Vec::new());
    dispatch.presets = ["s[20:23]", "s[24:25]"].map(|name| (name.into(), Argument::Buffer(BufferId(0)))).into();
    dispatch.dynamic_lds = 512;
    (object, dispatch, AddressSpace::from([Buffer::from_bytes("the buffer", &CONTENTS).unwrap()]))
}

fn index_of(grid: &Grid, [x, y, z]: [u32; 3]) -> u32 {
    x + grid.groups()[0] * (y + grid.groups()[1] * z)
}

/// The last workgroup in the region on a way from the lead to another, since that is where a wrong bound shows.
fn towards(region: &super::Region, mut inside: [u32; 3], mut outside: [u32; 3]) -> [u32; 3] {
    if region.shift_of(outside).is_some() {
        return outside;
    }
    for _ in 0..40 {
        let middle = std::array::from_fn(|axis| inside[axis].midpoint(outside[axis]));
        *if region.shift_of(middle).is_some() { &mut inside } else { &mut outside } = middle;
    }
    inside
}

/// Its registers hold junk beforehand, so that a step that is missing shows.
fn recycled(machine: &Machine, index: u32, waves: usize) -> Workgroup {
    let mut group = machine.empty_group();
    machine.recycle_group(&mut group, index, waves);
    group.waves.iter_mut().for_each(|wave| wave.fill_registers(Fill(Some(1))));
    group
}

/// Compares some workgroups of a random lead's region, and tells how many of them were not the lead.
fn compare(cpu: Processor, program: &[Instruction], grid: Grid, rng: &mut Rng) -> Result<usize, String> {
    let (object, dispatch, mut buffers) = kernel(cpu, program, grid);
    let mut expected_buffers = buffers.clone();
    let levels: Vec<_> = SimdLevel::available().collect();
    let [launch, plain_launch] = [rng.pick(&levels), SimdLevel::Plain].map(|simd| {
        Device::with_simd(object.clone(), simd).launch(&dispatch, &buffers, &RunOptions::default()).unwrap()
    });
    let machine = launch.attach(&mut buffers);
    let plain = plain_launch.attach(&mut expected_buffers);
    let lead = rng.group(&grid);
    let mut traces = TraceCache::new(&machine, 1);
    traces.recorded.push(record::record(&machine, index_of(&grid, lead)));
    let trace = &traces.recorded[0];
    let mut others = 0;
    for _ in 0..6 {
        let id = towards(&trace.region, lead, rng.group(&grid));
        let trace_ref = TraceRef { trace: 0, shift: trace.region.shift_of(id).unwrap(), waves: trace.waves.len() };
        let index = index_of(&grid, id);
        let mut group = recycled(&machine, index, trace_ref.waves);
        let mut expected = plain.start_group(index, None);
        let fault = traces.run_round(trace_ref, &mut group, BUDGET).err();
        let is_same = fault == plain.run_round(&mut expected, BUDGET, None).err()
            && (group.waves.len(), group.steps(), &group.lds)
                == (expected.waves.len(), expected.steps(), &expected.lds)
            && group.waves.iter().zip(&expected.waves).all(|(wave, expected)| {
                wave.state == expected.state && (fault.is_some() || wave.state == WaveState::Ended || wave == expected)
            });
        if !is_same {
            return Err(format!("workgroup {id:?} differs, with lead {lead:?}"));
        }
        others += usize::from(id != lead);
    }
    drop(traces);
    if buffers == expected_buffers { Ok(others) } else { Err(format!("memory differs, with lead {lead:?}")) }
}

fn check_programs(cases: u64, generate: impl Fn(Processor, &mut Rng) -> Vec<Instruction>) {
    let scale = std::env::var("GCNSIM_REPLAY_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let mut others = 0;
    for seed in 0..cases * scale {
        let mut rng = Rng::new(seed);
        let cpu = rng.pick(&[Processor::GFX600, Processor::GFX700, Processor::GFX803, Processor::GFX906]);
        let program = generate(cpu, &mut rng);
        let grid = rng.grid();
        others += compare(cpu, &program, grid, &mut rng).unwrap_or_else(|error| {
            let lines: Vec<_> = program.iter().map(|instruction| instruction.display(cpu).to_string()).collect();
            panic!("seed {seed}, {cpu}, {grid:?}: {error}\n{}", lines.join("\n"))
        });
    }
    assert!(others as u64 > 2 * cases * scale, "the regions held only {others} workgroups besides their leads");
}

#[test]
fn index_arithmetic_changes_as_its_rules_say() {
    check_programs(6000, |cpu, rng| programs::of_operations(cpu, rng, programs::WITH_RULES, 20));
}

#[test]
fn any_instruction_gets_the_registers_that_it_uses() {
    let ops = programs::all_operations();
    check_programs(6000, |cpu, rng| programs::of_operations(cpu, rng, &ops, 3));
}

#[test]
fn accesses_reach_the_same_memory_and_faults() {
    check_programs(3000, programs::accesses);
}

#[test]
fn carries_that_random_programs_seldom_meet() {
    const CPU: Processor = Processor::GFX900;
    let below_zero = "v_mov_b32 v4, 0; v_mov_b32 v5, s2; v_subrev_u32 v5, 20, v5";
    for (groups, text) in [
        (
            2,
            "s_mul_i32 s8, s2, 0x60000000; v_mov_b32 v4, 0x70000000; v_add_u32 v4, s8, v4; v_add_co_u32 v4, vcc, v4, v4",
        ),
        (40, "v_mov_b32 v4, 0x7fffffec; v_add_u32 v4, s2, v4; v_bfrev_b32 v5, 1; v_addc_co_u32 v4, vcc, v4, v5, vcc"),
        (40, &format!("{below_zero}; v_mad_u64_u32 v[6:7], vcc, -1, 30, v[4:5]")),
        (40, &format!("{below_zero}; v_lshlrev_b32 v5, 8, v5; v_lshrrev_b64 v[6:7], 8, v[4:5]")),
    ] {
        let program = parse(CPU, &format!("v_cmp_gt_u32 vcc, 3, v0; {text}; s_barrier; s_endpgm"));
        let grid = Grid::new(&[64 * groups], &[64], &[]).unwrap();
        let others = (0..20).map(|seed| compare(CPU, &program, grid, &mut Rng::new(seed)).expect(text));
        assert!(others.sum::<usize>() > 0);
    }
}

/// Doubles each dword below the one whose index is `s5`.
const DOUBLING: &str = "s_load_dword s6, s[0:1], 4; s_and_b32 s6, s6, 0xffff; s_mul_i32 s2, s2, s6; \
    v_add_u32 v0, s2, v0; v_cmp_gt_u32 vcc, s5, v0; s_and_saveexec_b64 s[6:7], vcc; s_cbranch_execz 10; \
    v_lshlrev_b64 v[0:1], 2, v[0:1]; v_mov_b32 v2, s25; v_add_co_u32 v0, vcc, s24, v0; \
    v_addc_co_u32 v1, vcc, v2, v1, vcc; global_load_dword v2, v[0:1], off; v_add_u32 v2, v2, v2; \
    global_store_dword v[0:1], v2, off; s_endpgm";

fn doubling(dwords: u32) -> (CodeObject, Dispatch, AddressSpace) {
    let program = parse(Processor::GFX900, &format!("s_mov_b32 s5, {dwords}; {DOUBLING}"));
    kernel(Processor::GFX900, &program, Grid::new(&[64 * 300], &[64], &[]).unwrap())
}

#[test]
fn only_the_work_on_data_is_left_of_a_streaming_kernel() {
    let (object, dispatch, mut buffers) = doubling(64 * 200 + 5);
    let launch = Device::new(object).launch(&dispatch, &buffers, &RunOptions::default()).unwrap();
    let machine = launch.attach(&mut buffers);
    let mut traces = TraceCache::new(&machine, 1);
    let replayed: Vec<u32> = (0..201).filter(|&index| traces.find(index).is_some()).collect();
    assert_eq!(replayed, (super::FIRST_WAIT..200).collect::<Vec<_>>());
    let steps = &traces.recorded[0].waves[0].steps[..];
    assert!(matches!(
        steps,
        [TraceStep::Pair { .. }, TraceStep::Run { .. }, TraceStep::Execute { .. }, TraceStep::Run { .. }]
    ));
}

#[test]
fn an_unwanted_high_half_does_not_narrow_the_region() {
    let text = "v_lshl_add_u32 v0, s2, 4, v0; v_lshl_add_u32 v1, s3, 4, v1; s_movk_i32 s8, 1000; \
                v_mad_u64_u32 v[2:3], vcc, v1, s8, v[0:1]; v_lshlrev_b64 v[2:3], 2, v[2:3]; s_endpgm";
    let grid = Grid::new(&[800, 800], &[16, 16], &[]).unwrap();
    let (object, dispatch, mut buffers) = kernel(Processor::GFX900, &parse(Processor::GFX900, text), grid);
    let launch = Device::new(object).launch(&dispatch, &buffers, &RunOptions::default()).unwrap();
    let machine = launch.attach(&mut buffers);
    let trace = record::record(&machine, 77);
    assert!(trace.region.shift_of([49, 49, 0]).is_some() && trace.waves.iter().all(|part| part.steps.is_empty()));
}

#[test]
fn a_dispatch_has_the_same_outcome_with_replay() {
    for (dwords, max_steps, finding) in [
        (64 * 200 + 5, 100, None),
        (64 * 300, 100, Some(FindingKind::MemoryFault)),
        (64 * 200, 14, Some(FindingKind::StepLimit)),
    ] {
        let [replayed, plain] = [SimdLevel::best(), SimdLevel::Plain].map(|simd| {
            let (object, mut dispatch, mut buffers) = doubling(dwords);
            dispatch.max_steps = max_steps;
            dispatch.dumps = vec!["v0".into(), "s2".into()];
            (Device::with_simd(object, simd).run(&dispatch, &mut buffers, &RunOptions::default()).unwrap(), buffers)
        });
        assert_eq!(replayed.0.findings.first().map(|finding| finding.kind), finding);
        assert!(replayed == plain);
    }
}

#[test]
fn replay_can_be_forced_on_a_small_grid() {
    let program = parse(Processor::GFX900, &format!("s_mov_b32 s5, 1000; {DOUBLING}"));
    let forced = crate::engine::forced_replay::ForcedReplay::default();
    let [replayed, plain] = [Some(forced.clone()), None].map(|forced_replay| {
        let (object, dispatch, mut buffers) =
            kernel(Processor::GFX900, &program, Grid::new(&[192], &[64], &[]).unwrap());
        Device::new(object).run(&dispatch, &mut buffers, &RunOptions { forced_replay, junk: None }).unwrap();
        buffers
    });
    assert_eq!((forced.groups(), forced.shifted_groups()), (3, 2));
    assert!(replayed == plain);
}
