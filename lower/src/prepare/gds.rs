//! Gives each variable of GDS its address. All entry points share one layout.

use gcnsim_ir::{Module, Space};
use gcnsim_isa::{Diagnostic, Result};

/// What M0 can give a wavefront.
pub const GDS_BYTES: u32 = 0xfffc;

pub fn lay_out(module: &mut Module) -> Result<()> {
    let variables: Vec<_> =
        module.live_globals().filter(|(_, it)| it.space == Space::REGION).map(|(id, _)| id).collect();
    let mut end = 0u64;
    for id in variables {
        let start = module[id].absolute_address.unwrap_or(end.next_multiple_of(module.global_align(id)));
        end = end.max(start.saturating_add(module.types.size(module[id].ty)));
        if end > GDS_BYTES.into() {
            return Err(Diagnostic::at(module[id].origin.span, format!("the size of GDS exceeds limit {GDS_BYTES}")));
        }
        module[id].absolute_address = Some(start);
    }
    Ok(())
}
