//! Coalescing: virtual registers that a copy connects, and that never hold different values at once, become one web.
//! A narrower one lies inside a wider one, so a web is no wider than its widest member.

use cranelift_entity::entity_impl;
use gcnsim_ir::{PrimaryMap, SecondaryMap};
use gcnsim_isa::Processor;
use smallvec::SmallVec;

use super::liveness::{self, Segment, Segments};
use crate::mir::{Bank, Cell, Function, Role, Slice};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct WebId(u32);
entity_impl!(WebId, "web");

#[derive(Default)]
pub struct Web {
    /// Where each of its consecutive registers is live. Empty once it has joined another web.
    pub columns: SmallVec<[Segments; 1]>,
    members: SmallVec<[Slice; 2]>,
    pub pin: Option<u16>,
    /// It carries a spilled value to or from one instruction.
    pub temporary: bool,
    pub is_whole_wave: bool,
    /// A vector instruction writes it as a lane mask, which has a short encoding if it is VCC.
    pub is_mask: bool,
    /// The copies that remain: its own cell and the other.
    pub partners: SmallVec<[(Cell, Cell); 1]>,
    /// An estimate of how often it is used.
    weight: u64,
}

impl Web {
    pub fn width(&self) -> u16 {
        self.columns.len() as u16
    }

    pub fn is_live(&self) -> bool {
        self.columns.iter().any(|column| !column.is_empty())
    }

    pub fn start(&self) -> u32 {
        self.columns.iter().filter_map(|column| column.first()).map(|segment| segment.start).min().unwrap_or(0)
    }

    pub fn end(&self) -> u32 {
        self.columns.iter().filter_map(|column| column.last()).map(|segment| segment.end).max().unwrap_or(0)
    }

    /// Uses for each position that it occupies, scaled.
    pub fn density(&self) -> u64 {
        let length: u64 = self.columns.iter().flatten().map(|segment| u64::from(segment.end - segment.start)).sum();
        self.weight.saturating_mul(1 << 20) / length.max(1)
    }
}

/// The segments of a column that overlap `segment`.
fn overlapping(column: &[Segment], segment: &Segment) -> std::ops::Range<usize> {
    column.partition_point(|own| own.end <= segment.start)..column.partition_point(|own| own.start < segment.end)
}

pub struct Webs {
    pub all: PrimaryMap<WebId, Web>,
    /// Each cell's web, and its column there.
    places: SecondaryMap<Cell, (WebId, u16)>,
    pub positions: u32,
}

impl Webs {
    pub fn new(code: &Function, bank: Bank, first_temporary: Cell, cpu: Processor) -> Self {
        let (mut segments, positions) = liveness::analyse(code, bank);
        let mut webs = Webs { all: PrimaryMap::new(), places: SecondaryMap::with_default((WebId(0), 0)), positions };
        for (cell, register) in &code.cells {
            let whole = register.whole;
            if whole.first != cell || whole.bank != bank {
                continue;
            }
            let id = webs.all.push(Web {
                columns: whole.cells().map(|cell| std::mem::take(&mut segments[cell])).collect(),
                members: SmallVec::from_slice(&[whole]),
                pin: register.pin,
                temporary: cell >= first_temporary,
                is_whole_wave: code.cells[cell].is_whole_wave,
                ..Web::default()
            });
            whole.cells().zip(0..).for_each(|(cell, column)| webs.places[cell] = (id, column));
        }
        let mut copies = Vec::new();
        for block in code.blocks.values() {
            for inst in &block.insts {
                for &(role, slice) in inst.virtuals.iter().filter(|(_, slice)| slice.bank == bank) {
                    let web = &mut webs.all[webs.places[slice.first].0];
                    web.weight += block.frequency();
                    web.is_mask |= role == Role::Sdst;
                }
                let copy = inst.as_copy().filter(|(to, _)| to.bank == bank);
                copies.extend(copy.map(|(to, from)| (block.depth, to.first, from.first)));
            }
        }
        copies.sort_by_key(|&(depth, ..)| std::cmp::Reverse(depth));
        copies.retain(|&(_, to, from)| !webs.join(bank, cpu, to, from));
        for (own, other) in copies.into_iter().flat_map(|(_, to, from)| [(to, from), (from, to)]) {
            let web = webs.of(own).0;
            let partner = webs.of(other).0;
            let is_mask = webs.all[partner].is_mask && webs.all[partner].pin.is_some();
            webs.all[web].is_mask |= is_mask;
            webs.all[web].partners.push((own, other));
        }
        webs
    }

    pub fn of(&self, cell: Cell) -> (WebId, u16) {
        self.places[cell]
    }

    /// Tries to put two cells in one register.
    fn join(&mut self, bank: Bank, cpu: Processor, a: Cell, b: Cell) -> bool {
        let mut ends = [self.of(a), self.of(b)];
        ends.sort_by_key(|&(web, _)| (self.all[web].width(), self.all[web].members.len()));
        let [(inner_id, inner_column), (outer_id, outer_column)] = ends;
        let Ok([inner, outer]) = self.all.get_disjoint_mut([inner_id, outer_id]) else {
            return inner_column == outer_column;
        };
        let Some(shift) = outer_column.checked_sub(inner_column) else { return false };
        let is_fixed = |web: &Web| web.pin.is_some() || web.temporary || web.is_whole_wave;
        let fits =
            shift + inner.width() <= outer.width() && shift.is_multiple_of(bank.alignment(inner.width() as u8, cpu));
        let agrees = |(own, other): (&Segments, &Segments)| {
            own.iter().all(|segment| other[overlapping(other, segment)].iter().all(|it| it.value == segment.value))
        };
        if is_fixed(inner)
            || is_fixed(outer)
            || !fits
            || !inner.columns.iter().zip(&outer.columns[shift.into()..]).all(agrees)
        {
            return false;
        }
        let inner = std::mem::take(inner);
        for (own, column) in inner.columns.into_iter().zip(&mut outer.columns[shift.into()..]) {
            for segment in own {
                let range = overlapping(column, &segment);
                let widen =
                    |a: Segment, b: Segment| Segment { start: a.start.min(b.start), end: a.end.max(b.end), ..a };
                let union = column.drain(range.clone()).fold(segment, widen);
                column.insert(range.start, union);
            }
        }
        for cell in inner.members.iter().flat_map(|member| member.cells()) {
            self.places[cell] = (outer_id, self.places[cell].1 + shift);
        }
        outer.members.extend(inner.members);
        outer.weight += inner.weight;
        outer.is_mask |= inner.is_mask;
        true
    }
}
