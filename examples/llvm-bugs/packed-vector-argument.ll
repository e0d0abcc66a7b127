; The elements lie 15 bits apart, and are read 16 apart.

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x i15> %x) {
  %high = extractelement <2 x i15> %x, i32 1
  %y = zext i15 %high to i32
  store i32 %y, ptr addrspace(1) %out
  ret void
}
