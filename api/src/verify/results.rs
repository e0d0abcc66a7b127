//! Compares all the results of a launch: buffers, global variables, exports and return values.

use std::collections::{BTreeMap, BTreeSet};

use gcnsim_ir::Type;
use gcnsim_launch::{Buffer, BufferId, Finding, FindingKind, Site};
use gcnsim_reference::{Interpreter, Output, Sink};
use gcnsim_sim::Device;

use super::compare::{Expectation, Tally, Wrong};
use super::last_writer::Writer;
use super::outputs::{Given, Lane};
use crate::launch::Job;
use crate::launch::element::{Class, Element};

#[derive(Default)]
pub(super) struct Comparison {
    pub tally: Tally,
    /// One for each buffer, variable and sink that differs.
    pub differences: Vec<Difference>,
}

pub(super) struct Difference {
    /// What is wrong, for people.
    subject: String,
    wrong: Wrong,
    /// In memory: the name of the buffer or variable, and its address.
    home: Option<(String, u64)>,
}

pub(super) fn hexadecimal(bytes: usize) -> Element {
    Element {
        class: Class::Unsigned,
        bytes: [8, 4, 2].into_iter().find(|size| bytes.is_multiple_of(*size)).unwrap_or(1),
    }
}

fn describe((_, group, wave, lane): Lane, sink: &Sink) -> String {
    let sink = match sink {
        Sink::Export { target, channel } => format!("export {target}.{}", char::from(b"xyzw"[channel % 4])),
        Sink::Return(position) => format!("return value {position}"),
    };
    format!("{sink} of workgroup {group}, wavefront {wave}, lane {lane}")
}

fn is_quieted(half: &[u8], actual: u128) -> bool {
    let &[low, high] = half else { return false };
    let bits = u16::from_le_bytes([low, high]);
    bits & 0x7fff > 0x7c00 && actual == u128::from(bits | 0x200)
}

impl Comparison {
    pub fn add_buffers(&mut self, job: &Job, reference: &Interpreter, expected: &[Buffer], actual: &[Buffer]) {
        for (index, ((expected, actual), format)) in expected.iter().zip(actual).zip(&job.memory.formats).enumerate() {
            let id = BufferId(index);
            let region = reference.buffer(id, expected.bytes().len());
            let expectation =
                Expectation { bytes: expected.bytes(), inexact: region.inexact(), element: format.element };
            expectation.tally(&mut self.tally, |range| region.count_written(range));
            self.differences.extend(expectation.compare(actual.bytes()).map(|wrong| Difference {
                subject: format!("{}, index {}", job.describe(id), wrong.offset / format.element.bytes),
                wrong,
                home: Some((expected.name.clone(), id.address())),
            }));
        }
    }

    /// An optimiser may do as it likes with a variable that no other module can see.
    pub fn add_variables(&mut self, reference: &Interpreter, device: &Device, may_be_optimised: bool) {
        for variable in reference.variables() {
            let global = variable.global;
            let written = variable.region.count_written(0..variable.bytes.len());
            let is_kept = !(may_be_optimised && global.linkage.is_local());
            let actual =
                device.variable(&global.name).filter(|actual| is_kept && actual.bytes.len() == variable.bytes.len());
            let Some(actual) = actual else {
                self.tally.bytes_written += written;
                self.tally.bytes_skipped += written;
                continue;
            };
            let element = match global.ty {
                Type::HALF | Type::FLOAT | Type::DOUBLE => Element { class: Class::Float, bytes: variable.bytes.len() },
                _ => hexadecimal(variable.bytes.len().min(4)),
            };
            let expectation = Expectation { bytes: &variable.bytes, inexact: variable.region.inexact(), element };
            if written > 0 {
                expectation.tally(&mut self.tally, |range| variable.region.count_written(range));
            }
            self.differences.extend(expectation.compare(&actual.bytes).map(|wrong| Difference {
                subject: format!("the variable `{}`, byte {}", global.name, wrong.offset),
                wrong,
                home: Some((global.name.clone(), actual.address)),
            }));
        }
    }

