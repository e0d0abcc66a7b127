//! Immediates that have names: counters, hardware registers, messages, index modes, attributes and export targets.

use std::fmt::{self, Formatter};

use super::{Reader, within};
use crate::{
    Diagnostic, Features, Generation, Generation::*, Hwreg, Immediate, Processor, Result, Waitcnt, export_target_name,
};

/// A number's name, and the first generation that has it.
type Name = (i32, &'static str, Generation);

const HARDWARE_REGISTERS: &[Name] = &[
    (1, "HW_REG_MODE", Gfx6),
    (2, "HW_REG_STATUS", Gfx6),
    (3, "HW_REG_TRAPSTS", Gfx6),
    (4, "HW_REG_HW_ID", Gfx6),
    (5, "HW_REG_GPR_ALLOC", Gfx6),
    (6, "HW_REG_LDS_ALLOC", Gfx6),
    (7, "HW_REG_IB_STS", Gfx6),
    (15, "HW_REG_SH_MEM_BASES", Gfx9),
    (16, "HW_REG_TBA_LO", Gfx9),
    (17, "HW_REG_TBA_HI", Gfx9),
    (18, "HW_REG_TMA_LO", Gfx9),
    (19, "HW_REG_TMA_HI", Gfx9),
];
/// What gfx942 adds to those.
const CDNA_REGISTERS: &[Name] = &[
    (20, "HW_REG_XCC_ID", Gfx9),
    (21, "HW_REG_SQ_PERF_SNAPSHOT_DATA", Gfx9),
    (22, "HW_REG_SQ_PERF_SNAPSHOT_DATA1", Gfx9),
    (23, "HW_REG_SQ_PERF_SNAPSHOT_PC_LO", Gfx9),
    (24, "HW_REG_SQ_PERF_SNAPSHOT_PC_HI", Gfx9),
];
const MESSAGES: &[Name] = &[
    (1, "MSG_INTERRUPT", Gfx6),
    (GEOMETRY, "MSG_GS", Gfx6),
    (GEOMETRY_DONE, "MSG_GS_DONE", Gfx6),
    (4, "MSG_SAVEWAVE", Gfx8),
    (5, "MSG_STALL_WAVE_GEN", Gfx9),
    (6, "MSG_HALT_WAVES", Gfx9),
    (7, "MSG_ORDERED_PS_DONE", Gfx9),
    (8, "MSG_EARLY_PRIM_DEALLOC", Gfx9),
    (9, "MSG_GS_ALLOC_REQ", Gfx9),
    (10, "MSG_GET_DOORBELL", Gfx9),
    (SYSTEM, "MSG_SYSMSG", Gfx6),
];
const GEOMETRY: i32 = 2;
const GEOMETRY_DONE: i32 = 3;
const SYSTEM: i32 = 15;
const GEOMETRY_OPERATIONS: &[Name] =
    &[(0, "GS_OP_NOP", Gfx6), (1, "GS_OP_CUT", Gfx6), (2, "GS_OP_EMIT", Gfx6), (3, "GS_OP_EMIT_CUT", Gfx6)];
const SYSTEM_OPERATIONS: &[Name] = &[
    (1, "SYSMSG_OP_ECC_ERR_INTERRUPT", Gfx6),
    (2, "SYSMSG_OP_REG_RD", Gfx6),
    (4, "SYSMSG_OP_TTRACE_PC", Gfx6),
    (3, "SYSMSG_OP_HOST_TRAP_ACK", Gfx6),
];
const COUNTERS: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];
const INDEXED: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
/// What `v_interp_mov_f32` can read.
pub(super) const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];

fn hardware_registers(cpu: Processor) -> Vec<Name> {
    [HARDWARE_REGISTERS, if cpu.has(Features::GFX940_INSTS) { CDNA_REGISTERS } else { &[] }].concat()
}

fn operations(cpu: Processor, message: i32) -> &'static [Name] {
    match message {
        GEOMETRY => &GEOMETRY_OPERATIONS[1..],
        GEOMETRY_DONE => GEOMETRY_OPERATIONS,
        SYSTEM if cpu.generation >= Gfx9 => &SYSTEM_OPERATIONS[..3],
        SYSTEM => SYSTEM_OPERATIONS,
        _ => &[],
    }
}

fn name_of(cpu: Processor, names: &[Name], number: i32) -> Option<&'static str> {
    names.iter().find(|name| name.0 == number && name.2 <= cpu.generation).map(|name| name.1)
}

fn counts(counts: Waitcnt) -> [u8; 3] {
    [counts.vm, counts.exp, counts.lgkm]
}

