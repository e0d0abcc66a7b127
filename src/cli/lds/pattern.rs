//! `lds --op`: the cost of one instruction at given addresses.

use gcnsim_api::error::{Error, Result, Source};
use gcnsim_api::files;
use gcnsim_api::text::counted;
use gcnsim_isa::Processor;
use gcnsim_isa::{Addressing, Diagnostic, Op, WAVE_LANES};
use gcnsim_sim::banks::{Access, Banks, Cost, Kind, Shape, lanes_of, lds_op};
use serde::Serialize;

use super::sweep::{Point, Sweep};
use super::{Formula, Lds, Swept, page_row, picture};
use crate::cli::output::{self, BAD, GOOD, paint};

/// One instruction of one wavefront.
struct Pattern {
    chip: Processor,
    shape: Shape,
    exec: u64,
    /// The addresses of each part, as the chip uses them.
    parts: Vec<[u32; WAVE_LANES]>,
    misaligned: bool,
}

pub(super) fn run(flags: &Lds, chip: Processor, sweep: Option<&Sweep>) -> Result<()> {
    let mnemonic = flags.op.as_deref().unwrap_or_default();
    let op =
        lds_op(chip, mnemonic).map_err(|error| Source::new("--op", mnemonic).blame(error.or_at(0..mnemonic.len())))?;
    let title = format!("{} on {}", op.mnemonic(chip), chip.name);
    let Some(sweep) = sweep else {
        let pattern = Pattern::new(flags, chip, op, None)?;
        let text = pattern.show(&title);
        let row = page_row(title.clone(), pattern.accesses());
        flags.write_page(title.clone(), text.split("\n\n").next().unwrap_or_default(), [row].into_iter())?;
        return if flags.json { output::print_json(&pattern.cost()) } else { output::print_styled(&text) };
    };
    let point = |&value| Ok(Point { value, cost: Pattern::new(flags, chip, op, Some((&sweep.name, value)))?.cost() });
    let points = sweep.values.iter().map(point).collect::<Result<Vec<_>>>()?;
    if let Some(path) = &flags.csv {
        files::write(path, sweep.csv(&points).as_bytes())?;
    }
    let row = |&value: &i64| {
        let pattern = Pattern::new(flags, chip, op, Some((&sweep.name, value))).ok()?;
        Some(page_row(format!("{} = {value}", sweep.name), pattern.accesses()))
    };
    flags.write_page(title.clone(), &sweep.chart(&points), sweep.values.iter().filter_map(row))?;
    #[derive(Serialize)]
    struct Report<'a> {
        parameter: &'a str,
        sweep: &'a [Point],
    }
    match flags.json {
        true => output::print_json(&Report { parameter: &sweep.name, sweep: &points }),
        false => output::print_styled(&format!("{title}\n\n{}", sweep.chart(&points))),
    }
}

fn addressing(op: Op) -> Addressing {
    op.info().access.map_or(Addressing::Plain, |access| access.addressing)
}

/// What each part of the instruction adds to the address, in bytes.
fn offsets(flags: &Lds, op: Op, swept: Swept) -> Result<Vec<u32>> {
    let read = |flag, text: &Option<String>, default, most: u32| {
        let check = |value: i64| {
            let fitting = u32::try_from(value).ok().filter(|&value| value <= most);
            fitting.ok_or_else(|| Diagnostic::new(format!("offset {value} is outside this instruction's 0 to {most}")))
        };
        text.as_ref().map_or(Ok(default), |text| Formula::parse(flag, text)?.constant(swept, check))
    };
    let mut offsets = match addressing(op) {
        Addressing::Pair { stride } => {
            let pair = [read("--offset0", &flags.offset0, 0, 255)?, read("--offset1", &flags.offset1, 1, 255)?];
            pair.map(|offset| offset * u32::from(stride) * Shape::of(op).bytes).to_vec()
        }
        _ if flags.offset1.is_some() => {
            return Err(Error::new(format!("`{}` has one offset", op.name())).help("give it as --offset0"));
        }
        Addressing::Src2 => return Ok(vec![0, 4 * read("--offset0", &flags.offset0, 0, 0x3fff)?]),
        _ => vec![read("--offset0", &flags.offset0, 0, 0xffff)?],
    };
    // Equal offsets make one access.
    offsets.dedup();
    Ok(offsets)
}

