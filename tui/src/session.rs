//! A debugger, and what the user is looking at in it.

use gcnsim_isa::Processor;
use gcnsim_isa::{Register, Result};
use gcnsim_launch::BufferId;
use gcnsim_sim::{Wave, Workgroup};

use crate::Radix;
use crate::model::{Debugger, Listed, Place, Subject};

/// Changes to a buffer are marked up to this many bytes from the cursor.
const REMEMBERED_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pane {
    Vgprs,
    Sgprs,
    Lds,
    Buffers,
    Banks,
    Timeline,
    Findings,
    Source,
    Code,
    Variables,
    Waves,
    InFlight,
    Help,
}

impl Pane {
    pub const ALL: [Pane; 13] = {
        use Pane::*;
        [Vgprs, Sgprs, Lds, Buffers, Banks, Timeline, Findings, Source, Code, Variables, Waves, InFlight, Help]
    };
    /// So many of the first have a digit for a key.
    pub const NUMBERED: usize = 10;

    pub fn name(self) -> &'static str {
        [
            "vgprs",
            "sgprs",
            "lds",
            "buffers",
            "banks",
            "timeline",
            "findings",
            "source",
            "code",
            "variables",
            "waves",
            "in-flight",
            "help",
        ][self as usize]
    }
}

/// Where each pane's cursor is. A pane scrolls to keep it in sight.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cursors {
    pub instruction: usize,
    pub vgpr: usize,
    pub sgpr: usize,
    /// In dwords.
    pub lds: usize,
    pub buffer: usize,
    pub word: usize,
    pub finding: usize,
    /// Lines from the cursor's own.
    pub source: isize,
    pub help: usize,
    /// The first that is shown.
    pub variable: usize,
    /// The timeline shows its whole span, halved so many times.
    pub magnification: usize,
}

/// What there was before the last command that changed anything, for marking what did change.
pub(crate) struct Previous {
    dispatch: usize,
    group: Workgroup,
    address: u64,
    memory: Vec<u8>,
    /// Of one lane, while their pane is in view.
    variables: (usize, Vec<(String, String)>),
}

impl Previous {
    pub fn has_another(&self, name: &str, value: &str, lane: usize) -> bool {
        self.variables.0 == lane && self.variables.1.iter().any(|old| old.0 == name && old.1 != value)
    }
}

pub struct Session {
    pub debugger: Debugger,
    pub(crate) pane: Pane,
    pub(crate) cursors: Cursors,
    /// Of registers and LDS.
    pub(crate) radix: Radix,
    pub(crate) buffer_radices: Vec<Radix>,
    /// One VGPR fills its pane, eight lanes to a row.
    pub(crate) is_grid: bool,
    pub(crate) previous: Option<Previous>,
    pub(crate) has_quit: bool,
}

impl Session {
    /// `buffer_radices` suit the elements of the first buffers.
    pub fn new(subject: Subject, mut buffer_radices: Vec<Radix>) -> Result<Self> {
        buffer_radices.resize(subject.buffers.len(), Radix::Hex);
        let mut session = Session {
            debugger: Debugger::new(subject)?,
            pane: Pane::Vgprs,
            cursors: Cursors::default(),
            radix: Radix::Hex,
            buffer_radices,
            is_grid: false,
            previous: None,
            has_quit: false,
        };
        session.follow();
        Ok(session)
    }

    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    pub(crate) fn present(&mut self) -> Previous {
        let variables = if self.pane == Pane::Variables { self.debugger.variables(Listed::All).ok() } else { None };
        let bytes = self.debugger.buffers().get(self.cursors.buffer).map_or(&[][..], |buffer| buffer.bytes());
        let start = (4 * self.cursors.word).saturating_sub(REMEMBERED_BYTES).min(bytes.len());
        Previous {
            variables: (self.debugger.lane, variables.unwrap_or_default()),
            dispatch: self.debugger.state().dispatch,
            group: self.debugger.group().clone(),
            address: BufferId(self.cursors.buffer).address() + start as u64,
            memory: bytes[start..bytes.len().min(start + 2 * REMEMBERED_BYTES)].into(),
        }
    }

    pub(crate) fn previous_group(&self) -> Option<&Workgroup> {
        let now = (self.debugger.state().dispatch, self.debugger.selected().group);
        self.previous.as_ref().filter(|old| (old.dispatch, old.group.index()) == now).map(|old| &old.group)
    }

