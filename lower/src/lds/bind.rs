//! Makes the code say what the plans decided.
//!
//! A variable that has several addresses becomes one variable for each. A function that runs in frames that disagree
//! loads the address from a table, in the row of the running entry point; `groupstaticsize` is one more column.

use std::collections::{BTreeMap, BTreeSet};

use gcnsim_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{FramePlan, SIZE_ATTRIBUTE, achieved_align};
use super::strategy::Strategy;
use crate::utils::emit::{Emit, at_start, expand};

/// The attribute that gives an entry point's row in the table of addresses.
pub const KERNEL_ID_ATTRIBUTE: &str = "amdgpu-lds-kernel-id";

/// Something whose value depends on the frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Query {
    Address(GlobalId),
    FrameSize,
}

impl Query {
    fn answer(self, plan: &FramePlan) -> Option<u64> {
        match self {
            Query::Address(variable) => plan.addresses.get(&variable).copied(),
            Query::FrameSize => Some(plan.bytes),
        }
    }
}

pub(super) fn run(module: &mut Module, plans: &[FramePlan], strategy: Strategy) {
    let mut frames = SecondaryMap::<FuncId, Vec<&FramePlan>>::new();
    for plan in plans {
        module[plan.entry].attributes.set(SIZE_ATTRIBUTE, plan.bytes.to_string());
        plan.callees.iter().chain([&plan.entry]).for_each(|&func| frames[func].push(plan));
    }
    // For each function and query, the one answer, or none if it takes the table.
    let mut answers = Vec::new();
    for func in module.definitions() {
        let answer = |query: Query| {
            let mut all = frames[func].iter().filter_map(|plan| query.answer(plan));
            // A function that is named but never run may use any address.
            let Some(first) = all.next() else { return (query, Some(0)) };
            let forced = strategy == Strategy::Table && query != Query::FrameSize && !module[func].is_entry();
            (query, (!forced && all.all(|other| other == first)).then_some(first))
        };
        answers.push((func, queries(module, func).into_iter().map(answer).collect::<Vec<_>>()));
    }
    let columns = answers.iter().flat_map(|(_, list)| list).filter(|(_, answer)| answer.is_none());
    let columns = Vec::from_iter(columns.map(|&(query, _)| query).collect::<BTreeSet<_>>());
    let mut names = Names::new(module);
    let table = (!columns.is_empty()).then(|| make_table(module, plans, &columns, &mut names));
    let placed = place_variables(module, plans, &answers, &mut names);
    for (func, list) in answers.into_iter().filter(|(_, list)| !list.is_empty()) {
        let values: FxHashMap<_, _> = at_start(module, func, |e| {
            let row = if list.iter().any(|(_, answer)| answer.is_none()) { table } else { None };
            let row = row.map(|table| own_row(e, table, columns.len()));
            let value = |&(query, answer): &(Query, Option<u64>)| match (query, answer, row) {
                (Query::Address(variable), Some(address), _) => e.raw().global_address(placed[&(variable, address)]),
                (_, None, Some(row)) => look_up(e, row, columns.partition_point(|&column| column < query), query),
                _ => e.i32(answer.unwrap_or(0)),
            };
            list.iter().map(|entry| (entry.0, value(entry))).collect()
        });
        substitute(module, func, &values);
    }
}

fn queries(module: &Module, func: FuncId) -> BTreeSet<Query> {
    let mut queries = BTreeSet::new();
    for id in module[func].inst_ids() {
        let op = &module[func][id].op;
        if let Op::Intrinsic { intrinsic: Intrinsic::GroupStaticSize, .. } = op {
            queries.insert(Query::FrameSize);
        }
        op.for_each_operand(|operand| {
            let is_unplaced = |&id: &GlobalId| module[id].space == Space::LDS && module[id].absolute_address.is_none();
            queries.extend(module.as_global(operand).filter(is_unplaced).map(Query::Address));
        });
    }
    queries
}

/// Hands out names that no function or global has.
pub(super) struct Names(FxHashSet<String>);

impl Names {
    pub fn new(module: &Module) -> Self {
        let functions = module.functions.values().map(|func| func.name.clone());
        Names(module.globals.values().map(|global| global.name.clone()).chain(functions).collect())
    }

