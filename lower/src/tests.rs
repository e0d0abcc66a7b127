//! What the code looks like. That it computes the right values is tested end to end, against the reference.

use std::fmt::Write;

use gcnsim_ir::{self as ir, Target};
use gcnsim_isa::{Processor, Register, Result};
use gcnsim_object::{Descriptor, Item, Place};

use super::{Compiled, compile, entry_points};
use crate::Strategy;

const ID: &str = "%id = call i32 @llvm.amdgcn.workitem.id.x()";

fn compiled(cpu: Processor, text: &str) -> Result<Compiled> {
    let module = ir::parse(text)?;
    compile(&module, &Target::resolve(&module, Some(cpu), None)?, Strategy::default())
}

fn assembly(cpu: Processor, text: &str) -> String {
    compiled(cpu, text).unwrap().unit.to_text().unwrap()
}

fn mnemonics(cpu: Processor, text: &str) -> Vec<&'static str> {
    let items = compiled(cpu, text).unwrap().unit.functions.into_iter().flat_map(|function| function.body);
    let instructions = items.filter_map(|item| match item {
        Item::Instruction(asm) | Item::Branch(asm, _) | Item::Relocated(asm, _) => Some(asm.op.name()),
        _ => None,
    });
    instructions.collect()
}

fn descriptor(text: &str) -> Descriptor {
    let functions = compiled(Processor::GFX900, text).unwrap().unit.functions;
    functions.into_iter().find_map(|function| function.entry).unwrap().descriptor
}

fn kernel(body: &str) -> String {
    format!(
        "@tile = internal addrspace(3) global [8192 x i32] poison
         define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {{\nentry:\n{ID}\n{body}\nret void\n}}"
    )
}

/// Reads the words at `index` and `distance` further on, with `between` between them.
fn two_reads(index: &str, distance: i32, between: &str) -> String {
    kernel(&format!(
        "%first = getelementptr i32, ptr addrspace(3) @tile, i32 {index}
         %second = getelementptr i32, ptr addrspace(3) %first, i32 {distance}
         %a = load i32, ptr addrspace(3) %first
         {between}
         %b = load i32, ptr addrspace(3) %second
         %sum = add i32 %a, %b
         store i32 %sum, ptr addrspace(1) %out"
    ))
}

fn lds_operations(cpu: Processor, text: &str) -> Vec<&'static str> {
    mnemonics(cpu, text).into_iter().filter(|name| name.starts_with("ds_")).collect()
}

#[test]
fn reads_pair_as_far_as_the_offset_fields_reach() {
    for (distance, expected) in [
        (255, &["ds_read2_b32"][..]),
        (256, &["ds_read2st64_b32"]),
        (4032, &["ds_read2st64_b32"]),
        (257, &["ds_read_b32", "ds_read_b32"]),
    ] {
        for cpu in [Processor::GFX600, Processor::GFX900] {
            assert_eq!(lds_operations(cpu, &two_reads("%id", distance, "")), expected, "{distance} on {cpu}");
        }
    }
}

#[test]
fn a_read_does_not_pass_a_store_that_may_hit_it() {
    let store = "%at = getelementptr i32, ptr addrspace(3) @tile, i32 %n\nstore i32 7, ptr addrspace(3) %at";
    let operations = lds_operations(Processor::GFX900, &two_reads("%id", 1, store));
    assert_eq!(operations, ["ds_read_b32", "ds_write_b32", "ds_read_b32"]);
}

#[test]
fn gfx6_folds_no_offset_onto_a_base_that_may_be_negative() {
    let text = two_reads("%n", 300, "");
    assert!(assembly(Processor::GFX700, &text).contains("offset:1200"));
    assert!(!assembly(Processor::GFX600, &text).contains("offset:1200"));
}

#[test]
fn accesses_name_their_lds_variable() {
    assert!(assembly(Processor::GFX900, &two_reads("%id", 1, "")).contains("; LDS tile"));
}

