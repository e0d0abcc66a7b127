//! Merges the loads, and the stores, of neighbouring dwords of global memory within a block.
//!
//! A merged load stands where the first of its loads stood, and a merged store where the last stood, so a group ends
//! at anything that may touch the same bytes. LDS accesses are left for the code generator to pair.

use gcnsim_ir::*;

use super::queries::as_inst;
use crate::utils::bits::{dwords, from_dwords};
use crate::utils::emit::{Emit, edit};

const WIDEST: i64 = 16;
/// How many groups are open at once, and how many members each takes. Merging lengthens lives in registers.
const MOST: usize = 16;

#[derive(Clone, Copy)]
struct Member {
    id: InstId,
    position: usize,
    offset: i64,
    bytes: i64,
}

struct Group {
    base: Value,
    writes: bool,
    members: Vec<Member>,
}

/// The code must be legal.
pub fn run(module: &mut Module, func: FuncId) {
    let mut runs = Vec::new();
    for &block in &module[func].order {
        groups_in(module, &module[func], block).into_iter().for_each(|group| group.split_into(&mut runs));
    }
    if runs.is_empty() {
        return;
    }
    let mut run_of = SecondaryMap::<InstId, Option<usize>>::new();
    runs.iter().zip(0..).for_each(|(run, index)| run.members.iter().for_each(|member| run_of[member.id] = Some(index)));
    let mut loaded = SecondaryMap::<InstId, Option<Value>>::new();
    edit(module, func, |e, id, _| {
        let Some(run) = run_of[id].map(|index| &runs[index]) else { return Rewrite::Keep };
        if run.writes {
            if run.members.iter().max_by_key(|member| member.position).is_some_and(|last| last.id == id) {
                run.store(e);
            }
            return Rewrite::Remove;
        }
        if loaded[id].is_none() {
            run.load(e).into_iter().for_each(|(member, value)| loaded[member] = Some(value));
        }
        loaded[id].map_or(Rewrite::Keep, Rewrite::Replace)
    });
}

fn base_and_offset(module: &Module, func: &Function, pointer: Value) -> (Value, i64) {
    match as_inst(pointer).map(|id| &func[id].op) {
        Some(Op::Gep { base, indices, .. })
            if let Some(Ok(offset)) = module.as_signed(indices[0]).map(i32::try_from) =>
        {
            (*base, offset.into())
        }
        _ => (pointer, 0),
    }
}

fn may_overlap(module: &Module, func: &Function, group: Value, pointer: Value) -> bool {
    const LONGEST_CHAIN: usize = 8;
    let root = |pointer| {
        let base =
            |&pointer: &Value| if let Op::Gep { base, .. } = func[as_inst(pointer)?].op { Some(base) } else { None };
        std::iter::successors(Some(pointer), base).take(LONGEST_CHAIN).last()
    };
    match (root(group), root(pointer)) {
        _ if matches!(module.type_of(func, pointer), Type::PTR_LDS | Type::PTR_PRIVATE) => false,
        (Some(Value::Arg(a)), Some(Value::Arg(b))) => {
            a == b || [a, b].iter().all(|&arg| !func.params[arg as usize].attrs.noalias)
        }
        _ => true,
    }
}

