; The product and the conversion become `v_fma_mixlo_f16`, which adds +0 to -0.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %product = fmul float %a, %b
  %y = fptrunc float %product to half
  store half %y, ptr addrspace(1) %out
  ret void
}
