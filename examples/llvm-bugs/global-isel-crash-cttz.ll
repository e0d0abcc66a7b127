; With -global-isel llc expands the count into a G_UADDSAT, which it cannot select before gfx8.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %ints, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v2 = getelementptr inbounds i64, ptr addrspace(1) %ints, i32 %v1
  %v6 = getelementptr inbounds [8 x i8], ptr addrspace(1) %out, i32 %v1
  %v4 = load i64, ptr addrspace(1) %v2, align 8
  %v5 = call i64 @llvm.cttz.i64(i64 %v4, i1 false)
  store i64 %v5, ptr addrspace(1) %v6, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i64 @llvm.cttz.i64(i64, i1)
