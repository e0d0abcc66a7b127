//! End-to-end tests of the command, in one binary so that they link once.

mod examples;
mod ir;
mod lds;
mod support;
