//! Loads, stores, atomics and fences.
//!
//! A workgroup shares one vector cache, so within it only waits order memory. Wider scopes also bypass that cache on
//! atomic loads and invalidate it on acquiring. The scalar cache sees no stores, so it serves only unchanged memory.
//! From gfx942 on, cache bits name the scope of an access, and a release writes back the L2 of its own die.

use gcnsim_ir::{Atomic, CastOp, InstId, Op, Ordering, RmwOp, Scope, Space, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Access, Action, Addressing, Counters, Features, Flags, Format, Instruction, Predicate, Result};

use super::address::AddressOperands;
use super::builder::{Part, Parts, ZERO, pair, parts_of};
use super::selector::{Selector, unsupported};
use crate::mir::{Bank, Inst, Kind, Notes};
use crate::prepare::gds::GDS_BYTES;

pub fn access(action: Action, bytes: u32) -> Access {
    Access { action, bytes: bytes as u8, signed: false, half: None, components: 0, addressing: Addressing::Plain }
}

pub fn machine_atomic(op: RmwOp) -> Result<gcnsim_isa::Atomic> {
    use gcnsim_isa::Atomic::*;
    Ok(match op {
        RmwOp::Xchg => Swap,
        RmwOp::Add => Add,
        RmwOp::Sub => Sub,
        RmwOp::And => And,
        RmwOp::Or => Or,
        RmwOp::Xor => Xor,
        RmwOp::Max => SignedMax,
        RmwOp::Min => SignedMin,
        RmwOp::UMax => UnsignedMax,
        RmwOp::UMin => UnsignedMin,
        RmwOp::UIncWrap => Inc,
        RmwOp::UDecWrap => Dec,
        RmwOp::FAdd => FloatAdd,
        RmwOp::FMin => FloatMin,
        RmwOp::FMax => FloatMax,
        _ => return unsupported(format!("`atomicrmw {}`", op.name())),
    })
}

/// The alignment of `offset` bytes past an address.
fn align_at(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}

