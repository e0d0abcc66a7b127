use std::collections::{BTreeMap, BTreeSet};

use gcnsim_isa::Processor;
use gcnsim_isa::expr::Expr;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::tile::{Layout, Tile, TileAccess};
use super::*;

const OPS: [&str; 11] = [
    "ds_read_u8",
    "ds_write_b16",
    "ds_read_b32",
    "ds_write_b32",
    "ds_add_u32",
    "ds_read_b64",
    "ds_max_rtn_u64",
    "ds_read_b96",
    "ds_write_b96",
    "ds_read_b128",
    "ds_write_b128",
];

fn shape(mnemonic: &str) -> Shape {
    Shape::of(lds_op(Processor::GFX900, mnemonic).unwrap())
}

fn cost(mnemonic: &str, exec: u64, address: impl Fn(u32) -> u32) -> (u32, u32, u32) {
    let addresses = &std::array::from_fn(|lane| address(lane as u32));
    let cost = Access { banks: Banks::ThirtyTwo, shape: shape(mnemonic), exec, addresses }.cost();
    (cost.cycles, cost.conflict_cycles, cost.degree)
}

/// The rule as the hardware notes state it, byte by byte, with its own list of phases.
fn brute_force(access: &Access) -> u32 {
    let Shape { kind, bytes, .. } = access.shape;
    let is_narrowed = access.banks == Banks::SixtyFour && (kind != Kind::Read || bytes == 12);
    let banks = if is_narrowed { Banks::ThirtyTwo } else { access.banks };
    let phase_of = |lane: usize| match (banks, bytes) {
        (Banks::SixtyFour, 16) => lane / 32 * 2 + [0, 1, 1, 0, 1, 0, 0, 1][lane % 32 / 4],
        (Banks::ThirtyTwo, 12 | 16) if kind == Kind::Read => lane / 32 * 4 + [0, 1, 2, 3, 1, 0, 3, 2][lane % 32 / 4],
        (banks, 1..=4) => lane / banks as usize,
        (banks, 8) => lane / (banks as usize / 2),
        (banks, _) => lane / (banks as usize / 4),
    };
    let mut asked: BTreeMap<(usize, u32), BTreeSet<(u32, usize)>> = BTreeMap::new();
    for lane in (0..64).filter(|&lane| access.exec >> lane & 1 == 1 && access.addresses[lane] + bytes <= LDS_BYTES) {
        for dword in (0..bytes).map(|byte| (access.addresses[lane] + byte) / 4) {
            let asker = if kind == Kind::Atomic { lane } else { 0 };
            asked.entry((phase_of(lane), dword % banks as u32)).or_default().insert((dword, asker));
        }
    }
    let phases: BTreeSet<usize> = (0..64).map(phase_of).collect();
    let busiest = |phase| asked.range((phase, 0)..(phase + 1, 0)).map(|(_, dwords)| dwords.len()).max().unwrap_or(1);
    phases.into_iter().map(busiest).sum::<usize>() as u32
}

#[test]
fn a_phase_without_lanes_still_takes_a_cycle() {
    assert_eq!(cost("ds_read_b32", 1, |lane| lane * 128), (2, 0, 1));
    assert_eq!(cost("ds_read_b32", 3, |lane| lane * 128), (3, 1, 2));
    assert_eq!(cost("ds_read_b32", (1 << 20) - 1, |lane| lane * 128), (21, 19, 20));
}

#[test]
fn reads_share_a_dword_and_atomics_do_not() {
    assert_eq!(cost("ds_read_b32", !0, |_| 64), (2, 0, 1));
    assert_eq!(cost("ds_add_u32", !0, |_| 64), (64, 62, 32));
    assert_eq!(cost("ds_bpermute_b32", !0, |lane| lane * 128), (2, 0, 1));
}

#[test]
fn operands_give_the_traffic_of_the_ports() {
    let traffic = |mnemonic| (shape(mnemonic).dwords_in, shape(mnemonic).dwords_out);
    assert_eq!(["ds_read_u8", "ds_read_b96", "ds_read2_b32"].map(traffic), [(1, 1), (1, 4), (1, 2)]);
    assert_eq!(["ds_write_b96", "ds_write2_b64", "ds_cmpst_rtn_b32"].map(traffic), [(4, 0), (5, 0), (3, 1)]);
}

fn tile_access(mnemonic: &str, cell: impl Fn(u32) -> (u32, u32)) -> TileAccess {
    TileAccess { shape: shape(mnemonic), exec: !0, cells: std::array::from_fn(|lane| cell(lane as u32)) }
}

