//! What `llvm.amdgcn.strict.wwm` has computed with all lanes active.

use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::FxHashSet;

use crate::*;

#[derive(Debug, Default)]
pub struct WholeWaveSlice {
    /// Each after its operands.
    pub members: Vec<InstId>,
    /// What they use that is computed in the usual way, and so is known only in the active lanes.
    pub inputs: Vec<Value>,
}

fn is(op: &Op, wanted: &[Intrinsic]) -> bool {
    matches!(op, Op::Intrinsic { intrinsic, .. } if wanted.contains(intrinsic))
}

/// Whether it gives the same if it is done again, later in the block or anywhere.
fn can_repeat(op: &Op, is_in_block: bool) -> bool {
    use Intrinsic::*;
    match op {
        Op::Intrinsic { intrinsic: Wqm | SoftWqm | InterpP1 | InterpP2 | InterpMov, .. } => false,
        Op::Intrinsic { intrinsic, args } if intrinsic.is_pure() => !args.is_empty(),
        Op::Intrinsic { intrinsic, .. } => is_in_block && intrinsic.is_convergent() && !intrinsic.has_side_effects(),
        Op::Binary { .. } | Op::FNeg(_) | Op::ICmp { .. } | Op::FCmp { .. } | Op::Cast { .. } => true,
        Op::Select { .. } | Op::Freeze(_) | Op::Gep { .. } | Op::ShuffleVector { .. } => true,
        Op::ExtractElement { .. } | Op::InsertElement { .. } | Op::ExtractValue { .. } | Op::InsertValue { .. } => true,
        _ => false,
    }
}

impl WholeWaveSlice {
    /// `is_in_block` says whether an instruction lies in the block of the call whose operand is `root`.
    pub fn of(func: &Function, root: Value, is_in_block: impl Fn(InstId) -> bool) -> Result<WholeWaveSlice> {
        let mut slice = WholeWaveSlice::default();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(root, false)];
        while let Some((value, is_ready)) = pending.pop() {
            match value {
                Value::Inst(id) if is_ready => slice.members.push(id),
                _ if !seen.insert(value) => {}
                Value::Inst(id) if can_repeat(&func[id].op, is_in_block(id)) => {
                    pending.push((value, true));
                    let skipped = usize::from(is(&func[id].op, &[Intrinsic::SetInactive]));
                    pending.extend(func[id].op.operands().into_iter().skip(skipped).map(|operand| (operand, false)));
                }
                Value::Const(_) => {}
                _ => slice.inputs.push(value),
            }
        }

        let mut pending = slice.inputs.clone();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let Value::Inst(id) = value else { continue };
            if is(&func[id].op, &[Intrinsic::SetInactive]) {
                return Err(Diagnostic::new("unsupported: whole-wave mode across a branch, a call or a memory access"));
            }
            if seen.insert(id) && !is(&func[id].op, &[Intrinsic::StrictWwm, Intrinsic::StrictWqm]) {
                pending.extend(func[id].op.operands());
            }
        }
        Ok(slice)
    }
}
