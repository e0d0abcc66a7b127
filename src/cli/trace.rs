//! `--trace`: a JSON line for each instruction executed.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use gcnsim_api::error::Result;
use gcnsim_api::files::{Output, Outputs};
use gcnsim_api::launch::Job;
use gcnsim_isa::Register;
use gcnsim_sim::{AccessKind, MemoryAccess, Observer, View, lanes_of};
use serde_json::{Map, Value, json};

use super::output::SCHEMA;

pub(super) struct Trace {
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

    pub fn observer(&self) -> Tracer<'_> {
        Tracer { trace: self, exec: 0, stores: Vec::new() }
    }

    pub fn finish(self) -> Result<()> {
        let (output, written) = self.output.into_inner().unwrap_or_else(PoisonError::into_inner);
        output.finish(written)
    }
}

pub(super) struct Tracer<'a> {
    trace: &'a Trace,
    exec: u64,
    stores: Vec<Value>,
}

impl Observer for Tracer<'_> {
    fn before(&mut self, view: &View) {
        self.exec = view.wave.exec();
        self.stores.clear();
    }

    fn access(&mut self, _: &View, access: &MemoryAccess) {
        let space = format!("{:?}", access.space).to_lowercase();
        let store = |lane| {
            let bytes = (0..access.bytes as usize).filter_map(|index| access.byte(lane, index));
            let data: String = bytes.map(|byte| format!("{byte:02x}")).collect();
            json!({"space": space, "kind": access.kind.name(), "lane": lane, "address": access.address(lane), "data": data})
        };
        self.stores.extend(lanes_of(access.lanes).filter(|_| access.kind != AccessKind::Read).map(store));
    }

    fn after(&mut self, view: &View) {
        let (wave, instruction, processor) = (view.wave, &view.decoded.instruction, view.machine.program().processor());
        let whole = |register: Register| {
            if register.is_vector() || register.count > 2 { register.dwords().collect() } else { vec![register] }
        };
        let value = |register: Register| Some((register.to_string(), json!(wave.read(processor, register)?)));
        let writes: Map<String, Value> = instruction.writes().into_iter().flat_map(whole).filter_map(value).collect();
        let line = json!({
            "schema": SCHEMA, "group": wave.group(), "wave": wave.index(), "pc": view.decoded.pc,
            "text": instruction.display(processor).to_string(), "exec": self.exec, "writes": writes, "stores": self.stores,
        });
        let (file, written) = &mut *self.trace.output.lock().unwrap_or_else(PoisonError::into_inner);
        if written.is_ok() {
            *written = writeln!(file, "{line}");
        }
    }
}
