//! Instruction selection: one walk over the nodes in their order.
//!
//! A value is a list of dwords (see [`builder`]), and lives in whichever bank its operands led to: a uniform value may
//! be in a VGPR, but a divergent one is never in an SGPR. An `i1` is a lane mask whose inactive bits mean nothing.
//! Every instruction is selected, even if its users then look through it; dead code goes afterwards.

mod address;
mod arithmetic;
mod bits;
mod buffer;
mod builder;
mod calls;
mod compare;
mod control;
mod entry;
mod float;
mod flow;
mod integer;
mod intrinsics;
mod lanes;
mod memory;
pub mod plan;
pub mod signature;

use std::collections::BTreeMap;
use std::fmt::Display;

use gcnsim_ir::{ConstId, Constant, FuncId, Function, InstId, Module, Op, SecondaryMap, Space, Type, Value};
use gcnsim_isa::{Diagnostic, Result};
use gcnsim_object::Kernel;
use rustc_hash::FxHashMap;

use self::builder::{Builder, Pair, Part, Parts, ZERO, pair, parts_of, wide};
use self::flow::graph::{Graph, NodeId};
use self::flow::linearise::linearise;
use self::flow::uniformity::Uniformity;
use self::plan::{Input, Plan};
use crate::mir::{self, Bank, Inst, Kind, Slice};

/// The largest value that is held in registers.
const MAX_VALUE_BYTES: u64 = 1 << 14;

struct Selector<'a> {
    plan: &'a Plan<'a>,
    module: &'a Module,
    id: FuncId,
    func: &'a Function,
    graph: &'a Graph,
    uniformity: &'a Uniformity<'a>,
    b: Builder,
    node: NodeId,
    values: SecondaryMap<InstId, Parts>,
    /// Per-lane copies of the values that are read after a cycle that lanes leave at different times.
    escaped: FxHashMap<InstId, Parts>,
    /// The 32-bit values that are some part plus a constant.
    displaced: FxHashMap<InstId, (Part, u32)>,
    args: Vec<Parts>,
    inputs: BTreeMap<Input, Parts>,
    /// Where edges leave each phi's value, and `ret` the result.
    phis: FxHashMap<InstId, Vec<Slice>>,
    results: Vec<Slice>,
    return_address: Option<Slice>,
    /// The bytes of the whole wavefront that have been added to the frame at run time, if any can be.
    grown: Option<Slice>,
    launch: entry::Launch,
    /// In whole-quad mode, the lanes that are not helpers.
    live: Option<Pair>,
    /// Whether global memory may have changed since the launch, which the scalar cache would not see.
    memory_changed: bool,
}

pub fn run(plan: &Plan, id: FuncId, stack: bool) -> Result<(mir::Function, Option<Kernel>)> {
    let (module, func) = (plan.module, &plan.module[id]);
    let graph = Graph::new(func);
    let mut uniformity = Uniformity::new(module, func, &graph);
    let steps = linearise(&graph, &mut uniformity)?;
    let mut selector = Selector {
        plan,
        module,
        id,
        func,
        graph: &graph,
        uniformity: &uniformity,
        b: Builder::new(plan.target.processor),
        node: 0,
        values: SecondaryMap::with_capacity(func.insts.len()),
        escaped: FxHashMap::default(),
        displaced: FxHashMap::default(),
        args: Vec::new(),
        inputs: BTreeMap::new(),
        phis: FxHashMap::default(),
        results: Vec::new(),
        return_address: None,
        grown: None,
        launch: entry::Launch::default(),
        live: None,
        memory_changed: !func.is_entry(),
    };
    func.params.iter().map(|param| param.ty).chain([func.result]).try_for_each(|ty| selector.check_type(ty))?;
    let first = selector.b.label();
    selector.b.origin = func.origin;
    selector.b.start_block(first, 0);
    let kernel = if func.is_entry() {
        Some(selector.enter_from_launch(stack)?)
    } else {
        selector.enter_from_call().map(|()| None)?
    };
    let grows = |id: InstId| matches!(func[id].op, Op::Alloca { count, .. } if selector.fixed_count(graph.node_of[id], count).is_none());
    selector.b.code.grows = func.inst_ids().any(grows);
    selector.grown = selector.b.code.grows.then(|| selector.b.copied(Bank::Scalar, &[ZERO]));
    control::walk(&mut selector, &steps)?;
    selector.place_preloads();
    Ok((selector.b.finish(), kernel))
}

