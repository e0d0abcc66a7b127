//! Operands, and the bits that a constant stands for, which depend on the [`Type`] that reads it.

use crate::{Features, Processor, Register, RegisterFile, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The instruction has no such operand, or it is `off`.
    #[default]
    None,
    Register(Register),
    /// An inline constant, -16 to 64.
    Integer(i8),
    Float(InlineFloat),
    /// The dword after the instruction.
    Literal(u32),
    Special(Special),
}

/// The floats that an operand field can name, in the order of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InlineFloat {
    Half,
    MinusHalf,
    One,
    MinusOne,
    Two,
    MinusTwo,
    Four,
    MinusFour,
    /// 1/(2π), from gfx8 on.
    InverseTau,
}

impl InlineFloat {
    pub(crate) const ALL: [InlineFloat; 9] = {
        use InlineFloat::*;
        [Half, MinusHalf, One, MinusOne, Two, MinusTwo, Four, MinusFour, InverseTau]
    };

    pub fn value(self) -> f64 {
        [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)][self as usize]
    }

    pub(crate) fn exists_on(self, cpu: Processor) -> bool {
        self != InlineFloat::InverseTau || cpu.has(Features::INV_2PI_INLINE_IMM)
    }
}

/// Values that can be read like a register, and not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    SharedBase = 235,
    SharedLimit = 236,
    PrivateBase = 237,
    PrivateLimit = 238,
    PopsExitingWaveId = 239,
    Vccz = 251,
    Execz = 252,
    Scc = 253,
    /// The LDS value that M0 points at.
    LdsDirect = 254,
}

impl Special {
    pub(crate) const ALL: [Special; 9] = {
        use Special::*;
        [SharedBase, SharedLimit, PrivateBase, PrivateLimit, PopsExitingWaveId, Vccz, Execz, Scc, LdsDirect]
    };

    pub fn name(self) -> &'static str {
        match self {
            Special::SharedBase => "src_shared_base",
            Special::SharedLimit => "src_shared_limit",
            Special::PrivateBase => "src_private_base",
            Special::PrivateLimit => "src_private_limit",
            Special::PopsExitingWaveId => "src_pops_exiting_wave_id",
            Special::Vccz => "src_vccz",
            Special::Execz => "src_execz",
            Special::Scc => "src_scc",
            Special::LdsDirect => "src_lds_direct",
        }
    }

    pub(crate) fn exists_on(self, cpu: Processor) -> bool {
        match self {
            Special::Vccz | Special::Execz | Special::Scc => true,
            Special::LdsDirect => !cpu.has(Features::GFX90A_INSTS),
            _ => cpu.has(Features::APERTURE_REGS),
        }
    }
}

impl Operand {
    /// The shortest operand that gives `bits` to a source of this type, if any does. Bits past the type's width are
    /// ignored. Only 64-bit types can fail: their literal has 32 bits.
    pub fn constant(cpu: Processor, ty: Type, bits: u64) -> Option<Operand> {
        let unused = 64 - ty.bits().min(64);
        let gives = |operand: &Operand| operand.bits(ty).is_some_and(|own| (own ^ bits) << unused == 0);
        let integer = Some(bits as i8).filter(|value| (-16..=64).contains(value)).map(Operand::Integer);
        // What a float gives to a 16-bit integer source is poorly documented, so it is never chosen for one.
        let floats = InlineFloat::ALL.into_iter().filter(|float| float.exists_on(cpu) && ty != Type::B16);
        let literal = if ty == Type::F64 { bits >> 32 } else { bits << unused >> unused };
        integer.into_iter().chain(floats.map(Operand::Float)).chain([Operand::Literal(literal as u32)]).find(gives)
    }

    /// The shortest operand for a 32-bit integer or float source.
    pub fn dword(cpu: Processor, bits: u32) -> Operand {
        Operand::constant(cpu, Type::B32, bits.into()).unwrap_or(Operand::Literal(bits))
    }

    /// What a source of this type reads from a constant; `None` for anything else. A 16-bit or packed type gets a
    /// whole dword, as from a register, of which the instruction then picks halves.
    pub fn bits(self, ty: Type) -> Option<u64> {
        let wide = ty.has_wide_constants();
        Some(match self {
            Operand::Integer(value) if wide => i64::from(value) as u64,
            Operand::Integer(value) => u64::from(i32::from(value) as u32),
            Operand::Float(float) if wide => float.value().to_bits(),
            Operand::Float(float) if ty.is_half() => half::f16::from_f64(float.value()).to_bits().into(),
            Operand::Float(float) if ty.is_bfloat() => ((float.value() as f32).to_bits() >> 16).into(),
            Operand::Float(float) => (float.value() as f32).to_bits().into(),
            Operand::Literal(word) if ty == Type::F64 => u64::from(word) << 32,
            Operand::Literal(word) if ty == Type::I64 => i64::from(word as i32) as u64,
            Operand::Literal(word) => word.into(),
            Operand::None | Operand::Register(_) | Operand::Special(_) => return None,
        })
    }

    pub fn register(self) -> Option<Register> {
        match self {
            Operand::Register(register) => Some(register),
            _ => None,
        }
    }

    pub fn is_none(self) -> bool {
        self == Operand::None
    }

    pub fn is_vgpr(self) -> bool {
        self.register().is_some_and(|register| register.file == RegisterFile::Vgpr)
    }

    pub fn is_agpr(self) -> bool {
        self.register().is_some_and(|register| register.file == RegisterFile::Agpr)
    }

    pub fn is_inline_constant(self) -> bool {
        matches!(self, Operand::Integer(_) | Operand::Float(_))
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Operand::Literal(_))
    }

    /// Whether a vector instruction reads it over the constant bus, which carries one value an instruction.
    pub fn uses_constant_bus(self) -> bool {
        match self {
            Operand::Register(register) => !register.is_vector(),
            Operand::Special(special) => special != Special::LdsDirect,
            Operand::Literal(_) => true,
            Operand::None | Operand::Integer(_) | Operand::Float(_) => false,
        }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

impl From<Special> for Operand {
    fn from(special: Special) -> Operand {
        Operand::Special(special)
    }
}
