//! CDNA's matrix and conversion intrinsics, whose names and signatures follow from their instructions.

use std::sync::LazyLock;

use gcnsim_isa::{Conversion, Element, Matrix, MatrixKind, Op, Processor};
use rustc_hash::FxHashMap;

use super::{Type, Types};

/// A scaled product whose scales the text has as zeros stands for the unscaled instruction, and keeps those operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MachineIntrinsic(Op);

/// What an operand is to the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandRole {
    /// Its source with this number.
    Source(usize),
    /// The destination before.
    Old,
    Cbsz,
    Abid,
    Blgp,
    /// The byte of this source that is a scale.
    ScaleByte(usize),
    /// Which byte or half of the source is converted, and which of the destination is written.
    SourcePart,
    ResultPart,
}

impl OperandRole {
    /// None for an operand in registers.
    pub fn largest_immediate(self) -> Option<u128> {
        match self {
            OperandRole::Source(_) | OperandRole::Old => None,
            OperandRole::Cbsz | OperandRole::Blgp => Some(7),
            OperandRole::Abid => Some(15),
            _ => Some(3),
        }
    }
}

/// A scalar, or with a count above one a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form(pub Type, pub u32);

impl Form {
    const DWORD: Form = Form(Type::I32, 1);

    pub fn in_types(self, types: &mut Types) -> Type {
        if self.1 == 1 { self.0 } else { types.vector(self.0, self.1) }
    }

    fn of(types: &Types, ty: Type) -> Form {
        Form(types.scalar(ty), types.vector_len(ty).unwrap_or(1))
    }

    /// Of elements that the IR has a type for, or else of the dwords that hold them.
    fn holding(element: Element, count: usize) -> Form {
        let scalar = match element {
            Element::F64 => Type::DOUBLE,
            Element::F32 | Element::Xf32 => Type::FLOAT,
            Element::F16 => Type::HALF,
            Element::Bf16 => Type::BFLOAT,
            _ => return Form(Type::I32, (count * element.bits()).div_ceil(32) as u32),
        };
        Form(scalar, count as u32)
    }
}

fn stem(op: Op) -> String {
    let name = op.name().trim_start_matches("v_").replace('_', ".");
    let is_unscaled = op.info().matrix.is_some_and(|matrix| matrix.kind == MatrixKind::Mixed);
    if is_unscaled { name.replace("mfma", "mfma.scale") } else { name }
}

impl MachineIntrinsic {
    pub fn all() -> impl Iterator<Item = MachineIntrinsic> {
        Op::all().filter(|op| op.info().matrix.is_some() || op.info().conversion.is_some()).map(MachineIntrinsic)
    }

    /// From what follows `llvm.amdgcn.`, without the types.
    pub(crate) fn from_name(name: &str) -> Option<MachineIntrinsic> {
        static BY_NAME: LazyLock<FxHashMap<String, MachineIntrinsic>> = LazyLock::new(|| {
            let named = MachineIntrinsic::all().filter(|it| it.kind() != Some(MatrixKind::Mixed));
            named.map(|it| (stem(it.0), it)).collect()
        });
        BY_NAME.get(name).copied()
    }

    /// What follows `llvm.amdgcn.`, without the types.
    pub fn name(self) -> String {
        stem(self.0)
    }

    pub fn op(self) -> Op {
        self.0
    }

    pub fn kind(self) -> Option<MatrixKind> {
        self.0.info().matrix.map(|matrix| matrix.kind)
    }

    pub(crate) fn unscaled(self) -> MachineIntrinsic {
        let is_twin = |it: &MachineIntrinsic| it.kind() == Some(MatrixKind::Mixed) && stem(it.0) == stem(self.0);
        MachineIntrinsic::all().find(is_twin).unwrap_or(self)
    }

    /// The result, and the operands. Where modifiers choose the elements, A and B may be narrower.
    pub fn signature(self) -> (Form, Vec<(OperandRole, Form)>) {
        match (self.0.info().matrix, self.0.info().conversion) {
            (Some(matrix), _) => product_signature(matrix, self.0),
            (_, Some(conversion)) => conversion_signature(conversion),
            _ => (Form(Type::VOID, 1), Vec::new()),
        }
    }

