; Before gfx8 the result of `v_add_f32 v2, v3, v3` is stored as it is, never rounded to a half, so a sum that must
; overflow does not.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %halfs, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v2 = getelementptr inbounds i64, ptr addrspace(1) %halfs, i32 %v1
  %v14 = getelementptr inbounds [4 x i8], ptr addrspace(1) %out, i32 %v1
  %v4 = load half, ptr addrspace(1) %v2, align 8
  %v6 = load half, ptr addrspace(1) %v2, align 8
  %v7 = fadd half %v4, %v6
  %v11 = fpext half %v7 to float
  store float %v11, ptr addrspace(1) %v14, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
