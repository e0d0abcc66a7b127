//! The reference interpreter in each of its modes, and the parser that feeds it.

use criterion::{BatchSize, Criterion, Throughput};
use gcnsim_ir as ir;
use gcnsim_launch::{Argument, Buffer, BufferId, Dispatch, Grid};
use gcnsim_reference::{Interpreter, Mode, Options};

const REDUCE: &str = include_str!("../../examples/reduce/reduce.ll");
const ITEMS: u32 = 16_384;

pub fn interpreter(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("reference");
    group.throughput(Throughput::Bytes(REDUCE.len() as u64));
    group.bench_function("parse", |bencher| bencher.iter(|| ir::parse(REDUCE).unwrap()));

    let module = ir::parse(REDUCE).unwrap();
    let arguments = [0, 1].map(|index| Argument::Buffer(BufferId(index)));
    let dispatch = Dispatch::new("reduce", Grid::new(&[ITEMS], &[256], &[]).unwrap(), arguments.into());
    let input: Vec<u8> = (0..ITEMS).flat_map(u32::to_le_bytes).collect();
    let buffers = || ["sums", "input"].map(|name| Buffer::from_bytes(name, &input).unwrap());
    group.throughput(Throughput::Elements(ITEMS.into()));
    for mode in [Mode::Run, Mode::Verify, Mode::VerifyForeign] {
        let run = |buffers: &mut [Buffer; 2]| {
            let outcome = Interpreter::new(&module, Options { mode, ..Options::default() }).run(&dispatch, buffers);
            assert_eq!(outcome.unwrap().findings, []);
        };
        group.bench_function(format!("reduce/{mode:?}"), |bencher| {
            bencher.iter_batched_ref(buffers, run, BatchSize::LargeInput)
        });
    }
    group.finish();
}
