//! How long the vector L1 takes over the addresses of one instruction, and which lines they touch.
//!
//! The L1 serves four lanes (a quad) a cycle, from 16 banks of a dword; a quad takes as many cycles as its busiest
//! bank has distinct dwords. Sixteen lanes of one dword or less go in a single cycle if each of their quads stays
//! within four neighbouring dwords.

use gcnsim_isa::WAVE_LANES;

use super::cache::LINE_BYTES;
use crate::banks::lanes_of;

const ROW_LANES: usize = 16;
const QUAD_LANES: usize = 4;

pub struct Lanes<'a> {
    pub exec: u64,
    pub addresses: &'a [u64; WAVE_LANES],
    /// For each lane, 1 to 16.
    pub bytes: u32,
    /// Lanes of an atomic take turns even on one address.
    pub atomic: bool,
}

impl Lanes<'_> {
    /// Gives the cycles, and lists the lines in lane order, without immediate repeats.
    pub fn coalesce(&self, lines: &mut Vec<u64>) -> u32 {
        lines.clear();
        let bytes = u64::from(self.bytes);
        let mut touch = |start: u64, bytes: u64| {
            let first = start / LINE_BYTES;
            let repeated = u64::from(lines.last() == Some(&first));
            lines.extend(first + repeated..first + (start % LINE_BYTES + bytes).div_ceil(LINE_BYTES));
        };
        let mut cycles = 0;
        for (index, row) in self.addresses.as_chunks::<ROW_LANES>().0.iter().enumerate() {
            let active = (self.exec >> (index * ROW_LANES)) & 0xffff;
            let gaps = || row.windows(2).fold(0, |gaps, pair| gaps | (pair[1].wrapping_sub(pair[0]) ^ bytes));
            if active == 0xffff && gaps() == 0 {
                touch(row[0], bytes * ROW_LANES as u64);
                cycles += if self.may_merge() { 1 } else { (ROW_LANES / QUAD_LANES) as u32 };
            } else {
                lanes_of(active).for_each(|lane| touch(row[lane], bytes));
                cycles += self.row_cycles(row, active);
            }
        }
        cycles
    }

    fn may_merge(&self) -> bool {
        self.bytes <= 4 && !self.atomic
    }

    fn row_cycles(&self, row: &[u64; ROW_LANES], active: u64) -> u32 {
        let quads = (0..ROW_LANES / QUAD_LANES)
            .map(|quad| lanes_of(active & (0xf << (quad * QUAD_LANES))).map(|lane| row[lane] / 4));
        let mut spreads = quads.clone().map(|dwords| dwords.clone().max().unwrap_or(0) - dwords.min().unwrap_or(0));
        if self.may_merge() && spreads.all(|spread| spread < QUAD_LANES as u64) {
            return 1;
        }
        quads.map(|dwords| self.quad_cycles(dwords)).sum::<u32>().max(1)
    }

    fn quad_cycles(&self, first_dwords: impl Iterator<Item = u64>) -> u32 {
        let width = self.bytes.div_ceil(4);
        let whole = (1u16 << width) - 1;
        // Bit b of `levels[n]` says that bank b has more than n requests.
        let mut levels = [0u16; QUAD_LANES];
        let mut earlier = [0u64; QUAD_LANES];
        for (lane, first) in first_dwords.enumerate() {
            let mut fresh = whole;
            for &other in earlier[..lane].iter().filter(|other| !self.atomic && other.abs_diff(first) < width.into()) {
                fresh &= !(if other >= first { whole << (other - first) } else { whole >> (first - other) });
            }
            earlier[lane] = first;
            let mut banks = fresh.rotate_left(first as u32 % u16::BITS);
            for level in &mut levels {
                (*level, banks) = (*level | banks, *level & banks);
            }
        }
        levels.iter().filter(|&&level| level != 0).count() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cycles_and_lines(bytes: u32, exec: u64, address: impl Fn(u64) -> u64) -> (u32, usize) {
        let addresses = std::array::from_fn(|lane| address(lane as u64));
        let mut lines = Vec::new();
        (Lanes { exec, addresses: &addresses, bytes, atomic: false }.coalesce(&mut lines), lines.len())
    }

    #[test]
    fn only_neighbouring_dwords_go_sixteen_lanes_at_a_time() {
        assert_eq!(cycles_and_lines(4, !0, |lane| lane * 4), (4, 4));
        assert_eq!(cycles_and_lines(4, !0, |lane| lane * 4 + 4), (4, 5));
        assert_eq!(cycles_and_lines(4, !0, |lane| (lane ^ 3) * 4), (4, 4));
        assert_eq!(cycles_and_lines(4, !0, |_| 256), (4, 1));
        assert_eq!(cycles_and_lines(4, !0, |lane| lane * 8), (16, 8));
        assert_eq!(cycles_and_lines(16, !0, |lane| lane * 16), (16, 16));
        assert_eq!(cycles_and_lines(16, !0, |lane| lane * 4).0, 16);
    }

    #[test]
    fn lanes_of_a_quad_on_one_bank_take_turns() {
        assert_eq!(cycles_and_lines(4, !0, |lane| lane * 64), (64, 64));
        assert_eq!(cycles_and_lines(4, !0, |lane| lane * 32), (32, 32));
        assert_eq!(cycles_and_lines(4, 1, |lane| lane * 64), (4, 1));
        let atomic = Lanes { exec: !0, addresses: &[8; WAVE_LANES], bytes: 4, atomic: true };
        assert_eq!(atomic.coalesce(&mut Vec::new()), 64);
    }
}
