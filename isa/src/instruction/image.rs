//! The shapes of images, and the address that an image instruction takes for each.

use smallvec::SmallVec;

use crate::{ImageKind, ImageOperation};

/// In the order of a descriptor's types, from 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    One,
    Two,
    Three,
    Cube,
    OneArray,
    TwoArray,
    TwoMultisampled,
    TwoArrayMultisampled,
}

impl Dimension {
    pub const ALL: [Dimension; 8] = {
        use Dimension::*;
        [One, Two, Three, Cube, OneArray, TwoArray, TwoMultisampled, TwoArrayMultisampled]
    };

    /// As LLVM's intrinsics spell it.
    pub fn name(self) -> &'static str {
        ["1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"][self as usize]
    }

    /// The axes along which texels are filtered.
    pub fn axes(self) -> u8 {
        match self {
            Dimension::One | Dimension::OneArray => 1,
            Dimension::Three => 3,
            _ => 2,
        }
    }

    /// Whether a coordinate after the axes picks a layer or a face. The instruction then has `da`.
    pub fn is_layered(self) -> bool {
        matches!(self, Dimension::Cube | Dimension::OneArray | Dimension::TwoArray | Dimension::TwoArrayMultisampled)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Dimension::TwoMultisampled | Dimension::TwoArrayMultisampled)
    }
}

/// One number of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressPart {
    Offset,
    Bias,
    /// What a depth is compared with.
    Reference,
    /// The direction on the screen, and the axis.
    Gradient(u8, u8),
    /// The axes, then the layer, then the sample.
    Coordinate(u8),
    Level,
    Clamp,
}

/// Where a part lies in the address registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressField {
    pub part: AddressPart,
    pub register: u8,
    /// Its first bit, if it has only 16.
    pub half: Option<u8>,
}

impl ImageOperation {
    /// In order. With `a16`, the coordinates and the gradients of each direction go two to a register.
    pub fn address(self, dimension: Dimension, a16: bool) -> SmallVec<[AddressField; 12]> {
        use AddressPart::*;
        let mut fields = SmallVec::new();
        let mut next = 0;
        let mut group = |parts: &mut dyn Iterator<Item = AddressPart>, is_narrow: bool| {
            let first = next;
            for (part, index) in parts.zip(0u8..) {
                let register = first + if is_narrow { index / 2 } else { index };
                fields.push(AddressField { part, register, half: is_narrow.then_some(index % 2 * 16) });
                next = register + 1;
            }
        };
        group(&mut self.has_offset.then_some(Offset).into_iter(), false);
        group(&mut (self.level == crate::Level::Biased).then_some(Bias).into_iter(), a16);
        group(&mut self.has_compare.then_some(Reference).into_iter(), false);
        if self.level == crate::Level::Gradients {
            for direction in 0..2 {
                group(&mut (0..dimension.axes()).map(|axis| Gradient(direction, axis)), a16);
            }
        }
        let count = match self.kind {
            ImageKind::Size => 0,
            _ => dimension.axes() + u8::from(dimension.is_layered()) + u8::from(dimension.is_multisampled()),
        };
        let level = (self.level == crate::Level::Explicit).then_some(Level);
        group(&mut (0..count).map(Coordinate).chain(level).chain(self.has_clamp.then_some(Clamp)), a16);
        fields
    }
}
