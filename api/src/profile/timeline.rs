//! The wavefronts of the first compute unit, in the Trace Event JSON format that Perfetto opens.
//!
//! A SIMD is a process and a wavefront's slot on it a thread. A cycle is shown as a microsecond, the format's unit.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use gcnsim_sim::Program;
use gcnsim_sim::timing::{SIMDS, Span};
use serde::Serialize;

use super::measure::DispatchMeasurement;

#[derive(Serialize)]
#[serde(tag = "ph")]
enum Event<'a> {
    #[serde(rename = "M")]
    Metadata {
        name: &'static str,
        #[serde(flatten)]
        track: Track,
        args: Arguments<'a>,
    },
    #[serde(rename = "X")]
    Complete {
        name: &'a str,
        #[serde(flatten)]
        track: Track,
        ts: u64,
        dur: u64,
        args: Arguments<'a>,
    },
}

#[derive(Clone, Copy, Serialize)]
struct Track {
    pid: usize,
    tid: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Arguments<'a> {
    Track {
        name: String,
    },
    Wavefront {
        kernel: &'a str,
    },
    Activity {
        from: Option<String>,
        #[serde(rename = "waits for", skip_serializing_if = "Option::is_none")]
        waits_for: Option<String>,
    },
}

impl Track {
    /// Numbers from 1, since 0 means the idle process to a viewer.
    fn of(slot: u8) -> Track {
        Track { pid: 1 + usize::from(slot) % SIMDS, tid: 1 + SIMDS + usize::from(slot) }
    }
}

fn slice<'a>(name: &'a str, span: &Span, offset: u64, args: Arguments<'a>) -> Event<'a> {
    Event::Complete { name, track: Track::of(span.slot), ts: offset + span.start, dur: span.end - span.start, args }
}

fn track_names(slot: u8) -> [Event<'static>; 2] {
    let track = Track::of(slot);
    let name = |kind, name| Event::Metadata { name: kind, track, args: Arguments::Track { name } };
    [
        name("process_name", format!("SIMD {}", track.pid - 1)),
        name("thread_name", format!("slot {}", usize::from(slot) / SIMDS)),
    ]
}

fn describe(program: &Program, index: u32) -> Option<String> {
    let decoded = program.get(index)?;
    let line = program.object().line_at(decoded.pc).map(|line| format!(" ({line})")).unwrap_or_default();
    Some(format!("{:#x} {}{line}", decoded.pc, decoded.instruction.display(program.processor())))
}

pub fn write(out: &mut dyn Write, program: &Program, dispatches: &[DispatchMeasurement]) -> io::Result<()> {
    out.write_all(br#"{"traceEvents":["#)?;
    let mut separator = "\n";
    let mut emit = |event: Event| -> io::Result<()> {
        out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut *out, &event)?)
    };
    let slots: BTreeSet<u8> =
        dispatches.iter().flat_map(|dispatch| &dispatch.timeline.spans).map(|span| span.slot).collect();
    slots.into_iter().flat_map(track_names).try_for_each(&mut emit)?;
    let mut offset = 0;
    for DispatchMeasurement { kernel, timing, timeline, .. } in dispatches {
        let mut lives = BTreeMap::<(u32, u8), Span>::new();
        for span in &timeline.spans {
            lives.entry((span.group, span.wave)).or_insert(*span).end = span.end;
        }
        for life in lives.values() {
            let name = format!("workgroup {}, wavefront {}", life.group, life.wave);
            emit(slice(&name, life, offset, Arguments::Wavefront { kernel }))?;
        }
        for span in &timeline.spans {
            let from = describe(program, span.instruction);
            let waits_for = span.cause.and_then(|cause| describe(program, cause));
            emit(slice(span.activity.name(), span, offset, Arguments::Activity { from, waits_for }))?;
        }
        offset += timing.cycles;
    }
    out.write_all(b"\n]}\n")
}

/// The first cycle that there was no room for.
pub fn cut_at(dispatches: &[DispatchMeasurement]) -> Option<u64> {
    let cut = dispatches.iter().position(|dispatch| dispatch.timeline.cut_at.is_some())?;
    Some(
        dispatches[..cut].iter().map(|dispatch| dispatch.timing.cycles).sum::<u64>()
            + dispatches[cut].timeline.cut_at?,
    )
}
