//! Holds some bytes of the compiled program to the reference's, as far as the IR fixes or bounds them.

use std::ops::Range;

use gcnsim_reference::{Bounds, ByteState};
use serde::Serialize;

use crate::launch::element::{Class, Element};

/// Field names are keys of the JSON report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Of results: what was written to buffers and global variables, exported and returned.
    pub bytes_written: u64,
    /// Those of them that were compared, exactly or within bounds.
    pub bytes_checked: u64,
    /// Those that were compared within bounds.
    pub bytes_bounded: u64,
    /// Those that were left out for want of a bound.
    pub bytes_unbounded: u64,
    /// Over results and the untouched bytes of buffers.
    pub bytes_compared: u64,
    /// The rest of those. A NaN whose payload is free counts here, and also as checked.
    pub bytes_skipped: u64,
}

/// The first wrong element of some bytes.
#[derive(Clone)]
pub(super) struct Wrong {
    /// Of its first wrong byte.
    pub offset: usize,
    /// What the IR gives, and what the compiled program does.
    pub values: String,
    pub elements: u64,
    /// False if all that is wrong lies outside bounds that say only what is usual.
    pub is_firm: bool,
}

/// What the reference has of a buffer, a variable or an output.
pub(super) struct Expectation<'a> {
    pub bytes: &'a [u8],
    pub inexact: Vec<(Range<usize>, ByteState)>,
    pub element: Element,
}

fn bits(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |bits, &byte| (bits << 8) | u64::from(byte))
}

impl Expectation<'_> {
    /// `written` counts the results in a range.
    pub fn tally(&self, tally: &mut Tally, written: impl Fn(Range<usize>) -> u64) {
        let all = written(0..self.bytes.len());
        tally.bytes_written += all;
        tally.bytes_checked += all;
        tally.bytes_compared += self.bytes.len() as u64;
        for (range, state) in &self.inexact {
            let results = written(range.clone());
            let (is_checked, is_compared) = match state {
                ByteState::Float(bounds) => (bounds.is_narrow(), bounds.is_narrow() && bounds.ends().is_some()),
                ByteState::Bits { .. } => (true, true),
                ByteState::Unbounded | ByteState::Unspecified | ByteState::MaybePoison | ByteState::Poison => {
                    (false, false)
                }
            };
            if is_checked {
                tally.bytes_bounded += results;
            } else {
                tally.bytes_checked -= results;
            }
            if !is_checked && matches!(state, ByteState::Float(_) | ByteState::Unbounded) {
                tally.bytes_unbounded += results;
            }
            if !is_compared {
                tally.bytes_compared -= range.len() as u64;
                tally.bytes_skipped += range.len() as u64;
            }
        }
    }

    /// Bounds that are too wide to count as a check are held all the same.
    pub fn compare(&self, actual: &[u8]) -> Option<Wrong> {
        if self.bytes == actual {
            return None;
        }
        let size = self.element.bytes;
        let mut wrong = (0..self.bytes.len()).step_by(size).filter_map(|start| {
            let differing =
                (start..self.bytes.len().min(start + size)).filter(|&offset| self.bytes[offset] != actual[offset]);
            differing.filter_map(|offset| self.fault_at(offset, actual)).next()
        });
        let mut first = wrong.next()?;
        let is_firm = |(_, bounds): &(usize, Option<Bounds>)| bounds.is_none_or(|bounds| bounds.is_firm);
        let mut elements = 1;
        for other in wrong {
            elements += 1;
            if is_firm(&other) && !is_firm(&first) {
                first = other;
            }
        }
        Some(Wrong { offset: first.0, values: self.values(first, actual), elements, is_firm: is_firm(&first) })
    }

    /// For a byte that differs: where the fault starts, and the bounds that it breaks. None if the IR allows it.
    fn fault_at(&self, offset: usize, actual: &[u8]) -> Option<(usize, Option<Bounds>)> {
        let next = self.inexact.get(self.inexact.partition_point(|(range, _)| range.end <= offset));
        match next.filter(|(range, _)| range.contains(&offset)) {
            None => Some((offset, None)),
            Some((range, ByteState::Float(bounds))) => {
                (!bounds.admits(bits(&actual[range.clone()]))).then_some((range.start, Some(*bounds)))
            }
            Some((_, ByteState::Bits { unknown })) => {
                ((self.bytes[offset] ^ actual[offset]) & !unknown != 0).then_some((offset, None))
            }
            Some(_) => None,
        }
    }

    fn values(&self, (offset, bounds): (usize, Option<Bounds>), actual: &[u8]) -> String {
        let (element, start) = match bounds {
            Some(bounds) => (Element { class: Class::Float, bytes: bounds.width() as usize / 8 }, offset),
            None => (self.element, offset - offset % self.element.bytes),
        };
        let show = |bytes: &[u8]| element.show_exactly(bits(&bytes[start..bytes.len().min(start + element.bytes)]));
        let expected = match bounds.map(|bounds| (bounds.ends(), if bounds.may_be_nan() { " or a NaN" } else { "" })) {
            None => format!("gives {}", show(self.bytes)),
            Some((None, _)) => "gives a NaN".into(),
            Some((Some([low, high]), nan)) => {
                format!("allows {} to {}{nan}", element.show_exactly(low), element.show_exactly(high))
            }
        };
        format!("the IR {expected}, the compiled program {}", show(actual))
    }
}
