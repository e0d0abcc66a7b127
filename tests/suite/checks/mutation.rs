//! Removes each wait, no-op and barrier from compiled kernels, one at a time.
//!
//! Either the checks find the removal, or it is harmless: a run that delivers every load as late as the waits allow
//! still gives the right buffers, whichever wavefront goes first. That run shares nothing with the checks.

use gcnsim_isa::{Format, Op, Register, Waitcnt};
use gcnsim_launch::{AddressSpace, Argument, Buffer, BufferId, Dispatch, Grid, RegisterValue};
use gcnsim_object::CodeObject;
use gcnsim_sim::{Device, Machine, RunOptions, Step, Wave, WaveState, Workgroup, checks, lanes_of};

use crate::support::Sandbox;

const LANES: &str = r#"
define amdgpu_kernel void @lanes(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %low = and i32 %x, 63
  %lane = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %low)
  %y = call i32 @llvm.amdgcn.readlane.i32(i32 %x, i32 %lane)
  %a = uitofp i32 %y to float
  %b = uitofp i32 %x to float
  %q = fdiv float %a, %b
  store float %q, ptr addrspace(1) %slot
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.readfirstlane.i32(i32)
declare i32 @llvm.amdgcn.readlane.i32(i32, i32)
"#;

fn kernels() -> Vec<(&'static str, Dispatch)> {
    let buffer = |index| Argument::Buffer(BufferId(index));
    let value = |value: u32| Argument::Value { bytes: value.to_le_bytes().into(), align: None };
    let launch = |name, global: &[u32], local: &[u32], arguments| {
        Dispatch::new(name, Grid::new(global, local, &[]).unwrap(), arguments)
    };
    vec![
        (
            include_str!("../../../examples/reduce/reduce.ll"),
            launch("reduce", &[256], &[256], vec![buffer(0), buffer(1)]),
        ),
        (
            include_str!("../../../examples/transpose/transpose.ll"),
            launch("transpose", &[32, 8], &[32, 8], vec![buffer(0), buffer(1), value(32), value(32)]),
        ),
        (
            include_str!("../../../examples/sgemm/sgemm.ll"),
            launch("sgemm", &[16, 16], &[16, 16], vec![buffer(0), buffer(1), buffer(2), value(32), value(32)]),
        ),
        (
            include_str!("../../../examples/scan/scan.ll"),
            launch("scan_groups", &[128], &[128], vec![buffer(0), buffer(1), Argument::Local(512)]),
        ),
        (LANES, launch("lanes", &[64], &[64], vec![buffer(0)])),
    ]
}

fn inputs() -> AddressSpace {
    let bytes = |seed: u32| {
        Vec::from_iter((0..1024).flat_map(|index| ((index * 37 + seed) as f32 % 101.0 + 1.1).to_le_bytes()))
    };
    [0, 1, 2].map(|seed| Buffer::from_bytes("buffer", &bytes(seed)).unwrap()).into()
}

type Holds = fn(Format) -> bool;

/// A load whose results have been taken back out of their registers.
struct Withheld {
    format: Format,
    lanes: u64,
    results: Vec<(Register, RegisterValue)>,
}

fn deliver(machine: &Machine, wave: &mut Wave, lanes: u64, values: &[(Register, RegisterValue)]) {
    for (register, value) in values {
        match value {
            RegisterValue::Scalar(value) => {
                wave.sgprs_mut()[usize::from(register.number(machine.program().processor()).unwrap())] = *value as u32
            }
            RegisterValue::Vector(values) => {
                lanes_of(lanes).for_each(|lane| wave.vgprs_mut()[usize::from(register.first)][lane] = values[lane])
            }
        }
    }
}

/// Runs a wavefront to its barrier or end. None where it faults.
fn run_late(machine: &Machine, group: &mut Workgroup, wave: usize, flying: &mut Vec<Withheld>) -> Option<()> {
    let processor = machine.program().processor();
    while group.waves[wave].state() == WaveState::Running {
        let instruction = machine.next_instruction(&group.waves[wave])?.instruction;
        let (format, lanes) = (instruction.info().format(), group.waves[wave].exec());
        let targets = || instruction.dst.register().into_iter().flat_map(Register::dwords);
        let values =
            |wave: &Wave| Vec::from_iter(targets().map(|register| (register, wave.read(processor, register).unwrap())));
        let old = (!instruction.info().counters.is_empty()).then(|| values(&group.waves[wave]));
        if let Step::Fault(_) = machine.step(group, wave, None) {
            return None;
        }
        if let Some(old) = old {
            flying.push(Withheld { format, lanes, results: values(&group.waves[wave]) });
            deliver(machine, &mut group.waves[wave], lanes, &old);
        }
        let counts = Waitcnt::from_imm(processor, if instruction.op == Op::SWaitcnt { instruction.imm } else { -1 });
        let scalar = if counts.lgkm == 0 { 0 } else { u8::MAX };
        let queues: [(Holds, u8); 3] = [
            (Format::is_vector_memory, counts.vm),
            (|f| f == Format::Ds, counts.lgkm),
            (|f| f == Format::Smem, scalar),
        ];
        for (holds, allowed) in queues {
            while flying.iter().filter(|load| holds(load.format)).count() > allowed.into() {
                let load = flying.remove(flying.iter().position(|load| holds(load.format))?);
                deliver(machine, &mut group.waves[wave], load.lanes, &load.results);
            }
        }
    }
    Some(())
}

