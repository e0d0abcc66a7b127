//! Micro-operations: instructions with their operands resolved and their handler chosen, once, at load time.

use std::mem::MaybeUninit;

use gcnsim_isa::{Access, Action, Addressing, Flags, Format, Instruction, Operand, Processor, Special, Type};
use gcnsim_object::address_map::{PRIVATE_APERTURE, SHARED_APERTURE};

use crate::host::lanes::{ALL_LANES, Lanes};
use crate::host::simd::Simd;
use crate::semantics::float::Mode;
use crate::semantics::vector::OperandModifiers;
use crate::state::environment::Environment;
use crate::state::fault::FaultCause;
use crate::state::observer::{MaybeObserver, MemoryAccess, View};
use crate::state::program::Decoded;
use crate::state::wave::{SPARE_ROWS, Wave, slot};
use crate::state::workgroup::Lds;

/// Applies all of an instruction's effects, and says what comes next.
pub(crate) type Handler = fn(&mut Wave, &MicroOp, &mut Context) -> Flow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    /// To [`MicroOp::target`].
    Branch,
    /// To [`Context::destination`].
    Jump,
    Barrier,
    End,
    /// The reason is in [`Context::stop`].
    Stop,
    /// Nothing was done: the instruction needs the single-step path.
    Defer,
}

/// What a handler can reach beyond its wavefront.
pub(crate) struct Context<'a> {
    pub environment: &'a Environment<'a>,
    pub lds: &'a mut Lds,
    pub observer: MaybeObserver<'a, 'a>,
    pub destination: u32,
    pub stop: Option<Box<FaultCause>>,
    /// Whether the wavefront did what one that waits for another workgroup would do.
    pub polled: bool,
}

impl<'a> Context<'a> {
    #[inline(always)]
    pub fn new(environment: &'a Environment<'a>, lds: &'a mut Lds, observer: MaybeObserver<'a, '_>) -> Self {
        let observer = observer.map(|observer| observer as _);
        Context { environment, lds, observer, destination: 0, stop: None, polled: false }
    }

    #[cold]
    pub fn stop(&mut self, stop: FaultCause) -> Flow {
        self.stop = Some(Box::new(stop));
        Flow::Stop
    }

    pub fn jump_to(&mut self, position: u32) -> Flow {
        self.destination = position;
        Flow::Jump
    }

    /// Where a handler's work ends.
    #[inline(always)]
    pub fn finish(&mut self, result: Result<(), Box<FaultCause>>) -> Flow {
        match result {
            Ok(()) => Flow::Next,
            Err(stop) => self.stop(*stop),
        }
    }

    #[inline(always)]
    pub fn report(&mut self, wave: &Wave, op: &MicroOp, access: &MemoryAccess) {
        if let Some(observer) = &mut self.observer {
            observer.access(&View { environment: self.environment, wave, lds: self.lds, decoded: &op.decoded }, access);
        }
    }
}

/// A row of the vector file, or else the OR of a scalar slot and a constant, one of which is zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub constant: u64,
    pub row: u16,
    pub slot: u8,
}

/// A row number that no vector file reaches, even after M0 has been added to a real one.
pub(crate) const NO_ROW: u16 = 0x4000;

impl Source {
    pub const fn constant(constant: u64) -> Source {
        Source { constant, row: NO_ROW, slot: slot::ZERO }
    }

    pub const fn scalar(slot: u8) -> Source {
        Source { constant: 0, row: NO_ROW, slot }
    }

    pub const fn row(row: u16) -> Source {
        Source { constant: 0, row, slot: slot::ZERO }
    }

    pub fn of(processor: Processor, operand: Operand, ty: Type) -> Source {
        // Read as 32 bits, an aperture gives its low half, as any pair does.
        let aperture = |address: u64| Source::constant(if ty.dwords() > 1 { address } else { address & 0xffff_ffff });
        match operand {
            Operand::Register(register) => match register.number(processor) {
                Some(number @ 256..) => Source::row(number - 256 + SPARE_ROWS),
                Some(number) => Source::scalar(number as u8),
                None => Source::constant(0),
            },
            Operand::Special(Special::SharedBase) => aperture(SHARED_APERTURE),
            Operand::Special(Special::SharedLimit) => aperture(SHARED_APERTURE | 0xffff_ffff),
            Operand::Special(Special::PrivateBase) => aperture(PRIVATE_APERTURE),
            Operand::Special(Special::PrivateLimit) => aperture(PRIVATE_APERTURE | 0xffff_ffff),
            Operand::Special(Special::Vccz) => Source::scalar(slot::VCCZ),
            Operand::Special(Special::Execz) => Source::scalar(slot::EXECZ),
            Operand::Special(Special::Scc) => Source::scalar(slot::SCC),
            Operand::Special(Special::LdsDirect) => Source::scalar(slot::LDS_DIRECT),
            _ => Source::constant(operand.bits(ty).unwrap_or(0)),
        }
    }

    #[inline(always)]
    pub fn is_vector(&self) -> bool {
        self.row < NO_ROW
    }

    /// A dword of a scalar source.
    #[inline(always)]
    pub fn dword(&self, wave: &Wave, index: u8) -> u32 {
        let constant = self.constant.unbounded_shr(32 * u32::from(index)) as u32;
        wave.scalars.0[usize::from(self.slot) + usize::from(index % 16)] | constant
    }

    #[inline(always)]
    pub fn qword(&self, wave: &Wave) -> u64 {
        wave.pair(self.slot) | self.constant
    }

