//! The printer. Its text is LLVM 22's, and parses back to the same module, apart from source lines and promises.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, from_fn};

use rustc_hash::{FxHashMap, FxHashSet};

use super::*;

const DATA_LAYOUT: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
    p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

fn joined<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        items
            .clone()
            .enumerate()
            .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
    })
}

/// `before`, the item and `after`; or nothing.
fn optional<T: Display>(before: &'static str, item: Option<T>, after: &'static str) -> impl Display {
    from_fn(move |f| item.as_ref().map_or(Ok(()), |item| write!(f, "{before}{item}{after}")))
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let string = |text: &'_ Option<String>| text.as_ref().map(|text| quoted(text.as_bytes()).to_string());
        write!(f, "{}", optional("source_filename = ", string(&self.source_filename), "\n"))?;
        writeln!(f, "target datalayout = \"{DATA_LAYOUT}\"")?;
        writeln!(f, "{}", optional("target triple = ", string(&self.triple), "\n"))?;
        self.types.all().try_for_each(|ty| self.write_type_definition(f, ty))?;
        let outside = Function::new("", &[], Type::VOID);
        let printer = Printer::new(self, &outside, None);
        self.live_globals().try_for_each(|(_, global)| printer.global(f, global))?;
        let mut intrinsics = BTreeMap::new();
        for func in self.functions.values().filter(|func| !func.removed) {
            Printer::new(self, func, Some(&Names::new(func))).function(f)?;
            for inst in func.inst_ids().map(|id| &func[id]) {
                if let Op::Intrinsic { intrinsic, ref args } = inst.op {
                    let mut signature = self.call_signature(func, inst.ty, args);
                    let name = intrinsic.mangled(&self.types, &signature);
                    signature.truncate(1 + written_operands(intrinsic, args).len());
                    intrinsics.insert(name, signature);
                } else if let Op::Image { access, ref args } = inst.op {
                    let signature = self.call_signature(func, inst.ty, args);
                    intrinsics.insert(access.mangled(&self.types, inst.ty, &signature[1..]), signature);
                } else if let Op::Machine { intrinsic, ref args } = inst.op {
                    let signature = self.call_signature(func, inst.ty, args);
                    intrinsics.insert(intrinsic.mangled(&self.types, &signature[1..]), signature);
                }
            }
        }
        if !self.printf_formats.is_empty() {
            let count = self.printf_formats.len();
            writeln!(
                f,
                "\n!llvm.printf.fmts = !{{{}}}",
                joined((1..=count).map(|number| format!("!{}", 1000 + number)))
            )?;
            for (format, number) in self.printf_formats.iter().zip(1001..) {
                writeln!(f, "!{number} = !{{!{}}}", quoted(format.as_bytes()))?;
            }
        }
        for (name, signature) in intrinsics {
            let params = joined(signature[1..].iter().map(|&ty| self.types.display(ty)));
            write!(f, "\ndeclare {} @{name}({params})", self.types.display(signature[0]))?;
        }
        let flag = "\n\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 ";
        writeln!(f, "{}", optional(flag, self.code_object_version, "00}"))
    }
}

impl Module {
    /// One instruction, with the names that the input gave.
    pub fn display_inst(&self, func: FuncId, id: InstId) -> impl Display {
        from_fn(move |f| Printer::new(self, &self[func], None).instruction(f, id))
    }

    pub fn display_function(&self, func: FuncId) -> impl Display {
        from_fn(move |f| Printer::new(self, &self[func], Some(&Names::new(&self[func]))).function(f))
    }

    fn write_type_definition(&self, f: &mut Formatter, ty: Type) -> fmt::Result {
        match &self.types[ty] {
            TypeKind::Struct { fields, packed, name: Some(_) } => {
                let body = from_fn(|f| self.types.write_fields(f, fields, *packed));
                writeln!(f, "{} = type {body}", self.types.display(ty))
            }
            TypeKind::Other { text, .. } if text.starts_with('%') => writeln!(f, "{text} = type opaque"),
            _ => Ok(()),
        }
    }
}

