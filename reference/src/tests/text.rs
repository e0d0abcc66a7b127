//! IR as text: what is read must run, and mean the same when it is printed and read again.

use gcnsim_ir::*;
use gcnsim_isa::Result;
use gcnsim_launch::{Argument, Buffer, BufferId, Dispatch, Grid, Outcome};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{Interpreter, Mode, Options};

const MODERN: &str = include_str!("data/modern.ll");
const LEGACY: &str = include_str!("data/legacy.ll");

fn run(module: &Module, mode: Mode) -> Result<(Outcome, Vec<u8>)> {
    let mut buffers = [Buffer::zeroed("out", 16)?];
    let dispatch = Dispatch::new("k", Grid::new(&[4], &[4], &[])?, vec![Argument::Buffer(BufferId(0))]);
    let mut interpreter = Interpreter::new(module, Options { mode, ..Options::default() });
    let outcome = interpreter.run(&Dispatch { max_steps: 500, ..dispatch }, &mut buffers)?;
    Ok((outcome, buffers[0].bytes().iter().copied().step_by(4).collect()))
}

#[test]
fn printed_text_reads_back_as_the_same_module() {
    for text in [MODERN, LEGACY] {
        let printed = parse(text).unwrap().to_string();
        assert_eq!(parse(&printed).unwrap().to_string(), printed);
        let [before, after] = [text, &printed].map(|text| run(&parse(text).unwrap(), Mode::Verify).unwrap());
        assert_eq!((&before.0.findings, &before), (&Vec::new(), &after));
    }
}

#[test]
fn metadata_that_matters_is_kept() {
    let module = parse(MODERN).unwrap();
    let kernel = &module[module.find_entry("k").unwrap()];
    let lines: Vec<_> = kernel.inst_ids().filter_map(|id| module.source_line(kernel[id].origin)).collect();
    assert_eq!(lines[0].to_string(), "modern.cl:4");
    assert_eq!((module.code_object_version, kernel.max_group_items()), (Some(5), Some(64)));
    assert!(kernel.flush(Type::FLOAT).outputs && !kernel.flush(Type::DOUBLE).outputs);
}

#[test]
fn ir_of_2016_runs() {
    let module = parse(LEGACY).unwrap();
    let conventions: Vec<_> = module.entry_points().into_iter().map(|id| module[id].convention).collect();
    assert!(module.to_string().contains("@llvm.lifetime.start.p5(ptr addrspace(5) %own)"));
    assert_eq!(conventions, [Convention::Kernel, Convention::Ps]);
    assert_eq!(run(&module, Mode::Verify).unwrap().1, [30, 40, 30, 40]);
}

#[test]
fn line_ends_and_a_byte_order_mark_do_not_matter() {
    let windows = format!("\u{feff}{}", MODERN.replace('\n', "\r\n").replace("  ", "\t").trim_end());
    assert_eq!(parse(&windows).unwrap().to_string(), parse(MODERN).unwrap().to_string());
}