#[test]
fn only_a_divergent_branch_touches_exec() {
    let touches_exec = |tested: &str| {
        let body = format!(
            "%c = icmp eq i32 {tested}, 3
             br i1 %c, label %then, label %join
             then: store volatile i32 1, ptr addrspace(1) %out
             br label %join
             join: store volatile i32 2, ptr addrspace(1) %out"
        );
        assembly(Processor::GFX900, &kernel(&body)).contains("exec")
    };
    assert!(touches_exec("%id"));
    assert!(!touches_exec("%n"));
}

#[test]
fn the_scalar_cache_serves_only_memory_that_cannot_have_changed() {
    let reads_by_lane = |before: &str| {
        let body = format!(
            "%from = getelementptr i32, ptr addrspace(1) %out, i32 %n
             %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
             {before}
             %value = load i32, ptr addrspace(1) %from
             store i32 %value, ptr addrspace(1) %to"
        );
        mnemonics(Processor::GFX900, &kernel(&body)).contains(&"global_load_dword")
    };
    assert!(!reads_by_lane(""));
    assert!(reads_by_lane("store i32 0, ptr addrspace(1) %out"));
    assert!(reads_by_lane("fence acquire"));
}

#[test]
fn loads_are_issued_together_and_awaited_one_by_one() {
    let mut body = String::new();
    for n in 0..3 {
        writeln!(
            body,
            "%i{n} = xor i32 %id, {}
             %from{n} = getelementptr i32, ptr addrspace(1) %out, i32 %i{n}
             %v{n} = load i32, ptr addrspace(1) %from{n}
             %to{n} = getelementptr i32, ptr addrspace(3) @tile, i32 %i{n}
             store i32 %v{n}, ptr addrspace(3) %to{n}",
            n + 1
        )
        .unwrap();
    }
    let text = assembly(Processor::GFX900, &kernel(&body));
    let waits: Vec<_> = text.lines().filter_map(|line| line.trim().strip_prefix("s_waitcnt vmcnt")).collect();
    assert_eq!(waits, ["(2)", "(1)", "(0)"], "{text}");
}

#[test]
fn a_loop_does_not_set_its_constants_again() {
    let body = "br label %loop
        loop: %x = phi i32 [%id, %entry], [%next, %loop]
        %next = mul i32 %x, 305419896
        %more = icmp ugt i32 %next, %n
        br i1 %more, label %loop, label %done
        done: store i32 %next, ptr addrspace(1) %out";
    let text = assembly(Processor::GFX900, &kernel(body));
    assert!(text.find("0x12345678").unwrap() < text.find(".LBB").unwrap(), "{text}");
}

/// Holds `count` values of each lane at once.
fn with_live_values(count: usize, attributes: &str) -> String {
    let each = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let loads = each(|n| format!("%v{n} = load volatile i32, ptr addrspace(1) %p\n"));
    let stores = each(|n| format!("store volatile i32 %v{n}, ptr addrspace(1) %p\n"));
    format!("define amdgpu_kernel void @k(ptr addrspace(1) %p) {attributes} {{\n{loads}{stores}ret void\n}}")
}

#[test]
fn the_workgroup_size_decides_when_vgprs_spill() {
    let small = descriptor(&with_live_values(100, r#""amdgpu-flat-work-group-size"="1,256""#));
    assert_eq!((small.scratch_bytes, small.vgprs), (0, 101));
    let large = descriptor(&with_live_values(100, ""));
    assert!(large.vgprs <= 64 && large.scratch_bytes >= 4 * 37, "{large:?}");
}

#[test]
fn only_recursion_asks_for_a_dynamic_stack() {
    let calling = |inner: &str| {
        descriptor(&format!(
            "define void @f(ptr addrspace(1) %p) noinline {{
               {inner}
               store volatile i32 1, ptr addrspace(1) %p
               ret void
             }}
             define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
               call void @f(ptr addrspace(1) %p)
               ret void
             }}"
        ))
    };
    assert!(!calling("").dynamic_stack);
    assert!(calling("call void @f(ptr addrspace(1) %p)").dynamic_stack);
}

#[test]
fn a_cross_lane_move_waits_for_its_source() {
    let body = "%x = mul i32 %id, %id
        %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 %id, i32 %x, i32 273, i32 15, i32 15, i1 false)
        store i32 %moved, ptr addrspace(1) %out";
    let text = assembly(Processor::GFX803, &kernel(body));
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.starts_with('.')).collect();
    let at = lines.iter().position(|line| line.contains("row_shr:1")).unwrap();
    assert!(lines[at - 1].starts_with("s_nop"), "{text}");
}

