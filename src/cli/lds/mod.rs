//! `gcnsim lds`: the bank model on its own, for one access pattern or for the layout of a tile.

mod pattern;
mod picture;
mod sweep;
mod tile;

use std::path::PathBuf;

use gcnsim_api::error::{Error, Result, Source};
use gcnsim_api::files;
use gcnsim_api::report::page::{Page, Row, phases};
use gcnsim_api::report::style::plain;
use gcnsim_isa::Processor;
use gcnsim_isa::expr::Expr;
use gcnsim_isa::{Diagnostic, WAVE_LANES};
use gcnsim_sim::banks::{Access, lanes_of};

use self::sweep::Sweep;
use super::Status;

const AFTER_HELP: &str = "\
Expressions are C's integer ones, in `lane` (0 to 63) and the name that --sweep gives.

Examples:
  gcnsim lds --op ds_read_b32 --address 'lane*128'
  gcnsim lds --op ds_read_b64 --address 'lane*stride' --sweep stride=8..=256:8 --csv strides.csv
  gcnsim lds --tile 32x32 --element 4 --access 'ds_write_b32:lane/32:lane%32' --access 'ds_read_b32:lane%32:lane/32'";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, group = clap::ArgGroup::new("question").required(true))]
pub(super) struct Lds {
    /// The LDS instruction to cost, such as ds_read_b32
    #[arg(long, group = "question")]
    op: Option<String>,
    /// Each lane's address in bytes
    #[arg(long, value_name = "EXPR", conflicts_with = "tile", allow_hyphen_values = true)]
    address: Option<String>,
    /// The instruction's offset in bytes; for read2 and write2, the first one, in elements [default: 0]
    #[arg(long, value_name = "N", conflicts_with = "tile", allow_hyphen_values = true)]
    offset0: Option<String>,
    /// The second offset of read2 and write2, in elements [default: 1]
    #[arg(long, value_name = "N", conflicts_with = "tile", allow_hyphen_values = true)]
    offset1: Option<String>,
    /// Search for the best layout of a tile of this many elements
    #[arg(long, value_name = "ROWSxCOLS", group = "question", requires = "access")]
    tile: Option<String>,
    /// The size of the tile's elements
    #[arg(long, value_name = "BYTES", default_value_t = 4, conflicts_with = "op")]
    element: u32,
    /// An access to the tile: the instruction, and the row and column at which each lane starts
    #[arg(long, value_name = "OP:ROW:COL", conflicts_with = "op", num_args = 1..)]
    access: Vec<String>,
    /// Work-items in a workgroup, for the occupancy of each layout
    #[arg(long, value_name = "N", default_value_t = 256, conflicts_with = "op")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1024))]
    local: u32,
    /// The active lanes: a mask such as 0xffff, or a condition such as 'lane < 16' [default: all]
    #[arg(long, value_name = "MASK", allow_hyphen_values = true)]
    exec: Option<String>,
    /// Repeat for each value of a name: FIRST..END, FIRST..=LAST, either with :STEP, or a list A,B,C.
    /// With --op it draws a chart; with --tile the accesses of all values count together
    #[arg(long, value_name = "NAME=VALUES")]
    sweep: Option<String>,
    /// Write the sweep as CSV
    #[arg(long, value_name = "PATH", requires = "sweep", conflicts_with = "tile")]
    csv: Option<PathBuf>,
    /// Write one page with the lanes and banks of each access
    #[arg(long, value_name = "PATH")]
    html: Option<PathBuf>,
    /// The processor
    #[arg(long, value_name = "CPU", default_value = "gfx900")]
    mcpu: String,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

impl Lds {
    pub fn run(self) -> Result<Status> {
        let chip = Processor::from_name(&self.mcpu)?;
        let sweep = self.sweep.as_deref().map(Sweep::parse).transpose()?;
        match &self.tile {
            Some(size) => tile::run(&self, chip, size, sweep.as_ref()),
            None => pattern::run(&self, chip, sweep.as_ref()),
        }?;
        Ok(Status::Clean)
    }

