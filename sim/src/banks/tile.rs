//! Searches paddings and xor swizzles of a tile for the layout that a set of accesses conflicts least in.
//!
//! Every layout tried is one to one, and moves only whole runs of elements, so that a wide access stays contiguous
//! and aligned wherever in the tile it is made.

use gcnsim_isa::{Diagnostic, Result, WAVE_LANES};

use super::{Access, BANK_BYTES, Banks, Cost, LDS_BYTES, Shape, lanes_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tile {
    pub rows: u32,
    pub columns: u32,
    pub element_bytes: u32,
}

/// One instruction of one wavefront. A `read2` or `write2` takes two neighbouring runs of elements.
#[derive(Clone, Debug)]
pub struct TileAccess {
    pub shape: Shape,
    pub exec: u64,
    /// The row and column at which each lane starts. They have passed the tile's checks.
    pub cells: [(u32, u32); WAVE_LANES],
}

/// A function from row and column to an index in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    RowMajor,
    /// `pad` elements after every `1 << shift` rows.
    PadRows {
        pad: u32,
        shift: u32,
    },
    /// `pad` elements after every `1 << shift` elements.
    PadElements {
        pad: u32,
        shift: u32,
    },
    /// Bits of the row flip bits of the column.
    XorColumn(Swizzle),
    /// High bits of the row-major index flip low ones.
    XorIndex(Swizzle),
}

/// Takes `bits` bits from position `from` of a number, and puts them at position `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle {
    from: u32,
    bits: u32,
    to: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub layout: Layout,
    pub bytes: u32,
    /// Of all the accesses together.
    pub cost: Cost,
}

impl Swizzle {
    fn of(self, source: u32) -> u32 {
        ((source >> self.from) & ((1 << self.bits) - 1)) << self.to
    }

    /// `source` is below `limit`, which may make the mask needless.
    pub fn expression(self, source: &str, limit: u32) -> String {
        let masked = (limit - 1) >> self.from >= 1 << self.bits;
        let steps =
            [(self.from > 0, ">>", self.from), (masked, "&", (1 << self.bits) - 1), (self.to > 0, "<<", self.to)];
        let needed = steps.into_iter().filter(|step| step.0);
        needed.fold(source.into(), |text, (_, operator, operand)| format!("({text} {operator} {operand})"))
    }
}

fn times(text: &str, factor: u32) -> String {
    if factor == 1 { text.into() } else { format!("{text} * {factor}") }
}

impl Layout {
    pub fn name(self) -> &'static str {
        match self {
            Layout::RowMajor => "row-major",
            Layout::PadRows { .. } | Layout::PadElements { .. } => "padded",
            Layout::XorColumn(_) | Layout::XorIndex(_) => "swizzled",
        }
    }

    pub fn index(self, tile: Tile, row: u32, column: u32) -> u32 {
        let plain = row * tile.columns + column;
        match self {
            Layout::RowMajor => plain,
            Layout::PadRows { pad, shift } => plain + (row >> shift) * pad,
            Layout::PadElements { pad, shift } => plain + (plain >> shift) * pad,
            Layout::XorColumn(swizzle) => row * tile.columns + (column ^ swizzle.of(row)),
            Layout::XorIndex(swizzle) => plain ^ swizzle.of(plain),
        }
    }

    /// [`index`](Self::index) in C, in terms of `row` and `col`.
    pub fn index_expression(self, tile: Tile) -> String {
        let row = times("row", tile.columns);
        match self {
            Layout::RowMajor => format!("{row} + col"),
            Layout::PadRows { pad, shift: 0 } => format!("row * {} + col", tile.columns + pad),
            Layout::PadRows { pad, shift } => format!("{row} + col + {}", times(&format!("(row >> {shift})"), pad)),
            Layout::PadElements { pad, shift } => {
                format!("{row} + col + {}", times(&format!("(({row} + col) >> {shift})"), pad))
            }
            Layout::XorColumn(swizzle) => format!("{row} + (col ^ {})", swizzle.expression("row", tile.rows)),
            Layout::XorIndex(swizzle) => {
                let plain = format!("({row} + col)");
                format!("{plain} ^ {}", swizzle.expression(&plain, tile.elements()))
            }
        }
    }

    /// The same in bytes.
    pub fn address_expression(self, tile: Tile) -> String {
        times(&format!("({})", self.index_expression(tile)), tile.element_bytes)
    }

    /// The length of the array to declare.
    pub fn elements(self, tile: Tile) -> u32 {
        match self {
            Layout::PadRows { pad, shift } => tile.elements() + (tile.rows >> shift) * pad,
            Layout::PadElements { .. } => self.index(tile, tile.rows - 1, tile.columns - 1) + 1,
            _ => tile.elements(),
        }
    }
}