impl Pattern {
    fn new(flags: &Lds, chip: Processor, op: Op, swept: Swept) -> Result<Pattern> {
        let shape = Shape::of(op);
        let exec = flags.exec(swept)?;
        let offsets = offsets(flags, op, swept)?;
        let text = match (flags.address.as_deref(), addressing(op)) {
            (Some(_), Addressing::Lane) => {
                let error =
                    Error::new(format!("`{}` has no address: each lane uses the offset plus lane * 4", op.name()));
                return Err(error.help("leave out --address, and add M0 to --offset0"));
            }
            (Some(text), _) => text,
            (None, _) if shape.kind == Kind::Crossbar => "0",
            (None, Addressing::Lane) => "lane * 4",
            (None, _) => return Err(Error::new("--op needs --address").help("for example --address 'lane*4'")),
        };
        let formula = Formula::parse("--address", text)?;
        let limit = chip.lds_limit();
        let alignment = shape.forced_alignment(chip);
        let mut pattern = Pattern { chip, shape, exec, parts: Vec::new(), misaligned: false };
        for offset in offsets {
            let addresses = formula.for_lanes(exec, swept, |base| match i128::from(base) + i128::from(offset) {
                _ if shape.kind == Kind::Crossbar => Ok(0),
                ..0 => Err(Diagnostic::new(format!("address {base} is negative"))),
                address if address / i128::from(alignment) * i128::from(alignment) + i128::from(shape.bytes) > limit.into() => {
                    Err(Diagnostic::new(format!(
                        "an access of {} at address {address} is beyond the {limit} bytes of LDS that a workgroup can have on {}",
                        counted(shape.bytes.into(), "byte"),
                        chip.name
                    )))
                }
                address => Ok(address as u32),
            })?;
            pattern.misaligned |= lanes_of(exec).any(|lane| !addresses[lane].is_multiple_of(shape.alignment()));
            pattern.parts.push(addresses.map(|address| address / alignment * alignment));
        }
        Ok(pattern)
    }

    fn accesses(&self) -> impl Iterator<Item = Access<'_>> {
        self.parts.iter().map(|addresses| Access {
            banks: Banks::of(self.chip),
            shape: self.shape,
            exec: self.exec,
            addresses,
        })
    }

    fn cost(&self) -> Cost {
        let mut cost = Cost::default();
        self.accesses().for_each(|access| cost += access.cost());
        cost
    }

    fn show(&self, title: &str) -> String {
        let Cost { cycles, conflict_cycles, degree } = self.cost();
        let verdict = match conflict_cycles {
            0 => paint(GOOD, "no conflicts"),
            _ => paint(BAD, &format!("{conflict_cycles} of them conflicts ({degree}-way)")),
        };
        let mut text = format!("{title}: {cycles} LDS cycles, {verdict}\n");
        let alignment = self.shape.alignment();
        if self.misaligned && self.shape.forced_alignment(self.chip) > 1 {
            text += &format!("note: the chip rounds these addresses down to a multiple of {alignment}\n");
        } else if self.misaligned {
            text +=
                &format!("note: addresses that are not multiples of {alignment} may be slower than their banks show\n");
        }
        if self.shape.kind == Kind::Crossbar {
            return text + "Its lanes have no addresses in the banks, so it is assumed never to conflict.\n";
        }
        text + "\n" + &picture::draw(&self.accesses().map(|access| access.phases()).collect::<Vec<_>>())
    }
}