/// Writes an immediate of one of the kinds that have names; any other as a decimal number.
pub(super) fn print(f: &mut Formatter, cpu: Processor, kind: Immediate, imm: i32) -> fmt::Result {
    match kind {
        Immediate::Waitcnt => {
            let wanted = counts(Waitcnt::from_imm(cpu, imm));
            let most = counts(Waitcnt::none(cpu));
            let shown = (0..3).filter(|&index| wanted[index] != most[index] || wanted == most);
            let words: Vec<_> = shown.map(|index| format!("{}({})", COUNTERS[index], wanted[index])).collect();
            f.write_str(&words.join(" "))
        }
        Immediate::Hwreg => {
            let Hwreg { id, offset, size } = Hwreg::from_imm(imm);
            let name = name_of(cpu, &hardware_registers(cpu), id.into()).map_or_else(|| id.to_string(), String::from);
            if (offset, size) == (0, 32) {
                write!(f, "hwreg({name})")
            } else {
                write!(f, "hwreg({name}, {offset}, {size})")
            }
        }
        Immediate::Sendmsg if imm & !0x37f == 0 => {
            let message = imm & 15;
            let operation = (imm >> 4) & 7;
            let stream = imm >> 8;
            let operations = operations(cpu, message);
            match (name_of(cpu, MESSAGES, message), name_of(cpu, operations, operation)) {
                (Some(name), None) if imm == message && operations.is_empty() => write!(f, "sendmsg({name})"),
                (Some(name), Some(verb)) if message != SYSTEM && operation != 0 => {
                    write!(f, "sendmsg({name}, {verb}, {stream})")
                }
                (Some(name), Some(verb)) if stream == 0 => write!(f, "sendmsg({name}, {verb})"),
                _ => write!(f, "sendmsg({message}, {operation}, {stream})"),
            }
        }
        Immediate::IndexMode => {
            let names: Vec<_> = (0..4).filter(|bit| (imm >> bit) & 1 != 0).map(|bit| INDEXED[bit]).collect();
            write!(f, "gpr_idx({})", names.join(","))
        }
        Immediate::Attribute => write!(f, "attr{}.{}", imm >> 2, CHANNELS[imm as usize & 3]),
        Immediate::Target => f.write_str(&export_target_name(imm).unwrap_or_else(|| imm.to_string())),
        _ => write!(f, "{imm}"),
    }
}

impl Reader<'_, '_> {
    /// An immediate of this kind, if one comes next by its name.
    pub(super) fn named_immediate(&mut self, cpu: Processor, kind: Immediate) -> Result<Option<i32>> {
        let word = self.peek_word();
        let value = match kind {
            Immediate::Waitcnt if COUNTERS.iter().any(|counter| word.starts_with(counter)) => self.counters(cpu)?,
            Immediate::Hwreg if self.eat_call("hwreg") => self.hardware_register(cpu)?,
            Immediate::Sendmsg if self.eat_call("sendmsg") => self.message(cpu)?,
            Immediate::IndexMode if self.eat_call("gpr_idx") => {
                let mut mode = 0;
                while !self.eat(")") {
                    mode |= 1 << self.one_of(&INDEXED)?;
                    self.eat(",");
                }
                mode
            }
            Immediate::Attribute if word.starts_with("attr") => {
                let attribute = word["attr".len()..].split_once('.').and_then(|(number, channel)| {
                    let number = number.parse::<u8>().ok().filter(|&number| number < 64)?;
                    Some(4 * i32::from(number) + CHANNELS.iter().position(|&known| known == channel)? as i32)
                });
                let attribute = attribute.ok_or_else(|| self.expected("an attribute from attr0.x to attr63.w"))?;
                self.word();
                attribute
            }
            Immediate::Attribute => return Ok(self.eat_one_of(&PARAMETERS).map(|index| index as i32)),
            Immediate::Target => {
                return Ok((0..64).find(|&target| export_target_name(target).is_some_and(|name| self.eat_word(&name))));
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }

    fn counters(&mut self, cpu: Processor) -> Result<i32> {
        let most = counts(Waitcnt::none(cpu));
        let mut wanted = most;
        while !self.is_done() {
            let start = self.at();
            let word = self.peek_word();
            let name = word.strip_suffix("_sat").unwrap_or(word);
            let index = COUNTERS.iter().position(|&known| known == name);
            let index = index.ok_or_else(|| self.expected("vmcnt, expcnt or lgkmcnt"))?;
            self.word();
            self.expect("(")?;
            let count = self.integer()?;
            let most = most[index].into();
            self.expect(")")?;
            let count = if name == word { count } else { count.min(most) };
            wanted[index] = within(count, 0..=most, name).map_err(|error| error.or_at(self.since(start)))? as u8;
            let _ = self.eat("&") || self.eat(",");
        }
        Ok(Waitcnt { vm: wanted[0], exp: wanted[1], lgkm: wanted[2] }.imm(cpu))
    }

    fn hardware_register(&mut self, cpu: Processor) -> Result<i32> {
        let id = self.name_or_number(cpu, &hardware_registers(cpu), 63, "a hardware register")? as u8;
        let mut field = Hwreg { id, offset: 0, size: 32 };
        if self.eat(",") {
            field.offset = self.integer_in(0..=31, "the first bit")? as u8;
            self.expect(",")?;
            field.size = self.integer_in(1..=32, "the number of bits")? as u8;
        }
        self.expect(")").map(|()| field.imm())
    }

    fn message(&mut self, cpu: Processor) -> Result<i32> {
        let mut imm = self.name_or_number(cpu, MESSAGES, 15, "a message")?;
        if self.eat(",") {
            imm |= self.name_or_number(cpu, operations(cpu, imm), 7, "an operation")? << 4;
        }
        if self.eat(",") {
            imm |= (self.integer_in(0..=3, "a stream")? as i32) << 8;
        }
        self.expect(")").map(|()| imm)
    }

    fn name_or_number(&mut self, cpu: Processor, names: &[Name], most: i64, what: &str) -> Result<i32> {
        let start = self.at();
        match names.iter().find(|name| self.eat_word(name.1)) {
            Some(&(number, _, since)) if since <= cpu.generation => Ok(number),
            Some((_, name, _)) => Err(Diagnostic::at(self.since(start), format!("{cpu} has no `{name}`"))),
            None => self.integer_in(0..=most, what).map(|number| number as i32),
        }
    }
}
