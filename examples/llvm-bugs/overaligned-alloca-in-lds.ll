; `opt -passes=amdgpu-promote-alloca` moves the alloca to LDS, 12 bytes for each work-item, but its accesses keep their
; alignment of 64, which is undefined behaviour. So two stores become `ds_write_b64 v0, v[2:3]` at an address that is
; only a multiple of 4.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %v1
  %v5 = alloca [3 x i32], align 64, addrspace(5)
  store i32 0, ptr addrspace(5) %v5, align 64
  %v18 = getelementptr inbounds i8, ptr addrspace(5) %v5, i32 4
  store i32 %v1, ptr addrspace(5) %v18, align 4
  call void @llvm.memmove.p5.p5.i32(ptr addrspace(5) %v5, ptr addrspace(5) %v5, i32 3, i1 false)
  %v21 = load i32, ptr addrspace(5) %v5, align 64
  store i32 %v21, ptr addrspace(1) %slot, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.memmove.p5.p5.i32(ptr addrspace(5), ptr addrspace(5), i32, i1)
