//! Every way of executing an instruction gives the same bits: each level of SIMD, the host's arithmetic and the exact
//! one, and memory's fast paths and its general path.

use gcnsim_isa::{Instruction, Op, Operand, Processor, Register, Traits, Type};
use gcnsim_sim::{
    AccessKind, Device, Lanes, MemoryAccess, Observer, SimdLevel, Space, View, Workgroup, checks, lanes_of,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRng, TestRunner};

use crate::harness::{self, device, mix};

/// With this bit of MODE, which changes only halves and fp8 that overflow, no float result comes from the host's arithmetic.
const EXACT_PATH: u32 = 1 << 23;

fn runner(cases: u32) -> TestRunner {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config.clone(), TestRng::deterministic_rng(config.rng_algorithm))
}

/// A NaN in any lane sends a whole instruction to the exact path, so most kinds have none.
fn dword(kind: u8, random: u32) -> u32 {
    const EDGES: [u32; 10] =
        [0, 1, 31, 0x7c00, 0x7f_ffff, 0x80_0000, 0x3f80_0000, 0x4f00_0000, 0x7f7f_ffff, 0x7f80_0000];
    match kind {
        0 => random & 0x07ff_3fff | 0x3800_0000,
        1 => (random & 0x87ff_bfff) + 0x3c00_0000,
        2 => random & 0x80ff_83ff,
        3 => EDGES[random as usize % EDGES.len()] | random & 1 << 31,
        4 => (random % 80).wrapping_sub(40),
        _ => random,
    }
}

fn masks() -> impl Strategy<Value = u64> {
    prop_oneof![
        Just(u64::MAX),
        any::<u64>(),
        (0..64u32).prop_map(|shift| u64::MAX >> shift),
        (0..64u32).prop_map(|shift| u64::MAX << shift)
    ]
}

/// The operation on registers, if it has such a form.
fn on_registers(processor: Processor, op: Op) -> Option<Instruction> {
    let row = op.info();
    let mut instruction = Instruction::new(op);
    for (place, ty) in row.src.iter().enumerate() {
        instruction.src[place] = ty.map_or(Operand::None, |ty| match ty {
            Type::Mask => Register::VCC.into(),
            _ => Register::vgprs(4 * place as u16, ty.dwords()).into(),
        });
    }
    instruction.dst = row.dst.map_or(Operand::None, |ty| Register::vgprs(12, ty.dwords()).into());
    instruction.sdst = if row.sdst { Register::VCC.into() } else { Operand::None };
    instruction.shortest(processor).ok().filter(|_| row.format().is_valu() && !row.is(Traits::SCALAR_DST))
}

fn devices(processor: Processor, program: &[Instruction]) -> Vec<Device> {
    SimdLevel::available().map(|simd| device(processor, simd, program)).collect()
}

#[test]
fn vector_operations_agree() {
    let modes = prop_oneof![Just(0x3f0), Just(0x3c0), (0..64u32).prop_map(|bits| bits << 4)];
    let inputs = (any::<u64>(), [0..6u8, 0..6, 0..6], masks(), modes);
    let mut tested = 0;
    for op in Op::all() {
        // One of each predicate's many types is enough for `v_cmpx`.
        let is_repeat = op.info().compare.is_some_and(|compare| compare.writes_exec && compare.bits != 32);
        let processors = [Processor::GFX906, Processor::GFX700, Processor::GFX950].into_iter().filter(|_| !is_repeat);
        let Some((processor, instruction)) = processors.filter_map(|cpu| Some((cpu, on_registers(cpu, op)?))).next()
        else {
            continue;
        };
        let devices = devices(processor, &[instruction]);
        let has_halves = op.info().dst.is_some_and(Type::is_half) || op.info().conversion.is_some();
        let result =
            runner(if op.info().compare.is_some() { 3 } else { 16 }).run(&inputs, |(seed, kinds, exec, mode)| {
                let run = |device, mode| {
                    let prepare = |group: &mut Workgroup| {
                        let wave = &mut group.waves[0];
                        for (index, row) in wave.vgprs_mut()[..16].iter_mut().enumerate() {
                            *row = Lanes::from_fn(|lane| dword(kinds[index / 4 % 3], mix(seed, 64 * index + lane)));
                        }
                        wave.sgprs_mut()[106..108].fill(seed as u32 * u32::from(kinds[0] > 2));
                        wave.sgprs_mut()[126..].copy_from_slice(&[exec as u32, (exec >> 32) as u32]);
                        wave.mode = mode;
                    };
                    let wave = harness::run(device, prepare, None).group.waves.remove(0);
                    (wave.vgprs()[12..16].to_vec(), wave.vcc(), wave.exec())
                };
                let expected = run(&devices[0], if has_halves { mode } else { mode | EXACT_PATH });
                devices.iter().for_each(|device| assert!(run(device, mode) == expected));
                Ok(())
            });
        result.unwrap_or_else(|error| panic!("{}: {error}", op.name()));
        tested += 1;
    }
    assert!(tested > 450, "only {tested} operations could be encoded");
}

