//! Takes a matrix product, which all lanes hold together, and a conversion of narrow floats.

use gcnsim_isa::{Conversion, Element, Matrix, MatrixKind, WAVE_LANES};

use super::Executor;
use crate::arithmetic::{Factor, Narrow, Term, dot};
use crate::report::Stop;
use crate::routine::{Multiply, Step};
use crate::value::{Cause, Mask, Scalar, lanes};

/// The lane and the element of `A[block][line][k]` or of `B[block][k][line]`, where a lane has `elements` of `bits`.
fn factor_place(
    matrix: Matrix,
    (elements, bits): (usize, usize),
    block: usize,
    line: usize,
    k: usize,
) -> (usize, usize) {
    let run = if elements * bits == 256 { elements / 2 } else { elements };
    let span = run * WAVE_LANES / (matrix.size * matrix.blocks);
    (line + matrix.size * (block + matrix.blocks * (k % span / run)), k / span * run + k % run)
}

/// The block, row and column of what a lane has as an element of C and D.
fn result_cell(matrix: Matrix, lane: usize, element: usize) -> (usize, usize, usize) {
    let size = matrix.size;
    if matrix.a == Element::F64 {
        return (lane % 16 / size, 4 * element + lane / 16, lane % size);
    }
    let row = 4 * (element / 4 * (WAVE_LANES / size) + lane / size) + element % 4;
    (row / size, row % size, lane % size)
}

impl Multiply {
    /// The lane that is read in the place of another, for A or for B.
    fn broadcast(&self, side: usize, lane: usize) -> usize {
        let size = self.matrix.size;
        match (side, self.blgp) {
            (0, _) => (((lane / size) >> self.cbsz << self.cbsz) + self.abid) * size + lane % size,
            (_, 0) => lane,
            (_, half @ 1..=2) => lane % 32 + 32 * (half - 1),
            (_, 3) => (lane + 16) % WAVE_LANES,
            (_, quarter) => lane % 16 + 16 * (quarter - 4),
        }
    }

    fn sign(&self, side: usize) -> u64 {
        ((self.negated as u64 >> side) & 1) << 63
    }
}

/// A row of A or a column of B, and why it may be other than it is here.
struct Line {
    /// With the `k` at which each stands.
    factors: Vec<(Factor, usize)>,
    doubt: Option<Cause>,
}

fn doubt(value: Scalar) -> Option<Cause> {
    (!value.is_exact()).then(|| value.state.cause().unwrap_or(Cause::Choice))
}

fn result(bits: u64, element: Element, doubt: Option<Cause>) -> Scalar {
    doubt.map_or(Scalar::exact(bits.into()), |cause| Scalar::open(bits.into(), element.bits() as u32, cause))
}

impl Executor<'_, '_> {
    fn line(&self, step: &Step, multiply: &Multiply, side: usize, block: usize, line: usize) -> Line {
        let matrix = multiply.matrix;
        let [a, b, d] = matrix.per_lane();
        let (first, elements, element) = [(0, a, matrix.a), (a, b, matrix.b)][side];
        let is_sparse = matrix.kind == MatrixKind::Sparse && side == 0;
        let mut worst = None;
        let mut read = |position: usize, lane: usize| {
            let is_active = (self.frame.active >> lane) & 1 != 0;
            let value = if is_active { self.input(step, position, lane) } else { Scalar::unspecified(0, 32) };
            worst = worst.max(doubt(value));
            value.bits as u64
        };
        let factor = |k: usize| {
            let (lane, index) = factor_place(matrix, (elements, element.bits()), block, line, k);
            let code = read(first + index, multiply.broadcast(side, lane)) ^ multiply.sign(side);
            let is_scaled = matrix.kind == MatrixKind::Scaled;
            let scale = if is_scaled { read(a + b + d + side, line + matrix.size * (k / 32)) as u8 } else { 127 };
            let place = if is_sparse { 4 * (k / 2) + read(a + b + d + index, lane) as usize } else { k };
            (Factor::new(element, code, scale, self.launch.float_mode), place)
        };
        let factors = (0..if is_sparse { matrix.depth / 2 } else { matrix.depth }).map(factor).collect();
        Line { factors, doubt: worst }
    }

