//! The buffer intrinsics, which access memory through a descriptor.

use gcnsim_ir::{BufferAccess, BufferFormat, BufferKind, InstId, RmwOp, Space, Type, Value};
use gcnsim_isa::{Access, Action, Addressing, Atomic, Features, Flags, Format, Half, Result};

use super::address::AddressOperands;
use super::builder::{Part, Part::Const, Parts, ZERO};
use super::memory::{access, machine_atomic};
use super::selector::Selector;
use crate::mir::Notes;
use crate::mir::convention::MAX_BUFFER_OFFSET;

/// The operands that say where an access goes.
struct Operands {
    descriptor: Value,
    index: Option<Value>,
    offset: Value,
    scalar_offset: Option<Value>,
    cache_bits: u32,
    /// With the immediate, if that is where it is.
    format: Option<(BufferFormat, u8)>,
}

/// In the cache bits.
const VOLATILE: u32 = 1 << 31;

impl Selector<'_> {
    pub(super) fn buffer(&mut self, id: InstId, buffer: BufferAccess, args: &[Value]) -> Result<Parts> {
        let (data, rest) = args.split_at(buffer.descriptor());
        let offsets = &args[buffer.offset()..];
        let operands = Operands {
            descriptor: rest[0],
            index: buffer.indexed.then_some(rest[1]),
            offset: offsets[0],
            scalar_offset: Some(offsets[1]),
            cache_bits: self.immediate(rest[rest.len() - 1]),
            format: buffer.format.map(|format| (format, self.immediate(offsets[2]) as u8)),
        };
        let action = match buffer.kind {
            BufferKind::Load => Action::Load,
            BufferKind::Store => Action::Store,
            BufferKind::Atomic(RmwOp::FAdd) if self.width(self.ty(data[0])) > 1 && self.ty(data[0]) != Type::DOUBLE => {
                Action::Atomic(match self.module.types.scalar(self.ty(data[0])) {
                    Type::HALF => Atomic::HalfPairAdd,
                    Type::BFLOAT => Atomic::BfloatPairAdd,
                    _ => return self.unsupported_on("a buffer atomic", self.ty(data[0])),
                })
            }
            BufferKind::Atomic(op) => Action::Atomic(machine_atomic(op)?),
            BufferKind::CmpSwap => Action::Atomic(Atomic::CompareSwap),
        };
        self.buffer_access(id, action, data, &operands)
    }

    pub(super) fn scalar_buffer_load(&mut self, id: InstId, args: &[Value]) -> Result<Parts> {
        let ty = self.func[id].ty;
        let bytes = self.module.types.store_size(ty) as u32;
        if !self.is_uniform(args[0]) || !self.is_uniform(args[1]) || !matches!(bytes, 4 | 8 | 16 | 32) {
            let operands = Operands {
                descriptor: args[0],
                index: None,
                offset: args[1],
                scalar_offset: None,
                cache_bits: 0,
                format: None,
            };
            return self.buffer_access(id, Action::Load, &[], &operands);
        }
        let descriptor = self.value(args[0]);
        let offset = self.value(args[1]);
        let base = Some(self.b.sgprs(&descriptor).into());
        let scalar_offset = Some(self.b.sgprs(&offset).into());
        let at = AddressOperands { base, scalar_offset, ..AddressOperands::new(Format::Smem, None, 0) };
        let load = Access { addressing: Addressing::ScalarBuffer, ..access(Action::Load, bytes) };
        let dwords = self.access(at, load, &[], true, Notes::default())?;
        Ok(self.unpack(ty, &dwords))
    }

    /// The offset that is range-checked, as a part and a constant with room for `bytes` more. Their sum must not wrap.
    fn buffer_offset(&mut self, offset: Value, bytes: u32) -> (Part, u32) {
        let (base, constant) = self.displacement(offset);
        let fits = constant.saturating_add(bytes) <= MAX_BUFFER_OFFSET && self.b.bound(base) >> 31 == 0;
        if fits { (base, constant) } else { (self.dword(offset), 0) }
    }

    fn buffer_access(&mut self, id: InstId, action: Action, data: &[Value], operands: &Operands) -> Result<Parts> {
        let ty = data.first().map_or(self.func[id].ty, |&value| self.ty(value));
        let bytes = self.module.types.store_size(ty) as u32;
        if bytes > 64 {
            return self.unsupported_on("a buffer access", ty);
        }
        let mut stored = Parts::new();
        for &value in data {
            let parts = self.value(value);
            stored.extend(if operands.format.is_some() {
                self.channels_to_registers(value)
            } else {
                self.pack(ty, &parts)
            });
        }
        let (offset, constant) = self.buffer_offset(operands.offset, bytes);
        let mut address: Parts = operands.index.map(|index| self.dword(index)).into_iter().collect();
        address.extend((offset != ZERO).then_some(offset));
        let mut flags = Flags::empty();
        flags.set(Flags::IDXEN, operands.index.is_some());
        flags.set(Flags::OFFEN, offset != ZERO);
        flags.set(Flags::GLC, operands.cache_bits & 1 != 0 && !matches!(action, Action::Atomic(_)));
        flags.set(Flags::SLC, operands.cache_bits & 2 != 0);
        flags.set(Flags::SCC, operands.cache_bits & 16 != 0 && self.b.has(Features::GFX940_INSTS));
        let returns = action == Action::Load || action != Action::Store && self.is_used(id);
        let scalars: Vec<Value> = [operands.descriptor].into_iter().chain(operands.scalar_offset).collect();
        let loaded = self.for_each_distinct(&scalars, |s, scalars| {
            let address = (!address.is_empty()).then(|| s.b.vgprs(&address));
            let base = Some(s.b.sgprs(&scalars[..4]).into());
            let scalar_offset = Some(s.b.scalar_arg(&[scalars.get(4).copied().unwrap_or(Const(0))]));
            let notes = Notes { ordered: operands.cache_bits & VOLATILE != 0, ..Notes::default() };
            let at = |format, offset: u32| AddressOperands {
                base,
                scalar_offset,
                flags,
                ..AddressOperands::new(format, address, (constant + offset) as i32)
            };
            if let Some((source, immediate)) = operands.format {
                let half = s.has_narrow_channels(ty).then_some(Half::Low);
                let converting = Access { components: s.width(ty) as u8, half, ..access(action, 0) };
                let at = match source {
                    BufferFormat::Descriptor => at(Format::Mubuf, 0),
                    BufferFormat::Immediate => AddressOperands { data_format: Some(immediate), ..at(Format::Mtbuf, 0) },
                };
                return s.access(at, converting, &stored, returns, notes);
            }
            let mut loaded = Parts::from_elem(ZERO, bytes.div_ceil(4) as usize);
            let mut done = 0;
            while done < bytes {
                let size = s.piece(Space::GLOBAL, bytes - done, 4);
                let data = match action {
                    Action::Store => {
                        (done..done + size).step_by(4).map(|at| s.b.bits_at(&stored, 8 * at, 8 * size.min(4))).collect()
                    }
                    _ => stored.clone(),
                };
                let parts = s.access(at(Format::Mubuf, done), access(action, size), &data, returns, notes)?;
                for (part, offset) in parts.into_iter().zip((done..).step_by(4)) {
                    s.b.put_bits(&mut loaded, 8 * offset, 8 * size.min(4), part, true);
                }
                done += size;
            }
            Ok(loaded)
        })?;
        let result = self.func[id].ty;
        Ok(if operands.format.is_some() {
            self.channels_from_registers(result, loaded)
        } else {
            self.unpack(result, &loaded)
        })
    }
}
