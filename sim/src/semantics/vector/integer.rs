//! Integer arithmetic and bit operations of 16, 32 and 64 bits.

use gcnsim_isa::{Op, Op::*};

use super::Meaning;
use super::lanewise::all_at_once;
use crate::host::lanes::{LaneIndex, Lanes, join};
use crate::semantics::micro_op::Flow;
use crate::semantics::{field, found, signed_field};

pub(super) fn meaning(op: Op) -> Option<Meaning> {
    [sums, products, extremes, logic, shifts, halves].into_iter().find_map(|group| group(op))
}

#[inline(always)]
fn u24(value: u32) -> u32 {
    value & 0xff_ffff
}

#[inline(always)]
fn i24(value: i32) -> i32 {
    value << 8 >> 8
}

#[inline(always)]
fn product(a: u32, b: u32) -> u64 {
    u64::from(a) * u64::from(b)
}

#[inline(always)]
fn signed_product(a: i32, b: i32) -> i64 {
    i64::from(a) * i64::from(b)
}

/// Unlike `carrying_add`, this form vectorises.
#[inline(always)]
fn add_with_carry(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, ((a & b | (a | b) & !sum) as i32) < 0)
}

#[inline(always)]
fn sub_with_borrow(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    let (difference, carry) = add_with_carry(a, !b, !borrow);
    (difference, !carry)
}

#[inline(always)]
fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

