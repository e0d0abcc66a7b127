; A widened half is no denormal, so the scaling around `v_exp_f32` is left out. But the result is one, and is flushed.

define amdgpu_kernel void @k(ptr addrspace(1) %out, half %x) {
  %wide = fpext half %x to float
  %y = call float @llvm.exp2.f32(float %wide)
  store float %y, ptr addrspace(1) %out
  ret void
}
