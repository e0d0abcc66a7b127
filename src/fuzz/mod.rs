//! Property-based regression runs.

mod generate;
