; The intrinsic takes its width modulo 32, as `v_bfe_u32` does. On uniform values it becomes `s_bfe_u32`, which does
; not.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x, i32 %width) {
  %y = call i32 @llvm.amdgcn.ubfe.i32(i32 %x, i32 0, i32 %width)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
