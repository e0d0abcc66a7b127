//! Pointers: their arithmetic, casts between address spaces, and how each kind of memory instruction addresses them.

use gcnsim_ir::{BinOp, CastOp, GlobalId, InstId, Op, Space, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Features, Flags, Format, Operand, Predicate, Result, Special, WAVE_LANES};
use gcnsim_launch::abi::queue;

use super::arithmetic::Shift;
use super::builder::{ONES, Pair, Part, Part::Const, Parts, ZERO, any_vector, pair, wide};
use super::flow::graph::NodeId;
use super::plan::Input;
use super::selector::{Selector, unsupported};
use crate::mir::convention::{FRAME_ALIGN, MAX_BUFFER_OFFSET, SCRATCH_DESCRIPTOR, STACK_POINTER, stack_scale};
use crate::mir::{Arg, Bank, Inst, Kind, Slice};

/// How far a chain of pointer additions is followed.
const LONGEST_CHAIN: usize = 8;
/// The last dword of a descriptor for plain access on gfx6: any data format but the invalid one.
const PLAIN_FORMAT: u32 = 0xf000;

/// The operands of a memory instruction that say where it goes.
#[derive(Clone, Copy)]
pub struct AddressOperands {
    pub format: Format,
    pub address: Option<Slice>,
    pub base: Option<Arg>,
    pub scalar_offset: Option<Arg>,
    pub offset: i32,
    pub flags: Flags,
    /// Of a typed buffer access: 4 bits, and above them the number format.
    pub data_format: Option<u8>,
}

impl AddressOperands {
    pub fn new(format: Format, address: Option<Slice>, offset: i32) -> Self {
        let scalar_offset = (format == Format::Mubuf).then_some(Operand::Integer(0).into());
        AddressOperands { format, address, base: None, scalar_offset, offset, flags: Flags::empty(), data_format: None }
    }
}

