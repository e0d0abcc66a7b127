//! What a block must declare. One that does not works here, and fails under another allocation of registers.

use gcnsim_isa::{Op, Processor, Register, RegisterFile};

use crate::Block;

fn covers(register: Register, mut declared: impl Iterator<Item = Register>) -> bool {
    declared.any(|declared| declared.overlaps(register))
}

impl Block {
    /// The first promise of the constraints that the instructions break.
    pub fn broken_promise(&self, cpu: Processor) -> Option<String> {
        let outputs = || self.outputs.iter().map(|output| output.register);
        let inputs = || self.inputs.iter().map(|input| input.register);
        // LLVM keeps nothing in SCC across a block, and EXEC is for the block to put back.
        let is_free = |register: &Register| matches!(register.file, RegisterFile::Scc | RegisterFile::Exec);
        let mut early: Vec<Register> = Vec::new();
        for instruction in &self.instructions {
            let name = instruction.op.name();
            let reads = instruction.reads(cpu);
            let shares = |output: &Register| {
                let unplaced = self.inputs.iter().filter(|input| !input.is_named && input.register.file == output.file);
                unplaced.into_iter().any(|input| covers(input.register, reads.iter().copied()))
            };
            if early.iter().any(shares) {
                return Some(format!(
                    "inline assembly writes an output before `{name}` has read an input, and lacks `&` on that output"
                ));
            }
            for written in instruction.writes().into_iter().flat_map(Register::dwords).filter(|it| !is_free(it)) {
                match self.outputs.iter().find(|output| output.register.overlaps(written)) {
                    Some(output) if output.is_early_clobber || covers(written, inputs()) => {}
                    Some(_) => early.push(written),
                    None if covers(written, outputs().chain(self.clobbers.iter().copied())) => {}
                    None if covers(written, inputs()) => {
                        return Some(format!("`{name}` in inline assembly writes an operand that is only an input"));
                    }
                    None => {
                        return Some(format!(
                            "`{name}` in inline assembly writes {written}, which is not declared as clobbered"
                        ));
                    }
                }
            }
        }
        None
    }

    /// The declared clobbers, if the instructions can write registers that they do not name.
    pub fn clobbered_by_indexing(&self) -> &[Register] {
        let indexes = |op| {
            matches!(op, Op::VMovreldB32 | Op::VMovrelsdB32 | Op::SMovreldB32 | Op::SMovreldB64 | Op::SSetGprIdxOn)
        };
        if self.instructions.iter().any(|instruction| indexes(instruction.op)) { &self.clobbers } else { &[] }
    }
}
