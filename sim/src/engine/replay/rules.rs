//! How results change between workgroups, for the integer operations that indices and addresses are made of.
//!
//! A rule computes no value: those come from the instruction's one handler. It tells the result's slope, and narrows
//! the region until that slope is exact and any mask or SCC that the instruction writes is the lead's.

use gcnsim_isa::{Compare, Encoding, Flags, Instruction, Modifiers, Number, Op, Op::*};

use super::affine::AffineRange;
use super::facts::RegisterFacts;
use super::region::Region;
use crate::engine::fast_path::global;
use crate::host::lanes::{join, lanes_of};
use crate::host::simd::Portable;
use crate::semantics::micro_op::MicroOp;
use crate::semantics::reversed;
use crate::state::numbering::SCC;
use crate::state::wave::Wave;

/// An instruction that the lead's wavefront is about to execute.
pub(super) struct Operands<'a> {
    pub region: &'a mut Region,
    pub facts: &'a RegisterFacts,
    pub wave: &'a Wave,
    pub op: &'a MicroOp,
}

impl Operands<'_> {
    fn dword(&mut self, place: usize, index: u8, is_signed: bool) -> Option<AffineRange> {
        let source = &self.op.src[place];
        let lanes = if source.is_vector() { self.wave.exec() } else { 1 };
        let slope = self.facts.slope_of_source(source, index, lanes)?.map(|slope| (slope as i32).into());
        // With the top bit flipped, signed numbers are in unsigned order.
        let bias = u32::from(is_signed) << 31;
        let row = source.copy::<Portable>(self.wave, index);
        let values = || lanes_of(lanes).map(|lane| row[lane] ^ bias);
        let biased = AffineRange { least: values().min()?.into(), greatest: values().max()?.into(), slope };
        Some(self.region.low(biased, 32)? - AffineRange::constant(bias))
    }

    fn unsigned(&mut self, place: usize) -> Option<AffineRange> {
        self.dword(place, 0, false)
    }

    /// Also where the sign does not matter, since small numbers of either sign are the common ones.
    fn signed(&mut self, place: usize) -> Option<AffineRange> {
        self.dword(place, 0, true)
    }

    fn wide(&mut self, place: usize, is_signed: bool) -> Option<AffineRange> {
        Some(self.dword(place, 1, is_signed)?.scaled(1 << 32) + self.unsigned(place)?)
    }

    /// The count of a shift within so many bits.
    fn count(&mut self, place: usize, bits: u32) -> Option<u32> {
        Some(self.unsigned(place)?.as_constant()? as u32 % bits)
    }

    /// The active lanes of a mask.
    fn mask(&mut self, place: usize) -> Option<u64> {
        let mut half = |index| Some(self.dword(place, index, false)?.as_constant()? as u32);
        Some(join(half(0)?, half(1)?) & self.wave.exec())
    }

    fn carry(&mut self, place: usize) -> Option<AffineRange> {
        let mask = self.mask(place)?;
        Some(AffineRange { least: (mask == self.wave.exec()).into(), greatest: (mask != 0).into(), slope: [0; 3] })
    }

    fn scc(&self) -> Option<bool> {
        self.facts.is_fixed(SCC, 1).then_some(self.wave.scc)
    }

    fn low_24(&mut self, place: usize, is_signed: bool) -> Option<AffineRange> {
        let value = self.signed(place)?;
        if is_signed { self.region.signed_low(value, 24) } else { self.region.low(value, 24) }
    }

    fn product_24(&mut self, is_signed: bool) -> Option<AffineRange> {
        self.low_24(0, is_signed)?.times(self.low_24(1, is_signed)?)
    }

    fn product(&mut self, is_signed: bool) -> Option<AffineRange> {
        self.dword(0, 0, is_signed)?.times(self.dword(1, 0, is_signed)?)
    }

    fn shifted_left(&mut self, place: usize, count: usize) -> Option<AffineRange> {
        Some(self.signed(place)?.scaled(1 << self.count(count, 32)?))
    }

    /// For a constant whose ones are all together.
    fn and(&mut self) -> Option<AffineRange> {
        let constant = |operands: &mut Self, place| Some((operands.unsigned(place)?.as_constant()? as u32, 1 - place));
        let (mask, other) = constant(self, 0).or_else(|| constant(self, 1))?;
        let first = mask.trailing_zeros();
        let width = mask.count_ones();
        if first + width + mask.leading_zeros() != 32 {
            return None;
        }
        let value = self.signed(other)?;
        Some(self.field(value, first, width)?.scaled(1 << first))
    }

    fn field(&mut self, value: AffineRange, first: u32, width: u32) -> Option<AffineRange> {
        let below = self.region.low(value, first + width)?;
        self.region.high(below, first)
    }

    /// OR and XOR, where one operand is fixed, and lies below the bits in which the other changes.
    fn merge(&mut self, a: AffineRange, b: AffineRange) -> Option<AffineRange> {
        let (value, small) = if b.is_fixed() { (a, b) } else { (b, a) };
        let bits = i128::BITS - small.greatest.leading_zeros();
        let (high, low) = self.region.split(value, (small.is_fixed() && small.least >= 0).then_some(bits)?)?;
        low.is_fixed().then(|| high.scaled(1 << bits) + AffineRange { least: 0, greatest: (1 << bits) - 1, ..low })
    }

    /// For a result that SCC compares with zero.
    fn tested(&mut self, result: AffineRange, bits: u32) -> Option<AffineRange> {
        let result = self.region.signed_low(result, bits)?;
        self.region.order(result, AffineRange::constant(0)).map(|()| result)
    }

    /// For a result whose overflow goes to SCC.
    fn with_overflow(&mut self, result: AffineRange) -> Option<AffineRange> {
        self.region.with_carry(result + AffineRange::constant(1u32 << 31), 32).map(|_| result)
    }

    fn extreme(&mut self, is_signed: bool, is_least: bool) -> Option<AffineRange> {
        let a = self.dword(0, 0, is_signed)?;
        let b = self.dword(1, 0, is_signed)?;
        if is_least { self.region.least(a, b) } else { self.region.greatest(a, b) }
    }

    fn median(&mut self, is_signed: bool) -> Option<AffineRange> {
        let lesser = self.extreme(is_signed, true)?;
        let greater = self.extreme(is_signed, false)?;
        let third = self.dword(2, 0, is_signed)?;
        let capped = self.region.least(greater, third)?;
        self.region.greatest(lesser, capped)
    }

    /// Numbers that are congruent to the first two dwords that it writes. None where there is no rule for it.
    pub fn result(&mut self) -> Option<[AffineRange; 2]> {
        let instruction = self.op.instruction();
        if matches!(instruction.encoding, Encoding::Sdwa(_)) || instruction.modifiers != Modifiers::default() {
            return None;
        }
        let row = instruction.info();
        let fixed = AffineRange::constant(0);
        let op = reversed(instruction.op).unwrap_or(instruction.op);
        match row.compare {
            Some(compare) => self.compare(compare).map(|()| [fixed; 2]),
            None if row.dst?.dwords() > 1 => self.wide_result(op),
            None if self.op.format.is_salu() => Some([self.scalar_result(op)?, fixed]),
            None => Some([self.vector_result(op)?, fixed]),
        }
    }

    fn compare(&mut self, compare: Compare) -> Option<()> {
        let is_signed = compare.number == Number::Signed;
        let (a, b) = match (compare.number, compare.bits) {
            (Number::Float, _) | (_, 16) => return None,
            (_, 32) => (self.dword(0, 0, is_signed)?, self.dword(1, 0, is_signed)?),
            _ => (self.wide(0, is_signed)?, self.wide(1, is_signed)?),
        };
        self.region.order(a, b)
    }

    /// The high half of an operand stays apart where it can. Compilers leave anything in one that does not matter,
    /// and lanes that differ there would hide how close their low halves are.
    fn wide_result(&mut self, op: Op) -> Option<[AffineRange; 2]> {
        let zero = AffineRange::constant(0);
        let (sum, high) = match op {
            SMovB64 => (self.unsigned(0)?, self.dword(0, 1, true)?),
            SLshlB64 => {
                let result = self.wide(0, true)?.scaled(1 << self.count(1, 64)?);
                (self.tested(result, 64)?, zero)
            }
            VLshlrevB64 => {
                let factor = 1 << self.count(0, 64)?;
                (self.unsigned(1)?.scaled(factor), self.dword(1, 1, true)?.scaled(factor))
            }
            VLshrrevB64 | VAshrrevI64 => {
                let value = self.wide(1, op == VAshrrevI64)?;
                let count = self.count(0, 64)?;
                (self.region.high(value, count)?, zero)
            }
            VMadU64U32 | VMadI64I32 => {
                let is_signed = op == VMadI64I32;
                (self.product(is_signed)? + self.unsigned(2)?, self.dword(2, 1, is_signed)?)
            }
            _ => return None,
        };
        let (carry, low) = self.region.split(sum, 32)?;
        Some([
            low,
            if self.op.instruction().info().sdst { self.region.with_carry(high + carry, 32)? } else { high + carry },
        ])
    }

    fn scalar_result(&mut self, op: Op) -> Option<AffineRange> {
        Some(match op {
            SMovB32 => self.signed(0)?,
            SCselectB32 => self.signed(usize::from(!self.scc()?))?,
            SMulI32 | SMulkI32 => self.product(true)?,
            SMulHiU32 | SMulHiI32 => self.product(op == SMulHiI32).and_then(|product| self.region.high(product, 32))?,
            SMinI32 | SMaxI32 => self.extreme(true, op == SMinI32)?,
            SMinU32 | SMaxU32 => self.extreme(false, op == SMinU32)?,
            SAddI32 | SAddkI32 | SSubI32 => {
                let result = self.signed(0)? + self.signed(1)?.scaled(if op == SSubI32 { -1 } else { 1 });
                self.with_overflow(result)?
            }
            SAddU32 | SAddcU32 | SSubU32 | SSubbU32 => {
                let carry = AffineRange::constant(matches!(op, SAddcU32 | SSubbU32) && self.scc()?);
                let a = self.unsigned(0)?;
                let b = self.unsigned(1)? + carry;
                self.region.with_carry(if matches!(op, SAddU32 | SAddcU32) { a + b } else { a - b }, 32)?
            }
            SLshlB32 => self.shifted_left(0, 1).and_then(|result| self.tested(result, 32))?,
            SLshrB32 | SAshrI32 => {
                let value = self.dword(0, 0, op == SAshrI32)?;
                let count = self.count(1, 32)?;
                self.region.high(value, count).and_then(|result| self.tested(result, 32))?
            }
            SAndB32 => self.and().and_then(|result| self.tested(result, 32))?,
            SOrB32 => {
                let a = self.signed(0)?;
                let b = self.signed(1)?;
                self.merge(a, b).and_then(|result| self.tested(result, 32))?
            }
            _ => return None,
        })
    }

    fn vector_result(&mut self, op: Op) -> Option<AffineRange> {
        Some(match op {
            VMovB32 | VReadfirstlaneB32 => self.signed(0)?,
            VNotB32 => AffineRange::constant(-1) - self.signed(0)?,
            VAddU32 | VAddI32 => self.signed(0)? + self.signed(1)?,
            VSubU32 | VSubI32 => self.signed(0)? - self.signed(1)?,
            VAdd3U32 => self.signed(0)? + self.signed(1)? + self.signed(2)?,
            VLshlrevB32 => self.shifted_left(1, 0)?,
            VLshlAddU32 => self.shifted_left(0, 1)? + self.signed(2)?,
            VAddLshlU32 => (self.signed(0)? + self.signed(1)?).scaled(1 << self.count(2, 32)?),
            VMulLoU32 | VMulLoI32 => self.product(true)?,
            VMulHiU32 | VMulHiI32 => self.product(op == VMulHiI32).and_then(|product| self.region.high(product, 32))?,
            VMulU32U24 | VMulI32I24 => self.product_24(op == VMulI32I24)?,
            VMadU32U24 | VMadI32I24 => self.product_24(op == VMadI32I24)? + self.signed(2)?,
            VMinI32 | VMaxI32 => self.extreme(true, op == VMinI32)?,
            VMinU32 | VMaxU32 => self.extreme(false, op == VMinU32)?,
            VMed3I32 | VMed3U32 => self.median(op == VMed3I32)?,
            VAndB32 => self.and()?,
            VAddCoU32 | VAddcCoU32 | VSubCoU32 | VSubbCoU32 => {
                let carry =
                    if matches!(op, VAddcCoU32 | VSubbCoU32) { self.carry(2)? } else { AffineRange::constant(0) };
                let a = self.unsigned(0)?;
                let b = self.unsigned(1)? + carry;
                self.region.with_carry(if matches!(op, VAddCoU32 | VAddcCoU32) { a + b } else { a - b }, 32)?
            }
            VLshrrevB32 | VAshrrevI32 => {
                let value = self.dword(1, 0, op == VAshrrevI32)?;
                let count = self.count(0, 32)?;
                self.region.high(value, count)?
            }
            VBfeU32 => {
                let value = self.unsigned(0)?;
                let first = self.count(1, 32)?;
                let width = self.count(2, 32)?;
                self.field(value, first, width)?
            }
            VOrB32 | VXorB32 => {
                let a = self.signed(0)?;
                let b = self.signed(1)?;
                self.merge(a, b)?
            }
            VLshlOrB32 => {
                let a = self.shifted_left(0, 1)?;
                let b = self.signed(2)?;
                self.merge(a, b)?
            }
            VCndmaskB32 => match self.mask(2)? {
                0 => self.signed(0)?,
                mask if mask == self.wave.exec() => self.signed(1)?,
                _ => self.signed(0)?.either(self.signed(1)?)?,
            },
            _ => return None,
        })
    }

    /// How many bytes the addresses of an access on the [`global`] fast path move.
    pub fn address_slope(&mut self) -> Option<[i128; 3]> {
        const ADDRESS: usize = Instruction::ADDRESS;
        const BASE: usize = Instruction::BASE;
        let own = if global::has_wide_address(self.op) { self.wide(ADDRESS, true)? } else { self.unsigned(ADDRESS)? };
        if !self.op.has(Flags::ADDR64) {
            return Some((own + self.wide(BASE, true)?).slope);
        }
        for index in 1..4 {
            self.dword(BASE, index, false)?.as_constant()?;
        }
        Some((own + self.unsigned(BASE)? + self.unsigned(Instruction::SOFFSET)?).slope)
    }
}
