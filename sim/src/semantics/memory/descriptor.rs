//! Buffer descriptors: from an index and an offset to an address, with swizzling and the range check.

use gcnsim_isa::{Action, Features};
use gcnsim_object::address_map::{SCRATCH, SLOT_BITS};

use super::Attempt;
use super::transfer::{BYTE_ROW, Targets, Transfer};
use crate::host::lanes::{Lanes, join};
use crate::host::simd::{Portable, Simd};
use crate::semantics::field;
use crate::semantics::micro_op::{Context, MicroOp, Source};
use crate::state::fault::FaultCause;
use crate::state::observer::Space;
use crate::state::wave::Wave;

#[derive(Clone, Copy)]
pub(crate) struct Descriptor([u32; 4]);

impl Descriptor {
    #[inline(always)]
    pub fn read(wave: &Wave, source: &Source) -> Descriptor {
        Descriptor([0, 1, 2, 3].map(|dword| source.dword(wave, dword)))
    }

    pub fn base(self) -> u64 {
        join(self.0[0], field(self.0[1], 0, 16))
    }

    /// What is added to a 64-bit address, which has no stride or swizzle. Addresses wrap at 48 bits, and LLVM puts a
    /// negative distance here. Taking it as signed does the same, and still lets a wild pointer fault.
    #[inline(always)]
    pub fn displacement(self) -> u64 {
        ((self.base() << 16) as i64 >> 16) as u64
    }

    /// With no data format, an untyped access reads zero and writes nothing.
    #[inline(always)]
    pub fn is_unbound(self) -> bool {
        self.data_format() == 0 && !self.adds_lane()
    }

    /// The dword of private memory at the base, if the descriptor interleaves the lanes by dwords in the usual way.
    #[inline(always)]
    pub fn private_dword(self, features: Features, scalar_offset: u32) -> Option<u32> {
        let extends_stride = features.contains(Features::ADD_TID_EXTENDS_STRIDE) && self.data_format() != 0;
        let is_usual = self.swizzle(features) == Some(Swizzle::PRIVATE)
            && self.adds_lane()
            && self.stride() == 0
            && !extends_stride
            && self.records() == u32::MAX;
        let start = u32::try_from((self.base() + u64::from(scalar_offset)).wrapping_sub(SCRATCH)).ok()?;
        (is_usual && start.is_multiple_of(4)).then_some(start / 4)
    }

    pub fn stride(self) -> u32 {
        field(self.0[1], 16, 14)
    }

    pub fn records(self) -> u32 {
        self.0[2]
    }

    pub fn options(self) -> u32 {
        self.0[3]
    }

    pub fn number_format(self) -> u32 {
        field(self.0[3], 12, 3)
    }

    pub fn data_format(self) -> u32 {
        field(self.0[3], 15, 4)
    }

    pub fn adds_lane(self) -> bool {
        field(self.0[3], 23, 1) != 0
    }

    pub fn is_swizzled(self) -> bool {
        self.0[1] >> 31 != 0
    }

    pub fn swizzle(self, features: Features) -> Option<Swizzle> {
        let element_bits =
            if features.contains(Features::SWIZZLE_ELEMENT_SIZE) { 1 + field(self.0[3], 19, 2) } else { 2 };
        self.is_swizzled().then_some(Swizzle { element_bits, index_bits: 3 + field(self.0[3], 21, 2) })
    }
}

/// Elements of `2^element_bits` bytes are interleaved among each `2^index_bits` records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Swizzle {
    element_bits: u32,
    index_bits: u32,
}

impl Swizzle {
    const PRIVATE: Swizzle = Swizzle::private(4);

    pub const fn private(element_bytes: u8) -> Swizzle {
        Swizzle { element_bits: element_bytes.ilog2(), index_bits: 6 }
    }

