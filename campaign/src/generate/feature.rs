//! The groups of constructs that a campaign, or one case, can do without.

use strum::{EnumMessage, EnumString, IntoStaticStr, VariantArray};

/// The comments are the command's help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    /// i8 and i16
    Narrow,
    /// i128 and widths that are no power of two
    OddWidths,
    Division,
    /// Bit counts, funnel shifts, saturation, overflow, bit fields
    Intrinsics,
    /// Saturating float conversions, nearbyint, and signed multiplication with overflow
    RareIntrinsics,
    Floats,
    /// Fusable and approximate operations, fast-math flags, exp, log, sin and their kin
    InexactFloats,
    Half,
    Double,
    Vectors,
    Aggregates,
    Branches,
    Loops,
    Irreducible,
    Calls,
    IndirectCalls,
    Recursion,
    Lds,
    /// LDS variables that called functions name
    LdsInCalls,
    Barriers,
    /// Allocas
    Private,
    /// Global variables, constant tables and buffers that are both read and written
    Globals,
    Flat,
    Atomics,
    /// memcpy, memmove and memset
    Copies,
    CrossLane,
    /// More live values than registers
    Pressure,
    Shaders,
    /// range, nofpclass, nonnull, dereferenceable, memory(..), nusw, assumptions, lifetimes and calling conventions
    Promises,
    /// More than 128 bits
    WideIntegers,
    Bfloat,
    InlineAssembly,
    /// strict.wwm and set.inactive
    WholeWave,
    FatPointers,
    /// Images and typed buffers
    Textures,
    /// CDNA's products, conversions of narrow floats and swaps of lanes
    Matrices,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features(u64);

impl Feature {
    /// What LLVM's GlobalISel has no rules for.
    pub const BEYOND_GLOBAL_ISEL: [Feature; 5] =
        [Feature::LdsInCalls, Feature::OddWidths, Feature::RareIntrinsics, Feature::WideIntegers, Feature::Bfloat];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Features {
    pub const ALL: Features = Features(u64::MAX);

    pub fn has(self, feature: Feature) -> bool {
        (self.0 >> feature as u32) & 1 == 1
    }

    pub fn without(self, features: impl IntoIterator<Item = Feature>) -> Self {
        Features(features.into_iter().fold(self.0, |set, feature| set & !(1 << feature as u32)))
    }
}
