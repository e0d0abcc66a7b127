//! Rewrites the accesses of a small alloca as whole dwords at constant offsets, so that it can go to registers
//! whatever types it is used as. An index that is known only at run time chooses among all the dwords.

use gcnsim_ir::*;

use super::queries::as_inst;
use super::variables::{self, Access};
use crate::prepare::stack::alloca_bytes;
use crate::utils::bits::{dwords, from_dwords};
use crate::utils::emit::{Emit, edit, low_mask};
use crate::utils::indexing::{MOST_INDEXED, pick, replace};

/// The largest alloca that is indexed at run time, and how much of those one function may have.
const INDEXED_BYTES: u64 = 4 * MOST_INDEXED as u64;
const ALL_INDEXED_BYTES: u64 = 256;

#[derive(Clone, Copy)]
struct Array {
    alloca: InstId,
    dwords: u32,
    align: u32,
}

/// The code must be legal. Says whether anything changed.
pub fn run(module: &mut Module, func: FuncId) -> bool {
    let mut rewritten = SecondaryMap::<InstId, Option<(Array, Access)>>::new();
    let mut room = ALL_INDEXED_BYTES;
    let mut any = false;
    for (alloca, accesses) in variables::find(module, &module[func]) {
        let inst = &module[func][alloca];
        let (&Op::Alloca { align, .. }, Some(bytes)) = (&inst.op, alloca_bytes(module, inst)) else { continue };
        let stays_within_dwords = |access: &Access| {
            let unit = module.types.store_size(access.ty).min(4);
            access.offset.map_or(u64::from(align) >= unit, |offset| offset % unit as i64 == 0)
        };
        let indexed = if accesses.iter().all(|access| access.offset.is_some()) { 0 } else { bytes };
        if indexed <= INDEXED_BYTES.min(room) && accesses.iter().all(stays_within_dwords) {
            room -= indexed;
            any = true;
            let array = Array { alloca, dwords: indexed.div_ceil(4) as u32, align };
            accesses.into_iter().for_each(|access| rewritten[access.inst] = Some((array, access)));
        }
    }
    if !any {
        return false;
    }
    let mut offsets = SecondaryMap::<InstId, Option<Value>>::new();
    edit(module, func, |e, id, inst| {
        let offset_of = |pointer| offsets[as_inst(pointer)?];
        match inst.op {
            Op::Alloca { .. } => offsets[id] = Some(e.i32(0)),
            Op::Gep { base, ref indices, .. } => {
                offsets[id] = offset_of(base).map(|start| e.add(start, e.low(indices[0])))
            }
            _ if let Some((array, access)) = rewritten[id]
                && let Some(offset) = inst.op.pointer().and_then(offset_of) =>
            {
                let place = ArrayPart { e, array, access, offset };
                let Op::Store { value, .. } = inst.op else { return Rewrite::Replace(place.load()) };
                place.store(value);
                return Rewrite::Remove;
            }
            _ => {}
        }
        Rewrite::Keep
    });
    true
}

struct ArrayPart<'e, 'a, 'm> {
    e: &'e Emit<'a, 'm>,
    array: Array,
    access: Access,
    offset: Value,
}

impl ArrayPart<'_, '_, '_> {
    fn bits(&self) -> u32 {
        self.e.type_bits(self.access.ty)
    }

    fn shift(&self) -> Value {
        self.e.shl(self.e.and(self.offset, 3), 3)
    }

    /// The addresses that the access's dword number `index` may have, and which of them it has.
    fn candidates(&self, index: u32) -> (Vec<Value>, Value) {
        let e = self.e;
        let address = |bytes: i64| e.offset(self.array.alloca.into(), bytes);
        if let Some(offset) = self.access.offset {
            return (vec![address((offset & !3) + 4 * i64::from(index))], e.i32(0));
        }
        // In this form, selection sees which dwords the alignment rules out.
        let stride = self.access.align.min(self.array.align).max(4);
        let number = e.add(e.mul(e.lshr(self.offset, stride.ilog2()), stride / 4), index);
        ((0..self.array.dwords.max(1)).map(|dword| address(4 * i64::from(dword))).collect(), number)
    }

    fn contents(&self, addresses: &[Value]) -> Vec<Value> {
        addresses.iter().map(|&address| self.e.load(Type::I32, address, 4, Flags::NONE)).collect()
    }

    fn load(&self) -> Value {
        let e = self.e;
        let dword = |index| {
            let (addresses, number) = self.candidates(index);
            pick(e, &self.contents(&addresses), number)
        };
        let dwords: Vec<_> = (0..self.bits().div_ceil(32)).map(dword).collect();
        match self.bits() {
            ..32 => from_dwords(e, &[e.lshr(dwords[0], self.shift())], self.access.ty),
            _ if e.raw().types.vector_len(self.access.ty).is_some() => e.vector(&dwords),
            _ => from_dwords(e, &dwords, self.access.ty),
        }
    }

    fn store(&self, value: Value) {
        let e = self.e;
        let len = e.raw().types.vector_len(self.access.ty);
        let dwords =
            len.map_or_else(|| dwords(e, value), |len| (0..len).map(|index| e.element(value, index)).collect());
        for (dword, index) in dwords.into_iter().zip(0..) {
            let (addresses, number) = self.candidates(index);
            let old = self.contents(&addresses);
            let new = match self.bits() {
                bits @ ..32 => {
                    let others = e.not(e.shl(e.i32(low_mask(bits)), self.shift()));
                    e.or(e.and(pick(e, &old, number), others), e.shl(dword, self.shift()))
                }
                _ => dword,
            };
            for (value, address) in replace(e, &old, new, number).into_iter().zip(addresses) {
                e.store(value, address, 4, Flags::NONE);
            }
        }
    }
}
