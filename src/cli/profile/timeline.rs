//! The wavefronts of the first compute unit, in the Trace Event JSON format that Perfetto opens.
//!
//! A SIMD is a process and a wavefront's slot on it a thread. A cycle is shown as a microsecond, the format's unit.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use gcnsim_sim::Program;
use gcnsim_sim::timing::{SIMDS, Span};
use serde_json::{Value, json};

use super::measure::DispatchMeasurement;

/// Numbers from 1, since 0 means the idle process to a viewer.
fn track(slot: u8) -> (usize, usize) {
    (1 + usize::from(slot) % SIMDS, 1 + SIMDS + usize::from(slot))
}

fn slice(name: &str, slot: u8, start: u64, end: u64, args: Value) -> Value {
    let (pid, tid) = track(slot);
    json!({"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": start, "dur": end - start, "args": args})
}

fn track_names(slot: u8) -> [Value; 2] {
    let (pid, tid) = track(slot);
    let name = |kind, name: String| json!({"ph": "M", "name": kind, "pid": pid, "tid": tid, "args": {"name": name}});
    [
        name("process_name", format!("SIMD {}", pid - 1)),
        name("thread_name", format!("slot {}", usize::from(slot) / SIMDS)),
    ]
}

fn describe(program: &Program, index: u32) -> Option<String> {
    let decoded = program.get(index)?;
    let line = program.object().line_at(decoded.pc).map(|line| format!(" ({line})")).unwrap_or_default();
    Some(format!("{:#x} {}{line}", decoded.pc, decoded.instruction.display(program.processor())))
}

pub(super) fn write(out: &mut dyn Write, program: &Program, dispatches: &[DispatchMeasurement]) -> io::Result<()> {
    out.write_all(br#"{"traceEvents":["#)?;
    let mut separator = "\n";
    let mut emit = |event: Value| write!(out, "{}{event}", std::mem::replace(&mut separator, ",\n"));
    let slots: BTreeSet<u8> =
        dispatches.iter().flat_map(|dispatch| &dispatch.timeline.spans).map(|span| span.slot).collect();
    slots.into_iter().flat_map(track_names).try_for_each(&mut emit)?;
    let mut offset = 0;
    for DispatchMeasurement { kernel, timing, timeline, .. } in dispatches {
        let mut lives = BTreeMap::<(u32, u8), Span>::new();
        for span in &timeline.spans {
            lives.entry((span.group, span.wave)).or_insert(*span).end = span.end;
        }
        for Span { slot, group, wave, start, end, .. } in lives.into_values() {
            let name = format!("workgroup {group}, wavefront {wave}");
            emit(slice(&name, slot, offset + start, offset + end, json!({"kernel": kernel})))?;
        }
        for span in &timeline.spans {
            let mut args = json!({"from": describe(program, span.instruction)});
            if let Some(cause) = span.cause {
                args["waits for"] = json!(describe(program, cause));
            }
            emit(slice(span.activity.name(), span.slot, offset + span.start, offset + span.end, args))?;
        }
        offset += timing.cycles;
    }
    out.write_all(b"\n]}\n")
}

/// The first cycle that there was no room for.
pub(super) fn cut_at(dispatches: &[DispatchMeasurement]) -> Option<u64> {
    let cut = dispatches.iter().position(|dispatch| dispatch.timeline.cut_at.is_some())?;
    Some(
        dispatches[..cut].iter().map(|dispatch| dispatch.timing.cycles).sum::<u64>()
            + dispatches[cut].timeline.cut_at?,
    )
}
