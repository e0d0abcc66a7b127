//! Single instructions. The bytes are those that `llvm-mc` 22 gives.

use gcnsim_isa::raw::{assemble_line, disassemble_line};
use gcnsim_isa::*;

fn cpu(name: &str) -> Processor {
    name.parse().unwrap()
}

/// The rows of a table whose columns have ` | ` between them.
fn rows<const N: usize>(table: &str) -> Vec<[&str; N]> {
    table.lines().map(|row| row.split(" | ").collect::<Vec<_>>().try_into().unwrap()).collect()
}

#[test]
fn each_format_goes_both_ways() {
    for [name, text, bytes] in rows(include_str!("data/formats.txt")) {
        assert_eq!(assemble_line(cpu(name), text).as_deref(), Ok(bytes), "{name}: {text}");
        assert_eq!(disassemble_line(cpu(name), bytes).as_deref(), Ok(text), "{name}");
    }
}

#[test]
fn other_spellings_mean_the_same() {
    for (typed, printed) in [
        ("V_MOV_B32 v0 v1", "v_mov_b32_e32 v0, v1"),
        ("v_add_f32 v0, v1, s2", "v_add_f32_e64 v0, v1, s2"),
        ("v_add_f32 v0, abs(v1), neg(v2)", "v_add_f32_e64 v0, |v1|, -v2"),
        ("v_cndmask_b32 v0, v1, v2", "v_cndmask_b32_e32 v0, v1, v2, vcc"),
        ("v_cmp_eq_u32 v1, v2", "v_cmp_eq_u32_e32 vcc, v1, v2"),
        ("v_rcp_f32 v0, -|1.5|", "v_rcp_f32_e32 v0, 0xbfc00000"),
        ("v_mov_b32 v[1+2], 0x3f800000", "v_mov_b32_e32 v3, 1.0"),
        ("v_add_f16 v0, 0xffff, v0", "v_add_f16_e32 v0, -1, v0"),
        ("v_add_f16 v0, 1.3, v0", "v_add_f16_e32 v0, 0x3d33, v0"),
        ("v_rcp_f64 v[0:1], 1.5", "v_rcp_f64_e32 v[0:1], 0x3ff80000"),
        ("s_mov_b32 s0, 1 + 2 & 2 | 8", "s_mov_b32 s0, 11"),
        ("s_mov_b32 s0, (3 < 4) + 010 + 0b11 + 'a' - 0x61", "s_mov_b32 s0, 10"),
        ("s_mov_b64 [s0,s1], [exec_lo,exec_hi]", "s_mov_b64 s[0:1], exec"),
        ("s_mov_b32 s0, scc", "s_mov_b32 s0, src_scc"),
        ("s_waitcnt vmcnt_sat(100) & lgkmcnt(1)", "s_waitcnt lgkmcnt(1)"),
        ("s_load_dword s0, s[0:1]", "s_load_dword s0, s[0:1], 0x0"),
        ("ds_swizzle_b32 v0, v1 offset:0x41f", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,1)"),
        (
            "tbuffer_load_format_x v0, off, s[0:3], dfmt:4, nfmt:7, 0",
            "tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]",
        ),
    ] {
        assert_eq!(parse(Processor::GFX900, typed).unwrap().display(Processor::GFX900).to_string(), printed);
    }
}

#[test]
fn what_cannot_be_encoded_is_refused_by_its_cause() {
    for [name, text, cause] in rows(include_str!("data/refused.txt")) {
        let error = parse(cpu(name), text).expect_err(text);
        assert!(error.message.contains(cause), "{name}: {text}: {error}");
    }
}

#[test]
fn invalid_words_are_refused_by_their_cause() {
    for (name, bytes, cause) in [
        ("gfx900", "ff ff ff ff", "no instruction format"),
        ("gfx900", "00 00 ff bf", "SOPP opcode 127"),
        ("gfx900", "ff 02 00 7e", "needs 8 bytes"),
        ("gfx900", "00 00", "needs 4 bytes"),
        ("gfx900", "7d 00 80 be", "operand number 125"),
        ("gfx900", "01 01 80 be", "misaligned"),
        ("gfx700", "f8 02 00 7e", "operand number 248"),
        ("gfx700", "f9 02 00 7e 00 06 06 00", "no SDWA form"),
        ("gfx900", "fa 02 00 7e 00 00 01 ff", "reserved DPP control"),
        ("gfx900", "00 01 41 d1 01 01 00 00", "bit 8 set"),
        ("gfx900", "00 00 01 d1 01 04 00 00", "constant bus"),
        ("gfx900", "00 00 80 bf 00", "takes 4 bytes"),
        ("gfx900", "00 0g 80 bf", "`0g` is no byte"),
    ] {
        let error = disassemble_line(cpu(name), bytes).expect_err(bytes);
        assert!(error.message.contains(cause), "{name}: {bytes}: {error}");
    }
}

#[test]
fn raw_bytes_may_be_written_as_other_tools_write_them() {
    for line in ["[0x02,0x03,0x00,0x7e]", "7E000302 ; a dword", "\u{feff}02 03 00 7e\r"] {
        assert_eq!(disassemble_line(Processor::GFX900, line).as_deref(), Ok("v_mov_b32_e32 v0, v2"));
    }
}

#[test]
fn the_field_of_an_unused_operand_is_ignored() {
    let text = disassemble_line(Processor::GFX900, "00 00 01 d1 01 05 02 02");
    assert_eq!(text.as_deref(), Ok("v_add_f32_e64 v0, v1, v2"));
}

#[test]
fn shortest_takes_e32_only_where_it_fits() {
    let (cpu, [v, s]) = (Processor::GFX900, [Register::vgpr(1), Register::sgpr(1)].map(Operand::from));
    let add = |sources: [Operand; 2]| Instruction::new(Op::VAddF32).with_dst(v).with_sources(&sources).shortest(cpu);
    let shape = |sources| add(sources).map(|add| (add.encoding, add.size(cpu).unwrap()));
    assert_eq!(shape([s, v]), Ok((Encoding::E32, 4)));
    assert_eq!(shape([Operand::Literal(99), v]), Ok((Encoding::E32, 8)));
    assert_eq!(shape([v, s]), Ok((Encoding::E64, 8)));
    assert!(shape([v, Operand::Literal(99)]).unwrap_err().message.contains("literal"));
}

#[test]
fn a_failed_encoding_appends_nothing() {
    let (mut bytes, barrier) = (vec![1], Instruction::new(Op::SBarrier));
    for wrong in [barrier.with_dst(Register::sgpr(0)), barrier.with_flags(Flags::GLC), barrier.with_imm(1)] {
        assert!(encode(Processor::GFX900, &wrong, &mut bytes).is_err());
    }
    assert_eq!(bytes, [1]);
}
