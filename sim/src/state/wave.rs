//! The state of a wavefront. All of it is here, so a clone is a snapshot.

use gcnsim_isa::{Processor, Register, RegisterFile, WAVE_LANES};
use gcnsim_launch::abi::FirstRegisters;
use gcnsim_launch::{Export, RegisterValue};
use gcnsim_object::RegisterScalar;
use zerocopy::IntoBytes;

use crate::host::lanes::Lanes;
use crate::host::prefetch::{PREFETCHERS, StridePrefetcher};
use crate::state::junk::Fill;

/// Slots of the scalar file. Below 128 they are the hardware's operand numbers.
pub(crate) mod slot {
    pub const VCC: u8 = 106;
    pub const M0: u8 = 124;
    pub const EXEC: u8 = 126;
    pub const REGISTERS: usize = 128;
    /// Four that are always zero, which a constant operand reads.
    pub const ZERO: u8 = 128;
    /// A pair that takes unwanted results.
    pub const DISCARD: u8 = 132;
    /// Pairs that hold VCCZ, EXECZ and SCC while an instruction reads them as data.
    pub const VCCZ: u8 = 134;
    pub const EXECZ: u8 = 136;
    pub const SCC: u8 = 138;
    pub const LDS_DIRECT: u8 = 140;
}

/// Rows of the vector file that come before `v0`. They hold operands in passing, and nothing between instructions.
pub(crate) const SPARE_ROWS: u16 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveState {
    Running,
    AtBarrier,
    Ended,
}

/// With room for 16 dwords from any `u8`, so that no access needs a bounds check.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Scalars(pub [u32; 256 + 16]);

/// What every instruction uses comes first, in one line of the host's cache.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Wave {
    pub(crate) rows: Vec<Lanes>,
    pub(crate) pc: u64,
    pub(crate) steps: u64,
    pub(crate) position: u32,
    /// The MODE register.
    pub mode: u32,
    pub(crate) group: u32,
    pub(crate) index: u32,
    pub(crate) state: WaveState,
    pub scc: bool,
    pub(crate) scalars: Scalars,
    pub(crate) prefetchers: [StridePrefetcher; PREFETCHERS as usize],
    /// What `s_memtime` reads, for a scheduler that keeps time. Without it an instruction counts as four cycles.
    pub clock: Option<u64>,
    pub(crate) trap_status: u32,
    /// While it waits for global wave sync: how often the resource had released its waiters before.
    pub(crate) sync_ticket: Option<u64>,
    /// It grows as far as it is touched.
    pub(crate) scratch: Vec<u32>,
    pub(crate) exports: Vec<Export>,
}

impl Wave {
    pub(crate) fn new(vector_rows: u16) -> Wave {
        Wave {
            scalars: Scalars([0; _]),
            rows: vec![Lanes::ZERO; usize::from(SPARE_ROWS + vector_rows)],
            prefetchers: Default::default(),
            scc: false,
            mode: 0,
            clock: None,
            state: WaveState::Ended,
            position: 0,
            pc: 0,
            steps: 0,
            group: 0,
            index: 0,
            trap_status: 0,
            sync_ticket: None,
            scratch: Vec::new(),
            exports: Vec::new(),
        }
    }

    /// Forgets all that the last wavefront in this place did, but for its registers.
    #[inline(always)]
    pub(crate) fn recycle(&mut self, group: u32, index: u32, mode: u32) {
        self.group = group;
        self.index = index;
        self.mode = mode;
        self.state = WaveState::Running;
        self.steps = 0;
        self.clock = None;
        self.trap_status = 0;
        self.sync_ticket = None;
        self.scratch.clear();
        self.exports.clear();
    }

    #[inline(always)]
    pub(crate) fn fill_registers(&mut self, fill: Fill) {
        let fill = fill.of(self.group).of(self.index);
        fill.of(0).write(&mut self.scalars.0[..slot::REGISTERS], 0);
        fill.of(1).write_rows(self.vgprs_mut());
        self.scc = fill.word(0) & 1 != 0;
    }

    pub fn state(&self) -> WaveState {
        self.state
    }

    /// The next instruction's [`Decoded::index`](crate::state::program::Decoded::index).
    pub fn position(&self) -> u32 {
        self.position
    }

    /// The next instruction's offset in the image; once it has ended, the last one's.
    pub fn pc(&self) -> u64 {
        self.pc
    }

    /// Instructions executed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Its workgroup's index in the grid.
    pub fn group(&self) -> u32 {
        self.group
    }

    /// Its index in the workgroup.
    pub fn index(&self) -> u32 {
        self.index
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.pair(slot::EXEC)
    }

    #[inline(always)]
    pub fn vcc(&self) -> u64 {
        self.pair(slot::VCC)
    }

