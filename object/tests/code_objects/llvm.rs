//! Our objects and text against LLVM's tools, and LLVM's objects against our loader.

use std::process::Command;

use gcnsim_isa::*;
use gcnsim_launch::*;
use gcnsim_object::address_map::IMAGE;
use gcnsim_object::*;

use crate::damage::survive_corruption;
use crate::units::{SYSTEMS, assert_is_sample, long_unit, portable, sample};

const PROCESSORS: [Processor; 4] = [Processor::GFX600, Processor::GFX700, Processor::GFX803, Processor::GFX900];

/// Runs a tool that must have nothing to complain of on the file `in`, and gives the file `out` if it wrote one.
fn tool(command: &str, input: &[u8]) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("in"), input).unwrap();
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(&directory).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "{command}: {errors}");
    std::fs::read(directory.path().join("out")).unwrap_or_default()
}

fn llvm_mc(cpu: Processor, os: Os, text: &str) -> Vec<u8> {
    tool(&format!("llvm-mc-22 -triple={os} -mcpu={cpu} -filetype=obj in -o out"), text.as_bytes())
}

fn llc(cpu: Processor, os: Os, flags: &str) -> Vec<u8> {
    tool(&format!("llc-22 -mtriple={os} -mcpu={cpu} {flags} -filetype=obj in -o out"), include_bytes!("data/kernel.ll"))
}

fn link(object: &[u8]) -> Vec<u8> {
    tool("ld.lld-22 -shared in -o out", object)
}

fn load(bytes: &[u8]) -> CodeObject {
    CodeObject::parse(bytes, None).unwrap()
}

