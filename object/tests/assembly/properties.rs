//! Round trips and the absence of panics, on seeded random words and text.

use gcnsim_isa::*;
use gcnsim_object::*;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() }
}

fn processor() -> impl Strategy<Value = Processor> {
    select(["gfx600", "gfx700", "gfx803", "gfx810", "gfx900", "gfx906"].map(|name| name.parse().unwrap()).to_vec())
}

/// Checks both round trips of whatever the bits decode to.
fn round_trip(cpu: Processor, bits: u64) -> Option<Instruction> {
    let (mut instruction, size) = decode(cpu, &bits.to_le_bytes()).ok()?;
    let (text, mut bytes) = (instruction.display(cpu).to_string(), Vec::new());
    encode(cpu, &instruction, &mut bytes).unwrap_or_else(|error| panic!("{cpu}: {text}: {error}"));
    assert_eq!(decode(cpu, &bytes), Ok((instruction, size)), "{cpu}: {text}");
    if instruction.op == Op::SWaitcnt {
        // Its text leaves out the bits that belong to no counter.
        instruction.imm = Waitcnt::from_imm(cpu, instruction.imm).imm(cpu);
    }
    assert_eq!(parse(cpu, &text), Ok(instruction), "{cpu}: {text}");
    Some(instruction)
}

#[test]
fn every_operation_of_every_processor_goes_both_ways() {
    // The low bits and the second words are those that some operations cannot do without.
    let tails = [0, 0x100, 0x040e_0501 << 32, 0x0402_0200 << 32, 0x0000_0301 << 32, 0x8000_0000 << 32];
    for cpu in [Processor::GFX600, Processor::GFX700, Processor::GFX803, Processor::GFX900, Processor::GFX906] {
        let mut missing: std::collections::BTreeSet<_> = Op::all().filter(|op| op.exists_on(cpu)).collect();
        let scalar_unary = (0..256).map(|number| 0xbe80_0000 | number << 8);
        let vector_unary = (0..256).map(|number| 0x7e00_0000 | number << 9);
        let short = (0..0xc000).map(|high| high << 16).filter(|word| word >> 31 == 1 || word & 0x1_0000 == 0);
        let short = short.filter(|word| word >> 16 & 0x7e == 0 || matches!(word >> 23, 0xf8..=0xfb | 0x17e | 0x17f));
        let long = (0xc000_0000..1_u64 << 32).step_by(1 << 14);
        for word in scalar_unary.chain(vector_unary).chain(short).chain(long) {
            for bits in tails.map(|tail| word | tail) {
                match decode(cpu, &u64::to_le_bytes(bits)) {
                    Ok((instruction, _)) if missing.remove(&instruction.op) => assert!(round_trip(cpu, bits).is_some()),
                    Ok(_) => break,
                    Err(error) if error.message.starts_with("0x") => break,
                    Err(_) => {}
                }
            }
        }
        assert!(missing.is_empty(), "{cpu}: {missing:?}");
    }
}

#[test]
fn every_mix_of_sext_neg_and_abs_goes_both_ways() {
    // Of `v_cndmask_b32_sdwa`, whose sources take all three.
    for mix in 0..8 {
        assert!(round_trip(Processor::GFX900, 0x18f9 | mix << 59).is_some());
    }
}

/// Mostly sparse, as a set reserved bit makes a word invalid, and with each format's leading bits equally often.
fn bits() -> impl Strategy<Value = u64> {
    let leading = select(
        &[
            0x00, 0x20, 0x40, 0x7c, 0x7e, 0x80, 0xb0, 0xbe, 0xbf, 0xc0, 0xc4, 0xc8, 0xd0, 0xd2, 0xd4, 0xd8, 0xdc, 0xe0,
            0xe8, 0xf0, 0xf8_u64,
        ][..],
    );
    let low = select(&[None, None, None, Some(0xf9), Some(0xfa), Some(0xff_u64)][..]);
    (any::<[u64; 3]>(), 1..4_usize, any::<u16>(), leading, low).prop_map(|(masks, count, opcode, leading, low)| {
        let sparse = masks[..count].iter().fold(!0, |all, mask| all & mask) & !0xfc00_0000;
        let bits = sparse | leading << 24 | u64::from(opcode & 0x3ff) << 16;
        low.map_or(bits, |low| bits & !0x1ff | low)
    })
}

/// The words of the tests' own inputs, and some that are out of place.
fn word() -> impl Strategy<Value = &'static str> {
    let odd =
        "0x7fffffffffffffff -0x8000000000000000 1e999 ( ) [ ] | - \" ' \\ : = , é \u{0} @ /* */ .endm .endr .else";
    let texts = [include_str!("data/formats.txt"), include_str!("data/refused.txt"), include_str!("data/written.s")];
    let words: Vec<_> = texts.iter().flat_map(|text| text.split_whitespace()).collect();
    prop_oneof![select(words), select(odd.split(' ').collect::<Vec<_>>())]
}

fn edits() -> impl Strategy<Value = Vec<(Index, bool, &'static str)>> {
    prop::collection::vec((any::<Index>(), any::<bool>(), word()), 1..4)
}

fn edited(text: &str, edits: &[(Index, bool, &str)]) -> String {
    let mut words: Vec<_> = text.split(' ').collect();
    for &(place, replaces, word) in edits {
        let place = place.index(words.len());
        words.splice(place..place + usize::from(replaces), [word]);
    }
    words.join(" ")
}

fn assert_is_inside(text: &str, error: &Diagnostic) {
    assert!(error.span.is_some_and(|span| text.get(span.range()).is_some()), "{error:?} for {text}");
}

proptest! {
    #![proptest_config(config(30_000))]

    #[test]
    fn words_are_refused_or_go_both_ways(cpu in processor(), bits in bits()) {
        round_trip(cpu, bits);
    }
}

proptest! {
    #![proptest_config(config(3_000))]

    #[test]
    fn a_damaged_line_is_refused_or_can_be_encoded(cpu in processor(), row: Index, edits in edits()) {
        let rows: Vec<_> = include_str!("data/formats.txt").lines().collect();
        let text = edited(row.get(&rows).split(" | ").nth(1).unwrap(), &edits);
        match parse(cpu, &text) {
            Ok(instruction) => prop_assert!(instruction.size(cpu).is_ok()),
            Err(error) => assert_is_inside(&text, &error),
        }
    }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn a_damaged_file_is_refused_at_a_place_or_assembles(edits in edits()) {
        let text = edited(include_str!("data/written.s"), &edits);
        match assemble(&text, None, None) {
            Ok(object) => prop_assert!(object.starts_with(b"\x7fELF")),
            Err(error) => assert_is_inside(&text, &error),
        }
    }

    #[test]
    fn any_text_is_refused_at_a_place_or_assembles(text in "(\\PC|[\n.:,\"'\\\\ ]){0,40}") {
        if let Err(error) = assemble(&text, None, None) {
            assert_is_inside(&text, &error);
        }
    }
}
