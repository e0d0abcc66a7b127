//! Names the rows of the opcode table: writes the enum `Op`, with one variant for each row, in order.

#![allow(dead_code, unused_imports, clippy::enum_variant_names)]

#[path = "src/processor"]
mod processor {
    mod features;
    mod generation;

    pub use self::features::Features;
    pub(crate) use self::generation::Generation;
}
#[path = "src/table/rows/mod.rs"]
mod rows;

use std::{env, fs, io, path::PathBuf};

fn camel_case(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn main() -> io::Result<()> {
    let rows = rows::all();
    let variants: String =
        rows.iter().map(|row| format!("    /// `{}`\n    {},\n", row.name, camel_case(&row.name))).collect();
    let all: String = rows.iter().map(|row| format!("    Op::{},\n", camel_case(&row.name))).collect();
    let text = format!(
        "/// What an instruction does: one variant for each meaning, named after its mnemonic.\n\
         #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\n\
         pub enum Op {{\n{variants}}}\n\nconst ALL: &[Op] = &[\n{all}];\n"
    );
    println!("cargo::rerun-if-changed=build.rs");
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("op.rs"), text)
}
