//! From the addresses that a profile saw to the `lds --tile` command that searches for a better layout.

use gcnsim_isa::{Processor, WAVE_LANES};
use gcnsim_sim::banks::tile::Tile;
use gcnsim_sim::banks::{Kind, Shape};
use gcnsim_sim::lanes_of;
use gcnsim_sim::timing::{LdsTally, Sample};

use crate::text::shell_line;

const MAX_ACCESSES: usize = 8;
const LANE_BITS: u32 = WAVE_LANES.ilog2();

/// A number for each lane, to which each bit of the lane's number adds a fixed amount.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Affine {
    base: i64,
    steps: Vec<i64>,
}

impl Affine {
    /// None unless the values of the active lanes are such.
    fn fit(exec: u64, value: impl Fn(usize) -> i64) -> Option<Affine> {
        let step = |bit: u32| {
            let pair = lanes_of(exec).find(|&lane| lane >> bit & 1 == 0 && exec >> (lane | 1 << bit) & 1 == 1);
            pair.map_or(0, |lane| value(lane | 1 << bit) - value(lane))
        };
        let mut affine = Affine { base: 0, steps: (0..LANE_BITS).map(step).collect() };
        let first = lanes_of(exec).next()?;
        affine.base = value(first) - affine.at(first);
        lanes_of(exec).all(|lane| affine.at(lane) == value(lane)).then_some(affine)
    }

    fn at(&self, lane: usize) -> i64 {
        self.base + self.steps.iter().enumerate().map(|(bit, step)| (lane >> bit & 1) as i64 * step).sum::<i64>()
    }

    /// In C, with a term for each run of bits whose steps double.
    fn expression(&self) -> String {
        let mut terms = Vec::new();
        let mut bit = 0;
        for run in self.steps.chunk_by(|low, high| *high == 2 * low) {
            let divisor = 1 << bit;
            let modulus = 1 << run.len();
            let factor = run[0];
            bit += run.len() as u32;
            let operations = [(divisor > 1, '/', divisor), (bit < LANE_BITS, '%', modulus), (factor != 1, '*', factor)];
            let needed = operations.into_iter().filter(|operation| operation.0);
            let term =
                needed.fold("lane".to_owned(), |text, (_, operator, operand)| format!("{text}{operator}{operand}"));
            terms.extend((factor != 0).then_some(term));
        }
        terms.extend((self.base != 0 || terms.is_empty()).then(|| self.base.to_string()));
        terms.join("+")
    }
}

/// One access, as rows and columns of a tile.
struct Pattern {
    shape: Shape,
    row: Affine,
    column: Affine,
}

impl Pattern {
    fn fit(tile: Tile, start: u32, sample: &Sample) -> Option<Pattern> {
        let element =
            |lane: usize| (i64::from(sample.addresses[lane]) - i64::from(start)) / i64::from(tile.element_bytes);
        let row = Affine::fit(sample.exec, |lane| element(lane) / i64::from(tile.columns))?;
        let column = Affine::fit(sample.exec, |lane| element(lane) % i64::from(tile.columns))?;
        // The compiler pairs accesses anew for each layout.
        Some(Pattern { shape: Shape { parts: 1, ..sample.shape }, row, column })
    }

    fn is_inside(&self, tile: Tile) -> bool {
        let holds =
            |lane| tile.check_row(self.row.at(lane)).and(tile.check_column(self.column.at(lane), self.shape)).is_ok();
        (0..WAVE_LANES).all(holds)
    }

    fn is_like(&self, other: &Pattern) -> bool {
        (self.op(), &self.row.steps, &self.column.steps) == (other.op(), &other.row.steps, &other.column.steps)
    }

    fn op(&self) -> String {
        let stem = match self.shape.kind {
            Kind::Read if self.shape.bytes < 4 => "ds_read_u",
            Kind::Read | Kind::Crossbar => "ds_read_b",
            Kind::Write => "ds_write_b",
            Kind::Atomic => "ds_add_u",
        };
        format!("{stem}{}", self.shape.bytes * 8)
    }
}

/// Machine code does not tell the length of a row. It is taken, in bytes, from the worst access: the least distance
/// between lanes that is not part of a run of neighbours.
pub(super) fn pitch(worst: &Sample) -> Option<u32> {
    let addresses = Affine::fit(worst.exec, |lane| worst.addresses[lane].into())?;
    let mut steps: Vec<u32> = addresses.steps.iter().map(|step| step.unsigned_abs() as u32).collect();
    steps.sort_unstable();
    let mut run = worst.shape.alignment().max(4);
    steps.into_iter().find(|&step| {
        let is_beyond = step > run;
        run = run.max(2 * step);
        is_beyond
    })
}

/// `tallies` has the worst first. None where that one follows no regular pattern.
pub(super) fn search_command(processor: Processor, tile: Tile, local: u32, tallies: &[&LdsTally]) -> Option<String> {
    let fit = |lds: &LdsTally| {
        Pattern::fit(tile, lds.variable.as_ref().map_or(0, |at| at.offset), &lds.worst).filter(|it| it.is_inside(tile))
    };
    let mut patterns = vec![fit(tallies.first()?)?];
    for pattern in tallies.iter().filter_map(|lds| fit(lds)) {
        if patterns.len() < MAX_ACCESSES && !patterns.iter().any(|known| known.is_like(&pattern)) {
            patterns.push(pattern);
        }
    }
    let Tile { rows, columns, element_bytes, .. } = tile;
    let access =
        |it: &Pattern| ["--access".into(), format!("{}:{}:{}", it.op(), it.row.expression(), it.column.expression())];
    let flags = shell_line(patterns.iter().flat_map(access));
    Some(format!(
        "gcnsim lds --mcpu {processor} --local {local} --tile {rows}x{columns} --element {element_bytes} {flags}"
    ))
}

#[cfg(test)]
mod tests {
    use gcnsim_isa::expr::Expr;

    use super::*;

    #[test]
    fn a_fitted_expression_gives_the_values_back() {
        for text in ["lane", "7", "lane%32", "lane/32+8", "lane%4*5+lane/16*3+1", "lane*-2+200", "lane/2%2"] {
            let expr = Expr::parse_part(text, 0..text.len()).unwrap();
            let fitted = Affine::fit(u64::MAX, |lane| expr.evaluate_with(&[("lane", lane as i64)]).unwrap());
            assert_eq!(fitted.unwrap().expression(), text);
        }
        assert_eq!(Affine::fit(0xffff, |lane| lane as i64 * 2).unwrap().expression(), "lane%16*2");
        assert_eq!(Affine::fit(u64::MAX, |lane| lane as i64 % 3), None);
    }
}
