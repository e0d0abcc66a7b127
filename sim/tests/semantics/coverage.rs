//! `docs/coverage.md` follows from the opcode table. `UPDATE_DOCS=1 cargo test coverage` rewrites its table.

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

use gcnsim_isa::{Cost, Features, Format, Op, Processor};
use gcnsim_sim::is_supported;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/coverage.md");

fn section(heading: &str) -> String {
    let page = fs::read_to_string(PAGE).unwrap();
    page.split("\n## ").find(|section| section.starts_with(heading)).unwrap().into()
}

fn lacks_semantics(op: Op) -> bool {
    Processor::all().any(|cpu| op.exists_on(cpu) && !is_supported(cpu, op))
}

/// The operations that a section names in code type.
fn named(section: &str) -> BTreeSet<Op> {
    section.split('`').flat_map(|word| Op::all().find(|op| op.name() == word)).collect()
}

fn table() -> String {
    let mut counts: BTreeMap<Format, [(usize, usize); 5]> = BTreeMap::new();
    for op in Op::all() {
        for (column, major) in (6..=10).enumerate() {
            let family = |cpu: &Processor| cpu.version().0 + u32::from(cpu.has(Features::MAI_INSTS));
            let mut processors = Processor::all().filter(|cpu| family(cpu) == major);
            let Some(opcode) = processors.find_map(|cpu| op.opcode(cpu)) else { continue };
            let (executed, all) = &mut counts.entry(opcode.format).or_default()[column];
            *executed += usize::from(!lacks_semantics(op));
            *all += 1;
        }
    }
    let cell = |(executed, all): (usize, usize)| match all {
        0 => "-".into(),
        _ if executed == all => all.to_string(),
        _ => format!("{executed} of {all}"),
    };
    let row = |(format, counts): (Format, [_; 5])| {
        format!("| {} | {} |\n", format!("{format:?}").to_uppercase(), counts.map(cell).join(" | "))
    };
    "| format | gfx6 | gfx7 | gfx8 | gfx9 | CDNA |\n| --- | --- | --- | --- | --- | --- |\n".to_owned()
        + &counts.into_iter().map(row).collect::<String>()
}

#[test]
fn the_table_is_up_to_date() {
    let shown: String =
        section("Opcodes that execute").split_inclusive('\n').filter(|line| line.starts_with('|')).collect();
    if env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(PAGE, fs::read_to_string(PAGE).unwrap().replacen(&shown, &table(), 1)).unwrap();
    }
    assert_eq!(shown, table());
}

#[test]
fn an_opcode_lacks_semantics_exactly_if_the_page_says_so() {
    assert_eq!(
        Op::all().filter(|&op| lacks_semantics(op)).collect::<BTreeSet<_>>(),
        named(&section("Forms that stop"))
    );
}

#[test]
fn every_approximation_is_listed() {
    let listed = named(&section("Results whose exact bits"));
    let is_root = |op: &Op| ["v_rcp", "v_rsq", "v_sqrt"].iter().any(|stem| op.name().starts_with(stem));
    let approximations = Op::all().filter(|op| op.info().cost == Cost::Transcendental || is_root(op));
    assert_eq!(approximations.filter(|op| !listed.contains(op)).collect::<Vec<_>>(), []);
}
