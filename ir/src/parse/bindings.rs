//! From a function's `#dbg_value` and `#dbg_declare` to what each variable is at each instruction.
//!
//! A variable has a value where every path has given it the same one. These paths are a lane's, so that holds for each.

use std::sync::Arc;

use super::Parser;
use super::lexer::Kind;
use super::metadata::Node;
use crate::*;

/// What a function's body says of the source, by the block and the index of the instruction that each stands before.
#[derive(Default)]
pub struct Records {
    /// With the position of the `(` of each, and its kind.
    pub variables: Vec<(BlockId, usize, usize, RecordKind)>,
    pub locations: SecondaryMap<InstId, Node>,
    pub subprogram: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    Value,
    Declare,
    /// It only ends what was known.
    Other,
}

impl RecordKind {
    /// Of `#dbg_value` or `@llvm.dbg.value`.
    pub fn named(name: &str) -> Option<RecordKind> {
        match name.strip_prefix("#dbg_").or(name.strip_prefix("@llvm.dbg."))? {
            "value" => Some(RecordKind::Value),
            "declare" => Some(RecordKind::Declare),
            "label" => None,
            _ => Some(RecordKind::Other),
        }
    }
}

/// These bytes of a variable are now this, or are no longer known.
struct Assignment {
    before: usize,
    variable: usize,
    offset: u32,
    bytes: u32,
    bound: Option<Bound>,
}

impl Assignment {
    fn apply(&self, state: &mut Vec<Binding>) {
        let Assignment { variable, offset, bytes, bound, .. } = *self;
        let overlaps =
            |old: &Binding| old.offset < offset.saturating_add(bytes) && offset < old.offset.saturating_add(old.bytes);
        state.retain(|old| old.variable != variable || !overlaps(old));
        state.extend(bound.map(|bound| Binding { variable, offset, bytes, bound }));
    }
}

