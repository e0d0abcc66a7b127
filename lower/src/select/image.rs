//! The image intrinsics, and the channels that they share with the buffer accesses that convert.

use gcnsim_ir::{ImageAccess, InstId, Type, Value};
use gcnsim_isa::{Features, Flags, ImageKind, Instruction, Result};

use super::arithmetic::Shift;
use super::builder::{Part, Part::Const, Parts, ZERO, parts_of};
use super::selector::{Selector, unsupported};
use crate::mir::{Bank, Inst};

impl Selector<'_> {
    pub(super) fn has_narrow_channels(&self, ty: Type) -> bool {
        self.module.types.bits(self.module.types.scalar(ty)) == 16
    }

    fn packs_channels(&self, ty: Type) -> bool {
        self.has_narrow_channels(ty) && self.b.has(Features::PACKED_D16)
    }

    /// The registers that so many channels of a type take.
    pub(super) fn channel_registers(&self, ty: Type, count: usize) -> usize {
        if self.packs_channels(ty) { count.div_ceil(2) } else { count }
    }

    pub(super) fn channels_to_registers(&mut self, value: Value) -> Parts {
        let parts = self.value(value);
        if self.packs_channels(self.ty(value)) { self.pack(self.ty(value), &parts) } else { parts }
    }

    /// Elements that no register is left for are zero.
    pub(super) fn channels_from_registers(&mut self, ty: Type, mut registers: Parts) -> Parts {
        registers.resize(self.channel_registers(ty, self.width(ty)), ZERO);
        if self.packs_channels(ty) { self.unpack(ty, &registers) } else { registers }
    }

    fn image_address(&mut self, access: ImageAccess, values: &[Value], a16: bool) -> Result<Parts> {
        let mut registers = Parts::new();
        for (field, &value) in access.operation.address(access.dimension, a16).into_iter().zip(values) {
            if field.half.is_some() != self.has_narrow_channels(self.ty(value)) || (a16 && !self.b.has(Features::A16)) {
                return unsupported(format!("these 16-bit parts of an image's address on {}", self.b.cpu));
            }
            let part = self.dword(value);
            match (field.half, registers.last_mut()) {
                (Some(16), Some(last)) => {
                    let low = self.b.and(*last, Const(0xffff));
                    let high = self.b.shift(Shift::Left, part, Const(16));
                    *last = self.b.or(low, high);
                }
                _ => registers.push(part),
            }
        }
        Ok(registers)
    }

    pub(super) fn image(&mut self, id: InstId, access: ImageAccess, args: &[Value]) -> Result<Parts> {
        let ty = self.func[id].ty;
        let at = access.operands();
        let types: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        if self.width(types[at.descriptor]) != 8 {
            return unsupported("an image descriptor of 128 bits");
        }
        let data_type = access.data_type(ty, &types);
        let a16 = access.is_a16(&self.module.types, &types);
        let address = self.image_address(access, &args[at.address], a16)?;
        let mut data: Parts = args[at.data].iter().flat_map(|&value| self.channels_to_registers(value)).collect();
        let is_atomic = matches!(access.operation.kind, ImageKind::Atomic(_));
        let dmask = at.dmask.map_or((1 << data.len()) - 1, |dmask| self.immediate(args[dmask]) as u8 & 15);
        if dmask == 0 && !access.operation.writes() {
            return Ok(Parts::from_elem(ZERO, self.width(ty)));
        }
        let channels = if access.operation.kind == ImageKind::Gather { 4 } else { dmask.count_ones().max(1) as usize };
        let registers = self.channel_registers(data_type, channels);
        let cache_bits = self.immediate(args[at.fail_control + 1]);
        let mut flags = Flags::empty();
        flags.set(Flags::UNORM, at.sampler.is_none_or(|sampler| self.immediate(args[sampler + 1]) != 0));
        flags.set(Flags::DA, access.dimension.is_layered());
        flags.set(Flags::A16, a16);
        flags.set(Flags::D16, self.has_narrow_channels(data_type));
        flags.set(Flags::GLC, is_atomic || cache_bits & 1 != 0);
        flags.set(Flags::SLC, cache_bits & 2 != 0);

        let descriptors: Vec<Value> = [at.descriptor].into_iter().chain(at.sampler).map(|at| args[at]).collect();
        let results = self.for_each_distinct(&descriptors, |s, words| {
            let mut inst = Inst::new(access.op()).flags(flags).src(Instruction::ADDRESS, s.b.vgprs(&address));
            inst.asm.modifiers.dmask = dmask;
            inst = inst.src(Instruction::BASE, s.b.sgprs(&words[..8]));
            if at.sampler.is_some() {
                inst = inst.src(Instruction::SOFFSET, s.b.sgprs(&words[8..]));
            }
            if !access.operation.writes() {
                return Ok(s.b.define(Bank::Vector, registers, inst));
            }
            data.resize(registers, Part::Const(0));
            let given = s.b.copied(Bank::Vector, &data);
            inst = inst.src(Instruction::DATA, given);
            let old = given.part(0, if is_atomic { s.width(ty) } else { registers } as u8);
            s.push_for_live_lanes(if is_atomic { inst.dst(old) } else { inst });
            Ok(parts_of(old))
        })?;
        Ok(self.channels_from_registers(ty, results))
    }
}
