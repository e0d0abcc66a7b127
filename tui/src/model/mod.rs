//! The debugger as a model that knows no terminal: a recorded run, a selected wavefront, and where to stop.

mod checkpoints;
mod clock;
mod code;
mod evaluate;
mod goal;
mod lds_access;
mod motion;
mod names;
mod objects;
mod pages;
mod place;
mod recording;
mod run_state;
mod scope;
mod stops;

use std::collections::BTreeSet;
use std::sync::Arc;

use gcnsim_isa::expr::Expr;
use gcnsim_isa::{Diagnostic, Result};
use gcnsim_launch::{AddressSpace, Dispatch};
use gcnsim_object::CodeObject;
use gcnsim_object::address_map::{DRIVER_DATA, SCRATCH};
use gcnsim_object::debug::DebugInfo;
use gcnsim_sim::timing::Overrides;
use gcnsim_sim::{Device, Fault, Launch, Wave, WaveState, Workgroup, checks};

use self::clock::Clock;
pub use self::clock::WaveClock;
pub use self::code::{Code, file_name};
pub use self::evaluate::Value;
pub use self::goal::Goal;
pub use self::lds_access::LdsAccess;
pub use self::motion::{Arrival, Writer};
pub use self::names::{Listed, Names};
use self::place::Edit;
pub use self::place::Place;
use self::recording::{Event, Recording};
pub use self::recording::{Found, OnProgress};
pub use self::run_state::{RunState, WaveId};
pub use self::scope::Scope;
pub use self::stops::{Cause, Hit, Stop, Trigger};

/// The memory that history may take, unless the user says otherwise.
pub const DEFAULT_HISTORY_BYTES: usize = 192 << 20;

/// What is to be debugged.
pub struct Subject {
    pub object: Arc<CodeObject>,
    /// They run in order, on the same buffers.
    pub dispatches: Vec<Dispatch>,
    pub buffers: AddressSpace,
    pub checks: checks::Options,
    pub timing: Overrides,
    /// The text of each source file that could be read, by the name that the code object gives it.
    pub sources: Vec<(String, String)>,
    pub variables: DebugInfo,
    /// The bytes of an element of each of the first buffers.
    pub element_bytes: Vec<u8>,
    pub history_bytes: usize,
}

impl Subject {
    pub fn new(object: impl Into<Arc<CodeObject>>, dispatches: Vec<Dispatch>, buffers: AddressSpace) -> Self {
        let (checks, timing, sources, variables, element_bytes) = Default::default();
        Subject {
            object: object.into(),
            dispatches,
            buffers,
            checks,
            timing,
            sources,
            variables,
            element_bytes,
            history_bytes: DEFAULT_HISTORY_BYTES,
        }
    }
}

pub struct Debugger {
    recording: Recording,
    /// As it was before the run.
    device: Device,
    timing: Overrides,
    pub code: Code,
    pub names: Arc<Names>,
    /// Always resident.
    selected: WaveId,
    pub lane: usize,
    stops: Vec<Stop>,
    stops_made: usize,
    /// The times from which the user has run on.
    departures: BTreeSet<u64>,
    /// What the run cannot get past, and when.
    fault: Option<(u64, Fault)>,
    clock: Option<Clock>,
}

impl Debugger {
    pub fn new(subject: Subject) -> Result<Self> {
        let Subject { object, dispatches, buffers, checks, timing, sources, variables, element_bytes, history_bytes } =
            subject;
        if dispatches.is_empty() {
            return Err(Diagnostic::new("there is no dispatch to debug"));
        }
        let device = Device::new(object.clone());
        let names = Arc::new(Names {
            buffers: buffers.iter().map(|it| it.name.clone()).collect(),
            element_bytes,
            info: variables,
        });
        Ok(Debugger {
            recording: Recording::new(&device.clone(), &dispatches, buffers, checks, history_bytes)?,
            device,
            timing,
            code: Code::new(object, sources),
            names,
            selected: WaveId::default(),
            lane: 0,
            stops: Vec::new(),
            stops_made: 0,
            departures: BTreeSet::new(),
            fault: None,
            clock: None,
        })
    }

    pub fn state(&self) -> &RunState {
        self.recording.state()
    }

    pub fn launch(&self) -> &Launch {
        self.recording.launch()
    }

    pub fn dispatches(&self) -> usize {
        self.recording.launches.len()
    }

    pub fn buffers(&self) -> &AddressSpace {
        &self.recording.buffers
    }

    pub fn selected(&self) -> WaveId {
        self.selected
    }

    pub fn group(&self) -> &Workgroup {
        self.state().group(self.selected.group).expect("the selected workgroup is resident")
    }

    pub fn wave(&self) -> &Wave {
        &self.group().waves[self.selected.wave as usize]
    }

