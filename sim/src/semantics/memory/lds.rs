//! Addresses in LDS and GDS. A lane that is out of range reads zero and writes nothing.

use gcnsim_isa::{Action, Addressing, Atomic, Features, Flags, Instruction, Op};

use super::transfer::{STAGING_ROW, Targets, Transfer, finish_load};
use super::{Attempt, transpose};
use crate::host::lanes::{Lanes, first_lane};
use crate::host::simd::{Portable, Simd, SimdLevel};
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::semantics::routine::Routine;
use crate::semantics::{field, signed_field};
use crate::state::global_share::GDS_BYTES;
use crate::state::observer::Space;
use crate::state::wave::Wave;

pub(super) fn handler(simd: SimdLevel, op: &mut MicroOp) -> Option<Handler> {
    op.general = simd.handler::<General>();
    Some(match op.access.addressing {
        Addressing::Src2 => |wave, op, context| {
            let attempt = between_addresses(wave, op, context);
            context.finish(attempt)
        },
        Addressing::Transposed { bits: 16 } => transpose::read::<16>,
        Addressing::Transposed { bits: 8 } => transpose::read::<8>,
        // Where the narrower elements go has not been established.
        Addressing::Transposed { .. } => return None,
        _ => op.general,
    })
}

/// The part of LDS or GDS that a wavefront may reach.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    space: Space,
    start: u32,
    pub bytes: u32,
    /// An access is aligned to its size or to this, if it is less. The low bits of its address are dropped for that.
    alignment: u32,
}

impl Window {
    /// All of the workgroup's LDS.
    #[inline(always)]
    pub fn whole(context: &Context) -> Window {
        let alignment = if context.environment.has(Features::UNALIGNED_DS_ACCESS) { 1 } else { 16 };
        Window { space: Space::Lds, start: 0, bytes: context.lds.size, alignment }
    }

    /// As much of it as M0 allows, which limits it before gfx9.
    #[inline(always)]
    pub fn lds(wave: &Wave, context: &Context) -> Window {
        let whole = Window::whole(context);
        if context.environment.has(Features::LDS_REQUIRES_M0_INIT) {
            Window { bytes: whole.bytes.min(field(wave.m0(), 0, 17)), ..whole }
        } else {
            whole
        }
    }

    /// A flat access is made a dword at a time, so it needs no more alignment than that.
    pub fn by_dwords(self) -> Window {
        Window { alignment: self.alignment.min(4), ..self }
    }

    /// From where M0 says to the end.
    pub fn gds(wave: &Wave) -> Window {
        let start = (wave.m0() >> 16) & !3;
        Window { space: Space::Gds, start, bytes: GDS_BYTES - start, alignment: 16 }
    }

    #[inline(always)]
    fn of(wave: &Wave, op: &MicroOp, context: &Context) -> Window {
        if op.has(Flags::GDS) {
            let gds = Window::gds(wave);
            Window { bytes: gds.bytes.min(field(wave.m0(), 0, 16)), ..gds }
        } else {
            Window::lds(wave, context)
        }
    }

    /// Aligns the addresses, makes them relative to the whole memory, and sorts the lanes by the range check.
    #[inline(always)]
    pub fn targets<'a, S: Simd>(self, transfer: Transfer, addresses: &'a mut Lanes, lanes: u64) -> Targets<'a> {
        let alignment = if matches!(transfer.action, Action::Atomic(_)) { 8 } else { self.alignment };
        let kept = transfer.bytes.next_power_of_two().min(alignment).wrapping_neg();
        let ends = (self.bytes + 1).saturating_sub(transfer.bytes);
        let inside = S::mask(|lane| addresses[lane] & kept < ends);
        *addresses = addresses.apply(|address| (address & kept).wrapping_add(self.start));
        Targets {
            space: self.space,
            lanes: lanes & inside,
            out_of_range: lanes & !inside,
            low: addresses,
            high: &Lanes::ZERO,
        }
    }

    /// The transfer of a load or store with the `lds` modifier, on its LDS side: a slot for each lane, from M0 on.
    pub fn exchange(action: Action, wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
        let m0_bits = if context.environment.has(Features::GFX950_INSTS) { 18 } else { 16 };
        let first = field(wave.m0(), 0, m0_bits).wrapping_add_signed(op.instruction().imm);
        let bytes = u32::from(op.access.bytes).max(4);
        let mut addresses = Lanes::INDICES.apply(|lane| first.wrapping_add(bytes.next_power_of_two() * lane));
        let transfer = Transfer { action, bytes, from: STAGING_ROW, into: STAGING_ROW };
        let targets = Window::whole(context).targets::<Portable>(transfer, &mut addresses, wave.exec());
        transfer.perform::<Portable>(&targets, wave, op, context)
    }
}

struct General;

