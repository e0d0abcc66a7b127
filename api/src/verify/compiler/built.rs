//! Code that `llc` has made once, for many launches.

use std::collections::HashMap;
use std::sync::Arc;

use gcnsim_launch::Dispatch;
use gcnsim_sim::Device;

use super::{Describer, load_from_llc};
use crate::error::{Error, Result};
use crate::launch::Job;
use crate::program::Loaded;
use crate::toolchain::Llc;

pub struct Built {
    pub(in crate::verify) llc: Llc,
    device: Device,
    /// Why an entry point cannot be launched.
    refusals: HashMap<String, Error>,
}

impl Built {
    /// `bytes` are the code of a module that holds all these programs, each with its dispatches if they are known.
    pub fn new(llc: &Llc, bytes: &[u8], programs: &[(&Loaded, &[Dispatch])]) -> Result<Arc<Built>> {
        let mut object = load_from_llc(llc, bytes)?;
        let mut refusals = HashMap::new();
        let describer = Describer::new(Some(llc));
        for &(program, dispatches) in programs {
            let module = &program.ir("llc")?.module;
            for name in module.entry_points().into_iter().map(|id| &module[id].name) {
                match describer.describe(program, dispatches, &object, name) {
                    Ok(kernel) => object.redescribe(kernel),
                    Err(error) => drop(refusals.insert(name.clone(), error)),
                }
            }
            if object.printf_formats.is_empty() {
                object.printf_formats.clone_from(&module.printf_formats);
            }
        }
        Ok(Arc::new(Built { llc: llc.clone(), device: Device::new(object), refusals }))
    }

    pub(super) fn device(&self, job: &Job) -> Result<Device> {
        let refusal = job.dispatches.iter().find_map(|dispatch| self.refusals.get(&dispatch.kernel));
        refusal.map_or_else(|| Ok(self.device.clone()), |error| Err(error.clone()))
    }
}
