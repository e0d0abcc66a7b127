//! The state of selection in one function, and the registers of its values.

use std::collections::BTreeMap;
use std::fmt::Display;

use gcnsim_ir::{ConstId, Constant, FuncId, Function, InstId, Module, Op, SecondaryMap, Space, Type, Value};
use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use super::builder::{Builder, Pair, Part, Parts, pair, wide};
use super::flow::graph::{Graph, NodeId};
use super::flow::uniformity::Uniformity;
use super::plan::{Input, ModulePlan};
use crate::mir::{Bank, Cell, Inst, Kind, Slice, Tracked};

/// The largest value that is held in registers.
const MAX_VALUE_BYTES: u64 = 1 << 14;

pub struct Selector<'a> {
    pub plan: &'a ModulePlan<'a>,
    pub module: &'a Module,
    pub id: FuncId,
    pub func: &'a Function,
    pub graph: &'a Graph,
    pub uniformity: &'a Uniformity<'a>,
    pub b: Builder,
    pub node: NodeId,
    pub values: SecondaryMap<InstId, Parts>,
    /// Per-lane copies of the values that are read after a cycle that lanes leave at different times.
    pub escaped: FxHashMap<InstId, Parts>,
    /// The 32-bit values that are some part plus a constant.
    pub displaced: FxHashMap<InstId, (Part, u32)>,
    pub args: Vec<Parts>,
    /// Where each alloca of a fixed size is in the frame.
    pub slots: FxHashMap<InstId, u32>,
    pub inputs: BTreeMap<Input, Parts>,
    /// Where edges leave each phi's value, and `ret` the result.
    pub phis: FxHashMap<InstId, Vec<Slice>>,
    pub results: Vec<Slice>,
    pub return_address: Option<Slice>,
    /// The bytes, as the stack pointer counts them, that have been added to the frame at run time, if any can be.
    pub grown: Option<Slice>,
    pub preloads: Preloads,
    /// In whole-quad mode, the lanes that are not helpers.
    pub live: Option<Pair>,
    /// No lane waits elsewhere, here or in a caller.
    pub has_all_lanes: bool,
    /// While it is set, `values` has just what whole-wave mode may use.
    pub in_whole_wave: bool,
    /// Whether global memory may have changed since the launch, which the scalar cache would not see.
    pub memory_changed: bool,
}

#[derive(Default)]
pub struct Preloads {
    /// By the first cell of the pointer and the first dword.
    pub pieces: BTreeMap<(Cell, u32), Slice>,
    pub loads: Vec<Inst>,
    /// The register that has several of the work-item's ids.
    pub packed_ids: Option<Part>,
    /// Where the hidden arguments start in the argument segment, and its size.
    pub hidden: u32,
    pub segment_bytes: u32,
}

pub fn unsupported<T>(what: impl Display) -> Result<T> {
    Err(Diagnostic::new(format!("unsupported in the compiler: {what}")))
}

impl<'a> Selector<'a> {
    pub fn ty(&self, value: Value) -> Type {
        self.module.type_of(self.func, value)
    }

    pub fn unsupported_on<T>(&self, operation: impl Display, ty: Type) -> Result<T> {
        unsupported(format!("`{operation}` on {} for {}", self.module.types.display(ty), self.b.cpu))
    }

    pub fn check_type(&self, ty: Type) -> Result<()> {
        if self.module.types.size(ty).max(self.module.types.member_count(ty)) > MAX_VALUE_BYTES {
            let ty = self.module.types.display(ty);
            return Err(Diagnostic::new(format!("a value of type {ty} exceeds limit {MAX_VALUE_BYTES} bytes")));
        }
        Ok(())
    }

    pub fn check_constant(&self, id: ConstId) -> Result<()> {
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
    pub fn is_current(&self, id: InstId) -> bool {
        self.uniformity.uneven_cycle(self.graph.node_of[id]).is_none_or(|c| self.graph.cycles[c].contains(self.node))
    }

    /// The operation that makes a value, if its operands may be read here in its place.
    pub fn definition(&self, value: Value) -> Option<&'a Op> {
        let Value::Inst(id) = value else { return None };
        (!self.in_whole_wave && !self.graph.leaves_cycle(self.graph.node_of[id], self.node)).then(|| &self.func[id].op)
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.uniformity.is_divergent(value) && !matches!(value, Value::Inst(id) if !self.is_current(id))
    }