    pub fn roles(self) -> impl Iterator<Item = OperandRole> {
        self.signature().1.into_iter().map(|(role, _)| role)
    }

    /// `operands` has each one's type, and its value if it is a constant integer.
    pub(crate) fn admits(self, types: &Types, result: Type, operands: &[(Type, Option<u128>)]) -> bool {
        let (form, expected) = self.signature();
        let chooses = self.0.info().matrix.is_some_and(Matrix::chooses_elements);
        let fits = |(&(ty, value), &(role, form)): (&(Type, Option<u128>), &(OperandRole, Form))| match role {
            OperandRole::Source(side @ 0..2) if chooses => {
                let element = operands[3 + side].1.and_then(|choice| Element::CHOICES.get(choice as usize));
                let Form(scalar, dwords) = Form::of(types, ty);
                scalar == Type::I32 && element.is_some_and(|element| (element.bits() as u32..=8).contains(&dwords))
            }
            _ => {
                let is_within = |largest| value.is_some_and(|value| value <= largest);
                Form::of(types, ty) == form && role.largest_immediate().is_none_or(is_within)
            }
        };
        Form::of(types, result) == form && operands.len() == expected.len() && operands.iter().zip(&expected).all(fits)
    }

    pub(crate) fn mangled(self, types: &Types, operands: &[Type]) -> String {
        let open = if self.0.info().matrix.is_some_and(Matrix::chooses_elements) { 2 } else { 0 };
        let name = format!("llvm.amdgcn.{}", stem(self.0));
        operands.iter().take(open).fold(name, |name, &ty| format!("{name}.{}", super::intrinsic::mangle(types, ty)))
    }
}

fn product_signature(matrix: Matrix, op: Op) -> (Form, Vec<(OperandRole, Form)>) {
    use OperandRole::*;
    let [a, b, d] = matrix.per_lane();
    let is_older = [Processor::GFX90A, Processor::GFX942].into_iter().any(|cpu| op.exists_on(cpu));
    let factor = |element, count| match Form::holding(element, count) {
        Form(Type::BFLOAT, count) if is_older => Form(Type::I16, count),
        Form(Type::I32, 2) if matrix.kind == MatrixKind::Dense => Form(Type::I64, 1),
        form => form,
    };
    let result = Form::holding(matrix.result(), d);
    let (addend, rest): (_, &[_]) = match matrix.kind {
        MatrixKind::Dense => (Source(2), &[Cbsz, Abid, Blgp]),
        MatrixKind::Sparse => (Old, &[Source(2), Cbsz, Abid]),
        _ => (Source(2), &[Cbsz, Blgp, ScaleByte(3), Source(3), ScaleByte(4), Source(4)]),
    };
    let matrices = [(Source(0), factor(matrix.a, a)), (Source(1), factor(matrix.b, b)), (addend, result)];
    (result, matrices.into_iter().chain(rest.iter().map(|&role| (role, Form::DWORD))).collect())
}

fn conversion_signature(conversion: Conversion) -> (Form, Vec<(OperandRole, Form)>) {
    let Conversion { from, to, count, inputs, is_stochastic, is_scaled } = conversion;
    let result = match (conversion.result_bits(), to.bits()) {
        (16, 16) => Form::holding(to, 2),
        (16, _) if is_scaled => Form(Type::I16, 2),
        _ => Form::holding(to, count),
    };
    let mut sources = vec![Form::holding(from, count / inputs); inputs];
    sources.extend(is_stochastic.then_some(Form::DWORD));
    sources.extend(is_scaled.then_some(Form(Type::FLOAT, 1)));
    let mut operands: Vec<_> =
        sources.into_iter().enumerate().map(|(at, form)| (OperandRole::Source(at), form)).collect();
    let selector = |bits| if bits == 16 { Form(Type::I1, 1) } else { Form::DWORD };
    if from.bits() <= 8 && conversion.input_bits() < 32 {
        operands.push((OperandRole::SourcePart, selector(conversion.input_bits())));
    }
    if conversion.result_bits() < 32 {
        let place = if is_scaled || to.bits() == 16 { 0 } else { operands.len() };
        operands.insert(place, (OperandRole::Old, result));
        operands.push((OperandRole::ResultPart, selector(conversion.result_bits())));
    }
    (result, operands)
}