fn unsupported<T>(what: impl Display) -> Result<T> {
    Err(Diagnostic::new(format!("unsupported in the compiler: {what}")))
}

impl<'a> Selector<'a> {
    fn ty(&self, value: Value) -> Type {
        self.module.type_of(self.func, value)
    }

    fn unsupported_on<T>(&self, operation: impl Display, ty: Type) -> Result<T> {
        unsupported(format!("`{operation}` on {} for {}", self.module.types.display(ty), self.b.cpu))
    }

    fn check_type(&self, ty: Type) -> Result<()> {
        if self.module.types.size(ty).max(self.module.types.member_count(ty)) > MAX_VALUE_BYTES {
            let ty = self.module.types.display(ty);
            return Err(Diagnostic::new(format!("a value of type {ty} exceeds limit {MAX_VALUE_BYTES} bytes")));
        }
        Ok(())
    }

    fn check_constant(&self, id: ConstId) -> Result<()> {
        let module = self.module;
        self.check_type(module.constants.type_of(id))?;
        match &module.constants[id] {
            Constant::Aggregate(members) => members.iter().try_for_each(|&member| self.check_constant(member)),
            Constant::Expr(..) => unsupported("a constant expression"),
            Constant::Other(text) => unsupported(format!("the constant `{text}`")),
            &Constant::Function(func) if !module[func].has_body() => {
                Err(Diagnostic::new(format!("`{}` is not defined, and is no supported intrinsic", module[func].name)))
            }
            &Constant::Global(id) if module[id].absolute_address.is_none() => match module[id].space {
                _ if module[id].initializer.is_none() => {
                    Err(Diagnostic::new(format!("`{}` is not defined", module[id].name)))
                }
                Space::FLAT | Space::GLOBAL | Space::CONSTANT => Ok(()),
                Space(space) => unsupported(format!("the variable `{}` in address space {space}", module[id].name)),
            },
            _ => Ok(()),
        }
    }

    /// Whether the registers of a result, and those of its operands, still hold here what lanes last computed.
    fn is_current(&self, id: InstId) -> bool {
        self.uniformity.uneven_cycle(self.graph.node_of[id]).is_none_or(|c| self.graph.cycles[c].contains(self.node))
    }

