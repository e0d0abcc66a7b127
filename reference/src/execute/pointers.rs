//! From a pointer to the bytes that it may reach.

use gcnsim_ir::{ModRef, Space};
use gcnsim_launch::{BufferId, Finding, FindingKind, Site};
use gcnsim_object::address_map::{
    DRIVER_DATA, IMAGE, IMAGES, PRIVATE_APERTURE, SERVICES, SHARED_APERTURE, SLOT_BITS, short_pointer_target,
};

use super::Executor;
use super::faults::quoted;
use crate::contract::Roots;
use crate::findings::Key;
use crate::launch::Variable;
use crate::memory::{Home, Memory};
use crate::report::Stop;
use crate::routine::{Access, Span};
use crate::value::{Definedness, Mask, Scalar, Tag};

/// A variable, as far as an access needs it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub home: Home,
    pub address: u64,
    pub size: u64,
    pub is_constant: bool,
    /// The lanes for which it is within its lifetime.
    pub live: Mask,
}

/// Bytes that an access may touch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    pub home: Home,
    /// In its home's memory.
    pub offset: usize,
}

/// What an access comes to.
#[derive(Clone, Copy)]
pub enum Target {
    At(Location),
    /// A buffer descriptor drops it.
    Dropped,
    /// A check has noted a fault, and goes on without it.
    Faulted,
}

/// What one step asks of each lane's pointer.
pub struct Reach {
    space: Space,
    offset: u64,
    size: u64,
    align: u32,
    needs: ModRef,
    roots: Roots,
    /// The variable of the lane before, which is most often this lane's too.
    last: Option<(Tag, Extent)>,
}

impl Reach {
    pub fn of(access: &Access, needs: ModRef) -> Reach {
        let Access { space, offset, align, shape, roots, .. } = *access;
        Reach { space, offset, size: shape.size() as u64, align, needs, roots, last: None }
    }

    pub fn bytes(Span { space, align, roots }: Span, size: u128, needs: ModRef) -> Reach {
        Reach { space, offset: 0, size: size.try_into().unwrap_or(u64::MAX), align, needs, roots, last: None }
    }
}

pub fn flat_address(pointer: u128, space: Space) -> u64 {
    match space {
        Space::LDS => SHARED_APERTURE + u64::from(pointer as u32),
        Space::PRIVATE => PRIVATE_APERTURE + u64::from(pointer as u32),
        // Variables of GDS lie among the global ones. Nothing else of it can be reached.
        Space::REGION if Tag::of(pointer) != Tag::NONE => IMAGE + u64::from(pointer as u32),
        Space::CONSTANT_32 => short_pointer_target(pointer as u64).unwrap_or(pointer as u64),
        _ => pointer as u64,
    }
}

impl Extent {
    #[inline]
    pub fn holds(&self, address: u64, size: u64) -> bool {
        address.checked_sub(self.address).is_some_and(|offset| offset <= self.size && size <= self.size - offset)
    }

    #[inline]
    pub fn locate(&self, address: u64, lane: usize) -> Location {
        let offset = match self.home {
            Home::Buffer(_) | Home::Driver | Home::Services => address - self.address,
            Home::Image => address - IMAGE,
            Home::Lds => address - SHARED_APERTURE,
            Home::Private(_) => address - self.address + lane as u64 * self.size,
        };
        Location { home: self.home, offset: offset as usize }
    }

    #[inline]
    fn is_live(&self, lane: usize) -> bool {
        (self.live >> lane) & 1 != 0
    }
}

impl Executor<'_, '_> {
    /// Any but an alloca.
    fn variable(&self, tag: Tag, address: u64) -> Option<&Variable> {
        let launch = self.launch;
        match (tag.index(), address >> SLOT_BITS << SLOT_BITS) {
            _ if tag.is_private() => None,
            (Some(index), _) => launch.variables.get(index)?.as_ref(),
            (None, DRIVER_DATA) => Some(&launch.whole_driver),
            (None, SERVICES) => Some(&launch.whole_services),
            (None, SHARED_APERTURE) => Some(&launch.whole_lds),
            (None, IMAGE) => launch.variable_at(address),
            (None, _) => {
                let buffer = launch.buffers.get(BufferId::near(address)?.0)?;
                Some(&buffer.variable).filter(|variable| variable.size > 0 || !variable.name.is_empty())
            }
        }
    }