impl Selector<'_> {
    pub(super) fn space(&self, pointer: Value) -> Result<Space> {
        match self.module.types.space(self.ty(pointer)) {
            Some(Space(space @ 7..)) => unsupported(format!("an access to address space {space}")),
            Some(space) => Ok(space),
            None => unsupported("an access through a vector of pointers"),
        }
    }

    pub(super) fn pointer_add(&mut self, base: Value, offset: Value) -> Result<Parts> {
        self.space(base)?;
        let base = self.value(base);
        let offset = self.extended(offset, base.len(), true);
        Ok(match base[..] {
            [base] => Parts::from_elem(self.b.add(base, offset[0]), 1),
            _ => self.b.add64(pair(&base), pair(&offset))[..].into(),
        })
    }

    /// The count of an `alloca` that makes one object of a known size.
    pub(super) fn fixed_count(&self, node: NodeId, count: Value) -> Option<u128> {
        if self.graph.nodes[node].cycle.is_none() { self.module.as_int(count) } else { None }
    }

    /// Makes an object past the end of the frame. All lanes get as much as the one that asks for most.
    fn grow_frame(&mut self, allocated: Type, count: Value, align: u32) -> Parts {
        let grown = self.grown.expect("a function with such an alloca counts its growth");
        let size = Const(self.module.types.size(allocated).try_into().unwrap_or(u32::MAX));
        let own = self.extended(count, 1, false)[0];
        let most = if own.is_vector() { self.reduce(SMaxU32, 0, own) } else { own };
        let b = &mut self.b;
        let end = b.define(Bank::Scalar, 1, Inst::pseudo(Kind::FrameEnd))[0];
        let before = b.copied(Bank::Scalar, &[Part::Cell(grown)]);
        let top = b.add(end, Part::Cell(before));
        let lane_shift = Const(stack_scale(b.cpu).ilog2());
        let slack = align.saturating_sub(FRAME_ALIGN);
        let start = b.shift(Shift::Right, top, lane_shift);
        let start = b.add(start, Const(slack));
        let address = b.and(start, Const(!(align - 1)));
        let bytes = b.mul(most, size);
        let bytes = b.add(bytes, Const(slack + FRAME_ALIGN - 1));
        let bytes = b.and(bytes, Const(!(FRAME_ALIGN - 1)));
        let wave_bytes = b.shift(Shift::Left, bytes, lane_shift);
        let after = b.add(Part::Cell(before), wave_bytes);
        b.assign(grown, &[after]);
        Parts::from_elem(address, 1)
    }

    pub(super) fn alloca(&mut self, id: InstId, allocated: Type, count: Value, align: u32) -> Result<Parts> {
        let Some(count) = self.fixed_count(self.node, count) else {
            return Ok(self.grow_frame(allocated, count, align));
        };
        let bytes = self.module.types.size(allocated).saturating_mul(count.try_into().unwrap_or(u64::MAX)).max(1);
        if self.func.is_entry() {
            let offset = self.b.code.reserve(bytes, align);
            self.slots.insert(id, offset);
            return Ok(Parts::from_elem(Const(offset), 1));
        }
        let slack = align.saturating_sub(FRAME_ALIGN);
        let offset = self.b.code.reserve(bytes.saturating_add(slack.into()), align.min(FRAME_ALIGN));
        self.slots.extend((slack == 0).then_some((id, offset)));
        let shift = Operand::Integer(stack_scale(self.b.cpu).ilog2() as i8);
        let per_lane = Inst::new(SLshrB32).src(0, STACK_POINTER).src(1, shift);
        let frame = self.b.define(Bank::Scalar, 1, per_lane)[0];
        let frame = self.b.bounded(frame, u64::from(u32::MAX) / WAVE_LANES as u64);
        let address = self.b.add(frame, Const(offset.wrapping_add(slack)));
        Ok(Parts::from_elem(if slack > 0 { self.b.and(address, Const(!(align - 1))) } else { address }, 1))
    }

    /// A 32-bit value as a part plus a constant.
    pub(super) fn displacement(&mut self, value: Value) -> (Part, u32) {
        match value {
            Value::Inst(id) if self.definition(value).is_some() && self.displaced.contains_key(&id) => {
                self.displaced[&id]
            }
            _ => match self.dword(value) {
                Const(bits) => (ZERO, bits),
                part => (part, 0),
            },
        }
    }

    /// Computes a 32-bit result again without its constant terms, in case an access can take those as its offset.
    pub(super) fn note_displacement(&mut self, id: InstId) {
        let inst = &self.func[id];
        if self.module.types.bits(inst.ty) != 32 || self.module.types.member_count(inst.ty) > 0 {
            return;
        }
        let (op, lhs, rhs) = match inst.op {
            Op::Gep { base, ref indices, .. } if self.ty(indices[0]) == Type::I32 => (BinOp::Add, base, indices[0]),
            Op::Binary { op: BinOp::Or, lhs, rhs } if inst.flags.has(gcnsim_ir::Flags::DISJOINT) => {
                (BinOp::Add, lhs, rhs)
            }
            Op::Binary { op: op @ (BinOp::Add | BinOp::Sub | BinOp::Shl | BinOp::Mul), lhs, rhs } => (op, lhs, rhs),
            _ => return,
        };
        let displaced = match (op, self.displacement(lhs), self.displacement(rhs)) {
            (_, (_, 0), (_, 0)) => return,
            (BinOp::Add, (a, first), (b, second)) => (self.b.add(a, b), first.wrapping_add(second)),
            (BinOp::Sub, (a, first), (b, second)) if a != ZERO => (self.b.sub(a, b), first.wrapping_sub(second)),
            (BinOp::Shl, (a, first @ 1..), (ZERO, by @ ..32)) => (self.b.shift(Shift::Left, a, Const(by)), first << by),
            (BinOp::Mul, (a, first @ 1..), (ZERO, by)) => (self.b.mul(a, Const(by)), first.wrapping_mul(by)),
            _ => return,
        };
        self.displaced.insert(id, displaced);
    }

    /// A 32-bit address plus `extra`, as a part and an offset of at most `limit`. With `checked`, the hardware tests
    /// the part alone against the range, so it must not be negative.
    pub(super) fn near(&mut self, address: Value, extra: u32, limit: u32, checked: bool) -> (Part, i32) {
        let (base, offset) = self.displacement(address);
        let offset = offset.wrapping_add(extra);
        match base {
            _ if offset <= limit && (!checked || self.b.bound(base) >> 31 == 0) => (base, offset as i32),
            // What is accessed starts at the whole address, so that is not negative.
            _ if extra <= limit => (self.dword(address), extra as i32),
            _ => {
                let whole = self.dword(address);
                (self.b.add(whole, Const(extra)), 0)
            }
        }
    }

    /// A pointer without the constants that were last added to it.
    pub(super) fn peel(&self, mut pointer: Value) -> (Value, i64) {
        let mut offset = 0i64;
        for _ in 0..LONGEST_CHAIN {
            let Some(Op::Gep { base, indices, .. }) = self.definition(pointer) else { break };
            let Some(step) = self.module.as_signed(indices[0]) else { break };
            pointer = *base;
            offset = offset.wrapping_add(step as i64);
        }
        (pointer, offset)
    }

    /// What a pointer was computed from.
    pub(super) fn root(&self, mut pointer: Value) -> Value {
        for _ in 0..LONGEST_CHAIN {
            let Value::Inst(id) = pointer else { break };
            let (Op::Gep { base, .. } | Op::Cast { op: CastOp::AddrSpaceCast, value: base }) = self.func[id].op else {
                break;
            };
            pointer = base;
        }
        pointer
    }

    pub(super) fn lds_variable(&self, pointer: Value) -> Option<GlobalId> {
        self.module.as_global(self.root(pointer)).filter(|&global| self.module[global].space == Space::LDS)
    }

    /// A 64-bit address plus `extra`, as a pointer and an offset that `fits`, and with what must be added to that.
    pub(super) fn far(&mut self, pointer: Value, extra: u32, fits: impl Fn(i64) -> bool) -> (Value, u32, i32) {
        let (base, offset) = self.peel(pointer);
        let offset = offset.wrapping_add(extra.into());
        match () {
            () if fits(offset) && self.width(self.ty(pointer)) == 2 => (base, 0, offset as i32),
            () if fits(extra.into()) => (pointer, 0, extra as i32),
            () => (pointer, extra, 0),
        }
    }

    pub(super) fn wide_address(&mut self, pointer: Value, added: u32) -> Pair {
        let address = pair(&self.extended(pointer, 2, false));
        self.b.add64(address, wide(added.into()))
    }

    /// A pointer as a base in SGPRs and an index in VGPRs, if it is such a sum.
    fn indexed(&mut self, pointer: Value) -> Option<(Value, Pair, Pair)> {
        let Some(Op::Gep { base, indices, .. }) = self.definition(pointer) else { return None };
        let parts = self.value(*base);
        let index = self.value(indices[0]);
        (parts.len() == 2 && index.len() == 2 && !any_vector(&parts) && any_vector(&index))
            .then(|| (*base, pair(&parts), pair(&index)))
    }

    /// Where `extra` bytes past a pointer are.
    pub(super) fn locate(&mut self, pointer: Value, extra: u32) -> Result<AddressOperands> {
        let has_flat = self.b.has(Features::FLAT_ADDRESS_SPACE);
        Ok(match self.space(pointer)? {
            Space::LDS => {
                let (base, offset) =
                    self.near(pointer, extra, u16::MAX.into(), !self.b.has(Features::USABLE_DS_OFFSET));
                AddressOperands::new(Format::Ds, Some(self.b.vgprs(&[base])), offset)
            }
            Space::REGION => {
                let address = self.dword(pointer);
                let address = self.b.add(address, Const(extra));
                AddressOperands {
                    flags: Flags::GDS,
                    ..AddressOperands::new(Format::Ds, Some(self.b.vgprs(&[address])), 0)
                }
            }
            Space::PRIVATE => {
                let (base, offset) = self.near(pointer, extra, MAX_BUFFER_OFFSET, true);
                let address = (base != ZERO).then(|| self.b.vgprs(&[base]));
                if self.b.has(Features::ARCHITECTED_FLAT_SCRATCH) {
                    return Ok(AddressOperands::new(Format::Scratch, address, offset));
                }
                let flags = if address.is_some() { Flags::OFFEN } else { Flags::empty() };
                AddressOperands {
                    base: Some(SCRATCH_DESCRIPTOR.into()),
                    flags,
                    ..AddressOperands::new(Format::Mubuf, address, offset)
                }
            }
            Space::FLAT if !has_flat => return unsupported("an access through a flat pointer on gfx6"),
            _ if !has_flat => self.locate_by_descriptor(pointer, extra),
            space if space != Space::FLAT && self.b.has(Features::FLAT_GLOBAL_INSTS) => {
                self.locate_global(pointer, extra)
            }
            // No offset is folded: the base alone decides which memory a flat access goes to.
            _ => {
                let address = self.wide_address(pointer, extra);
                AddressOperands::new(Format::Flat, Some(self.b.vgprs(&address)), 0)
            }
        })
    }

    fn locate_global(&mut self, pointer: Value, extra: u32) -> AddressOperands {
        let (pointer, added, offset) = self.far(pointer, extra, |offset| (-4096..4096).contains(&offset));
        let address = self.wide_address(pointer, added);
        let (base, index) = match self.indexed(pointer) {
            Some((_, base, [index, ZERO])) if added == 0 => (base, index),
            _ if !any_vector(&address) => (address, ZERO),
            _ => return AddressOperands::new(Format::Global, Some(self.b.vgprs(&address)), offset),
        };
        AddressOperands {
            base: Some(self.b.sgprs(&base).into()),
            ..AddressOperands::new(Format::Global, Some(self.b.vgprs(&[index])), offset)
        }
    }

    fn locate_by_descriptor(&mut self, pointer: Value, extra: u32) -> AddressOperands {
        let (pointer, added, offset) =
            self.far(pointer, extra, |offset| (0..=MAX_BUFFER_OFFSET.into()).contains(&offset));
        // A descriptor holds 48 bits of its base, which an argument is sure to fit.
        let (base, index) = match self.indexed(pointer) {
            Some((Value::Arg(_), base, index)) if added == 0 => (base, index),
            _ => ([ZERO; 2], self.wide_address(pointer, added)),
        };
        let descriptor = self.b.sgprs(&[base[0], base[1], ZERO, Const(PLAIN_FORMAT)]);
        let location = AddressOperands::new(Format::Mubuf, Some(self.b.vgprs(&index)), offset);
        AddressOperands { base: Some(descriptor.into()), flags: Flags::ADDR64, ..location }
    }

    /// The high half of the flat addresses of LDS or private memory.
    pub(super) fn aperture(&mut self, space: Space) -> Part {
        let (special, offset) = match space {
            Space::LDS => (Special::SharedBase, queue::SHARED_APERTURE),
            _ => (Special::PrivateBase, queue::PRIVATE_APERTURE),
        };
        if self.b.has(Features::APERTURE_REGS) {
            return self.b.define(Bank::Scalar, 2, Inst::new(SMovB64).src(0, Operand::from(special)))[1];
        }
        let queue = pair(&self.inputs[&Input::QueuePtr]);
        self.preloaded(queue, offset as u32 / 4)
    }

    pub(super) fn space_cast(&mut self, value: Value, to: Type, may_be_null: bool) -> Result<Parts> {
        let types = &self.module.types;
        let (Some(from), Some(to)) = (types.space(self.ty(value)), types.space(to)) else {
            return self.unsupported_on("addrspacecast", to);
        };
        let is_wide = |space: Space| space.pointer_bits() == 64;
        let parts = self.value(value);
        let (null_before, cast, null): (&[Part], Parts, &[Part]) = match (from, to) {
            _ if from == to || is_wide(from) && is_wide(to) => return Ok(parts),
            (Space::CONSTANT_32, _) if is_wide(to) => return Ok(self.extended(value, 2, false)),
            (_, Space::CONSTANT_32) if is_wide(from) => return Ok(parts[..1].into()),
            (Space::LDS | Space::PRIVATE, Space::FLAT) => {
                (&[ONES], [parts[0], self.aperture(from)][..].into(), &[ZERO; 2])
            }
            (Space::FLAT, Space::LDS | Space::PRIVATE) => (&[ZERO; 2], parts[..1].into(), &[ONES]),
            _ => return unsupported(format!("a cast from address space {} to {}", from.0, to.0)),
        };
        if !may_be_null || parts.len() == 1 && self.b.bound(parts[0]) < u32::MAX {
            return Ok(cast);
        }
        let is_null = self.b.compare(Predicate::Eq, false, &parts, null_before);
        Ok(self.b.choose(is_null, self.is_uniform(value), null, &cast))
    }

    /// The most bytes that one instruction may move, of `left` bytes that have this alignment.
    pub(super) fn piece(&self, space: Space, left: u32, align: u32) -> u32 {
        let wide = self.b.has(Features::CI_INSTS);
        let most = match space {
            _ if align < 4 => align,
            Space::PRIVATE => 4,
            Space::FLAT if self.plan.flat_scratch => 4,
            Space::LDS | Space::REGION | Space::FLAT => align.min(if wide { 16 } else { 8 }),
            _ => 16,
        };
        if left / 4 == 3 && most == 16 && wide { 12 } else { 1 << left.min(most).ilog2() }
    }
}
