//! Compile time: beside `llc -O2` on the benchmark kernels, and against the length of a function.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use criterion::{BenchmarkId, Criterion, Throughput};
use gcnsim_ir::{self as ir, Target};
use gcnsim_lower::{Strategy, compile};

const KERNELS: [&str; 8] = ["bitonic", "histogram", "mandelbrot", "nbody", "reduce", "saxpy", "sgemm", "transpose"];

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Whole processes, from IR text to an object file. Needs clang and `llc-22`.
pub fn beside_llc(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let command = |program: &str, line: &str| {
        let mut command = Command::new(program);
        command.current_dir(folder.path()).args(line.split(' '));
        command
    };
    let mut group = criterion.benchmark_group("compile");
    group.sample_size(10);
    for kernel in KERNELS {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/kernels/{kernel}.cl"));
        for (name, program, line) in [
            ("gcnsim", env!("CARGO_BIN_EXE_gcnsim"), "lower k.ll --emit obj -o k.o"),
            ("llc", "llc-22", "-O2 -mcpu=gfx900 -filetype=obj k.ll -o k.o"),
        ] {
            group.bench_function(BenchmarkId::new(name, kernel), |bencher| {
                run(command(env!("CARGO_BIN_EXE_gcnsim"), "lower --emit input -o k.ll").arg(&source));
                bencher.iter(|| run(&mut command(program, line)));
            });
        }
    }
    group.finish();
}

/// Arithmetic, an LDS round trip, a divergent branch and a divergent loop, `stages` times over.
fn long_kernel(stages: usize) -> String {
    let mut text = "@tile = internal addrspace(3) global [256 x i32] poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %v0 = call i32 @llvm.amdgcn.workitem.id.x()
          br label %stage0\n"
        .to_owned();
    for (n, next) in (0..stages).zip(1..) {
        writeln!(
            text,
            "stage{n}:
               %index{n} = and i32 %v{n}, 255
               %at{n} = getelementptr i32, ptr addrspace(3) @tile, i32 %index{n}
               %loaded{n} = load i32, ptr addrspace(3) %at{n}
               %odd{n} = trunc i32 %loaded{n} to i1
               br i1 %odd{n}, label %then{n}, label %loop{n}
             then{n}:
               %product{n} = mul i32 %v{n}, {next}
               store i32 %product{n}, ptr addrspace(3) %at{n}
               br label %loop{n}
             loop{n}:
               %i{n} = phi i32 [%loaded{n}, %stage{n}], [%product{n}, %then{n}], [%v{next}, %loop{n}]
               %v{next} = lshr i32 %i{n}, 3
               %more{n} = icmp ugt i32 %v{next}, %v0
               br i1 %more{n}, label %loop{n}, label %stage{next}"
        )
        .unwrap();
    }
    text + &format!("stage{stages}:\n store i32 %v{stages}, ptr addrspace(1) %out\n ret void\n}}")
}

/// From IR text to an object. Linear time shows as equal throughput.
pub fn scaling(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compile-scaling");
    group.sample_size(10);
    for stages in [30, 300, 3000] {
        let text = long_kernel(stages);
        group.throughput(Throughput::Elements(stages as u64));
        group.bench_function(BenchmarkId::from_parameter(stages), |bencher| {
            bencher.iter(|| {
                let module = ir::parse(&text).unwrap();
                let compiled = compile(&module, &Target::default(), Strategy::default()).unwrap();
                compiled.unit.to_object().unwrap()
            })
        });
    }
    group.finish();
}