fn adverse_result(device: &Device, dispatch: &Dispatch, backwards: bool) -> Option<AddressSpace> {
    let mut buffers = inputs();
    let launch = device.launch(dispatch, &buffers, &RunOptions { junk: Some(1), ..RunOptions::default() }).unwrap();
    let machine = launch.attach(&mut buffers);
    let mut group = machine.start_group(0, None);
    let mut flying: Vec<Vec<Withheld>> = group.waves.iter().map(|_| Vec::new()).collect();
    while !group.has_ended() {
        for turn in 0..flying.len() {
            let wave = if backwards { flying.len() - 1 - turn } else { turn };
            run_late(&machine, &mut group, wave, &mut flying[wave])?;
        }
        machine.release_barrier(&mut group, None);
    }
    Some(buffers)
}

/// Of waits, no-ops and barriers in turn: how many removals were found, and how many are harmless.
type Tally = [[u32; 2]; 3];

fn mutate(assembly: &str, dispatch: &Dispatch, tally: &mut Tally) {
    // Both compilers make code that is also safe with XNACK on.
    let load = |text: &str| {
        let mut object = CodeObject::parse(&gcnsim_object::assemble(text, None, None).unwrap(), None).unwrap();
        object.xnack = object.processor.has(gcnsim_isa::Features::XNACK);
        Device::new(object)
    };
    let check = |device: &Device, buffers: &mut AddressSpace| {
        checks::run(device, dispatch, buffers, &Default::default()).unwrap()
    };
    let mut right = inputs();
    let whole = check(&load(assembly), &mut right);
    assert_eq!(whole.findings, []);
    assert!(adverse_result(&load(assembly), dispatch, true) == Some(right.clone()), "{assembly}");
    let lines: Vec<&str> = assembly.lines().collect();
    for (place, line) in lines.iter().enumerate() {
        let Some(kind) = ["s_waitcnt", "s_nop", "s_barrier"].iter().position(|name| line.trim().starts_with(name))
        else {
            continue;
        };
        let mutant = load(&[&lines[..place], &lines[place + 1..]].concat().join("\n"));
        let outcome = check(&mutant, &mut inputs());
        // No result shows a hazard, so a no-op is harmless only where it never ran.
        let is_harmless = || match kind {
            1 => outcome.wave_instructions == whole.wave_instructions,
            _ => [false, true]
                .iter()
                .all(|&backwards| adverse_result(&mutant, dispatch, backwards).as_ref() == Some(&right)),
        };
        assert!(!outcome.findings.is_empty() || is_harmless(), "line {} goes unmissed in:\n{assembly}", place + 1);
        tally[kind][usize::from(outcome.findings.is_empty())] += 1;
    }
}

fn mutate_all(cpus: &[&str], compile: impl Fn(&str, &str) -> String) {
    let mut tally = Tally::default();
    for (ir, dispatch) in kernels() {
        cpus.iter().for_each(|cpu| mutate(&compile(ir, cpu), &dispatch, &mut tally));
    }
    println!("found and harmless waits, no-ops and barriers: {tally:?}");
    assert!(tally.iter().all(|[found, _]| *found > 0));
}

#[test]
fn every_removal_from_our_code_is_found_or_harmless() {
    mutate_all(&["gfx600", "gfx900"], |ir, cpu| {
        Sandbox::with("k.ll", ir).run(&format!("lower k.ll --mcpu {cpu}")).exits(0).stdout
    });
}

#[test]
#[ignore = "needs LLVM"]
fn every_removal_from_llvms_code_is_found_or_harmless() {
    mutate_all(&["gfx700", "gfx803", "gfx900"], |ir, cpu| {
        let sandbox =
            Sandbox::with("k.ll", ir.replace("gfx900", cpu).replace("\"target-features\"", "\"other-features\""));
        sandbox.tool(&format!("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} k.ll -o -")).stdout
    });
}
