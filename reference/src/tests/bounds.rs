use proptest::prelude::*;

use super::arithmetic::{FLUSH, knowledge, storing};
use super::*;

fn literal(value: f32) -> String {
    format!("0x{:016X}", f64::from(value).to_bits())
}

/// Loads the constants, so that no rule about folding applies.
fn on_loaded(values: &[f32], code: &str) -> String {
    let load = |(value, name): (&f32, char)| {
        let value = literal(*value);
        format!("store float {value}, ptr addrspace(1) %own|%{name} = load float, ptr addrspace(1) %own|")
    };
    values.iter().zip('a'..).map(load).collect::<String>() + code
}

#[track_caller]
fn bounds(code: &str, rest: &str) -> Bounds {
    match knowledge(Mode::VerifyForeign, "float", code, rest) {
        Some(ByteState::Float(bounds)) => bounds,
        other => panic!("{other:?} for {code}"),
    }
}

fn ends(bounds: Bounds) -> [f32; 2] {
    bounds.ends().unwrap().map(|bits| f32::from_bits(bits as u32))
}

#[test]
fn another_compiler_has_freedom_only_where_the_choices_differ() {
    let contracted = |x| format!("%p = fmul contract float {x}, {x}|fsub contract float 16785408.0, %p");
    for (code, rest, is_open) in [
        ("call float @llvm.fmuladd.f32(float 4097.0, float 4097.0, float -16785408.0)", "", true),
        ("call float @llvm.fmuladd.f32(float 3.0, float 5.0, float 1.0)", "", false),
        (&contracted("4097.0"), "", true),
        (&contracted("4096.0"), "", false),
        ("%n = fdiv float 0.0, 0.0|fmul float %n, 2.0", "", true),
        ("%n = fdiv float 0.0, 0.0|call float @llvm.minnum.f32(float %n, float 2.0)", "", false),
        ("%n = fdiv float 0.0, 0.0|call float @llvm.copysign.f32(float 2.0, float %n)", "", true),
        ("call float @llvm.minnum.f32(float 0.0, float -0.0)", "", false),
        ("call nsz float @llvm.minnum.f32(float 0.0, float -0.0)", "", true),
        ("fdiv arcp float 1.0, 3.0", "", true),
        ("fmul float 0x36A0000000000000, 1.0", FLUSH, true),
        ("fmul float 3.0, 1.0", FLUSH, false),
        (
            "%h = fptrunc float 0x3E70000000000000 to half|%i = bitcast half %h to i16|uitofp i16 %i to float",
            FLUSH,
            false,
        ),
    ] {
        assert_eq!(knowledge(Mode::VerifyForeign, "float", code, rest).is_some(), is_open, "{code}");
        assert_eq!(knowledge(Mode::Verify, "float", code, rest), None, "{code}");
    }
}

#[test]
fn another_compiler_is_not_held_to_what_only_the_hardware_settles() {
    let clamped_nan = "call float @llvm.amdgcn.rsq.clamp.f32(float -1.0)";
    assert_eq!(knowledge(Mode::VerifyForeign, "float", clamped_nan, ""), Some(ByteState::Unbounded));
    let out_of_range =
        "call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 1, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)";
    assert!(knowledge(Mode::VerifyForeign, "i32", out_of_range, "").is_some());
    assert_eq!(knowledge(Mode::Verify, "i32", out_of_range, ""), None);
}

#[test]
fn an_approximate_quotient_of_doubles_may_lose_the_sign_of_a_zero() {
    let quotient = knowledge(Mode::VerifyForeign, "double", "fdiv afn double 0x8000000000000001, 4.0", "");
    assert!(matches!(quotient, Some(ByteState::Float(bounds)) if bounds.admits(0) && bounds.admits(1 << 63)));
}

#[test]
fn bounds_are_as_tight_as_the_choices() {
    let fused = "call float @llvm.fmuladd.f32(float 4097.0, float 4097.0, float -16785408.0)";
    assert_eq!(ends(bounds(fused, "")), [0.0, 1.0]);
    assert!(!bounds(fused, "").is_narrow());
    let [low, high] = ends(bounds("fdiv float 1.0, 3.0, !fpmath !0", "!0 = !{float 2.5}"));
    assert_eq!(high.to_bits() - low.to_bits(), 6);
    let nan = bounds("fdiv float 0.0, 0.0", "");
    assert!(nan.admits(0x7fc0_1234) && !nan.admits(0x7f80_0001) && !nan.admits(0x7f80_0000));
}

