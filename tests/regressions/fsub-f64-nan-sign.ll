; The sign of a NaN that comes out of a double subtraction.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %doubles, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v2 = getelementptr inbounds i64, ptr addrspace(1) %doubles, i32 %v1
  %v7 = getelementptr inbounds [8 x i8], ptr addrspace(1) %out, i32 %v1
  %v5 = load double, ptr addrspace(1) %v2, align 8
  %v6 = fsub double zeroinitializer, %v5
  store double %v6, ptr addrspace(1) %v7, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
