//! End-to-end tests of the command, in one binary so that they link once.

mod examples;
mod lds;
mod support;