impl Selector<'_> {
    /// Appends one memory instruction. A compare-and-swap's data is the new value and then the expected one.
    pub(super) fn access(
        &mut self,
        at: AddressOperands,
        access: Access,
        data: &[Part],
        returns: bool,
        notes: Notes,
    ) -> Result<Parts> {
        let Some(op) = gcnsim_isa::Op::from_access(at.format, access, returns) else {
            return unsupported(format!("an atomic operation of this kind on {} bytes", access.bytes));
        };
        let mut inst = Inst::new(op).imm(at.offset).flags(at.flags).noted(notes);
        let operands = [at.address.map(Into::into), None, at.base, at.scalar_offset];
        inst = operands
            .into_iter()
            .enumerate()
            .fold(inst, |inst, (index, arg)| arg.into_iter().fold(inst, |i, arg| i.src(index, arg)));
        let is_packed = access.half.is_some() && self.b.has(Features::PACKED_D16);
        let channels = if is_packed { access.components.div_ceil(2) } else { access.components };
        let dwords = usize::from(access.bytes.div_ceil(4).max(channels));
        if let Some(format) = at.data_format {
            inst.asm.modifiers.dfmt = format & 15;
            inst.asm.modifiers.nfmt = (format >> 4) & 7;
        }
        let is_atomic = matches!(access.action, Action::Atomic(_));
        let returns = if at.format == Format::Ds { op.info().dst.is_some() } else { returns };
        let mut result = None;
        if at.format == Format::Ds && data.len() > dwords {
            inst = inst
                .src(Instruction::DATA, self.b.vgprs(&data[dwords..]))
                .src(Instruction::DATA2, self.b.vgprs(&data[..dwords]));
        } else if at.format == Format::Mubuf && is_atomic && returns {
            let both = self.b.copied(Bank::Vector, data);
            inst = inst.src(Instruction::DATA, both);
            result = Some(both.part(0, dwords as u8));
        } else if !data.is_empty() {
            inst = inst.src(Instruction::DATA, self.b.vgprs(data));
        }
        if returns {
            let bank = if at.format == Format::Smem { Bank::Scalar } else { Bank::Vector };
            inst = inst.dst(*result.get_or_insert_with(|| self.b.fresh(bank, dwords)));
            inst.asm
                .modifiers
                .flags
                .set(Flags::GLC, at.flags.contains(Flags::GLC) || is_atomic && at.format != Format::Ds);
        }
        let is_gds = at.flags.contains(Flags::GDS);
        if is_gds {
            self.set_m0(Part::Const(GDS_BYTES));
            inst = inst.ordered();
        }
        if access.action == Action::Load {
            self.b.push(inst)
        } else {
            self.push_for_live_lanes(inst)
        }
        if is_gds {
            self.restore_m0();
        }
        let parts = result.map_or_else(|| Parts::from_elem(ZERO, dwords), parts_of);
        if access.signed {
            self.b.short_signed.insert(parts[0]);
        } else if matches!(access.bytes, 1 | 2) {
            self.b.bounded(parts[0], (1 << (8 * access.bytes)) - 1);
        }
        Ok(parts)
    }

    pub(super) fn notes(&self, id: InstId, pointer: Value, atomic: bool) -> Notes {
        let ordered = atomic || self.func[id].flags.has(gcnsim_ir::Flags::VOLATILE);
        let global = matches!(self.space(pointer), Ok(Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32));
        Notes { variables: [self.lds_variable(pointer), None], ordered, global, ..Notes::default() }
    }

    /// Whether an instruction may change global memory, or make another wavefront's changes visible.
    fn changes_memory(&self, id: InstId) -> bool {
        let inst = &self.func[id];
        let space = inst.op.pointer().and_then(|pointer| self.module.types.space(self.ty(pointer)));
        let is_plain_store = matches!(inst.op, Op::Store { atomic: None, .. });
        inst.has_side_effects()
            && !inst.op.is_terminator()
            && !(is_plain_store && matches!(space, Some(Space::LDS | Space::PRIVATE)))
    }

    /// On entering a cycle, takes note of what its later iterations will have seen.
    pub(super) fn note_cycle_writes(&mut self) {
        let cycle = self.graph.nodes[self.node].cycle.map(|cycle| &self.graph.cycles[cycle]);
        if let Some(cycle) = cycle.filter(|cycle| cycle.header == self.node && cycle.parent.is_none()) {
            let mut insts = cycle.header.until(cycle.repeat).flat_map(|node| self.graph.insts(self.func, node));
            self.memory_changed |= insts.any(|&id| self.changes_memory(id));
        }
    }

    pub(super) fn note_write(&mut self, id: InstId) {
        self.memory_changed |= self.changes_memory(id);
    }

    /// Whether nothing ever writes what a load reads.
    fn is_unchanging(&self, id: InstId, pointer: Value, space: Space) -> bool {
        let is_read_only = match self.root(pointer) {
            Value::Arg(index) => {
                self.func.params[index as usize].attrs.noalias
                    && self.func.params[index as usize].attrs.readonly
                    && self.func.is_entry()
            }
            root => self.module.as_global(root).is_some_and(|global| self.module[global].is_constant),
        };
        let is_invariant = self.func[id].flags.has(gcnsim_ir::Flags::INVARIANT);
        matches!(space, Space::CONSTANT | Space::CONSTANT_32)
            || space == Space::GLOBAL && (is_invariant || is_read_only)
    }

    /// Whether a value is a narrow load that extends the sign, because that is all its user does.
    pub(super) fn loads_signed(&self, value: Value) -> bool {
        let Value::Inst(id) = value else { return false };
        let Op::Load { pointer, align, .. } = self.func[id].op else { return false };
        let user = self.uniformity.only_user(id).map(|user| &self.func[user].op);
        matches!((self.func[id].ty, align), (Type::I8, _) | (Type::I16, 2..))
            && matches!(user, Some(Op::Cast { op: CastOp::SExt, .. }))
            && self.uniformity.is_divergent(pointer)
    }

    /// A volatile access has the widest scope.
    fn cache_bits(&self, space: Space, notes: Notes, atomic: Option<Atomic>, action: Action) -> Flags {
        let scope = atomic.map(|atomic| atomic.scope).or(notes.ordered.then_some(Scope::System));
        match (scope.filter(|&scope| scope >= Scope::Agent), action, self.b.has(Features::GFX940_INSTS)) {
            _ if matches!(space, Space::LDS | Space::REGION) => Flags::empty(),
            (Some(_), Action::Load, false) => Flags::GLC,
            (Some(Scope::System), Action::Atomic(_), true)
            | (Some(Scope::Agent), Action::Load | Action::Store, true) => Flags::SCC,
            (Some(Scope::System), _, true) => Flags::GLC | Flags::SCC,
            _ => Flags::empty(),
        }
    }

    /// For an instruction that writes back or invalidates a cache.
    fn scoped(&self, op: gcnsim_isa::Op, scope: Scope) -> Inst {
        Inst::new(op).flags(self.cache_bits(
            Space::GLOBAL,
            Notes::default(),
            Some(Atomic { ordering: Ordering::Monotonic, scope }),
            Action::Store,
        ))
    }

    /// An atomic access is whole, wherever another lane could tell.
    fn next_piece(&self, space: Space, left: u32, align: u32, atomic: Option<Atomic>) -> u32 {
        if atomic.is_some() && left == 8 && space != Space::PRIVATE { 8 } else { self.piece(space, left, align) }
    }

    pub(super) fn load(&mut self, id: InstId, pointer: Value, align: u32, atomic: Option<Atomic>) -> Result<Parts> {
        let ty = self.func[id].ty;
        let space = self.space(pointer)?;
        let notes = self.notes(id, pointer, atomic.is_some());
        let bytes = self.module.types.store_size(ty) as u32;
        let notes = Notes { unchanging: self.is_unchanging(id, pointer, space), ..notes };
        let is_unchanged = notes.unchanging || space == Space::GLOBAL && !self.memory_changed;
        if !notes.ordered && self.is_uniform(pointer) && is_unchanged {
            if let Some(dwords) = self.launch_bytes(pointer, bytes) {
                return Ok(self.unpack(ty, &dwords));
            }
            if align >= 4 && bytes.is_multiple_of(4) {
                let dwords = self.scalar_load(pointer, bytes)?;
                return Ok(self.unpack(ty, &dwords));
            }
        }
        self.release(atomic.filter(|atomic| atomic.ordering == Ordering::SeqCst));
        let cache_bits = self.cache_bits(space, notes, atomic, Action::Load);
        let mut dwords = Parts::from_elem(ZERO, bytes.div_ceil(4) as usize);
        let mut done = 0;
        while done < bytes {
            let size = self.next_piece(space, bytes - done, align_at(align, done), atomic);
            let mut at = self.locate(pointer, done)?;
            at.flags |= cache_bits;
            let load = Access { signed: self.loads_signed(id.into()), ..access(Action::Load, size) };
            for (part, offset) in self.access(at, load, &[], true, notes)?.into_iter().zip((done..).step_by(4)) {
                self.b.put_bits(&mut dwords, 8 * offset, 8 * size.min(4), part, true);
            }
            done += size;
        }
        self.acquire(atomic);
        Ok(self.unpack(ty, &dwords))
    }

    fn scalar_load(&mut self, pointer: Value, bytes: u32) -> Result<Parts> {
        let limit = if self.b.has(Features::SMEM_BYTE_OFFSET) { 1 << 20 } else { 1 << 10 };
        let mut dwords = Parts::new();
        while let done = 4 * dwords.len() as u32
            && done < bytes
        {
            let (base, added, offset) =
                self.far(pointer, done, |offset| (0..limit).contains(&offset) && offset % 4 == 0);
            let address = self.wide_address(base, added);
            let at = AddressOperands {
                base: Some(self.b.sgprs(&address).into()),
                ..AddressOperands::new(Format::Smem, None, offset)
            };
            dwords.extend(self.access(
                at,
                access(Action::Load, 1 << (bytes - done).min(32).ilog2()),
                &[],
                true,
                Notes::default(),
            )?);
        }
        Ok(dwords)
    }

    pub(super) fn store(
        &mut self,
        id: InstId,
        value: Value,
        pointer: Value,
        align: u32,
        atomic: Option<Atomic>,
    ) -> Result<Parts> {
        let ty = self.ty(value);
        let space = self.space(pointer)?;
        let notes = self.notes(id, pointer, atomic.is_some());
        let bytes = self.module.types.store_size(ty) as u32;
        let parts = self.value(value);
        let dwords = self.pack(ty, &parts);
        self.release(atomic);
        let mut done = 0;
        while done < bytes {
            let size = self.next_piece(space, bytes - done, align_at(align, done), atomic);
            let data: Parts =
                (done..done + size).step_by(4).map(|at| self.b.bits_at(&dwords, 8 * at, 8 * size.min(4))).collect();
            let mut at = self.locate(pointer, done)?;
            at.flags |= self.cache_bits(space, notes, atomic, Action::Store);
            self.access(at, access(Action::Store, size), &data, false, notes)?;
            done += size;
        }
        Ok(Parts::new())
    }

    fn update(
        &mut self,
        id: InstId,
        kind: gcnsim_isa::Atomic,
        pointer: Value,
        operands: &[Value],
        atomic: Atomic,
    ) -> Result<Parts> {
        let ty = self.ty(operands[0]);
        let bytes = self.module.types.store_size(ty) as u32;
        if self.space(pointer)? == Space::PRIVATE || self.module.types.member_count(ty) > 0 {
            return self.unsupported_on("an atomic operation in this address space", ty);
        }
        let data: Parts = operands.iter().flat_map(|&operand| self.value(operand)).collect();
        let mut at = self.locate(pointer, 0)?;
        at.flags |= self.cache_bits(self.space(pointer)?, Notes::default(), Some(atomic), Action::Atomic(kind));
        self.release(Some(atomic));
        let old = self.access(
            at,
            access(Action::Atomic(kind), bytes),
            &data,
            self.is_used(id),
            self.notes(id, pointer, true),
        )?;
        self.acquire(Some(atomic));
        Ok(old)
    }

    pub(super) fn read_modify_write(
        &mut self,
        id: InstId,
        op: RmwOp,
        pointer: Value,
        value: Value,
        atomic: Atomic,
    ) -> Result<Parts> {
        self.update(id, machine_atomic(op)?, pointer, &[value], atomic)
    }

    /// The operands are the new value and the expected one.
    pub(super) fn compare_exchange(
        &mut self,
        id: InstId,
        pointer: Value,
        operands: [Value; 2],
        mut atomic: Atomic,
        failure: Ordering,
    ) -> Result<Parts> {
        if failure.acquires() {
            atomic.ordering = Ordering::SeqCst;
        }
        let mut result = self.update(id, gcnsim_isa::Atomic::CompareSwap, pointer, &operands, atomic)?;
        let expected = self.value(operands[1]);
        let swapped = self.b.compare(Predicate::Eq, false, &result, &expected);
        result.extend(pair(&swapped));
        Ok(result)
    }

    pub(super) fn fence(&mut self, atomic: Atomic) -> Parts {
        self.release(Some(atomic));
        self.acquire(Some(atomic));
        Parts::new()
    }

    /// Within a wavefront memory stays in order, so there a fence only stops accesses from being moved.
    fn drain(&mut self, scope: Scope) {
        let counters = if scope >= Scope::Workgroup { Counters::VM | Counters::LGKM } else { Counters::empty() };
        self.b.push(Inst::pseudo(Kind::Drain(counters)));
    }

    fn release(&mut self, atomic: Option<Atomic>) {
        if let Some(atomic) = atomic.filter(|atomic| atomic.ordering.releases()) {
            let least = if self.b.has(Features::GFX940_INSTS) { Scope::Agent } else { Scope::System };
            if atomic.scope >= least && BufferWbl2.exists_on(self.b.cpu) {
                self.drain(atomic.scope);
                self.b.push(self.scoped(BufferWbl2, atomic.scope));
            }
            self.drain(atomic.scope);
        }
    }

    fn acquire(&mut self, atomic: Option<Atomic>) {
        if let Some(atomic) = atomic.filter(|atomic| atomic.ordering.acquires()) {
            self.drain(atomic.scope);
            for (op, least) in [(BufferInvl2, Scope::System), (BufferWbinvl1, Scope::Agent), (BufferInv, Scope::Agent)]
            {
                if atomic.scope >= least && op.exists_on(self.b.cpu) {
                    self.b.push(self.scoped(op, atomic.scope));
                }
            }
        }
    }
}
