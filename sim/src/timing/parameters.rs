//! The numbers of the timing model: one table for each chip, with each value marked as published or assumed.
//!
//! The names are keys of a launch file's `[timing]` table, so they keep their spelling and meaning for good.
//! `docs/hardware.md` has the sources.

use gcnsim_isa::{Features, Processor};
use serde::{Deserialize, Serialize};

use self::Basis::{Assumed, Published};
use crate::banks::Banks;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Basis {
    /// A source states it for this chip.
    Published,
    /// A guess, a choice between sources that disagree, or a figure measured on another chip.
    Assumed,
    /// The launch file gave it.
    Overridden,
}

/// One row of a chip's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Parameter {
    pub name: &'static str,
    pub value: u32,
    pub basis: Basis,
    pub meaning: &'static str,
}

/// A number from 1 to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct UpTo<const MAX: u32>(u32);

impl<const MAX: u32> TryFrom<i64> for UpTo<MAX> {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        let within = u32::try_from(value).ok().filter(|value| (1..=MAX).contains(value));
        within.map(UpTo).ok_or_else(|| format!("{value} is outside this parameter's range, 1 to {MAX}"))
    }
}

impl<const MAX: u32> From<UpTo<MAX>> for u32 {
    fn from(value: UpTo<MAX>) -> u32 {
        value.0
    }
}

/// A count of LDS banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct BankCount(u32);

impl TryFrom<i64> for BankCount {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        let banks = u32::try_from(value).ok().and_then(Banks::with_count);
        banks.map(|banks| BankCount(banks.count())).ok_or_else(|| "an LDS has 16, 32 or 64 banks".into())
    }
}

impl From<BankCount> for u32 {
    fn from(value: BankCount) -> u32 {
        value.0
    }
}

type Cycles = UpTo<100_000>;

macro_rules! parameters {
    ($chip:ident; $($name:ident: $kind:ty, $meaning:literal, $default:expr;)*) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Parameters {
            $(#[doc = $meaning] pub $name: u32,)*
        }

        /// A launch file's `[timing]` table.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Overrides {
            $(pub $name: Option<$kind>,)*
        }

        impl Parameters {
            pub fn new(processor: Processor, overrides: &Overrides) -> Self {
                let $chip = ChipSize::of(processor);
                Parameters { $($name: choose(overrides.$name, $default).0,)* }
            }

            pub fn table(processor: Processor, overrides: &Overrides) -> Vec<Parameter> {
                let $chip = ChipSize::of(processor);
                let row = |name, meaning, (value, basis)| Parameter { name, value, basis, meaning };
                vec![$(row(stringify!($name), $meaning, choose(overrides.$name, $default)),)*]
            }
        }
    };
}

fn choose(given: Option<impl Into<u32>>, default: (u32, Basis)) -> (u32, Basis) {
    given.map_or(default, |value| (value.into(), Basis::Overridden))
}

