//! What is settled for the whole module before any function is compiled, so that each can be compiled alone.

use std::collections::BTreeSet;

use gcnsim_ir::{CastOp, Convention, FuncId, Function, Intrinsic, Module, Op, SecondaryMap, Space, Target, Type};
use gcnsim_isa::{Features, MAX_GROUP_ITEMS, Processor};
use gcnsim_object::mode;

use crate::mir::Bank;
use crate::mir::convention;

/// A value that comes from the launch, and that callers pass on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    DispatchPtr,
    QueuePtr,
    KernargPtr,
    ImplicitArgPtr,
    DispatchId,
    GroupId(usize),
    KernelId,
    ItemId(usize),
}

impl Input {
    pub fn of(intrinsic: Intrinsic) -> Option<Input> {
        Some(match intrinsic {
            Intrinsic::DispatchPtr => Input::DispatchPtr,
            Intrinsic::QueuePtr => Input::QueuePtr,
            Intrinsic::KernargSegmentPtr => Input::KernargPtr,
            Intrinsic::ImplicitArgPtr => Input::ImplicitArgPtr,
            Intrinsic::DispatchId => Input::DispatchId,
            Intrinsic::WorkgroupIdX => Input::GroupId(0),
            Intrinsic::WorkgroupIdY => Input::GroupId(1),
            Intrinsic::WorkgroupIdZ => Input::GroupId(2),
            Intrinsic::LdsKernelId => Input::KernelId,
            Intrinsic::WorkitemIdX => Input::ItemId(0),
            Intrinsic::WorkitemIdY => Input::ItemId(1),
            Intrinsic::WorkitemIdZ => Input::ItemId(2),
            _ => return None,
        })
    }

    pub fn dwords(self) -> usize {
        if self <= Input::DispatchId { 2 } else { 1 }
    }

    pub fn bank(self) -> Bank {
        if matches!(self, Input::ItemId(_)) { Bank::Vector } else { Bank::Scalar }
    }
}

/// What a function's own instructions call for.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub inputs: BTreeSet<Input>,
    pub stack: bool,
    /// It makes a private address flat.
    pub flat_scratch: bool,
    /// It may access LDS.
    pub lds: bool,
    pub whole_quads: bool,
    pub callees: BTreeSet<FuncId>,
    pub calls_indirectly: bool,
}

impl Needs {
    fn of(module: &Module, func: &Function, cpu: Processor) -> Needs {
        let mut needs = Needs { stack: !func.is_entry(), ..Needs::default() };
        let space = |value| module.types.space(module.type_of(func, value));
        let mut apertures = false;
        for id in func.inst_ids() {
            let op = &func[id].op;
            let accessed = op.pointer().and_then(space);
            needs.lds |= matches!(accessed, Some(Space::LDS | Space::FLAT)) || matches!(op, Op::InlineAsm { .. });
            needs.stack |= accessed == Some(Space::PRIVATE) || matches!(op, Op::Alloca { .. } | Op::Call { .. });
            let cast_from = match op {
                Op::Cast { op: CastOp::AddrSpaceCast, value } => space(*value),
                Op::Intrinsic { intrinsic: Intrinsic::AddrSpaceCastNonNull, args } => space(args[0]),
                _ => None,
            };
            apertures |= matches!(cast_from, Some(Space::LDS | Space::PRIVATE));
            needs.flat_scratch |= cast_from == Some(Space::PRIVATE) && cpu.has(Features::FLAT_ADDRESS_SPACE);
            match op {
                Op::Intrinsic { intrinsic, .. } => {
                    needs.inputs.extend(Input::of(*intrinsic));
                    apertures |= matches!(intrinsic, Intrinsic::IsShared | Intrinsic::IsPrivate);
                    needs.whole_quads |= *intrinsic == Intrinsic::Wqm && func.convention == Convention::Ps;
                }
                Op::Call { callee, .. } => match module.as_function(*callee) {
                    Some(callee) => needs.callees.extend([callee]),
                    None => needs.calls_indirectly = true,
                },
                _ => {}
            }
        }
        if apertures && !cpu.has(Features::APERTURE_REGS) {
            needs.inputs.insert(Input::QueuePtr);
        }
        needs
    }

    pub fn calls(&self) -> bool {
        self.calls_indirectly || !self.callees.is_empty()
    }

    fn include(&mut self, other: &Needs) {
        self.inputs.extend(&other.inputs);
        self.flat_scratch |= other.flat_scratch;
        self.lds |= other.lds;
    }
}

pub struct ModulePlan<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    /// The code object version.
    pub version: u8,
    /// Where a function calls, they include those of every function that can be called.
    pub needs: SecondaryMap<FuncId, Needs>,
    /// What every call passes besides its arguments.
    pub passed: BTreeSet<Input>,
    /// Whether any private address is made flat.
    pub flat_scratch: bool,
    /// The largest workgroup that a called function runs in.
    callee_items: u32,
    /// The bits of MODE that all entry points that call have set.
    callee_mode: u32,
}

impl<'a> ModulePlan<'a> {
    pub fn new(module: &'a Module, target: &'a Target) -> Self {
        let mut needs = SecondaryMap::<FuncId, Needs>::new();
        let mut callees = Needs::default();
        for id in module.definitions() {
            needs[id] = Needs::of(module, &module[id], target.processor);
            if !module[id].is_entry() {
                callees.include(&needs[id]);
            }
        }
        needs.values_mut().filter(|needs| needs.calls()).for_each(|needs| needs.include(&callees));
        let callers: Vec<_> = module.entry_points().into_iter().filter(|&id| needs[id].calls()).collect();
        ModulePlan {
            module,
            target,
            version: module.code_object_version.unwrap_or(5) as u8,
            passed: callees.inputs,
            flat_scratch: needs.values().any(|needs| needs.flat_scratch),
            callee_items: callers.iter().map(|&id| entry_items(&module[id])).max().unwrap_or(MAX_GROUP_ITEMS),
            callee_mode: callers.iter().fold(mode::KERNEL_DEFAULT, |bits, &id| bits & entry_mode(&module[id])),
            needs,
        }
    }

    /// The largest workgroup that a function runs in.
    pub fn group_items(&self, id: FuncId) -> u32 {
        if self.module[id].is_entry() { entry_items(&self.module[id]) } else { self.callee_items }
    }

    pub fn vgpr_budget(&self, id: FuncId) -> u16 {
        convention::vgpr_budget(self.target.processor, self.group_items(id))
    }

    /// The bits of MODE that are sure to be set while a function runs.
    pub fn mode(&self, id: FuncId) -> u32 {
        if self.module[id].is_entry() { entry_mode(&self.module[id]) } else { self.callee_mode }
    }
}

fn entry_items(func: &Function) -> u32 {
    func.max_group_items().unwrap_or(MAX_GROUP_ITEMS).clamp(1, MAX_GROUP_ITEMS)
}

fn entry_mode(func: &Function) -> u32 {
    let is_ieee = func.attributes.get("amdgpu-ieee").map_or(func.convention.is_kernel(), |value| value == "true");
    let kept = |ty, field: u32| func.flush(ty).kept() << field.trailing_zeros();
    kept(Type::FLOAT, mode::KEEP_F32_DENORMALS)
        | kept(Type::DOUBLE, mode::KEEP_F64_F16_DENORMALS)
        | mode::DX10_CLAMP
        | if is_ieee { mode::IEEE } else { 0 }
}
