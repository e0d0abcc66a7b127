//! CDNA's intrinsics: matrix products, conversions of narrow floats, transposing reads and swaps of lanes.

use gcnsim_ir::*;
use gcnsim_isa::{Conversion, Element, Features, Matrix, MatrixKind, Result};

use super::memory::plain_access;
use super::{Parts, Translator};
use crate::arithmetic::Operation;
use crate::routine::{Access, Action, Multiply, Operand};
use crate::value::Shape;

impl Translator<'_> {
    pub(super) fn machine_intrinsic(&mut self, intrinsic: MachineIntrinsic, args: &[Value], ty: Type) -> Result<Parts> {
        let cpu = self.launch.options.target.processor;
        let row = intrinsic.op().info();
        let module = self.module;
        let operand = |wanted| intrinsic.roles().position(|role| role == wanted).map(|at| args[at]);
        let immediate = |role| operand(role).and_then(|value| module.as_int(value)).unwrap_or(0) as usize;
        let mut parts = match (row.matrix, row.conversion) {
            (Some(matrix), _) if intrinsic.op().exists_on(cpu) => self.multiply(matrix, args, immediate)?,
            (_, Some(conversion)) if intrinsic.op().exists_on(cpu) => self.convert(conversion, operand, immediate)?,
            _ => return self.refuse(format!("`{}` on {cpu}", row.name), ty),
        };
        let element = row.matrix.map(Matrix::result).or(row.conversion.map(|conversion| conversion.to));
        let width = element.map_or(32, Element::bits) as u32;
        let widths = self.widths(ty)?;
        if let Some(old) = operand(OperandRole::Old).filter(|_| row.conversion.is_some()) {
            let kept = self.value(old)?.into_iter().zip(&widths);
            let kept: Parts = kept.map(|(part, &width)| self.apply(Operation::Freeze, width, &[part])).collect();
            let mut all = self.repack(&kept, &widths, &vec![width; 32 / width as usize]);
            all[immediate(OperandRole::ResultPart) * parts.len()..][..parts.len()].copy_from_slice(&parts);
            parts = all;
        }
        Ok(self.repack(&parts, &vec![width; parts.len()], &widths))
    }

    /// The first `count` elements that a value packs.
    fn packed(&mut self, value: Value, bits: usize, count: usize) -> Result<Parts> {
        let parts = self.value(value)?;
        Ok(self.repack(&parts, &self.widths(self.type_of(value))?, &vec![bits as u32; count]))
    }

    fn multiply(
        &mut self,
        mut matrix: Matrix,
        args: &[Value],
        immediate: impl Fn(OperandRole) -> usize,
    ) -> Result<Parts> {
        let [mut cbsz, mut abid, mut blgp] = [OperandRole::Cbsz, OperandRole::Abid, OperandRole::Blgp].map(&immediate);
        let mut negated = 0;
        if matrix.chooses_elements() {
            [matrix.a, matrix.b] = [&mut cbsz, &mut blgp].map(|choice| Element::CHOICES[std::mem::take(choice)]);
        } else if matrix.a == Element::F64 {
            let negates = self.launch.options.target.processor.has(Features::GFX940_INSTS);
            negated = if negates { blgp } else { 0 };
            [cbsz, abid, blgp] = [0; 3];
        }
        let [a, b, d] = matrix.per_lane();
        if matrix.kind == MatrixKind::Dense && (1 << cbsz > matrix.blocks || abid >= 1 << cbsz) {
            self.act(Action::Undefined("`cbsz` and `abid` name a block that the product does not have".into()), &[]);
            [cbsz, abid] = [0; 2];
        }
        let mut operands = self.packed(args[0], matrix.a.bits(), a)?;
        operands.extend(self.packed(args[1], matrix.b.bits(), b)?);
        operands.extend(self.value(args[2])?);
        match matrix.kind {
            MatrixKind::Sparse => {
                let set = if std::mem::take(&mut cbsz) % 4 == 0 { abid % (16 / a) } else { 0 };
                abid = 0;
                operands.extend_from_slice(&self.packed(args[3], 2, 16)?[set * a..][..a]);
            }
            MatrixKind::Scaled => {
                for (scale, source) in [(args[6], 3), (args[8], 4)] {
                    operands.push(self.packed(scale, 8, 4)?[immediate(OperandRole::ScaleByte(source))]);
                }
            }
            _ => {}
        }
        let results: Parts = (0..d).map(|_| self.new_slot()).collect();
        self.push(Action::Multiply(Box::new(Multiply { matrix, cbsz, abid, blgp, negated })), &operands, &results);
        Ok(results)
    }

    fn convert(
        &mut self,
        conversion: Conversion,
        operand: impl Fn(OperandRole) -> Option<Value>,
        immediate: impl Fn(OperandRole) -> usize,
    ) -> Result<Parts> {
        let Conversion { from, count, inputs, is_stochastic, is_scaled, .. } = conversion;
        let sources: Vec<Value> = (0..).map_while(|index| operand(OperandRole::Source(index))).collect();
        let first = immediate(OperandRole::SourcePart) * count;
        let values = sources[..inputs].iter().map(|&source| self.packed(source, from.bits(), first + count / inputs));
        let values = values.collect::<Result<Vec<Parts>>>()?;
        let mut operands: Parts = (0..count).map(|index| values[index % inputs][first + index / inputs]).collect();
        operands.push(if is_stochastic { self.scalar(sources[inputs])? } else { self.number(0u8) });
        operands.push(if is_scaled { self.scalar(sources[sources.len() - 1])? } else { self.number(1f32.to_bits()) });
        let results: Parts = (0..count).map(|_| self.new_slot()).collect();
        self.push(Action::Convert(conversion), &operands, &results);
        Ok(results)
    }

    pub(super) fn transposing_read(&mut self, intrinsic: Intrinsic, pointer: Value, ty: Type) -> Result<Parts> {
        let bits = if intrinsic == Intrinsic::DsReadTr8 { 8 } else { 16 };
        let widths = self.widths(ty)?;
        if widths.iter().sum::<u32>() != 64 {
            return self.refuse(format!("type `{}` of a transposing read", self.module.types.display(ty)), ty);
        }
        let whole =
            Access { shape: Shape::integer(bits), align: 8, roots: self.roots(pointer), ..plain_access(Space::LDS) };
        let pointer = self.scalar(pointer)?;
        let fetch = |offset| self.produce(Action::Load(Access { offset, ..whole }), &[pointer]);
        let fetched: Parts = (0..8).step_by(bits as usize / 8).map(fetch).collect();
        let element = |index: usize| {
            let mut operands = fetched.clone();
            operands.push(self.number(index as u32));
            self.produce(Action::CrossLane(intrinsic, bits), &operands)
        };
        let elements: Parts = (0..fetched.len()).map(element).collect();
        Ok(self.repack(&elements, &vec![bits; elements.len()], &widths))
    }

    /// Each result is its own operand in half of the lanes, and the other operand's in the rest.
    pub(super) fn swap_lanes(&mut self, intrinsic: Intrinsic, operands: &[Parts]) -> Parts {
        let one_side = |side: usize| {
            let [own, other, fetches, zeroes] = [side, 1 - side, 2, 3].map(|position| operands[position][0]);
            let all: [Operand; 5] = [own, other, fetches, zeroes, self.number(side as u32)];
            self.produce(Action::CrossLane(intrinsic, 32), &all)
        };
        (0..2).map(one_side).collect()
    }

    pub(super) fn set_register(&mut self, args: &[Value], value: &[Operand]) -> Result<Parts> {
        let has_bit = self.launch.options.target.processor.has(Features::FP16_OVERFLOW);
        if !has_bit || self.module.as_int(args[0]) != Some(u128::from(Intrinsic::OVERFLOW_CLAMP_FIELD)) {
            return self.refuse("intrinsic `llvm.amdgcn.s.setreg` of anything but FP16_OVFL", Type::VOID);
        }
        let is_half = |inst: &Inst| self.module.types.scalar(inst.ty) == Type::HALF;
        let computes = |op: &Op| {
            matches!(op, Op::Binary { .. } | Op::Cast { op: CastOp::FpTrunc | CastOp::SiToFp | CastOp::UiToFp, .. })
        };
        let is_affected = |inst: &Inst| {
            is_half(inst)
                && (computes(&inst.op) || matches!(inst.op, Op::Intrinsic { intrinsic, .. } if intrinsic.is_pure()))
        };
        if self.module.functions.values().any(|func| func.inst_ids().any(|id| is_affected(&func[id]))) {
            self.give_up("FP16_OVFL changes arithmetic on halves, which the IR does not say");
        }
        Ok(self.act(Action::ClampOverflow, value))
    }
}
