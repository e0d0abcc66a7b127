//! Which register holds what when a wavefront starts. The compiler and the launch both ask here.

use gcnsim_isa::{Features, Processor};
use gcnsim_object::{Kernel, Place, UserSgpr};

/// User SGPRs come first, then system SGPRs; the work-item ids start at v0. In a shader all of them follow its
/// arguments, and the first user SGPR is aligned to its size.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EntryRegisters {
    /// Each enabled value, with its first SGPR.
    pub user: Vec<(UserSgpr, u16)>,
    /// The first of the preloaded arguments.
    pub preloaded: u16,
    pub group_id: [Option<u16>; 3],
    pub group_info: Option<u16>,
    pub wave_offset: Option<u16>,
    /// VGPRs. Where the ids are packed they share one, and each has ten bits.
    pub item_id: [Option<u16>; 3],
    pub are_ids_packed: bool,
    /// One more than the last register that the launch sets.
    pub sgprs: u16,
    pub vgprs: u16,
}

fn take(next: &mut u16, count: u16) -> u16 {
    std::mem::replace(next, next.saturating_add(count))
}

impl EntryRegisters {
    pub fn of(kernel: &Kernel, cpu: Processor) -> Self {
        let (mut sgprs, mut vgprs): (u16, u16) = (if kernel.leading_sgprs.is_some() { 2 } else { 0 }, 0);
        for scalar in kernel.split_arguments.iter().flatten().flatten() {
            let next = if scalar.registers.is_vector() { &mut vgprs } else { &mut sgprs };
            *next = (*next).max(scalar.registers.range().end as u16);
        }
        let whole = if kernel.split_arguments.is_none() { kernel.parameters.as_deref() } else { None };
        for parameter in whole.unwrap_or_default() {
            let dwords = u16::try_from(parameter.size.div_ceil(4)).unwrap_or(u16::MAX);
            match parameter.place {
                Place::Sgpr(first) => sgprs = sgprs.max(first.saturating_add(dwords)),
                Place::Vgpr(first) => vgprs = vgprs.max(first.saturating_add(dwords)),
                Place::Offset(_) => {}
            }
        }
        let descriptor = &kernel.descriptor;
        let mut user = Vec::new();
        for value in UserSgpr::ALL.into_iter().filter(|value| descriptor.user_sgprs.contains(value)) {
            sgprs = sgprs.checked_next_multiple_of(value.dwords()).unwrap_or(u16::MAX);
            user.push((value, take(&mut sgprs, value.dwords())));
        }
        let preloaded = take(&mut sgprs, descriptor.preloaded.len() as u16);
        sgprs = sgprs.max(descriptor.user_sgpr_count);
        let mut system = |enabled: bool| enabled.then(|| take(&mut sgprs, 1));
        let group_id = descriptor.group_id.map(&mut system);
        let group_info = system(descriptor.group_info);
        let wave_offset = system(descriptor.wave_offset && !cpu.has(Features::ARCHITECTED_FLAT_SCRATCH));
        let are_ids_packed = cpu.has(Features::PACKED_TID);
        let first_id = vgprs;
        let item_id = [0, 1, 2].map(|axis| {
            (axis < descriptor.item_id_vgprs)
                .then(|| if are_ids_packed && axis > 0 { first_id } else { take(&mut vgprs, 1) })
        });
        EntryRegisters { user, preloaded, group_id, group_info, wave_offset, item_id, are_ids_packed, sgprs, vgprs }
    }

    pub fn user_sgpr(&self, value: UserSgpr) -> Option<u16> {
        self.user.iter().find(|(enabled, _)| *enabled == value).map(|&(_, first)| first)
    }
}