    #[inline(always)]
    pub fn m0(&self) -> u32 {
        self.scalar(slot::M0)
    }

    /// The scalar registers, by [`Register::number`].
    pub fn sgprs(&self) -> &[u32] {
        &self.scalars.0[..slot::REGISTERS]
    }

    pub fn sgprs_mut(&mut self) -> &mut [u32] {
        &mut self.scalars.0[..slot::REGISTERS]
    }

    /// As many as the kernel declares. As on hardware, a source beyond them reads `v0` and a write is dropped.
    /// A program that uses AGPRs has all 256, and its AGPRs follow them.
    pub fn vgprs(&self) -> &[Lanes] {
        &self.rows[SPARE_ROWS.into()..]
    }

    #[inline]
    pub fn vgprs_mut(&mut self) -> &mut [Lanes] {
        &mut self.rows[SPARE_ROWS.into()..]
    }

    /// The place in [`Wave::vgprs`] of the first dword of a VGPR or AGPR.
    pub fn row_of(register: Register) -> usize {
        usize::from(register.first) + if register.file == RegisterFile::Agpr { Processor::VGPRS as usize } else { 0 }
    }

    /// Private memory, at least as far as it has been touched. Dword `n` of lane `l` is at `64 * n + l`.
    pub fn scratch(&self) -> &[u32] {
        &self.scratch
    }

    /// Only the first wavefront of a dispatch keeps them.
    pub fn exports(&self) -> &[Export] {
        &self.exports
    }

    /// One VGPR or AGPR, or up to two dwords of scalar state. None for any other, and for a register that it lacks.
    pub fn read(&self, processor: Processor, register: Register) -> Option<RegisterValue> {
        if register == Register::SCC {
            return Some(RegisterValue::Scalar(self.scc.into()));
        }
        match (register.number(processor)?, register.count) {
            (256.., 1) => Some(RegisterValue::Vector(self.vgprs().get(Wave::row_of(register))?.to_vec())),
            (number @ ..256, 1) => Some(RegisterValue::Scalar(self.scalar(number as u8).into())),
            (number @ ..256, 2) => Some(RegisterValue::Scalar(self.pair(number as u8))),
            _ => None,
        }
    }

    /// One of a shader's [results](gcnsim_object::Kernel::results) in a lane of a wavefront that has ended.
    pub fn result(&self, scalar: &RegisterScalar, lane: usize) -> u128 {
        scalar.read(|register| {
            let index = usize::from(register.first);
            let dword = if register.is_vector() {
                self.vgprs().get(index).map(|row| row[lane])
            } else {
                self.sgprs().get(index).copied()
            };
            dword.unwrap_or_default()
        })
    }

    #[inline(always)]
    pub(crate) fn scalar(&self, slot: u8) -> u32 {
        self.scalars.0[usize::from(slot)]
    }

    #[inline(always)]
    pub(crate) fn set_scalar(&mut self, slot: u8, value: u32) {
        self.scalars.0[usize::from(slot)] = value;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn pair(&self, slot: u8) -> u64 {
        // As one load, and in `set_pair` one store, so that the host forwards a mask from one to the other.
        let bytes = self.scalars.0[usize::from(slot)..][..2].as_bytes();
        bytes.try_into().map_or(0, u64::from_le_bytes)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_pair(&mut self, slot: u8, value: u64) {
        self.scalars.0[usize::from(slot)..][..2].as_mut_bytes().copy_from_slice(&value.to_le_bytes());
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: u16) -> &Lanes {
        self.rows.get(usize::from(row)).unwrap_or_else(|| &self.rows[usize::from(SPARE_ROWS)])
    }
}

/// Equal wavefronts behave alike from here on.
impl PartialEq for Wave {
    fn eq(&self, other: &Wave) -> bool {
        let small = |w: &Wave| (w.scc, w.mode, w.state, w.position, w.steps, w.group, w.index, w.trap_status);
        (small(self), self.clock, self.sync_ticket) == (small(other), other.clock, other.sync_ticket)
            && (self.sgprs(), self.vgprs()) == (other.sgprs(), other.vgprs())
            && (&self.scratch, &self.exports) == (&other.scratch, &other.exports)
    }
}

impl FirstRegisters for Wave {
    #[inline(always)]
    fn set_scalar(&mut self, code: u16, value: u32) {
        self.scalars.0[usize::from(code) % slot::REGISTERS] = value;
    }

    #[inline(always)]
    fn set_vector(&mut self, index: u16, lanes: &[u32; WAVE_LANES]) {
        if let Some(row) = self.vgprs_mut().get_mut(usize::from(index)) {
            row.0 = *lanes;
        }
    }

    fn set_scc(&mut self, value: bool) {
        self.scc = value;
    }
}
