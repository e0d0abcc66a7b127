//! Joins two LDS accesses of one size from one base into `ds_read2`, `ds_write2` or their `st64` forms.
//!
//! The later read moves up, and the earlier write moves down. Neither passes an access that may conflict with it.

use gcnsim_isa::{Access, Action, Addressing, Features, Format, Instruction, Op, Operand, Processor};
use rustc_hash::FxHashMap;

use super::{Bank, Function, Inst, Kind, Role, Slice, VCC};

/// How many instructions ahead a partner may be. It bounds the time taken, and the registers that moved reads hold.
const WINDOW: usize = 64;
const ADDRESS: Role = Role::Src(Instruction::ADDRESS as u8);
const DATA: Role = Role::Src(Instruction::DATA as u8);

#[derive(Clone, Copy)]
struct Single {
    access: Access,
    base: Slice,
    offset: u32,
}

fn single(inst: &Inst) -> Option<Single> {
    let row = inst.asm.info();
    let access = row.access.filter(|access| access.addressing == Addressing::Plain && matches!(access.bytes, 4 | 8))?;
    let pairs = row.format() == Format::Ds && !inst.notes.ordered && !matches!(access.action, Action::Atomic(_));
    let offset = inst.asm.imm as u32;
    (pairs && offset.is_multiple_of(access.bytes.into())).then_some(Single { access, base: inst.get(ADDRESS)?, offset })
}

/// Whether an access may not change places with `other`.
fn conflicts(moved: &Inst, other: &Inst) -> bool {
    if other.notes.ordered || other.writes_exec() || matches!(other.kind, Kind::Call | Kind::Drain(_)) {
        return true;
    }
    let loads = |inst: &Inst| inst.asm.info().access.is_some_and(|access| access.action == Action::Load);
    let apart = match (moved.notes.variables, other.notes.variables) {
        ([Some(own), None], [Some(first), second]) => own != first && Some(own) != second,
        _ => false,
    };
    other.may_access_lds() && !(loads(moved) && loads(other)) && !apart
}

/// What to add to the base, the stride, and the two offsets.
fn encoding(bytes: u32, offsets: [u32; 2]) -> Option<(u32, u8, [u8; 2])> {
    if offsets[0] == offsets[1] {
        return None;
    }
    let lower = offsets[0].min(offsets[1]);
    let fit = |shift: u32, stride: u8| {
        let unit = bytes * u32::from(stride);
        if !offsets.iter().all(|offset| (offset - shift).is_multiple_of(unit)) {
            return None;
        }
        let [a, b] = offsets.map(|offset| u8::try_from((offset - shift) / unit).ok());
        Some((shift, stride, [a?, b?]))
    };
    // A round shift serves the neighbouring pairs too.
    let shifts = [0, lower - lower % (256 * bytes)];
    shifts.into_iter().find_map(|shift| fit(shift, 1).or_else(|| fit(shift, 64)))
}

struct Pairer<'a> {
    code: &'a mut Function,
    cpu: Processor,
    out: Vec<Inst>,
    shifted: FxHashMap<(Slice, u32), Slice>,
}

pub fn run(code: &mut Function, cpu: Processor) {
    for block in code.blocks.keys() {
        if code.blocks[block].insts.iter().filter_map(single).nth(1).is_some() {
            let insts = std::mem::take(&mut code.blocks[block].insts);
            let pairer = Pairer { code, cpu, out: Vec::with_capacity(insts.len()), shifted: FxHashMap::default() };
            code.blocks[block].insts = pairer.rewrite(&insts);
        }
    }
}

/// For each instruction, the one that it joins.
fn partners(insts: &[Inst]) -> Vec<Option<usize>> {
    let mut partners: Vec<Option<usize>> = vec![None; insts.len()];
    for (first, inst) in insts.iter().enumerate() {
        let (Some(a), None) = (single(inst), partners[first]) else { continue };
        let fits = |&second: &usize| {
            let Some(b) = single(&insts[second]).filter(|b| (b.base, b.access) == (a.base, a.access)) else {
                return false;
            };
            let moved = if a.access.action == Action::Load { &insts[second] } else { inst };
            // An access that has joined another takes place where that one stands.
            let mut passed = (first + 1..second).flat_map(|between| [Some(between), partners[between]]).flatten();
            partners[second].is_none()
                && encoding(a.access.bytes.into(), [a.offset, b.offset]).is_some()
                && !passed.any(|other| conflicts(moved, &insts[other]))
        };
        if let Some(second) = (first + 1..insts.len().min(first + WINDOW)).find(fits) {
            partners[first] = Some(second);
            partners[second] = Some(first);
        }
    }
    partners
}

impl Pairer<'_> {
    fn rewrite(mut self, insts: &[Inst]) -> Vec<Inst> {
        for (index, (inst, partner)) in insts.iter().zip(partners(insts)).enumerate() {
            match partner {
                None => self.out.push(inst.clone()),
                Some(other) if (index < other) == inst.get(Role::Dst).is_some() => {
                    self.join(&insts[index.min(other)], &insts[index.max(other)]).expect("partners can be joined");
                }
                Some(_) => {}
            }
        }
        self.out
    }

    fn join(&mut self, first: &Inst, second: &Inst) -> Option<()> {
        let a = single(first)?;
        let b = single(second)?;
        let (shift, stride, [offset0, offset1]) = encoding(a.access.bytes.into(), [a.offset, b.offset])?;
        let op = Op::from_access(Format::Ds, Access { addressing: Addressing::Pair { stride }, ..a.access }, false)?;
        let mut joined = Inst::from(Instruction::new(op).with_offsets(offset0, offset1)).noted(first.notes);
        joined.notes.variables = match (first.notes.variables[0], second.notes.variables[0]) {
            (Some(one), Some(other)) => [Some(one), Some(other).filter(|&other| other != one)],
            _ => [None; 2],
        };
        joined = joined.with(ADDRESS, self.shifted(a.base, shift, first));
        if a.access.action == Action::Store {
            self.out.push(joined.with(DATA, first.get(DATA)?).src(Instruction::DATA2, second.get(DATA)?));
            return Some(());
        }
        let both = self.code.register(Bank::Vector, a.access.bytes / 2, None);
        self.out.push(joined.dst(both));
        let results = first.get(Role::Dst)?.singles().chain(second.get(Role::Dst)?.singles());
        self.out.extend(results.zip(both.singles()).map(|(to, from)| Inst::copy(to, from).at(first.notes.origin)));
        Some(())
    }

    fn shifted(&mut self, base: Slice, shift: u32, near: &Inst) -> Slice {
        if shift == 0 {
            return base;
        }
        *self.shifted.entry((base, shift)).or_insert_with(|| {
            let sum = self.code.register(Bank::Vector, 1, None);
            let add = if self.cpu.has(Features::ADD_NO_CARRY_INSTS) {
                Inst::new(Op::VAddU32)
            } else {
                Inst::new(Op::VAddCoU32).with(Role::Sdst, self.code.register(Bank::Scalar, 2, Some(VCC)))
            };
            self.out.push(add.dst(sum).src(0, Operand::dword(self.cpu, shift)).src(1, base).at(near.notes.origin));
            sum
        })
    }
}
