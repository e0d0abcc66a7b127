//! Which parts of its sources an operation's result depends on, for analyses that follow values.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataFlow {
    /// Any bit may depend on any bit of any source.
    Whole,
    /// The result is `src[0]`.
    Move,
    /// Each bit comes from the same bit of the sources. The second is EXEC in an operation that writes EXEC.
    Bitwise(Logic),
    /// A dword depends mainly on the same dword of wide sources.
    ByDword,
    /// It takes bytes of its first so many sources, perhaps none of one.
    Blend(u8),
    /// One of the first two sources, as SCC or a lane mask says.
    Select,
    ReadLane,
    WriteLane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    Not,
    And,
    Or,
    Xor,
    /// The digit names the source that is inverted first.
    Andn1,
    Andn2,
    Orn1,
    Orn2,
    Nand,
    Nor,
    Xnor,
}

impl Logic {
    pub fn apply(self, a: u64, b: u64) -> u64 {
        match self {
            Logic::Not => !a,
            Logic::And => a & b,
            Logic::Or => a | b,
            Logic::Xor => a ^ b,
            Logic::Andn1 => !a & b,
            Logic::Andn2 => a & !b,
            Logic::Orn1 => !a | b,
            Logic::Orn2 => a | !b,
            Logic::Nand => !(a & b),
            Logic::Nor => !(a | b),
            Logic::Xnor => !(a ^ b),
        }
    }
}
