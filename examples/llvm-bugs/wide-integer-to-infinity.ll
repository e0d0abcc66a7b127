; The expansion never tests for overflow. The exponent wraps where the result should be infinite.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %wide = zext i32 %n to i256
  %x = shl i256 1, %wide
  %y = uitofp i256 %x to float
  store float %y, ptr addrspace(1) %out
  ret void
}
