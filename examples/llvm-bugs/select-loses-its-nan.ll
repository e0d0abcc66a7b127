; The select is dropped, as the root of a negative number is a NaN too. But it is one with other bits.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %negative = fcmp ult float %x, -0.0
  %y = select i1 %negative, float 0x7FF8000020000000, float %root
  store float %y, ptr addrspace(1) %out
  ret void
}
