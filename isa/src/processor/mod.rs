//! The processors: one description each, which everything else consults in place of testing names.

mod descriptions;
mod features;
mod generation;

use std::{fmt, ops::Deref, str::FromStr};

use self::descriptions::DESCRIPTIONS;
pub use self::features::Features;
pub(crate) use self::generation::Generation;
use crate::{Diagnostic, Result};

pub const WAVE_LANES: usize = 64;
pub const MAX_GROUP_ITEMS: u32 = 1024;

/// A handle to a [`Description`], whose fields it shows as its own.
#[derive(Clone, Copy)]
pub struct Processor(&'static Description);

#[derive(Debug)]
pub struct Description {
    /// As in `gfx900`.
    pub name: &'static str,
    /// The chips' code names, which are accepted in its place.
    pub chips: &'static [&'static str],
    /// How its instructions are numbered, encoded and written.
    pub(crate) generation: Generation,
    /// The `EF_AMDGPU_MACH` field of an ELF header's flags.
    pub elf_mach: u8,
    /// The same of the generic target whose code it runs, such as `gfx9-generic`.
    pub generic_elf_mach: Option<u8>,
    pub features: Features,
    pub registers: RegisterBudget,
    pub lds: LdsBudget,
    pub buffer_range_check: BufferRangeCheck,
    /// An f64 addition takes this many times as long as an f32 one, and an f64 multiplication twice that.
    pub f64_factor: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct RegisterBudget {
    /// The numbered scalar registers that an instruction can name.
    pub sgprs: u32,
    /// What the wavefronts of one SIMD share, and the multiples in which each gets its part.
    pub sgprs_per_simd: u32,
    pub sgpr_granule: u32,
    pub vgprs_per_simd: u32,
    pub vgpr_granule: u32,
    pub waves_per_simd: u32,
    /// The SGPRs that an allocation holds beyond the numbered ones, if it has FLAT_SCRATCH.
    pub sgprs_for_flat_scratch: u16,
    /// The operand number of FLAT_SCRATCH.
    pub flat_scratch: Option<u16>,
    /// The trap handler's temporaries. Where there are fewer than 16, TBA and TMA come before them.
    pub ttmps: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct LdsBudget {
    /// The most that one workgroup may take.
    pub bytes_per_group: u32,
    /// What a compute unit has.
    pub bytes_per_unit: u32,
    /// It is allocated in multiples of this many bytes.
    pub granule: u32,
    pub banks: u32,
}

/// Which vector accesses through a descriptor with a stride count its records in strides. The others count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferRangeCheck {
    /// All. The scalar offset escapes the check, also where it counts bytes.
    Strided,
    /// Those whose descriptor swizzles.
    Swizzled,
    /// Those that have an index. An offset may then be beyond the stride.
    Indexed,
}

impl Processor {
    pub const GFX600: Processor = Processor::with_elf_mach(0x20);
    pub const GFX700: Processor = Processor::with_elf_mach(0x22);
    pub const GFX803: Processor = Processor::with_elf_mach(0x2a);
    pub const GFX900: Processor = Processor::with_elf_mach(0x2c);
    pub const GFX906: Processor = Processor::with_elf_mach(0x2f);
    pub const GFX908: Processor = Processor::with_elf_mach(0x30);
    pub const GFX90A: Processor = Processor::with_elf_mach(0x3f);
    pub const GFX942: Processor = Processor::with_elf_mach(0x4c);
    pub const GFX950: Processor = Processor::with_elf_mach(0x4f);

    /// The VGPRs that a wavefront can name on every processor, and the AGPRs where there are any.
    pub const VGPRS: u32 = 256;

    /// For constants, so that a wrong number stops the build.
    const fn with_elf_mach(mach: u8) -> Processor {
        let mut index = 0;
        while DESCRIPTIONS[index].elf_mach != mach {
            index += 1;
        }
        Processor(&DESCRIPTIONS[index])
    }

    pub fn all() -> impl Iterator<Item = Processor> {
        DESCRIPTIONS.iter().map(Processor)
    }

    /// Finds a processor by its own name or a chip's, in either case.
    pub fn from_name(name: &str) -> Result<Processor> {
        let found = Self::all().find(|cpu| cpu.names().any(|known| known.eq_ignore_ascii_case(name)));
        found.ok_or_else(|| {
            let known: Vec<_> = Self::all().map(|cpu| cpu.name).collect();
            let error = Diagnostic::new(format!("unsupported processor `{name}`"))
                .help(format!("the processors are {}", known.join(", ")));
            error.suggest(name, Self::all().flat_map(|cpu| cpu.chips.iter().copied()))
        })
    }

    /// From the numbers of the oldest code objects, where an odd gfx9 stepping below 8 means XNACK.
    pub fn from_version(major: u32, minor: u32, stepping: u32) -> Result<Processor> {
        Processor::from_name(&match (major, minor, stepping) {
            (8, 0, 0) => "gfx802".into(),
            (8, 0, 4) => "gfx803".into(),
            (9, 0, 0..8) => format!("gfx90{}", stepping & !1),
            _ => format!("gfx{major}{minor}{stepping:x}"),
        })
    }

    pub fn from_elf_mach(mach: u8) -> Option<Processor> {
        Self::all().find(|cpu| cpu.elf_mach == mach)
    }

    fn names(self) -> impl Iterator<Item = &'static str> {
        self.0.chips.iter().copied().chain([self.0.name])
    }

    #[inline]
    pub fn has(self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Whether the two write and encode alike every instruction that both have.
    pub fn encodes_like(self, other: Processor) -> bool {
        let revisions = Features::GFX90A_INSTS | Features::GFX940_INSTS;
        self.generation == other.generation && self.features & revisions == other.features & revisions
    }

    /// Major, minor and stepping: (9, 0, 12) for gfx90c.
    pub fn version(self) -> (u32, u32, u32) {
        let digit = |at: usize| char::from(self.name.as_bytes()[at]).to_digit(16).unwrap_or_default();
        (digit(3), digit(4), digit(5))
    }

    /// The numbered scalar registers that an instruction can name.
    pub fn sgprs(self) -> u32 {
        self.registers.sgprs
    }

    /// The SGPRs that an allocation holds beyond the numbered ones.
    pub fn reserved_sgprs(self, vcc: bool, flat_scratch: bool, xnack: bool) -> u16 {
        // XNACK_MASK has its place between the other two wherever there is room for it.
        let has_xnack_mask = self.registers.sgprs_for_flat_scratch > 4;
        if flat_scratch {
            self.registers.sgprs_for_flat_scratch
        } else if xnack && has_xnack_mask {
            4
        } else {
            2 * u16::from(vcc)
        }
    }

    /// What the number of the first of several VGPRs or AGPRs must be a multiple of.
    pub fn vgpr_alignment(self) -> u16 {
        if self.has(Features::GFX90A_INSTS) { 2 } else { 1 }
    }

    /// What a wavefront with these VGPRs and AGPRs takes of a SIMD's vector registers, before rounding to a granule.
    pub fn vector_registers(self, vgprs: u32, agprs: u32) -> u32 {
        if self.has(Features::GFX90A_INSTS) && agprs > 0 { vgprs.next_multiple_of(4) + agprs } else { vgprs.max(agprs) }
    }

    /// The most bytes that one unit of a register's LDS size can stand for. LLVM 22 counts gfx950's in 2048.
    pub fn lds_register_granule(self) -> u32 {
        self.lds.granule.next_power_of_two()
    }

    /// The most LDS bytes that one workgroup may take.
    pub fn lds_limit(self) -> u32 {
        self.lds.bytes_per_group
    }

    /// LDS is allocated in multiples of this many bytes.
    pub fn lds_granule(self) -> u32 {
        self.lds.granule
    }
}

impl Default for Processor {
    fn default() -> Self {
        Processor::GFX900
    }
}

impl Deref for Processor {
    type Target = Description;

    #[inline]
    fn deref(&self) -> &Description {
        self.0
    }
}

impl PartialEq for Processor {
    fn eq(&self, other: &Self) -> bool {
        self.elf_mach == other.elf_mach
    }
}

impl Eq for Processor {}

impl std::hash::Hash for Processor {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.elf_mach.hash(state);
    }
}

impl FromStr for Processor {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self> {
        Processor::from_name(name)
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
