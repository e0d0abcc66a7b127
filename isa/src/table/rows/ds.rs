//! LDS and GDS operations.

use super::{Access, Action, Addressing, Atomic, Atomic::*, Format::Ds, Half, Immediate, Implicit, NO, Row, Table};
use super::{Generation, Generation::*};
use super::{Traits, Type::*, sized};
use crate::processor::Features;

pub(super) fn add(t: &mut Table) {
    atomics(t);
    transfers(t);
    others(t);
}

/// The plain form's number gives the others: 32 more returns, 64 more has 64 bits, 128 more is `src2`.
fn atomics(t: &mut Table) {
    for (n, stem, letter, atomic) in [
        (0, "add", 'u', Add),
        (1, "sub", 'u', Sub),
        (2, "rsub", 'u', ReverseSub),
        (3, "inc", 'u', Inc),
        (4, "dec", 'u', Dec),
        (5, "min", 'i', SignedMin),
        (6, "max", 'i', SignedMax),
        (7, "min", 'u', UnsignedMin),
        (8, "max", 'u', UnsignedMax),
        (9, "and", 'b', And),
        (10, "or", 'b', Or),
        (11, "xor", 'b', Xor),
        (12, "mskor", 'b', MaskOr),
        (16, "cmpst", 'b', CompareSwap),
        (17, "cmpst", 'f', FloatCompareSwap),
        (18, "min", 'f', FloatMin),
        (19, "max", 'f', FloatMax),
        (21, "add", 'f', FloatAdd),
    ] {
        let (since, sizes) = if atomic == FloatAdd { (Gfx8, &[(4, 0)][..]) } else { (Gfx6, &[(4, 0), (8, 64)][..]) };
        for &(bytes, wider) in sizes {
            let suffix = format!("{letter}{}", 8 * bytes);
            let n = n + wider;
            let access = update(atomic, bytes);
            t.ds(format!("ds_{stem}_{suffix}"), n, since, access).dst = None;
            t.ds(format!("ds_{stem}_rtn_{suffix}"), n + 32, since, access);
            if !atomic.is_binary() {
                t.ds(format!("ds_{stem}_src2_{suffix}"), n + 128, since, addressed(access, Addressing::Src2));
            }
        }
    }
    t.ds("ds_wrap_rtn_b32", 52, Gfx7, update(Wrap, 4));
    t.ds("ds_condxchg32_rtn_b64", 126, Gfx7, update(ConditionalSwap, 8));
}

fn transfers(t: &mut Table) {
    let load = |bytes| Access::new(Action::Load, bytes);
    let store = |bytes| Access::new(Action::Store, bytes);
    for (bytes, wider) in [(4, 0), (8, 64)] {
        let bits = 8 * bytes;
        let kinds = [
            ("write", "", 13, store(bytes)),
            ("wrxchg", "_rtn", 45, update(Swap, bytes)),
            ("read", "", 54, load(bytes)),
        ];
        for (stem, rtn, n, access) in kinds {
            let n = n + wider;
            let pair = |stride| addressed(access, Addressing::Pair { stride });
            t.ds(format!("ds_{stem}{rtn}_b{bits}"), n, Gfx6, access);
            t.ds(format!("ds_{stem}2{rtn}_b{bits}"), n + 1, Gfx6, pair(1));
            t.ds(format!("ds_{stem}2st64{rtn}_b{bits}"), n + 2, Gfx6, pair(64));
        }
        t.ds(format!("ds_write_src2_b{bits}"), 141 + wider, Gfx6, addressed(store(bytes), Addressing::Src2));
    }
    let signed = |bytes| Access { signed: true, ..load(bytes) };
    let low = Some(Half::Low);
    let high = Some(Half::High);
    for (name, n, since, access) in [
        ("ds_write_b8", 30, Gfx6, store(1)),
        ("ds_write_b16", 31, Gfx6, store(2)),
        ("ds_write_b96", 222, Gfx7, store(12)),
        ("ds_write_b128", 223, Gfx7, store(16)),
        ("ds_read_i8", 57, Gfx6, signed(1)),
        ("ds_read_u8", 58, Gfx6, load(1)),
        ("ds_read_i16", 59, Gfx6, signed(2)),
        ("ds_read_u16", 60, Gfx6, load(2)),
        ("ds_read_b96", 254, Gfx7, load(12)),
        ("ds_read_b128", 255, Gfx7, load(16)),
        ("ds_write_b8_d16_hi", 84, Gfx9, Access { half: high, ..store(1) }),
        ("ds_write_b16_d16_hi", 85, Gfx9, Access { half: high, ..store(2) }),
        ("ds_read_u8_d16", 86, Gfx9, Access { half: low, ..load(1) }),
        ("ds_read_u8_d16_hi", 87, Gfx9, Access { half: high, ..load(1) }),
        ("ds_read_i8_d16", 88, Gfx9, Access { half: low, ..signed(1) }),
        ("ds_read_i8_d16_hi", 89, Gfx9, Access { half: high, ..signed(1) }),
        ("ds_read_u16_d16", 90, Gfx9, Access { half: low, ..load(2) }),
        ("ds_read_u16_d16_hi", 91, Gfx9, Access { half: high, ..load(2) }),
        ("ds_write_addtid_b32", 29, Gfx9, addressed(store(4), Addressing::Lane)),
        ("ds_read_addtid_b32", 182, Gfx9, addressed(load(4), Addressing::Lane)),
    ] {
        t.ds(name, n, since, access);
    }
}

