//! Sampler descriptors.

use crate::{Problem, field, signed_field};

/// What becomes of a coordinate outside the image, by the numbers in a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Edge,
    MirrorOnceEdge,
    HalfBorder,
    MirrorOnceHalfBorder,
    Border,
    MirrorOnceBorder,
}

impl Wrap {
    const ALL: [Wrap; 8] = {
        use Wrap::*;
        [Repeat, Mirror, Edge, MirrorOnceEdge, HalfBorder, MirrorOnceHalfBorder, Border, MirrorOnceBorder]
    };

    /// The part that acts on a coordinate in texels, before it is split into an index and a weight.
    pub(crate) fn position(self, position: f64, size: u32) -> f64 {
        match self {
            Wrap::MirrorOnceEdge | Wrap::MirrorOnceBorder => position.abs(),
            Wrap::HalfBorder => position.clamp(0.0, size.into()),
            Wrap::MirrorOnceHalfBorder => position.abs().min(size.into()),
            _ => position,
        }
    }

    /// None is the border.
    pub(crate) fn index(self, index: i64, size: u32) -> Option<u32> {
        let size = i64::from(size);
        let index = match self {
            Wrap::Repeat => index.rem_euclid(size),
            Wrap::Mirror => index.rem_euclid(2 * size).min(2 * size - 1 - index.rem_euclid(2 * size)),
            Wrap::Edge | Wrap::MirrorOnceEdge => index.clamp(0, size - 1),
            Wrap::MirrorOnceHalfBorder | Wrap::MirrorOnceBorder => index.max(0),
            Wrap::HalfBorder | Wrap::Border => index,
        };
        (0..size).contains(&index).then_some(index as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler(pub [u32; 4]);

impl Sampler {
    const UNNORMALIZED: u32 = 1 << 15;
    const NO_CUBE_WRAP: u32 = 1 << 28;
    const LARGEST_LOD: u32 = 0xfff;

    /// One with a transparent black border, as OpenCL's are.
    pub fn new(wrap: Wrap, filter: Filter, is_normalized: bool) -> Sampler {
        let wraps = 0o111 * wrap as u32;
        let coordinates = if is_normalized { 0 } else { Sampler::UNNORMALIZED };
        let filters = (0b0101 << 20) * filter as u32;
        Sampler([wraps | coordinates | Sampler::NO_CUBE_WRAP, Sampler::LARGEST_LOD << 12, filters, 0])
    }

    pub(crate) fn check(self) -> Result<(), Problem> {
        match (field(self.0[0], 29, 2), field(self.0[3], 30, 2)) {
            (1.., _) => Err(Problem::Unsupported("filters that take a minimum or a maximum")),
            (_, 3) => Err(Problem::Unsupported("border colours from a table")),
            _ => Ok(()),
        }
    }

    pub(crate) fn wrap(self, axis: usize) -> Wrap {
        Wrap::ALL[field(self.0[0], 3 * axis as u32, 3) as usize]
    }

    pub(crate) fn is_normalized(self) -> bool {
        self.0[0] & Sampler::UNNORMALIZED == 0
    }

    /// Whether a nearest filter takes a coordinate as it is, where others first round it to a 256th of a texel.
    pub(crate) fn truncates(self) -> bool {
        field(self.0[0], 27, 1) != 0
    }

    pub(crate) fn crosses_faces(self) -> bool {
        self.0[0] & Sampler::NO_CUBE_WRAP == 0
    }

    pub(crate) fn is_anisotropic(self) -> bool {
        field(self.0[0], 9, 3) != 0 && field(self.0[2], 23, 1) != 0
    }

    /// The bits of the function say which relations satisfy it: 1 less, 2 equal, 4 greater.
    pub(crate) fn passes(self, reference: f32, depth: f32) -> bool {
        let function = field(self.0[0], 12, 3);
        match reference.partial_cmp(&depth) {
            Some(order) => (function >> (order as i32 + 1)) & 1 != 0,
            None => function & 5 == 5,
        }
    }

    pub(crate) fn lod_range(self) -> [f64; 2] {
        [0, 12].map(|first| f64::from(field(self.0[1], first, 12)) / 256.0)
    }

    pub(crate) fn lod_bias(self) -> f64 {
        f64::from(signed_field(self.0[2], 0, 14)) / 256.0
    }

    /// Along one axis. Depth has a filter of its own, or else that of the other two.
    pub(crate) fn filter(self, axis: usize, minifies: bool) -> Filter {
        let is_linear = match (axis, field(self.0[2], 24, 2)) {
            (2, own @ 1..) => own == 2,
            _ => field(self.0[2], if minifies { 22 } else { 20 }, 1) != 0,
        };
        if is_linear { Filter::Linear } else { Filter::Nearest }
    }

    /// None keeps to the first level.
    pub(crate) fn mip_filter(self) -> Option<Filter> {
        [None, Some(Filter::Nearest), Some(Filter::Linear), Some(Filter::Linear)][field(self.0[2], 26, 2) as usize]
    }

    /// Which of the border's components are one. The others are zero.
    pub(crate) fn border(self) -> [bool; 4] {
        let kind = field(self.0[3], 30, 2);
        [kind == 2, kind == 2, kind == 2, kind != 0]
    }
}
