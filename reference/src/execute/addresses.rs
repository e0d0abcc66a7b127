//! What is promised of an address before anything is accessed there.

use gcnsim_ir::{Flags, Space};
use gcnsim_launch::Finding;

use super::Executor;
use super::faults::quoted;
use super::pointers::{Extent, flat_address};
use crate::findings::Key;
use crate::memory::Home;
use crate::report::Stop;
use crate::routine::{Confinement, Step};
use crate::slot::SPARE;
use crate::value::{Cause, Definedness, Scalar, Tag, lanes, ones, signed};

impl Executor<'_, '_> {
    fn extent_of(&self, pointer: Scalar, space: Space) -> Option<Extent> {
        self.extent(Tag::of(pointer.bits), flat_address(pointer.bits, space))
    }

    #[inline(never)]
    pub(super) fn confine(&mut self, step: &Step, confinement: &Confinement) {
        let active = self.frame.active;
        let is_uniform = step.operands.iter().all(|&operand| self.slot(operand).is_uniform(active));
        if !is_uniform && self.is_surely_confined(step, confinement) {
            return self.hand_on(step, active);
        }
        let mut last = None;
        for lane in lanes(active) {
            let mut result = self.input(step, 0, lane);
            let base = self.input(step, 1, lane);
            let known = last.filter(|&(known, _)| known == base.bits);
            let extent = known.map_or_else(|| self.extent_of(base, confinement.space), |(_, extent)| extent);
            last = Some((base.bits, extent));
            result.state = match result.state {
                Definedness::Exact => self.confined(step, lane, confinement, base.bits, extent),
                state => state.cause().map_or(state, Definedness::MaybePoison),
            };
            if is_uniform {
                return self.output(step).fill(active, result);
            }
            self.output(step).set(lane, result);
        }
    }

    /// Small indices that are not negative only lead forwards and cannot wrap, so it is enough that both ends are inside.
    fn is_surely_confined(&self, step: &Step, Confinement { space, terms, .. }: &Confinement) -> bool {
        let active = self.frame.active;
        let mut spare = SPARE;
        let mut farthest = 0u64;
        for (&operand, &(width, stride)) in step.operands[2..].iter().zip(terms) {
            let slot = self.slot(operand);
            let mut any_bits = |index| {
                let row = slot.row(index, active, &mut spare);
                row.map_or(0, |row| row.any_bits(active))
            };
            let bound = any_bits(0);
            if width > 64 || any_bits(1) != 0 || bound >> (width.min(32) - 1) != 0 {
                return false;
            }
            farthest = farthest.saturating_add(stride.saturating_mul(bound.into()));
        }
        let inside = |place: usize| {
            let room = &mut { SPARE };
            let (extent, distances) = self.common_extent(step.operands[place], *space, active, room)?;
            (distances.above(extent.size as u32) & active == 0 && extent.size < 1 << 31)
                .then_some((extent.home, extent.address))
        };
        farthest < 1 << 31 && inside(0).is_some_and(|result| inside(1) == Some(result))
    }

    /// Takes the indices one by one, as the LangRef does.
    #[inline]
    fn confined(
        &self,
        step: &Step,
        lane: usize,
        confinement: &Confinement,
        base: u128,
        extent: Option<Extent>,
    ) -> Definedness {
        let Confinement { space, flags, ref terms } = *confinement;
        let width = space.pointer_bits();
        let is_inbounds = flags.has(Flags::INBOUNDS);
        let is_signed = flags.has_any(Flags::INBOUNDS | Flags::NUSW);
        let fits = |number: i128| signed(number as u128, width) == number;
        let start = flat_address(base, space);
        let address = (base & ones(width)) as i128;
        // The driver's data is several objects to a compiler, and larger ones than the launch needs.
        let is_within = |offset: i128| {
            extent.map(|extent| extent.home == Home::Driver || extent.holds(start.wrapping_add(offset as u64), 0))
        };
        let mut offset = 0i128;
        let mut has_left = false;
        for (position, &(index_width, stride)) in terms.iter().enumerate() {
            let index = signed(self.slot(step.operands[2 + position]).bits(lane), index_width);
            if index == 0 || stride == 0 {
                continue;
            }
            let term = i128::from(signed(index as u128, width) as i64).saturating_mul(stride.into());
            offset = offset.saturating_add(term);
            let wraps = !(0..=ones(width) as i128).contains(&offset.saturating_add(address));
            has_left |= is_within(0) != Some(true) || is_within(offset) != Some(true);
            let is_broken = (is_signed && (wraps || !fits(index) || !fits(term) || !fits(offset)))
                || (flags.has(Flags::NUW) && (wraps || !(0..=ones(width) as i128).contains(&index)))
                || (is_inbounds && has_left && (extent.is_some() || start == 0));
            if is_broken {
                return Definedness::Poison(self.place);
            }
        }
        // Here it depends on where a compiler has put the variable, or on what else there is in memory.
        let is_unsure = has_left && (is_inbounds || (offset < 0 && Tag::of(base).is_floating()));
        if is_unsure { Definedness::MaybePoison(Cause::Choice) } else { Definedness::Exact }
    }

    #[inline(never)]
    pub(super) fn subscript(&mut self, step: &Step, space: Space, width: u32, length: u64) -> Result<(), Stop> {
        let active = self.frame.active;
        self.hand_on(step, active);
        let indices = self.slot(step.operands[1]);
        let suspects = indices.reaching(active & !indices.inexact, length.min(1 << (width.min(32) - 1)) as u32);
        let outside = indices.select(suspects, |bits| signed(bits, width) as u128 >= length.into());
        for lane in lanes(outside) {
            let pointer = self.input(step, 0, lane);
            let index = signed(self.input(step, 1, lane).bits, width);
            let kind = self.fault_kind(self.extent_of(pointer, space).map(|extent| extent.home));
            self.report(lane, Key::at(kind, self.place), |this| {
                let site = this.site_at("indexed", lane, Tag::of(pointer.bits), flat_address(pointer.bits, space));
                let owner = site.variable.as_deref().map_or("a struct".to_owned(), quoted);
                Finding::new(kind, format!("index {index} is outside an array of {length} in {owner}"), vec![site])
            })?;
            self.output(step).set(lane, Scalar::open(pointer.bits, space.pointer_bits(), Cause::Fault));
        }
        Ok(())
    }

    pub(super) fn dereferenceable(&mut self, step: &Step, space: Space, or_null: bool) -> Result<(), Stop> {
        for lane in lanes(self.frame.active) {
            let pointer = self.input(step, 0, lane);
            let size = self.input(step, 1, lane).bits as u64;
            if self.known(pointer, lane, "a `dereferenceable` pointer")?.is_none() {
                continue;
            }
            let address = flat_address(pointer.bits, space);
            let holds = |extent: Extent| extent.home == Home::Driver || extent.holds(address, size);
            if !(size == 0 || (or_null && pointer.bits == 0) || self.extent_of(pointer, space).is_some_and(holds)) {
                self.undefined(lane, || format!("a pointer is not `dereferenceable` for {size} bytes"))?;
            }
        }
        Ok(())
    }

    pub(super) fn separate(&mut self, step: &Step, spaces: [Space; 2]) -> Result<(), Stop> {
        for lane in lanes(self.frame.active) {
            let start = |side: usize| self.extent_of(self.input(step, side, lane), spaces[side]).map(|it| it.address);
            if start(0).is_some() && start(0) == start(1) {
                self.undefined(lane, || "pointers that are assumed to have separate storage share it".into())?;
            }
        }
        Ok(())
    }
}
