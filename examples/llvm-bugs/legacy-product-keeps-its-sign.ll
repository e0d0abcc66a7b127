; The negation moves into an operand of `v_mul_legacy_f32`, which gives +0 whatever the signs.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %a, float %b) {
  %product = call float @llvm.amdgcn.fmul.legacy(float %a, float %b)
  %y = fneg float %product
  store float %y, ptr addrspace(1) %out
  ret void
}