    /// The latest time that the run has reached.
    pub fn frontier(&self) -> u64 {
        self.recording.frontier()
    }

    pub fn history_bytes(&self) -> usize {
        self.recording.history_bytes()
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref().map(|(_, fault)| fault)
    }

    /// Those of the checks, then the fault that ends the run.
    pub fn findings(&self) -> Vec<Found> {
        let mut findings = self.recording.findings();
        if let Some((time, Fault::Finding(finding))) = &self.fault {
            findings.push(Found { time: *time, finding: finding.clone() });
        }
        findings
    }

    /// Looks at the selected lane.
    pub fn in_scope<T>(&mut self, look: impl FnOnce(&Scope) -> T) -> T {
        let id = self.selected;
        let lane = self.lane;
        let names = &self.names;
        self.recording.inspect(|machine, state| {
            let wave = state.wave(id).expect("the selected wavefront is resident");
            look(&Scope { machine, state, wave, lane, names })
        })
    }

    pub fn evaluate(&mut self, text: &str) -> Result<u64> {
        self.in_scope(|scope| scope.value(&Expr::parse(text)?))
    }

    /// A place that can be read now.
    pub fn place(&mut self, text: &str) -> Result<Place> {
        let place = self.in_scope(|scope| scope.place(text))?.ok_or_else(|| {
            Diagnostic::new(format!("`{text}` is not a place"))
                .help("try s4, v1[LANE], lds[ADDRESS], mem[ADDRESS], arg0[INDEX], or a number in LDS or global memory")
        })?;
        self.values(place).map(|_| place)
    }

    pub fn values(&mut self, place: Place) -> Result<Vec<u64>> {
        self.recording.inspect(|machine, state| place.values(machine, state))
    }

    /// Changes a value. What the run did after this moment is forgotten.
    pub fn set(&mut self, place: Place, value: u64) -> Result<()> {
        self.values(place)?;
        let unused = 64 - place.bits();
        if value << unused >> unused != value && (unused > 56 || (value as i64) << unused >> unused != value as i64) {
            return Err(Diagnostic::new(format!("{value:#x} does not fit {place}")));
        } else if matches!(place, Place::Pc(_)) && self.wave().state() == WaveState::Ended {
            return Err(Diagnostic::new(format!("wavefront {} has ended", self.selected)));
        } else if matches!(place, Place::Pc(_)) && self.launch().program().at(value).is_none() {
            return Err(Diagnostic::new(format!("no instruction starts at {value:#x}")));
        } else if matches!(place, Place::Memory(address, _) if (DRIVER_DATA..SCRATCH).contains(&address)) {
            return Err(Diagnostic::new("the launch's own data cannot be changed")
                .help("set the register that it is loaded into"));
        }
        self.record(Event::Edit(Edit { place, value }));
        Ok(())
    }

    fn record(&mut self, event: Event) {
        self.fault = None;
        self.departures.split_off(&(self.state().time + 1));
        self.recording.record(event);
    }

    pub fn stops(&self) -> &[Stop] {
        &self.stops
    }

    pub fn add_stop(&mut self, text: String, trigger: Trigger) -> &Stop {
        self.stops_made += 1;
        self.stops.push_mut(Stop { number: self.stops_made, text, trigger })
    }

    pub fn delete_stops(&mut self, doomed: impl Fn(&Stop) -> bool) -> usize {
        self.stops.extract_if(.., |stop| doomed(stop)).count()
    }

    /// What the selected wavefront's next instruction asks of the LDS.
    pub fn lds_access(&mut self) -> Option<LdsAccess> {
        let id = self.selected;
        self.recording.inspect(|machine, state| lds_access::preview(machine, state.group(id.group)?, id.wave as usize))
    }

    /// The timing of each wavefront of the selected workgroup, once [`advance_clock`](Self::advance_clock) has it.
    pub fn clocks(&self) -> Option<&[WaveClock]> {
        let clock =
            self.clock.as_ref().filter(|clock| clock.is_ready() && clock.covers(self.state().dispatch, self.group()));
        clock.map(|clock| &clock.waves[..])
    }

    /// Does a little of the work that [`clocks`](Self::clocks) waits for.
    pub fn advance_clock(&mut self) {
        let dispatch = self.state().dispatch;
        match self.clock.take().filter(|clock| clock.covers(dispatch, self.group())) {
            Some(clock) => self.clock.insert(clock).advance(),
            None => {
                let launches = &self.recording.launches[..=dispatch];
                let buffers = self.recording.journal.first_buffers(self.buffers());
                self.clock = Some(Clock::new(&self.device, &self.timing, launches, buffers, self.group()));
            }
        }
    }
}
