//! One access to one memory, and the passage of its data from and to registers.

use gcnsim_isa::{Action, Atomic, Features, Format, Half, Instruction};

use super::{Attempt, global, local};
use crate::host::lanes::{Lanes, first_lane};
use crate::host::simd::Simd;
use crate::semantics::float::Mode;
use crate::semantics::micro_op::{Context, MicroOp};
use crate::state::fault::FaultCause;
use crate::state::observer::{AccessKind, MemoryAccess, Space};
use crate::state::wave::Wave;

/// Spare rows: four for data that has to be rearranged, one for a single byte of it, and one for a narrow result.
pub(super) const STAGING_ROW: u16 = 0;
pub(super) const BYTE_ROW: u16 = 4;
const NARROW_ROW: u16 = 5;

/// Where the lanes of an access go. The fields are those of [`MemoryAccess`].
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    pub space: Space,
    pub lanes: u64,
    pub out_of_range: u64,
    pub low: &'a Lanes,
    pub high: &'a Lanes,
}

#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub action: Action,
    pub bytes: u32,
    /// The first row of the data, all of which exist. An atomic that compares has that value first.
    pub from: u16,
    /// The first row of the result, in which fewer than four bytes are zero-extended.
    pub into: u16,
}

impl Transfer {
    /// What an instruction asks for, with its data made ready. A load is complete after [`finish_load`].
    #[inline(always)]
    pub fn of<S: Simd>(wave: &mut Wave, op: &MicroOp) -> Transfer {
        let access = op.access;
        let into = if access.signed || access.half.is_some() { NARROW_ROW } else { op.dst };
        let mut transfer = Transfer { action: access.action, bytes: access.bytes.into(), from: STAGING_ROW, into };
        let data = op.src[Instruction::DATA].row;
        let is_ready = access.half.is_none() && usize::from(data + transfer.dwords()) <= wave.rows.len();
        match access.action {
            Action::Load => {}
            Action::Store if is_ready => transfer.from = data,
            _ => S::outlined(
                #[inline(always)]
                || transfer.stage::<S>(wave, op),
            ),
        }
        transfer
    }

    #[inline(always)]
    fn stage<S: Simd>(self, wave: &mut Wave, op: &MicroOp) {
        let data = &op.src[Instruction::DATA];
        let dwords = self.dwords() as u8;
        let is_ds = op.format == Format::Ds;
        for row in 0..self.data_rows() as u8 {
            wave.rows[usize::from(row)] = match self.action {
                _ if op.access.half == Some(Half::High) => data.copy::<S>(wave, 0).apply(|value| value >> 16),
                _ if is_ds && row >= dwords => op.src[Instruction::DATA2].copy::<S>(wave, row - dwords),
                Action::Atomic(atomic) if !is_ds && atomic.is_binary() => data.copy::<S>(wave, row ^ dwords),
                _ => data.copy::<S>(wave, row),
            };
        }
    }

    #[inline(always)]
    pub fn dwords(self) -> u16 {
        self.bytes.div_ceil(4) as u16
    }

    #[inline(always)]
    fn data_rows(self) -> u16 {
        match self.action {
            Action::Load => 0,
            Action::Atomic(atomic) if atomic.is_binary() => 2 * self.dwords(),
            _ => self.dwords(),
        }
    }

    pub fn kind(self) -> AccessKind {
        match self.action {
            Action::Load => AccessKind::Read,
            Action::Store => AccessKind::Write,
            Action::Atomic(_) => AccessKind::Atomic,
        }
    }

    /// A lane's operand of an atomic: the first, or the second if it has one.
    #[inline(always)]
    pub fn operand(self, rows: &[Lanes], which: u16, lane: usize) -> u64 {
        let first = usize::from(self.from + which * self.dwords());
        let dword = |index: usize| rows.get(first + index).map_or(0, |row| row[lane]);
        crate::host::lanes::join(dword(0), if self.bytes == 8 { dword(1) } else { 0 })
    }

    /// Sets one lane of a dword of the result.
    #[inline(always)]
    pub fn deliver(self, rows: &mut [Lanes], dword: u16, lane: usize, value: u32) {
        if let Some(row) = rows.get_mut(usize::from(self.into + dword)) {
            row[lane] = value;
        }
    }

    #[inline(always)]
    pub fn deliver_old_value(self, rows: &mut [Lanes], lane: usize, value: u64) {
        self.deliver(rows, 0, lane, value as u32);
        if self.bytes == 8 {
            self.deliver(rows, 1, lane, (value >> 32) as u32);
        }
    }

    /// Loads a dword at a time through `fetch`, which takes the dword's index in each lane. No lane may be misaligned.
    #[inline(always)]
    pub fn load_dwords<S: Simd>(self, rows: &mut [Lanes], targets: &Targets, fetch: impl Fn(&Lanes) -> Lanes) {
        for dword in 0..self.dwords() {
            let mut values = fetch(&dword_indices(targets.low, dword));
            if self.bytes < 4 {
                let mask = if self.bytes == 1 { 0xff } else { 0xffff };
                values = Lanes::from_fn(|lane| (values[lane] >> (targets.low[lane] % 4 * 8)) & mask);
            }
            if let Some(row) = rows.get_mut(usize::from(self.into + dword)) {
                S::blend(row, &values, targets.lanes);
            }
        }
    }

    /// The lanes that are not aligned to their size, or to a dword if that is less.
    #[inline(always)]
    pub fn misaligned<S: Simd>(self, targets: &Targets) -> u64 {
        let low_bits = (self.bytes - 1) & 3;
        S::mask(|lane| targets.low[lane] & low_bits != 0) & targets.lanes
    }