    #[inline(always)]
    fn position(self, stride: u32, index: u32, offset: u32) -> u32 {
        let Swizzle { element_bits, index_bits } = self;
        let index_low = field(index, 0, index_bits);
        let offset_low = field(offset, 0, element_bits);
        let block = index.wrapping_shr(index_bits).wrapping_mul(stride).wrapping_add(offset - offset_low);
        block.wrapping_shl(index_bits).wrapping_add(index_low.wrapping_shl(element_bits) + offset_low)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Range {
    Unchecked,
    /// The access must end by this position.
    Bytes(u32),
    /// The index must be below `count`, and the offset below `size`.
    Records {
        count: u32,
        size: u32,
    },
}

/// Where each lane's access lies in a buffer.
pub(super) struct Layout<'a> {
    pub base: u64,
    pub stride: u32,
    pub swizzle: Option<Swizzle>,
    pub range: Range,
    pub lanes: u64,
    /// Lanes that are out of range wherever they point.
    pub refused: u64,
    pub indices: &'a Lanes,
    pub offsets: &'a Lanes,
    /// The high halves of offsets that have 64 bits.
    pub pages: &'a Lanes,
}

impl Layout<'_> {
    /// The addresses of `bytes` bytes that lie `skip` bytes into each lane's access.
    #[inline(always)]
    fn targets<'a, S: Simd>(&self, skip: u32, bytes: u32, [low, high]: &'a mut [Lanes; 2]) -> Targets<'a> {
        let indices = self.indices;
        let offsets = self.offsets.apply(|offset| offset.wrapping_add(skip));
        let positions = match self.swizzle {
            Some(swizzle) => Lanes::from_fn(|lane| swizzle.position(self.stride, indices[lane], offsets[lane])),
            None => Lanes::from_fn(|lane| indices[lane].wrapping_mul(self.stride).wrapping_add(offsets[lane])),
        };
        let inside = match self.range {
            Range::Unchecked => u64::MAX,
            Range::Bytes(end) => end.checked_sub(bytes).map_or(0, |last| S::mask(|lane| positions[lane] <= last)),
            Range::Records { count, size } => S::mask(|lane| (indices[lane] < count) & (offsets[lane] < size)),
        };
        let inside = inside & !self.refused;
        *low = positions.apply(|position| position.wrapping_add(self.base as u32));
        let space = if self.base >> SLOT_BITS == SCRATCH >> SLOT_BITS { Space::Scratch } else { Space::Global };
        if space == Space::Global {
            let page = |lane: usize| self.pages[lane].wrapping_add((self.base >> 32) as u32);
            *high = Lanes::from_fn(|lane| page(lane).wrapping_add((low[lane] < positions[lane]).into()));
        }
        Targets { space, lanes: self.lanes & inside, out_of_range: self.lanes & !inside, low, high }
    }

    /// The size of the pieces that are each consecutive in memory.
    #[inline(always)]
    fn piece_bytes<S: Simd>(&self, bytes: u32) -> u32 {
        let Some(Swizzle { element_bits, .. }) = self.swizzle else { return bytes };
        let any = |mask: u64| mask & self.lanes != 0;
        if !any(S::mask(|lane| field(self.offsets[lane], 0, element_bits) + bytes > 1 << element_bits)) {
            bytes
        } else if element_bits < 2 || any(S::mask(|lane| !self.offsets[lane].is_multiple_of(4))) {
            1
        } else {
            4
        }
    }

    /// Unless the access is `indivisible`, each of its dwords has a range check of its own.
    #[inline(always)]
    pub fn perform<S: Simd>(
        &self,
        transfer: Transfer,
        indivisible: bool,
        wave: &mut Wave,
        op: &MicroOp,
        context: &mut Context,
    ) -> Attempt {
        S::outlined(
            #[inline(always)]
            || {
                let mut addresses = [Lanes::ZERO; 2];
                let mut piece = self.piece_bytes::<S>(transfer.bytes);
                if piece == transfer.bytes {
                    let targets = self.targets::<S>(0, piece, &mut addresses);
                    if targets.out_of_range == 0 || piece <= 4 || indivisible {
                        return transfer.perform::<S>(&targets, wave, op, context);
                    }
                    piece = 4;
                }
                if matches!(transfer.action, Action::Atomic(_)) {
                    return Err(Box::new(FaultCause::Unsupported("an atomic cannot span swizzled elements".into())));
                } else if piece == 1 {
                    return self.byte_by_byte(transfer, wave, op, context);
                }
                for dword in 0..transfer.dwords() {
                    let part =
                        Transfer { bytes: 4, from: transfer.from + dword, into: transfer.into + dword, ..transfer };
                    part.perform::<S>(&self.targets::<S>(4 * u32::from(dword), 4, &mut addresses), wave, op, context)?;
                }
                Ok(())
            },
        )
    }

    #[cold]
    fn byte_by_byte(&self, transfer: Transfer, wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
        let part = Transfer { bytes: 1, from: BYTE_ROW, into: BYTE_ROW, ..transfer };
        let mut addresses = [Lanes::ZERO; 2];
        for byte in 0..transfer.bytes {
            let dword = byte as u16 / 4;
            let shift = byte % 4 * 8;
            wave.rows[usize::from(BYTE_ROW)] = wave.row(transfer.from + dword).apply(|value| value >> shift);
            part.perform::<Portable>(&self.targets::<Portable>(byte, 1, &mut addresses), wave, op, context)?;
            if transfer.action == Action::Load {
                let before = wave.row(transfer.into + dword);
                let loaded = wave.row(BYTE_ROW);
                let values = Lanes::from_fn(|lane| field(before[lane], 0, shift) | (loaded[lane] << shift));
                wave.write_row::<Portable>(transfer.into + dword, &values, self.lanes);
            }
        }
        Ok(())
    }
}
