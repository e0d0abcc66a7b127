//! The rules of the matrix cores, and those that gfx942 adds to the vector ALU. Each is a row of the table in
//! `docs/cdna.md`. Where AMD's manuals and LLVM differ, these ask for the less.

use gcnsim_isa::{Cost, Element, Encoding, Features, Format, Instruction, MatrixKind, Op, Operand, Processor};
use gcnsim_isa::{Register, Select, Traits};

use super::gcn::{format, lane_read, only_if, operands_if, results_if, valu_writes, wide_store_data};
use super::{Resources, Rule};

const GFX908: Features = Features::MAI_INSTS;
const GFX90A: Features = Features::GFX90A_INSTS;
const GFX942: Features = Features::GFX940_INSTS;
const GFX950: Features = Features::GFX950_INSTS;

/// No rule asks for more.
pub(super) const LONGEST: u64 = 20;

/// What a branch that is taken adds to its own wait state: it lasts as long as four instructions. LLVM's counts across
/// branches can be short by this much.
pub(super) const JUMP_STATES: u64 = 3;

pub(super) const RULES: [Rule; 19] = [
    Rule {
        needs: GFX908,
        wait_states: |cpu, _, second| if is_matrix(second) || !cpu.has(GFX90A) { 4 } else { 0 },
        first: plain_results,
        second: |i| only_if(is_matrix(i) || i.op == Op::VAccvgprWriteB32, Register::EXEC),
        what: "the matrix unit follows a vector instruction that wrote EXEC",
    },
    Rule {
        needs: GFX908,
        wait_states: after_plain_result,
        first: plain_results,
        second: |i| vector_sources(is_matrix(i) || i.info().is(Traits::MOVES_ACCUMULATOR), i),
        what: "the matrix unit reads a register that a vector instruction wrote",
    },
    Rule {
        needs: GFX908,
        wait_states: before_addend,
        first: matrix_result,
        second: |i| operands_if(is_matrix(i), &[addend(i)]),
        what: "a matrix instruction adds to what another wrote",
    },
    Rule {
        needs: GFX908,
        wait_states: |cpu, first, _| if cpu.has(GFX90A) { latency(cpu, first) } else { 4 },
        first: matrix_result,
        second: |i| operands_if(is_matrix(i), &i.src[..if is_sparse(i) { 3 } else { 2 }]),
        what: "a matrix instruction multiplies what another wrote",
    },
    Rule {
        needs: GFX908,
        wait_states: before_read,
        first: matrix_result,
        second: |i| vector_sources(!is_matrix(i), i),
        what: "the result of a matrix instruction is read",
    },
    Rule {
        needs: GFX908,
        wait_states: before_write,
        first: matrix_result,
        second: plain_results,
        what: "the result of a matrix instruction is overwritten",
    },
    Rule {
        needs: GFX908,
        wait_states: before_addend_changes,
        first: |i| operands_if(is_matrix(i), &[addend(i)]),
        second: plain_results,
        what: "what a matrix instruction adds is overwritten",
    },
    Rule {
        needs: GFX908,
        wait_states: |cpu, _, _| if cpu.has(GFX90A) { 0 } else { 2 },
        first: |i| results_if(i.op == Op::VAccvgprReadB32, i),
        second: |i| vector_sources(format(i).is_vector_memory() || format(i) == Format::Ds, i),
        what: "a memory instruction reads what v_accvgpr_read wrote",
    },
    Rule {
        needs: GFX90A,
        wait_states: |_, first, second| if first.op == second.op && !multiplies(second, first.dst) { 0 } else { 3 },
        first: |i| results_if(i.info().is(Traits::DOT), i),
        second: |i| vector_sources(!is_matrix(i), i).into_iter().chain(plain_results(i)).collect(),
        what: "the result of a dot product is used",
    },
    Rule {
        needs: GFX90A,
        wait_states: |_, _, _| 2,
        first: |i| only_if(is_double(i), Register::EXEC),
        second: |i| only_if(matches!(i.op, Op::VFmaF64 | Op::VFmacF64), Register::EXEC),
        what: "v_fma_f64 follows an f64 matrix instruction",
    },
    Rule {
        needs: GFX942,
        wait_states: |_, _, _| 1,
        first: |i| results_if(is_transcendental(i), i),
        second: |i| vector_sources(format(i).is_valu() && !is_transcendental(i), i),
        what: "a vector instruction reads the result of a transcendental one",
    },
    Rule {
        needs: GFX942,
        wait_states: |_, _, _| 1,
        first: |i| operands_if(moves_its_result(i), &[i.dst]),
        second: |i| vector_sources(format(i).is_valu(), i),
        what: "a vector instruction reads a register of which SDWA or op_sel wrote a part",
    },
    Rule {
        needs: GFX942,
        wait_states: |_, _, _| 2,
        first: |i| operands_if(format(i).is_valu(), &[i.dst, i.sdst]),
        second: |i| operands_if(format(i).is_valu(), &i.src).into_iter().filter(|it| !it.is_vector()).collect(),
        what: "a vector instruction reads an SGPR that another wrote",
    },
    Rule {
        needs: GFX942,
        wait_states: |_, _, _| 1,
        first: valu_writes,
        second: lane_read,
        what: "a lane is read from a VGPR that a vector instruction wrote",
    },
    Rule {
        needs: GFX942,
        wait_states: |_, _, _| 4,
        first: valu_writes,
        second: |i| {
            only_if(matches!(i.op, Op::VReadlaneB32 | Op::VReadfirstlaneB32 | Op::VWritelaneB32), Register::EXEC)
        },
        what: "a lane is read or written after a vector instruction wrote EXEC",
    },
    Rule {
        needs: GFX942,
        wait_states: |_, _, _| 2,
        first: wide_store_data,
        second: valu_writes,
        what: "a vector instruction overwrites the data of a store of over 64 bits",
    },
    Rule {
        needs: GFX950,
        wait_states: |_, _, _| 2,
        first: valu_writes,
        second: |i| operands_if(swaps_lanes(i), &[i.dst, i.src[0]]),
        what: "a swap of lanes reads a VGPR that a vector instruction wrote",
    },
    Rule {
        needs: GFX950,
        wait_states: |_, _, _| 4,
        first: valu_writes,
        second: |i| only_if(swaps_lanes(i), Register::EXEC),
        what: "a swap of lanes follows a vector instruction that wrote EXEC",
    },
    Rule {
        needs: GFX90A,
        wait_states: |_, _, _| 2,
        first: plain_results,
        second: |i| operands_if(is_sparse(i), &[i.dst]),
        what: "the matrix unit reads a register that a vector instruction wrote",
    },
];

