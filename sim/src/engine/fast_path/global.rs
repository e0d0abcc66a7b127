//! The fast path for global loads and stores through a pointer, where all lanes are aligned and in one allocation.
//!
//! [`locate`] checks the lanes and [`transfer`] moves the data. A trace does the first once for many workgroups.

use std::sync::atomic::AtomicU64;

use gcnsim_isa::{Action, Flags, Instruction, Operand, WAVE_LANES};
use zerocopy::IntoBytes;

use super::report::report;
use crate::host::lanes::{ALL_LANES, Lanes, first_lane};
use crate::host::prefetch::PREFETCHERS;
use crate::host::simd::{BLOCK_BYTES, Simd, SimdLevel};
use crate::semantics::memory::{Descriptor, scatter_narrow};
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::semantics::routine::Routine;
use crate::state::memory::Memory;
use crate::state::observer::Space;
use crate::state::wave::Wave;

/// Evaluates an expression with an access's size as a constant.
macro_rules! with_size {
    ($op:expr, $name:ident => $body:expr) => {
        with_size!($op, $name => $body, 1 2 4 8 12)
    };
    ($op:expr, $name:ident => $body:expr, $($bytes:literal)*) => {
        match $op.access.bytes {
            $($bytes => { const $name: usize = $bytes; $body })*
            _ => { const $name: usize = 16; $body }
        }
    };
}

pub(super) fn handler(simd: SimdLevel, op: &mut MicroOp) -> Handler {
    op.is_global_fast_path = true;
    match op.access.action {
        Action::Load => with_size!(op, BYTES => simd.handler::<GlobalAccess<BYTES, false>>()),
        _ => with_size!(op, BYTES => simd.handler::<GlobalAccess<BYTES, true>>()),
    }
}

/// An index counts dwords, or the access's size if that is less.
#[inline(always)]
pub(crate) const fn unit(bytes: u32) -> u32 {
    if bytes < 4 { bytes } else { 4 }
}

/// How far the last lane's index is from the first's.
#[inline(always)]
pub(crate) const fn last_of_run(bytes: u32) -> usize {
    (WAVE_LANES - 1) * (bytes / unit(bytes)) as usize
}

/// Whether the address operand has 64 bits.
#[inline(always)]
pub(crate) fn has_wide_address(op: &MicroOp) -> bool {
    matches!(op.instruction().src[Instruction::BASE], Operand::None) || op.has(Flags::ADDR64)
}

pub(crate) struct Located<'a> {
    /// Those of the allocation, among the addresses whose high half is `page`.
    pub words: &'a [AtomicU64],
    page: u32,
    pub indices: Lanes,
    /// The largest index that a lane may have.
    pub last: u32,
    /// Lane 0's index, if each lane follows the one before. For a load, idle lanes need only be inside.
    pub run: Option<usize>,
}

#[inline(always)]
pub(crate) fn locate<'a, S: Simd>(
    wave: &Wave,
    op: &MicroOp,
    memory: &Memory<'a>,
    (bytes, stores): (u32, bool),
) -> Option<Located<'a>> {
    let exec = wave.exec();
    let row = usize::from(op.src[Instruction::ADDRESS].row);
    if stores && usize::from(op.src[Instruction::DATA].row) + bytes.div_ceil(4) as usize > wave.rows.len() {
        return None;
    }
    let mut base = op.src[Instruction::BASE].qword(wave);
    if op.has(Flags::ADDR64) {
        let descriptor =
            Some(Descriptor::read(wave, &op.src[Instruction::BASE])).filter(|found| !found.is_unbound())?;
        base = descriptor.displacement().wrapping_add(op.src[Instruction::SOFFSET].dword(wave, 0).into());
    }
    let low = wave.rows.get(row)?;
    let high = if has_wide_address(op) { wave.rows.get(row + 1)? } else { &Lanes::ZERO };
    let lane_page = high[first_lane(exec)];
    // The base is taken as a signed distance from a page, so that with offsets below 2^31 no sum carries.
    let base = base.wrapping_add_signed(op.instruction().imm.into()).wrapping_add(u64::from(lane_page) << 32);
    let page = (base.wrapping_add(1 << 31) >> 32) as u32;
    let (words, last) = memory.page(page, bytes, stores)?;
    let unit = unit(bytes);
    let last = last.min(i32::MAX as u32) / unit;
    let indices = low.apply(|low| low.wrapping_add(base as u32).rotate_right(unit.ilog2()));
    // A stray high half or top bit makes the index too large.
    let tested =
        Lanes::from_fn(|lane| indices[lane] | (high[lane] ^ lane_page).min(1).wrapping_neg() | low[lane] & (1 << 31));
    if S::any_above(&tested, last, exec) {
        return None;
    }
    let run = if exec == ALL_LANES || !stores { S::origin(&indices, bytes / unit, exec) } else { None };
    let run = run.filter(|first| first + last_of_run(bytes) <= last as usize);
    // A store of 64 bits may be an atomic one, whose halves must not part.
    (run.is_some() || !stores || bytes != 8).then_some(Located { words, page, indices, last, run })
}

