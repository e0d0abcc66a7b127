//! The stack that holds a wavefront's allocas.

use gcnsim_ir::Space;
use gcnsim_launch::Site;
use gcnsim_launch::abi::MAX_SCRATCH_BYTES;
use gcnsim_object::address_map::PRIVATE_APERTURE;

use super::Executor;
use super::pointers::{Extent, flat_address};
use crate::mark::Mark;
use crate::memory::Home;
use crate::memory::Storage;
use crate::report::Stop;
use crate::routine::Step;
use crate::value::{Mask, Place, Scalar, Tag, lanes};

/// One alloca of a wavefront. Each lane has its own copy, at the same address.
pub struct Allocation {
    pub extent: Extent,
    pub tag: Tag,
    pub alloca: Place,
    pub storage: Storage,
}

#[derive(Default)]
pub struct Stack {
    /// Those past `depth` are dead, and kept for their memory.
    allocations: Vec<Allocation>,
    depth: usize,
    serial: u32,
    lanes: usize,
}

impl Stack {
    pub fn reset(&mut self, lanes: usize) {
        self.depth = 0;
        self.serial = 0;
        self.lanes = lanes;
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn unwind(&mut self, depth: usize) {
        self.depth = depth;
    }

    pub fn live(&self) -> &[Allocation] {
        &self.allocations[..self.depth]
    }
}

impl Executor<'_, '_> {
    pub(super) fn stack_overflow(&self, lane: usize, cause: String) -> Stop {
        self.halt(self.fault_kind(None), lane, format!("the stack overflows: {cause}"))
    }

    /// Of an alloca's bytes, inside its lifetime or outside.
    fn mark_of_alloca(&self, is_live: bool) -> Mark {
        if is_live || !self.launch.verifies() { self.launch.fresh_mark() } else { Mark::POISON }
    }

    #[inline(never)]
    pub(super) fn alloca(&mut self, step: &Step, element: u64, align: u32, is_live: bool) -> Result<(), Stop> {
        let active = self.frame.active;
        let mut size = 0;
        for lane in lanes(active).take(if self.slot(step.operands[0]).is_uniform(active) { 1 } else { usize::MAX }) {
            let count = self.decided(self.input(step, 0, lane), lane, "the size of an alloca")?;
            size = count.saturating_mul(element.into()).max(size);
        }
        let stack = &mut self.wave.stack;
        let top = stack.live().last().map_or(1, |last| last.extent.address + last.extent.size - PRIVATE_APERTURE);
        // No compiler puts a variable at less than a dword's alignment.
        let start = top.next_multiple_of(align.max(4).into());
        let index = stack.depth;
        if size.saturating_add(start.into()) > MAX_SCRATCH_BYTES.into() || index >= Tag::LIMIT {
            let cause = format!("private memory exceeds limit {MAX_SCRATCH_BYTES}");
            return Err(self.stack_overflow(self.first_lane(), cause));
        }
        let tag = Tag::private(index, stack.serial, align.into());
        let live = if is_live || !self.launch.is_watching() { Mask::MAX } else { 0 };
        let home = Home::Private(index);
        let extent = Extent { home, address: PRIVATE_APERTURE + start, size: size as u64, is_constant: false, live };
        let bytes = size as usize * stack.lanes;
        match stack.allocations.get_mut(index) {
            Some(dead) if (bytes..=2 * bytes + 1024).contains(&dead.storage.size()) => {
                (dead.extent, dead.tag, dead.alloca) = (extent, tag, step.place);
            }
            _ => {
                stack.allocations.truncate(index);
                stack.allocations.push(Allocation {
                    extent,
                    tag,
                    alloca: step.place,
                    storage: Storage::zeroed(bytes)?,
                });
            }
        }
        stack.depth += 1;
        stack.serial = stack.serial.wrapping_add(1);
        self.memory(home).fill(0..bytes, 0, self.mark_of_alloca(is_live));
        self.output(step).fill(active, Scalar::exact(tag.at(start)));
        Ok(())
    }

    #[inline(never)]
    pub(super) fn lifetime(&mut self, step: &Step, space: Space, starts: bool) {
        for lane in lanes(self.frame.active) {
            let pointer = self.input(step, 0, lane).bits;
            let Some(extent) = self.extent(Tag::of(pointer), flat_address(pointer, space)) else { continue };
            let Home::Private(index) = extent.home else { continue };
            let start = extent.locate(extent.address, lane).offset;
            self.memory(extent.home).fill(start..start + extent.size as usize, 0, self.mark_of_alloca(starts));
            let live = &mut self.wave.stack.allocations[index].extent.live;
            *live = (*live & !(1 << lane)) | (Mask::from(starts) << lane);
        }
    }

    pub(super) fn read_variable(&mut self, step: &Step, alloca: Place) {
        self.hand_on(step, self.frame.active);
        for lane in lanes(self.frame.active & self.slot(step.operands[0]).inexact) {
            let value = self.input(step, 0, lane);
            let state = value.state.read_at(self.place);
            if state != value.state {
                let variable = self.launch.alloca_name(alloca);
                self.note_origin(false, |this| Site { variable, ..this.site("read", lane) });
                self.output(step).set(lane, Scalar { state, ..value });
            }
        }
    }
}
