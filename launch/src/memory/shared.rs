//! Buffers during a launch. It is unsafe code because a launch must view every buffer as atomics without visiting each.

#![allow(unsafe_code)]

use super::Region;
use super::buffer::{Buffer, State};

/// Buffers that threads may write at once.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a>(&'a [Buffer]);

impl<'a> Shared<'a> {
    pub fn new(buffers: &'a mut [Buffer]) -> Self {
        Shared(buffers)
    }

    #[inline(always)]
    pub fn region(self, index: usize) -> Option<Region<'a>> {
        let buffer = self.0.get(index)?;
        // SAFETY: the buffers are borrowed uniquely for `'a`, and only these atomics lead from here to their contents.
        let words = unsafe { buffer.storage.words.as_ref() };
        Some(Region { words, bytes: buffer.len, is_writable: buffer.is_writable })
    }

    /// The name of a buffer that is or was allocated, and whether it has been freed.
    pub fn describe(self, index: usize) -> Option<(&'a str, bool)> {
        let buffer = self.0.get(index).filter(|buffer| buffer.state != State::Unused)?;
        Some((&buffer.name, buffer.is_freed()))
    }
}