    #[inline(always)]
    pub fn perform<S: Simd>(self, targets: &Targets, wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
        S::outlined(
            #[inline(always)]
            || self.perform_here::<S>(targets, wave, op, context),
        )
    }

    #[inline(always)]
    fn perform_here<S: Simd>(self, targets: &Targets, wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
        let &Targets { space, lanes, out_of_range, low, .. } = targets;
        if lanes | out_of_range == 0 {
            return Ok(());
        }
        context.polled |= op.polls;
        self.report(targets, wave, op, context);
        let mut mode = Mode(wave.mode);
        if matches!(self.action, Action::Atomic(_))
            && space == Space::Global
            && context.environment.has(Features::MAI_INSTS)
        {
            mode = mode.in_memory(context.environment.has(Features::GFX940_INSTS));
        }
        let mut share;
        let words = match space {
            Space::Global | Space::Scalar => None,
            Space::Lds => Some(&mut context.lds.words),
            Space::Gds => {
                share = context.environment.share();
                Some(share.words())
            }
            Space::Scratch => {
                let last = (wave.scratch.len() as i64 * 4 - i64::from(self.bytes)).max(-1);
                if last < 0 || S::mask(|lane| low[lane] > last as u32) & lanes != 0 {
                    self.grow_scratch(targets, wave, context)?;
                }
                Some(&mut wave.scratch)
            }
        };
        match words {
            Some(words) => local::perform::<S>(self, targets, words, &mut wave.rows, mode),
            None => global::perform::<S>(self, targets, context.environment.memory(), &mut wave.rows, mode, op.polls)?,
        }
        if out_of_range != 0 && self.action != Action::Store {
            (0..self.dwords()).for_each(|dword| wave.write_row::<S>(self.into + dword, &Lanes::ZERO, out_of_range));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn report(self, targets: &Targets, wave: &Wave, op: &MicroOp, context: &mut Context) {
        let &Targets { space, lanes, out_of_range, low, high } = targets;
        if context.observer.is_some() && lanes | out_of_range != 0 {
            let data = wave.rows.get(self.from.into()..(self.from + self.data_rows()).into()).unwrap_or_default();
            let kind = self.kind();
            let bytes = self.bytes;
            context.report(wave, op, &MemoryAccess { space, kind, lanes, out_of_range, low, high, bytes, data });
        }
    }

    #[cold]
    fn grow_scratch(self, targets: &Targets, wave: &mut Wave, context: &Context) -> Attempt {
        const ROW_BYTES: u64 = size_of::<Lanes>() as u64;
        let limit = u64::from(context.environment.prepared().scratch_bytes) / 4 * ROW_BYTES;
        let end = |lane: usize| u64::from(targets.low[lane]) + u64::from(self.bytes);
        if let Some(lane) = crate::host::lanes::lanes_of(targets.lanes).find(|&lane| end(lane) > limit) {
            let address = u64::from(targets.low[lane]);
            let offset = address / ROW_BYTES * 4 + address % 4;
            return Err(Box::new(FaultCause::Private { kind: self.kind(), offset, bytes: self.bytes as usize, lane }));
        }
        let needed = crate::host::lanes::lanes_of(targets.lanes)
            .map(end)
            .max()
            .unwrap_or(0)
            .next_multiple_of(16 * ROW_BYTES)
            .min(limit);
        let old = wave.scratch.len();
        let fill = context.environment.fill.of(wave.group).of(wave.index).of(2);
        wave.scratch.resize(old.max(needed as usize / 4), 0);
        fill.write(&mut wave.scratch[old..], old);
        Ok(())
    }

    /// A 32-bit atomic that the first active lane makes for the whole wavefront, every lane of which gets the result.
    pub fn for_wavefront(
        atomic: Atomic,
        value: u32,
        targets: Targets,
        wave: &mut Wave,
        op: &MicroOp,
        context: &mut Context,
    ) -> Attempt {
        let exec = wave.exec();
        let lane = first_lane(wave.exec());
        let first = exec & (1 << lane);
        let targets = Targets { lanes: targets.lanes & first, out_of_range: targets.out_of_range & first, ..targets };
        wave.rows[usize::from(STAGING_ROW)] = Lanes::splat(value);
        let transfer = Transfer { action: Action::Atomic(atomic), bytes: 4, from: STAGING_ROW, into: NARROW_ROW };
        transfer.perform::<crate::host::simd::Portable>(&targets, wave, op, context)?;
        wave.write_row::<crate::host::simd::Portable>(op.dst, &Lanes::splat(wave.row(NARROW_ROW)[lane]), exec);
        Ok(())
    }
}

#[inline(always)]
pub(super) fn dword_indices(addresses: &Lanes, dword: u16) -> Lanes {
    addresses.apply(|address| address / 4 + u32::from(dword))
}

/// Extends the sign of a narrow load, and puts a 16-bit one in its half of the register.
#[inline(always)]
pub(super) fn finish_load<S: Simd>(wave: &mut Wave, op: &MicroOp) {
    let access = op.access;
    if access.action != Action::Load || !access.signed && access.half.is_none() {
        return;
    }
    let unused = if access.signed { 32 - 8 * u32::from(access.bytes) } else { 0 };
    let (shift, kept) = match access.half {
        None => (0, 0),
        Some(Half::Low) => (0, 0xffff_0000),
        Some(Half::High) => (16, 0xffff),
    };
    let loaded = wave.row(NARROW_ROW);
    let old = if op.keeps_other_half { wave.row(op.dst) } else { &Lanes::ZERO };
    let extended = |lane: usize| (loaded[lane].wrapping_shl(unused) as i32).wrapping_shr(unused) as u32;
    let values = Lanes::from_fn(|lane| (extended(lane) << shift) & !kept | old[lane] & kept);
    wave.write_row::<S>(op.dst, &values, wave.exec());
}
