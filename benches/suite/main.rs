//! All criterion benchmarks, in one binary so that they link once. `cargo bench -- NAME` picks a group.

mod compiler;
mod debugger;
mod decode;
mod engine;
mod fuzz;
mod lds;
mod reference;

use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let groups: &[fn(&mut Criterion)] = &[
        engine::execution,
        engine::launch,
        engine::loading,
        engine::kernels,
        compiler::beside_llc,
        compiler::scaling,
        debugger::reverse_step,
        decode::instructions,
        fuzz::campaign,
        lds::patterns,
        reference::interpreter,
    ];
    groups.iter().for_each(|group| group(&mut criterion));
    criterion.final_summary();
}
