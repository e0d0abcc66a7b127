//! From the addresses that a profile saw to the `lds --tile` command that searches for a better layout.
//!
//! Machine code does not tell a variable's dimensions. The row length is taken from the worst access: the least
//! distance between lanes that is not part of a run of neighbours.

use crate::text::shell_line;
use gcnsim_isa::{Processor, WAVE_LANES};
use gcnsim_sim::banks::tile::{Tile, TileAccess};
use gcnsim_sim::banks::{Banks, Kind, Shape};
use gcnsim_sim::lanes_of;
use gcnsim_sim::timing::{LdsTally, Sample};
use serde::Serialize;

use super::measure::{Measurement, variable_name};

const MAX_ACCESSES: usize = 8;
const LANE_BITS: u32 = WAVE_LANES.ilog2();

#[derive(Serialize)]
pub struct Advice {
    pub variable: Option<String>,
    pub rows: u32,
    pub columns: u32,
    pub element: u32,
    /// The best layout's index in elements, if it beats the present one, and its size.
    pub index: Option<String>,
    pub bytes: u32,
    /// Whether that leaves the accesses in the command with no conflict.
    pub conflict_free: bool,
    pub command: String,
}

/// A number for each lane, to which each bit of the lane's number adds a fixed amount.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Affine {
    base: i64,
    steps: Vec<i64>,
}

impl Affine {
    /// None unless the values of the active lanes are such, and those include lane 0.
    fn fit(exec: u64, value: impl Fn(usize) -> i64) -> Option<Affine> {
        let step = |bit: u32| if exec >> (1 << bit) & 1 == 1 { value(1 << bit) - value(0) } else { 0 };
        let affine = Affine { base: value(0), steps: (0..LANE_BITS).map(step).collect() };
        (exec & 1 == 1 && lanes_of(exec).all(|lane| affine.at(lane) == value(lane))).then_some(affine)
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

    fn access(&self, tile: Tile) -> Option<TileAccess> {
        let cell =
            |lane| tile.check_row(self.row.at(lane)).ok().zip(tile.check_column(self.column.at(lane), self.shape).ok());
        let cells = (0..WAVE_LANES).map(cell).collect::<Option<Vec<_>>>()?;
        Some(TileAccess { shape: self.shape, exec: u64::MAX, cells: cells.try_into().ok()? })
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

/// The length of a row in bytes.
fn pitch(worst: &Sample) -> Option<u32> {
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

impl Advice {
    /// None where the variable's worst access follows no regular pattern.
    pub fn new(processor: Processor, measurement: &Measurement, variable: Option<&str>) -> Option<Advice> {
        let all = measurement.instructions.iter().flat_map(|instruction| &instruction.lds);
        let mut tallies: Vec<&LdsTally> =
            all.filter(|lds| variable_name(lds) == variable && lds.worst.exec != 0).collect();
        tallies.sort_by_key(|lds| std::cmp::Reverse(lds.conflict_cycles));
        let worst = tallies.first()?;
        let resources = measurement.dispatches.iter().map(|dispatch| dispatch.resources).max_by_key(|r| r.lds_bytes)?;
        let (start, bytes) = worst.variable.as_ref().map_or((0, resources.lds_bytes), |at| (at.offset, at.size));
        let element = tallies.iter().map(|lds| lds.worst.shape.alignment()).min()?;
        let pitch = pitch(&worst.worst)?;
        let limit = processor.lds_limit();
        let tile = Tile::new(bytes.div_ceil(pitch), pitch / element, element, limit).ok()?;

        let fit = |lds: &LdsTally| {
            let pattern = Pattern::fit(tile, lds.variable.as_ref().map_or(start, |at| at.offset), &lds.worst)?;
            Some((pattern.access(tile)?, pattern))
        };
        let mut chosen = vec![fit(worst)?];
        for (access, pattern) in tallies.iter().filter_map(|lds| fit(lds)) {
            if chosen.len() < MAX_ACCESSES && !chosen.iter().any(|known| known.1.is_like(&pattern)) {
                chosen.push((access, pattern));
            }
        }
        let (accesses, patterns): (Vec<_>, Vec<_>) = chosen.into_iter().unzip();
        let layouts = tile.search(Banks::of(processor), &accesses, limit);
        let best = layouts.first()?;

        let name = processor.name;
        let rows = tile.rows;
        let columns = tile.columns;
        let local = resources.group_items;
        let head = format!("gcnsim lds --mcpu {name} --local {local} --tile {rows}x{columns} --element {element}");
        let flags = patterns.iter().flat_map(|pattern| {
            [
                "--access".into(),
                format!("{}:{}:{}", pattern.op(), pattern.row.expression(), pattern.column.expression()),
            ]
        });
        Some(Advice {
            variable: variable.map(String::from),
            rows,
            columns,
            element,
            index: (layouts.len() > 1).then(|| best.layout.index_expression(tile)),
            bytes: best.bytes,
            conflict_free: best.cost.conflict_cycles == 0,
            command: format!("{head} {}", shell_line(flags)),
        })
    }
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
