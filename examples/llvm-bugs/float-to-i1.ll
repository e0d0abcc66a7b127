; The conversion becomes a comparison with 1.0, but 1.5 is truncated to 1 too.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %y = fptoui float %x to i1
  store i1 %y, ptr addrspace(1) %out
  ret void
}
