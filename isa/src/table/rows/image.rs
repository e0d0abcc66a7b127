//! Image operations. The encoding does not say how many address registers they read, so a row has the fewest.

use super::Generation::*;
use super::{Access, Action, Format::Mimg, NO, Row, Table, Traits, Type::*, after, memory::ATOMICS, sized};

pub(super) fn add(t: &mut Table) {
    for (n, name) in (0..).zip(["", "_mip", "_pck", "_pck_sgn", "_mip_pck", "_mip_pck_sgn"]) {
        t.image(format!("image_load{name}"), n, n, Action::Load);
    }
    for (n, name) in (8..).zip(["", "_mip", "_pck", "_mip_pck"]) {
        t.image(format!("image_store{name}"), n, n, Action::Store);
    }
    t.image("image_get_resinfo".into(), 14, 14, Action::Load);
    for (name, atomic, old, new) in ATOMICS {
        t.image(format!("image_atomic_{name}"), old + 15, after(new, 16), Action::Atomic(atomic));
    }
    // Bit 3 of the number adds a depth comparison and bit 4 an offset; the low bits say how the level is chosen.
    for (offset, o) in [(0, ""), (1, "_o")] {
        for (compare, c) in [(0, ""), (1, "_c")] {
            let extras = (offset + compare) as u8;
            let levels = [("", 1), ("_cl", 1), ("_d", 2), ("_d_cl", 2), ("_l", 1), ("_b", 2), ("_b_cl", 2), ("_lz", 1)];
            for (n, (level, addresses)) in (8 * compare + 16 * offset..).zip(levels) {
                t.sample(format!("image_sample{c}{level}{o}"), 32 + n, addresses + extras);
                if !level.starts_with("_d") {
                    t.sample(format!("image_gather4{c}{level}{o}"), 64 + n, addresses + extras).with(Traits::GATHER);
                }
            }
            for (n, level) in (104 + 2 * compare + 4 * offset..).zip(["_cd", "_cd_cl"]) {
                t.sample(format!("image_sample{c}{level}{o}"), n, 2 + extras);
            }
        }
    }
    t.image("image_gather4h".into(), NO, 66, Action::Load).source(3, B128).with(Traits::GATHER).since(Gfx9);
    t.sample("image_get_lod".into(), 96, 1);
}

impl Table {
    fn image(&mut self, name: String, old: u16, new: u16, action: Action) -> &mut Row {
        self.add(Mimg, name, old, new).source(0, B32).source(2, B256).accessing(Access::new(action, 0))
    }

    fn sample(&mut self, name: String, number: u16, addresses: u8) -> &mut Row {
        self.image(name, number, number, Action::Load).source(0, sized(4 * addresses.min(4))).source(3, B128)
    }
}
