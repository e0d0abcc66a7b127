//! Hostcalls. A wavefront takes a packet from the free stack, fills it, pushes it on the ready stack, and sleeps until
//! the host has answered.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use gcnsim_isa::{Diagnostic, Result, WAVE_LANES};
use gcnsim_object::address_map::SERVICES;

use super::{HAS_SLABS, HEAP, HEAP_USED, HOSTCALL, LOG, MIB, OVERFLOW, PAYLOADS, ServiceMemory, format, read_bytes};

/// More than the wavefronts that any processor holds, as a wavefront does not check that one is free.
const PACKETS: usize = 4096;
const FREE_STACK: usize = HOSTCALL + 24;
const READY_STACK: usize = HOSTCALL + 32;
const SIGNAL: usize = HOSTCALL + 0x40;
const LAST_MESSAGE: usize = HOSTCALL + 0x100;
const LOG_USED: usize = HOSTCALL + 0x108;
/// Each has the next packet, the mask of lanes, and the service with the control word above it.
const HEADERS: usize = HOSTCALL + 0x200;
const HEADER_BYTES: usize = 24;
const LANE_BYTES: usize = 64;
const PAYLOAD_BYTES: usize = WAVE_LANES * LANE_BYTES;

const PRINTF: u32 = 2;
const DEVICE_MEMORY: u32 = 3;
const IS_WAITING: u64 = 1 << 32;

/// In the first word of a message's packet. Bits 5 to 7 count its words, and the message's number starts at bit 8.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;

/// Several threads may find packets ready at once.
static SERVING: Mutex<()> = Mutex::new(());

pub(super) fn start(memory: &dyn ServiceMemory) {
    // Above its index a pointer has a tag, which keeps packet 0 from being null.
    let pointer = |packet: usize| (PACKETS + packet) as u64;
    let address = |offset: usize| SERVICES + offset as u64;
    let words = [address(HEADERS), address(PAYLOADS), address(SIGNAL), pointer(0), 0, PACKETS as u64 - 1];
    (HOSTCALL..).step_by(8).zip(words).for_each(|(offset, word)| memory.store(offset, word));
    debug_assert_eq!(memory.load(FREE_STACK), pointer(0));
    (1..PACKETS).for_each(|next| memory.store(HEADERS + (next - 1) * HEADER_BYTES, pointer(next)));
}

fn log(memory: &dyn ServiceMemory) -> Range<usize> {
    LOG.start..LOG.start + (memory.load(LOG_USED) as usize).min(LOG.len())
}

pub(super) fn clear_log(memory: &dyn ServiceMemory) {
    memory.store(LOG_USED, 0);
}

pub(super) fn live_ranges(memory: &dyn ServiceMemory) -> [Range<usize>; 3] {
    let last = (0..PACKETS).rfind(|packet| memory.load(HEADERS + packet * HEADER_BYTES + 8) != 0);
    let payloads = PAYLOADS..PAYLOADS + last.map_or(0, |last| last + 1) * PAYLOAD_BYTES;
    [HOSTCALL..HEADERS + PACKETS * HEADER_BYTES, payloads, log(memory)]
}

/// Answers every packet that is ready.
pub fn serve(memory: &dyn ServiceMemory) -> Result<()> {
    if memory.load(READY_STACK) == 0 {
        return Ok(());
    }
    let _serving = SERVING.lock().unwrap_or_else(PoisonError::into_inner);
    let next = |&pointer: &u64| Some(memory.load(HEADERS + pointer as usize % PACKETS * HEADER_BYTES));
    let stack = std::iter::successors(Some(memory.swap(READY_STACK, 0)), next).take_while(|&pointer| pointer != 0);
    let packets: Vec<usize> = stack.take(PACKETS).map(|pointer| pointer as usize % PACKETS).collect();
    for packet in packets.into_iter().rev() {
        let header = HEADERS + packet * HEADER_BYTES;
        let lanes = memory.load(header + 8);
        let request = memory.load(header + 16);
        for lane in (0..WAVE_LANES).filter(|lane| (lanes >> lane) & 1 != 0) {
            let payload = PAYLOADS + packet * PAYLOAD_BYTES + lane * LANE_BYTES;
            let answer = match request as u32 {
                PRINTF => log_message(memory, payload),
                DEVICE_MEMORY if memory.load(payload) == 0 => allocate(memory, memory.load(payload + 8)),
                DEVICE_MEMORY => 0,
                other => return Err(Diagnostic::new(format!("unsupported hostcall service {other}"))),
            };
            memory.store(payload, answer);
        }
        memory.swap(header + 16, request & !IS_WAITING);
    }
    Ok(())
}

fn log_message(memory: &dyn ServiceMemory, payload: usize) -> u64 {
    let mut descriptor = memory.load(payload);
    if descriptor & BEGINS != 0 {
        memory.store(LAST_MESSAGE, memory.load(LAST_MESSAGE).wrapping_add(1));
        descriptor = (descriptor & 0xff & !BEGINS) | (memory.load(LAST_MESSAGE) << 8);
    }
    let end = log(memory).end;
    if end + LANE_BYTES <= LOG.end {
        memory.store(end, descriptor);
        (8..LANE_BYTES).step_by(8).for_each(|word| memory.store(end + word, memory.load(payload + word)));
        memory.store(LOG_USED, (end + LANE_BYTES - LOG.start) as u64);
    }
    if descriptor & ENDS == 0 { descriptor } else { 0 }
}

/// What is given back is not used again. ROCm's allocator keeps its slabs, which it aligns to their size.
fn allocate(memory: &dyn ServiceMemory, bytes: u64) -> u64 {
    let align = if bytes >= 2 * MIB as u64 { 2 * MIB as u64 } else { 4096 };
    let start = memory.load(HEAP_USED).min(HEAP.len() as u64).next_multiple_of(align);
    if start.saturating_add(bytes) > HEAP.len() as u64 {
        return 0;
    }
    memory.store(HEAP_USED, start + bytes);
    memory.store(HAS_SLABS, 1);
    SERVICES + HEAP.start as u64 + start
}

pub(super) fn decode(memory: &dyn ServiceMemory, text: &mut Vec<u8>) -> Result<()> {
    let mut open: BTreeMap<u64, Vec<u8>> = BTreeMap::new();
    for packet in log(memory).step_by(LANE_BYTES) {
        let descriptor = memory.load(packet);
        let words = (descriptor >> 5) as usize & 7;
        open.entry(descriptor >> 8).or_default().extend(read_bytes(memory, packet + 8..packet + 8 + 8 * words));
        // The first word only says which stream it is for.
        if descriptor & ENDS != 0
            && let Some(message) = open.remove(&(descriptor >> 8))
        {
            format::write_message(message.get(8..).unwrap_or_default(), text)?;
        }
    }
    if log(memory).end == LOG.end {
        text.extend(OVERFLOW);
    }
    Ok(())
}