/// Each lane's part in each access.
#[derive(Default, PartialEq)]
struct Log(Vec<(Space, AccessKind, u64, u64, u32, Vec<u32>)>);

impl Observer for Log {
    fn access(&mut self, _: &View, access: &MemoryAccess) {
        for lane in lanes_of(access.lanes) {
            let data = access.data.iter().map(|row| row[lane]).collect();
            self.0.push((access.space, access.kind, access.out_of_range, access.address(lane), access.bytes, data));
        }
    }
}

#[test]
fn memory_operations_agree() {
    let programs = [
        (Processor::GFX900, "ds_read_b32 v8, v2 offset:4; ds_write_b32 v2, v4"),
        (Processor::GFX900, "ds_read2_b32 v[8:9], v2 offset1:3; ds_write_b64 v2, v[4:5]"),
        (Processor::GFX803, "ds_read_b128 v[8:11], v2; ds_write_b96 v2, v[4:6] offset:16"),
        (Processor::GFX600, "ds_read2_b64 v[8:11], v2 offset1:2; ds_write2_b32 v2, v4, v6 offset0:2"),
        (Processor::GFX900, "ds_read_i16 v8, v2; ds_add_rtn_u32 v9, v2, v4; ds_bpermute_b32 v10, v2, v4"),
        (
            Processor::GFX900,
            "global_load_dword v8, v2, s[40:41] offset:-4; global_store_dword v[2:3], v4, off offset:8",
        ),
        (Processor::GFX900, "global_load_dwordx2 v[8:9], v[2:3], off; global_store_dwordx2 v2, v[4:5], s[40:41]"),
        (Processor::GFX803, "flat_load_dwordx3 v[8:10], v[2:3]; flat_load_ubyte v11, v[2:3]"),
        (Processor::GFX803, "flat_load_dwordx4 v[8:11], v[2:3]; flat_store_byte v[2:3], v4"),
        (
            Processor::GFX803,
            "v_and_b32 v2, 61, v2; buffer_store_dword v5, off, s[44:47], 0 offset:56; \
             buffer_store_dword v4, v2, s[44:47], 0 offen; buffer_load_dword v8, v2, s[44:47], 0 offen",
        ),
        (Processor::GFX900, "global_load_sshort v8, v2, s[40:41]; global_store_short v2, v4, s[40:41]"),
        (Processor::GFX700, "s_mov_b32 s41, 0; buffer_load_dword v8, v[2:3], s[40:43], 4 addr64"),
        (
            Processor::GFX900,
            "buffer_load_dwordx2 v[8:9], v2, s[40:43], 0 offen; buffer_store_dword v4, v2, s[40:43], 0 offen",
        ),
        (
            Processor::GFX900,
            "v_add_u32_dpp v8, v4, v5 row_shr:3; v_mov_b32_sdwa v9, sext(v4) dst_sel:WORD_1 src0_sel:BYTE_2",
        ),
    ];
    let strides = prop::sample::select(&[0, 1, 2, 4, 4, 8, 12, 16, 20][..]);
    let starts = prop::sample::select(&[0u32, 4, 16, 32, 130, 1776, 1792, 1796, 2032][..]);
    let inputs = (any::<u64>(), starts, strides, prop::sample::select(&[64, 64, 16, 5, 0][..]), masks());
    for (processor, text) in programs {
        let program = harness::parse(processor, text);
        let plain = device(processor, SimdLevel::Plain, &program);
        let devices = devices(processor, &program);
        let result = runner(40).run(&inputs, |(seed, start, stride, period, exec)| {
            let prepare = |group: &mut Workgroup| {
                group.lds.bytes_mut().iter_mut().enumerate().for_each(|(index, byte)| *byte = mix(seed, index) as u8);
                let wave = &mut group.waves[0];
                let step = |lane: usize| (lane as u32).checked_rem(period).unwrap_or(mix(seed, lane) % 64);
                let addresses =
                    Lanes::from_fn(
                        |lane| if exec >> lane & 1 != 0 { start + stride * step(lane) } else { mix(seed, lane) },
                    );
                wave.vgprs_mut()[2..4].copy_from_slice(&[addresses, Lanes::splat(0x40)]);
                for (row, dword) in wave.vgprs_mut()[4..8].iter_mut().zip(0..) {
                    // Lanes that overlap store the same bytes, since hardware does not say which of them wins.
                    *row = Lanes::from_fn(|lane| {
                        u32::from_le_bytes(
                            [0, 1, 2, 3].map(|byte| !addresses[lane].wrapping_add(4 * dword + byte) as u8),
                        )
                    });
                }
                wave.sgprs_mut()[126..].copy_from_slice(&[exec as u32, (exec >> 32) as u32]);
            };
            let mut expected_log = Log::default();
            let mut log = Log::default();
            let expected = harness::run(&plain, prepare, Some(&mut expected_log));
            for device in &devices {
                assert!(harness::run(device, prepare, None) == expected);
                assert!(harness::run(device, prepare, Some(&mut log)) == expected);
                assert!(std::mem::take(&mut log) == expected_log);
            }
            Ok(())
        });
        result.unwrap_or_else(|error| panic!("{text}: {error}"));
    }
}

