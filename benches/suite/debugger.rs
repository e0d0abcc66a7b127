//! A reverse step after 10 million instructions, beside the run to that point.

use std::ops::ControlFlow;

use criterion::{BatchSize, Criterion};
use gcnsim_launch::{AddressSpace, Argument, Buffer, BufferId, Dispatch, Grid};
use gcnsim_object::{CodeObject, assemble};
use gcnsim_tui::Session;
use gcnsim_tui::model::Subject;

const INSTRUCTIONS: u64 = 10_000_000;
const GROUPS: u32 = 800;

/// Each workgroup has 64 KiB of LDS, so that checkpoints are large, and writes to memory in every round.
fn open() -> Session {
    let text = include_str!("../../tui/tests/debugger/swap.s").replace("fixed_size 512", "fixed_size 65536");
    let object = CodeObject::parse(&assemble(&text, None, None).unwrap(), None).unwrap();
    let rounds = Argument::Value { bytes: 500_u32.to_le_bytes().into(), align: None };
    let dispatch = Dispatch::new(
        "swap",
        Grid::new(&[128 * GROUPS], &[128], &[]).unwrap(),
        vec![Argument::Buffer(BufferId(0)), rounds],
    );
    let buffers = AddressSpace::from([Buffer::zeroed("data", 512 * u64::from(GROUPS)).unwrap()]);
    Session::new(Subject::new(object, vec![dispatch], buffers), Vec::new()).unwrap()
}

fn execute(session: &mut Session, line: &str) {
    let pulse = &mut |time| {
        if time < INSTRUCTIONS || line != "continue" { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    session.execute(line, pulse).unwrap();
}

pub fn reverse_step(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("debugger");
    group.sample_size(10);
    group.bench_function("run 10 million instructions", |bencher| {
        bencher.iter_batched_ref(open, |session| execute(session, "continue"), BatchSize::PerIteration);
    });
    let mut arrived = None;
    group.bench_function("then step back", |bencher| {
        let session = arrived.get_or_insert_with(|| {
            let mut session = open();
            execute(&mut session, "continue");
            let time = session.debugger.state().time;
            let bytes = session.debugger.history_bytes();
            println!("\nhistory at time {time}: {} MiB", bytes >> 20);
            assert!(time >= INSTRUCTIONS && bytes < 256 << 20);
            session
        });
        // From ever different distances to the last checkpoint.
        let mut back = (0..).map(|turn: u64| turn * 997 % 100_000);
        bencher.iter_custom(|count| {
            let timed = back.by_ref().take(count as usize).map(|back| {
                execute(session, &format!("time {}", INSTRUCTIONS - back));
                let start = std::time::Instant::now();
                execute(session, "reverse-step");
                start.elapsed()
            });
            timed.sum()
        });
    });
    group.finish();
}