    /// The operation that makes a value, if its operands may be read here in its place.
    fn definition(&self, value: Value) -> Option<&'a Op> {
        let Value::Inst(id) = value else { return None };
        (!self.graph.leaves_cycle(self.graph.node_of[id], self.node)).then(|| &self.func[id].op)
    }

    fn is_uniform(&self, value: Value) -> bool {
        !self.uniformity.is_divergent(value) && !matches!(value, Value::Inst(id) if !self.is_current(id))
    }

    fn is_used(&self, id: InstId) -> bool {
        self.uniformity.users(id).next().is_some()
    }

    fn value(&mut self, value: Value) -> Parts {
        match value {
            Value::Arg(index) => self.args[index as usize].clone(),
            Value::Const(id) => self.constant(id),
            Value::Inst(id) if self.is_current(id) => self.values[id].clone(),
            Value::Inst(id) => self.with_masks(self.func[id].ty, &self.escaped[&id].clone()),
        }
    }

    fn dword(&mut self, value: Value) -> Part {
        self.value(value)[0]
    }

    fn pair(&mut self, value: Value) -> Pair {
        pair(&self.value(value))
    }

    /// An operand that the verifier has found to be a constant.
    fn immediate(&self, value: Value) -> u32 {
        self.module.as_int(value).unwrap_or(0) as u32
    }

    fn constant(&mut self, id: ConstId) -> Parts {
        let ty = self.module.constants.type_of(id);
        let bits = match &self.module.constants[id] {
            &Constant::Int(bit) if ty == Type::I1 => return wide((bit as u64).wrapping_neg())[..].into(),
            &Constant::Int(bits) => bits,
            &Constant::Float(bits) => bits.into(),
            Constant::Aggregate(members) => return members.iter().flat_map(|&member| self.constant(member)).collect(),
            Constant::Bytes(bytes) => return bytes.iter().map(|&byte| Part::Const(byte.into())).collect(),
            &Constant::Global(global) if let Some(address) = self.module[global].absolute_address => address.into(),
            Constant::Global(_) | Constant::Function(_) => {
                return self.b.define(Bank::Scalar, 2, Inst::pseudo(Kind::Address(id)));
            }
            _ => 0,
        };
        (0..self.width(ty) as u32).map(|dword| Part::Const(bits.unbounded_shr(32 * dword) as u32)).collect()
    }

    /// Selects an instruction that is not a terminator.
    fn instruction(&mut self, id: InstId) -> Result<()> {
        let ty = self.func[id].ty;
        let parts = self.operation(id)?;
        if let Some(op) = self.b.lacking {
            return unsupported(format!("{} has no `{}`", self.b.cpu, op.name()));
        }
        if parts.len() != self.width(ty) {
            return unsupported(format!("this operation with a result of type {}", self.module.types.display(ty)));
        }
        if self.uniformity.escapes(id) {
            let dwords = self.without_masks(ty, &parts);
            let kept = |part| if let Part::Cell(_) = part { Part::Cell(self.b.vgprs(&[part])) } else { part };
            let copies = dwords.into_iter().map(kept).collect();
            self.escaped.insert(id, copies);
        }
        self.values[id] = parts;
        self.note_displacement(id);
        self.note_write(id);
        Ok(())
    }

    fn operation(&mut self, id: InstId) -> Result<Parts> {
        let ty = self.func[id].ty;
        match self.func[id].op {
            Op::Binary { op, lhs, rhs } if op.is_float() => self.float_binary(op, ty, lhs, rhs),
            Op::Binary { op, lhs, rhs } => self.integer_binary(op, ty, lhs, rhs),
            Op::FNeg(value) => self.negate(value),
            Op::ICmp { predicate, lhs, rhs } => Ok(self.integer_compare(predicate, lhs, rhs)?[..].into()),
            Op::FCmp { predicate, lhs, rhs } => Ok(self.float_compare(predicate, lhs, rhs)?[..].into()),
            Op::Cast { op, value } => self.cast(op, value, ty),
            Op::Select { condition, if_true, if_false } => self.select(ty, condition, if_true, if_false),
            Op::Freeze(value) => Ok(self.value(value)),
            Op::Phi(_) => {
                let registers = self.phi_registers(id);
                let copies = registers.into_iter().map(|from| (from.bank, self.b.copied(from.bank, &parts_of(from))));
                let parts: Parts = copies.flat_map(|(_, copy)| parts_of(copy)).collect();
                Ok(if self.phi_bank(id) == Bank::Scalar { parts } else { self.with_masks(ty, &parts) })
            }
            Op::ExtractElement { vector, index } => self.extract(vector, &[self.element_index(index)?]),
            Op::InsertElement { vector, element, index } => self.insert(vector, element, &[self.element_index(index)?]),
            Op::ExtractValue { aggregate, ref indices } => self.extract(aggregate, indices),
            Op::InsertValue { aggregate, element, ref indices } => self.insert(aggregate, element, indices),
            Op::Alloca { allocated, count, align } => self.alloca(allocated, count, align),
            Op::Gep { source: Type::I8, base, ref indices } if indices.len() == 1 => self.pointer_add(base, indices[0]),
            Op::Load { pointer, align, atomic } => self.load(id, pointer, align, atomic),
            Op::Store { value, pointer, align, atomic } => self.store(id, value, pointer, align, atomic),
            Op::AtomicRmw { op, pointer, value, atomic, .. } => self.read_modify_write(id, op, pointer, value, atomic),
            Op::CmpXchg { pointer, expected, new, atomic, failure, .. } => {
                self.compare_exchange(id, pointer, [new, expected], atomic, failure)
            }
            Op::Fence(atomic) => Ok(self.fence(atomic)),
            Op::Call { callee, ref args, .. } => self.call(callee, args, ty),
            Op::Intrinsic { intrinsic, ref args } => self.intrinsic(id, intrinsic, args),
            Op::InlineAsm { .. } => unsupported("inline assembly"),
            Op::Gep { .. } | Op::ShuffleVector { .. } | Op::Switch { .. } => {
                unsupported("an instruction that is not legalised")
            }
            Op::Br(_) | Op::CondBr { .. } | Op::Ret(_) | Op::Unreachable => Ok(Parts::new()),
        }
    }

    fn element_index(&self, index: Value) -> Result<u32> {
        let known = self.module.as_int(index).map(|index| index.try_into().unwrap_or(u32::MAX));
        known.map_or_else(|| unsupported("a vector index that is not constant"), Ok)
    }

    /// The parts of a member; none past the end of a vector.
    fn member_range(&self, mut ty: Type, indices: &[u32]) -> Option<std::ops::Range<usize>> {
        let (types, mut start) = (&self.module.types, 0);
        for &index in indices {
            let (member, _) = types.member(ty, index.into())?;
            start += match &types[ty] {
                gcnsim_ir::TypeKind::Struct { fields, .. } => {
                    fields[..index as usize].iter().map(|&f| self.width(f)).sum()
                }
                _ => index as usize * self.width(member),
            };
            ty = member;
        }
        Some(start..start + self.width(ty))
    }

    fn extract(&mut self, whole: Value, indices: &[u32]) -> Result<Parts> {
        let ty = self.ty(whole);
        Ok(match self.member_range(ty, indices) {
            Some(range) => self.value(whole)[range].into(),
            None => Parts::from_elem(ZERO, self.width(self.module.types.scalar(ty))),
        })
    }

    fn insert(&mut self, whole: Value, member: Value, indices: &[u32]) -> Result<Parts> {
        let mut parts = self.value(whole);
        if let Some(range) = self.member_range(self.ty(whole), indices) {
            parts[range].copy_from_slice(&self.value(member));
        }
        Ok(parts)
    }

    /// Floats are computed in VGPRs, so they stay there even if uniform.
    fn phi_bank(&self, phi: InstId) -> Bank {
        let is_vector = self.uniformity.is_divergent(phi.into()) || self.module.types.is_float(self.func[phi].ty);
        if is_vector { Bank::Vector } else { Bank::Scalar }
    }

    fn phi_registers(&mut self, phi: InstId) -> Vec<Slice> {
        if !self.phis.contains_key(&phi) {
            let registers = self.registers_for(self.func[phi].ty, self.phi_bank(phi));
            self.phis.insert(phi, registers);
        }
        self.phis[&phi].clone()
    }

    /// Fresh registers for each scalar of a type. In VGPRs an `i1` takes one dword.
    fn registers_for(&mut self, ty: Type, bank: Bank) -> Vec<Slice> {
        let dwords = |this: &Self, leaf| if leaf == Type::I1 && bank == Bank::Vector { 1 } else { this.width(leaf) };
        let sizes: Vec<_> = self.leaves(ty).into_iter().map(|(leaf, _)| dwords(self, leaf)).collect();
        let pieces = sizes.into_iter().flat_map(|size| (0..size).step_by(4).map(move |at| (size - at).min(4)));
        pieces.map(|size| self.b.fresh(bank, size)).collect()
    }

    fn write_registers(&mut self, registers: &[Slice], value: Value) {
        let mut parts = self.value(value);
        if registers.first().is_some_and(|first| first.bank == Bank::Vector) {
            parts = self.without_masks(self.ty(value), &parts);
        }
        let mut rest = &parts[..];
        for &register in registers {
            let own;
            (own, rest) = rest.split_at(register.dwords.into());
            self.b.assign(register, own);
        }
    }
}
