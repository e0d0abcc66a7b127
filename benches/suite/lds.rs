//! LDS access patterns: the host's time in the bank model and in the timed engine, and the simulated cycles.
//!
//! `cargo bench -- lds` also prints the table of simulated cycles that `docs/timing.md` has.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use gcnsim_isa::Processor;
use gcnsim_launch::{AddressSpace, Argument, Dispatch, Grid};
use gcnsim_object::CodeObject;
use gcnsim_sim::banks::{Access, Banks, Shape, lds_op};
use gcnsim_sim::timing::Overrides;
use gcnsim_sim::{Device, RunOptions};

const WAVES: u32 = 16;
const ACCESSES: usize = 256;
const WIDTHS: [u32; 3] = [4, 8, 16];

/// A name, whether it is atomic, and each lane's element. Tiles are 32 elements wide and read by column.
type Pattern = (&'static str, bool, fn(u32) -> u32);

const PATTERNS: [Pattern; 8] = [
    ("linear", false, |lane| lane),
    ("strided", false, |lane| lane * 2),
    ("broadcast", false, |_| 0),
    ("transposed", false, |lane| lane % 32 * 32 + lane / 32),
    ("padded", false, |lane| lane % 32 * 33 + lane / 32),
    ("swizzled", false, |lane| lane % 32 * 32 + ((lane / 32) ^ (lane % 32))),
    ("atomic-linear", true, |lane| lane),
    ("atomic-one-address", true, |_| 0),
];

/// One workgroup that makes the same access again and again.
struct Stream {
    device: Device,
    dispatch: Dispatch,
}

impl Stream {
    fn new(instruction: &str, addresses: &[u32; 64], accesses: usize) -> Stream {
        let elf = gcnsim_object::assemble(&instruction.repeat(accesses), Some(Processor::GFX900), None).unwrap();
        let object = CodeObject::parse(&elf, None).unwrap();
        let grid = Grid::new(&[WAVES * 64], &[WAVES * 64], &[]).unwrap();
        let mut dispatch = Dispatch::new(&object.kernels[0].name, grid, Vec::new());
        let bytes = addresses.iter().flat_map(|address| address.to_le_bytes()).collect();
        dispatch.presets.push(("v1".into(), Argument::Value { bytes, align: None }));
        dispatch.dynamic_lds = 32 << 10;
        Stream { device: Device::new(object), dispatch }
    }

    fn cycles(&self) -> u64 {
        self.device
            .run_timed(&self.dispatch, &mut AddressSpace::default(), &RunOptions::default(), &Overrides::default())
            .unwrap()
            .1
            .cycles
    }
}

pub fn patterns(criterion: &mut Criterion) {
    let chip = Processor::GFX900;
    let mut group = criterion.benchmark_group("lds");
    let mut table = String::from("| pattern | 32 bits | 64 bits | 128 bits |\n| --- | --- | --- | --- |\n");
    let mut has_run = false;
    for (name, is_atomic, element) in PATTERNS {
        table += &format!("| {name} |");
        for bytes in WIDTHS {
            let bits = bytes * 8;
            let data = format!("v[4:{}]", 3 + bytes / 4);
            let instruction = match is_atomic {
                true if bytes > 8 => {
                    table += " |";
                    continue;
                }
                true => format!("ds_add_u{bits} v1, {data}\n"),
                false => format!("ds_read_b{bits} {data}, v1\n"),
            };
            let addresses = std::array::from_fn(|lane| element(lane as u32) * bytes);
            let shape = Shape::of(lds_op(chip, instruction.split(' ').next().unwrap()).unwrap());
            let access = Access { banks: Banks::of(chip), shape, exec: u64::MAX, addresses: &addresses };
            let [stream, longer] =
                [ACCESSES, 2 * ACCESSES].map(|accesses| Stream::new(&instruction, &addresses, accesses));
            let count = u64::from(WAVES) * ACCESSES as u64;
            table += &format!(" {} |", (longer.cycles() - stream.cycles()) as f64 / count as f64);

            group.throughput(Throughput::Elements(1));
            group.bench_function(format!("{name}/b{bits}/banks"), |bencher| bencher.iter(|| black_box(&access).cost()));
            group.throughput(Throughput::Elements(count));
            group.bench_function(format!("{name}/b{bits}/fast"), |bencher| {
                bencher.iter(|| {
                    stream.device.run(&stream.dispatch, &mut AddressSpace::default(), &RunOptions::default()).unwrap()
                });
            });
            group.bench_function(format!("{name}/b{bits}/timed"), |bencher| {
                has_run = true;
                bencher.iter(|| stream.cycles());
            });
        }
        table += "\n";
    }
    group.finish();
    if has_run {
        println!("Simulated cycles of a compute unit for each wavefront's access:\n\n{table}");
    }
}