struct GlobalAccess<const BYTES: usize, const STORES: bool>;

impl<const BYTES: usize, const STORES: bool> Routine for GlobalAccess<BYTES, STORES> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let Some(Located { words, page, indices, run, .. }) =
            locate::<S>(wave, op, context.environment.memory(), (BYTES as u32, STORES))
        else {
            return (op.general)(wave, op, context);
        };
        if context.observer.is_some() {
            std::hint::cold_path();
            let low = indices.apply(|index| index.wrapping_mul(unit(BYTES as u32)));
            report::<S>((Space::Global, page), low, op.src[Instruction::DATA].row, wave, op, context);
        }
        transfer_sized::<S, BYTES>(
            wave,
            op,
            words,
            run.map_or(AddressShape::Scattered(&indices), AddressShape::Run),
            STORES,
        );
        Flow::Next
    }
}

/// Indices that have passed the test of [`locate`].
#[derive(Clone, Copy)]
pub(crate) enum AddressShape<'a> {
    Run(usize),
    Scattered(&'a Lanes),
}

#[inline(always)]
pub(crate) fn transfer<S: Simd>(wave: &mut Wave, op: &MicroOp, words: &[AtomicU64], place: AddressShape) {
    with_size!(op, BYTES => transfer_sized::<S, BYTES>(wave, op, words, place, op.access.action == Action::Store));
}

/// The lanes whose dwords fill a block. A row of the commonest square workgroup has as many.
pub(crate) const QUARTER_LANES: usize = BLOCK_BYTES / 4;

/// As [`transfer`], where each quarter of the lanes counts up by one dword from its index. That is for a store of a
/// dword, or a load of any number: a stencil reads a lane's neighbours with it.
#[inline(always)]
pub(crate) fn transfer_quarters<S: Simd>(wave: &mut Wave, op: &MicroOp, words: &[AtomicU64], firsts: [u32; 4]) {
    wave.prefetchers[usize::from(op.prefetcher % PREFETCHERS)].follow(words, firsts.map(|first| first.wrapping_mul(4)));
    let is_store = op.access.action == Action::Store;
    let first_row = usize::from(if is_store { op.src[Instruction::DATA].row } else { op.dst });
    for (dword, row) in wave.rows[first_row..][..usize::from(op.access.bytes / 4)].iter_mut().enumerate() {
        for (block, first) in row.as_mut_bytes().as_chunks_mut().0.iter_mut().zip(firsts) {
            let start = 4 * (first as usize + dword);
            match is_store {
                true => S::store_blocks(words, start, std::array::from_ref(block)),
                false => S::load_blocks(words, start, std::array::from_mut(block)),
            }
        }
    }
}

