//! Which of a function's parameters each of its pointers may be based on.

use gcnsim_ir::*;

use crate::contract::Roots;

#[derive(Default)]
pub(super) struct Provenance {
    insts: SecondaryMap<InstId, Roots>,
    /// The parameters whose pointers may come back out of memory, an integer or a call.
    captured: Roots,
}

/// Whether an instruction gives a pointer that is made of its operands' pointers alone.
fn hands_on(op: &Op) -> bool {
    matches!(
        op,
        Op::Gep { .. }
            | Op::Select { .. }
            | Op::Phi(_)
            | Op::Freeze(_)
            | Op::Cast { op: CastOp::Bitcast | CastOp::AddrSpaceCast, .. }
            | Op::Intrinsic { intrinsic: Intrinsic::PtrMask | Intrinsic::AddrSpaceCastNonNull, .. }
    )
}

/// The operands whose pointers an instruction keeps in some way that is not followed.
pub(super) fn captured_by(module: &Module, func: &Function, id: InstId) -> Vec<Value> {
    use Intrinsic::{Assume, IsPrivate, IsShared, LifetimeEnd, LifetimeStart, Memcpy, Memmove, Memset};
    match func[id].op {
        Op::Store { value, .. } | Op::AtomicRmw { value, .. } | Op::CmpXchg { new: value, .. } => vec![value],
        Op::Load { .. } | Op::ICmp { .. } => Vec::new(),
        Op::Intrinsic {
            intrinsic: Memcpy | Memmove | Memset | LifetimeStart | LifetimeEnd | Assume | IsShared | IsPrivate,
            ..
        } => Vec::new(),
        Op::Call { callee, ref args, .. } => {
            let params = module.as_function(callee).map_or(&[][..], |callee| &module[callee].params);
            let site = func.annotations[id].as_ref().map_or(&[][..], |notes| &notes.args);
            let is_kept = |index: usize| {
                !params.get(index).is_some_and(|it| it.promises.nocapture)
                    && !site.get(index).is_some_and(|it| it.nocapture)
            };
            (0..args.len()).filter(|&index| is_kept(index)).map(|index| args[index]).collect()
        }
        ref op if hands_on(op) => Vec::new(),
        ref op => op.operands().to_vec(),
    }
}

impl Provenance {
    pub fn new(module: &Module, func: &Function, order: &[BlockId]) -> Provenance {
        let mut found = Provenance::default();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for id in order.iter().flat_map(|&block| func[block].insts.iter().copied()) {
                let of_all = |values: &[Value]| {
                    values.iter().fold(Roots::NONE, |all, &it| all.union(found.of(module, func, it)))
                };
                let captured = found.captured.union(of_all(&captured_by(module, func, id)));
                let roots = match &func[id].op {
                    Op::Alloca { .. } => Roots::NONE,
                    op if hands_on(op) => of_all(&op.operands()),
                    _ => found.unknown(),
                };
                has_grown |= (roots, captured) != (found.insts[id], found.captured);
                found.insts[id] = roots;
                found.captured = captured;
            }
        }
        found
    }

    /// Of a pointer that comes from elsewhere.
    pub fn unknown(&self) -> Roots {
        self.captured.union(Roots::OTHER)
    }

    pub fn of(&self, module: &Module, func: &Function, value: Value) -> Roots {
        match value {
            _ if module.types.space(module.types.scalar(module.type_of(func, value))).is_none() => Roots::NONE,
            Value::Inst(id) => self.insts[id],
            Value::Arg(index) if func.params[index as usize].attrs.byval.is_some() => Roots::NONE,
            Value::Arg(index) => Roots::parameter(index as usize),
            Value::Const(id) if matches!(module.constants[id], Constant::Zero | Constant::Undef | Constant::Poison) => {
                Roots::NONE
            }
            Value::Const(_) => Roots::OTHER,
        }
    }
}
