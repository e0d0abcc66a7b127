//! A trace: a JSON line for each instruction executed.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use gcnsim_isa::Register;
use gcnsim_launch::RegisterValue;
use gcnsim_sim::{AccessKind, MemoryAccess, Observer, View, lanes_of};
use serde::Serialize;

use crate::error::Result;
use crate::files::{Output, Outputs};
use crate::launch::Job;
use crate::report::SCHEMA;

pub struct Trace {
    /// The file, and how writing it has gone so far.
    output: Mutex<(Output, io::Result<()>)>,
}

impl Trace {
    /// Puts the job on one thread, so that the lines come in the same order every time.
    pub fn create(path: &Path, outputs: &mut Outputs, job: &mut Job) -> Result<Self> {
        outputs.claim(path)?;
        job.dispatches.iter_mut().for_each(|dispatch| dispatch.threads = 1);
        Ok(Trace { output: Mutex::new((Output::create(path)?, Ok(()))) })
    }

    pub(crate) fn observer(&self) -> Tracer<'_> {
        Tracer { trace: self, exec: 0, stores: Vec::new() }
    }

    pub fn finish(self) -> Result<()> {
        let (output, written) = self.output.into_inner().unwrap_or_else(PoisonError::into_inner);
        output.finish(written)
    }
}

#[derive(Serialize)]
struct Line<'a> {
    schema: u32,
    group: u32,
    wave: u32,
    pc: u64,
    text: String,
    exec: u64,
    stores: &'a [Store],
    writes: BTreeMap<String, RegisterValue>,
}

#[derive(Serialize)]
struct Store {
    space: String,
    kind: &'static str,
    lane: usize,
    address: u64,
    /// In hex.
    data: String,
}

pub(crate) struct Tracer<'a> {
    trace: &'a Trace,
    exec: u64,
    stores: Vec<Store>,
}

impl Observer for Tracer<'_> {
    fn before(&mut self, view: &View) {
        self.exec = view.wave.exec();
        self.stores.clear();
    }

    fn access(&mut self, _: &View, access: &MemoryAccess) {
        let space = access.space.to_string();
        let store = |lane| {
            let bytes = (0..access.bytes as usize).filter_map(|index| access.byte(lane, index));
            let data: String = bytes.map(|byte| format!("{byte:02x}")).collect();
            Store { space: space.clone(), kind: access.kind.name(), lane, address: access.address(lane), data }
        };
        self.stores.extend(lanes_of(access.lanes).filter(|_| access.kind != AccessKind::Read).map(store));
    }

    fn after(&mut self, view: &View) {
        let wave = view.wave;
        let instruction = &view.decoded.instruction;
        let processor = view.environment.program().processor();
        let whole = |register: Register| {
            if register.is_vector() || register.count > 2 { register.dwords().collect() } else { vec![register] }
        };
        let value = |register: Register| Some((register.to_string(), wave.read(processor, register)?));
        let writes = instruction.writes().into_iter().flat_map(whole).filter_map(value).collect();
        let line = Line {
            schema: SCHEMA,
            group: wave.group(),
            wave: wave.index(),
            pc: view.decoded.pc,
            text: instruction.display(processor).to_string(),
            exec: self.exec,
            stores: &self.stores,
            writes,
        };
        let (file, written) = &mut *self.trace.output.lock().unwrap_or_else(PoisonError::into_inner);
        if written.is_ok() {
            *written = serde_json::to_writer(&mut *file, &line).map_err(io::Error::from).and_then(|()| writeln!(file));
        }
    }
}
