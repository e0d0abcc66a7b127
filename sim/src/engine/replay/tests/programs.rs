//! Random programs whose registers change between workgroups, from close to the values at which arithmetic wraps.

use gcnsim_isa::Op::*;
use gcnsim_isa::{
    Encoding, Features, Flags, Format, Immediate, Instruction, Op, Operand, Processor, Register, Sdwa, Select, Special,
    Traits, Type, Unused,
};
use gcnsim_launch::Grid;

use super::parse;
use crate::state::junk::Fill;

pub(super) struct Rng(Fill, usize);

impl Rng {
    pub fn new(seed: u64) -> Rng {
        Rng(Fill(Some(seed)), 0)
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.1 += 1;
        self.0.word(self.1) % limit
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    pub fn grid(&mut self) -> Grid {
        let (global, local) = self.pick(&[
            ([64 * 40, 1, 1], [64, 1, 1]),
            ([128 * 1000 + 70, 1, 1], [128, 1, 1]),
            ([1 << 31, 1, 1], [64, 1, 1]),
            ([64 * 2, 3, 1], [64, 1, 1]),
            ([16 * 20, 4 * 30 + 1, 1], [16, 4, 1]),
            ([8 * 9 + 3, 5 * 8, 2 * 7], [8, 5, 2]),
        ]);
        Grid::new(&global, &local, &[]).unwrap()
    }

    pub fn group(&mut self, grid: &Grid) -> [u32; 3] {
        grid.groups().map(|count| match self.below(4) {
            0 => self.pick(&[0, count - 1]),
            1 => self.below(count.min(40)),
            _ => self.below(count),
        })
    }

    fn factor(&mut self) -> u32 {
        self.pick(&[0, 0, 1, 1, 2, 3, 4, 64, 256, 1 << 20, 1 << 30, 1 << 31, u32::MAX, -64i32 as u32])
    }

    fn constant(&mut self) -> u32 {
        let edge = self.pick(&[0, 0, 0, 1 << 8, 1 << 16, 1 << 23, 1 << 24, 1u32 << 31]);
        let spread = self.pick(&[1, 3, 40, 3000]);
        edge.wrapping_add(self.below(spread)).wrapping_sub(self.below(spread + 1))
    }
}

/// The registers that instructions use: `v[4:11]` and `s[8:15]`.
const POOL: u32 = 8;

fn add(cpu: Processor, dst: u32, source: &str) -> String {
    let name = VAddCoU32.mnemonic(cpu);
    format!("{name} v{dst}, vcc, {source}, v{dst}")
}

/// Gives `s5` a sum of multiples of the workgroup's ids.
fn affine_scalar(factors: [u32; 3], constant: u32) -> String {
    let term = |axis: usize| format!("s_mul_i32 s6, s{}, {}; s_add_i32 s5, s5, s6", 2 + axis, factors[axis]);
    format!("s_mov_b32 s5, {constant}; {}; {}; {}", term(0), term(1), term(2))
}

/// Makes each register of the pool a constant, an affine value or data from memory, and may turn lanes off.
fn prologue(cpu: Processor, rng: &mut Rng, data_one_in: u32) -> Vec<Instruction> {
    let mut lines = vec!["s_mov_b32 m0, -1".to_string()];
    for (scalar, vector) in (8..8 + POOL).zip(4..) {
        for is_vector in [false, true] {
            let factors = [1, 2, 3].map(|odds| if rng.one_in(odds + 1) { rng.factor() } else { 0 });
            lines.push(match factors {
                [0, 0, 0] => format!("s_mov_b32 s5, {}", rng.constant()),
                [_, 0, 0] => format!("s_mul_i32 s5, s2, {}; s_add_i32 s5, s5, {}", factors[0], rng.constant()),
                _ => affine_scalar(factors, rng.constant()),
            });
            lines.push(match (is_vector, rng.one_in(data_one_in)) {
                (false, false) => format!("s_mov_b32 s{scalar}, s5"),
                (false, true) => format!("s_load_dword s{scalar}, s[24:25], {}", 4 * scalar),
                (true, false) => {
                    let id = rng.below(2);
                    let factor = rng.pick(&[0, 1, 1, 4, -1, 64]);
                    format!("v_mul_i32_i24 v{vector}, {factor}, v{id}; {}", add(cpu, vector, "s5"))
                }
                (true, true) => format!("v_lshlrev_b32 v3, 2, v0; buffer_load_dword v{vector}, v3, s[20:23], 0 offen"),
            });
        }
    }
    lines.push(format!("v_cmp_gt_u32 vcc, {}, v0; s_cmp_eq_u32 0, {}", rng.pick(&[0, 3, 1000]), rng.below(2)));
    parse(cpu, &lines.join(";"))
}

fn masking(cpu: Processor, rng: &mut Rng) -> Vec<Instruction> {
    let choices = [
        "s_mov_b64 exec, -1",
        "s_mov_b64 exec, 0",
        "s_mov_b32 exec_lo, 0xff00",
        "s_mov_b32 exec_hi, 6",
        "s_and_saveexec_b64 s[14:15], vcc",
        "s_cbranch_scc1 1; s_mov_b32 s8, 9",
        "s_cbranch_vccz 1; v_mov_b32 v4, 9",
    ];
    parse(cpu, rng.pick(&choices))
}

fn register(rng: &mut Rng, is_vector: bool, dwords: u8) -> Operand {
    match is_vector {
        true => Register::vgprs(4 + rng.below(POOL) as u16, dwords).into(),
        false => Register::sgprs(8 + (rng.below(POOL) as u16 & !(u16::from(dwords.min(4)) - 1)), dwords).into(),
    }
}

fn source(rng: &mut Rng, format: Format, ty: Type) -> Operand {
    match rng.below(12) {
        _ if ty == Type::Mask => Register::VCC.into(),
        0 | 1 => Operand::Integer(rng.pick(&[0, 1, 2, 3, 6, 8, 30, 31, 32, 33, 63, -1, -4])),
        2 => Operand::Literal(rng.pick(&[0xff, 0xffff, 0xffff_ff00, 0x3fff_ffff, 0x1010, 1000, 1 << 31])),
        3 if rng.one_in(4) => rng.pick(&[Special::Scc, Special::Vccz]).into(),
        3 | 4 => register(rng, false, ty.dwords()),
        _ => register(rng, !format.is_salu(), ty.dwords()),
    }
}

/// One of the operations, on random operands.
fn instruction(cpu: Processor, rng: &mut Rng, ops: &[Op]) -> Instruction {
    let op = std::iter::repeat_with(|| rng.pick(ops)).find(|op| op.exists_on(cpu)).unwrap();
    let row = op.info();
    let format = op.info().format();
    let attempt = |_| {
        let mut instruction = Instruction::new(op);
        instruction.src = row.src.map(|ty| ty.map_or(Operand::None, |ty| source(rng, format, ty)));
        let is_vector = !format.is_salu() && !row.is(Traits::SCALAR_DST);
        instruction.dst = row.dst.map_or(Operand::None, |ty| register(rng, is_vector, ty.dwords()));
        instruction.sdst = if row.sdst { Register::VCC.into() } else { Operand::None };
        if matches!(row.immediate, Immediate::Signed | Immediate::Unsigned | Immediate::Offset) {
            instruction.imm = rng.pick(&[0, 4, 64]);
        }
        match rng.below(if format.is_valu() { 16 } else { 1 }) {
            1 => instruction.modifiers.flags = Flags::CLAMP,
            2 => instruction.modifiers.op_sel = rng.below(16) as u8,
            3 => {
                let dst = rng.pick(&[Select::Dword, Select::Byte1]);
                let unused = rng.pick(&[Unused::Pad, Unused::Preserve]);
                instruction.encoding = Encoding::Sdwa(Sdwa { dst, unused, src: [Select::Word0, Select::Dword] });
            }
            4 => instruction.encoding = parse(Processor::GFX900, "v_mov_b32_dpp v0, v0 row_shr:1")[0].encoding,
            _ => {}
        }
        instruction.shortest(cpu).ok()
    };
    (0..20).find_map(attempt).unwrap_or(Instruction::new(SNop))
}

/// A barrier, so that all registers are compared; or stores of some, so that the trace can reach the end.
fn epilogue(cpu: Processor, rng: &mut Rng) -> Vec<Instruction> {
    let store = "s_mov_b64 exec, -1; s_addc_u32 s8, s8, vcc_lo; v_xor_b32 v4, s8, v4; v_lshlrev_b32 v3, 4, v0; \
                 buffer_store_dwordx4 v[4:7], v3, s[20:23], 0 offen; s_endpgm";
    parse(cpu, if rng.one_in(5) { store } else { "s_barrier; s_endpgm" })
}

pub(super) fn of_operations(cpu: Processor, rng: &mut Rng, ops: &[Op], data_one_in: u32) -> Vec<Instruction> {
    let mut program = prologue(cpu, rng, data_one_in);
    for _ in 0..=rng.below(9) {
        if rng.one_in(5) {
            program.extend(masking(cpu, rng));
        }
        program.push(instruction(cpu, rng, ops));
    }
    program.extend(epilogue(cpu, rng));
    program
}

#[rustfmt::skip]
pub(super) const WITH_RULES: &[Op] = &[
    SMovB32, SMovB64, SCselectB32, SMulI32, SMulkI32, SMulHiU32, SMulHiI32, SMinI32, SMaxI32, SMinU32, SMaxU32, SAddI32,
    SAddkI32, SSubI32, SAddU32, SAddcU32, SSubU32, SSubbU32, SLshlB32, SLshlB64, SLshrB32, SAshrI32, SAndB32, SOrB32,
    VMovB32, VReadfirstlaneB32, VNotB32, VAddU32, VAddI32, VSubU32, VSubI32, VSubrevU32, VOrB32, VAdd3U32, VLshlrevB32,
    VLshlB32, VLshlAddU32, VAddLshlU32, VLshlrevB64, VLshlB64, VMulLoU32, VMulLoI32, VXorB32, VBfeU32, VMulHiU32,
    VMulHiI32, VMulU32U24, VMulI32I24, VMadU32U24, VMadI32I24, VMinI32, VMaxI32, VMinU32, VMaxU32, VAndB32, VMed3I32,
    VMed3U32, VAddCoU32, VAddcCoU32, VSubCoU32, VSubbCoU32, VSubrevCoU32, VSubbrevCoU32, VMadU64U32, VMadI64I32,
    VCndmaskB32, VLshrrevB32, VLshrB32, VAshrrevI32, VAshrI32, VLshrrevB64, VLshrB64, VAshrrevI64, VAshrI64, VLshlOrB32,
    SCmpkLtU32, SCmpEqU64, SCmpLtI32, SCmpGeU32, SCmpLgU32, VCmpLtI32, VCmpLeU32, VCmpEqU32, VCmpGtI32, VCmpGeI64,
    VCmpGtU64, VCmpNeU64, VCmpxLtU32,
];

/// Of the compares, only one predicate.
pub(super) fn all_operations() -> Vec<Op> {
    let is_wanted = |op: &Op| op.info().compare.is_none() || op.info().name.contains("_lt_");
    Op::all().filter(is_wanted).filter(|op| op.info().format() != Format::Mimg).collect()
}

pub(super) fn accesses(cpu: Processor, rng: &mut Rng) -> Vec<Instruction> {
    let mut program = prologue(cpu, rng, 4);
    for _ in 0..=rng.below(3) {
        let (load, store, bytes) = rng.pick(&[
            ("ubyte", "byte", 1),
            ("sbyte", "byte", 1),
            ("sshort", "short", 2),
            ("dword", "dword", 4u32),
            ("dwordx2", "dwordx2", 8),
            ("dwordx4", "dwordx4", 16),
        ]);
        let factors = [0; 3].map(|_| rng.pick(&[0, 0, bytes, 64 * bytes, 1000 * bytes, bytes.wrapping_neg(), 2]));
        let start = rng.pick(&[0, 1, 4, 48, 30_000, 65_000, 65_536 - 64 * bytes]);
        // No two lanes of a store overlap in part, since hardware does not say which of them wins.
        let is_load = rng.one_in(2);
        let stride = rng.pick(&[0, bytes, bytes, 3 * bytes, if is_load { 4 } else { bytes }]);
        let lane = format!("v_mul_u32_u24 v12, {stride}, v0");
        let lane = format!("{lane}; v_mad_u32_u24 v12, v1, {}, v12", rng.pick(&[0, 0, 48]));
        let index = format!("{}; {lane}; v_mov_b32 v13, 0", affine_scalar(factors, start));
        let in_lanes = add(cpu, 12, "s5");
        let (setup, family, address, rest) = match (cpu.has(Features::FLAT_GLOBAL_INSTS), rng.one_in(2)) {
            (true, true) => (in_lanes, "global", "v12", ", s[24:25] offset:-16"),
            (true, false) => ("s_add_u32 s26, s24, s5; s_addc_u32 s27, s25, 0".into(), "global", "v12", ", s[26:27]"),
            _ if !cpu.has(Features::ADDR64) => (format!("{in_lanes}; v_mov_b32 v13, s25"), "flat", "v[12:13]", ""),
            _ if rng.one_in(3) => {
                let copy = "s_mov_b64 s[28:29], s[20:21]; s_mov_b64 s[30:31], s[22:23]; s_add_u32 s28, s28, s5";
                (copy.into(), "buffer", "v[12:13]", ", s[28:31], 0 addr64")
            }
            _ if rng.one_in(3) => {
                let below = "v_mov_b32 v13, s25; s_mov_b64 s[28:29], -16; s_mov_b64 s[30:31], s[22:23]";
                (format!("{in_lanes}; {below}"), "buffer", "v[12:13]", ", s[28:31], 0 addr64")
            }
            (_, true) => (in_lanes, "buffer", "v[12:13]", ", s[20:23], 0 addr64 offset:16"),
            (_, false) => ("s_nop 0".into(), "buffer", "v[12:13]", ", s[20:23], s5 addr64"),
        };
        let data = Register::vgprs(4 + rng.below(4) as u16, bytes.div_ceil(4) as u8);
        let access = match is_load {
            true => format!("{family}_load_{load} {data}, {address}{rest}"),
            false if family == "buffer" => format!("buffer_store_{store} {data}, {address}{rest}"),
            false => format!("{family}_store_{store} {address}, {data}{rest}"),
        };
        for text in [format!("{index}; {setup}"), access] {
            if rng.one_in(6) {
                program.extend(masking(cpu, rng));
            }
            program.extend(parse(cpu, &text));
        }
    }
    program.extend(epilogue(cpu, rng));
    program
}