    pub(super) fn extent(&self, tag: Tag, address: u64) -> Option<Extent> {
        let allocas = self.wave.stack.live();
        if tag.is_private() {
            return allocas.get(tag.index()?).filter(|live| live.tag == tag).map(|live| live.extent);
        }
        if tag == Tag::NONE && address >> SLOT_BITS << SLOT_BITS == PRIVATE_APERTURE {
            return allocas.iter().map(|live| live.extent).find(|extent| extent.holds(address, 1));
        }
        let &Variable { home, address, size, is_constant, .. } = self.variable(tag, address)?;
        // After layout, a variable of another entry point may lie beyond this one's LDS.
        let room = (SHARED_APERTURE + self.launch.whole_lds.size).checked_sub(address);
        let size = if home == Home::Lds { size.min(room?) } else { size };
        Some(Extent { home, address, size, is_constant, live: Mask::MAX })
    }

    #[inline]
    pub(super) fn memory(&self, home: Home) -> Memory<'_> {
        match home {
            Home::Buffer(index) => self.launch.buffers[index].memory,
            Home::Image => self.launch.image.storage.memory(),
            Home::Services => self.launch.image.host.storage.memory(),
            Home::Driver => self.launch.driver.memory(),
            Home::Lds => self.group.lds.memory(),
            Home::Private(index) => self.wave.stack.live()[index].storage.memory(),
        }
    }

    /// In the flat address space.
    pub(super) fn address_of(&self, at: Location) -> u64 {
        let offset = at.offset as u64;
        match at.home {
            Home::Buffer(index) => self.launch.buffers[index].variable.address + offset,
            Home::Image => IMAGE + offset,
            Home::Services => SERVICES + offset,
            Home::Driver => DRIVER_DATA + offset,
            Home::Lds => SHARED_APERTURE + offset,
            Home::Private(index) => {
                let extent = self.wave.stack.live()[index].extent;
                extent.address + offset % extent.size.max(1)
            }
        }
    }

    /// The name of the variable that a pointer is into, and how far into it.
    pub(super) fn name_of(&self, tag: Tag, address: u64) -> (Option<String>, Option<i64>) {
        let offset = |home, start: u64| match (home, address.wrapping_sub(start) as i64) {
            (Home::Lds | Home::Private(_), offset) => (offset as i32).into(),
            (_, offset) => offset,
        };
        if let Some(Extent { home: home @ Home::Private(index), address: start, .. }) = self.extent(tag, address) {
            return (self.launch.alloca_name(self.wave.stack.live()[index].alloca), Some(offset(home, start)));
        }
        let named = self.launch.variable_at(address).filter(|_| tag == Tag::NONE).or(self.variable(tag, address));
        named.map(|variable| (variable.name.clone(), offset(variable.home, variable.address))).unzip()
    }

    pub(super) fn site_at(&self, role: &str, lane: usize, tag: Tag, address: u64) -> Site {
        let (variable, offset) = self.name_of(tag, address);
        Site { variable, offset: offset.and_then(|offset| offset.try_into().ok()), ..self.site(role, lane) }
    }

    /// For a verdict, what would crash the hardware is undefined behaviour like any other.
    pub(super) fn fault_kind(&self, home: Option<Home>) -> FindingKind {
        match home {
            Some(Home::Lds) => FindingKind::LdsOutOfBounds,
            _ if self.launch.verifies() => FindingKind::UndefinedBehavior,
            _ => FindingKind::MemoryFault,
        }
    }

    #[inline(always)]
    pub(super) fn locate(&mut self, pointer: Scalar, lane: usize, reach: &mut Reach) -> Result<Target, Stop> {
        let start = flat_address(pointer.bits, reach.space);
        let address = start.wrapping_add(reach.offset);
        match reach.last {
            Some((tag, extent))
                if tag == Tag::of(pointer.bits)
                    && extent.holds(address, reach.size)
                    && extent.is_live(lane)
                    && start & u64::from(reach.align - 1) == 0
                    && pointer.is_exact() =>
            {
                Ok(Target::At(extent.locate(address, lane)))
            }
            _ => self.locate_afresh(pointer, lane, reach),
        }
    }

    fn locate_afresh(&mut self, pointer: Scalar, lane: usize, reach: &mut Reach) -> Result<Target, Stop> {
        let tag = Tag::of(pointer.bits);
        let start = flat_address(pointer.bits, reach.space);
        let address = start.wrapping_add(reach.offset);
        if tag == Tag::DROPPED && pointer.is_exact() {
            return Ok(Target::Dropped);
        }
        // Only the machine knows what lies at an address that the host has taken of a variable.
        if self.launch.checks() && tag == Tag::NONE && pointer.is_exact() && IMAGES.number(address).is_some() {
            self.group.report.is_partial = true;
            return Ok(Target::Faulted);
        }
        // To the IR, a load outside a lifetime merely gives poison.
        let needs_life = reach.needs.writes || self.launch.checks();
        let extent = self.extent(tag, address).filter(|extent| {
            extent.holds(address, reach.size)
                && !(reach.needs.writes && extent.is_constant)
                && (extent.is_live(lane) || !needs_life)
        });
        if extent.is_none() {
            self.probe_fault(address, reach.size);
        }
        // An address that left its variable may be poison for that very reason, and the reason is the better report.
        let has_left = extent.is_none() && pointer.bits != 0 && matches!(pointer.state, Definedness::Poison(_));
        if !has_left && self.known(pointer, lane, "an address")?.is_none() {
            return Ok(Target::Faulted);
        }
        let Some(extent) = extent else {
            let key = Key::at(FindingKind::MemoryFault, self.place);
            self.report(lane, key, |this| this.bad_access(lane, tag, address, reach))?;
            return Ok(Target::Faulted);
        };
        // LLVM packs the records of `printf` at four bytes, whatever alignment it then gives their stores.
        if self.launch.is_watching() && !matches!(extent.home, Home::Services) {
            self.check_alignment(lane, tag, start, reach.align)?;
        }
        if self.launch.holds_promises() && (reach.needs.writes || reach.space != Space::CONSTANT) {
            self.keep_contracts(lane, reach.roots, &extent, reach.needs)?;
        }
        reach.last = Some((tag, extent));
        Ok(Target::At(extent.locate(address, lane)))
    }

    fn check_alignment(&mut self, lane: usize, tag: Tag, address: u64, align: u32) -> Result<(), Stop> {
        if tag.may_misalign(align) {
            self.give_up(lane, || format!("an access has `align {align}`, and its variable need not be so aligned"));
        }
        let excess = address % u64::from(align);
        if excess == 0 {
            return Ok(());
        }
        let kind = FindingKind::UndefinedBehavior;
        self.report(lane, Key::at(kind, self.place), |this| {
            let message = format!("a misaligned access: it has `align {align}`, and is {excess} past such a boundary");
            Finding::new(kind, message, vec![this.site_at("executed", lane, tag, address)])
        })
    }

    /// Says why an access is not allowed.
    fn bad_access(&self, lane: usize, tag: Tag, address: u64, reach: &Reach) -> Finding {
        let role = if reach.needs.writes { "write" } else { "read" };
        let variable = self.variable(tag, address).map(|variable| (variable.home, variable.size, variable.is_constant));
        let found = variable.or(self.extent(tag, address).map(|extent| (extent.home, extent.size, false)));
        let whence = match found {
            Some((home, size, is_constant)) => {
                let (name, offset) = self.name_of(tag, address);
                let offset = offset.unwrap_or(0);
                let why = match home {
                    Home::Buffer(index) if self.launch.buffers[index].is_freed => {
                        "has been freed (use after free)".into()
                    }
                    _ if reach.needs.writes && is_constant => "is constant".into(),
                    Home::Private(_) if (offset as u64).saturating_add(reach.size) <= size => {
                        "is outside its lifetime".into()
                    }
                    _ => format!("has {size} bytes"),
                };
                let name = name.as_deref().map_or("an alloca".to_owned(), quoted);
                format!("offset {offset} of {name}, which {why}")
            }
            None if tag.is_private() => "an alloca whose function has returned".to_owned(),
            None => format!("address {address:#x}, where there is no buffer or variable"),
        };
        let message = format!("{role} of {} bytes at {whence}", reach.size);
        Finding::new(self.fault_kind(found.map(|found| found.0)), message, vec![self.site_at(role, lane, tag, address)])
    }
}
