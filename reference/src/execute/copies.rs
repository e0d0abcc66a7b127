//! `memcpy`, `memmove` and `memset`.

use gcnsim_ir::ModRef;

use super::Executor;
use super::pointers::{Location, Reach, Target};
use crate::mark::Mark;
use crate::races::{Effect, Manner};
use crate::report::Stop;
use crate::routine::{Members, Span, Step};
use crate::value::Shape;
use crate::value::{Cause, Definedness, Place, Scalar, lanes};

const BYTE: Shape = Shape { width: 8, is_pointer: false };

/// One lane's copy.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub to: Location,
    /// None after a fault.
    pub from: Option<Location>,
    pub size: usize,
    pub lane: usize,
    pub manner: Manner,
}

impl Executor<'_, '_> {
    pub(super) fn locate_bytes(
        &mut self,
        pointer: Scalar,
        span: Span,
        size: u128,
        lane: usize,
        needs: ModRef,
    ) -> Result<Option<Location>, Stop> {
        let Target::At(at) = self.locate(pointer, lane, &mut Reach::bytes(span, size, needs))? else { return Ok(None) };
        self.audit(at, size as usize, lane, span.roots, span.space, needs.writes);
        Ok(Some(at))
    }

    /// None if there is nothing to do.
    fn length(&mut self, step: &Step, lane: usize) -> Result<Option<u128>, Stop> {
        self.refuse_forks(1 << lane)?;
        Ok(self.known(self.input(step, 2, lane), lane, "a length")?.filter(|&size| size != 0))
    }

    pub(super) fn copy(
        &mut self,
        step: &Step,
        to: Span,
        from: Span,
        may_overlap: bool,
        members: &Members,
    ) -> Result<(), Stop> {
        for lane in lanes(self.writers()) {
            let Some(size) = self.length(step, lane)? else { continue };
            let source = self.locate_bytes(self.input(step, 1, lane), from, size, lane, ModRef::READ)?;
            let Some(target) = self.locate_bytes(self.input(step, 0, lane), to, size, lane, ModRef::WRITE)? else {
                continue;
            };
            let size = size as usize;
            let overlaps = |source: Location| {
                source.home == target.home && (1..size).contains(&source.offset.abs_diff(target.offset))
            };
            if source.is_some_and(overlaps) && !may_overlap && self.launch.is_watching() {
                self.undefined(lane, || "the two ranges of a `memcpy` overlap".into())?;
            }
            self.transfer(Transfer { to: target, from: source, size, lane, manner: Manner::Plain }, members)?;
        }
        Ok(())
    }

    pub(super) fn transfer(&mut self, transfer: Transfer, members: &Members) -> Result<(), Stop> {
        let Transfer { to, from, size, lane, manner } = transfer;
        let Some(from) = from else {
            self.memory(to.home).fill(
                to.offset..to.offset + size,
                0,
                Mark::of(Scalar::open(0, 8, Cause::Fault).state, 0),
            );
            return Ok(());
        };
        if self.is_watched(from.home) {
            self.watch(from, size, lane, manner, Effect::Read)?;
        }
        self.watch_bytes(to, size, lane, manner, |this, index| this.memory(from.home).load(from.offset + index, BYTE))?;
        let read_here = Mark::of(Mark::UNWRITTEN.state().read_at(self.place), 0);
        let mut first_unset = None;
        self.memory(to.home).copy_from(to.offset, self.memory(from.home), from.offset, size, |index, mark| {
            if mark != Mark::UNWRITTEN {
                return mark;
            }
            first_unset = first_unset.or(members.holds(index).then_some(index));
            read_here
        });
        if let Some(index) = first_unset {
            self.note_unset_read(Location { offset: from.offset + index, ..from }, lane);
        }
        self.note_written(to, size);
        self.publish_bytes(to, size, lane, members)
    }

    /// A check reports a member that nothing set, once it is in global memory. From there on it counts as set.
    fn publish_bytes(&mut self, at: Location, size: usize, lane: usize, members: &Members) -> Result<(), Stop> {
        if !at.home.is_global() || !self.launch.checks() {
            return Ok(());
        }
        let memory = self.memory(at.home);
        let read_of = |index: usize| match memory.mark(at.offset + index).state() {
            Definedness::Unspecified { bits: 0xff, cause: Cause::Undef(read) } if read != Place::LITERAL => Some(read),
            _ => None,
        };
        let unset =
            members.within(size).find_map(|mut member| member.try_fold(None, |_, index| read_of(index).map(Some))?);
        for index in (0..size).filter(|&index| read_of(index).is_some()) {
            memory.fill(at.offset + index..at.offset + index + 1, 0, Mark::PADDING);
        }
        unset.map_or(Ok(()), |read| self.unset(lane, "a copy to global memory", read))
    }

    pub(super) fn fill(&mut self, step: &Step, span: Span) -> Result<(), Stop> {
        for lane in lanes(self.writers()) {
            let Some(size) = self.length(step, lane)? else { continue };
            let Some(at) = self.locate_bytes(self.input(step, 0, lane), span, size, lane, ModRef::WRITE)? else {
                continue;
            };
            let size = size as usize;
            let byte = self.input(step, 1, lane);
            self.watch_bytes(at, size, lane, Manner::Plain, |_, _| byte)?;
            self.memory(at.home).fill(at.offset..at.offset + size, byte.bits as u8, Mark::of(byte.state, 0));
            self.note_written(at, size);
            self.publish_bytes(at, size, lane, &Members::default())?;
        }
        Ok(())
    }

    fn watch_bytes(
        &mut self,
        at: Location,
        size: usize,
        lane: usize,
        manner: Manner,
        new: impl Fn(&Self, usize) -> Scalar,
    ) -> Result<(), Stop> {
        if !self.is_watched(at.home) {
            return Ok(());
        }
        let is_same = (0..size).all(|index| self.memory(at.home).holds(at.offset + index, BYTE, new(self, index)));
        self.watch(at, size, lane, manner, self.effect_of_write(is_same))
    }
}
