//! Where each cell is live, along the graph of its bank, and which value it holds there.
//!
//! An instruction reads at an even position and writes at the next. A copy passes on its source's value number, so
//! two cells may share a register even where both are live, if they hold the same.

use gcnsim_ir::SecondaryMap;
use smallvec::SmallVec;

use crate::mir::{Bank, BlockId, Cell, Function, Slice};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
    pub value: u32,
}

/// In order, and disjoint.
pub type Segments = SmallVec<[Segment; 1]>;

/// For each cell, the blocks that write it, in order and once for each write.
type Writers = SecondaryMap<Cell, SmallVec<[BlockId; 1]>>;

fn cells_in(bank: Bank, slices: impl Iterator<Item = Slice>) -> impl Iterator<Item = Cell> {
    slices.filter(move |slice| slice.bank == bank).flat_map(Slice::cells)
}

/// A cell that is live in more blocks than this counts as live in all between, which keeps the work linear.
const MOST_BLOCKS: usize = 128;

struct LiveOut {
    /// The cells that are live at the end of each block.
    cells: SecondaryMap<BlockId, Vec<Cell>>,
    /// Those that are not all listed there, with the last block at whose end they may be live.
    far: Vec<(Cell, Option<BlockId>)>,
}

fn live_out(code: &Function, bank: Bank, writers: &Writers) -> LiveOut {
    let mut exposed = Vec::new();
    let mut touched = SecondaryMap::<Cell, Option<BlockId>>::with_capacity(code.cells.len());
    for (id, block) in &code.blocks {
        for inst in &block.insts {
            for cell in cells_in(bank, inst.read()) {
                if touched[cell].replace(id) != Some(id) {
                    exposed.push((cell, id));
                }
            }
            cells_in(bank, inst.written()).for_each(|cell| touched[cell] = Some(id));
        }
    }
    exposed.sort_unstable();
    let predecessors = code.predecessors(bank);
    let edges = code.blocks.keys().flat_map(|to| predecessors[to].iter().map(move |&from| (to, from)));
    let back_edges: Vec<(BlockId, BlockId)> = edges.filter(|(to, from)| from >= to).collect();
    let mut live = LiveOut { cells: SecondaryMap::with_capacity(code.blocks.len()), far: Vec::new() };
    for readers in exposed.chunk_by(|a, b| a.0 == b.0) {
        let (cell, last_reader) = readers[readers.len() - 1];
        let Some(&first_writer) = writers[cell].first() else { continue };
        let mut work: SmallVec<[BlockId; 8]> = readers.iter().map(|&(_, reader)| reader).collect();
        let mut count = 0;
        while count <= MOST_BLOCKS
            && let Some(block) = work.pop()
        {
            for &from in predecessors[block].iter().filter(|&&from| from >= first_writer).take(MOST_BLOCKS + 1) {
                count += 1;
                if live.cells[from].last() != Some(&cell) {
                    live.cells[from].push(cell);
                    work.extend(writers[cell].binary_search(&from).is_err().then_some(from));
                }
            }
        }
        if count > MOST_BLOCKS {
            let mut last = None;
            for &(to, from) in &back_edges[back_edges.partition_point(|&(to, _)| to < first_writer)..] {
                if Some(to) > last.max(Some(last_reader)) {
                    break;
                }
                last = last.max(Some(from));
            }
            live.far.push((cell, last));
        }
    }
    live
}

struct Scan {
    segments: SecondaryMap<Cell, Segments>,
    /// The value that a cell holds throughout, if it has one writer and that has been passed.
    constant: SecondaryMap<Cell, Option<u32>>,
    /// The start of the block in which a cell was last seen.
    seen: SecondaryMap<Cell, u32>,
    block_start: u32,
    values: u32,
}

impl Scan {
    fn new_value(&mut self) -> u32 {
        self.values += 1;
        self.values
    }

    /// Makes a cell live up to `end`, and gives its value.
    fn reach(&mut self, cell: Cell, end: u32) -> u32 {
        let start = self.block_start;
        if std::mem::replace(&mut self.seen[cell], start) != start {
            let value = self.constant[cell].unwrap_or_else(|| self.new_value());
            if self.segments[cell].last().is_none_or(|last| (last.end, last.value) != (start, value)) {
                self.segments[cell].push(Segment { start, end, value });
            }
        }
        let last = self.segments[cell].last_mut().expect("a cell that was seen has a segment");
        last.end = last.end.max(end);
        last.value
    }
}

/// Each cell's segments, and the count of positions.
pub fn analyse(code: &Function, bank: Bank) -> (SecondaryMap<Cell, Segments>, u32) {
    let cells = code.cells.len();
    let mut writers = Writers::with_capacity(cells);
    for (id, block) in &code.blocks {
        cells_in(bank, block.insts.iter().flat_map(|inst| inst.written())).for_each(|cell| writers[cell].push(id));
    }
    let mut scan = Scan {
        segments: SecondaryMap::with_capacity(cells),
        constant: SecondaryMap::with_capacity(cells),
        seen: SecondaryMap::with_default(u32::MAX),
        block_start: 0,
        values: 0,
    };
    let live_out = live_out(code, bank, &writers);
    let mut ends = SecondaryMap::<BlockId, u32>::with_capacity(code.blocks.len());
    let mut position = 0;
    for (id, block) in &code.blocks {
        scan.block_start = position;
        for inst in &block.insts {
            let mut copied = None;
            for cell in cells_in(bank, inst.read()) {
                let value = scan.reach(cell, position + 1);
                copied = inst.as_copy().map(|_| value);
            }
            for cell in cells_in(bank, inst.written()) {
                let value = copied.unwrap_or_else(|| scan.new_value());
                scan.segments[cell].push(Segment { start: position + 1, end: position + 2, value });
                scan.seen[cell] = scan.block_start;
                scan.constant[cell] = (writers[cell].len() == 1).then_some(value);
            }
            position += 2;
        }
        position += 2;
        ends[id] = position;
        for &cell in &live_out.cells[id] {
            scan.reach(cell, position);
        }
    }
    for (cell, last) in live_out.far {
        let own = std::mem::take(&mut scan.segments[cell]);
        let end = own[own.len() - 1].end.max(last.map_or(0, |block| ends[block]));
        let is_constant = own.iter().all(|segment| Some(segment.value) == scan.constant[cell]);
        let value = if is_constant { own[0].value } else { scan.new_value() };
        scan.segments[cell].push(Segment { start: own[0].start, end, value });
    }
    (scan.segments, position)
}
