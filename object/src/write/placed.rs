//! A function whose items have their offsets, and whose branches all reach.
//!
//! A branch spans 128 KiB. A longer one hops from island to island of `s_branch`, which takes no register.

use std::borrow::Cow;

use gcnsim_isa::{Diagnostic, Instruction, Op, Processor, Result, encode};
use rustc_hash::FxHashMap;

use super::{Function, Item, Label, Reference, Target, Unit};

/// A hop crosses at most three stretches of code, which leaves room for one more of islands.
const STRETCH_BYTES: u64 = 32 << 10;
const STRETCHES_PER_HOP: usize = 2;
/// So many instructions after `s_getpc_b64` may count on their distance from it.
const PINNED_INSTRUCTIONS: usize = 8;

pub(super) struct Placed<'a> {
    pub function: &'a Function,
    pub items: Cow<'a, [Item]>,
    /// Where each item starts in `code`, and then its end.
    pub offsets: Vec<u64>,
    pub labels: FxHashMap<Label, u64>,
    /// Relocated literals are zeros.
    pub code: Vec<u8>,
}

impl<'a> Placed<'a> {
    pub fn new(unit: &Unit, function: &'a Function) -> Result<Self> {
        let place = || {
            let mut placed = Placed::encode(unit, function, Cow::Borrowed(&function.body))?;
            if placed.aim_branches() {
                return Ok(placed);
            }
            let mut placed = Placed::encode(unit, function, placed.with_islands().into())?;
            let reach = placed.aim_branches();
            reach.then_some(placed).ok_or_else(|| Diagnostic::new("too many branches are out of reach (128 KiB)"))
        };
        place().map_err(|error| Diagnostic { message: format!("in `{}`: {}", function.name, error.message), ..error })
    }

    fn encode(unit: &Unit, function: &'a Function, items: Cow<'a, [Item]>) -> Result<Self> {
        let mut code = Vec::new();
        let mut offsets = Vec::new();
        let mut labels = FxHashMap::default();
        for item in items.iter() {
            offsets.push(code.len() as u64);
            match item {
                Item::Label(label) if labels.insert(*label, code.len() as u64).is_some() => {
                    return Err(Diagnostic::new(format!("label {} is placed twice", label.0)));
                }
                Item::Line { file, line } if *line != 0 && *file as usize >= unit.files.len() => {
                    return Err(Diagnostic::new(format!("there is no source file {file}")));
                }
                Item::Instruction(instruction) => append(unit.processor, instruction, &mut code)?,
                Item::Branch(instruction, _) => append(unit.processor, &instruction.with_imm(0), &mut code)?,
                Item::Relocated(instruction, _) if instruction.literal().is_none() => {
                    return Err(Diagnostic::new(format!("`{}` has no literal", instruction.display(unit.processor))));
                }
                Item::Relocated(instruction, _) => {
                    append(unit.processor, instruction, &mut code)?;
                    code.iter_mut().rev().take(4).for_each(|byte| *byte = 0);
                }
                Item::Label(_) | Item::Line { .. } | Item::Comment(_) => {}
            }
        }
        offsets.push(code.len() as u64);
        if let Some(label) = items.iter().filter_map(used_label).find(|label| !labels.contains_key(label)) {
            return Err(Diagnostic::new(format!("label {} is never placed", label.0)));
        }
        Ok(Placed { function, items, offsets, labels, code })
    }

    /// Fills in the branches' offsets, and tells whether all of them fit.
    fn aim_branches(&mut self) -> bool {
        self.items.iter().zip(&self.offsets).all(|(item, &offset)| {
            let Item::Branch(_, label) = item else { return true };
            let words = i16::try_from((self.labels[label] as i64 - offset as i64) / 4 - 1);
            words.map(|words| self.code[offset as usize..][..2].copy_from_slice(&words.to_le_bytes())).is_ok()
        })
    }

    /// The index of the first item of each stretch.
    fn stretches(&self) -> Vec<usize> {
        let mut starts = vec![0];
        let mut start = 0;
        let mut pinned = 0usize;
        for (index, (item, &offset)) in self.items.iter().zip(&self.offsets).enumerate() {
            let (Item::Instruction(instruction) | Item::Branch(instruction, _) | Item::Relocated(instruction, _)) =
                item
            else {
                continue;
            };
            if pinned == 0 && offset - start >= STRETCH_BYTES {
                starts.push(index);
                start = offset;
            }
            pinned = if instruction.op == Op::SGetpcB64 { PINNED_INSTRUCTIONS } else { pinned.saturating_sub(1) };
        }
        starts
    }

    fn with_islands(&self) -> Vec<Item> {
        let starts = self.stretches();
        let stretch_at = |offset: u64| starts.partition_point(|&index| self.offsets[index] <= offset) - 1;
        let mut unused = (0..).map(Label).filter(|label| !self.labels.contains_key(label));
        let mut fresh = move || unused.next().unwrap_or(Label(u32::MAX));
        let jump = |label| Item::Branch(Instruction::new(Op::SBranch), label);
        let mut items = self.items.to_vec();
        let mut islands = vec![Vec::new(); starts.len()];
        let mut hops = FxHashMap::default();
        for (item, &offset) in items.iter_mut().zip(&self.offsets) {
            let Item::Branch(_, label) = item else { continue };
            // The route is laid backwards from the target, so that branches to one label share it.
            let from = stretch_at(offset);
            let mut at = stretch_at(self.labels[label]);
            while from.abs_diff(at) > STRETCHES_PER_HOP {
                at = if at < from { at + STRETCHES_PER_HOP } else { at - STRETCHES_PER_HOP };
                *label = *hops.entry((at, *label)).or_insert_with(|| {
                    let hop = fresh();
                    islands[at].extend([Item::Label(hop), jump(*label)]);
                    hop
                });
            }
        }
        for (island, &start) in islands.into_iter().zip(&starts).rev().filter(|(island, _)| !island.is_empty()) {
            let past = fresh();
            items.splice(start..start, [jump(past)].into_iter().chain(island).chain([Item::Label(past)]));
        }
        items
    }
}

fn append(processor: Processor, instruction: &Instruction, code: &mut Vec<u8>) -> Result<()> {
    encode(processor, instruction, code)
        .map_err(|error| Diagnostic::new(format!("cannot encode `{}`: {error}", instruction.display(processor))))
}

fn used_label(item: &Item) -> Option<Label> {
    match item {
        Item::Branch(_, label) | Item::Relocated(_, Reference { target: Target::Label(label), .. }) => Some(*label),
        _ => None,
    }
}