impl Tile {
    pub fn new(rows: u32, columns: u32, element_bytes: u32, limit_bytes: u32) -> Result<Tile> {
        if !element_bytes.is_power_of_two() || element_bytes > 16 {
            return Err(Diagnostic::new(format!("an element has 1, 2, 4, 8 or 16 bytes, not {element_bytes}")));
        }
        match u128::from(rows) * u128::from(columns) * u128::from(element_bytes) {
            0 => Err(Diagnostic::new("a tile has at least one row and one column")),
            bytes if bytes > limit_bytes.min(LDS_BYTES).into() => Err(Diagnostic::new(format!(
                "a tile of {bytes} bytes exceeds limit {limit_bytes} of a workgroup's LDS"
            ))),
            _ => Ok(Tile { rows, columns, element_bytes }),
        }
    }

    fn elements(self) -> u32 {
        self.rows * self.columns
    }

    fn elements_in(self, bytes: u32) -> u32 {
        bytes.div_ceil(self.element_bytes)
    }

    pub fn check_row(self, row: i64) -> Result<u32> {
        let inside = u32::try_from(row).ok().filter(|&row| row < self.rows);
        inside.ok_or_else(|| Diagnostic::new(format!("row {row} is outside the tile's {} rows", self.rows)))
    }

    /// An access must lie within its row, and be aligned in it.
    pub fn check_column(self, column: i64, shape: Shape) -> Result<u32> {
        let run = self.elements_in(shape.bytes * shape.parts);
        let alignment = self.elements_in(shape.alignment());
        let cause = match u32::try_from(column).ok().filter(|&column| column < self.columns) {
            None => format!("column {column} is outside the tile's {} columns", self.columns),
            Some(column) if column + run > self.columns => {
                format!("{run} elements from column {column} reach past the tile's {} columns", self.columns)
            }
            Some(column) if column % alignment != 0 => {
                format!("column {column} is not a multiple of {alignment}, which this access needs to be aligned")
            }
            Some(column) => return Ok(column),
        };
        Err(Diagnostic::new(cause))
    }

    /// The best layout of each family, fewest conflicts first, then fewest bytes. The first that is tried (row-major
    /// where that is aligned) is always there, and another only if it beats that.
    pub fn search(self, banks: Banks, accesses: &[TileAccess], limit_bytes: u32) -> Vec<Candidate> {
        let rank = |candidate: &Candidate| (candidate.cost.conflict_cycles, candidate.bytes);
        let fitting = self.layouts(banks, accesses).into_iter().filter(|layout| self.bytes(*layout) <= limit_bytes);
        let mut all: Vec<Candidate> = fitting.map(|layout| self.assess(layout, banks, accesses)).collect();
        let Some(plain) = all.first().cloned() else { return all };
        all.retain(|candidate| *candidate == plain || candidate.cost.conflict_cycles < plain.cost.conflict_cycles);
        // The sort is stable, so the simpler of two equals stays first.
        all.sort_by_key(rank);
        let family = |layout: Layout| (layout.name(), matches!(layout, Layout::PadRows { shift: 0, .. }));
        let mut best: Vec<Candidate> = Vec::new();
        for candidate in all {
            if candidate == plain || best.iter().all(|kept| family(kept.layout) != family(candidate.layout)) {
                best.push(candidate);
            }
        }
        best
    }

