//! A kernel that calls an ordinary function in each lane, with arguments from memory, and stores what it gives.

use std::fmt::Write;

use gcnsim_api::error::{Error, Result};
use gcnsim_ir::{Convention, Function, Module, Op, Space, Type, Value};

use super::text::{passing, symbol};

/// The most that one lane's arguments or results may take.
const MAX_BYTES: u64 = 8192;
/// The LDS between what the pointers of two lanes point to.
const LDS_STRIDE: u32 = 64;
/// A callee and its caller must agree on these.
const SHARED_ATTRIBUTES: [&str; 8] = [
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "amdgpu-ieee",
    "amdgpu-dx10-clamp",
    "amdgpu-flat-work-group-size",
    "amdgpu-32bit-address-high-bits",
    "target-cpu",
    "target-features",
];

pub(super) fn name_for(function: &str) -> String {
    format!("call.{function}")
}

/// How much lies behind a private pointer: what its type says, or what the function reaches at constant offsets.
fn private_bytes(module: &Module, func: &Function, index: usize) -> u64 {
    let attrs = func.params[index].attrs;
    let offsets = func.inst_ids().filter_map(|id| match func[id].op {
        Op::Gep { source, base, ref indices } if base == Value::Arg(index as u32) => module.gep_offset(source, indices),
        _ => None,
    });
    let reached = offsets.map(|offset| offset.constant.clamp(0, 1024) as u64).max().unwrap_or(0) + 64;
    attrs.byval.or(attrs.sret).or(attrs.byref).map_or(reached, |ty| module.types.size(ty).max(1))
}

/// Hands out places in each lane's row of a buffer.
#[derive(Default)]
struct Row(u64);

impl Row {
    fn place(&mut self, bytes: u64) -> u64 {
        let start = self.0;
        self.0 = start.saturating_add(bytes.min(MAX_BYTES + 1).next_multiple_of(16));
        start
    }
}

pub(super) fn kernel(module: &Module, func: &Function) -> Result<String> {
    if func.variadic || matches!(func.convention, Convention::CsChain | Convention::CsChainPreserve) {
        return Err(Error::new("unsupported: variable arguments and the chain conventions"));
    }
    let types = &module.types;
    let mut formals = vec!["ptr addrspace(1) %results".to_owned(), "ptr addrspace(1) %arguments".into()];
    let mut actuals = Vec::new();
    let [mut before, mut after] = [String::new(), String::new()];
    let [mut inputs, mut outputs] = [Row::default(), Row::default()];
    for (index, param) in func.params.iter().enumerate() {
        let ty = types.display(param.ty);
        let row = if param.attrs.inreg { "%arguments" } else { "%own.arguments" };
        let mut source =
            |bytes| format!("  %in{index} = getelementptr i8, ptr addrspace(1) {row}, i32 {}\n", inputs.place(bytes));
        match types.space(param.ty) {
            Some(Space::LDS | Space::CONSTANT_32) => {
                formals.push(format!("{ty} %base{index}"));
                let step = if param.attrs.inreg { "0" } else { "%id" };
                let _ =
                    writeln!(before, "  %a{index} = getelementptr [{LDS_STRIDE} x i8], {ty} %base{index}, i32 {step}");
            }
            Some(Space::PRIVATE) => {
                let bytes = private_bytes(module, func, index);
                let rest = format!("i32 {bytes}, i1 false)");
                before += &source(bytes);
                let _ = writeln!(
                    before,
                    "  %a{index} = alloca [{bytes} x i8], align {}, addrspace(5)",
                    param.attrs.align.unwrap_or(0).max(64)
                );
                let _ = writeln!(
                    before,
                    "  call void @llvm.memcpy.p5.p1.i32({ty} align 4 %a{index}, ptr addrspace(1) align 4 %in{index}, {rest}"
                );
                if param.attrs.byval.is_none() {
                    let _ = writeln!(
                        after,
                        "  %out{index} = getelementptr i8, ptr addrspace(1) %own.results, i32 {}",
                        outputs.place(bytes)
                    );
                    let _ = writeln!(
                        after,
                        "  call void @llvm.memcpy.p1.p5.i32(ptr addrspace(1) align 4 %out{index}, {ty} align 4 %a{index}, {rest}"
                    );
                }
            }
            _ => {
                before += &source(types.size(param.ty));
                let _ = writeln!(before, "  %a{index} = load {ty}, ptr addrspace(1) %in{index}, align 16");
            }
        }
        actuals.push(format!("{ty} {}%a{index}", passing(module, param.attrs)));
    }
    let result = types.display(func.result);
    let call = format!(
        "call {} {}{result} {}({})",
        func.convention.name(),
        passing(module, func.result_attrs),
        symbol(&func.name),
        actuals.join(", ")
    );
    if func.result == Type::VOID {
        let _ = writeln!(before, "  {call}");
    } else {
        let _ = writeln!(before, "  %result = {call}");
        let _ = writeln!(
            before,
            "  %out = getelementptr i8, ptr addrspace(1) %own.results, i32 {}",
            outputs.place(types.size(func.result))
        );
        // A narrow integer is widened, which shows whether the callee has extended it as it promises.
        let widening = if func.result_attrs.signext { "sext" } else { "zext" };
        let _ = match types.int_bits(func.result) {
            Some(..32) => writeln!(
                before,
                "  %wide = {widening} {result} %result to i32\n  store i32 %wide, ptr addrspace(1) %out"
            ),
            _ => writeln!(before, "  store {result} %result, ptr addrspace(1) %out, align 16"),
        };
    }
    if inputs.0.max(outputs.0) > MAX_BYTES {
        return Err(Error::new(format!(
            "the size of the arguments or the result exceeds limit {MAX_BYTES} of a survey"
        )));
    }
    let shared =
        SHARED_ATTRIBUTES.iter().filter_map(|key| Some(format!(" \"{key}\"=\"{}\"", func.attributes.get(key)?)));
    Ok(format!(
        "define amdgpu_kernel void {}({}){} {{
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %id = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %own.results = getelementptr [{} x i8], ptr addrspace(1) %results, i32 %id
  %own.arguments = getelementptr [{} x i8], ptr addrspace(1) %arguments, i32 %id
{before}{after}  ret void
}}
",
        symbol(&name_for(&func.name)),
        formals.join(", "),
        shared.collect::<String>(),
        outputs.0,
        inputs.0
    ))
}

/// Those of the intrinsics that harnesses and stand-ins call, which the module does not declare itself.
pub(super) fn declarations(text: &str) -> String {
    let all = [
        ("i32", "@llvm.amdgcn.mbcnt.lo", "i32, i32"),
        ("i32", "@llvm.amdgcn.mbcnt.hi", "i32, i32"),
        ("void", "@llvm.memcpy.p5.p1.i32", "ptr addrspace(5), ptr addrspace(1), i32, i1"),
        ("void", "@llvm.memcpy.p1.p5.i32", "ptr addrspace(1), ptr addrspace(5), i32, i1"),
    ];
    let is_declared =
        |name: &str| text.lines().any(|line| line.trim_start().starts_with("declare") && line.contains(name));
    let missing = all.into_iter().filter(|(_, name, _)| text.contains(name) && !is_declared(name));
    missing.map(|(result, name, parameters)| format!("declare {result} {name}({parameters})\n")).collect()
}
