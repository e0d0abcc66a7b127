//! Scalars that take several slots: integers of more than 128 bits, and buffer fat pointers.

use gcnsim_ir::*;
use gcnsim_isa::Result;

use super::instructions::one;
use super::{Parts, Translator, unsupported};
use crate::arithmetic::{Compute, Operation, WideCompute};
use crate::routine::{Access, Action, BufferForm, Operand};
use crate::value::{Shape, limb_widths};

/// A fat pointer is an offset, and above it a descriptor.
pub(super) const FAT_POINTER: [u32; 2] = [32, 128];

impl Translator<'_> {
    pub(super) fn has_limbs(&self, ty: Type) -> bool {
        let scalar = self.module.types.scalar(ty);
        self.module.types.is_wide(scalar) || scalar == Type::PTR_BUFFER_FAT
    }

    /// The slots of each element of a vector, or of a scalar.
    fn elements(&mut self, value: Value) -> Result<Vec<Parts>> {
        let limbs = self.limbs(self.type_of(value))?.len();
        Ok(self.value(value)?.chunks(limbs).map(Parts::from).collect())
    }

    pub(super) fn on_wide(&mut self, operation: Operation, args: &[Value], ty: Type, flags: Flags) -> Result<Parts> {
        let types = &self.module.types;
        if args.iter().map(|&arg| self.type_of(arg)).chain([ty]).any(|ty| self.is_bfloat(ty)) {
            return Err(unsupported("conversion between `bfloat` and an integer of more than 128 bits"));
        }
        let bits = |ty| types.bits(types.scalar(ty)) as u32;
        let from: Vec<u32> = args.iter().map(|&arg| bits(self.type_of(arg))).collect();
        let compute = WideCompute { operation, from, width: bits(ty), flags, mode: self.launch.float_mode };
        let operands = args.iter().map(|&arg| self.elements(arg)).collect::<Result<Vec<_>>>()?;
        let mut parts = Parts::new();
        for index in 0..self.length(ty) {
            let limbs: Parts = operands.iter().flat_map(|all| all[index.min(all.len() - 1)].clone()).collect();
            let results: Parts = limb_widths(compute.width).map(|_| self.new_slot()).collect();
            self.push(Action::Wide(Box::new(compute.clone())), &limbs, &results);
            parts.extend(results);
        }
        Ok(parts)
    }

    /// A cast that keeps the low bits and adds zeros.
    pub(super) fn recut(&mut self, value: Value, ty: Type) -> Result<Parts> {
        let widths = |shapes: Vec<Shape>| shapes.iter().map(|shape| shape.width).collect::<Vec<_>>();
        let from = self.limbs(self.type_of(value))?;
        let to = self.limbs(ty)?;
        if from.iter().chain(&to).any(|shape| shape.is_pointer) {
            return Err(unsupported("cast between a pointer and a value of more than 128 bits"));
        }
        let [from, to] = [from, to].map(widths);
        Ok(self.elements(value)?.iter().flat_map(|element| self.repack(element, &from, &to)).collect())
    }

    /// None for an instruction that takes a fat pointer as it takes any other value, or takes none.
    pub(super) fn on_fat_pointer(&mut self, op: &Op, ty: Type, flags: Flags) -> Result<Option<Parts>> {
        let is_fat = |ty| self.module.types.scalar(ty) == Type::PTR_BUFFER_FAT;
        let zero = self.number(0u8);
        Ok(Some(match *op {
            Op::Cast { op: CastOp::AddrSpaceCast, value } if is_fat(ty) => {
                let is_null = matches!(self.module.as_constant(value), Some(Constant::Zero));
                if self.space(self.type_of(value)) != Space::BUFFER_RESOURCE && !is_null {
                    return Err(unsupported("cast to a fat pointer from anything but a descriptor"));
                }
                self.value(value)?.into_iter().flat_map(|descriptor| [zero, descriptor]).collect()
            }
            Op::ICmp { predicate, lhs, rhs } if is_fat(self.type_of(lhs)) => {
                let join = match predicate {
                    IntPredicate::Eq => BinOp::And,
                    IntPredicate::Ne => BinOp::Or,
                    _ => return Err(unsupported("ordering of fat pointers")),
                };
                let pairs: Vec<_> = self.elements(lhs)?.into_iter().zip(self.elements(rhs)?).collect();
                let compare = |(a, b): (Parts, Parts)| {
                    let each = [0, 1].map(|limb| {
                        let compute = Compute::new(Operation::ICmp(predicate), FAT_POINTER[limb]).giving(1);
                        self.compute(compute, &[a[limb], b[limb]])
                    });
                    self.apply(Operation::Binary(join), 1, &each)
                };
                pairs.into_iter().map(compare).collect()
            }
            Op::Gep { source, base, ref indices } if is_fat(ty) => {
                let sum = self.module.gep_offset(source, indices).ok_or_else(|| unsupported("`getelementptr`"))?;
                let bases = self.elements(base)?;
                let mut offsets: Parts = bases.iter().map(|base| base[0]).collect();
                let mut terms = vec![(one(self.number(sum.constant as u32)), 32, 1)];
                for (index, stride) in sum.scaled {
                    terms.push((self.value(index)?, self.width(index)?, stride as u32));
                }
                // LLVM moves a constant into the instruction if the promises say that the sum does not wrap.
                let flags = if flags.has(Flags::NUW) { Flags::NUW } else { Flags::NONE };
                for (index, width, stride) in terms {
                    offsets = self.elementwise(&[offsets, index], |this, both| {
                        let factors = [this.resize(both[1], width, 32, true), this.number(stride)];
                        let bytes = this.apply(Operation::Binary(BinOp::Mul), 32, &factors);
                        this.compute(
                            Compute { flags, ..Compute::new(Operation::Binary(BinOp::Add), 32) },
                            &[both[0], bytes],
                        )
                    });
                }
                let descriptor = |index: usize| bases[index.min(bases.len() - 1)][1];
                (0..self.length(ty))
                    .flat_map(|index| [offsets[index.min(offsets.len() - 1)], descriptor(index)])
                    .collect()
            }
            Op::Intrinsic { intrinsic: Intrinsic::PtrMask, ref args } if ty == Type::PTR_BUFFER_FAT => {
                let pointer = self.value(args[0])?;
                let operands = [pointer[0], self.scalar(args[1])?];
                [self.apply(Operation::Binary(BinOp::And), 32, &operands), pointer[1]].as_slice().into()
            }
            _ => return Ok(None),
        }))
    }

    /// Where one scalar of an access lies, as a pointer and what is left to do. A fat pointer's is checked by its range.
    pub(super) fn reached(&mut self, pointer: &[Operand], access: Access) -> (Operand, Access) {
        let &[offset, descriptor] = pointer else { return (pointer[0], access) };
        let zero = self.number(0u8);
        let mut address = self.repack(&[descriptor], &[128], &[32; 4]);
        let terms = [offset, self.number(access.offset as u32)];
        address.extend([zero, self.apply(Operation::Binary(BinOp::Add), 32, &terms), zero]);
        let size = access.shape.size() as u32;
        let action = Action::BufferAddress { form: BufferForm::Raw, size, is_atomic: access.atomic.is_some() };
        let place = Access { space: Space::GLOBAL, offset: 0, align: 1, roots: self.unknown_roots(), ..access };
        (self.produce(action, &address), place)
    }
}