    /// It must emit nothing.
    pub fn tracked(&self, value: Value) -> Tracked {
        let parts: &[Part] = match value {
            Value::Inst(id) if let Some(&offset) = self.slots.get(&id) => return Tracked::Slot(offset),
            Value::Inst(id) => &self.values[id],
            Value::Arg(index) => &self.args[index as usize],
            Value::Const(_) => &[],
        };
        let dword = |part: &Part| match *part {
            Part::Cell(slice) => Ok(slice.first),
            Part::Const(bits) => Err(bits),
        };
        // A value that nothing uses may have zeros for a stand-in.
        let is_real = parts.iter().any(|part| part.constant().is_none());
        Tracked::Dwords(parts.iter().filter(|_| is_real).map(dword).collect())
    }

    pub fn is_used(&self, id: InstId) -> bool {
        self.uniformity.users(id).next().is_some()
    }

    pub fn value(&mut self, value: Value) -> Parts {
        match value {
            Value::Arg(index) => self.args[index as usize].clone(),
            Value::Const(id) => self.constant(id),
            Value::Inst(id) if self.in_whole_wave || self.is_current(id) => self.values[id].clone(),
            Value::Inst(id) => self.with_masks(self.func[id].ty, &self.escaped[&id].clone()),
        }
    }

    pub fn dword(&mut self, value: Value) -> Part {
        self.value(value)[0]
    }

    pub fn pair(&mut self, value: Value) -> Pair {
        pair(&self.value(value))
    }

    /// An operand that the verifier has found to be a constant.
    pub fn immediate(&self, value: Value) -> u32 {
        self.module.as_int(value).unwrap_or(0) as u32
    }

    pub fn constant(&mut self, id: ConstId) -> Parts {
        let ty = self.module.constants.type_of(id);
        let bits = match &self.module.constants[id] {
            &Constant::Int(bit) if ty == Type::I1 => return wide((bit as u64).wrapping_neg())[..].into(),
            &Constant::Int(bits) => bits,
            &Constant::Float(bits) => bits.into(),
            Constant::Aggregate(members) => return members.iter().flat_map(|&member| self.constant(member)).collect(),
            Constant::Wide(words) => return words.iter().flat_map(|&word| wide(word)).take(self.width(ty)).collect(),
            Constant::Bytes(bytes) => return bytes.iter().map(|&byte| Part::Const(byte.into())).collect(),
            &Constant::Global(global) if let Some(address) = self.module[global].absolute_address => address.into(),
            Constant::Global(_) | Constant::Function(_) => {
                return self.b.define(Bank::Scalar, 2, Inst::pseudo(Kind::Address(id)));
            }
            _ => 0,
        };
        (0..self.width(ty) as u32).map(|dword| Part::Const(bits.unbounded_shr(32 * dword) as u32)).collect()
    }

    /// Floats are computed in VGPRs, so they stay there even if uniform.
    pub fn phi_bank(&self, phi: InstId) -> Bank {
        let is_vector = self.uniformity.is_divergent(phi.into()) || self.module.types.is_float(self.func[phi].ty);
        if is_vector { Bank::Vector } else { Bank::Scalar }
    }

    pub fn phi_registers(&mut self, phi: InstId) -> Vec<Slice> {
        if !self.phis.contains_key(&phi) {
            let registers = self.registers_for(self.func[phi].ty, self.phi_bank(phi));
            self.phis.insert(phi, registers);
        }
        self.phis[&phi].clone()
    }

    /// Fresh registers for each scalar of a type. In VGPRs an `i1` takes one dword.
    pub fn registers_for(&mut self, ty: Type, bank: Bank) -> Vec<Slice> {
        let dwords = |this: &Self, leaf| if leaf == Type::I1 && bank == Bank::Vector { 1 } else { this.width(leaf) };
        let sizes: Vec<_> = self.leaves(ty).into_iter().map(|(leaf, _)| dwords(self, leaf)).collect();
        let pieces = sizes.into_iter().flat_map(|size| (0..size).step_by(4).map(move |at| (size - at).min(4)));
        pieces.map(|size| self.b.fresh(bank, size)).collect()
    }

    pub fn write_registers(&mut self, registers: &[Slice], value: Value) {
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
