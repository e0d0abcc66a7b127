//! Register allocation, one bank at a time.
//!
//! Virtual registers that copies connect are joined into webs, and each web takes the first registers that are free
//! wherever its cells are live. If some find none, the webs are placed again, the most densely used first and with a
//! few registers held back; those left over live in slots, and use the held registers around each instruction.

mod liveness;
mod occupancy;
mod spill;
mod webs;

use gcnsim_isa::{Diagnostic, Instruction, Processor, Result};

use self::occupancy::Occupancy;
use self::webs::{Web, Webs};
use crate::mir::convention::{self, SET_ASIDE};
use crate::mir::{Bank, Function, Inst, Kind, Role, Slice, VCC};

/// Enough for the operands of any one instruction.
const HELD_BACK: u16 = 12;
/// What the slots of SGPRs must leave: a call's registers, and those that are held back.
const LEAST_VGPRS: u16 = convention::CLOBBERED + HELD_BACK;

/// How many of the latest loads keep their registers.
const MOST_HELD: usize = 4;

/// What an allocation has taken. Counts are one more than the highest register.
#[derive(Clone, Copy, Debug)]
pub struct Used {
    pub sgprs: u16,
    pub vgprs: u16,
    /// The slots of spilled SGPRs.
    pub lanes: u32,
}

/// Gives nothing if VGPRs would have to be spilled, and may not be.
pub fn run(
    code: &mut Function,
    cpu: Processor,
    vgpr_budget: u16,
    stack: bool,
    may_spill: bool,
) -> Result<Option<Used>> {
    let sgpr_budget = convention::sgpr_budget(cpu);
    let set_aside = if stack { SET_ASIDE } else { 0..0 };
    let mut scalars = Allocator { bank: Bank::Scalar, limit: sgpr_budget, set_aside, slots: 0 };
    let Some(sgprs) = scalars.allocate(code, true)? else { return Ok(None) };
    // The frame adds a lane for each SGPR that a called function must keep.
    let lane_vgprs = if stack || scalars.slots > 0 { scalars.slots.div_ceil(64) + 1 } else { 0 };
    let most = u32::from(vgpr_budget - LEAST_VGPRS);
    if lane_vgprs > most {
        return Err(Diagnostic::new(format!("the count of live uniform values exceeds limit {}", 64 * most)));
    }
    let limit = vgpr_budget - lane_vgprs as u16;
    let vgprs = Allocator { bank: Bank::Vector, limit, set_aside: 0..0, slots: 0 }.allocate(code, may_spill)?;
    Ok(vgprs.map(|vgprs| Used { sgprs: sgprs.max(scalars.set_aside.end), vgprs, lanes: scalars.slots }))
}

/// Keeps all of a load's registers until its first use. Another value in one of them would have to wait for the load.
pub fn hold_unread_results(code: &mut Function) {
    for block in &mut code.blocks {
        let mut pending: Vec<Slice> = Vec::new();
        let mut out = Vec::with_capacity(block.insts.len());
        for inst in std::mem::take(&mut block.insts) {
            let is_used = |load: &mut Slice| {
                inst.kind != Kind::Copy && inst.read().any(|read| load.cells().contains(&read.cell()))
            };
            out.extend(pending.extract_if(.., is_used).map(|load| Inst::pseudo(Kind::Marker).with(Role::Reads, load)));
            pending.truncate(MOST_HELD);
            let is_load = inst.asm.info().access.is_some();
            inst.get(Role::Dst)
                .filter(|dst| is_load && dst.dwords > 2)
                .into_iter()
                .for_each(|dst| pending.insert(0, dst));
            out.push(inst);
        }
        block.insts = out;
    }
}

struct Allocator {
    bank: Bank,
    limit: u16,
    set_aside: std::ops::Range<u16>,
    slots: u32,
}

