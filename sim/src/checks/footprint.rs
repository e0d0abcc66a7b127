//! The bytes that an access touches, as masks over 64-byte lines. All shadow state works a line at a time.
//!
//! Kernels repeat a few patterns of addresses at many places, so the pieces of each pattern are worked out once.

use gcnsim_isa::WAVE_LANES;

use crate::host::lanes::{Lanes, lanes_of};
use crate::state::observer::MemoryAccess;

pub(super) const LINE_BYTES: u64 = 64;
const REMEMBERED_PATTERNS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub line: u64,
    pub bytes: u64,
    pub lanes: LaneMap,
}

/// For each dword of a line, a lane that touches it and, in the top two bits, the first byte that it touches there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct LaneMap([u8; 16]);

impl LaneMap {
    #[inline(always)]
    fn set(&mut self, bytes: u64, lane: usize) {
        let first = bytes.trailing_zeros() as usize;
        let last = bytes.ilog2() as usize;
        self.0[first / 4 % 16] = lane as u8 | ((first as u8) << 6);
        if last / 4 > first / 4 {
            self.0[first / 4 + 1..=last / 4].fill(lane as u8);
        }
    }

    /// Takes over what `other` says of these bytes.
    #[inline]
    pub fn adopt(&mut self, other: &LaneMap, bytes: u64) {
        let dwords = (bytes | (bytes >> 1) | (bytes >> 2) | (bytes >> 3)) & 0x1111_1111_1111_1111;
        lanes_of(dwords).for_each(|byte| self.0[byte / 4] = other.0[byte / 4]);
    }

    /// A lane that is known to touch this byte of the line, where each touches `width` bytes.
    pub fn lane_at(&self, byte: u64, width: u32) -> Option<u32> {
        let entry = self.0[byte as usize / 4];
        let distance = (byte as u32 % 4).checked_sub((entry >> 6).into())?;
        (distance < width).then_some(u32::from(entry) % 64)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Footprint<'a> {
    first_line: u64,
    pieces: &'a [Piece],
}

impl Footprint<'_> {
    /// Two of them may be in the same line.
    #[inline]
    pub fn pieces(self) -> impl Iterator<Item = Piece> {
        self.pieces.iter().map(move |piece| Piece { line: piece.line.wrapping_add(self.first_line), ..*piece })
    }
}

/// The offsets of the active lanes from the start of the first one's line.
struct Pattern {
    offsets: Lanes,
    /// All ones in `lanes`.
    active: Lanes,
    lanes: u64,
    width: u32,
    pieces: Vec<Piece>,
}

pub(super) struct Footprints {
    patterns: Box<[Option<Box<Pattern>>; REMEMBERED_PATTERNS]>,
    scattered: Vec<Piece>,
}

impl Default for Footprints {
    fn default() -> Self {
        Footprints { patterns: Box::new([const { None }; REMEMBERED_PATTERNS]), scattered: Vec::new() }
    }
}

impl Pattern {
    fn new() -> Box<Pattern> {
        Box::new(Pattern { offsets: Lanes::ZERO, active: Lanes::ZERO, lanes: 0, width: 0, pieces: Vec::new() })
    }

    #[inline(always)]
    fn fits(&self, access: &MemoryAccess, base: u32, high: u32) -> bool {
        let mut strays = 0;
        for lane in 0..WAVE_LANES {
            let low = access.low[lane];
            let offset = self.offsets[lane];
            strays |= (low.wrapping_sub(base) ^ offset | access.high[lane] ^ high | (low >> 31)) & self.active[lane];
        }
        strays == 0 && (self.lanes, self.width) == (access.lanes, access.bytes)
    }
}

impl Footprints {
    #[inline(always)]
    pub fn trace(&mut self, access: &MemoryAccess) -> Footprint<'_> {
        let Some(first) = lanes_of(access.lanes).next() else { return Footprint::default() };
        let base = access.low[first] & !(LINE_BYTES as u32 - 1);
        let high = access.high[first];
        let sample =
            |lane: usize| if (access.lanes >> lane) & 1 != 0 { access.low[lane].wrapping_sub(base) } else { 1 };
        let key = [first, 1, 2, 5, 12, 19, 33, 63]
            .iter()
            .fold(access.lanes ^ u64::from(access.bytes), |key, &lane| key.rotate_left(7) ^ u64::from(sample(lane)));
        let slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - REMEMBERED_PATTERNS.ilog2())) as usize;
        let pattern = self.patterns[slot].get_or_insert_with(Pattern::new);
        if !pattern.fits(access, base, high) {
            pattern.lanes = access.lanes;
            pattern.width = access.bytes;
            pattern.offsets = access.low.apply(|low| low.wrapping_sub(base));
            pattern.active = Lanes::from_fn(|lane| (((access.lanes >> lane) & 1) as u32).wrapping_neg());
            // Offsets describe only lanes that lie in the lower half of the same 4 GiB.
            if !pattern.fits(access, base, high) {
                pattern.lanes = 0;
                gather(&mut self.scattered, access.lanes, access.bytes, |lane| access.address(lane) as i64);
                return Footprint { first_line: 0, pieces: &self.scattered };
            }
            gather(&mut pattern.pieces, access.lanes, access.bytes, |lane| (pattern.offsets[lane] as i32).into());
        }
        Footprint { first_line: access.address(first) / LINE_BYTES, pieces: &pattern.pieces }
    }
}

