//! Text is refused at a place inside it, or gives an object for the loader to judge.
#![no_main]

use gcnsim_object::{CodeObject, assemble};

libfuzzer_sys::fuzz_target!(|text: &str| match assemble(text, None, None) {
    Ok(object) => drop(CodeObject::parse(&object, None)),
    Err(error) => assert!(error.span.is_none_or(|span| text.get(span.range()).is_some()), "{error:?}"),
});