fn others(t: &mut Table) {
    let offset = Immediate::Offset;
    t.add(Ds, "ds_nop", 20, 20).since(Gfx7);
    t.add(Ds, "ds_swizzle_b32", 53, 61).types(B32, &[B32]).imm(Immediate::Swizzle).with(Traits::CROSS_LANE);
    t.add(Ds, "ds_permute_b32", NO, 62).types(B32, &[B32, B32]).imm(offset).with(Traits::CROSS_LANE);
    t.add(Ds, "ds_bpermute_b32", NO, 63).types(B32, &[B32, B32]).imm(offset).with(Traits::CROSS_LANE);
    t.add(Ds, "ds_consume", 61, 189).types(B32, &[]).imm(offset).reading(Implicit::M0);
    t.add(Ds, "ds_append", 62, 190).types(B32, &[]).imm(offset).reading(Implicit::M0);
    for (name, old, new, since, dst, sources) in [
        ("ds_ordered_count", 63, 191, Gfx6, Some(B32), &[B32][..]),
        ("ds_gws_sema_release_all", 24, 152, Gfx7, None, &[]),
        ("ds_gws_init", 25, 153, Gfx6, None, &[B32]),
        ("ds_gws_sema_v", 26, 154, Gfx6, None, &[]),
        ("ds_gws_sema_br", 27, 155, Gfx6, None, &[B32]),
        ("ds_gws_sema_p", 28, 156, Gfx6, None, &[]),
        ("ds_gws_barrier", 29, 157, Gfx6, None, &[B32]),
    ] {
        t.add(Ds, name, old, new)
            .types(dst, sources)
            .imm(offset)
            .reading(Implicit::M0)
            .with(Traits::GDS_ONLY)
            .dropped_by(if dst.is_some() { Features::GFX90A_INSTS } else { Features::empty() })
            .since(since);
    }
}

fn update(atomic: Atomic, bytes: u8) -> Access {
    Access::new(Action::Atomic(atomic), bytes)
}

fn addressed(access: Access, addressing: Addressing) -> Access {
    Access { addressing, ..access }
}

impl Table {
    /// A DS access, whose operands follow from what it does. None of these was renumbered.
    pub(super) fn ds(&mut self, name: impl Into<String>, number: u16, since: Generation, access: Access) -> &mut Row {
        let row = self.add(Ds, name, number, number).since(since).imm(Immediate::Offset);
        row.source(0, B32).accessing(access);
        let element = Some(sized(access.bytes));
        if matches!(access.action, Action::Atomic(atomic) if atomic.is_binary()) {
            row.src[1..3].fill(element);
        }
        match access.addressing {
            Addressing::Pair { .. } => {
                row.src[2] = row.src[1];
                row.dst = row.dst.map(|_| sized(2 * access.bytes));
                row.imm(Immediate::OffsetPair)
            }
            Addressing::Lane => {
                row.src[0] = None;
                row.reading(Implicit::M0)
            }
            Addressing::Src2 => row.types(None, &[B32]).dropped_by(Features::GFX90A_INSTS),
            _ => row,
        }
    }
}