    /// Lines may come in any order.
    pub fn add_text(&mut self, expected: &str, actual: &str, is_exact: bool) {
        let bytes = expected.len() as u64;
        self.tally.bytes_written += bytes;
        if !is_exact {
            self.tally.bytes_skipped += bytes;
            return;
        }
        self.tally.bytes_checked += bytes;
        self.tally.bytes_compared += bytes;
        let lines = |text: &str| {
            let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
            lines.sort_unstable();
            lines
        };
        let [wanted, given] = [lines(expected), lines(actual)];
        if let Some(index) = (0..wanted.len().max(given.len())).find(|&index| wanted.get(index) != given.get(index)) {
            let show = |lines: &[String]| lines.get(index).map_or("no more".into(), |line| format!("{line:?}"));
            let values = format!("the IR gives {}, the compiled program {}", show(&wanted), show(&given));
            let wrong = Wrong { offset: 0, values, elements: 1, is_firm: true };
            self.differences.push(Difference { subject: "the printed lines, sorted".into(), wrong, home: None });
        }
    }

    pub fn add_outputs(&mut self, expected: &[Output], mut given: Given) {
        let lane_of = |output: &Output| (output.dispatch, output.group, output.wave, output.lane);
        let unshared = unshared_scalars(expected, &given);
        let mut by_sink: BTreeMap<Sink, Difference> = BTreeMap::new();
        let mut add = |lane: Lane, sink: &Sink, wrong: Wrong| match by_sink.get_mut(sink) {
            Some(first) if first.wrong.is_firm || !wrong.is_firm => first.wrong.elements += 1,
            _ => drop(by_sink.insert(sink.clone(), Difference { subject: describe(lane, sink), wrong, home: None })),
        };
        let other = |values: &str| Wrong { offset: 0, values: values.into(), elements: 1, is_firm: true };
        for output in expected {
            let bytes = output.bytes();
            let actual =
                given.values.get_mut(&(lane_of(output), output.sink.clone())).and_then(|queue| queue.pop_front());
            if unshared.contains(&(output.dispatch, output.group, output.wave, &output.sink)) {
                self.tally.bytes_written += bytes.len() as u64;
                self.tally.bytes_skipped += bytes.len() as u64;
                continue;
            }
            let expectation =
                Expectation { bytes: &bytes, inexact: output.inexact(), element: hexadecimal(bytes.len()) };
            expectation.tally(&mut self.tally, |range| range.len() as u64);
            let wrong = match actual {
                Some(actual)
                    if given.widened.contains(&(output.dispatch, output.sink.clone()))
                        && is_quieted(&bytes, actual) =>
                {
                    None
                }
                Some(actual) => expectation.compare(&actual.to_le_bytes()[..bytes.len()]),
                None => Some(other("the IR gives it, the compiled program does not")),
            };
            wrong.into_iter().for_each(|wrong| add(lane_of(output), &output.sink, wrong));
        }
        // Every lane has return registers, whether it returns or not.
        for ((lane, sink), _) in
            given.values.iter().filter(|((_, sink), rest)| !rest.is_empty() && matches!(sink, Sink::Export { .. }))
        {
            add(*lane, sink, other("the compiled program gives it, the IR does not"));
        }
        self.differences.extend(by_sink.into_values());
    }
}

/// The return values that lie in an SGPR, in wavefronts whose lanes do not agree on them.
fn unshared_scalars<'o>(outputs: &'o [Output], given: &Given) -> BTreeSet<(usize, u32, usize, &'o Sink)> {
    let mut first = BTreeMap::new();
    let mut unshared = BTreeSet::new();
    for output in outputs.iter().filter(|output| given.scalars.contains(&(output.dispatch, output.sink.clone()))) {
        let key = (output.dispatch, output.group, output.wave, &output.sink);
        let value = (output.bytes(), output.inexact());
        if *first.entry(key).or_insert_with(|| value.clone()) != value {
            unshared.insert(key);
        }
    }
    unshared
}

impl Difference {
    pub fn is_firm(&self) -> bool {
        self.wrong.is_firm
    }

    pub fn address(&self) -> Option<u64> {
        self.home.as_ref().map(|(_, start)| start + self.wrong.offset as u64)
    }

    pub fn summary(&self) -> String {
        format!("{}: {}", self.subject, self.wrong.values)
    }

    pub fn finding(&self, writer: Option<Writer>) -> Finding {
        let author = match (&self.home, &writer) {
            (None, _) => String::new(),
            (_, None) => "; the compiled program never wrote there".into(),
            (_, Some(writer)) => {
                let id: Vec<String> = writer.work_item.iter().map(u64::to_string).collect();
                format!("; work-item {} wrote it", id.join(","))
            }
        };
        let variable = self.home.as_ref().map(|(name, _)| name.clone());
        let site = writer.map(|writer| Site { variable, offset: Some(self.wrong.offset as u64), ..writer.site });
        let finding = Finding::new(FindingKind::Mismatch, self.summary() + &author, site.into_iter().collect());
        Finding { count: self.wrong.elements, ..finding }
    }
}
