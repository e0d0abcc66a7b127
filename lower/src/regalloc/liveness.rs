//! Where each cell is live, along the graph of its bank, and which value it holds there.
//!
//! An instruction reads at an even position and writes at the next. A copy passes on its source's value number, so
//! two cells may share a register even where both are live, if they hold the same.

use smallvec::SmallVec;

use crate::mir::{Bank, BlockId, Cell, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
    pub value: u32,
}

/// In order, and disjoint.
pub type Segments = SmallVec<[Segment; 1]>;

/// By block: the cells that are live at its end.
fn live_out(code: &Function, bank: Bank, writers: &[SmallVec<[BlockId; 1]>]) -> Vec<Vec<Cell>> {
    let mut exposed = Vec::new();
    let mut touched = vec![usize::MAX; code.cells.len()];
    for (id, block) in code.blocks.iter().enumerate() {
        for inst in &block.insts {
            for cell in inst.read().filter(|slice| slice.bank == bank).flat_map(|slice| slice.cells()) {
                if std::mem::replace(&mut touched[cell], id) != id {
                    exposed.push((cell, id));
                }
            }
            inst.written().flat_map(|slice| slice.cells()).for_each(|cell| touched[cell] = id);
        }
    }
    exposed.sort_unstable();
    let predecessors = code.predecessors(bank);
    let mut live = vec![Vec::new(); code.blocks.len()];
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
    segments: Vec<Segments>,
    /// By cell: the value that it holds throughout, if it has one writer and that has been passed.
    constant: Vec<Option<u32>>,
    /// By cell: the start of the block in which it was last seen.
    seen: Vec<u32>,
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
pub fn analyse(code: &Function, bank: Bank) -> (Vec<Segments>, u32) {
    let cells = code.cells.len();
    let mut writers = vec![SmallVec::<[BlockId; 1]>::new(); cells];
    for (id, block) in code.blocks.iter().enumerate() {
        let written = block.insts.iter().flat_map(|inst| inst.written()).filter(|slice| slice.bank == bank);
        written.flat_map(|slice| slice.cells()).for_each(|cell| writers[cell].push(id));
    }
    let (segments, constant, seen) = (vec![Segments::new(); cells], vec![None; cells], vec![u32::MAX; cells]);
    let mut scan = Scan { segments, constant, seen, block_start: 0, values: 0 };
    let mut position = 0;
    for (block, live) in code.blocks.iter().zip(live_out(code, bank, &writers)) {
        scan.block_start = position;
        for inst in &block.insts {
            let mut copied = None;
            for cell in inst.read().filter(|slice| slice.bank == bank).flat_map(|slice| slice.cells()) {
                copied = Some(scan.reach(cell, position + 1)).filter(|_| inst.as_copy().is_some());
            }
            for cell in inst.written().filter(|slice| slice.bank == bank).flat_map(|slice| slice.cells()) {
                let value = copied.unwrap_or_else(|| scan.new_value());
                scan.segments[cell].push(Segment { start: position + 1, end: position + 2, value });
                scan.seen[cell] = scan.block_start;
                scan.constant[cell] = (writers[cell].len() == 1).then_some(value);
            }
            position += 2;
        }
        position += 2;
        for cell in live {
            scan.reach(cell, position);
        }
    }
    (scan.segments, position)
}