parameters! { chip;
    compute_units: UpTo<512>, "compute units",
        (chip.units, chip.published_for(&["gfx600", "gfx701", "gfx702", "gfx803", "gfx906", "gfx908", "gfx90a"]));
    wave_launch_cycles: Cycles, "between the starts of two wavefronts on a unit", (4, Assumed);
    valu_cycles: Cycles, "a full-rate vector instruction", (4, Published);
    fma_f32_cycles: Cycles, "v_fma_f32",
        if chip.processor.has(Features::FAST_FMA_F32) { (4, Published) } else { (16, Assumed) };
    transcendental_cycles: Cycles, "f32 and f16 rcp, rsq, sqrt, exp, log, sin and cos", (16, Published);
    multiply_i32_cycles: Cycles, "32-bit v_mul_lo and v_mul_hi",
        match (chip.is_full_rate(), chip.processor.has(Features::FAST_MUL)) {
            (true, _) => (4, Assumed),
            (_, is_fast) => (if is_fast { 8 } else { 16 }, Published),
        };
    convert_cycles: Cycles, "f32 to and from integers", (4, Assumed);
    quarter_rate_cycles: Cycles, "the f32 division steps and v_mad_u64_u32", (16, Published);
    f64_multiply_cycles: Cycles, "f64 fma, mul, rcp, rsq and sqrt",
        (if chip.is_full_rate() { 4 } else { 8 * chip.processor.f64_factor }, Published);
    f64_add_cycles: Cycles, "other f64 instructions, 64-bit compares and shifts",
        (4 * chip.processor.f64_factor, Published);
    matrix_pass_cycles: Cycles, "a pass of an MFMA, on CDNA", (4, Published);
    packed_after_matrix_cycles: Cycles, "from the end of an MFMA to packed f32 arithmetic",
        (8, chip.published_for(&["gfx942"]));
    taken_branch_cycles: Cycles, "a branch that is taken", (16, Published);
    scalar_after_vector_cycles: Cycles, "from an integer v_add or a v_readlane to the next SALU instruction",
        (16, Assumed);
    lds_banks: BankCount, "LDS banks: 16, 32 or 64",
        (chip.processor.lds.banks, if chip.processor.has(Features::LDS_BANK_COUNT_16) { Assumed } else { Published });
    lds_latency: Cycles, "of an LDS access, beyond moving its data", (48, chip.published_for(&["gfx942"]));
    scalar_cache_kib: UpTo<1024>, "the scalar cache", (16, Published);
    scalar_latency: Cycles, "of a scalar load that hits", (44, chip.published_for(&["gfx908"]));
    l1_kib: UpTo<1024>, "a unit's vector L1", if chip.has_dies() { (32, Assumed) } else { (16, Published) };
    l1_latency: Cycles, "of a vector load that hits in L1", chip.latency(0);
    l2_kib: UpTo<65_536>, "the L2 of the whole chip", (chip.l2_kib, chip.published_for(&["gfx600", "gfx601"]));
    shared_l2s: UpTo<512>, "parts of it that units share; with 0, each unit has its own",
        (if chip.has_dies() { 8 } else { chip.processor.has(Features::MAI_INSTS).into() }, Assumed);
    l2_latency: Cycles, "of a load that hits in L2", chip.latency(1);
    l2_bytes_per_cycle: UpTo<65_536>, "L2 bandwidth of the whole chip",
        (chip.bandwidths().0, chip.published_for(&["gfx600"]));
    l3_kib: UpTo<1_048_576>, "the Infinity Cache", (if chip.has_dies() { 256 << 10 } else { 0 }, Assumed);
    l3_latency: Cycles, "of a load that hits there", (457, chip.published_for(&["gfx942"]));
    memory_latency: Cycles, "of a load that misses every cache", chip.latency(2);
    memory_bytes_per_cycle: UpTo<65_536>, "memory bandwidth of the whole chip",
        (chip.bandwidths().1, chip.published_for(&["gfx600"]));
    export_cycles: Cycles, "until an export has read its registers", (16, Assumed);
}

impl Parameters {
    pub fn banks(&self) -> Banks {
        Banks::with_count(self.lds_banks).unwrap_or(Banks::ThirtyTwo)
    }
}

/// The size of a chip. Where a name covers several parts, these are those of one of the largest.
struct ChipSize {
    processor: Processor,
    units: u32,
    l2_kib: u32,
}

impl ChipSize {
    fn of(processor: Processor) -> ChipSize {
        let (units, l2_kib) = match processor.name {
            "gfx600" => (32, 768),
            "gfx601" => (20, 512),
            "gfx602" => (6, 256),
            "gfx700" | "gfx801" => (8, 512),
            "gfx701" | "gfx702" => (40, 1024),
            "gfx703" | "gfx705" => (2, 128),
            "gfx704" => (14, 512),
            "gfx802" | "gfx805" => (32, 512),
            "gfx803" => (64, 2048),
            "gfx810" | "gfx909" => (3, 128),
            "gfx902" => (11, 1024),
            "gfx904" => (20, 1024),
            "gfx906" => (60, 4096),
            "gfx908" => (120, 8192),
            "gfx90a" => (110, 8192),
            "gfx90c" => (8, 1024),
            "gfx942" => (304, 32768),
            "gfx950" => (256, 32768),
            _ => (64, 4096),
        };
        ChipSize { processor, units, l2_kib }
    }

    /// Whether f64 and 32-bit integer multiplies run as fast as f32.
    fn is_full_rate(&self) -> bool {
        self.processor.has(Features::GFX90A_INSTS)
    }

    /// Whether its units are spread over eight dies, each with an L2.
    fn has_dies(&self) -> bool {
        self.processor.has(Features::GFX940_INSTS)
    }

    /// Of the L1, the L2 or memory.
    fn latency(&self, level: usize) -> (u32, Basis) {
        let cycles = match self.processor.name {
            "gfx90a" => [128, 252, 588],
            "gfx942" | "gfx950" => [118, 214, 876],
            _ => [135, 265, 540],
        };
        (cycles[level], self.published_for(&["gfx908", "gfx90a", "gfx942"]))
    }

    /// Bytes a cycle, of the L2 and of memory.
    fn bandwidths(&self) -> (u32, u32) {
        match self.processor.name {
            "gfx908" => (2048, 818),
            "gfx90a" => (4096, 964),
            "gfx942" => (16384, 2524),
            "gfx950" => (16384, 3636),
            _ => (24 * self.units, 285 * self.units / 32),
        }
    }

    fn published_for(&self, chips: &[&str]) -> Basis {
        if chips.contains(&self.processor.name) { Published } else { Assumed }
    }
}