fn sums(op: Op) -> Option<Meaning> {
    Some(match op {
        VAddU32 | VAddI32 => simd!(|a: u32, b: u32| a.wrapping_add(b)),
        VSubU32 | VSubI32 => simd!(|a: u32, b: u32| a.wrapping_sub(b)),
        VAddCoU32 => simd!(|a: u32, b: u32| (a.wrapping_add(b), a.wrapping_add(b) < a)),
        VSubCoU32 => simd!(|a: u32, b: u32| (a.wrapping_sub(b), a < b)),
        VAddcCoU32 => simd!(|a: u32, b: u32, carry: bool| add_with_carry(a, b, carry)),
        VSubbCoU32 => simd!(|a: u32, b: u32, borrow: bool| sub_with_borrow(a, b, borrow)),
        VAdd3U32 => simd!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        VXadU32 => simd!(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        VLshlAddU32 => simd!(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        VAddLshlU32 => simd!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),
        _ => return None,
    })
}

fn products(op: Op) -> Option<Meaning> {
    Some(match op {
        VMulLoU32 | VMulLoI32 => simd!(|a: u32, b: u32| a.wrapping_mul(b)),
        VMulHiU32 => simd!(|a: u32, b: u32| (product(a, b) >> 32) as u32),
        VMulHiI32 => simd!(|a: i32, b: i32| (signed_product(a, b) >> 32) as i32),
        VMulU32U24 => simd!(|a: u32, b: u32| u24(a).wrapping_mul(u24(b))),
        VMulI32I24 => simd!(|a: i32, b: i32| i24(a).wrapping_mul(i24(b))),
        VMulHiU32U24 => simd!(|a: u32, b: u32| (product(u24(a), u24(b)) >> 32) as u32),
        VMulHiI32I24 => simd!(|a: i32, b: i32| (signed_product(i24(a), i24(b)) >> 32) as i32),
        VMadU32U24 => simd!(|a: u32, b: u32, c: u32| u24(a).wrapping_mul(u24(b)).wrapping_add(c)),
        VMadI32I24 => simd!(|a: i32, b: i32, c: i32| i24(a).wrapping_mul(i24(b)).wrapping_add(c)),
        VMadU64U32 => simd!(|a: u32, b: u32, c: u64| {
            let sum = product(a, b).wrapping_add(c);
            (sum, sum < c)
        }),
        VMadI64I32 => simd!(|a: i32, b: i32, c: i64| {
            let product = signed_product(a, b);
            let sum = signed_product(a, b).wrapping_add(c);
            // Bit 64 of the exact sum.
            (sum, (product & c | (product | c) & sum) < 0)
        }),
        _ => return None,
    })
}

fn extremes(op: Op) -> Option<Meaning> {
    Some(match op {
        VMinI32 => simd!(|a: i32, b: i32| a.min(b)),
        VMinU32 => simd!(|a: u32, b: u32| a.min(b)),
        VMaxI32 => simd!(|a: i32, b: i32| a.max(b)),
        VMaxU32 => simd!(|a: u32, b: u32| a.max(b)),
        VMin3I32 => simd!(|a: i32, b: i32, c: i32| a.min(b).min(c)),
        VMin3U32 => simd!(|a: u32, b: u32, c: u32| a.min(b).min(c)),
        VMax3I32 => simd!(|a: i32, b: i32, c: i32| a.max(b).max(c)),
        VMax3U32 => simd!(|a: u32, b: u32, c: u32| a.max(b).max(c)),
        VMed3I32 => simd!(|a: i32, b: i32, c: i32| median(a, b, c)),
        VMed3U32 => simd!(|a: u32, b: u32, c: u32| median(a, b, c)),
        _ => return None,
    })
}

/// How many of a mask's lowest `count` bits are set.
#[inline(always)]
fn ones_below(mask: u32, count: u32) -> u32 {
    field(mask, 0, count).count_ones()
}

fn logic(op: Op) -> Option<Meaning> {
    Some(match op {
        VNotB32 => simd!(|a: u32| !a),
        VAndB32 => simd!(|a: u32, b: u32| a & b),
        VOrB32 => simd!(|a: u32, b: u32| a | b),
        VXorB32 => simd!(|a: u32, b: u32| a ^ b),
        VXnorB32 => simd!(|a: u32, b: u32| !(a ^ b)),
        VOr3B32 => simd!(|a: u32, b: u32, c: u32| a | b | c),
        VBitop3B32 => simd!(|a: u32, b: u32, c: u32, table: u32| by_truth_table(table, [a, b, c])),
        VBitop3B16 => simd!(|a: u32, b: u32, c: u32, table: u32| by_truth_table(table, [a, b, c]) as u16),
        VPrngB32 => simd!(|a: u32| super::narrow::next_random(a)),
        // The manual has counts above 4 taken as 0.
        VLshlAddU64 => simd!(|a: u64, b: u32, c: u64| (a << if b % 8 > 4 { 0 } else { b % 8 }).wrapping_add(c)),
        VAndOrB32 => simd!(|a: u32, b: u32, c: u32| a & b | c),
        VBfiB32 => simd!(|a: u32, b: u32, c: u32| a & b | !a & c),
        VBfrevB32 => simd!(|a: u32| a.reverse_bits()),
        VFfbhU32 => simd!(|a: u32| found(a.leading_zeros(), 32)),
        VFfbhI32 => simd!(|a: i32| found((a ^ (a >> 31)).leading_zeros(), 32)),
        VFfblB32 => simd!(|a: u32| found(a.trailing_zeros(), 32)),
        VBcntU32B32 => simd!(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        VMbcntLoU32B32 => simd!(|a: u32, b: u32, lane: LaneIndex| ones_below(a, lane.0).wrapping_add(b)),
        VMbcntHiU32B32 => {
            simd!(|a: u32, b: u32, lane: LaneIndex| ones_below(a, lane.0.saturating_sub(32)).wrapping_add(b))
        }
        _ => return None,
    })
}

/// Each byte is one of the eight, the sign of an odd one, zero, or all ones.
#[inline(always)]
fn permute_bytes(high: u32, low: u32, selectors: u32) -> u32 {
    // Only shifts and masks touch the data, so that lanes can share the work on a selector.
    #[inline(always)]
    fn byte(high: u32, low: u32, selector: u32) -> u32 {
        let (index, shift) = if selector < 8 { (selector, 24) } else { (2 * selector + 1, 31) };
        let from_high = ((index >> 2) & 1).wrapping_neg();
        let on_top = (high & from_high | low & !from_high) << (24 - index % 4 * 8);
        let kept = if selector < 12 { 0xff } else { 0 };
        let set = if selector > 12 { 0xff } else { 0 };
        (on_top as i32 >> shift) as u32 & kept | set
    }
    let first = byte(high, low, selectors & 0xff);
    let second = byte(high, low, (selectors >> 8) & 0xff);
    first | (second << 8) | (byte(high, low, (selectors >> 16) & 0xff) << 16) | (byte(high, low, selectors >> 24) << 24)
}

/// What to pick from each source, if every selector is that of a byte or of zero.
#[inline(always)]
fn plain_picks(selectors: u32) -> Option<[u32; 2]> {
    const EACH: u32 = 0x0101_0101;
    let [is_high, is_zero] = [(selectors >> 2) & EACH, (selectors >> 3) & EACH];
    let is_plain = selectors & (0xf0 * EACH) == 0 && selectors & (is_zero * 0xf) == is_zero * 12;
    let bytes = selectors & (3 * EACH);
    is_plain.then_some([bytes | ((is_high ^ EACH | is_zero) << 7), bytes | (is_high << 7)])
}

/// By halves, since that is how the lanes are stored. Every address in a kernel passes through here.
#[inline(always)]
fn shift_left(value: u64, count: u32) -> u64 {
    let low = value as u32;
    let high = (value >> 32) as u32;
    let count = count % 64;
    let carried = low.unbounded_shr(32u32.wrapping_sub(count)) | low.unbounded_shl(count.wrapping_sub(32));
    join(low.unbounded_shl(count), high.unbounded_shl(count) | carried)
}

#[inline(always)]
fn shift_right(value: u64, count: u32) -> u64 {
    let low = value as u32;
    let high = (value >> 32) as u32;
    let count = count % 64;
    let carried = high.unbounded_shl(32u32.wrapping_sub(count)) | high.unbounded_shr(count.wrapping_sub(32));
    join(low.unbounded_shr(count) | carried, high.unbounded_shr(count))
}

fn shifts(op: Op) -> Option<Meaning> {
    Some(match op {
        VLshlrevB32 => simd!(|a: u32, b: u32| b.wrapping_shl(a)),
        VLshrrevB32 => simd!(|a: u32, b: u32| b.wrapping_shr(a)),
        VAshrrevI32 => simd!(|a: u32, b: i32| b.wrapping_shr(a)),
        VLshlrevB64 => simd!(|a: u32, b: u64| shift_left(b, a)),
        VLshrrevB64 => simd!(|a: u32, b: u64| shift_right(b, a)),
        VAshrrevI64 => simd!(|a: u32, b: i64| b.wrapping_shr(a)),
        VLshlOrB32 => simd!(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        VBfmB32 => simd!(|a: u32, b: u32| (1u32.wrapping_shl(a) - 1).wrapping_shl(b)),
        VBfeU32 => simd!(|a: u32, b: u32, c: u32| field(a, b % 32, c % 32)),
        VBfeI32 => simd!(|a: i32, b: u32, c: u32| signed_field(a, b % 32, c % 32)),
        VAlignbitB32 => simd!(|a: u32, b: u32, c: u32| (b >> (c % 32)) | (a << 1 << (31 - c % 32))),
        VAlignbyteB32 => per_lane!(|a: u32, b: u32, c: u32| (join(b, a) >> (c % 4 * 8)) as u32),
        VPermB32 => routine!(|wave, op| match (op.src[2].is_vector(), op.src[2].dword(wave, 0)) {
            (true, _) => all_at_once::<S, _, _>(
                wave,
                op,
                #[inline(always)]
                |(a, b, c)| permute_bytes(a, b, c)
            ),
            (false, c) if let Some([high, low]) = plain_picks(c) => {
                let high = S::pick_bytes(&op.src[0].copy::<S>(wave, 0), high);
                let low = S::pick_bytes(&op.src[1].copy::<S>(wave, 0), low);
                wave.write_row::<S>(op.dst, &Lanes::from_fn(|lane| high[lane] | low[lane]), wave.exec());
                Flow::Next
            }
            (false, c) => all_at_once::<S, _, _>(
                wave,
                op,
                #[inline(always)]
                |(a, b)| permute_bytes(a, b, c)
            ),
        }),
        _ => return None,
    })
}

fn halves(op: Op) -> Option<Meaning> {
    Some(match op {
        VAddU16 | VAddI16 => simd!(|a: u16, b: u16| a.wrapping_add(b)),
        VSubU16 | VSubI16 => simd!(|a: u16, b: u16| a.wrapping_sub(b)),
        VMulLoU16 => simd!(|a: u16, b: u16| a.wrapping_mul(b)),
        VMadU16 | VMadI16 | VMadLegacyU16 | VMadLegacyI16 => {
            simd!(|a: u16, b: u16, c: u16| a.wrapping_mul(b).wrapping_add(c))
        }
        VMadU32U16 => per_lane!(|a: u16, b: u16, c: u32| (u32::from(a) * u32::from(b)).wrapping_add(c)),
        VMadI32I16 => per_lane!(|a: i16, b: i16, c: i32| (i32::from(a) * i32::from(b)).wrapping_add(c)),
        VLshlrevB16 => simd!(|a: u32, b: u16| b.wrapping_shl(a)),
        VLshrrevB16 => simd!(|a: u32, b: u16| b.wrapping_shr(a)),
        VAshrrevI16 => simd!(|a: u32, b: i16| b.wrapping_shr(a)),
        VMinU16 => simd!(|a: u16, b: u16| a.min(b)),
        VMinI16 => simd!(|a: i16, b: i16| a.min(b)),
        VMaxU16 => simd!(|a: u16, b: u16| a.max(b)),
        VMaxI16 => simd!(|a: i16, b: i16| a.max(b)),
        VMin3U16 => per_lane!(|a: u16, b: u16, c: u16| a.min(b).min(c)),
        VMin3I16 => per_lane!(|a: i16, b: i16, c: i16| a.min(b).min(c)),
        VMax3U16 => per_lane!(|a: u16, b: u16, c: u16| a.max(b).max(c)),
        VMax3I16 => per_lane!(|a: i16, b: i16, c: i16| a.max(b).max(c)),
        VMed3U16 => per_lane!(|a: u16, b: u16, c: u16| median(a, b, c)),
        VMed3I16 => per_lane!(|a: i16, b: i16, c: i16| median(a, b, c)),
        _ => return None,
    })
}

/// The value of type `$type` that is nearest to a wider integer.
macro_rules! saturated {
    ($type:ty, $value:expr) => {
        $value.clamp(<$type>::MIN.into(), <$type>::MAX.into()) as $type
    };
}
pub(super) use saturated;

pub(super) fn saturating_mad_u16(a: u16, b: u16, c: u16) -> u16 {
    a.saturating_mul(b).saturating_add(c)
}

pub(super) fn saturating_mad_i16(a: i16, b: i16, c: i16) -> i16 {
    saturated!(i16, i32::from(a) * i32::from(b) + i32::from(c))
}

/// `limit` in place of a result that has carried.
fn limited((value, carry): (u32, bool), limit: u32) -> (u32, bool) {
    (if carry { limit } else { value }, carry)
}

/// What `clamp` makes of an operation.
pub(super) fn saturating(op: Op) -> Option<Meaning> {
    Some(match op {
        VAddU32 => simd!(|a: u32, b: u32| a.saturating_add(b)),
        VSubU32 => simd!(|a: u32, b: u32| a.saturating_sub(b)),
        VAddI32 => per_lane!(|a: i32, b: i32| a.saturating_add(b)),
        VSubI32 => per_lane!(|a: i32, b: i32| a.saturating_sub(b)),
        VAddCoU32 => per_lane!(|a: u32, b: u32| limited(a.overflowing_add(b), u32::MAX)),
        VSubCoU32 => simd!(|a: u32, b: u32| (a.saturating_sub(b), a < b)),
        VAddcCoU32 => per_lane!(|a: u32, b: u32, carry: bool| limited(add_with_carry(a, b, carry), u32::MAX)),
        VSubbCoU32 => per_lane!(|a: u32, b: u32, borrow: bool| limited(sub_with_borrow(a, b, borrow), 0)),
        VMulU32U24 => per_lane!(|a: u32, b: u32| u24(a).saturating_mul(u24(b))),
        VMulI32I24 => per_lane!(|a: i32, b: i32| i24(a).saturating_mul(i24(b))),
        VMadU32U24 => per_lane!(|a: u32, b: u32, c: u32| u24(a).saturating_mul(u24(b)).saturating_add(c)),
        VMadI32I24 => {
            per_lane!(|a: i32, b: i32, c: i32| saturated!(i32, signed_product(i24(a), i24(b)) + i64::from(c)))
        }
        VMadU64U32 => per_lane!(|a: u32, b: u32, c: u64| (c.saturating_add(product(a, b)), product(a, b) > !c)),
        VMadI64I32 => per_lane!(|a: i32, b: i32, c: i64| {
            let sum = i128::from(signed_product(a, b)) + i128::from(c);
            (saturated!(i64, sum), sum < 0)
        }),
        VAddU16 => per_lane!(|a: u16, b: u16| a.saturating_add(b)),
        VSubU16 => per_lane!(|a: u16, b: u16| a.saturating_sub(b)),
        VMulLoU16 => per_lane!(|a: u16, b: u16| a.saturating_mul(b)),
        VAddI16 => per_lane!(|a: i16, b: i16| a.saturating_add(b)),
        VSubI16 => per_lane!(|a: i16, b: i16| a.saturating_sub(b)),
        VMadU16 | VMadLegacyU16 => per_lane!(|a: u16, b: u16, c: u16| saturating_mad_u16(a, b, c)),
        VMadI16 | VMadLegacyI16 => per_lane!(|a: i16, b: i16, c: i16| saturating_mad_i16(a, b, c)),
        VMadU32U16 => per_lane!(|a: u16, b: u16, c: u32| (u32::from(a) * u32::from(b)).saturating_add(c)),
        VMadI32I16 => per_lane!(|a: i16, b: i16, c: i32| (i32::from(a) * i32::from(b)).saturating_add(c)),
        _ => return None,
    })
}

#[inline(always)]
fn by_truth_table(table: u32, [a, b, c]: [u32; 3]) -> u32 {
    let entry = |index: u32| ((table >> index) & 1).wrapping_neg();
    let choose = |bits: u32, set: u32, clear: u32| bits & set | !bits & clear;
    let by_last_two =
        |first| choose(b, choose(c, entry(first + 3), entry(first + 2)), choose(c, entry(first + 1), entry(first)));
    choose(a, by_last_two(4), by_last_two(0))
}