#[test]
fn a_transpose_needs_no_padding() {
    let tile = Tile::new(32, 32, 4, LDS_BYTES).unwrap();
    let accesses = [
        tile_access("ds_write_b32", |lane| (lane / 32, lane % 32)),
        tile_access("ds_read_b32", |lane| (lane % 32, lane / 32)),
    ];
    let found = tile.search(Banks::ThirtyTwo, &accesses, LDS_BYTES);
    let found: Vec<_> =
        found.iter().map(|c| (c.layout.index_expression(tile), c.bytes, c.cost.conflict_cycles)).collect();
    assert_eq!(found[0], ("row * 32 + (col ^ row)".into(), 4096, 0));
    assert!(found.contains(&("row * 33 + col".into(), 4224, 0)));
    assert_eq!(found.last(), Some(&("row * 32 + col".into(), 4096, 62)));
}

#[test]
fn wide_reads_of_narrow_rows_get_a_swizzle_of_whole_vectors() {
    let tile = Tile::new(64, 32, 2, LDS_BYTES).unwrap();
    let accesses =
        [tile_access("ds_write_b128", |lane| (lane / 4, lane % 4 * 8)), tile_access("ds_read_b128", |lane| (lane, 0))];
    let best = &tile.search(Banks::ThirtyTwo, &accesses, LDS_BYTES)[0];
    assert_eq!((best.bytes, best.cost.conflict_cycles), (4096, 0));
}

fn addresses() -> impl Strategy<Value = [u32; 64]> {
    let strided = (0..65536u32, 0..300u32, 1..=64u32)
        .prop_map(|(base, stride, period)| std::array::from_fn(|lane| base + lane as u32 % period * stride));
    let scattered =
        prop::collection::vec(0..600u32, 64).prop_map(|dwords| std::array::from_fn(|lane| dwords[lane] * 4));
    prop_oneof![strided, scattered]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn count_picture_and_memo_agree_with_brute_force(
        mnemonic in prop::sample::select(&OPS[..]),
        banks in prop::sample::select(&[Banks::Sixteen, Banks::ThirtyTwo, Banks::SixtyFour][..]),
        exec in prop_oneof![Just(!0u64), any::<u64>()],
        addresses in addresses(),
        moves in prop::array::uniform3(prop_oneof![0..16u32, 0..LDS_BYTES]),
    ) {
        let mut memo = Memo::default();
        for moved in moves {
            let access = Access { banks, shape: shape(mnemonic), exec, addresses: &addresses.map(|at| at + moved) };
            let cost = access.cost();
            let phases = access.phases();
            prop_assert_eq!(cost.cycles, brute_force(&access));
            prop_assert_eq!(cost.cycles, phases.iter().map(Phase::cycles).sum::<u32>());
            prop_assert_eq!(cost.conflict_cycles, cost.cycles - phases.len() as u32);
            if lanes_of(exec).all(|lane| access.addresses[lane] + access.shape.bytes <= LDS_BYTES) {
                prop_assert_eq!(memo.cost(&access), cost);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, ..ProptestConfig::default() })]

    #[test]
    fn every_layout_is_one_to_one_keeps_vectors_whole_and_matches_its_text(
        rows in 1..10u32,
        columns in prop::sample::select(&[4u32, 6, 8, 12, 24, 33][..]),
        (mnemonic, run) in prop::sample::select(&[("ds_read_b32", 1u32), ("ds_read_b64", 2), ("ds_write_b128", 4)][..]),
    ) {
        let tile = Tile::new(rows, columns, 4, LDS_BYTES).unwrap();
        let layouts: Vec<Layout> = tile.layouts(Banks::SixtyFour, &[tile_access(mnemonic, |_| (0, 0))]);
        prop_assert!(!layouts.is_empty());
        for layout in layouts {
            let mut seen = BTreeSet::new();
            let text = Expr::parse(&layout.address_expression(tile)).unwrap();
            for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
                let index = layout.index(tile, row, column);
                let start = layout.index(tile, row, column / run * run);
                prop_assert!(seen.insert(index) && index < layout.elements(tile), "{layout:?}");
                prop_assert_eq!((start % run, index), (0, start + column % run), "{:?}", layout);
                let mut value = |name: gcnsim_isa::expr::Name| Ok(if name.name == "row" { row } else { column }.into());
                prop_assert_eq!(text.evaluate(&mut value), Ok(i64::from(index) * 4));
            }
        }
    }
}
