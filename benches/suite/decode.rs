//! Instructions a second through the decoder, beside the encoder, the printer and the parser, on one kernel's mix.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use gcnsim_isa::{Processor, decode, encode, parse};

const CPU: Processor = Processor::GFX900;
const LINES: [&str; 16] = [
    "s_load_dwordx4 s[0:3], s[4:5], 0x10",
    "s_mul_i32 s8, s6, 0x104",
    "v_add_u32 v1, s8, v0",
    "v_cmp_gt_i32 vcc, s3, v1",
    "s_and_saveexec_b64 s[6:7], vcc",
    "s_cbranch_execz 12",
    "v_lshlrev_b64 v[2:3], 2, v[1:2]",
    "v_addc_co_u32 v3, vcc, 0, v3, vcc",
    "global_load_dword v4, v[2:3], off offset:16",
    "ds_read2_b32 v[6:7], v0 offset1:32",
    "s_waitcnt vmcnt(0) lgkmcnt(0)",
    "v_fma_f32 v4, -v4, |v6|, 1.0",
    "v_mul_f32 v5, 0x3fb8aa3b, v7",
    "v_add_f32 v4, v4, v4 row_shr:1",
    "v_or_b32 v5, v5, v4 src1_sel:WORD_1",
    "buffer_store_dword v5, v0, s[0:3], 0 offen",
];

pub fn instructions(criterion: &mut Criterion) {
    let instructions = LINES.map(|line| parse(CPU, line).unwrap());
    let mut code = Vec::new();
    let encode_all = |code: &mut Vec<u8>| {
        code.clear();
        black_box(&instructions).iter().for_each(|instruction| encode(CPU, instruction, code).unwrap());
    };
    encode_all(&mut code);
    let mut group = criterion.benchmark_group("instructions");
    group.throughput(Throughput::Elements(LINES.len() as u64));
    group.bench_function("decode", |bencher| {
        bencher.iter(|| {
            let mut rest = black_box(&code[..]);
            while !rest.is_empty() {
                rest = &rest[black_box(decode(CPU, rest).unwrap()).1..];
            }
        })
    });
    group.bench_function("encode", |bencher| bencher.iter(|| encode_all(&mut code)));
    group.bench_function("print", |bencher| {
        bencher.iter(|| black_box(&instructions).map(|instruction| instruction.display(CPU).to_string()))
    });
    group.bench_function("parse", |bencher| bencher.iter(|| black_box(LINES).map(|line| parse(CPU, line))));
    group.finish();
}
