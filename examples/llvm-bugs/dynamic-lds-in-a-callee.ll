; Outside HSA the kernel leaves the address of @region0 to the loader, in `s_mov_b32 s6, region0@abs32@lo`, while @f0
; reads it from a table that llc fills with 16. The object gives the static size only rounded, as 512, so the two
; differ.

@region0 = external addrspace(3) global [0 x i8], align 4
@region1 = internal addrspace(3) global [16 x i8] poison, align 4

define internal i32 @f0(i32 %item, ptr addrspace(1) %row, i64 %a0, i8 %a1) {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v2 = getelementptr inbounds [4 x i8], ptr addrspace(3) @region0, i32 %v1
  %v3 = load i32, ptr addrspace(3) %v2, align 4
  ret i32 %v3
}

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v2 = getelementptr inbounds [4 x i8], ptr addrspace(3) @region1, i32 %v1
  %v6 = getelementptr inbounds [16 x i8], ptr addrspace(1) %out, i32 %v1
  %v14 = getelementptr inbounds [4 x i8], ptr addrspace(3) @region0, i32 %v1
  store i32 %v1, ptr addrspace(3) %v14, align 4
  store i32 %v1, ptr addrspace(3) %v2, align 4
  %v9 = call i32 @f0(i32 %v1, ptr addrspace(1) %v6, i64 0, i8 3)
  store i32 %v9, ptr addrspace(1) %v6, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
