; `0 - x` becomes the modifier `-` of an operand, so +0 becomes -0.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %a, float %b) {
  %negative = fsub float 0.0, %a
  %y = fmul float %negative, %b
  store float %y, ptr addrspace(1) %out
  ret void
}
