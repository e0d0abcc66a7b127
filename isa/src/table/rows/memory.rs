//! Scalar, buffer and flat memory, and exports. The families share their operations' names and numbers.

use super::{Access, Action, Addressing, Atomic, Atomic::*, Format, Format::*, Half, Immediate, Implicit, NO, Row};
use super::{Generation, Generation::*};
use super::{Table, Type::*, after};
use crate::processor::Features;

/// The name, then the places in a block of gfx6 and gfx7, and of gfx8 and gfx9.
pub(super) const ATOMICS: [(&str, Atomic, u16, u16); 17] = [
    ("swap", Swap, 0, 0),
    ("cmpswap", CompareSwap, 1, 1),
    ("add", Add, 2, 2),
    ("sub", Sub, 3, 3),
    ("rsub", ReverseSub, 4, NO),
    ("smin", SignedMin, 5, 4),
    ("umin", UnsignedMin, 6, 5),
    ("smax", SignedMax, 7, 6),
    ("umax", UnsignedMax, 8, 7),
    ("and", And, 9, 8),
    ("or", Or, 10, 9),
    ("xor", Xor, 11, 10),
    ("inc", Inc, 12, 11),
    ("dec", Dec, 13, 12),
    ("fcmpswap", FloatCompareSwap, 14, NO),
    ("fmin", FloatMin, 15, NO),
    ("fmax", FloatMax, 16, NO),
];

/// An operation that several families have.
struct Shared {
    name: String,
    old: u16,
    new: u16,
    generations: (Generation, Generation),
    access: Access,
}

pub(super) fn add(t: &mut Table) {
    scalar(t);
    let families =
        [("buffer", Mubuf, Gfx6), ("flat", Flat, Gfx7), ("global", Global, Gfx9), ("scratch", Scratch, Gfx9)];
    for (prefix, format, since) in families {
        let atomics = if format == Scratch { Vec::new() } else { atomics() };
        for op in transfers().into_iter().chain(atomics) {
            if let Some(row) = t.shared(format, prefix, &op, since) {
                row.vector_addressed(format);
            }
        }
    }
    formats(t);
    let from_lds = t.add(Mubuf, "buffer_store_lds_dword", NO, 61).dropped_by(Features::GFX940_INSTS);
    from_lds.source(2, B128).source(3, B32).imm(Immediate::Offset).access = Some(Access::new(Action::Store, 4));
    t.add(Mubuf, "buffer_wbinvl1", 113, 62).dropped_by(Features::GFX940_INSTS);
    t.add(Mubuf, "buffer_wbinvl1_vol", 112, 63).called(Gfx6, "buffer_wbinvl1_sc").dropped_by(Features::GFX940_INSTS);
    t.add(Exp, "exp", 0, 0).types(None, &[B32; 4]).imm(Immediate::Target).dropped_by(Features::GFX90A_INSTS);
}

fn transfers() -> Vec<Shared> {
    let load = |bytes| Access::new(Action::Load, bytes);
    let store = |bytes| Access::new(Action::Store, bytes);
    let signed = |bytes| Access { signed: true, ..load(bytes) };
    let low = Some(Half::Low);
    let high = Some(Half::High);
    let rows = [
        ("load_ubyte", 8, 16, load(1)),
        ("load_sbyte", 9, 17, signed(1)),
        ("load_ushort", 10, 18, load(2)),
        ("load_sshort", 11, 19, signed(2)),
        ("load_dword", 12, 20, load(4)),
        ("load_dwordx2", 13, 21, load(8)),
        ("load_dwordx3", 15, 22, load(12)),
        ("load_dwordx4", 14, 23, load(16)),
        ("store_byte", 24, 24, store(1)),
        ("store_byte_d16_hi", NO, 25, Access { half: high, ..store(1) }),
        ("store_short", 26, 26, store(2)),
        ("store_short_d16_hi", NO, 27, Access { half: high, ..store(2) }),
        ("store_dword", 28, 28, store(4)),
        ("store_dwordx2", 29, 29, store(8)),
        ("store_dwordx3", 31, 30, store(12)),
        ("store_dwordx4", 30, 31, store(16)),
        ("load_ubyte_d16", NO, 32, Access { half: low, ..load(1) }),
        ("load_ubyte_d16_hi", NO, 33, Access { half: high, ..load(1) }),
        ("load_sbyte_d16", NO, 34, Access { half: low, ..signed(1) }),
        ("load_sbyte_d16_hi", NO, 35, Access { half: high, ..signed(1) }),
        ("load_short_d16", NO, 36, Access { half: low, ..load(2) }),
        ("load_short_d16_hi", NO, 37, Access { half: high, ..load(2) }),
    ];
    let shared = |(name, old, new, access): (&str, u16, u16, Access)| {
        let since = if access.half.is_some() { Gfx9 } else { Gfx6 };
        Shared { name: name.into(), old, new, generations: (since, Gfx9), access }
    };
    rows.map(shared).into()
}

