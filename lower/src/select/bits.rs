//! The forms of a value. As parts, each scalar has dwords of its own, whose bits past its width mean nothing, and an
//! `i1` is a mask. In VGPRs that cross an edge or a call, an `i1` is one dword. In memory, scalars are packed.

use gcnsim_ir::Type;
use smallvec::SmallVec;

use super::arithmetic::Shift;
use super::builder::{Builder, Part, Part::Const, Parts, ZERO, pair};
use super::selector::Selector;

/// Each scalar's type and its first bit in memory.
type Leaves = SmallVec<[(Type, u32); 4]>;

impl Builder {
    /// The `width` bits from bit `at` of some dwords, with anything above them.
    pub fn bits_at(&mut self, dwords: &[Part], at: u32, width: u32) -> Part {
        let index = at as usize / 32;
        let shift = at % 32;
        let low = self.shift(Shift::Right, dwords[index], Const(shift));
        if (shift, width) == (16, 16) {
            self.high_halves.insert(low, dwords[index]);
        }
        if shift + width <= 32 {
            return low;
        }
        let high = self.shift(Shift::Left, dwords[index + 1], Const(32 - shift));
        self.or(low, high)
    }

    /// Adds the low `width` bits of a part to dwords that are zero there. With `last`, nothing above them matters.
    pub fn put_bits(&mut self, dwords: &mut [Part], at: u32, width: u32, part: Part, last: bool) {
        let index = at as usize / 32;
        let shift = at % 32;
        let part = if last || shift + width == 32 { part } else { self.field(part, 0, width, false) };
        let low = self.shift(Shift::Left, part, Const(shift));
        dwords[index] = self.or(dwords[index], low);
        if shift + width > 32 {
            dwords[index + 1] = self.shift(Shift::Right, part, Const(32 - shift));
        }
    }
}

impl Selector<'_> {
    /// How many parts a value has.
    pub(super) fn width(&self, ty: Type) -> usize {
        let types = &self.module.types;
        match &types[ty] {
            _ if ty == Type::I1 => 2,
            _ if types.bits(ty) == 0 => 0,
            gcnsim_ir::TypeKind::Struct { fields, .. } => fields.iter().map(|&field| self.width(field)).sum(),
            _ if let Some((element, _)) = types.member(ty, 0) => types.member_count(ty) as usize * self.width(element),
            _ => types.bits(ty).div_ceil(32) as usize,
        }
    }

    pub(super) fn leaves(&self, ty: Type) -> Leaves {
        let mut leaves = Leaves::new();
        self.add_leaves(ty, 0, &mut leaves);
        leaves
    }

    fn add_leaves(&self, ty: Type, at: u32, leaves: &mut Leaves) {
        let types = &self.module.types;
        if types.bits(ty) == 0 {
            return;
        }
        if types.member_count(ty) == 0 {
            leaves.push((ty, at));
        }
        for (index, (member, bytes)) in (0..).map_while(|index| Some((index, types.member(ty, index)?))) {
            let offset = if types.is_aggregate(ty) { 8 * bytes } else { index * types.bits(member) };
            self.add_leaves(member, at + offset as u32, leaves);
        }
    }

    /// For each dword of a value without masks: its first bit in memory, and how many bits it has.
    pub(super) fn fields(&self, ty: Type) -> SmallVec<[(u32, u32); 4]> {
        let split = |(leaf, at): (Type, u32)| {
            let bits = self.module.types.bits(leaf) as u32;
            (0..bits).step_by(32).map(move |start| (at + start, (bits - start).min(32)))
        };
        self.leaves(ty).into_iter().flat_map(split).collect()
    }

    /// Maps the `count` parts of each `i1`.
    fn map_booleans(
        &mut self,
        ty: Type,
        mut parts: &[Part],
        count: usize,
        map: fn(&mut Builder, &[Part]) -> Parts,
    ) -> Parts {
        let mut result = Parts::new();
        for (leaf, _) in self.leaves(ty) {
            let own;
            (own, parts) = parts.split_at(if leaf == Type::I1 { count } else { self.width(leaf) });
            result.extend(if leaf == Type::I1 { map(&mut self.b, own) } else { own.into() });
        }
        result
    }

    pub(super) fn without_masks(&mut self, ty: Type, parts: &[Part]) -> Parts {
        self.map_booleans(ty, parts, 2, |b, mask| Parts::from_elem(b.blend(pair(mask), Const(1), ZERO), 1))
    }

    /// Each `i1` must be 0 or 1.
    pub(super) fn with_masks(&mut self, ty: Type, dwords: &[Part]) -> Parts {
        self.map_booleans(ty, dwords, 1, |b, bit| b.nonzero(bit[0])[..].into())
    }

    /// A value as memory holds it. Bits past its store size mean nothing.
    pub(super) fn pack(&mut self, ty: Type, parts: &[Part]) -> Parts {
        let bytes = self.module.types.store_size(ty) as u32;
        if let &[low, high] = parts
            && self.b.high_halves.get(&high) == Some(&low)
            && self.fields(ty)[..] == [(0, 16), (16, 16)]
        {
            return Parts::from_elem(low, 1);
        }
        let mut dwords = Parts::from_elem(ZERO, bytes.div_ceil(4) as usize);
        for ((at, width), part) in self.fields(ty).into_iter().zip(self.without_masks(ty, parts)) {
            self.b.put_bits(&mut dwords, at, width, part, at + width == 8 * bytes);
        }
        dwords
    }

    pub(super) fn unpack(&mut self, ty: Type, dwords: &[Part]) -> Parts {
        let layout = self.fields(ty);
        let field = |(at, width)| {
            let bits = self.b.bits_at(dwords, at, width);
            if width == 1 { self.b.and(bits, Const(1)) } else { bits }
        };
        let fields: Parts = layout.into_iter().map(field).collect();
        self.with_masks(ty, &fields)
    }
}