/// The alignments that end a memory intrinsic's operands are written as attributes of its pointers.
fn written_operands(intrinsic: Intrinsic, args: &[Value]) -> &[Value] {
    let is_memory = matches!(intrinsic, Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset);
    args.get(..4).filter(|_| is_memory).unwrap_or(args)
}

/// Distinct names for a function's values and blocks: their own where possible, and otherwise numbers in order.
#[derive(Default)]
struct Names {
    values: FxHashMap<Value, String>,
    blocks: SecondaryMap<BlockId, String>,
}

impl Names {
    fn new(func: &Function) -> Self {
        let mut taken = FxHashSet::default();
        let mut numbers = 0u32..;
        let mut choose = |wish: Option<&str>| match wish.filter(|wish| !wish.bytes().all(|byte| byte.is_ascii_digit()))
        {
            Some(wish) if taken.insert(wish.to_owned()) => quoted_if_needed(wish).to_string(),
            _ => numbers.next().unwrap_or_default().to_string(),
        };
        let mut names = Names::default();
        for (param, index) in func.params.iter().zip(0..) {
            names.values.insert(Value::Arg(index), choose(param.name.as_deref()));
        }
        for &block in &func.order {
            names.blocks[block] = choose(func[block].name.as_deref());
            for &id in func[block].insts.iter().filter(|&&id| func[id].ty != Type::VOID) {
                names.values.insert(id.into(), choose(func.names[id].as_deref()));
            }
        }
        names
    }
}