#[inline(always)]
fn transfer_sized<S: Simd, const BYTES: usize>(
    wave: &mut Wave,
    op: &MicroOp,
    words: &[AtomicU64],
    place: AddressShape,
    stores: bool,
) {
    let exec = wave.exec();
    let data = usize::from(op.src[Instruction::DATA].row);
    let prefetcher = &mut wave.prefetchers[usize::from(op.prefetcher % PREFETCHERS)];
    let size = unit(BYTES as u32);
    match place {
        AddressShape::Run(first) => {
            prefetcher
                .follow::<BYTES>(words, std::array::from_fn(|line| first as u32 * size + (line * BLOCK_BYTES) as u32));
        }
        AddressShape::Scattered(indices) => {
            prefetcher.follow(words, [0, 16, 32, 48].map(|lane| indices[lane].wrapping_mul(size)))
        }
    }
    match (place, stores) {
        (AddressShape::Run(first), false) => load_run::<S, BYTES>(wave, op, words, first),
        (AddressShape::Run(first), true) => {
            store_run::<S, BYTES>(&wave.rows[data..][..BYTES.div_ceil(4)], words, first)
        }
        (AddressShape::Scattered(indices), false) if const { BYTES < 4 } => {
            let addresses = indices.apply(|index| index.wrapping_mul(BYTES as u32));
            let dwords = S::gather_shared(words, &addresses.apply(|address| address / 4), exec);
            let values = Lanes::from_fn(|lane| extend::<BYTES>(op, dwords[lane] >> (addresses[lane] % 4 * 8)));
            wave.write_row::<S>(op.dst, &values, exec);
        }
        (AddressShape::Scattered(indices), true) if const { BYTES < 4 } => {
            scatter_narrow::<BYTES>(
                words,
                &indices.apply(|index| index.wrapping_mul(BYTES as u32)),
                &wave.rows[data],
                exec,
            );
        }
        (AddressShape::Scattered(indices), false) => {
            for dword in 0..BYTES as u16 / 4 {
                let values = S::gather_shared(words, &indices.apply(|index| index.wrapping_add(dword.into())), exec);
                wave.write_row::<S>(op.dst + dword, &values, exec);
            }
        }
        (AddressShape::Scattered(indices), true) => {
            for (dword, values) in (0..).zip(&wave.rows[data..][..BYTES / 4]) {
                S::scatter_shared(words, &indices.apply(|index| index.wrapping_add(dword)), values, exec);
            }
        }
    }
}

/// A register's value, from a dword whose lowest bytes were loaded.
#[inline(always)]
fn extend<const BYTES: usize>(op: &MicroOp, value: u32) -> u32 {
    let bits = 8 * unit(BYTES as u32);
    let sign = u32::from(op.access.signed) << (bits - 1);
    (value & (u32::MAX >> (32 - bits)) ^ sign).wrapping_sub(sign)
}

#[inline(always)]
fn load_run<S: Simd, const BYTES: usize>(wave: &mut Wave, op: &MicroOp, words: &[AtomicU64], first: usize) {
    let size = unit(BYTES as u32) as usize;
    let mut blocks = [[0; BLOCK_BYTES]; BYTES];
    S::load_blocks(words, first * size, &mut blocks);
    let elements = blocks.as_flattened().as_chunks::<BYTES>().0;
    for dword in 0..BYTES.div_ceil(4) {
        let row = Lanes::from_fn(|lane| {
            let mut bytes = [0; 4];
            bytes[..size].copy_from_slice(&elements[lane][4 * dword..][..size]);
            if BYTES < 4 { extend::<BYTES>(op, u32::from_le_bytes(bytes)) } else { u32::from_le_bytes(bytes) }
        });
        wave.write_row::<S>(op.dst + dword as u16, &row, wave.exec());
    }
}

#[inline(always)]
fn store_run<S: Simd, const BYTES: usize>(data: &[Lanes], words: &[AtomicU64], first: usize) {
    let size = unit(BYTES as u32) as usize;
    let mut blocks = [[0; BLOCK_BYTES]; BYTES];
    let elements = blocks.as_flattened_mut().as_chunks_mut::<BYTES>().0;
    for lane in 0..WAVE_LANES {
        for dword in 0..BYTES.div_ceil(4) {
            elements[lane][4 * dword..][..size].copy_from_slice(&data[dword][lane].to_le_bytes()[..size]);
        }
    }
    S::store_blocks(words, first * size, &blocks);
}