fn section<'a>(object: &'a CodeObject, name: &str) -> &'a [u8] {
    object.bytes(&object.sections.iter().find(|section| section.name == name).unwrap().range)
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_reads_our_objects_and_assembles_our_text_to_the_same_bytes() {
    let others = ["gfx802", "gfx801", "gfx906"].map(|name| (Processor::from_name(name).unwrap(), Os::Hsa));
    for (cpu, os) in PROCESSORS.into_iter().flat_map(|cpu| SYSTEMS.map(|os| (cpu, os))).chain(others) {
        let unit = sample(cpu, os);
        let ours = unit.to_object().unwrap();
        tool("llvm-readelf-22 --all in", &ours);
        let (ours, theirs) = (load(&ours), load(&llvm_mc(cpu, os, &unit.to_text().unwrap())));
        assert_is_sample(&theirs, os);
        for name in [".text", ".rodata", ".data", ".bss"] {
            assert_eq!(section(&ours, name), section(&theirs, name), "{name} on {cpu} {os}");
        }
        assert_is_sample(&load(&llvm_mc(cpu, os, &ours.listing())), os);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn relaxed_branches_assemble_alike() {
    let unit = long_unit();
    let theirs = llvm_mc(unit.processor, unit.os, &unit.to_text().unwrap());
    assert!(load(&unit.to_object().unwrap()).image == load(&theirs).image);
}

fn assert_is_kernel(object: &CodeObject) {
    let address = |name| object.symbol(name).unwrap().address;
    let kernel = object.kernel("kernel").unwrap();
    assert_eq!((object.kernels.len(), kernel.kind, &object.undefined), (1, EntryKind::Kernel, &Vec::new()));
    assert!(kernel.descriptor.lds_bytes >= 256 && kernel.descriptor.scratch_bytes >= 32, "{kernel:?}");
    assert_eq!(object.image[address("pointer") as usize..][..8], (IMAGE + address("table") + 8).to_le_bytes());
    let instructions = object.instructions();
    let lines =
        |line| instructions.iter().filter(move |listed| object.line_at(listed.pc).is_some_and(|at| at.line == line));
    assert!(
        lines(3).count() > 0
            && lines(3).all(|listed| object.symbol_at(listed.pc).is_none_or(|symbol| symbol.name == "twice"))
    );
    assert_eq!(object.line_at(lines(8).next().unwrap().pc).unwrap().file, "kernel.cl");
    if object.os == Os::Hsa {
        let kinds: Vec<_> = kernel.parameters.iter().flatten().map(|parameter| parameter.kind.clone()).collect();
        assert_eq!(kinds, [ParameterKind::Global, ParameterKind::Value, ParameterKind::Local { align: 1 }]);
    }
}

fn llvm_objects(cpu: Processor) -> Vec<Vec<u8>> {
    let mut objects: Vec<_> = [Os::Mesa, Os::Bare, Os::Pal].map(|os| llc(cpu, os, "-O2")).into();
    if cpu != Processor::GFX600 {
        for flags in ["-O0", "--amdhsa-code-object-version=4", "--amdhsa-code-object-version=6"] {
            let object = llc(cpu, Os::Hsa, flags);
            objects.extend([link(&object), object]);
        }
    }
    objects
}

#[test]
#[ignore = "needs LLVM"]
fn what_llvm_compiles_loads_and_its_listing_is_the_same_program() {
    for object in PROCESSORS.into_iter().flat_map(llvm_objects).map(|bytes| load(&bytes)) {
        assert_is_kernel(&object);
        let again = load(&llvm_mc(object.processor, object.os, &object.listing()));
        assert_is_kernel(&again);
        assert_eq!(portable(&again.kernels[0]), portable(&object.kernels[0]));
        assert_eq!(meaning(&again), meaning(&object), "{}", object.listing());
    }
}

/// The instructions, with each relative address replaced by the name of what it reaches, through a table or not.
fn meaning(object: &CodeObject) -> Vec<String> {
    let instructions: Vec<_> = object.instructions().into_iter().filter_map(|l| Some((l.pc, l.instruction?))).collect();
    let name = |address: u64| {
        let is_table = object.section_at(address).unwrap().name == ".got";
        let entry = || u64::from_le_bytes(*object.image[address as usize..].first_chunk().unwrap()) - IMAGE;
        object.symbol_at(if is_table { entry() } else { address }).unwrap().name.clone()
    };
    let after_getpc =
        |index: usize, distance| index.checked_sub(distance).is_some_and(|at| instructions[at].1.op == Op::SGetpcB64);
    let each = instructions.iter().enumerate().map(|(index, (pc, instruction))| {
        match (instruction.op, instruction.literal()) {
            (Op::SAddU32, Some(low)) if after_getpc(index, 1) => name(pc.wrapping_add_signed((low as i32).into())),
            (Op::SAddcU32, _) if after_getpc(index, 2) => String::new(),
            _ => instruction.display(object.processor).to_string(),
        }
    });
    each.collect()
}

#[test]
#[ignore = "needs LLVM"]
fn a_bundle_of_clang_loads() {
    let targets = "host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx803";
    let command = format!("clang-offload-bundler-22 -type=o -targets={targets} -input=/dev/null -input=in -output=out");
    assert_is_kernel(&load(&tool(&command, &link(&llc(Processor::GFX803, Os::Hsa, "-O2")))));
}

#[test]
#[ignore = "needs LLVM"]
fn linked_instructions_with_no_entry_point_are_a_fragment() {
    let object = load(&link(&llvm_mc(Processor::GFX900, Os::Hsa, "s_nop 0\ns_endpgm")));
    let fragment = object.kernel(FRAGMENT_NAME).unwrap();
    assert_eq!(Some(fragment.entry + 8), fragment.end);
}

#[test]
#[ignore = "needs LLVM"]
fn with_no_system_a_first_pointer_lies_at_36() {
    let object = load(&llc(Processor::GFX600, Os::Bare, "-O2"));
    assert!(
        object.instructions().iter().any(|listed| listed.text.starts_with("s_load_") && listed.text.ends_with(", 0x9"))
    );
    let arguments =
        vec![Argument::Buffer(BufferId(0)), Argument::Value { bytes: vec![7; 4], align: None }, Argument::Null];
    let dispatch = Dispatch::new("kernel", Grid::new(&[64], &[64], &[]).unwrap(), arguments);
    let data = abi::prepare(&object, &dispatch, &[Buffer::zeroed("out", 4).unwrap()]).unwrap().driver_data;
    let first = (abi::KERNARG_ADDRESS - address_map::DRIVER_DATA) as usize + 36;
    assert_eq!(data[first..first + 12], [&BufferId(0).address().to_le_bytes()[..], &[7; 4]].concat());
}

#[test]
#[ignore = "needs LLVM"]
fn corrupted_objects_of_llvm_never_panic() {
    survive_corruption(&llvm_objects(Processor::GFX900), 3000);
}