    pub fn fresh(&mut self, mut name: String) -> String {
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// Entry points that have a row already, from an earlier layout, keep it.
fn make_table(module: &mut Module, plans: &[FramePlan], columns: &[Query], names: &mut Names) -> GlobalId {
    let earlier = |module: &Module, plan: &FramePlan| {
        module[plan.entry].attributes.get(KERNEL_ID_ATTRIBUTE)?.parse().ok().filter(|&id: &usize| id < plans.len())
    };
    let mut rows: BTreeMap<usize, &FramePlan> =
        plans.iter().filter_map(|plan| Some((earlier(module, plan)?, plan))).collect();
    let free: Vec<_> = (0..plans.len()).filter(|id| !rows.contains_key(id)).collect();
    let seated: FxHashSet<_> = rows.values().map(|plan| plan.entry).collect();
    rows.extend(free.into_iter().zip(plans.iter().filter(|plan| !seated.contains(&plan.entry))));
    let row_type = module.types.array(Type::I32, columns.len() as u64);
    let mut contents = Vec::new();
    for (id, plan) in rows {
        module[plan.entry].attributes.set(KERNEL_ID_ATTRIBUTE, id.to_string());
        let cell = |query: &Query| Constant::Int(query.answer(plan).unwrap_or(u32::MAX.into()).into());
        let cells = columns.iter().map(|query| module.constants.intern(Type::I32, cell(query))).collect();
        contents.push(module.constants.intern(row_type, Constant::Aggregate(cells)));
    }
    let ty = module.types.array(row_type, contents.len() as u64);
    let contents = module.constants.intern(ty, Constant::Aggregate(contents));
    let table = Global::new(names.fresh("lds.offset.table".into()), Space::CONSTANT, ty, Some(contents));
    module.globals.push(Global { is_constant: true, align: Some(4), ..table })
}

type Answers = [(FuncId, Vec<(Query, Option<u64>)>)];

/// Gives a fixed variable for each address of each variable. The first is the variable itself.
fn place_variables(
    module: &mut Module,
    plans: &[FramePlan],
    answers: &Answers,
    names: &mut Names,
) -> BTreeMap<(GlobalId, u64), GlobalId> {
    let mut wanted = Vec::new();
    for plan in plans {
        wanted.extend(plan.addresses.iter().map(|(&variable, &address)| (variable, address, plan.entry)));
    }
    for (func, list) in answers {
        wanted.extend(list.iter().filter_map(|entry| match *entry {
            (Query::Address(variable), Some(address)) => Some((variable, address, *func)),
            _ => None,
        }));
    }
    wanted.retain(|&(variable, ..)| module[variable].absolute_address.is_none());
    let aligns: Vec<_> =
        wanted.iter().map(|&(variable, address, _)| achieved_align(module, variable, address)).collect();
    let mut placed = BTreeMap::new();
    for ((variable, address, user), align) in wanted.into_iter().zip(aligns) {
        placed.entry((variable, address)).or_insert_with(|| {
            let mut id = variable;
            if module[variable].absolute_address.is_some() {
                let name = names.fresh(format!("{}.{}", module[variable].name, module[user].name));
                id = module.globals.push(Global { name, ..module[variable].clone() });
            }
            module[id].absolute_address = Some(address);
            module[id].align = Some(align);
            id
        });
    }
    placed
}

fn own_row(e: &Emit, table: GlobalId, columns: usize) -> Value {
    let id = e.call_as(Intrinsic::LdsKernelId, Type::I32, &[]);
    let table = e.raw().global_address(table);
    e.offset(table, e.resize(e.mul(id, 4 * columns as u64), Type::I64))
}

fn look_up(e: &Emit, row: Value, column: usize, query: Query) -> Value {
    let cell = e.load(Type::I32, e.offset(row, 4 * column as u64), 4, Flags::INVARIANT);
    if query == Query::FrameSize { cell } else { e.bits_as(cell, Type::PTR_LDS) }
}

fn substitute(module: &mut Module, func: FuncId, values: &FxHashMap<Query, Value>) {
    let mut operands = FxHashMap::default();
    for (&query, &value) in values {
        if let Query::Address(variable) = query {
            operands.insert(module.global_address(variable), value);
        }
    }
    module[func].map_operands(|operand| operands.get(&operand).copied().unwrap_or(operand));
    if let Some(&size) = values.get(&Query::FrameSize) {
        expand(module, func, |_, inst| {
            matches!(inst.op, Op::Intrinsic { intrinsic: Intrinsic::GroupStaticSize, .. }).then_some(size)
        });
    }
}
