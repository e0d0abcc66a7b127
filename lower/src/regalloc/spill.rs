//! Moves webs to slots: each instruction that names one gets a temporary, reloaded before it and spilled after it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use gcnsim_ir::SecondaryMap;
use smallvec::SmallVec;

use super::webs::{WebId, Webs};
use crate::mir::{Bank, Function, Inst, Kind, Slice};

/// Each web's first slot, in dwords, and the count of slots. A web takes those of one as wide that has ended.
fn assign_slots(webs: &Webs, spilled: &[WebId]) -> (SecondaryMap<WebId, Option<u32>>, u32) {
    let mut order = spilled.to_vec();
    order.sort_by_cached_key(|&id| webs.all[id].start());
    let mut slots = SecondaryMap::new();
    let mut count = 0;
    let mut taken = BTreeMap::<u16, BinaryHeap<Reverse<(u32, u32)>>>::new();
    for id in order {
        let web = &webs.all[id];
        let alike = taken.entry(web.width()).or_default();
        let first = match alike.peek() {
            Some(&Reverse((end, first))) if end <= web.start() => {
                alike.pop();
                first
            }
            _ => {
                count += u32::from(web.width());
                count - u32::from(web.width())
            }
        };
        alike.push(Reverse((web.end(), first)));
        slots[id] = Some(first);
    }
    (slots, count)
}

/// `lanes` counts the slots that SGPRs have taken.
pub fn rewrite(code: &mut Function, bank: Bank, webs: &Webs, spilled: &[WebId], lanes: &mut u32) {
    let (slots, count) = assign_slots(webs, spilled);
    let (base, step) = match bank {
        Bank::Scalar => (std::mem::replace(lanes, *lanes + count), 1),
        Bank::Vector => (code.reserve(4 * u64::from(count), 4), 4),
    };
    let slot_of = |slice: Slice| {
        let (web, column) = (slice.bank == bank).then(|| webs.of(slice.first))?;
        slots[web].map(|first| base.saturating_add(step * (first + u32::from(column))))
    };
    for block in code.blocks.keys() {
        let mut out = Vec::new();
        for mut inst in std::mem::take(&mut code.blocks[block].insts) {
            let origin = inst.notes.origin;
            let reload = |to: Slice, slot| Inst::pseudo(Kind::Reload(bank, slot)).dst(to).at(origin);
            let spill = |from: Slice, slot| Inst::pseudo(Kind::Spill(bank, slot)).src(0, from).at(origin);
            if inst.kind == Kind::Marker {
                inst.virtuals.retain(|&mut (_, slice)| slot_of(slice).is_none());
            }
            match inst.as_copy().map(|(to, from)| (to, from, slot_of(to), slot_of(from))) {
                Some((_, _, Some(to), Some(from))) if to == from => continue,
                Some((_, from, Some(slot), None)) => inst = spill(from, slot),
                Some((to, _, None, Some(slot))) => inst = reload(to, slot),
                _ => {}
            }
            // Sources come first, so that a destination that is part of one stays part of it.
            let mut order: SmallVec<[usize; 4]> = (0..inst.virtuals.len()).collect();
            order.sort_by_key(|&index| inst.virtuals[index].0.writes());
            let mut temporaries = SmallVec::<[(Slice, Slice); 4]>::new();
            let mut after = Vec::new();
            for index in order {
                let (role, slice) = inst.virtuals[index];
                let Some(slot) = slot_of(slice) else { continue };
                let slots = (0..).map(|dword| slot.saturating_add(step * dword));
                let known = temporaries.iter().find(|(own, _)| own.first == slice.first && own.dwords >= slice.dwords);
                let temporary = known.map(|(_, temporary)| temporary.part(0, slice.dwords)).unwrap_or_else(|| {
                    let temporary = code.register(bank, slice.dwords, None);
                    if !role.writes() {
                        out.extend(temporary.singles().zip(slots.clone()).map(|(to, slot)| reload(to, slot)));
                    }
                    temporary
                });
                temporaries.push((slice, temporary));
                inst.virtuals[index].1 = temporary;
                if role.writes() {
                    after.extend(temporary.singles().zip(slots).map(|(from, slot)| spill(from, slot)));
                }
            }
            out.push(inst);
            out.append(&mut after);
        }
        code.blocks[block].insts = out;
    }
}