fn groups_in(module: &Module, func: &Function, block: BlockId) -> Vec<Group> {
    let mut open = Vec::<Group>::new();
    let mut closed = Vec::new();
    for (position, &id) in func[block].insts.iter().enumerate() {
        let inst = &func[id];
        let (pointer, ty, align, writes) = match inst.op {
            Op::Load { pointer, align, atomic: None } if !inst.flags.has(Flags::VOLATILE) => {
                (pointer, inst.ty, align, false)
            }
            Op::Store { value, pointer, align, atomic: None } if !inst.flags.has(Flags::VOLATILE) => {
                (pointer, module.type_of(func, value), align, true)
            }
            Op::Intrinsic { intrinsic, .. } if intrinsic.is_pure() => continue,
            ref op => {
                if inst.has_side_effects() || matches!(op, Op::Intrinsic { .. } | Op::Image { .. }) {
                    closed.append(&mut open);
                }
                continue;
            }
        };
        let (base, offset) = base_and_offset(module, func, pointer);
        let bytes = module.types.store_size(ty) as i64;
        let is_candidate = module.type_of(func, pointer) == Type::PTR_GLOBAL
            && align >= 4
            && matches!(bytes, 4 | 8)
            && module.types.vector_len(ty).is_none();
        let takes = |group: &Group| {
            let is_apart = |member: &Member| member.offset + member.bytes <= offset || offset + bytes <= member.offset;
            is_candidate
                && (group.base, group.writes) == (base, writes)
                && group.members.len() < MOST
                && group.members.iter().all(is_apart)
        };
        let ends = |group: &mut Group| {
            !takes(group) && (writes || group.writes) && may_overlap(module, func, group.base, pointer)
        };
        closed.extend(open.extract_if(.., ends));
        let member = Member { id, position, offset, bytes };
        match open.iter_mut().find(|group| takes(group)) {
            Some(group) => group.members.push(member),
            None if is_candidate => open.push(Group { base, writes, members: vec![member] }),
            None => {}
        }
        closed.extend(open.drain(..open.len().saturating_sub(MOST)));
    }
    closed
}

impl Group {
    /// Into groups that are each one access.
    fn split_into(mut self, runs: &mut Vec<Group>) {
        self.members.sort_unstable_by_key(|member| member.offset);
        for mut rest in self.members.chunk_by(|a, b| a.offset + a.bytes == b.offset) {
            while let Some(first) = rest.first() {
                let members;
                (members, rest) =
                    rest.split_at(rest.partition_point(|member| member.offset + member.bytes - first.offset <= WIDEST));
                runs.extend((members.len() > 1).then(|| Group { members: members.to_vec(), ..self }));
            }
        }
    }

    fn inst(e: &Emit, member: &Member) -> Inst {
        e.raw().function()[member.id].clone()
    }

    /// The address and alignment of the lowest member. Its own address may be computed only later.
    fn start(&self, e: &Emit) -> (Value, u32) {
        let lowest = &self.members[0];
        let (Op::Load { pointer, align, .. } | Op::Store { pointer, align, .. }) = Self::inst(e, lowest).op else {
            unreachable!("members are loads and stores")
        };
        let flags = match e.raw().definition(pointer) {
            Some(step) if lowest.offset != 0 => step.flags,
            _ => Flags::NONE,
        };
        let step = Op::Gep { source: Type::I8, base: self.base, indices: vec![e.constant(Type::I64, lowest.offset)] };
        (e.push(step, Type::PTR_GLOBAL, flags), align)
    }

    fn load(&self, e: &Emit) -> Vec<(InstId, Value)> {
        let (pointer, align) = self.start(e);
        let count = self.members.iter().map(|member| member.bytes as u32 / 4).sum();
        let ty = e.raw().types.vector(Type::I32, count);
        let flags = self.members.iter().fold(Flags::INVARIANT, |flags, member| flags & Self::inst(e, member).flags);
        let whole = e.load(ty, pointer, align, flags);
        let mut dwords = (0..count).map(|index| e.element(whole, index));
        let value = |member: &Member| {
            let own: Vec<_> = dwords.by_ref().take(member.bytes as usize / 4).collect();
            (member.id, from_dwords(e, &own, Self::inst(e, member).ty))
        };
        self.members.iter().map(value).collect()
    }

    fn store(&self, e: &Emit) {
        let (pointer, align) = self.start(e);
        let values = self.members.iter().map(|member| Self::inst(e, member).op.operands()[0]);
        e.store(e.vector(&values.flat_map(|value| dwords(e, value)).collect::<Vec<_>>()), pointer, align, Flags::NONE);
    }
}
