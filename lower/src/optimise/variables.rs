//! Finds the allocas whose address goes only into plain loads and stores, and those accesses.

use std::collections::BTreeMap;

use gcnsim_ir::*;

use super::queries::as_inst;
use crate::prepare::stack::alloca_bytes;

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub inst: InstId,
    /// In bytes, if it is constant.
    pub offset: Option<i64>,
    pub ty: Type,
    pub align: u32,
}

pub(super) fn find(module: &Module, func: &Function) -> BTreeMap<InstId, Vec<Access>> {
    let is_variable = |&id: &InstId| alloca_bytes(module, &func[id]).is_some();
    let allocas = func[func.entry_block()].insts.iter().copied().filter(is_variable);
    let mut variables: BTreeMap<_, _> = allocas.map(|alloca| (alloca, Vec::new())).collect();
    if variables.is_empty() {
        return variables;
    }
    let mut places = SecondaryMap::<InstId, Option<(InstId, Option<i64>)>>::new();
    variables.keys().for_each(|&alloca| places[alloca] = Some((alloca, Some(0))));
    let mut escaping = Vec::new();
    for &id in Cfg::new(func).reverse_postorder().iter().flat_map(|&block| &func[block].insts) {
        let inst = &func[id];
        let place = |value| places[as_inst(value)?];
        let (pointer, ty, align) = match inst.op {
            Op::Gep { source, base, ref indices }
                if module.types.space(inst.ty).is_some()
                    && let Some((alloca, start)) = place(base) =>
            {
                let step = module.gep_offset(source, indices).filter(|step| step.scaled.is_empty());
                let offset = start.zip(step).map(|(start, step)| i64::from(start.wrapping_add(step.constant) as i32));
                places[id] = Some((alloca, offset));
                continue;
            }
            Op::Load { pointer, align, .. } if !inst.flags.has(Flags::VOLATILE) => (pointer, inst.ty, align),
            Op::Store { value, pointer, align, .. } if !inst.flags.has(Flags::VOLATILE) => {
                escaping.push(value);
                (pointer, module.type_of(func, value), align)
            }
            ref op => {
                op.for_each_operand(|operand| escaping.push(operand));
                continue;
            }
        };
        if let Some((alloca, offset)) = place(pointer) {
            variables.entry(alloca).or_default().push(Access { inst: id, offset, ty, align });
        }
    }
    for (alloca, _) in escaping.into_iter().filter_map(|value| places[as_inst(value)?]) {
        variables.remove(&alloca);
    }
    variables
}
