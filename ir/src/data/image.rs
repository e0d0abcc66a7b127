//! The image intrinsics, whose names and signatures follow from an instruction and a dimension.

use std::ops::Range;

use gcnsim_isa::{AddressPart, Dimension, ImageKind, ImageOperation};

use super::{Type, TypeKind, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageAccess {
    op: gcnsim_isa::Op,
    pub operation: ImageOperation,
    pub dimension: Dimension,
}

/// The positions of a call's operands.
#[derive(Clone, Debug)]
pub struct ImageOperands {
    /// One for a store or an atomic, and two for a compare-and-swap: the new value, then the expected one.
    pub data: Range<usize>,
    pub dmask: Option<usize>,
    pub address: Range<usize>,
    pub descriptor: usize,
    /// The next says whether coordinates count texels.
    pub sampler: Option<usize>,
    /// Asks for a status beside the result. The cache bits follow it, and are the last.
    pub fail_control: usize,
}

impl ImageAccess {
    /// From what follows `llvm.amdgcn.image.`, without the types.
    pub(crate) fn from_name(name: &str) -> Option<ImageAccess> {
        let (action, dimension) = name.rsplit_once('.')?;
        let dimension = Dimension::ALL.into_iter().find(|it| it.name() == dimension)?;
        let mnemonic = format!("image_{}", action.replace('.', "_").replace("get", "get_"));
        let op = *gcnsim_isa::Op::ever_called(&mnemonic).first()?;
        Some(ImageAccess { op, operation: op.info().image?, dimension })
    }

    pub fn op(self) -> gcnsim_isa::Op {
        self.op
    }

    pub fn operands(self) -> ImageOperands {
        let data = match self.operation.kind {
            ImageKind::Atomic(atomic) if atomic.compares() => 2,
            _ => usize::from(self.operation.writes()),
        };
        let dmask = (!matches!(self.operation.kind, ImageKind::Atomic(_))).then_some(data);
        let first = data + usize::from(dmask.is_some());
        let descriptor = first + self.operation.address(self.dimension, false).len();
        let sampler = self.operation.samples().then_some(descriptor + 1);
        let fail_control = descriptor + if sampler.is_some() { 3 } else { 1 };
        ImageOperands { data: 0..data, dmask, address: first..descriptor, descriptor, sampler, fail_control }
    }

    /// Whether the coordinates have 16 bits, for a call with these types of operands.
    pub fn is_a16(self, types: &Types, operands: &[Type]) -> bool {
        types.bits(operands[self.operands().address.end - 1]) == 16
    }

    /// The type of what is loaded or stored.
    pub fn data_type(self, result: Type, operands: &[Type]) -> Type {
        if self.operation.writes() { operands[0] } else { result }
    }

    pub(crate) fn admits(self, types: &Types, result: Type, operands: &[Type]) -> bool {
        let at = self.operands();
        if operands.len() != at.fail_control + 2 {
            return false;
        }
        let is_dwords =
            |position: usize, len| types[operands[position]] == TypeKind::Vector { element: Type::I32, len };
        let data = self.data_type(result, operands);
        let bits = types.bits(types.scalar(data));
        let suits = match self.operation.kind {
            ImageKind::Atomic(_) => result == data && operands[at.data.end - 1] == data && matches!(bits, 32 | 64),
            _ => matches!(bits, 16 | 32) && (result == Type::VOID) == self.operation.writes(),
        };
        suits
            && !types.is_aggregate(data)
            && types.member_count(data) <= 5
            && operands[at.address].iter().all(|&ty| matches!(ty, Type::I16 | Type::I32 | Type::HALF | Type::FLOAT))
            && (is_dwords(at.descriptor, 8) || is_dwords(at.descriptor, 4))
            && at.sampler.is_none_or(|sampler| is_dwords(sampler, 4))
    }

    pub(crate) fn mangled(self, types: &Types, result: Type, operands: &[Type]) -> String {
        let at = self.operands();
        let fields = self.operation.address(self.dimension, false).into_iter().zip(at.address.clone());
        let is_open = |part| matches!(part, AddressPart::Bias | AddressPart::Gradient(0, 0));
        let leading = fields.filter(|(field, _)| is_open(field.part)).map(|(_, position)| position);
        let positions = leading.chain([at.address.end - 1, at.descriptor]).chain(at.sampler);
        let open = [self.data_type(result, operands)].into_iter().chain(positions.map(|position| operands[position]));
        let action = self.op.name().replace("get_", "get").replace('_', ".");
        let stem = format!("llvm.amdgcn.{action}.{}", self.dimension.name());
        open.fold(stem, |name, ty| format!("{name}.{}", super::intrinsic::mangle(types, ty)))
    }
}
