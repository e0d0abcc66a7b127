//! Where a compiler has put each entry point's LDS variables.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Layout {
    /// One for each entry point, shaders too.
    pub kernels: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Frame {
    pub name: String,
    /// The static bytes. Dynamic LDS starts here.
    pub lds_bytes: u32,
    /// In the order of their addresses. Dynamic ones have size 0.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Variable {
    pub name: String,
    pub offset: u32,
    pub size: u32,
    pub align: u32,
}

impl Layout {
    pub fn frame(&self, entry: &str) -> Option<&Frame> {
        self.kernels.iter().find(|frame| frame.name == entry)
    }
}
