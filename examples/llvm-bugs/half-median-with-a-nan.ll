; The median of widened halves becomes minima and maxima, which do not give the least value if one is a NaN.

define amdgpu_kernel void @k(ptr addrspace(1) %out, half %a, half %b, half %c) {
  %x0 = fpext half %a to float
  %x1 = fpext half %b to float
  %x2 = fpext half %c to float
  %middle = call float @llvm.amdgcn.fmed3.f32(float %x0, float %x1, float %x2)
  %y = fptrunc float %middle to half
  store half %y, ptr addrspace(1) %out
  ret void
}
