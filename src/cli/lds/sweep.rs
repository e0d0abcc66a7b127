//! `--sweep`: a name with a list of values, and the chart and the CSV of a pattern's cost over them.

use std::ops::Range;

use gcnsim_api::error::{Result, Source};
use gcnsim_isa::Diagnostic;
use gcnsim_isa::expr::Expr;
use gcnsim_sim::banks::Cost;
use serde::Serialize;

use crate::cli::output::{BAD, GOOD, paint};

const MAX_VALUES: usize = 1024;
const CHART_COLUMNS: u32 = 64;

pub(super) struct Sweep {
    pub name: String,
    /// At least one.
    pub values: Vec<i64>,
}

#[derive(Serialize)]
pub(super) struct Point {
    pub value: i64,
    #[serde(flatten)]
    pub cost: Cost,
}

impl Sweep {
    pub fn parse(text: &str) -> Result<Sweep> {
        Sweep::read(text).map_err(|error| Source::new("--sweep", text).blame(error.or_at(0..text.len())))
    }

    fn read(text: &str) -> gcnsim_isa::Result<Sweep> {
        let usage = || Diagnostic::new("a sweep is NAME=VALUES").help("for example stride=4..=128:4, or pad=0,1,2,4");
        let (name, _) = text.split_once('=').ok_or_else(usage)?;
        let start = name.len() + 1;
        let name = name.trim();
        if name == "lane"
            || !Expr::parse(name).is_ok_and(|expr| expr.names() == [(name, 0..name.len())])
            || name.contains('[')
        {
            return Err(Diagnostic { message: "a sweep needs a name other than `lane`".into(), ..usage() });
        }
        let number = |part: Range<usize>| Expr::parse_part(text, part)?.evaluate_with(&[]);
        let values: Vec<i64> = match text.find("..") {
            Some(dots) => {
                let inclusive = text[dots..].starts_with("..=");
                let colon = text[dots..].find(':').map(|colon| dots + colon);
                let step = colon.map_or(Ok(1), |colon| number(colon + 1..text.len()))?;
                let step = usize::try_from(step).ok().filter(|&step| step > 0);
                let step = step.ok_or_else(|| Diagnostic::new("the step of a sweep is at least 1"))?;
                let first = number(start..dots)?;
                let end = number(dots + 2 + usize::from(inclusive)..colon.unwrap_or(text.len()))?;
                (first..=end).step_by(step).filter(|&value| inclusive || value < end).take(MAX_VALUES + 1).collect()
            }
            None => {
                let parts = text[start..]
                    .split(',')
                    .scan(start, |at, part| Some(std::mem::replace(at, *at + part.len() + 1)..*at - 1));
                parts.map(number).collect::<Result<_, _>>()?
            }
        };
        match values.len() {
            0 => Err(Diagnostic::new("the sweep has no values")),
            1..=MAX_VALUES => Ok(Sweep { name: name.into(), values }),
            _ => Err(Diagnostic::new(format!("the sweep exceeds limit {MAX_VALUES} values"))),
        }
    }

    /// A bar for each value: its conflict-free cycles, then its conflict cycles.
    pub fn chart(&self, points: &[Point]) -> String {
        let width = points.iter().map(|point| point.value.to_string().len()).fold(self.name.len(), usize::max);
        let longest = points.iter().map(|point| point.cost.cycles).fold(CHART_COLUMNS, u32::max);
        let bar = |mark: &str, cycles: u32| mark.repeat((cycles * CHART_COLUMNS).div_ceil(longest) as usize);
        let mut chart = format!("{:>width$}  degree  cycles  (█ without conflicts, ▒ conflicts)\n", self.name);
        for Point { value, cost } in points {
            let free = paint(GOOD, &bar("█", cost.cycles - cost.conflict_cycles));
            let conflicts = paint(BAD, &bar("▒", cost.conflict_cycles));
            chart += &format!("{value:>width$}  {:6}  {:6}  {free}{conflicts}\n", cost.degree, cost.cycles);
        }
        chart
    }

    pub fn csv(&self, points: &[Point]) -> String {
        let row = |Point { value, cost }: &Point| {
            format!("{value},{},{},{}\n", cost.cycles, cost.conflict_cycles, cost.degree)
        };
        format!("{},cycles,conflict_cycles,degree\n", self.name) + &points.iter().map(row).collect::<String>()
    }
}
