//! Our assembler against `llvm-mc`: both objects must load to the same bytes and kernels.

use std::io::Write;
use std::process::{Command, Stdio};

use gcnsim_isa::*;
use gcnsim_object::*;

use crate::files::section;

fn filter(command: &str, input: &[u8]) -> Vec<u8> {
    let mut words = command.split(' ');
    let mut tool = Command::new(words.next().unwrap());
    let mut child = tool.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command}");
    output.stdout
}

fn assert_agrees(llvm: u32, cpu: Processor, os: Os, text: &str) {
    let theirs = filter(&format!("llvm-mc-{llvm} -triple={os} -mcpu={cpu} -filetype=obj -o -"), text.as_bytes());
    let ours = assemble(text, None, None).unwrap_or_else(|error| panic!("{cpu} {os}: {error:?}"));
    let [ours, theirs] = [ours, theirs].map(|bytes| CodeObject::parse(&bytes, None).unwrap());
    assert_eq!((ours.processor, ours.os), (cpu, os));
    // `llvm-mc` drops an LDS symbol that no code names, so its object has the size of LDS only to the granule.
    let coarse = |object: &CodeObject| {
        let mut kernels = object.kernels.clone();
        for kernel in kernels.iter_mut().filter(|_| os != Os::Hsa) {
            kernel.descriptor.lds_bytes = kernel.descriptor.lds_bytes.next_multiple_of(cpu.lds_register_granule());
            kernel.lds_variables.clear();
        }
        kernels
    };
    assert_eq!(coarse(&ours), coarse(&theirs), "{cpu} {os}");
    for name in theirs.sections.iter().map(|section| &section.name) {
        assert_eq!(section(&ours, name), section(&theirs, name), "{cpu} {os}: {name}");
    }
    for pc in theirs.code.iter().flat_map(|range| range.clone().step_by(4)) {
        if let Some(line) = theirs.line_at(pc) {
            // Before DWARF 5, `llvm-mc` makes the compiler's directory part of the name.
            let own = ours.line_at(pc).unwrap();
            assert!(own.line == line.line && line.file.ends_with(&own.file), "{cpu} {os}: {own:?} for {line:?}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn what_people_write_assembles_as_with_llvm_mc() {
    assert_agrees(22, Processor::GFX900, Os::Hsa, include_str!("data/written.s"));
}

#[test]
#[ignore = "needs LLVM"]
fn what_llc_prints_assembles_as_with_llvm_mc() {
    for cpu in [Processor::GFX600, Processor::GFX700, Processor::GFX803, Processor::GFX900] {
        for os in [Os::Hsa, Os::Mesa, Os::Bare, Os::Pal].into_iter().skip(usize::from(cpu == Processor::GFX600)) {
            for (llvm, flags) in [(22, "-O0 -amdgpu-s-branch-bits=5"), (22, "-O2"), (19, "-O2")] {
                let llc = format!("llc-{llvm} -mtriple={os} -mcpu={cpu} {flags}");
                let text = filter(&llc, include_bytes!("../code_objects/data/kernel.ll"));
                assert_agrees(llvm, cpu, os, str::from_utf8(&text).unwrap());
            }
        }
    }
}
