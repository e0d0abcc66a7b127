//! The memory of `printf`, hostcalls and the heap. It lasts as long as the program is loaded.

use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;

use gcnsim_isa::Result;
use gcnsim_launch::Words;
use gcnsim_launch::services::{self, ServiceMemory, Services};

use super::program::Program;

#[derive(Debug)]
pub(crate) struct Host {
    pub services: Services,
    pub words: Words,
}

/// The words that mean something, by their offsets.
pub(crate) type HostState = Vec<(usize, Vec<u64>)>;

impl ServiceMemory for Host {
    fn load(&self, offset: usize) -> u64 {
        self.words.region().words[offset / 8].load(SeqCst)
    }

    fn store(&self, offset: usize, value: u64) {
        self.words.region().words[offset / 8].store(value, std::sync::atomic::Ordering::Release);
    }

    fn swap(&self, offset: usize, value: u64) -> u64 {
        self.words.region().words[offset / 8].swap(value, SeqCst)
    }
}

impl Host {
    pub fn new(program: &Program) -> Host {
        let sleeps = program.instructions().any(|decoded| decoded.instruction.op == gcnsim_isa::Op::SSleep);
        let services = Services { formats: program.object().printf_formats.clone(), sleeps };
        let host = Host { words: Words::zeroed(services.bytes()), services };
        host.services.start(&host);
        host
    }

    pub fn serve(&self) -> Result<()> {
        services::serve(self)
    }

    pub fn take_text(&self) -> Result<String> {
        let text = self.services.text(self);
        self.services.clear_text(self);
        text
    }

    pub fn state(&self) -> HostState {
        let words = |range: Range<usize>| (range.start, range.step_by(8).map(|offset| self.load(offset)).collect());
        self.services.live_ranges(self).into_iter().map(words).collect()
    }

    pub fn restore(&self, state: &HostState) {
        for offset in self.services.live_ranges(self).into_iter().flat_map(|range| range.step_by(8)) {
            self.store(offset, 0);
        }
        for (start, words) in state {
            (*start..).step_by(8).zip(words).for_each(|(offset, &word)| self.store(offset, word));
        }
    }
}
