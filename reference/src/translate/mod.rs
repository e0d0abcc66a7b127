//! Turns a function into steps on scalars.
//!
//! A value of any type is a list of operands, one for each scalar in it, so taking vectors and aggregates apart and
//! putting them together costs nothing at run time.

mod addresses;
mod assembly;
mod bfloats;
mod builtins;
mod calls;
mod caveats;
mod cdna;
mod constants;
mod copies;
mod edges;
mod floats;
mod instructions;
mod intrinsics;
mod memory;
mod promises;
mod roots;
mod shapes;
mod textures;
mod variables;
mod whole_wave;
mod wide;

use std::sync::LazyLock;

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::constants::initialize_globals;
use self::roots::Provenance;
use self::variables::Variables;
use crate::arithmetic::{Compute, Operation};
use crate::contract::Roots;
use crate::launch::Launch;
use crate::routine::{self, Action, Operand, Routine, Step};
use crate::slot::Slot;
use crate::value::{Mask, Place, Scalar};

const MAX_STEPS: usize = 1 << 21;
const MAX_SCALARS: usize = 1 << 24;
const MAX_CONSTANTS: usize = 1 << 18;

/// The scalars of one value.
type Parts = SmallVec<[Operand; 4]>;

/// What is known of a function as a whole.
struct Flow {
    cycles: Cycles,
    blocks: SecondaryMap<InstId, Option<BlockId>>,
    users: SecondaryMap<InstId, Vec<InstId>>,
    /// The pointers that are loaded from.
    loaded: FxHashSet<Value>,
    /// None where no promise is held.
    provenance: Option<Provenance>,
}

impl Flow {
    fn new(launch: &Launch, func: &Function, cfg: &Cfg) -> Flow {
        let cycles = Cycles::new(cfg);
        let mut users = SecondaryMap::<InstId, Vec<InstId>>::new();
        let mut loaded = FxHashSet::default();
        for id in func.inst_ids() {
            func[id].op.for_each_operand(|operand| {
                if let Value::Inst(used) = operand {
                    users[used].push(id);
                }
            });
            if let Op::Load { pointer, .. } = func[id].op {
                loaded.insert(pointer);
            }
        }
        let provenance = launch.holds_promises().then(|| Provenance::new(launch.module, func, cycles.order()));
        Flow { cycles, blocks: func.inst_blocks(), users, loaded, provenance }
    }
}

struct Translator<'t> {
    launch: &'t Launch<'t>,
    module: &'t Module,
    id: FuncId,
    func: &'t Function,
    /// None for the initializers of global variables.
    flow: Option<&'t Flow>,
    /// Those that every float operation has.
    float_flags: Flags,
    routine: Routine,
    constants: Vec<Scalar>,
    interned: FxHashMap<Scalar, u32>,
    values: FxHashMap<Value, Parts>,
    /// Where edges leave their values.
    phis: FxHashMap<InstId, Parts>,
    variables: Variables,
    /// In all of `values` and `phis`.
    scalars: usize,
    block: BlockId,
    /// None in a constant.
    inst: Option<InstId>,
    place: Place,
}

/// A function is translated when it is first called.
pub fn routine<'a>(launch: &'a Launch<'a>, id: FuncId) -> Result<&'a Routine> {
    launch.routines[id.index()].get_or_init(|| function(launch, id)).as_ref().map_err(Clone::clone)
}

