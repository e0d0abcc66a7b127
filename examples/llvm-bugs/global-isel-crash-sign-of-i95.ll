; GlobalISel cannot legalize `G_SEXT_INREG` of 96 bits.

define void @widen(ptr addrspace(1) %out, i95 signext %x) noinline {
  %y = sext i95 %x to i96
  store i96 %y, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  call void @widen(ptr addrspace(1) %out, i95 signext -3)
  ret void
}
