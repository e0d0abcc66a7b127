; The sum may not be contracted, but becomes two `v_mad_mix_f32`, which never round the fma to a half.

define amdgpu_kernel void @k(ptr addrspace(1) %out, half %a, half %b, half %c, half %d, float %z) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %product = fmul half %c, %d
  %fused = call half @llvm.fmuladd.f16(half %a, half %b, half %product)
  %wide = fpext half %fused to float
  %y = fadd float %wide, %z
  store float %y, ptr addrspace(1) %out
  ret void
}
