//! Text has a value, or is refused at a place inside it.
#![no_main]

use gcnsim_isa::expr::Expr;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let values = Expr::parse(text).and_then(|expression| {
        let indexed = expression.evaluate(&mut |name| Ok(name.index.unwrap_or(i64::MIN)))?;
        Ok((indexed, expression.evaluate_with(&[("lane", 5), ("stride", 0)])?))
    });
    if let Err(error) = values {
        assert!(error.span.is_some_and(|span| text.get(span.range()).is_some()), "{error:?}");
    }
});