    /// A dword of any source, for every lane.
    #[inline(always)]
    pub fn lanes<'a, S: Simd>(&self, wave: &'a Wave, index: u8, spare: &'a mut MaybeUninit<Lanes>) -> &'a Lanes {
        let mut row = usize::from(self.row) + usize::from(index);
        if row >= wave.rows.len() {
            if !self.is_vector() {
                return S::splat(self.dword(wave, index), spare);
            }
            std::hint::cold_path();
            row = SPARE_ROWS.into();
        }
        S::operand(&wave.rows[row], spare)
    }

    /// A dword of any source, in one lane.
    #[inline(always)]
    pub fn lane(&self, wave: &Wave, index: u8, lane: usize) -> u32 {
        if self.is_vector() { wave.row(self.row + u16::from(index))[lane] } else { self.dword(wave, index) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn copy<S: Simd>(&self, wave: &Wave, index: u8) -> Lanes {
        *self.lanes::<S>(wave, index, &mut MaybeUninit::uninit())
    }
}

impl Wave {
    /// Writes the lanes of `mask`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn write_row<S: Simd>(&mut self, row: u16, values: &Lanes, mask: u64) {
        match self.rows.get_mut(usize::from(row)) {
            Some(row) if mask == ALL_LANES => *row = *values,
            Some(row) => S::blend(row, values, mask),
            None => std::hint::cold_path(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct MicroOp {
    /// What the unobserved loop calls: `handler`, one that defers to the single-step path, or none for a wait or a no-op.
    pub unobserved: Option<Handler>,
    pub target: u32,
    /// The row of a vector result, and the slot of a scalar one.
    pub dst: u16,
    pub sdst: u8,
    /// A compare's result is turned round, and goes to EXEC too.
    pub inverts: bool,
    pub src: [Source; 4],
    pub writes_exec: bool,
    /// The handler takes the first two sources the other way round.
    pub swapped: bool,
    /// Bits of MODE that the operation takes as set.
    pub forced_mode: u8,
    pub reads_flags: bool,
    /// It is an access that a wavefront might repeat while it waits for another.
    pub polls: bool,
    /// It is an access that tries the fast path for global memory.
    pub is_global_fast_path: bool,
    /// Which of the wavefront's prefetchers follows it.
    pub prefetcher: u8,
    /// What a load, store or atomic does.
    pub access: Access,
    /// A load of 16 bits keeps the rest of its register. With SRAM ECC it writes zeros there.
    pub keeps_other_half: bool,
    pub format: Format,
    pub plan: LdsPlan,
    pub decoded: Decoded,
    pub next: u32,
    pub handler: Handler,
    /// What a handler that wraps another calls.
    pub general: Handler,
    pub operand_modifiers: OperandModifiers,
    /// False where there is no instruction to execute.
    pub is_instruction: bool,
}

/// Each dword that a DS instruction moves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LdsPlan {
    /// In dwords from the lane's address.
    pub offsets: [u32; 4],
    /// Where a store has it.
    pub rows: [u16; 4],
    /// The bytes from the lane's address to the end of the last.
    pub reach: u32,
    /// How many low bits of an address must be zero.
    pub alignment: u8,
    /// The vector file must have so many rows.
    pub rows_needed: u16,
}

pub(crate) fn defer(_: &mut Wave, _: &MicroOp, _: &mut Context) -> Flow {
    Flow::Defer
}

impl MicroOp {
    /// With its operands in their roles, and neither a meaning nor successors yet.
    pub fn new(processor: Processor, decoded: Decoded) -> MicroOp {
        let instruction = &decoded.instruction;
        let operand = |operand| Source::of(processor, operand, Type::B32);
        let source = |n| Source::of(processor, instruction.src[n], instruction.source_type(n).unwrap_or(Type::B32));
        let results = [instruction.sdst, instruction.dst].map(operand);
        let is_flag = |source: &Source| source.slot >= slot::VCCZ;
        let src: [Source; 4] = std::array::from_fn(source);
        let action = Action::Load;
        let addressing = Addressing::Plain;
        let no_access = Access { action, bytes: 4, signed: false, half: None, components: 0, addressing };
        MicroOp {
            unobserved: Some(defer),
            handler: defer,
            general: defer,
            plan: LdsPlan::default(),
            next: 0,
            target: 0,
            dst: results[1].row,
            sdst: results.iter().map(|result| result.slot).find(|&slot| slot != slot::ZERO).unwrap_or(slot::DISCARD),
            inverts: false,
            writes_exec: false,
            swapped: false,
            forced_mode: 0,
            polls: false,
            is_global_fast_path: false,
            prefetcher: 0,
            keeps_other_half: true,
            reads_flags: src.iter().any(is_flag),
            src,
            format: instruction.info().format(),
            access: instruction.info().access.unwrap_or(no_access),
            operand_modifiers: OperandModifiers::NONE,
            decoded,
            is_instruction: true,
        }
    }

    #[inline(always)]
    pub fn mode(&self, wave: &Wave) -> Mode {
        Mode(wave.mode | u32::from(self.forced_mode))
    }

    #[inline(always)]
    pub fn has(&self, flag: Flags) -> bool {
        self.decoded.instruction.modifiers.flags.bits() & flag.bits() != 0
    }

    #[inline(always)]
    pub fn instruction(&self) -> &Instruction {
        &self.decoded.instruction
    }
}
