//! Registers, named as in assembly. Their hardware numbers differ among processors, so those come from a [`Processor`].

use std::{fmt, ops::Range, str::FromStr};

use crate::{Diagnostic, Features, Processor, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegisterFile {
    Sgpr,
    Vgpr,
    /// CDNA's accumulators.
    Agpr,
    Vcc,
    Exec,
    M0,
    FlatScratch,
    XnackMask,
    /// The trap handler's temporaries.
    Ttmp,
    Tba,
    Tma,
    /// Only read and written implicitly; as an operand it is [`Special::Scc`](crate::Special::Scc).
    Scc,
}

use RegisterFile::*;

impl RegisterFile {
    const ALL: [RegisterFile; 12] = [Sgpr, Vgpr, Agpr, Vcc, Exec, M0, FlatScratch, XnackMask, Ttmp, Tba, Tma, Scc];

    fn name(self) -> &'static str {
        ["s", "v", "a", "vcc", "exec", "m0", "flat_scratch", "xnack_mask", "ttmp", "tba", "tma", "scc"][self as usize]
    }

    fn is_numbered(self) -> bool {
        matches!(self, Sgpr | Vgpr | Agpr | Ttmp)
    }

    /// The most dwords that it has on any processor.
    fn dwords(self) -> u16 {
        match self {
            Sgpr => 104,
            Vgpr | Agpr => 256,
            Ttmp => 16,
            M0 | Scc => 1,
            Vcc | Exec | FlatScratch | XnackMask | Tba | Tma => 2,
        }
    }

    /// The operand numbers of the file's dwords; empty where the processor lacks it.
    fn numbers(self, cpu: Processor) -> Range<u16> {
        let first_ttmp = 124 - cpu.registers.ttmps;
        match self {
            Sgpr => 0..cpu.sgprs() as u16,
            FlatScratch => cpu.registers.flat_scratch.map_or(0..0, |first| first..first + 2),
            XnackMask if cpu.has(Features::XNACK) => 104..106,
            Vcc => 106..108,
            Tba if first_ttmp > 108 => 108..110,
            Tma if first_ttmp > 108 => 110..112,
            Ttmp => first_ttmp..124,
            M0 => 124..125,
            Exec => 126..128,
            Vgpr => 256..512,
            Agpr if cpu.has(Features::MAI_INSTS) => 512..768,
            Agpr | XnackMask | Tba | Tma | Scc => 0..0,
        }
    }

    /// The file that `name` is the prefix of, as `v` is of `v7` and `v[0:1]`.
    pub(crate) fn numbered(name: &str) -> Option<RegisterFile> {
        let name = if name == "acc" { "a" } else { name };
        Self::ALL.into_iter().find(|file| file.is_numbered() && file.name() == name)
    }
}

/// Consecutive dwords of one file: `s4`, `v[0:1]`, `exec`, or `vcc_hi`, which is dword 1 of [`RegisterFile::Vcc`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    pub file: RegisterFile,
    pub first: u16,
    pub count: u8,
}

impl Register {
    pub const VCC: Register = Register::new(Vcc, 0, 2);
    pub const VCC_LO: Register = Register::new(Vcc, 0, 1);
    pub const VCC_HI: Register = Register::new(Vcc, 1, 1);
    pub const EXEC: Register = Register::new(Exec, 0, 2);
    pub const EXEC_LO: Register = Register::new(Exec, 0, 1);
    pub const EXEC_HI: Register = Register::new(Exec, 1, 1);
    pub const FLAT_SCRATCH: Register = Register::new(FlatScratch, 0, 2);
    pub const M0: Register = Register::new(M0, 0, 1);
    pub const SCC: Register = Register::new(Scc, 0, 1);

    pub const fn new(file: RegisterFile, first: u16, count: u8) -> Register {
        Register { file, first, count }
    }

    pub const fn sgpr(index: u16) -> Register {
        Register::new(Sgpr, index, 1)
    }

    pub const fn sgprs(first: u16, count: u8) -> Register {
        Register::new(Sgpr, first, count)
    }

    pub const fn vgpr(index: u16) -> Register {
        Register::new(Vgpr, index, 1)
    }

    pub const fn vgprs(first: u16, count: u8) -> Register {
        Register::new(Vgpr, first, count)
    }

