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

/// The cells that are live at the end of each block.
fn live_out(code: &Function, bank: Bank, writers: &Writers) -> SecondaryMap<BlockId, Vec<Cell>> {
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
    let mut live = SecondaryMap::<BlockId, Vec<Cell>>::with_capacity(code.blocks.len());
    for (cell, reader) in exposed {
        let Some(&first_writer) = writers[cell].first() else { continue };
        let mut work: SmallVec<[BlockId; 8]> = SmallVec::from_slice(&[reader]);
        while let Some(block) = work.pop() {
            for &from in predecessors[block].iter().filter(|&&from| from >= first_writer) {
                if live[from].last() != Some(&cell) {
                    live[from].push(cell);
                    work.extend(writers[cell].binary_search(&from).is_err().then_some(from));
                }
            }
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
        for &cell in &live_out[id] {
            scan.reach(cell, position);
        }
    }
    (scan.segments, position)
}
