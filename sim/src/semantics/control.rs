//! Branches, calls, the fork stack, barriers, and the ways in which a wavefront ends.

use gcnsim_isa::Op;
use gcnsim_isa::Op::*;

use super::nothing;
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::state::fault::FaultCause;
use crate::state::program::END;
use crate::state::wave::{Wave, slot};

/// Where MODE keeps the depth of the fork stack.
const STACK_POINTER_SHIFT: u32 = 29;
/// What `llvm.debugtrap` raises. With no debugger attached, the driver's handler returns at once.
const DEBUG_TRAP: i32 = 3;

pub(super) fn handler(op: Op) -> Option<Handler> {
    Some(match op {
        SBranch => |_, _, _| Flow::Branch,
        SCbranchScc0 => |wave, _, _| branch_if(!wave.scc),
        SCbranchScc1 => |wave, _, _| branch_if(wave.scc),
        SCbranchVccz => |wave, _, _| branch_if(wave.vcc() == 0),
        SCbranchVccnz => |wave, _, _| branch_if(wave.vcc() != 0),
        SCbranchExecz => |wave, _, _| branch_if(wave.exec() == 0),
        SCbranchExecnz => |wave, _, _| branch_if(wave.exec() != 0),
        // No debugger sets the bits that these test.
        SCbranchCdbgsys | SCbranchCdbguser | SCbranchCdbgsysOrUser | SCbranchCdbgsysAndUser => nothing,
        SSetpcB64 | SRfeB64 | SRfeRestoreB64 => |wave, op, context| jump(op.src[0].qword(wave), context),
        SCallB64 => |wave, op, context| {
            wave.set_pair(op.sdst, return_address(op, context));
            Flow::Branch
        },
        SSwappcB64 => |wave, op, context| {
            let flow = call(op.src[0].qword(wave), context);
            if flow == Flow::Jump {
                wave.set_pair(op.sdst, return_address(op, context));
            }
            flow
        },
        SCbranchIFork => |wave, op, context| {
            let target = op.instruction().branch_target(base(context) + op.decoded.pc).unwrap_or_default();
            fork(wave, op, context, target)
        },
        SCbranchGFork => |wave, op, context| fork(wave, op, context, op.src[1].qword(wave)),
        SCbranchJoin => join,
        SBarrier => |_, _, _| Flow::Barrier,
        SEndpgm | SEndpgmSaved | SEndpgmOrderedPsDone => |_, _, _| Flow::End,
        SSetkill => |_, op, _| if op.instruction().imm & 1 != 0 { Flow::End } else { Flow::Next },
        SSethalt => |_, op, context| if op.instruction().imm & 1 != 0 { halt(context) } else { Flow::Next },
        SSendmsghalt => |_, _, context| halt(context),
        STrap => |_, op, context| match op.instruction().imm & 0xff {
            DEBUG_TRAP => Flow::Next,
            id => context.stop(FaultCause::Trap(format!("the kernel raised trap {id}"))),
        },
        // A wavefront that has made a hostcall waits here.
        SSleep => |_, _, context| {
            if let Err(error) = context.environment.memory.host.serve() {
                return context.stop(FaultCause::Unsupported(error.message));
            }
            context.polled = true;
            Flow::Next
        },
        SNop | SWaitcnt | SWakeup | SSetprio | SSendmsg | SIcacheInv => nothing,
        SIncperflevel | SDecperflevel | STtracedata => nothing,
        _ => return None,
    })
}

#[inline(always)]
fn branch_if(condition: bool) -> Flow {
    if condition { Flow::Branch } else { Flow::Next }
}

fn base(context: &Context) -> u64 {
    context.environment.program().object().base
}

fn return_address(op: &MicroOp, context: &Context) -> u64 {
    base(context) + op.decoded.pc + u64::from(op.decoded.size)
}

fn call(address: u64, context: &mut Context) -> Flow {
    match context.environment.program().at(address.wrapping_sub(base(context))) {
        Some(decoded) => context.jump_to(decoded.index),
        None => context.stop(FaultCause::WildJump { address }),
    }
}

fn jump(address: u64, context: &mut Context) -> Flow {
    let ends = context.environment.prepared().end == Some(address.wrapping_sub(base(context)));
    if ends { context.jump_to(END) } else { call(address, context) }
}

fn halt(context: &mut Context) -> Flow {
    context.stop(FaultCause::Trap("the wavefront halted itself, and nothing can resume it".into()))
}

/// The entry at the stack pointer: EXEC in a pair of SGPRs, and an address in the next pair.
fn stack_entry(wave: &Wave) -> u8 {
    4 * (wave.mode >> STACK_POINTER_SHIFT) as u8
}

/// The side with fewer lanes runs first, which bounds the stack's depth.
fn fork(wave: &mut Wave, op: &MicroOp, context: &mut Context, target: u64) -> Flow {
    let condition = op.src[0].qword(wave);
    let passing = (wave.exec() & condition, target);
    let failing = (wave.exec() & !condition, return_address(op, context));
    if failing.0 == 0 {
        return jump(target, context);
    } else if passing.0 == 0 {
        return Flow::Next;
    }
    let (now, later) =
        if failing.0.count_ones() < passing.0.count_ones() { (failing, passing) } else { (passing, failing) };
    let entry = stack_entry(wave);
    wave.set_pair(entry, later.0);
    wave.set_pair(entry + 2, later.1);
    wave.mode = wave.mode.wrapping_add(1 << STACK_POINTER_SHIFT);
    wave.set_pair(slot::EXEC, now.0);
    jump(now.1, context)
}

fn join(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    if wave.mode >> STACK_POINTER_SHIFT == op.src[0].dword(wave, 0) {
        return Flow::Next;
    }
    wave.mode = wave.mode.wrapping_sub(1 << STACK_POINTER_SHIFT);
    let entry = stack_entry(wave);
    wave.set_pair(slot::EXEC, wave.pair(entry));
    jump(wave.pair(entry + 2), context)
}
