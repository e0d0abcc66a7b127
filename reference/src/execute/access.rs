//! Loads, stores, atomics and copies. Each is checked against its variable and, for a verdict, against earlier ones.

use gcnsim_ir::{IntPredicate, RmwOp, Space};
use gcnsim_launch::{Finding, FindingKind};
use gcnsim_object::address_map::{IMAGE, SHARED_APERTURE};

use super::Executor;
use super::pointers::{Extent, Location, flat_address};
use crate::arithmetic::{Compute, Operation};
use crate::launch::Home;
use crate::memory::{Mark, Shape};
use crate::races::{Conflict, Distance, Effect, Manner, Record, lock};
use crate::routine::{Access, Step};
use crate::value::{Doubt, Mask, Scalar, Tag, lanes, ones};
use crate::{Mode, Stop};

/// What one step asks of each lane's pointer.
struct Reach {
    space: Space,
    offset: u64,
    size: u64,
    align: u32,
    writes: bool,
    /// The variable of the lane before, which is most often this lane's too.
    last: Option<(Tag, Extent)>,
}

impl Reach {
    fn of(access: &Access, writes: bool) -> Reach {
        let Access { space, offset, align, shape, .. } = *access;
        Reach { space, offset, size: shape.size() as u64, align, writes, last: None }
    }

    fn bytes(space: Space, size: u128, writes: bool) -> Reach {
        Reach { space, offset: 0, size: size.try_into().unwrap_or(u64::MAX), align: 1, writes, last: None }
    }
}

impl Executor<'_, '_> {
    /// None where a buffer descriptor drops the access.
    #[inline(always)]
    fn locate(&mut self, pointer: Scalar, lane: usize, reach: &mut Reach) -> Result<Option<Location>, Stop> {
        let (tag, start) = (Tag::of(pointer.bits), flat_address(pointer.bits, reach.space));
        let address = start.wrapping_add(reach.offset);
        match reach.last {
            Some((last, extent))
                if last == tag
                    && extent.holds(address, reach.size)
                    && start & u64::from(reach.align - 1) == 0
                    && matches!(pointer.doubt, Doubt::None) =>
            {
                Ok(Some(extent.locate(address, lane)))
            }
            _ => self.locate_afresh(pointer, lane, reach),
        }
    }

    fn locate_afresh(&mut self, pointer: Scalar, lane: usize, reach: &mut Reach) -> Result<Option<Location>, Stop> {
        let (tag, start) = (Tag::of(pointer.bits), flat_address(pointer.bits, reach.space));
        let address = start.wrapping_add(reach.offset);
        if tag == Tag::DROPPED {
            return Ok(None);
        }
        let allows = |extent: &Extent| extent.holds(address, reach.size) && !(reach.writes && extent.is_constant);
        let extent = self.extent(tag, address).filter(allows);
        // An address that left its variable may be poison for that very reason, and the reason is the better report.
        if extent.is_some() || pointer.bits == 0 {
            self.known(pointer, lane, "an address")?;
        }
        let extent = extent.ok_or_else(|| self.bad_access(lane, tag, address, reach.size, reach.writes))?;
        if !start.is_multiple_of(reach.align.into()) && self.launch.verifies() && extent.home != Home::Driver {
            let (align, excess) = (reach.align, start % u64::from(reach.align));
            return Err(
                self.undefined(lane, format!("an access with `align {align}` is {excess} bytes past such a boundary"))
            );
        }
        reach.last = Some((tag, extent));
        Ok(Some(extent.locate(address, lane)))
    }

    fn is_watched(&self, home: Home) -> bool {
        self.launch.verifies() && !matches!(home, Home::Driver | Home::Private(_))
    }

    /// Records an access to memory that [is watched](Self::is_watched).
    fn watch(&mut self, at: Location, size: usize, lane: usize, manner: Manner, effect: Effect) -> Result<(), Stop> {
        let history = match at.home {
            Home::Buffer(index) => &self.launch.buffers[index].history,
            Home::Lds => &self.group.lds_history,
            _ => &self.launch.image_history,
        };
        let access = self.group.clock.record(self.item(lane), self.place, manner);
        match history.record(at.offset..at.offset + size, &self.group.clock, access, effect) {
            Some(conflict) if conflict.is_race => return Err(self.race(at, lane, &access, effect, conflict)),
            Some(_) => self.give_up(lane, || "the result may depend on the order of atomic operations".into()),
            None => {}
        }
        Ok(())
    }

