//! Image intrinsics, and the buffer intrinsics that convert their data.

use gcnsim_ir::*;
use gcnsim_isa::{ImageKind, Result};

use super::{Parts, Translator, unsupported};
use crate::routine::{Action, BufferForm, Channels, ImageStep, Operand, TypedBuffer};

impl Translator<'_> {
    fn channels(&self, ty: Type) -> Result<Channels> {
        match (self.shape(ty)?.width, self.length(ty)) {
            (width @ (16 | 32), count @ ..=5) => Ok(Channels { count, is_narrow: width == 16 }),
            _ => Err(unsupported(format!("conversion of a format to `{}`", self.module.types.display(ty)))),
        }
    }

    /// `address` is as for [`Action::BufferAddress`].
    pub(super) fn typed_buffer(
        &mut self,
        buffer: BufferAccess,
        form: BufferForm,
        address: &[Operand],
        args: &[Value],
        ty: Type,
    ) -> Result<Parts> {
        let data = &args[..buffer.descriptor()];
        let channels = self.channels(data.first().map_or(ty, |&value| self.type_of(value)))?;
        let is_immediate = buffer.format == Some(BufferFormat::Immediate);
        let format = is_immediate.then(|| self.module.as_int(args[args.len() - 2]).unwrap_or(0) as u32);
        let operands: Parts = address.iter().copied().chain(self.all_values(data)?.into_iter().flatten()).collect();
        let results = self.fresh(ty)?;
        let roots = self.unknown_roots();
        self.push(Action::TypedBuffer(TypedBuffer { form, format, channels, roots }), &operands, &results);
        Ok(results)
    }

    pub(super) fn image(&mut self, access: ImageAccess, args: &[Value], ty: Type, is_used: bool) -> Result<Parts> {
        let at = access.operands();
        let types: Vec<Type> = args.iter().map(|&arg| self.type_of(arg)).collect();
        if self.length(types[at.descriptor]) != 8 {
            return self.refuse("image descriptor of 128 bits", ty);
        }
        let immediate = |position: Option<usize>| position.and_then(|position| self.module.as_int(args[position]));
        let data_type = access.data_type(ty, &types);
        let is_atomic = matches!(access.operation.kind, ImageKind::Atomic(_));
        let mut fields = access.operation.address(access.dimension, false);
        for (field, &ty) in fields.iter_mut().zip(&types[at.address.clone()]) {
            field.half = (self.module.types.bits(ty) == 16).then_some(0);
        }
        let step = ImageStep {
            access,
            fields: fields.into_vec(),
            dmask: immediate(at.dmask).unwrap_or(0) as u8 & 15,
            is_unnormalized: immediate(at.sampler.map(|sampler| sampler + 1)) == Some(1),
            channels: if is_atomic { Channels::default() } else { self.channels(data_type)? },
            atomic_bytes: self.module.types.store_size(data_type) as u32,
            roots: self.unknown_roots(),
        };
        let positions = [at.descriptor].into_iter().chain(at.sampler).chain(at.address);
        let place: Vec<Value> = positions.map(|position| args[position]).collect();
        let mut operands: Parts = self.all_values(&place)?.into_iter().flatten().collect();
        let data = self.all_values(&args[at.data])?;
        if let ImageKind::Atomic(atomic) = access.operation.kind {
            let pointer = self.produce(Action::Image(Box::new(step)), &operands);
            return self.image_atomic(atomic, pointer, &data, ty, is_used);
        }
        operands.extend(data.into_iter().flatten());
        let results = self.fresh(ty)?;
        self.push(Action::Image(Box::new(step)), &operands, &results);
        Ok(results)
    }

    fn image_atomic(
        &mut self,
        atomic: gcnsim_isa::Atomic,
        pointer: Operand,
        data: &[Parts],
        ty: Type,
        is_used: bool,
    ) -> Result<Parts> {
        use gcnsim_isa::Atomic::*;
        let kind = match atomic {
            CompareSwap => BufferKind::CmpSwap,
            Swap => BufferKind::Atomic(RmwOp::Xchg),
            Add => BufferKind::Atomic(RmwOp::Add),
            Sub => BufferKind::Atomic(RmwOp::Sub),
            SignedMin => BufferKind::Atomic(RmwOp::Min),
            UnsignedMin => BufferKind::Atomic(RmwOp::UMin),
            SignedMax => BufferKind::Atomic(RmwOp::Max),
            UnsignedMax => BufferKind::Atomic(RmwOp::UMax),
            And => BufferKind::Atomic(RmwOp::And),
            Or => BufferKind::Atomic(RmwOp::Or),
            Xor => BufferKind::Atomic(RmwOp::Xor),
            Inc => BufferKind::Atomic(RmwOp::UIncWrap),
            Dec => BufferKind::Atomic(RmwOp::UDecWrap),
            FloatMin => BufferKind::Atomic(RmwOp::FMin),
            FloatMax => BufferKind::Atomic(RmwOp::FMax),
            _ => return Err(unsupported("kind of image atomic")),
        };
        let data: Parts = data.iter().map(|parts| parts[0]).collect();
        Ok(self.through_descriptor(kind, pointer, self.shape(ty)?.width, &data, is_used).into_iter().collect())
    }
}