fn is_matrix(i: &Instruction) -> bool {
    i.info().matrix.is_some()
}

fn is_sparse(i: &Instruction) -> bool {
    i.info().matrix.is_some_and(|matrix| matrix.kind == MatrixKind::Sparse)
}

fn is_double(i: &Instruction) -> bool {
    i.info().matrix.is_some_and(|matrix| matrix.a == Element::F64)
}

fn is_transcendental(i: &Instruction) -> bool {
    i.info().cost == Cost::Transcendental || matches!(i.op, Op::VRcpF64 | Op::VRsqF64 | Op::VSqrtF64)
}

fn swaps_lanes(i: &Instruction) -> bool {
    i.info().is(Traits::SWAPS | Traits::CROSS_LANE)
}

fn moves_its_result(i: &Instruction) -> bool {
    match (i.encoding, i.info().conversion) {
        (Encoding::Sdwa(sdwa), _) => sdwa.dst != Select::Dword,
        (_, Some(conversion)) if conversion.result_bits() == 8 => {
            i.modifiers.op_sel >= 4 || conversion.to == Element::Fp4
        }
        _ => format(i) == Format::Vop3 && i.modifiers.op_sel & 8 != 0,
    }
}

fn addend(i: &Instruction) -> Operand {
    if is_sparse(i) { i.dst } else { i.src[2] }
}

