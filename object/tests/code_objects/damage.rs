//! Files that are not sound code objects get an error that says where, and never a panic.

use gcnsim_isa::*;
use gcnsim_launch::*;
use gcnsim_object::*;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::old::OLD;
use crate::units::{STORED, sample};

fn error(bytes: &[u8]) -> String {
    CodeObject::parse(bytes, None).unwrap_err().message
}

fn patched(at: usize, with: &[u8]) -> Vec<u8> {
    let mut bytes = STORED[0].1.to_vec();
    bytes[at..][..with.len()].copy_from_slice(with);
    bytes
}

#[test]
fn foreign_and_damaged_files_are_errors_with_an_offset() {
    for (bytes, expected) in [
        (b"MZ".to_vec(), "no ELF magic number at offset 0x0"),
        (patched(18, &[62]), "the ELF machine at offset 0x12 is 62"),
        (patched(8, &[5]), "version 7 (offset 0x8)"),
        (patched(48, &[0x36]), "unsupported processor gfx1030"),
        (STORED[0].1[..200].to_vec(), "damaged code object at offset 0x"),
    ] {
        assert!(error(&bytes).contains(expected), "{}", error(&bytes));
    }
}

#[test]
fn an_unknown_relocation_is_an_error_with_its_offset() {
    let first = [0x108_u64.to_le_bytes().as_slice(), &10_u32.to_le_bytes()].concat();
    let at = STORED[0].1.windows(12).position(|window| window == first).unwrap();
    assert_eq!(error(&patched(at + 8, &[99])), format!("unknown relocation type 99 at offset {at:#x}"));
}

pub fn bundle(processors: &[Processor]) -> Vec<u8> {
    let entries = processors
        .iter()
        .map(|&cpu| (format!("hipv4-amdgcn-amd-amdhsa--{cpu}:xnack-"), sample(cpu, Os::Hsa).to_object().unwrap()));
    let entries: Vec<_> = [("host-x86_64-unknown-linux-gnu-".into(), Vec::new())].into_iter().chain(entries).collect();
    let mut bytes = [b"__CLANG_OFFLOAD_BUNDLE__".as_slice(), &(entries.len() as u64).to_le_bytes()].concat();
    let mut offset = bytes.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, content) in &entries {
        bytes.extend([offset, content.len(), id.len()].iter().flat_map(|&number| (number as u64).to_le_bytes()));
        bytes.extend(id.bytes());
        offset += content.len();
    }
    bytes.extend(entries.into_iter().flat_map(|(_, content)| content));
    bytes
}

#[test]
fn a_bundle_gives_the_wanted_processor_or_says_what_it_holds() {
    let bytes = bundle(&[Processor::GFX803, Processor::GFX906]);
    assert_eq!(CodeObject::parse(&bytes, Some(Processor::GFX906)).unwrap().processor, Processor::GFX906);
    assert!(CodeObject::parse(&bytes, None).unwrap_err().help.unwrap().contains("[gfx803, gfx906]"));
    assert_eq!(CodeObject::parse(&bundle(&[Processor::GFX803]), None).unwrap().processor, Processor::GFX803);
}

/// Overwrites a few fields of each file, many times, and does with what still loads all that a user could.
pub fn survive_corruption(files: &[Vec<u8>], cases: u32) {
    let extreme = prop::sample::select(vec![0, 1, 4, 0x100, i64::MAX as u64, 1 << 63, u64::MAX - 3, u64::MAX]);
    let change = (any::<Index>(), 0..4_u32, prop_oneof![any::<u64>(), 0..300_u64, extreme]);
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let loaded = std::cell::Cell::new(0);
    let run = TestRunner::new(config).run(&(any::<Index>(), prop::collection::vec(change, 1..5)), |(file, changes)| {
        let mut bytes = file.get(files).clone();
        for (place, log_size, value) in changes {
            let (size, count) = (1 << log_size, bytes.len() >> log_size);
            bytes[place.index(count) * size..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        let Ok(object) = CodeObject::parse(&bytes, None) else { return Ok(()) };
        loaded.set(loaded.get() + 1);
        prop_assert!(object.sections.iter().all(|section| section.range.end <= object.image.len() as u64));
        if object.image.len() < 1 << 20 {
            prop_assert!(object.listing().starts_with("\t.amdgcn_target"));
        }
        for kernel in &object.kernels {
            let arguments =
                vec![Argument::Null, Argument::Value { bytes: vec![0; 4], align: None }, Argument::Local(4)];
            let dispatch = Dispatch::new(&kernel.name, Grid::new(&[64, 2], &[64, 2], &[]).unwrap(), arguments);
            if let Ok(prepared) = abi::prepare(&object, &dispatch, &[]) {
                prop_assert!(prepared.lds_bytes <= object.processor.lds_limit());
            }
        }
        Ok(())
    });
    run.unwrap();
    assert!((cases / 10..cases).contains(&loaded.get()), "{} of {cases} loaded", loaded.get());
}

#[test]
fn corrupted_objects_never_panic() {
    survive_corruption(&[STORED[0].1.into(), OLD[0].1.into(), STORED[1].1.into(), bundle(&[Processor::GFX803])], 3000);
}
