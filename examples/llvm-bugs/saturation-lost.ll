; The subtraction becomes `v_subrev_u32_e32 v2, vcc, 0x60ba6a20, v0`. That encoding has room for the literal but not
; for `clamp`, so the result wraps. The pass is `si-fold-operands`.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) {
entry:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v4 = call i32 @llvm.usub.sat.i32(i32 %v1, i32 1622829600)
  store i32 %v4, ptr addrspace(1) %out, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.usub.sat.i32(i32, i32)
