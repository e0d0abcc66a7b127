//! Register allocation, one bank at a time.
//!
//! Virtual registers that copies connect are joined into webs, and each web takes the first registers that are free
//! wherever its cells are live. If some find none, the webs are placed again, the most densely used first and with a
//! few registers held back; those left over live in slots, and use the held registers around each instruction.

pub mod checker;
mod held;
mod liveness;
mod occupancy;
mod spill;
#[cfg(test)]
mod tests;
mod webs;

use gcnsim_ir::SecondaryMap;
use gcnsim_isa::{Diagnostic, Instruction, Processor, Result};

use self::occupancy::Occupancy;
use self::webs::{Web, WebId, Webs};
use crate::mir::convention::{self, SET_ASIDE};
use crate::mir::{Bank, Function, Inst, Kind, Role, Slice, Used, VCC};

/// Enough for the operands of any one instruction but CDNA's widest, and indexed moves.
const HELD_BACK: u16 = 16;
/// What a function with whole-wave mode keeps for it, above all the others.
const WHOLE_WAVE_VGPRS: u16 = 12;
/// What the slots of SGPRs must leave: a call's registers, and those that are held back.
const LEAST_VGPRS: u16 = convention::CLOBBERED + HELD_BACK;

/// How many of the latest loads keep their registers.
const MOST_HELD: usize = 4;

pub struct Limits {
    pub cpu: Processor,
    pub vgprs: u16,
    /// Whether private memory is set up, so that its registers are set aside.
    pub has_stack: bool,
    pub may_spill_vgprs: bool,
}

/// The first register of each web that has found room.
type Assignment = SecondaryMap<WebId, Option<u16>>;

/// Gives nothing if VGPRs would have to be spilled, and may not be.
pub fn run(code: &mut Function, limits: &Limits) -> Result<Option<Used>> {
    let cpu = limits.cpu;
    let sgpr_budget = convention::sgpr_budget(cpu);
    let set_aside = if limits.has_stack { SET_ASIDE } else { 0..0 };
    let mut scalars = Allocator { cpu, bank: Bank::Scalar, limit: sgpr_budget, set_aside, slots: 0 };
    let Some(sgprs) = scalars.allocate(code, true)? else { return Ok(None) };
    // The frame adds a lane for each SGPR that a called function must keep.
    let lane_vgprs = if limits.has_stack || scalars.slots > 0 { scalars.slots.div_ceil(64) + 1 } else { 0 };
    let most = u32::from(limits.vgprs - LEAST_VGPRS);
    if lane_vgprs > most {
        return Err(Diagnostic::new(format!("the count of live uniform values exceeds limit {}", 64 * most)));
    }
    let limit = limits.vgprs - lane_vgprs as u16;
    let vgprs = Allocator { cpu, bank: Bank::Vector, limit, set_aside: 0..0, slots: 0 }
        .allocate(code, limits.may_spill_vgprs)?;
    Ok(vgprs.map(|vgprs| Used { sgprs: sgprs.max(scalars.set_aside.end), vgprs, lanes: scalars.slots }))
}

/// Keeps all of a load's registers until its first use. Another value in one of them would have to wait for the load.
pub fn hold_unread_results(code: &mut Function) {
    for block in code.blocks.values_mut() {
        let mut pending: Vec<Slice> = Vec::new();
        let mut out = Vec::with_capacity(block.insts.len());
        for inst in std::mem::take(&mut block.insts) {
            let is_used =
                |load: &mut Slice| inst.kind != Kind::Copy && inst.read().any(|read| load.has_cell(read.first));
            out.extend(pending.extract_if(.., is_used).map(|load| Inst::pseudo(Kind::Marker).with(Role::Reads, load)));
            pending.truncate(MOST_HELD);
            let is_load = inst.asm.info().access.is_some();
            if is_load && let Some(dst) = inst.get(Role::Dst).filter(|dst| dst.dwords > 2) {
                pending.insert(0, dst);
            }
            out.push(inst);
        }
        block.insts = out;
    }
}

struct Allocator {
    cpu: Processor,
    bank: Bank,
    limit: u16,
    set_aside: std::ops::Range<u16>,
    slots: u32,
}

impl Allocator {
    /// Replaces the bank's virtual registers, and gives the count of registers used.
    fn allocate(&mut self, code: &mut Function, may_spill: bool) -> Result<Option<u16>> {
        let first_temporary = code.cells.next_key();
        let held_back = self.held_back(code);
        let mut spilling = None;
        loop {
            let webs = Webs::new(code, self.bank, first_temporary, self.cpu);
            let unassigned_in = |places: &Assignment| -> Vec<WebId> {
                webs.all.keys().filter(|&id| places[id].is_none() && webs.all[id].is_live()).collect()
            };
            let mut places = self.assign(&webs, spilling);
            if spilling.is_none() && !unassigned_in(&places).is_empty() {
                if !may_spill {
                    return Ok(None);
                }
                spilling = Some(held_back);
                places = self.assign(&webs, spilling);
            }
            let unassigned = unassigned_in(&places);
            if unassigned.is_empty() {
                return Ok(Some(self.substitute(code, &webs, &places)));
            }
            if unassigned.iter().any(|&id| webs.all[id].temporary || webs.all[id].is_whole_wave) {
                return Err(Diagnostic::new(
                    "one instruction, or whole-wave mode, needs more registers than there are",
                ));
            }
            spill::rewrite(code, self.bank, &webs, &unassigned, &mut self.slots);
        }
    }

