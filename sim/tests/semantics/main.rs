//! What instructions do: values worked out from the manuals, agreement between the host paths, and coverage.

mod agreement;
mod cases;
mod coverage;
mod dispatch;
mod division;
mod harness;
mod observed;
