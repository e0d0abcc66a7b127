//! Removes the instructions that no effect depends on.

use gcnsim_ir::*;

use super::queries::as_inst;

pub(super) fn run(func: &mut Function) {
    let mut work: Vec<_> = func.inst_ids().filter(|&id| func[id].has_side_effects()).collect();
    let mut live = EntitySet::with_capacity(func.insts.len());
    while let Some(id) = work.pop() {
        if live.insert(id) {
            func[id].op.for_each_operand(|operand| work.extend(as_inst(operand)));
        }
    }
    for &block in &func.order {
        func.blocks[block].insts.retain(|&id| live.contains(id));
    }
}
