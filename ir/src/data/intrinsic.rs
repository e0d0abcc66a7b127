//! The intrinsics that gcnsim knows, in one table: name, signature and effects.
//!
//! A signature lists the result and then the parameters. Its open types, in order, make the suffix of the name.

use super::{Space, Type, TypeKind, Types};

/// What a signature asks of one type.
#[derive(Clone, Copy, Debug)]
enum Slot {
    Is(Type),
    /// An open type: an integer or a vector of them.
    Int,
    /// An open type: a float or a vector of them.
    Float,
    /// An open type: a pointer or a vector of them.
    Ptr,
    Any,
    /// The same as the open type with this number.
    Same(usize),
    /// `i1`, in the shape of that open type.
    Bools(usize),
    /// The element of that open type, which is a vector.
    Element(usize),
    Vector(Type, u32),
    Pair(&'static Slot, &'static Slot),
    /// A constant of this type.
    Imm(Type),
}
use Slot::*;

const VOID: Slot = Is(Type::VOID);
const I1: Slot = Is(Type::I1);
const I8: Slot = Is(Type::I8);
const I16: Slot = Is(Type::I16);
const I32: Slot = Is(Type::I32);
const I64: Slot = Is(Type::I64);
const F32: Slot = Is(Type::FLOAT);
const FLAT: Slot = Is(Type::PTR_FLAT);
const CONSTANT: Slot = Is(Type::PTR_CONSTANT);
const DESCRIPTOR: Slot = Vector(Type::I32, 4);
const IMM1: Slot = Imm(Type::I1);
const IMM32: Slot = Imm(Type::I32);
const T: Slot = Same(0);
const OVERFLOW: Slot = Pair(&Int, &Bools(0));

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// A function of its operands and of the work-item's place in the launch.
    Pure,
    /// Also depends on which lanes execute it together.
    CrossLane,
    Reads,
    Acts,
    /// Acts, and depends on which lanes execute it together.
    ActsTogether,
}

