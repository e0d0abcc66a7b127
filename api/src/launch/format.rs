//! The type and shape of a buffer's contents.

use super::element::Element;
use crate::text::counted;

/// How a buffer is shown, compared and saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    pub element: Element,
    pub shape: Vec<u64>,
    /// False for raw bytes, whose `element` is only a way to show them.
    pub is_typed: bool,
}

impl Format {
    /// For bytes of no known type.
    pub fn raw(bytes: u64) -> Self {
        let element = if bytes.is_multiple_of(4) { Element::U32 } else { Element::U8 };
        Format { element, shape: vec![bytes / element.bytes as u64], is_typed: false }
    }

    /// None for raw bytes.
    pub fn element_type(&self) -> Option<Element> {
        self.is_typed.then_some(self.element)
    }

    /// `f32[4, 8]`, or the size of raw bytes.
    pub fn describe(&self) -> String {
        if self.is_typed { format!("{}{:?}", self.element, self.shape) } else { counted(self.bytes(), "byte") }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.shape.iter().fold(self.element.bytes as u64, |bytes, &extent| bytes.saturating_mul(extent))
    }
}