    /// `text` is the report for a terminal.
    fn write_page(&self, title: String, text: &str, rows: impl Iterator<Item = Row>) -> Result<()> {
        /// It keeps the page small and quick.
        const MAX_ROWS: usize = 1024;
        let Some(path) = &self.html else { return Ok(()) };
        let page = Page {
            title,
            notes: vec![("Report", plain(text))],
            rows: rows.take(MAX_ROWS).collect(),
            ..Page::default()
        };
        files::write(path, page.html().as_bytes())
    }

    fn exec(&self, swept: Swept) -> Result<u64> {
        let Some(text) = &self.exec else { return Ok(u64::MAX) };
        let formula = Formula::parse("--exec", text)?;
        if formula.expr.names().iter().all(|&(name, _)| name != "lane") {
            return formula.constant(swept, |mask| Ok(mask.cast_unsigned()));
        }
        let active = formula.for_lanes(u64::MAX, swept, |value| Ok(value != 0))?;
        Ok((0..WAVE_LANES).map(|lane| u64::from(active[lane]) << lane).sum())
    }
}

/// The parts of one instruction, for a page.
fn page_row<'a>(text: String, parts: impl Iterator<Item = Access<'a>>) -> Row {
    let mut row = Row { text, ..Row::default() };
    for access in parts {
        row.cycles += u64::from(access.cost().cycles);
        row.conflicts += u64::from(access.cost().conflict_cycles);
        row.phases.extend(phases(&access));
    }
    row
}

/// The name that `--sweep` gives, with one of its values.
type Swept<'a> = Option<(&'a str, i64)>;

/// An expression in a flag. Its errors point into the flag's text, and name the values at which they arose.
struct Formula {
    source: Source,
    expr: Expr,
}

impl Formula {
    fn parse(flag: &str, text: &str) -> Result<Formula> {
        Formula::part(&Source::new(flag, text), 0..text.len())
    }

    fn part(source: &Source, part: std::ops::Range<usize>) -> Result<Formula> {
        let expr = Expr::parse_part(&source.text, part).map_err(|error| source.blame(error))?;
        Ok(Formula { source: source.clone(), expr })
    }

    fn constant<T>(&self, swept: Swept, check: impl Fn(i64) -> gcnsim_isa::Result<T>) -> Result<T> {
        self.evaluate(swept.as_slice(), &check)
    }

    /// Lanes that are not active are not evaluated, and get the default.
    fn for_lanes<T: Copy + Default>(
        &self,
        exec: u64,
        swept: Swept,
        check: impl Fn(i64) -> gcnsim_isa::Result<T>,
    ) -> Result<[T; WAVE_LANES]> {
        let mut values = [T::default(); WAVE_LANES];
        for lane in lanes_of(exec) {
            let variables: Vec<_> = [("lane", lane as i64)].into_iter().chain(swept).collect();
            values[lane] = self.evaluate(&variables, &check)?;
        }
        Ok(values)
    }

    fn evaluate<T>(&self, variables: &[(&str, i64)], check: &impl Fn(i64) -> gcnsim_isa::Result<T>) -> Result<T> {
        self.expr.evaluate_with(variables).and_then(check).map_err(|error| self.blame(error, variables))
    }

    fn blame(&self, mut error: Diagnostic, variables: &[(&str, i64)]) -> Error {
        let names = self.expr.names();
        let is_known = |name: &str| variables.iter().any(|variable| variable.0 == name);
        let used = variables.iter().filter(|variable| names.iter().any(|name| name.0 == variable.0));
        let values: Vec<_> = used.map(|(name, value)| format!("{name} = {value}")).collect();
        if !values.is_empty() && names.iter().all(|name| is_known(name.0)) {
            error.message += &format!(", at {}", values.join(", "));
        }
        self.source.blame(error.or_at(self.expr.span()))
    }
}