macro_rules! intrinsics {
    ($($effect:ident { $($(#[$meta:meta])* $variant:ident $name:literal [$($slot:expr),+],)* })*) => {
        super::keywords! {
            /// Operands are those of LLVM 22. `name` leaves out `llvm.` and the type suffix.
            Intrinsic { $($($(#[$meta])* $variant $name,)*)* }
        }

        impl Intrinsic {
            fn row(self) -> (Effect, &'static [Slot]) {
                match self {
                    $($(Intrinsic::$variant => (Effect::$effect, &[$($slot),+]),)*)*
                }
            }
        }
    };
}

intrinsics! {
    Pure {
        Abs "abs" [Int, T, IMM1],
        SMax "smax" [Int, T, T],
        SMin "smin" [Int, T, T],
        UMax "umax" [Int, T, T],
        UMin "umin" [Int, T, T],
        SCmp "scmp" [Int, Int, Same(1)],
        UCmp "ucmp" [Int, Int, Same(1)],
        Ctpop "ctpop" [Int, T],
        Ctlz "ctlz" [Int, T, IMM1],
        Cttz "cttz" [Int, T, IMM1],
        Bswap "bswap" [Int, T],
        Bitreverse "bitreverse" [Int, T],
        Fshl "fshl" [Int, T, T, T],
        Fshr "fshr" [Int, T, T, T],
        SAddSat "sadd.sat" [Int, T, T],
        UAddSat "uadd.sat" [Int, T, T],
        SSubSat "ssub.sat" [Int, T, T],
        USubSat "usub.sat" [Int, T, T],
        SShlSat "sshl.sat" [Int, T, T],
        UShlSat "ushl.sat" [Int, T, T],
        SAddWithOverflow "sadd.with.overflow" [OVERFLOW, T, T],
        UAddWithOverflow "uadd.with.overflow" [OVERFLOW, T, T],
        SSubWithOverflow "ssub.with.overflow" [OVERFLOW, T, T],
        USubWithOverflow "usub.with.overflow" [OVERFLOW, T, T],
        SMulWithOverflow "smul.with.overflow" [OVERFLOW, T, T],
        UMulWithOverflow "umul.with.overflow" [OVERFLOW, T, T],

        Fabs "fabs" [Float, T],
        Copysign "copysign" [Float, T, T],
        Canonicalize "canonicalize" [Float, T],
        Sqrt "sqrt" [Float, T],
        Fma "fma" [Float, T, T, T],
        FMulAdd "fmuladd" [Float, T, T, T],
        Floor "floor" [Float, T],
        Ceil "ceil" [Float, T],
        Trunc "trunc" [Float, T],
        Rint "rint" [Float, T],
        NearbyInt "nearbyint" [Float, T],
        Round "round" [Float, T],
        RoundEven "roundeven" [Float, T],
        LRound "lround" [Int, Float],
        LLRound "llround" [Int, Float],
        LRint "lrint" [Int, Float],
        LLRint "llrint" [Int, Float],
        MinNum "minnum" [Float, T, T],
        MaxNum "maxnum" [Float, T, T],
        Minimum "minimum" [Float, T, T],
        Maximum "maximum" [Float, T, T],
        MinimumNum "minimumnum" [Float, T, T],
        MaximumNum "maximumnum" [Float, T, T],
        Ldexp "ldexp" [Float, T, Int],
        Frexp "frexp" [Pair(&Float, &Int), T],
        Modf "modf" [Pair(&Float, &T), T],
        IsFpClass "is.fpclass" [Bools(0), Float, IMM32],
        FpToSiSat "fptosi.sat" [Int, Float],
        FpToUiSat "fptoui.sat" [Int, Float],
        Exp "exp" [Float, T],
        Exp2 "exp2" [Float, T],
        Exp10 "exp10" [Float, T],
        Log "log" [Float, T],
        Log2 "log2" [Float, T],
        Log10 "log10" [Float, T],
        Sin "sin" [Float, T],
        Cos "cos" [Float, T],
        Pow "pow" [Float, T, T],
        Powi "powi" [Float, T, Int],
        ArithmeticFence "arithmetic.fence" [Float, T],

        ReduceAdd "vector.reduce.add" [Element(0), Int],
        ReduceMul "vector.reduce.mul" [Element(0), Int],
        ReduceAnd "vector.reduce.and" [Element(0), Int],
        ReduceOr "vector.reduce.or" [Element(0), Int],
        ReduceXor "vector.reduce.xor" [Element(0), Int],
        ReduceSMax "vector.reduce.smax" [Element(0), Int],
        ReduceSMin "vector.reduce.smin" [Element(0), Int],
        ReduceUMax "vector.reduce.umax" [Element(0), Int],
        ReduceUMin "vector.reduce.umin" [Element(0), Int],
        ReduceFAdd "vector.reduce.fadd" [Element(0), Element(0), Float],
        ReduceFMul "vector.reduce.fmul" [Element(0), Element(0), Float],
        ReduceFMax "vector.reduce.fmax" [Element(0), Float],
        ReduceFMin "vector.reduce.fmin" [Element(0), Float],
        ReduceFMaximum "vector.reduce.fmaximum" [Element(0), Float],
        ReduceFMinimum "vector.reduce.fminimum" [Element(0), Float],

        PtrMask "ptrmask" [Ptr, T, Int],

        WorkitemIdX "amdgcn.workitem.id.x" [I32],
        WorkitemIdY "amdgcn.workitem.id.y" [I32],
        WorkitemIdZ "amdgcn.workitem.id.z" [I32],
        WorkgroupIdX "amdgcn.workgroup.id.x" [I32],
        WorkgroupIdY "amdgcn.workgroup.id.y" [I32],
        WorkgroupIdZ "amdgcn.workgroup.id.z" [I32],
        DispatchPtr "amdgcn.dispatch.ptr" [CONSTANT],
        QueuePtr "amdgcn.queue.ptr" [CONSTANT],
        KernargSegmentPtr "amdgcn.kernarg.segment.ptr" [CONSTANT],
        ImplicitArgPtr "amdgcn.implicitarg.ptr" [CONSTANT],
        DispatchId "amdgcn.dispatch.id" [I64],
        /// The entry point's attribute `"amdgpu-lds-kernel-id"`, which the parser makes of `!llvm.amdgcn.lds.kernel.id`.
        LdsKernelId "amdgcn.lds.kernel.id" [I32],
        GroupStaticSize "amdgcn.groupstaticsize" [I32],
        WavefrontSize "amdgcn.wavefrontsize" [I32],
        IsShared "amdgcn.is.shared" [I1, FLAT],
        IsPrivate "amdgcn.is.private" [I1, FLAT],
        AddrSpaceCastNonNull "amdgcn.addrspacecast.nonnull" [Ptr, Ptr],
        MbcntLo "amdgcn.mbcnt.lo" [I32, I32, I32],
        MbcntHi "amdgcn.mbcnt.hi" [I32, I32, I32],

        Rcp "amdgcn.rcp" [Float, T],
        Rsq "amdgcn.rsq" [Float, T],
        RsqClamp "amdgcn.rsq.clamp" [Float, T],
        AmdSqrt "amdgcn.sqrt" [Float, T],
        AmdExp2 "amdgcn.exp2" [Float, T],
        /// Base 2.
        AmdLog "amdgcn.log" [Float, T],
        /// In turns.
        AmdSin "amdgcn.sin" [Float, T],
        AmdCos "amdgcn.cos" [Float, T],
        Fract "amdgcn.fract" [Float, T],
        FrexpMant "amdgcn.frexp.mant" [Float, T],
        FrexpExp "amdgcn.frexp.exp" [Int, Float],
        Class "amdgcn.class" [I1, Float, I32],
        FMed3 "amdgcn.fmed3" [Float, T, T, T],
        FMulLegacy "amdgcn.fmul.legacy" [F32, F32, F32],
        FMadFtz "amdgcn.fmad.ftz" [Float, T, T, T],
        FDivFast "amdgcn.fdiv.fast" [F32, F32, F32],
        /// Numerator, denominator, and whether the numerator is the one to scale.
        DivScale "amdgcn.div.scale" [Pair(&Float, &I1), T, T, IMM1],
        DivFmas "amdgcn.div.fmas" [Float, T, T, T, I1],
        /// Quotient, denominator, numerator.
        DivFixup "amdgcn.div.fixup" [Float, T, T, T],
        TrigPreop "amdgcn.trig.preop" [Float, T, I32],
        CubeId "amdgcn.cubeid" [F32, F32, F32, F32],
        CubeMa "amdgcn.cubema" [F32, F32, F32, F32],
        CubeSc "amdgcn.cubesc" [F32, F32, F32, F32],
        CubeTc "amdgcn.cubetc" [F32, F32, F32, F32],
        CvtPkRtz "amdgcn.cvt.pkrtz" [Vector(Type::HALF, 2), F32, F32],
        CvtPkNormI16 "amdgcn.cvt.pknorm.i16" [Vector(Type::I16, 2), F32, F32],
        CvtPkNormU16 "amdgcn.cvt.pknorm.u16" [Vector(Type::I16, 2), F32, F32],
        CvtPkI16 "amdgcn.cvt.pk.i16" [Vector(Type::I16, 2), I32, I32],
        CvtPkU16 "amdgcn.cvt.pk.u16" [Vector(Type::I16, 2), I32, I32],
        CvtPkU8F32 "amdgcn.cvt.pk.u8.f32" [I32, F32, I32, I32],
        MulI24 "amdgcn.mul.i24" [Int, I32, I32],
        MulU24 "amdgcn.mul.u24" [Int, I32, I32],
        MulHiI24 "amdgcn.mulhi.i24" [I32, I32, I32],
        MulHiU24 "amdgcn.mulhi.u24" [I32, I32, I32],
        Ubfe "amdgcn.ubfe" [Int, T, I32, I32],
        Sbfe "amdgcn.sbfe" [Int, T, I32, I32],
        Sffbh "amdgcn.sffbh" [Int, T],
        Perm "amdgcn.perm" [I32, I32, I32, I32],
        AlignByte "amdgcn.alignbyte" [I32, I32, I32, I32],
        Lerp "amdgcn.lerp" [I32, I32, I32, I32],
        SadU8 "amdgcn.sad.u8" [I32, I32, I32, I32],
        SadHiU8 "amdgcn.sad.hi.u8" [I32, I32, I32, I32],
        SadU16 "amdgcn.sad.u16" [I32, I32, I32, I32],
        MsadU8 "amdgcn.msad.u8" [I32, I32, I32, I32],
        SDot2 "amdgcn.sdot2" [I32, Vector(Type::I16, 2), Vector(Type::I16, 2), I32, IMM1],
        UDot2 "amdgcn.udot2" [I32, Vector(Type::I16, 2), Vector(Type::I16, 2), I32, IMM1],
        SDot4 "amdgcn.sdot4" [I32, I32, I32, I32, IMM1],
        UDot4 "amdgcn.udot4" [I32, I32, I32, I32, IMM1],
        SDot8 "amdgcn.sdot8" [I32, I32, I32, I32, IMM1],
        UDot8 "amdgcn.udot8" [I32, I32, I32, I32, IMM1],

        /// Base, stride, record count, fourth dword.
        MakeBufferRsrc "amdgcn.make.buffer.rsrc" [Ptr, Ptr, I16, I64, I32],
        /// i, channel, attribute, M0.
        InterpP1 "amdgcn.interp.p1" [F32, F32, IMM32, IMM32, I32],
        /// The result of `InterpP1`, j, channel, attribute, M0.
        InterpP2 "amdgcn.interp.p2" [F32, F32, F32, IMM32, IMM32, I32],
        /// Which parameter (0 is P10, 1 is P20, 2 is P0), channel, attribute, M0.
        InterpMov "amdgcn.interp.mov" [F32, IMM32, IMM32, IMM32, I32],
        Wqm "amdgcn.wqm" [Any, T],
        SoftWqm "amdgcn.softwqm" [Any, T],
        PsLive "amdgcn.ps.live" [I1],
    }
    CrossLane {
        Ballot "amdgcn.ballot" [Int, I1],
        InverseBallot "amdgcn.inverse.ballot" [I1, Int],
        /// The predicate is LLVM's number for it, 32 to 41.
        AmdICmp "amdgcn.icmp" [Int, Int, Same(1), IMM32],
        AmdFCmp "amdgcn.fcmp" [Int, Float, Same(1), IMM32],
        ReadFirstLane "amdgcn.readfirstlane" [Any, T],
        ReadLane "amdgcn.readlane" [Any, T, I32],
        /// Value, lane, what the other lanes get.
        WriteLane "amdgcn.writelane" [Any, T, I32, T],
        /// Old, source, control, row mask, bank mask, bound control. The parser makes `mov.dpp` into this.
        UpdateDpp "amdgcn.update.dpp" [Any, T, T, IMM32, IMM32, IMM32, IMM1],
        DsSwizzle "amdgcn.ds.swizzle" [I32, I32, IMM32],
        /// Byte address of the lane, value.
        DsPermute "amdgcn.ds.permute" [I32, I32, I32],
        DsBpermute "amdgcn.ds.bpermute" [I32, I32, I32],
        /// The value, and what inactive lanes have in its place in whole-wave mode.
        SetInactive "amdgcn.set.inactive" [Any, T, T],
        /// Its operand is computed with all lanes active.
        StrictWwm "amdgcn.strict.wwm" [Any, T],
        /// The same, with all lanes of each quad that has an active one.
        StrictWqm "amdgcn.strict.wqm" [Any, T],
        WqmVote "amdgcn.wqm.vote" [I1, I1],
        /// The first register, the second, whether inactive lanes are read, and whether they give zero.
        Permlane16Swap "amdgcn.permlane16.swap" [Pair(&I32, &I32), I32, I32, IMM1, IMM1],
        Permlane32Swap "amdgcn.permlane32.swap" [Pair(&I32, &I32), I32, I32, IMM1, IMM1],
        WaveReduceUMin "amdgcn.wave.reduce.umin" [Any, T, IMM32],
        WaveReduceUMax "amdgcn.wave.reduce.umax" [Any, T, IMM32],
        WaveReduceMin "amdgcn.wave.reduce.min" [Any, T, IMM32],
        WaveReduceMax "amdgcn.wave.reduce.max" [Any, T, IMM32],
        WaveReduceAdd "amdgcn.wave.reduce.add" [Any, T, IMM32],
        WaveReduceAnd "amdgcn.wave.reduce.and" [Any, T, IMM32],
        WaveReduceOr "amdgcn.wave.reduce.or" [Any, T, IMM32],
        WaveReduceXor "amdgcn.wave.reduce.xor" [Any, T, IMM32],
    }
    Reads {
        /// Descriptor, offset, scalar offset, cache bits.
        RawBufferLoad "amdgcn.raw.buffer.load" [Any, DESCRIPTOR, I32, I32, IMM32],
        /// Descriptor, index, offset, scalar offset, cache bits.
        StructBufferLoad "amdgcn.struct.buffer.load" [Any, DESCRIPTOR, I32, I32, I32, IMM32],
        RawBufferLoadFormat "amdgcn.raw.buffer.load.format" [Any, DESCRIPTOR, I32, I32, IMM32],
        StructBufferLoadFormat "amdgcn.struct.buffer.load.format" [Any, DESCRIPTOR, I32, I32, I32, IMM32],
        /// The format comes before the cache bits.
        RawTBufferLoad "amdgcn.raw.tbuffer.load" [Any, DESCRIPTOR, I32, I32, IMM32, IMM32],
        StructTBufferLoad "amdgcn.struct.tbuffer.load" [Any, DESCRIPTOR, I32, I32, I32, IMM32, IMM32],
        SBufferLoad "amdgcn.s.buffer.load" [Any, DESCRIPTOR, I32, IMM32],
    }
    Acts {
        /// Destination, source, length, volatile, and then each pointer's alignment, which the text has as attributes.
        Memcpy "memcpy" [VOID, Ptr, Ptr, Int, IMM1, IMM32, IMM32],
        Memmove "memmove" [VOID, Ptr, Ptr, Int, IMM1, IMM32, IMM32],
        Memset "memset" [VOID, Ptr, I8, Int, IMM1, IMM32],
        LifetimeStart "lifetime.start" [VOID, Ptr],
        LifetimeEnd "lifetime.end" [VOID, Ptr],
        Assume "assume" [VOID, I1],
        Trap "trap" [VOID],
        DebugTrap "debugtrap" [VOID],
        ReadCycleCounter "readcyclecounter" [I64],
        SMemTime "amdgcn.s.memtime" [I64],
        SMemRealTime "amdgcn.s.memrealtime" [I64],
        SGetPc "amdgcn.s.getpc" [I64],
        SGetReg "amdgcn.s.getreg" [I32, IMM32],
        SSetReg "amdgcn.s.setreg" [VOID, IMM32, I32],
        SSleep "amdgcn.s.sleep" [VOID, IMM32],
        SNop "amdgcn.s.nop" [VOID, Imm(Type::I16)],
        SSetPrio "amdgcn.s.setprio" [VOID, Imm(Type::I16)],
        SWaitcnt "amdgcn.s.waitcnt" [VOID, IMM32],
        SSendMsg "amdgcn.s.sendmsg" [VOID, IMM32, I32],
        SSendMsgHalt "amdgcn.s.sendmsghalt" [VOID, IMM32, I32],
        SDcacheInv "amdgcn.s.dcache.inv" [VOID],
        BufferWbinvl1 "amdgcn.buffer.wbinvl1" [VOID],
        BufferWbinvl1Vol "amdgcn.buffer.wbinvl1.vol" [VOID],
        /// Data first, then as for the load.
        RawBufferStore "amdgcn.raw.buffer.store" [VOID, Any, DESCRIPTOR, I32, I32, IMM32],
        StructBufferStore "amdgcn.struct.buffer.store" [VOID, Any, DESCRIPTOR, I32, I32, I32, IMM32],
        RawBufferStoreFormat "amdgcn.raw.buffer.store.format" [VOID, Any, DESCRIPTOR, I32, I32, IMM32],
        StructBufferStoreFormat "amdgcn.struct.buffer.store.format" [VOID, Any, DESCRIPTOR, I32, I32, I32, IMM32],
        RawTBufferStore "amdgcn.raw.tbuffer.store" [VOID, Any, DESCRIPTOR, I32, I32, IMM32, IMM32],
        StructTBufferStore "amdgcn.struct.tbuffer.store" [VOID, Any, DESCRIPTOR, I32, I32, I32, IMM32, IMM32],
        RawBufferAtomicSwap "amdgcn.raw.buffer.atomic.swap" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicAdd "amdgcn.raw.buffer.atomic.add" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicSub "amdgcn.raw.buffer.atomic.sub" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicSMin "amdgcn.raw.buffer.atomic.smin" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicUMin "amdgcn.raw.buffer.atomic.umin" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicSMax "amdgcn.raw.buffer.atomic.smax" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicUMax "amdgcn.raw.buffer.atomic.umax" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicAnd "amdgcn.raw.buffer.atomic.and" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicOr "amdgcn.raw.buffer.atomic.or" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicXor "amdgcn.raw.buffer.atomic.xor" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicInc "amdgcn.raw.buffer.atomic.inc" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicDec "amdgcn.raw.buffer.atomic.dec" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicFAdd "amdgcn.raw.buffer.atomic.fadd" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicFMin "amdgcn.raw.buffer.atomic.fmin" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicFMax "amdgcn.raw.buffer.atomic.fmax" [Any, T, DESCRIPTOR, I32, I32, IMM32],
        RawBufferAtomicCmpSwap "amdgcn.raw.buffer.atomic.cmpswap" [Any, T, T, DESCRIPTOR, I32, I32, IMM32],
        StructBufferAtomicSwap "amdgcn.struct.buffer.atomic.swap" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicAdd "amdgcn.struct.buffer.atomic.add" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicSub "amdgcn.struct.buffer.atomic.sub" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicSMin "amdgcn.struct.buffer.atomic.smin" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicUMin "amdgcn.struct.buffer.atomic.umin" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicSMax "amdgcn.struct.buffer.atomic.smax" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicUMax "amdgcn.struct.buffer.atomic.umax" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicAnd "amdgcn.struct.buffer.atomic.and" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicOr "amdgcn.struct.buffer.atomic.or" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicXor "amdgcn.struct.buffer.atomic.xor" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicInc "amdgcn.struct.buffer.atomic.inc" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicDec "amdgcn.struct.buffer.atomic.dec" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicFAdd "amdgcn.struct.buffer.atomic.fadd" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicFMin "amdgcn.struct.buffer.atomic.fmin" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicFMax "amdgcn.struct.buffer.atomic.fmax" [Any, T, DESCRIPTOR, I32, I32, I32, IMM32],
        StructBufferAtomicCmpSwap "amdgcn.struct.buffer.atomic.cmpswap" [Any, T, T, DESCRIPTOR, I32, I32, I32, IMM32],
        /// Target, channel mask, four values, done, valid mask.
        Export "amdgcn.exp" [VOID, IMM32, IMM32, Any, T, T, T, IMM1, IMM1],
        ExportCompr "amdgcn.exp.compr" [VOID, IMM32, IMM32, Any, T, IMM1, IMM1],
    }
    ActsTogether {
        SBarrier "amdgcn.s.barrier" [VOID],
        WaveBarrier "amdgcn.wave.barrier" [VOID],
        /// These only read, but nothing may move them past a store or to other lanes.
        DsReadTr8 "amdgcn.ds.read.tr8.b64" [Any, Is(Type::PTR_LDS)],
        DsReadTr16 "amdgcn.ds.read.tr16.b64" [Any, Is(Type::PTR_LDS)],
        /// Lanes whose operand is false end here.
        Kill "amdgcn.kill" [VOID, I1],
        EndPgm "amdgcn.endpgm" [VOID],
    }
}

impl Intrinsic {
    /// The first operand of `SSetReg` for MODE's bit 23, with which conversions saturate.
    pub const OVERFLOW_CLAMP_FIELD: u32 = 1 | (23 << 6);

    pub fn has_side_effects(self) -> bool {
        matches!(self.row().0, Effect::Acts | Effect::ActsTogether)
    }

    /// Whether equal operands always give one work-item the same result, so that it may be moved, merged or dropped.
    pub fn is_pure(self) -> bool {
        self.row().0 == Effect::Pure
    }

    /// Whether it depends on which lanes execute it together.
    pub fn is_convergent(self) -> bool {
        matches!(self.row().0, Effect::CrossLane | Effect::ActsTogether)
    }

    /// Whether on vectors it works on each element by itself. Its immediates, and `powi`'s exponent, stay scalar.
    pub fn is_elementwise(self) -> bool {
        self <= Intrinsic::ArithmeticFence || self == Intrinsic::PtrMask
    }

    /// Whether its name takes a suffix of types.
    pub fn is_overloaded(self) -> bool {
        self.row().1.iter().any(|slot| matches!(slot, Int | Float | Ptr | Any | Pair(..)))
    }

    /// Whether the operand at this position must be a constant.
    pub fn is_immediate(self, position: usize) -> bool {
        matches!(self.row().1.get(position + 1), Some(Imm(_)))
    }

    /// The types that a call leaves open, or `None` if `signature` (the result, then the operands) does not fit.
    pub fn open_types(self, types: &Types, signature: &[Type]) -> Option<Vec<Type>> {
        let slots = self.row().1;
        let mut open = Vec::new();
        slots.iter().zip(signature).for_each(|(slot, &ty)| slot.collect(types, ty, &mut open));
        let fits = slots.len() == signature.len()
            && slots.iter().zip(signature).all(|(slot, &ty)| slot.admits(types, ty, &open));
        fits.then_some(open)
    }

    /// The full name for a call with this signature, such as `llvm.fabs.v2f32`.
    pub fn mangled(self, types: &Types, signature: &[Type]) -> String {
        let open = self.open_types(types, signature).unwrap_or_default();
        open.into_iter().fold(format!("llvm.{}", self.name()), |name, ty| format!("{name}.{}", mangle(types, ty)))
    }
}

pub(super) fn mangle(types: &Types, ty: Type) -> String {
    match types[ty] {
        TypeKind::Half | TypeKind::Float | TypeKind::Double => format!("f{}", types.bits(ty)),
        TypeKind::Ptr(Space(space)) => format!("p{space}"),
        TypeKind::Vector { element, len } => format!("v{len}{}", mangle(types, element)),
        TypeKind::BFloat => "bf16".to_owned(),
        TypeKind::Other { bits, .. } => format!("f{bits}"),
        _ => types.display(ty).to_string(),
    }
}

impl Slot {
    fn collect(self, types: &Types, ty: Type, open: &mut Vec<Type>) {
        match self {
            Int | Float | Ptr | Any => open.push(ty),
            Pair(first, second) => {
                for (slot, index) in [first, second].into_iter().zip(0..) {
                    slot.collect(types, types.member_at(ty, &[index]).unwrap_or(Type::VOID), open);
                }
            }
            _ => {}
        }
    }

    fn admits(self, types: &Types, ty: Type, open: &[Type]) -> bool {
        let scalar = types.scalar(ty);
        match self {
            Is(fixed) | Imm(fixed) => ty == fixed,
            Int => types.int_bits(scalar).is_some(),
            Float => types.is_any_float(scalar),
            Ptr => types.space(scalar).is_some(),
            Any => {
                !matches!(types[scalar], TypeKind::Void | TypeKind::Other { bits: 0, .. }) && !types.is_aggregate(ty)
            }
            Same(index) => ty == open[index],
            Bools(index) => scalar == Type::I1 && types.vector_len(ty) == types.vector_len(open[index]),
            Element(index) => ty != open[index] && ty == types.scalar(open[index]),
            Vector(element, len) => types[ty] == TypeKind::Vector { element, len },
            Pair(first, second) => matches!(&types[ty], TypeKind::Struct { fields, .. }
                if fields.len() == 2 && first.admits(types, fields[0], open) && second.admits(types, fields[1], open)),
        }
    }
}
