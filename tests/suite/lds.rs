use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

const TRANSPOSE: &str = "--tile 32x32 --access ds_write_b32:lane/32:lane%32 --access ds_read_b32:lane%32:lane/32";

fn lds(flags: &str) -> Ran {
    Sandbox::new().run(&format!("lds {flags}"))
}

fn answer(flags: &str) -> Value {
    lds(&format!("{flags} --json")).exits(0).json()
}

fn cost(flags: &str) -> [u64; 3] {
    let answer = answer(flags);
    ["cycles", "conflict_cycles", "degree"].map(|key| answer[key].as_u64().unwrap())
}

#[test]
fn published_patterns_have_their_published_conflicts() {
    let rows: Vec<Value> = serde_json::from_str(include_str!("../conformance/tables/lds-patterns.json")).unwrap();
    for row in rows {
        let [mcpu, op, address] = ["mcpu", "op", "address"].map(|key| row[key].as_str().unwrap());
        let answer = answer(&format!("--mcpu {mcpu} --op {op} --address {address}"));
        for key in ["degree", "conflict_cycles"].into_iter().filter(|&key| row.get(key).is_some()) {
            assert_eq!(answer[key], row[key], "{}", row["name"]);
        }
    }
}

#[test]
fn masks_offsets_and_chips_count() {
    assert_eq!(cost("--op ds_read_b32 --address lane*128 --exec 0xfffff --mcpu gfx90a"), [21, 19, 20]);
    assert_eq!(cost("--op ds_read_b32 --address lane*128 --exec lane<20"), [21, 19, 20]);
    assert_eq!(cost("--op ds_read_b32 --address 128/lane*0 --exec -2"), [2, 0, 1]);
    assert_eq!(cost("--op ds_read2_b32 --address lane*8"), [8, 4, 2]);
    assert_eq!(cost("--op ds_read2_b32 --address lane*8 --offset0 1"), [4, 2, 2]);
    assert_eq!(cost("--op ds_read_b32 --address lane*8 --mcpu stoney"), [8, 4, 2]);
    assert_eq!(cost("--op ds_read_b32 --address lane*4+2 --mcpu fiji"), [2, 0, 1]);
    assert_eq!(cost("--op ds_read_b32 --address lane*4+2"), [4, 2, 2]);
    assert_eq!(cost("--op ds_read_addtid_b32"), [2, 0, 1]);
}

#[test]
fn the_picture_has_a_line_for_each_cycle() {
    let shown = lds("--op ds_read_b32 --address lane/2*128 --exec 0x7").exits(0);
    shown.prints("3 LDS cycles, 1 of them conflicts (2-way)").prints("lanes 0-31\n      0+ .").prints("\n      2  .");
    lds("--op ds_read_b128 --address lane*16").prints("lanes 0-3 and 20-23");
}

#[test]
fn a_sweep_gives_a_chart_json_and_csv() {
    let (sandbox, flags) = (Sandbox::new(), "--op ds_read_b32 --address lane*stride --sweep");
    sandbox.run(&format!("lds {flags} stride=4..=12:4 --csv s.csv")).exits(0).prints("8       2       4  ██▒▒\n");
    assert_eq!(sandbox.read("s.csv"), b"stride,cycles,conflict_cycles,degree\n4,2,0,1\n8,4,2,2\n12,2,0,1\n");
    let last = json!({"value": 128, "cycles": 64, "conflict_cycles": 62, "degree": 32});
    assert_eq!(answer(&format!("{flags} stride=4,0x80"))["sweep"][1], last);
}

#[test]
fn the_best_layout_of_a_transpose_has_no_padding_and_really_has_no_conflicts() {
    let best = answer(TRANSPOSE)["layouts"][0].clone();
    assert_eq!((&best["bytes"], &best["conflict_cycles"]), (&json!(4096), &json!(0)));
    let address = best["address"].as_str().unwrap().replace(' ', "");
    for (row, col) in [("(lane/32+6)", "(lane%32)"), ("(lane%32)", "(lane/32+6)")] {
        let address = address.replace("row", row).replace("col", col);
        assert_eq!(cost(&format!("--op ds_read_b32 --address {address}")), [2, 0, 1]);
    }
    lds(TRANSPOSE).prints("tile[row * 32 + (col ^ row)]");
}

#[test]
fn a_tile_counts_every_value_of_a_sweep() {
    let layouts = answer("--tile 64x32 --access ds_read_b32:lane<32?lane:lane:k --sweep k=0..32")["layouts"].clone();
    let layouts = layouts.as_array().unwrap();
    assert_eq!(
        (&layouts[0]["conflict_cycles"], &layouts.last().unwrap()["conflict_cycles"]),
        (&json!(0), &json!(32 * 62))
    );
}

#[test]
fn bad_input_points_at_its_place() {
    lds("--op ds_read_b32 --address lane*").refuses("--address:1:6");
    lds("--op ds_read_b32 --address 64/(lane-3)*0").refuses("division by zero, at lane = 3").refuses("--address:1:4");
    lds("--op ds_read_b32 --address lan*4").refuses("did you mean `lane`");
    lds("--op ds_read_b128 --address 0 --mcpu tahiti").refuses("gfx600 has no `ds_read_b128`").refuses("--op:1:1");
    lds("--op ds_load_b32 --address 0").refuses("did you mean `ds_read_b32`");
    lds("--op v_add_f32 --address 0").refuses("not an LDS instruction");
    lds("--op ds_read_b32 --address lane*1024 --mcpu tahiti").refuses("beyond the 32768 bytes").refuses("lane = 32");
    lds("--op ds_read_b64 --address 65528 --offset0 8").refuses("address 65536");
    lds("--op ds_read_b32 --address lane*4-4").refuses("negative");
    lds("--op ds_read2_b32 --address 0 --offset1 256").refuses("0 to 255");
    lds("--op ds_read_b32 --address 0 --offset1 1").refuses("one offset");
    lds("--op ds_read_b32 --address 0 --sweep n=0..9999999999").refuses("exceeds limit");
    lds("--op ds_read_b32 --address 0 --mcpu gfx1030").refuses("gfx1030");
    lds("--tile 32x32 --access ds_read_b32:lane:0").refuses("row 32 is outside").refuses("--access:1:13");
    lds("--tile 32x32 --access ds_read_b128:0:lane%8").refuses("not a multiple of 4");
    lds("--tile 32x32 --access ds_read_b32:lane").refuses("OP:ROW:COL");
    lds("--tile 4000000000x4000000000 --access ds_read_b32:0:0").refuses("exceeds limit");
}