#[test]
fn elementary_functions_are_bounded_around_the_truth_for_every_compiler() {
    type Exact = fn(f64) -> f64;
    let functions: [(&str, Exact); 5] =
        [("exp", f64::exp), ("exp2", f64::exp2), ("log", f64::ln), ("sin", f64::sin), ("cos", f64::cos)];
    for ((name, exact), x) in functions.into_iter().flat_map(|function| [0.125, 0.75, 2.5].map(|x| (function, x))) {
        let code = format!("call float @llvm.{name}.f32(float {x})");
        let Some(ByteState::Float(bounds)) = knowledge(Mode::Verify, "float", &code, "") else { panic!("{code}") };
        let admits = |value: f64| bounds.admits((value as f32).to_bits().into());
        assert!(bounds.is_narrow() && admits(exact(x)) && !admits(exact(x) * 1.0001), "{code}");
    }
}

#[test]
fn regrouped_arithmetic_has_no_firm_bounds() {
    let sums = on_loaded(&[1.0, 0.1], "%s = fadd reassoc float %a, %b|fadd reassoc float %s, %b");
    assert!(!bounds(&sums, "").is_firm);
    assert_eq!(knowledge(Mode::VerifyForeign, "float", &on_loaded(&[1.0, 0.1], "fadd reassoc float %a, %b"), ""), None);
}

const UNDECIDED: &str = "%x = call float @llvm.fmuladd.f32(float 4097.0, float 4097.0, float -16785408.0)
    %c = fcmp ogt float %x, 0.5";

#[test]
fn only_what_hangs_on_an_undecided_branch_is_open() {
    let body = format!(
        "{UNDECIDED}|br i1 %c, label %a, label %b
         a:|%side = getelementptr i32, ptr addrspace(1) %out, i32 1|store i32 1, ptr addrspace(1) %side|br label %join
         b:|br label %join
         join:|%r = phi float [ 2.0, %a ], [ 2.5, %b ]|store float %r, ptr addrspace(1) %out
         %after = getelementptr i32, ptr addrspace(1) %out, i32 2|store i32 7, ptr addrspace(1) %after"
    );
    let ran = kernel(&body, "").mode(Mode::VerifyForeign).run();
    let [(_, ByteState::Float(merged)), (ref side, ByteState::Bits { unknown: 1 })] = ran.inexact[..] else {
        panic!("{:?}", ran.inexact)
    };
    assert_eq!((ends(merged), side, ran.words[2], ran.is_inconclusive), ([2.0, 2.5], &(4..5), 7, false));
}

#[test]
fn a_loop_that_may_end_in_any_round_allows_every_count() {
    let body = |value| {
        format!(
            "{UNDECIDED}|br label %loop
             loop:|%n = phi i32 [ 0, %entry ], [ %next, %loop ]|%next = add i32 %n, 1|%more = icmp ult i32 %next, 4
             %again = and i1 %more, %c|br i1 %again, label %loop, label %done
             done:|%kept = phi i32 [ %n, %loop ]|store i32 {value}, ptr addrspace(1) %out"
        )
    };
    let inexact = |value| kernel(&body(value), "").mode(Mode::VerifyForeign).run().inexact;
    assert_eq!(inexact("%kept"), [(0..1, ByteState::Bits { unknown: 3 })]);
    assert_eq!(inexact("%n"), [(0..4, ByteState::Unbounded)]);
}

#[test]
fn a_fault_on_a_path_that_may_never_be_taken_is_none() {
    let body = format!("{UNDECIDED}|br i1 %c, label %a, label %b|b:|unreachable|a:|store i32 1, ptr addrspace(1) %out");
    let ran = kernel(&body, "").mode(Mode::VerifyForeign).run();
    assert!(ran.findings.is_empty() && ran.is_inconclusive && ran.words[0] == 1);
}

proptest! {
    /// Every way to fuse `a * b + c * d`, divided by `e` in either way, lies within the bounds.
    #[test]
    fn bounds_hold_every_choice(values in prop::array::uniform5(-1e3f32..1e3)) {
        let [a, b, c, d, e] = values;
        let code = "%p = fmul contract float %a, %b|%q = fmul contract float %c, %d|%s = fadd contract float %p, %q
            fdiv arcp float %s, %e";
        let code = on_loaded(&values, &code.replace('\n', "|"));
        let ran = storing("float", &code, "").mode(Mode::VerifyForeign).run();
        for sum in [a * b + c * d, a.mul_add(b, c * d), c.mul_add(d, a * b)] {
            for result in [sum / e, sum * e.recip()] {
                let is_allowed = match ran.inexact[..] {
                    [(_, ByteState::Float(bounds))] => bounds.admits(result.to_bits().into()),
                    _ => ran.words[0] == result.to_bits(),
                };
                prop_assert!(is_allowed);
            }
        }
    }
}
