//! Loads, stores and atomics.

use std::sync::MutexGuard;

use gcnsim_ir::{FencedSpaces, IntPredicate, ModRef, Ordering, RmwOp, Space};
use gcnsim_isa::Features;

use super::Executor;
use super::pointers::{Location, Reach, Target};
use crate::arithmetic::{Bfloat, Compute, Floats, Freedom, Latitude, Operation, join};
use crate::memory::Home;
use crate::races::{Effect, Manner, lock};
use crate::report::Stop;
use crate::routine::{Access, Step};
use crate::value::Shape;
use crate::value::{Cause, Definedness, Mask, Place, Scalar, Tag, lanes, ones};

/// What a read gives that does not happen.
fn stand_in(target: Target, width: u32) -> Scalar {
    if matches!(target, Target::Dropped) { Scalar::exact(0) } else { Scalar::open(0, width, Cause::Fault) }
}

impl<'a> Executor<'_, 'a> {
    pub(super) fn writers(&self) -> Mask {
        self.frame.active & !self.wave.state.helpers
    }

    /// Tells the clock of an access that is about to happen.
    fn announce(&mut self, access: &Access, needs: ModRef) -> Manner {
        if !self.launch.is_watching() || (access.atomic.is_none() && !access.volatile) {
            return Manner::Plain;
        }
        self.group.clock.tick();
        let Some(atomic) = access.atomic else {
            return if !needs.writes && self.frame.is_in_cycle() { Manner::Polling } else { Manner::Volatile };
        };
        if atomic.ordering > Ordering::Monotonic {
            self.synchronize();
        }
        if needs.writes {
            self.group.clock.release(self.wave.number, atomic, FencedSpaces::ALL);
        }
        Manner::Atomic { scope: atomic.scope, commutes: None }
    }

    /// Keeps other threads' atomics off these bytes, and tells the clock where an atomic synchronises.
    #[inline]
    fn hold(&mut self, access: &Access, at: Location, needs: ModRef) -> Option<MutexGuard<'a, ()>> {
        access.atomic?;
        let is_shared = at.home.is_global() || at.home == Home::Services;
        let guard = is_shared.then(|| lock(self.launch.atomic_lock(at.offset)));
        if self.is_watched(at.home) && self.launch.keeps_history() {
            let address = self.address_of(at);
            if needs.writes {
                self.group.clock.atomic_write(self.wave.number, address);
            }
            if needs.reads {
                self.group.clock.atomic_read(self.wave.number, address);
            }
        }
        guard
    }

    /// Ends a read by all lanes.
    fn acquire(&mut self, access: &Access) {
        if let Some(atomic) = access.atomic
            && self.launch.is_watching()
        {
            self.group.clock.acquire(self.wave.number, atomic, FencedSpaces::ALL);
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, at: Location, shape: Shape, lane: usize) -> Scalar {
        let memory = self.memory(at.home);
        let mut value = memory.load(at.offset, shape);
        // A compiler may take the rest of the last byte to be as its own store would leave it.
        if shape.has_padding() && self.launch.is_foreign() && memory.bits(at.offset, shape.size()) >> shape.width != 0 {
            value.state = Definedness::Poison(self.place);
        }
        if value.state.cause() == Some(Cause::Undef(Place::UNREAD)) {
            value.state = value.state.read_at(self.place);
            self.note_unset_read(at, lane);
        }
        value
    }

    #[cold]
    pub(super) fn note_unset_read(&mut self, at: Location, lane: usize) {
        self.note_origin(at.home == Home::Lds, |this| this.site_at("read", lane, Tag::NONE, this.address_of(at)));
    }

    #[inline(always)]
    fn write(&mut self, at: Location, mut shape: Shape, lane: usize, mut value: Scalar) -> Result<(), Stop> {
        if self.is_forked(lane) {
            value = join(value, self.memory(at.home).load(at.offset, shape), shape.width, false, Cause::Unbounded);
        }
        if !value.is_exact() && at.home.is_global() && self.launch.checks() {
            value = self.published(value, shape.width, lane, "a store to global memory")?;
        }
        if shape.has_padding()
            && self.launch.is_foreign()
            && !matches!(value.state, Definedness::Poison(_) | Definedness::MaybePoison(_))
        {
            let whole = Shape::integer(8 * shape.size() as u32);
            let unknown = value.state.unknown(shape.width) | (ones(whole.width) & !ones(shape.width));
            value.state = Definedness::unspecified(unknown, value.state.cause().unwrap_or(Cause::Choice));
            shape = whole;
        }
        self.memory(at.home).store(at.offset, shape, value);
        self.note_written(at, shape.size());
        Ok(())
    }

    #[inline]
    pub(super) fn note_written(&self, at: Location, size: usize) {
        if at.home.is_global() && self.launch.verifies() {
            self.memory(at.home).note_written(at.offset..at.offset + size);
        }
    }

    /// A check reports a result that nothing set. Gives what stands for it from then on.
    #[cold]
    pub(super) fn published(&mut self, value: Scalar, width: u32, lane: usize, what: &str) -> Result<Scalar, Stop> {
        let Some(Cause::Undef(read)) = value.state.cause() else { return Ok(value) };
        // An optimiser copies a struct as integers, with its padding.
        let unknown = value.state.unknown(width);
        let is_partly_set = unknown != ones(width) && unknown.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 0xff));
        if read == Place::LITERAL || (is_partly_set && !self.launch.is_source()) {
            return Ok(value);
        }
        self.unset(lane, what, read)?;
        Ok(Scalar::open(value.bits, width, Cause::Fault))
    }

    pub(super) fn load(&mut self, step: &Step, access: &Access) -> Result<(), Stop> {
        let active = self.frame.active;
        let size = access.shape.size();
        let mut reach = Reach::of(access, ModRef::READ);
        self.probe_read(step, access);
        let manner = self.announce(access, ModRef::READ);
        let is_uniform = self.slot(step.operands[0]).is_uniform(active);
        let may_be_private = matches!(access.space, Space::PRIVATE | Space::FLAT);
        if access.atomic.is_none() && (!is_uniform || may_be_private) && self.load_together(step, access)? {
            return Ok(());
        }
        for lane in lanes(active) {
            let target = self.locate(self.input(step, 0, lane), lane, &mut reach)?;
            let Target::At(at) = target else {
                self.output(step).set(lane, stand_in(target, access.shape.width));
                continue;
            };
            let guard = self.hold(access, at, ModRef::READ);
            let value = self.read(at, access.shape, lane);
            let is_shared = is_uniform && !matches!(at.home, Home::Private(_));
            self.audit(at, size, lane, access.roots, access.space, false);
            if self.is_watched(at.home) {
                // Two lanes that read one place stand for all.
                for reader in lanes(if is_shared { active } else { 1 << lane }).take(2) {
                    self.watch(at, size, reader, manner, Effect::Read)?;
                }
                if self.launch.has_cmpxchg && !manner.is_atomic() && self.launch.keeps_history() {
                    self.note_possible_seed(at, if is_shared { active } else { 1 << lane });
                }
            }
            drop(guard);
            self.wave.state.has_polled |= at.home.is_global() && (access.volatile || access.atomic.is_some());
            if is_shared {
                self.output(step).fill(active, value);
                break;
            }
            self.output(step).set(lane, value);
        }
        self.acquire(access);
        Ok(())
    }

    pub(super) fn store(&mut self, step: &Step, access: &Access) -> Result<(), Stop> {
        if access.atomic.is_none() && self.store_together(step, access)? {
            return Ok(());
        }
        let mut reach = Reach::of(access, ModRef::WRITE);
        let manner = self.announce(access, ModRef::WRITE);
        for lane in lanes(self.writers()) {
            let Target::At(at) = self.locate(self.input(step, 0, lane), lane, &mut reach)? else { continue };
            self.store_at(at, self.input(step, 1, lane), access, manner, lane)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn store_at(
        &mut self,
        at: Location,
        value: Scalar,
        access: &Access,
        manner: Manner,
        lane: usize,
    ) -> Result<(), Stop> {
        let shape = access.shape;
        let _guard = self.hold(access, at, ModRef::WRITE);
        self.audit(at, shape.size(), lane, access.roots, access.space, true);
        if self.is_watched(at.home) {
            let effect = self.effect_of_write(self.memory(at.home).holds(at.offset, shape, value));
            self.watch(at, shape.size(), lane, manner, effect)?;
        }
        self.write(at, shape, lane, value)
    }

    /// A plain write by one lane.
    pub(super) fn store_lane(
        &mut self,
        pointer: Scalar,
        value: Scalar,
        access: &Access,
        lane: usize,
    ) -> Result<(), Stop> {
        let Target::At(at) = self.locate(pointer, lane, &mut Reach::of(access, ModRef::WRITE))? else { return Ok(()) };
        self.store_at(at, value, access, Manner::Plain, lane)
    }

    /// A plain read by one lane.
    pub(super) fn load_lane(&mut self, pointer: Scalar, access: &Access, lane: usize) -> Result<Scalar, Stop> {
        let target = self.locate(pointer, lane, &mut Reach::of(access, ModRef::READ))?;
        let Target::At(at) = target else { return Ok(stand_in(target, access.shape.width)) };
        self.audit(at, access.shape.size(), lane, access.roots, access.space, false);
        if self.is_watched(at.home) {
            self.watch(at, access.shape.size(), lane, Manner::Plain, Effect::Read)?;
        }
        Ok(self.read(at, access.shape, lane))
    }

    /// `atomicrmw`, or with no `op`, `cmpxchg`.
    pub(super) fn modify(
        &mut self,
        step: &Step,
        access: &Access,
        op: Option<RmwOp>,
        is_used: bool,
        is_bfloat: bool,
    ) -> Result<(), Stop> {
        self.refuse_forks(self.frame.active)?;
        let shape = access.shape;
        let mut reach = Reach::of(access, ModRef::ANY);
        self.probe_read(step, access);
        let manner = match self.announce(access, ModRef::ANY) {
            Manner::Atomic { scope, .. } => Manner::of_modification(op, scope, is_used),
            unwatched => unwatched,
        };
        let helpers = self.frame.active & self.wave.state.helpers;
        self.output(step).fill(helpers, Scalar::unspecified(0, shape.width));
        let is_done = op.map_or(Ok(false), |op| self.modify_together(step, access, op, manner, is_used))?;
        for lane in lanes(if is_done { 0 } else { self.writers() }) {
            let target = self.locate(self.input(step, 0, lane), lane, &mut reach)?;
            let Target::At(at) = target else {
                // The hardware gives zero out of range, and a compiler that merges lanes' atomics adds to that.
                let is_open = matches!(target, Target::Dropped) && self.launch.is_foreign();
                let old = if is_open { Scalar::unspecified(0, shape.width) } else { stand_in(target, shape.width) };
                self.output(step).set(lane, old);
                continue;
            };
            self.modify_at(step, access, at, lane, (op, is_bfloat), manner)?;
            self.wave.state.has_polled |= is_used && at.home.is_global();
        }
        self.acquire(access);
        Ok(())
    }

    pub(super) fn modify_at(
        &mut self,
        step: &Step,
        access: &Access,
        at: Location,
        lane: usize,
        (op, is_bfloat): (Option<RmwOp>, bool),
        manner: Manner,
    ) -> Result<(), Stop> {
        let shape = access.shape;
        let _guard = self.hold(access, at, ModRef::ANY);
        let old = self.read(at, shape, lane);
        let value = self.input(step, 1, lane);
        let new = match op {
            Some(op) if is_bfloat && op.is_float() => self.modified_bfloat(step, lane, op, [old, value]),
            _ => self.modified(step, lane, op, shape, [old, value]),
        };
        self.audit(at, shape.size(), lane, access.roots, access.space, true);
        if self.is_watched(at.home) {
            if op.is_none() {
                self.note_seed(at, lane);
            }
            self.watch(at, shape.size(), lane, manner, if new.is_some() { Effect::Write } else { Effect::Read })?;
        }
        if let Some(new) = new {
            self.write(at, shape, lane, new)?;
        }
        self.output(step).set(lane, old);
        Ok(())
    }

    fn modified_bfloat(&self, step: &Step, lane: usize, op: RmwOp, operands: [Scalar; 2]) -> Option<Scalar> {
        let widen = |value: Scalar| match value.state.cause() {
            Some(cause) => Scalar::open(value.bits << 16, 32, cause),
            None => Scalar { bits: value.bits << 16, ..value },
        };
        let wide = self.modified(step, lane, Some(op), Shape::integer(32), operands.map(widen))?;
        self.launch.compute(Operation::Bfloat(Bfloat::FromFloat), 32).giving(16).on_scalars([wide; 3], self.place).ok()
    }

    /// None if a `cmpxchg` fails.
    fn modified(
        &self,
        step: &Step,
        lane: usize,
        op: Option<RmwOp>,
        shape: Shape,
        [old, value]: [Scalar; 2],
    ) -> Option<Scalar> {
        let apply = |compute: Compute, operands| compute.on_scalars(operands, self.place).unwrap_or_default();
        let compute = |operation| self.launch.compute(operation, shape.width);
        Some(match op {
            Some(RmwOp::Xchg) => value,
            Some(op) if op.is_float() => {
                // Memory has float units of its own, with their own ways with denormals.
                let any_way = Latitude { freedom: Freedom::All, flushing_is_optional: true, ..Latitude::default() };
                let has_adders = op == RmwOp::FAdd && self.launch.options.target.processor.has(Features::MAI_INSTS);
                let latitude = if self.launch.is_foreign() || has_adders { any_way } else { Latitude::default() };
                apply(
                    Compute { floats: Floats::all(2), latitude, ..compute(Operation::of_atomic(op)) },
                    [old, value, value],
                )
            }
            Some(op) => apply(compute(Operation::of_atomic(op)), [old, value, value]),
            None => {
                let [left, right] = [old, value].map(|side| Scalar { bits: side.bits & ones(shape.width), ..side });
                let is_equal = apply(compute(Operation::ICmp(IntPredicate::Eq)).giving(1), [left, right, right]);
                if is_equal == Scalar::exact(0) {
                    return None;
                }
                apply(compute(Operation::Select), [is_equal, self.input(step, 2, lane), old])
            }
        })
    }
}