    fn bytes(self, layout: Layout) -> u32 {
        layout.elements(self) * self.element_bytes
    }

    fn assess(self, layout: Layout, banks: Banks, accesses: &[TileAccess]) -> Candidate {
        let mut cost = Cost::default();
        for &TileAccess { shape, exec, ref cells } in accesses {
            let starts = cells.map(|(row, column)| layout.index(self, row, column) * self.element_bytes);
            // The second half of a pair lies a fixed distance on, and so costs the same.
            let one = Access { banks, shape, exec, addresses: &starts }.cost();
            (0..shape.parts).for_each(|_| cost += one);
        }
        Candidate { layout, bytes: self.bytes(layout), cost }
    }

    /// Every layout that keeps these accesses whole, the simplest first.
    pub fn layouts(self, banks: Banks, accesses: &[TileAccess]) -> Vec<Layout> {
        let widest = |bytes: fn(Shape) -> u32| {
            accesses.iter().map(|access| self.elements_in(bytes(access.shape))).fold(1, u32::max)
        };
        let alignment = widest(Shape::alignment);
        let run = widest(|shape| shape.alignment() * shape.parts);
        // Addresses this far apart share a bank, so a longer padding or a wider swizzle gains nothing.
        let period = self.elements_in(BANK_BYTES * banks.count().max(32));
        let pads = (alignment..period).step_by(alignment as usize);
        let aligned_pitch = |pad: &u32| self.rows == 1 || (self.columns + pad).is_multiple_of(alignment);

        let mut layouts = Vec::from_iter(aligned_pitch(&0).then_some(Layout::RowMajor));
        layouts.extend((1..period).filter(aligned_pitch).map(|pad| Layout::PadRows { pad, shift: 0 }));
        if !aligned_pitch(&0) {
            return layouts;
        }
        for shift in 1..self.rows.next_power_of_two().ilog2() {
            layouts.extend(pads.clone().map(|pad| Layout::PadRows { pad, shift }));
        }
        if accesses.iter().any(|access| self.straddles(access, run)) {
            return layouts;
        }
        let index_bits = self.elements().next_power_of_two().ilog2();
        // Where the distance is a whole number of rows, this is the padding of rows again.
        for shift in (period.ilog2()..index_bits).filter(|shift| !(1u32 << shift).is_multiple_of(self.columns)) {
            layouts.extend(pads.clone().map(|pad| Layout::PadElements { pad, shift }));
        }
        // A swizzle permutes aligned blocks, which must divide what it is applied to.
        let swizzles = |length: u32, source_bits: u32| {
            let top = length.trailing_zeros().min(period.ilog2());
            let targets = (run.ilog2()..top).flat_map(move |to| (1..=top - to).rev().map(move |bits| (to, bits)));
            targets.flat_map(move |(to, bits)| (0..source_bits).map(move |from| Swizzle { from, bits, to }))
        };
        layouts.extend(swizzles(self.columns, self.rows.next_power_of_two().ilog2()).map(Layout::XorColumn));
        let disjoint = |swizzle: &Swizzle| swizzle.from >= swizzle.to + swizzle.bits;
        layouts.extend(swizzles(self.elements(), index_bits).filter(disjoint).map(Layout::XorIndex));
        layouts
    }

    /// Whether some lane crosses from one aligned run of elements into the next, as a pair may.
    fn straddles(self, access: &TileAccess, run: u32) -> bool {
        let length = self.elements_in(access.shape.bytes * access.shape.parts);
        let mut cells = lanes_of(access.exec).map(|lane| access.cells[lane]);
        cells.any(|(row, column)| Layout::RowMajor.index(self, row, column) % run + length > run)
    }
}
