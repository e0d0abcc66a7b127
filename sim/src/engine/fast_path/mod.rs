//! Fast paths for plain loads and stores, where every lane is aligned and in range.
//!
//! These are nearly all the accesses that kernels make. One vector test tells whether a fast path applies, and if it
//! does not, the general handler, which is the definition, takes over with nothing done.

pub(super) mod global;
mod lds;
mod private;
mod report;

use gcnsim_isa::{Action, Flags, Format, Processor};

use self::private::PrivateDword;
use crate::host::simd::SimdLevel;
use crate::semantics::micro_op::{Handler, MicroOp};

/// Puts a fast path before the operation's handler, if one suits it.
pub(super) fn install(processor: Processor, simd: SimdLevel, op: &mut MicroOp) {
    if let Some(handler) = handler(processor, simd, op) {
        op.general = std::mem::replace(&mut op.handler, handler);
    }
}

fn handler(processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Option<Handler> {
    let access = op.instruction().info().access?;
    let flags = op.instruction().modifiers.flags;
    if access.half.is_some() || op.polls || flags.intersects(Flags::LDS | Flags::TFE | Flags::IDXEN) {
        return None;
    }
    match op.format {
        Format::Ds => lds::handler(processor, simd, op),
        _ if !matches!(access.action, Action::Load | Action::Store) => None,
        Format::Flat | Format::Global => Some(global::handler(simd, op)),
        Format::Mubuf | Format::Mtbuf if flags.contains(Flags::ADDR64) => Some(global::handler(simd, op)),
        Format::Mubuf if access.bytes == 4 => Some(simd.handler::<PrivateDword>()),
        _ => None,
    }
}
