//! End-to-end tests of the command, in one binary so that they link once.

mod advice;
mod cdna;
mod checks;
mod compiler;
mod conversions;
mod debug;
mod docs;
mod examples;
mod foreign_code;
mod fuzz;
#[cfg(shared_command)]
mod host;
mod ir;
mod language;
mod layers;
mod lds;
mod lds_layout;
mod library;
mod limits;
mod opencl;
mod operations;
mod profile;
mod refinement;
mod run;
mod safe_defaults;
mod support;
#[cfg(unix)]
mod survey;
mod variables;
mod verify;
