//! Bytes are refused, or are a code object that can be listed and prepared for a launch.
#![no_main]

use gcnsim_launch::{Argument, Dispatch, Grid, abi};
use gcnsim_object::{CodeObject};

/// Listing a larger image only slows the search.
const MAX_LISTED_BYTES: usize = 1 << 14;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(object) = CodeObject::parse(bytes, None) else { return };
    assert!(object.sections.iter().all(|section| section.range.end <= object.image.len() as u64));
    if object.image.len() <= MAX_LISTED_BYTES {
        assert!(object.listing().starts_with("\t.amdgcn_target"));
    }
    for kernel in &object.kernels {
        object.line_at(kernel.entry);
        let arguments = vec![Argument::Null, Argument::Value { bytes: vec![0; 4], align: None }, Argument::Local(4)];
        let grid = Grid::new(&[64, 2], &[64, 2], &[]).expect("the grid is valid");
        if let Ok(prepared) = abi::prepare(&object, &Dispatch::new(&kernel.name, grid, arguments), &[]) {
            assert!(prepared.lds_bytes <= object.processor.lds_limit());
        }
    }
});
