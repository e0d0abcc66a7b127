//! Recognises intrinsics by name, and turns old spellings and mere hints into today's instructions.

use gcnsim_isa::{Diagnostic, MatrixKind, Result};

use super::shorthands::Shorthand;
use crate::*;

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    Plain(Intrinsic),
    /// It means nothing at run time.
    Dropped,
    /// It gives its first operand.
    Identity,
    /// It gives zero, or null.
    Zero,
    /// `llvm.get.rounding`, where nothing can change the mode.
    RoundsToNearest,
    ObjectSize,
    Image(ImageAccess),
    Machine(MachineIntrinsic),
    Shorthand(Shorthand),
    Constrained(Constrained),
    /// From a pointer, or by this buffer intrinsic.
    LoadToLds(Option<Intrinsic>),
    CountLanes(RmwOp),
    MovDpp,
    Atomic(RmwOp),
    /// A buffer intrinsic whose descriptor is a pointer.
    PointerBuffer(Intrinsic),
    /// A buffer intrinsic from before `raw` and `struct`, as its `struct` successor.
    OldBuffer(Intrinsic),
    /// A field of the dispatch packet, by its offset and type.
    Packet(i64, Type),
    FencedBarrier,
    ReadRegister,
    ToHalfBits,
    FromHalfBits,
}

/// The operation of a constrained intrinsic. No exception is ever raised, so it differs only by what it assumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constrained {
    Binary(BinOp),
    Cast(CastOp),
    Compare,
    Intrinsic(Intrinsic),
}

impl Known {
    /// Whether the call that is built has the operands of the text, in their places.
    pub fn keeps_operands(self) -> bool {
        use Intrinsic::{LifetimeEnd, LifetimeStart, Trap};
        matches!(self, Known::Plain(intrinsic) if !matches!(intrinsic, LifetimeStart | LifetimeEnd | Trap))
    }
}

pub fn recognize(name: &str) -> Option<Known> {
    let whole = name.strip_prefix("llvm.")?;
    let mut stem = whole;
    loop {
        match recognize_stem(stem) {
            // As in `interp.p1.f16`, what looks like a type is a part of another name.
            Some(Known::Plain(intrinsic)) if stem != whole && !intrinsic.is_overloaded() => return None,
            Some(Known::Shorthand(Shorthand::Dot(_))) if stem != whole => return None,
            Some(known) => return Some(known),
            None => {}
        }
        // The pointee in an old suffix may have dots of its own.
        let (shorter, suffix) = stem.rsplit_once('.')?;
        let is_type = suffix.trim_start_matches(['v', 'i', 'b', 'f', 'p']).starts_with(|c: char| c.is_ascii_digit());
        if !is_type && !suffix.starts_with("sl_") && !shorter.contains("s_") {
            return None;
        }
        stem = shorter;
    }
}

