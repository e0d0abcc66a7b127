//! The buffer of `printf`: the bytes used and the capacity, and then a record for each call.

use std::ops::Range;

use gcnsim_isa::{Diagnostic, Result};

use super::format::{self, Arguments, recorded_format};
use super::{OVERFLOW, PRINTF, ServiceMemory, read_bytes};

const HEADER: usize = 8;
/// ROCm's library leaves the count as it is where a record does not fit, so this much room counts as none.
const LAST_ROOM: usize = 1024;

pub(super) fn start(memory: &dyn ServiceMemory) {
    live_range(memory).step_by(8).for_each(|offset| memory.store(offset, 0));
    memory.store(PRINTF.start, (PRINTF.len() as u64) << 32);
}

pub(super) fn live_range(memory: &dyn ServiceMemory) -> Range<usize> {
    let used = memory.load(PRINTF.start) as u32 as usize;
    PRINTF.start..(PRINTF.start + HEADER + used.next_multiple_of(8)).min(PRINTF.end)
}

pub(super) fn decode(memory: &dyn ServiceMemory, formats: &[String], text: &mut Vec<u8>) -> Result<()> {
    let range = live_range(memory);
    let bytes = read_bytes(memory, range.clone());
    let is_hip = formats.first().is_some_and(|format| format.starts_with("0:0:"));
    let mut rest = &bytes[HEADER..];
    // A wavefront that a fault has stopped may have taken room, and written nothing there.
    while let Some((word, after)) = rest.split_first_chunk() {
        let word = u32::from_le_bytes(*word);
        let size = match word {
            0 => Some(0),
            _ if is_hip => hip_record(word, after, formats, text)?,
            _ => opencl_record(word, after, formats, text)?,
        };
        let Some(next) = size.and_then(|size| after.get(size..)) else {
            return Err(Diagnostic::new("the buffer of `printf` holds a record that fits no format of the program"));
        };
        rest = next;
    }
    if range.end + LAST_ROOM > PRINTF.end {
        text.extend(OVERFLOW);
    }
    Ok(())
}

/// The metadata is `id:count:size:..:format`. Gives the size of the arguments.
fn opencl_record(id: u32, record: &[u8], formats: &[String], text: &mut Vec<u8>) -> Result<Option<usize>> {
    let prefix = format!("{id}:");
    let Some(entry) = formats.iter().find(|entry| entry.starts_with(&prefix)) else { return Ok(None) };
    let mut numbers = entry.split(':').skip(1).map_while(|field| field.parse::<usize>().ok());
    let count = numbers.next().unwrap_or(0);
    let mut rest = record;
    let values: Option<Vec<&[u8]>> = numbers.take(count).map(|size| rest.split_off(..size)).collect();
    let Some(values) = values else { return Ok(None) };
    format::write(&recorded_format(entry), Arguments::Sized(&values), text)?;
    Ok(Some(record.len() - rest.len()))
}

/// The first word has the size from bit 2, and in bit 1 whether a hash stands for the format.
fn hip_record(control: u32, record: &[u8], formats: &[String], text: &mut Vec<u8>) -> Result<Option<usize>> {
    let Some(body) = (control as usize >> 2).checked_sub(4).and_then(|size| record.get(..size)) else {
        return Ok(None);
    };
    if control & 2 == 0 {
        return format::write_message(body, text).map(|()| Some(body.len()));
    }
    let Some((hash, arguments)) = body.split_first_chunk() else { return Ok(None) };
    let prefix = format!("0:0:{:x},", u64::from_le_bytes(*hash));
    let Some(entry) = formats.iter().find(|entry| entry.starts_with(&prefix)) else { return Ok(None) };
    format::write(&recorded_format(entry), Arguments::Words(arguments), text).map(|()| Some(body.len()))
}
