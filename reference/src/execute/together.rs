//! Loads, stores and counting atomics by all lanes at once, where they stay inside one variable and nothing is unusual.
//!
//! Each gives false, with nothing done, if the lanes have to go [one by one](super::access).

use std::sync::atomic::AtomicU8;

use gcnsim_ir::{ModRef, RmwOp, Space};
use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::host::{load_bytes, store_bytes, vectorised};
use gcnsim_launch::sieve::Use;

use super::Executor;
use super::pointers::{Extent, Location, Reach, flat_address};
use crate::memory::{Home, Memory};
use crate::races::{Effect, Manner, lock};
use crate::report::Stop;
use crate::routine::{Access, Operand, Step};
use crate::slot::{Row, SPARE, Spare, TAG_ROW, mask_of};
use crate::value::{Mask, Tag, first_lane, lanes};

/// Where each lane's access lies.
struct Spread<'r> {
    home: Home,
    start: usize,
    distances: &'r Row,
}

impl Spread<'_> {
    #[inline(always)]
    fn offset(&self, lane: usize) -> usize {
        self.start + self.distances.0[lane] as usize
    }

    /// Visits each lane with its `N` bytes.
    #[inline(always)]
    fn each_access<const N: usize>(&self, memory: Memory, mask: Mask, mut visit: impl FnMut(usize, &[AtomicU8])) {
        let bytes = &memory.bytes[self.start..];
        let own = |lane: usize| {
            let distance = self.distances.0[lane] as usize;
            &bytes[distance..distance + N]
        };
        if mask == Mask::MAX {
            for lane in 0..WAVE_LANES {
                visit(lane, own(lane));
            }
        } else {
            for lane in lanes(mask) {
                visit(lane, own(lane));
            }
        }
    }

    /// Gives the lanes that have met a mark.
    #[inline(always)]
    fn gather<const N: usize>(&self, memory: Memory, mask: Mask, rows: &mut [Row; 2]) -> Mask {
        self.each_access::<N>(
            memory,
            mask,
            #[inline(always)]
            |lane, bytes| {
                let bits = load_bytes::<N>(bytes);
                rows[0].0[lane] = bits as u32;
                if N > 4 {
                    rows[1].0[lane] = (bits >> 32) as u32;
                }
            },
        );
        memory.marked::<N>(lanes(mask).map(|lane| (lane, self.offset(lane))))
    }

    #[inline(always)]
    fn scatter<const N: usize>(&self, memory: Memory, mask: Mask, [low, high]: [&Row; 2]) {
        self.each_access::<N>(
            memory,
            mask,
            #[inline(always)]
            |lane, bytes| store_bytes::<N>(bytes, u64::from(low.0[lane]) | (u64::from(high.0[lane]) << 32)),
        );
        memory.unmark::<N>(lanes(mask).map(|lane| self.offset(lane)));
    }
}

macro_rules! sized {
    ($size:expr, $spread:ident.$method:ident $arguments:tt) => {
        match $size {
            1 => $spread.$method::<1> $arguments,
            2 => $spread.$method::<2> $arguments,
            4 => $spread.$method::<4> $arguments,
            _ => $spread.$method::<8> $arguments,
        }
    };
}