    #[cold]
    fn race(&self, at: Location, lane: usize, access: &Record, effect: Effect, conflict: Conflict) -> Stop {
        let Conflict { earlier, earlier_wrote, .. } = conflict;
        let role = |writes| if writes { "write" } else { "read" };
        let (first, second) = (role(earlier_wrote), role(effect != Effect::Read));
        let address = at.offset as u64
            + match at.home {
                Home::Buffer(index) => self.launch.buffers[index].variable.address,
                Home::Lds => SHARED_APERTURE,
                _ => IMAGE,
            };
        let mut named = self.launch.variables.iter().flatten();
        let variable = named.find(|variable| address.wrapping_sub(variable.address) < variable.size);
        let variable = variable.or_else(|| self.variable(Tag::NONE, address));
        let mut sites =
            vec![self.site(second, lane), self.launch.site(first, earlier.place, earlier.group, earlier.item.into())];
        for site in &mut sites {
            (site.variable, site.offset) = variable.map(|it| (it.name.clone(), address - it.address)).unzip();
        }
        let other = match earlier.distance(access) {
            Distance::Groups => "another workgroup",
            Distance::Waves => "another wavefront, with no barrier between them",
            _ => "another lane, with no fence between them",
        };
        let (name, offset) = (sites[0].variable.as_deref().unwrap_or_default(), sites[0].offset.unwrap_or_default());
        let message = format!("a race: a {second} at offset {offset} of `{name}`, and a {first} by {other}");
        Stop::Race(Box::new(Finding::new(FindingKind::UndefinedBehavior, message, sites)))
    }

    /// Tells the clock of an access that is about to happen.
    fn announce(&mut self, access: &Access, reads: bool, writes: bool) -> Manner {
        match access.atomic {
            Some(atomic) => {
                self.group.clock.atomic(self.wave.number, atomic, reads, writes);
                Manner::Atomic
            }
            None if access.volatile => {
                self.group.clock.tick();
                Manner::Volatile
            }
            None => Manner::Plain,
        }
    }

    /// Keeps other threads' atomics off these bytes.
    fn atomic_lock(at: Location) -> Option<usize> {
        matches!(at.home, Home::Buffer(_) | Home::Image).then_some(at.offset / 16 % 64)
    }

    fn writers(&self) -> Mask {
        self.frame.active & !self.wave.helpers
    }

