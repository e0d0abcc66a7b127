//! The LDS access that a wavefront is about to make, as the banks will see it.

use std::collections::BTreeSet;

use gcnsim_isa::{Flags, Format, WAVE_LANES};
use gcnsim_sim::banks::{Access, Banks, Cost, Phase, Shape};
use gcnsim_sim::{AccessKind, Machine, MemoryAccess, Observer, Space, View, WaveState, Workgroup, lanes_of};

#[derive(Clone, Debug)]
pub struct LdsAccess {
    pub banks: Banks,
    /// Of all its parts: a `read2` or `write2` has two.
    pub phases: Vec<Phase>,
    pub cost: Cost,
    /// Each active lane's address in the first part.
    pub addresses: [Option<u32>; WAVE_LANES],
}

impl LdsAccess {
    /// The byte address of each dword that it reaches.
    pub fn dwords(&self) -> BTreeSet<u32> {
        self.phases.iter().flat_map(|phase| phase.banks.iter().flatten()).map(|request| request.address).collect()
    }
}

pub(super) fn of<'a>(view: &View, access: &MemoryAccess<'a>) -> Option<Access<'a>> {
    (access.space == Space::Lds).then(|| Access {
        banks: Banks::of(view.environment.program().processor()),
        shape: Shape::of(view.decoded.instruction.op),
        exec: access.lanes,
        addresses: &access.low.0,
    })
}

#[derive(Default)]
struct Trial {
    access: Option<LdsAccess>,
    /// What a flat instruction overwrites in global memory.
    overwritten: Vec<(u64, Vec<u8>)>,
}

impl Observer for Trial {
    fn access(&mut self, view: &View, access: &MemoryAccess) {
        if let Some(part) = of(view, access) {
            let whole = self.access.get_or_insert_with(|| LdsAccess {
                banks: part.banks.serving(part.shape),
                phases: Vec::new(),
                cost: Cost::default(),
                addresses: std::array::from_fn(|lane| ((part.exec >> lane) & 1 == 1).then(|| part.addresses[lane])),
            });
            whole.phases.extend(part.phases());
            whole.cost += part.cost();
        } else if access.space == Space::Global && access.kind != AccessKind::Read {
            for address in lanes_of(access.lanes).map(|lane| access.address(lane)) {
                let mut old = vec![0; access.bytes as usize];
                if view.environment.memory().read(address, &mut old) {
                    self.overwritten.push((address, old));
                }
            }
        }
    }
}

/// Tries the wavefront's next instruction on a copy of its workgroup.
pub(super) fn preview(machine: &Machine, group: &Workgroup, wave: usize) -> Option<LdsAccess> {
    let instruction = &machine.next_instruction(&group.waves[wave])?.instruction;
    if !matches!(instruction.info().format(), Format::Ds | Format::Flat) || instruction.has(Flags::GDS) {
        return None;
    }
    let mut group = group.clone();
    let mut trial = Trial::default();
    if group.waves[wave].state() == WaveState::AtBarrier {
        group.waves = vec![group.waves[wave].clone()];
        machine.release_barrier(&mut group, None);
    }
    let wave = wave.min(group.waves.len() - 1);
    machine.step(&mut group, wave, Some(&mut trial));
    let is_undone = trial.overwritten.iter().rev().all(|(address, old)| machine.memory().write(*address, old));
    debug_assert!(is_undone, "what could be read can be written");
    trial.access
}
