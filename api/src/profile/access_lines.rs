//! Which source lines access an LDS variable. An optimiser that moves or merges an access drops its line, and the line
//! table then gives it that of a neighbour.

use std::collections::BTreeSet;

use gcnsim_ir::{Constant, Function, GlobalId, Module, Op, Space, TypeKind, Value};
use gcnsim_isa::SourceLine;

use crate::program::Loaded;

/// Of a chain of addresses.
const MAX_STEPS: usize = 64;

/// The variable, if the address shows it; whether it may read and write; and the line.
pub(super) struct AccessLines(BTreeSet<(Option<String>, [bool; 2], SourceLine)>);

enum Root {
    Variable(GlobalId),
    Elsewhere,
    Unknown,
}

fn root(module: &Module, func: &Function, pointer: Value) -> Root {
    let source = |&value: &Value| {
        let op = match value {
            Value::Inst(id) => &func[id].op,
            Value::Const(id) if let Constant::Expr(op, ..) = &module.constants[id] => op,
            _ => return None,
        };
        if let Op::Gep { base: from, .. } | Op::Cast { value: from, .. } = *op { Some(from) } else { None }
    };
    let last = std::iter::successors(Some(pointer), source).take(MAX_STEPS).last().unwrap_or(pointer);
    match (module.as_global(last), &module.types[module.type_of(func, last)]) {
        (Some(global), _) if module[global].space == Space::LDS => Root::Variable(global),
        (None, TypeKind::Ptr(Space::LDS | Space::FLAT)) => Root::Unknown,
        _ => Root::Elsewhere,
    }
}

impl AccessLines {
    /// From the IR before any optimisation, which only source has.
    pub fn of(program: &Loaded) -> Option<AccessLines> {
        program.translation_unit()?;
        let module = &program.source_ir().ok()??.as_ir()?.module;
        let mut all = BTreeSet::new();
        for func in module.definitions().into_iter().map(|id| &module[id]) {
            for inst in func.inst_ids().map(|id| &func[id]) {
                let Some(line) = module.source_line(inst.origin) else { continue };
                let (pointers, directions) = match &inst.op {
                    Op::Load { pointer, .. } => (std::slice::from_ref(pointer), [true, false]),
                    Op::Store { pointer, .. } => (std::slice::from_ref(pointer), [false, true]),
                    Op::AtomicRmw { pointer, .. } | Op::CmpXchg { pointer, .. } => {
                        (std::slice::from_ref(pointer), [true; 2])
                    }
                    Op::Call { args, .. } | Op::Intrinsic { args, .. } => (&args[..], [true; 2]),
                    _ => continue,
                };
                all.extend(pointers.iter().filter_map(|&pointer| match root(module, func, pointer) {
                    Root::Variable(global) => Some((Some(module[global].name.clone()), directions, line.clone())),
                    Root::Unknown => Some((None, directions, line.clone())),
                    Root::Elsewhere => None,
                }));
            }
        }
        Some(AccessLines(all))
    }

    /// The line that the table gives, if it has such an access; or else the only one that has, or none.
    pub fn correct(&self, given: Option<SourceLine>, variable: &str, writes: bool) -> Option<SourceLine> {
        let may_be = self.0.iter().filter(|(name, directions, _)| {
            name.as_ref().is_none_or(|name| name == variable) && directions[usize::from(writes)]
        });
        let lines: BTreeSet<&SourceLine> = may_be.map(|(.., line)| line).collect();
        match (&given, lines.first()) {
            (Some(line), _) if lines.contains(line) => given,
            // The optimiser has renamed the variable, or made it.
            (_, None) => given,
            (_, only) => only.filter(|_| lines.len() == 1).map(|&line| line.clone()),
        }
    }
}
