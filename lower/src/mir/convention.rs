//! The registers that have a fixed job, and the calling convention. It is private to one code object.
//!
//! Arguments and results go in v0 up, and then at the start of the callee's frame. A callee may change s0 to s31, VCC,
//! and the active lanes of v0 to v31; it keeps all else, EXEC and M0 included. Both sides drain all counters first.

use gcnsim_isa::{Features, Instruction, Op, Operand, Processor, Register, WAVE_LANES};

/// In each bank, the count of registers that a call changes.
pub const CLOBBERED: u16 = 32;
pub const RETURN_ADDRESS: u16 = 30;

/// These three are set aside only where there is private memory. With architected scratch the first is not used.
pub const SCRATCH_DESCRIPTOR: Register = Register::sgprs(32, 4);
/// The start of the frame, in bytes times [`stack_scale`]. The stack grows upwards.
pub const STACK_POINTER: Register = Register::sgpr(36);
/// Holds offsets into the frame that an instruction's field cannot.
pub const FAR_OFFSET: Register = Register::sgpr(37);
pub const SET_ASIDE: std::ops::Range<u16> = 32..38;

/// Every frame starts at a multiple of this.
pub const FRAME_ALIGN: u32 = 16;
pub const MAX_BUFFER_OFFSET: u32 = 4095;

/// The VGPRs that each wavefront can have if a workgroup of this size is to fit on four SIMDs.
pub fn vgpr_budget(cpu: Processor, group_items: u32) -> u16 {
    /// What the widest product takes of a unified file.
    const AGPRS: u32 = 32;
    let waves_per_simd = group_items.div_ceil(4 * WAVE_LANES as u32).clamp(1, 4);
    let granule = cpu.registers.vgpr_granule;
    let share = cpu.registers.vgprs_per_simd / waves_per_simd / granule * granule;
    (share - if cpu.has(Features::GFX90A_INSTS) { AGPRS } else { 0 }).min(Processor::VGPRS) as u16
}

/// A buffer's offset counts the bytes of the whole wavefront, and that of a scratch instruction those of one lane.
pub fn stack_scale(cpu: Processor) -> u32 {
    if cpu.has(Features::ARCHITECTED_FLAT_SCRATCH) { 1 } else { WAVE_LANES as u32 }
}

/// Leaves room for VCC, FLAT_SCRATCH and XNACK_MASK.
pub fn sgpr_budget(cpu: Processor) -> u16 {
    if cpu.has(Features::SGPR_INIT_BUG) { 88 } else { 96 }
}

/// An access to the dword at `offset` in the frame that starts at `frame`, lacking its data: first what sets
/// [`FAR_OFFSET`], if that is needed.
pub fn frame_access(cpu: Processor, stores: bool, frame: Operand, offset: u32) -> (Option<Instruction>, Instruction) {
    let near = offset & MAX_BUFFER_OFFSET;
    let far = offset & !MAX_BUFFER_OFFSET;
    let wave_bytes = Operand::dword(cpu, far.wrapping_mul(stack_scale(cpu)));
    let add = (far != 0).then(|| Instruction::new(Op::SAddU32).with_dst(FAR_OFFSET).with_sources(&[frame, wave_bytes]));
    let start = if far == 0 { frame } else { FAR_OFFSET.into() };
    let access = if cpu.has(Features::ARCHITECTED_FLAT_SCRATCH) {
        Instruction::new(if stores { Op::ScratchStoreDword } else { Op::ScratchLoadDword })
            .with_src(Instruction::BASE, start)
    } else {
        Instruction::new(if stores { Op::BufferStoreDword } else { Op::BufferLoadDword })
            .with_src(Instruction::BASE, SCRATCH_DESCRIPTOR)
            .with_src(Instruction::SOFFSET, start)
    };
    (add, access.with_imm(near as i32))
}
