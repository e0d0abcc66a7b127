//! `memcpy`, `memmove` and `memset`: straight code for a short block, else loops over wide pieces and then bytes.

use gcnsim_ir::IntPredicate::{Ne, Ugt, Ult};
use gcnsim_ir::*;

use crate::utils::emit::{Emit, align_at};

/// The most bytes that are moved without a loop.
const SHORT: u128 = 256;
const WIDEST: u32 = 16;

struct Transfer<'e, 'a, 'm> {
    e: &'e Emit<'a, 'm>,
    to: Value,
    /// A pointer, or the byte to fill with.
    from: Value,
    align: u32,
    flags: Flags,
}

pub(super) fn expand(e: &Emit, inst: &Inst) -> Option<Value> {
    use Intrinsic::{Memcpy, Memmove, Memset};
    let Op::Intrinsic { intrinsic: intrinsic @ (Memcpy | Memmove | Memset), ref args } = inst.op else { return None };
    let [to, from, length, volatile, ref aligns @ ..] = args[..] else { return None };
    let align = aligns.iter().filter_map(|&align| e.as_int(align)).fold(WIDEST.into(), u128::min) as u32;
    let flags = if e.as_int(volatile) == Some(1) { Flags::VOLATILE } else { Flags::NONE };
    let transfer = Transfer { e, to, from, align, flags };
    if let Some(length @ ..=SHORT) = e.as_int(length) {
        transfer.straight(length as u32, intrinsic == Memmove);
        return Some(e.nothing());
    }
    let is_small = [to, from].into_iter().any(|pointer| e.space(pointer).is_some() && e.bits(pointer) == 32);
    let length = e.resize(length, if is_small { Type::I32 } else { Type::I64 });
    Some(match (intrinsic == Memmove).then(|| is_above(e, to, from)).flatten() {
        Some(above) => e.either(above, || transfer.loops(length, true), || transfer.loops(length, false)),
        None => transfer.loops(length, false),
    })
}

/// Whether `to` lies above `from`; `None` if they cannot overlap.
fn is_above(e: &Emit, to: Value, from: Value) -> Option<Value> {
    let is_segment = |pointer| matches!(e.space(pointer), Some(Space::LDS | Space::PRIVATE));
    let is_flat = |pointer| e.space(pointer) == Some(Space::FLAT);
    if e.ty(to) == e.ty(from) {
        return Some(e.icmp(Ugt, to, from));
    }
    let flat = |pointer| e.cast(CastOp::AddrSpaceCast, pointer, Type::PTR_FLAT);
    (is_flat(to) || is_flat(from) || !is_segment(to) && !is_segment(from)).then(|| e.icmp(Ugt, flat(to), flat(from)))
}

impl Transfer<'_, '_, '_> {
    fn at(&self, pointer: Value, offset: Value) -> Value {
        let index = self.e.space(pointer).map_or(Type::I64, Space::index_type);
        self.e.offset(pointer, self.e.resize(offset, index))
    }

    fn read(&self, offset: Value, bytes: u32, align: u32) -> Value {
        let e = self.e;
        let (element, count) =
            if align >= 4 && bytes.is_multiple_of(4) { (Type::I32, bytes / 4) } else { (Type::I8, bytes) };
        if e.space(self.from).is_none() {
            let spread = e.mul(e.resize(self.from, element), 0x0101_0101);
            return e.vector(&vec![spread; count as usize]);
        }
        let ty = e.raw().types.vector(element, count);
        e.load(ty, self.at(self.from, offset), align, self.flags)
    }

    fn straight(&self, length: u32, may_overlap: bool) {
        let step = if may_overlap { length.max(1) } else { WIDEST };
        for start in (0..length).step_by(step as usize) {
            let offset = self.e.i32(start);
            let align = align_at(self.align, start.into());
            let piece = self.read(offset, step.min(length - start), align);
            self.e.store(piece, self.at(self.to, offset), align, self.flags);
        }
    }

    fn loops(&self, length: Value, backwards: bool) -> Value {
        let e = self.e;
        let width = if self.align >= 4 { WIDEST } else { 4 };
        let whole = e.and(length, -i64::from(width));
        let mut stretches = [(e.like(length, 0), whole, width), (whole, length, 1)];
        if backwards {
            stretches.reverse();
        }
        for (start, end, width) in stretches {
            let align = self.align.min(width);
            let body = |[position]: [Value; 1]| {
                let next = e.add(position, if backwards { -i64::from(width) } else { width.into() });
                let offset = if backwards { next } else { position };
                e.store(self.read(offset, width, align), self.at(self.to, offset), align, self.flags);
                ([next], e.icmp(Ne, next, if backwards { start } else { end }))
            };
            let run = || {
                e.repeat([if backwards { end } else { start }], body);
                e.nothing()
            };
            e.either(e.icmp(Ult, start, end), run, || e.nothing());
        }
        e.nothing()
    }
}
