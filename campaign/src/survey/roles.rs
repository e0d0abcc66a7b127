//! What the functions of a module use each value for, which says what to give it.

use std::collections::{BTreeSet, HashMap};

use gcnsim_ir::{BinOp, CastOp, Constant, FuncId, Intrinsic, Module, Op, Space, Type, Value};
use gcnsim_isa::Dimension;

/// The later ones allow fewer values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    #[default]
    Data,
    /// An index, a length, a shift or a divisor: most numbers give no result there.
    Small,
    /// An integer that becomes a pointer.
    Address,
    /// A buffer descriptor, which is indexed if it has a stride.
    Buffer {
        stride: u32,
    },
    Sampler,
    /// By the place of its dimension in [`Dimension::ALL`].
    Image(usize),
}

#[derive(Default)]
pub(super) struct Roles(HashMap<(FuncId, Value), Role>);

/// The operands that an operation itself restricts.
fn demands(op: &Op) -> Vec<(Value, Role)> {
    let small = |values: &[Value]| values.iter().map(|&value| (value, Role::Small)).collect::<Vec<_>>();
    match *op {
        Op::Gep { ref indices, .. } => small(indices),
        Op::ExtractElement { index, .. } | Op::InsertElement { index, .. } | Op::Alloca { count: index, .. } => {
            small(&[index])
        }
        Op::Binary { op: BinOp::Shl | BinOp::LShr | BinOp::AShr, rhs, .. } => small(&[rhs]),
        Op::Cast { op: CastOp::IntToPtr, value } => vec![(value, Role::Address)],
        Op::Intrinsic { intrinsic, ref args } if let Some(access) = intrinsic.buffer_access() => {
            let (descriptor, rest) = args.split_at(access.descriptor() + 1);
            let role = Role::Buffer { stride: if access.indexed { 16 } else { 0 } };
            [small(rest), vec![(descriptor[access.descriptor()], role)]].concat()
        }
        Op::Intrinsic { intrinsic: Intrinsic::SBufferLoad, ref args } => {
            vec![(args[0], Role::Buffer { stride: 0 }), (args[1], Role::Small)]
        }
        Op::Intrinsic { intrinsic: Intrinsic::ReadLane | Intrinsic::WriteLane, ref args } => small(&args[1..2]),
        Op::Intrinsic { intrinsic: Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset, ref args } => {
            small(&args[2..3])
        }
        Op::Image { access, ref args } => {
            let at = access.operands();
            let dimension = Dimension::ALL.iter().position(|&it| it == access.dimension).unwrap_or(0);
            let mut demands = small(&args[at.address]);
            demands.push((args[at.descriptor], Role::Image(dimension)));
            demands.extend(at.sampler.map(|position| (args[position], Role::Sampler)));
            demands
        }
        _ => Vec::new(),
    }
}

impl Roles {
    /// Follows each demand back to the arguments and loads that it comes from, through calls too.
    pub fn of(module: &Module) -> Self {
        let mut work = Vec::new();
        let mut calls: HashMap<FuncId, Vec<(FuncId, &[Value])>> = HashMap::new();
        for id in module.definitions() {
            for inst in module[id].inst_ids().map(|inst| &module[id][inst]) {
                work.extend(demands(&inst.op).into_iter().map(|(value, role)| (id, value, role)));
                if let Op::Call { callee, ref args, .. } = inst.op
                    && let Some(callee) = module.as_function(callee)
                {
                    calls.entry(callee).or_default().push((id, args));
                }
            }
        }
        let mut roles = Roles::default();
        while let Some((id, value, role)) = work.pop() {
            if matches!(value, Value::Const(_)) || roles.get(id, value) >= role {
                continue;
            }
            roles.0.insert((id, value), role);
            let func = &module[id];
            match value {
                Value::Arg(index) => {
                    let sites = calls.get(&id).into_iter().flatten();
                    work.extend(sites.filter_map(|(caller, args)| Some((*caller, *args.get(index as usize)?, role))));
                }
                Value::Inst(inst) if func[inst].op.pointer().is_none() && !matches!(func[inst].op, Op::Call { .. }) => {
                    let is_sum = matches!(func[inst].op, Op::Binary { .. } | Op::InsertElement { .. });
                    for (position, operand) in func[inst].op.operands().into_iter().enumerate() {
                        // Of a base and an offset, the base usually stands first.
                        let is_pointer = module
                            .types
                            .space(module.type_of(func, operand))
                            .is_some_and(|it| it != Space::BUFFER_RESOURCE);
                        let own = if is_sum && position > 0 { Role::Small } else { role };
                        work.extend((!is_pointer).then_some((id, operand, own)));
                    }
                }
                _ => {}
            }
        }
        roles
    }

    pub fn get(&self, func: FuncId, value: Value) -> Role {
        self.0.get(&(func, value)).copied().unwrap_or_default()
    }
}

/// The functions that an entry point calls, however deeply, and itself.
pub(super) fn callees(module: &Module, entry: FuncId) -> BTreeSet<FuncId> {
    let mut found = BTreeSet::new();
    let mut work = vec![entry];
    while let Some(id) = work.pop() {
        if found.insert(id) {
            let operands = module[id].inst_ids().flat_map(|inst| module[id][inst].op.operands());
            work.extend(operands.filter_map(|operand| module.as_function(operand)));
        }
    }
    found
}

/// The integers that these functions compare with. Values near them lead to other blocks.
pub(super) fn thresholds(module: &Module, functions: &BTreeSet<FuncId>) -> Thresholds {
    let mut found = BTreeSet::from([0]);
    let mut floats = Vec::new();
    for func in functions.iter().map(|&id| &module[id]) {
        for inst in func.inst_ids() {
            match &func[inst].op {
                &Op::ICmp { lhs, rhs, .. } => found.extend([lhs, rhs].into_iter().filter_map(|it| module.as_splat(it))),
                &Op::FCmp { rhs, .. } if let Some(&Constant::Float(bits)) = module.as_constant(rhs) => {
                    floats.push((module.type_of(func, rhs), bits));
                }
                Op::Switch { cases, .. } => found.extend(cases.iter().map(|(value, _)| value)),
                _ => {}
            }
        }
    }
    Thresholds { integers: found.into_iter().collect(), floats }
}

/// The numbers that a program compares with.
#[derive(Default)]
pub(super) struct Thresholds {
    pub integers: Vec<u128>,
    pub floats: Vec<(Type, u64)>,
}
