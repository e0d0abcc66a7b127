//! Moves what a loop computes the same each time to before the loop.

use gcnsim_ir::*;

use super::queries::{as_inst, is_repeatable};

/// Each value that leaves a loop holds a register throughout it.
const MOST_PER_LOOP: u32 = 48;
/// How many nested loops a value leaves at most, which keeps the time linear.
const MOST_LEVELS: usize = 8;

pub fn run(module: &mut Module, id: FuncId) {
    let cfg = Cfg::new(&module[id]);
    let cycles = Cycles::new(&cfg);
    if cycles.cycles.is_empty() {
        return;
    }
    let dominators = Dominators::new(&cfg);
    // The block that dominates a loop, if that runs no more often than the loop's surroundings.
    let landing = |cycle: CycleId| {
        if !cycles[cycle].reducible {
            return None;
        }
        let block = dominators.immediate(cycles[cycle].header)?;
        cycles.innermost(block).is_none_or(|outer| cycles.contains(outer, cycles[cycle].header)).then_some(block)
    };
    let mut homes = module[id].inst_blocks();
    let mut counts = SecondaryMap::<CycleId, u32>::new();
    for &block in cycles.order() {
        let Some(innermost) = cycles.innermost(block) else { continue };
        for inst in std::mem::take(&mut module[id][block].insts) {
            let func = &module[id];
            let mut home = block;
            if counts[innermost] < MOST_PER_LOOP && may_run_early(module, func, &func[inst]) {
                let sources: Vec<_> =
                    func[inst].op.operands().into_iter().filter_map(|operand| homes[as_inst(operand)?]).collect();
                let outwards = std::iter::successors(Some(block), |&inner| cycles.innermost(inner).and_then(landing));
                let is_ready = |&above: &BlockId| sources.iter().all(|&source| dominators.dominates(source, above));
                home = outwards.skip(1).take(MOST_LEVELS).take_while(is_ready).last().unwrap_or(block);
            }
            let insts = &mut module[id][home].insts;
            insts.insert(insts.len() - usize::from(home != block), inst);
            counts[innermost] += u32::from(home != block);
            homes[inst] = Some(home);
        }
    }
}

fn may_run_early(module: &Module, func: &Function, inst: &Inst) -> bool {
    use Intrinsic::{DispatchPtr, ImplicitArgPtr, KernargSegmentPtr, PsLive, SoftWqm, Wqm};
    let op_of = |value| as_inst(value).map(|id| &func[id].op);
    match inst.op {
        Op::Load { pointer, .. } => {
            let base = match op_of(pointer) {
                Some(Op::Gep { base, indices, .. }) if module.as_int(indices[0]).is_some() => *base,
                _ => pointer,
            };
            let is_always_there = matches!(
                op_of(base),
                Some(Op::Intrinsic { intrinsic: DispatchPtr | ImplicitArgPtr | KernargSegmentPtr, .. })
            );
            is_always_there && !inst.has_side_effects()
        }
        Op::Intrinsic { intrinsic: Wqm | SoftWqm | PsLive, .. } => false,
        _ => is_repeatable(module, func, inst),
    }
}
