//! Text is refused at a place inside it, or is a module whose printed form parses again.
#![no_main]

use gcnsim_ir as ir;

libfuzzer_sys::fuzz_target!(|text: &str| match ir::parse(text) {
    Ok(module) => drop(ir::parse(&module.to_string()).expect("the printed module parses")),
    Err(error) => assert!(error.span.is_none_or(|span| text.get(span.range()).is_some()), "{error:?}"),
});
