; Before gfx8 the low half of the float is just dropped. It should be rounded, here up to 0x3f81.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %y = fptrunc float %x to bfloat
  store bfloat %y, ptr addrspace(1) %out
  ret void
}