impl Executor<'_, '_> {
    /// The variable that all the lanes' pointers are into, and how far into it, as the first lane's tells.
    pub(super) fn common_extent<'r>(
        &self,
        pointers: Operand,
        space: Space,
        mask: Mask,
        room: &'r mut Spare,
    ) -> Option<(Extent, &'r mut Row)> {
        let slot = self.slot(pointers);
        if mask == 0 || mask & slot.inexact != 0 || matches!(space, Space::REGION | Space::CONSTANT_32) {
            return None;
        }
        let first = slot.bits(first_lane(mask));
        let address = flat_address(first, space);
        let extent = self.extent(Tag::of(first), address).filter(|extent| {
            extent.holds(address, 0) && u32::try_from((extent.address & 0xffff_ffff) + extent.size).is_ok()
        })?;
        vectorised(
            #[inline(always)]
            || {
                let mut spare = SPARE;
                for index in [1, TAG_ROW] {
                    let wanted = (first >> (32 * index)) as u32;
                    if slot
                        .row(index, mask, &mut spare)
                        .is_some_and(|row| mask & mask_of(|lane| row.0[lane] != wanted) != 0)
                    {
                        return None;
                    }
                }
                let low = slot.row(0, mask, &mut spare).unwrap_or(&Row::ZERO);
                Some((extent, room.write(Row::from_fn(|lane| low.0[lane].wrapping_sub(extent.address as u32)))))
            },
        )
    }

    fn spread<'r>(
        &mut self,
        step: &Step,
        access: &Access,
        needs: ModRef,
        mask: Mask,
        how: Use,
        room: &'r mut Spare,
    ) -> Result<Option<Spread<'r>>, Stop> {
        let size = access.shape.size();
        if !matches!(access.shape.width, 8 | 16 | 32 | 64) || access.volatile || self.launch.options.audits_aliasing {
            return Ok(None);
        }
        let Some((extent, distances)) = self.common_extent(step.operands[0], access.space, mask, room) else {
            return Ok(None);
        };
        let Some(last) = extent.size.checked_sub(access.offset.saturating_add(size as u64)) else { return Ok(None) };
        let home = extent.home;
        let is_usual = match home {
            Home::Buffer(_) | Home::Lds => !self.is_watched(home) || !self.launch.keeps_history(),
            Home::Image => !self.is_watched(home),
            Home::Private(_) | Home::Driver => true,
            Home::Services => false,
        };
        let strays = vectorised(
            #[inline(always)]
            || {
                let is_misaligned =
                    |distance: u32| distance.wrapping_add(extent.address as u32) & (access.align - 1) != 0;
                mask_of(|lane| (distances.0[lane] > last as u32) | is_misaligned(distances.0[lane]))
            },
        );
        if !is_usual || mask & (strays | !extent.live) != 0 || (needs.writes && extent.is_constant) {
            return Ok(None);
        }
        if self.launch.is_watching() {
            // What is promised of the variable is the same for all lanes.
            self.locate(self.input(step, 0, first_lane(mask)), first_lane(mask), &mut Reach::of(access, needs))?;
        }
        if matches!(home, Home::Private(_)) {
            vectorised(
                #[inline(always)]
                || *distances = Row::from_fn(|lane| distances.0[lane].wrapping_add(lane as u32 * extent.size as u32)),
            );
        }
        if matches!(home, Home::Private(_) | Home::Lds) {
            self.memory(home).sweep(size * mask.count_ones() as usize);
        }
        let spread = Spread { home, start: extent.locate(extent.address + access.offset, 0).offset, distances };
        if self.is_watched(home) {
            self.sift(home, how, size, lanes(mask).map(|lane| (spread.offset(lane), lane)))?;
        }
        Ok(Some(spread))
    }

    #[inline(never)]
    pub(super) fn load_together(&mut self, step: &Step, access: &Access) -> Result<bool, Stop> {
        let mask = self.frame.active;
        let room = &mut { SPARE };
        let Some(spread) = self.spread(step, access, ModRef::READ, mask, Use::Read, room)? else { return Ok(false) };
        let size = access.shape.size();
        let marked = vectorised(
            #[inline(always)]
            || {
                let mut rows = [Row::ZERO; 2];
                let marked = sized!(size, spread.gather(self.memory(spread.home), mask, &mut rows));
                self.output(step).set_rows(mask, [Some(&rows[0]), (size > 4).then_some(&rows[1]), None, None]);
                marked
            },
        );
        for lane in lanes(marked) {
            let value = self.read(Location { home: spread.home, offset: spread.offset(lane) }, access.shape, lane);
            self.output(step).set(lane, value);
        }
        Ok(true)
    }

    fn has_plain_data(&self, step: &Step, mask: Mask) -> bool {
        let data = self.slot(step.operands[1]);
        mask & (data.inexact | self.wave.state.forked) == 0 && data.row(TAG_ROW, mask, &mut { SPARE }).is_none()
    }

    #[inline(never)]
    pub(super) fn store_together(&mut self, step: &Step, access: &Access) -> Result<bool, Stop> {
        let mask = self.writers();
        if !self.has_plain_data(step, mask) {
            return Ok(false);
        }
        let room = &mut { SPARE };
        let Some(spread) = self.spread(step, access, ModRef::WRITE, mask, Use::Write, room)? else { return Ok(false) };
        let data = self.slot(step.operands[1]);
        let [low, high] = &mut [SPARE; 2];
        let rows = [data.row(0, mask, low), data.row(1, mask, high)].map(|row| row.unwrap_or(&Row::ZERO));
        sized!(access.shape.size(), spread.scatter(self.memory(spread.home), mask, rows));
        self.note_spread_written(&spread, mask, access.shape.size());
        Ok(true)
    }

    fn note_spread_written(&self, spread: &Spread, mask: Mask, size: usize) {
        if !(spread.home.is_global() && self.launch.verifies()) {
            return;
        }
        let memory = self.memory(spread.home);
        let mut run = 0..0;
        for offset in lanes(mask).map(|lane| spread.offset(lane)) {
            if offset != run.end {
                memory.note_written(std::mem::replace(&mut run, offset..offset));
            }
            run.end += size;
        }
        memory.note_written(run);
    }

    /// An `atomicrmw` on integers of 32 bits.
    pub(super) fn modify_together(
        &mut self,
        step: &Step,
        access: &Access,
        op: RmwOp,
        manner: Manner,
        is_used: bool,
    ) -> Result<bool, Stop> {
        let combine: fn(u32, u32) -> u32 = match op {
            RmwOp::Add => u32::wrapping_add,
            RmwOp::Sub => u32::wrapping_sub,
            RmwOp::And => |old, value| old & value,
            RmwOp::Or => |old, value| old | value,
            RmwOp::Xor => |old, value| old ^ value,
            RmwOp::UMax => u32::max,
            RmwOp::UMin => u32::min,
            RmwOp::Max => |old, value| (old as i32).max(value as i32) as u32,
            RmwOp::Min => |old, value| (old as i32).min(value as i32) as u32,
            _ => return Ok(false),
        };
        let mask = self.writers();
        if access.shape.width != 32 || !self.has_plain_data(step, mask) {
            return Ok(false);
        }
        let how = self.use_of(access.space == Space::LDS, manner, Effect::Write);
        // Whether it is volatile changes nothing for an atomic.
        let access = &Access { volatile: false, ..*access };
        let room = &mut { SPARE };
        let Some(spread) = self.spread(step, access, ModRef::ANY, mask, how, room)? else { return Ok(false) };
        let values = *self.slot(step.operands[1]).row(0, mask, &mut { SPARE }).unwrap_or(&Row::ZERO);
        let is_shared = spread.home.is_global() && self.launch.dispatch.threads > 1;
        let memory = self.memory(spread.home);
        let mut olds = Row::ZERO;
        let mut marked = 0;
        for lane in lanes(mask) {
            let offset = spread.offset(lane);
            let _guard = is_shared.then(|| lock(self.launch.atomic_lock(offset)));
            if marked != 0 || memory.marked::<4>([(lane, offset)]) != 0 {
                marked |= 1 << lane;
                continue;
            }
            olds.0[lane] = memory.bits(offset, 4) as u32;
            memory.write(offset, &combine(olds.0[lane], values.0[lane]).to_le_bytes());
        }
        self.output(step).set_rows(mask, [Some(&olds), None, None, None]);
        self.note_spread_written(&spread, mask, 4);
        self.wave.state.has_polled |= is_used && spread.home.is_global();
        for lane in lanes(marked) {
            let at = Location { home: spread.home, offset: spread.offset(lane) };
            self.modify_at(step, access, at, lane, (Some(op), false), manner)?;
        }
        Ok(true)
    }
}
