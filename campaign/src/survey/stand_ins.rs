//! Gives a test what it lacks to be run. It was written to be compiled, and so calls functions that nothing defines,
//! and loads from and stores to `undef`.
//!
//! Each change is made within its line, and what is new comes after the last.

use std::fmt::Write;

use gcnsim_ir::{Constant, FuncId, Function, GlobalId, Inst, Module, Op, Space, Type, TypeKind, Value};

use super::numbers::{Numbers, Style};
use super::roles::{Role, Roles, Thresholds};
use super::text::{items, passing, symbol};
use crate::generate::Rng;

/// Beyond this many scalars, a variable starts as zeros.
const MAX_SCALARS: u64 = 1100;
/// What a pointer leads to where nothing says how far it is followed.
const ARRAY: &str = "[512 x i32]";

struct StandIns<'a> {
    module: &'a Module,
    roles: Roles,
    numbers: Numbers<'a>,
    lines: Vec<String>,
    added: String,
    count: usize,
}

pub(super) fn complete(text: &str, module: &Module, rng: Rng) -> String {
    let numbers = Numbers { rng, style: Style::Moderate, thresholds: &Thresholds::default() };
    let lines = text.lines().map(Into::into).collect();
    let mut work = StandIns { module, roles: Roles::of(module), numbers, lines, added: String::new(), count: 0 };
    module.live_globals().for_each(|(id, _)| work.define_variable(id));
    for (id, func) in module.functions.iter().filter(|(_, func)| !func.removed) {
        if func.has_body() {
            func.inst_ids().for_each(|inst| work.mend(id, inst.into(), &func[inst]));
        } else {
            work.define_function(func);
        }
    }
    work.lines.join("\n") + "\n" + &work.added
}

/// Where a line has a pointer that is `undef`, `poison` or `null`.
fn void_pointers(line: &str) -> Vec<std::ops::Range<usize>> {
    let follows_type = |before: &str| {
        before.ends_with("ptr ")
            || before
                .strip_suffix(") ")
                .is_some_and(|it| it.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("ptr addrspace("))
    };
    let words = ["undef", "poison", "null"].into_iter().flat_map(|word| line.match_indices(word));
    let mut found: Vec<_> =
        words.filter(|(at, _)| follows_type(&line[..*at])).map(|(at, word)| at..at + word.len()).collect();
    found.sort_by_key(|range| range.start);
    found
}

