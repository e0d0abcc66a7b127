//! Puts the instructions of inline assembly in their places.

use crate::mir::{Function, Inst, Kind};

pub fn expand(code: &mut Function) {
    for block in code.blocks.values_mut() {
        let mut out = Vec::with_capacity(block.insts.len());
        for inst in std::mem::take(&mut block.insts) {
            let Kind::InlineAssembly(number) = inst.kind else {
                out.push(inst);
                continue;
            };
            let verbatim =
                code.inline_assembly[number].iter().map(|&asm| Inst { kind: Kind::Verbatim, asm, ..inst.clone() });
            out.extend((inst.asm.imm > 0).then(|| Inst { kind: Kind::Plain, ..inst.clone() }));
            out.extend(verbatim);
        }
        block.insts = out;
    }
}