fn recognize_stem(stem: &str) -> Option<Known> {
    use Intrinsic::*;
    let axis =
        |prefix| stem.strip_prefix(prefix).and_then(|axis| ["x", "y", "z"].iter().position(|name| *name == axis));
    let buffer = |family, action| Intrinsic::from_name(&format!("amdgcn.{family}.buffer.{action}"));
    // A load that is marked as atomic is only kept from moving.
    let by_vector = stem.replace(".ptr.", ".").replace(".atomic.buffer.", ".buffer.").replace(".async.lds", ".lds");
    Some(match stem {
        "dbg.declare"
        | "dbg.value"
        | "dbg.label"
        | "dbg.assign"
        | "dbg.addr"
        | "experimental.noalias.scope.decl"
        | "donothing"
        | "sideeffect"
        | "fake.use"
        | "var.annotation"
        | "invariant.end"
        | "prefetch"
        | "pseudoprobe"
        | "stackrestore"
        | "amdgcn.sched.barrier"
        | "amdgcn.sched.group.barrier"
        | "amdgcn.s.dcache.wb"
        | "amdgcn.s.dcache.wb.vol"
        | "amdgcn.s.dcache.inv.vol"
        | "amdgcn.buffer.wbinvl1.sc"
        | "amdgcn.s.incperflevel"
        | "amdgcn.s.decperflevel"
        | "amdgcn.s.ttracedata"
        | "amdgcn.unreachable"
        | "amdgcn.asyncmark"
        | "amdgcn.wait.asyncmark"
        | "amdgcn.iglp.opt" => Known::Dropped,
        "expect"
        | "expect.with.probability"
        | "annotation"
        | "ptr.annotation"
        | "launder.invariant.group"
        | "strip.invariant.group" => Known::Identity,
        "invariant.start"
        | "is.constant"
        | "stacksave"
        | "returnaddress"
        | "frameaddress"
        | "allow.runtime.check"
        | "allow.ubsan.check"
        | "experimental.convergence.entry"
        | "experimental.convergence.anchor"
        | "experimental.convergence.loop" => Known::Zero,
        "get.rounding" | "flt.rounds" => Known::RoundsToNearest,
        "readsteadycounter" => Known::Plain(ReadCycleCounter),
        "amdgcn.wwm" => Known::Plain(StrictWwm),
        "amdgcn.global.load.lds"
        | "amdgcn.load.to.lds"
        | "amdgcn.global.load.async.lds"
        | "amdgcn.load.async.to.lds" => Known::LoadToLds(None),
        "amdgcn.ds.append" => Known::CountLanes(RmwOp::Add),
        "amdgcn.ds.consume" => Known::CountLanes(RmwOp::Sub),
        "objectsize" => Known::ObjectSize,
        "memcpy.inline" => Known::Plain(Memcpy),
        "memset.inline" => Known::Plain(Memset),
        "ubsantrap" => Known::Plain(Trap),
        "amdgcn.ldexp" | "AMDGPU.ldexp" => Known::Plain(Ldexp),
        "amdgcn.alignbit" => Known::Plain(Fshr),
        "amdgcn.live.mask" => Known::Plain(PsLive),
        "amdgcn.mov.dpp" => Known::MovDpp,
        "amdgcn.atomic.inc" => Known::Atomic(RmwOp::UIncWrap),
        "amdgcn.atomic.dec" => Known::Atomic(RmwOp::UDecWrap),
        "amdgcn.ds.fadd" | "amdgcn.global.atomic.fadd" | "amdgcn.flat.atomic.fadd" => Known::Atomic(RmwOp::FAdd),
        "amdgcn.ds.fmin" | "amdgcn.global.atomic.fmin" | "amdgcn.flat.atomic.fmin" => Known::Atomic(RmwOp::FMin),
        "amdgcn.ds.fmax" | "amdgcn.global.atomic.fmax" | "amdgcn.flat.atomic.fmax" => Known::Atomic(RmwOp::FMax),
        "AMDGPU.barrier.local" | "AMDGPU.barrier.global" => Known::FencedBarrier,
        "read_register" | "read_volatile_register" => Known::ReadRegister,
        "convert.to.fp16" => Known::ToHalfBits,
        "convert.from.fp16" => Known::FromHalfBits,
        _ if let Some(intrinsic) = Intrinsic::from_name(stem) => Known::Plain(intrinsic),
        _ if let Some(intrinsic) = stem.strip_prefix("amdgcn.").and_then(MachineIntrinsic::from_name) => {
            Known::Machine(intrinsic)
        }
        _ if let Some(shorthand) = Shorthand::from_name(stem) => Known::Shorthand(shorthand),
        _ if let Some(axis) = axis("r600.read.tidig.") => Known::Plain([WorkitemIdX, WorkitemIdY, WorkitemIdZ][axis]),
        _ if let Some(axis) = axis("r600.read.tgid.") => Known::Plain([WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ][axis]),
        _ if let Some(axis) = axis("r600.read.local.size.") => Known::Packet(4 + 2 * axis as i64, Type::I16),
        _ if let Some(axis) = axis("r600.read.global.size.") => Known::Packet(12 + 4 * axis as i64, Type::I32),
        _ if let Some(action) = stem.strip_prefix("amdgcn.buffer.") => Known::OldBuffer(buffer("struct", action)?),
        _ if let Some(load) = by_vector.strip_suffix(".lds") => Known::LoadToLds(Some(Intrinsic::from_name(load)?)),
        _ if stem.contains("buffer.") => Known::PointerBuffer(Intrinsic::from_name(&by_vector)?),
        _ if let Some(name) = stem.strip_prefix("amdgcn.image.") => Known::Image(ImageAccess::from_name(name)?),
        _ if let Some(name) = stem.strip_prefix("experimental.constrained.") => Known::Constrained(match name {
            "fcmp" | "fcmps" => Constrained::Compare,
            _ if let Some(op) = BinOp::from_name(name) => Constrained::Binary(op),
            _ if let Some(op) = CastOp::from_name(name) => Constrained::Cast(op),
            _ => Constrained::Intrinsic(Intrinsic::from_name(name)?),
        }),
        _ => {
            let action = stem.strip_prefix("experimental.vector.reduce.")?.trim_start_matches("v2.");
            Known::Plain(Intrinsic::from_name(&format!("vector.reduce.{action}"))?)
        }
    })
}