#[derive(Clone, Copy)]
struct Printer<'m> {
    module: &'m Module,
    func: &'m Function,
    names: Option<&'m Names>,
    /// The block being printed.
    here: Option<BlockId>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module, func: &'m Function, names: Option<&'m Names>) -> Self {
        Printer { module, func, names, here: None }
    }

    fn ty(self, ty: Type) -> impl Display {
        self.module.types.display(ty)
    }

    fn type_of(self, value: Value) -> Type {
        match value {
            Value::Arg(index) if index as usize >= self.func.params.len() => Type::VOID,
            _ => self.module.type_of(self.func, value),
        }
    }

    fn value(self, value: Value) -> impl Display {
        from_fn(move |f| match (value, self.names.and_then(|names| names.values.get(&value))) {
            (Value::Const(id), _) => self.constant(f, id),
            (_, Some(name)) => write!(f, "%{name}"),
            (Value::Inst(id), None) => write_local(f, self.func.names[id].as_deref(), id),
            (Value::Arg(index), None) => {
                write_local(f, self.func.params.get(index as usize).and_then(|param| param.name.as_deref()), index)
            }
        })
    }

    fn typed(self, value: Value) -> impl Display {
        from_fn(move |f| write!(f, "{} {}", self.ty(self.type_of(value)), self.value(value)))
    }

    fn all_typed(self, values: &[Value]) -> impl Display {
        joined(values.iter().map(move |&value| self.typed(value)))
    }

    fn block(self, block: BlockId) -> impl Display {
        from_fn(move |f| match self.names {
            Some(names) => write!(f, "%{}", names.blocks[block]),
            None => write_local(f, self.func[block].name.as_deref(), block),
        })
    }

    fn constant(self, f: &mut Formatter, id: ConstId) -> fmt::Result {
        let ty = self.module.constants.type_of(id);
        match &self.module.constants[id] {
            &Constant::Int(bits) => self.integer(f, ty, bits),
            &Constant::Float(bits) => write_float(f, ty, bits),
            Constant::Zero if self.module.types.space(ty).is_some() => f.write_str("null"),
            Constant::Zero => f.write_str("zeroinitializer"),
            Constant::Wide(words) => {
                f.write_str("u0x")?;
                words.iter().rev().try_for_each(|word| write!(f, "{word:016X}"))
            }
            Constant::Undef => f.write_str("undef"),
            Constant::Poison => f.write_str("poison"),
            Constant::Aggregate(members) => {
                let members = joined(members.iter().map(|&member| self.typed(member.into())));
                match self.module.types[ty] {
                    TypeKind::Vector { .. } => write!(f, "<{members}>"),
                    TypeKind::Array { .. } => write!(f, "[{members}]"),
                    TypeKind::Struct { packed: true, .. } => write!(f, "<{{ {members} }}>"),
                    _ => write!(f, "{{ {members} }}"),
                }
            }
            Constant::Bytes(bytes) => write!(f, "c{}", quoted(bytes)),
            &Constant::Global(id) => write!(f, "@{}", quoted_if_needed(&self.module[id].name)),
            &Constant::Function(id) => write!(f, "@{}", quoted_if_needed(&self.module[id].name)),
            Constant::Expr(op, flags) => {
                write!(f, "{} ({})", opcode(op, *flags), from_fn(|f| self.operands(f, op, ty, true)))
            }
            Constant::Other(text) => f.write_str(text),
        }
    }

    fn integer(self, f: &mut Formatter, ty: Type, bits: u128) -> fmt::Result {
        match self.module.types.bits(ty) {
            1 => write!(f, "{}", bits != 0),
            width @ 2..=128 => write!(f, "{}", (bits << (128 - width)) as i128 >> (128 - width)),
            _ => write!(f, "{bits}"),
        }
    }

    fn global(self, f: &mut Formatter, global: &Global) -> fmt::Result {
        let is_plain = global.linkage == Linkage::External && global.initializer.is_some();
        write!(f, "@{} = ", quoted_if_needed(&global.name))?;
        write!(f, "{}", optional("", (!is_plain).then(|| global.linkage.name()), " "))?;
        write!(f, "{}", optional("addrspace(", Some(global.space.0).filter(|&space| space != 0), ") "))?;
        write!(f, "{} {}", if global.is_constant { "constant" } else { "global" }, self.ty(global.ty))?;
        write!(f, "{}", optional(" ", global.initializer.map(|value| self.value(value.into())), ""))?;
        write!(f, "{}", optional(", align ", global.align, ""))?;
        let width = global.space.pointer_bits();
        let range =
            global.absolute_address.map(|start| format!("i{width} {start}, i{width} {}", start.wrapping_add(1)));
        writeln!(f, "{}", optional(", !absolute_symbol !{", range, "}"))
    }

    /// Each with a space before it.
    fn attrs(self, attrs: ParamAttrs) -> impl Display {
        from_fn(move |f| {
            let ParamAttrs { inreg, zeroext, signext, noalias, noundef, readonly, byval, byref, sret, align } = attrs;
            let words = [(inreg, "inreg"), (zeroext, "zeroext"), (signext, "signext"), (noalias, "noalias")];
            let words = words.into_iter().chain([(noundef, "noundef"), (readonly, "readonly")]);
            words.filter(|word| word.0).try_for_each(|word| write!(f, " {}", word.1))?;
            for (name, pointee) in [(" byval(", byval), (" byref(", byref), (" sret(", sret)] {
                write!(f, "{}", optional(name, pointee.map(|ty| self.ty(ty)), ")"))?;
            }
            write!(f, "{}", optional(" align ", align, ""))
        })
    }

    fn function(self, f: &mut Formatter) -> fmt::Result {
        let func = self.func;
        f.write_str(if func.has_body() { "\ndefine" } else { "\ndeclare" })?;
        write!(f, "{}", optional(" ", (func.linkage != Linkage::External).then(|| func.linkage.name()), ""))?;
        write!(f, "{}{} {}", convention(func.convention), self.attrs(func.result_attrs), self.ty(func.result))?;
        let params = func.params.iter().zip(0..).map(|(param, index)| {
            format!("{}{} {}", self.ty(param.ty), self.attrs(param.attrs), self.value(Value::Arg(index)))
        });
        write!(f, " @{}({})", quoted_if_needed(&func.name), joined(params.chain(func.variadic.then(|| "...".into()))))?;
        func.attributes
            .keywords
            .iter()
            .filter(|word| parse::is_function_attribute(word))
            .try_for_each(|word| write!(f, " {word}"))?;
        for (key, value) in &func.attributes.strings {
            write!(
                f,
                " {}{}",
                quoted(key.as_bytes()),
                optional("=", (!value.is_empty()).then(|| quoted(value.as_bytes())), "")
            )?;
        }
        if !func.has_body() {
            return writeln!(f);
        }
        self.function_metadata(f)?;
        writeln!(f, " {{")?;
        for &block in &func.order {
            writeln!(f, "{}:", &self.block(block).to_string()[1..])?;
            let printer = Printer { here: Some(block), ..self };
            func[block]
                .insts
                .iter()
                .try_for_each(|&id| writeln!(f, "  {}", from_fn(|f| printer.instruction(f, id))))?;
        }
        writeln!(f, "}}")
    }

    fn function_metadata(self, f: &mut Formatter) -> fmt::Result {
        if let Some([x, y, z]) = self.func.reqd_work_group_size {
            write!(f, " !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}")?;
        }
        let names: Option<Vec<_>> = self.func.params.iter().map(|param| param.source_name.as_ref()).collect();
        let types: Option<Vec<_>> = self.func.params.iter().map(|param| param.source_type.as_ref()).collect();
        let bases: Option<Vec<_>> = self.func.params.iter().map(|param| param.base_type.as_ref()).collect();
        for (kind, strings) in [("name", names), ("type", types), ("base_type", bases)] {
            if let Some(strings) = strings.filter(|strings| !strings.is_empty()) {
                let strings = joined(strings.iter().map(|text| format!("!{}", quoted(text.as_bytes()))));
                write!(f, " !kernel_arg_{kind} !{{{strings}}}")?;
            }
        }
        let id = self.func.attributes.get("amdgpu-lds-kernel-id").and_then(|id| id.parse::<u32>().ok());
        write!(f, "{}", optional(" !llvm.amdgcn.lds.kernel.id !{i32 ", id, "}"))
    }

    fn instruction(self, f: &mut Formatter, id: InstId) -> fmt::Result {
        let Inst { ref op, ty, flags, .. } = self.func[id];
        write!(f, "{}", optional("", (ty != Type::VOID).then(|| self.value(id.into())), " = "))?;
        write!(f, "{}{}", opcode(op, flags), if matches!(op, Op::Unreachable | Op::Fence(_)) { "" } else { " " })?;
        self.operands(f, op, ty, false)?;
        if flags.has(Flags::FPMATH) && self.module.types.is_float(self.module.types.scalar(ty)) {
            let ulps = self.func.annotations[id].as_ref().and_then(|notes| notes.ulps).unwrap_or(2.5);
            write!(f, ", !fpmath !{{float {}}}", from_fn(|f| write_float(f, Type::FLOAT, ulps.to_bits().into())))?;
        }
        f.write_str(if flags.has(Flags::INVARIANT) { ", !invariant.load !{}" } else { "" })
    }

    fn operands(self, f: &mut Formatter, op: &Op, ty: Type, in_constant: bool) -> fmt::Result {
        let operands = op.operands();
        let result = self.ty(ty);
        let all = self.all_typed(&operands);
        match op {
            Op::Binary { lhs, rhs, .. } | Op::ICmp { lhs, rhs, .. } | Op::FCmp { lhs, rhs, .. } if !in_constant => {
                write!(f, "{}, {}", self.typed(*lhs), self.value(*rhs))
            }
            Op::Cast { .. } => write!(f, "{all} to {result}"),
            Op::Phi(incoming) => self.phi(f, ty, incoming),
            Op::ShuffleVector { mask, .. } => {
                let entries =
                    mask.iter().map(|entry| entry.map_or("i32 poison".into(), |source| format!("i32 {source}")));
                write!(f, "{all}, <{} x i32> <{}>", mask.len(), joined(entries))
            }
            Op::ExtractValue { indices, .. } | Op::InsertValue { indices, .. } => {
                write!(f, "{all}, {}", joined(indices.iter()))
            }
            Op::Alloca { allocated, count, align } => {
                let count = (self.module.as_int(*count) != Some(1)).then_some(all);
                write!(f, "{}{}, align {align}, addrspace(5)", self.ty(*allocated), optional(", ", count, ""))
            }
            Op::Gep { source, .. } => write!(f, "{}, {all}", self.ty(*source)),
            Op::Load { align, atomic, .. } => write!(f, "{result}, {all}{}, align {align}", ordering(*atomic)),
            Op::Store { align, atomic, .. } => write!(f, "{all}{}, align {align}", ordering(*atomic)),
            Op::AtomicRmw { align, atomic, .. } => write!(f, "{all}{}, align {align}", ordering(Some(*atomic))),
            Op::CmpXchg { align, atomic, failure, .. } => {
                write!(f, "{all}{} {}, align {align}", ordering(Some(*atomic)), failure.name())
            }
            Op::Fence(atomic) => write!(f, "{}", ordering(Some(*atomic))),
            Op::Call { callee, args, site } => self.call(f, ty, *callee, args, site),
            Op::Intrinsic { intrinsic, args } => self.intrinsic(f, ty, *intrinsic, args),
            Op::Image { access, args } => {
                let operands: Vec<Type> = args.iter().map(|&arg| self.type_of(arg)).collect();
                write!(f, "{result} @{}({all})", access.mangled(&self.module.types, ty, &operands))
            }
            Op::Machine { intrinsic, args } => {
                let operands: Vec<Type> = args.iter().map(|&arg| self.type_of(arg)).collect();
                write!(f, "{result} @{}({all})", intrinsic.mangled(&self.module.types, &operands))
            }
            Op::InlineAsm { asm, .. } => {
                let [template, constraints] = [&asm.template, &asm.constraints].map(|text| quoted(text.as_bytes()));
                write!(f, "{result} asm sideeffect {template}, {constraints}({all})")
            }
            Op::Br(target) => write!(f, "label {}", self.block(*target)),
            Op::CondBr { if_true, if_false, .. } => {
                write!(f, "{all}, label {}, label {}", self.block(*if_true), self.block(*if_false))
            }
            Op::Switch { value, default, cases } => {
                let ty = self.type_of(*value);
                write!(f, "{all}, label {} [", self.block(*default))?;
                for &(case, target) in cases {
                    write!(
                        f,
                        " {} {}, label {}",
                        self.ty(ty),
                        from_fn(|f| self.integer(f, ty, case)),
                        self.block(target)
                    )?;
                }
                f.write_str(" ]")
            }
            Op::Ret(None) => f.write_str("void"),
            _ => write!(f, "{all}"),
        }
    }

    /// LLVM wants an entry for each edge.
    fn phi(self, f: &mut Formatter, ty: Type, incoming: &[(BlockId, Value)]) -> fmt::Result {
        let entries = incoming.iter().flat_map(|&(from, value)| {
            let edges = self.func.successors(from).iter().filter(|&&target| Some(target) == self.here).count();
            std::iter::repeat_n(format!("[ {}, {} ]", self.value(value), self.block(from)), edges.max(1))
        });
        write!(f, "{} {}", self.ty(ty), joined(entries))
    }

    fn arguments(self, args: &[Value], attrs: impl Fn(usize) -> ParamAttrs + Copy) -> impl Display {
        joined(args.iter().enumerate().map(move |(index, &arg)| {
            format!("{}{} {}", self.ty(self.type_of(arg)), self.attrs(attrs(index)), self.value(arg))
        }))
    }

    fn call(self, f: &mut Formatter, ty: Type, callee: Value, args: &[Value], site: &CallSite) -> fmt::Result {
        let own = self.module.as_function(callee).map_or(site.convention, |callee| self.module[callee].convention);
        write!(f, "{}{}", optional("", (own != Convention::C).then(|| own.name()), " "), self.ty(ty))?;
        if let Some(fixed) = site.fixed_args {
            let fixed = args.iter().take(fixed as usize).map(|&arg| self.ty(self.type_of(arg)).to_string());
            write!(f, " ({})", joined(fixed.chain(["...".into()])))?;
        }
        let args = self.arguments(args, |index| site.params.get(index).copied().unwrap_or_default());
        write!(f, " {}({args}){}", self.value(callee), if site.noinline { " noinline" } else { "" })
    }

    fn intrinsic(self, f: &mut Formatter, ty: Type, intrinsic: Intrinsic, args: &[Value]) -> fmt::Result {
        let signature: Vec<Type> = [ty].into_iter().chain(args.iter().map(|&arg| self.type_of(arg))).collect();
        let written = written_operands(intrinsic, args);
        let attrs = |index: usize| {
            let align = args.get(written.len() + index).and_then(|&align| self.module.as_int(align));
            ParamAttrs { align: align.map(|align| align as u32), ..ParamAttrs::default() }
        };
        write!(
            f,
            "{} @{}({})",
            self.ty(ty),
            intrinsic.mangled(&self.module.types, &signature),
            self.arguments(written, attrs)
        )
    }
}

