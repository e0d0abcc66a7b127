//! Turns a function into steps on scalars.
//!
//! A value of any type is a list of operands, one for each scalar in it, so taking vectors and aggregates apart and
//! putting them together costs nothing at run time.

mod constants;
mod floats;
mod instructions;
mod intrinsics;
mod memory;
mod shapes;

use gcnsim_isa::{Diagnostic, Result};
use gcnsim_launch::Argument;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::constants::initialize_globals;
use super::arithmetic::{Compute, Operation};
use super::launch::Launch;
use super::routine::{self, Action, Demand, Identity, Operand, Routine, Step};
use super::value::{Mask, Place, Scalar, Slot};
use gcnsim_ir::*;

const MAX_STEPS: usize = 1 << 21;
const MAX_SCALARS: usize = 1 << 24;
const MAX_CONSTANTS: usize = 1 << 18;

/// The scalars of one value.
type Parts = SmallVec<[Operand; 4]>;

struct Translator<'t> {
    launch: &'t Launch<'t>,
    module: &'t Module,
    func: &'t Function,
    routine: Routine,
    constants: Vec<Scalar>,
    interned: FxHashMap<Scalar, u32>,
    values: FxHashMap<Value, Parts>,
    /// In all of `values`.
    scalars: usize,
    uses: SecondaryMap<InstId, u32>,
    place: Place,
}

pub fn function(launch: &Launch, id: FuncId) -> Result<Routine> {
    let mut translator = Translator::new(launch, id);
    let (func, cycles) = (translator.func, Cycles::new(&Cfg::new(translator.func)));
    translator.uses = func.use_counts();
    translator.place = launch.place(id, func[func.entry_block()].insts[0]);
    let arguments = translator.parameters(id == launch.entry).map_err(|error| error.or_at(func.origin.span))?;
    for phi in cycles.order().iter().flat_map(|&block| func.phis(block)) {
        let parts = translator.fresh(func[phi].ty);
        parts
            .and_then(|parts| translator.define(phi.into(), parts))
            .map_err(|error| error.or_at(func[phi].origin.span))?;
    }
    let mut start = 0;
    for (position, &block) in cycles.order().iter().enumerate() {
        for &inst in func[block].insts.iter().filter(|&&inst| !func[inst].op.is_phi()) {
            translator.place = launch.place(id, inst);
            translator.statement(inst, block, &cycles).map_err(|error| error.or_at(func[inst].origin.span))?;
        }
        let enclosing = cycles.enclosing(block).map(|cycle| &cycles.cycles[cycle].range);
        let closes = enclosing.take_while(|range| range.end == position + 1).map(|range| range.start).collect();
        let steps = std::mem::replace(&mut start, translator.routine.steps.len())..start;
        translator.routine.blocks.push(routine::Block { steps, instructions: func[block].insts.len() as u64, closes });
    }
    Ok(translator.finish(arguments))
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("unsupported {what}"))
}

impl<'t> Translator<'t> {
    fn new(launch: &'t Launch<'t>, id: FuncId) -> Self {
        Translator {
            launch,
            module: launch.module,
            func: &launch.module[id],
            routine: Routine::default(),
            constants: Vec::new(),
            interned: FxHashMap::default(),
            values: FxHashMap::default(),
            scalars: 0,
            uses: SecondaryMap::new(),
            place: Place::default(),
        }
    }

    /// Spreads over the lanes those constants that steps use.
    fn finish(mut self, arguments: usize) -> Routine {
        let mut kept = vec![None; self.constants.len()];
        for operand in self.routine.steps.iter_mut().flat_map(|step| &mut step.operands) {
            let Operand::Constant(index) = operand else { continue };
            let value = self.constants[*index as usize];
            *index = *kept[*index as usize].get_or_insert_with(|| {
                let mut slot = Slot::default();
                slot.fill(Mask::MAX, value);
                self.routine.constants.push(slot);
                self.routine.constants.len() as u32 - 1
            });
        }
        self.routine.share_slots(arguments);
        self.routine
    }

    fn constant(&mut self, value: Scalar) -> Operand {
        Operand::Constant(*self.interned.entry(value).or_insert_with(|| {
            self.constants.push(value);
            self.constants.len() as u32 - 1
        }))
    }

    fn number(&mut self, bits: impl Into<u128>) -> Operand {
        self.constant(Scalar::exact(bits.into()))
    }

    fn as_constant(&self, operand: Operand) -> Option<Scalar> {
        if let Operand::Constant(index) = operand { Some(self.constants[index as usize]) } else { None }
    }

    fn new_slot(&mut self) -> Operand {
        self.routine.slots += 1;
        Operand::Slot(self.routine.slots as u32 - 1)
    }

    fn fresh(&mut self, ty: Type) -> Result<Parts> {
        Ok(self.leaves(ty)?.iter().map(|_| self.new_slot()).collect())
    }

    fn push(&mut self, action: Action, operands: &[Operand], results: &[Operand]) {
        let slot = |&result| if let Operand::Slot(slot) = result { Some(slot) } else { None };
        let results = results.iter().filter_map(slot).collect();
        self.routine.steps.push(Step { action, operands: operands.into(), results, place: self.place });
    }

    fn act(&mut self, action: Action, operands: &[Operand]) -> Parts {
        self.push(action, operands, &[]);
        Parts::new()
    }

    fn produce(&mut self, action: Action, operands: &[Operand]) -> Operand {
        let result = self.new_slot();
        self.push(action, operands, &[result]);
        result
    }