/// A call as the text has it.
pub struct OldCall {
    pub args: Vec<Value>,
    pub params: Vec<ParamAttrs>,
    pub ty: Type,
    pub flags: Flags,
}

/// Builds what must precede the call, and gives the instruction that takes its place.
pub fn upgrade(b: &mut Builder, known: Known, call: OldCall) -> Result<Option<Inst>> {
    let OldCall { ref args, ty, flags, .. } = call;
    let copy = |value| Op::Cast { op: CastOp::Bitcast, value };
    let op = match (known, &args[..]) {
        _ if let Some(data) = data_beside_status(b, known, ty) => {
            let mut args = call.args;
            if let Known::Image(access) = known
                && let Some(control) = args.get_mut(access.operands().fail_control)
            {
                *control = b.i32(0);
            }
            let Some(load) = upgrade(b, known, OldCall { args, ty: data, ..call })? else { return Ok(None) };
            // Every page is resident, so the status is zero.
            Op::InsertValue { aggregate: b.zero(ty), element: b.push(load.op, data), indices: vec![0] }
        }
        (Known::Plain(intrinsic @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)), &[.., pointer]) => {
            let Some(alloca) = alloca_behind(b.function(), pointer) else { return Ok(None) };
            Op::Intrinsic { intrinsic, args: vec![alloca] }
        }
        (Known::Plain(intrinsic), _) => {
            let op = Op::Intrinsic { intrinsic, args: todays_operands(b, intrinsic, call) };
            return Ok(Some(Inst { flags, ..Inst::new(op, ty) }));
        }
        (Known::Dropped, _) => return Ok(None),
        (Known::Identity, &[value, ..]) => copy(value),
        (Known::Zero, _) => Op::Freeze(b.zero(ty)),
        (Known::RoundsToNearest, _) => copy(b.i32(1)),
        (Known::Image(access), _) => Op::Image { access, args: call.args },
        (Known::Machine(intrinsic), &[.., a_scale, _, b_scale])
            if intrinsic.kind() == Some(MatrixKind::Scaled)
                && [a_scale, b_scale].map(|it| b.as_int(it)) == [Some(0); 2] =>
        {
            Op::Machine { intrinsic: intrinsic.unscaled(), args: call.args }
        }
        (Known::Machine(intrinsic), _) => Op::Machine { intrinsic, args: call.args },
        (Known::Shorthand(shorthand), _) if let Some(op) = shorthand.expand(b, args, ty) => op,
        (Known::Constrained(operation), _) if let Some(op) = unconstrained(b, operation, args) => {
            return Ok(Some(Inst { flags: flags & op.allowed_flags(), ..Inst::new(op, ty) }));
        }
        (Known::LoadToLds(buffer), _) => {
            let args: Vec<Value> = args.iter().map(|&arg| descriptor_as_vector(b, arg)).collect();
            super::lds_intrinsics::load_to_lds(b, buffer, &args)?
        }
        (Known::CountLanes(op), &[pointer, _]) => super::lds_intrinsics::count_lanes(b, op, pointer),
        (Known::ObjectSize, &[_, least, ..]) if b.types.int_bits(ty).is_some() => {
            let size = if b.as_int(least) == Some(1) { 0 } else { -1 };
            copy(b.int(ty, size))
        }
        (Known::MovDpp, _) => {
            Op::Intrinsic { intrinsic: Intrinsic::UpdateDpp, args: [&[b.poison(ty)], &args[..]].concat() }
        }
        (Known::Atomic(op), &[pointer, value, ..]) => {
            let align = b.types.store_size(ty).next_power_of_two().min(16) as u32;
            Op::AtomicRmw {
                op,
                pointer,
                value,
                align,
                atomic: Atomic { ordering: Ordering::SeqCst, scope: Scope::Agent },
            }
        }
        (Known::PointerBuffer(intrinsic), _) => {
            Op::Intrinsic { intrinsic, args: args.iter().map(|&arg| descriptor_as_vector(b, arg)).collect() }
        }
        (Known::OldBuffer(intrinsic), _) => old_buffer(b, intrinsic, args),
        (Known::Packet(offset, field), []) => {
            let packet = b.intrinsic(Intrinsic::DispatchPtr, Type::PTR_CONSTANT, &[]);
            let address = b.ptr_add_imm(packet, offset);
            let value = b.load(field, address, 2);
            copy(b.resize(value, Type::I32, false))
        }
        (Known::FencedBarrier, []) => {
            let fence = |ordering| Op::Fence(Atomic { ordering, scope: Scope::Workgroup });
            b.push(fence(Ordering::Release), Type::VOID);
            b.intrinsic(Intrinsic::SBarrier, Type::VOID, &[]);
            fence(Ordering::Acquire)
        }
        (Known::ReadRegister, &[register]) => copy(read_exec(b, register)?),
        (Known::ToHalfBits, &[value]) => copy(b.cast(CastOp::FpTrunc, value, Type::HALF)),
        (Known::FromHalfBits, &[bits]) => Op::Cast { op: CastOp::FpExt, value: b.bitcast(bits, Type::HALF) },
        _ => return Err(Diagnostic::new("these operands do not fit the intrinsic")),
    };
    Ok(Some(Inst::new(op, ty)))
}

