//! Copies and fills, of up to three dimensions.

use gcnsim_launch::{BufferId, FindingKind};
use gcnsim_object::address_map::IMAGES;

use super::{Gpu, host_fault, pass_time};
use crate::c::{Block, Bytes};

/// Assumed, for a link to the host of 16 GB/s.
const BYTES_PER_NANOSECOND: usize = 16;
/// Fewer unwritten bytes in a row may be the padding of a struct.
const SMALLEST_GAP: usize = 16;

#[derive(Clone, Copy)]
pub enum Place {
    Host(Bytes),
    Device(u64),
}

impl Place {
    /// Device addresses lie where a process has nothing else.
    pub fn of(pointer: Bytes) -> Place {
        let address = pointer.address() as u64;
        let is_device = BufferId::near(address).is_some() || IMAGES.number(address).is_some();
        if is_device { Place::Device(address) } else { Place::Host(pointer) }
    }

    pub fn plus(self, bytes: usize) -> Place {
        match self {
            Place::Host(pointer) => Place::Host(pointer.at(bytes)),
            Place::Device(address) => Place::Device(address.wrapping_add(bytes as u64)),
        }
    }
}

/// Rows and slices in memory. A region counts the bytes of a row, the rows and the slices.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Place,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl From<Place> for Span {
    fn from(start: Place) -> Span {
        Span { start, row_pitch: 0, slice_pitch: 0 }
    }
}

impl Span {
    /// From its start to the end of a region that is not empty.
    pub fn extent(&self, [width, rows, slices]: [usize; 3]) -> Option<usize> {
        (slices - 1)
            .checked_mul(self.slice_pitch)?
            .checked_add((rows - 1).checked_mul(self.row_pitch)?)?
            .checked_add(width)
    }

    pub fn row_starts(self, [_, rows, slices]: [usize; 3]) -> impl Iterator<Item = usize> {
        (0..slices).flat_map(move |slice| (0..rows).map(move |row| slice * self.slice_pitch + row * self.row_pitch))
    }
}

/// Bytes that have been found to exist.
struct Reached {
    host: Bytes,
    /// The buffer and the offset in it.
    buffer: Option<(BufferId, usize)>,
    /// A module's variable is worked on as a copy, and this is its address.
    variable: Option<(u64, Block)>,
    bytes: usize,
}

impl Gpu {
    fn reach(&self, call: &str, span: Span, region: [usize; 3]) -> Option<Reached> {
        let bytes = span.extent(region)?;
        let address = match span.start {
            Place::Host(host) => {
                return (!host.is_null()).then_some(Reached { host, buffer: None, variable: None, bytes });
            }
            Place::Device(address) => address,
        };
        if let Some((id, offset, allocation)) = self.allocation_at(address)
            && offset.saturating_add(bytes) <= allocation.bytes
        {
            return Some(Reached {
                host: allocation.host.at(offset),
                buffer: Some((id, offset)),
                variable: None,
                bytes,
            });
        }
        if let Some(image) = self.memory.buffers.image(address) {
            let start = address - image.object.base;
            let block = Block::new(bytes)?;
            block.start().write(&image.words.read(start..start.checked_add(bytes as u64)?)?);
            return Some(Reached { host: block.start(), buffer: None, variable: Some((address, block)), bytes });
        }
        let near = BufferId::near(address).and_then(|id| Some((id, self.memory.buffers.buffer(id).ok()?)));
        let (what, particulars) = match near {
            Some((_, buffer)) if buffer.is_freed() => ("use after free", buffer.name.clone()),
            Some((id, buffer)) => {
                let offset = address.wrapping_sub(id.address()) as i64;
                (
                    "out of bounds",
                    format!("{bytes} bytes at offset {offset} of {}, which has {}", buffer.name, buffer.bytes().len()),
                )
            }
            None => ("outside every allocation", format!("{address:#x}")),
        };
        host_fault(FindingKind::MemoryFault, call, what, particulars);
        None
    }

    fn finish_writing(&self, target: Reached, region: [usize; 3]) {
        if let Some((address, _)) = &target.variable
            && let Some((image, bytes)) = self.memory.buffers.image(*address).zip(target.host.read(target.bytes))
        {
            image.words.write(address - image.object.base, &bytes);
        }
        pass_time((region.iter().product::<usize>() / BYTES_PER_NANOSECOND) as u64);
    }

    /// None where either side is not all there. `call` is the API's function, for findings.
    pub fn copy(&self, call: &str, to: Span, from: Span, region: [usize; 3]) -> Option<()> {
        if region.contains(&0) {
            return Some(());
        }
        let [target, source] = [self.reach(call, to, region)?, self.reach(call, from, region)?];
        let width = region[0];
        let [known, noted] = [&source, &target]
            .map(|side| side.buffer.and_then(|(id, start)| Some((self.memory.fresh.get(&id)?, start))));
        let mut unwritten = None;
        for (own, other) in to.row_starts(region).zip(from.row_starts(region)) {
            target.host.at(own).copy_from(source.host.at(other), width);
            let gaps =
                known.map(|(written, start)| written.gaps(start + other..start + other + width)).unwrap_or_default();
            if let Some((written, start)) = noted {
                written.set(start + own..start + own + width, true);
                let moved = |offset: usize| offset - known.map_or(0, |(_, start)| start) - other + start + own;
                gaps.iter().for_each(|gap| written.set(moved(gap.start)..moved(gap.end), false));
            } else {
                unwritten = unwritten.or(gaps.into_iter().find(|gap| gap.len() >= SMALLEST_GAP.min(width)));
            }
        }
        if let Some((gap, (id, _))) = unwritten.zip(source.buffer) {
            let particulars =
                format!("{} bytes at offset {} of {}", gap.len(), gap.start, self.memory.buffers[id.0].name);
            host_fault(
                FindingKind::GlobalUninitialized,
                call,
                "read of device memory that nothing has written",
                particulars,
            );
        }
        self.finish_writing(target, region);
        Some(())
    }

    /// A row is a whole number of patterns.
    pub fn fill(&self, call: &str, to: Span, pattern: &[u8], region: [usize; 3]) -> Option<()> {
        if region.contains(&0) {
            return Some(());
        }
        let target = self.reach(call, to, region)?;
        let piece = pattern.repeat(region[0].min(1 << 16).div_ceil(pattern.len()));
        for row in to.row_starts(region) {
            for start in (0..region[0]).step_by(piece.len()) {
                target.host.at(row + start).write(&piece[..piece.len().min(region[0] - start)]);
            }
            target
                .buffer
                .iter()
                .for_each(|(id, offset)| self.note_written(id.address() + (offset + row) as u64, region[0]));
        }
        self.finish_writing(target, region);
        Some(())
    }
}
