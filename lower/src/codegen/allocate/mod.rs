//! Register allocation, one bank at a time.
//!
//! Virtual registers that copies connect are joined into webs, and each web takes the first registers that are free
//! wherever its cells are live. If some find none, the webs are placed again, the most densely used first and with a
//! few registers held back; those left over live in slots, and use the held registers around each instruction.

mod liveness;
mod occupancy;
mod spill;
mod webs;

use gcnsim_isa::{Diagnostic, Instruction, Op, Processor, Result};

use self::occupancy::Occupancy;
use self::webs::{Web, Webs};
use super::convention::{self, SET_ASIDE};
use super::machine::{Bank, Function, Kind, VCC};

/// Enough for the operands of any one instruction.
const HELD_BACK: u16 = 12;
/// Beyond this many VGPRs of SGPR slots, too few would be left for anything else.
const MAX_LANE_VGPRS: u16 = 16;

/// What an allocation has taken. Counts are one more than the highest register.
#[derive(Clone, Copy, Debug)]
pub struct Used {
    pub sgprs: u16,
    pub vgprs: u16,
    /// The slots of spilled SGPRs.
    pub lanes: u32,
}

pub fn run(code: &mut Function, cpu: Processor, vgpr_budget: u16, stack: bool) -> Result<Used> {
    let sgpr_budget = convention::sgpr_budget(cpu);
    let set_aside = if stack { SET_ASIDE } else { 0..0 };
    let mut scalars = Allocator { bank: Bank::Scalar, limit: sgpr_budget, set_aside, slots: 0 };
    let sgprs = scalars.allocate(code)?.max(scalars.set_aside.end);
    // The frame adds a lane for each SGPR that a called function must keep.
    let lane_vgprs = if stack || scalars.slots > 0 { scalars.slots.div_ceil(64) + 1 } else { 0 };
    if lane_vgprs > MAX_LANE_VGPRS.into() {
        return Err(Diagnostic::new(format!("the count of live uniform values exceeds limit {}", 64 * MAX_LANE_VGPRS)));
    }
    let limit = vgpr_budget - lane_vgprs as u16;
    let vgprs = Allocator { bank: Bank::Vector, limit, set_aside: 0..0, slots: 0 }.allocate(code)?;
    Ok(Used { sgprs, vgprs, lanes: scalars.slots })
}

struct Allocator {
    bank: Bank,
    limit: u16,
    set_aside: std::ops::Range<u16>,
    slots: u32,
}

impl Allocator {
    /// Replaces the bank's virtual registers, and gives the count of registers used.
    fn allocate(&mut self, code: &mut Function) -> Result<u16> {
        let first_temporary = code.cells.len();
        let mut crowded = false;
        loop {
            let webs = Webs::new(code, self.bank, first_temporary);
            let mut places = self.place(&webs, crowded);
            let is_homeless = |places: &[Option<u16>], id: usize| places[id].is_none() && webs.all[id].is_live();
            if !crowded && (0..places.len()).any(|id| is_homeless(&places, id)) {
                crowded = true;
                places = self.place(&webs, crowded);
            }
            let homeless: Vec<usize> = (0..places.len()).filter(|&id| is_homeless(&places, id)).collect();
            if homeless.is_empty() {
                return Ok(self.substitute(code, &webs, &places));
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
                    let op = if self.bank == Bank::Scalar { Op::SMovB32 } else { Op::VMovB32 };
                    inst.asm = Instruction::new(op).with_dst(inst.asm.dst).with_src(0, inst.asm.src[0]);
                    inst.kind = Kind::Plain;
                }
                !is_own_copy || inst.asm.dst != inst.asm.src[0]
            });
        }
        count
    }
}
