//! FLAT, global and scratch instructions. A flat address is in LDS or private memory if its high half says so.

use gcnsim_isa::{Action, Features, Flags, Format, Instruction, Register};
use gcnsim_object::address_map::{PRIVATE_APERTURE, SCRATCH, SHARED_APERTURE};

use super::Attempt;
use super::descriptor::{Layout, Range, Swizzle};
use super::lds::Window;
use super::transfer::{STAGING_ROW, Targets, Transfer, finish_load};
use crate::host::lanes::Lanes;
use crate::host::simd::{Simd, SimdLevel};
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::semantics::routine::Routine;
use crate::state::observer::Space;
use crate::state::wave::Wave;

pub(super) fn handler(simd: SimdLevel, op: &mut MicroOp) -> Handler {
    if op.has(Flags::LDS) {
        op.dst = STAGING_ROW;
    }
    simd.handler::<General>()
}

/// Where the wavefront's private memory starts. Before gfx9 the register holds its distance in units of 256 bytes.
fn private_base(wave: &Wave, context: &Context) -> u64 {
    let processor = context.environment.processor;
    let register = Register::FLAT_SCRATCH.number(processor).map_or(0, |slot| wave.pair(slot as u8));
    if processor.has(Features::FLAT_SCRATCH_IS_POINTER) {
        register
    } else {
        SCRATCH + u64::from((register >> 32 << 8) as u32)
    }
}

/// The sum of a 64-bit number in every lane and another.
#[inline(always)]
fn add(low: &Lanes, high: &Lanes, addend: u64) -> [Lanes; 2] {
    let sum = low.apply(|low| low.wrapping_add(addend as u32));
    let carried = |lane: usize| high[lane].wrapping_add((sum[lane] < low[lane]).into());
    [sum, Lanes::from_fn(|lane| carried(lane).wrapping_add((addend >> 32) as u32))]
}

struct General;

impl Routine for General {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let attempt = access::<S>(wave, op, context);
        context.finish(attempt)
    }
}

#[inline(always)]
fn access<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
    let instruction = op.instruction();
    let exec = wave.exec();
    let address = &op.src[Instruction::ADDRESS];
    let base = op.src[Instruction::BASE].qword(wave);
    let is_wide = matches!(instruction.src[Instruction::BASE], gcnsim_isa::Operand::None);
    let pages = if is_wide { address.copy::<S>(wave, 1) } else { Lanes::ZERO };
    let in_aperture = |aperture: u64| S::mask(|lane| pages[lane] == (aperture >> 32) as u32) & exec;
    let (shared, private) = match op.format {
        Format::Flat => (in_aperture(SHARED_APERTURE), in_aperture(PRIVATE_APERTURE)),
        Format::Scratch => (0, exec),
        _ => (0, 0),
    };
    let [mut low, high] = add(&address.copy::<S>(wave, 0), &pages, base.wrapping_add_signed(instruction.imm.into()));
    let transfer = Transfer::of::<S>(wave, op);
    let targets =
        Targets { space: Space::Global, lanes: exec & !shared & !private, out_of_range: 0, low: &low, high: &high };
    transfer.perform::<S>(&targets, wave, op, context)?;
    if private != 0 {
        let has_element_size = context.environment.has(Features::SWIZZLE_ELEMENT_SIZE);
        let element_bytes = if has_element_size { context.environment.prepared().private_element_bytes } else { 4 };
        let layout = Layout {
            base: private_base(wave, context),
            stride: 0,
            swizzle: Some(Swizzle::private(element_bytes)),
            range: Range::Unchecked,
            lanes: private,
            refused: 0,
            indices: &Lanes::INDICES,
            offsets: &low,
            pages: &Lanes::ZERO,
        };
        layout.perform::<S>(transfer, false, wave, op, context)?;
    }
    if shared != 0 {
        let targets = Window::lds(wave, context).by_dwords().targets::<S>(transfer, &mut low, shared);
        transfer.perform::<S>(&targets, wave, op, context)?;
    }
    finish_load::<S>(wave, op);
    if op.has(Flags::LDS) && transfer.action == Action::Load {
        return Window::exchange(Action::Store, wave, op, context);
    }
    Ok(())
}
