//! `verify BEFORE.ll --against AFTER.ll`.

use crate::support::{Ran, Sandbox};

const MIRROR: &str = r#"@staged = addrspace(3) global [128 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %sum = add i32 %x, %id
  %own = getelementptr i32, ptr addrspace(3) @staged, i32 %id
  store i32 %sum, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = sub i32 127, %id
  %far = getelementptr i32, ptr addrspace(3) @staged, i32 %other
  %value = load i32, ptr addrspace(3) %far
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %slot
  ret void
}"#;

fn refine(old: &str, new: &str, x: i32) -> Ran {
    let sandbox = Sandbox::with("before.ll", MIRROR);
    sandbox.write("after.ll", MIRROR.replace(old, new));
    sandbox.run(&format!("verify before.ll --against after.ll --global 128 --local 128 --arg i32[128] --arg i32:{x}"))
}

#[test]
fn an_added_nsw_is_a_mismatch_only_where_it_overflows() {
    refine("add i32", "add nsw i32", i32::MAX - 127).exits(0).prints("512 bytes");
    refine("add i32", "add nsw i32", i32::MAX - 126).exits(1).prints("index 0: the new IR gives poison");
}

#[test]
fn other_instructions_may_give_the_same_results_but_no_others() {
    refine("sub i32 127, %id", "xor i32 %id, 127", 5).exits(0);
    refine("sub i32 127, %id", "xor i32 %id, 126", 5).exits(1);
}

#[test]
fn a_lost_barrier_is_a_mismatch() {
    refine("call void @llvm.amdgcn.s.barrier()", "", 5).exits(1).prints("race");
}