impl Allocator {
    /// Replaces the bank's virtual registers, and gives the count of registers used.
    fn allocate(&mut self, code: &mut Function, may_spill: bool) -> Result<Option<u16>> {
        let first_temporary = code.cells.len();
        let mut crowded = false;
        loop {
            let webs = Webs::new(code, self.bank, first_temporary);
            let mut places = self.place(&webs, crowded);
            let is_homeless = |places: &[Option<u16>], id: usize| places[id].is_none() && webs.all[id].is_live();
            if !crowded && (0..places.len()).any(|id| is_homeless(&places, id)) {
                if !may_spill {
                    return Ok(None);
                }
                crowded = true;
                places = self.place(&webs, crowded);
            }
            let homeless: Vec<usize> = (0..places.len()).filter(|&id| is_homeless(&places, id)).collect();
            if homeless.is_empty() {
                return Ok(Some(self.substitute(code, &webs, &places)));
            }
            if homeless.iter().any(|&id| webs.all[id].temporary) {
                return Err(Diagnostic::new("one instruction needs more registers than there are"));
            }
            spill::rewrite(code, self.bank, &webs, &homeless, &mut self.slots);
        }
    }

    /// The first register of each web that finds room.
    fn place(&self, webs: &Webs, crowded: bool) -> Vec<Option<u16>> {
        let mut order: Vec<usize> = (0..webs.all.len()).filter(|&id| webs.all[id].is_live()).collect();
        order.sort_by_cached_key(|&id| {
            let web = &webs.all[id];
            let urgency = if crowded { u64::MAX - web.density() } else { web.start().into() };
            (web.pin.is_none(), !web.temporary, urgency)
        });
        let (mut places, mut occupancy) = (vec![None::<u16>; webs.all.len()], Occupancy::new(webs.positions));
        for id in order {
            let web = &webs.all[id];
            places[id] = web.pin.or_else(|| {
                let hints = web.partners.iter().filter_map(|&(own, other)| {
                    let (other_web, column) = webs.of(other);
                    (places[other_web]? + column).checked_sub(webs.of(own).1)
                });
                let limit = if crowded && !web.temporary { self.limit - HELD_BACK } else { self.limit };
                let from_either_end = (0..limit).map(|first| if web.temporary { limit - 1 - first } else { first });
                let mut candidates = hints.chain(web.is_mask.then_some(VCC)).chain(from_either_end);
                candidates.find(|&first| self.admits(web, first, limit) && occupancy.is_free(web, first.into()))
            });
            if let Some(first) = places[id] {
                occupancy.take(web, first.into());
            }
        }
        places
    }

    fn admits(&self, web: &Web, first: u16, limit: u16) -> bool {
        let end = first + web.width();
        let numbered = end <= limit && (end <= self.set_aside.start || first >= self.set_aside.end);
        let is_vcc = self.bank == Bank::Scalar && web.is_mask && (first, end) == (VCC, VCC + 2);
        (numbered || is_vcc) && first.is_multiple_of(self.bank.alignment(web.width() as u8))
    }

    fn substitute(&self, code: &mut Function, webs: &Webs, places: &[Option<u16>]) -> u16 {
        let mut count = 0;
        for block in &mut code.blocks {
            block.insts.retain_mut(|inst| {
                let is_own_copy = inst.as_copy().is_some_and(|(to, _)| to.bank == self.bank);
                for (role, slice) in std::mem::take(&mut inst.virtuals) {
                    if slice.bank != self.bank {
                        inst.virtuals.push((role, slice));
                        continue;
                    }
                    let (web, column) = webs.of(slice.cell());
                    let first = places[web].expect("a register that is named is live") + column;
                    inst.fix(role, self.bank.register(first, slice.dwords).into());
                    if self.bank == Bank::Vector || first < VCC {
                        count = count.max(first + u16::from(slice.dwords));
                    }
                }
                if is_own_copy {
                    inst.asm = Instruction::new(self.bank.mov()).with_dst(inst.asm.dst).with_src(0, inst.asm.src[0]);
                    inst.kind = Kind::Plain;
                }
                !is_own_copy || inst.asm.dst != inst.asm.src[0]
            });
        }
        count
    }
}