#[test]
fn arguments_lie_where_each_convention_puts_them() {
    let places = |convention: &str, triple| {
        let text =
            format!("define {convention} void @e(i8 %a, ptr addrspace(1) inreg %p, <3 x i32> %v) {{ ret void }}");
        let module = ir::parse(&text).unwrap();
        let kernels = entry_points(&module, &Target::resolve(&module, None, Some(triple)).unwrap()).unwrap();
        kernels[0].parameters.iter().flatten().map(|parameter| parameter.place).collect::<Vec<_>>()
    };
    assert_eq!(places("amdgpu_kernel", "amdgcn-amd-amdhsa"), [0, 8, 16].map(Place::Offset));
    assert_eq!(places("amdgpu_kernel", "amdgcn--"), [36, 44, 52].map(Place::Offset));
    assert_eq!(places("amdgpu_vs", "amdgcn--"), [Place::Vgpr(0), Place::Sgpr(0), Place::Vgpr(1)]);
}

#[test]
fn what_a_processor_lacks_is_refused_by_name() {
    let body = "%x = call i32 @llvm.amdgcn.ds.bpermute(i32 %id, i32 %id)\nstore i32 %x, ptr addrspace(1) %out";
    let error = compiled(Processor::GFX700, &kernel(body)).unwrap_err();
    assert!(error.message.contains("bpermute") && error.span.is_some(), "{error:?}");
}

#[test]
fn what_the_chosen_entry_point_cannot_reach_stops_nothing() {
    let text = r#"
        @filled = internal addrspace(3) global i32 1
        @table = addrspace(1) global ptr @opaque
        define void @opaque() {
          call void asm sideeffect "s_nop 0", ""()
          ret void
        }
        define amdgpu_kernel void @bad(ptr addrspace(1) %out) {
          store i32 2, ptr addrspace(3) @filled
          store ptr @opaque, ptr addrspace(1) %out
          ret void
        }
        define amdgpu_kernel void @good(ptr %callee) {
          call void %callee()
          ret void
        }"#;
    let compile_only = |name| {
        let mut module = ir::parse(text).unwrap();
        let entry = module.find_entry(name).unwrap();
        crate::retain_entry_points(&mut module, &[entry]);
        compile(&module, &Target::default(), Strategy::default())
    };
    let functions = compile_only("good").unwrap().unit.functions;
    assert_eq!(Vec::from_iter(functions.iter().map(|function| &function.name)), ["good"]);
    assert!(compile_only("bad").unwrap_err().to_string().contains("initializer"));
}

/// The expected registers are those of `llc` 22.
#[test]
fn a_shader_returns_its_values_in_the_registers_of_llvms_convention() {
    let written = |cpu, ty: &str| {
        let text = format!("define amdgpu_ps {ty} @f() {{\nret {ty} zeroinitializer\n}}");
        let body = compiled(cpu, &text).unwrap().unit.functions.remove(0).body;
        let registers = body.into_iter().filter_map(|item| match item {
            Item::Instruction(asm) => asm.dst.register(),
            _ => None,
        });
        let mut registers = Vec::from_iter(registers);
        registers.dedup();
        registers
    };
    let s = Register::sgpr;
    let v = Register::vgpr;
    let ends_with = |cpu, ty, expected: &[Register]| {
        let written = written(cpu, ty);
        let mut last = written[written.len() - expected.len()..].to_vec();
        last.sort();
        assert_eq!(last, expected, "{ty} on {cpu}: {written:?}");
    };
    ends_with(Processor::GFX900, "double", &[s(0), s(1)]);
    ends_with(Processor::GFX900, "{ i8, float, i8 }", &[s(0), s(1), v(0)]);
    ends_with(Processor::GFX900, "<3 x half>", &[v(0), v(1)]);
    ends_with(Processor::GFX900, "<4 x i16>", &[s(0), s(1)]);
    ends_with(Processor::GFX600, "<4 x i16>", &[s(0), s(1), s(2), s(3)]);
}