fn write_local(f: &mut Formatter, name: Option<&str>, fallback: impl Display) -> fmt::Result {
    match name {
        Some(number) if number.parse::<u32>().is_ok() => write!(f, "%{number}"),
        Some(name) => write!(f, "%{}", quoted_if_needed(name)),
        None => write!(f, "%{fallback}"),
    }
}

fn convention(convention: Convention) -> impl Display {
    optional(" ", (convention != Convention::C).then(|| convention.name()), "")
}

fn ordering(atomic: Option<Atomic>) -> impl Display {
    let scope = atomic.map(|atomic| atomic.scope.name()).filter(|name| !name.is_empty());
    let ordering = atomic.map(|atomic| atomic.ordering.name());
    from_fn(move |f| write!(f, "{}{}", optional(" syncscope(\"", scope, "\")"), optional(" ", ordering, "")))
}

/// All that precedes the operands.
fn opcode(op: &Op, flags: Flags) -> impl Display {
    let (name, detail) = match op {
        Op::ICmp { predicate, .. } => ("icmp", Some(predicate.name())),
        Op::FCmp { predicate, .. } => ("fcmp", Some(predicate.name())),
        Op::AtomicRmw { op, .. } => ("atomicrmw", Some(op.name())),
        Op::Load { atomic: Some(_), .. } => ("load atomic", None),
        Op::Store { atomic: Some(_), .. } => ("store atomic", None),
        _ => (op.name(), None),
    };
    from_fn(move |f| {
        f.write_str(name)?;
        flags.keywords().chain(detail).try_for_each(|word| write!(f, " {word}"))
    })
}

/// In decimal where a few digits are exact.
fn write_float(f: &mut Formatter, ty: Type, bits: u64) -> fmt::Result {
    let single = f32::from_bits(bits as u32);
    let double = match ty {
        Type::HALF => return write!(f, "0xH{bits:04X}"),
        Type::BFLOAT => return write!(f, "0xR{bits:04X}"),
        Type::FLOAT if single.is_nan() => (bits >> 31 << 63) | (0x7ff << 52) | ((bits & 0x7f_ffff) << 29),
        Type::FLOAT => f64::from(single).to_bits(),
        _ => bits,
    };
    let decimal = format!("{:?}", f64::from_bits(double));
    if decimal.len() <= 10 && decimal.contains('.') { f.write_str(&decimal) } else { write!(f, "0x{double:016X}") }
}