    pub(super) fn multiply(&mut self, step: &Step, multiply: &Multiply) -> Result<(), Stop> {
        self.converge()?;
        let matrix = multiply.matrix;
        let active = self.frame.active;
        let [a, b, d] = matrix.per_lane();
        if self.launch.is_foreign() && active != self.wave.state.lanes {
            self.give_up(self.first_lane(), || "a matrix instruction also writes the lanes that are elsewhere".into());
        }
        let is_zero = |side: usize| self.slot(step.operands[a + b + d + side]).select(active, |bits| bits != 0) == 0;
        if self.launch.is_foreign() && matrix.kind == MatrixKind::Scaled && is_zero(0) && is_zero(1) {
            self.give_up(self.first_lane(), || "scales that a compiler finds to be zeros mean none".into());
        }
        let lines = |side| (0..matrix.blocks * matrix.size).map(move |at| (side, at / matrix.size, at % matrix.size));
        let [rows, columns]: [Vec<Line>; 2] = [0, 1]
            .map(|side| lines(side).map(|(side, block, line)| self.line(step, multiply, side, block, line)).collect());
        let mut terms: Vec<Term> = Vec::new();
        for (lane, element) in lanes(active).flat_map(|lane| (0..d).map(move |element| (lane, element))) {
            let (block, row, column) = result_cell(matrix, lane, element);
            let row = &rows[block * matrix.size + row];
            let column = &columns[block * matrix.size + column];
            terms.clear();
            terms.extend(row.factors.iter().map(|&(factor, k)| [factor, column.factors[k].0]));
            let c = self.input(step, a + b + element, lane);
            let sum = dot(matrix.a, a, &terms, c.bits as u64 ^ multiply.sign(2), self.launch.float_mode);
            self.result(step, element)
                .set(lane, result(sum, matrix.result(), doubt(c).max(row.doubt).max(column.doubt)));
        }
        Ok(())
    }

    pub(super) fn convert(&mut self, step: &Step, conversion: Conversion) {
        let Conversion { from, to, count, is_stochastic, .. } = conversion;
        let [source, target] = [from, to].map(|element| Narrow::of(element, self.launch.float_mode.features));
        let clamps = self.wave.state.clamps_overflow;
        for lane in lanes(self.frame.active) {
            let [seed, scale] = [count, count + 1].map(|position| self.input(step, position, lane));
            let biased = i32::from((scale.bits >> 23) as u8);
            let shift = if to.bits() > from.bits() { biased - 127 } else { 127 - biased };
            let seeds = std::iter::successors(Some(seed.bits as u32), |seed| Some((seed << 1) ^ (197 * (seed >> 31))));
            for (index, own_seed) in seeds.take(count).enumerate() {
                let input = self.input(step, index, lane);
                let value = source.value(input.bits as u64);
                let scaled = if biased == 255 { f64::NAN } else { libm::scalbn(value, shift) }.copysign(value);
                let saturates = clamps && (to.bits() == 8 || to == Element::F16 && scaled.is_finite());
                let code = target.code(scaled, is_stochastic.then_some(own_seed), saturates);
                self.result(step, index).set(lane, result(code, to, doubt(input).max(doubt(seed)).max(doubt(scale))));
            }
        }
    }

    pub(super) fn clamp_overflow(&mut self, step: &Step) -> Result<(), Stop> {
        let lane = self.first_lane();
        self.wave.state.clamps_overflow = self.decided(self.input(step, 0, lane), lane, "a value for MODE")? & 1 != 0;
        Ok(())
    }

    /// The step has the elements that each lane fetched, and the number of the one to give.
    pub(super) fn transposed(&self, step: &Step, lane: usize) -> Option<Scalar> {
        let count = step.operands.len() - 1;
        let element = self.input(step, count, lane).bits as usize;
        let fetcher = (lane & !15) + (16 * element + lane % 16) / count;
        (self.frame.active == Mask::MAX).then(|| self.input(step, lane % count, fetcher))
    }
}
