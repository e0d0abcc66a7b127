//! Keeps the variables of a function that is marked `optnone` in memory, where a debugger always finds them.

use gcnsim_ir::*;

pub fn run(module: &mut Module) {
    for func in module.functions.values_mut().filter(|func| func.attributes.has("optnone")) {
        for id in func.inst_ids().collect::<Vec<_>>() {
            let (Op::Load { pointer, .. } | Op::Store { pointer, .. }) = func[id].op else { continue };
            let source = |&value: &Value| match value {
                Value::Inst(id) if let Op::Gep { base: from, .. } | Op::Cast { value: from, .. } = func[id].op => {
                    Some(from)
                }
                _ => None,
            };
            // A chain in unreachable code may be a circle.
            let root = std::iter::successors(Some(pointer), source).take(64).last();
            if matches!(root, Some(Value::Inst(root)) if matches!(func[root].op, Op::Alloca { .. })) {
                func[id].flags |= Flags::VOLATILE;
            }
        }
    }
}
