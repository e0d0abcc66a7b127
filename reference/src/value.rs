//! Scalars, with what the IR leaves open about them.

use gcnsim_isa::WAVE_LANES;

use crate::bounds::Bounds;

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

/// How an integer is cut into scalars.
pub fn limb_widths(width: u32) -> impl Iterator<Item = u32> {
    let limb = if width > 128 { 64 } else { width };
    (0..width).step_by(limb as usize).map(move |start| limb.min(width - start))
}

/// An instruction's number in the whole module, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place(pub u32);

impl Place {
    /// As the origin of `undef`: a constant, or padding. It ranks below any instruction.
    pub const LITERAL: Place = Place(0);
    /// As the origin of `undef`: memory that nothing has written, nor yet read. It is the last that memory can name.
    pub const UNREAD: Place = Place((1 << 21) - 1);
}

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

    /// The alignment that a floating variable is sure to have, as far as 128.
    pub fn align(self) -> u32 {
        1 << ((self.0 >> Tag::ALIGN_SHIFT) & 7)
    }

    /// Whether a compiler may put the variable where it lacks this alignment, although it has it here.
    pub fn may_misalign(self, align: u32) -> bool {
        self.is_floating() && self.align() < align.min(128)
    }
}

/// Why bits are not known. Of two causes, the later one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cause {
    /// They are some value that a compiler or the machine picks: an address, a clock, frozen poison.
    Choice,
    /// They hang on a float that no interval decides.
    Unbounded,
    /// They stand in for the result of a fault that has been reported.
    Fault,
    /// Nothing set them. With the instruction that first read them.
    Undef(Place),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Definedness {
    #[default]
    Exact,
    Float(Bounds),
    /// An integer that lies a known distance from a variable whose address is not known.
    Address(Tag),
    /// These bits may be anything.
    Unspecified {
        bits: u128,
        cause: Cause,
    },
    /// It is poison for some choice of unknown bits, so nothing can make a bit of it known again.
    MaybePoison(Cause),
    /// With the instruction that made it, where there is one.
    Poison(Place),
}

impl Definedness {
    pub fn unspecified(bits: u128, cause: Cause) -> Definedness {
        if bits == 0 { Definedness::Exact } else { Definedness::Unspecified { bits, cause } }
    }

    /// The bits of a scalar of this width that may differ from ours.
    pub fn unknown(self, width: u32) -> u128 {
        match self {
            Definedness::Exact => 0,
            Definedness::Float(bounds) => bounds.unknown_bits().into(),
            Definedness::Address(tag) => ones(width) & !u128::from(tag.align() - 1),
            Definedness::Unspecified { bits, .. } => bits,
            Definedness::MaybePoison(_) | Definedness::Poison(_) => ones(width),
        }
    }

    /// None if it is exact or poison.
    pub fn cause(self) -> Option<Cause> {
        match self {
            Definedness::Exact | Definedness::Poison(_) => None,
            Definedness::Float(bounds) if bounds.ends().is_some() => Some(Cause::Unbounded),
            Definedness::Float(_) | Definedness::Address(_) => Some(Cause::Choice),
            Definedness::Unspecified { cause, .. } | Definedness::MaybePoison(cause) => Some(cause),
        }
    }

    /// The same, but that what nothing had read is now read at `place`.
    pub fn read_at(self, place: Place) -> Definedness {
        match self {
            Definedness::Unspecified { bits, cause: Cause::Undef(Place::UNREAD) } => {
                Definedness::Unspecified { bits, cause: Cause::Undef(place) }
            }
            other => other,
        }
    }

    pub fn is_poison(self) -> bool {
        matches!(self, Definedness::Poison(_))
    }
}

/// `bits` is zero above the type's width, and is always one of the values that the state allows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub bits: u128,
    pub state: Definedness,
}

impl Scalar {
    pub fn exact(bits: u128) -> Scalar {
        Scalar { bits, state: Definedness::Exact }
    }

    pub fn unspecified(bits: u128, width: u32) -> Scalar {
        Scalar::open(bits, width, Cause::Choice)
    }

    pub fn open(bits: u128, width: u32, cause: Cause) -> Scalar {
        Scalar { bits, state: Definedness::unspecified(ones(width), cause) }
    }

    #[inline(always)]
    pub fn is_exact(&self) -> bool {
        matches!(self.state, Definedness::Exact)
    }
}

/// How a scalar lies in memory.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub width: u32,
    /// Whether it carries a [`Tag`].
    pub is_pointer: bool,
}

impl Shape {
    pub fn integer(width: u32) -> Shape {
        Shape { width, is_pointer: false }
    }

    pub fn size(self) -> usize {
        self.width.div_ceil(8) as usize
    }

    /// Whether it leaves some bits of its last byte over.
    #[inline]
    pub fn has_padding(self) -> bool {
        !self.width.is_multiple_of(8)
    }
}