fn multiplies(i: &Instruction, operand: Operand) -> bool {
    let factors = operands_if(true, &i.src[..2]);
    operand.register().is_some_and(|register| factors.iter().any(|factor| factor.overlaps(register)))
}

fn matrix_result(i: &Instruction) -> Resources {
    results_if(is_matrix(i), i)
}

fn plain_results(i: &Instruction) -> Resources {
    results_if(format(i).is_valu() && !is_matrix(i), i)
}

fn vector_sources(condition: bool, i: &Instruction) -> Resources {
    operands_if(condition, &i.src).into_iter().filter(|register| register.is_vector()).collect()
}

/// Its passes, and whether the XDL units compute it.
fn passes(cpu: Processor, i: &Instruction) -> (u8, bool) {
    i.product(cpu).map_or((0, false), |product| (product.passes as u8, product.is_xdl))
}

fn after_plain_result(cpu: Processor, first: &Instruction, second: &Instruction) -> u8 {
    match first.op {
        _ if cpu.has(GFX90A) => 2 * u8::from(is_matrix(second) && !first.info().is(Traits::DOT)),
        Op::VAccvgprWriteB32 if is_matrix(second) && !multiplies(second, first.dst) => 1,
        Op::VAccvgprWriteB32 => 3,
        _ => 2,
    }
}

/// From gfx90a on: until a result can be multiplied or read.
fn latency(cpu: Processor, first: &Instruction) -> u8 {
    match passes(cpu, first) {
        (4, _) if is_double(first) => 6,
        (passes, false) if cpu.has(GFX942) && !is_double(first) => passes + 2,
        (passes @ 4.., true) if cpu.has(GFX950) => passes + 4,
        (passes, _) => passes + 3,
    }
}

fn before_addend(cpu: Processor, first: &Instruction, second: &Instruction) -> u8 {
    let (passes, is_xdl) = passes(cpu, first);
    let second_is_xdl = self::passes(cpu, second).1;
    if first.dst == addend(second) {
        return match passes {
            4 if is_double(first) && is_double(second) => 4,
            2 if cpu.has(GFX942) => 2,
            _ => 0,
        };
    }
    match passes {
        _ if !cpu.has(GFX90A) => 2,
        _ if is_double(first) && !is_double(second) && (second_is_xdl || !cpu.has(GFX942)) => 0,
        4 if is_double(first) => 4,
        _ if is_double(first) => passes + 1,
        _ if !cpu.has(GFX942) => passes + u8::from(is_double(second)),
        _ if !is_xdl => passes * u8::from(!second_is_xdl),
        2 if !second_is_xdl => 3,
        _ => passes + 1 + u8::from(cpu.has(GFX950)),
    }
}

fn before_read(cpu: Processor, first: &Instruction, second: &Instruction) -> u8 {
    match passes(cpu, first).0 {
        passes if !cpu.has(GFX90A) => passes + 2,
        4 if is_double(first) && !format(second).is_valu() => 9,
        _ if is_double(first) && !format(second).is_valu() => 18,
        _ => latency(cpu, first),
    }
}

fn before_write(cpu: Processor, first: &Instruction, _: &Instruction) -> u8 {
    match passes(cpu, first).0 {
        passes if !cpu.has(GFX90A) => passes - 1,
        _ if is_double(first) => latency(cpu, first).min(11),
        _ => latency(cpu, first),
    }
}

fn before_addend_changes(cpu: Processor, first: &Instruction, _: &Instruction) -> u8 {
    match passes(cpu, first) {
        (passes, _) if !cpu.has(GFX90A) => passes.saturating_sub(3),
        (passes, true) => passes - 1,
        _ => 0,
    }
}