fn atomics() -> Vec<Shared> {
    let sized = |(suffix, bytes, wider): (&'static str, u8, usize)| {
        ATOMICS.map(|(name, atomic, old, new)| Shared {
            name: format!("atomic_{name}{suffix}"),
            old: after(old, 48 + wider),
            new: after(new, 64 + wider),
            generations: match (atomic, new) {
                (ReverseSub, _) => (Gfx6, Gfx6),
                (_, NO) => (Gfx6, Gfx7),
                _ => (Gfx6, Gfx9),
            },
            access: Access::new(Action::Atomic(atomic), bytes),
        })
    };
    [("", 4, 0), ("_x2", 8, 32)].into_iter().flat_map(sized).collect()
}

fn formats(t: &mut Table) {
    for (verb, action, first) in [("load", Action::Load, 0), ("store", Action::Store, 4)] {
        let access = |components, half| Access { components, half, ..Access::new(action, 0) };
        for (prefix, format) in [("buffer", Mubuf), ("tbuffer", Mtbuf)] {
            for (n, channels) in (first..).zip(["x", "xy", "xyz", "xyzw"]) {
                let stem = format!("{prefix}_{verb}_format");
                let components = channels.len() as u8;
                t.add(format, format!("{stem}_{channels}"), n, n)
                    .accessing(access(components, None))
                    .vector_addressed(format);
                let halves = access(components, Some(Half::Low));
                t.add(format, format!("{stem}_d16_{channels}"), NO, n + 8).accessing(halves).vector_addressed(format);
            }
        }
        let high = t.add(Mubuf, format!("buffer_{verb}_format_d16_hi_x"), NO, 38 + first / 4).since(Gfx9);
        high.accessing(access(1, Some(Half::High))).vector_addressed(Mubuf);
    }
}

fn scalar(t: &mut Table) {
    for (prefix, addressing, since, load, store, atomic_shift) in [
        ("s", Addressing::Plain, Gfx6, 0, 16, Some(64)),
        ("s_scratch", Addressing::ScalarScratch, Gfx9, 5, 21, None),
        ("s_buffer", Addressing::ScalarBuffer, Gfx6, 8, 24, Some(0)),
    ] {
        let base = if addressing == Addressing::ScalarBuffer { B128 } else { B64 };
        for (n, suffix) in (0..).zip(["", "x2", "x4", "x8", "x16"]) {
            let access = |action| Access { addressing, ..Access::new(action, 4 << n) };
            if n < 3 || addressing != Addressing::ScalarScratch {
                let row = t.add(Smem, format!("{prefix}_load_dword{suffix}"), load + n, load + n);
                row.accessing(access(Action::Load)).scalar_addressed(base).since(since);
            }
            if n < 3 {
                let row = t.add(Smem, format!("{prefix}_store_dword{suffix}"), NO, store + n);
                row.accessing(access(Action::Store)).scalar_addressed(base).since(since);
            }
        }
        let Some(shift) = atomic_shift else { continue };
        for op in atomics() {
            let op = Shared { new: after(op.new, shift), access: Access { addressing, ..op.access }, ..op };
            if let Some(row) = t.shared(Smem, prefix, &op, Gfx9) {
                row.scalar_addressed(base);
            }
        }
    }
    t.add(Smem, "s_dcache_inv", 31, 32);
    t.add(Smem, "s_dcache_wb", NO, 33);
    t.add(Smem, "s_dcache_inv_vol", 29, 34).since(Gfx7);
    t.add(Smem, "s_dcache_wb_vol", NO, 35);
    t.add(Smem, "s_memtime", 30, 36).types(B64, &[]);
    t.add(Smem, "s_memrealtime", NO, 37).types(B64, &[]);
    t.add(Smem, "s_atc_probe", NO, 38).source(1, B32).scalar_addressed(B64);
    t.add(Smem, "s_atc_probe_buffer", NO, 39).source(1, B32).scalar_addressed(B128);
    t.add(Smem, "s_dcache_discard", NO, 40).scalar_addressed(B64).since(Gfx9);
    t.add(Smem, "s_dcache_discard_x2", NO, 41).scalar_addressed(B64).since(Gfx9);
}

impl Table {
    /// Adds `op` to a family, unless it was dropped before the family came.
    fn shared(&mut self, format: Format, prefix: &str, op: &Shared, since: Generation) -> Option<&mut Row> {
        let (first, last) = op.generations;
        (since <= last).then(|| {
            let row = self.add(format, format!("{prefix}_{}", op.name), op.old, op.new);
            row.since(first.max(since)).until(last).accessing(op.access)
        })
    }
}

impl Row {
    fn scalar_addressed(&mut self, base: super::Type) -> &mut Row {
        self.source(2, base).source(3, B32).imm(Immediate::Offset)
    }

    pub(super) fn vector_addressed(&mut self, format: Format) -> &mut Row {
        match format {
            Flat => self.source(0, B64).reading(Implicit::FLAT_SCRATCH),
            Global => self.source(0, B64).source(2, B64),
            Scratch => self.source(0, B32).source(2, B32).reading(Implicit::FLAT_SCRATCH),
            _ => self.source(0, B32).source(2, B128).source(3, B32),
        }
        .imm(Immediate::Offset)
    }
}