/// The type of the data, for a load that also says whether its pages are resident.
fn data_beside_status(module: &Module, known: Known, ty: Type) -> Option<Type> {
    let can_ask = match known {
        Known::Plain(intrinsic) | Known::PointerBuffer(intrinsic) => intrinsic.buffer_access().is_some(),
        _ => matches!(known, Known::Image(_)),
    };
    if can_ask { module.types.member_at(ty, &[0]) } else { None }
}

fn unconstrained(b: &mut Builder, operation: Constrained, all: &[Value]) -> Option<Op> {
    let word = |&arg: &Value| match b.as_constant(arg)? {
        Constant::Other(text) => text.split('"').nth(1).map(str::to_owned),
        _ => None,
    };
    let words: Vec<String> = all.iter().filter_map(word).collect();
    let args = &all[..all.len() - words.len()];
    // The mode is promised, not set.
    if words.iter().any(|word| word.strip_prefix("round.").is_some_and(|mode| !matches!(mode, "tonearest" | "dynamic")))
    {
        let never = b.bool(false);
        b.intrinsic(Intrinsic::Assume, Type::VOID, &[never]);
    }
    Some(match (operation, args) {
        (Constrained::Binary(op), &[lhs, rhs]) => Op::Binary { op, lhs, rhs },
        (Constrained::Cast(op), &[value]) => Op::Cast { op, value },
        (Constrained::Compare, &[lhs, rhs]) => {
            Op::FCmp { predicate: FloatPredicate::from_name(words.first()?)?, lhs, rhs }
        }
        (Constrained::Intrinsic(intrinsic), _) => Op::Intrinsic { intrinsic, args: args.to_vec() },
        _ => return None,
    })
}

