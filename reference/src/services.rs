//! The memory of `printf`, hostcalls and the heap.

use std::sync::Mutex;

use gcnsim_ir::{Intrinsic, Module, Op};
use gcnsim_isa::Result;
use gcnsim_launch::services::{ServiceMemory, Services};

use crate::memory::Storage;
use crate::races::lock;
use crate::value::{Scalar, Shape};

#[derive(Clone)]
pub struct Host {
    pub services: Services,
    pub storage: Storage,
}

/// With the locks that atomics hold, while a kernel runs.
pub struct HostMemory<'a>(pub &'a Storage, pub &'a [Mutex<()>]);

impl ServiceMemory for HostMemory<'_> {
    fn load(&self, offset: usize) -> u64 {
        self.0.memory().bits(offset, 8) as u64
    }

    fn store(&self, offset: usize, value: u64) {
        self.0.memory().store(offset, Shape::integer(64), Scalar::exact(value.into()));
    }

    fn swap(&self, offset: usize, value: u64) -> u64 {
        let _guard = self.1.get(offset / 16 % 64).map(lock);
        let old = self.load(offset);
        self.store(offset, value);
        old
    }
}

impl Host {
    pub fn new(module: &Module) -> Result<Host> {
        let mut insts = module.functions.values().flat_map(|func| func.insts.values());
        let sleeps = insts.any(|inst| matches!(inst.op, Op::Intrinsic { intrinsic: Intrinsic::SSleep, .. }));
        let services = Services { formats: module.printf_formats.clone(), sleeps };
        let storage = Storage::zeroed(services.bytes())?;
        services.start(&HostMemory(&storage, &[]));
        Ok(Host { services, storage })
    }

    /// With whether all that it was made of is exact.
    pub fn take_text(&self) -> Result<(String, bool)> {
        let memory = HostMemory(&self.storage, &[]);
        let marks = self.storage.memory().marks;
        let is_exact = self.services.live_ranges(&memory).into_iter().all(|range| marks.inexact(range).is_empty());
        let text = self.services.text(&memory);
        self.services.clear_text(&memory);
        Ok((text?, is_exact))
    }
}
