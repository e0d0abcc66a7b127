use std::str::FromStr;

use gcnsim_isa::{Diagnostic, Result};
use strum::Display;

/// How a function, which several entry points may call, finds a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Strategy {
    /// A constant address wherever that costs no bytes, and the table elsewhere.
    #[default]
    Hybrid,
    /// One block at address 0 holds all such variables, in every entry point that reaches one of them.
    Module,
    /// A constant table has a row of addresses for each entry point.
    Table,
    /// The address in the only entry point that reaches it.
    Kernel,
}

impl Strategy {
    pub const ALL: [Strategy; 4] = [Strategy::Hybrid, Strategy::Module, Strategy::Table, Strategy::Kernel];
}

impl FromStr for Strategy {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        Strategy::ALL.into_iter().find(|strategy| strategy.to_string() == text).ok_or_else(|| {
            Diagnostic::new(format!("unknown LDS strategy `{text}`"))
                .help("the strategies are hybrid, module, table and kernel")
        })
    }
}
