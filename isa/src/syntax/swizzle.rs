//! The patterns of `ds_swizzle_b32`.
//!
//! With bit 15 clear, a lane of 32 reads lane `(own & and | or) ^ xor`, and those three masks have 5 bits each.

use super::Reader;
use crate::{Diagnostic, Generation, Processor, Result};

const MODES: [&str; 7] = ["QUAD_PERM", "BITMASK_PERM", "SWAP", "REVERSE", "BROADCAST", "ROTATE", "FFT"];
const QUAD: i32 = 0x8000;
const ROTATE: i32 = 0xc000;
const FFT: i32 = 0xe000;
/// What happens to one bit of the lane's number: its letter, and its bits of the three masks.
const BIT_RULES: [(u8, i32); 4] = [(b'0', 0), (b'1', 1 << 5), (b'p', 1), (b'i', 1 | (1 << 10))];

/// What goes inside `swizzle()`, if the pattern has a name that gives back the same bits.
pub(super) fn name(cpu: Processor, imm: i32) -> Option<String> {
    let and = imm & 31;
    let or = (imm >> 5) & 31;
    let xor = (imm >> 10) & 31;
    let is_gfx9 = cpu.generation >= Generation::Gfx9;
    Some(match imm {
        _ if imm & !0x1f == FFT && is_gfx9 => format!("FFT,{and}"),
        _ if imm & !0x7e0 == ROTATE && is_gfx9 => format!("ROTATE,{},{or}", xor & 1),
        _ if imm & !0xff == QUAD => format!("QUAD_PERM,{}", quad_lanes(imm as u8)),
        QUAD.. => return None,
        _ if imm & 0x3ff == 31 && xor.count_ones() == 1 => format!("SWAP,{xor}"),
        _ if imm & 0x3ff == 31 && xor > 0 && (xor + 1).count_ones() == 1 => format!("REVERSE,{}", xor + 1),
        _ if and < 31 && (32 - and).count_ones() == 1 && or < 32 - and && xor == 0 => {
            format!("BROADCAST,{},{or}", 32 - and)
        }
        _ => {
            let letter =
                |bit| BIT_RULES.iter().find(|rule| rule.1 == (imm >> bit) & 0x421).map(|rule| char::from(rule.0));
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(letter).collect::<Option<String>>()?)
        }
    })
}

/// The lanes that the four lanes of a quad read.
pub(super) fn quad_lanes(bits: u8) -> String {
    [0, 2, 4, 6].map(|low| ((bits >> low) & 3).to_string()).join(",")
}

impl Reader<'_, '_> {
    /// What follows `swizzle(`.
    pub(super) fn swizzle(&mut self, cpu: Processor) -> Result<i32> {
        let modes = if cpu.generation >= Generation::Gfx9 { &MODES[..] } else { &MODES[..5] };
        let imm = match MODES[self.one_of(modes)?] {
            "QUAD_PERM" => {
                (0..4).try_fold(QUAD, |imm, lane| self.next(3, "a lane").map(|from| imm | (from << (2 * lane))))?
            }
            "BITMASK_PERM" => self.bit_rules()?,
            "SWAP" => 31 | (self.group_size(1, 16)? << 10),
            "REVERSE" => 31 | ((self.group_size(2, 32)? - 1) << 10),
            "BROADCAST" => {
                let size = self.group_size(2, 32)?;
                (32 - size) | (self.next(size - 1, "the lane")? << 5)
            }
            "ROTATE" => ROTATE | (self.next(1, "the direction")? << 10) | (self.next(31, "the distance")? << 5),
            _ => FFT | self.next(31, "the pattern")?,
        };
        self.expect(")").map(|()| imm)
    }

    fn next(&mut self, most: i32, what: &str) -> Result<i32> {
        self.expect(",")?;
        self.integer_in(0..=most.into(), what).map(|value| value as i32)
    }

    fn group_size(&mut self, least: i32, most: i32) -> Result<i32> {
        let start = self.at();
        let size = self.next(most, "the size of a group")?;
        if size < least || size.count_ones() != 1 {
            let rule = format!("the size of a group is a power of two from {least} to {most}");
            return Err(Diagnostic::at(self.since(start), rule));
        }
        Ok(size)
    }

    fn bit_rules(&mut self) -> Result<i32> {
        self.expect(",")?;
        let start = self.at();
        let letters = self.string()?;
        let add =
            |imm: i32, letter: &u8| BIT_RULES.iter().find(|rule| rule.0 == *letter).map(|rule| (imm << 1) | rule.1);
        let imm = if letters.len() == 5 { letters.iter().try_fold(0, add) } else { None };
        imm.ok_or_else(|| Diagnostic::at(self.since(start), "the mask is five of the letters 0, 1, p and i"))
    }
}
