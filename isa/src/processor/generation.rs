//! The encoding families. Only the table, the codec and the syntax tell them apart; all else asks for a feature.
//!
//! `build.rs` compiles this file too.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
}

impl Generation {
    /// The 9 of gfx9.
    pub fn number(self) -> u32 {
        self as u32 + 6
    }
}

impl std::fmt::Display for Generation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "gfx{}", self.number())
    }
}
