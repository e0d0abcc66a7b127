; The median with 0 and 1 is folded as a clamp, which keeps a NaN when DX10_CLAMP is off. `v_med3_f32` gives 0.

define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-dx10-clamp"="false" {
  %y = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float 0x7FF8000000000000)
  store float %y, ptr addrspace(1) %out
  ret void
}
