//! Moves a kernel's private variables to LDS, one copy for each work-item, where that costs no occupancy.
//!
//! Only a variable that is indexed at run time and is no plain short array moves: the others do better in registers.
//! Its address must go nowhere but into accesses, so one that `is.shared` or `is.private` observes stays private.

use gcnsim_ir::*;
use gcnsim_isa::MAX_GROUP_ITEMS;
use gcnsim_launch::abi::packet;
use gcnsim_object::Os;

use super::bind::Names;
use super::plan::{FramePlan, SIZE_ATTRIBUTE, item};
use crate::prepare::stack::alloca_bytes;
use crate::utils::emit::{Emit, at_start, edit};

const WAVES_PER_UNIT: u64 = 40;
const BARRIERS_PER_UNIT: u64 = 16;
/// The longest array that counts as fit for registers.
const SHORT_ARRAY: u64 = 32;

pub(super) fn move_to_lds(module: &mut Module, target: &Target, plan: &mut FramePlan) {
    let kernel = &module[plan.entry];
    let launch_adds_lds = plan.addresses.keys().any(|&variable| module.is_dynamic_lds(variable))
        || kernel.params.iter().any(|param| param.ty == Type::PTR_LDS);
    let knows_group_size = target.os == Os::Hsa || kernel.reqd_work_group_size.is_some();
    if !kernel.convention.is_kernel() || kernel.attributes.has(SIZE_ATTRIBUTE) || launch_adds_lds || !knows_group_size {
        return;
    }
    let items = u64::from(kernel.max_group_items().unwrap_or(MAX_GROUP_ITEMS).clamp(1, MAX_GROUP_ITEMS));
    let budget = budget(target, items, plan.bytes);
    // Counting each variable at its raised alignment keeps a kernel from moving what LLVM would find no room for.
    let padded = plan.addresses.keys().map(|&variable| item(module, variable).raised());
    let mut used = padded.map(|item| item.size.next_multiple_of(item.align)).sum::<u64>().max(plan.bytes);
    let (owners, candidates) = candidates(module, kernel);
    let mut moved = SecondaryMap::<InstId, Option<(GlobalId, u64)>>::new();
    let mut names = None;
    for alloca in candidates {
        let inst = &module[plan.entry][alloca];
        let (&Op::Alloca { align, .. }, Some(bytes)) = (&inst.op, alloca_bytes(module, inst)) else { continue };
        if bytes > budget {
            continue;
        }
        let stride = bytes.next_multiple_of(align.into());
        let end = used.next_multiple_of(align.into()) + stride * items;
        if end > budget {
            continue;
        }
        used = end;
        let kernel = &module[plan.entry];
        let name = format!("{}.{}", kernel.name, kernel.names[alloca].as_deref().unwrap_or("private"));
        let name = names.get_or_insert_with(|| Names::new(module)).fresh(name);
        let ty = module.types.array(Type::I8, stride * items);
        let poison = module.constants.intern(ty, Constant::Poison);
        let variable =
            module.globals.push(Global { align: Some(align), ..Global::new(name, Space::LDS, ty, Some(poison)) });
        let address = plan.bytes.next_multiple_of(align.into());
        plan.addresses.insert(variable, address);
        plan.bytes = address + stride * items;
        moved[alloca] = Some((variable, stride));
    }
    if names.is_some() {
        redirect(module, plan.entry, &owners, &moved);
    }
}

/// The most LDS that leaves room for as many workgroups on a compute unit as `bytes` does.
fn budget(target: &Target, items: u64, bytes: u64) -> u64 {
    let total = u64::from(target.processor.lds_limit());
    let waves = items.div_ceil(64);
    let by_waves = if waves == 1 { WAVES_PER_UNIT } else { (WAVES_PER_UNIT / waves).min(BARRIERS_PER_UNIT) };
    let granule = target.processor.lds_granule().into();
    let groups = by_waves.min(total / bytes.max(1).next_multiple_of(granule)).max(1);
    total / groups / granule * granule
}