    pub(super) fn load(&mut self, step: &Step, access: &Access) -> Result<(), Stop> {
        let (active, launch, mut reach) = (self.frame.active, self.launch, Reach::of(access, false));
        let manner = self.announce(access, true, false);
        let is_uniform = self.slot(step.operands[0]).is_uniform(active);
        for lane in lanes(active) {
            let Some(at) = self.locate(self.input(step, 0, lane), lane, &mut reach)? else {
                self.output(step).set(lane, Scalar::exact(0));
                continue;
            };
            let guard = access.atomic.and(Self::atomic_lock(at)).map(|index| lock(&launch.atomic_locks[index]));
            let value = self.memory(at.home).load(at.offset, access.shape);
            drop(guard);
            let is_shared = is_uniform && !matches!(at.home, Home::Private(_));
            if self.is_watched(at.home) {
                // Two lanes that read one place stand for all.
                for reader in lanes(if is_shared { active } else { 1 << lane }).take(2) {
                    self.watch(at, access.shape.size(), reader, manner, Effect::Read)?;
                }
            }
            if is_shared {
                self.output(step).fill(active, value);
                break;
            }
            self.output(step).set(lane, value);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, step: &Step, access: &Access) -> Result<(), Stop> {
        let (launch, shape, mut reach) = (self.launch, access.shape, Reach::of(access, true));
        let manner = self.announce(access, false, true);
        for lane in lanes(self.writers()) {
            let Some(at) = self.locate(self.input(step, 0, lane), lane, &mut reach)? else { continue };
            let value = self.input(step, 1, lane);
            let _guard = access.atomic.and(Self::atomic_lock(at)).map(|index| lock(&launch.atomic_locks[index]));
            if self.is_watched(at.home) {
                let is_same = self.memory(at.home).load(at.offset, shape) == value;
                self.watch(at, shape.size(), lane, manner, if is_same { Effect::Rewrite } else { Effect::Write })?;
            }
            self.memory(at.home).store(at.offset, shape, value);
        }
        Ok(())
    }

    /// `atomicrmw`, or with no `op`, `cmpxchg`.
    pub(super) fn modify(
        &mut self,
        step: &Step,
        access: &Access,
        op: Option<RmwOp>,
        is_used: bool,
    ) -> Result<(), Stop> {
        let (launch, shape, mut reach) = (self.launch, access.shape, Reach::of(access, true));
        self.announce(access, true, true);
        let manner = op.map_or(Manner::CompareExchange, |op| Manner::of_modification(op, is_used));
        let helpers = self.frame.active & self.wave.helpers;
        self.output(step).fill(helpers, Scalar::unspecified(0, shape.width));
        for lane in lanes(self.writers()) {
            let mut old = Scalar::exact(0);
            if let Some(at) = self.locate(self.input(step, 0, lane), lane, &mut reach)? {
                let _guard = Self::atomic_lock(at).map(|index| lock(&launch.atomic_locks[index]));
                old = self.memory(at.home).load(at.offset, shape);
                let new = self.modified(step, lane, op, shape, old);
                if self.is_watched(at.home) {
                    self.watch(at, shape.size(), lane, manner, Effect::Write)?;
                }
                self.memory(at.home).store(at.offset, shape, new);
            }
            self.output(step).set(lane, old);
        }
        Ok(())
    }

    fn modified(&self, step: &Step, lane: usize, op: Option<RmwOp>, shape: Shape, old: Scalar) -> Scalar {
        let (value, width) = (self.input(step, 1, lane), shape.width);
        let apply = |compute: Compute, operands| compute.on_scalars(operands, self.place).unwrap_or_default();
        let compute = |operation| self.launch.compute(operation, width);
        match op {
            Some(RmwOp::Xchg) => value,
            Some(op) => {
                let new = apply(compute(Operation::of_atomic(op)), [old, value, value]);
                let is_loose = op.is_float() && self.launch.options.mode == Mode::VerifyForeign;
                if is_loose { apply(compute(Operation::Loosen), [new; 3]) } else { new }
            }
            None => {
                let [left, right] = [old, value].map(|side| Scalar { bits: side.bits & ones(width), ..side });
                let is_equal = apply(compute(Operation::ICmp(IntPredicate::Eq)).giving(1), [left, right, right]);
                apply(compute(Operation::Select), [is_equal, self.input(step, 2, lane), old])
            }
        }
    }

    /// The bytes that a memory intrinsic's pointer and length stand for, unless there are none.
    fn span(
        &mut self,
        step: &Step,
        position: usize,
        lane: usize,
        space: Space,
    ) -> Result<Option<(Location, usize)>, Stop> {
        let size = self.known(self.input(step, 2, lane), lane, "a length")?;
        if size == 0 {
            return Ok(None);
        }
        let mut reach = Reach::bytes(space, size, position == 0);
        Ok(self.locate(self.input(step, position, lane), lane, &mut reach)?.map(|at| (at, size as usize)))
    }

    pub(super) fn copy(&mut self, step: &Step, to: Space, from: Space, may_overlap: bool) -> Result<(), Stop> {
        for lane in lanes(self.writers()) {
            let Some(((source, size), (target, _))) =
                self.span(step, 1, lane, from)?.zip(self.span(step, 0, lane, to)?)
            else {
                continue;
            };
            let distance = source.offset.abs_diff(target.offset);
            if source.home == target.home && (1..size).contains(&distance) && !may_overlap && self.launch.verifies() {
                return Err(self.undefined(lane, "the two ranges of a `memcpy` overlap".into()));
            }
            if self.is_watched(source.home) {
                self.watch(source, size, lane, Manner::Plain, Effect::Read)?;
            }
            self.watch_bytes(target, size, lane, |this, index| {
                this.memory(source.home).load(source.offset + index, Shape::integer(8))
            })?;
            self.memory(target.home).copy_from(target.offset, self.memory(source.home), source.offset, size);
        }
        Ok(())
    }

    pub(super) fn fill(&mut self, step: &Step, space: Space) -> Result<(), Stop> {
        for lane in lanes(self.writers()) {
            let Some((at, size)) = self.span(step, 0, lane, space)? else { continue };
            let byte = self.input(step, 1, lane);
            self.watch_bytes(at, size, lane, |_, _| byte)?;
            self.memory(at.home).fill(at.offset..at.offset + size, byte.bits as u8, Mark::of(byte.doubt, 1, 0));
        }
        Ok(())
    }

    fn watch_bytes(
        &mut self,
        at: Location,
        size: usize,
        lane: usize,
        new: impl Fn(&Self, usize) -> Scalar,
    ) -> Result<(), Stop> {
        if !self.is_watched(at.home) {
            return Ok(());
        }
        let is_same =
            (0..size).all(|index| self.memory(at.home).load(at.offset + index, Shape::integer(8)) == new(self, index));
        self.watch(at, size, lane, Manner::Plain, if is_same { Effect::Rewrite } else { Effect::Write })
    }
}
