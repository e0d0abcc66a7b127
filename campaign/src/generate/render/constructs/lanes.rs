//! Operations across the lanes of a wavefront. They stand only where it is certain which lanes take part.

use gcnsim_isa::{Features as Hardware, WAVE_LANES};

use crate::generate::recipe::{Flow, Statement};
use crate::generate::render::body::Body;
use crate::generate::types::{I1, I32, I64, Value};

const LANES: u32 = WAVE_LANES as u32;

/// How many lanes every wavefront of the launch has.
fn fewest_lanes(body: &Body) -> u32 {
    let setup = body.module.setup;
    [setup.items(), setup.fewest_items()].map(|items| (items - 1) % LANES + 1).into_iter().min().unwrap_or(1)
}

pub(super) fn has_whole_wavefronts(body: &Body) -> bool {
    fewest_lanes(body) == LANES
}

pub(super) fn ballot(body: &mut Body, statement: &Statement) -> Option<Value> {
    body.rely_on(Flow::Divergent)?;
    body.varying = true;
    let value = body.raw_operand(statement, 0, I32);
    let condition = body.truth(&value);
    let mask = body.intrinsic(I64, "amdgcn.ballot.i64", &[&condition]);
    if body.rng.percent(55) {
        return Some(mask);
    }
    let high = body.with_constant("lshr", &mask, 32);
    let [low, high] = [mask, high].map(|half| body.resize(&half, I32));
    let start = body.operand(statement, 1, I32);
    let below = body.intrinsic(I32, "amdgcn.mbcnt.lo", &[&low, &start]);
    Some(body.intrinsic(I32, "amdgcn.mbcnt.hi", &[&high, &below]))
}

pub(super) fn read(body: &mut Body, statement: &Statement) -> Option<Value> {
    let first = body.rng.percent(45) || body.flow < Flow::Uniform;
    body.rely_on(if first { Flow::Divergent } else { Flow::Uniform })?;
    body.varying = true;
    let value = body.operand(statement, 0, if statement.ty == I64 { I64 } else { I32 });
    if first {
        return Some(body.overloaded("amdgcn.readfirstlane", &[&value]));
    }
    let lanes = fewest_lanes(body);
    let lane = if body.rng.percent(50) || !body.is_entry() {
        I32.constant(body.rng.below(lanes))
    } else {
        let lane = body.input(I32, true);
        body.bounded(&lane, lanes)
    };
    let read = body.overloaded("amdgcn.readlane", &[&value, &lane]);
    if body.rng.percent(70) {
        return Some(read);
    }
    let target = I32.constant(body.rng.below(lanes));
    Some(body.overloaded("amdgcn.writelane", &[&read, &target, &value]))
}

pub(super) fn permute(body: &mut Body, statement: &Statement) -> Option<Value> {
    if !has_whole_wavefronts(body) {
        return None;
    }
    body.rely_on(Flow::Uniform)?;
    body.varying = true;
    let value = body.operand(statement, 0, I32);
    let forms = if body.module.setup.processor.has(Hardware::DPP) { 6 } else { 1 };
    Some(match body.rng.below(forms) {
        0 => {
            let pattern = if body.rng.percent(50) { 0x8000 | body.rng.below(0x100) } else { body.rng.below(0x8000) };
            body.intrinsic(I32, "amdgcn.ds.swizzle", &[&value, &I32.constant(pattern)])
        }
        1 => {
            let lane = body.operand(statement, 1, I32);
            let address = body.with_constant("and", &lane, (LANES - 1) * 4);
            body.intrinsic(I32, "amdgcn.ds.bpermute", &[&address, &value])
        }
        2 => {
            let item = body.item();
            let flipped = body.rng.below(LANES);
            let lane = body.with_constant("xor", &item, flipped);
            let lane = body.bounded(&lane, LANES);
            let address = body.with_constant("shl", &lane, 2);
            body.intrinsic(I32, "amdgcn.ds.permute", &[&address, &value])
        }
        _ => dpp(body, statement, &value),
    })
}

fn dpp(body: &mut Body, statement: &Statement, value: &Value) -> Value {
    let kinds = if body.module.setup.processor.has(Hardware::GFX90A_INSTS) { 4 } else { 3 };
    let rng = &mut body.rng;
    let quad = rng.below(0x100);
    let row = rng.pick(&[0x100, 0x110, 0x120, 0x150][..kinds]) + rng.between(1, 15);
    let wave = rng.pick(&[0x130, 0x134, 0x138, 0x13c, 0x140, 0x141]);
    let control = I32.constant(rng.pick(&[quad, row, row, wave]));
    let [rows, banks] = [(); 2].map(|()| I32.constant(if rng.percent(60) { 15 } else { rng.below(16) }));
    let zero_outside = I1.constant(rng.percent(50));
    let old = if rng.percent(40) { I32.constant(0u32) } else { body.operand(statement, 1, I32) };
    body.overloaded("amdgcn.update.dpp", &[&old, value, &control, &rows, &banks, &zero_outside])
}
