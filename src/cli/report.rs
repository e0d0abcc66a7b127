//! A run's report as text. Every command that runs a kernel adds its own part to the same one.

use gcnsim_api::error::Result;
use gcnsim_api::launch::Run;
use gcnsim_api::launch::data::Format;
use gcnsim_api::report::{BufferReport, finding_text, totals};
use gcnsim_launch::{Buffer, Export, RegisterValue};

use super::output::{self, BOLD, paint};

const VALUES_PER_LINE: usize = 8;

#[derive(Default)]
pub(crate) struct Report {
    pub run: Run,
    /// The command's own text, styled, which comes after the findings. By default, a line of totals.
    pub text: Option<String>,
    /// How many of the first findings `text` describes itself.
    pub described: usize,
    /// For the first findings, the command that shows each in the debugger.
    pub commands: Vec<String>,
}

impl Report {
    pub fn new(run: Run) -> Self {
        Report { run, ..Report::default() }
    }

    pub fn print(&self, buffers: &[(&str, BufferReport)]) -> Result<()> {
        let outcome = &self.run.outcome;
        for (_, BufferReport { buffer, format }) in buffers {
            print_buffer(buffer, format)?;
        }
        let mut text = gcnsim_api::text::printable(&outcome.printed).into_owned();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.extend(outcome.registers.iter().map(register_text));
        text.extend(outcome.exports.iter().map(export_text));
        text.extend(outcome.findings.iter().skip(self.described).map(finding_text));
        text += &self.text.clone().unwrap_or_else(|| totals(&self.run) + "\n");
        output::print_styled(&text)
    }
}

/// Rows of values, each led by the index of its first.
fn rows(first: usize, values: &[String], width: usize) -> String {
    let row = |(row, values): (usize, &[String])| {
        let cells: String = values.iter().map(|value| format!(" {value:>width$}")).collect();
        format!("{:>8}:{cells}\n", first + row * VALUES_PER_LINE)
    };
    values.chunks(VALUES_PER_LINE).enumerate().map(row).collect()
}

fn lanes_text(title: &str, lanes: &[u32]) -> String {
    let values: Vec<String> = lanes.iter().map(|value| format!("{value:08x}")).collect();
    format!("{}\n{}", paint(BOLD, title), rows(0, &values, 8))
}

fn register_text((name, value): &(String, RegisterValue)) -> String {
    match value {
        RegisterValue::Scalar(value) => format!("{} {value:#x}\n", paint(BOLD, name)),
        RegisterValue::Vector(lanes) => lanes_text(name, lanes),
    }
}

fn export_text(export: &Export) -> String {
    let title = |channel| format!("export {}.{channel}, exec {:#x}", export.target, export.exec);
    let channels = "xyzw".chars().zip(&export.values);
    channels.filter_map(|(channel, values)| Some(lanes_text(&title(channel), values.as_ref()?))).collect()
}

/// A piece at a time, so that a large buffer is never held as text.
fn print_buffer(buffer: &Buffer, format: &Format) -> Result<()> {
    const PIECE: usize = 4096;
    let element = format.element;
    output::print_styled(&format!("{} {}\n", paint(BOLD, &buffer.name), format.describe()))?;
    let width = element.values(buffer.bytes()).take(PIECE).map(|bits| element.show(bits).len()).max().unwrap_or(0);
    buffer.bytes().chunks(PIECE * element.bytes).enumerate().try_for_each(|(piece, bytes)| {
        let values: Vec<String> = element.values(bytes).map(|bits| element.show(bits)).collect();
        output::print(&rows(piece * PIECE, &values, width))
    })
}