    pub const fn agprs(first: u16, count: u8) -> Register {
        Register::new(Agpr, first, count)
    }

    /// Whether it has a value for each lane.
    pub fn is_vector(self) -> bool {
        matches!(self.file, Vgpr | Agpr)
    }

    /// Its dwords' places in its file.
    pub fn range(self) -> Range<usize> {
        usize::from(self.first)..usize::from(self.first) + usize::from(self.count)
    }

    /// Its `index`th dword.
    #[must_use]
    pub fn dword(self, index: u8) -> Register {
        Register::new(self.file, self.first.saturating_add(index.into()), 1)
    }

    pub fn dwords(self) -> impl Iterator<Item = Register> {
        (0..self.count).map(move |index| self.dword(index))
    }

    pub fn overlaps(self, other: Register) -> bool {
        self.file == other.file && self.range().start < other.range().end && other.range().start < self.range().end
    }

    /// The operand number of its first dword: 0 to 127 for scalar registers (VCC is 106, M0 124 and EXEC 126),
    /// from 256 for VGPRs and from 512 for AGPRs. `None` for SCC, and where the processor lacks any of its dwords.
    pub fn number(self, cpu: Processor) -> Option<u16> {
        let numbers = self.file.numbers(cpu);
        (self.count > 0 && self.range().end <= numbers.len()).then(|| numbers.start + self.first)
    }

    /// The inverse of [`Register::number`].
    pub fn from_number(cpu: Processor, number: u16, count: u8) -> Option<Register> {
        let file = RegisterFile::ALL.into_iter().find(|file| file.numbers(cpu).contains(&number))?;
        let register = Register::new(file, number - file.numbers(cpu).start, count);
        register.number(cpu).map(|_| register)
    }

    /// A register that has a name and no number, such as `vcc`, `exec_lo` or `m0`.
    pub(crate) fn named(name: &str) -> Option<Register> {
        let mut files = RegisterFile::ALL.into_iter().filter(|file| !file.is_numbered());
        files.find_map(|file| match (name.strip_prefix(file.name())?, file.dwords()) {
            ("", dwords) => Some(Register::new(file, 0, dwords as u8)),
            ("_lo", 2) => Some(Register::new(file, 0, 1)),
            ("_hi", 2) => Some(Register::new(file, 1, 1)),
            _ => None,
        })
    }

    /// The dwords `first` to `last` of a numbered file.
    pub(crate) fn spanning(file: RegisterFile, first: i64, last: i64) -> Result<Register> {
        let name = file.name();
        let end = i64::from(file.dwords());
        if !(0..end).contains(&first) || !(0..end).contains(&last) {
            return Err(Diagnostic::new(format!("no such register: they run from {name}0 to {name}{}", end - 1)));
        }
        match u8::try_from(last - first + 1) {
            Ok(count @ 1..) => Ok(Register::new(file, first as u16, count)),
            _ => Err(Diagnostic::new(format!("{name}[{first}:{last}] is no range of registers"))),
        }
    }
}

impl FromStr for Register {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Register> {
        let numbered = || {
            let (prefix, numbers) = text.split_at(text.find(|c: char| !c.is_ascii_lowercase())?);
            let (first, last) = match numbers.strip_prefix('[') {
                Some(rest) => rest.strip_suffix(']').map(|range| range.split_once(':').unwrap_or((range, range)))?,
                None => (numbers, numbers),
            };
            let file = RegisterFile::numbered(prefix)?;
            Some(Register::spanning(file, first.trim().parse().ok()?, last.trim().parse().ok()?))
        };
        Register::named(text).map(Ok).or_else(numbered).unwrap_or_else(|| {
            let error = Diagnostic::new(format!("`{text}` is not a register"));
            Err(error.help("registers are written as in v1, s4, s[0:3], vcc, exec, m0 or scc"))
        })
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.file.name();
        match (self.file.is_numbered(), self.count, self.first) {
            (true, 1, first) => write!(f, "{name}{first}"),
            (true, _, first) => write!(f, "{name}[{first}:{}]", self.range().end.saturating_sub(1)),
            (false, 1, 0) if self.file.dwords() == 2 => write!(f, "{name}_lo"),
            (false, 1, 1) => write!(f, "{name}_hi"),
            (false, ..) => f.write_str(name),
        }
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
