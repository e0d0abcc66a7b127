//! From a pointer to the variable that it may reach, and the stack that holds allocas.

use gcnsim_ir::{Flags, Space};
use gcnsim_isa::Generation;
use gcnsim_launch::abi::MAX_SCRATCH_BYTES;
use gcnsim_launch::{BufferId, Finding, FindingKind};
use gcnsim_object::address_map::{DRIVER_DATA, IMAGE, PRIVATE_APERTURE, SHARED_APERTURE, SLOT_BITS};

use super::Executor;
use crate::Stop;
use crate::launch::{Home, Variable};
use crate::memory::{Memory, Storage};
use crate::routine::{BufferForm, Step};
use crate::value::{Doubt, Scalar, Tag, lanes};

/// One alloca of a wavefront. Each lane has its own copy, at the same address.
struct Allocation {
    variable: Variable,
    storage: Storage,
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
        (self.depth, self.serial, self.lanes) = (0, 0, lanes);
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn unwind(&mut self, depth: usize) {
        self.depth = depth;
    }

    fn live(&self) -> &[Allocation] {
        &self.allocations[..self.depth]
    }
}

/// A variable, as far as an access needs it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub home: Home,
    pub address: u64,
    pub size: u64,
    pub is_constant: bool,
}

/// Bytes that an access may touch.
#[derive(Clone, Copy)]
pub struct Location {
    pub home: Home,
    /// In its home's memory.
    pub offset: usize,
}

pub fn flat_address(pointer: u128, space: Space) -> u64 {
    match space {
        Space::LDS => SHARED_APERTURE + u64::from(pointer as u32),
        Space::PRIVATE => PRIVATE_APERTURE + u64::from(pointer as u32),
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
            Home::Buffer(_) | Home::Driver => address - self.address,
            Home::Image => address - IMAGE,
            Home::Lds => address - SHARED_APERTURE,
            Home::Private(_) => address - self.address + lane as u64 * self.size,
        };
        Location { home: self.home, offset: offset as usize }
    }
}

impl Executor<'_, '_> {
    pub(super) fn variable(&self, tag: Tag, address: u64) -> Option<&Variable> {
        let (launch, allocas) = (self.launch, self.wave.stack.live());
        let holds = |variable: &&Variable| address.wrapping_sub(variable.address) < variable.size;
        match (tag.index(), address >> SLOT_BITS << SLOT_BITS) {
            (Some(index), _) if tag.is_private() => {
                allocas.get(index).map(|live| &live.variable).filter(|live| live.tag == tag)
            }
            (Some(index), _) => launch.variables.get(index)?.as_ref(),
            (None, DRIVER_DATA) => Some(&launch.whole_driver),
            (None, SHARED_APERTURE) => Some(&launch.whole_lds),
            (None, PRIVATE_APERTURE) => allocas.iter().map(|live| &live.variable).find(holds),
            (None, IMAGE) => launch.variables.iter().flatten().find(holds),
            (None, _) => {
                let buffer = launch.buffers.get(BufferId::near(address)?.0)?;
                Some(&buffer.variable).filter(|variable| variable.size > 0 || !variable.name.is_empty())
            }
        }
    }

    pub(super) fn extent(&self, tag: Tag, address: u64) -> Option<Extent> {
        let &Variable { home, address, size, is_constant, .. } = self.variable(tag, address)?;
        // After layout, a variable of another entry point may lie beyond this one's LDS.
        let room = (SHARED_APERTURE + self.launch.whole_lds.size).checked_sub(address);
        Some(Extent { home, address, size: if home == Home::Lds { size.min(room?) } else { size }, is_constant })
    }

