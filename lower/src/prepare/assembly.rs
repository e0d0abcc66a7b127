//! Inline assembly that has no instruction only hands values on.

use gcnsim_ir::*;
use gcnsim_isa::Result;

use crate::utils::bits::Parts;
use crate::utils::emit::Emit;

pub fn drop_blank(module: &mut Module, func: FuncId) -> Result<()> {
    module.rewrite(func, |b, _, inst| {
        let Op::InlineAsm { asm, args } = &inst.op else { return Ok(Rewrite::Keep) };
        let outputs = gcnsim_inline_asm::forwarded(b, asm, args, inst.ty).map_err(|it| it.or_at(inst.origin.span))?;
        let Some(outputs) = outputs else { return Ok(Rewrite::Keep) };
        let e = Emit::new(b);
        let value = |(ty, source): (Type, Option<Value>)| {
            source.filter(|&source| e.ty(source) == ty).unwrap_or_else(|| e.raw().zero(ty))
        };
        Ok(match outputs.into_iter().map(value).collect::<Parts>()[..] {
            [] => Rewrite::Remove,
            [only] => Rewrite::Replace(only),
            ref all => Rewrite::Replace(e.structure(inst.ty, all)),
        })
    })
}
