//! The processors: one description each, which everything else consults in place of testing names.

use std::{fmt, ops::Deref, str::FromStr};

use crate::{Diagnostic, Features, Generation, Generation::*, Result};

/// A handle to a [`Description`], whose fields it shows as its own.
#[derive(Clone, Copy)]
pub struct Processor(&'static Description);

#[derive(Debug)]
pub struct Description {
    /// As in `gfx900`.
    pub name: &'static str,
    /// The chips' code names, which are accepted in its place.
    pub chips: &'static [&'static str],
    pub generation: Generation,
    /// The `EF_AMDGPU_MACH` field of an ELF header's flags.
    pub elf_mach: u8,
    pub features: Features,
    /// An f64 addition takes this many times as long as an f32 one, and an f64 multiplication twice that.
    pub f64_factor: u32,
    pub lds_banks: u32,
}

const fn describe(
    name: &'static str,
    generation: Generation,
    elf_mach: u8,
    (f64_factor, lds_banks): (u32, u32),
    listed: &[Features],
    chips: &'static [&'static str],
) -> Description {
    let mut features = if matches!(generation, Gfx9) { FMA.union(XNACK).union(D16) } else { Features::empty() };
    let mut index = 0;
    while index < listed.len() {
        features = features.union(listed[index]);
        index += 1;
    }
    Description { name, chips, generation, elf_mach, features, f64_factor, lds_banks }
}

const FMA: Features = Features::FAST_FMA;
const MUL: Features = Features::FAST_MUL;
const XNACK: Features = Features::XNACK;
const D16: Features = Features::PACKED_D16;

static DESCRIPTIONS: [Description; 20] = [
    describe("gfx600", Gfx6, 0x20, (2, 32), &[FMA], &["tahiti"]),
    describe("gfx601", Gfx6, 0x21, (8, 32), &[], &["pitcairn", "verde"]),
    describe("gfx602", Gfx6, 0x3a, (8, 32), &[], &["hainan", "oland"]),
    describe("gfx700", Gfx7, 0x22, (8, 32), &[], &["kaveri"]),
    describe("gfx701", Gfx7, 0x23, (1, 32), &[FMA, MUL], &["hawaii"]),
    describe("gfx702", Gfx7, 0x24, (4, 16), &[FMA, MUL], &[]),
    describe("gfx703", Gfx7, 0x25, (8, 16), &[], &["kabini", "mullins"]),
    describe("gfx704", Gfx7, 0x26, (8, 32), &[], &["bonaire"]),
    describe("gfx705", Gfx7, 0x3b, (8, 16), &[], &[]),
    describe("gfx801", Gfx8, 0x28, (8, 32), &[FMA, XNACK], &["carrizo"]),
    describe("gfx802", Gfx8, 0x29, (8, 32), &[Features::SGPR_INIT_BUG], &["iceland", "tonga"]),
    describe("gfx803", Gfx8, 0x2a, (8, 32), &[], &["fiji", "polaris10", "polaris11", "polaris12", "vegam"]),
    describe("gfx805", Gfx8, 0x3c, (8, 32), &[Features::SGPR_INIT_BUG], &["tongapro"]),
    describe("gfx810", Gfx8, 0x2b, (8, 16), &[XNACK, D16], &["stoney"]),
    describe("gfx900", Gfx9, 0x2c, (8, 32), &[Features::MAD_MIX], &["vega10"]),
    describe("gfx902", Gfx9, 0x2d, (8, 32), &[Features::MAD_MIX], &["raven"]),
    describe("gfx904", Gfx9, 0x2e, (8, 32), &[Features::FMA_MIX], &["vega12"]),
    describe("gfx906", Gfx9, 0x2f, (1, 32), &[Features::FMA_MIX, Features::DOT, Features::SRAM_ECC, MUL], &["vega20"]),
    describe("gfx909", Gfx9, 0x31, (8, 32), &[Features::MAD_MIX], &["raven2"]),
    describe("gfx90c", Gfx9, 0x32, (8, 32), &[Features::MAD_MIX], &["renoir"]),
];

impl Processor {
    pub const GFX600: Processor = Processor(&DESCRIPTIONS[0]);
    pub const GFX700: Processor = Processor(&DESCRIPTIONS[3]);
    pub const GFX803: Processor = Processor(&DESCRIPTIONS[11]);
    pub const GFX900: Processor = Processor(&DESCRIPTIONS[14]);
    pub const GFX906: Processor = Processor(&DESCRIPTIONS[17]);

    /// The vector registers that a wavefront can name, on every processor.
    pub const VGPRS: u32 = 256;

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
    pub(crate) fn from_version(major: u32, minor: u32, stepping: u32) -> Result<Processor> {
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

    pub fn has(self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Major, minor and stepping: (9, 0, 12) for gfx90c.
    pub fn version(self) -> (u32, u32, u32) {
        let digit = |at: usize| char::from(self.name.as_bytes()[at]).to_digit(16).unwrap_or_default();
        (digit(3), digit(4), digit(5))
    }

    /// The numbered scalar registers that an instruction can name.
    pub fn sgprs(self) -> u32 {
        if self.generation >= Gfx8 { 102 } else { 104 }
    }

    /// The scalar registers that the wavefronts of one SIMD share.
    pub fn sgprs_per_simd(self) -> u32 {
        if self.generation >= Gfx8 { 800 } else { 512 }
    }

    pub fn sgpr_granule(self) -> u32 {
        if self.generation >= Gfx8 { 16 } else { 8 }
    }

    /// The most LDS bytes that one workgroup may take.
    pub fn lds_limit(self) -> u32 {
        if self.generation == Gfx6 { 32 << 10 } else { 64 << 10 }
    }

    /// LDS is allocated in multiples of this many bytes.
    pub fn lds_granule(self) -> u32 {
        if self.generation == Gfx6 { 256 } else { 512 }
    }
}

impl Default for Processor {
    fn default() -> Self {
        Processor::GFX900
    }
}

impl Deref for Processor {
    type Target = Description;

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