#[test]
fn byte_permutes_agree_with_one_selector_for_all_lanes() {
    let cpu = Processor::GFX900;
    let devices =
        devices(cpu, &harness::parse(cpu, "v_mov_b32 v2, s0; v_perm_b32 v3, v0, v1, v2; v_perm_b32 v4, v0, v1, s0"));
    let result = runner(200).run(&([0..14u8, 0..14, 0..14, 0..14], any::<u64>()), |(selectors, seed)| {
        let prepare = |group: &mut Workgroup| {
            let rows = [0, 64].map(|first| Lanes::from_fn(|lane| mix(seed, first + lane)));
            group.waves[0].vgprs_mut()[..2].copy_from_slice(&rows);
            group.waves[0].sgprs_mut()[0] = u32::from_le_bytes(selectors);
        };
        for device in &devices {
            let wave = harness::run(device, prepare, None).group.waves.remove(0);
            prop_assert_eq!(wave.vgprs()[3], wave.vgprs()[4]);
        }
        Ok(())
    });
    result.unwrap();
}

/// At the plain level, the checks see every instruction by itself.
#[test]
fn findings_agree_where_the_checks_pass_over_arithmetic() {
    let lines = [
        "v_add_f32 vA, vB, vC",
        "v_mov_b32 vA, sB",
        "v_mov_b32 vA, 4",
        "v_mac_f32 vA, vB, vC",
        "v_cmp_lt_u32 vcc, vA, vB",
        "v_cmpx_gt_u32 vcc, 40, v0",
        "v_cndmask_b32 vA, vB, vC, vcc",
        "v_div_fmas_f32 vA, vB, vC, vC",
        "v_readfirstlane_b32 sA, vB",
        "v_mov_b32 v40, vA",
        "s_add_u32 sA, sB, 1",
        "s_mov_b32 sA, 0",
        "s_mov_b32 m0, -1",
        "s_mov_b64 exec, -1",
        "s_and_b64 exec, exec, vcc",
        "s_cbranch_vccz 0",
        "s_waitcnt vmcnt(0) lgkmcnt(0)",
        "s_buffer_load_dword sA, s[40:43], 0",
        "buffer_load_dword vA, off, s[40:43], sB",
        "buffer_store_dwordx4 v[0:3], off, s[40:43], 0",
        "ds_write_b32 vA, vB",
        "ds_read_b32 vA, vB",
    ];
    let line = (prop::sample::select(lines.to_vec()), [0..4u8, 0..4, 0..4]).prop_map(|(line, numbers)| {
        ["A", "B", "C"]
            .iter()
            .zip(numbers)
            .fold(line.to_owned(), |line, (name, number)| line.replace(name, &number.to_string()))
    });
    let processors = prop::sample::select(vec![Processor::GFX700, Processor::GFX900, Processor::GFX908]);
    let kinds = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let result = runner(600).run(&(processors, prop::collection::vec(line, 1..24)), |(cpu, lines)| {
        let program = harness::parse(cpu, &format!("s_mov_b32 m0, -1; {}; s_endpgm", lines.join("; ")));
        let mut object = harness::fragment(cpu, &program);
        // A fragment starts with everything set.
        object.kernels[0].kind = gcnsim_object::EntryKind::Shader;
        let [plain, best] = [SimdLevel::Plain, SimdLevel::best()].map(|simd| {
            let (dispatch, mut buffers) = harness::launch();
            checks::run(&Device::with_simd(object.clone(), simd), &dispatch, &mut buffers, &checks::Options::default())
                .unwrap()
                .findings
        });
        kinds.borrow_mut().extend(plain.iter().map(|finding| finding.kind.to_string()));
        prop_assert_eq!(plain, best);
        Ok(())
    });
    result.unwrap();
    for kind in ["hazard", "missing-waitcnt", "register-out-of-range", "lds-uninitialized", "uninitialized-register"] {
        assert!(kinds.borrow().contains(kind), "no program has {kind}");
    }
}