fn is_short_array(types: &Types, ty: Type) -> bool {
    let mut element = ty;
    let mut count = 1u64;
    while let TypeKind::Array { .. } | TypeKind::Vector { .. } = types[element]
        && let Some((inner, _)) = types.member(element, 0)
    {
        count = count.saturating_mul(types.member_count(element));
        element = inner;
    }
    !types.is_aggregate(element) && (count <= SHORT_ARRAY || types.size(ty) <= 4 * SHORT_ARRAY)
}

type Owners = SecondaryMap<InstId, Option<InstId>>;

/// The alloca that each pointer is derived from, and the allocas that may move.
fn candidates(module: &Module, kernel: &Function) -> (Owners, Vec<InstId>) {
    let mut owners = Owners::new();
    let is_alloca = |&id: &InstId| match kernel[id].op {
        Op::Alloca { allocated, .. } => kernel[id].ty == Type::PTR_PRIVATE && !is_short_array(&module.types, allocated),
        _ => false,
    };
    let mut allocas: Vec<_> = kernel[kernel.entry_block()].insts.iter().copied().filter(is_alloca).collect();
    if allocas.is_empty() {
        return (owners, allocas);
    }
    allocas.iter().for_each(|&alloca| owners[alloca] = Some(alloca));
    let owner = |owners: &Owners, value| if let Value::Inst(id) = value { owners[id] } else { None };
    let mut indexed = EntitySet::new();
    let mut pinned = EntitySet::new();
    for &id in Cfg::new(kernel).reverse_postorder().iter().flat_map(|&block| &kernel[block].insts) {
        if let Op::Gep { base, ref indices, .. } = kernel[id].op
            && let Some(alloca) = owner(&owners, base)
            && kernel[id].ty == Type::PTR_PRIVATE
            && kernel[id].flags.has(Flags::INBOUNDS)
        {
            owners[id] = Some(alloca);
            if indices.iter().any(|&index| module.as_int(index).is_none()) {
                indexed.insert(alloca);
            }
        }
    }
    for id in kernel.inst_ids().filter(|&id| owners[id].is_none()) {
        let mut pin = |value| {
            owner(&owners, value).map(|alloca| pinned.insert(alloca));
        };
        match kernel[id].op {
            ref op if kernel[id].flags.has(Flags::VOLATILE) => op.for_each_operand(pin),
            Op::Store { value, .. } => pin(value),
            Op::Load { .. } | Op::Intrinsic { intrinsic: Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, .. } => {}
            Op::Intrinsic { intrinsic: Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset, .. } => {}
            ref op => op.for_each_operand(pin),
        }
    }
    allocas.retain(|&alloca| indexed.contains(alloca) && !pinned.contains(alloca));
    (owners, allocas)
}

/// The work-item's number within its workgroup.
fn flat_item_id(e: &Emit) -> Value {
    let required = e.raw().function().reqd_work_group_size;
    let size = |axis: usize| match required {
        Some(size) => e.i32(size[axis]),
        None => {
            let packet = e.call_as(Intrinsic::DispatchPtr, Type::PTR_CONSTANT, &[]);
            let field = e.offset(packet, (packet::GROUP_SIZE + 2 * axis) as u64);
            e.resize(e.load(Type::I16, field, 2, Flags::INVARIANT), Type::I32)
        }
    };
    let [x, y, z] = [Intrinsic::WorkitemIdX, Intrinsic::WorkitemIdY, Intrinsic::WorkitemIdZ]
        .map(|intrinsic| e.call_as(intrinsic, Type::I32, &[]));
    e.add(e.mul(e.add(e.mul(z, size(1)), y), size(0)), x)
}

fn redirect(
    module: &mut Module,
    kernel: FuncId,
    owners: &Owners,
    moved: &SecondaryMap<InstId, Option<(GlobalId, u64)>>,
) {
    let item = at_start(module, kernel, flat_item_id);
    edit(module, kernel, |e, id, inst| {
        if let Some((variable, stride)) = moved[id] {
            let base = e.raw().global_address(variable);
            return Rewrite::Replace(e.offset(base, e.mul(item, stride)));
        }
        if owners[id].is_some_and(|alloca| moved[alloca].is_some()) {
            e.raw().function_mut()[id].ty = Type::PTR_LDS;
        }
        match &inst.op {
            Op::Intrinsic { intrinsic: Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, .. } => Rewrite::Remove,
            _ => Rewrite::Keep,
        }
    });
}