#[inline(always)]
fn gather(pieces: &mut Vec<Piece>, lanes: u64, width: u32, address: impl Fn(usize) -> i64) {
    pieces.clear();
    // Where a line was last put. Two lines that share a slot only cost a second piece.
    let mut slots = [0u8; 64];
    for lane in lanes_of(lanes) {
        cover(address(lane), width, |line, bytes| {
            let slot = &mut slots[(line % 64) as usize];
            if pieces.get(usize::from(*slot)).is_none_or(|known| known.line != line) {
                *slot = pieces.len() as u8;
                pieces.push(Piece { line, bytes: 0, lanes: LaneMap::default() });
            }
            let piece = &mut pieces[usize::from(*slot)];
            piece.bytes |= bytes;
            piece.lanes.set(bytes, lane);
        });
    }
}

/// The pieces of one lane alone.
pub(super) fn pieces_of_lane(access: &MemoryAccess, lane: usize, mut add: impl FnMut(Piece)) {
    cover(access.address(lane) as i64, access.bytes, |line, bytes| {
        let mut piece = Piece { line, bytes, lanes: LaneMap::default() };
        piece.lanes.set(bytes, lane);
        add(piece);
    });
}

#[inline(always)]
fn cover(address: i64, width: u32, mut add: impl FnMut(u64, u64)) {
    let mut line = address.div_euclid(LINE_BYTES as i64) as u64;
    let mut skip = address as u64 % LINE_BYTES;
    let mut length = u64::from(width);
    while length > 0 {
        let here = length.min(LINE_BYTES - skip);
        add(line, u64::MAX >> (LINE_BYTES - here) << skip);
        line = line.wrapping_add(1);
        skip = 0;
        length -= here;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::state::observer::AccessKind;
    use crate::state::observer::Space;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn holds_exactly_the_bytes_of_the_active_lanes_wherever_a_pattern_recurs(
            bases in prop::collection::vec(prop::sample::select(vec![300, 364, 366, (1 << 31) - 64, (1 << 32) - 40]), 3),
            stride in prop::sample::select(vec![-4i64, 0, 1, 4, 16, 132, 4096]),
            stray in prop::option::of((0..64usize, 0..9000u64)),
            lanes in prop_oneof![Just(u64::MAX), any::<u64>()],
            bytes in prop::sample::select(vec![1, 4, 12, 16]),
        ) {
            let mut footprints = Footprints::default();
            for base in bases {
                let mut addresses: [u64; 64] = std::array::from_fn(|lane| (base + stride * lane as i64) as u64);
                stray.into_iter().for_each(|(lane, address)| addresses[lane] = address);
                let low = &Lanes(addresses.map(|a| a as u32));
                let high = &Lanes(addresses.map(|a| (a >> 32) as u32));
                let access = MemoryAccess { space: Space::Global, kind: AccessKind::Read, lanes, out_of_range: 0, low, high, bytes, data: &[] };
                let range = |lane: usize| addresses[lane]..addresses[lane] + u64::from(bytes);
                let mut traced = BTreeSet::new();
                for piece in footprints.trace(&access).pieces() {
                    for byte in lanes_of(piece.bytes).map(|byte| byte as u64) {
                        traced.insert(piece.line * 64 + byte);
                        let lane = piece.lanes.lane_at(byte, bytes);
                        let is_aligned = lanes_of(lanes).all(|lane| addresses[lane].is_multiple_of(bytes.min(4).into()));
                        prop_assert!(!is_aligned || lane.is_none_or(|lane| range(lane as usize).contains(&(piece.line * 64 + byte))));
                    }
                }
                prop_assert_eq!(traced, lanes_of(lanes).flat_map(range).collect::<BTreeSet<u64>>());
            }
        }
    }
}