/// Each body has its fault in the line that starts with `!`.
#[test]
fn invalid_ir_is_refused_at_its_line() {
    let cases = [
        ("!%x = add i64 %a, 1|ret void", "i64"),
        ("!%x = fadd i32 %a, %a|ret void", "floats"),
        ("!%x = trunc i32 %a to i64|ret void", "cannot turn"),
        ("!%x = bitcast i32 %a to double|ret void", "cannot turn"),
        ("!%x = add i32 %y, 1|%y = add i32 %a, 1|ret void", "dominate"),
        ("!%x = add i32 %x, 1|ret void", "dominate"),
        ("br i1 %c, label %l, label %r|l:|%x = add i32 %a, 1|br label %r|r:|!%y = add i32 %x, 1|ret void", "dominate"),
        ("br i1 %c, label %l, label %r|l:|br label %r|r:|!%x = phi i32 [ 1, %l ]|ret void", "no value for"),
        ("br label %l|l:|!%x = phi i32 [ 1, %e ], [ 2, %l ]|ret void", "does not branch here"),
        ("br label %l|l:|%y = add i32 1, 1|!%x = phi i32 [ 1, %e ]|ret void", "come first"),
        ("br i1 %c, label %l, label %l|l:|!%x = phi i32 [ 1, %e ], [ 2, %e ]|ret void", ""),
        ("!br label %e", "entry block"),
        ("!br label %nowhere", "no block"),
        ("!%x = add i32 %missing, 1|ret void", "no value"),
        ("%x = add i32 1, 1|!%x = add i32 2, 2|ret void", "twice"),
        ("%x = add i32 1, 1|!l:|ret void", "terminator"),
        ("!ret i32 %a", "void"),
        ("!%x = extractvalue { i32 } zeroinitializer, 1|ret void", "member"),
        ("!%x = getelementptr { i32 }, ptr null, i32 0, i32 %a|ret void", "indices"),
        ("!%x = load atomic i32, ptr null release, align 4|ret void", "release"),
        ("!%x = load i32, ptr null, align 3|ret void", "align"),
        ("!%x = call float @llvm.ctpop.f32(float 1.0)|ret void", "llvm.ctpop"),
        ("!%x = call i32 @llvm.ctlz.i32(i32 1, i1 %c)|ret void", "constant"),
        ("!switch i32 %a, label %l [ i32 1, label %l i32 1, label %l ]|l:|ret void", "twice"),
        ("!%x = frobnicate i32 %a|ret void", "frobnicate"),
    ];
    for (body, cause) in cases {
        let line = 3 + body.split('|').position(|line| line.starts_with('!')).unwrap();
        let text = format!("define void @f(i32 %a, i1 %c) {{\ne:\n{}\n}}", body.replace('|', "\n").replace('!', ""));
        let error = parse(&text).expect_err(body);
        let found = 1 + text[..error.span.unwrap().start as usize].matches('\n').count();
        assert!(found == line && error.message.contains(cause), "{body}: line {found}: {error}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = |open: &str, core: &str, close: &str| [&open.repeat(20_000), core, &close.repeat(20_000)].concat();
    let chain: String = (0..5000).map(|n| format!("%t{} = type {{ %t{n} }}\n", n + 1)).collect();
    let doubling: String = (0..40)
        .map(|n| format!("@a{} = alias i8, getelementptr (i8, ptr @a{n}, i64 ptrtoint (ptr @a{n} to i64))\n", n + 1))
        .collect();
    for text in [
        format!("@g = external global {}", nested("[1 x ", "i8", "]")),
        format!("@g = global i64 {}", nested("add (i64 1, i64 ", "1", ")")),
        format!("%t0 = type {{ i8 }}\n{chain}@g = external global %t5000"),
        format!("@a0 = global i8 0\n{doubling}"),
        "%t = type { %t }\n@g = external global %t".into(),
        "@g = external global [9999999999999 x [9999999999999 x i64]]".into(),
    ] {
        let error = parse(&text).expect_err(&text[..30]);
        assert!(error.message.contains("limit"), "{}: {error}", &text[..30]);
    }
}

/// Cuts the text short, or replaces a byte, a word or a line by another of its own.
fn corrupt(text: &str, (kind, at, with): (u8, Index, Index)) -> String {
    let mut pieces: Vec<&str> = match kind {
        0 | 1 => text.split_inclusive(|_| true).collect(),
        2 => text.split_inclusive('\n').collect(),
        _ => text.split_inclusive([' ', '\n']).collect(),
    };
    let numbers = ["0 ", "-1 ", "1, ", "4294967295 ", "9223372036854775807, ", "poison, ", "undef\n", "i128 ", "i1 "];
    let position = at.index(pieces.len());
    match kind {
        0 => pieces.truncate(position + 1),
        3 => pieces[position] = *with.get(&numbers),
        _ => pieces[position] = *with.get(&pieces),
    }
    pieces.concat()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn corrupted_ir_is_refused_or_runs(is_modern: bool, damage in prop::collection::vec((0..6u8, any::<Index>(), any::<Index>()), 1..3)) {
        let text = damage.into_iter().fold(if is_modern { MODERN } else { LEGACY }.to_owned(), |text, how| corrupt(&text, how));
        match parse(&text) {
            Err(error) => prop_assert!(error.span.is_some_and(|span| text.get(span.range()).is_some()), "{error}"),
            Ok(module) => {
                prop_assert_eq!(parse(&module.to_string()).err(), None, "{}", module);
                let findings = run(&module, Mode::VerifyForeign).map(|(outcome, _)| outcome.findings).unwrap_or_default();
                prop_assert!(findings.iter().all(|finding| !finding.sites.is_empty()));
            }
        }
    }
}
