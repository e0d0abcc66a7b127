; The alloca moves to LDS, at an index made from the workgroup size. `s_load_dwordx2 s[2:3], s[8:9], 0x7` reads that
; size from byte 28 of the arguments, where only `amdgcn--` keeps it. Under Mesa and PAL the work-items share or
; overrun their slots.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v1 = alloca [4 x i32], align 4, addrspace(5)
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v18 = getelementptr inbounds [4 x i8], ptr addrspace(1) %out, i32 %v2
  store i32 %v2, ptr addrspace(5) %v1, align 4
  %v11 = getelementptr inbounds [4 x i8], ptr addrspace(5) %v1, i32 %v2
  %v16 = select i1 false, ptr addrspace(5) %v1, ptr addrspace(5) %v11
  %v17 = load i32, ptr addrspace(5) %v16, align 4
  store i32 %v17, ptr addrspace(1) %v18, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