impl Parser<'_> {
    /// The body's names must still be known.
    pub(super) fn bind_variables(&mut self, id: FuncId) {
        let records = std::mem::take(&mut self.body.records);
        let Some(outermost) = self.function_scope(records.subprogram) else { return };
        let mut assignments = SecondaryMap::<BlockId, Vec<Arc<Assignment>>>::new();
        let mut declared = Vec::new();
        for (block, before, position, kind) in records.variables {
            match self.assignment(id, before, position, kind) {
                // An argument is declared once it has been stored.
                Some(assignment) if kind == RecordKind::Declare && !self.is_argument(assignment.variable) => {
                    assignment.apply(&mut declared)
                }
                assignment => assignments[block].extend(assignment.map(Arc::new)),
            }
        }
        let cfg = Cfg::new(&self.module[id]);
        let mut at_exit = SecondaryMap::<BlockId, Option<Vec<Binding>>>::new();
        let at_entry = |at_exit: &SecondaryMap<BlockId, Option<Vec<Binding>>>, block| {
            let mut known = cfg.predecessors(block).iter().filter_map(|&from| at_exit[from].as_ref());
            let mut state = known.next().unwrap_or(&declared).clone();
            known.for_each(|other| state.retain(|binding| other.contains(binding)));
            state
        };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in cfg.reverse_postorder() {
                let mut state = at_entry(&at_exit, block);
                assignments[block].iter().for_each(|assignment| assignment.apply(&mut state));
                // A state only shrinks.
                has_changed |= at_exit[block].as_ref().map(Vec::len) != Some(state.len());
                at_exit[block] = Some(state);
            }
        }
        for &block in cfg.reverse_postorder() {
            let mut state = at_entry(&at_exit, block);
            let mut pending = assignments[block].iter().peekable();
            let mut scope = outermost;
            for (index, inst) in self.module[id][block].insts.clone().into_iter().enumerate() {
                while let Some(assignment) = pending.next_if(|assignment| assignment.before <= index) {
                    assignment.apply(&mut state);
                }
                scope = self.scope_at(records.locations[inst]).unwrap_or(scope);
                let Some(Variables { points, .. }) = &mut self.module.variables else { return };
                if points.last().is_none_or(|last| last.scope != scope || *last.bindings != state) {
                    points.push(Point { scope, bindings: state[..].into() });
                }
                self.module.functions[id][inst].origin.point = Some(points.len() as u32 - 1);
            }
        }
    }

    fn is_argument(&self, variable: usize) -> bool {
        self.module.variables.as_ref().is_some_and(|all| all.info.variables[variable].argument.is_some())
    }

    fn assignment(&mut self, id: FuncId, before: usize, open: usize, kind: RecordKind) -> Option<Assignment> {
        let starts = self.node_operands(Some(open - 1));
        let operand =
            |this: &Self, index: usize| starts.get(index).map(|&at| at + usize::from(this.text_at(at) == "metadata"));
        let location = match self.token_at(open - 1).kind {
            Kind::DebugRecord => *starts.last()?,
            _ => (open..).find(|&at| self.text_at(at) == "!dbg" || self.token_at(at).kind == Kind::End)? + 1,
        };
        let call = self.link(self.node_at(location), "inlinedAt:");
        let variable = self.variable(self.node_at(operand(self, 1)?)?, call)?;
        let info = &self.module.variables.as_ref()?.info;
        let whole = info.types[info.variables[variable].ty].bytes.try_into().ok()?;

        let expression = self.node_operands(self.node_at(operand(self, 2)?));
        let mut words: Vec<&str> =
            expression.into_iter().map(|at| self.text_at(at)).filter(|&word| word != ")").collect();
        let (mut offset, mut bytes) = (0, whole);
        if let [.., "DW_OP_LLVM_fragment", first, size] = words[..] {
            (offset, bytes) = (first.parse::<u32>().ok()? / 8, size.parse::<u32>().ok()?.div_ceil(8));
            words.truncate(words.len() - 3);
        }
        // clang names the address space of the variable's slot, and that stays when the slot has gone.
        if let Some(at) =
            words.windows(4).position(|words| matches!(words, ["DW_OP_constu", _, "DW_OP_swap", "DW_OP_xderef"]))
        {
            words.drain(at..at + 4);
        }
        let addend = match words[..] {
            [] | ["DW_OP_stack_value"] => Some(0),
            ["DW_OP_plus_uconst", number, "DW_OP_stack_value"] if bytes == 4 => number.parse().ok(),
            _ => None,
        };
        let first = operand(self, 0)?;
        let last = *starts.get(1)? - 2;
        let bound = addend.and_then(|addend| self.bound(id, self.text_at(first), last, kind, addend, bytes));
        Some(Assignment { before, variable, offset, bytes, bound })
    }

    /// It makes no constant, since their numbers could change the code.
    fn bound(
        &mut self,
        id: FuncId,
        ty: &str,
        position: usize,
        kind: RecordKind,
        addend: i64,
        bytes: u32,
    ) -> Option<Bound> {
        let text = self.text_at(position);
        let Some(value) = self.defined_value(position) else {
            let double = || match text.strip_prefix("0x") {
                Some(bits) => u64::from_str_radix(bits, 16).ok().map(f64::from_bits),
                None => text.parse().ok(),
            };
            let bits = match (ty, self.token_at(position).kind) {
                ("float", Kind::Float) => (double()? as f32).to_bits().into(),
                ("double", Kind::Float) => double()?.to_bits(),
                (_, Kind::Int) => text.parse::<i64>().ok()?.wrapping_add(addend) as u64,
                _ => return None,
            };
            return (kind == RecordKind::Value && bytes <= 8).then_some(Bound::Constant(bits));
        };
        let ty = self.module.type_of(&self.module[id], value);
        let types = &self.module.types;
        // The machine holds these in forms of its own.
        let is_plain = !matches!(types.scalar(ty), Type::I1 | Type::HALF | Type::BFLOAT)
            && types.store_size(ty) == u64::from(bytes)
            && (types.scalar(ty) == ty || types.size(types.scalar(ty)) >= 4);
        let tracked = &mut self.module.functions[id].tracked;
        let index = *self.body.tracked.entry(value).or_insert_with(|| {
            tracked.push(value);
            tracked.len() - 1
        });
        match kind {
            RecordKind::Value if is_plain => Some(Bound::Value(index, addend)),
            RecordKind::Declare if addend == 0 => Some(Bound::Memory(index)),
            _ => None,
        }
    }
}
