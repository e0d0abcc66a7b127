//! The layouts in which the accesses that a profile saw would conflict less.

use gcnsim_isa::{Processor, WAVE_LANES};
use gcnsim_sim::banks::tile::{Layout, Tile, TileAccess};
use gcnsim_sim::banks::{Access, Banks, Shape};
use gcnsim_sim::lanes_of;
use gcnsim_sim::timing::Sample;

/// Every layout is tried on so many accesses, and the best so many of each kind on all.
const SCREENING_ACCESSES: usize = 48;
const FINALISTS: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub layout: Layout,
    pub bytes: u32,
    pub cycles: u64,
    pub conflict_cycles: u64,
}

/// What happened to one variable, with how often.
pub(super) struct Accesses {
    banks: Banks,
    tile: Tile,
    whole: Vec<(TileAccess, u64)>,
    /// The same, an element at a time, as a compiler makes them once the elements are no longer neighbours.
    apart: Vec<(TileAccess, u64)>,
}

impl Accesses {
    pub fn new<'a>(processor: Processor, tile: Tile, seen: impl Iterator<Item = (u32, &'a Sample, u64)>) -> Accesses {
        let mut accesses = Accesses { banks: Banks::of(processor), tile, whole: Vec::new(), apart: Vec::new() };
        let elements = tile.rows * tile.columns;
        for (start, sample, count) in seen {
            let index = |lane: usize| sample.addresses[lane].wrapping_sub(start) / tile.element_bytes;
            let run = sample.shape.bytes.div_ceil(tile.element_bytes);
            let exec = lanes_of(sample.exec)
                .filter(|&lane| index(lane).saturating_add(run) <= elements)
                .map(|lane| 1 << lane)
                .sum();
            let at = |bytes, step: u32| {
                let cell = |lane| {
                    (
                        index(lane).saturating_add(step) % elements / tile.columns,
                        index(lane).saturating_add(step) % tile.columns,
                    )
                };
                (
                    TileAccess {
                        shape: Shape { parts: 1, bytes, ..sample.shape },
                        exec,
                        cells: std::array::from_fn(cell),
                    },
                    count,
                )
            };
            accesses.whole.push(at(sample.shape.bytes, 0));
            accesses.apart.extend((0..run).map(|step| at(sample.shape.bytes.min(tile.element_bytes), step)));
        }
        accesses
    }

    fn assess(&self, layout: Layout, accesses: &[(TileAccess, u64)], step: usize) -> Candidate {
        let mut sum = Candidate {
            layout,
            bytes: layout.elements(self.tile) * self.tile.element_bytes,
            cycles: 0,
            conflict_cycles: 0,
        };
        for (TileAccess { shape, exec, cells }, count) in accesses.iter().step_by(step) {
            let addresses: [u32; WAVE_LANES] =
                cells.map(|(row, column)| layout.index(self.tile, row, column) * self.tile.element_bytes);
            let cost = Access { banks: self.banks, shape: *shape, exec: *exec, addresses: &addresses }.cost();
            sum.cycles += u64::from(cost.cycles) * count;
            sum.conflict_cycles += u64::from(cost.conflict_cycles) * count;
        }
        sum
    }

    pub fn now(&self) -> Candidate {
        self.assess(Layout::RowMajor, &self.whole, 1)
    }

    /// Those that beat the present one: the fewest conflicts first, then the fewest cycles and bytes.
    pub fn better(&self, limit_bytes: u32) -> Vec<Candidate> {
        let rank = |it: &Candidate| (it.conflict_cycles, it.cycles, it.bytes);
        let mut all = Vec::new();
        for accesses in
            [&self.whole, &self.apart].into_iter().take(if self.apart.len() > self.whole.len() { 2 } else { 1 })
        {
            let plain: Vec<TileAccess> = accesses.iter().map(|(access, _)| access.clone()).collect();
            let step = (accesses.len() / SCREENING_ACCESSES) | 1;
            let layouts = self.tile.layouts(self.banks, &plain).into_iter();
            let mut screened: Vec<_> = layouts.map(|layout| self.assess(layout, accesses, step)).collect();
            screened
                .retain(|it| it.bytes <= limit_bytes && all.iter().all(|known: &Candidate| known.layout != it.layout));
            screened.sort_by_key(|it| (family(it.layout), rank(it)));
            let finalists = screened
                .chunk_by(|a, b| family(a.layout) == family(b.layout))
                .flat_map(|own| own.iter().take(FINALISTS));
            all.extend(finalists.map(|it| self.assess(it.layout, accesses, 1)));
        }
        let now = self.now().conflict_cycles;
        all.retain(|it| it.conflict_cycles < now && it.layout != Layout::RowMajor);
        all.sort_by_key(rank);
        all
    }
}

pub(super) fn family(layout: Layout) -> u8 {
    match layout {
        Layout::RowMajor => 0,
        Layout::PadRows { shift: 0, .. } => 1,
        Layout::PadRows { .. } => 2,
        Layout::PadElements { .. } => 3,
        Layout::XorColumn(_) => 4,
        Layout::XorIndex(_) => 5,
    }
}
