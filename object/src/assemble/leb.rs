//! Numbers in LEB128.

/// The room for a LEB128 number that is not known yet.
pub(super) const PADDED_LEB_BYTES: usize = 10;

/// Seven bits a byte, lowest first, in at least `least` bytes.
pub(super) fn leb(number: i64, is_signed: bool, least: usize) -> Vec<u8> {
    let value = if is_signed { i128::from(number) } else { (number as u64).into() };
    let bits = 128 - (value ^ value >> 127).leading_zeros() + u32::from(is_signed);
    let count = (bits.div_ceil(7) as usize).max(least);
    (0..count).map(|index| (value >> (7 * index)) as u8 & 0x7f | if index + 1 < count { 0x80 } else { 0 }).collect()
}
