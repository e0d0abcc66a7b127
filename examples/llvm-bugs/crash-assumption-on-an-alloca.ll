; `amdgpu-promote-alloca` crashes on an alloca that two bundles of one assumption name.

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %cell = alloca [4 x i32], addrspace(5)
  call void @llvm.assume(i1 true) [ "align"(ptr addrspace(5) %cell, i64 4), "noundef"(ptr addrspace(5) %cell) ]
  store i32 1, ptr addrspace(1) %out
  ret void
}