/// A lifetime marker once took any pointer, and now takes only the alloca itself.
fn alloca_behind(func: &Function, pointer: Value) -> Option<Value> {
    const MAX_CASTS: usize = 4;
    let op = |value| if let Value::Inst(id) = value { Some(&func[id].op) } else { None };
    let source = |&cast: &Value| if let Op::Cast { value, .. } = *op(cast)? { Some(value) } else { None };
    let mut chain = std::iter::successors(Some(pointer), source).take(MAX_CASTS + 1);
    chain.find(|&value| matches!(op(value), Some(Op::Alloca { .. })))
}

fn todays_operands(b: &mut Builder, intrinsic: Intrinsic, call: OldCall) -> Vec<Value> {
    let OldCall { mut args, params, .. } = call;
    match (intrinsic, args.len()) {
        (Intrinsic::Trap, 1) => drop(args.remove(0)),
        (Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset, count @ (4 | 5)) => {
            let shared = (count == 5).then(|| args.remove(3)).and_then(|align| u32::try_from(b.as_int(align)?).ok());
            let pointers = if intrinsic == Intrinsic::Memset { 1 } else { 2 };
            for param in &params[..pointers] {
                args.push(b.i32(param.align.or(shared).filter(|align| align.is_power_of_two()).unwrap_or(1)));
            }
        }
        (Intrinsic::MakeBufferRsrc, 4) => args[2] = b.resize(args[2], Type::I64, false),
        _ => {}
    }
    args
}

fn descriptor_as_vector(b: &mut Builder, value: Value) -> Value {
    if b.ty(value) != Type::PTR_BUFFER_RESOURCE {
        return value;
    }
    let bits = b.cast(CastOp::PtrToInt, value, Type::I128);
    let vector = b.types.vector(Type::I32, 4);
    b.bitcast(bits, vector)
}

/// Its operands were the data, the descriptor, the index, the offset and the cache bits; an index of 0 was none.
fn old_buffer(b: &mut Builder, indexed: Intrinsic, args: &[Value]) -> Op {
    let index = indexed.buffer_access().map_or(0, BufferAccess::descriptor) + 1;
    let mut args: Vec<Value> = args.iter().copied().take(index + 2).chain([b.i32(0); 2]).collect();
    match Intrinsic::from_name(&indexed.name().replace("struct", "raw")) {
        Some(intrinsic) if args.get(index).and_then(|&index| b.as_int(index)) == Some(0) => {
            args.remove(index);
            Op::Intrinsic { intrinsic, args }
        }
        _ => Op::Intrinsic { intrinsic: indexed, args },
    }
}

/// EXEC, or a half of it, is the only register that has a meaning in the IR. Gives its shift and its type.
fn exec_part(module: &Module, register: Value) -> Option<(i128, Type)> {
    let Constant::Other(text) = module.as_constant(register)? else { return None };
    match text.split('"').nth(1)? {
        "exec" => Some((0, Type::I64)),
        "exec_lo" => Some((0, Type::I32)),
        "exec_hi" => Some((32, Type::I32)),
        _ => None,
    }
}

pub fn names_exec(module: &Module, args: &[Value]) -> bool {
    args.first().is_some_and(|&register| exec_part(module, register).is_some())
}

fn read_exec(b: &mut Builder, register: Value) -> Result<Value> {
    let (shift, ty) = exec_part(b, register).ok_or_else(|| Diagnostic::new("a register is named by metadata"))?;
    let all = b.bool(true);
    let mask = b.intrinsic(Intrinsic::Ballot, Type::I64, &[all]);
    let shifted = b.binary_imm(BinOp::LShr, mask, shift);
    Ok(b.resize(shifted, ty, false))
}