    fn held_back(&self, code: &Function) -> u16 {
        let width = |inst: &Inst| -> u16 {
            let row = inst.asm.info();
            let is_wide = row.matrix.is_some() || row.conversion.is_some() || inst.kind == Kind::Indexed;
            let in_place = |role: Role, slice| role == Role::Dst && inst.read().any(|read| read == slice);
            let own = inst
                .virtuals
                .iter()
                .filter(|&&(role, slice)| is_wide && slice.bank == self.bank && !in_place(role, slice));
            own.map(|(_, slice)| u16::from(slice.dwords).next_multiple_of(2)).sum()
        };
        code.insts().map(width).max().unwrap_or(0).max(HELD_BACK - 2) + 2
    }

    /// While spilling, `held_back` registers are kept for temporaries.
    fn assign(&self, webs: &Webs, held_back: Option<u16>) -> Assignment {
        let spilling = held_back.is_some();
        let mut order: Vec<WebId> = webs.all.keys().filter(|&id| webs.all[id].is_live()).collect();
        order.sort_by_cached_key(|&id| {
            let web = &webs.all[id];
            let urgency = if spilling { u64::MAX - web.density() } else { web.start().into() };
            (web.is_whole_wave, web.pin.is_none(), !web.temporary, urgency)
        });
        let mut places = Assignment::with_capacity(webs.all.len());
        let mut occupancy = Occupancy::new(webs.positions);
        let has_whole_wave = order.last().is_some_and(|&id| webs.all[id].is_whole_wave);
        let ordinary_limit = self.limit - if has_whole_wave { WHOLE_WAVE_VGPRS } else { 0 };
        let mut ordinary_end = 0;
        for id in order {
            let web = &webs.all[id];
            places[id] = web.pin.or_else(|| {
                if web.is_whole_wave {
                    let start = if spilling { ordinary_limit } else { ordinary_end };
                    let suits =
                        |&first: &u16| self.admits(web, first, self.limit) && occupancy.is_free(web, first.into());
                    return (start..self.limit).find(suits);
                }
                let hints = web.partners.iter().filter_map(|&(own, other)| {
                    let (other_web, column) = webs.of(other);
                    (places[other_web]? + column).checked_sub(webs.of(own).1)
                });
                let limit = ordinary_limit.saturating_sub(held_back.filter(|_| !web.temporary).unwrap_or(0));
                let from_either_end = (0..limit).map(|first| if web.temporary { limit - 1 - first } else { first });
                let mut candidates = hints.chain(web.is_mask.then_some(VCC)).chain(from_either_end);
                candidates.find(|&first| self.admits(web, first, limit) && occupancy.is_free(web, first.into()))
            });
            if let Some(first) = places[id] {
                occupancy.take(web, first.into());
                ordinary_end = ordinary_end.max(if web.is_whole_wave { 0 } else { first + web.width() });
            }
        }
        places
    }

    fn admits(&self, web: &Web, first: u16, limit: u16) -> bool {
        let end = first + web.width();
        let numbered = end <= limit && (end <= self.set_aside.start || first >= self.set_aside.end);
        let is_vcc = self.bank == Bank::Scalar && web.is_mask && (first, end) == (VCC, VCC + 2);
        (numbered || is_vcc) && first.is_multiple_of(self.bank.alignment(web.width() as u8, self.cpu))
    }

    fn substitute(&self, code: &mut Function, webs: &Webs, places: &Assignment) -> u16 {
        if !code.tracked.is_empty() {
            held::follow(code, self.bank, &|slice| {
                let (web, column) = webs.of(slice.first);
                places[web].expect("a register that is named is live") + column
            });
        }
        let mut count = 0;
        for block in code.blocks.values_mut() {
            block.insts.retain_mut(|inst| {
                let is_own_copy = inst.as_copy().is_some_and(|(to, _)| to.bank == self.bank);
                for (role, slice) in std::mem::take(&mut inst.virtuals) {
                    if slice.bank != self.bank {
                        inst.virtuals.push((role, slice));
                        continue;
                    }
                    let (web, column) = webs.of(slice.first);
                    let first = places[web].expect("a register that is named is live") + column;
                    inst.fix(role, self.bank.register(first, slice.dwords).into());
                    if self.bank == Bank::Vector || first < VCC {
                        count = count.max(first + u16::from(slice.dwords));
                    }
                }
                if is_own_copy {
                    inst.asm = Instruction::new(self.bank.mov()).with_dst(inst.asm.dst).with_src(0, inst.asm.src[0]);
                }
                !is_own_copy || inst.asm.dst != inst.asm.src[0]
            });
        }
        count
    }
}