fn function(launch: &Launch, id: FuncId) -> Result<Routine> {
    let func = &launch.module[id];
    let cfg = Cfg::new(func);
    let flow = Flow::new(launch, func, &cfg);
    let cycles = &flow.cycles;
    let mut translator = Translator { flow: Some(&flow), ..Translator::new(launch, id) };
    if launch.is_source() {
        translator.variables = Variables::find(launch.module, func, &flow, &Dominators::new(&cfg));
    }
    translator.place = launch.place(id, func[func.entry_block()].insts[0]);
    let arguments = translator.parameters().map_err(|error| error.or_at(func.origin.span))?;
    let unordered = edges::unordered_blocks(&cfg, cycles);
    let mut start = 0;
    for (position, &block) in cycles.order().iter().enumerate() {
        translator.block = block;
        for &inst in &func[block].insts {
            translator.inst = Some(inst);
            translator.place = launch.place(id, inst);
            translator.statement(inst, cycles).map_err(|error| error.or_at(func[inst].origin.span))?;
        }
        let end = translator.routine.steps.len();
        let enclosing = cycles.enclosing(block).map(|cycle| &cycles.cycles[cycle].range);
        translator.routine.blocks.push(routine::Block {
            steps: start..end,
            instructions: func[block].insts.len() as u64,
            closes: enclosing.take_while(|range| range.end == position + 1).map(|range| range.start).collect(),
            is_in_cycle: cycles.depth(block) > 0,
            may_stay_apart: unordered.contains(block),
        });
        start = end;
    }
    translator.routine.results = translator.leaves(func.result).map_err(|error| error.or_at(func.origin.span))?;
    translator.routine.contract =
        translator.contract(&func.attributes, func.params.iter().map(|param| &param.promises));
    translator.routine.is_graphics = func.convention.is_shader() || func.convention == Convention::Gfx;
    translator.routine.is_library =
        !launch.module.files.is_empty() && func.inst_ids().all(|inst| func[inst].origin.source.is_none());
    Ok(translator.finish(arguments))
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("unsupported {what}"))
}

impl<'t> Translator<'t> {
    fn new(launch: &'t Launch<'t>, id: FuncId) -> Self {
        let func = &launch.module[id];
        let float_flags = floats::function_flags(func) | launch.options.float_flags;
        Translator {
            launch,
            module: launch.module,
            id,
            func,
            flow: None,
            float_flags: if launch.is_foreign() { float_flags } else { Flags::NONE },
            routine: Routine::default(),
            constants: Vec::new(),
            interned: FxHashMap::default(),
            values: FxHashMap::default(),
            phis: FxHashMap::default(),
            variables: Variables::default(),
            scalars: 0,
            block: func.entry_block(),
            inst: None,
            place: Place::default(),
        }
    }

    /// Of the instruction being translated.
    fn notes(&self) -> &'t Annotations {
        static NONE: LazyLock<Annotations> = LazyLock::new(Annotations::default);
        self.inst.and_then(|id| self.func.annotations[id].as_deref()).unwrap_or(&NONE)
    }

    fn provenance(&self) -> Option<&'t Provenance> {
        self.flow?.provenance.as_ref()
    }

    fn roots(&self, pointer: Value) -> Roots {
        self.provenance().map_or(Roots::NONE, |provenance| provenance.of(self.module, self.func, pointer))
    }

    fn unknown_roots(&self) -> Roots {
        self.provenance().map_or(Roots::NONE, Provenance::unknown)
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
            (Some(parts), Value::Inst(id)) => self.escaped(id, parts.clone()),
            (Some(parts), _) => Ok(parts.clone()),
            (None, Value::Const(id)) => {
                let user = self.inst.take();
                let parts = self.constant_parts(id)?;
                self.inst = user;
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

    fn statement(&mut self, id: InstId, cycles: &Cycles) -> Result<()> {
        let inst = &self.func[id];
        let notes = self.notes();
        if let Some(promise) = notes.unknown {
            self.give_up(format!("the promise of `{promise}` is not checked"));
        }
        if notes.is_chosen && self.launch.is_foreign() {
            self.give_up("a compiler may choose the result of this intrinsic");
        }
        self.promise_no_capture(&inst.op);
        // In source the flags are clang's promises, not the author's.
        let flags = if self.launch.is_source() { inst.flags & Flags::VOLATILE } else { inst.flags };
        let parts = match inst.op {
            Op::Br(target) => return self.edge(None, target, cycles),
            Op::CondBr { condition, if_true, if_false } => {
                return self.conditional(condition, if_true, if_false, cycles);
            }
            Op::Switch { value, default, ref cases } => return self.branch(value, cases, default, cycles),
            Op::Phi(_) => self.phi(id)?,
            _ if let Some(parts) = self.on_variable(id)? => parts,
            _ => {
                let is_used = self.flow.is_some_and(|flow| !flow.users[id].is_empty());
                self.instruction(&inst.op, inst.ty, flags, is_used)?
            }
        };
        let parts = self.promised(parts, inst.ty, &notes.result)?;
        self.define(id.into(), parts)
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
}
