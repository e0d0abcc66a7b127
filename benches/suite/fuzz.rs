//! Cases a second on one core: generating, interpreting, compiling, simulating with the checks on, and comparing.

use std::process::Command;

use criterion::{Criterion, SamplingMode, Throughput};

const CASES: u64 = 500;

pub fn campaign(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gcnsim"));
    command.current_dir(folder.path()).args(["fuzz", "--threads", "1", "--cases", &CASES.to_string()]);
    let mut group = criterion.benchmark_group("fuzz");
    group.throughput(Throughput::Elements(CASES)).sampling_mode(SamplingMode::Flat).sample_size(10);
    group.bench_function("cases", |bencher| bencher.iter(|| assert!(command.output().unwrap().status.success())));
    group.finish();
}
