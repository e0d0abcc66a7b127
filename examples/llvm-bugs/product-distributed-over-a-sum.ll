; (y + 1) * x becomes fma(y, x, x), which gives +0 for -0. No flag allows that.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x, float %b) {
  %sum = fadd ninf float %b, 1.0
  %y = fmul contract float %sum, %x
  store float %y, ptr addrspace(1) %out
  ret void
}
