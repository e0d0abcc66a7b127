//! Whatever decodes, on any processor, comes back from its bytes and from its text.
#![no_main]

use gcnsim_isa::{Op, Processor, decode, encode, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for cpu in [Processor::GFX600, Processor::GFX700, Processor::GFX803, Processor::GFX900, Processor::GFX906] {
        let Ok((instruction, size)) = decode(cpu, bytes) else { continue };
        let (text, mut encoded) = (instruction.display(cpu).to_string(), Vec::new());
        encode(cpu, &instruction, &mut encoded).expect(&text);
        assert_eq!(decode(cpu, &encoded), Ok((instruction, size)), "{cpu}: {text}");
        let parsed = parse(cpu, &text).expect(&text);
        // The text of `s_waitcnt` leaves out the bits that belong to no counter.
        assert!(parsed == instruction || parsed.op == Op::SWaitcnt, "{cpu}: {text}: {parsed:?} {instruction:?}");
    }
});
