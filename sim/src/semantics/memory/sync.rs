//! Global wave sync and `ds_ordered_count`.
//!
//! A wavefront that has to wait executes its instruction again and again, so a deadlock meets the step limit.

use gcnsim_isa::{Atomic, Op, Op::*};

use super::lds::{Window, update_counter};
use crate::host::lanes::first_lane;
use crate::semantics::field;
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::state::global_share::Resource;
use crate::state::wave::Wave;

const RESOURCES: u32 = 64;

pub(super) fn handler(op: Op) -> Option<Handler> {
    match op {
        DsGwsInit | DsGwsSemaV | DsGwsSemaBr | DsGwsSemaP | DsGwsSemaReleaseAll | DsGwsBarrier => Some(synchronise),
        DsOrderedCount => Some(count_in_order),
        _ => None,
    }
}

fn wait(op: &MicroOp, context: &mut Context) -> Flow {
    context.polled = true;
    context.jump_to(op.decoded.index)
}

fn first_value(wave: &Wave, op: &MicroOp) -> u32 {
    op.src[0].lane(wave, 0, first_lane(wave.exec()))
}

fn synchronise(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let mut share = context.environment.share();
    let number = (field(wave.m0(), 16, 6) + op.instruction().imm as u32) % RESOURCES;
    let resource = share.resources.entry(number).or_default();
    let value = first_value(wave, op);
    let ticket = wave.sync_ticket.take();
    if ticket.is_some_and(|ticket| ticket != resource.releases) {
        return Flow::Next;
    }
    match op.instruction().op {
        DsGwsInit => resource.count = value,
        DsGwsSemaV => resource.count = resource.count.saturating_add(1),
        DsGwsSemaBr => resource.count = resource.count.saturating_add(value),
        DsGwsSemaReleaseAll => resource.releases += 1,
        DsGwsSemaP if resource.count > 0 => resource.count -= 1,
        // The last to arrive sets the count for the next round.
        DsGwsBarrier if ticket.is_none() && resource.count == 0 => {
            *resource = Resource { count: value, releases: resource.releases + 1 };
        }
        opcode => {
            resource.count -= u32::from(opcode == DsGwsBarrier && ticket.is_none());
            wave.sync_ticket = Some(resource.releases);
            return wait(op, context);
        }
    }
    Flow::Next
}

/// Wavefronts take turns in the order of their launch, and one keeps its turn until it says that it is done.
fn count_in_order(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let environment = context.environment;
    let controls = op.instruction().imm as u32;
    if environment.share().turn != (wave.group, wave.index) {
        return wait(op, context);
    }
    let is_done = field(controls, 9, 1) != 0;
    let swaps = field(controls, 12, 1) != 0;
    let change = (if swaps { Atomic::Swap } else { Atomic::Add }, first_value(wave, op));
    let flow = update_counter((Window::gds(wave), controls & 0xfc), change, wave, op, context);
    if is_done {
        let is_last = wave.index + 1 == environment.prepared().waves_in_group(environment.grid().group_id(wave.group));
        environment.share().turn = if is_last { (wave.group + 1, 0) } else { (wave.group, wave.index + 1) };
    }
    flow
}
