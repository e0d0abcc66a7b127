//! The product that one matrix instruction computes, and where its elements lie among lanes and registers.

use crate::{Element, Features, Instruction, Matrix, MatrixKind, Processor, WAVE_LANES};

/// A row's [`Matrix`], with what the modifiers say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    pub matrix: Matrix,
    /// Bits 0, 1 and 2 negate A, B and C.
    pub negated: u8,
    /// Four cycles each.
    pub passes: u32,
    /// Whether the XDL units compute it, and not the vector ALU's own multipliers.
    pub is_xdl: bool,
    cbsz: usize,
    abid: usize,
    blgp: usize,
}

/// An element's lane, and its number among those that the lane's registers pack, from the low bits of the first up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat {
    pub lane: usize,
    pub element: usize,
}

impl Instruction {
    /// The row's matrix, with the elements that the modifiers choose.
    pub fn matrix(&self) -> Option<Matrix> {
        let matrix = self.info().matrix?;
        if !matrix.chooses_elements() {
            return Some(matrix);
        }
        let [a, b] = [self.modifiers.cbsz, self.modifiers.blgp].map(|field| Element::CHOICES.get(usize::from(field)));
        Some(Matrix { a: *a?, b: *b?, ..matrix })
    }

    pub fn product(&self, cpu: Processor) -> Option<Product> {
        let matrix = self.matrix()?;
        let is_newer = cpu.has(Features::GFX940_INSTS);
        let is_xdl = matrix.a != Element::F64 && !(is_newer && matrix.a == Element::F32);
        let passes = match matrix.a {
            Element::F64 if matrix.size == 4 => 4,
            Element::F64 if cpu.has(Features::GFX950_INSTS) => 16,
            _ if matrix.chooses_elements() && matrix.a.bits().max(matrix.b.bits()) == 8 => matrix.size / 2,
            _ if is_newer && is_xdl && matrix.blocks == 1 => matrix.size / 4,
            _ => matrix.size / 2,
        } as u32;
        let [cbsz, abid, blgp] = [self.modifiers.cbsz, self.modifiers.abid, self.modifiers.blgp].map(usize::from);
        let plain = Product { matrix, negated: 0, passes, is_xdl, cbsz: 0, abid: 0, blgp: 0 };
        Some(match matrix.a {
            _ if matrix.chooses_elements() => plain,
            // No f64 product broadcasts.
            Element::F64 => Product { negated: if is_newer { self.modifiers.blgp } else { 0 }, ..plain },
            _ => Product { cbsz, abid, blgp, ..plain },
        })
    }
}

impl Product {
    /// Whether the manuals give its broadcasts a meaning.
    pub fn is_defined(self) -> bool {
        let Matrix { blocks, kind, .. } = self.matrix;
        kind == MatrixKind::Sparse || (1 << self.cbsz <= blocks && self.abid < 1 << self.cbsz)
    }

    pub fn broadcasts(self) -> bool {
        self.matrix.kind == MatrixKind::Dense && self.cbsz | self.blgp != 0
    }

    /// The lane whose registers stand in for those of `lane`. `operand` is 0 for A and 1 for B.
    pub fn source_lane(self, operand: usize, lane: usize) -> usize {
        let size = self.matrix.size;
        match (operand, self.blgp) {
            _ if !self.broadcasts() => lane,
            // Neighbouring blocks share one, as AMD's calculator has it.
            (0, _) => (lane - lane / size % (1 << self.cbsz) * size + self.abid * size) % WAVE_LANES,
            (_, 0) => lane,
            (_, 1) => lane % 32,
            (_, 2) => lane % 32 + 32,
            (_, 3) => (lane + 16) % WAVE_LANES,
            (_, quarter) => lane % 16 + 16 * (quarter - 4),
        }
    }

    /// Of an element of A. In a sparse A, `k` counts the elements that are stored.
    pub fn a(self, block: usize, row: usize, k: usize) -> Seat {
        let place = self.unmoved(0, block, row, k);
        Seat { lane: self.source_lane(0, place.lane), ..place }
    }

    pub fn b(self, block: usize, k: usize, column: usize) -> Seat {
        let place = self.unmoved(1, block, column, k);
        Seat { lane: self.source_lane(1, place.lane), ..place }
    }

    /// Of an element of a row of A or a column of B, before any broadcast.
    #[inline(always)]
    pub fn unmoved(self, operand: usize, block: usize, line: usize, k: usize) -> Seat {
        let Matrix { size, blocks, .. } = self.matrix;
        let elements = self.matrix.per_lane()[operand];
        // Eight registers are read as two runs of four, each of which spans the wavefront.
        let run = (if self.matrix.dwords()[operand] == 8 { elements / 2 } else { elements }).ilog2();
        let groups = (WAVE_LANES / (size * blocks)).ilog2();
        let group = (k >> run) % (1 << groups);
        Seat { lane: line + size * (block + blocks * group), element: (k >> run >> groups << run) + k % (1 << run) }
    }

    /// Of an element of C and D.
    #[inline(always)]
    pub fn d(self, block: usize, row: usize, column: usize) -> Seat {
        let size = self.matrix.size;
        if self.matrix.a == Element::F64 {
            return Seat { lane: column + size * block + 16 * (row % 4), element: row / 4 };
        }
        let quad = (block * size + row) / 4;
        let quads_across = WAVE_LANES / size;
        Seat { lane: column + size * (quad % quads_across), element: 4 * (quad / quads_across) + row % 4 }
    }

    /// Of the two bits of `src[2]` that say where in its four the `k`th stored element of a sparse row is.
    pub fn index(self, row: usize, k: usize) -> Seat {
        let place = self.unmoved(0, 0, row, k);
        let elements = self.matrix.per_lane()[0];
        let set = if self.cbsz.is_multiple_of(4) { self.abid % (16 / elements) } else { 0 };
        Seat { element: set * elements + place.element, ..place }
    }

    /// The lane that has the scale of element `k` of a row of A, or of a column of B.
    pub fn scale_lane(self, line: usize, k: usize) -> usize {
        line + self.matrix.size * (k / 32)
    }
}
