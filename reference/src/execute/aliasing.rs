//! Holds a program to its promises about aliasing, by a log of which instructions have accessed each word.

use std::ops::Range;

use gcnsim_ir::{Annotations, Flags, Space};

use super::Executor;
use super::pointers::{Location, flat_address};
use crate::audit::{Owner, Visit};
use crate::contract::Roots;
use crate::memory::Home;
use crate::races::lock;
use crate::routine::Step;
use crate::value::{Tag, lanes};

impl<'a> Executor<'_, 'a> {
    /// A number that grows with each use, in an audit.
    pub(super) fn audit_time(&self) -> u64 {
        if self.launch.options.audits_aliasing { lock(&self.launch.audit).tick() } else { 0 }
    }

    fn owner(&self, home: Home) -> Owner {
        match home {
            Home::Lds => (home, self.group.index, 0, Tag::NONE),
            Home::Private(index) => (home, self.group.index, self.wave.number, self.wave.stack.live()[index].tag),
            _ => (home, 0, 0, Tag::NONE),
        }
    }

    fn notes(&self, visit: &Visit) -> (Option<&'a Annotations>, Flags) {
        let Some((func, inst)) = self.launch.instruction_at(visit.place) else { return (None, Flags::NONE) };
        let func = &self.launch.module[func];
        (func.annotations[inst].as_deref(), func[inst].flags)
    }

    #[inline]
    pub(super) fn audit(&mut self, at: Location, size: usize, lane: usize, roots: Roots, space: Space, writes: bool) {
        if self.launch.options.audits_aliasing && at.home != Home::Driver {
            self.audit_access(at, size, lane, roots, space, writes);
        }
    }

    #[cold]
    fn audit_access(&mut self, at: Location, size: usize, lane: usize, roots: Roots, space: Space, writes: bool) {
        let frames = self.roots_by_frame(roots, at.home).filter(|(frame, _)| frame.contract.noalias != Roots::NONE);
        let visit = Visit {
            place: self.place,
            writes,
            is_constant: space == Space::CONSTANT,
            noalias: frames.map(|(frame, roots)| (frame.activation, roots.common(frame.contract.noalias))).collect(),
            ..Visit::default()
        };
        let met = lock(&self.launch.audit).record(self.owner(at.home), at.offset..at.offset + size, &visit);
        let broken = met.iter().find_map(|earlier| self.broken_promise(earlier, &visit));
        if let Some(promise) =
            broken.or_else(|| self.is_in_excluded_space(&visit, at.home).then_some("`!noalias.addrspace`"))
        {
            self.give_up(lane, || format!("two accesses meet, although {promise} says that they do not"));
        }
    }

    fn is_in_excluded_space(&self, visit: &Visit, home: Home) -> bool {
        let space = match home {
            Home::Lds => Space::LDS,
            Home::Private(_) => Space::PRIVATE,
            _ => Space::GLOBAL,
        };
        let excluded = self.notes(visit).0.map_or(&[][..], |notes| &notes.excluded_spaces);
        let is_in =
            |&(first, end): &(u128, u128)| space.0.wrapping_sub(first as u32) < (end as u32).wrapping_sub(first as u32);
        excluded.iter().any(is_in)
    }

    /// Of two accesses to one byte, of which one writes.
    fn broken_promise(&self, earlier: &Visit, later: &Visit) -> Option<&'static str> {
        let (first, first_flags) = self.notes(earlier);
        let (second, second_flags) = self.notes(later);
        let both = first.zip(second);
        let is_apart = |own: &Annotations, other: &Annotations| {
            own.scopes.iter().any(|scope| other.foreign_scopes.contains(scope))
        };
        let differs = |&(activation, roots): &(u64, Roots)| {
            later.noalias.iter().any(|other| other.0 == activation && other.1 != roots)
        };
        let promises = [
            (earlier.is_constant || later.is_constant, "the constant address space"),
            ((first_flags | second_flags).has(Flags::INVARIANT), "`!invariant.load`"),
            (second.is_some_and(|notes| notes.is_unclobbered), "`!amdgpu.noclobber`"),
            (
                both.and_then(|(a, b)| a.tbaa.as_ref().zip(b.tbaa.as_ref())).is_some_and(|(a, b)| !a.may_alias(b)),
                "`!tbaa`",
            ),
            (both.is_some_and(|(a, b)| is_apart(a, b) || is_apart(b, a)), "`!noalias`"),
            (earlier.noalias.iter().any(differs), "`noalias`"),
        ];
        promises.into_iter().find(|promise| promise.0).map(|promise| promise.1)
    }

    pub(super) fn audit_initialized(&mut self, step: &Step, space: Space, bytes: &Range<i64>) {
        for lane in lanes(self.frame.active) {
            let pointer = self.input(step, 0, lane).bits;
            let address = flat_address(pointer, space).wrapping_add_signed(bytes.start);
            let size = bytes.end.abs_diff(bytes.start);
            let extent = self.extent(Tag::of(pointer), address).filter(|extent| extent.holds(address, size));
            let is_kept = extent.map(|extent| extent.locate(address, lane)).is_some_and(|at| {
                let bytes = at.offset..at.offset + size as usize;
                lock(&self.launch.audit).is_written_first(self.owner(at.home), bytes, self.frame.activation)
            });
            if !is_kept {
                self.give_up(lane, || "a function does not first write what it promises in `initializes`".into());
            }
        }
    }
}
