//! How long the vector L1 takes over the addresses of one instruction, and which lines they touch.
//!
//! The L1 serves four lanes (a quad) a cycle, from 16 banks of a dword; a quad takes as many cycles as its busiest
//! bank has distinct dwords. Sixteen lanes of one dword or less go in a single cycle if each of their quads stays
//! within four neighbouring dwords.

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::host::vectorised;

use super::cache::LINE_BYTES;
use crate::host::lanes::{join, lanes_of};

const ROW_LANES: usize = 16;
const QUAD_LANES: usize = 4;

pub struct Lanes<'a> {
    pub exec: u64,
    /// The halves of each lane's address, and what to add to all.
    pub low: &'a [u32; WAVE_LANES],
    pub high: &'a [u32; WAVE_LANES],
    pub base: u64,
    /// For each lane, 1 to 16.
    pub bytes: u32,
    /// Lanes of an atomic take turns even on one address.
    pub atomic: bool,
}

impl Lanes<'_> {
    /// Gives the cycles, and lists the lines in lane order, without immediate repeats.
    pub fn coalesce(&self, lines: &mut Vec<u64>) -> u32 {
        vectorised(
            #[inline(always)]
            || self.cover(lines),
        )
    }

    #[inline(always)]
    fn cover(&self, lines: &mut Vec<u64>) -> u32 {
        lines.clear();
        let mut touch = |lane: usize, bytes: u32| {
            let start = self.address(lane);
            let first = start / LINE_BYTES;
            let repeated = u64::from(lines.last() == Some(&first));
            (first + repeated..first + (start % LINE_BYTES + u64::from(bytes)).div_ceil(LINE_BYTES))
                .for_each(|line| lines.push(line));
        };
        let regular_row_cycles = if self.may_merge() { 1 } else { (ROW_LANES / QUAD_LANES) as u32 };
        if let Some(bytes) = self.regular_span::<WAVE_LANES>(0) {
            touch(0, bytes);
            return regular_row_cycles * (WAVE_LANES / ROW_LANES) as u32;
        }
        let mut cycles = 0;
        for first in (0..WAVE_LANES).step_by(ROW_LANES) {
            let active = (self.exec >> first) & 0xffff;
            if active == 0 {
                cycles += 1;
            } else if let Some(bytes) = self.regular_span::<ROW_LANES>(first) {
                touch(first, bytes);
                cycles += regular_row_cycles;
            } else {
                lanes_of(active << first).for_each(|lane| touch(lane, self.bytes));
                cycles += self.row_cycles(first, active);
            }
        }
        cycles
    }

    fn address(&self, lane: usize) -> u64 {
        join(self.low[lane], self.high[lane]).wrapping_add(self.base)
    }

    /// The bytes that `N` lanes cover, if all are active and either follow one another or share an address.
    #[inline(always)]
    fn regular_span<const N: usize>(&self, first: usize) -> Option<u32> {
        let low = self.low[first..].first_chunk::<N>()?;
        let high = self.high[first..].first_chunk::<N>()?;
        let step = low[1].wrapping_sub(low[0]);
        let is_likely = (self.exec >> first).trailing_ones() as usize >= N
            && (step == self.bytes || step == 0 && !self.atomic)
            && low[0].checked_add(step * (N as u32 - 1)) == Some(low[N - 1]);
        if !is_likely {
            return None;
        }
        let expected = |lane: usize| low[0].wrapping_add(step.wrapping_mul(lane as u32));
        let errors = (0..N).fold(0, |errors, lane| errors | (low[lane] ^ expected(lane)) | (high[lane] ^ high[0]));
        (errors == 0).then(|| self.bytes + step * (N as u32 - 1))
    }

    fn may_merge(&self) -> bool {
        self.bytes <= 4 && !self.atomic
    }

    fn row_cycles(&self, first: usize, active: u64) -> u32 {
        let mut cycles = 0;
        let mut merges = self.may_merge();
        for quad in (0..ROW_LANES).step_by(QUAD_LANES) {
            let mut dwords = [0; QUAD_LANES];
            let mut count = 0;
            let mut least = u64::MAX;
            let mut greatest = 0;
            for lane in lanes_of(active & (0xf << quad)) {
                let dword = self.address(first + lane) / 4;
                dwords[count] = dword;
                count += 1;
                least = least.min(dword);
                greatest = greatest.max(dword);
            }
            let spread = greatest.saturating_sub(least);
            merges &= spread < QUAD_LANES as u64;
            let has_own_banks = !self.atomic && spread + u64::from(self.bytes.div_ceil(4)) <= u16::BITS.into();
            cycles += if has_own_banks { count.min(1) as u32 } else { self.quad_cycles(&dwords[..count]) };
        }
        if merges { 1 } else { cycles }
    }

    fn quad_cycles(&self, first_dwords: &[u64]) -> u32 {
        let width = self.bytes.div_ceil(4);
        let whole = (1u16 << width) - 1;
        // Bit b of `levels[n]` says that bank b has more than n requests.
        let mut levels = [0u16; QUAD_LANES];
        for (lane, &first) in first_dwords.iter().enumerate() {
            let mut fresh = whole;
            let overlaps = |other: &&u64| !self.atomic && other.abs_diff(first) < width.into();
            for &other in first_dwords[..lane].iter().filter(overlaps) {
                fresh &= !(if other >= first { whole << (other - first) } else { whole >> (first - other) });
            }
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

    fn cycles_and_lines(bytes: u32, exec: u64, address: impl Fn(u32) -> u32) -> (u32, usize) {
        let low = std::array::from_fn(|lane| address(lane as u32));
        let mut lines = Vec::new();
        (Lanes { exec, low: &low, high: &[0; _], base: 0, bytes, atomic: false }.coalesce(&mut lines), lines.len())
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
        let atomic = Lanes { exec: !0, low: &[8; _], high: &[0; _], base: 0, bytes: 4, atomic: true };
        assert_eq!(atomic.coalesce(&mut Vec::new()), 64);
    }
}