impl Routine for General {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let instruction = op.instruction();
        let window = Window::of(wave, op, context);
        let base = match op.access.addressing {
            Addressing::Lane => Lanes::INDICES.apply(|lane| field(wave.m0(), 0, 16) + 4 * lane),
            _ => op.src[Instruction::ADDRESS].copy::<S>(wave, 0),
        };
        // gfx6 checks the base by itself, as an unsigned number.
        let checks_base = !context.environment.has(Features::USABLE_DS_OFFSET);
        let refused = if checks_base { S::signs(&base) & wave.exec() } else { 0 };
        let mut transfer = Transfer::of::<S>(wave, op);
        let (offsets, count) = match op.access.addressing {
            Addressing::Pair { stride } => {
                let offsets =
                    instruction.offsets().map(|offset| u32::from(offset) * u32::from(stride) * transfer.bytes);
                if transfer.action != Action::Load {
                    for dword in 0..transfer.dwords() {
                        let row = usize::from(STAGING_ROW + 2 + dword);
                        wave.rows[row] = op.src[Instruction::DATA2].copy::<S>(wave, dword as u8);
                    }
                }
                (offsets, if transfer.action == Action::Store && offsets[0] == offsets[1] { 1 } else { 2 })
            }
            _ => ([instruction.imm as u32; 2], 1),
        };
        for &offset in &offsets[..count] {
            let mut addresses = base.apply(|address| address.wrapping_add(offset));
            let mut targets = window.targets::<S>(transfer, &mut addresses, wave.exec() & !refused);
            targets.out_of_range |= refused;
            if let Err(stop) = transfer.perform::<S>(&targets, wave, op, context) {
                return context.stop(*stop);
            }
            transfer.from = STAGING_ROW + 2;
            transfer.into += transfer.dwords();
        }
        finish_load::<S>(wave, op);
        Flow::Next
    }
}

/// `ds_*_src2_*`: the data comes from a signed distance in dwords, which is in the offset or the address's top bits.
fn between_addresses(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
    let window = Window::of(wave, op, context);
    let offset = op.instruction().imm;
    let register = op.src[Instruction::ADDRESS].copy::<Portable>(wave, 0);
    let is_in_register = offset & 0x8000 != 0;
    let mut addresses = register.apply(|value| if is_in_register { field(value, 0, 17) } else { value });
    let mut sources = Lanes::from_fn(|lane| {
        let distance = if is_in_register { register[lane] as i32 >> 17 } else { signed_field(offset, 0, 15) };
        addresses[lane].wrapping_add_signed(4 * distance)
    });
    let load = Transfer { action: Action::Load, bytes: op.access.bytes.into(), from: STAGING_ROW, into: STAGING_ROW };
    load.perform::<Portable>(&window.targets::<Portable>(load, &mut sources, wave.exec()), wave, op, context)?;
    let update = Transfer { action: op.access.action, into: op.dst, ..load };
    update.perform::<Portable>(&window.targets::<Portable>(update, &mut addresses, wave.exec()), wave, op, context)
}

/// An atomic on one counter, made once for the wavefront.
pub(super) fn update_counter(
    (window, address): (Window, u32),
    (atomic, value): (Atomic, u32),
    wave: &mut Wave,
    op: &MicroOp,
    context: &mut Context,
) -> Flow {
    let shape = Transfer { action: Action::Atomic(atomic), bytes: 4, from: STAGING_ROW, into: op.dst };
    let mut addresses = Lanes::splat(address);
    let targets = window.targets::<Portable>(shape, &mut addresses, wave.exec());
    let attempt = Transfer::for_wavefront(atomic, value, targets, wave, op, context);
    context.finish(attempt)
}

/// `ds_append` and `ds_consume`. In LDS, M0 holds the counter's address.
pub(super) fn count_lanes(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let offset = op.instruction().imm as u32;
    let counter = match op.has(Flags::GDS) {
        true => (Window::gds(wave), offset),
        false => (Window::whole(context), field(wave.m0(), 0, 16) + offset),
    };
    let atomic = if op.instruction().op == Op::DsAppend { Atomic::Add } else { Atomic::Sub };
    update_counter(counter, (atomic, wave.exec().count_ones()), wave, op, context)
}

/// The operand `lds_direct`. M0 has its address, then two bits of size and one for a sign.
pub(in crate::semantics) fn read_lds_direct(
    wave: &mut Wave,
    op: &MicroOp,
    context: &mut Context,
) -> Result<u32, Box<crate::state::fault::FaultCause>> {
    let m0 = wave.m0();
    let lane = first_lane(wave.exec());
    let load = Transfer { action: Action::Load, bytes: 1 << field(m0, 16, 2).min(2), from: 0, into: STAGING_ROW };
    let mut addresses = Lanes::splat(field(m0, 0, 16));
    let targets = Window::whole(context).targets::<Portable>(load, &mut addresses, 1 << lane);
    load.perform::<Portable>(&targets, wave, op, context)?;
    let value = wave.row(STAGING_ROW)[lane];
    Ok(if field(m0, 18, 1) == 0 { value } else { signed_field(value as i32, 0, 8 * load.bytes) as u32 })
}