    #[inline]
    pub(super) fn memory(&self, home: Home) -> Memory<'_> {
        match home {
            Home::Buffer(index) => self.launch.buffers[index].memory,
            Home::Image => self.launch.image.storage.memory(),
            Home::Driver => self.launch.driver.memory(),
            Home::Lds => self.group.lds.memory(),
            Home::Private(index) => self.wave.stack.allocations[index].storage.memory(),
        }
    }

    /// For a verdict, what would crash the hardware is undefined behaviour like any other.
    fn memory_fault_kind(&self) -> FindingKind {
        if self.launch.verifies() { FindingKind::UndefinedBehavior } else { FindingKind::MemoryFault }
    }

    pub(super) fn stack_overflow(&self, lane: usize, cause: String) -> Stop {
        self.fault(self.memory_fault_kind(), lane, format!("the stack overflows: {cause}"))
    }

    /// Says why an access is not allowed.
    #[cold]
    pub(super) fn bad_access(&self, lane: usize, tag: Tag, address: u64, size: u64, writes: bool) -> Stop {
        let role = if writes { "write" } else { "read" };
        let (mut site, mut kind) = (self.site(role, lane), self.memory_fault_kind());
        let whence = match self.variable(tag, address) {
            Some(Variable { name, home, address: start, size: length, is_constant, .. }) => {
                let offset = address.wrapping_sub(*start) as i64;
                let offset = if matches!(home, Home::Lds | Home::Private(_)) { (offset as i32).into() } else { offset };
                (site.variable, site.offset) =
                    (Some(name.clone()).filter(|name| !name.is_empty()), offset.try_into().ok());
                kind = if *home == Home::Lds { FindingKind::LdsOutOfBounds } else { kind };
                let name = if name.is_empty() { "an alloca".to_owned() } else { format!("`{name}`") };
                let why = if writes && *is_constant { "is constant".to_owned() } else { format!("has {length} bytes") };
                let is_freed = matches!(*home, Home::Buffer(index) if self.launch.buffers[index].is_freed);
                let why = if is_freed { "has been freed (use after free)" } else { &why };
                format!("offset {offset} of {name}, which {why}")
            }
            None if tag.is_private() => "an alloca whose function has returned".to_owned(),
            None => format!("address {address:#x}, where there is no buffer or variable"),
        };
        Stop::Finding(Box::new(Finding::new(kind, format!("a {role} of {size} bytes at {whence}"), vec![site])))
    }

    pub(super) fn alloca(&mut self, step: &Step, element: u64, align: u32) -> Result<(), Stop> {
        let mut size = 0;
        for lane in lanes(self.frame.active) {
            let count = self.known(self.input(step, 0, lane), lane, "the size of an alloca")?;
            size = count.saturating_mul(element.into()).max(size);
        }
        let stack = &mut self.wave.stack;
        let top = stack.live().last().map_or(1, |last| last.variable.address + last.variable.size - PRIVATE_APERTURE);
        let (start, index) = (top.next_multiple_of(align.into()), stack.depth);
        if size.saturating_add(start.into()) > MAX_SCRATCH_BYTES.into() || index >= Tag::LIMIT {
            return Err(
                self.stack_overflow(self.first_lane(), format!("private memory exceeds limit {MAX_SCRATCH_BYTES}"))
            );
        }
        let (size, tag) = (size as u64, Tag::private(index, stack.serial, align.into()));
        let (home, address) = (Home::Private(index), PRIVATE_APERTURE + start);
        let variable = Variable { name: String::new(), home, address, size, is_constant: false, tag };
        let bytes = size as usize * stack.lanes;
        match stack.allocations.get_mut(index) {
            Some(dead) if (bytes..=2 * bytes + 1024).contains(&dead.storage.size()) => dead.variable = variable,
            _ => {
                stack.allocations.truncate(index);
                stack.allocations.push(Allocation { variable, storage: Storage::zeroed(bytes)? });
            }
        }
        (stack.depth, stack.serial) = (index + 1, stack.serial.wrapping_add(1));
        self.memory(home).fill(0..bytes, 0, self.launch.fresh_mark());
        let active = self.frame.active;
        self.output(step).fill(active, Scalar::exact(tag.at(start)));
        Ok(())
    }

    pub(super) fn forget(&mut self, step: &Step, space: Space) {
        for lane in lanes(self.frame.active) {
            let pointer = self.input(step, 0, lane).bits;
            if let Some(extent) = self.extent(Tag::of(pointer), flat_address(pointer, space))
                && matches!(extent.home, Home::Private(_))
            {
                let start = extent.locate(extent.address, lane).offset;
                self.memory(extent.home).fill(start..start + extent.size as usize, 0, self.launch.fresh_mark());
            }
        }
    }

    pub(super) fn confine(&mut self, step: &Step, space: Space, flags: Flags) {
        let active = self.frame.active;
        let is_uniform = step.operands.iter().all(|&operand| self.slot(operand).is_uniform(active));
        let mut last = None;
        for lane in lanes(active) {
            let (base, mut result) = (self.input(step, 0, lane).bits, self.input(step, 1, lane));
            let (from, to) = (flat_address(base, space), flat_address(result.bits, space));
            let extent = last
                .filter(|&(known, _)| known == base)
                .map_or_else(|| self.extent(Tag::of(base), from), |last| last.1);
            last = Some((base, extent));
            let leaves = flags.has(Flags::INBOUNDS) && extent.is_some_and(|extent| !extent.holds(to, 0));
            if (leaves || flags.has(Flags::NUW) && to < from) && from != to && result.is_exact() {
                result.doubt = Doubt::Poison(self.place);
            }
            if is_uniform {
                return self.output(step).fill(active, result);
            }
            self.output(step).set(lane, result);
        }
    }

    pub(super) fn buffer_address(&mut self, step: &Step, form: BufferForm, size: u32) -> Result<(), Stop> {
        const SWIZZLE: u64 = 1 << 31;
        const ADD_LANE: u64 = 1 << 23;
        for lane in lanes(self.frame.active) {
            let mut words = [0; 7];
            for (position, word) in words.iter_mut().enumerate() {
                *word = self.known(self.input(step, position, lane), lane, "a buffer's descriptor or offset")? as u64;
            }
            let [low, high, records, options, index, offset, scalar_offset] = words;
            if high & SWIZZLE != 0 || options & ADD_LANE != 0 {
                return Err(self.unsupported("unsupported buffer descriptor: it swizzles, or adds the lane".into()));
            }
            let (base, stride) = ((high & 0xffff) << 32 | low, high >> 16 & 0x3fff);
            let (within, generation) = (index * stride + offset, self.launch.options.target.generation());
            let end = within + u64::from(size);
            // gfx8 counts bytes whatever the stride, and before it the scalar offset escapes the check.
            let in_range = match (form, generation) {
                (_, Generation::Gfx8) | (BufferForm::Raw, Generation::Gfx9) => end + scalar_offset <= records,
                (BufferForm::Scalar, _) => end <= records * stride.max(1),
                (_, Generation::Gfx9) if stride == 0 => end + scalar_offset <= records,
                _ if stride == 0 => end <= records,
                (BufferForm::Raw, _) | (_, Generation::Gfx9) => index < records,
                _ => index < records && offset < stride,
            };
            let pointer = if in_range { Tag::NONE.at(base + within + scalar_offset) } else { Tag::DROPPED.at(0) };
            self.output(step).set(lane, Scalar::exact(pointer));
        }
        Ok(())
    }
}