impl StandIns<'_> {
    fn line(&mut self, number: u32) -> Option<&mut String> {
        self.lines.get_mut((number as usize).checked_sub(1)?)
    }

    /// A new variable, as a pointer of this space. None where a constant cannot be one.
    fn variable(&mut self, space: Space, ty: &str, initializer: &str) -> Option<String> {
        self.count += 1;
        let name = format!("@stand_in.{}", self.count);
        let definition = match space {
            Space::FLAT | Space::GLOBAL => format!("protected addrspace(1) global {ty} {initializer}"),
            Space::CONSTANT => format!("protected addrspace(4) externally_initialized constant {ty} {initializer}"),
            Space::LDS => format!("internal addrspace(3) global {ty} undef"),
            _ => return None,
        };
        let _ = writeln!(self.added, "{name} = {definition}, align 64");
        Some(if space == Space::FLAT { format!("addrspacecast (ptr addrspace(1) {name} to ptr)") } else { name })
    }

    fn array(&mut self, space: Space) -> Option<String> {
        let words: Vec<String> = (0..512).map(|_| format!("i32 {}", self.numbers.rng.below(8))).collect();
        self.variable(space, ARRAY, &format!("[{}]", words.join(", ")))
    }

    fn constant(&mut self, ty: Type, role: Role) -> String {
        let types = &self.module.types;
        let (open, close) = match types[ty] {
            _ if types.size(ty) > 4 * MAX_SCALARS || types.bits(ty) == 0 => return "zeroinitializer".into(),
            TypeKind::Ptr(space @ (Space::FLAT | Space::GLOBAL | Space::CONSTANT)) => {
                return self.array(space).unwrap_or_default();
            }
            TypeKind::Vector { .. } => ("<", ">"),
            TypeKind::Array { .. } => ("[", "]"),
            TypeKind::Struct { packed: true, .. } => ("<{", "}>"),
            TypeKind::Struct { .. } => ("{", "}"),
            TypeKind::Int(..=128) | TypeKind::Half | TypeKind::BFloat | TypeKind::Float | TypeKind::Double
                if role <= Role::Small =>
            {
                let bytes = self.numbers.scalar(types, ty, role);
                let bits = bytes.iter().rev().fold(0, |bits, &byte| (bits << 8) | u128::from(byte));
                return match ty {
                    Type::HALF => format!("0xH{bits:04X}"),
                    Type::BFLOAT => format!("0xR{bits:04X}"),
                    Type::FLOAT => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
                    Type::DOUBLE => format!("0x{bits:016X}"),
                    _ => bits.to_string(),
                };
            }
            _ => return "zeroinitializer".into(),
        };
        let members = (0..types.member_count(ty)).filter_map(|index| types.member(ty, index));
        let members: Vec<String> =
            members.map(|(ty, _)| format!("{} {}", types.display(ty), self.constant(ty, role))).collect();
        format!("{open}{}{close}", members.join(", "))
    }

    fn define_variable(&mut self, id: GlobalId) {
        let module = self.module;
        let global = &module[id];
        let is_open =
            global.initializer.is_none_or(|it| matches!(module.constants[it], Constant::Undef | Constant::Poison));
        if !is_open
            || !matches!(global.space, Space::FLAT | Space::GLOBAL | Space::CONSTANT)
            || module.types.size(global.ty) > 1 << 24
        {
            return;
        }
        let ty = match module.types.size(global.ty) {
            0 => format!("{ARRAY} zeroinitializer"),
            _ => format!("{} {}", module.types.display(global.ty), self.constant(global.ty, Role::Data)),
        };
        let kind = if global.is_constant { "constant" } else { "global" };
        let align = module.global_align(id);
        let definition = format!(
            "{} = protected addrspace({}) externally_initialized {kind} {ty}, align {align}",
            symbol(&global.name),
            global.space.0
        );
        if let Some(line) = self.line(global.origin.line).filter(|line| line.starts_with('@')) {
            *line = definition;
        }
    }

    /// It keeps each lane's arguments, which makes them results, and returns a constant.
    fn define_function(&mut self, func: &Function) {
        let module = self.module;
        let is_declared = self
            .line(func.origin.line)
            .is_some_and(|line| line.trim_start().starts_with("declare") && line.contains(')'));
        if func.name.starts_with("llvm.")
            || func.name == "printf"
            || func.variadic
            || func.convention.is_entry()
            || !is_declared
        {
            return;
        }
        let types = Vec::from_iter(func.params.iter().map(|param| module.types.display(param.ty).to_string()));
        let record = format!("{{ {} }}", types.join(", "));
        let mut parameters = Vec::new();
        let mut body = String::new();
        let log = self.variable(Space::GLOBAL, &format!("[64 x {record}]"), "zeroinitializer").unwrap_or_default();
        for (index, (param, ty)) in func.params.iter().zip(&types).enumerate() {
            parameters.push(format!("{ty} {}%a{index}", passing(module, param.attrs)));
            let _ =
                writeln!(body, "  %p{index} = getelementptr {record}, ptr addrspace(1) {log}, i32 %lane, i32 {index}");
            let _ = writeln!(body, "  store {ty} %a{index}, ptr addrspace(1) %p{index}");
            if let Some(result) = param.attrs.sret {
                let value = self.constant(result, Role::Data);
                let _ = writeln!(body, "  store {} {value}, {ty} %a{index}", module.types.display(result));
            }
        }
        if func.params.is_empty() {
            let mark = self.variable(Space::GLOBAL, "[64 x i32]", "zeroinitializer").unwrap_or_default();
            let _ = writeln!(
                body,
                "  %p = getelementptr i32, ptr addrspace(1) {mark}, i32 %lane\n  store i32 1, ptr addrspace(1) %p"
            );
        }
        let result = module.types.display(func.result);
        let value = if func.result == Type::VOID { String::new() } else { self.constant(func.result, Role::Data) };
        let head =
            format!("{} {}{result} {}", func.convention.name(), passing(module, func.result_attrs), symbol(&func.name));
        let lane = "  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)";
        let _ = writeln!(
            self.added,
            "define hidden {head}({}) noinline {{\n{lane}\n{body}  ret {result} {value}\n}}",
            parameters.join(", ")
        );
        self.line(func.origin.line).into_iter().for_each(String::clear);
    }

    fn mend(&mut self, id: FuncId, result: Value, inst: &Inst) {
        let module = self.module;
        let func = &module[id];
        let (pointer, ty) = match inst.op {
            Op::Load { pointer, .. } => (pointer, Some(inst.ty)),
            Op::Store { pointer, value, .. }
            | Op::AtomicRmw { pointer, value, .. }
            | Op::CmpXchg { pointer, new: value, .. } => (pointer, Some(module.type_of(func, value))),
            Op::Gep { base, .. } => (base, None),
            Op::InlineAsm { ref asm, ref args }
                if asm.template.lines().all(|line| line.trim().is_empty() || line.trim().starts_with(';')) =>
            {
                return self.mend_blank_assembly(
                    self.roles.get(id, result),
                    inst,
                    args.iter().map(|&arg| module.type_of(func, arg)).collect(),
                );
            }
            _ => return,
        };
        let Some(space) = module.types.space(module.type_of(func, pointer)) else { return };
        if !matches!(module.as_constant(pointer), Some(Constant::Undef | Constant::Poison | Constant::Zero)) {
            return;
        }
        let is_store = matches!(inst.op, Op::Store { .. });
        let mut places = self.line(inst.origin.line).map(|line| void_pointers(line)).unwrap_or_default().into_iter();
        let Some(place) = (if is_store { places.next_back() } else { places.next() }) else { return };
        let variable = match ty {
            Some(ty) => {
                let initializer =
                    if is_store { "zeroinitializer".into() } else { self.constant(ty, self.roles.get(id, result)) };
                self.variable(space, &module.types.display(ty).to_string(), &initializer)
            }
            None => self.array(space),
        };
        if let Some((variable, line)) = variable.zip(self.line(inst.origin.line)) {
            line.replace_range(place, &variable);
        }
    }

    /// Tests use assembly that is only a comment to make a value up, or to keep one alive. Those become loads and stores.
    fn mend_blank_assembly(&mut self, role: Role, inst: &Inst, inputs: Vec<Type>) {
        let types = &self.module.types;
        let Some(line) = self.line(inst.origin.line).cloned() else { return };
        let Some((before, list)) = line.rsplit_once("\"(").or(line.rsplit_once("\" (")) else { return };
        let operands = items(list);
        if inst.ty != Type::VOID && inputs.is_empty() {
            let Some((name, _)) = before.split_once('=') else { return };
            let ty = types.display(inst.ty).to_string();
            let initializer = self.constant(inst.ty, role);
            // A scalar load keeps it uniform, as a constraint elsewhere may need.
            let source = self.variable(Space::CONSTANT, &ty, &initializer).unwrap_or_default();
            let load = format!("{name}= load {ty}, ptr addrspace(4) {source}");
            self.line(inst.origin.line).into_iter().for_each(|line| line.clone_from(&load));
        } else if operands.len() == inputs.len() && !line.contains("elementtype") {
            for (operand, ty) in operands.into_iter().zip(inputs).filter(|(operand, _)| operand.contains('%')) {
                let sink =
                    self.variable(Space::GLOBAL, &types.display(ty).to_string(), "zeroinitializer").unwrap_or_default();
                let store = format!("  store {operand}, ptr addrspace(1) {sink}");
                self.line(inst.origin.line).into_iter().for_each(|line| line.insert_str(0, &store));
            }
        }
    }
}
