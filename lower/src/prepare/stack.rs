//! Gathers a function's stack objects in its first block, and gives each `byval` argument a copy that the caller makes.

use gcnsim_ir::*;

use crate::utils::emit::{contains, edit};

pub fn run(module: &mut Module) {
    for func in module.definitions() {
        module[func].remove_unreachable_blocks();
        let copies = copy_byval_arguments(module, func);
        gather_allocas(module, func, &copies);
    }
    for func in module.functions.values_mut() {
        func.params.iter_mut().for_each(|param| param.attrs.byval = None);
    }
}

/// The attributes of the argument at `index`, if they say `byval`.
fn byval(module: &Module, callee: Value, site: &CallSite, index: usize) -> Option<(Type, Option<u32>)> {
    let declared = module.as_function(callee).and_then(|callee| module[callee].params.get(index));
    let attrs = declared.map(|param| &param.attrs).into_iter().chain(site.params.get(index));
    attrs.into_iter().find_map(|attrs| Some((attrs.byval?, attrs.align)))
}

fn copy_byval_arguments(module: &mut Module, func: FuncId) -> EntitySet<InstId> {
    let mut copies = EntitySet::new();
    let has_byval = |inst: &Inst| match &inst.op {
        Op::Call { callee, args, site } => (0..args.len()).any(|index| byval(module, *callee, site, index).is_some()),
        _ => false,
    };
    if !contains(&module[func], has_byval) {
        return copies;
    }
    edit(module, func, |e, id, inst| {
        let Op::Call { callee, mut args, mut site } = inst.op.clone() else { return Rewrite::Keep };
        for (index, arg) in args.iter_mut().enumerate() {
            let Some((ty, align)) = byval(&e.raw(), callee, &site, index) else { continue };
            let size = e.raw().types.size(ty);
            let natural = e.raw().types.align(ty) as u32;
            let alloca = Op::Alloca { allocated: ty, count: e.i32(1), align: align.unwrap_or(natural).max(natural) };
            let copy = e.raw().push_inst(alloca, Type::PTR_PRIVATE, Flags::NONE);
            copies.insert(copy);
            let operands = [
                copy.into(),
                *arg,
                e.constant(Type::I64, size),
                e.constant(Type::I1, 0),
                e.i32(natural),
                e.i32(align.unwrap_or(1)),
            ];
            e.call_as(Intrinsic::Memcpy, Type::VOID, &operands);
            *arg = e.cast(CastOp::AddrSpaceCast, copy.into(), e.ty(*arg));
        }
        site.params.iter_mut().for_each(|attrs| attrs.byval = None);
        e.raw().function_mut()[id].op = Op::Call { callee, args, site };
        Rewrite::Keep
    });
    copies
}

/// An alloca in a cycle makes a new object each time round, so it stays, unless it is one of `short_lived`.
pub fn gather_allocas(module: &mut Module, func: FuncId, short_lived: &EntitySet<InstId>) {
    let func = &mut module[func];
    let is_fixed = |inst: &Inst| matches!(inst.op, Op::Alloca { count: Value::Const(_), .. });
    if !func.order[1..].iter().any(|&block| func[block].insts.iter().any(|&id| is_fixed(&func[id]))) {
        return;
    }
    let cycles = Cycles::new(&Cfg::new(func));
    let mut gathered = Vec::new();
    for &block in &func.order {
        let once = cycles.innermost(block).is_none();
        let moves = |id: &mut InstId| is_fixed(&func.insts[*id]) && (once || short_lived.contains(*id));
        gathered.extend(func.blocks[block].insts.extract_if(.., moves));
    }
    let entry = func.entry_block();
    func[entry].insts.splice(..0, gathered);
}

/// Whether the instruction is an alloca that makes objects at run time.
pub fn is_dynamic_alloca(module: &Module, func: &Function, block: BlockId, inst: &Inst) -> bool {
    matches!(inst.op, Op::Alloca { count, .. } if block != func.entry_block() || module.as_int(count).is_none())
}

/// The bytes of an alloca whose count is constant.
pub fn alloca_bytes(module: &Module, inst: &Inst) -> Option<u64> {
    let Op::Alloca { allocated, count, .. } = inst.op else { return None };
    Some(module.types.size(allocated).saturating_mul(module.as_int(count)?.try_into().unwrap_or(u64::MAX)))
}
