//! Image operations. The encoding does not say how many address registers they read, so a row has the fewest.

use super::Generation::*;
use super::{Access, Action, Format::Mimg, NO, Row, Table, Traits, Type::*, after, memory::ATOMICS, sized};
use crate::processor::Features;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    Load,
    Store,
    /// The element's bits, with no conversion.
    LoadPacked {
        signed: bool,
    },
    StorePacked,
    Atomic(super::Atomic),
    /// `image_get_resinfo`.
    Size,
    Sample,
    Gather,
    /// `image_gather4h`.
    GatherRow,
    /// `image_get_lod`.
    Lod,
}

/// How the mipmap level is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Zero,
    Explicit,
    /// From how the coordinates change across the lane's quad.
    Implicit,
    /// The same, plus a bias.
    Biased,
    Gradients,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageOperation {
    pub kind: ImageKind,
    pub level: Level,
    pub has_offset: bool,
    pub has_compare: bool,
    /// It takes a least level.
    pub has_clamp: bool,
}

impl ImageOperation {
    const fn new(kind: ImageKind, level: Level) -> Self {
        ImageOperation { kind, level, has_offset: false, has_compare: false, has_clamp: false }
    }

    /// Whether it takes a sampler, and coordinates that are floats.
    pub fn samples(self) -> bool {
        matches!(self.kind, ImageKind::Sample | ImageKind::Gather | ImageKind::GatherRow | ImageKind::Lod)
    }

    pub fn writes(self) -> bool {
        matches!(self.kind, ImageKind::Store | ImageKind::StorePacked | ImageKind::Atomic(_))
    }
}

pub(super) fn add(t: &mut Table) {
    use ImageKind::*;
    let transfers = [
        (0, "load", Load, Level::Zero),
        (1, "load_mip", Load, Level::Explicit),
        (2, "load_pck", LoadPacked { signed: false }, Level::Zero),
        (3, "load_pck_sgn", LoadPacked { signed: true }, Level::Zero),
        (4, "load_mip_pck", LoadPacked { signed: false }, Level::Explicit),
        (5, "load_mip_pck_sgn", LoadPacked { signed: true }, Level::Explicit),
        (8, "store", Store, Level::Zero),
        (9, "store_mip", Store, Level::Explicit),
        (10, "store_pck", StorePacked, Level::Zero),
        (11, "store_mip_pck", StorePacked, Level::Explicit),
        (14, "get_resinfo", Size, Level::Explicit),
    ];
    for (n, name, kind, level) in transfers {
        t.image(format!("image_{name}"), n, n, ImageOperation::new(kind, level));
    }
    for (name, atomic, old, new) in ATOMICS {
        let operation = ImageOperation::new(Atomic(atomic), Level::Zero);
        t.image(format!("image_atomic_{name}"), old + 15, after(new, 16), operation);
    }

    // Bit 3 of the number adds a depth comparison and bit 4 an offset; the low bits say how the level is chosen.
    let levels = [
        ("", Level::Implicit, false),
        ("_cl", Level::Implicit, true),
        ("_d", Level::Gradients, false),
        ("_d_cl", Level::Gradients, true),
        ("_l", Level::Explicit, false),
        ("_b", Level::Biased, false),
        ("_b_cl", Level::Biased, true),
        ("_lz", Level::Zero, false),
    ];
    for (offset, o) in [(0, ""), (1, "_o")] {
        for (compare, c) in [(0, ""), (1, "_c")] {
            let operation = |kind, level, has_clamp| ImageOperation {
                kind,
                level,
                has_offset: offset == 1,
                has_compare: compare == 1,
                has_clamp,
            };
            for (n, (name, level, has_clamp)) in (8 * compare + 16 * offset..).zip(levels) {
                t.sample(format!("image_sample{c}{name}{o}"), 32 + n, operation(Sample, level, has_clamp));
                if level != Level::Gradients {
                    t.sample(format!("image_gather4{c}{name}{o}"), 64 + n, operation(Gather, level, has_clamp))
                        .with(Traits::GATHER);
                }
            }
            for (n, (name, has_clamp)) in (104 + 2 * compare + 4 * offset..).zip([("_cd", false), ("_cd_cl", true)]) {
                t.sample(format!("image_sample{c}{name}{o}"), n, operation(Sample, Level::Gradients, has_clamp));
            }
        }
    }
    t.image("image_gather4h".into(), NO, 66, ImageOperation::new(GatherRow, Level::Implicit))
        .source(3, B128)
        .with(Traits::GATHER)
        .since(Gfx9);
    t.sample("image_get_lod".into(), 96, ImageOperation::new(Lod, Level::Implicit));
}

impl Table {
    fn image(&mut self, name: String, old: u16, new: u16, operation: ImageOperation) -> &mut Row {
        let action = match operation.kind {
            ImageKind::Atomic(atomic) => Action::Atomic(atomic),
            _ if operation.writes() => Action::Store,
            _ => Action::Load,
        };
        let is_on_gfx90a = !operation.samples() || name == "image_sample";
        let row = self.add(Mimg, name, old, new).source(0, B32).source(2, B256).accessing(Access::new(action, 0));
        row.image = Some(operation);
        row.dropped_by(if is_on_gfx90a { Features::GFX940_INSTS } else { Features::GFX90A_INSTS })
    }

    fn sample(&mut self, name: String, number: u16, operation: ImageOperation) -> &mut Row {
        let has_more = matches!(operation.level, Level::Biased | Level::Gradients);
        let addresses = 1 + u8::from(has_more) + u8::from(operation.has_offset) + u8::from(operation.has_compare);
        self.image(name, number, number, operation).source(0, sized(4 * addresses)).source(3, B128)
    }
}
