//! A code object's instructions, decoded once and linked to their successors.
//!
//! Decoding sweeps each range of code, then goes on from every entry, symbol and branch target that the sweep stepped
//! over, as it may after data among the instructions. What cannot be decoded is an error only when it is reached.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use gcnsim_isa::{self as isa, Instruction, Op, Processor};
use gcnsim_object::CodeObject;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub struct Decoded {
    pub instruction: Instruction,
    /// Its offset in the image.
    pub pc: u64,
    /// Below [`Program::positions`], for side tables.
    pub index: u32,
    /// In bytes.
    pub size: u32,
}

/// A position in the program, and the positions that follow it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub decoded: Decoded,
    /// False where there is no instruction to execute.
    pub is_instruction: bool,
    pub next: u32,
    /// Where its branch goes.
    pub target: u32,
}

#[derive(Debug)]
pub struct Program {
    object: Arc<CodeObject>,
    pub(crate) nodes: Vec<Node>,
    by_pc: FxHashMap<u64, u32>,
    pub(crate) names_agprs: bool,
    /// What the checks last worked out about it, for the next launch.
    pub(crate) analysis: Mutex<Option<Box<dyn Any + Send + Sync>>>,
}

/// The position of a wavefront that has run past the end of a fragment or shader.
pub(crate) const END: u32 = 0;

impl Program {
    pub(crate) fn new(object: Arc<CodeObject>) -> Program {
        let mut program = Program {
            object: object.clone(),
            nodes: Vec::new(),
            by_pc: FxHashMap::default(),
            names_agprs: false,
            analysis: Mutex::default(),
        };
        program.push_gap(0);
        let entries = object.kernels.iter().map(|kernel| kernel.entry);
        let symbols = object.symbols.iter().map(|symbol| symbol.address).filter(|&pc| program.code_from(pc).is_some());
        let starts: Vec<u64> = object.code.iter().map(|range| range.start).chain(entries).chain(symbols).collect();
        // Growing by doubling could take twice the memory that the largest program needs.
        let words: u64 = object.code.iter().map(|range| (range.end - range.start) / 4).sum();
        program.nodes.reserve_exact(words as usize + 2 * starts.len());
        for start in starts {
            program.sweep(start);
        }
        program.link();
        let mut instructions = program.nodes.iter().map(|node| &node.decoded.instruction);
        program.names_agprs = instructions.any(|it| it.src.iter().chain([&it.dst]).any(|operand| operand.is_agpr()));
        program
    }

    pub fn object(&self) -> &Arc<CodeObject> {
        &self.object
    }

    pub fn processor(&self) -> Processor {
        self.object.processor
    }

    /// One more than the highest index. A few indices stand for places that hold no instruction.
    pub fn positions(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&Decoded> {
        self.nodes.get(index as usize).filter(|node| node.is_instruction).map(|node| &node.decoded)
    }

    pub fn at(&self, pc: u64) -> Option<&Decoded> {
        self.get(self.position_of(pc)?)
    }

    /// In order of index.
    pub fn instructions(&self) -> impl Iterator<Item = &Decoded> {
        self.nodes.iter().filter(|node| node.is_instruction).map(|node| &node.decoded)
    }

    pub(crate) fn position_of(&self, pc: u64) -> Option<u32> {
        self.by_pc.get(&pc).copied()
    }

    /// The bytes from `pc` to the end of its range of code.
    pub(crate) fn code_from(&self, pc: u64) -> Option<&[u8]> {
        let range = self.object.code.iter().find(|range| range.contains(&pc) && pc.is_multiple_of(4))?;
        Some(self.object.bytes(&(pc..range.end)))
    }

    fn push_gap(&mut self, pc: u64) {
        let decoded = Decoded { instruction: Instruction::new(Op::SNop), pc, index: self.nodes.len() as u32, size: 4 };
        self.nodes.push(Node { decoded, is_instruction: false, next: END, target: END });
    }

    /// Decodes from `start` until it meets what is decoded already or leaves the code, and gives its position.
    fn sweep(&mut self, start: u64) -> u32 {
        let mut pc = start;
        let processor = self.processor();
        while !self.by_pc.contains_key(&pc) {
            let index = self.nodes.len() as u32;
            self.by_pc.insert(pc, index);
            match self.code_from(pc).map(|bytes| isa::decode(processor, bytes)) {
                Some(Ok((instruction, size))) => {
                    let decoded = Decoded { instruction, pc, index, size: size as u32 };
                    self.nodes.push(Node { decoded, is_instruction: true, next: END, target: END });
                    pc += size as u64;
                }
                Some(Err(_)) => {
                    self.push_gap(pc);
                    pc += 4;
                }
                None => self.push_gap(pc),
            }
        }
        self.by_pc[&start]
    }

    fn link(&mut self) {
        let kernels = self.object.kernels.iter();
        let bodies: Vec<Range<u64>> = kernels.filter_map(|kernel| Some(kernel.entry..kernel.end?)).collect();
        let mut index = 0;
        while let Some(&Node { decoded, is_instruction, .. }) = self.nodes.get(index) {
            let ends_at = |pc| bodies.iter().any(|body| body.end == pc && body.contains(&decoded.pc));
            if is_instruction {
                let next = decoded.pc + u64::from(decoded.size);
                self.nodes[index].next = if ends_at(next) { END } else { self.sweep(next) };
            }
            if let Some(target) = decoded.instruction.branch_target(decoded.pc) {
                let leaves = ends_at(target) && decoded.instruction.info().flow != isa::Flow::Call;
                self.nodes[index].target = if leaves { END } else { self.sweep(target) };
            }
            index += 1;
        }
    }
}
