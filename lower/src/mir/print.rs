//! Machine IR as text. It is for reading: nothing parses it.
//!
//! `%v7` and `%s[4:5]` are virtual registers, and `%v7{v0}` is one that is pinned to `v0`. An instruction that has its
//! registers is printed as assembly.

use std::fmt::{self, Display, Formatter};

use gcnsim_ir::{Constant, Module};
use gcnsim_isa::{Encoding, Flags, Operand, Processor};

use super::{Bank, Block, Function, Inst, Kind, Role, Slice};

impl Display for Slice {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let bank = if self.bank == Bank::Scalar { 's' } else { 'v' };
        let first = self.first.as_u32();
        match self.dwords {
            1 => write!(f, "%{bank}{first}"),
            dwords => write!(f, "%{bank}[{first}:{}]", first + u32::from(dwords).saturating_sub(1)),
        }
    }
}

pub fn function<'a>(module: &'a Module, cpu: Processor, name: &'a str, code: &'a Function) -> impl Display + 'a {
    fmt::from_fn(move |f| {
        writeln!(f, "{name}: ; frame of {} bytes", code.frame_bytes)?;
        for (id, block) in &code.blocks {
            writeln!(f, "{id}:{}", block_comment(block))?;
            for inst in &block.insts {
                writeln!(f, "  {}", instruction(module, cpu, code, inst))?;
            }
            if let Some((op, target)) = block.branch {
                writeln!(f, "  {} {target}", op.name())?;
            }
            if let Some(next) = block.next {
                writeln!(f, "  s_branch {next}")?;
            }
        }
        Ok(())
    })
}

fn block_comment(block: &Block) -> String {
    let mut facts = Vec::new();
    if block.depth > 0 {
        facts.push(format!("loop depth {}", block.depth));
    }
    if !block.lane_successors.is_empty() {
        let targets: Vec<_> = block.lane_successors.iter().map(ToString::to_string).collect();
        facts.push(format!("lanes go to {}", targets.join(", ")));
    }
    if facts.is_empty() { String::new() } else { format!(" ; {}", facts.join("; ")) }
}

pub fn instruction(module: &Module, cpu: Processor, code: &Function, inst: &Inst) -> String {
    if matches!(inst.kind, Kind::Plain | Kind::Verbatim)
        && inst.virtuals.is_empty()
        && let Ok(asm) = inst.asm.shortest(cpu)
    {
        return asm.display(cpu).to_string();
    }
    let virtual_register = |slice: Slice| match code.pin_of(slice) {
        Some(register) => format!("{slice}{{{register}}}"),
        None => slice.to_string(),
    };
    let operand = |role: Role, fixed: Operand| match inst.get(role) {
        Some(slice) => Some(virtual_register(slice)),
        None => (!fixed.is_none()).then(|| fixed.to_string()),
    };
    let modifiers = inst.asm.modifiers;
    let source = |(index, fixed): (u8, Operand)| {
        let text = operand(Role::Src(index), fixed)?;
        let bars = if (modifiers.abs >> index) & 1 == 1 { "|" } else { "" };
        let minus = if (modifiers.neg >> index) & 1 == 1 { "-" } else { "" };
        Some(format!("{minus}{bars}{text}{bars}"))
    };
    let results: Vec<_> =
        [operand(Role::Dst, inst.asm.dst), operand(Role::Sdst, inst.asm.sdst)].into_iter().flatten().collect();
    let sources: Vec<_> = (0..).zip(inst.asm.src).filter_map(source).collect();

    let mut words = Vec::new();
    if !results.is_empty() {
        words.push(format!("{} =", results.join(", ")));
    }
    words.push(operation(module, inst));
    if !sources.is_empty() {
        words.push(sources.join(", "));
    }
    if inst.asm.imm != 0 {
        words.push(format!("imm:{}", inst.asm.imm));
    }
    if modifiers.flags != Flags::empty() {
        words.extend(modifiers.flags.iter_names().map(|(name, _)| name.to_lowercase()));
    }
    if let Encoding::Dpp(dpp) = inst.asm.encoding {
        words.push(format!("{dpp:?}"));
    }
    for &(role, slice) in &inst.virtuals {
        match role {
            Role::Reads => words.push(format!("reads:{}", virtual_register(slice))),
            Role::Writes => words.push(format!("writes:{}", virtual_register(slice))),
            Role::Dst | Role::Sdst | Role::Src(_) => {}
        }
    }
    words.join(" ")
}

/// As in LLVM, what is not yet a machine instruction is in capitals.
fn operation(module: &Module, inst: &Inst) -> String {
    match inst.kind {
        Kind::InlineAssembly(number) => format!("INLINE_ASM[{number}]"),
        Kind::Plain | Kind::Verbatim => inst.asm.op.name().into(),
        Kind::Copy => "COPY".into(),
        Kind::Indexed => "INDEXED_MOVE".into(),
        Kind::Marker => "MARKER".into(),
        Kind::Address(constant) => match module.constants[constant] {
            Constant::Global(global) => format!("ADDRESS @{}", module[global].name),
            Constant::Function(func) => format!("ADDRESS @{}", module[func].name),
            _ => "ADDRESS".into(),
        },
        Kind::Drain(counters) => {
            let names: Vec<_> = counters.iter_names().map(|(name, _)| name.to_lowercase()).collect();
            format!("DRAIN {}", names.join(", "))
        }
        Kind::FrameEnd => "FRAME_END".into(),
        Kind::Call => "CALL".into(),
        Kind::Return => "RETURN".into(),
        Kind::Spill(_, slot) => format!("SPILL[{slot}]"),
        Kind::Reload(_, slot) => format!("RELOAD[{slot}]"),
    }
}
