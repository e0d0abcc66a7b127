//! `lds --tile`: the layouts of a tile that suit a set of accesses best.

use gcnsim_api::error::{Error, Result, Source};
use gcnsim_isa::Processor;
use gcnsim_isa::{Addressing, Diagnostic};
use gcnsim_sim::banks::tile::{Candidate, Tile, TileAccess};
use gcnsim_sim::banks::{Access, Banks, Cost, Kind, Shape, lds_op};
use gcnsim_sim::timing::{Occupancy, Resources};
use serde::Serialize;

use super::sweep::Sweep;
use super::{Formula, Lds, Swept, page_row};
use crate::cli::output::{self, BOLD, paint};

const MAX_ACCESSES: usize = 1024;

#[derive(Serialize)]
struct Report {
    layouts: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    kind: &'static str,
    address: String,
    index: String,
    elements: u32,
    bytes: u32,
    #[serde(flatten)]
    cost: Cost,
    occupancy: u32,
}

pub(super) fn run(flags: &Lds, chip: Processor, size: &str, sweep: Option<&Sweep>) -> Result<()> {
    let limit = chip.lds_limit();
    let (rows, columns) = dimensions(size)?;
    let tile = Tile::new(rows, columns, flags.element, limit)?;
    let rounds: Vec<Swept> =
        sweep.map_or(vec![None], |sweep| sweep.values.iter().map(|&value| Some((&*sweep.name, value))).collect());
    if rounds.len() * flags.access.len() > MAX_ACCESSES {
        return Err(Error::new(format!("the accesses, times the sweep's values, exceed limit {MAX_ACCESSES}")));
    }
    let mut accesses = Vec::new();
    for text in &flags.access {
        let (shape, row, column) = parse_access(chip, text)?;
        for &swept in &rounds {
            let exec = flags.exec(swept)?;
            let advise = |error: Diagnostic| error.help("all 64 lanes take part, unless --exec leaves some out");
            let rows = row.for_lanes(exec, swept, |row| tile.check_row(row).map_err(advise))?;
            let columns = column.for_lanes(exec, swept, |column| tile.check_column(column, shape))?;
            accesses.push(TileAccess { shape, exec, cells: std::array::from_fn(|lane| (rows[lane], columns[lane])) });
        }
    }
    let describe = |Candidate { layout, bytes, cost }| {
        let resources = Resources { lds_bytes: bytes, group_items: flags.local, ..Resources::default() };
        let occupancy = Occupancy::of(chip, resources).waves_per_simd;
        let address = layout.address_expression(tile);
        let index = layout.index_expression(tile);
        Row { kind: layout.name(), address, index, elements: layout.elements(tile), bytes, cost, occupancy }
    };
    let banks = Banks::of(chip);
    let found = tile.search(banks, &accesses, limit);
    let layouts: Vec<Row> = found.iter().cloned().map(describe).collect();
    if let Some(best) = layouts.first() {
        let names = flags.access.iter().flat_map(|text| rounds.iter().map(move |swept| (text, swept)));
        let rows = accesses.iter().zip(names).flat_map(|(access, (text, swept))| {
            found.iter().map(move |Candidate { layout, .. }| {
                let addresses = access.cells.map(|(row, column)| layout.index(tile, row, column) * tile.element_bytes);
                let part = || Access { banks, shape: access.shape, exec: access.exec, addresses: &addresses };
                let swept = swept.map(|(name, value)| format!(", {name} = {value}")).unwrap_or_default();
                page_row(
                    format!("{text}{swept} at {}", layout.index_expression(tile)),
                    (0..access.shape.parts).map(|_| part()),
                )
            })
        });
        flags.write_page(format!("A tile of {size} on {chip}"), &show(&layouts, best, flags.local), rows)?;
    }
    match layouts.first() {
        None => {
            Err(Error::new(format!("with its rows aligned for these accesses, the tile exceeds limit {limit} bytes")))
        }
        Some(_) if flags.json => output::print_json(&Report { layouts }),
        Some(best) => output::print_styled(&show(&layouts, best, flags.local)),
    }
}

fn dimensions(size: &str) -> Result<(u32, u32)> {
    let number = |text: &str| text.trim().parse().ok();
    size.split_once(['x', 'X', '×']).and_then(|(rows, columns)| number(rows).zip(number(columns))).ok_or_else(|| {
        Source::new("--tile", size).blame(Diagnostic::at(0..size.len(), "a tile's size is ROWSxCOLS, such as 32x32"))
    })
}

fn parse_access(chip: Processor, text: &str) -> Result<(Shape, Formula, Formula)> {
    let source = Source::new("--access", text);
    // A colon that answers a `?` belongs to an expression.
    let mut questions = 0usize;
    let mut separates = |character: &str| {
        let is_separator = character == ":" && questions == 0;
        questions = if character == "?" { questions + 1 } else { questions.saturating_sub(1) };
        is_separator
    };
    let colons: Vec<usize> =
        text.match_indices([':', '?']).filter(|found| separates(found.1)).map(|found| found.0).collect();
    let [first, second] = colons[..] else {
        let error = Diagnostic::at(0..text.len(), "an access is OP:ROW:COL");
        return Err(source.blame(error.help("for example ds_read_b32:lane%32:lane/32")));
    };
    let op = lds_op(chip, text[..first].trim()).map_err(|error| source.blame(error.or_at(0..first)))?;
    let is_placed = |addressing| matches!(addressing, Addressing::Plain | Addressing::Pair { stride: 1 });
    if Shape::of(op).kind == Kind::Crossbar || !op.info().access.is_some_and(|access| is_placed(access.addressing)) {
        let error = Diagnostic::at(0..first, "a row and a column do not decide this instruction's addresses");
        return Err(source.blame(error.help("give each of its addresses as an access of its own, such as ds_read_b32")));
    }
    Ok((Shape::of(op), Formula::part(&source, first + 1..second)?, Formula::part(&source, second + 1..text.len())?))
}

fn show(layouts: &[Row], best: &Row, group_items: u32) -> String {
    let mut text = paint(BOLD, "layout     conflict cycles  cycles   bytes  occupancy  index") + "\n";
    for Row { kind, index, bytes, cost, occupancy, .. } in layouts {
        text +=
            &format!("{kind:9}  {:15}  {:6}  {bytes:6}  {occupancy:9}  {index}\n", cost.conflict_cycles, cost.cycles);
    }
    text += &format!("\nOccupancy is in wavefronts per SIMD, for workgroups of {group_items} with no other LDS.\n");
    if best.cost.conflict_cycles > 0 {
        text += "No padding or swizzle removes every conflict of these accesses.\n";
    }
    let index = paint(BOLD, &format!("tile[{}]", best.index));
    text + &format!("Declare the tile as {} elements, and write every access to it as {index}\n", best.elements)
}
