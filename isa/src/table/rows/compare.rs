//! Compares. Each block of numbers lists the predicates of one type in a fixed order.

use super::{Compare, Cost, Format::*, Immediate, Implicit, NO, Number, Number::*, Predicate, Table, Type, after};
use Predicate::*;

const FLOAT: [(&str, Predicate); 16] = [
    ("f", False),
    ("lt", Lt),
    ("eq", Eq),
    ("le", Le),
    ("gt", Gt),
    ("lg", Lg),
    ("ge", Ge),
    ("o", Ordered),
    ("u", Unordered),
    ("nge", Nge),
    ("nlg", Nlg),
    ("ngt", Ngt),
    ("nle", Nle),
    ("neq", Neq),
    ("nlt", Nlt),
    ("tru", True),
];
const INTEGER: [(&str, Predicate); 8] =
    [("f", False), ("lt", Lt), ("eq", Eq), ("le", Le), ("gt", Gt), ("ne", Lg), ("ge", Ge), ("t", True)];
const SCALAR: [(&str, Predicate); 6] = [("eq", Eq), ("lg", Lg), ("gt", Gt), ("ge", Ge), ("lt", Lt), ("le", Le)];

pub(super) fn add(t: &mut Table) {
    // The type, whether it signals, and the first numbers of its block. `v_cmpx` is always 16 further on.
    for (number, bits, signals, old, new) in [
        (Float, 16, false, NO, 32),
        (Float, 32, false, 0, 64),
        (Float, 64, false, 32, 96),
        (Float, 32, true, 64, NO),
        (Float, 64, true, 96, NO),
        (Signed, 16, false, NO, 160),
        (Unsigned, 16, false, NO, 168),
        (Signed, 32, false, 128, 192),
        (Unsigned, 32, false, 192, 200),
        (Signed, 64, false, 160, 224),
        (Unsigned, 64, false, 224, 232),
    ] {
        let predicates = if number == Float { &FLOAT[..] } else { &INTEGER };
        for (skip, writes_exec) in [(0, false), (16, true)] {
            for (n, &(name, predicate)) in (skip..).zip(predicates) {
                vector(
                    t,
                    name,
                    Compare { predicate, number, bits, writes_exec, signals },
                    after(old, n),
                    after(new, n),
                );
            }
        }
    }
    for (bits, old, new) in [(16, NO, 20), (32, 136, 16), (64, 168, 18)] {
        let compare = Compare { predicate: Class, number: Float, bits, writes_exec: false, signals: false };
        vector(t, "class", compare, old, new);
        vector(t, "class", Compare { writes_exec: true, ..compare }, after(old, 16), new + 1);
    }
    scalar(t);
}

fn vector(t: &mut Table, predicate: &str, compare: Compare, old: u16, new: u16) {
    let s = if compare.signals { "s" } else { "" };
    let x = if compare.writes_exec { "x" } else { "" };
    let (suffix, ty) = operand_type(compare.number, compare.bits);
    let row = t.add(Vopc, format!("v_cmp{s}{x}_{predicate}_{suffix}"), old, new).mask_out();
    row.types(None, &[ty, if compare.predicate == Class { Type::B32 } else { ty }]);
    row.costs(if compare.bits == 64 { Cost::Add64 } else { Cost::Valu });
    row.writes.set(Implicit::EXEC, compare.writes_exec);
    row.compare = Some(compare);
}

fn scalar(t: &mut Table) {
    let mut add = |format, stem, (name, predicate), number, bits, old, new| {
        let (suffix, ty) = operand_type(number, bits);
        let row = t.add(format, format!("{stem}_{name}_{suffix}"), old, new).writing(Implicit::SCC);
        row.compare = Some(Compare { predicate, number, bits, writes_exec: false, signals: false });
        match format {
            Sopk => row.types(None, &[ty]).imm(if number == Signed { Immediate::Signed } else { Immediate::Unsigned }),
            _ => row.types(None, &[ty, ty]),
        };
    };
    for (first, number) in [(0, Signed), (6, Unsigned)] {
        for (n, predicate) in (first..).zip(SCALAR) {
            add(Sopc, "s_cmp", predicate, number, 32, n, n);
            add(Sopk, "s_cmpk", predicate, number, 32, n + 3, n + 2);
        }
    }
    add(Sopc, "s_cmp", ("eq", Eq), Unsigned, 64, NO, 18);
    add(Sopc, "s_cmp", ("lg", Lg), Unsigned, 64, NO, 19);
}

fn operand_type(number: Number, bits: u8) -> (String, Type) {
    let (letter, types) = match number {
        Float => ('f', [Type::F16, Type::F32, Type::F64]),
        Signed => ('i', [Type::B16, Type::B32, Type::I64]),
        Unsigned => ('u', [Type::B16, Type::B32, Type::B64]),
    };
    (format!("{letter}{bits}"), types[usize::from(bits / 32)])
}
