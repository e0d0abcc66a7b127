//! Scalars as a string of bits held in dwords, and such strings read from and written to memory in legal pieces.

use gcnsim_ir::*;

use super::emit::{Emit, align_at};

/// The pieces that one value is taken apart into.
pub type Parts = smallvec::SmallVec<[Value; 4]>;

/// The dwords of a scalar, lowest first; the last is filled with zeros.
pub fn dwords(e: &Emit, scalar: Value) -> Parts {
    let bits = e.to_bits(scalar);
    (0..e.bits(bits)).step_by(32).map(|start| e.low(if start == 0 { bits } else { e.lshr(bits, start) })).collect()
}

/// The scalar that the low bits of these dwords make.
pub fn from_dwords(e: &Emit, dwords: &[Value], ty: Type) -> Value {
    let whole = match *dwords {
        [only] => only,
        [low, high] => e.pair(low, high),
        _ => {
            let whole = e.int_type(64 * dwords.len().div_ceil(2) as u32);
            let placed =
                |(pair, index): (&[Value], u32)| e.shl(e.resize(from_dwords(e, pair, Type::I64), whole), 64 * index);
            dwords.chunks(2).zip(0..).map(placed).reduce(|low, high| e.or(low, high)).expect("there are dwords")
        }
    };
    e.bits_as(e.resize(whole, e.int_type(e.type_bits(ty))), ty)
}

/// The bits of scalars, one after the other.
pub fn pack(e: &Emit, scalars: &[Value]) -> Parts {
    let mut packed = Parts::new();
    let mut position = 0;
    for &scalar in scalars {
        for (dword, start) in dwords(e, scalar).into_iter().zip((0..).step_by(32)) {
            let width = (e.bits(scalar) - start).min(32);
            let shift = position % 32;
            match packed.last_mut() {
                Some(last) if shift > 0 => *last = e.or(*last, e.shl(dword, shift)),
                _ => packed.push(dword),
            }
            if shift + width > 32 {
                packed.push(e.lshr(dword, 32 - shift));
            }
            position += width;
        }
    }
    packed
}

/// The elements of the vector, or the one scalar, that these bits make.
pub fn unpack(e: &Emit, packed: &[Value], ty: Type) -> Parts {
    let element = e.raw().types.scalar(ty);
    let bits = e.type_bits(element);
    let field = |position: u32, width: u32| {
        let index = position as usize / 32;
        let shift = position % 32;
        let low = if shift == 0 { packed[index] } else { e.lshr(packed[index], shift) };
        if shift + width > 32 { e.or(low, e.shl(packed[index + 1], 32 - shift)) } else { low }
    };
    let scalar = |first: u32| {
        let dwords: Parts = (0..bits).step_by(32).map(|start| field(first + start, (bits - start).min(32))).collect();
        from_dwords(e, &dwords, element)
    };
    (0..e.type_bits(ty)).step_by(bits as usize).map(scalar).collect()
}

/// One legal access within a larger one.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: u32,
    pub ty: Type,
    pub align: u32,
}

/// Covers the bytes of a type with legal accesses of at most `widest` bytes.
pub fn pieces(e: &Emit, ty: Type, align: u32, widest: u32) -> Vec<Piece> {
    let size = e.type_bits(ty).div_ceil(8);
    let mut pieces = Vec::new();
    let mut offset = 0;
    while offset < size {
        let align = align_at(align, offset.into());
        let fits = |&bytes: &u32| bytes <= widest.min(size - offset) && bytes.min(4) <= align;
        let bytes = [64, 32, 16, 12, 8, 4, 2].into_iter().find(fits).unwrap_or(1);
        let ty = if bytes <= 4 { e.int_type(8 * bytes) } else { e.raw().types.vector(Type::I32, bytes / 4) };
        pieces.push(Piece { offset, ty, align });
        offset += bytes;
    }
    pieces
}

/// The scalars of a value of type `ty` whose pieces `load` reads.
pub fn read(e: &Emit, ty: Type, pieces: &[Piece], load: impl Fn(Piece) -> Value) -> Parts {
    let mut scalars = Parts::new();
    for &piece in pieces {
        let value = load(piece);
        let len = e.raw().types.vector_len(piece.ty);
        match len {
            Some(len) => scalars.extend((0..len).map(|index| e.element(value, index))),
            None => scalars.push(value),
        }
    }
    unpack(e, &pack(e, &scalars), ty)
}

pub fn write(e: &Emit, scalars: &[Value], pieces: &[Piece], store: impl Fn(Piece, Value)) {
    let packed = pack(e, scalars);
    for &piece in pieces {
        let first = piece.offset as usize / 4;
        let value = match e.type_bits(piece.ty) as usize / 32 {
            0 => e.resize(e.lshr(packed[first], piece.offset % 4 * 8), piece.ty),
            1 => packed[first],
            count => e.vector(&packed[first..first + count]),
        };
        store(piece, value);
    }
}