    /// With constant operands it is worked out at once, which is also how constant expressions get their values.
    fn compute(&mut self, compute: Compute, operands: &[Operand]) -> Operand {
        let scalar = |position: usize| self.as_constant(operands[position.min(operands.len() - 1)]);
        match (|| compute.on_scalars([scalar(0)?, scalar(1)?, scalar(2)?], self.place).ok())() {
            Some(value) => self.constant(value),
            None => self.produce(Action::Compute(compute), operands),
        }
    }

    fn apply(&mut self, operation: Operation, width: u32, operands: &[Operand]) -> Operand {
        self.compute(self.launch.compute(operation, width), operands)
    }

    fn value(&mut self, value: Value) -> Result<Parts> {
        match (self.values.get(&value), value) {
            (Some(parts), _) => Ok(parts.clone()),
            (None, Value::Const(id)) => {
                let parts = self.constant_parts(id)?;
                self.values.insert(value, parts.clone());
                Ok(parts)
            }
            (None, _) => Err(Diagnostic::new("a value is used before it is defined")),
        }
    }

    fn scalar(&mut self, value: Value) -> Result<Operand> {
        Ok(self.value(value)?[0])
    }

    fn all_values(&mut self, values: &[Value]) -> Result<Vec<Parts>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn type_of(&self, value: Value) -> Type {
        self.module.type_of(self.func, value)
    }

    /// Gives the number of slots in which a caller passes the arguments.
    fn parameters(&mut self, is_entry: bool) -> Result<usize> {
        let params = self.func.params.iter().zip(0..);
        for (param, index) in params.clone() {
            let parts = if is_entry { self.launch_argument(param, index as usize)? } else { self.fresh(param.ty)? };
            self.define(Value::Arg(index), parts)?;
        }
        let slots = if is_entry { 0 } else { self.routine.slots };
        for (param, index) in params {
            if let Some(ty) = param.attrs.byval {
                let original = self.scalar(Value::Arg(index))?;
                let copy = self.private_copy(original, param, ty)?;
                self.values.insert(Value::Arg(index), [copy].as_slice().into());
            }
        }
        Ok(slots)
    }

    fn launch_argument(&mut self, param: &Param, index: usize) -> Result<Parts> {
        let address = self.number(self.launch.argument_addresses[index]);
        if param.attrs.byref.is_some() {
            return Ok([address].as_slice().into());
        }
        if self.launch.dispatch.arguments[index] == Argument::Lane {
            let index = self.produce(Action::Identify(Identity::Index), &[]);
            let widths = self.widths(param.ty)?;
            return Ok(self.repack(&[index], &[32], &widths));
        }
        self.load(param.ty, address, memory::plain_access(Space::CONSTANT))
    }

    fn statement(&mut self, id: InstId, block: BlockId, cycles: &Cycles) -> Result<()> {
        let inst = &self.func[id];
        match inst.op {
            Op::Br(target) => self.edge(None, block, target, cycles)?,
            Op::CondBr { condition, if_true, if_false } => {
                self.branch(condition, &[(1, if_true)], if_false, block, cycles)?
            }
            Op::Switch { value, default, ref cases } => self.branch(value, cases, default, block, cycles)?,
            _ => {
                let parts = self.instruction(&inst.op, inst.ty, inst.flags, self.uses[id] > 0)?;
                self.define(id.into(), parts)?;
            }
        }
        self.check_size()
    }

    fn define(&mut self, value: Value, parts: Parts) -> Result<()> {
        self.scalars += parts.len();
        self.values.insert(value, parts);
        self.check_size()
    }

    fn check_size(&self) -> Result<()> {
        let sizes = [
            ("scalar operations", self.routine.steps.len(), MAX_STEPS),
            ("scalar values", self.scalars, MAX_SCALARS),
            ("constants", self.constants.len(), MAX_CONSTANTS),
        ];
        sizes.into_iter().find(|(_, count, limit)| count > limit).map_or(Ok(()), |(what, _, limit)| {
            Err(Diagnostic::new(format!("the number of {what} in a function exceeds limit {limit}")))
        })
    }

    fn branch(
        &mut self,
        value: Value,
        cases: &[(u128, BlockId)],
        default: BlockId,
        from: BlockId,
        cycles: &Cycles,
    ) -> Result<()> {
        let value = self.scalar(value)?;
        self.act(Action::Demand(Demand::Condition), &[value]);
        cases.iter().try_for_each(|&(case, target)| self.edge(Some((value, case)), from, target, cycles))?;
        self.edge(None, from, default, cycles)
    }

    fn edge(&mut self, test: Option<(Operand, u128)>, from: BlockId, to: BlockId, cycles: &Cycles) -> Result<()> {
        let (func, start) = (self.func, self.routine.steps.len());
        let (operand, value) = test.unzip();
        self.act(Action::Edge { value, length: 0 }, operand.as_slice());
        let mut moves = Vec::new();
        for phi in func.phis(to) {
            if let Op::Phi(incoming) = &func[phi].op
                && let Some(&(_, value)) = incoming.iter().find(|entry| entry.0 == from)
            {
                moves.extend(
                    self.value(phi.into())?.into_iter().zip(self.value(value)?).filter(|(to, from)| to != from),
                );
            }
        }
        // Phis take their values all at once, so one that another reads is saved first.
        let copy = Action::Compute(Compute::new(Operation::Copy, 128));
        let targets: rustc_hash::FxHashSet<Operand> = moves.iter().map(|&(target, _)| target).collect();
        for (_, source) in moves.iter_mut().filter(|(_, source)| targets.contains(source)) {
            *source = self.produce(copy.clone(), &[*source]);
        }
        moves.into_iter().for_each(|(target, source)| self.push(copy.clone(), &[source], &[target]));
        self.act(Action::Goto(cycles.position(to)), &[]);
        self.routine.steps[start].action =
            Action::Edge { value, length: (self.routine.steps.len() - start - 1) as u32 };
        self.check_size()
    }
}
