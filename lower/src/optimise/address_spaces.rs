//! Finds the flat pointers that can point into only one address space, and accesses memory through that space.
//!
//! Such a pointer gets a twin, computed the same way in its own space. The flat one stays for the users that need it.

use gcnsim_ir::*;

use super::queries::as_inst;
use crate::utils::emit::{self, contains, edit};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum InferredSpace {
    /// Nothing yet, or only null.
    #[default]
    Nothing,
    In(Type),
    Anywhere,
}

impl InferredSpace {
    fn join(self, other: InferredSpace) -> InferredSpace {
        match (self, other) {
            (InferredSpace::Nothing, known) | (known, InferredSpace::Nothing) => known,
            _ if self == other => self,
            _ => InferredSpace::Anywhere,
        }
    }
}

/// The flat pointers that a flat pointer is computed from, if that is all there is to it.
fn sources(op: &Op) -> Option<Vec<Value>> {
    match *op {
        Op::Gep { base, .. } => Some(vec![base]),
        Op::Select { if_true, if_false, .. } => Some(vec![if_true, if_false]),
        Op::Phi(ref incoming) => Some(incoming.iter().map(|&(_, value)| value).collect()),
        _ => None,
    }
}

fn cast_source(inst: &Inst) -> Option<Value> {
    match inst.op {
        Op::Cast { op: CastOp::AddrSpaceCast, value } => Some(value),
        Op::Intrinsic { intrinsic: Intrinsic::AddrSpaceCastNonNull, ref args } => Some(args[0]),
        _ => None,
    }
}

fn analyse(module: &Module, func: &Function) -> SecondaryMap<InstId, InferredSpace> {
    let mut known = SecondaryMap::<InstId, InferredSpace>::new();
    let mut users = SecondaryMap::<InstId, Vec<InstId>>::new();
    let mut news = Vec::new();
    for id in func.inst_ids().filter(|&id| func[id].ty == Type::PTR_FLAT) {
        let Some(sources) = sources(&func[id].op) else {
            news.push((
                id,
                cast_source(&func[id])
                    .map_or(InferredSpace::Anywhere, |source| InferredSpace::In(module.type_of(func, source))),
            ));
            continue;
        };
        for source in sources {
            match (source, module.as_constant(source)) {
                (Value::Inst(source), _) => users[source].push(id),
                // An offset from null may be any address.
                (_, Some(Constant::Zero | Constant::Undef | Constant::Poison))
                    if !matches!(func[id].op, Op::Gep { .. }) => {}
                _ => news.push((id, InferredSpace::Anywhere)),
            }
        }
    }
    while let Some((id, fact)) = news.pop() {
        let joined = known[id].join(fact);
        if std::mem::replace(&mut known[id], joined) != joined {
            news.extend(users[id].iter().map(|&user| (user, joined)));
        }
    }
    known
}

/// Maps the addresses that an instruction accesses.
fn map_addresses(op: &mut Op, mut map: impl FnMut(Value) -> Value) {
    match op {
        Op::Load { pointer, .. }
        | Op::Store { pointer, .. }
        | Op::AtomicRmw { pointer, .. }
        | Op::CmpXchg { pointer, .. } => {
            *pointer = map(*pointer);
        }
        Op::Intrinsic { intrinsic: Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset, args } => {
            args[..2].iter_mut().for_each(|arg| *arg = map(*arg));
        }
        _ => {}
    }
}

pub fn infer(module: &mut Module, func: FuncId) {
    if !contains(&module[func], |inst| inst.ty == Type::PTR_FLAT && cast_source(inst).is_some()) {
        return;
    }
    module[func].remove_unreachable_blocks();
    let known = analyse(module, &module[func]);
    let mut twins = SecondaryMap::<InstId, Option<Value>>::new();
    let mut made = Vec::new();
    edit(module, func, |e, id, inst| {
        let twin = |value| as_inst(value).and_then(|id| twins[id]);
        let mut op = inst.op.clone();
        map_addresses(&mut op, |pointer| twin(pointer).unwrap_or(pointer));
        match op {
            Op::ICmp { predicate: predicate @ (IntPredicate::Eq | IntPredicate::Ne), lhs, rhs } => {
                if let Some((lhs, rhs)) = twin(lhs).zip(twin(rhs)).filter(|&(lhs, rhs)| e.ty(lhs) == e.ty(rhs)) {
                    op = Op::ICmp { predicate, lhs, rhs };
                }
            }
            _ if let Some(source) = cast_source(inst).and_then(twin).filter(|&source| e.ty(source) == inst.ty) => {
                return Rewrite::Replace(source);
            }
            _ => {}
        }
        e.raw().function_mut()[id].op = op;
        if let InferredSpace::In(ty) = known[id] {
            twins[id] = cast_source(inst).or_else(|| {
                made.push(e.raw().push_inst(inst.op.clone(), ty, inst.flags));
                made.last().map(|&twin| twin.into())
            });
        }
        Rewrite::Keep
    });
    // The twins still have flat operands. One without a twin is null, which is all ones in a segment.
    let null = module.zero(Type::PTR_FLAT);
    for twin in made {
        let Inst { mut op, ty, .. } = module[func][twin].clone();
        op.map_operands(|operand| match as_inst(operand).and_then(|id| twins[id]) {
            _ if module.type_of(&module[func], operand) != Type::PTR_FLAT => operand,
            Some(twin) => twin,
            None => emit::at_start(module, func, |e| e.cast(CastOp::AddrSpaceCast, null, ty)),
        });
        module[func][twin].op = op;
    }
}

/// The segments that the module makes flat pointers into.
#[derive(Clone, Copy, Default)]
pub struct InFlat {
    pub lds: bool,
    pub private: bool,
}

pub fn cast_to_flat(module: &Module) -> InFlat {
    let casts_from = |segment: Type| {
        module.definitions().into_iter().map(|func| &module[func]).any(|func| {
            contains(func, |inst| {
                cast_source(inst).is_some_and(|source| module.types.scalar(module.type_of(func, source)) == segment)
            })
        })
    };
    InFlat { lds: casts_from(Type::PTR_LDS), private: casts_from(Type::PTR_PRIVATE) }
}

/// Makes every flat access a global one.
pub fn assume_global(module: &mut Module, func: FuncId) {
    edit(module, func, |e, id, inst| {
        let mut op = inst.op.clone();
        map_addresses(&mut op, |pointer| match e.ty(pointer) {
            Type::PTR_FLAT => e.cast(CastOp::AddrSpaceCast, pointer, Type::PTR_GLOBAL),
            _ => pointer,
        });
        e.raw().function_mut()[id].op = op;
        Rewrite::Keep
    });
}