    pub(crate) fn previous_wave(&self) -> Option<&Wave> {
        self.previous_group()?.waves.get(self.debugger.selected().wave as usize)
    }

    pub(crate) fn previous_word(&self, address: u64) -> Option<u32> {
        let old = self.previous.as_ref()?;
        Some(u32::from_le_bytes(*old.memory.get(address.checked_sub(old.address)? as usize..)?.first_chunk()?))
    }

    /// Moves the cursors to what the selected wavefront has just changed, or is about to use.
    pub(crate) fn follow(&mut self) {
        let wave = self.debugger.wave();
        self.cursors.instruction = self.debugger.code.index_of(wave.pc());
        self.cursors.source = 0;
        let old = self.previous_wave().filter(|old| old.steps().abs_diff(wave.steps()) == 1);
        let registers = self.vector_registers();
        let mut rows = registers.iter().map(|&register| Wave::row_of(register));
        let changed = old.and_then(|old| rows.position(|row| old.vgprs()[row] != wave.vgprs()[row]));
        if !self.is_grid
            && let Some(index) = changed
        {
            self.cursors.vgpr = index;
        }
        self.cursors.vgpr = self.cursors.vgpr.min(registers.len() - 1);
        let lane = self.debugger.lane;
        if let Some(address) = self.debugger.lds_access().and_then(|access| access.addresses[lane]) {
            self.cursors.lds = address as usize / 4;
        }
    }

    /// Shows the pane that holds a place, with the cursor on it.
    pub(crate) fn point_at(&mut self, place: Place) {
        match place {
            Place::Register { register, lane, .. } if register.is_vector() => {
                self.pane = Pane::Vgprs;
                let index = self.vector_registers().iter().position(|known| known.overlaps(register));
                self.cursors.vgpr = index.unwrap_or(self.cursors.vgpr);
                self.debugger.lane = lane.unwrap_or(self.debugger.lane);
            }
            Place::Register { register, .. } => {
                let index = self.scalar_registers().iter().position(|known| known.overlaps(register));
                self.pane = Pane::Sgprs;
                self.cursors.sgpr = index.unwrap_or(self.cursors.sgpr);
            }
            Place::Lds { address, .. } => {
                self.pane = Pane::Lds;
                self.cursors.lds = address as usize / 4;
            }
            Place::Memory(address, _) if let Some((id, offset)) = BufferId::at(address) => {
                self.pane = Pane::Buffers;
                self.cursors.buffer = id.0;
                self.cursors.word = offset as usize / 4;
            }
            Place::Pc(_) | Place::Memory(..) => {}
        }
    }

    /// The VGPRs that the kernel has, and then its AGPRs.
    pub(crate) fn vector_registers(&self) -> Vec<Register> {
        let prepared = self.debugger.launch().prepared();
        let most = Processor::VGPRS as u16;
        let agprs = (0..prepared.agprs.min(most)).map(|number| Register::agprs(number, 1));
        (0..prepared.vgprs.clamp(1, most)).map(Register::vgpr).chain(agprs).collect()
    }

    /// The numbered SGPRs that the kernel has.
    pub(crate) fn scalar_registers(&self) -> Vec<Register> {
        let launch = self.debugger.launch();
        (0..launch.prepared().sgprs.min(launch.program().processor().sgprs() as u16)).map(Register::sgpr).collect()
    }

    /// The place under the cursor of the pane in view, as a command spells it.
    pub(crate) fn place_under_cursor(&self) -> Option<String> {
        let cursors = &self.cursors;
        match self.pane {
            Pane::Vgprs => Some(format!("{}[{}]", self.vector_registers().get(cursors.vgpr)?, self.debugger.lane)),
            Pane::Sgprs => Some(format!("s{}", cursors.sgpr)),
            Pane::Lds | Pane::Banks => Some(format!("lds[{:#x}]", 4 * cursors.lds)),
            Pane::Buffers => Some(format!("mem[{:#x}]", BufferId(cursors.buffer).address() + 4 * cursors.word as u64)),
            _ => None,
        }
    }

    pub(crate) fn radix_mut(&mut self) -> &mut Radix {
        match self.buffer_radices.get_mut(self.cursors.buffer) {
            Some(radix) if self.pane == Pane::Buffers => radix,
            _ => &mut self.radix,
        }
    }
}
