//! Scalars, with what the IR leaves open about them, and the slots that hold one for each lane.

use gcnsim_isa::WAVE_LANES;

/// A set of lanes.
pub type Mask = u64;

#[inline(always)]
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % WAVE_LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The mask must not be empty.
pub fn first_lane(mask: Mask) -> usize {
    mask.trailing_zeros() as usize
}

#[inline(always)]
pub fn ones(width: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - width)
}

#[inline(always)]
pub fn signed(bits: u128, width: u32) -> i128 {
    match width {
        32 => (bits as i32).into(),
        64 => (bits as i64).into(),
        _ => (bits << (128 - width)) as i128 >> (128 - width),
    }
}

/// An instruction's number in the whole module, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place(pub u32);

/// The variable that a pointer came from, in 29 bits. A pointer's scalar has it above the 64 bits of the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag(pub u32);

impl Tag {
    /// The address alone says what it points to. Pointers into buffers need no more.
    pub const NONE: Tag = Tag(0);
    /// Past the range of a buffer descriptor, where loads give zero and stores are dropped.
    pub const DROPPED: Tag = Tag(Tag::INDICES);
    pub const FUNCTION: Tag = Tag(Tag::FLOATING);
    /// How many variables, or live allocas, tags can tell apart.
    pub const LIMIT: usize = Tag::INDICES as usize - 1;

    const INDICES: u32 = (1 << 17) - 1;
    const SERIAL_SHIFT: u32 = 17;
    const ALIGN_SHIFT: u32 = 24;
    const PRIVATE: u32 = 1 << 27;
    const FLOATING: u32 = 1 << 28;

    pub fn variable(index: usize) -> Tag {
        Tag(index as u32 + 1)
    }

    /// `serial` tells an alloca from those that had its place on the stack before.
    pub fn private(index: usize, serial: u32, align: u64) -> Tag {
        Tag(Tag::variable(index).0 | Tag::PRIVATE | (serial % 128) << Tag::SERIAL_SHIFT).floating(align)
    }

    /// For a variable that a compiler may put at any address with this alignment.
    pub fn floating(self, align: u64) -> Tag {
        Tag(self.0 | Tag::FLOATING | align.ilog2().min(7) << Tag::ALIGN_SHIFT)
    }

    pub fn of(pointer: u128) -> Tag {
        Tag((pointer >> 64) as u32)
    }

    pub fn at(self, address: u64) -> u128 {
        u128::from(self.0) << 64 | u128::from(address)
    }

    pub fn index(self) -> Option<usize> {
        ((self.0 & Tag::INDICES) as usize).checked_sub(1)
    }

    pub fn is_private(self) -> bool {
        self.0 & Tag::PRIVATE != 0
    }

    pub fn is_floating(self) -> bool {
        self.0 & Tag::FLOATING != 0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Doubt {
    #[default]
    None,
    AnyNan,
    /// An integer that lies a known distance from a variable whose address is not known.
    Address(Tag),
    /// These bits may be anything. `undef` is this too.
    Unspecified(u128),
    /// With the instruction that made it, where there is one.
    Poison(Place),
}

impl Doubt {
    pub fn unspecified(unknown: u128) -> Doubt {
        if unknown == 0 { Doubt::None } else { Doubt::Unspecified(unknown) }
    }

    /// The bits of a scalar of this width that may differ from ours.
    pub fn unknown(self, width: u32) -> u128 {
        match self {
            Doubt::None => 0,
            Doubt::Address(tag) => ones(width) & !ones(tag.0 >> Tag::ALIGN_SHIFT & 7),
            Doubt::Unspecified(unknown) => unknown,
            Doubt::AnyNan | Doubt::Poison(_) => ones(width),
        }
    }

    pub fn is_poison(self) -> bool {
        matches!(self, Doubt::Poison(_))
    }
}

/// `bits` is zero above the type's width, and is always one of the values that the doubt allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub bits: u128,
    pub doubt: Doubt,
}

impl Scalar {
    pub fn exact(bits: u128) -> Scalar {
        Scalar { bits, doubt: Doubt::None }
    }

    pub fn unspecified(bits: u128, width: u32) -> Scalar {
        Scalar { bits, doubt: Doubt::Unspecified(ones(width)) }
    }

    pub fn is_exact(self) -> bool {
        self.doubt == Doubt::None
    }
}

/// A scalar for each lane. Doubts are rare, so they lie apart.
#[derive(Clone, Debug)]
pub struct Slot {
    pub bits: [u128; WAVE_LANES],
    /// Lanes that are known to hold one and the same exact value.
    pub uniform: Mask,
    pub doubtful: Mask,
    doubts: Vec<Doubt>,
}

impl Default for Slot {
    fn default() -> Self {
        Slot { bits: [0; WAVE_LANES], uniform: 0, doubtful: 0, doubts: Vec::new() }
    }
}

impl Slot {
    pub fn is_uniform(&self, mask: Mask) -> bool {
        mask & !self.uniform == 0
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Scalar {
        let doubt = if self.doubtful >> lane & 1 == 0 { Doubt::None } else { self.doubts[lane] };
        Scalar { bits: self.bits[lane], doubt }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, value: Scalar) {
        self.bits[lane] = value.bits;
        self.uniform = 0;
        self.doubtful &= !(1 << lane);
        if !matches!(value.doubt, Doubt::None) {
            self.doubts.resize(WAVE_LANES, Doubt::None);
            self.doubts[lane] = value.doubt;
            self.doubtful |= 1 << lane;
        }
    }

    pub fn fill(&mut self, mask: Mask, value: Scalar) {
        if !value.is_exact() {
            return lanes(mask).for_each(|lane| self.set(lane, value));
        }
        if mask == Mask::MAX {
            self.bits.fill(value.bits);
        } else {
            lanes(mask).for_each(|lane| self.bits[lane] = value.bits);
        }
        self.uniform = mask;
        self.doubtful &= !mask;
    }

    /// The lanes of `mask` whose bits pass a test.
    #[inline]
    pub fn select(&self, mask: Mask, test: impl Fn(u128) -> bool) -> Mask {
        if mask != 0 && self.is_uniform(mask) {
            return if test(self.bits[first_lane(mask)]) { mask } else { 0 };
        }
        lanes(mask).fold(0, |found, lane| found | Mask::from(test(self.bits[lane])) << lane)
    }
}
