//! Outside HSA and PAL, LLVM leaves it to the loader to place external LDS variables and to fill in `groupstaticsize`.

use std::collections::{BTreeMap, BTreeSet};

use gcnsim_isa::{Diagnostic, Result};

use super::image::{Image, LdsReference};
use crate::format::elf::{self, Definition, RelocationKind};
use crate::{Kernel, LdsVariable};

/// Each entry point gets the variables that its own code names, after its static frame. Where a callee names any,
/// there can be only one address for each, so all entry points share one layout. `kernels` are in order of address.
///
/// Gives [`CodeObject::lds_ends`](super::CodeObject).
pub(super) fn resolve(
    file: &elf::File,
    image: &mut Image,
    kernels: &mut [Kernel],
    ends: &[u64],
) -> Result<BTreeMap<String, Vec<u64>>> {
    let references = std::mem::take(&mut image.lds_references);
    let mut by_owner: BTreeMap<Option<usize>, Vec<&LdsReference>> = BTreeMap::new();
    for reference in &references {
        let owner = kernels.partition_point(|kernel| kernel.entry <= reference.address).checked_sub(1);
        by_owner.entry(owner.filter(|&index| reference.address < ends[index])).or_default().push(reference);
    }
    let mut lds_ends = BTreeMap::new();
    if by_owner.contains_key(&None) {
        lay_out(file, image, kernels, &references.iter().collect::<Vec<_>>())?;
        return Ok(lds_ends);
    }
    for index in 0..kernels.len() {
        let references = by_owner.remove(&Some(index)).unwrap_or_default();
        lay_out(file, image, &mut kernels[index..=index], &references)?;
        let is_the_end = |it: &&LdsReference| {
            let is_low_half = it.relocation.kind != RelocationKind::Abs32Hi;
            is_low_half && it.variable.is_none_or(|symbol| file.symbols[symbol].size == 0)
        };
        if references.iter().all(is_the_end) {
            lds_ends.insert(kernels[index].name.clone(), references.iter().map(|it| it.address).collect());
        }
    }
    Ok(lds_ends)
}

fn lay_out(file: &elf::File, image: &mut Image, kernels: &mut [Kernel], references: &[&LdsReference]) -> Result<()> {
    const MAX_NAMED_VARIABLES: usize = 1024;
    let named: BTreeSet<usize> = references.iter().filter_map(|reference| reference.variable).collect();
    let (dynamic, sized): (Vec<usize>, Vec<usize>) = named.iter().partition(|&&index| file.symbols[index].size == 0);
    let mut end = kernels.iter().map(|kernel| kernel.descriptor.lds_bytes).max().unwrap_or(0);
    let mut allocate = |size: u64, align: u64| {
        let start = u64::from(end).checked_next_multiple_of(align.max(1));
        let new_end = start.and_then(|start| u32::try_from(start.checked_add(size)?).ok());
        end = new_end.ok_or_else(|| Diagnostic::new("the size of the LDS symbols exceeds limit"))?;
        Ok(end - size as u32)
    };
    let mut offsets = BTreeMap::new();
    for index in sized {
        offsets.insert(index, allocate(file.symbols[index].size, file.symbols[index].value)?);
    }
    let static_bytes = allocate(0, dynamic.iter().map(|&index| file.symbols[index].value).max().unwrap_or(1))?;
    offsets.extend(dynamic.into_iter().map(|index| (index, static_bytes)));
    for reference in references {
        let value = reference.variable.map_or(static_bytes, |index| offsets[&index]);
        image.patch(reference.address, &reference.relocation, value.into())?;
    }
    // The names only decorate reports, and a file must not multiply them without bound.
    let is_modest = offsets.len() * kernels.len() <= MAX_NAMED_VARIABLES;
    for kernel in kernels {
        kernel.descriptor.lds_bytes = static_bytes;
        kernel.lds_variables.extend(offsets.iter().filter(|_| is_modest).map(|(&index, &offset)| {
            let symbol = &file.symbols[index];
            LdsVariable { name: symbol.name.to_string(), offset, size: symbol.size as u32 }
        }));
    }
    Ok(())
}

/// `.AMDGPU.config` rounds a kernel's LDS to the granule. The structs that LLVM packed it into give the exact size,
/// unless there are other variables, which could lie in the same granule.
pub(super) fn refine_sizes(file: &elf::File, granule: u32, kernels: &mut [Kernel]) {
    let all = file.symbols.iter().filter(|symbol| symbol.definition == Definition::Lds && symbol.size > 0);
    let structs: BTreeMap<&str, (u64, u64)> = all.map(|symbol| (&*symbol.name, (symbol.size, symbol.value))).collect();
    if structs.keys().any(|name| !name.starts_with("llvm.amdgcn.")) {
        return;
    }
    let shared = structs.get("llvm.amdgcn.module.lds").map_or(0, |&(size, _)| size);
    for kernel in kernels {
        let &(own, align) = structs.get(format!("llvm.amdgcn.kernel.{}.lds", kernel.name).as_str()).unwrap_or(&(0, 1));
        let with_shared = shared.checked_next_multiple_of(align.max(1)).and_then(|start| start.checked_add(own));
        let rounded = u64::from(kernel.descriptor.lds_bytes);
        let fits = |size: &u64| size.checked_next_multiple_of(granule.into()) == Some(rounded);
        if let Some(size) = with_shared.filter(fits).or(Some(own).filter(fits)) {
            kernel.descriptor.lds_bytes = size as u32;
        }
    }
}
