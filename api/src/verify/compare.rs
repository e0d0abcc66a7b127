//! Compares the compiled program's buffers with the reference's, as far as the IR fixes them.

use gcnsim_launch::{Buffer, BufferId, Finding, FindingKind};
use gcnsim_reference::{Interpreter, Knowledge};

use super::last_writer::Writer;
use crate::launch::Job;
use crate::launch::data::Format;
use crate::launch::element::{Class, Element};

#[derive(Default)]
pub(super) struct Comparison {
    pub bytes_compared: u64,
    pub bytes_skipped: u64,
    /// One for each buffer that differs.
    pub differences: Vec<Difference>,
}

/// The first wrong element of a buffer.
pub(super) struct Difference {
    buffer: BufferId,
    /// Of its first wrong byte.
    offset: usize,
    expected: u64,
    actual: u64,
    wrong_elements: u64,
}

pub(super) fn buffers(
    reference: &Interpreter,
    expected: &[Buffer],
    actual: &[Buffer],
    formats: &[Format],
) -> Comparison {
    let mut comparison = Comparison::default();
    for (index, ((expected, actual), format)) in expected.iter().zip(actual).zip(formats).enumerate() {
        let (buffer, expected, actual, element) = (BufferId(index), expected.bytes(), actual.bytes(), format.element);
        let mut excused = reference.inexact(buffer);
        excused.retain(|(range, knowledge)| *knowledge != Knowledge::AnyNan || is_nan(&actual[range.clone()]));
        let skipped: usize = excused.iter().map(|(range, _)| range.len()).sum();
        comparison.bytes_compared += (expected.len() - skipped) as u64;
        comparison.bytes_skipped += skipped as u64;
        let is_fixed = |offset: &usize| {
            excused
                .get(excused.partition_point(|(range, _)| range.end <= *offset))
                .is_none_or(|(range, _)| !range.contains(offset))
        };
        let first_wrong_byte = |start: usize| {
            (start..start + element.bytes).filter(|&offset| expected[offset] != actual[offset]).find(is_fixed)
        };
        let mut wrong = (0..expected.len()).step_by(element.bytes).filter_map(first_wrong_byte);
        if let Some(offset) = (expected != actual).then(|| wrong.next()).flatten() {
            let value = |bytes: &[u8]| element.values(&bytes[offset - offset % element.bytes..]).next().unwrap_or(0);
            let (expected, actual, wrong_elements) = (value(expected), value(actual), 1 + wrong.count() as u64);
            comparison.differences.push(Difference { buffer, offset, expected, actual, wrong_elements });
        }
    }
    comparison
}

fn is_nan(bytes: &[u8]) -> bool {
    let float = Element { class: Class::Float, bytes: bytes.len() };
    float.values(bytes).all(|bits| float.widen(bits).is_nan())
}

impl Difference {
    pub fn address(&self) -> u64 {
        self.buffer.address() + self.offset as u64
    }

    pub fn finding(&self, job: &Job, writer: Option<Writer>) -> Finding {
        let (name, element) = (job.describe(self.buffer), job.memory.formats[self.buffer.0].element);
        let author = match &writer {
            Some(writer) => {
                let id: Vec<String> = writer.work_item.iter().map(u64::to_string).collect();
                format!("work-item {} wrote it", id.join(","))
            }
            None => "the compiled program never wrote there".into(),
        };
        let (expected, actual) = (element.show_exactly(self.expected), element.show_exactly(self.actual));
        let message = format!(
            "{name}, index {}: the IR gives {expected}, the compiled program {actual}; {author}",
            self.offset / element.bytes
        );
        let (variable, offset) = (Some(job.memory.buffers[self.buffer.0].name.clone()), Some(self.offset as u64));
        let sites = writer.map(|writer| gcnsim_launch::Site { variable, offset, ..writer.site });
        Finding {
            count: self.wrong_elements,
            ..Finding::new(FindingKind::Mismatch, message, sites.into_iter().collect())
        }
    }
}
